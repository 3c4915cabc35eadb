use metes::glam::DVec3;
use metes::render::{DrawList, Painter, Picture, RenderSettings, Submitter, ValidationLog};
use metes::{Camera, View, World};

use crate::support::settings;

pub const SIDE: usize = 128;
pub const SIZE: [u32; 2] = [SIDE as u32; 2];
pub const BACKGROUND: [u8; 3] = [255, 0, 255];

/// A world and all that draws it.
pub struct Harness {
    pub world: World,
    pub painter: Painter,
    pub list: DrawList,
    pub submitter: Submitter,
    /// It is dropped after the submitter, so it hears of leaks too.
    _silence: Silence,
}

struct Silence(ValidationLog);

impl Drop for Silence {
    fn drop(&mut self) {
        let messages = self.0.take();
        assert!(std::thread::panicking() || messages.is_empty(), "{messages:#?}");
    }
}

impl Harness {
    pub fn new(change: impl FnOnce(&mut RenderSettings)) -> Self {
        let (mut render, log, mut list) = (RenderSettings::default(), ValidationLog::default(), DrawList::default());
        (render.antialias, render.validation, list.sky.plain) = (false, Some(log.clone()), Some([1.0, 0.0, 1.0]));
        change(&mut render);
        let (mut world, submitter) = (World::new(settings(|_| ())), Submitter::new(&render).unwrap());
        world.terrains_mut().set_screen_height(SIZE[1].try_into().unwrap());
        Self { world, painter: Painter::default(), list, submitter, _silence: Silence(log) }
    }

    /// Terrain has the colour of a WGSL expression.
    pub fn shaded(color: &str) -> Self {
        Self::new(|it| it.terrain_shader = Some(format!("fn shade(surface: Surface) -> vec3f {{ return {color}; }}")))
    }

    pub fn shoot(&mut self, view: impl Into<View>) -> Picture {
        let view = view.into();
        self.world.terrains_mut().set_view(view).unwrap();
        self.world.terrains_mut().settle();
        self.painter.paint_settled(&mut self.world, &view, &mut self.list);
        self.develop()
    }

    pub fn develop(&mut self) -> Picture {
        self.submitter.picture(&mut self.list, SIZE).unwrap()
    }
}

pub fn camera(position: impl Into<DVec3>, target: impl Into<DVec3>, up: DVec3) -> Camera {
    Camera { aspect: 1.0, ..Camera::looking_at(position.into(), target.into(), up) }
}

/// The direction in the world of the ray through a pixel's centre.
pub fn ray(camera: &Camera, pixel: usize) -> DVec3 {
    let [x, y] = [pixel % SIDE, pixel / SIDE].map(|along| (along as f64 + 0.5) / SIDE as f64 * 2.0 - 1.0);
    let reach = f64::from(camera.vertical_fov / 2.0).tan();
    camera.rotation.as_dquat() * DVec3::new(x * reach, -y * reach, 1.0).normalize()
}

/// The pixel that shows a point of the world.
pub fn color_at(picture: &Picture, camera: &Camera, point: impl Into<DVec3>) -> [u8; 3] {
    let way = point.into() - camera.position;
    let nearest = (0..SIDE * SIDE).max_by(|&a, &b| ray(camera, a).dot(way).total_cmp(&ray(camera, b).dot(way)));
    picture.pixels[nearest.unwrap()]
}

pub fn count(picture: &Picture, color: [u8; 3]) -> usize {
    picture.pixels.iter().filter(|&&pixel| pixel == color).count()
}
