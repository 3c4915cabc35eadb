//! The terrain, which is loaded again when its files change.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, channel};
use std::thread;

use anyhow::{Context, Result};
use metes::{TerrainId, TerrainSettings, World};

use crate::watcher::{self, Watched};
use crate::{terminal, terrain_named};

pub struct LiveTerrain {
    name: PathBuf,
    id: Option<TerrainId>,
    /// A large map takes seconds to open, so that is done on another thread.
    reloads: Receiver<Result<Option<TerrainSettings>>>,
    /// A file that is gone fails in the same way for every node.
    causes: HashSet<String>,
}

impl LiveTerrain {
    pub fn new(name: &Path, world: &mut World) -> Result<Self> {
        let ((sender, reloads), path) = (channel(), name.to_owned());
        let started =
            watcher::watch(vec![Watched { terrain: Some(path.clone()), ..Watched::default() }]).and_then(|changes| {
                let reload = move || changes.iter().try_for_each(|_| sender.send(terrain_named(&path)).ok());
                thread::Builder::new().name("metes-terrain".to_owned()).spawn(reload)
            });
        started.context("could not start the threads")?;
        let mut terrain = Self { name: name.to_owned(), id: None, reloads, causes: HashSet::new() };
        terrain.replace(terrain_named(name)?, world)?;
        Ok(terrain)
    }

    /// Prints the terrain's faults, and returns whether it was reloaded. If it does not load, the old one stays.
    pub fn update(&mut self, world: &mut World) -> bool {
        let faults = world.terrains_mut().take_faults();
        let new_faults = faults.iter().filter(|fault| self.causes.insert(fault.cause.clone()));
        new_faults.for_each(|fault| terminal::print_error(&fault.to_string()));

        let Some(loaded) = self.reloads.try_iter().last() else { return false };
        if let Err(error) = loaded.and_then(|settings| self.replace(settings, world)) {
            terminal::print_error(&error.to_string());
            return false;
        }
        terminal::print_error(&format!("{}: reloaded", self.name.display()));
        true
    }

    fn replace(&mut self, settings: Option<TerrainSettings>, world: &mut World) -> Result<()> {
        let new = settings.map(|settings| world.terrains_mut().add(settings)).transpose()?;
        std::mem::replace(&mut self.id, new).map(|old| world.terrains_mut().remove(old)).transpose()?;
        self.causes.clear();
        Ok(())
    }
}
