use std::ffi::{CStr, c_char, c_void};
use std::ptr::null;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::channel;
use std::thread;

use metes::*;
use metes_testkit::batch::{Batch, at};
use metes_testkit::glb::l_shaped;

use crate::*;

unsafe extern "C" fn forward<F: Fn(&str, MetesRequest)>(
    closure: *mut c_void,
    path: *const c_char,
    request: MetesRequest,
) {
    // SAFETY: each test keeps its closure until it has removed the scene, and Metes passes a string.
    let (closure, path) = unsafe { (&*closure.cast::<F>(), CStr::from_ptr(path)) };
    closure(path.to_str().unwrap(), request);
}

fn load<F: Fn(&str, MetesRequest) + Sync>(world: MetesWorld, on_request: &F, scene: &mut MetesScene) -> MetesStatus {
    status!(metes_scene_load(world, Some(forward::<F>), std::ptr::from_ref(on_request).cast_mut().cast(), scene))
}

/// The scene's entity 512 has a model that exists, and 513 one that does not.
fn answer(path: &str, request: MetesRequest) -> MetesStatus {
    let bytes = match path {
        "scene.json" => manifest(0).into_bytes(),
        "main.crdt" => {
            Batch::default().model(512, "l.glb", at(0.0, 0.0, 0.0)).model(513, "no.glb", at(1.0, 0.0, 1.0)).take()
        }
        "l.glb" => l_shaped().to_bytes(),
        _ => return status!(metes_request_fail(request, null())),
    };
    status!(metes_request_send(request, bytes.as_ptr(), bytes.len() as u32))
}

fn assert_models_land(world: MetesWorld, scene: MetesScene) {
    ok!(metes_world_finish_loading(world));
    ok!(metes_world_step(world, SECONDS));
    let mut events = Vec::from_iter(list!(metes_world_events(world)).iter().map(|event| (event.entity, event.kind)));
    events.sort();
    assert_eq!(events, [(512, METES_EVENT_LEFT), (512, METES_EVENT_MODEL_LOADED), (513, METES_EVENT_MODEL_FAILED)]);
    assert_eq!(list!(metes_entity_model_error(world, scene, 513)), b"no.glb: there is no such file");
    assert_eq!(list!(metes_entity_model_error(world, scene, 512)), b"");
}

#[test]
fn a_callback_may_answer_at_once_on_any_thread_but_may_use_no_world() {
    let other = new_world();
    for background_threads in [-1, 0] {
        let world = get!(metes_world_create(&MetesSettings { threads: 1, background_threads, ..settings() }));
        let (statuses, mut scene) = (Mutex::new(Vec::new()), 0);
        let on_request = |path: &str, request| {
            let refused =
                [metes_world_step(world, SECONDS), metes_world_destroy(world), metes_world_step(other, SECONDS)];
            statuses.lock().unwrap().push((refused, [answer(path, request), answer(path, request)]));
        };
        ok!(load(world, &on_request, &mut scene));
        assert_models_land(world, scene);
        ok!(metes_world_destroy(world));
        let expected = ([METES_ERROR_IN_CALLBACK; 3], [METES_OK, METES_ERROR_STALE_HANDLE]);
        assert_eq!(*statuses.lock().unwrap(), [expected; 5]);
    }
}

#[test]
fn a_world_steps_while_another_thread_waits_for_a_scenes_manifest() {
    let (world, (sender, requests), mut scene) = (new_world(), channel(), 0);
    let on_request = |path: &str, request| sender.send((path.to_owned(), request)).unwrap();
    thread::scope(|threads| {
        threads.spawn(|| ok!(load(world, &on_request, &mut scene)));
        for (path, request) in requests.iter().take(3) {
            ok!(metes_world_step(world, SECONDS));
            ok!(answer(&path, request));
        }
    });
    thread::scope(|threads| {
        threads.spawn(move || requests.iter().take(2).for_each(|(path, request)| ok!(answer(&path, request))));
        assert_models_land(world, scene);
    });
    ok!(metes_world_destroy(world));
}

#[test]
fn destroying_a_world_ends_a_load_that_is_waiting_for_a_file() {
    let (world, (sender, requests)) = (new_world(), channel());
    let on_request = |path: &str, request| sender.send((path.to_owned(), request)).unwrap();
    thread::scope(|threads| {
        threads.spawn(|| fails!(load(world, &on_request, &mut 0), METES_ERROR_STALE_HANDLE, "world"));
        ok!(answer("scene.json", requests.recv().unwrap().1));
        let (path, request) = requests.recv().unwrap();
        ok!(metes_world_destroy(world));
        fails!(answer(&path, request), METES_ERROR_STALE_HANDLE, "request");
    });
    assert!(requests.try_recv().is_err(), "the callback was called again");
}

#[test]
fn removing_a_scene_waits_for_its_callback_and_ends_its_requests() {
    for destroys_world in [false, true] {
        let (world, (sender, requests), has_returned, mut scene) = (new_world(), channel(), AtomicBool::new(false), 0);
        let on_request = |path: &str, request| {
            if path != "l.glb" {
                answer(path, request);
                return;
            }
            sender.send((request, get!(metes_request_is_wanted(request)))).unwrap();
            // Without the wait, the removal would return long before this.
            thread::sleep(Duration::from_millis(100));
            has_returned.store(true, Ordering::SeqCst);
        };
        ok!(load(world, &on_request, &mut scene));
        ok!(metes_world_step(world, SECONDS));
        let (request, is_wanted): (_, u32) = requests.recv().unwrap();
        ok!(if destroys_world { metes_world_destroy(world) } else { metes_scene_remove(world, scene) });
        assert!(is_wanted == 1 && has_returned.load(Ordering::SeqCst));
        fails!(answer("l.glb", request), METES_ERROR_STALE_HANDLE, "request");
    }
}

#[test]
fn a_failed_download_is_an_error_that_names_the_file_and_the_cause() {
    let world = new_world();
    for name in ["scene.json", "wearable.json", "main.crdt"] {
        let on_request = |path: &str, request| {
            _ = if path == name {
                status!(metes_request_fail(request, c"timed out".as_ptr()))
            } else {
                answer(path, request)
            };
        };
        fails!(load(world, &on_request, &mut 0), METES_ERROR_FILE, &format!("{name}: timed out"));
    }
    assert_eq!(0_u64, get!(metes_world_scene_at(world, 0, 0)));
}
