use metes::bounds::Fit;
use metes::check::{Field, Fix};
use metes::components::{Billboard, EasingFunction, Move, Tween, TweenSequence, Vector3, pb_tween::Mode};
use metes::glam::{Quat, Vec3};
use metes::{Land, Manifest, MemoryFiles, Transform};

use crate::support::batch::{At, Batch, at};
use crate::support::dice::{Dice, seeded_bytes};
use crate::support::glb::Glb;
use crate::support::{bounds_trial, geometry_trial, id, manifest, one_model};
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

/// The fixes for each fault.
fn all_fixes(batch: &mut Batch) -> Vec<Vec<String>> {
    let report = check(Fit::Geometry, &manifest("0,0"), l_house(), &batch.take(), 2);
    report.faults.iter().map(|fault| fault.fixes.iter().map(ToString::to_string).collect()).collect()
}

#[test]
fn a_child_that_its_parent_takes_outside_gets_the_fix_of_the_highest_ancestor() {
    let batch = &mut Batch::default();
    batch.cube(514, at(17.0, 1.0, 8.0)).cube(513, at(0.0, 1.0, 0.0).under(514)).cube(512, at(0.0, 1.0, 0.0).under(513));
    // Moving the parent is not enough for this one.
    batch.cube(515, at(3.0, 0.0, 0.0).under(514));
    let inherited = ["entity 514's position's x to 15.5 (it is 17)"];
    let own = [["its position's x to 15.5 (it is 17)"], ["its position's x to -1.5 (it is 3)"]];
    assert_eq!(all_fixes(batch), [inherited, inherited, own[0], own[1]]);
}

#[test]
fn a_fix_keeps_descendants_on_the_land() {
    let family = |parent: Transform| {
        let mut batch = Batch::default();
        batch.cube(512, At(parent)).place(513, at(-8.0, 0.0, 0.0).under(512)).cube(514, at(-8.0, 1.0, 0.0).under(513));
        check(Fit::Geometry, &manifest("0,0"), l_house(), &batch.take(), 2).faults
    };
    let parent = at(17.0, 1.0, 8.0).0;
    let faults = family(parent);
    assert!(faults.len() == 1 && !faults[0].fixes.is_empty());
    for fix in &faults[0].fixes {
        let mut fixed = parent;
        fix.apply_to(&mut fixed);
        assert!(family(fixed).is_empty(), "set {fix}");
    }
}

#[test]
fn what_a_tween_carries_outside_is_mended_by_that_tween() {
    let (batch, [start, end]) = (&mut Batch::default(), [[8.0, 1.0, 8.0], [30.0, 1.0, 8.0]].map(Vec3::from));
    batch.place(512, at(8.0, 1.0, 8.0)).set(512, &moving(start, end, 60.0)).cube(513, at(1.0, 1.0, 0.0).under(512));
    assert_eq!(fixes("0,0", batch), ["entity 512's tween's end position's x to 14.5 (it is 30)"]);
}

fn vector(Vec3 { x, y, z }: Vec3) -> Option<Vector3> {
    Some(Vector3 { x, y, z })
}

pub fn moving(start: Vec3, end: Vec3, seconds: f32) -> Tween {
    let mode = Mode::Move(Move { start: vector(start), end: vector(end), ..Default::default() });
    Tween { duration: seconds * 1000.0, mode: Some(mode), ..Default::default() }
}

#[test]
fn the_fix_of_a_tween_changes_the_tween() {
    let (batch, [middle, east, north]) =
        (&mut Batch::default(), [[8.0, 1.0, 8.0], [30.0, 1.0, 8.0], [8.0, 1.0, 17.0]].map(Vec3::from));
    // The first ends within the run, and the second long after it.
    for seconds in [0.01, 60.0] {
        batch.cube(512, at(8.0, 1.0, 8.0)).set(512, &moving(middle, east, seconds));
        assert_eq!(fixes("0,0", batch), ["its tween's end position's x to 15.5 (it is 30)"]);
    }
    let steps = TweenSequence { sequence: vec![moving(north, middle, 60.0)], ..Default::default() };
    batch.cube(512, at(8.0, 1.0, 8.0)).set(512, &moving(middle, north, 60.0)).set(512, &steps);
    let expected = "its tween's end position's z to 15.5 (it is 17) and its sequence's step 1's start position's z to 15.5 (it is 17)";
    assert_eq!(fixes("0,0", batch), [expected]);
}

#[test]
fn a_fix_holds_over_the_whole_sweep() {
    let (mut faults, mut mended) = (0, 0);
    for seed in 0..24 {
        let bytes = seeded_bytes(seed, 100);
        let dice = &mut Dice(&bytes);
        let mut point = |reach: f32| Vec3::new(dice.between(-reach, reach), 0.0, dice.between(-reach, reach));
        let mut model = Glb::of_boxes(&[("Arm", [0.0; 3], [2.0, 1.0, 0.5])]);
        model.clip(0, "translation", &[0.0, 20.0, 40.0], &[[0.0; 3], point(4.0).into(), point(4.0).into()]);
        let (files, parent) =
            (one_model("m.glb", &model), at(12.0, 1.0, 12.0).turned(point(90.0).x).sized(1.5, 1.0, 1.5));
        let own = Transform { rotation: Quat::from_rotation_y(point(3.0).x), ..at(0.0, 0.0, 0.0).under(512).0 };
        let (own, ends) = (
            Transform {
                position: point(8.0),
                scale: Vec3::new(if seed % 4 == 1 { 6.0 } else { 1.0 }, 1.0, 1.0),
                ..own
            },
            [point(3.0), point(12.0)],
        );
        let report_with = |fix: Option<&Fix>| {
            let (mut own, mut ends, mut batch) = (own, ends, Batch::default());
            fix.inspect(|fix| fix.apply_to(&mut own));
            for edit in fix.iter().flat_map(|fix| &fix.edits) {
                if let Field::Tween { is_end, .. } = edit.field {
                    ends[usize::from(is_end)] = edit.to;
                }
            }
            let easing = [EasingFunction::EfLinear, EasingFunction::EfEaseoutback][seed as usize / 4 % 2];
            let tween = Tween { easing_function: easing.into(), ..moving(ends[0], ends[1], 60.0) };
            batch.place(512, parent);
            match seed % 4 {
                0 => batch.model(513, "m.glb", At(own)),
                1 => batch.cube(513, At(own)).set(513, &Billboard::default()),
                2 => batch.cube(513, At(own)).set(513, &tween),
                _ => batch.model(513, "m.glb", At(own)).set(513, &tween),
            };
            check(Fit::Geometry, &manifest(L_SHAPE), files.clone(), &batch.take(), 2)
        };
        let Some(fault) = report_with(None).faults.pop() else { continue };
        (faults, mended) = (faults + 1, mended + usize::from(!fault.fixes.is_empty()));
        for fix in &fault.fixes {
            assert!(report_with(Some(fix)).faults.is_empty(), "seed {seed}: set {fix}");
        }
    }
    assert!(faults > 8 && mended * 10 > faults * 8, "{mended} of {faults} faults had a fix");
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
