//! Turns entities to face the camera or another entity, as the official client does.

use glam::{Quat, Vec3A};

use super::Listener;
use super::constraints::Placement;
use super::flags::ComponentFlags;
use crate::math::facing::look_along_lanes;
use crate::players::NumberSet;
use crate::protocol::components::{Billboard, BillboardMode as Mode};
use crate::protocol::{Entity, EntitySet, PAGE, SparseMap, Transform, unit};
use crate::simd::{Arithmetic, Simd, WIDEST, WideKernel};
use crate::transforms::{Local, Transforms};

/// Nearer than this to what it faces, an entity keeps its own rotation.
const MIN_DISTANCE: f32 = 0.25;

#[derive(Debug, Default)]
pub(in crate::scene) struct Billboards {
    /// What each faces, and its mode.
    facings: SparseMap<Option<(Entity, u8)>>,
    all: EntitySet,
    pub changed: EntitySet,
    players: NumberSet,
}

impl Listener<Billboard> for Billboards {
    fn set(&mut self, entity: Entity, billboard: Option<&Billboard>, _: &mut ComponentFlags) {
        let facing = billboard.map(|billboard| {
            let mode = billboard.billboard_mode.unwrap_or(Mode::BmAll.into()) & Mode::BmAll as i32;
            (billboard.target_entity.map_or(Entity::CAMERA, Entity::from_bits), mode as u8)
        });
        let facing = facing.filter(|&(target, mode)| mode != 0 && target != entity);
        if self.facings[entity.number()] != facing {
            self.facings[entity.number()] = facing;
            self.all.set(entity.number(), facing.is_some());
            self.changed.insert(entity.number());
        }
    }
}

impl Billboards {
    pub fn get(&self, number: u16) -> Option<(Entity, u8)> {
        self.facings[number]
    }

    /// The players that are faced. The camera counts as one.
    pub fn players(&mut self) -> NumberSet {
        if !self.changed.is_empty() {
            self.players = NumberSet::default();
            for (target, _) in self.all.iter().filter_map(|number| self.facings[number]) {
                self.players.insert_anchor(target);
            }
        }
        self.players
    }
}

/// Billboards that wait to be turned together, one in each lane.
pub(super) struct Turns {
    len: usize,
    numbers: [u16; PAGE],
    locals: [Local; PAGE],
    /// The direction of +Z in the scene.
    forwards: [[f32; 4]; PAGE],
    /// The rotation about that direction.
    rolls: [[f32; 4]; PAGE],
    parent_rotations: [[f32; 4]; PAGE],
}

impl Default for Turns {
    fn default() -> Self {
        let rows = [[0.0, 0.0, 0.0, 1.0]; PAGE];
        Self {
            len: 0,
            numbers: [0; PAGE],
            locals: [[0.0; 10]; PAGE],
            forwards: rows,
            rolls: rows,
            parent_rotations: rows,
        }
    }
}

impl Turns {
    /// Queues a billboard, or says that it keeps its own rotation. `roll` is the `roll_of` what it faces.
    #[inline(always)]
    pub fn push(
        &mut self,
        number: u16,
        mode: u8,
        local: &Local,
        parent: &Placement,
        target: Vec3A,
        roll: Quat,
    ) -> bool {
        let about = |axis: Mode| mode & axis as u8 != 0;
        let away = parent.matrix.transform_point3a(Vec3A::from_slice(local)) - target;
        if away.length_squared() < MIN_DISTANCE * MIN_DISTANCE {
            return false;
        }
        let forward = match (about(Mode::BmX), about(Mode::BmY)) {
            (false, false) => parent.rotation * unit(Transform::from_floats(*local, Entity::ROOT).rotation) * Vec3A::Z,
            (pitches, yaws) => Vec3A::select([yaws, pitches, true].into(), away, Vec3A::ZERO),
        };
        let lane = self.len % PAGE;
        (self.numbers[lane], self.locals[lane]) = (number, *local);
        self.forwards[lane] = forward.extend(0.0).into();
        self.rolls[lane] = if about(Mode::BmZ) { roll } else { Quat::IDENTITY }.into();
        self.parent_rotations[lane] = parent.rotation.into();
        self.len += 1;
        true
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.len == PAGE
    }

    /// Poses the queued billboards.
    pub fn flush(&mut self, simd: Simd, transforms: &mut Transforms) {
        if self.len > 0 {
            simd.run_wide(&mut *self);
            for (&number, local) in self.numbers.iter().zip(&self.locals).take(std::mem::take(&mut self.len)) {
                transforms.pose(number, local);
            }
        }
    }
}

impl WideKernel for &mut Turns {
    type Output = ();

    #[inline(always)]
    fn run<L: Arithmetic>(self, lanes: L) {
        for first in (0..self.len).step_by(L::WIDTH) {
            let [x, y, z, _] = lanes.columns(|lane| &self.forwards[first + lane]);
            let facing =
                product::<L>(look_along_lanes(lanes, [x, y, z]), lanes.columns(|lane| &self.rolls[first + lane]));
            let ([i, j, k, w], zero) = (lanes.columns(|lane| &self.parent_rotations[first + lane]), lanes.splat(0.0));
            let mut rotations = [[0.0; WIDEST]; 4];
            for (out, values) in rotations.iter_mut().zip(product::<L>([zero - i, zero - j, zero - k, w], facing)) {
                lanes.store_to(values, out);
            }
            for (lane, local) in self.locals[first..first + L::WIDTH].iter_mut().enumerate() {
                local[3..7].copy_from_slice(&[0, 1, 2, 3].map(|part| rotations[part][lane]));
            }
        }
    }
}

#[inline(always)]
fn product<L: Arithmetic>([a, b, c, d]: [L::Floats; 4], [x, y, z, w]: [L::Floats; 4]) -> [L::Floats; 4] {
    [
        d * x + a * w + (b * z - c * y),
        d * y + b * w + (c * x - a * z),
        d * z + c * w + (a * y - b * x),
        d * w - (a * x + b * y + c * z),
    ]
}
