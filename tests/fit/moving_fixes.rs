//! Fixes for what tweens move: each is applied, and the scene is checked again.

use metes::bounds::Fit;
use metes::check::{Fault, Field, Fix};
use metes::components::{EasingFunction, Tween};
use metes::glam::Vec3;

use crate::fixes::moving;
use crate::support::batch::{Batch, at};
use crate::support::{id, manifest};
use crate::{l_house, run_frames};

/// Entity 512 slides east from the middle to `end`, within the run or not.
#[derive(Clone, Copy, Debug)]
struct Slide {
    end: f32,
    seconds: f32,
    easing: EasingFunction,
    has_mesh: bool,
    /// How far east of it each child is.
    children: &'static [f32],
    is_deleted: bool,
}

const SLIDE: Slide = Slide {
    end: 30.0,
    seconds: 60.0,
    easing: EasingFunction::EfLinear,
    has_mesh: true,
    children: &[],
    is_deleted: false,
};

impl Slide {
    fn faults(self, fix: Option<&Fix>) -> Vec<Fault> {
        let (mut ends, mut batch) = ([8.0, self.end].map(|x| Vec3::new(x, 1.0, 8.0)), Batch::default());
        for edit in fix.iter().flat_map(|fix| &fix.edits) {
            let Field::Tween { is_end, .. } = edit.field else { panic!("{edit} is no change of the tween") };
            ends[usize::from(is_end)] = edit.to;
        }
        let tween = Tween { easing_function: self.easing.into(), ..moving(ends[0], ends[1], self.seconds) };
        if self.has_mesh { batch.cube(512, at(8.0, 1.0, 8.0)) } else { batch.place(512, at(8.0, 1.0, 8.0)) }
            .set(512, &tween);
        (513..).zip(self.children).for_each(|(n, &x)| _ = batch.cube(n, at(x, 1.0, 0.0).under(512)));
        let writes = |frame| match frame {
            65 if self.is_deleted => batch.delete(512).take(),
            _ => batch.take(),
        };
        run_frames(Fit::Geometry, &manifest("0,0"), l_house(), writes, 70, false).faults
    }

    /// Every fault's first fix is the same change, and mends them all.
    #[track_caller]
    fn assert_mended(self, faults: usize) {
        let found = self.faults(None);
        assert_eq!(found.len(), faults, "{self:?}");
        for fault in &found {
            let fix = fault.fixes.first().unwrap_or_else(|| panic!("{} of {self:?} has no fix", fault.entity.id));
            assert_eq!((fix.ancestor.unwrap_or(fault.entity.id), &fix.edits), (id(512), &found[0].fixes[0].edits));
            assert!(self.faults(Some(fix)).is_empty(), "{self:?}: set {fix}");
        }
    }
}

#[test]
fn a_fix_allows_for_the_overshoot_of_a_tween_that_has_ended() {
    for easing in [EasingFunction::EfEaseoutback, EasingFunction::EfEaseoutelastic, EasingFunction::EfEaseback] {
        for end in [15.5, 20.0] {
            let slide = Slide { end, seconds: 2.0, easing, ..SLIDE };
            slide.assert_mended(1);
            Slide { is_deleted: true, ..slide }.assert_mended(1);
            Slide { has_mesh: false, children: &[0.0], ..slide }.assert_mended(1);
        }
    }
}

#[test]
fn the_fix_of_a_moving_parent_keeps_its_children_on_the_land() {
    for seconds in [2.0, 60.0] {
        Slide { seconds, children: &[1.0, 3.0], ..SLIDE }.assert_mended(3);
        Slide { seconds, children: &[1.0, 3.0, 2.0], has_mesh: false, ..SLIDE }.assert_mended(3);
    }
}

#[test]
fn a_child_that_is_misplaced_does_not_change_its_parents_fix() {
    let faults = Slide { children: &[40.0], ..SLIDE }.faults(None);
    assert_eq!(faults[0].fixes[0].to_string(), "its tween's end position's x to 15.5 (it is 30)");
}

#[test]
fn a_parent_that_code_took_outside_is_mended_with_its_child() {
    let mut batch = Batch::default();
    let writes = |frame| match frame {
        0 => batch.cube(512, at(17.0, 1.0, 8.0)).cube(513, at(2.0, 0.0, 0.0).under(512)).take(),
        20 => batch.place(512, at(8.0, 1.0, 8.0)).take(),
        _ => Vec::new(),
    };
    let faults = run_frames(Fit::Geometry, &manifest("0,0"), l_house(), writes, 25, false).faults;
    let fixes: Vec<_> = faults.iter().map(|fault| fault.fixes[0].to_string()).collect();
    assert_eq!(fixes, ["its position's x to 13.5 (it is 17)", "entity 512's position's x to 13.5 (it is 17)"]);
}
