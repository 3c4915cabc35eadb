//! The script host, on small scenes written by hand.

mod comms;
mod embedding;
mod hostile;
mod limits;
mod live;
mod player;
mod restart;
mod services;
mod system;

use metes_testkit as support;

use std::num::NonZeroUsize;
use std::time::{Duration, SystemTime};

use metes::{Files, MemoryFiles, Notice, SceneId, ScriptHost, ScriptSettings, Stop, World};
use support::{FRAME, manifest, settings};

/// `cube(entity, x)` gives the messages for a cube, and `send` sends bytes.
const HELPERS: &str = "
const send = (data) => require('~system/EngineApi').crdtSendToRenderer({ data });
const cube = (entity, x, time = 1) => {
  const words = new Uint32Array([68, 1, entity, 1, time, 44, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 26, 1, entity, 1018, 1, 2, 10]);
  new Float32Array(words.buffer).set([x, 1, 8, 0, 0, 0, 1, 1, 1, 1], 6);
  return new Uint8Array(words.buffer).slice(0, -2);
};
";

/// Code that has this is taken for the SDK.
const SDK_MARK: &str = "/* updateRemovedEntity */";

struct Harness {
    world: World,
    host: ScriptHost,
    notices: Vec<(SceneId, Notice)>,
    frames: u32,
}

impl Harness {
    fn new(change: impl FnOnce(&mut ScriptSettings)) -> Self {
        let mut script_settings = ScriptSettings::default();
        (script_settings.threads, script_settings.seed) = (NonZeroUsize::MIN, 7);
        script_settings.start_time = SystemTime::UNIX_EPOCH + Duration::from_secs(1000);
        change(&mut script_settings);
        Self {
            world: World::new(settings(|_| ())),
            host: ScriptHost::new(script_settings).unwrap(),
            notices: Vec::new(),
            frames: 0,
        }
    }

    fn add(&mut self, code: &str) -> SceneId {
        self.add_with(files(code))
    }

    fn add_with(&mut self, files: impl Files + 'static) -> SceneId {
        let mut manifest = manifest(&format!("{},0", self.world.scenes().count()));
        manifest.main = Some("bin/index.js".to_owned());
        let id = self.world.add_scene(&manifest, MemoryFiles::default()).unwrap();
        self.host.add(&self.world, id, &manifest, files).unwrap();
        id
    }

    fn lockstep(&mut self, frames: u32) {
        for _ in 0..frames {
            self.host.dispatch(&mut self.world, if self.frames == 0 { 0.0 } else { 1.0 / 30.0 });
            self.host.wait();
            self.deliver_and_step();
        }
    }

    fn deliver_and_step(&mut self) {
        self.notices.extend_from_slice(self.host.deliver(&mut self.world));
        self.world.step(FRAME);
        self.frames += 1;
    }

    fn notices_of(&self, id: SceneId) -> Vec<Notice> {
        self.notices.iter().filter(|(scene, _)| *scene == id).map(|(_, notice)| notice.clone()).collect()
    }

    fn log(&self, id: SceneId) -> Vec<String> {
        let logs = self.notices_of(id).into_iter().filter_map(|notice| match notice {
            Notice::Log(text) => Some(text),
            _ => None,
        });
        logs.collect()
    }

    fn stop_of(&self, id: SceneId) -> Option<Stop> {
        self.notices_of(id)
            .into_iter()
            .find_map(|notice| if let Notice::Stopped(cause) = notice { Some(cause) } else { None })
    }
}

/// The code is on its file's first line and after.
fn files(code: &str) -> MemoryFiles {
    let mut files = MemoryFiles::default();
    files.insert("bin/index.js", format!("\u{feff}{}{code}", HELPERS.replace('\n', "")).into_bytes()).unwrap();
    files.insert("scene.json", b"\xEF\xBB\xBF{\"own\": 1}".to_vec()).unwrap();
    files
}

/// The notices of one scene over some frames.
fn run(code: &str, frames: u32) -> Vec<Notice> {
    let mut harness = Harness::new(|_| ());
    let id = harness.add(code);
    harness.lockstep(frames);
    harness.notices_of(id)
}

fn logs<const N: usize>(texts: [&str; N]) -> [Notice; N] {
    texts.map(|text| Notice::Log(text.to_owned()))
}
