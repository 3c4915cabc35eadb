use std::collections::hash_map::{Entry, HashMap};

use draco_core::DataType;
use gltf::json::accessor::ComponentType;
use gltf::json::accessor::sparse::Sparse;
use gltf::json::buffer::View;
use gltf::json::mesh::{Primitive, Semantic};
use gltf::json::validation::Checked;
use gltf::json::{Accessor, Index, Value};
use serde::Deserialize;

use super::allowance::Allowance;
use super::buffers::{Buffers, range};
use super::document::{Document, item};
use super::{Result, attribute, draco, meshopt};
use crate::assets::ModelErrorKind;

/// What a read costs at the least, so that reads of nothing are not free.
const LEAST_NUMBERS: usize = 8;

/// Reads numbers out of a model's buffers.
pub(super) struct Accessors<'a> {
    buffers: Buffers<'a>,
    /// Draco's meshes, by view.
    unpacked: HashMap<Index<View>, draco_core::Mesh>,
    requires_unknown_compression: bool,
}

/// An accessor, as a primitive uses it. Primitives packed by Draco may share one, and each has its own numbers for it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Column {
    pub accessor: Index<Accessor>,
    /// The view of the packed mesh, and the attribute's id in it.
    draco: Option<(Index<View>, u32)>,
}

impl Column {
    pub fn of(primitive: &Primitive, semantic: Semantic) -> Result<Option<Self>> {
        let draco = match draco::Packing::of(primitive)? {
            Some(packing) => packing.id(&semantic)?.map(|id| (packing.view, id)),
            None => None,
        };
        Ok(attribute(primitive, semantic).map(|accessor| Self { accessor, draco }))
    }
}

impl From<Index<Accessor>> for Column {
    fn from(accessor: Index<Accessor>) -> Self {
        Self { accessor, draco: None }
    }
}

/// Where a list of elements lies.
struct Source {
    view: Index<View>,
    offset: u64,
    count: usize,
    kind: ComponentType,
}

impl<'a> Accessors<'a> {
    pub fn new(buffers: Buffers<'a>) -> Self {
        let is_known = |name| name == draco::EXTENSION || meshopt::EXTENSIONS.contains(&name);
        let requires_unknown_compression =
            buffers.document.extensions_required.iter().any(|name| name.contains("compression") && !is_known(name));
        Self { buffers, unpacked: HashMap::new(), requires_unknown_compression }
    }

