//! How network threads reach the players without touching the frame.

use std::sync::{Arc, Weak};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, bounded};
use crossbeam_queue::ArrayQueue;

use super::profile::check_pose;
use super::{Avatar, Emote, Equipment, PlayerError, PlayerId, Profile};
use crate::protocol::Pose;

/// Over a second of a full world's movement.
const MOVES: usize = 4096;
const ORDERS: usize = 1024;

/// Something that a player does.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum PlayerUpdate {
    /// A sample of where they are. Samples may come late, twice or out of order.
    Move {
        /// When, on any clock that this connection keeps to.
        time: Duration,
        /// Where.
        pose: Pose,
    },
    /// They change their name or looks.
    Restyle(Avatar),
    /// They change what they have on.
    Equip(Equipment),
    /// They play an emote.
    Emote(Emote),
    /// They disconnect.
    Leave,
}

impl PlayerUpdate {
    pub(super) fn check(&self) -> Result<(), PlayerError> {
        match self {
            Self::Move { pose, .. } => check_pose(pose),
            Self::Restyle(avatar) => avatar.check(),
            Self::Equip(equipment) => equipment.check(),
            Self::Emote(emote) => emote.check(),
            Self::Leave => Ok(()),
        }
    }
}

pub(super) type Move = (PlayerId, Duration, Pose);

/// What must not be dropped.
pub(super) enum Order {
    Join(Box<Profile>, Pose),
    Update(PlayerUpdate),
}

/// Passes players' doings to a world from any thread. They take effect at its next step.
///
/// Movement never blocks: when its queue is full, the oldest is dropped. Nothing else is ever dropped, so when 1,024
/// other updates are queued the sender waits for a step. The thread that steps should use [`Players`](crate::Players).
#[derive(Clone, Debug)]
pub struct PlayerFeed {
    moves: Weak<ArrayQueue<Move>>,
    orders: Sender<(PlayerId, Order)>,
}

impl PlayerFeed {
    /// As [`Players::join`](crate::Players::join). What can only be refused at the step is among its `refusals`.
    pub fn join(&self, profile: Profile, pose: Pose) -> Result<PlayerId, PlayerError> {
        check_pose(&pose)?;
        let id = PlayerId::next();
        self.send(id, Order::Join(Box::new(profile.checked()?), pose)).map(|()| id)
    }

    /// As [`Players::update`](crate::Players::update).
    pub fn update(&self, id: PlayerId, update: PlayerUpdate) -> Result<(), PlayerError> {
        update.check()?;
        let PlayerUpdate::Move { time, pose } = update else { return self.send(id, Order::Update(update)) };
        self.moves.upgrade().ok_or(PlayerError::WorldGone)?.force_push((id, time, pose));
        Ok(())
    }

    fn send(&self, id: PlayerId, order: Order) -> Result<(), PlayerError> {
        self.orders.send((id, order)).map_err(|_| PlayerError::WorldGone)
    }
}

/// The world's end of the queues.
#[derive(Debug)]
pub(super) struct Inbox {
    pub feed: PlayerFeed,
    moves: Arc<ArrayQueue<Move>>,
    orders: Receiver<(PlayerId, Order)>,
    moves_taken: Vec<Move>,
}

impl Inbox {
    pub fn new() -> Self {
        let (moves, (sender, orders)) = (Arc::new(ArrayQueue::new(MOVES)), bounded(ORDERS));
        let feed = PlayerFeed { moves: Arc::downgrade(&moves), orders: sender };
        Self { feed, moves, orders, moves_taken: Vec::with_capacity(MOVES) }
    }

    /// Hands over what is queued now and no more, so that busy senders cannot hold the frame up.
    pub fn drain(&mut self, mut receive: impl FnMut(PlayerId, Order)) {
        // Moves are taken first and applied last, so that each finds the join that was sent before it.
        self.moves_taken.extend(std::iter::from_fn(|| self.moves.pop()).take(self.moves.len()));
        for (id, order) in self.orders.try_iter().take(self.orders.len()) {
            receive(id, order);
        }
        for (id, time, pose) in self.moves_taken.drain(..) {
            receive(id, Order::Update(PlayerUpdate::Move { time, pose }));
        }
    }
}
