//! The rule for one box, as plainly as it can be written.

use std::collections::HashSet;

use metes::{Aabb, Parcel, Reason};

pub struct ReferenceLand {
    /// Counted from the base.
    parcels: HashSet<[i32; 2]>,
    low: [f64; 2],
    high: [f64; 2],
    tolerance: f64,
    ceiling: f64,
}

impl ReferenceLand {
    pub fn new(parcels: &[Parcel], base: Parcel, tolerance: f32, ceiling: f32) -> Self {
        let parcels: HashSet<_> = parcels.iter().map(|parcel| [parcel.x - base.x, parcel.z - base.z]).collect();
        let along = |axis: usize| parcels.iter().map(move |parcel| parcel[axis]);
        let low = [0, 1].map(|axis| 16.0 * f64::from(along(axis).min().unwrap()));
        let high = [0, 1].map(|axis| 16.0 * f64::from(along(axis).max().unwrap() + 1));
        Self { parcels, low, high, tolerance: tolerance.into(), ceiling: ceiling.into() }
    }

    pub fn reason_outside(&self, aabb: &Aabb) -> Option<Reason> {
        let (min, max) = (aabb.min.as_dvec3(), aabb.max.as_dvec3());
        if !min.is_finite() || !max.is_finite() || min.cmpgt(max).any() {
            return Some(Reason::Invalid);
        }
        let beyond = |axis: usize| {
            min[2 * axis] < self.low[axis] - self.tolerance || max[2 * axis] > self.high[axis] + self.tolerance
        };
        if beyond(0) || beyond(1) {
            return Some(Reason::Outer);
        }
        if !probes(min.x, max.x).all(|x| probes(min.z, max.z).all(|z| self.is_near_a_parcel(x, z))) {
            return Some(Reason::Parcels);
        }
        (max.y > self.ceiling + self.tolerance).then_some(Reason::Height)
    }

    fn is_near_a_parcel(&self, x: f64, z: f64) -> bool {
        let near = |coordinate: f64| {
            let under = (coordinate / 16.0).floor() as i32;
            (under - 1..=under + 1).filter(move |&parcel| {
                let start = 16.0 * f64::from(parcel);
                start - self.tolerance <= coordinate && coordinate <= start + 16.0 + self.tolerance
            })
        };
        near(x).any(|x| near(z).any(|z| self.parcels.contains(&[x, z])))
    }
}

/// The ends of a range, and each middle of a parcel within it. Any point that is off the land stays off as it slides
/// towards the middle of its parcel, so trying these tries them all.
fn probes(min: f64, max: f64) -> impl Iterator<Item = f64> {
    let middles =
        ((min / 16.0).floor() as i32..=(max / 16.0).floor() as i32).map(|parcel| 16.0 * f64::from(parcel) + 8.0);
    middles.filter(move |middle| (min..=max).contains(middle)).chain([min, max])
}
