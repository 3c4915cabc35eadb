//! `--fit`, and what a fault says of its fix.

use serde_json::json;

use crate::Sandbox;
use crate::support::batch::{Batch, at};
use crate::support::glb::Glb;

#[test]
fn geometry_is_the_default_and_boxes_are_a_flag() {
    let (sandbox, bridge) = (Sandbox::new(), at(14.0, 1.0, 14.0).sized(20.0, 1.0, 1.0).turned(45.0));
    sandbox.scene("s", &["0,0", "0,1", "1,0"], Batch::default().cube(512, bridge));
    sandbox.metes("check s --no-script --frames 1").assert(0, &["ADR-192 would hide it"]);
    sandbox.metes("check s --no-script --frames 1 --fit boxes").assert(1, &["over parcel 1,1"]);
    let outside = |flag: &str| {
        sandbox.metes(&format!("stress --entities 20000 --frames 1 --json{flag}")).json()["outside"].as_u64()
    };
    assert!(outside(" --fit geometry") < outside(""));
}

#[test]
fn a_fault_has_its_fix_in_the_text_and_the_json_and_its_model_on_the_map() {
    let sandbox = Sandbox::new();
    sandbox.scene("s", &["0,0"], Batch::default().model(512, "models/a&b.glb", at(8.0, 18.0, 8.0)));
    sandbox.write("s/models/a&b.glb", Glb::of_boxes(&[("Mast", [0.0; 3], [1.0, 3.0, 1.0])]).to_bytes());
    let words = [
        "the official client clips the mesh",
        "to fix it, set its position's y to 17 (it is 18), or its scale to 0.68",
    ];
    sandbox.metes("check s --no-script --frames 1 --map m.svg --report r.json").assert(1, &words);

    let report: serde_json::Value = serde_json::from_str(&sandbox.read("r.json")).unwrap();
    let edits = json!([{"field": "position", "from": [8.0, 18.0, 8.0], "to": [8.0, 17.0, 8.0]}]);
    assert_eq!(report["scenes"][0]["faults"][0]["fixes"][0]["edits"], edits);

    let map = sandbox.read("m.svg");
    let map = roxmltree::Document::parse(&map).unwrap();
    let of_class = |class| map.descendants().filter(move |node| node.attribute("class") == Some(class));
    assert!(of_class("fault-name").map(|node| node.text()).eq([Some("a&b.glb")]));
    assert_eq!(of_class("fault").filter(|node| node.has_tag_name("path")).count(), 2, "one in each view");
}

#[test]
fn no_name_on_the_map_covers_another() {
    let (sandbox, mut batch) = (Sandbox::new(), Batch::default());
    for n in 0..30 {
        let place = at(15.8 + (n % 6) as f32 * 3.0, 1.0, 14.0 + (n / 6) as f32 * 0.7).sized(0.5, 1.0, 4.5);
        batch.cube(512 + n, place).name(512 + n, &format!("WOODEN WALL {n}"));
    }
    sandbox.scene("s", &["0,0", "0,1", "1,1"], &mut batch);
    sandbox.metes("check s --no-script --frames 1 --map m.svg").assert(1, &[]);
    let svg = sandbox.read("m.svg");
    let document = roxmltree::Document::parse(&svg).unwrap();
    let names = document.descendants().filter(|it| it.attribute("class").is_some_and(|it| it.ends_with("-name")));
    let boxes = names.map(|name| {
        let [x, y] = ["x", "y"].map(|axis| name.attribute(axis).unwrap().parse::<f64>().unwrap());
        let widths = name.text().unwrap().chars().map(|it| if it.is_uppercase() { 9.5 } else { 5.5 });
        [x, y - 12.0, x + widths.sum::<f64>(), y + 2.0]
    });
    let boxes: Vec<_> = boxes.collect();
    assert!(boxes.len() > 10);
    for (index, a) in boxes.iter().enumerate() {
        assert!(boxes[..index].iter().all(|b| a[0] >= b[2] || b[0] >= a[2] || a[1] >= b[3] || b[1] >= a[3]), "{a:?}");
    }
}
