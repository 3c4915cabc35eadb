//! One scene: its CRDT state, its entities, and their verdicts.

mod body;
mod change_list;
mod crdt;
mod edit;
mod entity_map;
mod entity_ref;
mod facet;
mod hash;
mod hierarchy;
mod ingest;
mod lookahead;
mod manifest;
mod models;
mod motion;
mod news;
mod replies;
mod state;
mod step;
mod store;
mod usage;
mod verdicts;

use std::collections::BTreeMap;
use std::fmt;

use glam::DVec3;

use self::body::Bodies;
use self::crdt::CrdtState;
pub use self::edit::EditError;
pub use self::entity_ref::{EntityRef, Part, PartSource, Verdict};
use self::facet::Traits;
pub(crate) use self::hash::StateHasher;
use self::hierarchy::Hierarchy;
pub(crate) use self::lookahead::{Survey, Wish};
pub use self::manifest::{Manifest, ManifestError, SpawnPoint};
use self::models::Models;
use self::motion::{Anchors, Billboards, Override, Tweens};
use self::news::News;
use self::replies::Replies;
pub use self::state::{Effect, EffectiveState};
pub(crate) use self::step::{Frame, Outcome};
pub(crate) use self::store::Scratch;
use self::store::Store;
pub use self::usage::Usage;
pub use self::verdicts::Change;
use self::verdicts::Verdicts;
use crate::assets::{Files, Loader};
use crate::bounds::Land;
use crate::players::{Players, View};
use crate::protocol::{ComponentId, Entity, Transform};

/// A scene in a [`World`](crate::World).
///
/// Changes take effect in the state at once, and in matrices and verdicts at the world's next step. A box is the
/// entity's present parts under its matrix.
// What every step reads comes first, and together.
#[repr(C)]
pub struct Scene {
    /// Set by every change but that of a Transform's values, and kept while models, tweens or anchors need steps.
    has_chores: bool,
    store: Store,
    land: Option<Land>,
    verdicts: Verdicts,
    hierarchy: Hierarchy,
    crdt: CrdtState,
    bodies: Bodies,
    models: Models,
    /// Entities whose models have loaded or failed.
    landings: News<Entity>,
    /// Entities that may have nothing left to judge.
    emptied: Vec<u16>,
    anchors: Anchors,
    tweens: Tweens,
    billboards: Billboards,
    overridden: BTreeMap<u16, Override>,
    replies: Replies,
    pub(crate) view: View,
    pub(crate) effect: Effect,
}

impl Scene {
    pub(crate) fn new(land: Option<Land>, loader: Loader, effect: Effect, lists_changes: bool) -> Self {
        Self {
            has_chores: false,
            store: Store::default(),
            hierarchy: Hierarchy::default(),
            crdt: CrdtState::default(),
            bodies: Bodies::default(),
            models: Models::new(loader),
            verdicts: Verdicts::new(lists_changes),
            landings: News::default(),
            emptied: Vec::new(),
            anchors: Anchors::default(),
            tweens: Tweens::default(),
            billboards: Billboards::default(),
            overridden: BTreeMap::new(),
            replies: Replies::default(),
            view: View::new(land.is_none()),
            land,
            effect,
        }
    }

    /// The scene's land, or `None` for a global scene.
    pub fn land(&self) -> Option<&Land> {
        self.land.as_ref()
    }

    /// Where the scene's coordinates start, in the world. A global scene's start at the world's origin.
    pub fn origin(&self) -> DVec3 {
        self.land().map_or(DVec3::ZERO, |land| land.base().corner())
    }

    /// An entity that is in the world: one with a Transform, or with something to see, hit or hear.
    ///
    /// The host's entities and UI entities are not, and a client should draw no mesh that a scene puts on them.
    #[inline]
    pub fn entity(&self, entity: Entity) -> Option<EntityRef<'_>> {
        let (_, place) = self.hierarchy.placed(entity.number()).filter(|&(placed, _)| placed == entity)?;
        self.is_in_world(entity).then_some(EntityRef { scene: self, entity, place })
    }

    /// Every entity that is in the world, by number.
    pub fn entities(&self) -> impl Iterator<Item = EntityRef<'_>> {
        let in_world = self.hierarchy.all_placed().filter(|&(entity, _)| self.is_in_world(entity));
        in_world.map(|(entity, place)| EntityRef { scene: self, entity, place })
    }

    /// The data of any component but the Transform, as the scene sent it.
    pub fn component(&self, entity: Entity, component: ComponentId) -> Option<&[u8]> {
        self.crdt.component(entity.number(), component).filter(|_| self.crdt.current(entity.number()) == entity)
    }

    /// Appends CRDT messages that rebuild the scene's state, deletions included. Equal states give equal bytes.
    pub fn write_state(&self, out: &mut Vec<u8>) {
        self.crdt.write(|number| self.written_transform(number), out);
    }

    pub(crate) fn files(&self) -> std::sync::Arc<dyn Files> {
        self.models.loader.files()
    }

    pub(crate) fn collect(&mut self, players: &Players, out: &mut Vec<u8>) {
        let origin = self.origin();
        // What the scene keeps on a player's entity goes with that player.
        self.view.collect(players, origin, out, |entity, lives| {
            if entity != Entity::PLAYER {
                self.crdt.reset(entity, !lives);
            }
        });
        self.write_replies(out);
    }

    /// The entity's Transform component, which is not always what places it.
    #[inline]
    fn written_transform(&self, number: u16) -> Option<Transform> {
        self.overridden.get(&number).map_or_else(|| transform_of(&self.hierarchy, &self.store, number), |it| it.written)
    }

    #[inline]
    fn is_in_world(&self, entity: Entity) -> bool {
        !entity.is_host() && !self.bodies.traits(entity.number()).contains(Traits::UI)
    }
}

impl fmt::Debug for Scene {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scene").field("base", &self.land().map(Land::base)).finish_non_exhaustive()
    }
}

/// The Transform that places the entity.
#[inline]
fn transform_of(hierarchy: &Hierarchy, store: &Store, number: u16) -> Option<Transform> {
    Some(store.local(hierarchy.placed(number)?.1, hierarchy.asked_parent(number)?))
}
