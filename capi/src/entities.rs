//! Reading and changing single entities and their components.

use engine::components::Component;
use engine::{ComponentId, Entity, EntityRef, Scene, Transform, Verdict};

use crate::arrays::{METES_VERDICT_INSIDE, METES_VERDICT_OUTSIDE, METES_VERDICT_PENDING};
use crate::error::{Error, METES_ERROR_NOT_FOUND, MetesStatus, Result, call};
use crate::handles::{MetesEntity, MetesScene, MetesWorld};
use crate::land::reason_code;
use crate::math::{MetesBox, MetesMatrix, MetesTransform, bits, not_a_constant};
use crate::pointers::{Buffer, output, slice};
use crate::state::{change_scene, read_scene};

/// The entity has something to draw, and is not hidden.
pub const METES_STATE_DRAWN: u32 = 1;
/// The entity has a collider on some layer other than the pointer's.
pub const METES_STATE_COLLIDES: u32 = 2;
/// The entity has a collider on the pointer's layer.
pub const METES_STATE_STOPS_POINTER: u32 = 4;
/// The entity has pointer events, and a collider on the pointer's layer.
pub const METES_STATE_CLICKABLE: u32 = 8;
/// The entity has a sound, or a spatial stream or video, that is playing.
pub const METES_STATE_AUDIBLE: u32 = 16;
/// The entity has a light that is on.
pub const METES_STATE_LIT: u32 = 32;
/// The entity is outside, in a preview.
pub const METES_STATE_WIREFRAME: u32 = 64;

/// Sets a component, and does not tell the scene's code.
pub const METES_WRITE_SET: u32 = 0;
/// Removes a component, and does not tell the scene's code.
pub const METES_WRITE_REMOVE: u32 = 1;
/// Sets a component, and tells the scene's code in its next replies.
pub const METES_WRITE_SEND: u32 = 2;
/// Removes a component, and tells the scene's code in its next replies.
pub const METES_WRITE_SEND_REMOVE: u32 = 3;
/// Adds a value to a grow-only set, and tells the scene's code in its next replies.
pub const METES_WRITE_SEND_APPEND: u32 = 4;

/// An entity as of the last step, in its scene's coordinates.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct MetesEntityInfo {
    /// Its Transform after those of all its ancestors.
    pub matrix: MetesMatrix,
    /// The box around all its parts, or its position if it has none.
    pub bounds: MetesBox,
    /// A `METES_VERDICT_` constant.
    pub verdict: u32,
    /// A `METES_REASON_` constant, which says why it is outside.
    pub reason: u32,
    /// `METES_STATE_` bits, which say what a client should turn on.
    pub state: u32,
}

pub(crate) fn state_bits(entity: EntityRef) -> u32 {
    let state = entity.state();
    bits([
        (state.drawn, METES_STATE_DRAWN),
        (state.collides, METES_STATE_COLLIDES),
        (state.stops_pointer, METES_STATE_STOPS_POINTER),
        (state.clickable, METES_STATE_CLICKABLE),
        (state.audible, METES_STATE_AUDIBLE),
        (state.lit, METES_STATE_LIT),
        (state.wireframe, METES_STATE_WIREFRAME),
    ])
}

fn find(scene: &Scene, entity: MetesEntity) -> Result<EntityRef<'_>> {
    let found = scene.entity(Entity::from_bits(entity));
    found.ok_or_else(|| Error::new(METES_ERROR_NOT_FOUND, format_args!("entity {entity} is not in the world")))
}

#[inline]
pub(crate) unsafe fn set_transforms(
    scene: &mut Scene,
    entities: *const MetesEntity,
    transforms: *const MetesTransform,
    count: u32,
) -> Result {
    // `Entity` is a transparent wrapper of its bits.
    let entities = slice(entities.cast::<Entity>(), count, "entities")?;
    let transforms = slice(transforms, count, "transforms")?;
    Ok(scene.change_transforms(entities, move |index, transform| *transform = transforms[index].into())?)
}

/// Sets each entity's Transform, and does not tell the scene's code. It is fastest when the entities are in the order
/// of their numbers. It stops at the first that is refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_scene_set_transforms(
    world: MetesWorld,
    scene: MetesScene,
    entities: *const MetesEntity,
    transforms: *const MetesTransform,
    count: u32,
) -> MetesStatus {
    call(|| change_scene(world, scene, |scene| set_transforms(scene, entities, transforms, count)))
}

/// Lists the entities that have a component, by number. That includes UI entities and the host's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_scene_entities_with(
    world: MetesWorld,
    scene: MetesScene,
    component: u32,
    entities: *mut MetesEntity,
    capacity: u32,
    count: *mut u32,
) -> MetesStatus {
    call(|| {
        let entities = Buffer::new(entities, capacity, count, "entities")?;
        read_scene(world, scene, |scene| {
            entities.fill(scene.entities_with(ComponentId(component)).map(Entity::to_bits))
        })
    })
}

