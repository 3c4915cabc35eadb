//! Places in the creator's own files, from a development build's source map.

use serde_json::{Value, json};

use crate::Sandbox;
use crate::support::batch::{Batch, at};

/// Each line comes from another of the sources that `map` names.
const BUNDLE: &str = "function addEntity() { const entity = entityContainer.generateEntity(); return entity }
function post() { const entity = addEntity(); throw new Error('made ' + entity) }
function main() { post() }
exports.onStart = function start() { try { main() } catch (error) { console.error(error) } }
var entityContainer = { generateEntity: () => 512 }";

fn map(mappings: &str) -> Value {
    let sources = [
        "../../node_modules/@dcl/ecs/index.js",
        "../src/fence.ts",
        "../src/index.ts",
        "../src/index.ts.entry-point.ts",
    ];
    json!({"version": 3, "sources": sources, "names": [], "mappings": mappings})
}

fn sandbox_with(map: &Value) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.scene("s", &["0,0"], Batch::default().cube(512, at(-1.0, 1.0, 1.0)).cube(513, at(-1.0, 1.0, 1.0)));
    sandbox.write("s/bin/index.js", format!("{BUNDLE}\n//# sourceMappingURL=data:application/json,{map}\r\n"));
    sandbox
}

#[test]
fn stacks_faults_and_annotations_name_the_creators_files() {
    let sandbox = sandbox_with(&map("AAAA;ACIE;ACGA;ACAA"));
    sandbox.metes("check ./s --github").assert(
        1,
        &[
            "Error: made 512\n           |     at post (src/fence.ts:5:3)\n           |     at main (src/index.ts:8:3)\n",
            "made at src/fence.ts:5:3, from src/index.ts:8:3\n",
            "\n::error file=s/src/fence.ts,line=5,title=Outside the land::entity 512",
            "\n::error file=s/scene.json,line=1,title=Outside the land::entity 513",
            "\n::warning file=s/src/fence.ts,line=5,title=Error in the code::Error: made 512%0A",
        ],
    );
    let faults = &sandbox.metes("check s --json").json()["scenes"][0]["faults"];
    assert_eq!(
        json!([faults[0]["made_at"], faults[1]["made_at"]]),
        json!([["src/fence.ts:5:3", "src/index.ts:8:3"], []])
    );
}

#[test]
fn a_map_that_is_broken_or_too_large_leaves_the_bundles_own_places() {
    let far =
        json!({"version": 3, "sections": [{"offset": {"line": 4_000_000_000u32, "column": 0}, "map": map("AAAA")}]});
    for map in [json!("no map"), map("!"), map(";AoBAA"), map(&format!("AAAA;ACIE{}", ";".repeat(2 << 20))), far] {
        let outcome = sandbox_with(&map).metes("check s --frames 1");
        outcome.assert(1, &["Error: made 512", "at post (bin/index.js:2:"]);
        assert!(!outcome.out.contains("made at"));
    }
}
