use std::borrow::Cow;
use std::ops::Range;

use data_url::DataUrl;
use gltf::json::buffer::View;
use gltf::json::{Buffer, Index};
use percent_encoding::percent_decode_str;

use super::Result;
use super::allowance::Allowance;
use super::document::{Document, item};
use super::meshopt::Packing;
use crate::assets::{Files, ModelErrorKind, ScenePath};

/// A model's bytes. Each buffer is loaded, and each view unpacked, when it is first needed.
pub(super) struct Buffers<'a> {
    pub document: &'a Document,
    pub allowance: Allowance,
    files: &'a dyn Files,
    path: &'a ScenePath,
    loaded: Vec<Option<Cow<'a, [u8]>>>,
    /// By view.
    unpacked: Vec<Option<Vec<u8>>>,
}

impl<'a> Buffers<'a> {
    pub fn new(
        document: &'a Document,
        binary_chunk: Option<Cow<'a, [u8]>>,
        allowance: Allowance,
        files: &'a dyn Files,
        path: &'a ScenePath,
    ) -> Self {
        let mut loaded = vec![None; document.buffers.len()];
        if document.buffers.first().is_some_and(|first| first.uri.is_none()) {
            loaded[0] = binary_chunk;
        }
        let unpacked = vec![None; document.buffer_views.len()];
        Self { document, allowance, files, path, loaded, unpacked }
    }

    /// The bytes of a buffer view, and the allowance to count their use against.
    pub fn view(&mut self, index: Index<View>) -> Result<(&[u8], &mut Allowance)> {
        let view = item(&self.document.buffer_views, index, "bufferViews")?;
        if self.unpacked[index.value()].is_none() {
            // A packed view's fallback is never used, since clients do not and it might differ.
            let Some(packing) = Packing::of(view).map_err(|cause| malformed(index, cause))? else {
                let offset = view.byte_offset.map_or(0, |offset| offset.0);
                return self.stored(index, view.buffer, offset, view.byte_length.0);
            };
            let (packed, allowance) = self.stored(index, packing.buffer, packing.byte_offset, packing.byte_length)?;
            allowance.unpack(packing.unpacked_length().max(packed.len()))?;
            let bytes = packing.unpack(packed, view).map_err(|cause| malformed(index, cause))?;
            self.unpacked[index.value()] = Some(bytes);
        }
        Ok((self.unpacked[index.value()].as_deref().unwrap_or_default(), &mut self.allowance))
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

    fn stored(
        &mut self,
        view: Index<View>,
        buffer: Index<Buffer>,
        offset: u64,
        length: u64,
    ) -> Result<(&[u8], &mut Allowance)> {
        self.load(buffer)?;
        let buffer = self.loaded[buffer.value()].as_deref().unwrap_or_default();
        match range(offset, length).and_then(|range| buffer.get(range)) {
            Some(bytes) => Ok((bytes, &mut self.allowance)),
            None => {
                Err(malformed(view, format!("it runs past the end of its buffer, which has {} bytes", buffer.len())))
            }
        }
    }

    fn load(&mut self, index: Index<Buffer>) -> Result<()> {
        let buffer = item(&self.document.buffers, index, "buffers")?;
        if self.loaded[index.value()].is_none() {
            let refuse = |cause| ModelErrorKind::malformed(format!("buffers[{index}]"), cause);
            let uri = buffer.uri.as_ref().ok_or_else(|| refuse("it has no uri, and there is no binary chunk"))?;
            let bytes = self.fetch(uri)?;
            self.allowance.load(bytes.len())?;
            self.loaded[index.value()] = Some(bytes.into());
        }
        Ok(())
    }
}

pub(super) fn range(offset: u64, length: u64) -> Option<Range<usize>> {
    Some(usize::try_from(offset).ok()?..usize::try_from(offset.checked_add(length)?).ok()?)
}

pub(super) fn malformed(index: Index<View>, cause: impl ToString) -> ModelErrorKind {
    ModelErrorKind::malformed(format!("bufferViews[{index}]"), cause)
}
