//! Arbitrary bytes into the CRDT reader. A batch changes nothing, or merges as the reference says.

use crate::Stage;
use crate::batch::{Batch, at};
use crate::reference_crdt::ReferenceCrdt;

pub fn run(bytes: &[u8]) {
    let mut stage = Stage::new("0,0 0,1 1,1");
    let mut accepted = Batch::default().cube(512, at(8.0, 1.0, 8.0)).cube(513, at(9.0, 0.0, 0.0).under(512)).take();
    stage.play(&accepted);
    if stage.edit().apply(bytes).is_ok() {
        accepted.extend(bytes);
    }
    stage.play(&[]);

    let state = stage.state();
    assert_eq!(ReferenceCrdt::new(&state), ReferenceCrdt::new(&accepted));
    let mut afresh = Stage::new("0,0 0,1 1,1");
    afresh.play(&state);
    assert_eq!(afresh.world.state_hash(), stage.world.state_hash());
}
