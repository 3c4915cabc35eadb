//! Stands in for the viewer: it keeps what arrives, asks for names, and panics at what would break the real one.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::time::Instant;

use crate::PATIENCE;
use crate::wire::{Query, Record, Wire};

pub struct Capture {
    wire: Wire,
    pub seen: Seen,
}

#[derive(Debug, Default)]
pub struct Seen {
    pub frames: usize,
    pub labels: Vec<String>,
    pub nanoseconds_per_tick: Option<f32>,
    /// The GPU's time when its clock was last matched to the CPU's.
    pub gpu_sync: Option<i64>,
    pub has_ended: bool,
    /// How many have closed, by thread and location.
    zones: HashMap<(u64, u64), usize>,
    /// The highest value of each.
    plots: HashMap<u64, f64>,
    gpu_zones: Vec<(u64, Vec<i64>)>,

    thread: u64,
    open_zones: HashMap<u64, Vec<u64>>,
    open_gpu_zone: Option<usize>,
    gpu_queries: HashMap<u64, usize>,
    gpu_ticks: i64,

    asked: HashSet<(Query, u64)>,
    locations_asked: VecDeque<u64>,
    location_names: HashMap<u64, u64>,
    answers: HashMap<(Query, u64), String>,
}

impl Capture {
    pub fn new(wire: Wire) -> Self {
        Self { wire, seen: Seen::default() }
    }

    /// Reads until every name is known and `holds` does.
    #[track_caller]
    pub fn until(&mut self, what: &str, holds: impl Fn(&Seen) -> bool) {
        let start = Instant::now();
        while !(self.seen.knows_every_name() && holds(&self.seen)) {
            assert!(start.elapsed() < PATIENCE, "{what} never came, among {:?}", self.seen.answers.values());
            self.wire.next_block().into_iter().for_each(|record| self.hear(record));
        }
    }

    /// Reads until each zone has opened and closed on a thread whose name starts so.
    #[track_caller]
    pub fn expect_zones(&mut self, thread: &str, zones: &[&str]) {
        for zone in zones {
            self.until(&format!("{zone:?} on {thread:?}"), |seen| seen.count(thread, zone) > 0);
        }
    }

    /// Reads until each plot has reached its floor.
    #[track_caller]
    pub fn expect_plots(&mut self, plots: &[(&str, f64)]) {
        for &(name, floor) in plots {
            self.until(&format!("{name:?} at {floor}"), |seen| seen.peak(name) >= Some(floor));
        }
    }

    fn ask(&mut self, query: Query, key: u64) {
        if self.seen.asked.insert((query, key)) {
            self.seen.locations_asked.extend((query == Query::Location).then_some(key));
            self.wire.ask(query, key);
        }
    }

    fn hear(&mut self, record: Record) {
        let seen = &mut self.seen;
        match record {
            Record::Thread(thread) => seen.thread = thread,
            Record::ZoneBegin { location } => {
                let thread = seen.thread;
                seen.open_zones.entry(thread).or_default().push(location);
                self.ask(Query::Thread, thread);
                self.ask(Query::Location, location);
            }
            Record::ZoneEnd => {
                let location = seen.open_zones.get_mut(&seen.thread).and_then(Vec::pop).expect("an open zone");
                *seen.zones.entry((seen.thread, location)).or_default() += 1;
            }
            Record::Plot { name, value } => {
                seen.plots.entry(name).and_modify(|peak| *peak = peak.max(value)).or_insert(value);
                self.ask(Query::Plot, name);
            }
            Record::Frame => seen.frames += 1,
            Record::GpuContext { nanoseconds_per_tick } => seen.nanoseconds_per_tick = Some(nanoseconds_per_tick),
            Record::GpuSync { ticks } => seen.gpu_sync = Some(ticks),
            Record::GpuBegin { query, location } => {
                assert!(seen.nanoseconds_per_tick.is_some(), "a GPU zone came before its context");
                assert!(seen.open_gpu_zone.replace(seen.gpu_zones.len()).is_none(), "a GPU zone never ended");
                assert!(seen.gpu_queries.insert(query, seen.gpu_zones.len()).is_none(), "a query is still in use");
                seen.gpu_zones.push((location, Vec::new()));
                self.ask(Query::Location, location);
            }
            Record::GpuEnd { query } => {
                let zone = seen.open_gpu_zone.take().expect("an open GPU zone");
                assert!(seen.gpu_queries.insert(query, zone).is_none(), "a query is still in use");
            }
            Record::GpuTime { query, ticks_since_last } => {
                seen.gpu_ticks += ticks_since_last;
                let zone = seen.gpu_queries.remove(&query).expect("a zone for each GPU time");
                seen.gpu_zones[zone].1.push(seen.gpu_ticks);
            }
            Record::Location { name } => {
                seen.location_names.insert(seen.locations_asked.pop_front().unwrap(), name);
                self.ask(Query::Text, name);
            }
            Record::Answer { query, key, text } => drop(seen.answers.insert((query, key), text)),
            Record::Label(text) => seen.labels.push(text),
            Record::Farewell => seen.has_ended = true,
            Record::Other => {}
        }
    }
}

impl Seen {
    pub fn count(&self, thread_prefix: &str, zone: &str) -> usize {
        let fits = |&(thread, location): &(u64, u64)| {
            self.answers[&(Query::Thread, thread)].starts_with(thread_prefix) && self.zone_name(location) == zone
        };
        self.zones.iter().filter(|(key, _)| fits(key)).map(|(_, count)| count).sum()
    }

    /// Those that have both their times, in order.
    pub fn gpu_zones(&self) -> Vec<(&str, [i64; 2])> {
        let timed = |(location, ticks): &(u64, Vec<i64>)| Some((self.zone_name(*location), ticks[..].try_into().ok()?));
        self.gpu_zones.iter().filter_map(timed).collect()
    }

    pub fn names_of_zones_and_plots(&self) -> BTreeSet<&str> {
        self.answers.iter().filter(|((query, _), _)| *query != Query::Thread).map(|(_, name)| name.as_str()).collect()
    }

    fn peak(&self, plot: &str) -> Option<f64> {
        self.plots.iter().find(|&(&name, _)| self.answers[&(Query::Plot, name)] == plot).map(|(_, &peak)| peak)
    }

    fn zone_name(&self, location: u64) -> &str {
        &self.answers[&(Query::Text, self.location_names[&location])]
    }

    fn knows_every_name(&self) -> bool {
        self.asked.len() == self.answers.len() + self.location_names.len()
    }
}
