//! A network thread feeds players in, and each scene is told what it should know.

use std::error::Error;
use std::thread;
use std::time::Duration;

use metes::{
    Emote, Manifest, MemoryFiles, Message, Messages, Parcel, PlayerError, PlayerFeed, PlayerUpdate, Pose, Profile,
    World,
};

const TICK: Duration = Duration::from_millis(30);

/// Stands in for a connection: a player joins, walks from one scene into the next, waves and leaves.
fn network(feed: &PlayerFeed) -> Result<(), PlayerError> {
    let id = feed.join(Profile::new("0xAB", "Walker"), Pose::at([8.0, 0.0, 8.0]))?;
    for step in 1..=3 {
        thread::sleep(TICK);
        feed.update(
            id,
            PlayerUpdate::Move { time: TICK * step, pose: Pose::at([8.0 + 5.0 * f64::from(step), 0.0, 8.0]) },
        )?;
    }
    feed.update(id, PlayerUpdate::Emote(Emote { urn: "wave".to_owned(), looping: false }))?;
    thread::sleep(TICK);
    feed.update(id, PlayerUpdate::Leave)
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut world = World::default();
    let mut scenes = Vec::new();
    for (name, base) in [("west", Parcel::new(0, 0)), ("east", Parcel::new(1, 0))] {
        scenes.push((name, world.add_scene(&Manifest::new([base], base), MemoryFiles::default())?));
    }
    let feed = world.players_mut().feed();
    let connection = thread::spawn(move || network(&feed));

    let mut batch = Vec::new();
    for frame in 0..12 {
        thread::sleep(TICK / 2);
        world.step(TICK / 2);
        for &(name, id) in &scenes {
            batch.clear();
            world.collect(id, &mut batch)?;
            // A client would hand `batch` to the scene's code as it is.
            for message in Messages::new(&batch) {
                let told = match message? {
                    Message::Put { entity, component, .. } => format!("set {component} of {entity}"),
                    Message::Append { entity, component, .. } => format!("add to {component} of {entity}"),
                    Message::DeleteComponent { entity, component, .. } => format!("remove {component} of {entity}"),
                    Message::DeleteEntity { entity } => format!("delete {entity}"),
                };
                println!("frame {frame}, {name}: {told}");
            }
        }
    }
    Ok(connection.join().map_err(|_| "the network thread panicked")??)
}
