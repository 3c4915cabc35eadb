//! A terrain shader of your own, with values for each draw. Give it a PNG file to write.

use std::error::Error;

use metes::glam::DVec3;
use metes::render::{DrawList, Painter, RenderSettings, Submitter};
use metes::{Camera, Settings, TerrainSettings, World};

const SIZE: [u32; 2] = [960, 540];

fn main() -> Result<(), Box<dyn Error>> {
    let mut settings = RenderSettings::default();
    settings.terrain_shader = Some(include_str!("contours.wgsl").to_owned());
    let mut submitter = Submitter::new(&settings)?;

    let mut world = World::new(Settings::default());
    let camera = Camera::looking_at(DVec3::new(0.0, 6000.0, 4000.0), DVec3::new(0.0, 0.0, 16_000.0), DVec3::Y);
    world.terrains_mut().add(TerrainSettings::planet())?;
    world.terrains_mut().set_view(camera)?;
    world.terrains_mut().settle();

    let mut list = DrawList::default();
    Painter::default().paint(&mut world, &camera.into(), &mut list);
    for (patch, node) in list.patches.iter_mut().zip(world.terrains().draws()) {
        patch.values = if (node.key.x + node.key.y) % 2 == 0 { [0.8, 0.7, 0.5, 0.0] } else { [0.5, 0.65, 0.45, 0.0] };
    }
    let picture = submitter.picture(&mut list, SIZE)?;

    let stats = submitter.stats();
    println!("{} nodes in {} draw call, on {}", stats.patches, stats.terrain_draw_calls, submitter.device());
    if let Some(path) = std::env::args_os().nth(1) {
        image::save_buffer(path, picture.pixels.as_flattened(), SIZE[0], SIZE[1], image::ColorType::Rgb8)?;
    }
    Ok(())
}
