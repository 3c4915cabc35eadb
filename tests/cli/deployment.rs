//! What would break a deployment.

use std::fs::File;

use metes::ComponentId;
use serde_json::{Value, json};

use crate::Sandbox;
use crate::support::batch::{Batch, at};
use crate::support::glb::Glb;

/// Wraps `data` in a protobuf field for each tag, the outermost first.
fn nested(tags: &[u8], data: &str) -> Vec<u8> {
    tags.iter().rfold(data.into(), |inner: Vec<u8>, tag| [vec![tag << 3 | 2, inner.len() as u8], inner].concat())
}

fn model() -> Glb {
    Glb::of_boxes(&[("Box", [0.0; 3], [1.0; 3])])
}

fn listed(sandbox: &Sandbox, key: &str) -> Value {
    sandbox.metes("check s --no-script --frames 1 --json").json()["scenes"][0][key].take()
}

#[test]
fn every_kind_of_component_that_names_a_missing_file_is_a_problem() {
    let kinds: [(u32, &[u8], &str); 9] = [
        (1017, &[2, 1, 1, 1], "a texture"),
        (1017, &[2, 6, 1, 1], "a texture"),
        (1017, &[1, 5, 1, 1], "a texture"),
        (1053, &[2, 1, 1], "a texture"),
        (1079, &[6, 1, 1], "a texture"),
        (1099, &[1, 3, 2, 5, 1, 1], "a texture"),
        (1217, &[14, 1], "a texture"),
        (1020, &[5], "the sound"),
        (1043, &[1], "the video"),
    ];
    let (sandbox, mut batch) = (Sandbox::new(), Batch::default());
    sandbox.write("s/Art/Here.png", "");
    for ((component, tags, _), n) in kinds.iter().zip(0..) {
        let sources = [&format!("gone{n}"), "art/here.PNG", "https://example.org/a.png", "livekit-video://x", ""];
        for (src, entity) in sources.into_iter().zip(512 + 10 * n..) {
            batch.place(entity, at(8.0, 1.0, 8.0)).put(entity, ComponentId(*component), &nested(tags, src));
        }
    }
    sandbox.scene("s", &["0,0"], &mut batch);
    let problem = |((.., what), n): (&(_, _, &str), u32)| {
        format!("gone{n}: there is no such file ({what} of entity {})", 512 + 10 * n)
    };
    assert_eq!(listed(&sandbox, "problems"), kinds.iter().zip(0..).map(problem).collect::<Value>());
}

#[test]
fn a_models_own_images_must_be_there_too() {
    let (sandbox, mut glb) = (Sandbox::new(), model());
    glb.push("images", json!({"uri": "old%20bark.png"}));
    glb.push("textures", json!({"source": 0}));
    glb.push("materials", json!({"normalTexture": {"index": 0}}));
    sandbox.scene("s", &["0,0"], Batch::default().model(512, "m/tree.glb", at(8.0, 1.0, 8.0)));
    sandbox.write("s/m/tree.glb", glb.to_bytes());
    sandbox.write("s/m/spare.glb", glb.to_bytes());
    let words =
        ["m/old bark.png: there is no such file (a texture of m/tree.glb)", "models 1/2", "models: m/spare.glb"];
    sandbox.metes("check s --no-script").assert(2, &words);
    sandbox.write("s/m/old bark.png", "");
    sandbox.metes("check s --no-script").assert(0, &[]);
}

