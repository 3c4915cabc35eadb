//! The smallest change that puts an entity on its land, in the terms that its creator wrote.

mod authored;
mod family;
mod fixer;
mod frozen;
mod plan;
mod search;
mod swept;
mod trial;

use std::fmt;

use glam::Vec3;

pub(super) use self::authored::Authored;
pub(super) use self::fixer::Fixer;
use crate::{Entity, Transform};

/// One way to mend a fault. It displays as what follows "set", such as `its position's x to -3 (it is -4)`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fix {
    /// The changes, all of which are needed.
    pub edits: Vec<Edit>,
    /// The ancestor to make them to. It is `None` if they are to the entity itself.
    pub ancestor: Option<Entity>,
}

/// A new value for one of an entity's vectors.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Edit {
    /// Which vector.
    pub field: Field,
    /// Its value now.
    pub from: Vec3,
    /// The value to give it.
    pub to: Vec3,
}

/// A vector that a creator writes. It displays as its name in a sentence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Field {
    /// The Transform's position.
    Position,
    /// The Transform's scale.
    Scale,
    /// One end of a tween.
    Tween {
        /// 0 for the entity's Tween, and from 1 for the steps of its TweenSequence.
        step: usize,
        /// Whether it is the end, and not the start.
        is_end: bool,
        /// Whether it is a scale, and not a position.
        is_scale: bool,
    },
}

impl Fix {
    /// Makes the changes that are to a Transform: the entity's, or that of [`ancestor`](Self::ancestor) if there is one.
    pub fn apply_to(&self, transform: &mut Transform) {
        for edit in &self.edits {
            match edit.field {
                Field::Position => transform.position = edit.to,
                Field::Scale => transform.scale = edit.to,
                Field::Tween { .. } => {}
            }
        }
    }
}

impl fmt::Display for Fix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let owner = self.ancestor.map_or_else(|| "its".to_owned(), |ancestor| format!("entity {ancestor}'s"));
        f.write_str(&self.edits.iter().map(|edit| edit.describe(&owner)).collect::<Vec<_>>().join(" and "))
    }
}

impl Field {
    fn is_tween(self) -> bool {
        matches!(self, Self::Tween { .. })
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let &Self::Tween { step, is_end, is_scale } = self else {
            return f.write_str(if *self == Self::Position { "position" } else { "scale" });
        };
        let (end, vector) = (if is_end { "end" } else { "start" }, if is_scale { "scale" } else { "position" });
        match step {
            0 => write!(f, "tween's {end} {vector}"),
            _ => write!(f, "sequence's step {step}'s {end} {vector}"),
        }
    }
}

impl fmt::Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.describe("its"))
    }
}

impl Edit {
    fn describe(&self, owner: &str) -> String {
        let Self { field, from, to } = *self;
        let changed: Vec<usize> = (0..3).filter(|&axis| from[axis] != to[axis]).collect();
        let is_even = |vector: Vec3| vector == Vec3::splat(vector.x);
        let is_scale = matches!(field, Field::Scale | Field::Tween { is_scale: true, .. });
        if is_scale && is_even(from) && is_even(to) {
            return format!("{owner} {field} to {} (it is {})", to.x, present(from.x));
        }
        let list = |item: &dyn Fn(usize) -> String| match changed.iter().map(|&axis| item(axis)).collect::<Vec<_>>() {
            items if items.len() == 2 => items.join(" and "),
            items => items.join(", "),
        };
        // Adding zero drops the sign of -0.
        let (to, from) = (list(&|axis| (to[axis] + 0.0).to_string()), list(&|axis| present(from[axis])));
        let axes = list(&|axis| ["x", "y", "z"][axis].to_owned());
        match changed.len() {
            1 => format!("{owner} {field}'s {axes} to {to} (it is {from})"),
            2 => format!("{owner} {field}'s {axes} to {to} (they are {from})"),
            _ => format!("{owner} {field} to {to} (it is {from})"),
        }
    }
}

/// A value that code or an editor made may have more digits than anyone wants to read.
fn present(value: f32) -> String {
    let factor = 10_f64.powi(if value.abs() < 0.1 { 5 } else { 3 });
    ((f64::from(value) * factor).round() / factor + 0.0).to_string()
}
