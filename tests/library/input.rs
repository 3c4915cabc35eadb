//! Which entity of which scene gets the player's input.

use std::collections::{BTreeMap, BTreeSet};

use metes::check::{Replay, Step, StepKind};
use metes::components::pb_pointer_events::{Entry, Info};
use metes::components::{
    AssetLoad, AssetLoadLoadingState, Component, InteractionType, LoadingState, PointerEventType, PointerEvents,
    PointerEventsResult, UiTransform,
};
use metes::glam::{DVec3, Vec3};
use metes::input::{self, Action, Pointer};
use metes::world::SceneClient;
use metes::{
    Entity, MemoryFiles, Message, Messages, PlayerId, PlayerUpdate, Pose, Primitive, Profile, SceneId, Transform, World,
};

use crate::for_all_dice;
use crate::support::glb::l_shaped;
use crate::support::{FRAME, id, manifest, primary, settings};

/// The player stands at (8, 0, 8) in `home`, and points north from a metre up. `north` and `global` are the other scenes.
struct Stage {
    world: World,
    player: PlayerId,
    home: SceneId,
    north: SceneId,
    global: SceneId,
}

impl Stage {
    fn new() -> Self {
        let (mut world, mut files) = (World::new(settings(|_| ())), MemoryFiles::default());
        files.insert("l.glb", l_shaped().to_bytes()).unwrap();
        let home = world.add_scene(&manifest("0,0"), files).unwrap();
        let north = world.add_scene(&manifest("0,1"), MemoryFiles::default()).unwrap();
        let global = world.add_global_scene(MemoryFiles::default());
        let player = world.players_mut().join(primary("0xa"), Pose::at([8.0, 0.0, 8.0])).unwrap();
        world.input().set_pointer(Pointer::Ray { origin: DVec3::new(8.0, 1.0, 8.0), direction: Vec3::Z });
        Self { world, player, home, north, global }
    }

    fn add(&mut self, scene: SceneId, position: [f32; 3], entries: &[Entry]) -> Entity {
        let scene = self.world.scene_mut(scene).unwrap();
        let entity = scene.spawn().unwrap();
        scene.set_transform(entity, &Transform::at(position.into())).unwrap();
        scene.set_collider(entity, Primitive::Box).unwrap();
        scene.set(entity, &PointerEvents { pointer_events: entries.to_vec() }).unwrap();
        self.world.step(FRAME);
        entity
    }

    fn target(&mut self) -> Option<(SceneId, Entity)> {
        self.world.input().target().map(|target| (target.scene, target.entity))
    }

    /// The results in the scene's next batch, in the order of their timestamps.
    fn collect(&mut self, scene: SceneId) -> Vec<(Entity, PointerEventsResult)> {
        let mut batch = Vec::new();
        self.world.collect(scene, &mut batch).unwrap();
        let result = |message| match message {
            Ok(Message::Append { entity, component: PointerEventsResult::ID, data, .. }) => {
                Some((entity, PointerEventsResult::read(data).unwrap()))
            }
            _ => None,
        };
        let mut results: Vec<_> = Messages::new(&batch).filter_map(result).collect();
        results.sort_by_key(|(_, result)| result.timestamp);
        results
    }

    /// Who gets a press in each scene.
    fn press(&mut self) -> [Vec<Entity>; 3] {
        self.world.input().press(Action::Primary);
        let scenes = [self.home, self.north, self.global];
        let pressed = scenes.map(|scene| self.collect(scene).into_iter().map(|(entity, _)| entity).collect());
        self.world.input().release(Action::Primary);
        scenes.into_iter().for_each(|scene| _ = self.collect(scene));
        pressed
    }
}

fn down(info: Info) -> Entry {
    Entry { event_type: PointerEventType::PetDown.into(), event_info: Some(info), interaction_type: None }
}

fn near(info: Info) -> Entry {
    Entry { interaction_type: Some(InteractionType::Proximity.into()), ..down(info) }
}

