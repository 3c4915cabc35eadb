//! A client's whole frame, through the library's public calls.

mod scene_frame;

use std::time::{Duration, Instant};

use self::scene_frame::SceneFrame;
use super::crowd::Crowd;
use super::readback::Readback;
use super::workload::{Churn, District, Failure, Layout, Moves, Workload};
use crate::check::FRAME;
use crate::{StageTimes, World};

/// What happens in each frame.
#[derive(Clone, Copy, Debug)]
pub struct Activity {
    /// The fraction of entities that move.
    pub moving: f64,
    /// The fraction that are deleted, spawned and reparented.
    pub churn: f64,
    /// How many players walk about.
    pub players: usize,
    /// Whether to write, step, collect and read in separate calls, in place of [`World::step_with`].
    pub has_separate_calls: bool,
}

/// Feeds a generated world, and keeps a copy of its matrices.
pub struct Client {
    has_separate_calls: bool,
    workload: Workload,
    crowd: Crowd,
    churn: Option<Churn>,
    moves: Moves,
    /// Each scene's moves as CRDT bytes, if they arrive that way.
    move_batches: Option<Vec<Vec<u8>>>,
    replies: Vec<Vec<u8>>,
    readback: Readback,
    /// How many verdicts have changed.
    pub events: usize,
    /// How much has been collected.
    pub reply_bytes: usize,
}

/// The times of one frame's parts. Preparing the input is in none of them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Times {
    /// Moving the players.
    pub walk: Duration,
    /// Applying the churn.
    pub ingest: Duration,
    /// Writing the moves.
    pub moving: Duration,
    /// The step, and reading its events.
    pub step: Duration,
    /// The parts of the step.
    pub stages: StageTimes,
    /// Collecting the replies.
    pub collect: Duration,
    /// Copying the matrices.
    pub read: Duration,
}

impl Times {
    /// All of them together.
    pub fn whole_frame(&self) -> Duration {
        self.walk + self.ingest + self.moving + self.step + self.collect + self.read
    }
}

impl Client {
    /// Loads the scenes, and runs the untimed first frame.
    pub fn new(world: &mut World, districts: &[District], activity: Activity) -> Result<Self, Failure> {
        let mut workload = Workload::of(world, districts)?;
        let churn = (activity.churn > 0.0).then(|| Churn::new(districts, &mut workload, activity.churn));
        let mut readback = Readback::new(&workload);
        world.finish_loading();
        world.step(Duration::ZERO);
        readback.update(world);
        Ok(Self {
            has_separate_calls: activity.has_separate_calls,
            crowd: Crowd::join(world, activity.players)?,
            moves: Moves::new(districts, activity.moving),
            move_batches: districts.iter().any(|district| district.layout == Layout::Mixed).then(Vec::new),
            replies: workload.scenes().map(|_| Vec::new()).collect(),
            workload,
            churn,
            readback,
            events: 0,
            reply_bytes: 0,
        })
    }

    /// Runs and times the frame with this number.
    pub fn run_frame(&mut self, world: &mut World, frame: u32) -> Result<Times, Failure> {
        self.prepare_input(frame);
        let start = Instant::now();
        self.crowd.walk(world, frame)?;
        let walk = start.elapsed();
        let times = if self.has_separate_calls { self.call_separately(world)? } else { self.call_once(world) };
        self.reply_bytes += self.replies.iter_mut().map(|replies| replies.drain(..).len()).sum::<usize>();
        Ok(Times { walk, stages: world.stage_times(), ..times })
    }

    fn call_once(&mut self, world: &mut World) -> Times {
        let outputs = self.readback.arrays().zip(&mut self.replies).enumerate();
        let mut clients = Vec::from_iter(outputs.map(|(index, ((id, matrices), replies))| {
            let churn = self.churn.as_ref().map_or(&[][..], |churn| &churn.batches()[index]);
            let batch = self.move_batches.as_ref().map_or(&[][..], |batches| &batches[index]);
            let writes = self.move_batches.is_none().then(|| self.moves.writes(index));
            (id, SceneFrame { churn, batch, writes, replies, matrices, churn_time: Duration::ZERO })
        }));

        let start = Instant::now();
        world.step_with(FRAME, &mut clients);
        self.events += world.events().count();
        let whole = start.elapsed();

        let StageTimes { writes, replies: collect, reads: read, .. } = world.stage_times();
        let threads = world.settings().jobs.threads().min(clients.len()).max(1) as u32;
        let ingest = (clients.iter().map(|(_, client)| client.churn_time).sum::<Duration>() / threads).min(writes);
        let ingest = if self.moves.moves_none() { writes } else { ingest };
        let step = whole.saturating_sub(writes + collect + read);
        Times { ingest, moving: writes - ingest, step, collect, read, ..Times::default() }
    }

    fn call_separately(&mut self, world: &mut World) -> Result<Times, Failure> {
        let mut clock = Instant::now();
        let mut lap = || {
            let start = std::mem::replace(&mut clock, Instant::now());
            clock - start
        };
        if let Some(churn) = &self.churn {
            churn.apply(&self.workload, world);
        }
        let ingest = lap();
        match &self.move_batches {
            Some(batches) => self.workload.apply(world, batches),
            None => self.workload.write(world, &self.moves),
        }
        let moving = lap();
        world.step(FRAME);
        self.events += world.events().count();
        let step = lap();
        for ((id, _), replies) in self.workload.scenes().zip(&mut self.replies) {
            world.collect(id, replies)?;
        }
        let collect = lap();
        self.readback.update(world);
        Ok(Times { ingest, moving, step, collect, read: lap(), ..Times::default() })
    }

    fn prepare_input(&mut self, frame: u32) {
        if let Some(churn) = &mut self.churn {
            churn.write(&mut self.workload);
            for (scene, batch) in churn.batches().iter().enumerate() {
                self.moves.observe(scene, batch);
            }
        }
        self.moves.choose(frame);
        if let Some(batches) = &mut self.move_batches {
            self.workload.encode(&self.moves, batches);
        }
    }

    /// Fails if the timed frames missed a change, since they would then have done too little work.
    pub fn check_readback(&self, world: &World) -> Result<(), Failure> {
        let error = "a matrix changed without being listed, which is a bug in Metes";
        if self.readback.is_current(world) { Ok(()) } else { Err(error.into()) }
    }

    /// The memory of the client's own arrays of transforms, matrices and bytes.
    pub fn array_bytes(&self) -> usize {
        let bytes = self.replies.iter().chain(self.move_batches.iter().flatten());
        self.moves.bytes() + self.readback.bytes() + bytes.map(|it| size_of_val(it) + it.capacity()).sum::<usize>()
    }
}
