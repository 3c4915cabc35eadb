use metes::bounds::Fit;
use metes::glam::Vec3;
use metes::{Land, Manifest, MemoryFiles, Transform};

use crate::support::batch::{At, Batch, at};
use crate::support::dice::{Dice, seeded_bytes};
use crate::support::{bounds_trial, geometry_trial, id, manifest};
use crate::{L_SHAPE, check, l_house};

/// The fixes for the first fault.
fn fixes(parcels: &str, batch: &mut Batch) -> Vec<String> {
    let report = check(Fit::Geometry, &manifest(parcels), l_house(), &batch.take(), 2);
    report.faults[0].fixes.iter().map(ToString::to_string).collect()
}

#[test]
fn a_fix_is_in_the_terms_that_the_creator_wrote() {
    let batch = &mut Batch::default();
    assert_eq!(
        fixes("0,0", batch.cube(512, at(15.0, 1.0, 8.0).sized(3.0, 3.0, 3.0))),
        ["its position's x to 14.5 (it is 15)", "its scale to 2 (it is 3)"]
    );
    assert_eq!(
        fixes("0,0", batch.cube(512, at(0.0, 1.0, 16.0))),
        ["its position's x and z to 0.5 and 15.5 (they are 0 and 16)"]
    );
    assert_eq!(fixes("0,0", batch.cube(512, at(8.0, 25.0, 8.0))), ["its position's y to 19.5 (it is 25)"]);
    assert_eq!(
        fixes("0,0", batch.cube(512, at(8.0, 1.0, 8.0).sized(20.0, 3.0, 1.0))),
        ["its scale's x to 16 (it is 20)"]
    );
    assert_eq!(
        fixes("0,0", batch.cube(512, at(0.0, 0.0, 0.0).sized(32.0, 1.0, 32.0))),
        [
            "its position's x and z to 8 and 8 (they are 0 and 0) and its scale's x and z to 16 and 16 (they are 32 and 32)"
        ]
    );
    assert_eq!(fixes(L_SHAPE, batch.model(512, "m.glb", at(0.5, 0.0, 1.5)))[0], "its position's z to 1 (it is 1.5)");
}

#[test]
fn a_fix_is_worked_back_through_turned_and_scaled_parents() {
    let batch = &mut Batch::default();
    // The parent's -X is north, and its unit is 2 m.
    batch.place(512, at(8.0, 0.0, 9.0).turned(90.0).sized(2.0, 2.0, 2.0));
    assert_eq!(fixes("0,0", batch.cube(513, at(-4.0, 1.0, 0.0).under(512))), ["its position's x to -3 (it is -4)"]);
    batch.place(512, at(8.0, 0.0, 8.0).sized(100.0, 100.0, 100.0));
    batch.cube(513, at(0.08, 0.01, 0.0).sized(0.01, 0.01, 0.01).under(512));
    assert_eq!(fixes("0,0", batch), ["its position's x to 0.075 (it is 0.08)"]);
}

#[test]
fn what_is_not_finite_has_no_fix() {
    assert!(fixes("0,0", Batch::default().cube(512, at(f32::NAN, 1.0, 8.0))).is_empty());
}

#[test]
fn each_fix_passes_once_it_is_applied() {
    let (mut faults, mut mended) = (0, 0);
    for seed in 0..600 {
        let bytes = seeded_bytes(seed, 400);
        let dice = &mut Dice(&bytes);
        let (parcels, fit) = (bounds_trial::parcels(dice), dice.pick(&[Fit::Geometry, Fit::Geometry, Fit::Boxes]));
        let (manifest, land) = (Manifest::new(parcels.clone(), parcels[0]), Land::new(&parcels, parcels[0]).unwrap());
        let (files, kind): (MemoryFiles, _) =
            (geometry_trial::files(&geometry_trial::soup(dice)), geometry_trial::kind(dice));
        let (mut parent, mut own) = (geometry_trial::transform(dice, &land), geometry_trial::transform(dice, &land));
        parent.scale = Vec3::from([(); 3].map(|()| dice.pick(&[1.0, 1.0, 0.5, 2.0, -1.5])));
        if seed % 2 == 0 {
            (own.position, own.parent) = (Vec3::from([(); 3].map(|()| dice.between(-3.0, 3.0))), id(512));
        }
        let report_with = |own: Transform| {
            let mut batch = Batch::default();
            kind.put(batch.place(512, At(parent)).place(513, At(own)), 513);
            check(fit, &manifest, files.clone(), &batch.take(), 1)
        };
        let Some(fault) = report_with(own).faults.pop() else { continue };
        (faults, mended) = (faults + 1, mended + usize::from(!fault.fixes.is_empty()));
        for fix in &fault.fixes {
            let mut fixed = own;
            fix.apply_to(&mut fixed);
            assert!(report_with(fixed).entities[1].finding.is_none(), "seed {seed}: set {fix}");
        }
    }
    assert!(faults > 250 && mended * 10 > faults * 9, "{mended} of {faults} faults had a fix");
}
