//! Writing many Transforms, and reading many matrices, boxes and verdicts, in one call.

use glam::Affine3A;

use super::{Changes, EditError, Scene};
use crate::math::{Aabb, Matrix};
use crate::protocol::{Entity, FIRST_PAGE, PAGE, Transform, locate, number_at};
use crate::simd::{Arithmetic, WideKernel, ones};
use crate::transforms::Page;

/// Scattered entities' memory is requested this many entities before their turn.
const AHEAD: usize = 16;
/// Whole pages are requested this many pages before their turn.
const PAGES_AHEAD: usize = 2;

/// The matrices and verdicts of 64 consecutive entity numbers, as the scene stores them.
///
/// In each mask, bit `n` stands for the number `first_number + n`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct MatrixRun<'a> {
    /// The number of the first entity.
    pub first_number: u16,
    /// Each world matrix as three rows, which a shader can read as a `mat3x4`. Only those `in_world` are valid.
    pub rows: &'a [[[f32; 4]; 3]; PAGE],
    /// The entities that are in the world.
    pub in_world: u64,
    /// Those among them that have a verdict.
    pub judged: u64,
    /// Those among them that are outside.
    pub outside: u64,
    /// The entities that the run is given for: those that moved, or all that are in the world.
    pub selected: u64,
}

impl Scene {
    /// Sets each entity's Transform. It is fastest when the entities are in the order of their numbers.
    ///
    /// It stops at the first entity that is refused. It panics unless the slices are of one length.
    pub fn set_transforms(&mut self, entities: &[Entity], transforms: &[Transform]) -> Result<(), EditError> {
        assert_eq!(entities.len(), transforms.len(), "each entity needs one Transform");
        let change = |index: usize, transform: &mut Transform| *transform = transforms[index];
        self.simd.run_wide(ChangeTransforms { scene: self, entities, source: transforms, change })
    }

    /// Changes each entity's Transform, which starts as the identity if it has none. `change` also gets the entity's
    /// index in the slice. It stops at the first entity that is refused.
    #[inline]
    pub fn change_transforms(
        &mut self,
        entities: &[Entity],
        change: impl FnMut(usize, &mut Transform),
    ) -> Result<(), EditError> {
        self.simd.run_wide(ChangeTransforms { scene: self, entities, source: &[], change })
    }

    /// The matrices and verdicts of all the entities in the world, by number, without a copy.
    pub fn matrix_runs(&self) -> impl Iterator<Item = MatrixRun<'_>> {
        (0..self.systems.bounds.pages().len()).filter_map(|page| self.matrix_run(page, u64::MAX))
    }

    /// How long an array must be to hold every entity in the world at its number less 512.
    #[inline]
    pub fn array_length(&self) -> usize {
        let pages = self.systems.bounds.pages();
        pages.iter().rposition(|flags| flags.in_world != 0).map_or(0, |page| {
            (page + 1) * PAGE - pages[page].in_world.leading_zeros() as usize - usize::from(Entity::FIRST_NUMBER)
        })
    }

    #[inline]
    pub(crate) fn matrix_run(&self, page: usize, selected: u64) -> Option<MatrixRun<'_>> {
        let flags = self.systems.bounds.page(page);
        let (in_world, judged) = (flags.in_world, flags.decided());
        let rows =
            bytemuck::cast_ref(&self.transforms.pages().get(page).filter(|_| selected & in_world != 0)?.matrices);
        let (first_number, outside) = (number_at(page, 0), flags.outside & judged);
        Some(MatrixRun { first_number, rows, in_world, judged, outside, selected: selected & in_world })
    }
}

struct ChangeTransforms<'a, F> {
    scene: &'a mut Scene,
    entities: &'a [Entity],
    /// What `change` copies from, if that is known.
    source: &'a [Transform],
    change: F,
}

impl<F: FnMut(usize, &mut Transform)> WideKernel for ChangeTransforms<'_, F> {
    type Output = Result<(), EditError>;

    #[inline(always)]
    fn run<L: Arithmetic>(self, lanes: L) -> Self::Output {
        let Self { scene, entities, source, mut change } = self;
        // A small scene is done before the hardware's own prefetcher has started.
        lanes.prefetch(&entities[..entities.len().min(PAGES_AHEAD * PAGE)]);
        lanes.prefetch(&source[..source.len().min(PAGES_AHEAD * PAGE)]);
        let mut index = 0;
        for entity in entities.iter().take(AHEAD) {
            scene.transforms.prefetch_transform(lanes, entity.number());
        }
        while let Some(&first) = entities.get(index) {
            // One lookup serves all the entities in a row that share a page.
            let (page, start, mut moved, mut reparented) = (locate(first.number()).0, index, 0, None);
            let ahead = |index: usize| entities.get(index + AHEAD).map(|entity| entity.number());
            let mut editor = scene.transforms.page_editor(page).filter(|_| !first.is_host());
            while let (Some(editor), Some(&entity)) = (&mut editor, entities.get(index))
                && locate(entity.number()).0 == page
                && let Some(mut transform) = editor.get(entity)
            {
                let parent = transform.parent;
                change(index, &mut transform);
                index += 1;
                if transform.parent != parent {
                    reparented = Some((entity, transform));
                    break;
                }
                editor.set(entity, &transform);
                moved |= 1 << locate(entity.number()).1;
            }
            scene.transforms.mark_page_moved(page, moved);
            scene.state.edit_page_of_transforms(page, moved);
            if let Some((entity, transform)) = reparented {
                scene.set_transform(entity, &transform)?;
            } else if index == start {
                scene.change_transform(first, |transform| change(index, transform))?;
                index += 1;
            }
            if index - start >= PAGE / 2 {
                scene.transforms.prefetch_page_of_transforms(lanes, page + PAGES_AHEAD);
                continue;
            }
            for number in (start..index).filter_map(ahead) {
                scene.transforms.prefetch_transform(lanes, number);
            }
        }
        Ok(())
    }
}

