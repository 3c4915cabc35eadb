//! A whole frame through the C interface, beside the same frame through `World::step_with`.
//!
//! `cargo bench --package metes-capi`

use std::ffi::{CStr, c_char, c_void};
use std::ptr::null;
use std::sync::Arc;
use std::time::{Duration, Instant};

use engine::scene::{Changes, Prefetcher};
use engine::stress::workload::{District, Layout, Moves, Workload};
use engine::world::SceneClient;
use engine::{Aabb, Entity, Files, Land, Manifest, Parcel, PlayerId, PlayerUpdate, Pose, Profile, Scene, SceneId};
use engine::{ScenePath, Settings, Transform, World};
use metes::*;

const SECONDS: f64 = 1.0 / 32.0;
/// How long each world's frames run, with their preparation.
const TIME: Duration = Duration::from_millis(600);
const MIN_FRAMES: u32 = 101;

macro_rules! ok {
    ($call:expr) => {{
        // SAFETY: each pointer is to something that outlives the call, and is as long as its count.
        let status = unsafe { $call };
        assert_eq!(status, METES_OK);
    }};
}

/// A generated scene, from which each side makes its own.
struct Source {
    json: String,
    state: Vec<u8>,
    files: Arc<dyn Files>,
    entities: usize,
}

/// One frame's input. A mixed world's moves come as CRDT bytes.
struct Input<'a> {
    moves: &'a Moves,
    batches: &'a [Vec<u8>],
}

trait Side {
    /// Copies the input to this side's own arrays, which is not timed.
    fn prepare(&mut self, input: &Input);
    /// Moves the player, steps, and gives the numbers of events and of bytes in the replies.
    fn run(&mut self, frame: u32) -> [usize; 2];
}

fn pose_in(frame: u32) -> Pose {
    Pose::at([f64::from(frame % 16), 0.0, 8.0])
}

#[derive(Default)]
struct Link {
    crdt: Vec<u8>,
    entities: Vec<Entity>,
    transforms: Vec<Transform>,
    replies: Vec<u8>,
    matrices: Vec<[[f32; 4]; 3]>,
}

impl SceneClient for Link {
    fn has_writes(&self) -> bool {
        !self.crdt.is_empty() || !self.entities.is_empty()
    }

    fn prefetch(&self, memory: &mut Prefetcher) {
        memory.input(&self.crdt);
        memory.input(&self.entities);
        memory.input(&self.transforms);
        memory.by_entity(&self.matrices);
    }

    fn write(&mut self, scene: &mut Scene) {
        match self.crdt.is_empty() {
            true => scene.set_transforms(&self.entities, &self.transforms).unwrap(),
            false => scene.apply(&self.crdt).unwrap(),
        }
    }

    fn replies(&mut self) -> Option<&mut Vec<u8>> {
        Some(&mut self.replies)
    }

    fn read(&mut self, changes: Changes) {
        changes.copy_matrix_rows(&mut self.matrices);
    }
}

struct InRust {
    world: World,
    player: PlayerId,
    links: Vec<(SceneId, Link)>,
}

impl InRust {
    fn new(sources: &[Source]) -> Self {
        let mut settings = Settings::default();
        settings.keeps_render_data = false;
        let mut world = World::new(settings);
        let links = Vec::from_iter(sources.iter().map(|source| {
            let manifest = Manifest::from_json(source.json.as_bytes()).unwrap();
            (world.add_saved_scene(&manifest, &source.state, source.files.clone()).unwrap(), Link::default())
        }));
        world.finish_loading();
        let mut profile = Profile::new("0x1", "");
        profile.is_primary = true;
        Self { player: world.players_mut().join(profile, Pose::default()).unwrap(), world, links }
    }
}

impl Side for InRust {
    fn prepare(&mut self, input: &Input) {
        for (index, (_, link)) in self.links.iter_mut().enumerate() {
            if let Some(batch) = input.batches.get(index) {
                link.crdt.clone_from(batch);
            } else {
                link.entities.clone_from(&input.moves.writes(index).entities);
                link.transforms.clone_from(&input.moves.writes(index).transforms);
            }
        }
    }

    fn run(&mut self, frame: u32) -> [usize; 2] {
        let update = PlayerUpdate::Move { time: Duration::from_secs(frame.into()), pose: pose_in(frame) };
        self.world.players_mut().update(self.player, update).unwrap();
        self.world.step_with(Duration::from_secs_f64(SECONDS), &mut self.links);
        let events = self.world.events().count() + self.world.landings().count();
        [events, self.links.iter_mut().map(|(_, link)| link.replies.drain(..).len()).sum()]
    }
}

#[derive(Default)]
struct Arrays {
    crdt: Vec<u8>,
    entities: Vec<MetesEntity>,
    transforms: Vec<MetesTransform>,
    replies: Vec<u8>,
    matrices: Vec<MetesMatrix>,
}

