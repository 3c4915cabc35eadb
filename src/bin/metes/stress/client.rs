//! One frame of a client, through the library's public calls.

use std::time::{Duration, Instant};

use anyhow::{Error, Result, ensure};
use metes::stress::crowd::Crowd;
use metes::stress::readback::Readback;
use metes::stress::workload::{Churn, District, Layout, Moves, Workload};
use metes::{StageTimes, World};

use super::Stress;
use crate::FRAME;

pub struct Client {
    workload: Workload,
    crowd: Crowd,
    churn: Option<Churn>,
    moves: Moves,
    /// Each scene's moves as CRDT bytes, if they arrive that way.
    move_batches: Option<Vec<Vec<u8>>>,
    replies: Vec<u8>,
    readback: Readback,
    pub events: usize,
    pub reply_bytes: usize,
}

/// The times of one frame's parts. Preparing the input is in none of them.
#[derive(Clone, Copy)]
pub struct Times {
    pub walk: Duration,
    pub ingest: Duration,
    pub moving: Duration,
    pub step: Duration,
    pub stages: StageTimes,
    pub collect: Duration,
    pub read: Duration,
}

impl Times {
    pub fn whole_frame(&self) -> Duration {
        self.walk + self.ingest + self.moving + self.step + self.collect + self.read
    }
}

impl Client {
    /// Loads the scenes, and runs the untimed first frame.
    pub fn new(world: &mut World, districts: &[District], flags: &Stress) -> Result<Self> {
        let mut workload = Workload::of(world, districts).map_err(Error::from_boxed)?;
        let churn = (flags.churn > 0.0).then(|| Churn::new(districts, &mut workload, flags.churn));
        let mut readback = Readback::new(&workload);
        world.finish_loading();
        world.step(Duration::ZERO);
        readback.update(world);
        Ok(Self {
            crowd: Crowd::join(world, flags.players.into())?,
            moves: Moves::new(districts, flags.moving),
            move_batches: districts.iter().any(|district| district.layout == Layout::Mixed).then(Vec::new),
            workload,
            churn,
            replies: Vec::new(),
            readback,
            events: 0,
            reply_bytes: 0,
        })
    }

    pub fn run_frame(&mut self, world: &mut World, frame: u32) -> Result<Times> {
        self.prepare_input(frame);

        let mut clock = Instant::now();
        let mut lap = || {
            let start = std::mem::replace(&mut clock, Instant::now());
            clock - start
        };
        self.crowd.walk(world, frame)?;
        let walk = lap();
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
        for (id, _) in self.workload.scenes() {
            world.collect(id, &mut self.replies)?;
            self.reply_bytes += self.replies.drain(..).len();
        }
        let collect = lap();
        self.readback.update(world);
        Ok(Times { walk, ingest, moving, step, collect, read: lap(), stages: world.stage_times() })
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
    pub fn check_readback(&self, world: &World) -> Result<()> {
        ensure!(self.readback.is_current(world), "a matrix changed without being listed, which is a bug in Metes");
        Ok(())
    }

    /// The memory of the client's own arrays of transforms and matrices.
    pub fn array_bytes(&self) -> usize {
        self.moves.bytes() + self.readback.bytes()
    }
}