impl<'a> Changes<'a> {
    /// The runs in which some entity moved, by number, without a copy.
    #[inline]
    pub fn matrix_runs(self) -> impl Iterator<Item = MatrixRun<'a>> {
        let moved = self.moved().into_iter().flat_map(|moved| moved.words());
        moved.filter_map(move |(page, word)| self.scene().matrix_run(page, word))
    }

    /// Copies the world matrix of each entity that moved to `out[number - 512]`. The list grows if it must.
    pub fn copy_matrices(self, out: &mut Vec<Affine3A>) {
        self.copy(out, Affine3A::IDENTITY, |_, _, matrix| matrix.to_affine());
    }

    /// The same, with each matrix as three rows.
    pub fn copy_matrix_rows(self, out: &mut Vec<[[f32; 4]; 3]>) {
        self.copy(out, Matrix::IDENTITY.0, |_, _, matrix| matrix.0);
    }

    /// The same, into memory that cannot grow. It may panic if `out` is shorter than [`Scene::array_length`].
    pub fn copy_matrix_rows_to(self, out: &mut [[[f32; 4]; 3]]) {
        self.scene().simd.run_wide(CopyMoved { changes: self, out, convert: |_, _, matrix: &Matrix| matrix.0 });
    }

    /// Copies the [`loose_bounds`](crate::EntityRef::loose_bounds) of each entity that moved or changed its shape to
    /// `out[number - 512]`. The list grows if it must.
    pub fn copy_bounds(self, out: &mut Vec<Aabb>) {
        let Scene { systems, transforms, .. } = self.scene();
        let bounds = |number, matrix: &Matrix| systems.shapes.get(number).loose_bounds(matrix, &systems.models);
        self.copy(
            out,
            Aabb::default(),
            #[inline(always)]
            |number, is_cube, matrix| matrix.unit_cube_or(is_cube, || bounds(number, matrix)),
        );
        for (page, word) in self.words(super::ChangeKinds::SHAPE) {
            let reshaped = word & systems.bounds.page(page).in_world & !transforms.moved.word(page);
            for number in ones(reshaped).map(|offset| number_at(page, offset)) {
                out[usize::from(number - Entity::FIRST_NUMBER)] = bounds(number, transforms.matrix(number));
            }
        }
    }

    /// `convert` gets each entity's number, whether its box is the metre cube, and its matrix.
    #[inline(always)]
    fn copy<T: Copy>(self, out: &mut Vec<T>, unused: T, convert: impl Fn(u16, bool, &Matrix) -> T) {
        let end = self.scene().array_length();
        if out.len() < end {
            out.resize(end, unused);
        }
        self.scene().simd.run_wide(CopyMoved { changes: self, out, convert });
    }
}

struct CopyMoved<'a, T, F> {
    changes: Changes<'a>,
    out: &'a mut [T],
    convert: F,
}

impl<T, F: Fn(u16, bool, &Matrix) -> T> WideKernel for CopyMoved<'_, T, F> {
    type Output = ();

    #[inline(always)]
    fn run<L: Arithmetic>(self, lanes: L) {
        let Self { changes, out, convert } = self;
        let (scene, Some(moved)) = (changes.scene(), changes.moved()) else { return };
        let mut later = moved.words();
        for (page, word) in later.by_ref().take(PAGES_AHEAD) {
            ones(word).for_each(|offset| lanes.prefetch_item(out, (page - FIRST_PAGE) * PAGE + offset));
        }
        let pages = scene.transforms.pages();
        for (page, word) in moved.words() {
            let (Some(run), Some(Page { matrices, .. })) = (scene.matrix_run(page, word), pages.get(page)) else {
                continue;
            };
            let first = usize::from(run.first_number - Entity::FIRST_NUMBER);
            let cubes = scene.systems.bounds.page(page).cubes();
            let ahead = later.next().and_then(|(page, word)| Some((page, word, pages.get(page)?)));
            if let (u64::MAX, Some(out)) = (run.selected, out[first..].first_chunk_mut::<PAGE>()) {
                let ahead = ahead.map_or(&[][..], |(.., ahead)| &ahead.matrices);
                for (offset, (out, matrix)) in out.iter_mut().zip(matrices).enumerate() {
                    lanes.prefetch_line(ahead.as_ptr().wrapping_add(offset).cast());
                    *out = convert(number_at(page, offset), cubes >> offset & 1 == 1, matrix);
                }
                continue;
            }
            if let Some((page, word, ahead)) = ahead {
                for offset in ones(word) {
                    lanes.prefetch_item(&ahead.matrices, offset);
                    lanes.prefetch_item(out, (page - FIRST_PAGE) * PAGE + offset);
                }
            }
            for offset in ones(run.selected) {
                out[first + offset] =
                    convert(number_at(page, offset), cubes >> offset & 1 == 1, &matrices[offset % PAGE]);
            }
        }
    }
}
