use std::sync::Arc;

use glam::{Affine3A, DMat3, DVec3, Mat3, Mat3A, Vec3, Vec3A};

use super::{Convex, Layers, Solid};
use crate::assets::Body;
use crate::bvh::Extent;
use crate::protocol::Entity;

/// A collider that reaches farther than this from its scene's origin, in metres, is off.
const MAX_COORDINATE: f32 = 1e7;
/// The thickness, in metres, of a collider that a scale of zero has flattened.
const MIN_THICKNESS: f64 = 1e-4;
const PLANE_THICKNESS: f32 = 0.01;

#[derive(Clone, Debug)]
pub(crate) enum Shape {
    Box,
    /// A thin box.
    Plane,
    Sphere,
    Cylinder {
        top: f32,
        bottom: f32,
    },
    Mesh(Arc<Body>),
}

/// A shape under a matrix. All that a ray reads is in its first cache line.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
pub(crate) struct Instance {
    inverse: Mat3,
    translation: Vec3,
    pub shape: Shape,
    axes: Mat3,
    pub entity: Entity,
    pub layers: Layers,
    /// One more than the index of the entity's next instance, or 0.
    pub(super) next: u32,
    /// Whether its matrix is one that it can collide under.
    pub(super) is_placed: bool,
}

impl Instance {
    pub fn new(entity: Entity, shape: Shape, layers: Layers) -> Self {
        let (inverse, translation, axes) = Default::default();
        Self { inverse, translation, shape, axes, entity, layers, next: 0, is_placed: false }
    }

    /// Sets its matrix, and returns its box. It has none if the matrix is not finite, or leaves it no area.
    #[inline]
    pub(super) fn place(&mut self, matrix: Affine3A) -> Option<Extent> {
        self.is_placed = false;
        let mut axes = matrix.matrix3;
        let mut local = Extent::around(Vec3A::ZERO, Vec3A::splat(0.5));
        match &self.shape {
            Shape::Box => {}
            Shape::Plane => axes.z_axis *= PLANE_THICKNESS,
            // The official client cannot squash a sphere.
            Shape::Sphere if axes.is_finite() => {
                axes = Mat3A::from_diagonal(Vec3::splat(squared_lengths(&axes).max_element().sqrt()));
            }
            Shape::Sphere => return None,
            Shape::Cylinder { top, bottom } => {
                local = Extent::around(Vec3A::ZERO, Vec3A::splat(top.max(*bottom)).with_y(0.5));
            }
            Shape::Mesh(body) => local = body.extent,
        }
        let determinant = axes.determinant();
        let is_regular = determinant * determinant > (1e-9 * squared_lengths(&axes).element_product()).max(1e-30);
        let (axes, inverse) = if is_regular { (axes, axes.inverse()) } else { regularise(axes)? };
        let extent = Extent::around(matrix.translation + axes * local.centre(), axes.abs() * local.half());
        let is_near = (extent.centre().abs() + extent.half()).cmple(Vec3A::splat(MAX_COORDINATE)).all();
        (self.inverse, self.translation, self.axes) = (inverse.into(), matrix.translation.into(), axes.into());
        self.is_placed = is_near && inverse.is_finite();
        self.is_placed.then_some(extent)
    }

    #[inline(always)]
    pub fn matrix(&self) -> Affine3A {
        Affine3A::from_mat3_translation(self.axes, self.translation)
    }

    #[inline(always)]
    pub(super) fn inverse(&self) -> Mat3A {
        self.inverse.into()
    }

    #[inline(always)]
    pub(super) fn translation(&self) -> Vec3A {
        self.translation.into()
    }

    /// The primitive in the scene's coordinates. For a mesh, see [`triangle`](Self::triangle).
    #[inline]
    pub fn solid(&self) -> Solid {
        let matrix = self.matrix().as_daffine3();
        match self.shape {
            Shape::Sphere => Solid { radius: 0.5 * matrix.x_axis.x, ..Solid::point(matrix.translation) },
            Shape::Cylinder { top, bottom } => {
                Solid::sharp(Convex::Cylinder { matrix, top: top.into(), bottom: bottom.into() })
            }
            _ => Solid::sharp(Convex::Box(matrix)),
        }
    }

    /// A convex shape that holds it.
    pub fn hull(&self) -> Solid {
        let Shape::Mesh(body) = &self.shape else { return self.solid() };
        let (centre, size) = (body.extent.centre().into(), (body.extent.half() * 2.0).into());
        let cube_to_box = Affine3A::from_mat3_translation(Mat3::from_diagonal(size), centre);
        Solid::sharp(Convex::Box(self.matrix().as_daffine3() * cube_to_box.as_daffine3()))
    }

    /// One of its mesh's triangles in the scene's coordinates, still clockwise from the front.
    pub(super) fn triangle(&self, [a, b, c]: [Vec3A; 3]) -> Solid {
        let matrix = self.matrix().as_daffine3();
        let corners = if matrix.matrix3.determinant() < 0.0 { [a, c, b] } else { [a, b, c] };
        Solid::sharp(Convex::Triangle(corners.map(|corner| matrix.transform_point3(corner.as_dvec3()))))
    }
}

#[inline(always)]
fn squared_lengths(axes: &Mat3A) -> Vec3A {
    Vec3A::new(axes.x_axis.length_squared(), axes.y_axis.length_squared(), axes.z_axis.length_squared())
}

/// Inverts axes that are tiny, huge or flat. Scenes do make floors and walls with a scale of zero, and those get a little
/// thickness.
#[cold]
fn regularise(axes: Mat3A) -> Option<(Mat3A, Mat3A)> {
    let crosses = |m: DMat3| [m.y_axis.cross(m.z_axis), m.z_axis.cross(m.x_axis), m.x_axis.cross(m.y_axis)];
    let longest = |all: [DVec3; 3]| all.into_iter().reduce(|a, b| if b.length() > a.length() { b } else { a });
    let mut axes = axes.as_dmat3();
    let lengths = axes.x_axis.length() * axes.y_axis.length() * axes.z_axis.length();
    if axes.determinant().abs() <= 1e-4 * lengths {
        // The axes take `lost` to nothing, and take nothing to `normal`.
        let normal = longest(crosses(axes))?.try_normalize()?;
        let lost = longest(crosses(axes.transpose()))?.try_normalize()?;
        let outer = DMat3::from_cols(normal * lost.x, normal * lost.y, normal * lost.z);
        let sign = if axes.determinant() < 0.0 { -1.0 } else { 1.0 };
        let thickened = [1.0, -1.0].map(|side| axes + outer * (side * MIN_THICKNESS));
        axes = thickened[usize::from(sign * thickened[1].determinant() > sign * thickened[0].determinant())];
    }
    Some((axes.as_mat3().into(), axes.inverse().as_mat3().into()))
}
