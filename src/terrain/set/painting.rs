//! What the painter needs of terrains, beyond the nodes in view.

use std::time::Duration;

use super::Terrains;
use crate::terrain::{Fade, MeshId, TerrainMesh, TerrainSettings};

impl Terrains {
    /// Visits every node that covers the surface in these render layers, whether or not it is culled.
    pub(crate) fn for_each_shown(
        &self,
        layers: u32,
        mut visit: impl FnMut(&TerrainSettings, MeshId, &TerrainMesh, Fade),
    ) {
        for terrain in self.iter().filter(|terrain| layers >> terrain.settings().layer & 1 == 1) {
            terrain.tree.for_each_shown(&mut |id, mesh, fade| visit(terrain.settings(), id, mesh, fade));
        }
    }

    /// The clock of the sea's waves.
    pub(crate) fn elapsed(&self) -> Duration {
        self.elapsed
    }
}
