//! Terrain described in TOML. The presets are such files too.

mod layer;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;

use self::layer::LayerDescription;
use super::error::within;
use super::settings::{DETAIL, MAX_FADE_SECONDS};
use super::{Edits, HeightLayer, HeightSource, Mixed, Points, Shape, TerrainError, TerrainSettings};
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
    pixel_error: Option<f64>,
    detail: Option<f64>,
    fade: Option<f64>,
    layer: Option<u8>,
    memory_mib: Option<u32>,
    collision_level: Option<u8>,
    level_under_scenes: Option<bool>,
    blend: Option<f64>,
    sea_level: Option<f64>,
    edits: Option<PathBuf>,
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

impl TerrainSettings {
    /// The preset `flat`: 131 km of plains, hills and ranges, with ground level at the origin.
    pub fn flat() -> Self {
        Self::preset(include_str!("../presets/flat.toml"))
    }

    /// The preset `planet`: of the Earth's size, with peaks under 8 km and ground level at the origin.
    pub fn planet() -> Self {
        Self::preset(include_str!("../presets/planet.toml"))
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
        description.build(path).map_err(|error| error.in_file(path))
    }

    /// The heightmaps and edits that a TOML file names. A preset has none, and nor has a file that cannot be read.
    pub fn heightmap_paths(path: impl AsRef<Path>) -> Vec<PathBuf> {
        let (path, text) = (path.as_ref(), read_text(path.as_ref()).unwrap_or_default());
        let Ok(Description { heights, edits, .. }) = toml::from_str(&text) else { return Vec::new() };
        let files = heights.into_iter().flat_map(LayerDescription::into_paths).chain(edits);
        files.filter_map(|file| Some(path.parent()?.join(file))).collect()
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
        it.moves_to_scenes = self.centre.is_none() && !self.zero_at_middle;
        it.pixel_error = self.pixel_error.unwrap_or(it.pixel_error);
        if let Some(detail) = self.detail {
            within("detail", detail, DETAIL)?;
            it.detail = detail;
        }
        if self.detail.is_some() && self.pixel_error.is_some() {
            return Err(TerrainError::setting("pixel_error", "given", "left out of a file that sets `detail`"));
        }
        if let Some(file) = self.edits {
            it.edits = Edits::load(folder.join(file))?;
        }
        it.layer = self.layer.unwrap_or(it.layer);
        it.memory_mib = self.memory_mib.unwrap_or(it.memory_mib);
        it.level_under_scenes = self.level_under_scenes.unwrap_or(it.level_under_scenes);
        it.blend = self.blend.unwrap_or(it.blend);
        it.sea_level = self.sea_level;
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
