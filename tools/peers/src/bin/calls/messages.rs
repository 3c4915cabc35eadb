//! The calls that read and write CRDT bytes.

use std::hint::black_box;
use std::time::Duration;

use metes::stress::workload::{Layout, Plan, Workload, entity, index_of, plans};
use metes::{ComponentId, Entity, Manifest, MemoryFiles, Message, Messages, Parcel, Transform};
use metes_peers::plain::PlainScene;
use metes_peers::time;
use metes_testkit::FRAME;
use smallvec::SmallVec;

use crate::fixture::{Fixture, Times, assert_same_matrices, districts, empty_world, measure};
use crate::frame::{start_tweens, step_tweens};

/// The plain loop's CRDT state. It has an array by entity index for each component, and never decodes the bytes.
#[derive(Default)]
struct ByteStore(Vec<(ComponentId, Vec<Value>)>);

#[derive(Clone, Default)]
struct Value {
    /// Zero if the entity lacks the component.
    timestamp: u32,
    data: SmallVec<[u8; 48]>,
}

impl ByteStore {
    fn apply(&mut self, batch: &[u8], mut on_put: impl FnMut(ComponentId, &[u8])) {
        for message in Messages::new(batch) {
            let Message::Put { entity, component, timestamp, data } = message.unwrap() else { continue };
            let stored = self.value_mut(component, index_of(entity).unwrap());
            if timestamp > stored.timestamp {
                *stored = Value { timestamp, data: SmallVec::from_slice(data) };
                on_put(component, data);
            }
        }
    }

    fn value_mut(&mut self, component: ComponentId, index: usize) -> &mut Value {
        let column = self.0.iter().position(|(id, _)| *id == component).unwrap_or_else(|| {
            self.0.push((component, Vec::new()));
            self.0.len() - 1
        });
        let values = &mut self.0[column].1;
        if values.len() <= index {
            values.resize(index + 1, Value::default());
        }
        &mut values[index]
    }

    fn for_each(&self, mut visit: impl FnMut(Entity, ComponentId, &Value)) {
        for (component, values) in &self.0 {
            for (index, value) in values.iter().enumerate().filter(|(_, value)| value.timestamp > 0) {
                visit(entity(index, 0), *component, value);
            }
        }
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.for_each(|entity, component, Value { timestamp, data }| {
            Message::Put { entity, component, timestamp: *timestamp, data }.write(out);
        });
    }
}

fn batch_of(plan: &Plan, timestamp: u32) -> Vec<u8> {
    let mut batch = Vec::new();
    plan.write(timestamp, &mut batch);
    batch
}

fn store_of(plan: &Plan) -> ByteStore {
    let mut store = ByteStore::default();
    store.apply(&batch_of(plan, 1), |_, _| ());
    store
}

/// The number of puts on the scene's own entities.
fn count_puts(batch: &[u8]) -> usize {
    Messages::new(batch).filter(|it| matches!(it, Ok(Message::Put { entity, .. }) if !entity.is_host())).count()
}

/// Each tweened entity's scene is told its Transform and its TweenState.
pub fn collect(entities: usize) -> Times {
    let mut fixture = Fixture::new(entities);
    let mut tweens = start_tweens(&mut fixture);
    let Fixture { mut world, workload, mut plain } = fixture;
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    let times = measure(entities, |timestamp| {
        ours.clear();
        theirs.clear();
        world.step(FRAME);
        let metes = time(|| workload.scenes().for_each(|(id, _)| world.collect(id, &mut ours).unwrap()));
        step_tweens(&mut plain, &mut tweens);
        let plain = time(|| {
            for (scene, tweens) in plain.iter().zip(&tweens) {
                for (index, (local, tween)) in scene.locals.iter().zip(tweens).enumerate() {
                    // The first byte is the protobuf tag of `current_time`.
                    let (entity, mut state) = (entity(index, 0), [0x15; 5]);
                    state[1..].copy_from_slice(&tween.progress.to_le_bytes());
                    for (component, data) in
                        [(ComponentId::TRANSFORM, &local.to_bytes()[..]), (ComponentId::TWEEN_STATE, &state)]
                    {
                        Message::Put { entity, component, timestamp, data }.write(&mut theirs);
                    }
                }
            }
        });
        Times { metes, plain }
    });
    assert_eq!([count_puts(&ours), count_puts(&theirs)], [2 * entities; 2]);
    times
}

