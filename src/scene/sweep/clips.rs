//! The clips of a sweep.

use super::Motion;
use super::axes::{Axes, Cell, Timing, middle};
use crate::animation::{Layer, LayerRange};
use crate::assets::Model;
use crate::scene::EntityRef;

#[derive(Clone, Debug)]
pub(super) struct Clips(Vec<Clip>);

#[derive(Clone, Copy, Debug)]
struct Clip {
    /// As it is now.
    layer: Layer,
    /// Zero if it stays as it is.
    speed: f64,
    duration: f64,
    loops: bool,
}

impl Clips {
    pub fn playing(entity: EntityRef) -> Self {
        let shown = entity.clip_states().iter().filter(|state| state.is_shown);
        let clips = shown.zip(entity.layers()).filter(|(_, layer)| layer.weight > 0.0).map(|(state, layer)| {
            let speed = if state.is_playing { state.speed.into() } else { 0.0 };
            Clip { layer, speed, duration: state.duration.into(), loops: state.loops }
        });
        Self(clips.collect())
    }

    pub fn lone(model: &Model, clip: u32) -> Self {
        let duration = model.clips()[clip as usize].duration.into();
        Self(vec![Clip { layer: Layer::new(clip, 0.0), speed: 1.0, duration, loops: false }])
    }

    pub fn timings(&self) -> impl Iterator<Item = Option<Timing>> {
        self.0.iter().map(|clip| {
            let [first, last] = [0.0, clip.duration].map(|end| (end - f64::from(clip.layer.time)) / clip.speed);
            let (start, end) = (first.min(last), first.max(last));
            let timing = Timing { start, end, period: clip.loops.then_some(clip.duration / clip.speed.abs()) };
            (clip.speed != 0.0 && clip.duration > 0.0).then_some(timing)
        })
    }

    /// Each clip at the middle of a cell, with the times that it has anywhere in the cell.
    pub fn ranges<'a>(&'a self, axes: &'a Axes, cell: &'a Cell) -> impl Iterator<Item = LayerRange> + 'a {
        self.0.iter().zip(&axes.clips).map(move |(clip, axis)| {
            let Some(axis) = *axis else {
                return LayerRange { layer: clip.layer, times: [[clip.layer.time; 2]; 2], axis: 0 };
            };
            let at = |share: f64| f64::from(clip.layer.time) + axes.time(axis, share) * clip.speed;
            let lap = |time: f64| if clip.loops { (time / clip.duration).floor() } else { 0.0 };
            // A loop is at its last key for no time at all, but a frame may still land there.
            let almost_over = clip.duration - axes.resolution(axis) * clip.speed.abs();
            let within = |time: f64| match time - lap(time) * clip.duration {
                time if time >= almost_over => clip.duration as f32,
                time => time.max(0.0) as f32,
            };
            let [one, other] = cell[axis].map(at);
            let (first, last, end) = (one.min(other), one.max(other), clip.duration as f32);
            let times = match lap(last) - lap(first) {
                0.0 => [[within(first), within(last)]; 2],
                1.0 => [[within(first), end], [0.0, within(last)]],
                _ => [[0.0, end]; 2],
            };
            LayerRange { layer: Layer { time: within(at(middle(cell[axis]))), ..clip.layer }, times, axis }
        })
    }

    /// The running clips that move one of the model's parts.
    pub fn motions(&self, model: &Model, part: usize, axes: &Axes, point: &[f64]) -> Vec<Motion> {
        let (part, mut is_above) = (&model.parts()[part], vec![false; model.nodes().len()]);
        let skin = model.nodes()[part.node as usize].skin.filter(|_| model.primitive(part).is_skinned());
        for &first in skin.map_or(&[][..], |skin| &model.skins()[skin as usize].joints).iter().chain([&part.node]) {
            let mut next = Some(first);
            while let Some(node) = next.filter(|&node| !std::mem::replace(&mut is_above[node as usize], true)) {
                next = model.nodes()[node as usize].parent;
            }
        }
        let cell: Vec<_> = point.iter().map(|&share| [share; 2]).collect();
        let running = self.ranges(axes, &cell).zip(&axes.clips).filter_map(|(range, axis)| axis.and(Some(range.layer)));
        let moves_it =
            |layer: &Layer| model.clips()[layer.clip as usize].channels.iter().any(|it| is_above[it.node as usize]);
        running.filter(moves_it).map(|Layer { clip, time, .. }| Motion::Clip { clip, time }).collect()
    }
}
