//! Making and destroying worlds, and their threads.

use std::num::NonZeroUsize;

use engine::bounds::Fit;
use engine::rayon::{self, ThreadPoolBuilder};
use engine::{Camera, Effect, Jobs, Land, Parcel, Settings, World};

use crate::error::{Error, METES_ERROR_REFUSED, MetesStatus, Result, call};
use crate::handles::MetesWorld;
use crate::land::ceiling_of;
use crate::math::{MetesPose, choose};
use crate::pointers::{optional, output, value};
use crate::state::{WorldState, change_world, read_world};

/// It grows whenever a function or a struct changes. Compare it with `metes_abi_version`.
pub const METES_ABI_VERSION: u32 = 1;

/// An entity that is outside has its meshes, colliders, sound and light turned off.
pub const METES_EFFECT_PRODUCTION: u32 = 0;
/// An entity that is outside stays as it is, under a red wireframe.
pub const METES_EFFECT_PREVIEW: u32 = 1;

/// A part is judged by its axis-aligned box.
pub const METES_FIT_BOXES: u32 = 0;
/// A part whose box is outside is judged by its surface.
pub const METES_FIT_GEOMETRY: u32 = 1;

const MAX_THREADS: u32 = 1024;

/// How a world judges and runs. Start from `metes_default_settings`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct MetesSettings {
    /// How many threads run a step. With 0, the default, they are those that all worlds share. With 1 it is the
    /// caller's.
    pub threads: u32,
    /// How many threads load models and make terrain meshes. With -1, the default, Metes chooses. With 0, each step
    /// does some of that work.
    pub background_threads: i32,
    /// A `METES_EFFECT_` constant.
    pub effect: u32,
    /// A `METES_FIT_` constant.
    pub fit: u32,
    /// How far past a border or the ceiling a box may reach, in metres.
    pub tolerance: f32,
    /// A ceiling for every scene, in metres. With 0, the default, each has the official client's.
    pub ceiling: f32,
}

/// A perspective camera. Unrotated, it looks along +Z.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct MetesCamera {
    /// Where it is.
    pub pose: MetesPose,
    /// In radians.
    pub vertical_fov: f32,
    /// The picture's width divided by its height.
    pub aspect: f32,
    /// The picture's height in pixels, which sets the terrain's detail.
    pub screen_height: u32,
    /// Bit n shows the terrains of render layer n. A terrain's layer is 0 by default.
    pub layers: u32,
}

const DEFAULT_SETTINGS: MetesSettings = MetesSettings {
    threads: 0,
    background_threads: -1,
    effect: METES_EFFECT_PRODUCTION,
    fit: METES_FIT_BOXES,
    tolerance: Land::TOLERANCE,
    ceiling: 0.0,
};

impl MetesSettings {
    fn to_settings(self) -> Result<Settings> {
        let mut settings = Settings::default();
        settings.effect = effect_of(self.effect)?;
        settings.fit = choose(&[Fit::Boxes, Fit::Geometry], self.fit, "fit", "METES_FIT_")?;
        (settings.tolerance, settings.ceiling) = (self.tolerance, ceiling_of(self.ceiling));
        // Otherwise it would be the first scene that is refused.
        Land::with_limits(&[Parcel::new(0, 0)], Parcel::new(0, 0), settings.tolerance, settings.ceiling)?;
        // Nothing here draws models.
        settings.keeps_render_data = false;
        let background =
            (self.background_threads != -1).then(|| count_of(self.background_threads, "background_threads"));
        let background = background.transpose()?;
        if let Some(threads) = NonZeroUsize::new(count_of(self.threads, "threads")?) {
            settings.jobs = Jobs::with_threads(threads).map_err(|cause| Error::new(METES_ERROR_REFUSED, cause))?;
        }
        if let Some(threads) = background {
            settings.jobs = settings.jobs.with_background_threads(threads);
        }
        Ok(settings)
    }
}

fn count_of(threads: impl Into<i64>, name: &str) -> Result<usize> {
    match threads.into() {
        threads if (0..=MAX_THREADS.into()).contains(&threads) => Ok(threads as usize),
        threads => Err(Error::bad_value(name, threads, &format!("from 0 to {MAX_THREADS}"))),
    }
}

