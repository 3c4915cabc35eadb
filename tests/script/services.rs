//! What scenes expect of a host.

use metes::{Change, Notice, PlayerUpdate, Pose, Stop};

use crate::support::batch::{Batch, at};
use crate::support::{id, manifest, primary};
use crate::{Harness, SDK_MARK, files, logs, run};

#[test]
fn both_handlers_are_awaited_and_what_a_frame_sends_is_judged_in_it() {
    let mut harness = Harness::new(|_| ());
    let scene = harness.add(
        "let frame = 0; undeclared = 'not strict';
         module.exports = {
           async onStart() { await new Promise((done) => setTimeout(done, 500)); console.log('start', undeclared) },
           async onUpdate(dt) { await send(cube(512, 8)); await send(cube(513, 14 + 2 * frame, ++frame)); console.log(dt) }
         }",
    );
    harness.lockstep(1);
    assert_eq!((harness.world.scene(scene).unwrap().entities().count(), harness.world.events().count()), (2, 0));
    harness.lockstep(1);
    assert!(harness.world.events().map(|event| (event.entity, event.change)).eq([(id(513), Change::Left)]));
    assert_eq!(harness.log(scene), ["start not strict", "0", "0.03333333333333333"]);
}

#[test]
fn the_clock_and_chance_are_simulated() {
    let code = "exports.onUpdate = () => console.log(Date.now(), +new Date(), Math.floor(performance.now()), new Date(5) instanceof Date)";
    assert_eq!(run(code, 2), logs(["1000000 1000000 0 true", "1000033 1000033 33 true"]));
    let busy_wait =
        "exports.onStart = () => { const end = Date.now() + 20; while (Date.now() < end); console.log('over') }";
    assert_eq!(run(busy_wait, 1), logs(["over"]));

    let dice = "exports.onStart = () => {
      const rolls = Array.from({ length: 4000 }, Math.random), mean = rolls.reduce((a, b) => a + b) / 4000;
      console.log(new Set(rolls).size, Math.abs(mean - 0.5) < 0.02, rolls.every((roll) => roll >= 0 && roll < 1)); console.log(rolls[9])
    }";
    assert_eq!((run(dice, 1), &run(dice, 1)[..1]), (run(dice, 1), &logs(["4000 true true"])[..]));
}

#[test]
fn timers_run_in_order_of_simulated_time() {
    let code = "let frame = 0; const say = (text) => console.log(frame, text);
      exports.onStart = () => {
        setTimeout(say, 60, 'late'); setTimeout(say, 40, 'early'); clearTimeout(setTimeout(say, 1, 'never'));
        const every = setInterval(say, 90, 'again'); setTimeout(() => clearInterval(every), 200);
        setImmediate(say, 'immediate'); const forever = () => setImmediate(forever); forever()
      };
      exports.onUpdate = () => { frame++ }";
    assert_eq!(run(code, 12), logs(["0 immediate", "2 early", "2 late", "3 again", "6 again"]));
}

#[test]
fn a_timer_waits_its_whole_delay_after_a_busy_wait_and_a_string_can_clear_one() {
    let code = "exports.onStart = () => {
        const first = Date.now(); while (Date.now() - first < 100) {}
        const set = Date.now(); setTimeout(() => console.log(Date.now() - set >= 80), 80);
        clearTimeout(String(setTimeout(console.log, 1, 'never')))
      }";
    assert_eq!(run(code, 12), logs(["true"]));
}

#[test]
fn timers_do_not_lag_in_a_scene_that_waits_for_longer_than_each_frame() {
    let code = "let frame = 0; exports.onUpdate = () => {
        const first = Date.now(); while (Date.now() - first < 60) {}
        if (++frame === 4) setTimeout(() => console.log(frame), 0)
      }";
    assert_eq!(run(code, 10), logs(["4"]));
}

#[test]
fn the_system_calls_answer() {
    let mut harness = Harness::new(|it| it.is_preview = true);
    harness.world.players_mut().join(primary("0xAB"), Pose::default()).unwrap();
    let scene = harness.add(
        "const [engine, runtime, user, comms] = ['EngineApi', 'Runtime', 'UserIdentity', 'CommunicationsController'].map((name) => require('~system/' + name));
         exports.onStart = async () => {
           const { data } = await user.getUserData({}), { content } = await runtime.readFile({ fileName: 'SCENE.json' });
           console.log(data.userId, data.displayName, data.hasConnectedWeb3, data.avatar.skinColor, await user.getUserPublicKey({}));
           console.log((await runtime.getRealm({})).realmInfo.isPreview, (await runtime.getExplorerInformation({})).platform);
           console.log(JSON.parse((await runtime.getSceneInformation({})).metadataJson), content instanceof Uint8Array, content.length);
           console.log(await engine.isServer({}), await engine.sendBatch({}), await engine.subscribe({}), await comms.sendBinary({}));
         }",
    );
    harness.lockstep(1);
    let expected = [
        r##"0xab primary true #99755c {"address":"0xab"}"##,
        "true desktop",
        r#"{"own":1} true 13"#,
        r#"{"isServer":false} {"events":[]} {} {"data":[]}"#,
    ];
    assert_eq!(harness.notices_of(scene), logs(expected));
}

