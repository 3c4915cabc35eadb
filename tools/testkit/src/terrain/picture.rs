//! What a pixel would show, by plain rays against every drawn triangle.

use std::collections::HashSet;
use std::sync::Arc;

use fastrand::Rng;
use metes::glam::{DVec3, Vec3};
use metes::{Camera, NodeKey, Shape, TerrainMesh};

use super::rig::Rig;

pub struct Picture(Vec<(Arc<TerrainMesh>, [DVec3; 2])>);

#[derive(Clone, Copy, Debug)]
pub struct Seen {
    pub distance: f64,
    pub node: NodeKey,
    pub is_front: bool,
}

pub fn in_view(camera: &Camera, point: DVec3) -> bool {
    let local = camera.rotation.as_dquat().inverse() * (point - camera.position);
    let top = local.z * f64::from(camera.vertical_fov / 2.0).tan();
    local.y.abs() < top && local.x.abs() < top * f64::from(camera.aspect)
}

impl Picture {
    /// A picture of the meshes that a pixel with this dither value shows.
    pub fn new(rig: &Rig, dither: f32) -> Self {
        let meshes = rig.terrains.draws().iter().filter(|node| node.fade.shows(dither)).map(|node| {
            let mesh = rig.uploaded[&node.mesh].clone();
            let positions = mesh.vertices.iter().map(|vertex| Vec3::from(vertex.position));
            let corners = positions.fold([Vec3::MAX, Vec3::MIN], |[min, max], at| [min.min(at), max.max(at)]);
            (mesh.clone(), corners.map(|corner| mesh.origin + corner.as_dvec3()))
        });
        Self(meshes.collect())
    }

    pub fn look(&self, eye: DVec3, target: DVec3) -> Option<Seen> {
        let (way, mut first) = ((target - eye).normalize(), None::<Seen>);
        for (mesh, corners) in &self.0 {
            let [low, high] = corners.map(|corner| (corner - eye) / way);
            let reach = first.map_or(f64::INFINITY, |seen| seen.distance * 1.001);
            if low.min(high).max_element().max(0.0) > low.max(high).min_element().min(reach) {
                continue;
            }
            for triangle in mesh.grid.indices().as_chunks::<3>().0 {
                let [a, b, c] = triangle.map(|vertex| mesh.position(vertex.into()));
                let normal = (b - a).cross(c - a);
                let distance = (a - eye).dot(normal) / way.dot(normal);
                let is_front = way.dot(normal) < 0.0;
                // Neighbours' skirts lie back to back, and a GPU draws only the one that faces it.
                let ranked = if is_front { distance } else { distance * 1.000_01 };
                if distance > 0.0 && first.is_none_or(|seen| ranked < seen.distance) {
                    // The margin ensures that a ray exactly along an edge does not slip between two triangles.
                    let (point, slack) = (eye + way * distance, -1e-9 * normal.length_squared());
                    if [(a, b), (b, c), (c, a)]
                        .iter()
                        .all(|&(from, to)| (to - from).cross(point - from).dot(normal) >= slack)
                    {
                        first = Some(Seen { distance: ranked, node: mesh.key, is_front });
                    }
                }
            }
        }
        first
    }

    /// A random point of a node's surface, among the nodes that `pick` accepts. With `on_border`, of its border.
    fn random_point(&self, rng: &mut Rng, on_border: bool, pick: impl Fn(NodeKey) -> bool) -> Option<(DVec3, NodeKey)> {
        let (mesh, _) = rng.choice(self.0.iter().filter(|(mesh, _)| pick(mesh.key)).collect::<Vec<_>>())?;
        let (side, cells) = (mesh.grid.side(), mesh.grid.side() - 1);
        let line = if on_border { rng.usize(..2) * cells } else { rng.usize(..side) };
        let (across, along) = if rng.bool() { (1, side) } else { (side, 1) };
        let first = line * across + rng.usize(..cells) * along;
        Some((mesh.position(first).lerp(mesh.position(first + along), rng.f64()), mesh.key))
    }

    /// Whether the eye is over the drawn ground, as the other checks assume.
    pub fn is_over_ground(&self, rig: &Rig, eye: DVec3) -> bool {
        let up = rig.terrain().settings().shape.up(eye - rig.terrain().settings().centre);
        let [below, above] = [-up, up].map(|way| self.look(eye, eye + way + DVec3::new(1e-4, 2e-4, 3e-4)));
        // From under the ground, the outside of a skirt may be below.
        below.is_some_and(|seen| seen.is_front) && above.is_none()
    }

    /// A ray at a point just under a border must meet the outside of something first. Otherwise it went through a
    /// crack.
    pub fn assert_no_cracks(&self, rig: &Rig, eye: DVec3, rng: &mut Rng, rays: usize) {
        let settings = rig.terrain().settings();
        for _ in 0..rays {
            let (point, key) = self.random_point(rng, true, |_| true).unwrap();
            let depth = settings.spacing(key.level) * 10f64.powf(rng.f64() * 4.0 - 3.0);
            let target = point - settings.shape.up(point - settings.centre) * depth;
            if !matches!(settings.shape, Shape::Flat { size } if point.x.abs().max(point.z.abs()) > size * 0.499) {
                let seen = self.look(eye, target);
                assert!(seen.is_some_and(|seen| seen.is_front), "{seen:?} from {eye} to {target}, under {key}");
            }
        }
    }

    /// Aims at nodes that were culled, and must see only nodes that were not. Returns how many rays were in view.
    pub fn assert_only_sees(&self, drawn: &HashSet<NodeKey>, camera: &Camera, rng: &mut Rng, rays: usize) -> usize {
        let targets = (0..rays).filter_map(|_| self.random_point(rng, false, |key| !drawn.contains(&key)));
        // The first part of a node to show over the horizon is the vertex that the camera sees highest.
        let peaks = self.0.iter().filter(|(mesh, _)| !drawn.contains(&mesh.key)).map(|(mesh, _)| {
            let up = -mesh.skirt_drop.as_dvec3();
            let rise = |point: &DVec3| (*point - camera.position).normalize().dot(up);
            let points = (0..mesh.grid.side().pow(2)).map(|vertex| mesh.position(vertex));
            (points.max_by(|a, b| rise(a).total_cmp(&rise(b))).unwrap().lerp(mesh.origin, 1e-3), mesh.key)
        });
        let in_view = targets.chain(peaks).filter(|&(target, _)| in_view(camera, target)).inspect(|&(target, key)| {
            let seen = self.look(camera.position, target);
            assert!(seen.is_none_or(|seen| drawn.contains(&seen.node)), "{seen:?} aiming at {key} from {camera:?}");
        });
        in_view.count()
    }
}
