//! Which scene each remote player stands in.

use std::collections::HashMap;

use super::SceneId;
use super::scenes::Scenes;
use crate::bounds::Parcel;
use crate::players::{NumberSet, Players};

#[derive(Debug, Default)]
pub(super) struct Presence {
    /// By entity number: the parcel under the player, and the scene that has it.
    spots: Vec<Option<(Parcel, Option<SceneId>)>>,
    land_changed: bool,
}

impl Presence {
    pub fn note_land_changed(&mut self) {
        self.land_changed = true;
    }

    /// Moves players from scene to scene, and wakes the scenes whose entities hang from players.
    #[inline]
    pub fn update(&mut self, players: &mut Players, owners: &HashMap<Parcel, SceneId>, scenes: &mut Scenes) {
        let (stirred, land_changed) = (players.take_stirred(), std::mem::take(&mut self.land_changed));
        if !stirred.is_empty() {
            scenes.wake_following();
        } else if !land_changed {
            return;
        }
        (if land_changed { NumberSet::ALL } else { stirred } - NumberSet::EVERYWHERE).for_each(|number| {
            self.spots.resize(self.spots.len().max(usize::from(number) + 1), None);
            let spot = &mut self.spots[usize::from(number)];
            let parcel = players.anchor(number).map(|(_, pose)| Parcel::under(pose.position));
            if land_changed || parcel != spot.map(|(parcel, _)| parcel) {
                let before = std::mem::replace(spot, parcel.map(|parcel| (parcel, owners.get(&parcel).copied())));
                for (spot, is_present) in [(before, false), (*spot, true)] {
                    if let Some(scene) = spot.and_then(|(_, owner)| scenes.get_mut_asleep(owner?)) {
                        scene.view.present.set(number, is_present);
                    }
                }
            }
        });
    }
}
