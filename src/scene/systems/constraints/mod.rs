//! Poses attachments and billboards, each after all that it depends on.
//!
//! A pose needs the final matrices of the entity's parent and of its target, and either may be under another
//! constraint. So constraints are sorted into waves, and the transform store is updated after each wave. Nearly every
//! scene has just one.

mod waves;

use glam::{Affine3A, Quat};

use super::ancestors::AncestorCache;
use super::attachments::Attachments;
use super::billboards::{Billboards, Turns};
use crate::math::facing::roll_of;
use crate::protocol::{Entity, EntitySet, Transform, unit};
use crate::simd::{Arithmetic, Simd, WideKernel};
use crate::transforms::{Local, Transforms};

/// For this few, walking up from each costs less than a cache of their ancestors.
const FEW_CONSTRAINTS: usize = 16;
/// A wave's memory is requested this many constraints before their turn.
const AHEAD: usize = 16;

#[derive(Default)]
pub(in crate::scene) struct Constraints {
    /// Sorted by wave.
    all: Vec<Constraint>,
    /// The numbers that constraints name, whether or not they exist.
    targets: EntitySet,
    /// The entities that are on an avatar.
    attached: EntitySet,
    needs_sorting: bool,
    /// Whether the next step must pose them all.
    is_new: bool,
    rotations: AncestorCache<Quat>,
    rest_placements: AncestorCache<Placement>,
}

#[derive(Clone, Copy, Debug)]
struct Constraint {
    number: u16,
    wave: u16,
    avatar: Option<Target>,
    faced: Option<Target>,
    mode: u8,
    /// As of the last time that its parent moved.
    parent_rotation: [f32; 4],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Target {
    /// Zero for the root.
    number: u16,
    /// The target depends on this constraint, so it is taken to be where the Transforms alone would put it.
    is_at_rest: bool,
}

/// A world matrix, with the product of the rotations in it, which shear makes hard to get back out.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Placement {
    pub matrix: Affine3A,
    pub rotation: Quat,
}

fn transform_of(local: &Local) -> Transform {
    Transform::from_floats(*local, Entity::ROOT)
}

impl Constraints {
    pub fn len(&self) -> usize {
        self.all.len()
    }

    #[inline(always)]
    pub fn prefetch(&self, lanes: impl Arithmetic) {
        lanes.prefetch(self.all.get(..AHEAD).unwrap_or(&self.all));
    }

    /// Tells the transform store which entities are constrained. Call it before the hierarchy is settled.
    pub fn take_changes(
        &mut self,
        mut billboards: Option<&mut Billboards>,
        mut attachments: Option<&mut Attachments>,
        transforms: &mut Transforms,
    ) {
        let changed = billboards.iter().map(|it| &it.changed).chain(attachments.iter().map(|it| &it.changed));
        for number in changed.flat_map(EntitySet::iter) {
            let is_billboard = billboards.as_ref().is_some_and(|it| it.get(number).is_some());
            let is_attached = attachments.as_ref().is_some_and(|it| it.get(number).is_some());
            transforms.set_constrained(number, is_billboard || is_attached);
            self.needs_sorting = true;
        }
        billboards.iter_mut().for_each(|it| it.changed.clear());
        attachments.iter_mut().for_each(|it| it.changed.clear());
    }

    /// Call this for each entity that settling visits.
    #[inline]
    pub fn note_new_ancestry(&mut self, number: u16, is_constrained: bool) {
        self.needs_sorting |= is_constrained || self.targets.contains(number);
    }

    /// Call this after the hierarchy is settled.
    pub fn sort(
        &mut self,
        billboards: Option<&Billboards>,
        attachments: Option<&Attachments>,
        transforms: &Transforms,
    ) {
        if !std::mem::take(&mut self.needs_sorting) {
            return;
        }
        self.all.clear();
        self.targets.clear();
        self.attached.clear();
        let hierarchy = transforms.hierarchy();
        for number in transforms.constrained().iter().filter(|&number| hierarchy.placed(number).is_some()) {
            let mut target = |entity: Entity| {
                self.targets.insert(entity.number());
                let exists = entity == Entity::ROOT || hierarchy.placed(entity.number()) == Some(entity);
                exists.then_some(Target { number: entity.number(), is_at_rest: false })
            };
            let facing = billboards.and_then(|it| it.get(number));
            let avatar = attachments.and_then(|it| it.get(number)).and_then(|(avatar, _)| target(avatar));
            let (faced, mode) = facing.map_or((None, 0), |(faced, mode)| (target(faced), mode));
            self.attached.set(number, avatar.is_some());
            self.all.push(Constraint { number, wave: 0, avatar, faced, mode, parent_rotation: [0.0; 4] });
        }
        waves::sort(&mut self.all, transforms);
        self.is_new = true;
    }