#[test]
fn a_press_goes_to_the_nearest_collider_if_its_scene_hears_input_and_to_the_root_of_the_others() {
    let (mut stage, root, any) = (Stage::new(), vec![Entity::ROOT], [down(Info::default())]);
    stage.add(stage.north, [8.0, 1.0, 1.0], &any);
    assert_eq!(stage.press(), [root.clone(), vec![], root.clone()]);
    let own = stage.add(stage.home, [8.0, 1.0, 15.0], &any);
    assert_eq!(stage.press(), [vec![own], vec![], root.clone()]);
    let global = stage.add(stage.global, [8.0, 1.0, 13.0], &any);
    assert_eq!(stage.press(), [root.clone(), vec![], vec![global]]);

    let other = stage.world.players_mut().join(Profile::new("0xb", "Bea"), Pose::at([8.0, 0.0, 10.0])).unwrap();
    assert_eq!(stage.target(), None);
    stage.world.players_mut().update(other, PlayerUpdate::Leave).unwrap();
    assert_eq!(stage.target(), Some((stage.global, global)));
    stage.add(stage.home, [8.0, 1.0, 11.0], &[]);
    assert_eq!(stage.press(), [root.clone(), vec![], root]);
}

#[test]
fn a_hit_is_in_the_scenes_coordinates() {
    let mut stage = Stage::new();
    let entity = stage.add(stage.north, [8.0, 1.0, 4.0], &[down(Info::default())]);
    let pose = Pose::at([8.0, 0.0, 17.0]);
    stage.world.players_mut().update(stage.player, PlayerUpdate::Move { time: FRAME, pose }).unwrap();
    stage.world.input().press(Action::Pointer);
    let hit = stage.collect(stage.north)[0].1.hit.clone().unwrap();
    let zs = [hit.position, hit.global_origin, hit.normal_hit].map(|vector| vector.unwrap().z);
    assert_eq!((zs, hit.length, hit.entity_id), ([3.5, -8.0, -1.0], 11.5, Some(entity.to_bits())));
}

#[test]
fn range_is_from_the_feet_or_the_camera_and_the_limit_passes() {
    // The hit is 5 m from the feet, and 8 m from the camera.
    let is_reached = |[max_distance, max_player_distance, max_camera_distance]: [Option<f32>; 3]| {
        let mut stage = Stage::new();
        stage.world.input().set_pointer(Pointer::Ray { origin: DVec3::new(8.0, 3.0, 4.0), direction: Vec3::Z });
        let info = Info { max_distance, max_player_distance, max_camera_distance, ..Info::default() };
        stage.add(stage.home, [8.0, 3.0, 12.5], &[down(info)]);
        stage.target().is_some()
    };
    let (five, eight, less) = (Some(5.0), Some(8.0), Some(4.99));
    for ranges in [[None; 3], [five, None, None], [less, five, None], [None, None, eight], [less, None, eight]] {
        assert!(is_reached(ranges), "{ranges:?}");
    }
    for ranges in [[less, None, None], [None, less, None], [None, None, Some(7.99)], [Some(f32::NAN), None, five]] {
        assert!(!is_reached(ranges), "{ranges:?}");
    }
}

