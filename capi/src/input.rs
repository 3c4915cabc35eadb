//! The primary player's pointer, keys and UI.

use std::ffi::c_char;

use engine::components::InputAction;
use engine::glam::Vec2;
use engine::input::{Action, Input, Pointer, Target};
use engine::{Entity, SceneId};

use crate::error::{MetesStatus, Result, call};
use crate::handles::{MetesEntity, MetesScene, MetesWorld};
use crate::math::{MetesPoint, MetesVec3, flag, not_a_constant};
use crate::pointers::{self, Output, optional, output, value};
use crate::state::{WorldState, change_world};

/// The left mouse button. The actions have the numbers of the SDK's `InputAction`.
pub const METES_ACTION_POINTER: u32 = 0;
/// E.
pub const METES_ACTION_PRIMARY: u32 = 1;
/// F.
pub const METES_ACTION_SECONDARY: u32 = 2;
/// W.
pub const METES_ACTION_FORWARD: u32 = 4;
/// S.
pub const METES_ACTION_BACKWARD: u32 = 5;
/// D.
pub const METES_ACTION_RIGHT: u32 = 6;
/// A.
pub const METES_ACTION_LEFT: u32 = 7;
/// Space.
pub const METES_ACTION_JUMP: u32 = 8;
/// Control.
pub const METES_ACTION_WALK: u32 = 9;
/// The key 1.
pub const METES_ACTION_3: u32 = 10;
/// The key 2.
pub const METES_ACTION_4: u32 = 11;
/// The key 3.
pub const METES_ACTION_5: u32 = 12;
/// The key 4.
pub const METES_ACTION_6: u32 = 13;
/// Shift.
pub const METES_ACTION_MODIFIER: u32 = 14;

/// The player points at whatever is straight ahead of the camera.
pub const METES_POINTER_CAMERA: u32 = 0;
/// The player points along a ray, such as the one from the camera through a free cursor.
pub const METES_POINTER_RAY: u32 = 1;
/// The player points at an element of a scene's UI.
pub const METES_POINTER_UI: u32 = 2;
/// The player points at nothing, as when the cursor is over the client's own menu.
pub const METES_POINTER_OFF: u32 = 3;

/// What the player points at.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct MetesPointer {
    /// For `METES_POINTER_RAY`, where the ray starts.
    pub origin: MetesPoint,
    /// For `METES_POINTER_RAY`, where the ray points.
    pub direction: MetesVec3,
    /// For `METES_POINTER_UI`, the element.
    pub entity: MetesEntity,
    /// For `METES_POINTER_UI`, the element's scene.
    pub scene: MetesScene,
    /// A `METES_POINTER_` constant.
    pub kind: u32,
}

/// The entity that gets the player's input.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct MetesInputTarget {
    /// Its scene, or 0 if no entity gets the input.
    pub scene: MetesScene,
    /// The entity.
    pub entity: MetesEntity,
    /// 1 if the player is near it and faces it, and does not point at it.
    pub is_proximity: u32,
}

fn action_of(action: u32) -> Result<Action> {
    let known = InputAction::try_from(action.cast_signed()).ok().and_then(Action::from_protocol);
    known.ok_or_else(|| not_a_constant("action", action, "METES_ACTION_"))
}

fn with_input<R>(world: MetesWorld, give: impl FnOnce(&mut Input) -> R) -> Result<R> {
    change_world(world, |state| Ok(give(&mut state.world.input())))
}

fn with_ui(world: MetesWorld, scene: MetesScene, give: impl FnOnce(&mut Input, SceneId) -> Result) -> Result {
    change_world(world, |state| {
        let scene = state.scene_id(scene)?;
        give(&mut state.world.input(), scene)
    })
}

fn find_target(
    world: MetesWorld,
    target: Option<Output<MetesInputTarget>>,
    find: impl FnOnce(&mut Input) -> Option<Target>,
) -> Result {
    change_world(world, |state: &mut WorldState| {
        let found = find(&mut state.world.input()).filter(|found| state.world.scene(found.scene).is_ok());
        if let Some(target) = target {
            target.set(found.map_or_else(MetesInputTarget::default, |found| MetesInputTarget {
                scene: state.scene_handle(found.scene),
                entity: found.entity.to_bits(),
                is_proximity: found.is_proximity.into(),
            }));
        }
        Ok(())
    })
}

