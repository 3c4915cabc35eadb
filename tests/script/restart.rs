//! Stopping, restarting, saving and restoring a scene.

use std::thread::{self, ThreadId};
use std::time::Duration;

use metes::host::{Host, HostSettings, PreparedScene};
use metes::{FileError, Files, MemoryFiles, Notice, SceneId, ScenePath, Stop};

use crate::support::batch::{Batch, at};
use crate::{Harness, files, logs};

/// Like the SDK, it gives its cube the first id that the state does not have.
const MAKES_A_CUBE: &str = "exports.onStart = async () => {
  const state = new DataView((await require('~system/EngineApi').crdtGetState()).data[0].buffer);
  let id = 512;
  for (let at = 0; at < state.byteLength; at += state.getUint32(at, true)) id = Math.max(id, state.getUint32(at + 8, true) + 1);
  await send(cube(id, 4)); console.log(id)
}";

fn scene_files(main_crdt: Vec<u8>) -> MemoryFiles {
    let mut files = files(MAKES_A_CUBE);
    let manifest = r#"{"runtimeVersion": "7", "main": "bin/index.js", "scene": {"parcels": ["0,0"], "base": "0,0"}}"#;
    files.insert("scene.json", manifest.into()).unwrap();
    files.insert("main.crdt", main_crdt).unwrap();
    files
}

fn editors_cube() -> Vec<u8> {
    Batch::default().cube(512, at(1.0, 1.0, 1.0)).take()
}

fn load(main_crdt: Vec<u8>) -> (Host, SceneId) {
    let mut host = Host::new(HostSettings::default()).unwrap();
    let prepared = thread::spawn(|| PreparedScene::read(scene_files(main_crdt)).unwrap()).join().unwrap();
    let id = host.add(prepared).unwrap().id;
    (host, id)
}

/// The notices of a tick, and the number of entities after it.
fn tick(host: &mut Host, scene: SceneId) -> (Vec<Notice>, usize) {
    host.tick_lockstep(0.1);
    let notices = host.notices().iter().map(|(_, notice)| notice.clone()).collect();
    (notices, host.world().scene(scene).unwrap().entities().count())
}

#[test]
fn a_restart_begins_from_main_crdt_whether_the_code_was_running_or_stopped() {
    let (mut host, scene) = load(editors_cube());
    for is_stopped in [false, true, false] {
        assert_eq!(tick(&mut host, scene), (logs(["513"]).to_vec(), 2));
        if is_stopped {
            host.stop(scene);
            assert_eq!((tick(&mut host, scene), host.scripts().unwrap().stats().count()), ((vec![], 2), 0));
        }
        host.restart(scene).unwrap();
    }
}

#[test]
fn no_way_of_restoring_a_scene_doubles_it() {
    let (mut host, scene) = load(editors_cube());
    tick(&mut host, scene);
    let saved = host.save(scene).unwrap();

    let (mut host, scene) = load(editors_cube());
    host.restore(scene, &saved).unwrap();
    assert_eq!(tick(&mut host, scene), (vec![], 2));
    assert!(host.restore(scene, &saved[..saved.len() - 1]).is_err());
    assert_eq!((tick(&mut host, scene), host.save(scene).unwrap()), ((vec![], 2), saved.clone()));
    host.restart(scene).unwrap();
    assert_eq!(tick(&mut host, scene), (logs(["513"]).to_vec(), 2));

    let (mut host, scene) = load(editors_cube());
    host.world_mut().scene_mut(scene).unwrap().apply(&saved).unwrap();
    assert_eq!(tick(&mut host, scene), (logs(["513"]).to_vec(), 2));

    let (mut host, scene) = load(saved);
    assert_eq!(tick(&mut host, scene), (vec![Notice::Stopped(Stop::AlreadyRun)], 2));
}

#[test]
fn adding_code_again_replaces_it_even_in_the_middle_of_a_tick() {
    let mut harness = Harness::new(|it| it.tick_time = Duration::from_secs(600));
    let scene =
        harness.add("exports.onUpdate = async () => { await send(cube(600, 1)); console.log('old'); for (;;); }");
    harness.host.dispatch(&mut harness.world, 0.0);
    let mut manifest = crate::support::manifest("0,0");
    manifest.main = Some("bin/index.js".to_owned());
    for _ in 0..2 {
        harness.host.add(&harness.world, scene, &manifest, files(MAKES_A_CUBE)).unwrap();
    }
    harness.lockstep(2);
    let entities = harness.world.scene(scene).unwrap().entities().count();
    assert_eq!((harness.notices_of(scene), entities, harness.host.stats().count()), (logs(["512"]).to_vec(), 1, 1));
}

/// Files that must not be read on this thread.
struct NotOn(ThreadId, MemoryFiles);

impl Files for NotOn {
    fn resolve(&self, path: &ScenePath) -> Result<ScenePath, FileError> {
        self.1.resolve(path)
    }

    fn read(&self, path: &ScenePath) -> Result<Vec<u8>, FileError> {
        assert_ne!(thread::current().id(), self.0, "{path}");
        self.1.read(path)
    }
}

#[test]
fn a_prepared_restart_reads_no_file_on_the_frames_thread() {
    let prepare = || {
        let files = NotOn(thread::current().id(), scene_files(editors_cube()));
        thread::spawn(|| PreparedScene::read(files).unwrap()).join().unwrap()
    };
    let mut host = Host::new(HostSettings::default()).unwrap();
    let scene = host.add(prepare()).unwrap().id;
    tick(&mut host, scene);
    host.restart_with(scene, prepare()).unwrap();
    assert_eq!(tick(&mut host, scene), (logs(["513"]).to_vec(), 2));
}
