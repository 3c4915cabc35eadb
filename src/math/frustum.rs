use glam::Vec3;

use super::Camera;
use crate::simd::{Kernel, LANES, Lanes, Simd, Vector};

/// Each radius grows by this fraction of the sphere's distance, to cover the rounding of the planes and of its centre.
const ROUNDING_MARGIN: f32 = 1e-5;

/// Spheres to cull, relative to the camera's position and along the world's axes.
#[derive(Clone, Debug, Default)]
pub struct Spheres {
    /// The centre, the sweep and the radius.
    blocks: Vec<[[f32; LANES]; 7]>,
    len: usize,
}

impl Spheres {
    /// Empties the list, and keeps its memory.
    pub fn clear(&mut self) {
        self.blocks.clear();
        self.len = 0;
    }

    /// Adds a sphere.
    pub fn push(&mut self, centre: Vec3, radius: f32) {
        self.push_swept(centre, radius, Vec3::ZERO);
    }

    /// Adds the capsule that a sphere sweeps from `centre` to `centre + sweep`.
    pub fn push_swept(&mut self, centre: Vec3, radius: f32, sweep: Vec3) {
        if self.len.is_multiple_of(LANES) {
            self.blocks.push(Default::default());
        }
        let radius = radius + ROUNDING_MARGIN * (radius + centre.abs().element_sum() + sweep.abs().element_sum());
        let fields = [centre.x, centre.y, centre.z, sweep.x, sweep.y, sweep.z, radius];
        for (field, value) in self.blocks[self.len / LANES].iter_mut().zip(fields) {
            field[self.len % LANES] = value;
        }
        self.len += 1;
    }
}

/// The four side planes of a camera's view, and a near plane through the camera's position.
#[derive(Clone, Copy, Debug)]
pub struct Frustum {
    pub(crate) inward_normals: [Vec3; 5],
}

impl Frustum {
    /// The frustum of `camera`, for spheres that are relative to the camera's position.
    pub fn new(camera: &Camera) -> Self {
        let up = (camera.vertical_fov / 2.0).tan();
        let side = up * camera.aspect;
        let normals = [[1.0, 0.0, side], [-1.0, 0.0, side], [0.0, 1.0, up], [0.0, -1.0, up], [0.0, 0.0, 1.0]];
        Self { inward_normals: normals.map(|normal| camera.rotation.normalize() * Vec3::from(normal).normalize()) }
    }

    /// Replaces `visible` with the index of each sphere that is not wholly outside one of the planes, in order.
    pub fn cull(&self, simd: Simd, spheres: &Spheres, visible: &mut Vec<u32>) {
        visible.clear();
        simd.run(Cull { frustum: self, spheres, visible });
    }
}

struct Cull<'a> {
    frustum: &'a Frustum,
    spheres: &'a Spheres,
    visible: &'a mut Vec<u32>,
}

impl Kernel for Cull<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let zero = lanes.splat(0.0);
        for ([x, y, z, sweep_x, sweep_y, sweep_z, radius], first) in
            self.spheres.blocks.iter().zip((0..).step_by(LANES))
        {
            let centre = Vector::<L>([lanes.load(x), lanes.load(y), lanes.load(z)]);
            let sweep = Vector([lanes.load(sweep_x), lanes.load(sweep_y), lanes.load(sweep_z)]);
            let mut outside = lanes.mask(0);
            for normal in self.frustum.inward_normals {
                let normal = Vector::splat(lanes, normal.to_array());
                let start = centre.dot(normal) + lanes.load(radius);
                outside = outside | (lanes.less(start, zero) & lanes.less(start + sweep.dot(normal), zero));
            }
            let in_use = (1 << (self.spheres.len - first).min(LANES)) - 1;
            let inside = crate::simd::ones(u64::from(!lanes.bits(outside)) & in_use);
            self.visible.extend(inside.map(|lane| (first + lane) as u32));
        }
    }
}
