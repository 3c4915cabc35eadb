use bytemuck::{Pod, Zeroable};

/// A point light or a spot light. It casts no shadow, and lights only some of the ground around it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Light {
    /// Its position, relative to the camera.
    pub position: [f32; 3],
    /// It fades to nothing at this distance.
    pub range: f32,
    /// The linear colour of a white surface that faces it from 1 m away.
    pub color: [f32; 3],
    /// The cosine of a ray's angle from `direction`, times this and plus `cone_offset`, is 0 at the edge of the cone
    /// and 1 where the light is full. A point light has 0.
    pub cone_scale: f32,
    /// The axis of its cone, of unit length.
    pub direction: [f32; 3],
    /// See `cone_scale`. A point light has 1.
    pub cone_offset: f32,
    /// The X and the Z of the south-west corner of 8 by 8 squares of 16 m, relative to the camera.
    pub corner: [f32; 2],
    /// A bit for each of those squares that it lights, row by row.
    pub squares: [u32; 2],
}

impl Light {
    /// How many of a list's lights are drawn.
    pub const MAX: usize = 32;
}
