//! Horizon and frustum culling of the selected nodes.

use glam::{DVec3, Vec3};

use super::{Fade, MeshId, NodeDraw, NodeKey, Shape, Terrain, TerrainSettings, TerrainStats, View};
use crate::math::{Frustum, Spheres};

/// Scratch buffers that are reused from frame to frame.
#[derive(Debug, Default)]
pub(super) struct Culler {
    shown: Vec<Shown>,
    spheres: Spheres,
    visible: Vec<u32>,
    /// Sort keys: each visible node's distance in the high bits, and its index in the low bits.
    nearest_first: Vec<u64>,
}

#[derive(Debug)]
struct Shown {
    mesh: MeshId,
    key: NodeKey,
    fade: Fade,
    origin: DVec3,
    radius: f32,
    skirt_drop: Vec3,
    /// A lower bound on the distance from the culling camera to the node's surface.
    distance: f64,
    /// Bounds on the heights of the surface's triangles.
    bottom: f64,
    top: f64,
}

impl Culler {
    /// Appends a terrain's visible nodes, nearest first, which reduces overdraw.
    pub fn cull(&mut self, terrain: &Terrain, view: &View, draws: &mut Vec<NodeDraw>, stats: &mut TerrainStats) {
        let (settings, camera) = (terrain.settings(), view.culling_camera());
        let TerrainSettings { shape, centre, grid, layer, .. } = *settings;
        if view.camera.layers >> layer & 1 == 0 {
            return;
        }
        self.shown.clear();
        terrain.tree.for_each_shown(&mut |id, mesh, fade| {
            let (origin, radius, lowest) = (mesh.origin, mesh.radius, f64::from(mesh.heights.min));
            // The vertices are rounded in proportion to the mesh's size.
            let rounding = f64::from(radius * f32::EPSILON);
            self.shown.push(Shown {
                mesh: id,
                key: mesh.key,
                fade,
                origin,
                radius,
                skirt_drop: mesh.skirt_drop,
                distance: (origin.distance(camera.position) - f64::from(radius)).max(0.0),
                bottom: lowest - shape.sag(settings.spacing(mesh.key.level), lowest) - rounding,
                top: f64::from(mesh.heights.max) + rounding,
            });
        });
        let selected = self.shown.len();
        stats.selected += selected;
        stats.fading += self.shown.iter().filter(|node| node.fade != Fade::Solid).count();

        if let (Shape::Planet { radius }, true) = (shape, view.horizon_culling) {
            // The far side's coarse nodes sag by kilometres. Once they are gone, a second pass has a tighter sphere.
            (0..2).for_each(|_| self.cull_by_horizon(radius, camera.position.distance(centre)));
        }
        stats.culled_by_horizon += selected - self.shown.len();

        if view.frustum_culling {
            self.spheres.clear();
            for node in &self.shown {
                self.spheres.push_swept((node.origin - camera.position).as_vec3(), node.radius, node.skirt_drop);
            }
            Frustum::new(camera).cull(terrain.surface.simd, &self.spheres, &mut self.visible);
        } else {
            self.visible.clear();
            self.visible.extend(0..self.shown.len() as u32);
        }
        stats.culled_by_frustum += self.shown.len() - self.visible.len();
        stats.drawn += self.visible.len();

        let order =
            |&index: &u32| u64::from((self.shown[index as usize].distance as f32).to_bits()) << 32 | u64::from(index);
        self.nearest_first.clear();
        self.nearest_first.extend(self.visible.iter().map(order));
        self.nearest_first.sort_unstable();
        let (heights, terrain) = (terrain.surface.range, terrain.id());
        draws.extend(self.nearest_first.iter().map(|&order| {
            let Shown { mesh, key, fade, origin, .. } = self.shown[order as u32 as usize];
            NodeDraw { mesh, grid, origin, fade, key, terrain, layer, shape, centre, heights }
        }));
    }

    /// Drops the nodes outside the visibility sphere.
    ///
    /// The ground hides at least what the ball of radius `lo` under it does. A line of sight grazes that ball after
    /// `sqrt(d^2 - lo^2)`, and has risen over a node whose top is `hi` after `sqrt(hi^2 - lo^2)` more.
    fn cull_by_horizon(&mut self, radius: f64, from_centre: f64) {
        let lo = radius + self.shown.iter().map(|node| node.bottom).fold(f64::INFINITY, f64::min);
        if from_centre > lo {
            let tangent = |to: f64| ((to - lo) * (to + lo)).sqrt();
            let horizon = tangent(from_centre);
            self.shown.retain(|node| node.distance <= horizon + tangent(radius + node.top));
        }
    }
}
