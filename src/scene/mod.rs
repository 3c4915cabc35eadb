//! One scene: its entities and components, their verdicts, and what changed in the last step.

// A scene is its CRDT state, its transforms and its systems. The files here only pass data between those three.

mod bulk;
mod checked_batch;
mod edit;
mod entity_iter;
mod entity_ref;
pub(crate) mod feed;
mod hash;
mod ingest;
mod manifest;
mod poses;
mod prefetch;
mod query;
mod send;
mod spatial;
mod state;
mod step;
mod sweep;
mod systems;
mod usage;
mod write;

use std::fmt;

use glam::DVec3;

pub use self::bulk::MatrixRun;
pub use self::edit::EditError;
pub use self::entity_ref::{EntityRef, Part, PartSource, Verdict};
use self::feed::ChangeFeed;
pub use self::feed::{Change, ChangeKinds, Changes};
pub(crate) use self::hash::StateHasher;
pub use self::manifest::{Manifest, ManifestError, SpawnPoint};
pub use self::prefetch::Prefetcher;
pub(crate) use self::prefetch::{Prefetch, Purpose};
pub use self::spatial::TriggerVolume;
pub use self::state::{Effect, EffectiveState};
pub(crate) use self::step::{Frame, Outcome};
pub use self::sweep::{Moment, Motion, OutOfBudget, Sweep, SweptBreach};
use self::systems::Systems;
pub(crate) use self::systems::pointer::{Cursor, InputEvent, SceneInput};
pub(crate) use self::systems::tweens::eased_range;
pub use self::usage::Usage;
use crate::assets::Loader;
use crate::bounds::{Fit, Land};
use crate::crdt::CrdtState;
use crate::players::KnownPlayers;
use crate::protocol::EntitySet;
use crate::protocol::components::{Component, TweenState};
pub use crate::protocol::{Entity, Primitive, Transform};
use crate::simd::Simd;
use crate::transforms::Transforms;

/// A scene in a [`World`](crate::World).
///
/// Changes take effect in the state at once, and in matrices and verdicts at the world's next step. A box is the
/// entity's present parts under its matrix.
// What every step reads comes first, and together.
#[repr(C)]
pub struct Scene {
    /// Set by every change but that of a Transform's values, and kept while models, tweens or anchors need steps.
    needs_systems: bool,
    fit: Fit,
    simd: Simd,
    feed: ChangeFeed,
    land: Option<Land>,
    transforms: Transforms,
    systems: Systems,
    state: CrdtState,
    /// The entities whose shapes must be resolved again.
    stale: EntitySet,
    /// The entities that may have lost their last reason to have a matrix.
    emptied: EntitySet,
    pub(crate) known_players: KnownPlayers,
    pub(crate) effect: Effect,
    /// Whether the scene's own code is making entities.
    pub(crate) has_code: bool,
    /// The tick of its code that the next batch answers.
    pub(crate) tick: u32,
}

impl Scene {
    pub(crate) fn new(land: Option<Land>, loader: Loader, effect: Effect, fit: Fit, simd: Simd) -> Self {
        let (feed, transforms, state, stale, emptied) = Default::default();
        let (systems, known_players) = (Systems::new(loader), KnownPlayers::new(land.is_none()));
        let (needs_systems, has_code) = (false, false);
        Self {
            needs_systems,
            feed,
            land,
            transforms,
            systems,
            state,
            stale,
            emptied,
            known_players,
            effect,
            has_code,
            tick: 0,
            fit,
            simd,
        }
    }

    /// The scene's land, or `None` for a global scene.
    pub fn land(&self) -> Option<&Land> {
        self.land.as_ref()
    }

    /// Whether its parts are judged by their boxes or by their surfaces.
    pub fn fit(&self) -> Fit {
        self.fit
    }

    /// Where the scene's coordinates start, in the world. A global scene's start at the world's origin.
    pub fn origin(&self) -> DVec3 {
        self.land().map_or(DVec3::ZERO, |land| land.base().corner())
    }

    /// Appends CRDT messages that rebuild the scene's state, deletions included. Equal states give equal bytes.
    ///
    /// A replica that applies each saved state in turn keeps up with the scene, its direct edits included. A tween goes
    /// on from where it was saved.
    pub fn write_state(&self, out: &mut Vec<u8>) {
        let tweens = self.systems.tweens.iter().flat_map(|tweens| tweens.unreported());
        let tweens = tweens.map(|(number, state)| (number, TweenState::ID, state.to_data()));
        self.state.write(|number| self.transforms.get(number), tweens, out);
    }

    /// Forgets every entity and timestamp, and all that the scene was told of players, so that its code can start again.
    ///
    /// The next step lists the entities as removed, and then lists again any whose id is back in use. Models that have
    /// loaded are kept.
    pub fn clear(&mut self) {
        for entity in self.state.live_entities().collect::<Vec<Entity>>() {
            self.reset(entity, true);
        }
        (self.state, self.transforms, self.stale, self.emptied) = Default::default();
        self.systems.clear();
        self.known_players.forget();
        (self.needs_systems, self.has_code) = (true, false);
    }

    /// Sets whether the engine plays TweenSequence components, as it does by default.
    ///
    /// Turn it off before the code starts, for an SDK that plays its own. [`SceneSession`](crate::host::SceneSession)
    /// does that by itself.
    pub fn set_plays_tween_sequences(&mut self, plays: bool) {
        if !plays || self.systems.tweens.is_some() {
            self.systems.tweens.get_or_insert_default().set_ignores_sequences(!plays);
            self.needs_systems = true;
        }
    }

    /// The source of its files, such as the images that its models name.
    pub fn files(&self) -> std::sync::Arc<dyn crate::assets::Files> {
        self.systems.models.table.loader.files()
    }
}

impl fmt::Debug for Scene {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scene").field("base", &self.land().map(Land::base)).finish_non_exhaustive()
    }
}
