//! Chooses the scenes' lights for a frame.

use glam::{DVec3, Vec3};

use super::scene_material::color3;
use crate::protocol::components::{LightSource, pb_light_source};
use crate::render::{DrawList, Light};
use crate::{Entity, EntityRef, Frustum, Parcel, Scene, SceneId, Spheres, View, World};

/// At its highest quality, the official client lights a scene with one light for each parcel, up to this many.
const MAX_SCENE_LIGHTS: usize = 10;
/// Only this many of the nearest lights are decoded and tested against the view.
const MAX_CANDIDATES: usize = 256;
/// These are the client's defaults, and its scale from candelas to the brightness of the sun.
const INTENSITY: f32 = 16_000.0;
const ANGLES: [f32; 2] = [21.8, 30.0];
const INTENSITY_SCALE: f32 = 0.0005;
/// This keeps the shader's sums finite.
const MAX_BRIGHTNESS: f32 = 1e9;
/// A light reaches no further than the diagonal of its square of parcels, and the highest ceiling.
const MAX_RANGE: f32 = 512.0;

/// Memory that is reused from frame to frame.
#[derive(Default)]
pub(super) struct Lights {
    /// The lights that are on, with their squared distances from the camera.
    nearest: Vec<(f32, SceneId, Entity)>,
    candidates: Vec<Light>,
    spheres: Spheres,
    visible: Vec<u32>,
}

impl Lights {
    /// Takes the nearest of a scene's lights that are on.
    pub fn add_scene<'a>(&mut self, id: SceneId, scene: &Scene, lit: impl Iterator<Item = EntityRef<'a>>, eye: DVec3) {
        let (start, eye) = (self.nearest.len(), (eye - scene.origin()).as_vec3a());
        self.nearest.extend(lit.map(|it| (it.world_matrix().translation.distance_squared(eye), id, it.id())));
        self.keep_nearest(start, scene.land().map_or(0, |land| land.parcels().len().min(MAX_SCENE_LIGHTS)));
    }

    /// Keeps `most` of the lights from `start` on.
    fn keep_nearest(&mut self, start: usize, most: usize) {
        if self.nearest.len() > start + most {
            self.nearest[start..].select_nth_unstable_by(most, by_distance);
            self.nearest.truncate(start + most);
        }
    }

    /// Gives the list the nearest lights that reach into the view.
    pub fn finish(&mut self, world: &World, view: &View, list: &mut DrawList) {
        self.keep_nearest(0, MAX_CANDIDATES);
        self.nearest.sort_unstable_by(by_distance);
        self.candidates.extend(self.nearest.drain(..).filter_map(|(_, id, entity)| {
            let scene = world.scene(id).ok()?;
            light(scene.entity(entity)?, scene.origin(), scene.land()?.parcels(), view.camera.position)
        }));
        self.spheres.clear();
        self.candidates.iter().for_each(|light| self.spheres.push(light.position.into(), light.range));
        Frustum::new(&view.camera).cull(world.settings().simd, &self.spheres, &mut self.visible);
        list.lights.clear();
        list.lights.extend(self.visible.iter().take(Light::MAX).map(|&index| self.candidates[index as usize]));
        self.candidates.clear();
    }
}

fn by_distance(a: &(f32, SceneId, Entity), b: &(f32, SceneId, Entity)) -> std::cmp::Ordering {
    a.0.total_cmp(&b.0).then((a.1, a.2).cmp(&(b.1, b.2)))
}

/// `None` if it gives no light.
fn light(entity: EntityRef, origin: DVec3, parcels: &[Parcel], eye: DVec3) -> Option<Light> {
    let (source, matrix) = (entity.get::<LightSource>()?, entity.world_matrix());
    let intensity = source.intensity.unwrap_or(INTENSITY);
    let range = source.range.filter(|&range| range >= 0.0).unwrap_or(intensity.powf(0.25));
    let [cone_scale, cone_offset] = match source.r#type? {
        pb_light_source::Type::Point(_) => [0.0, 1.0],
        pb_light_source::Type::Spot(spot) => {
            let angles = [spot.inner_angle.unwrap_or(ANGLES[0]), spot.outer_angle.unwrap_or(ANGLES[1])];
            let [inner, outer] = angles.map(|degrees| (degrees.clamp(0.0, 179.0) / 2.0).to_radians().cos());
            let scale = 1.0 / (inner - outer).max(0.001);
            [scale, -outer * scale]
        }
    };
    let color = source.color.map_or([1.0; 3], color3).map(|level| level * intensity * INTENSITY_SCALE);
    if !(intensity > 0.0
        && range > 0.0
        && matrix.is_finite()
        && Vec3::from(color).is_finite()
        && cone_offset.is_finite())
    {
        return None;
    }
    let position = origin + matrix.translation.as_dvec3();
    let first = Parcel::under(position - f64::from(3.5 * Parcel::SIZE));
    let is_owned = |bit: &i32| {
        parcels.binary_search(&Parcel::new(first.x.saturating_add(bit % 8), first.z.saturating_add(bit / 8))).is_ok()
    };
    let squares: u64 = (0..64).filter(is_owned).map(|bit| 1 << bit).sum();
    let corner = (first.corner() - eye).as_vec3();
    (squares != 0).then(|| Light {
        position: (position - eye).as_vec3().into(),
        range: range.min(MAX_RANGE),
        color: color.map(|level| level.min(MAX_BRIGHTNESS)),
        cone_scale,
        direction: matrix.z_axis.normalize_or_zero().into(),
        cone_offset,
        corner: [corner.x, corner.z],
        squares: [squares as u32, (squares >> 32) as u32],
    })
}
