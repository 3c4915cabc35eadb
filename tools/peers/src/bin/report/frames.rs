//! Whole frames, each timed in a process of its own so that its peak memory is its own too.

use std::process::{Command, Stdio};

use metes::stress::workload::Failure;
use metes_peers::median;
use serde_json::Value;

use crate::{Target, print_row};

const ROUNDS: usize = 3;
/// Odd, so that the nudges do not cancel and a stale matrix shows.
const FRAMES_AGAINST_BEVY: u32 = 41;

/// Median milliseconds for a frame.
pub struct Race {
    pub name: &'static str,
    pub bevy: f64,
    pub metes: f64,
}

/// One program's JSON from each round.
struct Runs(Vec<Value>);

impl Runs {
    fn median(&self, pointer: &str) -> f64 {
        median(self.0.iter().map(|run| run.pointer(pointer).and_then(Value::as_f64).unwrap_or(f64::NAN)).collect())
    }

    fn frame(&self) -> f64 {
        self.median("/frame_ms/median")
    }
}

/// The programs take turns, so that a busy machine slows all alike.
fn in_turns<const N: usize>(programs: [(&str, String); N]) -> Result<[Runs; N], Failure> {
    let mut all = [(); N].map(|()| Runs(Vec::new()));
    for _ in 0..ROUNDS {
        for ((program, arguments), runs) in programs.iter().zip(&mut all) {
            let output = Command::new(program).args(arguments.split_whitespace()).stderr(Stdio::inherit()).output()?;
            if !output.status.success() {
                return Err(format!("{program} {arguments} failed").into());
            }
            runs.0.push(serde_json::from_slice(&output.stdout)?);
        }
    }
    Ok(all)
}

pub fn race_bevy(metes: &str, bevy: &str) -> Result<Vec<Race>, Failure> {
    println!("A million entities on two threads: Bevy at its better setting, and Metes");
    let (mut races, mut worst_difference) = (Vec::new(), 0.0f64);
    for (name, world, scenes, moving, target) in [
        ("All moving", "standard", 20, 1.0, Target::AtLeast(4.0)),
        ("10% moving", "standard", 20, 0.1, Target::AtLeast(4.0)),
        ("1% moving", "standard", 20, 0.01, Target::AtLeast(8.0)),
        ("None moving", "standard", 20, 0.0, Target::AtLeast(50.0)),
        ("City of 10,000 scenes", "city", 10_000, 1.0, Target::None),
        ("Chains 1,000 deep", "chains", 20, 1.0, Target::None),
    ] {
        let frames = FRAMES_AGAINST_BEVY;
        let flags = format!("--world {world} --scenes {scenes} --moving {moving} --frames {frames}");
        let [ours, on, off] = in_turns([
            (metes, format!("stress --json --threads 2 {flags}")),
            (bevy, format!("{world} {scenes} {moving} {frames} on")),
            (bevy, format!("{world} {scenes} {moving} {frames} off")),
        ])?;
        for run in on.0.iter().chain(&off.0) {
            assert_eq!(run["state_hash"], ours.0[0]["state_hash"], "Metes was timed on other work");
            worst_difference = worst_difference.max(run["worst_difference"].as_f64().ok_or("nothing was compared")?);
        }
        let (theirs, setting) = if on.frame() < off.frame() { (on, "on") } else { (off, "off") };
        let (bevy, metes) = (theirs.frame(), ours.frame());
        print_row(name, format!("{bevy:.2} ms (static {setting}), {metes:.4}"), bevy / metes, target);
        races.push(Race { name, bevy, metes });
        // A random few are moved by one thread in Bevy, which would be no fair race.
        if moving == 1.0 {
            let [bevy, metes] = [&theirs, &ours].map(|runs| runs.median("/move_ms/median"));
            print_row("  the moving, which is apart", format!("{bevy:.2} ms, {metes:.2}"), bevy / metes, Target::None);
            let [bevy, metes] = [&theirs, &ours].map(|runs| runs.median("/peak_memory_mib"));
            let target = if world == "standard" { Target::AtMost(0.6) } else { Target::None };
            print_row("  peak memory", format!("{bevy:.0} MiB, {metes:.0}"), metes / bevy, target);
            println!("    Bevy's two corners accept {} that are outside.", theirs.0[0]["wrongly_inside"]);
        }
    }
    println!("  Every world matrix agrees, to {worst_difference:.1e} of its largest entry.\n");
    Ok(races)
}

pub fn scale(metes: &str) -> Result<(), Failure> {
    println!("Metes against itself");
    let [standard, small, large, alone, churn, models] = in_turns(
        [
            "--threads 2",
            "--threads 2 --scenes 10000",
            "--threads 2 --entities 10000000 --scenes 200 --frames 30",
            "--threads 1",
            "--threads 2 --world churn --frames 500",
            "--threads 2 --world models --frames 30",
        ]
        .map(|flags| (metes, format!("stress --json {flags}"))),
    )?;
    let row = |name, unit, one: f64, other: f64, target| {
        print_row(name, format!("{one:.2} {unit}, {other:.2}"), one / other, target);
    };
    row("10,000 scenes, and 20", "ms", small.frame(), standard.frame(), Target::AtMost(1.5));
    row("10M entities, and 1M", "ms", large.frame(), standard.frame(), Target::AtMost(12.0));
    let [large_peak, peak] = [&large, &standard].map(|runs| runs.median("/peak_memory_mib"));
    row("  peak memory", "MiB", large_peak, peak, Target::AtMost(10.0));
    row("One thread, and two", "ms", alone.frame(), standard.frame(), Target::AtLeast(1.7));
    for (name, key) in [("Churn's p99, and its median", "frame_ms"), ("  with its ingest", "ingest_and_frame_ms")] {
        let [p99, median] = ["p99", "median"].map(|which| churn.median(&format!("/{key}/{which}")));
        row(name, "ms", p99, median, Target::AtMost(2.0));
    }
    row("Models on borders, and cubes", "ms", models.frame(), standard.frame(), Target::None);
    for (name, runs) in [("All moving", &standard), ("Churn", &churn)] {
        let stages = ["players", "motion", "hierarchy", "transforms_and_bounds", "events"]
            .map(|stage| format!("{stage} {:.4}", runs.median(&format!("/stages_ms/{stage}/median"))));
        println!("  {name}, in ms: ingest {:.4}, {}", runs.median("/ingest_ms/median"), stages.join(", "));
    }
    println!();
    Ok(())
}