#[test]
fn the_saved_state_is_handed_over_once() {
    let mut harness = Harness::new(|_| ());
    let (mut manifest, saved) = (manifest("0,0"), Batch::default().cube(512, at(1.0, 1.0, 1.0)).take());
    manifest.main = Some("bin\\Index.js".to_owned());
    let scene = harness.world.add_scene(&manifest, files("")).unwrap();
    harness.world.scene_mut(scene).unwrap().apply(&saved).unwrap();
    let code = "exports.onUpdate = async () => {
      const { hasEntities, data } = await require('~system/EngineApi').crdtGetState({});
      console.log(hasEntities, new Uint32Array(data[0].buffer, 0, 3)[2])
    }";
    harness.host.add(&harness.world, scene, &manifest, files(code)).unwrap();
    harness.lockstep(2);
    assert_eq!(harness.log(scene), ["true 512", "true 0"]);
}

#[test]
fn what_is_not_served_rejects_and_is_named_once_and_the_network_is_offline() {
    let code = "const actions = require('~system/NotYetInvented');
      const refused = (error) => console.log(error.message);
      exports.onStart = async () => {
        await actions.fly({}).catch(refused); await actions.fly({}).catch(() => {});
        await fetch('https://example.invalid').catch(refused);
        const socket = new WebSocket('wss://example.invalid');
        socket.onclose = (event) => console.log(event.code, socket.readyState === WebSocket.CLOSED)
      }";
    let expected = [
        Notice::Unserved("~system/NotYetInvented.fly".to_owned()),
        Notice::Log("Metes does not serve ~system/NotYetInvented.fly".to_owned()),
        Notice::Offline("fetch".to_owned()),
        Notice::OfflineRequest("GET https://example.invalid".to_owned()),
        Notice::Log("fetch failed: Metes runs scenes offline".to_owned()),
        Notice::Offline("WebSocket".to_owned()),
        Notice::Log("1006 true".to_owned()),
    ];
    assert_eq!(run(code, 2), expected);
}

#[test]
fn code_sees_no_other_files_no_system_and_no_other_scene() {
    let mut harness = Harness::new(|_| ());
    harness.add("globalThis.secret = 1; Object.prototype.secret = 1; exports.onStart = () => {}");
    let scene = harness.add(
        "exports.onStart = async () => {
           console.log(typeof secret, typeof process, typeof std, typeof os, typeof native);
           await require('~system/Runtime').readFile({ fileName: '../other/scene.json' }).catch((error) => console.log(error.message));
           await import('os').catch(() => console.log('no import'));
           try { require('fs') } catch { console.log('no fs') }
         }",
    );
    harness.lockstep(1);
    let expected = [
        "undefined undefined undefined undefined undefined",
        "../other/scene.json: it is outside the scene's folder",
        "no import",
        "no fs",
    ];
    assert_eq!(harness.log(scene), expected);
}

#[test]
fn any_value_can_be_logged() {
    let code = r"exports.onStart = () => {
      const cycle = {}; cycle.self = cycle;
      console.log('a', 1n, null, undefined, Symbol('s'), [1, { b: 2 }], '\ud800', cycle, { toJSON() { throw 1 } });
      console.log(); console.log('x'.repeat(1e6))
    }";
    let shown =
        "a 1 null undefined Symbol(s) [1,{\"b\":2}] \u{fffd} {\"self\":\"[circular]\"} [a value that cannot be shown]";
    assert_eq!(run(code, 1), logs([shown, "", &"x".repeat(16384)]));
}

