use std::collections::hash_map::{Entry, HashMap};

use gltf::json::accessor::ComponentType;
use gltf::json::accessor::sparse::Sparse;
use gltf::json::buffer::View;
use gltf::json::mesh::{Primitive, Semantic};
use gltf::json::validation::Checked;
use gltf::json::{Accessor, Index, Value};

use super::budget::DecodeBudget;
use super::buffers::{Buffers, range};
use super::compression::{DracoPrimitive, MeshoptView, malformed_meshopt};
use super::decoders::{DracoMesh, decode_meshopt};
use super::document::item;
use super::{Result, lenient};
use crate::assets::ModelErrorKind;

/// What any read costs, so that endless reads of nothing meet the limit too.
const MIN_READ_COST: usize = 8;

/// Reads numbers out of a model's buffers, within a budget.
pub(super) struct AccessorReader<'a> {
    pub buffers: &'a Buffers,
    pub budget: DecodeBudget,
    /// Failures are kept too, since any number of morph targets may name one bad view.
    meshopt_views: HashMap<Index<View>, Result<Vec<u8>>>,
    draco_meshes: HashMap<Index<View>, DracoMesh>,
}

/// An accessor, as a primitive uses it. Draco primitives may share one accessor, and each has its own numbers for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Attribute {
    pub accessor: Index<Accessor>,
    /// The view of the Draco mesh, and the attribute's id in it.
    draco: Option<(Index<View>, u32)>,
}

impl Attribute {
    pub fn of(primitive: &Primitive, semantic: Semantic) -> Result<Option<Self>> {
        let Some(&accessor) = primitive.attributes.get(&Checked::Valid(semantic.clone())) else { return Ok(None) };
        let draco = match DracoPrimitive::of(primitive)? {
            Some(draco) => draco.id(&semantic)?.map(|id| (draco.view, id)),
            None => None,
        };
        Ok(Some(Self { accessor, draco }))
    }
}

impl From<Index<Accessor>> for Attribute {
    fn from(accessor: Index<Accessor>) -> Self {
        Self { accessor, draco: None }
    }
}

/// Where a list of elements lies.
struct Layout {
    view: Index<View>,
    offset: u64,
    count: usize,
    kind: ComponentType,
}

impl<'a> AccessorReader<'a> {
    pub fn new(buffers: &'a Buffers, budget: DecodeBudget) -> Self {
        Self { buffers, budget, meshopt_views: HashMap::new(), draco_meshes: HashMap::new() }
    }

    /// The accessor and its component type, if each of its elements has `N` numbers.
    pub fn describe<const N: usize>(&self, index: Index<Accessor>) -> Result<(&'a Accessor, ComponentType)> {
        let accessor = item(&self.buffers.accessors, index, "accessors")?;
        match (accessor.type_, accessor.component_type) {
            (Checked::Valid(shape), Checked::Valid(kind)) if shape.multiplicity() == N => Ok((accessor, kind.0)),
            _ => Err(malformed_accessor(index, "its type or componentType does not suit its use")),
        }
    }

    /// The `min` and `max` of positions that have no data. It is `None` if they have data, since the two may be stale.
    pub fn stated_corners(&self, positions: Attribute) -> Result<Option<[[f32; 3]; 2]>> {
        let (accessor, kind) = self.describe::<3>(positions.accessor)?;
        if positions.draco.is_some() || accessor.buffer_view.is_some() || accessor.sparse.is_some() {
            return Ok(None);
        }
        let corner = |stated: &Option<Value>| {
            let missing = || malformed_accessor(positions.accessor, "it has neither vertices nor a min and max");
            let corner: [f32; 3] = stated.as_ref().and_then(lenient).ok_or_else(missing)?;
            Ok::<_, ModelErrorKind>(corner.map(|value| dequantise(value, kind, accessor.normalized)))
        };
        Ok(Some([corner(&accessor.min)?, corner(&accessor.max)?]))
    }

