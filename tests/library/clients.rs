//! `World::step_with`, against the separate calls that it stands for.

use metes::components::{Raycast, pb_raycast};
use metes::glam::{Affine3A, Vec3};
use metes::scene::{Changes, Prefetcher};
use metes::stress::crowd::Crowd;
use metes::stress::workload::{Churn, District, Layout, Moves, Workload};
use metes::world::SceneClient;
use metes::{Entity, Jobs, MemoryFiles, Scene, SceneId, Transform, World};

use crate::support::{FRAME, settings};

#[derive(Debug, Default, PartialEq)]
struct Link {
    incoming: Vec<u8>,
    outgoing: Vec<u8>,
    matrices: Vec<Affine3A>,
    changed: Vec<Entity>,
}

impl SceneClient for Link {
    fn has_writes(&self) -> bool {
        !self.incoming.is_empty()
    }

    /// The arrays are empty at first, and later too short for the entities that are spawned.
    fn prefetch(&self, memory: &mut Prefetcher) {
        memory.input(&self.incoming);
        memory.input(&[(); 100]);
        memory.by_entity(&self.matrices);
    }

    fn write(&mut self, scene: &mut Scene) {
        scene.apply(&std::mem::take(&mut self.incoming)).unwrap();
    }

    fn replies(&mut self) -> Option<&mut Vec<u8>> {
        Some(&mut self.outgoing)
    }

    fn read(&mut self, changes: Changes) {
        changes.copy_matrices(&mut self.matrices);
        self.changed.extend(changes.iter().map(|(entity, _)| entity));
    }
}

fn step_in_separate_calls(world: &mut World, links: &mut [(SceneId, Link)]) {
    for (id, link) in links.iter_mut().filter(|(_, link)| link.has_writes()) {
        world.scene_mut(*id).into_iter().for_each(|scene| link.write(scene));
    }
    world.step(FRAME);
    world.read_changes(links, |changes, link| link.read(changes));
    for (id, link) in links.iter_mut() {
        assert_eq!(world.collect(*id, &mut link.outgoing).is_ok(), world.scene(*id).is_ok());
    }
}

/// A global scene whose ray goes along the first row of scenes.
fn add_ray(world: &mut World) -> SceneId {
    let id = world.add_global_scene(MemoryFiles::default());
    let scene = world.scene_mut(id).unwrap();
    let entity = scene.spawn().unwrap();
    scene.set_transform(entity, &Transform::at(Vec3::new(-1.0, 5.0, 8.0))).unwrap();
    let direction = Some(pb_raycast::Direction::GlobalDirection(Vec3::X.into()));
    let ray = Raycast { direction, max_distance: 5000.0, query_type: 1, continuous: Some(true), ..Raycast::default() };
    scene.set(entity, &ray).unwrap();
    id
}

fn run(threads: usize, step: fn(&mut World, &mut [(SceneId, Link)])) -> (u64, Vec<Link>) {
    let mut world = World::new(settings(|it| it.jobs = Jobs::with_threads(threads.try_into().unwrap()).unwrap()));
    let districts = District::mixed(6000, 100);
    let mut workload = Workload::of(&mut world, &districts).unwrap();
    let (mut moves, mut churn) = (Moves::new(&districts, 0.02), Churn::new(&districts, &mut workload, 0.004));
    let (crowd, mut batches) = (Crowd::join(&mut world, 3).unwrap(), Vec::new());
    let ids = Vec::from_iter(workload.scenes().map(|(id, _)| id).chain([add_ray(&mut world)]));
    // Some scenes have no client, and the list is not in order.
    let mut links = Vec::from_iter(ids.iter().rev().filter(|id| id.index() % 7 != 3).map(|&id| (id, Link::default())));
    world.input();
    for frame in 0..12 {
        if frame == 5 {
            // The new scene takes the index of the removed one, but must not get its client.
            world.remove_scene(ids[1]).unwrap();
            add_ray(&mut world);
        }
        churn.write(&mut workload);
        moves.choose(frame);
        workload.encode(&moves, &mut batches);
        for (id, link) in links.iter_mut().filter(|(id, _)| world.scene(*id).is_ok()) {
            let index = id.index() as usize;
            link.incoming =
                [churn.batches().get(index), batches.get(index)].into_iter().flatten().flatten().copied().collect();
        }
        crowd.walk(&mut world, frame).unwrap();
        world.finish_loading();
        step(&mut world, &mut links);
    }
    links.sort_by_key(|&(id, _)| id);
    (world.state_hash(), links.into_iter().map(|(_, link)| link).collect())
}

#[test]
fn one_call_gives_the_results_of_the_separate_calls() {
    let (hash, links) = run(1, step_in_separate_calls);
    assert!(links.iter().all(|link| !link.outgoing.is_empty() && !link.changed.is_empty()));
    for threads in [1, 3] {
        let (own_hash, own_links) = run(threads, |world, links| world.step_with(FRAME, links));
        assert_eq!(own_hash, hash);
        assert_eq!(own_links.iter().zip(&links).position(|(own, link)| own != link), None);
    }
}

#[test]
fn finishing_loads_reaches_more_scenes_than_load_at_a_time() {
    let mut world = World::new(settings(|_| ()));
    Workload::of(&mut world, &[District::new(Layout::Models, 600, 600)]).unwrap();
    world.finish_loading();
    world.step(FRAME);
    assert_eq!(world.landings().count(), 600);
}
