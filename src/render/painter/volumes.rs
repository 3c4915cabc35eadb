//! Culling on the CPU: all the scenes in lanes, and the few entities that the painter itself must see.

use glam::{DVec3, Vec3, Vec4};

use crate::render::retained::{MAX_VIEWS, Volume};
use crate::simd::{Arithmetic, Simd, WIDEST, WideKernel, ones};
use crate::{Aabb, Frustum, View};

/// The frustum is wider by this angle, which covers rounding and the width of a preview's lines.
const MARGIN: f32 = 0.004;
/// This stands for infinity, which would give NaN when multiplied by zero.
pub(super) const FAR: f32 = 1e30;
pub(super) const EVERYWHERE: Aabb = Aabb { min: Vec3::splat(-FAR), max: Vec3::splat(FAR) };
pub(super) const NOWHERE: Aabb = Aabb { min: Vec3::splat(FAR), max: Vec3::splat(-FAR) };

/// Unlike [`Aabb::union`], this accepts [`NOWHERE`].
pub(super) fn merge(a: Aabb, b: Aabb) -> Aabb {
    Aabb::new(a.min.min(b.min), a.max.max(b.max))
}

impl Volume {
    pub(super) fn of_view(view: &View) -> Self {
        if !view.frustum_culling {
            return Self::default();
        }
        let (culling, normals) = (view.culling_camera(), Frustum::new(view.culling_camera()).inward_normals);
        let plane = |normal: Vec3| {
            let normal = normal + normals[4] * MARGIN;
            normal.extend(normal.as_dvec3().dot(view.camera.position - culling.position) as f32)
        };
        Self { planes: normals.map(plane), smallest: 0.0 }
    }

    /// `offset` leads from the box's coordinates to the camera's.
    pub(super) fn touches(&self, aabb: &Aabb, offset: DVec3) -> bool {
        let [min, max] = [aabb.min, aabb.max].map(|corner| (corner.as_dvec3() + offset).as_vec3());
        let is_inside =
            |plane: &Vec4| plane.dot(Vec3::select(plane.truncate().cmplt(Vec3::ZERO), min, max).extend(1.0)) >= 0.0;
        self.planes.iter().all(is_inside) && min.distance(max) >= 2.0 * self.smallest
    }
}

/// A box for each scene, in the world.
#[derive(Default)]
pub(super) struct SceneBoxes {
    /// The least corner's axes, and then the greatest's.
    blocks: Vec<[[f32; WIDEST]; 6]>,
}

/// A scene's index, and a bit for each view that it touches.
pub(super) type SceneInView = (u32, u8);

impl SceneBoxes {
    pub fn set(&mut self, index: u32, Aabb { min, max }: Aabb) {
        let (block, lane) = (index as usize / WIDEST, index as usize % WIDEST);
        if self.blocks.len() <= block {
            self.blocks.resize(block + 1, [FAR, FAR, FAR, -FAR, -FAR, -FAR].map(|end| [end; WIDEST]));
        }
        for (field, value) in self.blocks[block].iter_mut().zip([min.x, min.y, min.z, max.x, max.y, max.z]) {
            field[lane] = value;
        }
    }

    pub fn cull(&self, simd: Simd, volumes: &[Volume], eye: DVec3, visible: &mut Vec<SceneInView>) {
        visible.clear();
        simd.run_wide(Cull { boxes: self, volumes, eye: eye.as_vec3(), visible });
    }
}

struct Cull<'a> {
    boxes: &'a SceneBoxes,
    volumes: &'a [Volume],
    eye: Vec3,
    visible: &'a mut Vec<SceneInView>,
}

impl WideKernel for Cull<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Arithmetic>(self, lanes: L) {
        let zero = lanes.splat(0.0);
        for (block, fields) in self.boxes.blocks.iter().enumerate() {
            for first in (0..WIDEST).step_by(L::WIDTH) {
                let mut corners = [zero; 6];
                for (field, corner) in corners.iter_mut().enumerate() {
                    *corner = lanes.load_from(&fields[field][first..]) - lanes.splat(self.eye[field % 3]);
                }
                let (mut masks, mut any) = ([0; MAX_VIEWS], 0);
                for (volume, mask) in self.volumes.iter().zip(&mut masks) {
                    let mut inside = lanes.at_most(corners[0], corners[3]);
                    for plane in volume.planes {
                        let mut distance = lanes.splat(plane.w);
                        for axis in 0..3 {
                            let corner = if plane[axis] < 0.0 { corners[axis] } else { corners[axis + 3] };
                            distance = distance + corner * lanes.splat(plane[axis]);
                        }
                        inside = inside & lanes.at_most(zero, distance);
                    }
                    *mask = lanes.lane_bits(inside);
                    any |= *mask;
                }
                for lane in ones(any.into()) {
                    let views =
                        masks[..self.volumes.len()].iter().rfold(0, |views, mask| 2 * views + (mask >> lane & 1) as u8);
                    self.visible.push(((block * WIDEST + first + lane) as u32, views));
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Camera;

    #[test]
    fn every_back_end_agrees_with_the_test_of_one_box() {
        let mut rng = fastrand::Rng::with_seed(19);
        let mut point = || Vec3::new(rng.f32(), rng.f32(), rng.f32()) * 200.0 - 100.0;
        let (eye, mut boxes, mut visible) = (point().as_dvec3(), SceneBoxes::default(), Vec::new());
        let volumes = [(); 3].map(|()| Volume::of_view(&Camera::looking_at(eye, point().as_dvec3(), DVec3::Y).into()));
        let mut all: Vec<_> = (0..201).map(|_| point()).map(|at| Aabb::new(at, at + 9.0)).collect();
        all.extend([EVERYWHERE, NOWHERE]);
        (0..).zip(&all).for_each(|(index, &aabb)| boxes.set(index, aabb));
        let views = |aabb| volumes.iter().rfold(0, |views, volume| 2 * views + u8::from(volume.touches(aabb, -eye)));
        let expected: Vec<_> = (0..).zip(all.iter().map(views)).filter(|&(_, views)| views != 0).collect();
        assert!((20..180).contains(&expected.len()) && expected.last() == Some(&(201, 7)));
        for simd in Simd::available() {
            boxes.cull(simd, &volumes, eye, &mut visible);
            assert_eq!(visible, expected, "{}", simd.name());
        }
    }
}
