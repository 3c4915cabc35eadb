//! The window, and its events.

mod controls;
mod flight;
mod ground;
mod guest;
mod live;
mod state;
mod walk;

use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use clap::Args;
use metes::Settings;
use metes::check::FRAME;
use metes::render::{RenderSettings, Submitter};
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::{DeviceEvent, DeviceId, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::window::{Window, WindowId};

use self::controls::Controls;
use self::state::ViewerState;
use super::{DrawFlags, check_validation};
use crate::terminal;

const KEYS: &str = "\
Tab: walk or fly    W A S D: move    Shift: faster    drag, or the arrows: look    click: use    M: mouse look
Walking   Space: jump    Ctrl: slower    E F 1 2 3 4: the scene's keys
Flying    Q E: down and up    F: freeze the culling
C: colliders    T: trigger areas    B: next bounds mode    L: colour the levels of detail    Esc: quit";

const EXAMPLES: &str = "\
Examples:
  metes view my-scene
  metes view my-scene --from spawn --show colliders
  metes view --terrain planet --outside clip scenes/";

/// If the display asks for no frame for this long, the window is taken to be hidden, and the scenes run on unseen.
const REDRAW_TIMEOUT: Duration = Duration::from_millis(200);

/// Walk or fly through scenes in a window, use them, and see their faults. They reload when their files change
#[derive(Args)]
#[command(after_help = format!("{KEYS}\n\n{EXAMPLES}"))]
pub struct Viewer {
    #[command(flatten)]
    flags: DrawFlags,
}

struct App<'a> {
    state: ViewerState<'a>,
    controls: Controls,
    last_frame: Instant,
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
        let mut app = App {
            state,
            controls: Controls::default(),
            last_frame: Instant::now(),
            size,
            settings,
            screen: None,
            is_occluded: false,
            outcome: Ok(()),
        };
        events.run_app(&mut app)?;
        app.outcome?;
        check_validation(&render_settings)?;
        Ok(ExitCode::SUCCESS)
    }
}

impl App<'_> {
    fn open(&mut self, events: &ActiveEventLoop) -> Result<()> {
        let attributes =
            Window::default_attributes().with_title("Metes").with_inner_size(LogicalSize::<u32>::from(self.size));
        let window = Arc::new(events.create_window(attributes).context("could not open a window")?);
        let (submitter, _) = self.screen.insert((Submitter::with_window(self.settings, window.clone())?, window));
        terminal::print(|out| writeln!(out, "Drawing on {}.\n{KEYS}", terminal::Escaped(&submitter.device())))
    }

    fn frame(&mut self, is_seen: bool) -> Result<()> {
        let Some((submitter, window)) = &mut self.screen else { return Ok(()) };
        let mut size: [u32; 2] = if is_seen { window.inner_size().into() } else { [0, 0] };
        // A window larger than the device can draw gets a smaller picture, stretched.
        while !size.contains(&0) && submitter.check_size(size).is_err() {
            size = size.map(|side| side.div_ceil(2));
        }
        self.controls.follow(window);
        self.state.update(&mut self.controls, size)?;
        if !size.contains(&0) {
            window.pre_present_notify();
        }
        if let Some(title) = self.state.draw(submitter, size)? {
            window.set_title(&title);
        }
        self.last_frame = Instant::now();
        Ok(())
    }

    fn is_hidden(&self) -> bool {
        let has_no_area = |window: &Window| <[u32; 2]>::from(window.inner_size()).contains(&0);
        self.is_occluded || self.screen.iter().any(|(_, it)| it.is_minimized() == Some(true) || has_no_area(it))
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
        self.controls.on_event(&event);
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => events.exit(),
            WindowEvent::Occluded(is_occluded) => self.is_occluded = is_occluded,
            WindowEvent::RedrawRequested => self.attempt(events, |app, _| app.frame(!app.is_hidden())),
            _ if self.controls.wants_to_quit => events.exit(),
            _ => {}
        }
    }

    fn device_event(&mut self, _: &ActiveEventLoop, _: DeviceId, event: DeviceEvent) {
        if let DeviceEvent::MouseMotion { delta } = event {
            self.controls.on_mouse_motion(delta.into());
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        let is_hidden = self.is_hidden();
        if self.last_frame.elapsed() >= if is_hidden { FRAME } else { REDRAW_TIMEOUT } {
            self.attempt(events, |app, _| app.frame(false));
        }
        if let Some((_, window)) = self.screen.as_ref().filter(|_| !is_hidden) {
            window.request_redraw();
        }
        events.set_control_flow(ControlFlow::wait_duration(FRAME));
    }

    /// The surface must go before the connection to the display does.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.screen = None;
    }
}
