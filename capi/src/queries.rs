//! Rays, sweeps and overlaps, in the world's coordinates.

use std::cell::Cell;

use engine::glam::DVec3;
use engine::spatial::{Capsule, Layers, Ray};
use engine::world::{HitTarget, WorldHit};

use crate::error::{MetesStatus, call};
use crate::handles::{MetesEntity, MetesWorld};
use crate::math::{MetesPoint, MetesVec3};
use crate::players::player_handle;
use crate::pointers::{Buffer, output, outputs, slice, value};
use crate::state::{WorldState, read_world};

/// The layer of the colliders that stop the pointer's ray. The layers are those of the SDK's `ColliderLayer`.
pub const METES_LAYER_POINTER: u32 = 1;
/// The layer of the colliders that stop players.
pub const METES_LAYER_PHYSICS: u32 = 2;
/// The layer of every avatar.
pub const METES_LAYER_PLAYER: u32 = 4;
/// The layer of the primary player's avatar.
pub const METES_LAYER_MAIN_PLAYER: u32 = 8;
/// Every layer.
pub const METES_LAYER_ALL: u32 = 4294967295;

/// Nothing was hit.
pub const METES_TARGET_NONE: u32 = 0;
/// A scene's collider.
pub const METES_TARGET_COLLIDER: u32 = 1;
/// A player's avatar.
pub const METES_TARGET_PLAYER: u32 = 2;
/// The ground, which is on the pointer's and the physics layers.
pub const METES_TARGET_TERRAIN: u32 = 3;

/// A ray. One whose direction is zero, or that is not finite, hits nothing.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct MetesRay {
    /// Where it starts.
    pub origin: MetesPoint,
    /// Where it points. The length does not matter.
    pub direction: MetesVec3,
    /// In metres. It may be infinite.
    pub max_distance: f32,
    /// `METES_LAYER_` bits. The ray meets the colliders that share one.
    pub layers: u32,
}

/// The points within a radius of a segment. With equal ends, it is a sphere.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct MetesCapsule {
    /// The centre of one end.
    pub start: MetesPoint,
    /// The centre of the other.
    pub end: MetesPoint,
    /// In metres.
    pub radius: f32,
    /// `METES_LAYER_` bits. The capsule meets the colliders that share one.
    pub layers: u32,
}

/// What a query met.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct MetesTarget {
    /// The collider's scene, the player or the terrain.
    pub handle: u64,
    /// A `METES_TARGET_` constant.
    pub kind: u32,
    /// The collider's or the player's entity.
    pub entity: MetesEntity,
    /// For a model's collider, the index of its node in the file. Otherwise it is -1.
    pub node: i32,
}

/// Where a ray or a sweep met something.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct MetesHit {
    /// What it met.
    pub target: MetesTarget,
    /// The point on the target.
    pub position: MetesPoint,
    /// The unit vector out of the target there.
    pub normal: MetesVec3,
    /// How far the ray or the capsule went, in metres.
    pub distance: f32,
}

const NO_TARGET: MetesTarget = MetesTarget { handle: 0, kind: METES_TARGET_NONE, entity: 0, node: -1 };

impl From<MetesRay> for Ray<DVec3> {
    fn from(ray: MetesRay) -> Self {
        Self::new(ray.origin.into(), ray.direction.into(), ray.max_distance, Layers::from_bits_retain(ray.layers))
    }
}

impl MetesCapsule {
    fn split(self) -> (Capsule<DVec3>, Layers) {
        let capsule = Capsule { start: self.start.into(), end: self.end.into(), radius: self.radius };
        (capsule, Layers::from_bits_retain(self.layers))
    }
}

