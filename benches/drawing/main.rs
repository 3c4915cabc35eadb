//! The CPU's time to draw terrain, and a million entities. Name a world, or `terrain`, to time only that.

mod entities;
mod terrain;

use metes::stress::workload::{District, Layout};
use metes_testkit::counting_allocator::CountingAllocator;

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

const ENTITIES: usize = 1_000_000;

fn main() {
    let names: Vec<_> = std::env::args().skip(1).filter(|name| !name.starts_with('-')).collect();
    let is_wanted = |name: &str| names.is_empty() || names.iter().any(|wanted| wanted == name);
    if is_wanted("terrain") {
        terrain::run();
    }
    for (name, districts) in [
        ("standard", vec![District::new(Layout::Standard, ENTITIES, 20)]),
        ("city", vec![District::new(Layout::City, ENTITIES, 10_000)]),
        ("mixed", District::mixed(ENTITIES, 10_000).into()),
        ("models", vec![District::new(Layout::Models, ENTITIES, 20)]),
    ] {
        if is_wanted(name) {
            entities::run(name, &districts);
        }
    }
}
