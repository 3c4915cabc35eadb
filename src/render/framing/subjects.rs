//! Finds the things that a picture of a world should hold.

use glam::DVec3;

use crate::{Aabb, Effect, EntityRef, Parcel, PartSource, Scene, World};

/// Whatever is further than this from its scene's land is left out, or cut off there.
const STRAY_MARGIN: f32 = 16.0;
/// A model with more parts than this is taken as one box.
const MAX_PARTS: usize = 256;
/// With more scenes than this, each is taken as one box.
const MAX_DETAILED_SCENES: usize = 64;
/// A part is a floor if it is no higher than this, and nearly a parcel wide and deep.
const FLOOR_HEIGHT: f32 = 0.5;
const FLOOR_WIDTH: f32 = 0.9 * Parcel::SIZE;
/// The core of a scene is the ball that holds this share of it.
const CORE_SHARE: f64 = 0.7;
/// A thing is left out if its distance from the core's centre is over so many of the core's radii, and these metres.
const FAR_RADII: f64 = 2.0;
const FAR_METRES: f64 = 10.0;

/// A box in the world.
#[derive(Clone, Copy, Debug)]
pub(super) struct Subject {
    min: DVec3,
    max: DVec3,
}

impl Subject {
    pub fn new(scene: &Scene, Aabb { min, max }: Aabb) -> Self {
        Self { min: scene.origin() + min.as_dvec3(), max: scene.origin() + max.as_dvec3() }
    }

    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn centre(self) -> DVec3 {
        self.min.midpoint(self.max)
    }

    /// The length of its diagonal.
    pub fn size(self) -> f64 {
        self.min.distance(self.max)
    }

    pub fn corners(self) -> [DVec3; 8] {
        std::array::from_fn(|n| DVec3::select([n & 1 != 0, n & 2 != 0, n & 4 != 0].into(), self.max, self.min))
    }
}

pub(super) fn of_world(world: &World) -> Vec<Subject> {
    let scenes = world.scenes().map(|(_, scene)| of_scene(scene));
    match world.scenes().count() <= MAX_DETAILED_SCENES {
        true => scenes.flatten().collect(),
        false => scenes.filter_map(|subjects| subjects.into_iter().reduce(Subject::union)).collect(),
    }
}

/// The rectangle around the land, on the ground.
pub(super) fn land_box(scene: &Scene) -> Option<Aabb> {
    scene.land()?.border().map(|[from, to]| Aabb::new(from, to)).reduce(Aabb::union)
}

fn of_scene(scene: &Scene) -> Vec<Subject> {
    let land = land_box(scene);
    let room = match land.zip(scene.land()) {
        Some((ground, land)) => Aabb { max: ground.max.with_y(land.ceiling()), ..ground }.grown(STRAY_MARGIN),
        None => Aabb::default().grown(super::REACH as f32),
    };
    let room = Aabb { min: room.min.with_y(0.0), ..room };
    let shown = scene.entities().filter(|it| it.state_with(Effect::Preview).drawn && !it.follows_an_avatar());
    let boxes = shown.flat_map(visible_boxes).filter(Aabb::is_valid);
    let cut = boxes.map(|it| Aabb { min: it.min.max(room.min), max: it.max.min(room.max) });
    // A box that fills the room is a sky, and has nothing to frame.
    let (floors, things): (Vec<_>, _) =
        cut.filter(|it| it.is_valid() && it.min != it.max && *it != room).partition(is_floor);
    let first = [things, floors, Vec::from_iter(land)].into_iter().find(|boxes| !boxes.is_empty()).unwrap_or_default();
    without_outliers(first.into_iter().map(|aabb| Subject::new(scene, aabb)).collect())
}

fn visible_boxes(entity: EntityRef) -> Vec<Aabb> {
    if entity.model().is_some_and(|model| model.parts().len() > MAX_PARTS) {
        return vec![entity.bounds()];
    }
    let is_collider = |source| matches!(source, PartSource::Collider | PartSource::Model { is_collider: true, .. });
    entity.part_sources().zip(entity.part_boxes()).filter(|it| !is_collider(it.0)).map(|it| it.1).collect()
}

fn is_floor(Aabb { min, max }: &Aabb) -> bool {
    max.y <= FLOOR_HEIGHT && (max.x - min.x).min(max.z - min.z) >= FLOOR_WIDTH
}

/// Each thing counts by its size, so that a building outweighs the props on it.
fn without_outliers(mut subjects: Vec<Subject>) -> Vec<Subject> {
    let centre = DVec3::from_array([0, 1, 2].map(|axis| quantile(&subjects, 0.5, |it| it.centre()[axis])));
    let radius = quantile(&subjects, CORE_SHARE, |it| it.centre().distance(centre) + it.size() / 2.0);
    subjects.retain(|it| centre.clamp(it.min, it.max).distance(centre) <= FAR_RADII * radius + FAR_METRES);
    subjects
}

/// The least value of `key` that at least `share` of the subjects, by size, do not exceed.
fn quantile(subjects: &[Subject], share: f64, key: impl Fn(Subject) -> f64) -> f64 {
    let mut keyed: Vec<_> = subjects.iter().map(|&it| (key(it), it.size())).collect();
    keyed.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut left = share * keyed.iter().map(|(_, size)| size).sum::<f64>();
    let reached = keyed.iter().find(|(_, size)| {
        left -= size;
        left <= 0.0
    });
    reached.map_or(0.0, |&(key, _)| key)
}
