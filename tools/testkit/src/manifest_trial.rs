//! Arbitrary bytes as a `scene.json`. Its land is what a plain reading says, and a world takes it or says why not.

use std::collections::BTreeSet;

use crate::reference_rule::ReferenceLand;
use metes::{Aabb, Manifest, MemoryFiles, Parcel, World};
use serde_json::{Value, json};

pub fn run(bytes: &[u8]) {
    let read = Manifest::from_json(bytes);
    match &read {
        Ok(manifest) if manifest.is_portable => {
            let mut world = World::new(crate::settings(|_| ()));
            let id = world.add_scene(manifest, MemoryFiles::default()).unwrap();
            assert!(world.scene(id).unwrap().land().is_none());
        }
        Ok(manifest) => check_in_a_world(manifest),
        Err(error) => assert!(error.to_string().starts_with(Manifest::FILE_NAME), "{error}"),
    }

    let Some((parcels, base)) = serde_json::from_slice(bytes).ok().as_ref().and_then(plain_land) else { return };
    let written: Vec<_> = parcels.iter().map(Parcel::to_string).collect();
    let tidy = json!({"scene": {"parcels": written, "base": base.to_string()}});
    let tidy = Manifest::from_json(tidy.to_string().as_bytes());
    assert_eq!(tidy.is_ok(), is_within_limits(&parcels, base), "{tidy:?}");
    for manifest in read.into_iter().chain(tidy) {
        assert_eq!((BTreeSet::from_iter(manifest.parcels), manifest.base), (parcels.clone(), base));
    }
}

fn plain_land(json: &Value) -> Option<(BTreeSet<Parcel>, Parcel)> {
    let parcel = |text: &Value| {
        let numbers: Option<Vec<_>> = text.as_str()?.split(',').map(|number| number.trim().parse().ok()).collect();
        let [x, z] = numbers?[..] else { return None };
        Some(Parcel::new(x, z))
    };
    let parcels = json["scene"]["parcels"].as_array()?.iter().map(parcel).collect::<Option<_>>()?;
    Some((parcels, parcel(&json["scene"]["base"])?))
}

fn is_within_limits(parcels: &BTreeSet<Parcel>, base: Parcel) -> bool {
    let is_near = |parcel: &Parcel| [parcel.x, parcel.z].iter().all(|at| (-100_000..=100_000).contains(at));
    let has_all_close = |a: &Parcel| parcels.iter().all(|b| a.x.abs_diff(b.x).max(a.z.abs_diff(b.z)) < 8192);
    parcels.contains(&base) && parcels.iter().all(|parcel| is_near(parcel) && has_all_close(parcel))
}

fn check_in_a_world(manifest: &Manifest) {
    let mut world = World::new(crate::settings(|_| ()));
    let id = world.add_scene(manifest, MemoryFiles::default()).unwrap();
    assert!(world.add_scene(manifest, MemoryFiles::default()).is_err());

    let (land, parcels) = (world.scene(id).unwrap().land().unwrap(), BTreeSet::from_iter(&manifest.parcels));
    let ceiling = if manifest.is_world { 330.0 } else { 20.0 * (parcels.len() as f32 + 1.0).log2() };
    assert!((land.ceiling() - ceiling).abs() < 1e-3, "{} for {} parcels", land.ceiling(), parcels.len());
    let reference = ReferenceLand::new(&manifest.parcels, manifest.base, world.settings().tolerance, ceiling);
    for parcel in &parcels {
        for [east, north] in [[0, 0], [1, 0], [0, 1], [-1, -1]] {
            let probe = Parcel::new(parcel.x + east, parcel.z + north);
            assert_eq!(world.scene_at(probe), parcels.contains(&probe).then_some(id));
            let [from, to] = [**parcel, probe].map(|end| (end.corner() - manifest.base.corner()).as_vec3() + 8.0);
            let beam = Aabb::new(from.min(to), from.max(to));
            assert_eq!(land.reason_outside(&beam), reference.reason_outside(&beam), "{beam:?}");
        }
    }
    world.remove_scene(id).unwrap();
    assert!(parcels.iter().all(|&&parcel| world.scene_at(parcel).is_none()));
}
