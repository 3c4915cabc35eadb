//! The generated worlds do the work that the benchmarks say they do.

use metes::stress::workload::{Churn, District, Layout, Moves, Workload};
use metes::{ComponentId, World};

use crate::support::{FRAME, settings};

#[test]
fn moves_give_the_same_world_in_place_as_writes_and_as_bytes() {
    let districts = [Layout::Standard, Layout::Chains].map(|layout| District::new(layout, 3000, 3));
    for fraction in [0.0, 0.1, 1.0] {
        let [in_place, writes, bytes] = ["in place", "writes", "bytes"].map(|way| {
            let mut world = World::new(settings(|_| ()));
            let mut workload = Workload::of(&mut world, &districts).unwrap();
            let (mut moves, mut batches) = (Moves::new(&districts, fraction), Vec::new());
            let mut churn = Churn::new(&districts, &mut workload, 0.02);
            // The churn comes first, so that none of its puts competes with the timestamp of a direct write.
            churn.write(&mut workload);
            churn.apply(&workload, &mut world);
            churn.batches().iter().enumerate().for_each(|(scene, batch)| moves.observe(scene, batch));
            for frame in 0..3 {
                moves.choose(frame);
                workload.encode(&moves, &mut batches);
                match way {
                    "in place" => workload.nudge(&mut world, fraction, frame),
                    "writes" => workload.write(&mut world, &moves),
                    _ => workload.apply(&mut world, &batches),
                }
                world.step(FRAME);
            }
            world.state_hash()
        });
        assert_eq!([writes, bytes], [in_place; 2], "with {fraction} moving");
    }
}

#[test]
fn the_mixed_world_has_the_make_up_of_public_scenes() {
    let mut world = World::new(settings(|_| ()));
    let workload = Workload::of(&mut world, &District::mixed(20_000, 200)).unwrap();
    world.finish_loading();
    world.step(FRAME);
    let entities = || world.scenes().flat_map(|(_, scene)| scene.entities());
    assert_eq!((entities().count(), workload.scenes().count()), (20_000, 200));
    for (component, percent) in [
        (ComponentId::MESH_RENDERER, 38.0),
        (ComponentId::GLTF_CONTAINER, 33.0),
        (ComponentId::MATERIAL, 21.0),
        (ComponentId::MESH_COLLIDER, 12.0),
        (ComponentId::VISIBILITY, 9.0),
        (ComponentId::BILLBOARD, 0.9),
        (ComponentId::TWEEN, 0.5),
    ] {
        let found = entities().filter(|entity| entity.component(component).is_some()).count() as f64 / 200.0;
        assert!((found / percent - 1.0).abs() < 0.25, "{found}% have {component}");
    }
    assert!(entities().all(|entity| entity.model_src().is_some() == entity.has_loaded_model()));
}

#[test]
fn mixed_districts_hold_every_entity() {
    for (entities, scenes) in [(0, 1), (1, 1), (99, 2), (1234, 7), (1_000_000, 1), (1_000_000, 3)] {
        let districts = District::mixed(entities, scenes);
        assert_eq!(districts.iter().map(|district| district.entities).sum::<usize>(), entities);
        assert!(districts.iter().all(|district| district.entities <= district.scenes * 65_024));
    }
}
