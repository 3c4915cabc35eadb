//! The bounds kernel alone, for boxes that belong to another engine.

use std::cell::Cell;
use std::mem::MaybeUninit;
use std::sync::{Arc, PoisonError, RwLock};

use engine::glam::Affine3A;
use engine::{Boxes, Land, Parcel, Reason, Simd, Verdicts};

use crate::arrays::spread;
use crate::error::{MetesStatus, Result, call};
use crate::handles::{Kind, MetesLand, Table};
use crate::math::{MetesBox, MetesMatrix, MetesParcel};
use crate::pointers::{output, outputs, slice, value};

/// It is inside.
pub const METES_REASON_NONE: u32 = 0;
/// It is not finite, or its minimum exceeds its maximum.
pub const METES_REASON_INVALID: u32 = 1;
/// It leaves the rectangle around the parcels.
pub const METES_REASON_OUTER: u32 = 2;
/// It is within that rectangle, but over a parcel that the scene lacks.
pub const METES_REASON_PARCELS: u32 = 3;
/// It is above the ceiling.
pub const METES_REASON_HEIGHT: u32 = 4;

/// Boxes are put in lanes this many at a time, so that they stay in the first-level cache.
const CHUNK: usize = 128;

static LANDS: RwLock<Table<Arc<Land>>> = RwLock::new(Table::new(Kind::Land));

#[derive(Default)]
struct Scratch {
    boxes: Boxes,
    matrices: Vec<Affine3A>,
    placed: Boxes,
    verdicts: Verdicts,
}

thread_local! {
    static SCRATCH: Cell<Option<Scratch>> = const { Cell::new(None) };
}

pub(crate) fn reason_code(reason: Option<Reason>) -> u32 {
    match reason {
        None => METES_REASON_NONE,
        Some(Reason::Invalid) => METES_REASON_INVALID,
        Some(Reason::Outer) => METES_REASON_OUTER,
        Some(Reason::Parcels) => METES_REASON_PARCELS,
        Some(Reason::Height) => METES_REASON_HEIGHT,
    }
}

/// 0 stands for the official client's.
pub(crate) fn ceiling_of(metres: f32) -> Option<f32> {
    (metres != 0.0).then_some(metres)
}

fn find(land: MetesLand) -> Result<Arc<Land>> {
    LANDS.read().unwrap_or_else(PoisonError::into_inner).get(land).cloned()
}

impl Scratch {
    fn test(
        &mut self,
        land: &Land,
        simd: Simd,
        boxes: &[MetesBox],
        matrices: &[MetesMatrix],
        inside: &mut [MaybeUninit<u8>],
    ) {
        self.boxes.assign(boxes);
        if !matrices.is_empty() {
            self.matrices.clear();
            self.matrices.extend(matrices.iter().map(|&matrix| Affine3A::from(matrix)));
            self.boxes.transform(simd, &self.matrices, &mut self.placed);
        }
        land.test_all(simd, if matrices.is_empty() { &self.boxes } else { &self.placed }, &mut self.verdicts);
        let mut bytes = [[0; 8]; CHUNK / 8];
        for (bytes, &bits) in bytes.iter_mut().zip(self.verdicts.bits()) {
            *bytes = spread(bits).to_le_bytes();
        }
        inside.write_copy_of_slice(&bytes.as_flattened()[..boxes.len()]);
    }
}

/// Prepares parcels for testing boxes, whose coordinates start at the south-west corner of `base_parcel`. The official
/// client's `tolerance` is 0.05 m, and a `ceiling` of 0 stands for its rule.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_land_create(
    parcels: *const MetesParcel,
    count: u32,
    base_parcel: *const MetesParcel,
    tolerance: f32,
    ceiling: f32,
    land: *mut MetesLand,
) -> MetesStatus {
    call(|| {
        let parcels: Vec<Parcel> = slice(parcels, count, "parcels")?.iter().map(|&parcel| parcel.into()).collect();
        let (&base, land) = (value(base_parcel, "base_parcel")?, output(land, "land")?);
        let prepared = Arc::new(Land::with_limits(&parcels, base.into(), tolerance, ceiling_of(ceiling))?);
        land.set(LANDS.write().unwrap_or_else(PoisonError::into_inner).insert(prepared));
        Ok(())
    })
}

/// Frees prepared parcels.
#[unsafe(no_mangle)]
pub extern "C" fn metes_land_destroy(land: MetesLand) -> MetesStatus {
    call(|| LANDS.write().unwrap_or_else(PoisonError::into_inner).remove(land).map(drop))
}

/// Sets each byte of `inside` to 1 if its box is on the land, and otherwise to 0. Unless `matrices` is null, each box
/// is first put through its matrix, and must be valid. It runs on the calling thread, and threads may share a land.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_land_test(
    land: MetesLand,
    boxes: *const MetesBox,
    matrices: *const MetesMatrix,
    count: u32,
    inside: *mut u8,
) -> MetesStatus {
    call(|| {
        let (land, boxes, inside) = (find(land)?, slice(boxes, count, "boxes")?, outputs(inside, count, "inside")?);
        let mut matrices = slice(matrices, if matrices.is_null() { 0 } else { count }, "matrices")?.chunks(CHUNK);
        let (simd, mut scratch) = (Simd::detect(), SCRATCH.try_with(Cell::take).ok().flatten().unwrap_or_default());
        for (boxes, inside) in boxes.chunks(CHUNK).zip(inside.chunks_mut(CHUNK)) {
            scratch.test(&land, simd, boxes, matrices.next().unwrap_or_default(), inside);
        }
        let _ = SCRATCH.try_with(|kept| kept.set(Some(scratch)));
        Ok(())
    })
}

/// Gives the `METES_REASON_` constant that says why one box is outside.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_land_reason(land: MetesLand, bounds: *const MetesBox, reason: *mut u32) -> MetesStatus {
    call(|| {
        let found = find(land)?.reason_outside(&(*value(bounds, "bounds")?).into());
        output(reason, "reason").map(|reason| reason.set(reason_code(found)))
    })
}
