//! Adding and removing scenes, and their CRDT bytes.

use std::ffi::{c_char, c_void};
use std::path::PathBuf;

use engine::{Files, Folder, Land, Manifest, Parcel, WorldError};

use crate::error::{Error, MetesStatus, Result, call};
use crate::files::{CallbackGuard, MetesFileCallback, from_callback};
use crate::handles::{MetesScene, MetesWorld};
use crate::math::{MetesParcel, MetesPoint, flag};
use crate::pointers::{self, Buffer, output, slice, text};
use crate::state::{SceneState, change_scene, change_world, read_scene, read_world};

/// A scene's land.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct MetesSceneInfo {
    /// Where the scene's coordinates start, in the world.
    pub origin: MetesPoint,
    /// In metres. It is infinite for a global scene.
    pub ceiling: f32,
    /// It is 0 for a global scene, such as a smart wearable.
    pub parcel_count: u32,
}

/// The world is not held while the files are read, so that its steps can go on.
fn load(world: MetesWorld, files: impl Files + 'static, callback: Option<CallbackGuard>) -> Result<MetesScene> {
    let ticket = change_world(world, |state| Ok(callback.map(|callback| state.loading.insert(callback))))?;
    let read = || -> Result<_> { Ok((Manifest::read(&files)?, Manifest::read_saved_state(&files)?)) };
    let contents = read();
    change_world(world, |state| {
        let callback = ticket.map(|ticket| state.loading.remove(ticket)).transpose()?;
        let (manifest, saved) = contents?;
        let id = state.world.add_saved_scene(&manifest, &saved.unwrap_or_default(), files)?;
        Ok(state.register_scene(id, callback))
    })
}

fn check_world(world: MetesWorld) -> Result {
    read_world(world, |_| Ok(()))
}

/// Adds the scene in a folder, with the entities of its `main.crdt` if it has one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_scene_load_folder(
    world: MetesWorld,
    folder: *const c_char,
    scene: *mut MetesScene,
) -> MetesStatus {
    call(|| {
        check_world(world)?;
        let (path, scene) = (PathBuf::from(text(folder, "folder")?), output(scene, "scene")?);
        let files = Folder::new(&path).map_err(|cause| WorldError::Folder { path, cause })?;
        load(world, files, None).map(|handle| scene.set(handle))
    })
}

/// Adds a scene whose files come from a callback. It asks for `scene.json`, `wearable.json` and `main.crdt` on this
/// thread, and waits for each answer without holding the world. Only the first of them has to exist.
///
/// Keep the callback and `user_data` valid until the scene is removed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_scene_load(
    world: MetesWorld,
    read_file: MetesFileCallback,
    user_data: *mut c_void,
    scene: *mut MetesScene,
) -> MetesStatus {
    call(|| {
        check_world(world)?;
        read_file.ok_or_else(|| pointers::null("read_file"))?;
        let (scene, (files, callback)) = (output(scene, "scene")?, from_callback(read_file, user_data));
        load(world, files, Some(callback)).map(|handle| scene.set(handle))
    })
}

/// Adds a scene with no entities, from the contents of its `scene.json`. It waits for no file.
///
/// Its models come from `read_file`, as for `metes_scene_load`. If that is null, it has no files.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_scene_add(
    world: MetesWorld,
    json: *const u8,
    json_length: u32,
    read_file: MetesFileCallback,
    user_data: *mut c_void,
    scene: *mut MetesScene,
) -> MetesStatus {
    call(|| {
        check_world(world)?;
        let (json, scene) = (slice(json, json_length, "json")?, output(scene, "scene")?);
        let manifest = Manifest::from_json(json)?;
        let (files, callback) = from_callback(read_file, user_data);
        change_world(world, |state| {
            let id = state.world.add_scene(&manifest, files)?;
            scene.set(state.register_scene(id, Some(callback)));
            Ok(())
        })
    })
}

/// Adds a scene that has no land and no bounds, such as a smart wearable. `read_file` is as for `metes_scene_add`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_scene_add_global(
    world: MetesWorld,
    read_file: MetesFileCallback,
    user_data: *mut c_void,
    scene: *mut MetesScene,
) -> MetesStatus {
    call(|| {
        let (scene, (files, callback)) = (output(scene, "scene")?, from_callback(read_file, user_data));
        change_world(world, |state| {
            let id = state.world.add_global_scene(files);
            scene.set(state.register_scene(id, Some(callback)));
            Ok(())
        })
    })
}

