//! One scene's models and textures. Each is loaded when it is first wanted, and kept until its room is needed.

use std::collections::HashMap;
use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender, unbounded};

use super::ids::{Ids, MeshIds};
use super::loads::{Account, Charge, Kind, load};
use super::material::decode;
use crate::Files;
use crate::assets::art::{Material, ModelArt};
use crate::jobs::Background;
use crate::render::{ResourceChange, ResourceId};

/// Scenes that fade colours write a new material in every frame.
const MAX_MATERIALS: usize = 4096;
const MAX_FILES: usize = 16_384;

/// A file as the scene spells it, and what came of it.
type Landing = (Kind, Box<str>, Option<(ModelArt, Charge)>);

#[derive(Default)]
pub(super) struct Loaded {
    pub pieces: Vec<(MeshIds, Material<ResourceId>)>,
    pub triangles: usize,
    textures: Vec<ResourceId>,
}

enum State {
    Loading,
    Loaded { loaded: Loaded, _charge: Charge },
    NoRoom { is_told: bool },
}

struct Item {
    state: State,
    last_wanted: u64,
}

#[derive(Default)]
struct Shelves {
    /// By kind.
    items: [HashMap<Box<str>, Item>; 2],
    wanted: Vec<(Kind, Box<str>)>,
    frame: u64,
    lacks_room: bool,
}

pub(super) struct Wardrobe {
    files: Arc<dyn Files>,
    accounts: [Account; 2],
    shelves: Shelves,
    materials: HashMap<Box<[u8]>, Material<String>>,
    /// The look of an entity with no Material.
    plain: Material<ResourceId>,
    in_flight: usize,
    channel: (Sender<Landing>, Receiver<Landing>),
    landed: Vec<Landing>,
}

impl Shelves {
    fn want(&mut self, kind: Kind, src: &str) -> Option<&Loaded> {
        let items = &mut self.items[kind as usize];
        if !items.contains_key(src) && items.len() < MAX_FILES {
            items.insert(src.into(), Item { state: State::Loading, last_wanted: 0 });
            self.wanted.push((kind, src.into()));
        }
        let item = items.get_mut(src);
        self.lacks_room |= item.as_ref().is_none_or(|item| matches!(item.state, State::NoRoom { .. }));
        let item = item?;
        item.last_wanted = self.frame;
        if let State::Loaded { loaded, .. } = &item.state { Some(loaded) } else { None }
    }
}

impl Item {
    /// Says whether it held anything.
    fn release(self, ids: &mut Ids) -> bool {
        let State::Loaded { loaded, .. } = self.state else { return false };
        loaded.pieces.iter().flat_map(|(mesh, _)| mesh).chain(&loaded.textures).for_each(|&id| ids.release(id));
        true
    }
}

impl Wardrobe {
    pub fn new(files: Arc<dyn Files>, world: Account) -> Self {
        let (own, shelves, materials, in_flight, landed) = Default::default();
        let plain = decode(&[]).map(|_| None);
        Self { files, accounts: [own, world], shelves, materials, plain, in_flight, channel: unbounded(), landed }
    }

    pub fn model(&mut self, src: &str) -> Option<&Loaded> {
        self.shelves.want(Kind::Model, src)
    }

    /// A Material component's look, or `None` until its textures have loaded.
    pub fn material(&mut self, data: &[u8]) -> Option<Material<ResourceId>> {
        // The commonest case, and comparing empty slices is slow in glibc on AVX-512.
        if data.is_empty() {
            return Some(self.plain);
        }
        if !self.materials.contains_key(data) {
            if self.materials.len() == MAX_MATERIALS {
                self.materials.clear();
            }
            self.materials.insert(data.into(), decode(data));
        }
        let mut is_complete = true;
        let material = self.materials[data].map(|src| {
            let texture = self.shelves.want(Kind::Texture, src).and_then(|loaded| loaded.textures.first().copied());
            is_complete &= texture.is_some();
            texture
        });
        is_complete.then_some(material)
    }

