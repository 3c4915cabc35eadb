//! Changes to the ground: level squares, edits, and sources that have changed.

use std::sync::Arc;

use glam::DVec3;

use super::{Terrains, find};
use crate::bounds::Parcel;
use crate::terrain::error::within;
use crate::terrain::level_ground::Owner;
use crate::terrain::settings::check_position;
use crate::terrain::{Edit, GroundError, Terrain, TerrainError, TerrainId};

impl Terrains {
    /// Raises, lowers, flattens or smooths the ground. Ground that is level under a scene stays level.
    ///
    /// Queries give the new ground at once. The meshes that it touches are made again, and are swapped in together.
    ///
    /// ```
    /// use metes::glam::DVec3;
    /// use metes::terrain::{Edit, EditKind, TerrainSettings, Terrains};
    ///
    /// let mut terrains = Terrains::default();
    /// let id = terrains.add(TerrainSettings::flat())?;
    /// terrains.edit(id, Edit { position: DVec3::ZERO, radius: 8.0, kind: EditKind::Lower(3.0) })?;
    /// assert_eq!(terrains.get(id)?.ground_at(DVec3::ZERO).map(|ground| ground.height), Some(-3.0));
    /// # Ok::<(), metes::TerrainError>(())
    /// ```
    pub fn edit(&mut self, id: TerrainId, edit: Edit) -> Result<(), TerrainError> {
        self.change(id, |terrain| terrain.edit(&edit))
    }

    /// Says that a terrain's own source has changed within `radius` metres of the point under `position`. Call it
    /// after the change. The meshes there are made again, and are swapped in together.
    ///
    /// If the source's [`range`](crate::HeightSource::range) has changed too, every mesh is made again.
    pub fn invalidate(&mut self, id: TerrainId, position: DVec3, radius: f64) -> Result<(), TerrainError> {
        check_position("the position to invalidate", position)?;
        within("the radius to invalidate", radius, 0.0..=f64::INFINITY)?;
        self.change(id, |terrain| terrain.invalidate(position, radius))
    }

    fn change(
        &mut self,
        id: TerrainId,
        change: impl FnOnce(&mut Terrain) -> Result<(), TerrainError>,
    ) -> Result<(), TerrainError> {
        let index = find(&self.terrains, id).ok_or(TerrainError::UnknownTerrain(id))?;
        self.apply_ground_changes();
        let terrain = &mut self.terrains[index];
        let before = terrain.surface.edited_range();
        change(terrain)?;
        if terrain.surface.edited_range() != before {
            terrain.replan_collision(&self.bodies);
        }
        self.is_dirty = true;
        Ok(())
    }

    /// Levels squares of ground to y = 0, or restores them, from the next update on. The square `[x, z]` is 16 m wide
    /// and starts at `(16x, 16z)`.
    ///
    /// A world levels its scenes' parcels separately. A square stays level while a scene or this call wants it so.
    pub fn set_level_ground(&mut self, squares: impl IntoIterator<Item = [i32; 2]>, level: bool) {
        self.change_level_ground(Owner::Embedder, squares, level);
    }

    /// Whether the ground meets a scene with these parcels, as of the last update.
    ///
    /// Any one terrain that is levelled under scenes will do for each parcel. If there is none, all is well.
    pub fn check_ground(&self, parcels: &[Parcel]) -> Result<(), GroundError> {
        let rank = |result: &Result<(), GroundError>| match result {
            Ok(()) => 0,
            Err(GroundError::Steep { .. }) => 1,
            Err(_) => 2,
        };
        let grounds = || self.iter().filter(|terrain| terrain.settings().level_under_scenes);
        let best = |&parcel: &Parcel| grounds().map(|terrain| terrain.surface.check_parcel(parcel)).min_by_key(rank);
        parcels.iter().rev().filter_map(best).max_by_key(rank).unwrap_or(Ok(()))
    }

    /// Levels the parcels of a scene that is added, or restores those of one that is removed.
    pub(crate) fn set_scene_ground(&mut self, squares: impl IntoIterator<Item = [i32; 2]>, level: bool) {
        self.change_level_ground(Owner::Scene, squares, level);
        if self.terrains.is_empty() {
            return;
        }
        (self.has_new_scenes, self.is_dirty) = (self.has_new_scenes | level, true);
        if !level && self.level_ground.scene_parcels().next().is_none() {
            self.terrains.iter_mut().for_each(|terrain| terrain.has_met_scenes = false);
        }
    }

    fn change_level_ground(&mut self, owner: Owner, squares: impl IntoIterator<Item = [i32; 2]>, level: bool) {
        let changed = Arc::make_mut(&mut self.level_ground).set(owner, squares, level);
        self.ground_changes.extend(changed.filter(|_| !self.terrains.is_empty()));
    }

    pub(super) fn apply_ground_changes(&mut self) {
        if self.has_new_scenes || !self.ground_changes.is_empty() {
            for terrain in &mut self.terrains {
                terrain.change_ground(&self.level_ground, &self.ground_changes);
                terrain.replan_collision(&self.bodies);
            }
            self.ground_changes.clear();
            (self.has_new_scenes, self.is_dirty) = (false, true);
        }
    }
}