/// Removes a scene, and frees its parcels. Once this returns, its file callback is not running and will not be called.
#[unsafe(no_mangle)]
pub extern "C" fn metes_scene_remove(world: MetesWorld, scene: MetesScene) -> MetesStatus {
    call(|| {
        let removed = change_world(world, |state| {
            let removed = state.scenes.remove(scene)?;
            state.world.remove_scene(removed.id)?;
            Ok(removed)
        });
        removed.map(drop)
    })
}

/// Forgets a scene's entities, timestamps and replies, so that its code can start again. Its loaded models are kept.
#[unsafe(no_mangle)]
pub extern "C" fn metes_scene_clear(world: MetesWorld, scene: MetesScene) -> MetesStatus {
    call(|| {
        change_world(world, |state| {
            let scene = state.scenes.get_mut(scene)?;
            scene.link.replies.clear();
            state.world.scene_mut(scene.id)?.clear();
            Ok(())
        })
    })
}

/// Says where a scene is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_scene_info(
    world: MetesWorld,
    scene: MetesScene,
    info: *mut MetesSceneInfo,
) -> MetesStatus {
    call(|| {
        read_scene(world, scene, |scene| {
            output(info, "info")?.set(MetesSceneInfo {
                origin: scene.origin().into(),
                ceiling: scene.land().map_or(f32::INFINITY, Land::ceiling),
                parcel_count: scene.land().map_or(0, |land| land.parcels().len() as u32),
            });
            Ok(())
        })
    })
}

/// Lists a scene's parcels.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_scene_parcels(
    world: MetesWorld,
    scene: MetesScene,
    parcels: *mut MetesParcel,
    capacity: u32,
    count: *mut u32,
) -> MetesStatus {
    call(|| {
        let parcels = Buffer::new(parcels, capacity, count, "parcels")?;
        read_scene(world, scene, |scene| {
            parcels.fill(scene.land().iter().flat_map(|it| it.parcels()).map(|&it| it.into()))
        })
    })
}

/// Gives the scene that has a parcel, or 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_world_scene_at(
    world: MetesWorld,
    x: i32,
    z: i32,
    scene: *mut MetesScene,
) -> MetesStatus {
    call(|| {
        read_world(world, |state| {
            let found = state.world.scene_at(Parcel::new(x, z)).map_or(0, |id| state.scene_handle(id));
            output(scene, "scene").map(|scene| scene.set(found))
        })
    })
}

/// Merges CRDT messages, from the scene's code or from `metes_scene_save`. If any is malformed, none is applied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_scene_apply(
    world: MetesWorld,
    scene: MetesScene,
    crdt: *const u8,
    length: u32,
) -> MetesStatus {
    call(|| {
        let crdt = slice(crdt, length, "crdt")?;
        change_scene(world, scene, |scene| scene.apply(crdt))
    })
}

/// Takes the CRDT messages for a scene's code. They tell it of players, input, rays, tweens and models, and it must get
/// them all. If they do not fit, they are kept, and the next call before a step gives just those.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_scene_collect(
    world: MetesWorld,
    scene: MetesScene,
    replies: *mut u8,
    capacity: u32,
    count: *mut u32,
) -> MetesStatus {
    call(|| {
        let replies = Buffer::new(replies, capacity, count, "replies")?;
        change_world(world, |state| {
            let SceneState { id, link, .. } = state.scenes.get_mut(scene)?;
            // Another batch may have more in it, and a retry with the exact count would then be short again.
            if link.replies.is_empty() || link.short_step != state.frames.step {
                state.world.collect(*id, &mut link.replies)?;
            }
            replies.take_from(&mut link.replies).inspect_err(|_| link.short_step = state.frames.step)
        })
    })
}

/// Gives CRDT messages that rebuild a scene's state. Equal states give equal bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_scene_save(
    world: MetesWorld,
    scene: MetesScene,
    crdt: *mut u8,
    capacity: u32,
    count: *mut u32,
) -> MetesStatus {
    call(|| {
        let (crdt, mut saved) = (Buffer::new(crdt, capacity, count, "crdt")?, Vec::new());
        read_scene(world, scene, |scene| {
            scene.write_state(&mut saved);
            crdt.copy_from(&saved)
        })
    })
}

/// Sets whether Metes plays a scene's TweenSequence components, as it does at first. Pass 0 if its SDK plays its own.
#[unsafe(no_mangle)]
pub extern "C" fn metes_scene_set_plays_tween_sequences(
    world: MetesWorld,
    scene: MetesScene,
    plays: u32,
) -> MetesStatus {
    call(|| {
        change_scene::<Error>(world, scene, |scene| flag(plays, "plays").map(|it| scene.set_plays_tween_sequences(it)))
    })
}