    pub fn read<const N: usize>(&mut self, attribute: impl Into<Attribute>) -> Result<Vec<[f32; N]>> {
        let Attribute { accessor: index, draco } = attribute.into();
        let (accessor, kind) = self.describe::<N>(index)?;
        let Some((view, id)) = draco else {
            let mut elements = self.read_stored(index, |number| number as f32)?;
            if accessor.normalized {
                elements.as_flattened_mut().iter_mut().for_each(|value| *value = dequantise(*value, kind, true));
            }
            return Ok(elements);
        };
        // There may be more elements than the accessor's count, since Draco splits vertices at seams.
        let (mesh, budget) = self.draco_mesh(view)?;
        let missing = || malformed_accessor(index, "its Draco data has no such attribute");
        let (numbers, are_floats) = mesh.attribute(id, N, budget)?.ok_or_else(missing)?;
        let element = |numbers: &[f32; N]| numbers.map(|it| dequantise(it, kind, accessor.normalized && !are_floats));
        Ok(numbers.as_chunks().0.iter().map(element).collect())
    }

    /// A primitive's indices, or `None` if it uses its vertices in order.
    pub fn read_indices(&mut self, primitive: &Primitive) -> Result<Option<Vec<u32>>> {
        if let Some(draco) = DracoPrimitive::of(primitive)? {
            let (mesh, budget) = self.draco_mesh(draco.view)?;
            return mesh.indices(budget).map(Some);
        }
        let read = |index| Ok(self.read_stored::<_, 1>(index, |number| number as u32)?.into_flattened());
        primitive.indices.map(read).transpose()
    }

    fn read_stored<T: Copy + Default, const N: usize>(
        &mut self,
        index: Index<Accessor>,
        convert: impl Fn(f64) -> T + Copy,
    ) -> Result<Vec<[T; N]>> {
        let (accessor, kind) = self.describe::<N>(index)?;
        self.budget.spend(MIN_READ_COST)?;
        let count = usize::try_from(accessor.count.0).unwrap_or(usize::MAX);
        let offset = accessor.byte_offset.map_or(0, |offset| offset.0);
        let mut elements = match accessor.buffer_view {
            Some(view) => self.elements(index, Layout { view, offset, count, kind }, convert)?,
            None => self.budget.spend(count.saturating_mul(N)).map(|()| vec![[T::default(); N]; count])?,
        };
        if let Some(Sparse { count, indices, values, .. }) = &accessor.sparse {
            let count = usize::try_from(count.0).unwrap_or(usize::MAX);
            let Checked::Valid(index_kind) = indices.component_type else {
                return Err(malformed_accessor(index, "its sparse indices have an unknown componentType"));
            };
            let layout = Layout { view: indices.buffer_view, offset: indices.byte_offset.0, count, kind: index_kind.0 };
            let places = self.elements(index, layout, |number| number as usize)?;
            let layout = Layout { view: values.buffer_view, offset: values.byte_offset.0, count, kind };
            for ([place], value) in places.into_iter().zip(self.elements(index, layout, convert)?) {
                let past_the_end = || malformed_accessor(index, "a sparse index is past its end");
                *elements.get_mut(place).ok_or_else(past_the_end)? = value;
            }
        }
        Ok(elements)
    }

