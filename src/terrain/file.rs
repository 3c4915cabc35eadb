//! Terrain described in TOML. The presets are such files too.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;

use super::error::within;
use super::settings::MAX_FADE_SECONDS;
use super::{
    HeightLayer, HeightRange, HeightSource, Heightmap, Mixed, Noise, NoiseKind, NoiseSettings, Points, Shape,
    TerrainError, TerrainSettings,
};
use crate::assets::as_text;
use crate::simd::Simd;

const MAX_FILE_BYTES: u64 = 1 << 20;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Description {
    shape: ShapeName,
    size: Option<f64>,
    radius: Option<f64>,
    #[serde(alias = "center")]
    centre: Option<[f64; 3]>,
    grid: Option<usize>,
    max_level: Option<u8>,
    detail: Option<f64>,
    fade: Option<f64>,
    layer: Option<u8>,
    memory_mib: Option<u32>,
    collision_level: Option<u8>,
    level_under_scenes: Option<bool>,
    blend: Option<f64>,
    #[serde(default)]
    zero_at_middle: bool,
    #[serde(default)]
    heights: Vec<LayerDescription>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum ShapeName {
    Flat,
    Planet,
}

/// The keys of every kind in one struct, since serde's tagged enums lose the line of an error.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LayerDescription {
    kind: Kind,
    above: Option<[f32; 2]>,
    height: Option<f32>,
    seed: Option<u32>,
    wavelength: Option<f64>,
    octaves: Option<u8>,
    gain: Option<f32>,
    file: Option<PathBuf>,
    range: Option<[f32; 2]>,
    size: Option<[u32; 2]>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Fractal,
    Ridged,
    Constant,
    Raw,
    Png,
}

impl TerrainSettings {
    /// The preset `flat`: 131 km of plains, hills and ranges, with ground level at the origin.
    pub fn flat() -> Self {
        Self::preset(include_str!("presets/flat.toml"))
    }

    /// The preset `planet`: of the Earth's size, with peaks under 8 km and ground level at the origin.
    pub fn planet() -> Self {
        Self::preset(include_str!("presets/planet.toml"))
    }

    /// The preset `flat` or `planet`, or else the TOML file of that name, as a command line takes them.
    pub fn preset_or_file(name: impl AsRef<Path>) -> Result<Self, TerrainError> {
        match name.as_ref().to_str() {
            Some(name) if name.eq_ignore_ascii_case("flat") => Ok(Self::flat()),
            Some(name) if name.eq_ignore_ascii_case("planet") => Ok(Self::planet()),
            _ => Self::load(&name).map_err(|error| match error {
                TerrainError::File { path, cause } if !name.as_ref().exists() => {
                    TerrainError::File { path, cause: format!("{cause}; the presets are `flat` and `planet`") }
                }
                _ => error,
            }),
        }
    }

    /// Reads a TOML file, and opens the heightmaps that it names, relative to its own folder.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, TerrainError> {
        Self::from_toml(&read_text(path.as_ref())?, path)
    }

    /// Like [`load`](Self::load), for text that is already in memory. `path` names it in errors, and gives its folder.
    pub fn from_toml(text: &str, path: impl AsRef<Path>) -> Result<Self, TerrainError> {
        let path = path.as_ref();
        let description: Description =
            toml::from_str(text).map_err(|error| TerrainError::file(path, in_one_line(text, &error)))?;
        description.build(path).map_err(|error| match error {
            TerrainError::File { .. } => error,
            _ => TerrainError::file(path, error),
        })
    }

    /// The heightmaps that a TOML file names. A preset has none, and nor has a file that cannot be read.
    pub fn heightmap_paths(path: impl AsRef<Path>) -> Vec<PathBuf> {
        let (path, text) = (path.as_ref(), read_text(path.as_ref()).unwrap_or_default());
        let layers = toml::from_str::<Description>(&text).map(|description| description.heights).unwrap_or_default();
        layers.into_iter().filter_map(|layer| Some(path.parent()?.join(layer.file?))).collect()
    }

    fn preset(text: &str) -> Self {
        Self::from_toml(text, "preset").expect("the presets are tested")
    }
}

/// Opens only plain files, because opening a pipe would hang.
pub(super) fn open(path: &Path) -> io::Result<File> {
    if path.metadata()?.is_file() { File::open(path) } else { Err(io::Error::other("it is not a plain file")) }
}

/// Formats a TOML error. The `toml` crate's own message prints the whole line, however long, and hides no-break spaces.
fn in_one_line(text: &str, error: &toml::de::Error) -> String {
    let message: String = error.message().chars().take(400).collect();
    let Some(span) = error.span().filter(|span| span.end > 0) else { return message };
    let before = &text[..text.floor_char_boundary(span.start)];
    let line = text[before.rfind('\n').map_or(0, |end| end + 1)..].lines().next().unwrap_or_default();
    let start: String = line.trim_ascii().chars().take(40).collect();
    format!("line {}, which begins {start:?}: {message}", before.matches('\n').count() + 1)
}

fn required<T>(name: &'static str, value: Option<T>) -> Result<T, TerrainError> {
    value.ok_or_else(|| TerrainError::setting(name, "missing", "given"))
}

fn read_text(path: &Path) -> Result<String, TerrainError> {
    let mut bytes = Vec::new();
    let read = open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|error| TerrainError::file(path, error))? as u64 > MAX_FILE_BYTES {
        return Err(TerrainError::file(path, "it is over 1 MiB"));
    }
    Ok(as_text(&bytes).map_err(|cause| TerrainError::file(path, cause))?.to_owned())
}

