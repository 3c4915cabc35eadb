//! What a CI job uses.

use crate::Sandbox;
use crate::support::batch::{Batch, at};

#[test]
fn errors_and_the_budget_fail_the_check_only_if_they_are_denied() {
    let (sandbox, mut batch) = (Sandbox::new(), Batch::default());
    sandbox.scene("big", &["0,0"], (512..713).fold(&mut batch, |batch, entity| batch.cube(entity, at(8.0, 1.0, 8.0))));
    sandbox.write("big/bin/index.js", "exports.onUpdate = () => console.warn('only a warning')");
    sandbox.metes("check big --deny errors").assert(0, &[]);
    sandbox.metes("check big --deny errors,budget").assert(2, &["too many entities, which --deny forbids"]);

    sandbox.scene("s", &["0,0"], &mut batch);
    for code in [
        "console.error('in main')",
        "void Promise.reject('unheard')",
        "{ for (let n = 0; n < 10000; n++) console.log(n); console.error('past what the log keeps') }",
    ] {
        sandbox.write("s/bin/index.js", format!("exports.onStart = () => {code}"));
        sandbox.metes("check s --deny budget").assert(0, &["Its code had errors"]);
        sandbox.metes("check s --deny errors").assert(2, &["its code had errors, which --deny forbids"]);
    }
}

#[test]
fn the_report_file_has_the_json_while_the_text_is_printed() {
    let sandbox = Sandbox::new();
    sandbox.scene("s", &["0,0"], Batch::default().cube(512, at(-1.0, 1.0, 1.0)));
    sandbox.metes("check s --no-script --report r.json").assert(1, &["1 fault among 1 entity"]);
    assert_eq!(sandbox.read("r.json"), sandbox.metes("check s --no-script --json").out);
}

#[test]
#[cfg(unix)]
fn a_scenes_text_is_never_a_command_to_the_runner() {
    let (sandbox, folder) = (Sandbox::new(), "::notice::a,line=9%");
    sandbox.scene(folder, &["0,0"], Batch::default().cube(512, at(-1.0, 1.0, 1.0)).name(512, "%0A\r\n::notice::b"));
    let code = r"exports.onStart = () => console.error('##[notice]c ##vso[task.d]\n::notice::e')";
    sandbox.write(&format!("{folder}/bin/index.js"), code);
    let out = sandbox.metes(&format!("check {folder} --github")).out;
    let commands: Vec<_> = out.split(['\r', '\n']).filter(|line| line.trim_start().starts_with("::")).collect();
    let file = r"file=%3A\u{3a}notice%3A%3Aa%2Cline=9%25/scene.json,line=1,title=";
    let [fault, error] = commands[..] else { panic!("{out}") };
    assert!(
        fault.starts_with(&format!(r#"::error {file}Outside the land::entity 512 "%250A\r\n::notice::b""#)),
        "{out}"
    );
    assert!(error.starts_with(&format!("::warning {file}Error in the code::")), "{out}");
    assert!(!out.contains("##[") && !out.contains("##vso["), "{out}");
}