#[derive(Default)]
struct ThroughC {
    world: MetesWorld,
    player: MetesPlayer,
    frames: Vec<MetesSceneFrame>,
    arrays: Vec<Arrays>,
    events: Vec<MetesEvent>,
}

unsafe extern "C" fn read_file(source: *mut c_void, path: *const c_char, request: MetesRequest) {
    // SAFETY: the sources outlive the world, and Metes passes a string.
    let (source, path) = unsafe { (&*source.cast::<Source>(), CStr::from_ptr(path)) };
    match source.files.read(&ScenePath::new(path.to_str().unwrap()).unwrap()) {
        Ok(bytes) => ok!(metes_request_send(request, bytes.as_ptr(), bytes.len() as u32)),
        Err(_) => ok!(metes_request_fail(request, null())),
    }
}

impl ThroughC {
    fn new(sources: &[Source]) -> Self {
        let mut side = Self::default();
        ok!(metes_world_create(null(), &mut side.world));
        for source in sources {
            let (Source { json, state, entities, .. }, mut scene) = (source, 0);
            let user_data = std::ptr::from_ref(source).cast_mut().cast();
            ok!(metes_scene_add(side.world, json.as_ptr(), json.len() as u32, Some(read_file), user_data, &mut scene));
            ok!(metes_scene_apply(side.world, scene, state.as_ptr(), state.len() as u32));
            let (replies, matrices) = (vec![0; 512 + 128 * entities], vec![MetesMatrix::default(); *entities]);
            side.arrays.push(Arrays { replies, matrices, ..Arrays::default() });
            side.frames.push(MetesSceneFrame { scene, keeps_matrices: 1, ..MetesSceneFrame::default() });
        }
        assert_eq!(metes_world_finish_loading(side.world), METES_OK);
        let avatar = MetesAvatar { name: c"".as_ptr(), ..MetesAvatar::default() };
        let profile = MetesProfile { address: c"0x1".as_ptr(), avatar, is_primary: 1, ..MetesProfile::default() };
        ok!(metes_player_join(side.world, &profile, &Pose::default().into(), &mut side.player));
        side.events.resize(2 * sources.iter().map(|source| source.entities).sum::<usize>(), MetesEvent::default());
        side
    }
}

impl Side for ThroughC {
    fn prepare(&mut self, input: &Input) {
        for (index, (frame, arrays)) in self.frames.iter_mut().zip(&mut self.arrays).enumerate() {
            let Arrays { crdt, entities, transforms, replies, matrices } = arrays;
            if let Some(batch) = input.batches.get(index) {
                crdt.clone_from(batch);
            } else {
                let writes = input.moves.writes(index);
                entities.splice(.., writes.entities.iter().map(|entity| entity.to_bits()));
                transforms.splice(.., writes.transforms.iter().map(|&transform| transform.into()));
            }
            (frame.crdt, frame.crdt_length) = (crdt.as_ptr(), crdt.len() as u32);
            (frame.entities, frame.transforms) = (entities.as_ptr(), transforms.as_ptr());
            frame.transform_count = entities.len() as u32;
            (frame.replies, frame.reply_capacity) = (replies.as_mut_ptr(), replies.len() as u32);
            (frame.matrices, frame.matrix_capacity) = (matrices.as_mut_ptr(), matrices.len() as u32);
        }
    }

    fn run(&mut self, frame: u32) -> [usize; 2] {
        let (step, mut events) =
            (MetesMove { player: self.player, time: frame.into(), pose: pose_in(frame).into() }, 0);
        ok!(metes_players_move(self.world, &step, 1));
        ok!(metes_world_step_scenes(self.world, SECONDS, self.frames.as_mut_ptr(), self.frames.len() as u32));
        ok!(metes_world_events(self.world, self.events.as_mut_ptr(), self.events.len() as u32, &mut events));
        [events as usize, self.frames.iter().map(|frame| frame.reply_count as usize).sum()]
    }
}

