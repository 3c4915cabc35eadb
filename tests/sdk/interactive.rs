//! One player's copy of a scene of `interactive/`.

use std::fs;

use metes::host::{Host, HostSettings};
use metes::input::Input;
use metes::{MemoryFiles, Notice, Pose, Scene, SceneId};

use crate::here;
use crate::support::{glb, primary};

pub struct Client {
    pub host: Host,
    pub id: SceneId,
}

pub fn code(case: &str) -> String {
    format!("globalThis.CASE = '{case}';") + &fs::read_to_string(here().join("interactive/bin/index.js")).unwrap()
}

/// It is far from the world's origin, so that a mix-up of coordinates shows.
pub const MANIFEST: &str =
    r#"{"runtimeVersion": "7", "main": "bin/index.js", "scene": {"parcels": ["10,-4"], "base": "10,-4"}}"#;

/// In the world, from the scene's coordinates.
pub fn at(x: f64, y: f64, z: f64) -> [f64; 3] {
    [160.0 + x, y, z - 64.0]
}

impl Client {
    /// The player stands in the middle of the scene, which has yet to run.
    pub fn new(case: &str, address: &str) -> Self {
        let mut files = MemoryFiles::default();
        files.insert("scene.json", MANIFEST.as_bytes().to_vec()).unwrap();
        files.insert("bin/index.js", code(case).into_bytes()).unwrap();
        files.insert("house.glb", glb::l_shaped().to_bytes()).unwrap();
        files.insert("sign.png", Vec::new()).unwrap();
        files.insert("broken.glb", b"glTF".to_vec()).unwrap();
        let mut host = Host::new(HostSettings::default()).unwrap();
        host.world_mut().players_mut().join(primary(address), Pose::at(at(8.0, 0.0, 8.0))).unwrap();
        let id = host.load(files).unwrap().id;
        Self { host, id }
    }

    pub fn started(case: &str) -> Self {
        let mut client = Self::new(case, "0xa");
        client.log(4);
        client
    }

    pub fn input(&mut self) -> Input<'_> {
        self.host.world_mut().input()
    }

    pub fn scene(&self) -> &Scene {
        self.host.world().scene(self.id).unwrap()
    }

    /// What the scene logs in some frames, in which nothing may go wrong.
    pub fn log(&mut self, frames: u32) -> Vec<String> {
        let mut log = Vec::new();
        for _ in 0..frames {
            self.host.tick_lockstep(1.0 / 30.0);
            for (_, notice) in self.host.notices() {
                let Notice::Log(text) = notice else { panic!("{notice:?}") };
                log.push(text.clone());
            }
        }
        log
    }
}
