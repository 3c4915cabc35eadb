//! The keyboard and the mouse, gathered between frames.

use std::collections::BTreeSet;

use metes::Camera;
use metes::glam::{DVec2, Vec2};
use metes::input::{Action, Pointer};
use winit::event::{KeyEvent, MouseButton, WindowEvent};
use winit::keyboard::{KeyCode, PhysicalKey};
use winit::window::{CursorGrabMode, Window};

const RADIANS_PER_POINT: f64 = 0.004;
const RADIANS_PER_SECOND: f64 = 1.5;
/// The official client's keys.
const KEYS: [(KeyCode, Action, &str); 13] = [
    (KeyCode::KeyE, Action::Primary, "E"),
    (KeyCode::KeyF, Action::Secondary, "F"),
    (KeyCode::KeyW, Action::Forward, "W"),
    (KeyCode::KeyS, Action::Backward, "S"),
    (KeyCode::KeyD, Action::Right, "D"),
    (KeyCode::KeyA, Action::Left, "A"),
    (KeyCode::Space, Action::Jump, "Space"),
    (KeyCode::ControlLeft, Action::Walk, "Ctrl"),
    (KeyCode::ShiftLeft, Action::Modifier, "Shift"),
    (KeyCode::Digit1, Action::Action3, "1"),
    (KeyCode::Digit2, Action::Action4, "2"),
    (KeyCode::Digit3, Action::Action5, "3"),
    (KeyCode::Digit4, Action::Action6, "4"),
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Button {
    Key(KeyCode),
    Mouse(MouseButton),
}

#[derive(Default)]
pub struct Controls {
    /// Whether the cursor is hidden, and the mouse turns the camera.
    pub is_locked: bool,
    pub wants_to_quit: bool,
    is_grabbed: bool,
    held: BTreeSet<Button>,
    /// Each press and release since the last frame.
    changes: Vec<(Button, bool)>,
    /// In the window's pixels, from its top left. It is `None` until the cursor is first seen.
    cursor: Option<DVec2>,
    /// In pixels, since the last frame: how far the mouse has moved, and how much of that turns the camera.
    moved: DVec2,
    dragged: DVec2,
    window_size: DVec2,
    pixels_per_point: f64,
}

impl Button {
    /// What it means to scenes.
    pub fn action(self) -> Option<Action> {
        match self {
            Self::Mouse(button) => (button == MouseButton::Left).then_some(Action::Pointer),
            Self::Key(key) => KEYS.iter().find(|row| row.0 == key).map(|row| row.1),
        }
    }
}

/// What to press for an action, or for any.
pub fn key_name(action: Option<Action>) -> &'static str {
    KEYS.iter().find(|row| Some(row.1) == action).map_or("click", |row| row.2)
}

impl Controls {
    pub fn on_event(&mut self, event: &WindowEvent) {
        match *event {
            WindowEvent::KeyboardInput {
                event: KeyEvent { physical_key: PhysicalKey::Code(key), state, repeat: false, .. },
                is_synthetic,
                ..
            } => match (key, state.is_pressed()) {
                // A key that is down as the window gets the focus, such as the Tab of Alt-Tab, was not meant for it.
                (_, true) if is_synthetic => {}
                (KeyCode::Escape, true) => self.wants_to_quit = !std::mem::take(&mut self.is_locked),
                (KeyCode::KeyM, true) => self.is_locked ^= true,
                (key, is_down) => self.set(Button::Key(key), is_down),
            },
            WindowEvent::MouseInput { state, button, .. } => self.set(Button::Mouse(button), state.is_pressed()),
            WindowEvent::CursorMoved { position, .. } if !self.is_locked => {
                let now = DVec2::new(position.x, position.y);
                let moved = now - self.cursor.replace(now).unwrap_or(now);
                self.moved += moved;
                self.dragged += moved * f64::from(self.held.iter().any(|it| matches!(it, Button::Mouse(_))));
            }
            WindowEvent::Focused(false) => {
                self.changes.extend(std::mem::take(&mut self.held).into_iter().map(|button| (button, false)));
                self.is_locked = false;
            }
            _ => {}
        }
    }

    pub fn on_mouse_motion(&mut self, delta: DVec2) {
        if self.is_locked {
            self.moved += delta;
            self.dragged += delta * self.pixels_per_point;
        }
    }

    /// Takes the window's size and scale, and locks or frees its cursor.
    pub fn follow(&mut self, window: &Window) {
        self.window_size = <[f64; 2]>::from(window.inner_size()).into();
        self.pixels_per_point = window.scale_factor();
        if std::mem::replace(&mut self.is_grabbed, self.is_locked) != self.is_locked {
            let modes = if self.is_locked {
                &[CursorGrabMode::Locked, CursorGrabMode::Confined][..]
            } else {
                &[CursorGrabMode::None]
            };
            // Each platform has only one of the two modes. With neither, the mouse still turns the camera.
            modes.iter().find(|&&mode| window.set_cursor_grab(mode).is_ok());
            window.set_cursor_visible(!self.is_locked);
            self.cursor = self.cursor.filter(|_| self.is_locked);
        }
    }

    /// Whether a key is down, or was for a moment since the last frame.
    pub fn is_held(&self, key: KeyCode) -> bool {
        self.held.contains(&Button::Key(key)) || self.changes.contains(&(Button::Key(key), true))
    }

    /// 1 if only `more` is held, and -1 if only `less` is.
    pub fn axis(&self, more: KeyCode, less: KeyCode) -> f64 {
        f64::from(self.is_held(more)) - f64::from(self.is_held(less))
    }

    /// How far to turn right and down in a frame of so many seconds, in radians.
    pub fn take_turn(&mut self, seconds: f64) -> DVec2 {
        use KeyCode::{ArrowDown, ArrowLeft, ArrowRight, ArrowUp};
        DVec2::new(self.axis(ArrowRight, ArrowLeft), self.axis(ArrowDown, ArrowUp)) * RADIANS_PER_SECOND * seconds
            + std::mem::take(&mut self.dragged) * RADIANS_PER_POINT / self.pixels_per_point
    }

    /// Each press and release since the last call, with whether it is a press.
    pub fn take_buttons(&mut self) -> Vec<(Button, bool)> {
        std::mem::take(&mut self.changes)
    }

    /// The cursor's place from the lower left, and how far it has moved since the last call.
    pub fn take_cursor(&mut self) -> (Vec2, Vec2) {
        let (cursor, moved) = (self.cursor.unwrap_or(self.window_size / 2.0), std::mem::take(&mut self.moved));
        (cursor.with_y(self.window_size.y - cursor.y).as_vec2(), moved.with_y(-moved.y).as_vec2())
    }

    /// The ray through the cursor.
    pub fn pointer(&self, camera: &Camera) -> Pointer {
        let cursor = self.cursor.filter(|_| !self.is_locked).map_or(DVec2::splat(0.5), |it| it / self.window_size);
        let across =
            (cursor.as_vec2() * 2.0 - 1.0) * Vec2::new(camera.aspect, -1.0) * (camera.vertical_fov / 2.0).tan();
        Pointer::Ray { origin: camera.position, direction: camera.rotation * across.extend(1.0) }
    }

    fn set(&mut self, button: Button, is_down: bool) {
        if if is_down { self.held.insert(button) } else { self.held.remove(&button) } {
            self.changes.push((button, is_down));
        }
    }
}
