//! The limit on the work of measuring a scene's faults.

use metes::bounds::Fit;

use crate::support::batch::{Batch, at};
use crate::support::glb::Glb;
use crate::support::{manifest, one_model};
use crate::{L_SHAPE, run_frames};

#[test]
fn many_moving_faults_take_turns_to_be_measured_and_a_note_says_so() {
    // These slivers lie across their boxes, so the tree can skip none of them.
    let corners = [[-1.0, 2.0, -1.0], [1.0, 2.0, 1.0], [1.0, 2.0, 0.99_f32]].repeat(4000);
    let files = one_model("m.glb", &Glb::of_triangles("Pile", &corners));
    // Whether there is a note, and the least of the faults' distances.
    let check = |entities: u32| {
        let mut batch = Batch::default();
        let writes = |frame: u32| {
            let place = at(17.0 + frame as f32 / 100.0, 0.0, 24.0).turned(-45.0);
            (512..512 + entities).for_each(|n| _ = batch.model(n, "m.glb", place));
            batch.take()
        };
        let report = run_frames(Fit::Geometry, &manifest(L_SHAPE), files.clone(), writes, 60, false);
        assert_eq!(report.faults.iter().filter(|fault| fault.frames == 60).count(), entities as usize);
        let least = report.faults.iter().map(|fault| fault.finding().worst_metres()).fold(f32::MAX, f32::min);
        (report.notes.iter().any(|note| note.contains("in every frame")), least)
    };
    let ((is_one_cut, of_one), (are_many_cut, of_many)) = (check(1), check(200));
    assert_eq!((is_one_cut, are_many_cut), (false, true));
    assert!((of_one - 0.58..of_one - 0.005).contains(&of_many), "{of_many} against {of_one}");
}