/// Makes an entity with no components, and an id that the scene has not used. The scene's code does not know of it, and
/// may later choose the same id.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_entity_spawn(
    world: MetesWorld,
    scene: MetesScene,
    entity: *mut MetesEntity,
) -> MetesStatus {
    call(|| {
        let entity = output(entity, "entity")?;
        change_scene(world, scene, |scene| scene.spawn().map(|id| entity.set(id.to_bits())))
    })
}

/// Deletes an entity for good, and does not tell the scene's code.
#[unsafe(no_mangle)]
pub extern "C" fn metes_entity_delete(world: MetesWorld, scene: MetesScene, entity: MetesEntity) -> MetesStatus {
    call(|| change_scene(world, scene, |scene| scene.delete_entity(Entity::from_bits(entity))))
}

/// Describes an entity that is in the world. UI entities and the host's are not.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_entity_info(
    world: MetesWorld,
    scene: MetesScene,
    entity: MetesEntity,
    info: *mut MetesEntityInfo,
) -> MetesStatus {
    call(|| {
        let info = output(info, "info")?;
        read_scene(world, scene, |scene| {
            let entity = find(scene, entity)?;
            let verdict = match entity.verdict() {
                Verdict::Pending => METES_VERDICT_PENDING,
                Verdict::Inside => METES_VERDICT_INSIDE,
                Verdict::Outside => METES_VERDICT_OUTSIDE,
            };
            info.set(MetesEntityInfo {
                matrix: entity.world_matrix().into(),
                bounds: entity.bounds().into(),
                verdict: verdict.into(),
                reason: reason_code(entity.fault()),
                state: state_bits(entity),
            });
            Ok(())
        })
    })
}

/// Says why an entity's model did not load, in UTF-8 with no NUL at the end. The text is empty if no model failed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_entity_model_error(
    world: MetesWorld,
    scene: MetesScene,
    entity: MetesEntity,
    text: *mut u8,
    capacity: u32,
    count: *mut u32,
) -> MetesStatus {
    call(|| {
        let text = Buffer::new(text, capacity, count, "text")?;
        read_scene(world, scene, |scene| {
            text.copy_from(find(scene, entity)?.model_error().map(ToString::to_string).unwrap_or_default().as_bytes())
        })
    })
}

/// Lists the ids of an entity's components, in order. Grow-only sets are not among them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_entity_components(
    world: MetesWorld,
    scene: MetesScene,
    entity: MetesEntity,
    components: *mut u32,
    capacity: u32,
    count: *mut u32,
) -> MetesStatus {
    call(|| {
        let (entity, components) = (Entity::from_bits(entity), Buffer::new(components, capacity, count, "components")?);
        read_scene(world, scene, |scene| components.fill(scene.components(entity).into_iter().map(|id| id.0)))
    })
}

/// Gives the wire form of an entity's component.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_entity_read(
    world: MetesWorld,
    scene: MetesScene,
    entity: MetesEntity,
    component: u32,
    data: *mut u8,
    capacity: u32,
    count: *mut u32,
) -> MetesStatus {
    call(|| {
        let (entity, component) = (Entity::from_bits(entity), ComponentId(component));
        let data = Buffer::new(data, capacity, count, "data")?;
        read_scene(world, scene, |scene| {
            let copied = match component {
                Transform::ID => scene.get::<Transform>(entity).map(|transform| data.copy_from(&transform.to_bytes())),
                _ => scene.component(entity, component).map(|bytes| data.copy_from(bytes)),
            };
            copied
                .ok_or_else(|| Error::new(METES_ERROR_NOT_FOUND, format_args!("entity {entity} has no {component}")))?
        })
    })
}

/// Writes a component from its wire form, in the way that a `METES_WRITE_` constant says. A removal ignores the data.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_entity_write(
    world: MetesWorld,
    scene: MetesScene,
    entity: MetesEntity,
    component: u32,
    how: u32,
    data: *const u8,
    length: u32,
) -> MetesStatus {
    call(|| {
        let (entity, component, data) =
            (Entity::from_bits(entity), ComponentId(component), slice(data, length, "data")?);
        change_scene::<Error>(world, scene, |scene| {
            Ok(match how {
                METES_WRITE_SET => scene.set_component(entity, component, Some(data)),
                METES_WRITE_REMOVE => scene.set_component(entity, component, None),
                METES_WRITE_SEND => scene.send_component(entity, component, Some(data)),
                METES_WRITE_SEND_REMOVE => scene.send_component(entity, component, None),
                METES_WRITE_SEND_APPEND => scene.send_append_component(entity, component, data),
                _ => return Err(not_a_constant("how", how, "METES_WRITE_")),
            }?)
        })
    })
}
