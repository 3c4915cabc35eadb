//! How much GPU memory scenes may use.

use std::sync::{Arc, Mutex};

use crate::jobs::lock;

/// Bytes of meshes, and bytes of textures.
pub(super) type Bytes = [usize; 2];

pub(super) const SCENE_LIMITS: Bytes = [256 << 20, 512 << 20];
/// Meshes share a pool of 1 GiB with the terrain.
const WORLD_LIMITS: Bytes = [640 << 20, 2 << 30];

/// The memory that one scene uses, or that all scenes use.
#[derive(Clone, Default)]
pub(super) struct GpuUsage(Arc<Mutex<Bytes>>);

/// Bytes that count as used until this is dropped.
struct Share(GpuUsage, Bytes);

/// Bytes that count as used by a scene and by its world, until this is dropped.
pub(super) struct Reservation {
    _shares: [Share; 2],
}

/// One scene's claim on GPU memory.
#[derive(Clone)]
pub(super) struct GpuBudget {
    scene: GpuUsage,
    world: GpuUsage,
}

impl GpuUsage {
    /// Whether the world's limit may refuse a scene that is within its own.
    pub fn is_world_nearly_full(&self) -> bool {
        let used = *lock(&self.0);
        (0..2).any(|kind| used[kind] + SCENE_LIMITS[kind] > WORLD_LIMITS[kind])
    }

    fn reserve(&self, bytes: Bytes, limits: Bytes) -> Option<Share> {
        let mut used = lock(&self.0);
        let total = [used[0] + bytes[0], used[1] + bytes[1]];
        (total[0] <= limits[0] && total[1] <= limits[1]).then(|| {
            *used = total;
            Share(self.clone(), bytes)
        })
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        let mut used = lock(&self.0.0);
        *used = [used[0] - self.1[0], used[1] - self.1[1]];
    }
}

impl GpuBudget {
    pub fn new(world: GpuUsage) -> Self {
        Self { scene: GpuUsage::default(), world }
    }

    /// `None` if either limit would be passed.
    pub fn reserve(&self, bytes: Bytes) -> Option<Reservation> {
        let _shares = [self.scene.reserve(bytes, SCENE_LIMITS)?, self.world.reserve(bytes, WORLD_LIMITS)?];
        Some(Reservation { _shares })
    }
}
