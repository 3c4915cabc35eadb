use prost::Message as _;

use super::pb::{self, pb_mesh_collider as collider, pb_mesh_renderer as renderer};

/// A built-in shape, a metre across and centred on its entity.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Primitive {
    /// A cube.
    Box,
    /// A sphere.
    Sphere,
    /// A cylinder along Y, or a cone where a radius is 0.
    Cylinder {
        /// The radius at Y = 0.5.
        top: f32,
        /// The radius at Y = -0.5.
        bottom: f32,
    },
    /// A square in X and Y.
    Plane,
}

// The renderer and the collider spell the same four shapes in separate messages.
macro_rules! conversions {
    ($module:ident) => {
        impl From<&$module::Mesh> for Primitive {
            fn from(mesh: &$module::Mesh) -> Self {
                match mesh {
                    $module::Mesh::Box(_) => Self::Box,
                    $module::Mesh::Sphere(_) => Self::Sphere,
                    $module::Mesh::Plane(_) => Self::Plane,
                    $module::Mesh::Cylinder(radii) => Self::Cylinder {
                        top: radii.radius_top.unwrap_or(0.5),
                        bottom: radii.radius_bottom.unwrap_or(0.5),
                    },
                }
            }
        }

        impl From<Primitive> for $module::Mesh {
            fn from(primitive: Primitive) -> Self {
                match primitive {
                    Primitive::Box => Self::Box(Default::default()),
                    Primitive::Sphere => Self::Sphere($module::SphereMesh {}),
                    Primitive::Plane => Self::Plane(Default::default()),
                    Primitive::Cylinder { top, bottom } => {
                        Self::Cylinder($module::CylinderMesh { radius_top: Some(top), radius_bottom: Some(bottom) })
                    }
                }
            }
        }
    };
}

conversions!(renderer);
conversions!(collider);

impl Primitive {
    /// The data of a `MeshRenderer` with this shape.
    pub fn to_mesh_renderer(self) -> Vec<u8> {
        pb::PbMeshRenderer { mesh: Some(self.into()) }.encode_to_vec()
    }

    /// The data of a `MeshCollider` with this shape, on the default layers.
    pub fn to_mesh_collider(self) -> Vec<u8> {
        pb::PbMeshCollider { collision_mask: None, mesh: Some(self.into()) }.encode_to_vec()
    }
}
