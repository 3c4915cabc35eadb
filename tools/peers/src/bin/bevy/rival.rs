//! The stress worlds in Bevy: its own transform propagation, then a box and ADR-192's two corners for what changed.
//!
//! Like Metes, it keeps each entity's world matrix and verdict, and stores neither a metre cube nor a world box.

use bevy_ecs::prelude::*;
use bevy_ecs::schedule::SingleThreadedExecutor;
use bevy_math::{Quat, Vec3A};
use bevy_transform::components::{GlobalTransform, Transform};
use bevy_transform::systems::{
    StaticTransformOptimizations, mark_dirty_trees, propagate_parent_transforms, sync_simple_transforms,
};
use bevy_utils::Parallel;
use metes::stress::workload::{District, chosen, index_of, nudge_in, plans};
use metes::{Aabb, Land, Parcel};

use metes_testkit::two_corners::TwoCorners;

#[derive(Component)]
struct InScene(u32);

#[derive(Component)]
struct Outside(bool);

#[derive(Resource)]
struct Lands(Vec<TwoCorners>);

#[derive(Resource, Default)]
struct Flipped(Parallel<Vec<Entity>>);

pub struct Rival {
    world: World,
    schedule: Schedule,
    /// By scene, in the plan's order.
    entities: Vec<Vec<Entity>>,
}

impl Rival {
    pub fn new(districts: &[District], optimisations: StaticTransformOptimizations) -> Self {
        let (mut world, mut lands, mut entities) = (World::new(), Vec::new(), Vec::new());
        for (scene, plan) in (0..).zip(plans(districts)) {
            lands.push(TwoCorners::new(&Land::new(&plan.parcels, Parcel::default()).unwrap()));
            let mut spawned = vec![Entity::PLACEHOLDER; plan.transforms.len()];
            for index in tree_by_tree(&plan.transforms) {
                let own = &plan.transforms[index];
                let transform = Transform {
                    translation: own.position.to_array().into(),
                    rotation: Quat::from_array(own.rotation.to_array()),
                    scale: own.scale.to_array().into(),
                };
                let bundle = (transform, InScene(scene), Outside(false));
                spawned[index] = match index_of(own.parent) {
                    Some(parent) => world.spawn((bundle, ChildOf(spawned[parent]))).id(),
                    None => world.spawn(bundle).id(),
                };
            }
            entities.push(spawned);
        }
        world.insert_resource(Lands(lands));
        world.insert_resource(optimisations);
        world.init_resource::<Flipped>();
        let mut schedule = Schedule::default();
        // The systems are a chain, and each shares out its own work, so an executor would only add hand-overs.
        schedule.set_executor(SingleThreadedExecutor::new());
        schedule.add_systems((mark_dirty_trees, propagate_parent_transforms, sync_simple_transforms, judge).chain());
        Self { world, schedule, entities }
    }

    pub fn nudge(&mut self, fraction: f64, frame: u32) {
        let mut transforms = self.world.query::<&mut Transform>();
        if fraction == 1.0 {
            return transforms.par_iter_mut(&mut self.world).for_each(|mut it| it.translation.x += nudge_in(frame));
        }
        for (scene, entities) in self.entities.iter().enumerate() {
            for index in chosen(scene, entities.len(), fraction, frame) {
                transforms.get_mut(&mut self.world, entities[index]).unwrap().translation.x += nudge_in(frame);
            }
        }
    }

    /// Runs a frame, and counts its changes of verdict.
    pub fn step(&mut self) -> usize {
        self.schedule.run(&mut self.world);
        self.world.clear_trackers();
        self.world.resource_mut::<Flipped>().0.iter_mut().map(|flipped| flipped.drain(..).len()).sum()
    }

    /// Each entity's world matrix, by columns, and whether it is outside.
    pub fn results(&self) -> impl Iterator<Item = ([f32; 12], bool)> {
        self.entities.iter().flatten().map(|&entity| {
            let matrix = self.world.get::<GlobalTransform>(entity).unwrap().affine().to_cols_array();
            (matrix, self.world.get::<Outside>(entity).unwrap().0)
        })
    }
}

/// The order that suits Bevy's walk. In the order of the messages, which Metes takes, it is several times slower.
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

fn judge(
    mut changed: Query<(Entity, &GlobalTransform, &InScene, &mut Outside), Changed<GlobalTransform>>,
    lands: Res<Lands>,
    flipped: Res<Flipped>,
) {
    changed.par_iter_mut().for_each(|(entity, global, scene, mut outside)| {
        let affine = global.affine();
        let (centre, reach) = (affine.translation, affine.matrix3.abs() * Vec3A::splat(0.5));
        let bounds = Aabb::new((centre - reach).to_array(), (centre + reach).to_array());
        if outside.0 == lands.0[scene.0 as usize].contains(&bounds) {
            outside.0 ^= true;
            flipped.0.borrow_local_mut().push(entity);
        }
    });
}
