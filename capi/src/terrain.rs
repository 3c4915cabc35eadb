//! Adding terrains, asking their heights, and editing them. `meshes` has what is drawn and collided with.

use std::ffi::c_char;

use engine::glam::DVec3;
use engine::terrain::{Edit, EditKind};
use engine::{Body, TerrainSettings};

use crate::error::{MetesStatus, call};
use crate::handles::{MetesTerrain, MetesWorld};
use crate::math::{MetesPoint, choose};
use crate::pointers::{output, slice, slice_mut, text, value};
use crate::state::{change_world, read_world};

/// Raises the ground by `amount` metres.
pub const METES_EDIT_RAISE: u32 = 0;
/// Lowers the ground by `amount` metres.
pub const METES_EDIT_LOWER: u32 = 1;
/// Moves the ground a share of the way, `amount` from 0 to 1, to the height of the edit's position.
pub const METES_EDIT_FLATTEN: u32 = 2;
/// Moves the ground a share of the way, `amount` from 0 to 1, to its mean height nearby.
pub const METES_EDIT_SMOOTH: u32 = 3;

/// Something that needs ground to collide with.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct MetesBody {
    /// Where it is.
    pub position: MetesPoint,
    /// The distance within which it needs ground. Include how far it may move while a mesh is being made.
    pub radius: f64,
}

/// A change to the ground inside a circle.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct MetesEdit {
    /// A point over, on or under the middle of the circle.
    pub position: MetesPoint,
    /// In metres. The edit has its full effect out to half of this.
    pub radius: f64,
    /// A `METES_EDIT_` constant.
    pub kind: u32,
    /// How much the ground changes.
    pub amount: f32,
}

/// Adds a terrain. `source` is "flat", "planet" or the path of a TOML file. The ground is kept level under scenes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_terrain_add(
    world: MetesWorld,
    source: *const c_char,
    terrain: *mut MetesTerrain,
) -> MetesStatus {
    call(|| {
        let terrain = output(terrain, "terrain")?;
        let settings = TerrainSettings::preset_or_file(text(source, "source")?)?;
        change_world(world, |state| {
            terrain.set(state.terrains.insert(state.world.terrains_mut().add(settings)?));
            Ok(())
        })
    })
}

/// Removes a terrain, and releases its meshes.
#[unsafe(no_mangle)]
pub extern "C" fn metes_terrain_remove(world: MetesWorld, terrain: MetesTerrain) -> MetesStatus {
    call(|| change_world(world, |state| Ok(state.world.terrains_mut().remove(state.terrains.remove(terrain)?)?)))
}

/// Gives the ground's height over the terrain's base surface at each position, or NaN where there is no ground.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_terrain_heights(
    world: MetesWorld,
    terrain: MetesTerrain,
    positions: *const MetesPoint,
    count: u32,
    heights: *mut f32,
) -> MetesStatus {
    call(|| {
        // glam lays a `DVec3` out as C does a `MetesPoint`.
        let positions = slice(positions.cast::<DVec3>(), count, "positions")?;
        let heights = slice_mut(heights, count, "heights")?;
        read_world(world, |state| {
            state.world.terrains().get(*state.terrains.get(terrain)?)?.heights_at(positions, heights);
            Ok(())
        })
    })
}

/// Raises, lowers, flattens or smooths the ground. Queries see it at once, and its meshes are made again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_terrain_edit(
    world: MetesWorld,
    terrain: MetesTerrain,
    edit: *const MetesEdit,
) -> MetesStatus {
    call(|| {
        let &MetesEdit { position, radius, kind, amount } = value(edit, "edit")?;
        let kinds = [EditKind::Raise, EditKind::Lower, EditKind::Flatten, EditKind::Smooth];
        let edit =
            Edit { position: position.into(), radius, kind: choose(&kinds, kind, "kind", "METES_EDIT_")?(amount) };
        change_world(world, |state| Ok(state.world.terrains_mut().edit(*state.terrains.get(terrain)?, edit)?))
    })
}

/// Replaces the bodies around which every terrain keeps collision meshes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_terrains_set_bodies(
    world: MetesWorld,
    bodies: *const MetesBody,
    count: u32,
) -> MetesStatus {
    call(|| {
        let bodies =
            slice(bodies, count, "bodies")?.iter().map(|it| Body { position: it.position.into(), radius: it.radius });
        change_world(world, |state| {
            state.bodies.clear();
            state.bodies.extend(bodies);
            Ok(state.world.terrains_mut().set_bodies(&state.bodies)?)
        })
    })
}

/// Waits until every mesh that the camera and the bodies want is made, as behind a loading screen.
#[unsafe(no_mangle)]
pub extern "C" fn metes_terrains_settle(world: MetesWorld) -> MetesStatus {
    call(|| {
        change_world(world, |state| {
            state.world.terrains_mut().settle();
            Ok(())
        })
    })
}
