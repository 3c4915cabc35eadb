//! A live world that runs a scene's code, and never waits for it.
//!
//! `cargo run --example scripts [BUILT_SCENE_FOLDER]`

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use metes::{Files, Folder, Manifest, MemoryFiles, ScenePath, ScriptHost, ScriptSettings, World};

const FRAME: Duration = Duration::from_millis(16);

fn built_in_scene() -> Result<MemoryFiles, Box<dyn Error>> {
    let mut files = MemoryFiles::default();
    let manifest = r#"{"runtimeVersion": "7", "main": "index.js", "scene": {"parcels": ["0,0"], "base": "0,0"}}"#;
    files.insert(Manifest::FILE_NAME, manifest.into())?;
    files.insert("index.js", "exports.onStart = () => setInterval(() => console.log('tick'), 250)".into())?;
    Ok(files)
}

fn main() -> Result<(), Box<dyn Error>> {
    let files: Arc<dyn Files> = match std::env::args_os().nth(1) {
        Some(folder) => Arc::new(Folder::new(folder)?),
        None => Arc::new(built_in_scene()?),
    };
    let (mut world, mut scripts) = (World::default(), ScriptHost::new(ScriptSettings::default())?);
    let manifest = Manifest::read(&files)?;
    let id = world.add_scene(&manifest, files.clone())?;
    if let Ok(saved) = files.read(&ScenePath::new(Manifest::SAVED_STATE)?) {
        world.scene_mut(id)?.apply(&saved)?;
    }
    scripts.add(&world, id, &manifest, files)?;

    for frame in 0..60 {
        for (_, notice) in scripts.deliver(&mut world) {
            println!("frame {frame}: {notice:?}");
        }
        world.step(FRAME);
        world.events().for_each(|event| println!("frame {frame}: entity {} {:?}", event.entity, event.change));
        // The code runs while this thread draws, or here sleeps.
        scripts.dispatch(&mut world, FRAME.as_secs_f64());
        std::thread::sleep(FRAME);
    }
    Ok(())
}
