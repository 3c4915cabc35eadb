//! Messages between the copies of a scene that different players, and its server, run.
//!
//! ```text
//! code --calls--> Mailbox --deliver--> Transport ~ ~ ~ Transport --dispatch--> Mailbox --polls--> code
//! ```
//!
//! Only the frame's thread touches a transport, and only between ticks. So a run in lockstep can be repeated.

mod mailbox;
mod room;

pub(super) use self::mailbox::Mailbox;
pub use self::room::{Room, RoomError, RoomMember};

/// The sender's name on all that the authoritative server sends. A transport must let no player have it.
pub const SERVER_ADDRESS: &str = "authoritative-server";

/// Carries one scene's messages between this copy of it and the others. [`Room`] gives one that stays in the process.
///
/// It must deliver reliably and in order, and never back to the sender. The frame's thread calls it, so it must not wait.
pub trait Transport: Send + Sync {
    /// Sends `data` to these lower-case addresses, or to every other copy if there are none.
    ///
    /// `data` is what the official client puts in the field `data` of the protocol's `Scene` packet.
    fn send(&mut self, to: &[String], data: &[u8]);

    /// The next message that has arrived.
    fn receive(&mut self) -> Option<Packet>;

    /// Whether the scene is told that it is in its room. The SDK asks for the shared state when this becomes true.
    fn is_connected(&self) -> bool {
        true
    }
}

/// A message from another copy of a scene.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Packet {
    /// The lower-case address of its player, or [`SERVER_ADDRESS`]. Scenes trust it, so the transport must vouch for it.
    pub sender: String,
    /// What the sender gave to [`Transport::send`].
    pub data: Vec<u8>,
}
