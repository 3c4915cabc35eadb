//! Which of an accessor's vertices a primitive uses, and its triangles.

use std::sync::Arc;

use gltf::json::mesh::Mode;

const UNUSED: u32 = u32::MAX;

/// The vertices of an accessor that a primitive uses. Several primitives may each use some of one accessor's.
#[derive(Clone, Debug, Default)]
pub(super) struct UsedVertices {
    /// How many the accessor has.
    pub stored: usize,
    /// Their indices in the accessor, or `None` if the primitive uses all.
    pub indices: Option<Arc<[u32]>>,
}

impl UsedVertices {
    /// The elements of the used vertices, or `None` if there is not one element for each stored vertex.
    pub fn select<T: Copy>(&self, elements: Vec<T>) -> Option<Vec<T>> {
        match &self.indices {
            _ if elements.len() != self.stored => None,
            Some(indices) => Some(indices.iter().map(|&index| elements[index as usize]).collect()),
            None => Some(elements),
        }
    }
}

/// Scratch memory for finding used vertices, in time that follows the indices and not the accessor's size.
#[derive(Default)]
pub(super) struct Renumbering(Vec<u32>);

impl Renumbering {
    /// Rewrites `indices` to count only the vertices that they name. An index past the end stays past the end.
    pub fn compact(&mut self, indices: &mut [u32], stored: usize) -> UsedVertices {
        self.0.resize(self.0.len().max(stored), UNUSED);
        let (new_numbers, mut used) = (&mut self.0[..stored], Vec::new());
        for &index in &*indices {
            if let Some(number @ &mut UNUSED) = new_numbers.get_mut(index as usize) {
                *number = used.len() as u32;
                used.push(index);
            }
        }
        let is_partial = used.len() < stored;
        if is_partial {
            indices.iter_mut().for_each(|index| *index = new_numbers.get(*index as usize).copied().unwrap_or(UNUSED));
        }
        used.iter().for_each(|&index| new_numbers[index as usize] = UNUSED);
        UsedVertices { stored, indices: is_partial.then(|| used.into()) }
    }
}

pub(super) fn triangle_count(mode: Mode, indices: usize) -> usize {
    match mode {
        Mode::Triangles => indices / 3,
        Mode::TriangleStrip | Mode::TriangleFan => indices.saturating_sub(2),
        Mode::Points | Mode::Lines | Mode::LineLoop | Mode::LineStrip => 0,
    }
}

/// The triangles of a list, a strip or a fan, or `None` for points and lines. glTF's run anticlockwise, and still do
/// after the change of space, so each is reversed.
pub(super) fn clockwise_triangles(mode: Mode, indices: &[u32]) -> Option<Vec<[u32; 3]>> {
    let windows = indices.array_windows();
    Some(match mode {
        Mode::Triangles => indices.as_chunks().0.iter().map(|&[a, b, c]| [a, c, b]).collect(),
        Mode::TriangleStrip => {
            windows.enumerate().map(|(n, &[a, b, c])| if n % 2 == 0 { [a, c, b] } else { [a, b, c] }).collect()
        }
        Mode::TriangleFan => windows.map(|&[_, b, c]| [b, indices[0], c]).collect(),
        Mode::Points | Mode::Lines | Mode::LineLoop | Mode::LineStrip => return None,
    })
}