    pub fn document(&self) -> &'a Document {
        self.buffers.document
    }

    #[cfg(feature = "render")]
    pub fn into_buffers(self) -> Buffers<'a> {
        self.buffers
    }

    /// Points with the same box as these positions: the vertices if there are any, since `min` and `max` may be stale.
    pub fn outline(&mut self, column: Column) -> Result<Vec<[f32; 3]>> {
        let (accessor, kind) = self.describe::<3>(column.accessor)?;
        if column.draco.is_some() || accessor.buffer_view.is_some() || accessor.sparse.is_some() {
            return self.read(column);
        }
        let corner = |stated: &Option<Value>| {
            let corner = stated.as_ref().and_then(|stated| <[f32; 3]>::deserialize(stated).ok());
            let missing = || malformed(column.accessor, "it has neither vertices to read nor a min and max");
            corner.ok_or_else(missing).map(|corner| corner.map(|value| dequantise(value, kind, accessor.normalized)))
        };
        Ok(vec![corner(&accessor.min)?, corner(&accessor.max)?])
    }

    pub fn read<const N: usize>(&mut self, column: impl Into<Column>) -> Result<Vec<[f32; N]>> {
        let Column { accessor: index, draco } = column.into();
        let (accessor, kind) = self.describe::<N>(index)?;
        self.spend(LEAST_NUMBERS)?;
        let count = usize::try_from(accessor.count.0).unwrap_or(usize::MAX);
        let element = |bytes: &[u8]| -> [f32; N] {
            std::array::from_fn(|n| {
                dequantise(number(&bytes[n * kind.size()..], kind) as f32, kind, accessor.normalized)
            })
        };
        let mut elements = match (draco, accessor.buffer_view) {
            (Some((view, id)), _) => self.packed_elements(index, view, id)?,
            (None, Some(view)) => {
                let source = Source { view, offset: accessor.byte_offset.map_or(0, |offset| offset.0), count, kind };
                self.elements::<N>(index, source)?.map(element).collect()
            }
            (None, None) if self.requires_unknown_compression && accessor.sparse.is_none() => {
                return Err(ModelErrorKind::Compressed);
            }
            (None, None) => self.spend(count.saturating_mul(N)).map(|()| vec![[0.0; N]; count])?,
        };
        if let Some(Sparse { count, indices, values, .. }) = &accessor.sparse {
            let count = usize::try_from(count.0).unwrap_or(usize::MAX);
            let Checked::Valid(index_kind) = indices.component_type else {
                return Err(malformed(index, "its sparse indices have an unknown componentType"));
            };
            let source = Source { view: indices.buffer_view, offset: indices.byte_offset.0, count, kind: index_kind.0 };
            let places: Vec<_> = self.elements::<1>(index, source)?.map(|bytes| number(bytes, index_kind.0)).collect();
            let source = Source { view: values.buffer_view, offset: values.byte_offset.0, count, kind };
            for (place, bytes) in places.into_iter().zip(self.elements::<N>(index, source)?) {
                let replaced = elements.get_mut(place as usize);
                *replaced.ok_or_else(|| malformed(index, "a sparse index is past its end"))? = element(bytes);
            }
        }
        Ok(elements)
    }

    /// The triangles of a primitive that is packed by Draco.
    #[cfg(feature = "render")]
    pub fn packed_triangles(&mut self, primitive: &Primitive) -> Result<Option<Vec<[u32; 3]>>> {
        let Some(packing) = draco::Packing::of(primitive)? else { return Ok(None) };
        let (mesh, allowance) = self.packed_mesh(packing.view)?;
        allowance.spend(3 * mesh.num_faces())?;
        Ok(Some(mesh.faces().iter().map(|face| face.map(|point| point.0)).collect()))
    }

    /// Counts `numbers` against the model's allowance.
    pub fn spend(&mut self, numbers: usize) -> Result<()> {
        self.buffers.allowance.spend(numbers)
    }

    pub fn describe<const N: usize>(&self, index: Index<Accessor>) -> Result<(&'a Accessor, ComponentType)> {
        let accessor = item(&self.document().accessors, index, "accessors")?;
        match (accessor.type_, accessor.component_type) {
            (Checked::Valid(shape), Checked::Valid(kind)) if shape.multiplicity() == N => Ok((accessor, kind.0)),
            _ => Err(malformed(index, "its type or componentType does not suit its use")),
        }
    }

    /// The bytes of each element, which has `N` numbers.
    fn elements<const N: usize>(
        &mut self,
        index: Index<Accessor>,
        source: Source,
    ) -> Result<impl Iterator<Item = &[u8]>> {
        let view = item(&self.document().buffer_views, source.view, "bufferViews")?;
        let size = N * source.kind.size();
        let stride = view.byte_stride.map_or(size, |stride| stride.0.max(size));
        let length = (source.count as u64)
            .checked_sub(1)
            .map_or(0, |n| n.saturating_mul(stride as u64).saturating_add(size as u64));
        let (bytes, allowance) = self.buffers.view(source.view)?;
        let bytes = range(source.offset, length).and_then(|range| bytes.get(range));
        let bytes = bytes.ok_or_else(|| malformed(index, "it runs past the end of its buffer view"))?;
        allowance.spend(source.count.saturating_mul(N))?;
        Ok(bytes.chunks(stride))
    }

    /// There may be more than the accessor's count, since Draco splits vertices at seams.
    fn packed_elements<const N: usize>(
        &mut self,
        index: Index<Accessor>,
        view: Index<View>,
        id: u32,
    ) -> Result<Vec<[f32; N]>> {
        let (accessor, kind) = self.describe::<N>(index)?;
        let (mesh, allowance) = self.packed_mesh(view)?;
        allowance.spend(mesh.num_points().saturating_mul(N) + mesh.num_attributes() as usize)?;
        let attribute = mesh.attribute_by_unique_id(id).filter(|it| usize::from(it.num_components()) == N);
        let attribute = attribute.ok_or_else(|| malformed(index, "its Draco data has no such attribute"))?;
        let normalised = accessor.normalized && attribute.data_type() != DataType::Float32;
        let numbers = attribute.read_f32s(mesh.num_points(), N);
        Ok(numbers
            .as_chunks()
            .0
            .iter()
            .map(|it: &[f32; N]| it.map(|value| dequantise(value, kind, normalised)))
            .collect())
    }

    fn packed_mesh(&mut self, view: Index<View>) -> Result<(&draco_core::Mesh, &mut Allowance)> {
        let mesh = match self.unpacked.entry(view) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => unknown.insert(draco::unpack(&mut self.buffers, view)?),
        };
        Ok((mesh, &mut self.buffers.allowance))
    }
}

fn malformed(index: Index<Accessor>, cause: &str) -> ModelErrorKind {
    ModelErrorKind::malformed(format!("accessors[{index}]"), cause)
}

#[inline]
fn number(bytes: &[u8], kind: ComponentType) -> f64 {
    match kind {
        ComponentType::I8 => bytes[0].cast_signed().into(),
        ComponentType::U8 => bytes[0].into(),
        ComponentType::I16 => i16::from_le_bytes(bytes.as_chunks().0[0]).into(),
        ComponentType::U16 => u16::from_le_bytes(bytes.as_chunks().0[0]).into(),
        ComponentType::U32 => u32::from_le_bytes(bytes.as_chunks().0[0]).into(),
        ComponentType::F32 => f32::from_le_bytes(bytes.as_chunks().0[0]).into(),
    }
}

#[inline]
fn dequantise(value: f32, kind: ComponentType, normalised: bool) -> f32 {
    match kind {
        ComponentType::I8 if normalised => (value / 127.0).max(-1.0),
        ComponentType::U8 if normalised => value / 255.0,
        ComponentType::I16 if normalised => (value / 32767.0).max(-1.0),
        ComponentType::U16 if normalised => value / 65535.0,
        _ => value,
    }
}