#[test]
fn proximity_takes_the_highest_priority_and_then_the_nearest_of_what_is_ahead_and_in_sight() {
    let mut stage = Stage::new();
    let (home, urgent) = (stage.home, [near(Info { priority: Some(9), ..Info::default() })]);
    stage.world.input().set_pointer(Pointer::Off);
    for behind_beside_or_far in [[8.0, 1.0, 6.0], [10.5, 1.0, 9.5], [8.0, 1.0, 11.6]] {
        stage.add(home, behind_beside_or_far, &urgent);
    }
    stage.add(home, [8.0, 3.0, 9.0], &[near(Info { max_distance: Some(1.0), ..Info::default() })]);
    assert_eq!(stage.target(), None);

    let farther = stage.add(home, [6.5, 1.0, 10.5], &[near(Info::default())]);
    assert_eq!(stage.target(), Some((home, farther)));
    let nearer = stage.add(home, [9.2, 1.0, 9.5], &[near(Info::default())]);
    assert_eq!(stage.target(), Some((home, nearer)));
    let first = stage.add(home, [8.0, 1.0, 11.5], &urgent);
    assert_eq!(stage.target(), Some((home, first)));
    stage.add(home, [8.1, 1.0, 10.4], &[]);
    assert_eq!(stage.target(), Some((home, nearer)));

    let pointed_at = stage.add(home, [2.0, 1.0, 8.0], &[down(Info::default())]);
    stage.world.input().set_pointer(Pointer::Ray { origin: DVec3::new(8.0, 1.0, 8.0), direction: Vec3::NEG_X });
    assert_eq!(stage.target(), Some((home, pointed_at)));
}

#[test]
fn a_step_clicks_the_entity_in_reach_that_has_its_text_however_that_is_encoded() {
    let mut stage = Stage::new();
    let entry = |max_distance| [down(Info { hover_text: Some("Café".to_owned()), max_distance, ..Info::default() })];
    stage.add(stage.home, [2.0, 1.0, 2.0], &entry(Some(1.0)));
    let in_reach = stage.add(stage.home, [12.0, 1.0, 4.0], &entry(None));
    let text = Some(" CAFE\u{301}".to_owned());
    let kind = StepKind::Click { action: Action::Pointer, at: None, entity: None, text };
    let step = Step { frame: 3, address: "0xA".to_owned(), kind };
    assert_eq!(step.apply(&mut stage.world).unwrap().map(|target| target.entity), Some(in_reach));
    assert!(Replay::parse("p", step.to_string().as_bytes()).unwrap().steps().eq([&step]));
}

/// What the SDK needs of any run: timestamps rise, no batch repeats an entity, and every key that went down comes up.
#[test]
fn whatever_happens_each_scene_hears_every_press_once_and_no_key_stays_down() {
    for_all_dice(60, 240, |dice| {
        let (mut stage, mut time) = (Stage::new(), FRAME);
        let scenes = [stage.home, stage.north, stage.global];
        let hover = Entry { event_type: PointerEventType::PetHoverEnter.into(), ..down(Info::default()) };
        let (mut made, mut here) = (Vec::new(), 0);
        let (mut pressed, mut heard) = (<[Vec<i32>; 3]>::default(), <[Vec<PointerEventsResult>; 3]>::default());
        let mut collect = |stage: &mut Stage, index: usize| {
            let results = stage.collect(scenes[index]);
            let keys = results.iter().map(|(entity, result)| (*entity, entity.is_host().then_some(result.button)));
            assert_eq!(keys.collect::<BTreeSet<_>>().len(), results.len());
            heard[index].extend(results.iter().map(|(_, result)| result.clone()));
            !results.is_empty()
        };
        while !dice.is_spent() {
            let (action, index) = (dice.pick(&Action::ALL[..3]), dice.below(3));
            match dice.below(8) {
                0 | 1 if !stage.world.input().is_pressed(action) => {
                    stage.world.input().press(action);
                    [here, 2].into_iter().for_each(|index| pressed[index].push(action as i32));
                }
                0..=3 => _ = stage.world.input().release(action),
                4 => {
                    let position = [8.0, 1.0, dice.between(1.0, 15.0)];
                    made.push((index, stage.add(scenes[index], position, &[down(Info::default()), hover.clone()])));
                }
                5 if let Some((index, entity)) = made.pop() => {
                    stage.world.scene_mut(scenes[index]).unwrap().delete_entity(entity).unwrap();
                }
                6 => {
                    (here, time) = (1 - here, time + FRAME);
                    let pose = Pose::at([8.0, 0.0, [8.0, 17.0][here]]);
                    stage.world.players_mut().update(stage.player, PlayerUpdate::Move { time, pose }).unwrap();
                    stage.world.step(FRAME);
                }
                _ => _ = collect(&mut stage, index),
            }
        }
        stage.world.input().release_all();
        (0..3).for_each(|index| while collect(&mut stage, index) {});
        for (heard, pressed) in heard.iter().zip(pressed) {
            assert!(heard.iter().map(|result| result.timestamp).eq(1..=heard.len() as u32));
            let keys = heard.iter().filter(|result| result.state() != PointerEventType::PetHoverEnter);
            let downs = keys.clone().filter(|result| result.state() == PointerEventType::PetDown);
            assert_eq!(downs.map(|result| result.button).collect::<Vec<_>>(), pressed);
            let last: BTreeMap<_, _> = keys.map(|result| (result.button, result.state())).collect();
            assert!(last.values().all(|&state| state == PointerEventType::PetUp), "{heard:?}");
        }
    });
}

