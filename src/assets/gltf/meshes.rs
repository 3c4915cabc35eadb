use std::collections::hash_map::{Entry, HashMap};
use std::sync::{Arc, OnceLock};

use glam::Vec3;
use gltf::json::buffer::View;
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked;
use gltf::json::{Accessor, Index};

use super::accessors::{AccessorReader, Attribute, malformed_accessor};
use super::compression::DracoPrimitive;
use super::document::Document;
use super::render_data::RenderAttributes;
use super::topology::{Renumbering, UsedVertices, clockwise_triangles, triangle_count};
use super::{Result, skins, space};
use crate::assets::{MeshPrimitive, MorphTarget};
use crate::bvh::MeshTree;
use crate::math::Aabb;

/// Reads primitives. Those that differ only in their material share their arrays.
#[derive(Default)]
pub(super) struct PrimitiveReader {
    positions: HashMap<Attribute, Arc<[Vec3]>>,
    geometries: HashMap<GeometryKey, Geometry>,
    renumbering: Renumbering,
    /// Whether an index named a vertex that does not exist.
    pub has_bad_indices: bool,
}

#[derive(PartialEq, Eq, Hash)]
struct GeometryKey {
    positions: Attribute,
    indices: Option<Index<Accessor>>,
    draco: Option<Index<View>>,
    mode: u32,
}

#[derive(Clone)]
struct Geometry {
    positions: Arc<[Vec3]>,
    /// `None` for points and lines.
    triangles: Option<Arc<[[u32; 3]]>>,
    bounds: Option<Aabb>,
    used: UsedVertices,
    tree: Arc<OnceLock<MeshTree>>,
}

impl PrimitiveReader {
    /// Morph targets are read apart, since a fault in them may not matter.
    pub fn read(
        &mut self,
        document: &Document,
        reader: &mut AccessorReader,
        primitive: &Primitive,
        has_skin: bool,
    ) -> Result<MeshPrimitive> {
        let Some(positions) = Attribute::of(primitive, Semantic::Positions)? else {
            return Ok(MeshPrimitive::default());
        };
        let joints = if has_skin { Attribute::of(primitive, Semantic::Joints(0))? } else { None };
        if joints.is_none()
            && primitive.targets.is_none()
            && let Some(corners) = reader.stated_corners(positions)?
        {
            let corners = corners.map(space::vector);
            return Ok(MeshPrimitive {
                positions: corners.into(),
                bounds: Aabb::around(&corners),
                ..Default::default()
            });
        }
        let Geometry { positions, triangles, bounds, used, tree } = self.geometry(reader, primitive, positions)?;
        let influences = joints.map(|joints| skins::read_influences(reader, primitive, joints, &used)).transpose()?;
        let material = primitive.material.map(|index| index.value());
        Ok(MeshPrimitive {
            positions,
            is_points_or_lines: triangles.is_none(),
            triangles: triangles.unwrap_or_default(),
            bounds,
            influences: influences.unwrap_or_default(),
            morph_targets: Box::default(),
            material: material.filter(|&index| document.materials.get(index).is_some()).map(|index| index as u32),
            render_attributes: RenderAttributes::new(primitive, used),
            tree,
        })
    }

    fn geometry(
        &mut self,
        reader: &mut AccessorReader,
        primitive: &Primitive,
        positions: Attribute,
    ) -> Result<Geometry> {
        let draco = DracoPrimitive::of(primitive)?.map(|draco| draco.view);
        let mode = match primitive.mode {
            // Draco gives a list, whatever the primitive was made from.
            Checked::Valid(Mode::TriangleStrip) if draco.is_some() => Mode::Triangles,
            Checked::Valid(mode) => mode,
            Checked::Invalid => Mode::Points,
        };
        let key = GeometryKey { positions, indices: primitive.indices, draco, mode: mode.as_gl_enum() };
        if let Some(known) = self.geometries.get(&key) {
            return Ok(known.clone());
        }
        let stored = match self.positions.entry(positions) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => {
                let stored = unknown.insert(reader.read(positions)?.into_iter().map(space::vector).collect());
                reader.budget.keep(stored)?;
                stored
            }
        };
        let (indices, used) = match reader.read_indices(primitive)? {
            Some(mut indices) => {
                self.has_bad_indices |= indices.iter().max().is_some_and(|&last| last as usize >= stored.len());
                let used = self.renumbering.compact(&mut indices, stored.len());
                (indices, used)
            }
            None => {
                reader.budget.spend(stored.len())?;
                ((0..stored.len() as u32).collect(), UsedVertices { stored: stored.len(), indices: None })
            }
        };
        let positions = match &used.indices {
            Some(indices) => {
                let positions: Arc<[_]> = indices.iter().map(|&index| stored[index as usize]).collect();
                reader.budget.keep(&positions)?;
                reader.budget.keep(indices)?;
                positions
            }
            None => stored.clone(),
        };
        // A strip's triangles take three times the memory of its indices, so they are counted before they are made.
        reader.budget.keep_bytes(triangle_count(mode, indices.len()) * size_of::<[u32; 3]>())?;
        let mut triangles = clockwise_triangles(mode, &indices);
        if let Some(triangles) = triangles.as_mut().filter(|_| self.has_bad_indices) {
            triangles.retain(|triangle| triangle.iter().all(|&index| (index as usize) < positions.len()));
        }
        let (bounds, triangles) = (Aabb::around(&positions), triangles.map(Arc::from));
        let geometry = Geometry { bounds, positions, triangles, used, tree: Arc::default() };
        self.geometries.insert(key, geometry.clone());
        Ok(geometry)
    }
}

pub(super) fn read_morph_targets(
    reader: &mut AccessorReader,
    primitive: &Primitive,
    used: &UsedVertices,
) -> Result<Box<[MorphTarget]>> {
    let read = |accessor: Option<Index<Accessor>>| {
        let Some(accessor) = accessor else { return Ok(MorphTarget::default()) };
        let cause = "a morph target and its primitive have different numbers of vertices";
        let offsets = used.select(reader.read(accessor)?).ok_or_else(|| malformed_accessor(accessor, cause))?;
        let moved = (0..).zip(offsets).filter(|&(_, offset)| offset != [0.0; 3]);
        let (vertices, offsets): (Vec<u32>, Vec<_>) = moved.map(|(n, offset)| (n, space::vector(offset))).unzip();
        reader.budget.keep(&vertices)?;
        reader.budget.keep(&offsets)?;
        Ok(MorphTarget { vertices: vertices.into(), offsets: offsets.into() })
    };
    let targets: Box<[_]> =
        primitive.targets.iter().flatten().map(|it| it.positions).map(read).collect::<Result<_>>()?;
    reader.budget.keep(&targets)?;
    Ok(targets)
}
