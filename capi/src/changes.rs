//! What the last step changed.

use engine::Change;
use engine::scene::{ChangeKinds, Changes};

use crate::error::{MetesStatus, Result, call};
use crate::handles::{MetesEntity, MetesScene, MetesWorld};
use crate::math::bits;
use crate::pointers::Buffer;
use crate::state::read_world;

/// The entity has another mesh, collider, model, text or figure, its model finished loading, or its visibility changed.
pub const METES_CHANGE_SHAPE: u32 = 1;
/// The entity has another Material, or a texture that a tween moves.
pub const METES_CHANGE_MATERIAL: u32 = 2;
/// Any other component of the entity was put, deleted or appended to.
pub const METES_CHANGE_COMPONENT: u32 = 4;
/// The entity has its first verdict, or another.
pub const METES_CHANGE_VERDICT: u32 = 8;
/// The entity was deleted, or is no longer in the world.
pub const METES_CHANGE_REMOVED: u32 = 16;
/// The entity has a new matrix.
pub const METES_CHANGE_MOVED: u32 = 32;

/// The entity is now outside its scene's land.
pub const METES_EVENT_LEFT: u32 = 0;
/// The entity is inside again.
pub const METES_EVENT_RETURNED: u32 = 1;
/// The entity was outside, and is no longer in the world.
pub const METES_EVENT_REMOVED: u32 = 2;
/// The entity's model has loaded.
pub const METES_EVENT_MODEL_LOADED: u32 = 3;
/// The entity's model did not load. `metes_entity_model_error` says why.
pub const METES_EVENT_MODEL_FAILED: u32 = 4;

/// How an entity changed in a step.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct MetesChange {
    /// The entity.
    pub entity: MetesEntity,
    /// `METES_CHANGE_` bits.
    pub kinds: u32,
}

/// A change of verdict, or the end of a model's load.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct MetesEvent {
    /// The entity's scene.
    pub scene: MetesScene,
    /// The entity.
    pub entity: MetesEntity,
    /// A `METES_EVENT_` constant.
    pub kind: u32,
}

pub(crate) fn write_changes(changes: Changes, buffer: Buffer<MetesChange>) -> Result {
    buffer.fill(changes.iter().map(|(entity, kinds)| {
        let bits_by_kind = [
            (ChangeKinds::SHAPE, METES_CHANGE_SHAPE),
            (ChangeKinds::MATERIAL, METES_CHANGE_MATERIAL),
            (ChangeKinds::COMPONENT, METES_CHANGE_COMPONENT),
            (ChangeKinds::VERDICT, METES_CHANGE_VERDICT),
            (ChangeKinds::REMOVED, METES_CHANGE_REMOVED),
            (ChangeKinds::MOVED, METES_CHANGE_MOVED),
        ];
        MetesChange {
            entity: entity.to_bits(),
            kinds: bits(bits_by_kind.map(|(kind, bit)| (kinds.contains(kind), bit))),
        }
    }))
}

/// Lists the scenes in which something changed in the last step.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_world_changed_scenes(
    world: MetesWorld,
    scenes: *mut MetesScene,
    capacity: u32,
    count: *mut u32,
) -> MetesStatus {
    call(|| {
        let scenes = Buffer::new(scenes, capacity, count, "scenes")?;
        read_world(world, |state| scenes.fill(state.world.changed_scenes().map(|(id, _)| state.scene_handle(id))))
    })
}

/// Lists each entity of a scene that changed in the last step: first the deleted ones, and then the others by number.
/// Call it before you change the scene again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_scene_changes(
    world: MetesWorld,
    scene: MetesScene,
    changes: *mut MetesChange,
    capacity: u32,
    count: *mut u32,
) -> MetesStatus {
    call(|| {
        let changes = Buffer::new(changes, capacity, count, "changes")?;
        read_world(world, |state| write_changes(state.world.changes(state.scene_id(scene)?)?, changes))
    })
}

/// Lists the last step's changes of verdict, and then the models that loaded or failed in it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_world_events(
    world: MetesWorld,
    events: *mut MetesEvent,
    capacity: u32,
    count: *mut u32,
) -> MetesStatus {
    call(|| {
        let events = Buffer::new(events, capacity, count, "events")?;
        read_world(world, |state| {
            let event = |scene, entity: engine::Entity, kind| MetesEvent {
                scene: state.scene_handle(scene),
                entity: entity.to_bits(),
                kind,
            };
            let models = state.world.landings().map(|(scene, entity)| {
                let error = state.world.scene(scene).ok().and_then(|scene| scene.entity(entity)?.model_error());
                event(scene, entity, if error.is_some() { METES_EVENT_MODEL_FAILED } else { METES_EVENT_MODEL_LOADED })
            });
            let verdicts = state.world.events().map(|it| match it.change {
                Change::Left => event(it.scene, it.entity, METES_EVENT_LEFT),
                Change::Returned => event(it.scene, it.entity, METES_EVENT_RETURNED),
                Change::Removed => event(it.scene, it.entity, METES_EVENT_REMOVED),
            });
            events.fill(verdicts.chain(models))
        })
    })
}
