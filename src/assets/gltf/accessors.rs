use std::borrow::Cow;

use data_url::DataUrl;
use glam::{DVec3, Vec3};
use gltf::json::accessor::ComponentType;
use gltf::json::accessor::sparse::Sparse;
use gltf::json::buffer::View;
use gltf::json::validation::Checked;
use gltf::json::{Accessor, Buffer, Index, Value};
use percent_encoding::percent_decode_str;
use serde::Deserialize;

use super::document::{Document, item};
use super::{Extent, Result};
use crate::assets::{Files, ModelErrorKind, ScenePath};

const MAX_BYTES: usize = 512 << 20;
/// Accessors may share bytes or have none, so a small file can describe endless vertices. A model may read this many
/// numbers, and so many more for each of its bytes.
const FREE_NUMBERS: usize = 1 << 22;
const NUMBERS_PER_BYTE: usize = 64;
const MAX_NUMBERS: usize = 1 << 28;

/// Reads numbers out of a model's buffers, loading each when it is first needed.
pub(super) struct Accessors<'a> {
    document: &'a Document,
    files: &'a dyn Files,
    path: &'a ScenePath,
    buffers: Vec<Option<Cow<'a, [u8]>>>,
    requires_meshopt: bool,
    bytes_loaded: usize,
    numbers_read: usize,
}

/// Where a list of elements lies.
struct Source {
    view: Index<View>,
    offset: u64,
    count: usize,
    kind: ComponentType,
}

impl<'a> Accessors<'a> {
    pub fn new(
        document: &'a Document,
        binary_chunk: Option<Cow<'a, [u8]>>,
        file_length: usize,
        files: &'a dyn Files,
        path: &'a ScenePath,
    ) -> Self {
        let mut buffers = vec![None; document.buffers.len()];
        if document.buffers.first().is_some_and(|first| first.uri.is_none()) {
            buffers[0] = binary_chunk;
        }
        let requires_meshopt = document.extensions_required.iter().any(|name| name.ends_with("_meshopt_compression"));
        Self { document, files, path, buffers, requires_meshopt, bytes_loaded: file_length, numbers_read: 0 }
    }

