#![cfg(unix)]

use std::fs;
use std::os::unix::fs::symlink;

use metes::{FileErrorKind, Files, Folder, MemoryFiles, Parcel, ScenePath, World, WorldError};
use tempfile::TempDir;

use crate::assert_mentions;
use crate::support::batch::{Batch, at};
use crate::support::settings;

/// A scene's folder with `files`, each holding its own name, and a secret beside it.
fn scene_with(files: &[&str]) -> (TempDir, std::path::PathBuf) {
    let root = TempDir::new().unwrap();
    let scene = root.path().join("scene");
    for file in files.iter().chain(&["../secret"]) {
        fs::create_dir_all(scene.join(file).parent().unwrap()).unwrap();
        fs::write(scene.join(file), file).unwrap();
    }
    (root, scene)
}

fn read(folder: &Folder, path: &str) -> Result<String, FileErrorKind> {
    let contents = ScenePath::new(path).and_then(|path| folder.read(&path)).map_err(|error| error.kind)?;
    Ok(String::from_utf8(contents).unwrap())
}

#[test]
fn a_path_matches_in_any_case_with_either_slash() {
    let (_root, scene) = scene_with(&["Models/Ärch.glb"]);
    let folder = Folder::new(scene).unwrap();
    for path in ["Models/Ärch.glb", "models\\ärch.GLB", "./MODELS//x/../ärch.glb", "/models/ärch.glb"] {
        assert_eq!(read(&folder, path).as_deref(), Ok("Models/Ärch.glb"));
        assert_eq!(folder.resolve(&ScenePath::new(path).unwrap()).unwrap().as_str(), "Models/Ärch.glb");
    }
}

#[test]
fn accents_match_whether_they_are_composed_or_not() {
    let spellings = ["Caf\u{e9}/\u{d55c}.glb", "cafe\u{301}/\u{1112}\u{1161}\u{11ab}.glb"];
    for [stored, asked] in [spellings, [spellings[1], spellings[0]]] {
        let (_root, scene) = scene_with(&[stored]);
        assert_eq!(read(&Folder::new(scene).unwrap(), asked).as_deref(), Ok(stored));
        let mut memory = MemoryFiles::default();
        memory.insert(stored, vec![7]).unwrap();
        assert_eq!(memory.read(&ScenePath::new(asked).unwrap()), Ok(vec![7]));
    }
}

#[test]
fn a_src_that_the_official_client_would_not_find_gets_a_note() {
    for src in ["./models/a.glb", "/models/a.glb", "models\\a.glb", "models//a.glb", "x/../models/a.glb"] {
        assert_mentions(metes::assets::src_note(src).unwrap(), &["official client", "\"models/a.glb\""]);
    }
    assert_eq!(["models/a.glb", "Models/A.GLB", "", "../a.glb"].map(metes::assets::src_note), [const { None }; 4]);
}

#[test]
fn a_folder_lists_what_would_be_deployed() {
    let (_root, scene) = scene_with(&["b.glb", "a/c.png", ".git/config", "node_modules/x/index.js"]);
    symlink("../secret", scene.join("leak.glb")).unwrap();
    assert!(Folder::new(scene).unwrap().list().iter().map(ScenePath::as_str).eq(["a/c.png", "b.glb"]));
}

#[test]
#[cfg(target_os = "linux")]
fn among_twins_the_exact_spelling_wins_and_any_other_is_ambiguous() {
    let (_root, scene) = scene_with(&["m/a.glb", "m/A.glb", "M/b.glb"]);
    let folder = Folder::new(scene).unwrap();
    assert_eq!(read(&folder, "m/A.glb").as_deref(), Ok("m/A.glb"));
    assert_eq!(read(&folder, "m/B.glb").as_deref(), Ok("M/b.glb"));
    assert_mentions(read(&folder, "m/a.GLB").unwrap_err(), &["m/a.glb", "m/A.glb", "letter case"]);
}

#[test]
fn no_path_leaves_the_folder() {
    let (root, scene) = scene_with(&["models/a.glb"]);
    symlink("../secret", scene.join("leak.glb")).unwrap();
    symlink(root.path(), scene.join("up")).unwrap();
    symlink("models/a.glb", scene.join("alias.glb")).unwrap();
    let folder = Folder::new(&scene).unwrap();
    for path in
        ["../secret", "models/../../secret", "..\\secret", "leak.glb", "LEAK.glb", "up/secret", "UP/none", "C:\\secret"]
    {
        assert_eq!(read(&folder, path), Err(FileErrorKind::OutsideScene), "{path}");
    }
    assert_eq!(read(&folder, root.path().join("secret").to_str().unwrap()), Err(FileErrorKind::Missing));
    assert_eq!(read(&folder, "alias.glb").as_deref(), Ok("models/a.glb"));
}

#[test]
fn what_is_no_ordinary_file_is_refused_without_reading_it() {
    let (_root, scene) = scene_with(&["models/a.glb"]);
    assert!(std::process::Command::new("mkfifo").arg(scene.join("pipe.glb")).status().unwrap().success());
    symlink("gone.glb", scene.join("dangling.glb")).unwrap();
    symlink("loop.glb", scene.join("loop.glb")).unwrap();
    fs::File::create(scene.join("huge.glb")).unwrap().set_len(Folder::MAX_FILE_BYTES + 1).unwrap();
    let folder = Folder::new(scene).unwrap();
    assert_eq!(read(&folder, "pipe.glb"), Err(FileErrorKind::NotAFile));
    assert_eq!(read(&folder, "models"), Err(FileErrorKind::NotAFile));
    assert_eq!(read(&folder, "models/a.glb/b"), Err(FileErrorKind::Missing));
    assert_eq!(read(&folder, &"a/".repeat(3000)), Err(FileErrorKind::PathTooLong));
    assert_mentions(read(&folder, "loop.glb").unwrap_err(), &["symbolic links"]);
    assert_mentions(read(&folder, "dangling.glb").unwrap_err(), &["link", "broken"]);
    assert_mentions(read(&folder, "huge.glb").unwrap_err(), &["256 MiB"]);
}

#[test]
fn a_folder_loads_whole_or_not_at_all() {
    let (_root, scene) = scene_with(&["main.crdt"]);
    fs::write(scene.join("scene.json"), r#"{"scene": {"parcels": ["3,4"], "base": "3,4"}}"#).unwrap();
    let mut world = World::new(settings(|_| ()));
    assert_mentions(world.load_scene(&scene).unwrap_err(), &["main.crdt", "byte 0", "truncated"]);
    assert!(matches!(world.load_scene(scene.join("none")), Err(WorldError::Folder { .. })));
    assert_eq!((world.scenes().count(), world.scene_at(Parcel::new(3, 4))), (0, None));

    fs::write(scene.join("main.crdt"), Batch::default().cube(512, at(1.0, 1.0, 1.0)).take()).unwrap();
    let id = world.load_scene(&scene).unwrap();
    assert_eq!(world.scene(id).unwrap().entities().count(), 1);
}
