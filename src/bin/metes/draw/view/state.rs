//! The viewer's frame, its modes and its figures.

use std::time::{Duration, Instant};

use anyhow::Result;
use metes::render::{DrawList, Outside, Painter, Submitter};
use metes::{Settings, View};
use winit::keyboard::KeyCode;

use super::flight::Flight;
use super::live::Live;
use crate::draw::{DrawFlags, framing, set_view};

/// After a stall the world goes on from where it was.
const LONGEST_STEP: Duration = Duration::from_millis(250);
const TITLE_INTERVAL: Duration = Duration::from_millis(500);

pub struct ViewerState<'a> {
    pub flight: Flight,
    flags: &'a DrawFlags,
    live: Live,
    view: View,
    painter: Painter,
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
        let view = flags.first_view(live.world())?;
        set_view(live.world_mut(), view, flags.size)?;
        live.world_mut().terrains_mut().settle();
        let (flight, (list, times)) = (Flight::new(view.camera.pose(), live.world()), Default::default());
        Ok(Self { flight, flags, live, view, painter: flags.painter(), list, last_frame: Instant::now(), times })
    }

    pub fn press(&mut self, key: KeyCode) {
        match key {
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
    }

    /// Draws a frame, and gives a new title for the window when one is due.
    pub fn frame(&mut self, submitter: &mut Submitter, size: [u32; 2]) -> Result<Option<String>> {
        let started = Instant::now();
        let whole = started - std::mem::replace(&mut self.last_frame, started);
        let dt = whole.min(LONGEST_STEP);
        let camera = self.flight.advance(self.live.world(), dt.as_secs_f64());
        self.view = View { cull_from: self.view.cull_from, ..self.flags.view(camera, size) };
        set_view(self.live.world_mut(), self.view, size)?;
        if let Some(pose) = self.live.frame(&camera, dt)? {
            self.flight.set_pose(pose, self.live.world());
        }

        let stepped = Instant::now();
        self.painter.paint(self.live.world_mut(), &self.view, &mut self.list);
        let painting = stepped.elapsed();
        self.painter.take_notes().into_iter().for_each(|(scene, note)| self.live.print(scene, &note));
        submitter.submit(&mut self.list, size)?;

        self.times.frames += 1;
        self.times.whole += whole;
        self.times.world += stepped - started;
        self.times.drawing += painting + submitter.stats().recording;
        Ok((self.times.whole >= TITLE_INTERVAL).then(|| self.title(submitter, size)))
    }

    fn title(&mut self, submitter: &Submitter, [width, height]: [u32; 2]) -> String {
        let (Times { frames, whole, world, drawing }, stats) = (std::mem::take(&mut self.times), submitter.stats());
        let [whole, world, drawing] = [whole, world, drawing].map(|sum| 1000.0 * (sum / frames).as_secs_f64());
        format!(
            "Metes | {whole:.1} ms (world {world:.2}, recording {drawing:.2}) | {width}x{height} | \
             {} calls, {} nodes, {} instances, {} MiB | {:.0} m up | outside: {:?}{}{}",
            stats.draw_calls,
            stats.patches,
            stats.instances,
            stats.memory >> 20,
            framing::altitude(self.live.world(), self.view.camera.position),
            self.painter.outside,
            if self.list.show_levels { " | levels" } else { "" },
            if self.view.cull_from.is_some() { " | culling frozen" } else { "" },
        )
    }
}
