//! The viewer's frame, its modes and its figures.

use std::time::{Duration, Instant};

use anyhow::Result;
use metes::check::truncate;
use metes::components::PointerEventType;
use metes::glam::Vec3;
use metes::input::{self, Action, Target};
use metes::render::framing::{self, Framing};
use metes::render::{DrawList, Outside, Painter, Pen, Submitter};
use metes::{Camera, Settings, View};
use winit::keyboard::KeyCode;

use super::controls::{Button, Controls, key_name};
use super::guest::Guest;
use super::live::Live;
use crate::draw::camera::Home;
use crate::draw::{DrawFlags, Shown, begin_overlay, set_view};
use crate::terminal::Escaped;

/// The length of each arm, a metre ahead.
const CROSSHAIR: f32 = 0.012;
/// After a stall the world goes on from where it was.
const LONGEST_STEP: Duration = Duration::from_millis(250);
const TITLE_INTERVAL: Duration = Duration::from_millis(500);

pub struct ViewerState<'a> {
    guest: Guest,
    flags: &'a DrawFlags,
    live: Live,
    view: View,
    painter: Painter,
    shown: Vec<Shown>,
    /// What a click would reach.
    target: Option<Target>,
    list: DrawList,
    last_frame: Instant,
    times: Times,
}

/// Sums since the title was last set.
#[derive(Default)]
struct Times {
    frames: u32,
    whole: Duration,
    world: Duration,
    drawing: Duration,
}

impl<'a> ViewerState<'a> {
    pub fn new(flags: &'a DrawFlags, settings: &Settings) -> Result<Self> {
        let mut live = Live::new(flags, settings)?;
        let (lens, home) = (flags.view(Camera::default(), flags.size).camera, live.home());
        // No code has run yet, so a view from a distance takes in the land too.
        let framing = Framing::new(live.world());
        let framing = if flags.camera.is_from_spawn() { framing } else { framing.with_land() };
        let view = flags.view(flags.camera.place(live.world(), &framing, &lens, home.as_ref())?, flags.size);
        let spawn = home.and_then(|home| home.spawn_camera(&Framing::new(live.world()), live.world(), &lens, None));
        let guest = Guest::new(&mut live, view.camera.pose(), spawn.map(|it| it.pose()), flags.camera.is_from_spawn())?;
        set_view(live.world_mut(), view, flags.size)?;
        live.world_mut().terrains_mut().settle();
        let (painter, shown, (list, times, target)) = (flags.painter(), flags.show.clone(), Default::default());
        Ok(Self { guest, flags, live, view, painter, shown, target, list, last_frame: Instant::now(), times })
    }

    /// Takes in what the player did since the last frame, and runs the world.
    pub fn update(&mut self, controls: &mut Controls, size: [u32; 2]) -> Result<()> {
        let started = Instant::now();
        let whole = started - std::mem::replace(&mut self.last_frame, started);
        let dt = whole.min(LONGEST_STEP);
        self.guest.advance(&mut self.live, controls, dt.as_secs_f64())?;
        self.aim(size)?;
        self.give_input(controls)?;
        self.live.frame(dt)?;
        self.guest.follow_scenes(&self.live);
        self.aim(size)?;

        let input = self.live.world_mut().input();
        (self.target, controls.is_locked) = (input.target(), input.is_locked());
        self.times.frames += 1;
        self.times.whole += whole;
        self.times.world += started.elapsed();
        Ok(())
    }

    /// Draws a frame, and gives a new title for the window when one is due.
    pub fn draw(&mut self, submitter: &mut Submitter, size: [u32; 2]) -> Result<Option<String>> {
        let started = Instant::now();
        begin_overlay(&mut self.painter.overlay, &self.shown, self.live.world(), &self.view, size);
        self.mark_pointer();
        self.painter.paint(self.live.world_mut(), &self.view, &mut self.list);
        let painting = started.elapsed();
        self.painter.take_notes().into_iter().for_each(|(scene, note)| self.live.print(scene, &note));
        submitter.submit(&mut self.list, size)?;
        self.times.drawing += painting + submitter.stats().recording;
        Ok((self.times.whole >= TITLE_INTERVAL).then(|| self.title(submitter, size)))
    }

    fn aim(&mut self, size: [u32; 2]) -> Result<()> {
        self.view =
            View { cull_from: self.view.cull_from, ..self.flags.view(self.guest.camera(self.live.world()), size) };
        set_view(self.live.world_mut(), self.view, size)
    }

