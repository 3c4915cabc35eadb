//! Adds a component that Metes does not know. A scene asks with a `HeightQuery`, and gets a `Height` in reply.
//!
//! `cargo run --example own_component`

use std::error::Error;
use std::time::Duration;

use metes::components::{Component, MalformedComponent};
use metes::glam::Vec3;
use metes::scene::ChangeKinds;
use metes::{ComponentId, Entity, Manifest, MemoryFiles, Message, Messages, Parcel, SceneId, Transform, World};

/// The scene puts this on an entity to hear how far that is above a level.
struct HeightQuery {
    level: f32,
}

/// The host keeps this up to date on each entity that has a query.
struct Height {
    metres: f32,
}

fn read_float(data: &[u8]) -> Result<f32, MalformedComponent> {
    data.try_into().map(f32::from_le_bytes).map_err(|_| MalformedComponent("it must have 4 bytes".into()))
}

// The ids and the encodings are yours to choose. The scene's code must define the same.
impl Component for HeightQuery {
    const ID: ComponentId = ComponentId(5000);

    fn read(data: &[u8]) -> Result<Self, MalformedComponent> {
        read_float(data).map(|level| Self { level })
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.extend(self.level.to_le_bytes());
    }
}

impl Component for Height {
    const ID: ComponentId = ComponentId(5001);

    fn read(data: &[u8]) -> Result<Self, MalformedComponent> {
        read_float(data).map(|metres| Self { metres })
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.extend(self.metres.to_le_bytes());
    }
}

/// Call this after each step. It looks only at the entities that moved or had a component changed.
fn answer_queries(world: &mut World) -> Result<(), Box<dyn Error>> {
    let mut answers: Vec<(SceneId, Entity, Option<Height>)> = Vec::new();
    for (id, changes) in world.changed_scenes() {
        let scene = changes.scene();
        for entity in changes.of(ChangeKinds::MOVED | ChangeKinds::COMPONENT) {
            let height = scene.entity(entity).and_then(|entity| {
                Some(Height { metres: entity.world_matrix().translation.y - entity.get::<HeightQuery>()?.level })
            });
            // An answer is itself a change in the next step, so send only those that are new.
            if height.as_ref().map(Height::to_data).as_deref() != scene.component(entity, Height::ID) {
                answers.push((id, entity, height));
            }
        }
    }
    for (id, entity, height) in answers {
        match height {
            Some(height) => world.scene_mut(id)?.send(entity, &height)?,
            None => world.scene_mut(id)?.send_delete::<Height>(entity)?,
        }
    }
    Ok(())
}

/// Stands in for a scene's code. It asks about a balloon, lets that rise for three frames, and then stops asking.
fn messages_from_scene(frame: u32) -> Vec<u8> {
    let (entity, timestamp, mut batch) = (Entity::new(512, 0), frame + 1, Vec::new());
    let mut put = |component, data: &[u8]| Message::Put { entity, component, timestamp, data }.write(&mut batch);
    if frame == 0 {
        put(HeightQuery::ID, &HeightQuery { level: 0.5 }.to_data());
    }
    if frame < 3 {
        put(Transform::ID, &Transform::at(Vec3::new(8.0, 1.0 + frame as f32, 8.0)).to_data());
    } else if frame == 5 {
        Message::DeleteComponent { entity, component: HeightQuery::ID, timestamp }.write(&mut batch);
    }
    batch
}

fn main() -> Result<(), Box<dyn Error>> {
    let (mut world, base) = (World::default(), Parcel::new(0, 0));
    let id = world.add_scene(&Manifest::new([base], base), MemoryFiles::default())?;

    let mut heard = Vec::new();
    for frame in 0..7 {
        world.scene_mut(id)?.apply(&messages_from_scene(frame))?;
        world.step(Duration::from_millis(16));
        answer_queries(&mut world)?;

        // These bytes go to the scene's code. `ScriptHost` and `SceneSession` collect them for you.
        let mut reply = Vec::new();
        world.collect(id, &mut reply)?;
        for message in Messages::new(&reply) {
            let metres = match message? {
                Message::Put { component: Height::ID, data, .. } => Some(Height::read(data)?.metres),
                Message::DeleteComponent { component: Height::ID, .. } => None,
                _ => continue,
            };
            println!("frame {frame}: the scene hears of a height of {metres:?}");
            heard.push(metres);
        }
    }
    assert_eq!(heard, [Some(0.5), Some(1.5), Some(2.5), None]);
    Ok(())
}
