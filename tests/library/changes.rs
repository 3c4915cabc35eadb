//! The change feed.

use metes::components::Name;
use metes::scene::ChangeKinds as Kinds;
use metes::{ComponentId, MemoryFiles, Primitive};

use crate::support::batch::{Batch, at, visibility};
use crate::support::glb::l_shaped;
use crate::support::{Stage, id, manifest, settings};

const NEW: Kinds = Kinds::SHAPE.union(Kinds::VERDICT).union(Kinds::MOVED);

/// The last step's changes. Every way of reading them must agree.
fn listed(stage: &Stage) -> Vec<(u32, Kinds)> {
    let (changes, all) = (stage.changes(), Vec::from_iter(stage.changes().iter()));
    assert!(all.iter().all(|&(entity, kinds)| changes.kinds(entity) == kinds));
    for kind in Kinds::all() {
        assert!(changes.of(kind).eq(all.iter().filter(|(_, kinds)| kinds.contains(kind)).map(|&(entity, _)| entity)));
    }
    assert!(stage.world.changed_entities().eq(all.iter().map(|&(entity, _)| (stage.id, entity))));
    all.into_iter().map(|(entity, kinds)| (entity.to_bits(), kinds)).collect()
}

fn after(stage: &mut Stage, batch: &mut Batch) -> Vec<(u32, Kinds)> {
    stage.play(&batch.take());
    listed(stage)
}

#[test]
fn each_change_has_its_kind() {
    let (stage, batch) = (&mut Stage::new("0,0"), &mut Batch::default());
    batch.cube(512, at(8.0, 1.0, 8.0)).cube(513, at(1.0, 0.0, 0.0).under(512));
    assert_eq!(after(stage, batch), [(512, NEW), (513, NEW)]);
    assert_eq!(
        after(stage, batch.place(512, at(15.0, 1.0, 8.0))),
        [(512, Kinds::MOVED), (513, Kinds::MOVED | Kinds::VERDICT)]
    );
    assert_eq!(after(stage, batch.put(512, ComponentId::MATERIAL, &[])), [(512, Kinds::MATERIAL)]);
    assert_eq!(
        after(stage, batch.put(512, ComponentId::MESH_COLLIDER, &Primitive::Box.to_mesh_collider())),
        [(512, Kinds::SHAPE)]
    );
    assert_eq!(
        after(stage, batch.name(512, "a").put(513, ComponentId(9000), &[])),
        [(512, Kinds::COMPONENT), (513, Kinds::COMPONENT)]
    );
    assert_eq!(after(stage, batch.unset(512, ComponentId::NAME)), [(512, Kinds::COMPONENT)]);
    assert_eq!(
        after(stage, batch.name(513, "b").cube(66_049, at(1.0, 1.0, 1.0))),
        [(513, Kinds::REMOVED), (66_049, NEW)]
    );
}

#[test]
fn it_lists_ui_entities_appends_and_the_hosts_entities() {
    let (stage, batch) = (&mut Stage::new("0,0"), &mut Batch::default());
    assert_eq!(after(stage, batch.put(512, ComponentId::UI_TRANSFORM, &[])), [(512, Kinds::COMPONENT)]);
    assert_eq!(after(stage, batch.delete(512)), [(512, Kinds::REMOVED)]);
    for entity in [0, 1, 2, 513] {
        assert_eq!(after(stage, batch.name(entity, "a")), [(entity, Kinds::COMPONENT)]);
        let append = batch.append(entity, ComponentId(9000), &[1]).take();
        for expected in [&[(entity, Kinds::COMPONENT)][..], &[]] {
            stage.play(&append);
            assert_eq!(listed(stage), expected);
        }
        stage.edit().send(id(entity), &Name("b".into())).unwrap();
        assert_eq!(after(stage, batch), [(entity, Kinds::COMPONENT)]);
    }
}

#[test]
fn it_lists_inherited_visibility() {
    let (stage, batch) = (&mut Stage::new("0,0"), &mut Batch::default());
    batch
        .place(512, at(8.0, 1.0, 8.0))
        .place(513, at(0.0, 0.0, 0.0).under(512))
        .cube(514, at(0.0, 0.0, 0.0).under(513));
    after(stage, batch.cube(515, at(1.0, 1.0, 1.0)));
    let mut reshaped = |batch: &mut Batch| {
        after(stage, batch);
        (Vec::from_iter(stage.changes().of(Kinds::SHAPE).map(|it| it.to_bits())), stage.entity(514).is_hidden())
    };
    assert_eq!(
        reshaped(batch.put(512, ComponentId::VISIBILITY, &visibility(false, true))),
        (vec![512, 513, 514], true)
    );
    assert_eq!(reshaped(batch.place(514, at(0.0, 0.0, 0.0).under(515))), (vec![514], false));
    assert_eq!(reshaped(batch.place(515, at(0.0, 0.0, 0.0).under(513))), (vec![514, 515], true));
    assert_eq!(reshaped(batch.delete(512)), (vec![513, 514, 515], false));
}

#[test]
fn it_lists_a_model_when_that_has_loaded() {
    let mut files = MemoryFiles::default();
    files.insert("l.glb", l_shaped().to_bytes()).unwrap();
    let (stage, batch) = (&mut Stage::with(settings(|_| ()), &manifest("0,0"), files), &mut Batch::default());
    for entity in [512, 513] {
        assert_eq!(after(stage, batch.model(entity, "l.glb", at(0.0, 0.0, 0.0))), [(entity, NEW)]);
        assert_eq!(stage.changes().loaded(), [id(entity)]);
    }
}

#[test]
fn a_sleeping_scene_gives_no_stale_changes_and_a_write_waits_for_its_step() {
    let (stage, batch) = (&mut Stage::new("0,0"), &mut Batch::default());
    after(stage, batch.cube(512, at(90.0, 1.0, 8.0)));
    stage.edit().apply(&batch.name(512, "a").take()).unwrap();
    assert_eq!(listed(stage), [(512, NEW)]);
    stage.step();
    assert_eq!(listed(stage), [(512, Kinds::COMPONENT)]);

    after(stage, batch.place(512, at(8.0, 1.0, 8.0)));
    for is_woken in [false, false, true, false] {
        if is_woken {
            stage.edit();
        }
        stage.step();
        let changes = stage.changes();
        assert!(listed(stage).is_empty() && changes.is_empty() && changes.verdicts().is_empty());
        assert_eq!((changes.kinds(id(512)), changes.matrix_runs().count()), (Kinds::empty(), 0));
    }
}