#[test]
fn errors_come_with_their_stacks_and_only_those_at_the_top_level_stop_the_scene() {
    let code = "function fails() { throw new TypeError('oops') }\nexports.onUpdate = () => {\nfails()\n}";
    let [Notice::UpdateFailed(first), Notice::UpdateFailed(_)] = &run(code, 2)[..] else { panic!() };
    assert!(
        first.starts_with("TypeError: oops\n    at fails (bin/index.js:1:")
            && first.contains("index.js:3:")
            && !first.contains("metes")
            && !first.contains("native"),
        "{first}"
    );

    let code = "exports.onStart = () => { Promise.reject(1).catch(() => {}); Promise.reject('lost'); setTimeout(() => { throw 'late' }) }";
    assert_eq!(run(code, 2), ["lost", "late"].map(|text| Notice::Uncaught(text.to_owned())));

    let code = "exports.onStart = async () => { throw null }; exports.onUpdate = () => console.log('goes on')";
    assert_eq!(run(code, 1), [Notice::StartFailed("null".to_owned()), Notice::Log("goes on".to_owned())]);

    for (code, expected_stage, words) in [
        ("throw null", "its top level", "null"),
        ("\nlet x = ;", "its top level", "bin/index.js:2"),
        ("throw new Error('early')", "its top level", "early"),
        ("dcl.onUpdate = 1", "its top level", "dcl"),
        ("", "onStart", "exports neither"),
    ] {
        let notices = run(code, 2);
        assert!(
            matches!(&notices[..], [Notice::Stopped(Stop::Failed { stage, error })] if *stage == expected_stage && error.contains(words)),
            "{notices:?}"
        );
    }
}

#[test]
fn timers_are_not_late_by_rounding_and_the_console_loses_nothing() {
    let code = "let frame = 0; exports.onUpdate = () => { frame++ };
      exports.onStart = () => {
        for (const delay of [500, 2000]) setTimeout(() => console.log(frame), delay);
        const loop = { map: new Map([[1n, NaN]]), error: new Error('x') }; loop.self = loop; console.table(loop)
      }";
    assert_eq!(run(code, 62), logs([r#"{"map":[["1","NaN"]],"error":"Error: x","self":"[circular]"}"#, "15", "60"]));
}

#[test]
fn a_scenes_own_write_beats_a_move_that_it_has_not_heard_of() {
    for x in [2.0, 2.3, 9.9, 30.0] {
        let mut harness = Harness::new(|_| ());
        // Like the SDK, it stamps its write one after the last that it has heard of.
        let scene = harness.add(&format!(
            "let frame = 0, heard = 1; {SDK_MARK}
             const spin = new Uint8Array([...new Uint8Array(new Uint32Array([38, 1, 512, 1102, 1, 14]).buffer),
               74, 12, 10, 5, 21, 0, 0, 128, 63, 21, 0, 0, 32, 66]);
             exports.onUpdate = async () => {{
               const sent = [cube(512, 8.3), spin, , , , cube(512, {x:?}, heard + 1)][frame++] ?? new Uint8Array();
               const answer = new DataView(new Uint8Array((await send(sent)).data[0] ?? []).buffer);
               const word = (at) => answer.getUint32(at, true);
               for (let at = 0; at < answer.byteLength; at += word(at)) {{
                 if (word(at + 8) == 512 && word(at + 12) == 1) heard = word(at + 16), console.log(frame > 5, answer.getFloat32(at + 24, true) == Math.fround({x:?}))
               }}
             }}"
        ));
        harness.lockstep(9);
        let entity = harness.world.scene(scene).unwrap().entity(id(512)).unwrap();
        assert_eq!(entity.world_matrix().translation.x, x);
        let mut heard = harness.log(scene);
        heard.dedup();
        assert_eq!(heard, ["false false", "true true"], "the old place is never told after the new was written");
    }
}

#[test]
fn the_primary_players_transform_outlasts_them() {
    let mut harness = Harness::new(|_| ());
    let scene = harness.add(
        "exports.onUpdate = async () => {
           const answer = new DataView(new Uint8Array((await send(new Uint8Array())).data[0] ?? []).buffer);
           const word = (at) => answer.getUint32(at, true);
           for (let at = 0; at < answer.byteLength; at += word(at)) if (word(at + 4) == 2) console.log(word(at + 12))
         }",
    );
    let player = harness.world.players_mut().join(primary("0x1"), Pose::at([1.0, 0.0, 1.0])).unwrap();
    harness.lockstep(3);
    harness.world.players_mut().update(player, PlayerUpdate::Leave).unwrap();
    harness.lockstep(3);
    let mut deleted = harness.log(scene);
    deleted.sort();
    assert_eq!(deleted, ["1087", "1089", "1091"], "the three components of the profile");
}

#[test]
fn the_sdk_gets_its_reply_in_the_next_tick_and_still_updates_once_in_each() {
    let mut harness = Harness::new(|_| ());
    let scene = harness.add(&format!(
        "{SDK_MARK} let frame = 0; exports.onUpdate = async (dt) => {{
           console.log('update', dt); await send(cube(512, 1 + frame, ++frame)); await send(new Uint8Array()); console.log('reply')
         }}"
    ));
    for x in [1.0, 2.0, 3.0] {
        harness.lockstep(1);
        assert_eq!(harness.world.scene(scene).unwrap().entity(id(512)).unwrap().world_matrix().translation.x, x);
    }
    let later = "update 0.03333333333333333";
    assert_eq!(harness.log(scene), ["update 0", "reply", later, "reply", later]);
}