    /// Poses each constraint whose inputs have changed. `update` must bring the posed entities' subtrees up to date.
    pub fn solve(
        &mut self,
        simd: Simd,
        mut attachments: Option<&mut Attachments>,
        transforms: &mut Transforms,
        mut update: impl FnMut(&mut Transforms),
    ) {
        let is_new = std::mem::take(&mut self.is_new);
        if !is_new && !transforms.has_changed() {
            return;
        }
        let Self { all, attached, rotations, rest_placements, .. } = self;
        let (mut turns, is_cached) = (Turns::default(), all.len() > FEW_CONSTRAINTS);
        let mut placements = Placements { attached, is_cached, rotations, rest_placements, last: None };
        for wave in all.chunk_by_mut(|one, next| one.wave == next.wave) {
            for index in 0..wave.len() {
                if index % AHEAD == 0 {
                    let later = wave.get(if index == 0 { 0 } else { index + AHEAD }..).unwrap_or_default();
                    simd.run_wide(Prefetch(
                        &later[..later.len().min(if index == 0 { 2 } else { 1 } * AHEAD)],
                        transforms,
                    ));
                }
                let constraint = &mut wave[index];
                let Constraint { number, avatar, faced, mode, .. } = *constraint;
                let has_moved = |target: Option<Target>| {
                    target.is_some_and(|target| target.is_at_rest || transforms.moved.contains(target.number))
                };
                if !(is_new || has_moved(faced) || has_moved(avatar) || transforms.needs_pose(number)) {
                    continue;
                }
                let mut parent = Placement::default();
                if let Some(number) = transforms.parent(number) {
                    if is_new || transforms.moved.contains(number) {
                        constraint.parent_rotation = placements.rotation(transforms, number).into();
                    }
                    parent.rotation = Quat::from_array(constraint.parent_rotation);
                    parent.matrix = transforms.affine(number);
                }
                let mut local = *transforms.local(number);
                if let (Some(avatar), Some(attachments)) = (avatar, attachments.as_deref_mut()) {
                    let mut transform = transform_of(&local);
                    attachments.pose(number, &placements.of(transforms, avatar).0, &parent, &mut transform);
                    local = transform.floats();
                }
                let is_turned = faced.is_some_and(|faced| {
                    let (faced, roll) = placements.of(transforms, faced);
                    turns.push(number, mode, &local, &parent, faced.matrix.translation, *roll)
                });
                if !is_turned {
                    transforms.pose(number, &local);
                } else if turns.is_full() {
                    turns.flush(simd, transforms);
                }
            }
            turns.flush(simd, transforms);
            update(transforms);
        }
        rotations.clear();
        rest_placements.clear();
    }
}

struct Prefetch<'a>(&'a [Constraint], &'a Transforms);

impl WideKernel for Prefetch<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Arithmetic>(self, lanes: L) {
        for constraint in self.0 {
            self.1.prefetch_pose(lanes, constraint.number);
        }
    }
}

/// Where targets are, within one step.
struct Placements<'a> {
    attached: &'a EntitySet,
    is_cached: bool,
    rotations: &'a mut AncestorCache<Quat>,
    rest_placements: &'a mut AncestorCache<Placement>,
    /// Nearly all billboards face the camera, so the last answer is kept.
    last: Option<(Target, (Placement, Quat))>,
}

impl Placements<'_> {
    fn rotation(&mut self, transforms: &Transforms, number: u16) -> Quat {
        let fold = |parent: Quat, number| parent * unit(transform_of(transforms.posed_local(number)).rotation);
        self.rotations.get(transforms, Some(number), self.is_cached, fold)
    }

    /// The target's placement, and its roll.
    #[inline(always)]
    fn of(&mut self, transforms: &Transforms, target: Target) -> &(Placement, Quat) {
        if !self.last.as_ref().is_some_and(|(last, _)| *last == target) {
            let placement = self.find(transforms, target);
            return &self.last.insert((target, (placement, roll_of(placement.rotation)))).1;
        }
        &self.last.as_ref().expect("it was just compared").1
    }

    #[inline(never)]
    fn find(&mut self, transforms: &Transforms, Target { number, is_at_rest }: Target) -> Placement {
        if !is_at_rest {
            return Placement { matrix: transforms.affine(number), rotation: self.rotation(transforms, number) };
        }
        self.rest_placements.get(transforms, Some(number), self.is_cached, |parent, number| {
            let Transform { position, rotation, scale, .. } = transform_of(transforms.local(number));
            // An attachment's position and rotation are written back from its pose, so no pose may depend on them.
            let (position, rotation) =
                if self.attached.contains(number) { Default::default() } else { (position, rotation) };
            let local = Affine3A::from_scale_rotation_translation(scale, unit(rotation), position);
            Placement { matrix: parent.matrix * local, rotation: parent.rotation * unit(rotation) }
        })
    }
}