    fn elements<T, const N: usize>(
        &mut self,
        index: Index<Accessor>,
        Layout { view, offset, count, kind }: Layout,
        convert: impl Fn(f64) -> T,
    ) -> Result<Vec<[T; N]>> {
        let size = N * kind.size();
        let stride = self.buffers.view(view)?.byte_stride.map_or(size, |stride| stride.0.max(size));
        let length =
            (count as u64).checked_sub(1).map_or(0, |n| n.saturating_mul(stride as u64).saturating_add(size as u64));
        let (bytes, budget) = self.view(view)?;
        let bytes = range(offset, length).and_then(|range| bytes.get(range));
        let bytes = bytes.ok_or_else(|| malformed_accessor(index, "it runs past the end of its buffer view"))?;
        budget.spend(count.saturating_mul(N))?;
        // Choosing the type outside the loop lets each loop compile to plain loads.
        Ok(match kind {
            ComponentType::I8 => decode(bytes, stride, |it| convert(i8::from_le_bytes(it).into())),
            ComponentType::U8 => decode(bytes, stride, |it| convert(u8::from_le_bytes(it).into())),
            ComponentType::I16 => decode(bytes, stride, |it| convert(i16::from_le_bytes(it).into())),
            ComponentType::U16 => decode(bytes, stride, |it| convert(u16::from_le_bytes(it).into())),
            ComponentType::U32 => decode(bytes, stride, |it| convert(u32::from_le_bytes(it).into())),
            ComponentType::F32 => decode(bytes, stride, |it| convert(f32::from_le_bytes(it).into())),
        })
    }

    /// The bytes of a view, and the budget to count their use against.
    fn view(&mut self, index: Index<View>) -> Result<(&[u8], &mut DecodeBudget)> {
        let (buffers, budget) = (self.buffers, &mut self.budget);
        let decoded = match self.meshopt_views.entry(index) {
            Entry::Occupied(known) => known.into_mut(),
            // A compressed view's fallback is never used, since clients do not use it and it might differ.
            Entry::Vacant(unknown) => match decompress_view(buffers, index, budget).transpose() {
                Some(decoded) => unknown.insert(decoded),
                None => return Ok((buffers.stored_view(index)?, budget)),
            },
        };
        Ok((decoded.as_ref().map_err(Clone::clone)?, budget))
    }

    fn draco_mesh(&mut self, index: Index<View>) -> Result<(&DracoMesh, &mut DecodeBudget)> {
        if !self.draco_meshes.contains_key(&index) {
            let (bytes, budget) = self.view(index)?;
            let mesh = DracoMesh::decode(index, bytes, budget)?;
            self.draco_meshes.insert(index, mesh);
        }
        Ok((&self.draco_meshes[&index], &mut self.budget))
    }
}

/// `None` if meshopt has not compressed the view.
fn decompress_view(buffers: &Buffers, index: Index<View>, budget: &mut DecodeBudget) -> Result<Option<Vec<u8>>> {
    let view = buffers.view(index)?;
    let Some(meshopt) = MeshoptView::of(view).map_err(|error| malformed_meshopt(index, error))? else {
        return Ok(None);
    };
    let stream = buffers.slice(index, meshopt.buffer, meshopt.byte_offset, meshopt.byte_length)?;
    budget.decompress(meshopt.decoded_length().max(stream.len()))?;
    if meshopt.decoded_length() as u64 != view.byte_length.0 {
        return Err(malformed_meshopt(index, "its count and byteStride do not make the view's byteLength"));
    }
    decode_meshopt(index, &meshopt, stream).map(Some)
}

pub(super) fn malformed_accessor(index: Index<Accessor>, cause: &str) -> ModelErrorKind {
    ModelErrorKind::malformed(format!("accessors[{index}]"), cause)
}

fn decode<T, const N: usize, const SIZE: usize>(
    bytes: &[u8],
    stride: usize,
    number: impl Fn([u8; SIZE]) -> T,
) -> Vec<[T; N]> {
    let element = |bytes: &[u8]| {
        let numbers = &bytes.as_chunks().0[..N];
        std::array::from_fn(|n| number(numbers[n]))
    };
    bytes.chunks(stride).map(element).collect()
}

fn dequantise(value: f32, kind: ComponentType, is_normalised: bool) -> f32 {
    match kind {
        ComponentType::I8 if is_normalised => (value / 127.0).max(-1.0),
        ComponentType::U8 if is_normalised => value / 255.0,
        ComponentType::I16 if is_normalised => (value / 32767.0).max(-1.0),
        ComponentType::U16 if is_normalised => value / 65535.0,
        _ => value,
    }
}
