//! Builds a world from only what the client means to have now, and compares the two.

use std::collections::{BTreeMap, BTreeSet};

use metes::glam::DVec3;
use metes::{Camera, Entity, Jobs, SceneId, TerrainMesh, Verdict, World};

use crate::client::{Client, empty_world};
use crate::simulated_scene::{SimulatedScene, UNKNOWN};
use crate::support::FRAME;
use crate::support::batch::Batch;

pub fn assert_same_as_built_afresh(client: &mut Client) {
    client.settle();
    let mut fresh = empty_world(Jobs::single_threaded());
    fresh.players_mut().set_camera(client.camera.pose()).unwrap();
    fresh.terrains_mut().set_bodies(&[client.body]).unwrap();

    // A player's entity is the one thing that rightly depends on who came before.
    let mut renamed = BTreeMap::from([(Entity::CAMERA, Entity::CAMERA)]);
    for guest in &client.guests {
        let id = fresh.players_mut().join(guest.profile.clone(), guest.pose).unwrap();
        let (old, new) = (client.world.players().get(guest.id).unwrap(), fresh.players().get(id).unwrap());
        assert_eq!((old.profile(), old.pose()), (new.profile(), new.pose()));
        assert_eq!(old.entity().is_some(), new.entity().is_some());
        renamed.extend(old.entity().zip(new.entity()));
    }
    assert_eq!(client.world.players().iter().count(), client.guests.len());
    assert_eq!(client.world.scenes().count(), client.scenes.len());

    for old in &client.scenes {
        let new = rebuild(old, &mut fresh, &renamed);
        assert_eq!(describe(&client.world, old.id), describe(&fresh, new.id));
        let outside = fresh.scene(new.id).unwrap().entities().filter(|entity| entity.verdict() == Verdict::Outside);
        assert_eq!(old.outside, outside.map(|entity| entity.id()).collect());
        let told = old.told.iter().map(|(&(entity, component), data)| ((renamed[&entity], component), data.clone()));
        assert_eq!(told.collect::<BTreeMap<_, _>>(), new.told);
    }
    assert_same_terrain(client, &mut fresh);
}

fn rebuild(old: &SimulatedScene, world: &mut World, renamed: &BTreeMap<Entity, Entity>) -> SimulatedScene {
    let (mut new, mut batch) = (SimulatedScene::load(world, old.manifest.clone()), Batch::default());
    for (entity, thing) in &old.things {
        let parent = thing.at.0.parent;
        let parent = if parent.is_host() { renamed.get(&parent).copied().unwrap_or(Entity::ROOT) } else { parent };
        batch.place(entity.to_bits(), thing.at.under(parent.to_bits()));
        thing.components.iter().for_each(|(&component, data)| _ = batch.put(entity.to_bits(), component, data));
    }
    world.scene_mut(new.id).unwrap().apply(&batch.take()).unwrap();
    world.finish_loading();
    world.step(FRAME);
    new.listen(world);
    new
}

/// A float's debug form has every bit.
fn describe(world: &World, id: SceneId) -> BTreeMap<Entity, String> {
    let entities = world.scene(id).unwrap().entities().map(|entity| {
        let place = (entity.world_matrix(), entity.bounds(), Vec::from_iter(entity.parts()));
        let rest = (entity.fault(), entity.state(), entity.model_error(), entity.component(UNKNOWN));
        (entity.id(), format!("{place:?} {rest:?}"))
    });
    entities.collect()
}

fn assert_same_terrain(client: &mut Client, fresh: &mut World) {
    // Skirts are left out: their depth is a safe guess from where scenes were when the mesh was made.
    let surface = |mesh: &TerrainMesh| (mesh.origin, mesh.vertices[..mesh.grid.side().pow(2)].to_vec());
    let (old, new) = (client.world.terrains().iter().next().unwrap(), fresh.terrains().iter().next().unwrap());
    assert!(old.collision_meshes().count() > 0);
    let drawn = client.world.terrains().draws().iter().map(|node| &client.uploaded[&node.mesh]);
    for mesh in drawn.chain(old.collision_meshes().map(|collision| collision.mesh())) {
        assert!(surface(mesh) == surface(&new.make_mesh(mesh.key).unwrap().unwrap()), "{} is stale", mesh.key);
    }

    // A split outlasts the distance at which it began, so both cameras must come from afar.
    let [old, new] = [&mut client.world, fresh].map(|world| {
        let terrains = world.terrains_mut();
        for camera in [Camera { position: DVec3::Y * 1e9, ..client.camera }, client.camera] {
            terrains.set_bodies(&[]).unwrap();
            terrains.set_view(camera).unwrap();
            terrains.settle();
        }
        terrains.draws().iter().map(|node| node.key).collect::<BTreeSet<_>>()
    });
    assert!(old == new && old.len() > 10, "{old:?} is drawn, and not {new:?}");
}
