//! The bounds test beside only reading its boxes, and what this machine's memory can carry.

use std::hint::black_box;
use std::time::Duration;

use metes::stress::workload::{Failure, Workload};
use metes::{Boxes, Simd, Verdict, Verdicts, World, rayon};
use metes_peers::{Target, median, print_row, time};

const MILLION: usize = 1_000_000;
const ROUNDS: usize = 101;
const LOCAL_WORDS: usize = 10;
const MATRIX_WORDS: usize = 12;

/// Runs `work` compiled for AVX2 if the CPU has it, so that the plain loops are at their best.
fn with_widest_simd<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: the CPU has it.
        return unsafe { with_avx2(work) };
    }
    work()
}

fn read(words: &[u32]) {
    black_box(with_widest_simd(
        #[inline(always)]
        || black_box(words).iter().fold(0, |all, word| all ^ word),
    ));
}

pub fn compare_with_reading() -> Result<(), Failure> {
    let mut world = World::default();
    Workload::build(&mut world, MILLION, 20)?;
    world.step(Duration::ZERO);
    let entities = || world.scenes().flat_map(|(_, scene)| scene.entities());
    let land = world.scenes().find_map(|(_, scene)| scene.land()).ok_or("no scene has land")?;
    let boxes: Boxes = entities().map(|entity| entity.bounds()).collect();
    let corners = entities().flat_map(|entity| [entity.bounds().min, entity.bounds().max]);
    let words: Vec<u32> = corners.flat_map(|corner| corner.to_array()).map(f32::to_bits).collect();

    let (mut verdicts, mut tests, mut reads) = (Verdicts::default(), Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        // Each runs twice, so that the second finds its own boxes in whatever cache can hold them.
        tests.push([(); 2].map(|()| time(|| land.test_all(Simd::detect(), black_box(&boxes), &mut verdicts)))[1]);
        reads.push([(); 2].map(|()| time(|| read(&words)))[1]);
    }
    assert!(entities().enumerate().all(|(index, it)| verdicts.is_inside(index) == (it.verdict() == Verdict::Inside)));
    let (test, read) = (median(tests), median(reads));
    print_row(
        "1M boxes: the exact test, and reading",
        format!("{test:.3} ms, {read:.3}"),
        test / read,
        Target::AtMost(2.0),
    );
    Ok(())
}

/// Reads each entity's local transform and writes its matrix, with no arithmetic: the least that a frame must do.
fn stream(locals: &[u32], matrices: &mut [u32]) {
    with_widest_simd(
        #[inline(always)]
        || {
            let blocks = locals.as_chunks::<{ 8 * LOCAL_WORDS }>().0.iter();
            for (locals, matrices) in blocks.zip(matrices.as_chunks_mut::<{ 8 * MATRIX_WORDS }>().0) {
                matrices.fill(locals.iter().fold(0, |all, word| all ^ word));
            }
        },
    );
    black_box(matrices);
}

pub fn print_bandwidth() {
    println!("\nMemory, on two threads");
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    for millions in [1, 10] {
        let (locals, mut matrices) =
            (vec![1; millions * MILLION * LOCAL_WORDS], vec![1; millions * MILLION * MATRIX_WORDS]);
        let (locals, matrices) =
            (locals.split_at(locals.len() / 2), matrices.split_at_mut(millions * MILLION * MATRIX_WORDS / 2));
        let mut once = || time(|| _ = rayon::join(|| stream(locals.0, matrices.0), || stream(locals.1, matrices.1)));
        let milliseconds = pool.install(|| median((0..ROUNDS).map(|_| once()).collect()));
        // A line is read before it is written.
        let megabytes = (millions * 4 * (LOCAL_WORDS + 2 * MATRIX_WORDS)) as f64;
        let rate = megabytes / milliseconds;
        println!(
            "  Reading {millions}M transforms and writing matrices: {milliseconds:.2} ms for {megabytes} MB, {rate:.0} GB/s"
        );
    }
}
