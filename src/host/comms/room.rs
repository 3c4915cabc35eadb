//! A transport within one process.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex};

use super::{Packet, SERVER_ADDRESS, Transport};
use crate::jobs::lock;
use crate::script::OVERHEAD;

/// What one member may have waiting for another. It is for each sender, so that a flood crowds out nobody else.
const MAX_WAITING_BYTES: usize = 8 << 20;
/// A scene is given the sender's length in one byte.
const MAX_ADDRESS_BYTES: usize = u8::MAX as usize;

/// Joins the copies of one scene that run in this process. Clones are the same room.
///
/// Messages arrive in the order in which they were sent. If the hosts tick one after another, in a fixed order and in
/// lockstep, every run is the same.
#[derive(Clone, Debug, Default)]
pub struct Room(Arc<Mutex<BTreeMap<Arc<str>, Inbox>>>);

/// One copy's [`Transport`] in a [`Room`]. Dropping it leaves the room.
#[derive(Debug)]
pub struct RoomMember {
    room: Room,
    address: Arc<str>,
}

/// Why a [`Room`] refused a member.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RoomError {
    /// The room has a member with this address.
    #[error("{0} is in the room already")]
    Taken(String),
    /// The address is empty, too long, or the server's.
    #[error("a player's address must have from 1 to {MAX_ADDRESS_BYTES} bytes, and cannot be {SERVER_ADDRESS}")]
    BadAddress,
}

#[derive(Debug, Default)]
struct Inbox {
    /// Each with its sender. A message to everyone is stored once.
    messages: VecDeque<(Arc<str>, Arc<[u8]>)>,
    /// By sender.
    waiting_bytes: BTreeMap<Arc<str>, usize>,
}

impl Room {
    /// An empty room.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the copy that a player runs. The address may be in any letter case.
    pub fn join(&self, address: &str) -> Result<RoomMember, RoomError> {
        let address = address.trim().to_lowercase();
        if !(1..=MAX_ADDRESS_BYTES).contains(&address.len()) || address == SERVER_ADDRESS {
            return Err(RoomError::BadAddress);
        }
        self.add(&address)
    }

    /// Adds the authoritative server's copy.
    pub fn join_as_server(&self) -> Result<RoomMember, RoomError> {
        self.add(SERVER_ADDRESS)
    }

    fn add(&self, address: &str) -> Result<RoomMember, RoomError> {
        let (mut inboxes, address) = (lock(&self.0), Arc::<str>::from(address));
        if inboxes.contains_key(&address) {
            return Err(RoomError::Taken(address.to_string()));
        }
        inboxes.insert(address.clone(), Inbox::default());
        Ok(RoomMember { room: self.clone(), address })
    }
}

impl Transport for RoomMember {
    fn send(&mut self, to: &[String], data: &[u8]) {
        let (mut inboxes, data) = (lock(&self.room.0), Arc::<[u8]>::from(data));
        if to.is_empty() {
            let others = inboxes.iter_mut().filter(|(address, _)| **address != self.address);
            others.for_each(|(_, inbox)| inbox.push(&self.address, &data));
        }
        for address in to.iter().filter(|address| ***address != *self.address) {
            if let Some(inbox) = inboxes.get_mut(address.as_str()) {
                inbox.push(&self.address, &data);
            }
        }
    }

    fn receive(&mut self) -> Option<Packet> {
        lock(&self.room.0).get_mut(&self.address)?.pop()
    }
}

impl Drop for RoomMember {
    fn drop(&mut self) {
        lock(&self.room.0).remove(&self.address);
    }
}

impl Inbox {
    fn push(&mut self, sender: &Arc<str>, data: &Arc<[u8]>) {
        let waiting = self.waiting_bytes.entry(sender.clone()).or_default();
        if *waiting < MAX_WAITING_BYTES {
            *waiting += data.len() + OVERHEAD;
            self.messages.push_back((sender.clone(), data.clone()));
        }
    }

    fn pop(&mut self) -> Option<Packet> {
        let (sender, data) = self.messages.pop_front()?;
        let waiting = self.waiting_bytes.get_mut(&sender)?;
        *waiting -= data.len() + OVERHEAD;
        if *waiting == 0 {
            self.waiting_bytes.remove(&sender);
        }
        Some(Packet { sender: sender.to_string(), data: data.to_vec() })
    }
}
