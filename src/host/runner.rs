//! The frame loop of a world and its scripts.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use super::restart::replace_state;
use super::{Loaded, PreparedScene};
use crate::{Files, SceneId, Settings, World, WorldError};
#[cfg(feature = "script")]
use crate::{
    Notice, ScriptError, ScriptHost, ScriptSettings,
    host::{Storage, Transport},
};

/// How a [`Host`] is set up. Start from the default.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HostSettings {
    /// The world's settings.
    pub world: Settings,
    /// How scenes' code runs. With `None` no code runs, and a scene is only its `main.crdt`.
    #[cfg(feature = "script")]
    pub scripts: Option<ScriptSettings>,
}

#[cfg_attr(not(feature = "script"), expect(clippy::derivable_impls))]
impl Default for HostSettings {
    fn default() -> Self {
        Self {
            world: Settings::default(),
            #[cfg(feature = "script")]
            scripts: Some(ScriptSettings::default()),
        }
    }
}

/// A [`World`] with the code of its scenes.
pub struct Host {
    world: World,
    #[cfg(feature = "script")]
    scripts: Option<ScriptHost>,
}

impl Host {
    /// An empty world. It fails only if the system refuses the threads for scripts.
    pub fn new(settings: HostSettings) -> io::Result<Self> {
        Ok(Self {
            world: World::new(settings.world),
            #[cfg(feature = "script")]
            scripts: settings.scripts.map(ScriptHost::new).transpose()?,
        })
    }

    /// Adds the scene whose `scene.json` is among `files`, with its `main.crdt`. Its code starts in the next tick.
    ///
    /// It fails only if there is no scene to add. A bad `main.crdt` or missing code is reported in [`Loaded`].
    pub fn load(&mut self, files: impl Files + 'static) -> Result<Loaded, WorldError> {
        self.add(PreparedScene::read_without_code(Arc::new(files))?)
    }

    /// The same as [`load`](Self::load), for a scene whose files have been read already.
    pub fn add(&mut self, scene: PreparedScene) -> Result<Loaded, WorldError> {
        let loaded = scene.add_to(&mut self.world)?;
        #[cfg(feature = "script")]
        if let Some(scripts) = &mut self.scripts {
            let script_error = scene.add_code_to(scripts, &self.world, loaded.id).err();
            return Ok(Loaded { script_error, ..loaded });
        }
        Ok(loaded)
    }

    /// Removes a scene from the world, and ends its code.
    pub fn unload(&mut self, scene: SceneId) -> Result<(), WorldError> {
        self.world.remove_scene(scene)
    }

    /// A scene's state as CRDT bytes, for [`restore`](Self::restore). The variables of its code are not in it.
    pub fn save(&self, scene: SceneId) -> Result<Vec<u8>, WorldError> {
        let mut state = Vec::new();
        self.world.scene(scene)?.write_state(&mut state);
        Ok(state)
    }

    /// Stops a scene's code, and replaces its state with a saved one. Tweens go on from where they were saved.
    ///
    /// If `state` is malformed, the code is still stopped, and the scene keeps its entities.
    pub fn restore(&mut self, scene: SceneId, state: &[u8]) -> Result<(), WorldError> {
        #[cfg(feature = "script")]
        self.stop(scene);
        Ok(replace_state(self.world.scene_mut(scene)?, state)?)
    }

    /// Runs one live frame of `dt` seconds, which waits for nothing.
    ///
    /// It applies what scenes' code has sent, steps the world, and starts the next update of each scene that is not
    /// still busy. The code then runs on other threads while the caller draws.
    pub fn tick(&mut self, dt: f64) {
        #[cfg(feature = "script")]
        if let Some(scripts) = &mut self.scripts {
            scripts.deliver(&mut self.world);
        }
        self.world.step(Duration::from_secs_f64(valid_seconds(dt)));
        #[cfg(feature = "script")]
        if let Some(scripts) = &mut self.scripts {
            scripts.dispatch(&mut self.world, dt);
        }
    }

    /// Runs one frame of `dt` seconds whose result does not depend on the machine's speed.
    ///
    /// It waits for one update of every scene and for the models that they ask for, and then steps the world.
    pub fn tick_lockstep(&mut self, dt: f64) {
        #[cfg(feature = "script")]
        if let Some(scripts) = &mut self.scripts {
            scripts.dispatch(&mut self.world, dt);
            scripts.wait();
            scripts.deliver(&mut self.world);
        }
        self.world.finish_loading();
        self.world.step(Duration::from_secs_f64(valid_seconds(dt)));
    }

    /// The world, to read.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The world, to change.
    pub fn world_mut(&mut self) -> &mut World {
        &mut self.world
    }
}

#[cfg(feature = "script")]
impl Host {
    /// What scenes' code logged, asked for or got wrong in the last tick.
    pub fn notices(&self) -> &[(SceneId, Notice)] {
        self.scripts.as_ref().map_or(&[], ScriptHost::notices)
    }

    /// The script host, unless the settings turned code off.
    pub fn scripts(&self) -> Option<&ScriptHost> {
        self.scripts.as_ref()
    }

    /// Reads a scene's code and `main.crdt` again. The next tick takes the scene back to that file, and starts the code.
    ///
    /// The scene keeps its id, and may be running, stopped or restored. If this fails, nothing has changed. It does
    /// nothing if the settings turned code off.
    pub fn restart(&mut self, scene: SceneId) -> Result<(), ScriptError> {
        if self.scripts.is_none() {
            return Ok(());
        }
        self.restart_with(scene, PreparedScene::read(self.world.scene(scene)?.files())?)
    }

    /// The same as [`restart`](Self::restart), for a scene whose files have been read again already.
    pub fn restart_with(&mut self, scene: SceneId, prepared: PreparedScene) -> Result<(), ScriptError> {
        self.scripts.as_mut().map_or(Ok(()), |scripts| prepared.add_code_to(scripts, &self.world, scene))
    }

    /// Lets a scene exchange messages with its other copies: see [`ScriptHost::connect`]. It does nothing if the settings
    /// turned code off.
    pub fn connect(&mut self, scene: SceneId, transport: impl Transport + 'static) {
        if let Some(scripts) = &mut self.scripts {
            scripts.connect(scene, transport);
        }
    }

    /// Drops a scene's transport. Its messages then reach nobody.
    pub fn disconnect(&mut self, scene: SceneId) {
        if let Some(scripts) = &mut self.scripts {
            scripts.disconnect(scene);
        }
    }

    /// What a scene stores when the host is its server, unless the settings turned code off.
    pub fn storage_mut(&mut self, scene: SceneId) -> Option<&mut Storage> {
        self.scripts.as_mut().map(|scripts| scripts.storage_mut(scene))
    }

    /// Ends a scene's code. Its entities stay.
    pub fn stop(&mut self, scene: SceneId) {
        if let Some(scripts) = &mut self.scripts {
            scripts.stop(scene);
        }
    }
}

/// A `dt` that is negative or not a number counts as zero.
pub(super) fn valid_seconds(dt: f64) -> f64 {
    if dt > 0.0 { dt.min(u32::MAX.into()) } else { 0.0 }
}
