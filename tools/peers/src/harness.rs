//! Times a peer on the input that `metes stress` gives Metes, and checks the peer's results against Metes's.

use std::hint::black_box;
use std::time::Duration;

use metes::glam::Affine3A;
use metes::stress::memory;
use metes::stress::workload::{Churn, District, Failure, Layout, Moves, Workload, index_of, plans};
use metes::{Verdict, World};
use serde_json::{Value, json};

use crate::plain::relative_difference;
use crate::{median, time};

pub const THREADS: usize = 2;
const CHURN: f64 = 0.01;

/// An engine that does a client's whole frame.
pub trait Peer {
    /// Applies each scene's CRDT `batches`, if there are any, and the `moves`. Then updates the matrices and verdicts,
    /// copies the changed matrices to `out`, and returns the number of changed verdicts.
    ///
    /// `out` has an entry for each entity, scene by scene.
    fn run_frame(&mut self, batches: &[Vec<u8>], moves: &Moves, out: &mut [Affine3A]) -> usize;

    /// Whether each entity is outside, in the order of `out`.
    fn outside(&self) -> Vec<bool>;
}

/// The work that the arguments `WORLD ENTITIES SCENES MOVING FRAMES` describe.
pub struct Job {
    pub districts: [District; 1],
    has_churn: bool,
    moving: f64,
    frames: u32,
}

impl Job {
    pub fn parse(arguments: &[String]) -> Result<Self, Failure> {
        let [world, entities, scenes, moving, frames] = arguments else {
            return Err("the arguments are WORLD ENTITIES SCENES MOVING FRAMES".into());
        };
        let layout = match world.as_str() {
            "standard" | "churn" => Layout::Standard,
            "city" => Layout::City,
            "chains" => Layout::Chains,
            _ => return Err(format!("the peers have no world {world:?}").into()),
        };
        let districts = [District::new(layout, entities.parse()?, scenes.parse()?)];
        Ok(Self { districts, has_churn: world == "churn", moving: moving.parse()?, frames: frames.parse()? })
    }

    /// Returns the figures under the names that `metes stress --json` uses.
    pub fn measure(&self, peer: &mut impl Peer) -> Result<Value, Failure> {
        let mut churn = self.has_churn.then(|| self.churn(&mut World::default())).transpose()?;
        let mut out = vec![Affine3A::IDENTITY; self.districts[0].entities];
        peer.run_frame(&[], &Moves::new(&self.districts, 0.0), &mut out);

        let (mut moves, mut times) = (Moves::new(&self.districts, self.moving), Vec::new());
        for frame in 0..self.frames {
            let batches = churn.as_mut().map_or(&[][..], |(workload, churn)| {
                churn.write(workload);
                churn.batches()
            });
            batches.iter().enumerate().for_each(|(scene, batch)| moves.observe(scene, batch));
            moves.choose(frame);
            times.push(time(|| _ = black_box(peer.run_frame(batches, &moves, &mut out))));
        }
        let peak = memory::peak_mib();

        let mut figures = self.compare(&out, &peer.outside())?;
        figures["whole_frame_ms"] = json!({"median": median(times)});
        figures["peak_memory_mib"] = json!(peak);
        figures["client_memory_mib"] = json!((moves.bytes() + size_of_val(&*out)) as f64 / f64::from(1 << 20));
        Ok(figures)
    }

    fn churn(&self, world: &mut World) -> Result<(Workload, Churn), Failure> {
        let mut workload = Workload::of(world, &self.districts)?;
        let churn = Churn::new(&self.districts, &mut workload, CHURN);
        Ok((workload, churn))
    }

    /// Gives Metes the same frames, untimed.
    fn replay(&self) -> Result<World, Failure> {
        let mut world = World::default();
        let (mut workload, mut churn) = self.churn(&mut world)?;
        for frame in 0..self.frames {
            if self.has_churn {
                churn.write(&mut workload);
                churn.apply(&workload, &mut world);
            }
            workload.nudge(&mut world, self.moving, frame);
        }
        world.step(Duration::ZERO);
        Ok(world)
    }

    fn compare(&self, matrices: &[Affine3A], outside: &[bool]) -> Result<Value, Failure> {
        // The two round differently, and a chain adds that up a thousand times.
        let tolerance = if self.districts[0].layout == Layout::Chains { 1e-4 } else { 2e-5 };
        let world = self.replay()?;
        let (mut compared, mut worst, mut wrongly_inside, mut wrongly_outside) = (0, 0.0f32, 0, 0);
        for ((_, scene), first) in world.scenes().zip(first_indices(&self.districts)) {
            for (index, ours) in scene.entities().filter_map(|it| Some((first + index_of(it.id())?, it))) {
                let difference = relative_difference(&ours.world_matrix(), &matrices[index]);
                assert!(difference < tolerance, "{} is not the peer's {}", ours.world_matrix(), matrices[index]);
                worst = worst.max(difference);
                compared += 1;
                wrongly_inside += usize::from(!outside[index] && ours.verdict() == Verdict::Outside);
                wrongly_outside += usize::from(outside[index] && ours.verdict() == Verdict::Inside);
            }
        }
        assert_eq!(compared, matrices.len());
        // Two corners miss what is between them, and rounding changes a few verdicts either way.
        let are_close = wrongly_inside <= compared / 100 && wrongly_outside <= compared / 10_000;
        assert!(are_close, "the peer has {wrongly_inside} wrongly inside, and {wrongly_outside} wrongly outside");
        // The hash lets the report check that `metes stress` was timed on the same work.
        let hash = format!("{:016x}", world.state_hash());
        Ok(json!({"worst_difference": worst, "wrongly_inside": wrongly_inside, "state_hash": hash}))
    }
}

/// Where each scene's entities start in the array of all matrices.
pub fn first_indices(districts: &[District]) -> Vec<usize> {
    plans(districts).scan(0, |next, plan| Some(std::mem::replace(next, *next + plan.transforms.len()))).collect()
}
