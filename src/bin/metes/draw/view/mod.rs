//! The window, and its events.

mod flight;
mod ground;
mod live;
mod state;

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::Args;
use metes::Settings;
use metes::render::{RenderSettings, Submitter};
use winit::application::ApplicationHandler;
use winit::dpi::PhysicalSize;
use winit::event::{KeyEvent, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::keyboard::{KeyCode, PhysicalKey};
use winit::window::{Window, WindowId};

use self::state::ViewerState;
use super::{DrawFlags, check_validation};
use crate::{FRAME, terminal};

const KEYS: &str = "\
W A S D: fly    Q E: down and up    Shift: faster    drag, or the arrows: look
B: next bounds mode    L: colour the levels of detail    F: freeze the culling    Esc: quit";

const EXAMPLES: &str = "\
Examples:
  metes view my-scene
  metes view --terrain planet --outside clip scenes/";

/// Fly through scenes and terrain in a window. A scene or the terrain reloads when its files change
#[derive(Args)]
#[command(after_help = format!("{KEYS}\n\n{EXAMPLES}"))]
pub struct Viewer {
    #[command(flatten)]
    flags: DrawFlags,
}

struct App<'a> {
    state: ViewerState<'a>,
    size: [u32; 2],
    settings: &'a RenderSettings,
    screen: Option<(Submitter, Arc<Window>)>,
    is_occluded: bool,
    outcome: Result<()>,
}

impl Viewer {
    pub fn run(&self, settings: &Settings) -> Result<ExitCode> {
        let render_settings = self.flags.render_settings();
        // A missing driver is the likelier cause on a machine that also has no display, and is the one to name.
        Submitter::new(&render_settings)?.check_size(self.flags.size)?;
        let events = EventLoop::new().context("could not open a window; `metes render` needs no display")?;
        let state = ViewerState::new(&self.flags, settings)?;
        let (size, settings) = (self.flags.size, &render_settings);
        let mut app = App { state, size, settings, screen: None, is_occluded: false, outcome: Ok(()) };
        events.run_app(&mut app)?;
        app.outcome?;
        check_validation(&render_settings)?;
        Ok(ExitCode::SUCCESS)
    }
}

impl App<'_> {
    fn open(&mut self, events: &ActiveEventLoop) -> Result<()> {
        let attributes =
            Window::default_attributes().with_title("Metes").with_inner_size(PhysicalSize::<u32>::from(self.size));
        let window = Arc::new(events.create_window(attributes).context("could not open a window")?);
        let (submitter, _) = self.screen.insert((Submitter::with_window(self.settings, window.clone())?, window));
        terminal::print(|out| writeln!(out, "Drawing on {}.\n{KEYS}", terminal::Escaped(&submitter.device())))
    }

    fn frame(&mut self, events: &ActiveEventLoop) -> Result<()> {
        let Some((submitter, window)) = &mut self.screen else { return Ok(()) };
        let is_hidden = self.is_occluded || window.is_minimized() == Some(true);
        let mut size: [u32; 2] = if is_hidden { [0, 0] } else { window.inner_size().into() };
        // A window larger than the device can draw gets a smaller picture, stretched.
        while !size.contains(&0) && submitter.check_size(size).is_err() {
            size = size.map(|side| side.div_ceil(2));
        }
        // With nothing presented, nothing else paces the loop.
        events.set_control_flow(if size.contains(&0) { ControlFlow::wait_duration(FRAME) } else { ControlFlow::Poll });
        self.state.frame(submitter, size)?.into_iter().for_each(|title| window.set_title(&title));
        Ok(())
    }

    fn attempt(&mut self, events: &ActiveEventLoop, work: impl FnOnce(&mut Self, &ActiveEventLoop) -> Result<()>) {
        if !events.exiting()
            && let Err(error) = work(self, events)
        {
            self.outcome = Err(error);
            events.exit();
        }
    }
}

impl ApplicationHandler for App<'_> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if self.screen.is_none() {
            self.attempt(events, Self::open);
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        self.state.flight.on_event(&event);
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => events.exit(),
            WindowEvent::Occluded(is_occluded) => self.is_occluded = is_occluded,
            WindowEvent::KeyboardInput {
                event: KeyEvent { physical_key: PhysicalKey::Code(key), state, repeat: false, .. },
                is_synthetic: false,
                ..
            } if state.is_pressed() => match key {
                KeyCode::Escape => events.exit(),
                key => self.state.press(key),
            },
            _ => {}
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        self.attempt(events, Self::frame);
    }

    /// The surface must go before the connection to the display does.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.screen = None;
    }
}
