use std::mem::take;
use std::ops::Range;

use data_url::DataUrl;
use gltf::json::buffer::View;
use gltf::json::{Accessor, Buffer, Index};
use percent_encoding::percent_decode_str;

use super::budget::check_bytes;
use super::compression::MeshoptView;
use super::document::{Document, item};
use super::{BYTES_PER_OBJECT, Result};
use crate::assets::ModelErrorKind;

/// A model's binary data, with the views and accessors that describe it.
pub(super) struct Buffers {
    pub accessors: Vec<Accessor>,
    pub views: Vec<View>,
    /// A buffer that could not be loaded is an error only when something reads it.
    contents: Vec<Result<Contents>>,
    external: Vec<(usize, String)>,
    stored_bytes: usize,
}

/// The range lets a GLB's binary chunk stay in its file's allocation.
struct Contents(Vec<u8>, Range<usize>);

/// What a buffer's or an image's `uri` means.
pub(super) enum Uri {
    Data(Vec<u8>),
    RelativePath(String),
}

impl Uri {
    pub fn parse(uri: &str) -> Result<Self> {
        let Ok(inline) = DataUrl::process(uri) else {
            return Ok(Self::RelativePath(percent_decode_str(uri).decode_utf8_lossy().into_owned()));
        };
        let invalid = |_| ModelErrorKind::malformed("a data URI", "it is not valid base64");
        Ok(Self::Data(inline.decode_to_vec().map_err(invalid)?.0))
    }
}

impl Buffers {
    /// Takes the accessors, views and buffers out of the document.
    pub fn new(document: &mut Document, file: Vec<u8>, binary_chunk: Option<Range<usize>>) -> Result<Self> {
        let (accessors, views) = (take(&mut document.accessors), take(&mut document.buffer_views));
        let mut is_used = vec![false; document.buffers.len()];
        for view in &views {
            let buffer = MeshoptView::of(view).ok().flatten().map_or(view.buffer, |compressed| compressed.buffer);
            if let Some(is_used) = is_used.get_mut(buffer.value()) {
                *is_used = true;
            }
        }
        let no_data = |index| ModelErrorKind::malformed(format!("buffers[{index}]"), "it has no uri, and no data");
        let contents = (0..is_used.len()).map(|index| Err(no_data(index))).collect();
        let mut this = Self { accessors, views, contents, external: Vec::new(), stored_bytes: file.len() };
        if document.buffers.first().is_some_and(|first| first.uri.is_none())
            && let Some(range) = binary_chunk
        {
            this.contents[0] = Ok(Contents(file, range));
        }
        for (index, buffer) in take(&mut document.buffers).iter().enumerate().filter(|&(index, _)| is_used[index]) {
            match buffer.uri.as_deref().map(Uri::parse) {
                Some(Ok(Uri::Data(bytes))) => this.set(index, Ok(bytes))?,
                Some(Ok(Uri::RelativePath(path))) => this.external.push((index, path)),
                Some(Err(error)) => this.set(index, Err(error))?,
                None => {}
            }
        }
        Ok(this)
    }

    pub fn external(&self) -> &[(usize, String)] {
        &self.external
    }

    pub fn set(&mut self, index: usize, contents: Result<Vec<u8>>) -> Result<()> {
        let length = contents.as_ref().map_or(0, Vec::len);
        self.contents[index] = contents.map(|bytes| Contents(bytes, 0..length));
        self.stored_bytes += length;
        check_bytes(self.stored_bytes)
    }

    /// The size of the model's files and buffers.
    pub fn stored_bytes(&self) -> usize {
        self.stored_bytes
    }

    /// An estimate of the memory that this holds.
    pub fn bytes(&self) -> usize {
        self.stored_bytes + (self.accessors.len() + self.views.len() + self.contents.len()) * BYTES_PER_OBJECT
    }

    pub fn view(&self, index: Index<View>) -> Result<&View> {
        item(&self.views, index, "bufferViews")
    }

    /// Bytes of a buffer, on behalf of a view.
    pub fn slice(&self, view: Index<View>, buffer: Index<Buffer>, offset: u64, length: u64) -> Result<&[u8]> {
        let contents = item(&self.contents, Index::new(buffer.value() as u32), "buffers")?;
        let Contents(bytes, within) = contents.as_ref().map_err(Clone::clone)?;
        let bytes = &bytes[within.clone()];
        range(offset, length).and_then(|range| bytes.get(range)).ok_or_else(|| {
            malformed_view(view, format!("it runs past the end of its buffer, which has {} bytes", bytes.len()))
        })
    }

    /// The bytes of a view that meshopt has not compressed.
    pub fn stored_view(&self, index: Index<View>) -> Result<&[u8]> {
        let view = self.view(index)?;
        self.slice(index, view.buffer, view.byte_offset.map_or(0, |offset| offset.0), view.byte_length.0)
    }
}

pub(super) fn range(offset: u64, length: u64) -> Option<Range<usize>> {
    Some(usize::try_from(offset).ok()?..usize::try_from(offset.checked_add(length)?).ok()?)
}

pub(super) fn malformed_view(index: Index<View>, cause: impl ToString) -> ModelErrorKind {
    ModelErrorKind::malformed(format!("bufferViews[{index}]"), cause)
}