fn generate(districts: &[District]) -> (Workload, Vec<Source>) {
    let mut world = World::default();
    let workload = Workload::of(&mut world, districts).unwrap();
    let sources = Vec::from_iter(workload.scenes().map(|(id, entities)| {
        let (scene, mut state) = (world.scene(id).unwrap(), Vec::new());
        scene.write_state(&mut state);
        let land = scene.land().unwrap();
        let parcels = Vec::from_iter(land.parcels().iter().map(Parcel::to_string));
        let json = format!(r#"{{"scene": {{"parcels": {parcels:?}, "base": "{}"}}}}"#, land.base());
        Source { json, state, files: scene.files(), entities }
    }));
    (workload, sources)
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

fn compare_frames(name: &str, districts: &[District], moving: f64) {
    let (mut workload, sources) = generate(districts);
    let (mut rust, mut c) = (InRust::new(&sources), ThroughC::new(&sources));
    let (mut moves, mut batches, mut times) = (Moves::new(districts, moving), Vec::new(), [Vec::new(), Vec::new()]);
    let start = Instant::now();
    for frame in (0..).take_while(|&frame| frame < MIN_FRAMES || start.elapsed() < TIME) {
        moves.choose(frame);
        if districts[0].layout == Layout::Mixed {
            workload.encode(&moves, &mut batches);
        }
        let (sides, mut results): ([&mut dyn Side; 2], _) = ([&mut rust, &mut c], [[0; 2]; 2]);
        // Each side goes first in both even and odd frames.
        for index in if frame / 2 % 2 == 0 { [0, 1] } else { [1, 0] } {
            sides[index].prepare(&Input { moves: &moves, batches: &batches });
            let start = Instant::now();
            results[index] = sides[index].run(frame);
            times[index].push(start.elapsed().as_secs_f64() * 1e6);
        }
        // The first replies have the players' looks, which differ.
        assert!(frame == 0 || results[0] == results[1], "frame {frame} gave {results:?}");
    }
    let mut hash = 0;
    ok!(metes_world_state_hash(c.world, &mut hash));
    assert_eq!(hash, rust.world.state_hash());
    for ((_, link), arrays) in rust.links.iter().zip(&c.arrays) {
        assert!(link.matrices.iter().zip(&arrays.matrices).all(|(ours, theirs)| ours.as_flattened() == theirs.rows));
    }
    assert_eq!(metes_world_destroy(c.world), METES_OK);
    // Comparing each frame with its twin cancels changes in the machine's speed.
    let ratio = median(times[0].iter().zip(&times[1]).map(|(in_rust, through_c)| through_c / in_rust).collect());
    let (entities, [in_rust, through_c]) = (sources.iter().map(|it| it.entities).sum::<usize>(), times.map(median));
    let (scenes, percent) = (sources.len(), moving * 100.0);
    println!("{name:10}{entities:9}{scenes:8}{percent:7}%{in_rust:12.2}{through_c:12.2}{ratio:8.2}");
}

fn compare_bounds_tests() {
    let parcels = [(0, 0), (1, 0), (2, 0), (0, 1), (2, 1)].map(|(x, z)| Parcel::new(x, z));
    let (in_rust, mut land) = (Land::new(&parcels, parcels[0]).unwrap(), 0);
    ok!(metes_land_create(parcels.map(Into::into).as_ptr(), 5, &parcels[0].into(), Land::TOLERANCE, 0.0, &mut land));
    let boxes = Vec::from_iter((0..100_000_u32).map(|n| {
        let [x, z] = [(n * 7919 % 4999) as f32 / 100.0, (n * 6007 % 3299) as f32 / 100.0];
        MetesBox::from(Aabb::new([x, 0.0, z], [x + 1.0, 1.0, z + 1.0]))
    }));
    let (mut one_by_one, mut at_once, mut times) = (Vec::new(), vec![0; boxes.len()], [Vec::new(), Vec::new()]);
    for _ in 0..MIN_FRAMES {
        let start = Instant::now();
        one_by_one.clear();
        one_by_one.extend(boxes.iter().map(|&it| u8::from(in_rust.reason_outside(&it.into()).is_none())));
        let middle = Instant::now();
        ok!(metes_land_test(land, boxes.as_ptr(), null(), boxes.len() as u32, at_once.as_mut_ptr()));
        times[1].push(middle.elapsed().as_secs_f64());
        times[0].push((middle - start).as_secs_f64());
    }
    assert_eq!(one_by_one, at_once);
    let [plain, kernel] = times.map(|times| median(times) * 1e9 / boxes.len() as f64);
    println!(
        "metes_land_test: {kernel:.2} ns a box, {:.1} times as fast as `Land::reason_outside` on each",
        plain / kernel
    );
}

fn main() {
    // Both sides then step from inside the pool, which is Rust's fastest way too.
    assert_eq!(metes_start_threads(0), METES_OK);
    println!("world      entities  scenes  moving     Rust µs        C µs   ratio");
    for (name, layout, entities, scenes, moving) in [
        ("standard", Layout::Standard, 300, 1, 1.0),
        ("standard", Layout::Standard, 10_000, 10, 1.0),
        ("city", Layout::City, 100_000, 5_000, 1.0),
        ("standard", Layout::Standard, 1_000_000, 100, 1.0),
        ("standard", Layout::Standard, 1_000_000, 100, 0.01),
    ] {
        compare_frames(name, &[District::new(layout, entities, scenes)], moving);
    }
    compare_frames("mixed", &District::mixed(3_000, 10), 0.1);
    compare_frames("mixed", &District::mixed(200_000, 500), 0.1);
    compare_bounds_tests();
}
