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
    pub sky: Vec<u32>,
}

impl Shaders {
    pub fn new(own_terrain: Option<&str>) -> Result<Self> {
        let terrain = own_terrain.map(compile::terrain).transpose().map_err(RenderError::Shader)?;
        Ok(Self { terrain: terrain.unwrap_or_else(|| built!("terrain")), mesh: built!("mesh"), sky: built!("sky") })
    }
}
