//! Criterion compares a benchmark with its own past. This also compares those of one run with each other.

use std::time::{Duration, Instant};

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion, SamplingMode, Throughput};

pub struct Timings<'a> {
    group: BenchmarkGroup<'a, WallTime>,
    name: String,
    items: usize,
    /// Each benchmark's name, and its median seconds per run.
    medians: Vec<(String, f64)>,
}

impl<'a> Timings<'a> {
    /// Each run processes `items` items.
    pub fn new(criterion: &'a mut Criterion, name: &str, items: usize) -> Self {
        let mut group = criterion.benchmark_group(name);
        group.throughput(Throughput::Elements(items as u64)).sampling_mode(SamplingMode::Flat).sample_size(40);
        group.warm_up_time(Duration::from_millis(500)).measurement_time(Duration::from_secs(2));
        Self { group, name: name.to_owned(), items, medians: Vec::new() }
    }

    pub fn measure(&mut self, name: &str, mut run: impl FnMut()) {
        let mut samples = Vec::new();
        self.group.bench_function(name, |bencher| {
            bencher.iter_custom(|runs| {
                let start = Instant::now();
                (0..runs).for_each(|_| run());
                let elapsed = start.elapsed();
                samples.push(elapsed.as_secs_f64() / runs as f64);
                elapsed
            });
        });
        samples.sort_by(f64::total_cmp);
        self.medians.extend(samples.get(samples.len() / 2).map(|&median| (name.to_owned(), median)));
    }

    /// Prints each benchmark's speed relative to the first.
    pub fn print_speed_ups(self, item: &str) {
        self.group.finish();
        println!("{}:", self.name);
        for (name, median) in &self.medians {
            let nanoseconds = median * 1e9 / self.items as f64;
            println!("  {name:32}{nanoseconds:10.2} ns a {item}{:8.2} times as fast", self.medians[0].1 / median);
        }
    }
}
