use std::sync::OnceLock;

use super::{TerrainError, TerrainVertex};

/// How many vertices each node has along a side. Every mesh of one grid has the same index list.
///
/// A mesh's vertices are its surface, row by row, and then the foot of its skirt: one under each vertex of each side.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Grid {
    /// 17 by 17.
    Small,
    /// 33 by 33.
    #[default]
    Medium,
    /// 65 by 65.
    Large,
}

impl Grid {
    /// Every grid, smallest first.
    pub const ALL: [Self; 3] = [Self::Small, Self::Medium, Self::Large];

    /// Vertices along a side.
    pub const fn side(self) -> usize {
        self.cells() + 1
    }

    /// Vertices in a mesh, with its skirt.
    pub const fn vertex_count(self) -> usize {
        self.side() * (self.side() + 4)
    }

    /// The triangles of the surface and then of the skirt, each clockwise from outside in the left-handed frame.
    pub fn indices(self) -> &'static [u16] {
        static LISTS: [OnceLock<Vec<u16>>; 3] = [const { OnceLock::new() }; 3];
        LISTS[self as usize].get_or_init(|| self.list_indices())
    }

    /// The triangles of the surface alone.
    pub fn surface_indices(self) -> &'static [u16] {
        &self.indices()[..6 * self.cells() * self.cells()]
    }

    pub(super) const fn cells(self) -> usize {
        16 << self as usize
    }

    pub(super) const fn mesh_bytes(self) -> usize {
        self.vertex_count() * size_of::<TerrainVertex>()
    }

    /// The column and row of a vertex of a side. The sides run round the node, starting along row 0.
    pub(super) const fn on_side(self, side: usize, step: usize) -> [usize; 2] {
        let last = self.cells();
        match side {
            0 => [step, 0],
            1 => [last, step],
            2 => [last - step, last],
            _ => [0, last - step],
        }
    }

    pub(super) const fn index(self, [column, row]: [usize; 2]) -> usize {
        row * self.side() + column
    }

    pub(super) const fn cell_triangles(self, cell: [usize; 2]) -> [[usize; 3]; 2] {
        cell_triangles(self.index(cell), self.side())
    }

    fn list_indices(self) -> Vec<u16> {
        // In strips this narrow, a row's vertices are still in a GPU's cache when the next row needs them.
        const STRIP: usize = 8;
        let (cells, mut triangles) = (self.cells(), Vec::new());
        for first in (0..cells).step_by(STRIP) {
            for row in 0..cells {
                triangles.extend((first..first + STRIP).flat_map(|column| self.cell_triangles([column, row])));
            }
        }
        for (side, step) in (0..4).flat_map(|side| (0..cells).map(move |step| (side, step))) {
            let [top, next_top] = [step, step + 1].map(|step| self.index(self.on_side(side, step)));
            let foot = (self.side() + side) * self.side() + step;
            triangles.extend([[top, next_top, foot], [foot, next_top, foot + 1]]);
        }
        triangles.as_flattened().iter().map(|&index| index as u16).collect()
    }
}

/// The triangles of the cell whose first vertex is `near`, in rows of `side` vertices.
pub(super) const fn cell_triangles(near: usize, side: usize) -> [[usize; 3]; 2] {
    [[near, near + side, near + 1], [near + 1, near + side, near + side + 1]]
}

impl TryFrom<usize> for Grid {
    type Error = TerrainError;

    fn try_from(side: usize) -> Result<Self, TerrainError> {
        let grid = Self::ALL.into_iter().find(|grid| grid.side() == side);
        grid.ok_or_else(|| TerrainError::setting("grid", side, "17, 33 or 65"))
    }
}
