//! The vectors that decide an entity's position and scale: its Transform's, or those of the tweens that override it.

use glam::Vec3;

use super::{Edit, Field};
use crate::components::{Tween, TweenSequence, Vector3, pb_tween::Mode};
use crate::{EntityRef, Transform};

/// An entity further than this from a tween's line has been moved by something else.
const ON_THE_PATH: f32 = 0.01;

/// What a creator has written for one entity.
#[derive(Clone)]
pub struct Authored {
    pub transform: Transform,
    /// Its Tween, and then the steps of its TweenSequence.
    pub steps: Vec<Tween>,
    /// Its TweenSequence, without the steps.
    pub sequence: Option<TweenSequence>,
}

impl Authored {
    pub fn new(entity: EntityRef) -> Self {
        let tween = entity.get::<Tween>();
        let mut sequence = tween.as_ref().and_then(|_| entity.get::<TweenSequence>());
        let steps = tween.into_iter().chain(sequence.iter_mut().flat_map(|it| it.sequence.drain(..))).collect();
        Self { transform: entity.transform().unwrap_or(Transform::IDENTITY), steps, sequence }
    }

    /// Each position, or each scale, that decides where the entity goes. A tween's come in pairs: start and end.
    pub fn values(&self, is_scale: bool) -> Vec<(Field, Vec3)> {
        let own =
            if is_scale { (Field::Scale, self.transform.scale) } else { (Field::Position, self.transform.position) };
        let mut values = Vec::new();
        for (step, mut tween) in self.steps.iter().cloned().enumerate() {
            for (vector, is_end) in ends(&mut tween, is_scale).into_iter().flatten().zip([false, true]) {
                values.extend(vector.map(|it| (Field::Tween { step, is_end, is_scale }, Vec3::new(it.x, it.y, it.z))));
            }
        }
        let is_on_line = |pair: &[(Field, Vec3)]| {
            let (offset, along) = (own.1 - pair[0].1, pair[pair.len() - 1].1 - pair[0].1);
            offset.reject_from_normalized(along.normalize_or_zero()).length() <= ON_THE_PATH
        };
        if values.chunks(2).any(is_on_line) { values } else { vec![own] }
    }

    /// Whether a tween decides its position or its scale.
    pub fn is_tweened(&self) -> bool {
        [false, true].into_iter().any(|is_scale| self.values(is_scale)[0].0.is_tween())
    }

    /// Its Tween and its TweenSequence, as the components have them.
    pub fn tween(&self) -> Option<(&Tween, Option<TweenSequence>)> {
        let (tween, rest) = self.steps.split_first()?;
        Some((tween, self.sequence.clone().map(|it| TweenSequence { sequence: rest.to_vec(), ..it })))
    }

    /// Whether a tween moves it without end, so that no other position would help.
    pub fn never_stops(&self) -> bool {
        self.steps.iter().any(|tween| matches!(tween.mode, Some(Mode::MoveContinuous(_))))
    }

    pub fn edited(&self, edits: &[Edit]) -> Self {
        let mut authored = self.clone();
        for &Edit { field, to, .. } in edits {
            match field {
                Field::Position => authored.transform.position = to,
                Field::Scale => authored.transform.scale = to,
                Field::Tween { step, is_end, is_scale } => {
                    if let Some(ends) = ends(&mut authored.steps[step], is_scale) {
                        *ends[usize::from(is_end)] = Some(Vector3 { x: to.x, y: to.y, z: to.z });
                    }
                }
            }
        }
        authored
    }
}

/// The start and the end of a tween's position or scale.
fn ends(tween: &mut Tween, is_scale: bool) -> Option<[&mut Option<Vector3>; 2]> {
    match (tween.mode.as_mut()?, is_scale) {
        (Mode::Move(it), false) => Some([&mut it.start, &mut it.end]),
        (Mode::Scale(it), true) => Some([&mut it.start, &mut it.end]),
        (Mode::MoveRotateScale(it), false) => Some([&mut it.position_start, &mut it.position_end]),
        (Mode::MoveRotateScale(it), true) => Some([&mut it.scale_start, &mut it.scale_end]),
        _ => None,
    }
}
