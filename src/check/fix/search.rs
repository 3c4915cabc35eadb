//! Searches for a position or a scale that fits. Each result has been tested, so none rests on an estimate.

use glam::{Mat3A, Vec3, Vec3A};

use crate::{Land, Overhang, Parcel, Side};

/// How many times a move may be corrected, as each border that it clears shows another.
const MAX_ROUNDS: usize = 8;
/// A move along one of the parent's axes is easier to make, so it may be this many times as long.
const ONE_AXIS_DETOUR: f32 = 1.5;
/// How many of the nearest parcels to start again from, when no move from the entity's place fits.
const PARCELS_TRIED: usize = 4;
/// A smaller scale than this share is offered only if no move fits.
const LEAST_OFFERED_SCALE: f32 = 0.5;
const LEAST_SCALE: f32 = 1.0 / 1024.0;
const BISECTIONS: usize = 14;

/// An entity that can be judged with another position and scale.
pub(super) trait Subject {
    /// Every side that it then crosses, or `None` if it is inside.
    fn overhangs(&self, position: Vec3, scale: Vec3) -> Option<Vec<Overhang>>;

    fn fits(&self, position: Vec3, scale: Vec3) -> bool {
        self.overhangs(position, scale).is_none()
    }
}

pub(super) struct Search<'a> {
    pub subject: &'a dyn Subject,
    pub land: &'a Land,
    /// Where the parent's axes point in the scene.
    pub parent_axes: Mat3A,
    pub position: Vec3,
    pub scale: Vec3,
    /// The middle of the entity in the scene, at `position`.
    pub centre: Vec3,
}

