//! The outlines of colliders and trigger areas.

use glam::DVec3;

use super::{Overlay, Pen};
use crate::World;
use crate::spatial::{ColliderShape, Layers};

/// Past so many lines, a mesh is shown by its box.
const MAX_DETAILED_LINES: usize = Overlay::MAX_LINES / 2;

impl Overlay {
    /// Adds every collider, in [`Pen::COLLIDER`] or [`Pen::SENSOR`]. Of too many, those nearest to `eye` are kept.
    ///
    /// A mesh is shown by the edges at which it bends or ends.
    pub fn add_colliders(&mut self, world: &World, eye: DVec3) {
        let mut colliders: Vec<_> =
            world.scenes().flat_map(|(_, scene)| scene.colliders().iter().map(|it| (scene.origin(), it))).collect();
        colliders
            .sort_by_cached_key(|(origin, it)| (*origin + it.matrix.translation.as_dvec3()).distance(eye).to_bits());
        let mut creases = std::mem::take(&mut self.creases);
        for (origin, collider) in colliders {
            let pen = if collider.layers.contains(Layers::PHYSICS) { Pen::COLLIDER } else { Pen::SENSOR };
            let room = MAX_DETAILED_LINES.saturating_sub(self.lines.len());
            if self.lines.len() == Self::MAX_LINES {
                break;
            }
            let mut sketch = self.sketch(origin, collider.matrix, pen);
            match collider.shape {
                ColliderShape::Box => sketch.cube(),
                ColliderShape::Sphere => sketch.sphere(),
                ColliderShape::Cylinder { top, bottom } => sketch.cylinder(top, bottom),
                ColliderShape::Mesh { positions, triangles } => match creases.of(positions, triangles, room) {
                    Some(edges) => edges.iter().for_each(|&edge| sketch.line(edge)),
                    None => self.add_box(origin, collider.bounds(), pen),
                },
            }
        }
        self.creases = creases;
    }

    /// Adds every trigger area, in [`Pen::TRIGGER`].
    pub fn add_triggers(&mut self, world: &World) {
        for (_, scene) in world.scenes() {
            for area in scene.trigger_areas() {
                let mut sketch = self.sketch(scene.origin(), area.matrix, Pen::TRIGGER);
                if area.is_sphere { sketch.sphere() } else { sketch.cube() }
            }
        }
    }
}
