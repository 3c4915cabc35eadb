//! What every shader knows of the frame: `Frame` in common.wgsl.

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec3};

use crate::render::{Cascade, DrawList, Light, Sea};

/// The ground's fine and wide patterns repeat after this many metres.
const ANCHOR_PERIODS: [f64; 2] = [4096.0, 1_048_576.0];
/// The waves repeat after this many seconds.
const WAVE_PERIOD: f64 = 4096.0;

type Row = [f32; 4];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Uniforms {
    view: [Row; 8],
    sea: [Row; 3],
    shadow_axes: [Row; 2],
    cascades: [[Row; 2]; Cascade::MAX],
    lights: [Light; Light::MAX],
    light_count: [u32; 4],
}

fn row(vector: Vec3, w: f32) -> Row {
    vector.extend(w).to_array()
}

impl Uniforms {
    /// `height` is the picture's, and `shadow_side` a shadow map's, in pixels.
    pub fn new(list: &DrawList, sea: Option<Sea>, height: u32, shadow_side: u32) -> Self {
        let DrawList { camera, sky, .. } = list;
        let (rotation, zoom) = (camera.rotation.normalize(), 1.0 / (camera.vertical_fov / 2.0).tan());
        let [anchor, wide] = ANCHOR_PERIODS.map(|period| camera.position.rem_euclid(DVec3::splat(period)).as_vec3());
        let [across, along, _] = list.cascades.first().map(|cascade| cascade.axes).unwrap_or_default();
        let mut cascades = [[[0.0; 4]; 2]; Cascade::MAX];
        for (rows, cascade) in cascades.iter_mut().zip(&list.cascades) {
            *rows = [row(cascade.centre, cascade.half_side), [cascade.reach, 0.0, 0.0, 0.0]];
        }
        Self {
            view: [
                row(rotation * Vec3::X, zoom / camera.aspect),
                row(rotation * Vec3::Y, zoom),
                row(rotation * Vec3::Z, list.show_levels.into()),
                row(sky.sun.normalize_or_zero(), sky.radius),
                row(sky.up, sky.altitude),
                row(sky.plain.unwrap_or_default().into(), sky.plain.is_some().into()),
                row(anchor, 2.0 / (zoom * height as f32)),
                row(wide, 0.0),
            ],
            sea: sea.map_or([[0.0; 4], row(sky.up, 0.0), [0.0; 4]], sea_rows),
            shadow_axes: [row(across, shadow_side as f32), row(along, Cascade::DEPTH)],
            cascades,
            lights: std::array::from_fn(|index| list.lights.get(index).copied().unwrap_or_default()),
            light_count: [list.lights.len().min(Light::MAX) as u32, 0, 0, 0],
        }
    }
}

fn sea_rows(Sea { centre, radius, level, up, altitude, time }: Sea) -> [Row; 3] {
    let curvature = if radius > 0.0 { 1.0 / (radius + level) } else { 0.0 };
    [row(centre, radius), row(up, altitude), [level, curvature, (time.as_secs_f64() % WAVE_PERIOD) as f32, 1.0]]
}