#[test]
fn a_file_that_is_left_out_names_the_rule() {
    let sandbox = Sandbox::new();
    sandbox.scene("s", &["0,0"], Batch::default().model(512, "art/old/m.glb", at(8.0, 1.0, 8.0)));
    sandbox.write("s/art/old/m.glb", model().to_bytes());
    for (rules, is_left_out) in [
        ("*.glb", true),
        ("\u{feff}*.GLB \r\n", true),
        ("old/", true),
        ("m.glb/", false),
        ("/old", false),
        ("old/m.glb", false),
        ("art/**/m.gl?", true),
        ("**/old/**", true),
        ("art/*.glb", false),
        ("# *.glb", false),
        ("*.glb\n!m.glb", false),
        ("art\n!art/old/m.glb", true),
        ("[k-n]**.glb", true),
    ] {
        sandbox.write("s/.dclignore", rules);
        assert_eq!(listed(&sandbox, "problems") != json!([]), is_left_out, "{rules:?}");
    }
    sandbox.write("s/.dclignore", "\nold\nmain.*");
    let words = [r#"art/old/m.glb: it is not deployed, since .dclignore has "old" on line 2"#, "main.crdt: it is not"];
    sandbox.metes("check s --no-script").assert(2, &words);
    sandbox.write("s/.dclignore", b"\xff\xfe*\0");
    sandbox.metes("check s --no-script").assert(2, &[".dclignore: it is not UTF-8"]);

    sandbox.scene("t", &["0,0"], Batch::default().model(512, "export/m.glb", at(8.0, 1.0, 8.0)));
    sandbox.write("t/export/m.glb", model().to_bytes());
    sandbox.metes("check t --no-script").assert(2, &[r#"the SDK adds "export" to every .dclignore"#]);
}

#[test]
fn sizes_are_held_to_decentralands_limits() {
    let sandbox = Sandbox::new();
    let fill = |name: &str, bytes: u64| File::create(sandbox.0.path().join(name)).unwrap().set_len(bytes).unwrap();
    sandbox.scene("s", &["0,0"], &mut Batch::default());
    // Equal files are stored once, and a .zip is never deployed.
    for name in ["s/a.mp4", "s/b.mp4", "s/c.zip"] {
        fill(name, if name.ends_with("zip") { 60 << 20 } else { 10 << 20 });
    }
    sandbox.metes("check s --no-script").assert(0, &[]);
    fill("s/b.mp4", 6 << 20);
    sandbox.metes("check s --no-script").assert(2, &["16.1 MiB, over the 15 MiB", "the largest file is a.mp4"]);

    sandbox.scene("s", &["0,0", "1,0", "2,0", "3,0"], &mut Batch::default());
    fill("s/a.mp4", 50_000_000);
    sandbox.metes("check s --no-script").assert(0, &[]);
    fill("s/a.mp4", 50_000_001);
    sandbox.metes("check s --no-script").assert(2, &["a.mp4: it is 50.1 MB, and the SDK deploys no file over 50 MB"]);
}

#[test]
fn the_thumbnail_must_be_deployed_and_each_spawn_point_on_the_land() {
    let sandbox = Sandbox::new();
    let points = [(json!([0, 16]), 3), (json!([10, 20]), 30), (json!([30, 35]), 3)];
    let points = points.map(|(x, z)| json!({"position": {"x": x, "y": 0, "z": z}}));
    let (land, display) =
        (json!({"parcels": ["0,0", "1,0", "0,1"], "base": "0,0"}), json!({"navmapThumbnail": "a.png"}));
    sandbox.scene("s", &["0,0"], &mut Batch::default());
    sandbox.write(
        "s/scene.json",
        json!({"runtimeVersion": "7", "main": "i.js", "scene": land, "spawnPoints": points, "display": display})
            .to_string(),
    );
    sandbox.write("s/i.js", "exports.onUpdate = () => {}");
    let notes = ["spawn point 2 is over parcel 1,1", "spawn point 3 reaches 3.00 m past the east border"];
    let words = ["its navmapThumbnail, a.png, is not among", notes[0], notes[1]];
    sandbox.metes("check s --frames 1").assert(2, &[&words[..], &["1 problem; no faults"]].concat());
    sandbox.metes("check s --no-script").assert(0, &words);
    sandbox.write("s/a.png", "");
    assert_eq!((listed(&sandbox, "problems"), listed(&sandbox, "notes").as_array().unwrap().len()), (json!([]), 2));
}

#[test]
fn clips_are_counted_and_a_name_that_no_clip_has_is_a_note() {
    let (sandbox, mut glb, mut batch) = (Sandbox::new(), model(), Batch::default());
    for name in ["Open", "Shut"] {
        let clip = glb.clip(0, "translation", &[0.0, 1.0], &[[0.0; 3], [0.1; 3]]);
        glb.json["animations"][clip]["name"] = json!(name);
    }
    // Field 3 of a state says that it plays.
    let state = |name| String::from_utf8([nested(&[2], name), vec![0x18, 1]].concat()).unwrap();
    let animator = [nested(&[1], &state("Open")), nested(&[1], &state("shut"))].concat();
    batch.model(512, "m.glb", at(8.0, 1.0, 8.0)).put(512, ComponentId::ANIMATOR, &animator);
    sandbox.scene("s", &["0,0"], &mut batch);
    sandbox.write("s/m.glb", glb.to_bytes());
    let note = r#"m.glb: an Animator names the clip "shut", which will never play: it has "Open", "Shut""#;
    sandbox.metes("check s --no-script").assert(0, &[note, "clips 1/2", r#"clips: "Shut" of m.glb"#]);
}

#[test]
fn an_emote_that_is_a_file_must_be_there() {
    let sandbox = Sandbox::new();
    let avatar = nested(&[7], "wave_emote.glb");
    sandbox.scene(
        "s",
        &["0,0"],
        Batch::default().place(512, at(8.0, 0.0, 8.0)).put(512, ComponentId::AVATAR_SHAPE, &avatar),
    );
    let code = "exports.onUpdate = async () => { await require('~system/RestrictedActions').triggerSceneEmote({src: 'bow.glb'}) }";
    sandbox.write("s/bin/index.js", code);
    let words = ["wave_emote.glb: there is no such file (an emote of entity 512)", "bow.glb: there is no such file"];
    sandbox.metes("check s --frames 3").assert(2, &words);
}

#[test]
fn only_a_problem_that_leaves_something_unchecked_says_so() {
    let (sandbox, mut batch) = (Sandbox::new(), Batch::default());
    batch.cube(512, at(20.0, 1.0, 8.0)).put(512, ComponentId(1020), &nested(&[5], "gone.mp3"));
    sandbox.scene("a", &["0,0"], &mut batch);
    sandbox.scene("b", &["0,0"], batch.cube(512, at(20.0, 1.0, 8.0)).model(513, "gone.glb", at(8.0, 1.0, 8.0)));
    let words = [
        "  1 problem; 1 fault among 1 entity",
        "  Not fully checked; 1 fault among 2 entities",
        "2 scenes: 2 with faults, 1 not fully checked, 1 fully checked but with problems",
    ];
    sandbox.metes("check a b --no-script --frames 1").assert(2, &words);
    let report = sandbox.metes("check a b --no-script --frames 1 --json").json();
    assert_eq!([0, 1].map(|scene| report["scenes"][scene]["fully_checked"].as_bool()), [Some(true), Some(false)]);
}

#[test]
fn line_ends_in_the_ignore_file_give_the_clean_result_or_are_named() {
    let sandbox = Sandbox::new();
    sandbox.scene("s", &["0,0"], Batch::default().model(512, "art/old/m.glb", at(8.0, 1.0, 8.0)));
    sandbox.write("s/art/old/m.glb", model().to_bytes());
    for (rules, exit, names_line_ends) in [
        ("*.glb\r\n", 2, false),
        ("*.glb\r\n!m.glb\r\n", 0, false),
        // The SDK takes the first two for a folder at the top, the next for one line, and the last line here for a new one.
        ("old/\r\n", 2, true),
        ("old/ \n", 2, true),
        ("new\rold\r", 2, true),
        ("*.glb\r\n!m.glb\r\n*.glb", 2, true),
    ] {
        sandbox.write("s/.dclignore", rules);
        let outcome = sandbox.metes("check s --no-script --frames 1");
        assert_eq!((outcome.code, outcome.out.contains("CRLF")), (exit, names_line_ends), "{rules:?}: {}", outcome.out);
    }
}
