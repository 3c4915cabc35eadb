//! Counts what a players file's primary player uses, as the guest's own turns are counted.

use std::collections::BTreeMap;

use super::catalog::Catalog;
use super::controls::Kind;
use crate::check::StepKind;
use crate::check::client::Client;
use crate::input::Target;
use crate::{Entity, Parcel, SceneId};

/// How often the controls are listed while nothing is used, in frames.
const SCAN_INTERVAL: u32 = 30;

/// The controls of the first guest's scenes, from the frames before any play.
#[derive(Default)]
pub struct Replayed {
    scenes: BTreeMap<SceneId, Visit>,
    has_given_input: bool,
    focus: Option<Target>,
}

#[derive(Default)]
struct Visit {
    catalog: Catalog,
    /// Whether the catalog lists the controls that the last frame left.
    is_current: bool,
    /// Where the player was at the last frame.
    parcel: Option<Parcel>,
    areas: Vec<Entity>,
}

impl Replayed {
    /// Call it with each step that the client took, and the entity that got it.
    pub fn on_step(&mut self, client: &Client, step: &StepKind, target: Option<Target>) {
        self.has_given_input |= step.is_input();
        let Some(target) = target else { return };
        self.mark(client, target.scene, target.entity, |kind| match (step, kind) {
            (StepKind::Ui { .. }, kind) => kind.is_ui(),
            (
                StepKind::Click { action, .. } | StepKind::Press { action, .. },
                Kind::Press { action: own, is_proximity },
            ) => own.is_none_or(|own| own == *action) && is_proximity == target.is_proximity,
            (_, kind) => kind == Kind::Focus { is_proximity: target.is_proximity },
        });
    }

    /// Call it after each frame.
    pub fn observe(&mut self, frame: u32, client: &mut Client) {
        let parcel = client.world().players().by_entity(Entity::PLAYER).map(|it| Parcel::under(it.pose().position));
        for id in client.running_scenes() {
            let visit = self.scenes.entry(id).or_default();
            visit.is_current = false;
            if frame.is_multiple_of(SCAN_INTERVAL) {
                visit.scan(client, id);
            }
            if std::mem::replace(&mut visit.parcel, parcel) != parcel {
                visit.catalog.mark_replayed(Entity::ROOT, |kind| Some(kind) == parcel.map(Kind::Parcel));
            }
            let areas = client.world().scene(id).into_iter().flat_map(|it| it.areas_around(Entity::PLAYER)).collect();
            let before = std::mem::replace(&mut visit.areas, areas);
            let entered: Vec<_> = visit.areas.iter().copied().filter(|it| before.binary_search(it).is_err()).collect();
            entered.into_iter().for_each(|area| self.mark(client, id, area, |kind| kind == Kind::Trigger));
        }
        // Asking turns the world's pointer on, so that is left to the file.
        let focus = self.has_given_input.then(|| client.host.world_mut().input().target()).flatten();
        if let Some(Target { scene, entity, is_proximity }) = focus.filter(|_| self.focus != focus) {
            self.mark(client, scene, entity, |kind| kind == Kind::Focus { is_proximity });
        }
        self.focus = focus;
    }

    /// What was found and used in a scene, for the play or the report to go on from.
    pub(super) fn take(&mut self, scene: SceneId) -> Catalog {
        self.scenes.remove(&scene).unwrap_or_default().catalog
    }

    fn mark(&mut self, client: &Client, id: SceneId, entity: Entity, is_used: impl Fn(Kind) -> bool) {
        if let Some(visit) = self.scenes.get_mut(&id) {
            visit.scan(client, id);
            visit.catalog.mark_replayed(entity, is_used);
        }
    }
}

impl Visit {
    fn scan(&mut self, client: &Client, id: SceneId) {
        if !std::mem::replace(&mut self.is_current, true)
            && let Some((scene, origins)) = client.scene_and_origins(id)
        {
            self.catalog.add_fixed(scene, origins);
            self.catalog.scan(scene, origins);
        }
    }
}