#[test]
fn format_marks_are_filled_in_and_only_reacts_warnings_are_not_errors() {
    let code = r"exports.onStart = () => {
      console.log('%s has %d of %f, 100%% %c%o', 'Ann', 2.5, '3.5', 'color: red', { a: 1 }, 'more'); console.log('%s %s', '$&'); console.log('5%%')
      console.error('Warning: Each child needs a key.%s%s', ' Check `ui`.', '');
      (function printWarning() { console.error('Warning: no stack') })();
      console.error('Warning: low on fuel')
    }";
    let mut expected = logs([
        r#"Ann has 2 of 3.5, 100% {"a":1} more"#,
        "$& %s",
        "5%%",
        "Warning: Each child needs a key. Check `ui`.",
        "Warning: no stack",
    ])
    .to_vec();
    expected.push(Notice::ErrorLog("Warning: low on fuel".to_owned()));
    assert_eq!(run(code, 1), expected);
}

#[test]
fn what_metes_lacks_is_named_only_when_the_code_needs_it() {
    let needs = [
        ("new Intl.NumberFormat()", "Intl"),
        ("WebAssembly.validate()", "WebAssembly"),
        ("require('buffer')", "buffer"),
        ("globalThis.require('long')", "long"),
    ];
    for (need, name) in needs {
        for place in ["NEED", "exports.onUpdate = () => NEED", "exports.onStart = () => void (async () => NEED)()"] {
            let notices = run(&place.replace("NEED", need), 2);
            let named: Vec<_> = notices.iter().filter(|it| matches!(it, Notice::Unsupported(_))).collect();
            assert_eq!(named, [&Notice::Unsupported(name.to_owned())], "{notices:?}");
        }
    }
    let probes = "exports.onStart = () => { try { require('long') } catch {} console.log(typeof Intl) }";
    assert_eq!(run(probes, 1), logs(["undefined"]));
    let long = run(&format!("require('{}')", "x".repeat(2000)), 1);
    assert!(!long.is_empty() && !long.iter().any(|it| matches!(it, Notice::Unsupported(_))), "{long:?}");
}

#[test]
fn the_clients_globals_are_there() {
    let code = r"exports.onStart = () => {
      console.warning(global === globalThis, globalThis.require === require, ENABLE_SDK_TWEEN_SEQUENCE);
      const bytes = new TextEncoder().encode('\ufeffcaf\u00e9 \u{1f600}'), stream = new TextDecoder();
      console.log(bytes.length, new TextDecoder().decode(bytes.buffer), [...bytes].map((byte) => stream.decode(Uint8Array.of(byte), { stream: true })).join(''));
      console.log(new TextEncoder().encodeInto('a\u00e9\u00e9', new Uint8Array(4)), new TextDecoder().decode(Uint8Array.of(97, 255)), new TextDecoder().decode());
      console.log(new TextDecoder('UTF-16LE').decode(Uint16Array.of(0xe9, 0xd83d, 0xde00)), new TextDecoder('latin1').decode(Uint8Array.of(0xe9)));
      try { new TextDecoder('utf8', { fatal: true }).decode(Uint8Array.of(255)) } catch (error) { console.log(error.name) }
    }";
    let expected =
        ["true true false", "13 café 😀 café 😀", "{\"read\":2,\"written\":3} a\u{fffd} ", "é😀 é", "TypeError"];
    assert_eq!(run(code, 1), logs(expected));
}

#[test]
fn many_timers_fire_in_order_and_cleared_ones_never() {
    let code = "exports.onStart = async () => {
      const fired = [], delays = Array.from({ length: 2000 }, () => Math.floor(Math.random() * 500));
      delays.map((delay, n) => setTimeout(() => fired.push(n), delay)).forEach((timer, n) => n % 4 && clearTimeout(timer));
      await new Promise((done) => setTimeout(done, 500));
      const kept = delays.map((_, n) => n).filter((n) => n % 4 == 0);
      console.log(fired.length, String(fired) == kept.sort((a, b) => delays[a] - delays[b]))
    }";
    assert_eq!(run(code, 1), logs(["500 true"]));
}
