//! What an authoritative server keeps between runs, and the requests by which the SDK reaches it.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::{Arc, Mutex};

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::session::BASE_URL;
use super::{HttpRequest, HttpResponse};
use crate::jobs::lock;
use crate::script::OVERHEAD;

const MAX_BYTES: usize = 64 << 20;
/// Where the SDK looks for the service: in a preview, and in production.
const SERVICE_URLS: [&str; 2] = [BASE_URL, "https://storage.decentraland.org"];

/// One scene's `Storage` and `EnvVar`s, from `@dcl/sdk/server`, in memory. Clones share the same values.
///
/// It is saved and read with serde, as `{"values": {KEY: ..}, "players": {ADDRESS: {KEY: ..}}, "env": {KEY: ".."}}`.
#[derive(Clone, Debug, Default)]
pub struct Storage(Arc<Mutex<Contents>>);

/// Values keep the scene's own text, so that no number is rounded and no key moved.
type Table = BTreeMap<String, Box<RawValue>>;

#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
struct Contents {
    values: Table,
    players: BTreeMap<String, Table>,
    env: BTreeMap<String, String>,
    #[serde(skip)]
    bytes: usize,
}

#[derive(Deserialize, Serialize)]
struct Body<T> {
    value: T,
}

impl Storage {
    /// The JSON of a value: the scene's own, or that of the player with this address.
    pub fn get(&self, player: Option<&str>, key: &str) -> Option<String> {
        Some(lock(&self.0).table(player)?.get(key)?.get().to_owned())
    }

    /// Sets what `EnvVar.get` gives for a name.
    pub fn set_env(&self, name: &str, value: &str) {
        lock(&self.0).env.insert(name.to_owned(), value.to_owned());
    }

    /// Gives `None` if the request is not for the storage service.
    pub(super) fn answer(&self, request: &HttpRequest) -> Option<HttpResponse> {
        let route = SERVICE_URLS.iter().find_map(|url| request.url.strip_prefix(url)?.strip_prefix('/'));
        let route = route.filter(|_| request.is_signed)?;
        let (path, query) = route.split_once('?').unwrap_or((route, ""));
        let segments: Vec<_> = path.splitn(5, '/').map(|it| percent_decode_str(it).decode_utf8_lossy()).collect();
        let segments: Vec<&str> = segments.iter().map(|it| &**it).collect();
        let (contents, method) = (&mut *lock(&self.0), request.method.as_str());
        let (player, rest) = match &segments[..] {
            ["env", name] if method == "GET" => return Some(found(contents.env.get(*name))),
            ["values", rest @ ..] => (None, rest),
            ["players", address, "values", rest @ ..] => (Some(*address), rest),
            _ => return None,
        };
        Some(match (method, rest) {
            ("GET", []) => list(contents.table(player).unwrap_or(&Table::new()), query),
            ("GET", [key]) => found(contents.table(player).and_then(|table| table.get(*key))),
            ("PUT", [key]) => match serde_json::from_slice::<Body<Box<RawValue>>>(&request.body) {
                Ok(Body { value }) if contents.set(player, key, Some(&value)) => found(Some(value)),
                Ok(_) => HttpResponse::new(413, format!("a scene's storage holds {} MiB", MAX_BYTES >> 20)),
                Err(error) => HttpResponse::new(400, error.to_string()),
            },
            ("DELETE", [key]) => {
                contents.set(player, key, None);
                HttpResponse::new(204, "")
            }
            _ => HttpResponse::new(405, ""),
        })
    }
}

impl Contents {
    fn table(&self, player: Option<&str>) -> Option<&Table> {
        player.map_or(Some(&self.values), |address| self.players.get(&address.to_lowercase()))
    }

    /// Sets or removes a value, and says whether there was room.
    fn set(&mut self, player: Option<&str>, key: &str, value: Option<&RawValue>) -> bool {
        // Changing an address's case can change its length, so the stored form is the one that counts.
        let address = player.map(str::to_lowercase);
        let cost =
            |value: &RawValue| address.as_ref().map_or(0, String::len) + key.len() + value.get().len() + OVERHEAD;
        let old = self.table(player).and_then(|table| table.get(key)).map_or(0, |old| cost(old));
        let bytes = self.bytes.saturating_sub(old) + value.map_or(0, cost);
        if bytes > MAX_BYTES {
            return false;
        }
        self.bytes = bytes;
        let table = address.clone().map_or(&mut self.values, |address| self.players.entry(address).or_default());
        match value {
            Some(value) => table.insert(key.to_owned(), value.to_owned()),
            None => table.remove(key),
        };
        if let Some(address) = address.filter(|_| table.is_empty()) {
            self.players.remove(&address);
        }
        true
    }
}

fn found(value: Option<impl Serialize>) -> HttpResponse {
    value.map_or(HttpResponse::new(404, ""), |value| as_json(&Body { value }))
}

fn list(table: &Table, query: &str) -> HttpResponse {
    #[derive(Serialize)]
    struct Entry<'a> {
        key: &'a str,
        value: &'a RawValue,
    }
    #[derive(Serialize)]
    struct Page<'a> {
        data: Vec<Entry<'a>>,
        pagination: BTreeMap<&'a str, usize>,
    }
    let parameter = |name| query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
    let number = |name| parameter(name).and_then(|text| text.parse().ok());
    let prefix = percent_decode_str(parameter("prefix").unwrap_or_default()).decode_utf8_lossy();
    let from_prefix = table.range::<str, _>((Bound::Included(&*prefix), Bound::Unbounded));
    let matches = from_prefix.take_while(|(key, _)| key.starts_with(&*prefix));
    let (offset, limit) = (number("offset").unwrap_or(0), number("limit").unwrap_or(usize::MAX));
    let data = matches.clone().skip(offset).take(limit).map(|(key, value)| Entry { key, value }).collect();
    as_json(&Page { data, pagination: [("offset", offset), ("total", matches.count())].into() })
}

fn as_json(body: &impl Serialize) -> HttpResponse {
    // Its keys are all text, so it cannot fail.
    HttpResponse::new(200, serde_json::to_vec(body).unwrap_or_default())
}

impl Serialize for Storage {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        lock(&self.0).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Storage {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Contents { values, players, env, .. } = Contents::deserialize(deserializer)?;
        let mut contents = Contents { env, ..Contents::default() };
        let of_players = players.iter().map(|(address, table)| (Some(address.as_str()), table));
        for (player, table) in of_players.chain([(None, &values)]) {
            if !table.iter().all(|(key, value)| contents.set(player, key, Some(value))) {
                return Err(serde::de::Error::custom(format_args!("it holds over {} MiB", MAX_BYTES >> 20)));
            }
        }
        Ok(Self(Arc::new(Mutex::new(contents))))
    }
}
