//! The plain loop: a scene as flat arrays with parents before children, updated with glam in one pass.

use metes::glam::{Affine3A, Vec3A};
use metes::stress::workload::{Writes, index_of};
use metes::{Aabb, Entity, Land, Parcel, Transform};
use metes_testkit::two_corners::TwoCorners;

/// Every entity is a metre cube, and is judged by the inexact two-corner rule.
pub struct PlainScene {
    pub locals: Vec<Transform>,
    pub dirty: Vec<bool>,
    pub matrices: Vec<Affine3A>,
    pub outside: Vec<bool>,
    /// The indices of the entities whose verdicts changed in the last step.
    pub events: Vec<u32>,
    land: TwoCorners,
}

impl PlainScene {
    pub fn new(parcels: &[Parcel], locals: Vec<Transform>) -> Self {
        let (count, land) = (locals.len(), Land::new(parcels, Parcel::default()).expect("generated land is valid"));
        Self {
            locals,
            dirty: vec![true; count],
            matrices: vec![Affine3A::IDENTITY; count],
            outside: vec![false; count],
            events: Vec::new(),
            land: TwoCorners::new(&land),
        }
    }

    #[inline]
    pub fn write(&mut self, writes: &Writes) {
        for (entity, transform) in writes.iter() {
            let index = usize::from(entity.number() - Entity::FIRST_NUMBER);
            (self.locals[index], self.dirty[index]) = (*transform, true);
        }
    }

    /// Updates the dirty entities and their descendants, and calls `changed` with each new matrix.
    #[inline]
    pub fn step(&mut self, changed: impl FnMut(usize, &Affine3A)) {
        self.step_with(|_, _| (), changed);
    }

    /// Like [`Self::step`], but `adjust` may first change each Transform, given its parent's world matrix.
    #[inline]
    pub fn step_with(
        &mut self,
        mut adjust: impl FnMut(&mut Transform, &Affine3A),
        mut changed: impl FnMut(usize, &Affine3A),
    ) {
        self.events.clear();
        for (index, local) in self.locals.iter_mut().enumerate() {
            let parent = index_of(local.parent);
            self.dirty[index] |= parent.is_some_and(|parent| self.dirty[parent]);
            if !self.dirty[index] {
                continue;
            }
            adjust(local, parent.and_then(|parent| self.matrices.get(parent)).unwrap_or(&Affine3A::IDENTITY));
            let own = Affine3A::from_scale_rotation_translation(local.scale, local.rotation, local.position);
            let matrix = parent.map_or(own, |parent| self.matrices[parent] * own);
            self.matrices[index] = matrix;
            if self.outside[index] == self.land.contains(&cube_bounds(&matrix)) {
                self.outside[index] ^= true;
                self.events.push(index as u32);
            }
            changed(index, &matrix);
        }
        self.dirty.fill(false);
    }
}

/// The world bounds of a metre cube.
#[inline]
pub fn cube_bounds(matrix: &Affine3A) -> Aabb {
    let extent = matrix.matrix3.abs() * Vec3A::splat(0.5);
    Aabb::new(matrix.translation - extent, matrix.translation + extent)
}

/// The largest difference between two matrices' entries, as a fraction of the largest entry.
pub fn relative_difference(ours: &Affine3A, theirs: &Affine3A) -> f32 {
    let (ours, theirs) = (ours.to_cols_array(), theirs.to_cols_array());
    let size = theirs.iter().fold(1.0, |size, value| value.abs().max(size));
    let differences = ours.iter().zip(theirs).map(|(ours, theirs)| (ours - theirs).abs() / size);
    // `total_cmp` puts NaN last, where `f32::max` would drop it.
    differences.max_by(f32::total_cmp).unwrap_or(0.0)
}