#[test]
fn a_scene_that_does_not_collect_keeps_only_the_newest_events() {
    let mut stage = Stage::new();
    (0..1000).for_each(|_| _ = stage.world.input().tap(Action::Jump));
    let states: Vec<_> = std::iter::from_fn(|| Some(stage.collect(stage.home).pop()?.1.state())).collect();
    assert_eq!(states, [PointerEventType::PetDown, PointerEventType::PetUp].repeat(128));
}

#[test]
fn a_full_queue_keeps_the_release_of_a_key_that_the_scene_holds_down() {
    let mut stage = Stage::new();
    stage.world.input().press(Action::Forward);
    assert_eq!(stage.collect(stage.home).len(), 1);
    stage.world.input().release(Action::Forward);
    (0..1000).for_each(|_| _ = stage.world.input().tap(Action::Jump));
    let (_, first) = stage.collect(stage.home).remove(0);
    assert_eq!((first.button(), first.state()), (Action::Forward.into(), PointerEventType::PetUp));
}

struct Replies(Vec<u8>);

impl SceneClient for Replies {
    fn replies(&mut self) -> Option<&mut Vec<u8>> {
        Some(&mut self.0)
    }
}

#[test]
fn one_call_collects_its_own_steps_hover_and_skips_a_hovered_scene_that_is_removed() {
    let mut stage = Stage::new();
    let (pointer, mut clients) = (stage.world.input().pointer(), [(stage.home, Replies(Vec::new()))]);
    stage.world.input().set_pointer(Pointer::Off);
    let hover = Entry { event_type: PointerEventType::PetHoverEnter.into(), ..down(Info::default()) };
    let hovered = stage.add(stage.home, [8.0, 1.0, 12.0], &[hover]);
    stage.world.input().set_pointer(pointer);
    stage.world.step_with(FRAME, &mut clients);
    let batch = std::mem::take(&mut clients[0].1.0);
    assert!(Messages::new(&batch).any(|it| matches!(it, Ok(Message::Append { entity, .. }) if entity == hovered)));

    stage.world.remove_scene(stage.home).unwrap();
    stage.world.step_with(FRAME, &mut clients);
    assert!(clients[0].1.0.is_empty());
}

#[test]
fn a_step_clicks_a_long_entity_whose_middle_is_out_of_range() {
    let mut stage = Stage::new();
    let entity = stage.add(stage.home, [8.0; 3], &[down(Info { max_distance: Some(3.0), ..Info::default() })]);
    let pillar = Transform { scale: Vec3::new(1.0, 14.0, 1.0), ..Transform::at(Vec3::new(9.5, 7.0, 9.5)) };
    stage.world.scene_mut(stage.home).unwrap().set_transform(entity, &pillar).unwrap();
    stage.world.step(FRAME);
    let kind = StepKind::Click { action: Action::Pointer, at: None, entity: Some(entity.to_bits()), text: None };
    let step = Step { frame: 0, address: "0xa".to_owned(), kind };
    assert_eq!(step.apply(&mut stage.world).unwrap().map(|target| target.entity), Some(entity));
}

