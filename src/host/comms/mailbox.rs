//! The calls by which a scene's code sends and receives messages, and their form on the wire.

use std::collections::{BTreeSet, VecDeque};

use serde_json::{Value, json};

use super::{Packet, SERVER_ADDRESS, Transport};
use crate::script::{Notice, OVERHEAD, Payload, TokenBucket, VmStatus};

// The first byte of a message says which calls it belongs to.
const BUS: u8 = 1;
const BINARY: u8 = 2;
const TOPIC: u8 = 3;

/// The official client drops a longer message, and Decentraland's server one over the second figure.
const MAX_CLIENT_MESSAGE: usize = 13_312;
const MAX_SERVER_MESSAGE: usize = 30_000;
/// The burst lets a scene send its whole state to a newcomer.
const SEND_BURST: usize = 4 << 20;
const SEND_PER_TICK: usize = 128 << 10;
/// Whatever else has arrived waits in the transport, so that no peer can make a tick or a frame long.
const RECEIVE_PER_TICK: usize = 256 << 10;
/// What is kept of each kind for code that does not ask for it.
const MAX_UNREAD: usize = 1 << 20;
const MAX_TOPICS: usize = 1024;
const MAX_TOPIC_BYTES: usize = 512;

/// The messages of one run of a scene's code.
pub(in crate::host) struct Mailbox {
    is_server: bool,
    /// Whether binary messages go to the server alone, whatever addresses the code gives.
    is_client_of_server: bool,
    outgoing: Vec<(Vec<String>, Vec<u8>)>,
    allowance: TokenBucket,
    bus: Unread,
    binary: Unread,
    on_topics: Unread,
    topics: BTreeSet<String>,
}

#[derive(Default)]
struct Unread {
    packets: VecDeque<Packet>,
    bytes: usize,
}

impl Mailbox {
    pub fn new(is_server: bool, has_server: bool) -> Self {
        let (outgoing, bus, binary, on_topics, topics) = Default::default();
        let (is_client_of_server, allowance) = (has_server && !is_server, TokenBucket::new(SEND_BURST, SEND_PER_TICK));
        Self { is_server, is_client_of_server, outgoing, allowance, bus, binary, on_topics, topics }
    }

    /// Takes in one tick's share of what has arrived, and says whether the SDK's polls have anything to fetch.
    pub fn begin_tick(&mut self, transport: Option<&mut Box<dyn Transport>>) -> bool {
        self.allowance.refill();
        for packet in transport.into_iter().flat_map(|transport| Self::arrivals(&mut **transport)) {
            match packet.data.first() {
                _ if packet.sender.len() > u8::MAX.into() || packet.data.len() > MAX_SERVER_MESSAGE => {}
                Some(&BUS) => self.bus.push(packet),
                Some(&BINARY) => self.binary.push(packet),
                Some(&TOPIC) if split_topic(&packet).is_some_and(|(topic, _)| self.topics.contains(topic)) => {
                    self.on_topics.push(packet);
                }
                _ => {}
            }
        }
        self.bus.bytes + self.binary.bytes > 0
    }

    /// One tick's share of what has arrived.
    pub fn arrivals(transport: &mut dyn Transport) -> impl Iterator<Item = Packet> {
        let mut left = RECEIVE_PER_TICK;
        std::iter::from_fn(move || {
            let packet = (left > 0).then(|| transport.receive())??;
            left = left.saturating_sub(cost(&packet));
            Some(packet)
        })
    }

    /// What the code has sent, each message after its addresses.
    pub fn take_outgoing(&mut self) -> Vec<(Vec<String>, Vec<u8>)> {
        std::mem::take(&mut self.outgoing)
    }