    fn give_input(&mut self, controls: &mut Controls) -> Result<()> {
        let mut input = self.live.world_mut().input();
        input.set_locked(controls.is_locked);
        input.set_pointer(controls.pointer(&self.view.camera));
        let (cursor, moved) = controls.take_cursor();
        input.move_cursor(cursor, moved);
        for (button, is_down) in controls.take_buttons() {
            let action = button.action().filter(|&it| it == Action::Pointer || self.guest.is_walking() || !is_down);
            match (action, button) {
                (Some(action), _) if is_down => _ = self.live.world_mut().input().press(action),
                (Some(action), _) => _ = self.live.world_mut().input().release(action),
                (None, Button::Key(key)) if is_down => self.press(key)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn press(&mut self, key: KeyCode) -> Result<()> {
        let mut toggle = |what| match self.shown.contains(&what) {
            true => self.shown.retain(|&it| it != what),
            false => self.shown.push(what),
        };
        match key {
            KeyCode::Tab => self.guest.toggle_walking(&mut self.live)?,
            KeyCode::KeyC => toggle(Shown::Colliders),
            KeyCode::KeyT => toggle(Shown::Triggers),
            KeyCode::KeyB => {
                self.painter.outside = match self.painter.outside {
                    Outside::Hide => Outside::Wireframe,
                    Outside::Wireframe => Outside::Clip,
                    Outside::Clip => Outside::Hide,
                }
            }
            KeyCode::KeyL => self.list.show_levels ^= true,
            KeyCode::KeyF => self.view.cull_from = self.view.cull_from.xor(Some(self.view.camera)),
            _ => {}
        }
        Ok(())
    }

    /// Frames what a click would reach, and shows where a locked pointer is.
    fn mark_pointer(&mut self) {
        let (overlay, Camera { position, rotation, .. }) = (&mut self.painter.overlay, self.view.camera);
        if let Some(target) = self.target
            && let Ok(scene) = self.live.world().scene(target.scene)
            && let Some(entity) = scene.entity(target.entity)
        {
            overlay.add_box(scene.origin(), entity.bounds(), Pen::TARGET);
        }
        if self.live.world_mut().input().is_locked() {
            for arm in [Vec3::X, Vec3::Y].map(|axis| axis * CROSSHAIR) {
                let ends = [Vec3::Z - arm, Vec3::Z + arm].map(|end| position + (rotation * end).as_dvec3());
                overlay.add_line(ends, Pen::TARGET);
            }
        }
    }

    /// Such as `E: Open, click: Knock`.
    fn hover_text(&self) -> Option<String> {
        let target = self.target?;
        let bindings = input::bindings(self.live.world().scene(target.scene).ok()?, target.entity);
        let presses =
            bindings.iter().filter(|it| matches!(it.event, PointerEventType::PetDown | PointerEventType::PetUp));
        let texts = presses.map(|it| format!("{}: {}", key_name(it.action), it.text.as_deref().unwrap_or("Interact")));
        Some(Escaped(&truncate(&texts.collect::<Vec<_>>().join(", "), 80)).to_string()).filter(|it| !it.is_empty())
    }

    fn title(&mut self, submitter: &Submitter, [width, height]: [u32; 2]) -> String {
        let (Times { frames, whole, world, drawing }, stats) = (std::mem::take(&mut self.times), submitter.stats());
        let [whole, world, drawing] = [whole, world, drawing].map(|sum| 1000.0 * (sum / frames).as_secs_f64());
        let (hover, faults) = (self.hover_text().map_or(String::new(), |text| text + " | "), self.live.fault_count());
        let world_now = self.live.world();
        let local = self.live.guest().position - Home::origin(self.live.home().as_ref(), world_now);
        let mode = match self.guest.is_walking() {
            true => format!("walking at {:.1}, {:.1}, {:.1}", local.x, local.y, local.z),
            false => "flying".to_owned(),
        };
        format!(
            "Metes | {hover}{mode} | faults: {faults} | {whole:.1} ms (world {world:.2}, recording {drawing:.2}) | {width}x{height} | \
             {} calls, {} nodes, {} instances, {} MiB | {:.0} m up | outside: {:?}{}{}",
            stats.draw_calls,
            stats.patches,
            stats.instances,
            stats.memory >> 20,
            framing::altitude(world_now, self.view.camera.position),
            self.painter.outside,
            if self.list.show_levels { " | levels" } else { "" },
            if self.view.cull_from.is_some() { " | culling frozen" } else { "" },
        )
    }
}
