//! Whole frames, each timed in a process of its own so that its peak memory is its own too.

use std::process::{Command, Stdio};

use metes::stress::workload::Failure;
use metes_peers::{Target, median, print_row};
use serde_json::Value;

const ROUNDS: usize = 3;
/// An odd number, so that the moves do not cancel out and hide a stale matrix.
const FRAMES: u32 = 41;

/// Median milliseconds for a whole frame.
pub struct Comparison {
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
        self.median("/whole_frame_ms/median")
    }

    /// The peak memory in MiB, without the client's own arrays.
    fn memory(&self) -> f64 {
        self.median("/peak_memory_mib") - self.median("/client_memory_mib")
    }

    fn print_parts(&self) {
        let parts = [
            ("ingest", "ingest_ms"),
            ("writes", "move_ms"),
            ("step", "frame_ms"),
            ("collect", "collect_ms"),
            ("read", "read_ms"),
        ];
        let parts = parts.map(|(name, key)| format!("{name} {:.3}", self.median(&format!("/{key}/median"))));
        println!("    Metes's parts, in ms: {}", parts.join(", "));
    }
}

/// Runs the programs in rotation, so that a busy machine slows them all alike.
fn run_all(programs: &[(&str, String)]) -> Result<Vec<Runs>, Failure> {
    let mut all = Vec::from_iter(programs.iter().map(|_| Runs(Vec::new())));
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

pub fn compare_with_peers(metes: &str, [bevy, plain, flecs]: [&str; 3]) -> Result<Vec<Comparison>, Failure> {
    println!("Whole frames of a million entities on two threads: the peer's time, Metes's, and their ratio");
    let (mut comparisons, mut worst_difference) = (Vec::new(), 0.0f64);
    for (name, world, scenes, moving, bevy_target, plain_target) in [
        ("All moving", "standard", 20, 1.0, 4.0, Target::AtLeast(2.0)),
        ("10% moving", "standard", 20, 0.1, 5.0, Target::AtLeast(1.5)),
        ("1% moving", "standard", 20, 0.01, 8.0, Target::AtLeast(1.5)),
        ("None moving", "standard", 20, 0.0, 50.0, Target::None),
        ("City of 10,000 scenes", "city", 10_000, 1.0, 4.0, Target::None),
        ("Chains 1,000 deep", "chains", 20, 1.0, 3.0, Target::None),
        ("1% churn", "churn", 20, 0.0, 3.0, Target::None),
    ] {
        let flags = format!("--world {world} --scenes {scenes} --moving {moving} --frames {FRAMES}");
        let job = format!("{world} 1000000 {scenes} {moving} {FRAMES}");
        let mut programs = vec![
            (metes, format!("stress --json --threads 2 {flags}")),
            (bevy, format!("on {job}")),
            (bevy, format!("off {job}")),
        ];
        programs.push((metes, format!("stress --json --threads 2 --separate-calls {flags}")));
        // Neither of these can change its hierarchy.
        programs.extend([plain, flecs].into_iter().filter(|_| world != "churn").map(|peer| (peer, job.clone())));
        let all = run_all(&programs)?;
        let [ours, on, off, separate, others @ ..] = &all[..] else { unreachable!() };
        assert_eq!(separate.0[0]["state_hash"], ours.0[0]["state_hash"]);
        for run in [on, off].into_iter().chain(others).flat_map(|runs| &runs.0) {
            assert_eq!(run["state_hash"], ours.0[0]["state_hash"], "Metes was timed on other work");
            worst_difference = worst_difference.max(run["worst_difference"].as_f64().ok_or("nothing was compared")?);
        }

        println!("{name}");
        let (bevy, setting) = if on.frame() < off.frame() { (on, "on") } else { (off, "off") };
        let label = format!("Bevy, static optimisation {setting}");
        print_ratio(&label, "ms", bevy.frame(), ours.frame(), Target::AtLeast(bevy_target));
        if let [plain, flecs] = others {
            print_ratio("flecs", "ms", flecs.frame(), ours.frame(), Target::None);
            print_ratio("The plain loop", "ms", plain.frame(), ours.frame(), plain_target);
        }
        print_ratio("Metes, in separate calls", "ms", separate.frame(), ours.frame(), Target::None);
        if moving == 1.0 {
            let target = if world == "standard" { Target::AtMost(0.45) } else { Target::None };
            print_ratio("Memory: Metes's, and Bevy's", "MiB", ours.memory(), bevy.memory(), target);
            println!("  The peers' two corners accept {} boxes that are outside.", bevy.0[0]["wrongly_inside"]);
        }
        ours.print_parts();
        comparisons.push(Comparison { name, bevy: bevy.frame(), metes: ours.frame() });
    }
    println!("Every world matrix agrees, to {worst_difference:.1e} of its largest entry.\n");
    Ok(comparisons)
}

fn print_ratio(name: &str, unit: &str, first: f64, second: f64, target: Target) {
    print_row(name, format!("{first:.3} {unit}, {second:.3}"), first / second, target);
}

pub fn scale(metes: &str) -> Result<(), Failure> {
    println!("Metes against itself, in whole frames");
    let programs = [
        "--threads 2",
        "--threads 2 --scenes 10000",
        "--threads 2 --entities 10000000 --scenes 200 --frames 30",
        "--threads 1",
        "--threads 2 --world churn --frames 500",
        "--threads 2 --world models --frames 30",
        "--threads 2 --world mixed --frames 30",
        "--threads 2 --entities 0 --scenes 100000 --frames 1",
        "--threads 2 --entities 0 --scenes 1 --frames 1",
    ]
    .map(|flags| (metes, format!("stress --json {flags}")));
    let all = run_all(&programs)?;
    let [standard, small, large, alone, churn, models, mixed, empty_scenes, empty] = &all[..] else { unreachable!() };

    print_ratio("10,000 scenes, and 20", "ms", small.frame(), standard.frame(), Target::AtMost(1.5));
    print_ratio("10M entities, and 1M", "ms", large.frame(), standard.frame(), Target::AtMost(12.0));
    print_ratio("  memory", "MiB", large.memory(), standard.memory(), Target::AtMost(10.0));
    print_ratio("One thread, and two", "ms", alone.frame(), standard.frame(), Target::AtLeast(1.7));
    let p99 = churn.median("/whole_frame_ms/p99");
    print_ratio("Churn's p99, and its median", "ms", p99, churn.frame(), Target::AtMost(2.0));
    for (name, runs) in [("Models on borders, and cubes", models), ("The mixed world, and cubes", mixed)] {
        print_ratio(name, "ms", runs.frame(), standard.frame(), Target::None);
        runs.print_parts();
    }
    for (name, runs, count, limit) in [
        ("Bytes for an entity with a model", models, 1e6, 160.0),
        ("Bytes for an empty scene", empty_scenes, 1e5, 2048.0),
    ] {
        print_row(name, "", (runs.memory() - empty.memory()) * f64::from(1 << 20) / count, Target::AtMost(limit));
    }
    println!();
    Ok(())
}
