//! The guests' play: they use all that they can find in a scene, one turn at a time.
//!
//! A guest acts only through the steps of a players file, so a recording replays exactly. Each guest has an
//! [`Explorer`] for each scene, which lists its controls and chooses the next.

mod catalog;
mod controls;
mod explorer;
mod reactions;
mod replayed;
mod stance;
mod turn;

use self::catalog::Catalog;
use self::explorer::Explorer;
pub use self::replayed::Replayed;
use self::turn::Turn;
use super::Step;
use super::client::Client;

/// How long the guests wait for something new before they stop, and how often they look.
const IDLE_FRAMES: u32 = 150;
const IDLE_SCAN_INTERVAL: u32 = 30;
/// No turn starts this close to the end of the budget, so that the last one has its effects.
const CLOSING_FRAMES: u32 = 15;

/// A turn that a guest took.
#[derive(Clone, Debug)]
pub struct TakenTurn {
    pub frame: u32,
    /// How many steps came before it.
    pub first_step: usize,
    /// Such as `clicking 'Open' (src/gate.ts:12)`.
    pub action: String,
}

pub struct Play {
    pub steps: Vec<Step>,
    pub turns: Vec<TakenTurn>,
    explorers: Vec<Explorer>,
    /// The explorer who has the turn, or had the last.
    current: usize,
    turn: Option<Turn>,
    first_frame: u32,
    end_frame: u32,
    idle_frames: u32,
}

impl Play {
    /// Starts at `frame`, in the scenes whose code is running.
    pub fn new(clients: &[Client], frame: u32, budget: u32, seed: u32, replayed: &mut Replayed) -> Self {
        let guests = clients.iter().enumerate().filter(|(_, client)| client.address.is_some());
        let scenes = guests.flat_map(|(index, client)| client.running_scenes().map(move |scene| (index, scene)));
        let mut catalog = |client, scene| if client == 0 { replayed.take(scene) } else { Catalog::default() };
        let explorers: Vec<_> =
            scenes.map(|(client, scene)| Explorer::new(client, scene, seed, catalog(client, scene))).collect();
        Self {
            steps: Vec::new(),
            turns: Vec::new(),
            current: explorers.len().saturating_sub(1),
            explorers,
            turn: None,
            first_frame: frame,
            end_frame: frame.saturating_add(budget),
            idle_frames: 0,
        }
    }

    pub fn is_over(&self, frame: u32, clients: &[Client]) -> bool {
        frame >= self.end_frame || self.idle_frames > IDLE_FRAMES || clients[0].running_scenes().next().is_none()
    }

    /// Gives the guests' input for `frame`.
    pub fn act(&mut self, frame: u32, clients: &mut [Client]) {
        if let Some(turn) = &mut self.turn {
            let explorer = &mut self.explorers[self.current];
            if explorer.continue_turn(turn, frame, &mut clients[explorer.client], &mut self.steps) {
                return;
            }
            self.turn = None;
        }
        // The first frame only shows what changes by itself.
        let frames_left = self.end_frame.saturating_sub(frame);
        if frame == self.first_frame || frames_left <= CLOSING_FRAMES {
            return;
        }
        if self.idle_frames.is_multiple_of(IDLE_SCAN_INTERVAL) {
            self.start_turn(frame, frames_left / self.explorers.len().max(1) as u32, clients);
        }
        self.idle_frames = if self.turn.is_some() { 0 } else { self.idle_frames + 1 };
    }

    /// Reads what `frame` changed.
    pub fn observe(&mut self, frame: u32, clients: &[Client]) {
        self.explorers.iter_mut().for_each(|explorer| explorer.observe(frame, &clients[explorer.client]));
    }

    /// Writes what the first guest used into their reports.
    pub fn finish(&mut self, frame: u32, clients: &mut [Client]) {
        for explorer in self.explorers.iter_mut().filter(|explorer| explorer.client == 0) {
            explorer.finish(&mut clients[0], frame >= self.end_frame);
        }
    }

    fn start_turn(&mut self, frame: u32, frames_left: u32, clients: &mut [Client]) {
        let has_others = self.explorers.iter().any(|explorer| explorer.client > 0);
        let is_last_look = self.idle_frames == IDLE_FRAMES;
        for _ in 0..self.explorers.len() {
            self.current = (self.current + 1) % self.explorers.len();
            let (explorer, first_step) = (&mut self.explorers[self.current], self.steps.len());
            let client = &mut clients[explorer.client];
            if is_last_look {
                explorer.retry_misses();
            }
            if let Some((action, turn)) = explorer.start_turn(frame, frames_left, client, &mut self.steps) {
                let action = if has_others { format!("{action}, as {}", client.name) } else { action };
                self.turns.push(TakenTurn { frame, first_step, action });
                self.turn = Some(turn);
                return;
            }
        }
    }
}

/// Lists the controls of a client's scenes when no guest has played them.
pub fn list_unplayed(client: &mut Client, replayed: &mut Replayed) {
    for id in client.running_scenes().collect::<Vec<_>>() {
        let mut catalog = replayed.take(id);
        if let Some((scene, origins)) = client.scene_and_origins(id) {
            catalog.scan(scene, origins);
        }
        if let Some(report) = client.report_mut(id) {
            catalog.add_coverage(report);
            catalog.add_notes(report);
        }
    }
}
