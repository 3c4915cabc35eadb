//! How the report words a fault that only a sweep shows.

use serde_json::json;

use crate::Sandbox;
use crate::support::animated_models::sliding_cube;
use crate::support::batch::{Batch, at};

#[test]
fn a_sweeps_fault_names_the_node_the_clip_and_the_time() {
    let sandbox = Sandbox::new();
    sandbox.scene("scene", &["0,0"], Batch::default().model(512, "m.glb", at(8.0, 1.0, 8.0)));
    sandbox.write("scene/m.glb", sliding_cube(&[("slow", 120.0, &[[0.0; 3], [0.0, 0.0, 10.0], [0.0; 3]])]).to_bytes());
    let words =
        ["no frame of the run showed it, but at 60.00 s of clip \"slow\":", "part \"Cube\" is 2.50 m past the north"];
    sandbox.metes("check scene --no-script --frames 30").assert(1, &words);
    let report = sandbox.metes("check scene --no-script --frames 30 --json").json();
    let motion = &report["scenes"][0]["faults"][0]["motions"][0];
    assert_eq!([&motion["kind"], &motion["clip"], &motion["time_s"]], [&json!("clip"), &json!("slow"), &json!(60.0)]);
}
