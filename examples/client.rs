//! The parts together, as a client has them: its own files and threads, one camera, avatars, and ground to stand on.

use std::collections::{HashMap, HashSet};
use std::error::Error;
use std::time::Duration;

use metes::glam::{DVec3, Vec3, Vec4Swizzles};
use metes::{Body, Camera, Emote, Entity, FileError, FileErrorKind, Files, Jobs, MeshChange, PlayerUpdate};
use metes::{Pose, Primitive, Profile, ScenePath, Settings, TerrainSettings, Transform, World};

const FRAME: Duration = Duration::from_millis(33);

/// Stands in for a content server, whose paths are in lower case.
struct Downloads(HashMap<&'static str, &'static [u8]>);

impl Files for Downloads {
    fn resolve(&self, path: &ScenePath) -> Result<ScenePath, FileError> {
        ScenePath::new(&path.as_str().to_lowercase())
    }

    fn read(&self, path: &ScenePath) -> Result<Vec<u8>, FileError> {
        let bytes = self.0.get(self.resolve(path)?.as_str());
        bytes.map(|bytes| bytes.to_vec()).ok_or_else(|| path.error(FileErrorKind::Missing))
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut settings = Settings::default();
    settings.jobs = Jobs::with_threads(2.try_into()?)?;
    let mut world = World::new(settings);
    world.terrains_mut().add(TerrainSettings::planet())?;

    let files = Downloads([("scene.json", &br#"{"scene": {"parcels": ["0,1"], "base": "0,1"}}"#[..])].into());
    let id = world.load_scene_from(files)?;
    let (scene, cube) = (world.scene_mut(id)?, Entity::new(512, 0));
    scene.set_mesh(cube, Primitive::Box)?;
    scene.set_transform(cube, &Transform::at(Vec3::new(8.0, 1.0, 8.0)))?;

    let mut profile = Profile::new("0x01", "Me");
    profile.is_primary = true;
    let me = world.players_mut().join(profile, Pose::default())?;
    let friend = world.players_mut().join(Profile::new("0x02", "Friend"), Pose::at([4.0, 0.0, 20.0]))?;

    let (mut avatars, mut revision, mut changes) = (HashSet::new(), 0, Vec::new());
    for frame in 0..4 {
        let feet = DVec3::new(8.0, 0.0, 10.0 + f64::from(frame));
        let camera = Camera { position: feet + DVec3::Y * 1.7, ..Camera::default() };
        world.players_mut().update(me, PlayerUpdate::Move { time: FRAME * frame, pose: Pose::at(feet) })?;
        match frame {
            1 => {
                world.players_mut().update(friend, PlayerUpdate::Emote(Emote { urn: "wave".into(), looping: false }))?
            }
            2 => world.players_mut().update(friend, PlayerUpdate::Leave)?,
            _ => {}
        }
        world.set_camera(camera)?;
        world.terrains_mut().set_bodies(&[Body { position: feet, radius: 5.0 }])?;
        if frame == 0 {
            // Behind the loading screen.
            world.terrains_mut().settle();
        }
        world.step(FRAME);

        println!("frame {frame}");
        let players = world.players();
        avatars.extract_if(|&id| players.get(id).is_err()).for_each(|id| println!("  remove the avatar of {id}"));
        for player in players.iter().filter(|player| player.entity().is_some()) {
            if player.changed_since(revision) {
                avatars.insert(player.id());
                println!("  dress {} as {}", player.id(), player.profile().avatar.name);
            }
            player.emotes_since(revision).for_each(|emote| println!("  {} plays {}", player.id(), emote.urn));
        }
        revision = players.revision();

        world.terrains_mut().take_mesh_changes(&mut changes);
        let uploads = changes.drain(..).map(|change| match change {
            MeshChange::Upload(_, mesh) => mesh.vertex_bytes().len(),
            MeshChange::Release(_) => 0,
        });
        println!("  upload {} bytes, and draw {} nodes", uploads.sum::<usize>(), world.terrains().draws().len());
        let (_, ground) = world.terrains().raycast(camera.position, DVec3::NEG_Y, 5.0).ok_or("there is no ground")?;
        println!("  the ground is {:.2} m down", ground.distance);

        for (_, scene) in world.scenes() {
            // The large numbers cancel in `f64`, before anything is rounded.
            let offset = (scene.origin() - camera.position).as_vec3();
            for entity in scene.entities().filter(|entity| entity.state().drawn) {
                let middle = Vec3::from(entity.world_matrix().translation) + offset;
                let clip = camera.view_projection(0.1) * middle.extend(1.0);
                println!("  draw entity {} at {:.2} in the picture", entity.id(), clip.xy() / clip.w);
            }
        }
    }
    Ok(())
}
