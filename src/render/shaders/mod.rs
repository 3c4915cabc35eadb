//! The shaders, as the build compiled them, and the user's own.

mod compile;

use super::RenderError;
use super::error::Result;

macro_rules! built {
    ($name:literal) => {
        bytemuck::pod_collect_to_vec(include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".spv")))
    };
}

pub(super) struct Shaders {
    pub terrain: Vec<u32>,
    pub mesh: Vec<u32>,
    pub cull: Vec<u32>,
    pub sky: Vec<u32>,
    /// Whether the terrain shader shows the sea. If it does not, nothing else may.
    pub shows_sea: bool,
}

impl Shaders {
    pub fn new(own_terrain: Option<&str>) -> Result<Self> {
        let terrain = own_terrain.map(compile::terrain).transpose().map_err(RenderError::Shader)?;
        Ok(Self {
            terrain: terrain.unwrap_or_else(|| built!("terrain")),
            mesh: built!("mesh"),
            cull: built!("cull"),
            sky: built!("sky"),
            shows_sea: own_terrain.is_none_or(|own| compile::tokens(own).any(|word| word == "through_sea_and_air")),
        })
    }
}
