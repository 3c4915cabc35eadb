//! The C interface, held against the same calls in Rust.

mod entities;
mod files;
mod frames;
mod land;
mod players;
mod programs;
mod terrain;
mod threads;

use std::ffi::CStr;
use std::ptr::{null, null_mut};
use std::time::Duration;

use metes::*;

const SECONDS: f64 = 1.0 / 32.0;
const FRAME: Duration = Duration::from_micros(31_250);

/// Gives a call's status.
macro_rules! status {
    ($call:expr) => {{
        #[allow(unused_unsafe)]
        // SAFETY: each pointer in these tests is null, or outlives the call and is as long as its count.
        let status = unsafe { $call };
        status
    }};
}

macro_rules! ok {
    ($call:expr) => {
        assert_eq!($crate::status!($call), METES_OK, "{}", $crate::last_error())
    };
}

macro_rules! fails {
    ($call:expr, $status:expr, $words:expr) => {{
        let (status, message) = ($crate::status!($call), $crate::last_error());
        assert!(status == $status && message.contains($words), "it gave {status}, and the last error is: {message}");
    }};
}

/// Calls a function that ends in one result.
macro_rules! get {
    ($function:ident($($argument:expr),*)) => {{
        let mut result = Default::default();
        $crate::ok!($function($($argument,)* &mut result));
        result
    }};
}

/// Calls a function that ends in a buffer, a capacity and a count.
macro_rules! list {
    ($function:ident($($argument:expr),*)) => {
        $crate::read_list(|items, capacity, count| $crate::status!($function($($argument,)* items, capacity, count)))
    };
}

pub(crate) use {fails, get, list, ok, status};

fn last_error() -> String {
    // SAFETY: the message is valid until the next call fails.
    unsafe { CStr::from_ptr(metes_last_error()) }.to_str().unwrap().to_owned()
}

/// It first tries no buffer and one that is an item short, so every list is tested for losing nothing.
fn read_list<T: Default + Clone>(read: impl Fn(*mut T, u32, *mut u32) -> MetesStatus) -> Vec<T> {
    let (mut needed, mut count) = (u32::MAX, u32::MAX);
    let status = read(null_mut(), 0, &mut needed);
    assert_eq!(status, if needed == 0 { METES_OK } else { METES_ERROR_SHORT_BUFFER }, "{}", last_error());
    let mut items = vec![T::default(); needed as usize];
    if needed > 0 {
        assert_eq!((read(items.as_mut_ptr(), needed - 1, &mut count), count), (METES_ERROR_SHORT_BUFFER, needed));
        assert_eq!((read(items.as_mut_ptr(), needed, &mut count), count), (METES_OK, needed));
    }
    items
}

fn settings() -> MetesSettings {
    let mut settings = std::mem::MaybeUninit::uninit();
    ok!(metes_default_settings(settings.as_mut_ptr()));
    // SAFETY: the call has written it.
    unsafe { settings.assume_init() }
}

fn new_world() -> MetesWorld {
    get!(metes_world_create(null()))
}

/// The `scene.json` of the parcel `x,0`.
fn manifest(x: i32) -> String {
    format!(r#"{{"scene": {{"parcels": ["{x},0"], "base": "{x},0"}}}}"#)
}

fn add_scene(world: MetesWorld, x: i32, crdt: &[u8]) -> MetesScene {
    let json = manifest(x);
    let scene = get!(metes_scene_add(world, json.as_ptr(), json.len() as u32, None, null_mut()));
    ok!(metes_scene_apply(world, scene, crdt.as_ptr(), crdt.len() as u32));
    scene
}

fn point(x: f64, y: f64, z: f64) -> MetesPoint {
    MetesPoint { x, y, z }
}

fn pose(x: f64, z: f64) -> MetesPose {
    engine::Pose::at([x, 0.0, z]).into()
}

fn join(world: MetesWorld, address: &CStr, is_primary: bool, pose: MetesPose) -> MetesPlayer {
    let avatar = MetesAvatar { name: c"Me".as_ptr(), ..MetesAvatar::default() };
    let profile =
        MetesProfile { address: address.as_ptr(), avatar, is_primary: is_primary.into(), ..Default::default() };
    get!(metes_player_join(world, &profile, &pose))
}

/// The Rust form of [`join`], for the primary player.
fn join_in_rust(world: &mut engine::World, pose: MetesPose) -> engine::PlayerId {
    let mut profile = engine::Profile::new("0x01", "Me");
    (profile.avatar.skin_color, profile.avatar.eyes_color, profile.avatar.hair_color) = Default::default();
    profile.is_primary = true;
    world.players_mut().join(profile, pose.into()).unwrap()
}
