use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use glam::DVec3;

use super::error::within;
use super::heights::MAX_HEIGHT;
use super::{Edits, Grid, HeightSource, Shape, TerrainError};

/// Deeper than this, a vertex's place on a face would not fit in 32 bits.
pub(super) const MAX_LEVEL: u8 = 24;
const MAX_COORDINATE: f64 = 1e12;
pub(super) const DETAIL: std::ops::RangeInclusive<f64> = 0.25..=16.0;
pub(super) const MAX_FADE_SECONDS: f64 = 60.0;
/// The budget must hold the roots, and have room for a few splits and collision meshes.
const MIN_MESHES: usize = 32;

/// The description of a terrain. Start from a preset, a file or [`TerrainSettings::new`], and change what you need.
#[derive(Clone)]
#[non_exhaustive]
pub struct TerrainSettings {
    /// Whether the terrain is flat or a planet, and its size.
    pub shape: Shape,
    /// The middle of the square or of the sphere, in the world.
    pub centre: DVec3,
    /// Whether the terrain is moved up or down, so that its land meets the first scenes that are on it. A terrain whose
    /// `centre` has been changed from the default is never moved.
    pub moves_to_scenes: bool,
    /// The source of the terrain's heights.
    pub heights: Arc<dyn HeightSource>,
    /// What has been raised and lowered, on top of those heights.
    pub edits: Edits,
    /// The number of vertices in each node.
    pub grid: Grid,
    /// The deepest level, up to 24. With `None` it is the first that has under a metre between vertices.
    pub max_level: Option<u8>,
    /// A node splits when its error would cover more than this many pixels on the screen.
    pub pixel_error: f64,
    /// Unless this is 0, a node splits when the camera is within this many of its widths, whatever its error.
    pub detail: f64,
    /// How long a split or a merge takes to fade. Zero turns fades off.
    pub fade: Duration,
    /// The render layer, from 0 to 31.
    pub layer: u8,
    /// The memory budget for mesh vertices, in MiB.
    pub memory_mib: u32,
    /// The level of its collision meshes. With `None` it is the deepest.
    pub collision_level: Option<u8>,
    /// Whether its ground is made level with y = 0 under scenes.
    pub level_under_scenes: bool,
    /// The distance over which level ground blends into the land, in metres.
    pub blend: f64,
    /// The height up to which water is drawn, or `None` for no sea. Rays and collision ignore it.
    pub sea_level: Option<f64>,
}

impl TerrainSettings {
    /// The defaults. Height 0 is at the world's origin, so a planet's centre is one radius below it.
    pub fn new(shape: Shape, heights: impl HeightSource + 'static) -> Self {
        Self {
            shape,
            centre: shape.default_centre(),
            moves_to_scenes: true,
            edits: Edits::default(),
            heights: Arc::new(heights),
            grid: Grid::default(),
            max_level: None,
            pixel_error: 2.0,
            detail: 0.0,
            fade: Duration::from_secs(3),
            layer: 0,
            memory_mib: 128,
            collision_level: None,
            level_under_scenes: true,
            blend: 96.0,
            sea_level: None,
        }
    }

    /// The deepest level: `max_level`, or its default.
    pub fn deepest_level(&self) -> u8 {
        self.max_level.unwrap_or_else(|| (0..MAX_LEVEL).find(|&level| self.spacing(level) < 1.0).unwrap_or(MAX_LEVEL))
    }

    /// The nominal distance between vertices at a level, in metres.
    pub fn spacing(&self, level: u8) -> f64 {
        self.shape.node_width(level) / self.grid.cells() as f64
    }

    /// How many meshes the budget holds.
    pub(super) fn mesh_capacity(&self) -> usize {
        ((u64::from(self.memory_mib) << 20) / self.grid.mesh_bytes() as u64) as usize
    }

    pub(super) fn check(&self) -> Result<(), TerrainError> {
        let range = self.heights.range();
        range.check()?;
        match self.shape {
            Shape::Flat { size } => within("size", size, 1.0..=1e8)?,
            Shape::Planet { radius } => {
                within("radius", radius, 1.0..=1e8)?;
                if f64::from(range.min) < -radius / 2.0 {
                    let rule = format_args!("at least twice the depth of the lowest height, {}", range.min);
                    return Err(TerrainError::setting("radius", radius, rule));
                }
            }
        }
        check_position("centre", self.centre)?;
        within("max_level", self.deepest_level(), 0..=MAX_LEVEL)?;
        within("collision_level", self.collision_level.unwrap_or(0), 0..=self.deepest_level())?;
        if self.detail != 0.0 {
            within("detail", self.detail, DETAIL)?;
        }
        within("pixel_error", self.pixel_error, 0.1..=1000.0)?;
        if let Some(shape) = self.edits.shape().filter(|&shape| shape != self.shape) {
            let rule = format_args!("made on this terrain's shape, {:?}", self.shape);
            return Err(TerrainError::setting("edits", format_args!("for {shape:?}"), rule));
        }
        within("fade", self.fade.as_secs_f64(), 0.0..=MAX_FADE_SECONDS)?;
        within("layer", self.layer, 0..=31)?;
        let lowest_sea = if let Shape::Planet { radius } = self.shape { -radius / 2.0 } else { -f64::from(MAX_HEIGHT) };
        within("sea_level", self.sea_level.unwrap_or(0.0), lowest_sea..=f64::from(MAX_HEIGHT))?;
        within("blend", self.blend, 1.0..=1024.0)?;
        within("memory_mib", self.memory_mib, (MIN_MESHES * self.grid.mesh_bytes()).div_ceil(1 << 20) as u32..=16_384)
    }
}

pub(super) fn check_position(name: &'static str, position: DVec3) -> Result<(), TerrainError> {
    if position.abs().cmple(DVec3::splat(MAX_COORDINATE)).all() {
        return Ok(());
    }
    Err(TerrainError::setting(name, position, "finite, and within 1e12 m of the origin"))
}

impl fmt::Debug for TerrainSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("TerrainSettings");
        fields.field("shape", &self.shape).field("centre", &self.centre).field("grid", &self.grid);
        fields.field("heights", &self.heights.range()).finish_non_exhaustive()
    }
}
