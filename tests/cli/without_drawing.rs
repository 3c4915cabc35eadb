//! The build with `--no-default-features --features cli`.

use crate::Sandbox;
use crate::support::batch::{Batch, at};

#[test]
fn it_checks_and_says_what_to_build_for_drawing() {
    let sandbox = Sandbox::new();
    sandbox.scene("s", &["0,0"], Batch::default().cube(512, at(-1.0, 1.0, 1.0)));
    sandbox.write("s/bin/index.js", "exports.onStart = () => console.log('started')");
    sandbox.metes("check s --map m.svg").assert(1, &["started", "1 fault"]);
    for command in ["render s -o s.png --size 9x9", "view", "stress --entities 1 --draw"] {
        sandbox.metes(command).assert(2, &["cannot draw", "--features window"]);
    }
    sandbox.metes("demo").assert(0, &["The map is in", "There is no picture", "--features window"]);
}
