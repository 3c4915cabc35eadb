//! Which scene each remote player stands in.

use super::SceneId;
use super::owners::Owners;
use super::scenes::Scenes;
use crate::bounds::Parcel;
use crate::players::{NumberSet, Players};

#[derive(Debug, Default)]
pub(super) struct Presence {
    /// By entity number: the parcel under the player, and the scene that has it.
    spots: Vec<Option<(Parcel, Option<SceneId>)>>,
    land_changed: bool,
    roster_version: u64,
}

impl Presence {
    pub fn note_land_changed(&mut self) {
        self.land_changed = true;
    }

    /// Moves players from scene to scene, and wakes the scenes whose entities depend on the players that moved.
    #[inline]
    pub fn update(&mut self, players: &mut Players, owners: &Owners, scenes: &mut Scenes) {
        let (dirty, land_changed) = (players.take_dirty(), std::mem::take(&mut self.land_changed));
        let roster_changed =
            std::mem::replace(&mut self.roster_version, players.roster_version()) != self.roster_version;
        if !dirty.is_empty() || roster_changed {
            scenes.wake_followers(dirty, roster_changed);
        } else if !land_changed {
            return;
        }
        (if land_changed { NumberSet::ALL } else { dirty } - NumberSet::EVERYWHERE).for_each(|number| {
            self.spots.resize(self.spots.len().max(usize::from(number) + 1), None);
            let spot = &mut self.spots[usize::from(number)];
            let parcel = players.anchor(number).map(|(_, pose)| Parcel::under(pose.position));
            if land_changed || parcel != spot.map(|(parcel, _)| parcel) {
                let before = std::mem::replace(spot, parcel.map(|parcel| (parcel, owners.get(parcel))));
                for (spot, is_present) in [(before, false), (*spot, true)] {
                    if let Some(id) = spot.and_then(|(_, owner)| owner)
                        && let Some(scene) = scenes.get_mut_asleep(id)
                    {
                        scene.known_players.present.set(number, is_present);
                        if scene.has_player_triggers() {
                            scenes.wake(id.index());
                        }
                    }
                }
            }
        });
    }
}
