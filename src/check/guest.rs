//! The primary player and the camera, for when a players file does not supply them.

use glam::{DVec3, Vec3Swizzles};

use crate::{Manifest, Parcel, PlayerError, PlayerId, Players, Pose, Profile, Scene};

/// A guest's address is this, and then their index as two hexadecimal digits.
const ADDRESS_START: &str = "0x00000000000000000000000000000000000000";
/// Where the guest starts in a scene that has no spawn point.
const DEFAULT_START: DVec3 = DVec3::new(8.0, 0.0, 8.0);
const MAX_START_HEIGHT: f64 = 1e6;
/// The north and east borders belong to the neighbours, so the guest starts at least this far inside them.
const BORDER_MARGIN: f64 = 0.01;

/// Adds the guest, as the primary player.
pub fn join_guest(players: &mut Players, pose: Pose) -> Result<PlayerId, PlayerError> {
    join(players, 0, true, pose)
}

pub(super) fn join(players: &mut Players, index: usize, is_primary: bool, pose: Pose) -> Result<PlayerId, PlayerError> {
    let mut guest = Profile::new(&address(index), &name(index));
    (guest.is_guest, guest.is_primary) = (true, is_primary);
    players.join(guest, pose)
}

pub(super) fn address(index: usize) -> String {
    format!("{ADDRESS_START}{index:02x}")
}

pub(super) fn name(index: usize) -> String {
    if index == 0 { "Guest".to_owned() } else { format!("Guest {}", index + 1) }
}

/// Which guest has this address, if any has.
pub(super) fn index_of(address: &str) -> Option<usize> {
    let digits = address.trim().strip_prefix(ADDRESS_START).filter(|digits| digits.len() == 2)?;
    usize::from_str_radix(digits, 16).ok().filter(|&index| index < super::CheckSettings::MAX_GUESTS)
}

/// The middle of the scene's default spawn point. Like the official client, this first cuts the spawn point's area to
/// the rectangle around the land, above the ground.
pub fn start_pose(scene: &Scene, manifest: &Manifest) -> Pose {
    let Some((spawn_point, land)) = manifest.default_spawn_point().zip(scene.land()) else {
        return Pose::at(scene.origin() + DEFAULT_START);
    };
    let corners = land.parcels().iter().map(|parcel| parcel.corner() - scene.origin());
    let low = corners.clone().fold(DVec3::ZERO, DVec3::min);
    let far = corners.fold(DVec3::ZERO, DVec3::max).xz() + f64::from(Parcel::SIZE);
    let high = DVec3::new(far.x, MAX_START_HEIGHT, far.y);
    let [min, max] = spawn_point.corners().map(|corner| corner.clamp(low, high));
    Pose::at(scene.origin() + min.midpoint(max).min(high - BORDER_MARGIN))
}

/// The rectangle around the land can hold parcels that are not the scene's, and the guest may start on one.
pub(super) fn note_if_off_land(scene: &Scene, start: Pose) -> Option<String> {
    let (parcel, DVec3 { x, y, z }) = (Parcel::under(start.position), start.position - scene.origin());
    (!scene.land()?.has_parcel(parcel)).then(|| {
        format!("the guest starts at {x:.1}, {y:.1}, {z:.1}, on parcel {parcel}, which is not the scene's: move its spawn point")
    })
}