    /// Gives `None` if the call is not about messages.
    pub fn answer(&mut self, name: &str, request: &Payload, status: &VmStatus) -> Option<Payload> {
        let text = |key: &str| request.json[key].as_str().unwrap_or_default();
        let mut answer = Payload::from(json!({}));
        match name {
            "CommunicationsController.send" => self.send([], &[&[BUS], text("message").as_bytes()], status),
            "EngineApi.sendBatch" => {
                let events = self.bus.take(|_| true).into_iter().map(|Packet { sender, data }| {
                    let event = json!({"sender": sender, "message": String::from_utf8_lossy(&data[1..])});
                    json!({"generic": {"eventId": "comms", "eventData": event.to_string()}})
                });
                answer.json["events"] = events.collect();
            }
            "CommunicationsController.sendBinary" => {
                self.send_binary(request, status);
                let arrived = self.binary.take(|_| true).into_iter().map(|Packet { sender, data }| {
                    answer.attach([&[sender.len() as u8], sender.as_bytes(), &data[1..]].concat())
                });
                let arrived: Value = arrived.collect();
                answer.json["data"] = arrived;
            }
            "CommsApi.subscribeToTopic" | "CommsApi.publishData" if text("topic").len() > MAX_TOPIC_BYTES => {
                status.notify(Notice::Undelivered(format!("its topic is over {MAX_TOPIC_BYTES} bytes")));
            }
            "CommsApi.subscribeToTopic" => {
                self.topics.insert(text("topic").to_owned());
                if self.topics.len() > MAX_TOPICS {
                    self.topics.remove(text("topic"));
                    status.notify(Notice::Undelivered(format!("the scene listens to {MAX_TOPICS} topics already")));
                }
            }
            "CommsApi.unsubscribeFromTopic" => {
                self.topics.remove(text("topic"));
                self.take_topic(text("topic"));
            }
            "CommsApi.publishData" => {
                let (topic, data) = (text("topic").as_bytes(), text("data").as_bytes());
                self.send([], &[&[TOPIC], &(topic.len() as u16).to_le_bytes(), topic, data], status);
            }
            "CommsApi.consumeMessages" => answer.json["messages"] = self.take_topic(text("topic")),
            _ => return None,
        }
        Some(answer)
    }

    fn send_binary(&mut self, request: &Payload, status: &VmStatus) {
        // The request's own `data` is the old form of a group with no address.
        for group in std::iter::once(&request.json).chain(list(&request.json["peerData"])) {
            let to: BTreeSet<_> = match self.is_client_of_server {
                true => [SERVER_ADDRESS.to_owned()].into(),
                false => list(&group["address"]).iter().map(|it| it.as_str().unwrap_or("").to_lowercase()).collect(),
            };
            for data in list(&group["data"]).iter().filter_map(|data| request.bytes(data)) {
                self.send(&to, &[&[BINARY], data], status);
            }
        }
    }

    fn send<'a>(&mut self, to: impl IntoIterator<Item = &'a String>, parts: &[&[u8]], status: &VmStatus) {
        let limit = if self.is_server { MAX_SERVER_MESSAGE } else { MAX_CLIENT_MESSAGE };
        let length: usize = parts.iter().map(|part| part.len()).sum();
        if length > limit {
            return status.notify(Notice::Undelivered(format!("it is over {limit} bytes")));
        }
        // Addresses are paid for before they are copied, since a scene may give any number of them.
        let mut is_allowed = self.allowance.spend(length);
        let paid = to.into_iter().take_while(|address| {
            is_allowed = is_allowed && self.allowance.spend(address.len());
            is_allowed
        });
        let to = paid.cloned().collect();
        if is_allowed {
            self.outgoing.push((to, parts.concat()));
        } else {
            let (burst, rate) = (SEND_BURST >> 20, SEND_PER_TICK >> 10);
            let cause = format!("the scene sent over {burst} MiB at once, or {rate} KiB a frame on average");
            status.notify(Notice::Undelivered(cause));
        }
    }

    fn take_topic(&mut self, wanted: &str) -> Value {
        let packets = self.on_topics.take(|packet| split_topic(packet).is_some_and(|(topic, _)| topic == wanted));
        let message =
            |it: &Packet| Some(json!({"sender": it.sender, "data": String::from_utf8_lossy(split_topic(it)?.1)}));
        packets.iter().filter_map(message).collect()
    }
}

impl Unread {
    fn push(&mut self, packet: Packet) {
        self.bytes += cost(&packet);
        self.packets.push_back(packet);
        while let Some(oldest) = self.packets.pop_front_if(|_| self.bytes > MAX_UNREAD) {
            self.bytes -= cost(&oldest);
        }
    }

    fn take(&mut self, is_wanted: impl Fn(&Packet) -> bool) -> VecDeque<Packet> {
        let taken: VecDeque<_>;
        (taken, self.packets) = std::mem::take(&mut self.packets).into_iter().partition(is_wanted);
        self.bytes -= taken.iter().map(cost).sum::<usize>();
        taken
    }
}

fn cost(packet: &Packet) -> usize {
    packet.data.len() + OVERHEAD
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// After the first byte come the topic's length, the topic and the data.
fn split_topic(packet: &Packet) -> Option<(&str, &[u8])> {
    let (length, rest) = packet.data.get(1..)?.split_first_chunk()?;
    let (topic, data) = rest.split_at_checked(u16::from_le_bytes(*length).into())?;
    Some((str::from_utf8(topic).ok()?, data))
}