    pub fn document(&self) -> &'a Document {
        self.document
    }

    /// Whether the numbers are packed by Draco or meshopt.
    pub fn is_compressed(&self, index: Index<Accessor>) -> Result<bool> {
        let accessor = item(&self.document.accessors, index, "accessors")?;
        Ok(self.requires_meshopt || (accessor.buffer_view.is_none() && accessor.sparse.is_none()))
    }

    /// The box around positions. It comes from the vertices where they can be read, since `min` and `max` may be stale.
    pub fn extent(&mut self, index: Index<Accessor>) -> Result<Option<Extent>> {
        let corners = if self.is_compressed(index)? { self.stated_corners(index)?.to_vec() } else { self.read(index)? };
        Ok(Extent::around(corners.into_iter().map(|corner| DVec3::from(Vec3::from(corner)))))
    }

    fn stated_corners(&self, index: Index<Accessor>) -> Result<[[f32; 3]; 2]> {
        let (accessor, kind) = self.describe::<3>(index)?;
        let corner = |stated: &Option<Value>| {
            let corner = stated.as_ref().and_then(|stated| <[f32; 3]>::deserialize(stated).ok());
            let corner = corner.ok_or_else(|| malformed(index, "it has neither vertices to read nor a min and max"));
            corner.map(|corner| corner.map(|value| dequantise(value, kind, accessor.normalized)))
        };
        Ok([corner(&accessor.min)?, corner(&accessor.max)?])
    }

    pub fn read<const N: usize>(&mut self, index: Index<Accessor>) -> Result<Vec<[f32; N]>> {
        let (accessor, kind) = self.describe::<N>(index)?;
        let count = usize::try_from(accessor.count.0).unwrap_or(usize::MAX);
        let element = |bytes: &[u8]| -> [f32; N] {
            std::array::from_fn(|n| {
                dequantise(number(&bytes[n * kind.size()..], kind) as f32, kind, accessor.normalized)
            })
        };
        let mut elements = match accessor.buffer_view {
            Some(view) => {
                let source = Source { view, offset: accessor.byte_offset.map_or(0, |offset| offset.0), count, kind };
                self.elements::<N>(index, source)?.map(element).collect()
            }
            None => self.spend(count.saturating_mul(N)).map(|()| vec![[0.0; N]; count])?,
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

    /// Counts `numbers` against the model's allowance.
    pub fn spend(&mut self, numbers: usize) -> Result<()> {
        let limit = self.bytes_loaded.saturating_mul(NUMBERS_PER_BYTE).saturating_add(FREE_NUMBERS).min(MAX_NUMBERS);
        self.numbers_read = self.numbers_read.saturating_add(numbers);
        if self.numbers_read > limit {
            return Err(ModelErrorKind::OverLimit { what: "vertex numbers, for a file of its size", limit });
        }
        Ok(())
    }

    fn describe<const N: usize>(&self, index: Index<Accessor>) -> Result<(&'a Accessor, ComponentType)> {
        let accessor = item(&self.document.accessors, index, "accessors")?;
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
        let view = item(&self.document.buffer_views, source.view, "bufferViews")?;
        self.load(view.buffer)?;
        let size = N * source.kind.size();
        let stride = view.byte_stride.map_or(size, |stride| stride.0.max(size));
        let length = (source.count as u64)
            .checked_sub(1)
            .map_or(0, |n| n.saturating_mul(stride as u64).saturating_add(size as u64));
        let within_view = range(source.offset, length).filter(|range| range.end as u64 <= view.byte_length.0);
        let within_view = within_view.ok_or_else(|| malformed(index, "it runs past the end of its buffer view"))?;
        self.spend(source.count.saturating_mul(N))?;

        Ok(self.view(source.view)?[within_view].chunks(stride))
    }

    /// The bytes of a buffer view.
    pub fn view(&mut self, index: Index<View>) -> Result<&[u8]> {
        let view = item(&self.document.buffer_views, index, "bufferViews")?;
        self.load(view.buffer)?;
        let buffer = self.buffers[view.buffer.value()].as_deref().unwrap_or_default();
        let bytes = range(view.byte_offset.map_or(0, |offset| offset.0), view.byte_length.0)
            .and_then(|range| buffer.get(range));
        bytes.ok_or_else(|| {
            let cause = format!("it runs past the end of its buffer, which has {} bytes", buffer.len());
            ModelErrorKind::malformed(format!("bufferViews[{index}]"), cause)
        })
    }

    /// The bytes in a data URI, or of the file that any other names.
    pub fn fetch(&self, uri: &str) -> Result<Vec<u8>> {
        match DataUrl::process(uri) {
            Ok(inline) => Ok(inline
                .decode_to_vec()
                .map_err(|_| ModelErrorKind::malformed("a data URI", "it is not valid base64"))?
                .0),
            Err(_) => Ok(self.files.read(&self.path.sibling(&percent_decode_str(uri).decode_utf8_lossy())?)?),
        }
    }

    fn load(&mut self, index: Index<Buffer>) -> Result<()> {
        let buffer = item(&self.document.buffers, index, "buffers")?;
        if self.buffers[index.value()].is_some() {
            return Ok(());
        }
        let refuse = |cause| ModelErrorKind::malformed(format!("buffers[{index}]"), cause);
        let uri = buffer.uri.as_ref().ok_or_else(|| refuse("it has no uri, and there is no binary chunk"))?;
        let bytes = self.fetch(uri)?;
        self.bytes_loaded += bytes.len();
        if self.bytes_loaded > MAX_BYTES {
            return Err(ModelErrorKind::OverLimit { what: "bytes, with its buffers", limit: MAX_BYTES });
        }
        self.buffers[index.value()] = Some(bytes.into());
        Ok(())
    }
}

fn range(offset: u64, length: u64) -> Option<std::ops::Range<usize>> {
    Some(usize::try_from(offset).ok()?..usize::try_from(offset.checked_add(length)?).ok()?)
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