impl Description {
    fn build(self, path: &Path) -> Result<TerrainSettings, TerrainError> {
        let shape = match (self.shape, self.size, self.radius) {
            (ShapeName::Flat, size, None) => Shape::Flat { size: required("size", size)? },
            (ShapeName::Planet, None, radius) => Shape::Planet { radius: required("radius", radius)? },
            (ShapeName::Flat, ..) => return Err(TerrainError::setting("radius", "given", "left out of flat terrain")),
            (ShapeName::Planet, ..) => return Err(TerrainError::setting("size", "given", "left out of a planet")),
        };
        let folder = path.parent().unwrap_or(Path::new(""));
        let build = |(layer, number): (LayerDescription, usize)| {
            layer
                .build(shape, folder)
                .and_then(|layer| layer.check(number == 1).map(|()| layer))
                .map_err(|error| TerrainError::file(path, format_args!("[[heights]] {number}: {error}")))
        };
        within("the number of [[heights]]", self.heights.len(), 0..=Mixed::MAX_LAYERS - 1)?;
        let mut layers = self.heights.into_iter().zip(1..).map(build).collect::<Result<Vec<_>, _>>()?;

        let mut it = TerrainSettings::new(shape, Mixed::new(layers.clone())?);
        it.centre = self.centre.map_or(it.centre, Into::into);
        it.grid = self.grid.map_or(Ok(it.grid), TryInto::try_into)?;
        (it.max_level, it.collision_level) = (self.max_level, self.collision_level);
        it.detail = self.detail.unwrap_or(it.detail);
        it.layer = self.layer.unwrap_or(it.layer);
        it.memory_mib = self.memory_mib.unwrap_or(it.memory_mib);
        it.level_under_scenes = self.level_under_scenes.unwrap_or(it.level_under_scenes);
        it.blend = self.blend.unwrap_or(it.blend);
        if let Some(seconds) = self.fade {
            within("fade", seconds, 0.0..=MAX_FADE_SECONDS)?;
            it.fade = Duration::from_secs_f64(seconds);
        }
        it.check()?;
        if self.zero_at_middle {
            layers.push(HeightLayer::new(-height_at_middle(shape, &*it.heights)));
            it.heights = Arc::new(Mixed::new(layers)?);
        }
        it.check().map(|()| it)
    }
}

fn height_at_middle(shape: Shape, source: &dyn HeightSource) -> f32 {
    let (middle, mut height) = (shape.point(0, 0.0, 0.0), [0.0]);
    source.heights(
        &Points { shape, simd: Simd::portable(), x: &[middle.x], y: &[middle.y], z: &[middle.z] },
        &mut height,
    );
    height[0]
}

impl LayerDescription {
    /// Each kind takes the keys that it uses, so any key that is left does not belong to this kind.
    fn build(mut self, shape: Shape, folder: &Path) -> Result<HeightLayer, TerrainError> {
        let layer = match self.kind {
            Kind::Fractal => HeightLayer::new(self.take_noise(NoiseKind::Fractal)?),
            Kind::Ridged => HeightLayer::new(self.take_noise(NoiseKind::Ridged)?),
            Kind::Constant => {
                let height = required("height", self.height.take())?;
                height.range().check().map(|()| HeightLayer::new(height))?
            }
            Kind::Raw | Kind::Png => HeightLayer::new(self.take_heightmap(shape, folder)?),
        };
        let left = [
            self.height.map(|_| "height"),
            self.seed.map(|_| "seed"),
            self.wavelength.map(|_| "wavelength"),
            self.octaves.map(|_| "octaves"),
            self.gain.map(|_| "gain"),
            self.file.map(|_| "file"),
            self.range.map(|_| "range"),
            self.size.map(|_| "size"),
        ];
        match (left.into_iter().flatten().next(), self.above) {
            (Some(key), _) => Err(TerrainError::setting(key, "given", "left out of this kind")),
            (None, Some([start, full])) => Ok(layer.above(start, full)),
            (None, None) => Ok(layer),
        }
    }

    fn take_noise(&mut self, kind: NoiseKind) -> Result<Noise, TerrainError> {
        let default = NoiseSettings::default();
        Noise::new(NoiseSettings {
            kind,
            seed: self.seed.take().unwrap_or(default.seed),
            wavelength: required("wavelength", self.wavelength.take())?,
            octaves: self.octaves.take().unwrap_or(default.octaves),
            gain: self.gain.take().unwrap_or(default.gain),
            height: required("height", self.height.take())?,
        })
    }

    fn take_heightmap(&mut self, shape: Shape, folder: &Path) -> Result<Heightmap, TerrainError> {
        let (path, [min, max]) =
            (folder.join(required("file", self.file.take())?), required("range", self.range.take())?);
        match self.kind {
            Kind::Png => Heightmap::open_png(path, HeightRange { min, max }),
            // A planet's map is usually 2:1, and in 8 or 32 bits that has the bytes of a 16-bit square.
            _ if self.size.is_none() && matches!(shape, Shape::Planet { .. }) => {
                Err(TerrainError::setting("size", "missing", "given as [columns, rows] for a raw map on a planet"))
            }
            _ => Heightmap::open_raw(path, self.size.take(), HeightRange { min, max }),
        }
    }
}
