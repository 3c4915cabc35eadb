//! What each field of an Animator does.

use std::time::Duration;

use metes::components::{Animator, Component, PbAnimationState as State};
use metes::glam::Vec3;
use metes::{Message, Messages};

use crate::stage_of;
use crate::support::animated_models::{animator, playing, sliding_cube};
use crate::support::{Stage, id};

/// "up" raises the cube by a metre in a second, and "north" moves it by 4 m in two.
struct Cube(Stage);

impl Cube {
    fn new(states: Option<Vec<State>>) -> Self {
        let model =
            sliding_cube(&[("up", 1.0, &[[0.0; 3], [0.0, 1.0, 0.0]]), ("north", 2.0, &[[0.0; 3], [0.0, 0.0, 4.0]])]);
        let mut cube = Self(stage_of(&model));
        states.into_iter().for_each(|states| cube.0.edit().set(id(512), &animator(states)).unwrap());
        cube.0.step();
        cube
    }

    /// Puts the Animator, and runs a step that takes no time.
    fn put(&mut self, states: impl IntoIterator<Item = State>) -> &mut Self {
        self.0.edit().set(id(512), &animator(states)).unwrap();
        self.0.world.step(Duration::ZERO);
        self
    }

    #[track_caller]
    fn is_after(&mut self, seconds: f32, up: f32, north: f32) -> &mut Self {
        self.0.world.step(Duration::from_secs_f32(seconds));
        let found = self.0.entity(512).bounds().min - Vec3::new(7.5, 0.5, 7.5);
        assert!(found.abs_diff_eq(Vec3::new(0.0, up, north), 1e-4), "it is at {found}");
        self
    }

    fn written_back(&mut self) -> Vec<Animator> {
        let batch = self.0.collect();
        let animator = |message| match message {
            Ok(Message::Put { component: Animator::ID, data, .. }) => Animator::read(data).ok(),
            _ => None,
        };
        Messages::new(&batch).filter_map(animator).collect()
    }
}

fn stopped(clip: &str) -> State {
    State { playing: None, ..playing(clip) }
}

fn once(clip: &str) -> State {
    State { r#loop: Some(false), ..playing(clip) }
}

fn reset(state: State) -> State {
    State { should_reset: Some(true), ..state }
}

#[test]
fn with_no_animator_the_first_clip_loops() {
    Cube::new(None).is_after(0.25, 0.25, 0.0).is_after(1.25, 0.5, 0.0);
}

#[test]
fn an_animator_stops_the_clips_that_it_does_not_play_and_skips_unknown_names() {
    Cube::new(Some(vec![stopped("up")])).is_after(0.5, 0.0, 0.0);
    let mut cube = Cube::new(None);
    cube.is_after(0.25, 0.25, 0.0).put([playing("UP"), playing("north")]).is_after(0.5, 0.0, 1.0);
    assert!(cube.0.entity(512).unknown_clips().eq(["UP"]));
    assert!(cube.0.entity(512).played_clips().eq([0, 1]) && cube.0.entity(512).playing_clips().eq([1]));
    cube.put([playing("up")]).is_after(0.1, 0.1, 0.0);
}

#[test]
fn a_paused_clip_keeps_its_time_and_its_pose_until_another_plays() {
    let mut cube = Cube::new(Some(vec![playing("up")]));
    cube.is_after(0.25, 0.25, 0.0).put([stopped("up")]).is_after(0.5, 0.25, 0.0);
    cube.put([stopped("up"), playing("north")]).is_after(0.5, 0.0, 1.0);
    cube.put([playing("up"), stopped("north")]).is_after(0.5, 0.75, 0.0);
}

#[test]
fn a_put_in_every_frame_costs_a_clip_no_time() {
    let mut cube = Cube::new(Some(vec![playing("up")]));
    for frame in 1..5 {
        cube.0.edit().set(id(512), &animator([playing("up")])).unwrap();
        cube.is_after(0.1, frame as f32 / 10.0, 0.0);
    }
}

#[test]
fn should_reset_rewinds_on_every_put_and_shows_the_first_frame_of_a_stopped_clip() {
    let mut cube = Cube::new(Some(vec![reset(playing("up"))]));
    cube.is_after(0.5, 0.5, 0.0).put([reset(playing("up")), stopped("north")]).is_after(0.25, 0.25, 0.0);
    cube.put([reset(stopped("up"))]).is_after(0.25, 0.0, 0.0);
    assert!(
        Cube::new(Some(vec![stopped("up"), reset(stopped("north"))])).0.entity(512).layers().map(|it| it.clip).eq([1])
    );
}

#[test]
fn each_clip_has_its_own_speed() {
    let at = |speed| State { speed: Some(speed), ..playing("up") };
    let mut cube = Cube::new(Some(vec![at(-0.5)]));
    cube.is_after(0.0, 1.0, 0.0).is_after(0.5, 0.75, 0.0).is_after(2.0, 0.75, 0.0);
    cube.put([at(0.0)]).is_after(1.3, 0.75, 0.0).put([at(f32::NAN)]).is_after(1.3, 0.75, 0.0);
    cube.put([at(2.0)]).is_after(0.25, 0.25, 0.0);
}

#[test]
fn weights_blend_with_each_other_and_under_1_with_the_rest_pose() {
    let by = |weight, clip| State { weight: Some(weight), ..playing(clip) };
    let mut cube = Cube::new(Some(vec![by(3.0, "up"), by(1.0, "north")]));
    cube.is_after(0.5, 0.375, 0.25).put([by(0.5, "up"), by(f32::NAN, "north")]).is_after(0.0, 0.25, 0.0);
}

#[test]
fn a_clip_that_does_not_loop_holds_its_end_and_the_scene_hears_of_it_once() {
    let mut cube = Cube::new(Some(vec![reset(once("up")), playing("absent")]));
    assert_eq!(cube.is_after(0.9, 0.9, 0.0).written_back(), []);
    let ended = animator([State { playing: Some(false), ..reset(once("up")) }, playing("absent")]);
    assert_eq!(cube.is_after(0.1, 1.0, 0.0).written_back(), std::slice::from_ref(&ended));
    assert_eq!(cube.0.entity(512).get(), Some(ended));
    assert_eq!(cube.is_after(5.0, 1.0, 0.0).written_back(), []);
    cube.put([once("up")]).is_after(0.25, 0.25, 0.0);
    assert_eq!(cube.is_after(9.0, 1.0, 0.0).written_back().len(), 1);
}

#[test]
fn deleting_the_animator_stops_at_the_first_frame() {
    let mut cube = Cube::new(Some(vec![playing("north")]));
    cube.is_after(0.5, 0.0, 1.0).0.edit().set_component(id(512), Animator::ID, None).unwrap();
    cube.is_after(0.5, 0.0, 0.0).is_after(0.25, 0.0, 0.0);
}
