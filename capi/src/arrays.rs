//! A scene's matrices, verdicts, boxes, states and ids as whole arrays, indexed by entity number less 512.

use engine::scene::Changes;
use engine::{Entity, EntityRef, Scene};

use crate::entities::state_bits;
use crate::error::{MetesStatus, Result, call};
use crate::handles::{MetesEntity, MetesScene, MetesWorld};
use crate::math::{MetesBox, MetesMatrix};
use crate::pointers::{Buffer, output, short_buffer, slice_mut};
use crate::state::read_scene;

/// The lowest entity number that a scene may use. In a scene's arrays, an entity is at `(id & 0xFFFF) - 512`.
pub const METES_FIRST_NUMBER: u32 = 512;

/// No entity with this number is in the world.
pub const METES_VERDICT_NONE: u8 = 0;
/// The entity is newer than the last step, or its only parts are in a model that is still loading.
pub const METES_VERDICT_PENDING: u8 = 1;
/// The entity is on its scene's land.
pub const METES_VERDICT_INSIDE: u8 = 2;
/// Some part of the entity is not on its scene's land.
pub const METES_VERDICT_OUTSIDE: u8 = 3;

type Rows = [[f32; 4]; 3];

#[inline]
pub(crate) unsafe fn matrix_buffer<'a>(matrices: *mut MetesMatrix, capacity: u32) -> Result<&'a mut [Rows]> {
    slice_mut(matrices.cast(), capacity, "matrices")
}

/// Sets the count, and gives that many matrices if they fit.
#[inline]
fn reserve<'a>(scene: &Scene, matrices: &'a mut [Rows], count: &mut u32) -> Result<&'a mut [Rows]> {
    let (capacity, needed) = (matrices.len(), scene.array_length());
    *count = needed as u32;
    matrices.get_mut(..needed).ok_or_else(|| short_buffer("matrices", capacity, needed))
}

#[inline]
pub(crate) fn write_moved_matrices(changes: Changes, matrices: &mut [Rows], count: &mut u32) -> Result {
    reserve(changes.scene(), matrices, count).map(|matrices| changes.copy_matrix_rows_to(matrices))
}

pub(crate) fn write_all_matrices(scene: &Scene, matrices: &mut [Rows], count: &mut u32) -> Result {
    let matrices = reserve(scene, matrices, count)?;
    for run in scene.matrix_runs() {
        let (matrices, mut rest) = (&mut matrices[index_of(run.first_number)..], run.in_world);
        while rest != 0 {
            let start = rest.trailing_zeros();
            let end = start + (rest >> start).trailing_ones();
            matrices[start as usize..end as usize].copy_from_slice(&run.rows[start as usize..end as usize]);
            rest &= u64::MAX.unbounded_shl(end);
        }
    }
    Ok(())
}

fn index_of(number: u16) -> usize {
    usize::from(number - Entity::FIRST_NUMBER)
}

/// Writes the default where there is no entity.
fn write_each<T: Copy + Default>(scene: &Scene, buffer: Buffer<T>, read: impl Fn(EntityRef) -> T) -> Result {
    let items = buffer.reserve(scene.array_length())?;
    items.fill(std::mem::MaybeUninit::new(T::default()));
    for entity in scene.entities() {
        if let Some(item) = items.get_mut(index_of(entity.id().number())) {
            item.write(read(entity));
        }
    }
    Ok(())
}

/// Gives each entity's matrix, in the scene's coordinates. Where there is no entity, the array is left as it is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_scene_matrices(
    world: MetesWorld,
    scene: MetesScene,
    matrices: *mut MetesMatrix,
    capacity: u32,
    count: *mut u32,
) -> MetesStatus {
    call(|| {
        let (matrices, count) = (matrix_buffer(matrices, capacity)?, output(count, "count")?);
        read_scene(world, scene, |scene| write_all_matrices(scene, matrices, count.zeroed()))
    })
}

/// Gives each entity's `METES_VERDICT_` constant.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_scene_verdicts(
    world: MetesWorld,
    scene: MetesScene,
    verdicts: *mut u8,
    capacity: u32,
    count: *mut u32,
) -> MetesStatus {
    call(|| {
        let verdicts = Buffer::new(verdicts, capacity, count, "verdicts")?;
        read_scene(world, scene, |scene| {
            let verdicts = verdicts.reserve(scene.array_length())?;
            verdicts.fill(std::mem::MaybeUninit::new(METES_VERDICT_NONE));
            for run in scene.matrix_runs() {
                // Each mask is a subset of the one before, so their bits add up to the constant.
                let masks = [run.in_world, run.judged, run.outside].map(u64::to_le_bytes);
                let bytes: [_; 8] =
                    std::array::from_fn(|n| masks.iter().map(|it| spread(it[n])).sum::<u64>().to_le_bytes());
                let (bytes, verdicts) = (bytes.as_flattened(), &mut verdicts[index_of(run.first_number)..]);
                let length = bytes.len().min(verdicts.len());
                verdicts[..length].write_copy_of_slice(&bytes[..length]);
            }
            Ok(())
        })
    })
}

/// Byte `n` of the result is bit `n` of `bits`.
#[inline]
pub(crate) fn spread(bits: u8) -> u64 {
    const ONES: u64 = 0x0101_0101_0101_0101;
    (((u64::from(bits) * ONES) & 0x8040_2010_0804_0201) + 0x7F * ONES) >> 7 & ONES
}

/// Gives each entity's id, with its generation, or 0 where there is no entity.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_scene_entities(
    world: MetesWorld,
    scene: MetesScene,
    entities: *mut MetesEntity,
    capacity: u32,
    count: *mut u32,
) -> MetesStatus {
    call(|| {
        let entities = Buffer::new(entities, capacity, count, "entities")?;
        read_scene(world, scene, |scene| write_each(scene, entities, |entity| entity.id().to_bits()))
    })
}

/// Gives each entity's `METES_STATE_` bits, or 0 where there is no entity.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_scene_states(
    world: MetesWorld,
    scene: MetesScene,
    states: *mut u32,
    capacity: u32,
    count: *mut u32,
) -> MetesStatus {
    call(|| {
        let states = Buffer::new(states, capacity, count, "states")?;
        read_scene(world, scene, |scene| write_each(scene, states, state_bits))
    })
}

/// Gives a box for culling each entity, in the scene's coordinates, or zeros where there is no entity. It holds every
/// pose of the entity's model.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_scene_boxes(
    world: MetesWorld,
    scene: MetesScene,
    boxes: *mut MetesBox,
    capacity: u32,
    count: *mut u32,
) -> MetesStatus {
    call(|| {
        let boxes = Buffer::new(boxes, capacity, count, "boxes")?;
        read_scene(world, scene, |scene| write_each(scene, boxes, |entity| entity.loose_bounds().into()))
    })
}
