use std::collections::hash_map::{Entry, HashMap};
use std::sync::Arc;

use glam::Vec3;
use gltf::json::{Accessor, Index};
use serde_json::Value;

use super::accessors::{AccessorReader, malformed_accessor};
use super::document::Document;
use super::{Result, lenient, space};
use crate::assets::error::shortened;
use crate::assets::{Channel, Clip, Interpolation, KeyValues, ModelErrorKind, Node};

struct ClipReader<'a, 'b> {
    nodes: &'a [Node],
    reader: &'a mut AccessorReader<'b>,
    /// Most channels of a clip share their times.
    times: HashMap<Index<Accessor>, Arc<[f32]>>,
}

/// A broken clip keeps its place and its name, but has no channels, and gets a note.
pub(super) fn read_all(
    document: &Document,
    nodes: &[Node],
    reader: &mut AccessorReader,
    notes: &mut Vec<String>,
) -> Box<[Clip]> {
    let mut reader = ClipReader { nodes, reader, times: HashMap::new() };
    let read = |(index, clip): (usize, &Value)| {
        let name: Option<String> = lenient(&clip["name"]);
        let channels = reader.channels(clip, index).unwrap_or_else(|error| {
            let label = name.as_deref().map_or_else(|| index.to_string(), |name| format!("\"{}\"", shortened(name)));
            notes.push(format!("it cannot play its clip {label}: {error}"));
            Box::default()
        });
        let duration = channels.iter().filter_map(|channel| channel.times.last().copied()).fold(0.0, f32::max);
        Clip { name, duration, channels }
    };
    document.animations.as_array().into_iter().flatten().enumerate().map(read).collect()
}

impl ClipReader<'_, '_> {
    fn channels(&mut self, clip: &Value, index: usize) -> Result<Box<[Channel]>> {
        let stated = clip["channels"].as_array().into_iter().flatten().enumerate();
        let read = |(number, channel)| {
            let refuse = |cause| ModelErrorKind::malformed(format!("animations[{index}].channels[{number}]"), cause);
            self.channel(channel, &clip["samplers"], refuse).transpose()
        };
        let channels: Box<[_]> = stated.filter_map(read).collect::<Result<_>>()?;
        self.reader.budget.keep(&channels)?;
        Ok(channels)
    }

    /// `None` for a channel that moves nothing, or whose target only an extension understands.
    fn channel(
        &mut self,
        channel: &Value,
        samplers: &Value,
        refuse: impl Fn(&'static str) -> ModelErrorKind,
    ) -> Result<Option<Channel>> {
        let target = &channel["target"];
        let Some(node) = lenient::<u32>(&target["node"]) else { return Ok(None) };
        let morph_targets =
            self.nodes.get(node as usize).ok_or_else(|| refuse("its node does not exist"))?.morph_weights.len();
        let sampler = &samplers[lenient(&channel["sampler"]).unwrap_or(usize::MAX)];
        let (Some(input), Some(output)) = (lenient(&sampler["input"]), lenient(&sampler["output"])) else {
            return Err(refuse("it has no sampler with an input and an output"));
        };
        let (interpolation, values_per_key) = match sampler["interpolation"].as_str() {
            None | Some("LINEAR") => (Interpolation::Linear, 1),
            Some("STEP") => (Interpolation::Step, 1),
            Some("CUBICSPLINE") => (Interpolation::CubicSpline, 3),
            Some(_) => return Err(refuse("its interpolation is unknown")),
        };
        let times = self.times(input)?;
        let count = times.len() * values_per_key;
        let values = match target["path"].as_str() {
            Some("translation") => KeyValues::Translation(self.values(output, count, space::vector)?),
            Some("rotation") => KeyValues::Rotation(self.values(output, count, space::rotation)?),
            Some("scale") => KeyValues::Scale(self.values(output, count, Vec3::from_array)?),
            Some("weights") if morph_targets > 0 => {
                KeyValues::MorphWeights(self.values(output, count.saturating_mul(morph_targets), |[it]| it)?)
            }
            _ => return Ok(None),
        };
        Ok(Some(Channel { node, interpolation, times, values }))
    }

    fn times(&mut self, accessor: Index<Accessor>) -> Result<Arc<[f32]>> {
        let unknown = match self.times.entry(accessor) {
            Entry::Occupied(known) => return Ok(known.get().clone()),
            Entry::Vacant(unknown) => unknown,
        };
        let times = self.reader.read::<1>(accessor)?.into_flattened();
        if times.is_empty() || !times.is_sorted() || !times.iter().all(|time| time.is_finite()) {
            return Err(malformed_accessor(accessor, "its times are missing, out of order or not finite"));
        }
        self.reader.budget.keep(&times)?;
        Ok(unknown.insert(times.into()).clone())
    }

    fn values<T, const N: usize>(
        &mut self,
        accessor: Index<Accessor>,
        count: usize,
        convert: impl Fn([f32; N]) -> T,
    ) -> Result<Box<[T]>> {
        let values = self.reader.read(accessor)?;
        if values.len() != count {
            return Err(malformed_accessor(accessor, "its number of values does not match its number of times"));
        }
        if !values.as_flattened().iter().all(|value| value.is_finite()) {
            return Err(malformed_accessor(accessor, "it has a value that is not finite"));
        }
        self.reader.budget.keep(&values)?;
        Ok(values.into_iter().map(convert).collect())
    }
}
