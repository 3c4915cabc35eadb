use std::num::NonZeroUsize;
use std::sync::Arc;

use metes::{Change, Entity, Jobs, Simd, Verdict, World, rayon};

use crate::support::workload::{Churn, District, Layout, Workload};
use crate::support::{FRAME, backends, settings};

/// The last `state_hash` of `history`. It changes only when results change, which needs an entry in the changelog.
const PINNED_HASH: u64 = 0x812c_fc56_dc36_1b53;

/// Scenes are named by their index, since no two worlds share an id.
type Events = Vec<(u32, Entity, Change)>;

fn events(world: &World) -> Events {
    world.events().map(|event| (event.scene.index(), event.entity, event.change)).collect()
}

/// The state and the events after each frame. The scenes are large enough to be split.
fn history(jobs: Jobs, simd: Simd) -> Vec<(u64, Events)> {
    let mut world = World::new(settings(|it| (it.jobs, it.simd) = (jobs, simd)));
    let workload = Workload::build(&mut world, 120_000, 3).unwrap();
    let frame = |(frame, moving)| {
        workload.nudge(&mut world, moving, frame);
        world.step(FRAME);
        (world.state_hash(), events(&world))
    };
    (0..).zip([0.0, 1.0, 0.3, 0.1, 0.02, 0.001]).map(frame).collect()
}

#[test]
fn hashes_and_events_are_the_same_on_any_threads_and_back_end() {
    let expected = history(Jobs::single_threaded(), Simd::portable());
    assert!(expected.windows(2).all(|pair| pair[0].0 != pair[1].0 && !pair[0].1.is_empty()));
    let (last_hash, _) = expected[expected.len() - 1];
    assert_eq!(last_hash, PINNED_HASH, "the hash is now {last_hash:#018x}");
    for threads in [1, 2, 7].map(|count| NonZeroUsize::new(count).unwrap()) {
        for simd in backends() {
            assert!(history(Jobs::with_threads(threads).unwrap(), simd) == expected, "{threads} on {}", simd.name());
        }
    }
    let own_pool = Arc::new(rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap());
    assert!(history(Jobs::with_pool(own_pool), Simd::detect()) == expected);
    assert!(history(Jobs::default(), Simd::detect()) == expected);
}

/// Small scenes take another path: a job runs many of them, and prefetches the next.
#[test]
fn every_layout_under_churn_gives_the_same_results_on_any_threads_and_back_end() {
    let history = |jobs: Jobs, simd: Simd| {
        let mut world = World::new(settings(|it| (it.jobs, it.simd) = (jobs, simd)));
        let layouts = [Layout::Standard, Layout::City, Layout::Chains, Layout::Models];
        let districts = layouts.map(|layout| District { layout, entities: 7500, scenes: 75 });
        let mut workload = Workload::of(&mut world, &districts).unwrap();
        let mut churn = Churn::new(&districts, &mut workload, 0.01);
        let frame = |(frame, moving)| {
            churn.write(&mut workload);
            churn.apply(&workload, &mut world);
            workload.nudge(&mut world, moving, frame);
            world.finish_loading();
            world.step(FRAME);
            for entity in world.scenes().flat_map(|(_, scene)| scene.entities()) {
                assert_eq!(entity.verdict(), if entity.fault().is_some() { Verdict::Outside } else { Verdict::Inside });
            }
            (world.state_hash(), events(&world))
        };
        Vec::from_iter((0..).zip([0.0, 1.0, 0.1, 0.0]).map(frame))
    };
    let expected = history(Jobs::single_threaded(), Simd::portable());
    assert!(expected.iter().all(|(_, events)| !events.is_empty()));
    for (threads, simd) in [2, 3, 7].into_iter().zip(backends().into_iter().cycle()) {
        assert!(history(Jobs::with_threads(NonZeroUsize::new(threads).unwrap()).unwrap(), simd) == expected);
    }
}

/// Every test that loops over `backends()` relies on this list being complete.
#[test]
fn every_back_end_that_the_cpu_has_is_available_and_the_widest_is_chosen() {
    #[cfg(target_arch = "x86_64")]
    let optional = [
        ("avx2", is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")),
        // The back end needs Ice Lake's extensions, which earlier CPUs with AVX-512 lack.
        ("avx512", is_x86_feature_detected!("avx512vbmi2") && is_x86_feature_detected!("avx512bitalg")),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let optional = [("avx2", false), ("avx512", false)];
    let mut expected = vec!["portable"];
    for (name, is_supported) in optional {
        println!("{name}: {}", if is_supported { "tested" } else { "NOT TESTED, because this CPU lacks it" });
        expected.extend(is_supported.then_some(name));
    }
    assert_eq!(Vec::from_iter(backends().into_iter().map(Simd::name)), expected);
    assert_eq!(Some(&Simd::detect().name()), expected.last());
}
