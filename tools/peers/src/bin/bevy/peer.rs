//! The stress worlds in Bevy: its own transform propagation, then one pass that judges and copies what changed.
//!
//! Like Metes, it keeps each entity's world matrix and verdict, and stores neither a metre cube nor a world box.

use bevy_ecs::prelude::*;
use bevy_ecs::schedule::SingleThreadedExecutor;
use bevy_tasks::ComputeTaskPool;
use bevy_transform::components::{GlobalTransform, Transform};
use bevy_transform::systems::{
    StaticTransformOptimizations, mark_dirty_trees, propagate_parent_transforms, sync_simple_transforms,
};
use bevy_utils::Parallel;
use metes::glam::Affine3A;
use metes::stress::workload::{District, Moves, index_of, plans};
use metes::{ComponentId, Land, Message, Messages, Parcel};
use metes_peers::harness::{Peer, THREADS, first_indices};
use metes_peers::plain::cube_bounds;
use metes_testkit::two_corners::TwoCorners;

/// An entity's scene, and its index there.
#[derive(Clone, Copy, Component)]
struct Slot {
    scene: u16,
    index: u16,
}

#[derive(Component)]
struct Outside(bool);

type ChangedEntities =
    QueryState<(Entity, &'static GlobalTransform, &'static Slot, &'static mut Outside), Changed<GlobalTransform>>;

pub struct Bevy {
    world: World,
    schedule: Schedule,
    transforms: QueryState<&'static mut Transform>,
    slots: QueryState<(&'static mut Transform, &'static Slot)>,
    changed: ChangedEntities,
    /// Bevy's entity for each scene and index.
    entities: Vec<Vec<Entity>>,
    first_indices: Vec<usize>,
    lands: Vec<TwoCorners>,
    events: Parallel<Vec<Entity>>,
}

/// The client's array of matrices, which several threads write at once.
struct SharedArray(*mut Affine3A);

// SAFETY: each entity has an element of its own, and one thread visits each entity.
unsafe impl Sync for SharedArray {}

impl Bevy {
    pub fn new(districts: &[District], optimisations: StaticTransformOptimizations) -> Self {
        let (mut world, mut lands, mut entities) = (World::new(), Vec::new(), Vec::new());
        for (scene, plan) in plans(districts).enumerate() {
            lands.push(TwoCorners::new(&Land::new(&plan.parcels, Parcel::default()).unwrap()));
            let mut spawned = vec![Entity::PLACEHOLDER; plan.transforms.len()];
            for index in tree_by_tree(&plan.transforms) {
                put_transform(&mut world, &mut spawned, scene, index, &plan.transforms[index]);
            }
            entities.push(spawned);
        }
        world.insert_resource(optimisations);
        let mut schedule = Schedule::default();
        // The systems run one after another, and each is parallel inside, so a parallel executor would only add cost.
        schedule.set_executor(SingleThreadedExecutor::new());
        schedule.add_systems((mark_dirty_trees, propagate_parent_transforms, sync_simple_transforms).chain());
        let (transforms, slots, changed) = (world.query(), world.query(), world.query_filtered());
        let first_indices = first_indices(districts);
        Self {
            world,
            schedule,
            transforms,
            slots,
            changed,
            entities,
            first_indices,
            lands,
            events: Parallel::default(),
        }
    }

    /// Bevy spawns, despawns and reparents on one thread, because each needs the whole world.
    fn apply(&mut self, scene: usize, batch: &[u8]) {
        let entities = &mut self.entities[scene];
        for message in Messages::new(batch) {
            match message.unwrap() {
                Message::DeleteEntity { entity } => {
                    let entity = std::mem::replace(&mut entities[index_of(entity).unwrap()], Entity::PLACEHOLDER);
                    let mut entity = self.world.entity_mut(entity);
                    entity.detach_all_children();
                    entity.despawn();
                }
                Message::Put { entity, component: ComponentId::TRANSFORM, data, .. } => {
                    let transform = metes::Transform::from_bytes(data.try_into().unwrap());
                    put_transform(&mut self.world, entities, scene, index_of(entity).unwrap(), &transform);
                }
                _ => {}
            }
        }
    }

    fn write(&mut self, moves: &Moves) {
        if moves.moves_all() {
            return self.slots.par_iter_mut(&mut self.world).for_each(|(mut transform, slot)| {
                *transform = to_bevy(&moves.writes(slot.scene.into()).transforms[usize::from(slot.index)]);
            });
        }
        let (query, entities) = (&self.transforms.query_mut(&mut self.world), &self.entities);
        ComputeTaskPool::get().scope(|scope| {
            for task in 0..THREADS {
                scope.spawn(async move {
                    for (scene, entities) in entities.iter().enumerate().skip(task).step_by(THREADS) {
                        for (entity, transform) in moves.writes(scene).iter() {
                            // SAFETY: each scene belongs to one task, and each borrow ends before the next begins.
                            let own = unsafe { query.get_unchecked(entities[index_of(entity).unwrap()]) };
                            *own.unwrap() = to_bevy(transform);
                        }
                    }
                });
            }
        });
    }

    fn judge_and_copy(&mut self, out: &mut [Affine3A]) {
        let (length, out) = (out.len(), &SharedArray(out.as_mut_ptr()));
        let (lands, first_indices, events) = (&self.lands, &self.first_indices, &self.events);
        self.changed.par_iter_mut(&mut self.world).for_each(|(entity, global, slot, mut outside)| {
            let (scene, matrix) = (usize::from(slot.scene), to_metes(global.affine()));
            if outside.0 == lands[scene].contains(&cube_bounds(&matrix)) {
                outside.0 ^= true;
                events.borrow_local_mut().push(entity);
            }
            let index = first_indices[scene] + usize::from(slot.index);
            assert!(index < length);
            // SAFETY: the index is in bounds, and no other entity has it.
            unsafe { out.element(index).write(matrix) };
        });
    }
}

impl SharedArray {
    fn element(&self, index: usize) -> *mut Affine3A {
        self.0.wrapping_add(index)
    }
}

impl Peer for Bevy {
    fn run_frame(&mut self, batches: &[Vec<u8>], moves: &Moves, out: &mut [Affine3A]) -> usize {
        batches.iter().enumerate().for_each(|(scene, batch)| self.apply(scene, batch));
        if !moves.moves_none() {
            self.write(moves);
        }
        self.schedule.run(&mut self.world);
        self.judge_and_copy(out);
        self.world.clear_trackers();
        self.events.iter_mut().map(|events| events.drain(..).len()).sum()
    }

    fn outside(&self) -> Vec<bool> {
        self.entities.iter().flatten().map(|&entity| self.world.get::<Outside>(entity).unwrap().0).collect()
    }
}

fn to_bevy(transform: &metes::Transform) -> Transform {
    Transform {
        translation: transform.position.to_array().into(),
        rotation: bevy_math::Quat::from_array(transform.rotation.to_array()),
        scale: transform.scale.to_array().into(),
    }
}

/// Bevy has another version of glam. A conversion through arrays would cost it shuffles that a real client need not
/// pay.
fn to_metes(matrix: bevy_math::Affine3A) -> Affine3A {
    // SAFETY: in both versions the type is `repr(C)`, and holds four columns of four floats.
    unsafe { std::mem::transmute(matrix) }
}

/// Spawns the entity at `index`, or else sets its Transform and parent.
fn put_transform(world: &mut World, entities: &mut [Entity], scene: usize, index: usize, own: &metes::Transform) {
    let parent = index_of(own.parent).map(|parent| ChildOf(entities[parent]));
    if entities[index] == Entity::PLACEHOLDER {
        let slot = Slot { scene: scene.try_into().unwrap(), index: index.try_into().unwrap() };
        let bundle = (to_bevy(own), slot, Outside(false));
        entities[index] = match parent {
            Some(parent) => world.spawn((bundle, parent)).id(),
            None => world.spawn(bundle).id(),
        };
        return;
    }
    let mut entity = world.entity_mut(entities[index]);
    *entity.get_mut::<Transform>().unwrap() = to_bevy(own);
    match parent {
        Some(parent) => entity.insert(parent),
        None => entity.remove::<ChildOf>(),
    };
}

/// The spawn order that suits Bevy's traversal. In the order of the messages, which Metes uses, Bevy is several times
/// slower.
fn tree_by_tree(transforms: &[metes::Transform]) -> Vec<usize> {
    let (mut roots, mut children) = (Vec::new(), vec![Vec::new(); transforms.len()]);
    for (index, transform) in transforms.iter().enumerate() {
        index_of(transform.parent).map_or(&mut roots, |parent| &mut children[parent]).push(index);
    }
    let (mut order, mut next) = (Vec::new(), 0);
    for root in roots {
        order.push(root);
        while let Some(&parent) = order.get(next) {
            order.extend(&children[parent]);
            next += 1;
        }
    }
    order
}