impl WorldState {
    fn target(&self, target: HitTarget) -> MetesTarget {
        match target {
            HitTarget::Collider { scene, entity, node } => MetesTarget {
                handle: self.scene_handle(scene),
                kind: METES_TARGET_COLLIDER,
                entity: entity.to_bits(),
                node: node.map_or(-1, u32::cast_signed),
            },
            HitTarget::Player(entity) => {
                let handle = self.world.players().by_entity(entity).map_or(0, |player| player_handle(player.id()));
                MetesTarget { handle, kind: METES_TARGET_PLAYER, entity: entity.to_bits(), ..NO_TARGET }
            }
            HitTarget::Terrain(id) => {
                MetesTarget { handle: self.terrain_handle(id), kind: METES_TARGET_TERRAIN, ..NO_TARGET }
            }
            _ => NO_TARGET,
        }
    }

    fn hit(&self, hit: Option<WorldHit>) -> MetesHit {
        hit.map_or(MetesHit { target: NO_TARGET, ..MetesHit::default() }, |hit| MetesHit {
            target: self.target(hit.target),
            position: hit.position.into(),
            normal: hit.normal.into(),
            distance: hit.distance,
        })
    }
}

type Batch = (Vec<Ray<DVec3>>, Vec<Option<WorldHit>>);

thread_local! {
    /// Its memory is used again by the thread's next batch.
    static BATCH: Cell<Batch> = const { Cell::new((Vec::new(), Vec::new())) };
}

/// Gives the nearest hit of each ray. Many rays are cast on all of the world's threads. Queries see the scenes as of
/// the last step, and the players at their newest poses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_world_raycast(
    world: MetesWorld,
    rays: *const MetesRay,
    count: u32,
    hits: *mut MetesHit,
) -> MetesStatus {
    call(|| {
        let (rays, hits) = (slice(rays, count, "rays")?, outputs(hits, count, "hits")?);
        read_world(world, |state| {
            let (mut batch, mut found) = BATCH.try_with(Cell::take).unwrap_or_default();
            batch.clear();
            batch.extend(rays.iter().map(|&ray| Ray::from(ray)));
            state.world.raycast_batch(&batch, &mut found);
            for (hit, &found) in hits.iter_mut().zip(&found) {
                hit.write(state.hit(found));
            }
            let _ = BATCH.try_with(|kept| kept.set((batch, found)));
            Ok(())
        })
    })
}

/// Lists a ray's first hit on each target, nearest first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_world_raycast_all(
    world: MetesWorld,
    ray: *const MetesRay,
    hits: *mut MetesHit,
    capacity: u32,
    count: *mut u32,
) -> MetesStatus {
    call(|| {
        let (&ray, hits, mut found) = (value(ray, "ray")?, Buffer::new(hits, capacity, count, "hits")?, Vec::new());
        read_world(world, |state| {
            state.world.raycast_all(&ray.into(), &mut found);
            hits.fill(found.into_iter().map(|hit| state.hit(Some(hit))))
        })
    })
}

/// Gives where a capsule first touches something, as it moves by `motion`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_world_sweep(
    world: MetesWorld,
    capsule: *const MetesCapsule,
    motion: *const MetesVec3,
    hit: *mut MetesHit,
) -> MetesStatus {
    call(|| {
        let ((capsule, layers), &motion) = (value(capsule, "capsule")?.split(), value(motion, "motion")?);
        let hit = output(hit, "hit")?;
        read_world(world, |state| Ok(state.hit(state.world.sweep(&capsule, motion.into(), layers))))
            .map(|it| hit.set(it))
    })
}

/// Lists the targets that touch a capsule. A mesh or a terrain is only its surface.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_world_overlap(
    world: MetesWorld,
    capsule: *const MetesCapsule,
    targets: *mut MetesTarget,
    capacity: u32,
    count: *mut u32,
) -> MetesStatus {
    call(|| {
        let (capsule, layers) = value(capsule, "capsule")?.split();
        let (targets, mut found) = (Buffer::new(targets, capacity, count, "targets")?, Vec::new());
        read_world(world, |state| {
            state.world.overlap(capsule, layers, &mut found);
            targets.fill(found.into_iter().map(|target| state.target(target)))
        })
    })
}
