//! What each step does to a world.

use std::error::Error;
use std::time::Duration;

use glam::DVec3;
use unicode_normalization::UnicodeNormalization;

use super::{Step, StepKind};
use crate::check::report::short_name;
use crate::input::{self, Action, Target};
use crate::spatial::Layers;
use crate::{Emote, Entity, Equipment, Player, PlayerUpdate, Players, Pose, Profile, Scene, SceneId, World};

type Outcome<T> = Result<T, Box<dyn Error>>;

impl Step {
    /// Plays the step at once, and gives the entity that got its input, if any did. An error says why the
    /// step was refused.
    pub fn apply(&self, world: &mut World) -> Result<Option<Target>, String> {
        let primary_pose = |world: &World| world.players().by_entity(Entity::PLAYER).map(Player::pose);
        let before = primary_pose(world);
        let target = self.play(world).map_err(|error| error.to_string())?;
        // A scene that moves the player may turn the camera too, so the camera is otherwise left alone.
        if let Some(pose) = primary_pose(world).filter(|&pose| !self.kind.is_input() && before != Some(pose)) {
            world.players_mut().set_camera(pose).map_err(|error| error.to_string())?;
        }
        Ok(target)
    }

    fn play(&self, world: &mut World) -> Outcome<Option<Target>> {
        if self.kind.is_input() && !self.player(world.players())?.profile().is_primary {
            let address = short_name(&self.address);
            return Err(format!("{address} cannot give input, since only the primary player runs the scene").into());
        }
        let players = world.players_mut();
        match self.kind.clone() {
            StepKind::Join { name, guest, primary, position } => {
                let mut profile = Profile::new(&self.address, &name);
                (profile.is_guest, profile.is_primary) = (guest, primary);
                // A join says nothing of equipment, so one who reconnects keeps theirs.
                profile.equipment = self.player(players).map(|it| it.profile().equipment.clone()).unwrap_or_default();
                players.join(profile, Pose::at(position))?;
            }
            StepKind::Move { position } => {
                let time = self.player(players)?.next_sample_time().max(Duration::from_secs(self.frame.into()));
                self.update(players, PlayerUpdate::Move { time, pose: Pose::at(position) })?;
            }
            StepKind::Equip { wearables, emotes } => {
                self.update(players, PlayerUpdate::Equip(Equipment { wearables, emotes }))?;
            }
            StepKind::Emote { urn, looping } => self.update(players, PlayerUpdate::Emote(Emote { urn, looping }))?,
            StepKind::Leave {} => self.update(players, PlayerUpdate::Leave)?,
            StepKind::Look { at, from } => world.input().look_at(at.into(), from.map(Into::into))?,
            StepKind::Click { action, at, entity, text } => return click(world, action, at, Name { entity, text }),
            StepKind::Press { action, hold: true } => return Ok(world.input().press(action)),
            StepKind::Press { action, hold: false } => return Ok(world.input().tap(action)),
            StepKind::Release { action } => return Ok(world.input().release(action)),
            StepKind::Ui { entity, text, value, submit, option } => {
                let controls =
                    |scene: &Scene| input::ui_controls(scene).into_iter().map(|it| (it.entity, vec![it.text]));
                let (scene, entity) = Name { entity, text }.find(world, "UI control that is shown", controls)?[0];
                match (value, option) {
                    (Some(value), _) => world.input().type_text(scene, entity, &value, submit)?,
                    (None, Some(option)) => world.input().choose(scene, entity, option)?,
                    (None, None) => world.input().click_ui(scene, entity)?,
                }
                return Ok(Some(Target { scene, entity, is_proximity: false }));
            }
        }
        Ok(None)
    }

    fn player<'a>(&self, players: &'a Players) -> Outcome<&'a Player> {
        let unknown = || format!("unknown player {}, who has not joined or has left", short_name(&self.address));
        Ok(players.by_address(&self.address).ok_or_else(unknown)?)
    }

    fn update(&self, players: &mut Players, update: PlayerUpdate) -> Outcome<()> {
        Ok(players.update(self.player(players)?.id(), update)?)
    }
}

/// How a file names an entity. If it gives both, both must match.
struct Name {
    entity: Option<u32>,
    text: Option<String>,
}

impl Name {
    /// The matches, of which there is at least one, among what `list` gives for each scene that hears input.
    fn find<I>(&self, world: &mut World, kind: &str, list: impl Fn(&Scene) -> I) -> Outcome<Vec<(SceneId, Entity)>>
    where
        I: Iterator<Item = (Entity, Vec<String>)>,
    {
        let tidy = |text: &String| text.trim().to_lowercase().nfc().collect::<String>();
        let (wanted, mut found) = (self.text.as_ref().map(tidy), Vec::new());
        for id in world.input().scenes() {
            for (entity, texts) in list(world.scene(id)?) {
                let has_text = wanted.as_ref().is_none_or(|wanted| texts.iter().any(|text| tidy(text) == *wanted));
                found.extend((has_text && self.entity.is_none_or(|it| it == entity.to_bits())).then_some((id, entity)));
            }
        }
        if found.is_empty() {
            let entity = self.entity.map(|entity| format!(" is entity {entity}"));
            let text = self.text.as_ref().map(|text| format!(" has the text {:?}", short_name(text)));
            let name = entity.into_iter().chain(text).collect::<Vec<_>>().join(" and");
            return Err(format!("where the player stands, no {kind}{name}").into());
        }
        Ok(found)
    }
}

fn click(world: &mut World, action: Action, at: Option<[f64; 3]>, name: Name) -> Outcome<Option<Target>> {
    if name.entity.is_none() && name.text.is_none() {
        at.map(|at| world.input().look_at(at.into(), None)).transpose()?;
        return Ok(world.input().tap(action));
    }
    let texts = |it: input::Clickable| (it.entity, it.bindings.into_iter().filter_map(|it| it.text).collect());
    let matches =
        name.find(world, "entity with pointer events", |scene| input::clickables(scene).into_iter().map(texts))?;
    for &(id, entity) in &matches {
        let scene = world.scene(id)?;
        let points = at.map_or_else(|| points_on(scene, entity, world.players()), |at| vec![at.into()]);
        let mut input = world.input();
        for point in points {
            input.look_at(point, None)?;
            if input.target_of(action).is_some_and(|target| (target.scene, target.entity) == (id, entity)) {
                return Ok(input.tap(action));
            }
        }
    }
    let entity = matches[0].1.to_bits();
    Err(format!("the click misses entity {entity}, which is out of range, is behind something or has no collider")
        .into())
}

/// Where to try aiming: the middle of the entity and of its first few parts, and then its point nearest to the player.
fn points_on(scene: &Scene, id: Entity, players: &Players) -> Vec<DVec3> {
    let (Some(entity), Some(player)) = (scene.entity(id), players.by_entity(Entity::PLAYER)) else { return Vec::new() };
    let boxes = std::iter::once(entity.bounds()).chain(entity.parts().map(|part| part.bounds).take(16));
    let mut points: Vec<_> = boxes.map(|bounds| bounds.min.midpoint(bounds.max)).collect();
    let eyes = (player.pose().position + DVec3::Y * input::EYE_HEIGHT - scene.origin()).as_vec3();
    if let Some(nearest) = scene.colliders().closest_point(id, eyes, input::RAY_LENGTH, Layers::POINTER) {
        // The nearest point is often on an edge, which rounding could make the ray miss.
        points.extend([nearest.move_towards(points[0], 0.02), nearest]);
    }
    points.into_iter().map(|point| scene.origin() + point.as_dvec3()).collect()
}