impl Search<'_> {
    /// Each position and scale that mends the fault, with the move first.
    pub fn run(&self, may_move: bool, may_scale: bool) -> Vec<(Vec3, Vec3)> {
        let moved = may_move.then(|| self.smallest_move(self.scale)).flatten();
        let least = if moved.is_some() { LEAST_OFFERED_SCALE } else { LEAST_SCALE };
        let scaled = may_scale.then(|| self.largest_scale(least, &|scale| self.subject.fits(self.position, scale)));
        let mut found = Vec::from_iter(moved.map(|position| (position, self.scale)));
        // If it is too large for any place, then a move may save some of its size.
        if moved.is_none() && may_move && may_scale {
            let scale = self.largest_scale(LEAST_SCALE, &|scale| self.direct_move(self.position, scale).is_some());
            let is_larger = |scale: &Vec3| scaled.flatten().is_none_or(|alone| size(*scale) > 1.05 * size(alone));
            found.extend(scale.filter(is_larger).and_then(|scale| Some((self.smallest_move(scale)?, scale))));
        }
        let least = found.first().map_or(0.0, |&(_, scale)| LEAST_OFFERED_SCALE * size(scale));
        found.extend(scaled.flatten().filter(|&scale| size(scale) >= least).map(|scale| (self.position, scale)));
        found.dedup();
        found
    }

    fn smallest_move(&self, scale: Vec3) -> Option<Vec3> {
        let distance = |position: &Vec3| (self.parent_axes * (*position - self.position)).length();
        let direct = self.direct_move(self.position, scale).or_else(|| self.move_to_a_parcel(scale));
        if direct.is_some_and(|position| position.cmpne(self.position).bitmask().count_ones() <= 1) {
            return direct;
        }
        let along_one = (0..3).filter_map(|axis| self.move_along(axis, scale));
        let along_one = along_one.min_by(|a, b| distance(a).total_cmp(&distance(b)));
        along_one
            .filter(|it| direct.is_none_or(|direct| distance(it) <= ONE_AXIS_DETOUR * distance(&direct)))
            .or(direct)
    }

    /// Moves straight back from each border that is crossed, until the entity just touches it.
    fn direct_move(&self, start: Vec3, scale: Vec3) -> Option<Vec3> {
        let to_local = self.parent_axes.inverse();
        self.correct(start, scale, |back| Some(to_local * back))
    }

    fn move_along(&self, axis: usize, scale: Vec3) -> Option<Vec3> {
        let direction = Vec3::from(self.parent_axes.col(axis));
        self.correct(self.position, scale, |back| {
            let steps = (0..3).filter(|&side| back[side] != 0.0).map(|side| back[side] / direction[side]);
            let step = steps.reduce(|a, b| if a * b < 0.0 { f32::NAN } else { a.abs().max(b.abs()) * a.signum() })?;
            Some(Vec3::AXES[axis] * step)
        })
    }

    /// Takes the steps that `step_for` gives, for the move in the scene that would clear the borders.
    fn correct(&self, mut position: Vec3, scale: Vec3, step_for: impl Fn(Vec3) -> Option<Vec3>) -> Option<Vec3> {
        for _ in 0..MAX_ROUNDS {
            let Some(overhangs) = self.subject.overhangs(position, scale) else { return Some(position) };
            let step = step_for(way_back(&overhangs)?).filter(|step| step.is_finite())?;
            position = self.rounded(position, step);
        }
        None
    }

    /// Far over a gap, the nearest border may lead to no room. This starts from the middles of parcels instead.
    fn move_to_a_parcel(&self, scale: Vec3) -> Option<Vec3> {
        let middle = |parcel: &Parcel| (parcel.middle() - self.land.base().corner()).as_vec3();
        let mut moves: Vec<_> = self.land.parcels().iter().map(|it| (middle(it) - self.centre).with_y(0.0)).collect();
        let nearest = PARCELS_TRIED.min(moves.len());
        moves.select_nth_unstable_by(nearest - 1, |a, b| a.length().total_cmp(&b.length()));
        moves[..nearest].sort_by(|a, b| a.length().total_cmp(&b.length()));
        let start = |way: &Vec3| self.rounded(self.position, self.parent_axes.inverse() * *way);
        let mut fitting = moves[..nearest].iter().find_map(|way| self.direct_move(start(way), scale))?;
        // Then each coordinate goes back as far as it can.
        for axis in 0..3 {
            let (from, way_home) = (fitting, Vec3::AXES[axis] * (self.position - fitting));
            let at = |share: f32| self.rounded(from, way_home * share);
            let home = Vec3::select(way_home.cmpne(Vec3::ZERO), self.position, from);
            fitting = match self.subject.fits(home, scale) {
                true => home,
                false => at(largest_share(0.0, &|share| self.subject.fits(at(share), scale))),
            };
        }
        Some(fitting)
    }

    /// Takes a step, to the nearest round number that is further on. The unit of rounding is at most 1 cm in the scene.
    fn rounded(&self, position: Vec3, step: Vec3) -> Vec3 {
        Vec3::from([0, 1, 2].map(|axis| {
            let length = self.parent_axes.col(axis).length();
            if (step[axis] * length).abs() < 1e-5 * (self.parent_axes * step).length().max(1.0) {
                return position[axis];
            }
            let per_unit = libm::exp10(libm::log10(f64::from(length) * 99.99).ceil().max(2.0));
            let (units, sign) = (f64::from(position[axis] + step[axis]) * per_unit, f64::from(step[axis].signum()));
            let [nearest, next] = [0.0, sign].map(|more| ((units.round() + more) / per_unit) as f32);
            if (nearest - position[axis]) * step[axis] > 0.0 { nearest } else { next }
        }))
    }

    /// The largest scale that is `allowed`, no less than `least` of the present one. A scale that is uneven already
    /// is changed on as few axes as will do.
    fn largest_scale(&self, least: f32, allowed: &dyn Fn(Vec3) -> bool) -> Option<Vec3> {
        let is_even = self.scale.abs() == Vec3::splat(self.scale.x.abs());
        let choices: &[&[usize]] = if is_even { &[&[0b111]] } else { &[&[1, 2, 4], &[0b011, 0b101, 0b110], &[0b111]] };
        choices.iter().find_map(|choices| {
            let scales = choices.iter().filter_map(|&axes| {
                let on_axis = |axis: usize, share: f32| match axes >> axis & 1 {
                    1 => shortened(self.scale[axis] * share),
                    _ => self.scale[axis],
                };
                let at = |share: f32| Vec3::from([0, 1, 2].map(|axis| on_axis(axis, share)));
                allowed(at(least)).then(|| at(largest_share(least, &|share| allowed(at(share)))))
            });
            scales.max_by(|a, b| size(*a).total_cmp(&size(*b)))
        })
    }
}

/// Bisects between `fitting`, which is `allowed`, and 1.
fn largest_share(mut fitting: f32, allowed: &dyn Fn(f32) -> bool) -> f32 {
    let mut failing = 1.0;
    for _ in 0..BISECTIONS {
        let middle = fitting.midpoint(failing);
        *(if allowed(middle) { &mut fitting } else { &mut failing }) = middle;
    }
    fitting
}

/// The move in the scene that clears every side. There is none if two of them face each other.
fn way_back(overhangs: &[Overhang]) -> Option<Vec3> {
    let (mut up, mut down) = (Vec3A::ZERO, Vec3A::ZERO);
    for &Overhang { side, metres } in overhangs {
        let slot = match side {
            Side::West => &mut up.x,
            Side::South => &mut up.z,
            Side::East => &mut down.x,
            Side::North => &mut down.z,
            Side::Top => &mut down.y,
        };
        *slot = slot.max(metres);
    }
    (!overhangs.is_empty() && up.min(down) == Vec3A::ZERO).then(|| (up - down).into())
}

/// Cuts a scale towards zero, to two digits. From 10 on it keeps one decimal.
fn shortened(scale: f32) -> f32 {
    let per_unit = libm::exp10((1.0 - libm::log10(scale.abs().into()).floor()).clamp(1.0, 30.0));
    ((f64::from(scale) * per_unit).trunc() / per_unit) as f32
}

/// A measure of a scale that a zero on one axis does not hide.
fn size(scale: Vec3) -> f32 {
    scale.abs().max(Vec3::splat(1e-6)).element_product().cbrt()
}
