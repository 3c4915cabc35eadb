//! The squares of ground that are held level with y = 0.

use glam::{DVec2, IVec2};
use rustc_hash::FxHashMap;

use crate::bounds::Parcel;
use crate::simd::ones;

/// The side of a square, which is a parcel's.
pub(super) const SQUARE: f64 = 16.0;
const TILE: i32 = 8;

#[derive(Clone, Debug, Default)]
pub(super) struct LevelGround {
    tiles: FxHashMap<IVec2, Tile>,
    /// The bounds of all level squares. Meshes beyond them skip the levelling, and have shorter skirts.
    extent: Option<Area>,
}

/// Who asked for a square to be level. It stays level until neither wants it.
#[derive(Clone, Copy, Debug)]
pub(super) enum Owner {
    Scene,
    Embedder,
}

/// A bit set of 8 by 8 squares for each [`Owner`], row by row.
#[derive(Clone, Copy, Debug, Default)]
struct Tile([u64; 2]);

impl Tile {
    fn squares(self) -> u64 {
        self.0[0] | self.0[1]
    }

    /// A byte for each row, with a bit for each level square.
    fn rows(self) -> [u8; TILE as usize] {
        self.squares().to_le_bytes()
    }
}

/// A rectangle of the world's X and Z.
#[derive(Clone, Copy, Debug)]
pub(super) struct Area {
    pub min: DVec2,
    pub max: DVec2,
}

impl Area {
    fn of(square: IVec2) -> Self {
        let min = square.as_dvec2() * SQUARE;
        Self { min, max: min + SQUARE }
    }

    /// Whether it is clear of the other's borders.
    fn is_inside(self, other: Self) -> bool {
        self.min.cmpgt(other.min).all() && self.max.cmplt(other.max).all()
    }

    fn join(self, other: Option<Self>) -> Self {
        other.map_or(self, |other| Self { min: self.min.min(other.min), max: self.max.max(other.max) })
    }
}

impl LevelGround {
    /// Returns the area that changed, if any did.
    pub fn set(&mut self, owner: Owner, squares: impl IntoIterator<Item = [i32; 2]>, level: bool) -> Option<Area> {
        let mut changed = None;
        for square in squares.into_iter().map(IVec2::from) {
            let (key, within) = (square.div_euclid(IVec2::splat(TILE)), square.rem_euclid(IVec2::splat(TILE)));
            let tile = self.tiles.entry(key).or_default();
            let (before, bit) = (tile.squares(), 1 << (within.y * TILE + within.x));
            let owned = &mut tile.0[owner as usize];
            *owned = if level { *owned | bit } else { *owned & !bit };
            if tile.squares() != before {
                changed = Some(Area::of(square).join(changed));
            }
            if tile.squares() == 0 {
                self.tiles.remove(&key);
            }
        }
        let changed = changed?;
        if level {
            self.extent = Some(changed.join(self.extent));
        } else if !self.extent.is_some_and(|extent| changed.is_inside(extent)) {
            self.extent = self.measure();
        }
        Some(changed)
    }

    fn measure(&self) -> Option<Area> {
        let corners = self.tiles.iter().flat_map(|(&key, tile)| {
            let columns = tile.rows().into_iter().fold(0, |any, row| any | row);
            let rows = tile.squares();
            let first = IVec2::new(columns.trailing_zeros() as i32, rows.trailing_zeros() as i32 / TILE);
            let last = IVec2::new(columns.ilog2() as i32, rows.ilog2() as i32 / TILE);
            [first, last].map(|within| Area::of(key * TILE + within))
        });
        corners.fold(None, |extent, corner| Some(corner.join(extent)))
    }

    /// The parcels that scenes are on, in no order.
    pub fn scene_parcels(&self) -> impl Iterator<Item = Parcel> {
        self.tiles.iter().flat_map(|(&key, tile)| {
            let parcel = move |bit: i32| Parcel::new(key.x * TILE + bit % TILE, key.y * TILE + bit / TILE);
            ones(tile.0[Owner::Scene as usize]).map(move |bit| parcel(bit as i32))
        })
    }

    pub fn extent(&self) -> Option<Area> {
        self.extent
    }

    /// The offset of a point from the nearest level square within `reach`. `counts` filters the squares by their
    /// centres.
    pub fn offset_from_nearest(&self, point: DVec2, reach: f64, counts: impl Fn(DVec2) -> bool) -> Option<DVec2> {
        let tile_at = |point: DVec2| (point / (SQUARE * f64::from(TILE))).floor().as_ivec2();
        let (first, last) = (tile_at(point - reach), tile_at(point + reach));
        let mut nearest = DVec2::new(reach, reach);
        for tile in (first.y..=last.y).flat_map(|z| (first.x..=last.x).map(move |x| IVec2::new(x, z))) {
            let Some(rows) = self.tiles.get(&tile).map(|tile| tile.rows()) else { continue };
            let corner = tile.as_dvec2() * SQUARE * f64::from(TILE);
            let local = point - corner;
            let outside = |along: f64, square: u32| {
                along - along.clamp(f64::from(square) * SQUARE, f64::from(square + 1) * SQUARE)
            };
            let column = (local.x / SQUARE).clamp(0.0, f64::from(TILE - 1)) as u32;
            for (&squares, row) in rows.iter().zip(0u32..).filter(|(squares, _)| **squares != 0) {
                let is_level = |&square: &u32| {
                    squares >> square & 1 == 1
                        && counts(corner + (DVec2::new(square.into(), row.into()) + 0.5) * SQUARE)
                };
                // Only the first square on each side of the point's column can be a row's nearest.
                let (west, east) = ((0..column).rfind(is_level), (column..TILE as u32).find(is_level));
                for square in [west, east].into_iter().flatten() {
                    let offset = DVec2::new(outside(local.x, square), outside(local.y, row));
                    if offset.length_squared() < nearest.length_squared() {
                        nearest = offset;
                    }
                }
            }
        }
        (nearest.length() < reach).then_some(nearest)
    }
}
