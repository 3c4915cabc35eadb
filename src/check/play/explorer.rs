//! One guest's play in one scene: which control comes next, and how long to wait for its effects.

use super::catalog::Catalog;
use super::reactions::Reactions;
use super::stance::Stance;
use super::turn::{Actor, Turn};
use crate::SceneId;
use crate::check::Step;
use crate::check::client::Client;

/// How long the guest waits for what a control set moving, at its first use and at later ones. Another control could
/// otherwise shut a gate before it has swung out.
const PATIENCE_FRAMES: [u32; 2] = [150, 45];
/// A scene is scanned before every turn, unless it has more controls than this for each turn since the last scan.
const CONTROLS_SCANNED_PER_TURN: usize = 128;

pub struct Explorer {
    /// The index of the guest's client.
    pub client: usize,
    scene: SceneId,
    seed: u32,
    catalog: Catalog,
    reactions: Reactions,
    queue: Vec<usize>,
    turns: u32,
    scanned_at_turn: u32,
    /// The entry that was used last.
    last: Option<usize>,
    exit: Option<Exit>,
}

/// The way out of the area that the guest is in, or away from the entity that they face.
struct Exit {
    action: String,
    stance: Stance,
    /// The scan before they came.
    scan: u32,
}

impl Explorer {
    pub fn new(client: usize, scene: SceneId, seed: u32, catalog: Catalog) -> Self {
        let (reactions, queue) = Default::default();
        Self { client, scene, seed, catalog, reactions, queue, turns: 0, scanned_at_turn: 0, last: None, exit: None }
    }

    pub fn observe(&mut self, frame: u32, client: &Client) {
        if let Ok(changes) = client.world().changes(self.scene) {
            self.reactions.observe(frame, changes);
        }
    }

    pub fn retry_misses(&mut self) {
        self.catalog.retry_misses();
    }

    /// Takes the first frame of a turn, if there is anything left to do, and says what the turn is.
    pub fn start_turn(
        &mut self,
        frame: u32,
        frames_left: u32,
        client: &mut Client,
        steps: &mut Vec<Step>,
    ) -> Option<(String, Turn)> {
        let turns_unscanned = (self.turns - self.scanned_at_turn) as usize;
        if self.queue.is_empty() || turns_unscanned > self.catalog.entries.len() / CONTROLS_SCANNED_PER_TURN {
            self.scan(client);
        }
        self.reactions.start_turn(frame, client.report(self.scene)?);
        // Every control must get a turn before any gets a long one.
        let share = frames_left / (2 * self.queue.len() as u32 + 1);
        let mut actor = self.actor(frame, client, steps)?;
        let (action, mut turn) = self.choose(&mut actor, share)?;
        turn.advance(&mut actor, false);
        self.turns += 1;
        Some((action, turn))
    }

    /// Says whether the turn takes this frame too.
    pub fn continue_turn(&mut self, turn: &mut Turn, frame: u32, client: &mut Client, steps: &mut Vec<Step>) -> bool {
        let is_first_use = self.last.is_none_or(|last| self.catalog.entries[last].uses == 1);
        let is_moving = self.reactions.is_busy(frame, is_first_use);
        let goes_on = self.actor(frame, client, steps).is_some_and(|mut actor| turn.advance(&mut actor, is_moving));
        if !goes_on && let Some((scene, report)) = client.world().scene(self.scene).ok().zip(client.report(self.scene))
        {
            let novelty = self.reactions.end_turn(scene, report);
            self.last.into_iter().for_each(|last| self.catalog.entries[last].reward(novelty));
        }
        goes_on
    }

    pub fn finish(&mut self, client: &mut Client, is_out_of_frames: bool) {
        self.scan(client);
        let Some(report) = client.report_mut(self.scene) else { return };
        self.catalog.add_coverage(report);
        self.catalog.add_notes(report);
        if is_out_of_frames && self.catalog.count_waiting() > 0 {
            report.notes.push("the guest had more to try when the frames ran out: --play-frames gives more".to_owned());
        }
    }

    fn actor<'a>(&self, frame: u32, client: &'a mut Client, steps: &'a mut Vec<Step>) -> Option<Actor<'a>> {
        let (world, address) = (client.host.world_mut(), client.address.as_deref()?);
        Some(Actor { world, scene: self.scene, address, frame, steps })
    }

    fn scan(&mut self, client: &Client) {
        let Some((scene, origins)) = client.scene_and_origins(self.scene) else { return };
        self.catalog.add_fixed(scene, origins);
        let revealed = self.catalog.scan(scene, origins);
        if let Some(last) = self.last {
            self.catalog.entries[last].reward_revealing(revealed);
        }
        (self.queue, self.scanned_at_turn) = (self.catalog.queue(self.turns, self.seed), self.turns);
        // What appears while the guest is idle is no control's doing.
        self.last = None;
    }

    fn choose(&mut self, actor: &mut Actor, share: u32) -> Option<(String, Turn)> {
        loop {
            // What appeared when the guest came may vanish when they leave, so that is used first.
            let appeared = self.queue.last().map_or(0, |&next| self.catalog.entries[next].appeared);
            if let Some(Exit { action, stance, .. }) = self.exit.take_if(|exit| appeared <= exit.scan) {
                self.last = None;
                return Some((action, Turn::going_to(stance, PATIENCE_FRAMES[1].min(share))));
            }
            let index = self.queue.pop()?;
            let entry = &mut self.catalog.entries[index];
            let patience = PATIENCE_FRAMES[usize::from(entry.uses > 0)].min(share);
            let Some(start) = actor.start(&entry.control, entry.uses, patience) else {
                entry.count_miss(self.turns);
                continue;
            };
            entry.count_use();
            if let Some((verb, stance)) = start.exit {
                self.exit = Some(Exit { action: format!("{verb} {}", entry.name), stance, scan: self.catalog.scans });
            }
            self.last = Some(index);
            return Some((format!("{} {}", entry.control.verb(start.action), entry.name), start.turn));
        }
    }
}