fn effect_of(effect: u32) -> Result<Effect> {
    choose(&[Effect::Production, Effect::Preview], effect, "effect", "METES_EFFECT_")
}

/// The `METES_ABI_VERSION` that the library was built with.
#[unsafe(no_mangle)]
pub extern "C" fn metes_abi_version() -> u32 {
    METES_ABI_VERSION
}

/// Starts the threads that worlds share, with the calling thread as one of them. Its steps then wait for no other
/// thread to wake. Call it first, from the thread that will step. With a `count` of 0 there is one thread for each
/// core.
///
/// The threads last as long as the process. A second call from the same thread does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn metes_start_threads(count: u32) -> MetesStatus {
    call(|| {
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let count = if count == 0 { cores } else { count_of(count, "count")? };
        if rayon::current_thread_index().is_some() {
            return Ok(());
        }
        let pool = ThreadPoolBuilder::new().num_threads(count).thread_name(|index| format!("metes-frame-{index}"));
        // If the caller were the only thread, nothing would run the work that other threads hand over.
        let pool = if count > 1 { pool.use_current_thread() } else { pool };
        match pool.build_global() {
            Err(_) if count == 1 && rayon::current_num_threads() == 1 => Ok(()),
            started => started.map_err(|cause| {
                Error::new(METES_ERROR_REFUSED, format_args!("start the threads once, before making a world: {cause}"))
            }),
        }
    })
}

/// Gives the official client's settings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_default_settings(settings: *mut MetesSettings) -> MetesStatus {
    call(|| output(settings, "settings").map(|settings| settings.set(DEFAULT_SETTINGS)))
}

/// Makes an empty world. With null `settings` it has the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_world_create(settings: *const MetesSettings, world: *mut MetesWorld) -> MetesStatus {
    call(|| {
        let world = output(world, "world")?;
        let settings = optional(settings, "settings", value)?.unwrap_or(&DEFAULT_SETTINGS).to_settings()?;
        world.set(WorldState::register(World::new(settings)));
        Ok(())
    })
}

/// Destroys a world and all that is in it. Once this returns, none of its file callbacks is running or will be called.
#[unsafe(no_mangle)]
pub extern "C" fn metes_world_destroy(world: MetesWorld) -> MetesStatus {
    call(|| WorldState::destroy(world))
}

/// Waits for every model that scenes have asked for, so that the next step judges them all. It holds the world
/// meanwhile, and each request for a file must be answered in its callback or by another thread.
#[unsafe(no_mangle)]
pub extern "C" fn metes_world_finish_loading(world: MetesWorld) -> MetesStatus {
    call(|| {
        change_world(world, |state| {
            state.world.finish_loading();
            Ok(())
        })
    })
}

/// Sets the `METES_EFFECT_` constant in force. No change is listed, so read the entities' states again.
#[unsafe(no_mangle)]
pub extern "C" fn metes_world_set_effect(world: MetesWorld, effect: u32) -> MetesStatus {
    call(|| change_world(world, |state| effect_of(effect).map(|effect| state.world.set_effect(effect))))
}

/// Moves the camera, both for the scenes and for the terrains.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_world_set_camera(world: MetesWorld, camera: *const MetesCamera) -> MetesStatus {
    call(|| {
        let &MetesCamera { pose, vertical_fov, aspect, screen_height, layers } = value(camera, "camera")?;
        let pixels = screen_height.try_into().map_err(|_| Error::bad_value("screen_height", 0, "at least 1"))?;
        let (position, rotation) = (pose.position.into(), pose.rotation.into());
        change_world(world, |state| {
            state.world.set_camera(Camera { position, rotation, vertical_fov, aspect, layers })?;
            state.world.terrains_mut().set_screen_height(pixels);
            Ok(())
        })
    })
}

/// Gives a hash of every entity's id, matrix, box and verdict. It is the same for any number of threads, on any CPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_world_state_hash(world: MetesWorld, hash: *mut u64) -> MetesStatus {
    call(|| read_world(world, |state| output(hash, "hash").map(|hash| hash.set(state.world.state_hash()))))
}