#[test]
fn models_past_the_limit_fail_when_preloads_have_used_their_room() {
    let Stage { mut world, home, .. } = Stage::new();
    let assets = (0..4096).map(|n| format!("early/{n}.glb")).collect();
    world.scene_mut(home).unwrap().set(id(512), &AssetLoad { assets }).unwrap();
    world.step(FRAME);
    let scene = world.scene_mut(home).unwrap();
    (512..=65_535).for_each(|number| scene.set_model(id(number), &format!("{number}.glb")).unwrap());
    let is_refused = |&number: &u32| {
        let error = scene.entity(id(number)).unwrap().model_error();
        error.is_some_and(|error| error.to_string().contains("over the limit of 65534 different models"))
    };
    assert!((512..=65_535).filter(is_refused).eq(512 + 65_534 - 4096..=65_535));

    scene.set_model(id(65_535), "512.glb").unwrap();
    assert!(scene.entity(id(65_535)).unwrap().model_error().is_none());
    world.step(FRAME);
}

#[test]
fn only_the_first_entries_of_an_endless_list_count() {
    let mut stage = Stage::new();
    let entity = stage.add(stage.home, [8.0, 1.0, 12.0], &vec![down(Info::default()); 100_000]);
    assert_eq!(stage.target(), Some((stage.home, entity)));
    assert_eq!(input::bindings(stage.world.scene(stage.home).unwrap(), entity).len(), (16 << 10) / 6);
}

#[test]
fn a_deep_ui_is_listed_and_a_cycle_of_parents_is_not() {
    let mut stage = Stage::new();
    let scene = stage.world.scene_mut(stage.home).unwrap();
    let parents = [(512, 513), (513, 512), (514, 0)].into_iter().chain((515..30_000).map(|it| (it, it - 1)));
    for (entity, parent) in parents {
        scene.set(id(entity), &UiTransform { parent: parent as i32, ..Default::default() }).unwrap();
        scene.set(id(entity), &PointerEvents { pointer_events: vec![down(Info::default())] }).unwrap();
    }
    assert!(input::ui_controls(scene).iter().map(|control| control.entity).eq((514..30_000).map(id)));
}

#[test]
fn a_preloaded_model_is_there_at_once_and_only_new_paths_are_told_of() {
    let Stage { mut world, home, .. } = Stage::new();
    let mut load = |paths: Vec<String>| {
        world.scene_mut(home).unwrap().set(id(512), &AssetLoad { assets: paths }).unwrap();
        for _ in 0..2 {
            world.finish_loading();
            world.step(FRAME);
        }
        let told = world.scene(home).unwrap().appended(id(512), AssetLoadLoadingState::ID);
        told.map(|data| AssetLoadLoadingState::read(data).unwrap()).collect::<Vec<_>>()
    };
    load(vec!["l.glb".to_owned()]);
    let told = load(vec!["l.glb".to_owned(), "../x.png".to_owned()]);
    let (loading, finished) = (LoadingState::Loading, LoadingState::Finished);
    let expected =
        [("l.glb", loading), ("l.glb", finished), ("../x.png", loading), ("../x.png", LoadingState::NotFound)];
    assert_eq!(told.iter().map(|it| (&*it.asset, it.current_state())).collect::<Vec<_>>(), expected);
    let told = load((0..5000).map(|n| format!("{n}.png")).collect());
    assert_eq!((&*told[99].asset, told[99].timestamp), ("4095.png", 4 + 2 * 4096));

    load(vec!["l.glb".to_owned()]);
    world.scene_mut(home).unwrap().set_model(id(513), "l.glb").unwrap();
    assert!(world.scene(home).unwrap().entity(id(513)).unwrap().has_loaded_model());
}
