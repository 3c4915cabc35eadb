//! The CPU's time to record 2,000 terrain nodes: by multi-draw, and by a bind and a draw for each.

use std::time::Duration;

use metes::glam::DVec3;
use metes::render::{DrawList, Painter, RenderSettings, Submitter};
use metes::{Camera, Settings, TerrainSettings, View, World};

const NODES: usize = 2000;
const FRAMES: usize = 41;

fn scene(multi_draw: bool) -> (Submitter, DrawList) {
    let (mut world, mut planet) = (World::new(Settings::default()), TerrainSettings::planet());
    (planet.detail, planet.memory_mib) = (3.0, 512);
    let camera = Camera::looking_at(DVec3::Y * 20.0, DVec3::new(0.0, 20.0, 1.0), DVec3::Y);
    let view = View { horizon_culling: false, frustum_culling: false, ..camera.into() };
    world.terrains_mut().add(planet).unwrap();
    world.terrains_mut().set_view(view).unwrap();
    world.terrains_mut().settle();
    let (mut list, mut settings) = (DrawList::default(), RenderSettings::default());
    Painter::default().paint(&mut world, &view, &mut list);
    list.patches.truncate(NODES);
    settings.multi_draw = multi_draw;
    (Submitter::new(&settings).unwrap(), list)
}

pub fn run() {
    let mut ways = [false, true].map(|multi_draw| (scene(multi_draw), Vec::<Duration>::new()));
    for _ in 0..FRAMES {
        for ((submitter, list), times) in &mut ways {
            // A picture waits for the GPU, so a driver that draws on the CPU does not disturb the next recording.
            submitter.picture(list, [64, 36]).unwrap();
            assert_eq!(submitter.stats().patches, NODES);
            times.push(submitter.stats().recording);
        }
    }
    println!("Recording {NODES} nodes on {}:", ways[0].0.0.device());
    let [apart, together] = ways.map(|((submitter, _), mut times)| {
        times.sort_unstable();
        println!("  {:5} draw calls {:10.1?}", submitter.stats().terrain_draw_calls, times[FRAMES / 2]);
        times[FRAMES / 2]
    });
    println!("  multi-draw takes {:.3} of the time", together.div_duration_f64(apart));
}