/// Sets what the player points at, until it is set again. Input reaches the scene that the primary player stands in,
/// and the global scenes, in their next replies.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_input_set_pointer(world: MetesWorld, pointer: *const MetesPointer) -> MetesStatus {
    call(|| {
        let &MetesPointer { origin, direction, entity, scene, kind } = value(pointer, "pointer")?;
        change_world(world, |state| {
            let pointer = match kind {
                METES_POINTER_CAMERA => Pointer::Camera,
                METES_POINTER_RAY => Pointer::Ray { origin: origin.into(), direction: direction.into() },
                METES_POINTER_UI => Pointer::Ui { scene: state.scene_id(scene)?, entity: Entity::from_bits(entity) },
                METES_POINTER_OFF => Pointer::Off,
                _ => return Err(not_a_constant("kind", kind, "METES_POINTER_")),
            };
            state.world.input().set_pointer(pointer);
            Ok(())
        })
    })
}

/// Gives the entity whose hover text a client should show.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_input_target(world: MetesWorld, target: *mut MetesInputTarget) -> MetesStatus {
    call(|| find_target(world, Some(output(target, "target")?), |input| input.target()))
}

/// Presses the button that a `METES_ACTION_` constant names, or with an `is_down` of 0 releases it. It does nothing if
/// the button is already so. `target` gets the entity that hears of it, and may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_input_set_button(
    world: MetesWorld,
    action: u32,
    is_down: u32,
    target: *mut MetesInputTarget,
) -> MetesStatus {
    call(|| {
        let (action, is_down) = (action_of(action)?, flag(is_down, "is_down")?);
        let target = optional(target, "target", |target, name| output(target.cast_mut(), name))?;
        find_target(world, target, |input| if is_down { input.press(action) } else { input.release(action) })
    })
}

/// Releases every button, as when the window loses the focus.
#[unsafe(no_mangle)]
pub extern "C" fn metes_input_release_all(world: MetesWorld) -> MetesStatus {
    call(|| with_input(world, |input| input.release_all()))
}

/// Tells scenes where the cursor is, in pixels from the canvas's lower left, and how far the mouse has moved.
#[unsafe(no_mangle)]
pub extern "C" fn metes_input_move_cursor(
    world: MetesWorld,
    x: f32,
    y: f32,
    delta_x: f32,
    delta_y: f32,
) -> MetesStatus {
    call(|| with_input(world, |input| input.move_cursor(Vec2::new(x, y), Vec2::new(delta_x, delta_y))))
}

/// Tells scenes whether the pointer is locked.
#[unsafe(no_mangle)]
pub extern "C" fn metes_input_set_locked(world: MetesWorld, is_locked: u32) -> MetesStatus {
    call(|| flag(is_locked, "is_locked").and_then(|is_locked| with_input(world, |input| input.set_locked(is_locked))))
}

/// Gives 1 if the pointer is locked. A scene can change this, so ask after each step.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_input_is_locked(world: MetesWorld, is_locked: *mut u32) -> MetesStatus {
    call(|| {
        let is_locked = output(is_locked, "is_locked")?;
        with_input(world, |input| is_locked.set(input.is_locked().into()))
    })
}

/// Clicks a button of a scene's UI.
#[unsafe(no_mangle)]
pub extern "C" fn metes_input_click_ui(world: MetesWorld, scene: MetesScene, entity: MetesEntity) -> MetesStatus {
    call(|| with_ui(world, scene, |input, scene| Ok(input.click_ui(scene, Entity::from_bits(entity))?)))
}

/// Sets all the text of a text field in a scene's UI. With a `submit` of 1, it also presses Enter there.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_input_type_text(
    world: MetesWorld,
    scene: MetesScene,
    entity: MetesEntity,
    text: *const c_char,
    submit: u32,
) -> MetesStatus {
    call(|| {
        let (text, submit) = (pointers::text(text, "text")?, flag(submit, "submit")?);
        with_ui(world, scene, |input, scene| Ok(input.type_text(scene, Entity::from_bits(entity), text, submit)?))
    })
}

/// Chooses an option of a dropdown in a scene's UI, counting from 0.
#[unsafe(no_mangle)]
pub extern "C" fn metes_input_choose(
    world: MetesWorld,
    scene: MetesScene,
    entity: MetesEntity,
    option: u32,
) -> MetesStatus {
    call(|| {
        with_ui(world, scene, |input, scene| Ok(input.choose(scene, Entity::from_bits(entity), option as usize)?))
    })
}
