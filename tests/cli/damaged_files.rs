//! Seeded damage to the accepted file, the replies file and `.dclignore`. Each is read, or refused by its name.

use metes::check::{self, Accepted, CheckSettings, Replies};

use crate::Sandbox;
use crate::support::batch::{Batch, at};
use crate::support::dice::{Dice, seeded_bytes};

const PIECES: [&str; 18] =
    ["\"", "\\", ",", "[", "]", "{", "}", "*", "**", "/", "!", "\n", "\r", "\0", "\u{feff}", "-", "1e300", "null"];

/// Copies of `text`, each with up to three edits.
fn damaged(text: &str, copies: u64) -> impl Iterator<Item = Vec<u8>> {
    (0..copies).map(move |seed| {
        let (random, mut bytes) = (seeded_bytes(seed, 64), text.as_bytes().to_vec());
        let mut dice = Dice(&random);
        for _ in 0..dice.below(4) {
            let start = dice.below(bytes.len());
            let end = bytes.len().min(start + dice.below(3));
            let new = if dice.below(4) == 0 { vec![dice.byte()] } else { dice.pick(&PIECES).as_bytes().to_vec() };
            bytes.splice(start..end, new);
        }
        bytes
    })
}

#[test]
fn a_damaged_replies_file_is_read_or_refused() {
    let clean = r#"[{"url":"https://example.org/*?a[]","method":"POST","status":201,"headers":{"a":"b"},"body":[1]}]"#;
    let errors: Vec<_> = damaged(clean, 3000).filter_map(|bytes| Replies::parse("r.json", &bytes).err()).collect();
    assert!(errors.iter().all(|error| error.file == "r.json" && !error.cause.is_empty()));
    assert!((300..2700).contains(&errors.len()), "{}", errors.len());
}

#[test]
fn a_damaged_accepted_file_or_dclignore_loses_no_fault() {
    let (sandbox, mut settings) = (Sandbox::new(), CheckSettings::default());
    (settings.host.scripts, settings.frames) = (None, std::num::NonZeroU32::MIN);
    sandbox.scene("s", &["0,0"], Batch::default().cube(512, at(0.0, 1.0, 0.0)).cube(513, at(-1.0, 1.0, 8.0)));
    sandbox.write("s/models/a [1]/b.glb", "");
    let check = || check::run(&[sandbox.0.path().join("s")], &settings).unwrap().scenes.remove(0);
    let clean = Accepted::of(&check()).to_json();
    let ignored = damaged("# models\n*.psd\n/models/**/[a-c]?.glb\n!models/a \\[1\\]/\nsrc/\n", 300);
    let mut accepted = 0;
    for (known, ignored) in damaged(&clean, 300).zip(ignored) {
        sandbox.write("s/.metes-accepted.json", &known);
        sandbox.write("s/.dclignore", &ignored);
        let scene = check();
        assert_eq!(scene.faults.len() + scene.accepted_faults.len(), 2);
        assert!(scene.problems.iter().all(|it| it.contains(".dclignore") || it.starts_with(Accepted::FILE_NAME)));
        match Accepted::from_json(&known) {
            Ok(known) => assert!(Accepted::from_json(known.to_json().as_bytes()).is_ok()),
            Err(_) => assert!(scene.accepted_faults.is_empty() && !scene.problems.is_empty()),
        }
        accepted += scene.accepted_faults.len();
    }
    assert!((60..540).contains(&accepted), "{accepted}");
}