/// Transforms, meshes, materials and models, against only storing their bytes.
pub fn mixed_puts(entities: usize) -> Times {
    let (mut world, districts) = (empty_world(), districts(Layout::Mixed, entities));
    let workload = Workload::of(&mut world, &districts).unwrap();
    let mut plans = Vec::from_iter(plans(&districts));
    let mut stores = Vec::from_iter(plans.iter().map(store_of));
    let times = measure(entities, |round| {
        // The rounds alternate between two sets of components, so that not every put repeats the stored value.
        for plan in &mut plans {
            plan.seed ^= 1 << 20;
            plan.transforms.iter_mut().for_each(|transform| transform.position.x += 1e-3);
        }
        let batches = Vec::from_iter(plans.iter().map(|plan| batch_of(plan, 2 * round + 2)));
        world.finish_loading();
        world.step(Duration::ZERO);
        Times {
            metes: time(|| workload.apply(&mut world, &batches)),
            plain: time(|| stores.iter_mut().zip(&batches).for_each(|(store, batch)| store.apply(batch, |_, _| ()))),
        }
    });
    for ((_, scene), store) in world.scenes().zip(&stores) {
        // Tweens overwrite Transforms, so only the other components must be equal.
        store.for_each(|entity, component, value| {
            assert!(component == ComponentId::TRANSFORM || scene.component(entity, component) == Some(&value.data));
        });
    }
    times
}

/// Adding scenes of cubes, applying their first batches, and the first step.
pub fn first_load(entities: usize) -> Times {
    let plans = Vec::from_iter(plans(&districts(Layout::Standard, entities)));
    let batches = Vec::from_iter(plans.iter().map(|plan| batch_of(plan, 1)));
    measure(entities, |round| {
        let (mut world, mut scenes, mut stores) = (empty_world(), Vec::new(), Vec::new());
        let metes = time(|| {
            for (x, (plan, batch)) in (0..).step_by(8).zip(plans.iter().zip(&batches)) {
                let parcels = plan.parcels.iter().map(|parcel| Parcel::new(x + parcel.x, parcel.z));
                let id = world.add_scene(&Manifest::new(parcels, Parcel::new(x, 0)), MemoryFiles::default()).unwrap();
                world.scene_mut(id).unwrap().apply(batch).unwrap();
            }
            world.step(FRAME);
        });
        let plain = time(|| {
            for (plan, batch) in plans.iter().zip(&batches) {
                let (mut store, mut locals) = (ByteStore::default(), Vec::new());
                store.apply(batch, |component, data| {
                    if component == ComponentId::TRANSFORM {
                        locals.push(Transform::from_bytes(data.try_into().unwrap()));
                    }
                });
                let mut scene = PlainScene::new(&plan.parcels, locals);
                scene.step(|_, _| ());
                scenes.push(scene);
                stores.push(store);
            }
        });
        black_box(&stores);
        if round == 0 {
            assert_same_matrices(&world, &scenes);
        }
        Times { metes, plain }
    })
}

pub fn write_state(entities: usize) -> Times {
    let Fixture { world, .. } = Fixture::new(entities);
    let stores = Vec::from_iter(plans(&districts(Layout::Standard, entities)).map(|plan| store_of(&plan)));
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    let times = measure(entities, |_| {
        ours.clear();
        theirs.clear();
        Times {
            metes: time(|| world.scenes().for_each(|(_, scene)| scene.write_state(&mut ours))),
            plain: time(|| stores.iter().for_each(|store| store.write(&mut theirs))),
        }
    });
    assert_eq!([count_puts(&ours), count_puts(&theirs)], [2 * entities; 2]);
    times
}
