use metes::components::{Component, TriggerArea, TriggerAreaResult};
use metes::{ComponentId, PlayerId, PlayerUpdate, Pose, Primitive, Profile};
use metes_testkit::batch::{Batch, at};
use metes_testkit::spatial_trial::trigger_events;
use metes_testkit::{FRAME, Stage, id, primary};

use crate::{Colliders, assert_near};

pub fn area(layers: u32) -> TriggerArea {
    TriggerArea { mesh: None, collision_mask: Some(layers) }
}

/// Steps, and gives the area, the other party and whether it entered, for each event.
pub fn events(stage: &mut Stage) -> Vec<(u32, u32, bool)> {
    stage.step();
    trigger_events(&stage.collect()).into_iter().map(|(a, b, is_enter)| (a.to_bits(), b.to_bits(), is_enter)).collect()
}

fn after(stage: &mut Stage, batch: &mut Batch) -> Vec<(u32, u32, bool)> {
    stage.edit().apply(&batch.take()).unwrap();
    events(stage)
}

fn walk(stage: &mut Stage, player: PlayerId, position: [f64; 3]) -> Vec<(u32, u32, bool)> {
    let time = stage.world.players().get(player).unwrap().sampled_at().unwrap_or_default() + FRAME;
    stage.world.players_mut().update(player, PlayerUpdate::Move { time, pose: Pose::at(position) }).unwrap();
    events(stage)
}

#[test]
fn a_player_wakes_a_sleeping_scene_by_entering_and_leaving() {
    let (mut stage, mut batch) = (Stage::new("1,0"), Batch::default());
    batch.place(512, at(8.0, 1.0, 8.0).sized(4.0, 4.0, 4.0)).set(512, &TriggerArea::default());
    assert_eq!(after(&mut stage, batch.place(513, at(8.0, 1.0, 8.0)).set(513, &area(8))), []);
    let remote = stage.world.players_mut().join(Profile::new("0x2", ""), Pose::at([99.0, 0.0, 0.0])).unwrap();
    assert_eq!(events(&mut stage), []);
    assert_eq!(walk(&mut stage, remote, [24.0, 0.0, 8.0]), [(512, 32, true)]);
    assert_eq!(walk(&mut stage, remote, [26.29, 0.0, 8.0]), [], "the capsule still overlaps");
    assert_eq!(walk(&mut stage, remote, [26.25, 0.0, 10.25]), [(512, 32, false)], "it is clear of the corner");
    assert_eq!(walk(&mut stage, remote, [24.0, 0.0, 8.0]), [(512, 32, true)]);
    assert_eq!(walk(&mut stage, remote, [99.0, 0.0, 8.0]), [(512, 32, false)]);

    let local = stage.world.players_mut().join(primary("0x1"), Pose::at([24.0, 0.0, 8.5])).unwrap();
    assert_eq!(events(&mut stage), [(512, 1, true), (513, 1, true)]);
    stage.world.players_mut().update(local, PlayerUpdate::Leave).unwrap();
    assert_eq!(events(&mut stage), [(512, 1, false), (513, 1, false)]);

    let results = stage.scene().appended(id(512), TriggerAreaResult::ID).map(|it| TriggerAreaResult::read(it).unwrap());
    let results: Vec<_> = results.collect();
    assert!(results.is_sorted_by(|a, b| a.timestamp < b.timestamp));
    assert_eq!((results[4].triggered_entity, results[4].trigger.unwrap().layers), (512, 4));
    assert_near(results[4].trigger.unwrap().position.unwrap(), [8.0, 0.0, 8.5]);
    assert_near(results[4].triggered_entity_position.unwrap(), [8.0, 1.0, 8.0]);
}

#[test]
fn a_collider_enters_once_and_exits_however_it_goes() {
    let leavings: [fn(&mut Batch) -> &mut Batch; 7] = [
        |batch| batch.place(513, at(14.0, 3.0, 3.0)),
        |batch| batch.place(512, at(3.0, 3.0, 12.0)),
        |batch| batch.delete(513),
        |batch| batch.unset(513, ComponentId::MESH_COLLIDER),
        |batch| batch.collider(513, Primitive::Box, 1, at(8.0, 3.0, 3.0)),
        |batch| batch.set(512, &area(256)),
        |batch| batch.unset(512, ComponentId::TRIGGER_AREA),
    ];
    for leave in leavings {
        let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
        batch.solid(512, at(8.0, 3.0, 3.0).sized(4.0, 4.0, 4.0)).set(512, &TriggerArea { mesh: Some(1), ..area(2) });
        assert_eq!(after(&mut stage, batch.solid(513, at(2.0, 3.0, 3.0))), [], "its own collider is left out");
        assert_eq!(after(&mut stage, batch.place(513, at(6.0, 3.0, 3.0))), [(512, 513, true)]);
        assert_eq!(after(&mut stage, batch.place(513, at(8.0, 3.0, 3.0))), []);
        assert_eq!(after(&mut stage, leave(&mut batch)), [(512, 513, false)]);
    }
}

#[test]
fn a_crowd_in_a_new_area_is_told_over_several_ticks_since_the_sdk_keeps_100() {
    let mut stage = Stage::new("0,0");
    for n in 0..224 {
        stage.world.players_mut().join(Profile::new(&format!("0x{n}"), ""), Pose::at([8.0, 0.0, 8.0])).unwrap();
    }
    stage.edit().apply(&Batch::default().place(512, at(8.0, 1.0, 8.0)).set(512, &area(4)).take()).unwrap();
    assert_eq!([(); 4].map(|()| events(&mut stage).len()), [100, 100, 24, 0]);
    assert!(stage.scene().trigger_areas().map(|it| (it.entity, it.is_sphere)).eq([(id(512), false)]));
}
