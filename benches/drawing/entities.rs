//! The CPU's time to paint and record a frame of a generated world, with all its scenes in view.

use std::sync::Arc;
use std::time::{Duration, Instant};

use cpu_time::ProcessTime;
use metes::glam::DVec3;
use metes::render::{DrawList, Painter, RenderSettings, ResourceChange, Submitter};
use metes::stress::workload::{District, Workload};
use metes::{Camera, Settings, World};
use metes_testkit::counting_allocator::bytes_held;

const FRAMES: u32 = 9;
const FRAME: Duration = Duration::from_millis(16);

/// How work is timed.
#[derive(Clone, Copy, Debug)]
enum Timer {
    Clock,
    /// The sum over all threads.
    Processor,
}

impl Timer {
    fn time(self, work: impl FnOnce()) -> Duration {
        // A thread's time is counted exactly only once it has stopped, so the others are given time to.
        let processor = || {
            std::thread::sleep(Duration::from_millis(5));
            ProcessTime::now()
        };
        match self {
            Self::Clock => {
                let start = Instant::now();
                work();
                start.elapsed()
            }
            Self::Processor => {
                let start = processor();
                work();
                processor().duration_since(start)
            }
        }
    }
}

struct Drawing {
    painter: Painter,
    list: DrawList,
    submitter: Submitter,
}

impl Drawing {
    /// Gives the time to paint, and the time to record. One thread records and never waits, so the clock times that.
    fn draw(&mut self, world: &mut World, frame: u32, timer: Timer) -> [Duration; 2] {
        // The scenes are in rows along X, and the camera flies toward their west end.
        let eye = DVec3::new(-1500.0 + 5.0 * f64::from(frame), 300.0, 600.0);
        let view = Camera::looking_at(eye, eye.with_y(0.0) + DVec3::X * 3000.0, DVec3::Y).into();
        let painting = timer.time(|| match frame {
            0 => self.painter.paint_settled(world, &view, &mut self.list),
            _ => self.painter.paint(world, &view, &mut self.list),
        });
        // A software driver would take seconds over the triangles. Meshes with none cost the CPU as much to record.
        for change in &mut self.list.changes {
            if let ResourceChange::Blob(_, blob) | ResourceChange::UrgentBlob(_, blob) = change {
                *blob = Arc::new(vec![0_u32]);
            }
        }
        // A picture waits for the GPU, so a driver that draws on the CPU does not disturb the next frame.
        self.submitter.picture(&mut self.list, [16, 9]).unwrap();
        [painting, self.submitter.stats().recording]
    }
}

pub fn run(name: &str, districts: &[District]) {
    let settings = Settings::default();
    let (jobs, mut world) = (settings.jobs.clone(), World::new(settings));
    let workload = Workload::of(&mut world, districts).unwrap();
    let entities: usize = districts.iter().map(|district| district.entities).sum();
    world.finish_loading();
    (0..2).for_each(|_| world.step(FRAME));
    let submitter = Submitter::new(&RenderSettings::default()).unwrap();
    let mut drawing = Drawing { painter: Painter::default(), list: DrawList::default(), submitter };
    drawing.submitter.picture(&mut drawing.list, [16, 9]).unwrap();
    let before = [bytes_held(), drawing.submitter.stats().memory as usize];
    let first: Duration = drawing.draw(&mut world, 0, Timer::Clock).iter().sum();
    let stats = drawing.submitter.stats();
    println!(
        "{name}: {} instances in {} draw calls; the first frame takes {first:.0?}",
        stats.instances, stats.draw_calls
    );

    let cases = [0.0, 0.1].into_iter().flat_map(|moving| [(moving, Timer::Clock), (moving, Timer::Processor)]);
    for ((moving, timer), first_frame) in cases.zip((1..).step_by(FRAMES as usize)) {
        let mut times = [const { Vec::new() }; 4];
        jobs.install(|| {
            for frame in first_frame..first_frame + FRAMES {
                workload.nudge(&mut world, moving, frame);
                let step = timer.time(|| world.step(FRAME));
                let [painting, recording] = drawing.draw(&mut world, frame, timer);
                times
                    .iter_mut()
                    .zip([step, painting, recording, painting + recording])
                    .for_each(|(list, time)| list.push(time));
            }
        });
        let [step, painting, recording, both] =
            times.map(|mut times| *times.select_nth_unstable(FRAMES as usize / 2).1);
        let [heap, buffers] =
            [bytes_held() - before[0], drawing.submitter.stats().memory as usize - before[1]].map(|it| it / entities);
        let timer = format!("{timer:?}").to_lowercase();
        print!(
            "  {:3}% moved, {timer:>9} time: {painting:8.2?} to paint and {recording:8.2?} to record",
            moving * 100.0
        );
        if moving > 0.0 {
            print!(", {:.2} times the step's {step:.2?}", both.div_duration_f64(step));
        }
        println!("; {heap} bytes an entity on the heap and {buffers} in buffers");
    }
}
