//! A picture's camera is not the one that scenes know, but their billboards should face it all the same.

use std::time::Duration;

use crate::{Camera, Entity, Transform, World, WorldError};

/// Turns billboards to a picture's camera, and leaves what hangs from the scenes' camera, such as a held item, where
/// it is.
///
/// It detaches those entities for good, moves the scenes' camera and steps the world by no time. So call it only
/// when the scenes' code has run for the last time.
pub fn turn_billboards(world: &mut World, camera: &Camera) -> Result<(), WorldError> {
    let old = world.players().camera().unwrap_or(camera.pose());
    for id in world.scenes().map(|(id, _)| id).collect::<Vec<_>>() {
        let scene = world.scene_mut(id)?;
        let held: Vec<_> = scene.children(Entity::CAMERA).filter(|child| !child.is_host()).collect();
        if held.is_empty() {
            continue;
        }
        // In a scene that has no room for the pivot, they go along with the picture's camera.
        let position = (old.position - scene.origin()).as_vec3();
        _ = scene.spawn().and_then(|pivot| {
            scene.set_transform(pivot, &Transform { rotation: old.rotation, ..Transform::at(position) })?;
            held.iter().try_for_each(|&child| scene.change_transform(child, |it| it.parent = pivot))
        });
    }
    world.players_mut().set_camera(camera.pose())?;
    world.step(Duration::ZERO);
    Ok(())
}
