//! Which scene has each parcel.

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::SceneId;
use crate::bounds::Parcel;

const TILE: i32 = 8;

/// For each tile of 8 by 8 parcels, the scenes that have any of them, with a bit for each that they have.
#[derive(Debug, Default)]
pub(super) struct Owners(HashMap<[i32; 2], SmallVec<[(SceneId, u64); 1]>>);

fn locate(Parcel { x, z }: Parcel) -> ([i32; 2], u64) {
    ([x.div_euclid(TILE), z.div_euclid(TILE)], 1 << (z.rem_euclid(TILE) * TILE + x.rem_euclid(TILE)))
}

impl Owners {
    pub fn get(&self, parcel: Parcel) -> Option<SceneId> {
        let (tile, bit) = locate(parcel);
        self.0.get(&tile)?.iter().find(|(_, parcels)| parcels & bit != 0).map(|&(id, _)| id)
    }

    pub fn insert(&mut self, id: SceneId, parcels: &[Parcel]) {
        for (tile, bit) in parcels.iter().copied().map(locate) {
            let owners = self.0.entry(tile).or_default();
            match owners.last_mut() {
                Some((last, parcels)) if *last == id => *parcels |= bit,
                _ => owners.push((id, bit)),
            }
        }
    }

    pub fn remove(&mut self, id: SceneId, parcels: &[Parcel]) {
        for (tile, _) in parcels.iter().copied().map(locate) {
            if let Some(owners) = self.0.get_mut(&tile) {
                owners.retain(|&mut (owner, _)| owner != id);
                if owners.is_empty() {
                    self.0.remove(&tile);
                }
            }
        }
    }
}
