//! The primary player's pointer, keys and UI, and which scene hears of each.
//!
//! ```
//! use metes::glam::{DVec3, Vec3};
//! use metes::input::{Action, Pointer};
//!
//! let mut world = metes::World::default();
//! let mut input = world.input();
//! input.set_pointer(Pointer::Ray { origin: DVec3::new(8.0, 1.6, 8.0), direction: Vec3::Z });
//! let target = input.tap(Action::Primary);
//! assert_eq!(target, None);
//! ```

mod action;
mod aim;
mod clickables;
mod focus;
mod keys;
mod look;
mod ui;

use glam::{DVec3, Vec2, Vec3};
use smallvec::SmallVec;

pub use self::action::{Action, UnknownAction};
pub(crate) use self::aim::RAY_LENGTH;
pub use self::clickables::{Binding, Clickable, bindings, clickables};
use self::focus::Focus;
use self::keys::Held;
pub use self::look::EYE_HEIGHT;
pub use self::ui::{InputError, UiControl, UiKind, ui_controls};
use crate::scene::{Cursor, InputEvent};
use crate::{Entity, Parcel, SceneId, World};

/// What the player points at.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Pointer {
    /// Whatever is straight ahead of the camera, as when the cursor is locked.
    #[default]
    Camera,
    /// Whatever is along a ray, such as the one from the camera through a free cursor.
    Ray {
        /// In world coordinates.
        origin: DVec3,
        /// Of any length.
        direction: Vec3,
    },
    /// An element of a scene's UI, which hides what is behind it.
    Ui {
        /// The scene.
        scene: SceneId,
        /// The element.
        entity: Entity,
    },
    /// Nothing, as when the cursor is over the client's own menu.
    Off,
}

/// An entity that gets the player's input.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Target {
    /// Its scene.
    pub scene: SceneId,
    /// The entity.
    pub entity: Entity,
    /// Whether the player is near it and faces it, and does not point at it.
    pub is_proximity: bool,
}

/// The primary player's input, from [`World::input`].
///
/// It reaches the scene that the player stands in, and global scenes, when they next collect. Targets are found among
/// the colliders as of the last step.
#[derive(Debug)]
pub struct Input<'a> {
    world: &'a mut World,
}

/// What a world keeps between calls.
#[derive(Debug, Default)]
pub(crate) struct InputState {
    /// Until the embedder first gives input, the world has no pointer to follow.
    is_in_use: bool,
    pointer: Pointer,
    cursor: Option<Vec2>,
    /// Since the last step.
    cursor_delta: Vec2,
    is_locked: bool,
    held: Vec<Held>,
    hovered: Option<Focus>,
    near: Option<Focus>,
}

type Listeners = SmallVec<[SceneId; 4]>;

impl World {
    /// The primary player's input. From the first call on, each step tells scenes what the player points at and is near.
    pub fn input(&mut self) -> Input<'_> {
        self.input.is_in_use = true;
        Input { world: self }
    }

    /// The scenes that [`update_input`](Self::update_input) may write to. Some may be repeated, or removed.
    pub(crate) fn scenes_that_hear_input(&mut self) -> Listeners {
        if !self.input.is_in_use {
            return Listeners::new();
        }
        let mut scenes = self.input().listeners();
        scenes.extend([&self.input.hovered, &self.input.near].into_iter().flatten().map(|focus| focus.target.scene));
        scenes
    }

    /// The last stage of a step.
    #[inline]
    pub(crate) fn update_input(&mut self) {
        if self.input.is_in_use {
            crate::profile::zone!("input");
            let mut input = self.input();
            input.update_focus();
            input.update_cursor();
        }
    }
}

impl Input<'_> {
    /// What the player points at.
    pub fn pointer(&self) -> Pointer {
        self.world.input.pointer
    }

    /// Sets what the player points at, until it is set again.
    pub fn set_pointer(&mut self, pointer: Pointer) {
        self.world.input.pointer = pointer;
    }

    /// Gives scenes the cursor's place, in pixels from the canvas's lower left, and how far the mouse has moved. While
    /// the pointer is locked they are told that it is in the middle. Values that are not finite are ignored.
    pub fn move_cursor(&mut self, position: Vec2, delta: Vec2) {
        let state = &mut self.world.input;
        if position.is_finite() && delta.is_finite() {
            (state.cursor, state.cursor_delta) = (Some(position), state.cursor_delta + delta);
        }
    }

    /// Whether the cursor is hidden, and the mouse turns the camera. A scene can change this, so read it after each step.
    pub fn is_locked(&self) -> bool {
        self.world.input.is_locked
    }

    /// Tells scenes whether the pointer is locked.
    pub fn set_locked(&mut self, is_locked: bool) {
        self.world.input.is_locked = is_locked;
        for id in self.listeners() {
            if let Ok(scene) = self.world.scene_asleep(id) {
                scene.set_pointer_lock(is_locked);
            }
        }
    }

    /// The scenes that hear input: the one that the player stands in, and then the global ones.
    pub fn scenes(&self) -> impl Iterator<Item = SceneId> + use<> {
        self.listeners().into_iter()
    }

    fn listeners(&self) -> Listeners {
        let player = self.world.players().by_entity(Entity::PLAYER);
        let current = player.and_then(|player| self.world.scene_at(Parcel::under(player.pose().position)));
        current.into_iter().chain(self.world.global_scenes().iter().copied()).collect()
    }

    fn push(&mut self, id: SceneId, entity: Entity, event: InputEvent) {
        if let Ok(scene) = self.world.scene_asleep(id) {
            scene.input_mut().push(entity, event);
        }
    }

    fn update_cursor(&mut self) {
        let listeners = self.listeners();
        let request = listeners.iter().find_map(|&id| self.world.scene(id).ok()?.pointer_lock_request());
        self.set_locked(request.unwrap_or(self.is_locked()));
        let direction = self.ray().or_else(|| self.camera_ray()).map_or(Vec3::Z, |(_, direction)| direction).into();
        let state = &mut self.world.input;
        let (position, delta) = (state.cursor.filter(|_| !state.is_locked), std::mem::take(&mut state.cursor_delta));
        for id in listeners {
            if let Ok(scene) = self.world.scene_asleep(id) {
                scene.input_mut().move_cursor(Cursor { position, delta, direction });
            }
        }
    }

    /// The pointer's origin and unit direction.
    fn ray(&self) -> Option<(DVec3, Vec3)> {
        match self.pointer() {
            Pointer::Camera => self.camera_ray(),
            Pointer::Ray { origin, direction } => Some((origin, direction.try_normalize()?)),
            Pointer::Ui { .. } | Pointer::Off => None,
        }
    }

    fn camera_ray(&self) -> Option<(DVec3, Vec3)> {
        let camera = self.world.players().camera()?;
        Some((camera.position, (camera.rotation * Vec3::Z).try_normalize()?))
    }
}
