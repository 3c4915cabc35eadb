use std::collections::hash_map::{Entry, HashMap};
use std::sync::Arc;

use glam::Vec3;
use gltf::json::{Accessor, Index};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::accessors::{AccessorReader, malformed_accessor};
use super::document::{Document, as_whole_number};
use super::{Result, space};
use crate::assets::error::shortened;
use crate::assets::{Channel, Clip, Interpolation, KeyValues, ModelErrorKind, Node};

const MAX_CHANNELS: usize = 1 << 19;

/// A clip as the file states it.
#[derive(Default, Deserialize)]
#[serde(default)]
struct StatedClip {
    name: Option<String>,
    channels: Vec<StatedChannel>,
    samplers: Vec<StatedSampler>,
}

#[derive(Deserialize)]
struct StatedChannel {
    sampler: Whole,
    target: Target,
}

#[derive(Deserialize)]
struct Target {
    node: Option<Whole>,
    path: Property,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Property {
    Translation,
    Rotation,
    Scale,
    Weights,
    #[serde(other)]
    Unknown,
}

#[derive(Deserialize)]
struct StatedSampler {
    input: Whole,
    output: Whole,
    interpolation: Option<StatedInterpolation>,
}

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum StatedInterpolation {
    Linear,
    Step,
    CubicSpline,
}

/// An index, which glTF lets a file write as `3.0`.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
struct Whole(u32);

impl TryFrom<f64> for Whole {
    type Error = &'static str;

    fn try_from(number: f64) -> std::result::Result<Self, Self::Error> {
        as_whole_number(number).map(Self).ok_or("an index is not a whole number")
    }
}

struct ClipReader<'a, 'b> {
    nodes: &'a [Node],
    morph_errors: &'a [Option<ModelErrorKind>],
    /// How many the clips so far have.
    channels: usize,
    reader: &'a mut AccessorReader<'b>,
    /// Most channels of a clip share their times.
    times: HashMap<Index<Accessor>, Arc<[f32]>>,
}

/// `morph_errors` says for each mesh why its morph targets could not be read.
pub(super) fn read_all(
    document: &Document,
    nodes: &[Node],
    morph_errors: &[Option<ModelErrorKind>],
    reader: &mut AccessorReader,
) -> Result<Box<[Clip]>> {
    let mut reader = ClipReader { nodes, morph_errors, reader, times: HashMap::new(), channels: 0 };
    let read = |(index, json): (usize, &RawValue)| {
        let clip = serde_json::from_str::<StatedClip>(json.get());
        let clip = clip.map_err(|error| ModelErrorKind::malformed(format!("animations[{index}]"), error))?;
        let channels = reader.channels(&clip, index).map_err(|error| match (error, &clip.name) {
            (ModelErrorKind::Malformed { place, cause }, Some(name)) => {
                ModelErrorKind::Malformed { place: format!("clip \"{}\": {place}", shortened(name)), cause }
            }
            (ModelErrorKind::Malformed { place, cause }, None) => {
                ModelErrorKind::Malformed { place: format!("clip {index}: {place}"), cause }
            }
            (error, _) => error,
        })?;
        let duration = channels.iter().filter_map(|channel| channel.times.last().copied()).fold(0.0, f32::max);
        Ok(Clip { name: clip.name, duration, channels })
    };
    document.animations.iter().flatten().map(Box::as_ref).enumerate().map(read).collect()
}

impl ClipReader<'_, '_> {
    fn channels(&mut self, clip: &StatedClip, index: usize) -> Result<Box<[Channel]>> {
        self.channels += clip.channels.len();
        if self.channels > MAX_CHANNELS {
            return Err(ModelErrorKind::OverLimit { what: "channels in its clips", limit: MAX_CHANNELS });
        }
        let stated = clip.channels.iter().enumerate();
        let read = |(number, channel)| {
            let refuse = |cause| ModelErrorKind::malformed(format!("animations[{index}].channels[{number}]"), cause);
            self.channel(channel, &clip.samplers, refuse).transpose()
        };
        let channels: Box<[_]> = stated.filter_map(read).collect::<Result<_>>()?;
        self.reader.budget.keep(&channels)?;
        Ok(channels)
    }

    /// `None` for a channel that moves nothing, or whose target only an extension understands.
    fn channel(
        &mut self,
        channel: &StatedChannel,
        samplers: &[StatedSampler],
        refuse: impl Fn(&'static str) -> ModelErrorKind,
    ) -> Result<Option<Channel>> {
        let Some(Whole(node)) = channel.target.node else { return Ok(None) };
        let morph_targets =
            self.nodes.get(node as usize).ok_or_else(|| refuse("its node does not exist"))?.morph_weights.len();
        let sampler = samplers.get(channel.sampler.0 as usize).ok_or_else(|| refuse("its sampler does not exist"))?;
        let (input, output) = (Index::new(sampler.input.0), Index::new(sampler.output.0));
        let (interpolation, values_per_key) = match sampler.interpolation {
            None | Some(StatedInterpolation::Linear) => (Interpolation::Linear, 1),
            Some(StatedInterpolation::Step) => (Interpolation::Step, 1),
            Some(StatedInterpolation::CubicSpline) => (Interpolation::CubicSpline, 3),
        };
        let times = self.times(input)?;
        let count = times.len() * values_per_key;
        let values = match channel.target.path {
            Property::Translation => KeyValues::Translation(self.values(output, count, space::vector)?),
            Property::Rotation => KeyValues::Rotation(self.values(output, count, space::rotation)?),
            Property::Scale => KeyValues::Scale(self.values(output, count, Vec3::from_array)?),
            Property::Weights if morph_targets > 0 => {
                if let Some(error) =
                    self.nodes[node as usize].mesh.and_then(|it| self.morph_errors[it as usize].clone())
                {
                    return Err(error);
                }
                KeyValues::MorphWeights(self.values(output, count.saturating_mul(morph_targets), |[it]| it)?)
            }
            Property::Weights | Property::Unknown => return Ok(None),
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
