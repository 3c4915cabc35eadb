//! Which files are deployed, against the toolchain's own list.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::here;

const LIST: &str = "const { getPublishableFiles } = require('@dcl/sdk-commands/dist/logic/project-files')
    const list = (folder) => getPublishableFiles({ fs: require('fs/promises') }, folder)
    Promise.all(process.argv.slice(1).map(list)).then((all) => console.log(JSON.stringify(all)))";

#[test]
fn dclignore_leaves_out_what_the_toolchain_does() {
    let files = "a.glb|B.GLB|a b.glb|#c.glb|art/a.glb|art/old/a.glb|art/old/b.glb|old/b.glb|art/dist/a.glb|.art/a.glb";
    let names =
        ["a.glb", "*.glb", "?.GLB", "[a-b].glb", "a b.*", "\\#c.glb", "#c.glb", "art", "old", "*", "dist", "a*"];
    let (root, mut random) = (TempDir::new().unwrap(), fastrand::Rng::with_seed(17));
    let mut pick = |options: &[&'static str]| options[random.usize(..options.len())];
    let folders: Vec<_> = (0..150).map(|index| root.path().join(index.to_string())).collect();
    for folder in &folders {
        for file in files.split('|').map(|file| folder.join(file)) {
            fs::create_dir_all(file.parent().unwrap()).and_then(|()| fs::write(file, "")).unwrap();
        }
        let rules = [0; 3].map(|_| {
            let start = [pick(&["", "", "!"]), pick(&["", "", "", "/", "art/", "**/", "*/", "art/**/"])];
            [start[0], start[1], pick(&names), pick(&["", "", "", "/", " "]), pick(&["\n", "\r\n"])].concat()
        });
        fs::write(folder.join(".dclignore"), pick(&["", "\u{feff}*.zip\n", "old/**\n"]).to_owned() + &rules.concat())
            .unwrap();
        fs::write(folder.join("scene.json"), r#"{"scene": {"parcels": ["0,0"], "base": "0,0"}}"#).unwrap();
    }
    let json_of = |command: &mut Command| {
        let output = command.args(&folders).current_dir(here()).output().unwrap();
        serde_json::from_slice::<Value>(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
    };
    let theirs = json_of(Command::new("node").args(["-e", LIST]));
    let ours =
        json_of(Command::new(env!("CARGO_BIN_EXE_metes")).args(["check", "--json", "--no-script", "--frames=1"]));
    for (index, folder) in folders.iter().enumerate() {
        let mut models: Vec<_> = theirs[index].as_array().unwrap().iter().filter_map(Value::as_str).collect();
        models.retain(|file| *file != "scene.json");
        models.sort_unstable();
        let rules = fs::read_to_string(folder.join(".dclignore")).unwrap();
        assert_eq!(ours["scenes"][index]["coverage"]["models"]["unused"], json!(models), "{rules:?}");
    }
}