    /// One job at a time, which takes turns with other scenes' and stops if the wardrobe is dropped.
    pub fn start_loads(&mut self, background: &Background) {
        if self.in_flight == 0 && !self.shelves.wanted.is_empty() {
            let (mut wanted, land) = (std::mem::take(&mut self.shelves.wanted), self.channel.0.clone());
            let (files, accounts, mut has_room) = (self.files.clone(), self.accounts.clone(), [true; 2]);
            self.in_flight = wanted.len();
            background.spawn(move || {
                let Some((kind, src)) = wanted.pop() else { return false };
                // After one refusal the rest are not read only to be thrown away.
                let loaded = has_room[kind as usize].then(|| load(&*files, kind, &src, &accounts)).flatten();
                has_room[kind as usize] = loaded.is_some();
                land.send((kind, src, loaded)).is_ok()
            });
        }
    }

    /// Waits for the loads under way, and says whether there were any.
    pub fn wait(&mut self, background: &Background) -> bool {
        while self.landed.len() < self.in_flight {
            self.landed.extend(background.receive(&self.channel.1));
        }
        self.in_flight > 0
    }

    /// Uploads what has loaded, and gives its notes.
    pub fn begin_frame(&mut self, ids: &mut Ids) -> Vec<String> {
        (self.shelves.frame, self.shelves.lacks_room) = (self.shelves.frame + 1, false);
        let mut notes = Vec::new();
        self.landed.extend(self.channel.1.try_iter());
        for (kind, src, landing) in self.landed.drain(..) {
            self.in_flight -= 1;
            let state = landing.map_or(State::NoRoom { is_told: false }, |(mut art, _charge)| {
                art.notes.dedup();
                notes.extend(art.notes.iter().map(|note| format!("{src}: {note}")));
                State::Loaded { loaded: upload(art, ids), _charge }
            });
            self.shelves.items[kind as usize].insert(src, Item { state, last_wanted: 0 });
        }
        notes
    }

    /// Whether this frame wanted something that there was no room for.
    pub fn lacks_room(&self) -> bool {
        self.shelves.lacks_room
    }

    /// Frees what this frame did not want, and says whether there was any.
    pub fn evict(&mut self, ids: &mut Ids) -> bool {
        let frame = self.shelves.frame;
        let is_idle = move |_: &_, item: &mut Item| item.last_wanted < frame && !matches!(item.state, State::Loading);
        let idle = self.shelves.items.iter_mut().flat_map(|items| items.extract_if(is_idle));
        idle.fold(false, |freed, (_, item)| item.release(ids) | freed)
    }

    /// Lets the next frame ask again for what there was no room for.
    pub fn forget_refusals(&mut self) {
        self.shelves.items.iter_mut().for_each(|items| items.retain(|_, it| !matches!(it.state, State::NoRoom { .. })));
    }

    /// A note on the refusals that have not had one.
    pub fn tell_of_refusals(&mut self) -> Option<String> {
        let untold = self.shelves.items.iter_mut().flatten().filter_map(|(src, item)| match &mut item.state {
            State::NoRoom { is_told } => (!std::mem::replace(is_told, true)).then_some(src),
            _ => None,
        });
        let untold: Vec<_> = untold.collect();
        let (first, count) = (untold.iter().min()?, untold.len());
        Some(format!("{count} of its files, such as {first}, are not drawn: they would take too much GPU memory"))
    }

    pub fn release(self, ids: &mut Ids) {
        self.shelves.items.into_iter().flatten().for_each(|(_, item)| _ = item.release(ids));
    }
}

fn upload(art: ModelArt, ids: &mut Ids) -> Loaded {
    let triangles = art.pieces.iter().map(|(mesh, _)| mesh.indices.len() / 3).sum();
    let textures: Vec<_> = art.textures.into_iter().map(|it| ids.add(|id| ResourceChange::Texture(id, it))).collect();
    let piece = |(mesh, material): (_, Material<usize>)| {
        (ids.add_mesh(mesh, ResourceChange::Blob), material.map(|&index| textures.get(index).copied()))
    };
    Loaded { pieces: art.pieces.into_iter().map(piece).collect(), triangles, textures }
}
