//! `plain WORLD ENTITIES SCENES MOVING FRAMES` times the plain loop on two threads, and prints JSON.

use metes::glam::Affine3A;
use metes::rayon::ThreadPoolBuilder;
use metes::rayon::prelude::*;
use metes::stress::workload::{Failure, Moves, plans};
use metes_peers::harness::{Job, Peer, THREADS};
use metes_peers::plain::PlainScene;

struct Plain(Vec<PlainScene>);

impl Peer for Plain {
    /// One task does all of a scene's work, while that scene is in the cache.
    fn run_frame(&mut self, batches: &[Vec<u8>], moves: &Moves, mut out: &mut [Affine3A]) -> usize {
        assert!(batches.is_empty(), "the plain loop cannot change its hierarchy");
        let outs: Vec<_> = self.0.iter().map(|scene| out.split_off_mut(..scene.locals.len()).unwrap()).collect();
        let run = |(number, (scene, out)): (usize, (&mut PlainScene, &mut [Affine3A]))| {
            scene.write(moves.writes(number));
            scene.step(|index, matrix| out[index] = *matrix);
            scene.events.len()
        };
        self.0.par_iter_mut().zip(outs).enumerate().map(run).sum()
    }

    fn outside(&self) -> Vec<bool> {
        self.0.iter().flat_map(|scene| &scene.outside).copied().collect()
    }
}

fn main() -> Result<(), Failure> {
    let job = Job::parse(&Vec::from_iter(std::env::args().skip(1)))?;
    let mut plain = Plain(plans(&job.districts).map(|plan| PlainScene::new(&plan.parcels, plan.transforms)).collect());
    let pool = ThreadPoolBuilder::new().num_threads(THREADS).build()?;
    println!("{}", pool.install(|| job.measure(&mut plain))?);
    Ok(())
}
