//! The things that the town is made of. Each stands with the middle of its floor at the position that it is given.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_4, PI, TAU};

use metes::glam::{Quat, Vec3};
use metes::{Entity, Primitive, Transform};

use super::builder::Builder;

pub const WHITE: u32 = 0xF4EFE6;
pub const STONE: u32 = 0xD8CBB2;
pub const PAVING: u32 = 0xB9AD98;
pub const TILES: u32 = 0xB5573A;
pub const SLATE: u32 = 0x4A5A70;
pub const WOOD: u32 = 0x7A5536;
pub const GOLD: u32 = 0xF0B840;
pub const TEAL: u32 = 0x2E9C9C;
pub const BRIGHTS: [u32; 6] = [0xE2604E, GOLD, TEAL, 0x4C7FD0, 0xE98FB0, 0x7DBB5A];
pub const CONE: Primitive = Primitive::Cylinder { top: 0.0, bottom: 0.5 };
pub const TUBE: Primitive = Primitive::Cylinder { top: 0.5, bottom: 0.5 };
const GLASS: u32 = 0x34495E;
const LEAVES: [u32; 3] = [0x4E8A3C, 0x6BA344, 0x39703F];

pub fn centred(parent: Entity, position: impl Into<Vec3>, size: [f32; 3]) -> Transform {
    Transform { parent, scale: size.into(), ..Transform::at(position.into()) }
}

pub fn standing(parent: Entity, position: impl Into<Vec3>, size: [f32; 3]) -> Transform {
    centred(parent, position.into() + Vec3::Y * size[1] / 2.0, size)
}

/// So many directions, evenly spread around an axis.
pub fn around(axis: Vec3, count: usize) -> impl Iterator<Item = (usize, Quat)> {
    (0..count).map(move |index| (index, Quat::from_axis_angle(axis, index as f32 * TAU / count as f32)))
}

impl Builder<'_> {
    pub fn group(&mut self, parent: Entity, position: impl Into<Vec3>, rotation: Quat) -> Entity {
        self.pivot(Transform { parent, rotation, ..Transform::at(position.into()) })
    }

    pub fn site(&mut self, [x, z]: [f32; 2], degrees: f32) -> Entity {
        self.group(Entity::ROOT, [x, 0.0, z], Quat::from_rotation_y(degrees.to_radians()))
    }

    pub fn block(&mut self, parent: Entity, position: [f32; 3], size: [f32; 3], color: u32) -> Entity {
        self.solid(Primitive::Box, color, standing(parent, position, size))
    }

    /// A thin floor between two corners. Of two that overlap, the one on the higher `layer` shows.
    pub fn pave(&mut self, [west, south, east, north]: [f32; 4], layer: f32, color: u32) {
        let middle = [west.midpoint(east), 0.0, south.midpoint(north)];
        self.block(Entity::ROOT, middle, [east - west, 0.03 * layer, north - south], color);
    }

    fn rod(&mut self, parent: Entity, [from, to]: [Vec3; 2], width: f32, color: u32) {
        let rotation = Quat::from_rotation_arc(Vec3::Y, (to - from).normalize());
        let size = [width, from.distance(to), width];
        self.shape(Primitive::Box, color, Transform { rotation, ..centred(parent, from.midpoint(to), size) });
    }

    /// A ridge along Z, over walls of this width, height and depth.
    pub fn roof(&mut self, parent: Entity, [width, height, depth]: [f32; 3], [walls, tiles]: [u32; 2]) {
        // A cube on its edge, which the parent's scale flattens. Its lower half is within the walls.
        let scale = [width * FRAC_1_SQRT_2, (0.38 * width).min(height) / FRAC_1_SQRT_2, depth];
        let frame = self.pivot(centred(parent, [0.0, height, 0.0], scale));
        let tilted = self.group(frame, Vec3::ZERO, Quat::from_rotation_z(FRAC_PI_4));
        self.shape(Primitive::Box, walls, centred(tilted, Vec3::ZERO, [1.0, 1.0, 0.995]));
        self.shape(Primitive::Box, tiles, centred(tilted, [-0.03, 0.53, 0.0], [1.18, 0.06, 1.1]));
        self.shape(Primitive::Box, tiles, centred(tilted, [0.53, -0.06, 0.0], [0.06, 1.12, 1.1]));
    }

    /// Its door is in its south wall, before it is turned.
    pub fn house(&mut self, site: Entity, size @ [width, height, depth]: [f32; 3], colors: [u32; 2]) {
        self.block(site, [0.0; 3], size, colors[0]);
        self.roof(site, size, colors);
        self.shape(Primitive::Box, WOOD, standing(site, [0.0, 0.0, -depth / 2.0], [1.2, 2.2, 0.16]));
        for floor in 0..(height / 2.8) as u32 {
            // Each box goes right through the house, and makes a window in two walls.
            for side in [-0.29, 0.29] {
                let y = 1.1 + 2.8 * floor as f32;
                self.shape(Primitive::Box, GLASS, standing(site, [side * width, y, 0.0], [0.9, 1.2, depth + 0.1]));
                self.shape(Primitive::Box, GLASS, standing(site, [0.0, y, side * depth], [width + 0.1, 1.2, 0.9]));
            }
        }
    }

    pub fn trees(&mut self, places: &[[f32; 2]]) {
        for (index, &[x, z]) in places.iter().enumerate() {
            let (size, leaves) = (3.0 + 0.4 * (index % 3) as f32, LEAVES[index % LEAVES.len()]);
            self.solid(TUBE, WOOD, standing(Entity::ROOT, [x, 0.0, z], [0.4, 2.2, 0.4]));
            if index % 2 == 0 {
                self.shape(Primitive::Sphere, leaves, standing(Entity::ROOT, [x, 1.8, z], [size; 3]));
            } else {
                self.shape(CONE, leaves, standing(Entity::ROOT, [x, 1.4, z], [size, size * 1.3, size]));
                self.shape(CONE, leaves, standing(Entity::ROOT, [x, 3.2, z], [size * 0.75, size * 1.2, size * 0.75]));
            }
        }
    }

    pub fn stall(&mut self, site: Entity, color: u32) {
        self.block(site, [0.0; 3], [3.2, 1.0, 1.6], WOOD);
        for stripe in 0..5 {
            let (x, rotation) = (0.76 * (stripe - 2) as f32, Quat::from_rotation_x(-0.3));
            let canvas = Transform { rotation, ..centred(site, [x, 2.6, 0.0], [0.76, 0.06, 2.8]) };
            self.shape(Primitive::Box, if stripe % 2 == 0 { color } else { WHITE }, canvas);
        }
        for x in [-1.5, 1.5] {
            self.shape(Primitive::Box, WOOD, standing(site, [x, 0.0, 0.7], [0.12, 2.8, 0.12]));
            self.shape(Primitive::Box, color, standing(site, [x / 2.0, 1.0, -0.2], [1.0, 0.25, 0.8]));
        }
    }

    pub fn ferris_wheel(&mut self, site: Entity, radius: f32) {
        const CABINS: usize = 12;
        const SPEED: f32 = 9.0;
        let hub = Vec3::Y * (radius + 2.6);
        for [x, z] in [[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]] {
            self.rod(site, [Vec3::new(4.5 * x, 0.2, 2.2 * z), hub.with_z(1.3 * z)], 0.4, TEAL);
        }
        self.rod(site, [hub.with_z(-1.6), hub.with_z(1.6)], 0.9, GOLD);
        let wheel = self.group(site, hub, Quat::IDENTITY);
        self.spin(wheel, Vec3::Z, SPEED);
        for (index, turn) in around(Vec3::Z, CABINS) {
            let (end, next) =
                (turn * Vec3::Y * radius, turn * Quat::from_rotation_z(TAU / CABINS as f32) * Vec3::Y * radius);
            for side in [Vec3::NEG_Z, Vec3::Z] {
                self.rod(wheel, [side, end + side], 0.12, WHITE);
                self.rod(wheel, [end + side, next + side], 0.2, WHITE);
            }
            // It turns back as fast as the wheel turns, and so stays upright.
            let (cabin, color) = (self.group(wheel, end, Quat::IDENTITY), BRIGHTS[index % BRIGHTS.len()]);
            self.spin(cabin, Vec3::NEG_Z, SPEED);
            self.shape(CONE, color, standing(cabin, [0.0, -0.6, 0.0], [1.8, 0.6, 1.8]));
            self.shape(Primitive::Box, WHITE, standing(cabin, [0.0, -1.4, 0.0], [0.12, 0.9, 0.12]));
            self.shape(
                Primitive::Cylinder { top: 0.5, bottom: 0.4 },
                color,
                standing(cabin, [0.0, -2.1, 0.0], [1.7, 0.8, 1.7]),
            );
        }
    }

    pub fn carousel(&mut self, site: Entity) {
        let deck = self.group(site, Vec3::ZERO, Quat::IDENTITY);
        self.spin(deck, Vec3::Y, 24.0);
        self.solid(TUBE, WOOD, standing(deck, [0.0; 3], [8.0, 0.3, 8.0]));
        self.solid(TUBE, GOLD, standing(deck, [0.0; 3], [1.4, 3.6, 1.4]));
        self.shape(TUBE, WHITE, standing(deck, [0.0, 3.4, 0.0], [8.4, 0.5, 8.4]));
        self.shape(CONE, BRIGHTS[0], standing(deck, [0.0, 3.9, 0.0], [8.8, 2.2, 8.8]));
        self.shape(Primitive::Sphere, GOLD, standing(deck, [0.0, 5.9, 0.0], [0.6; 3]));
        for (index, turn) in around(Vec3::Y, BRIGHTS.len()) {
            let pole = self.group(deck, turn * Vec3::X * 3.1, turn);
            self.shape(TUBE, GOLD, standing(pole, [0.0; 3], [0.1, 3.5, 0.1]));
            let horse = self.group(pole, Vec3::Y, Quat::IDENTITY);
            self.shuttle(horse, [[0.0, 0.8, 0.0], [0.0, 1.5, 0.0]], 1.0 + 0.1 * index as f32);
            self.shape(Primitive::Box, BRIGHTS[index], standing(horse, [0.0; 3], [0.45, 0.5, 1.3]));
            self.shape(Primitive::Box, BRIGHTS[index], standing(horse, [0.0, 0.4, -0.65], [0.3, 0.55, 0.5]));
        }
    }

    pub fn windmill(&mut self, site: Entity) {
        self.solid(Primitive::Cylinder { top: 0.32, bottom: 0.5 }, WHITE, standing(site, [0.0; 3], [7.0, 13.0, 7.0]));
        self.shape(CONE, SLATE, standing(site, [0.0, 13.0, 0.0], [5.6, 3.2, 5.6]));
        self.rod(site, [Vec3::Y * 12.2, Vec3::new(0.0, 12.2, -3.9)], 0.5, WOOD);
        let sails = self.group(site, [0.0, 12.2, -3.6], Quat::from_rotation_z(PI / 5.0));
        self.spin(sails, Vec3::Z, 30.0);
        for (_, turn) in around(Vec3::Z, 4) {
            let arm = self.group(sails, Vec3::ZERO, turn);
            self.shape(Primitive::Box, WOOD, standing(arm, [0.0; 3], [0.25, 7.0, 0.25]));
            self.shape(Primitive::Box, STONE, standing(arm, [0.85, 1.6, 0.0], [1.5, 5.4, 0.06]));
        }
    }

    pub fn balloon(&mut self, [x, z]: [f32; 2], height: f32, color: u32) {
        let balloon = self.site([x, z], 0.0);
        self.shuttle(balloon, [[x, height, z], [x, height + 3.0, z]], 6.0);
        self.shape(Primitive::Box, WOOD, standing(balloon, [0.0; 3], [1.2, 0.9, 1.2]));
        self.shape(
            Primitive::Cylinder { top: 0.5, bottom: 0.1 },
            WHITE,
            standing(balloon, [0.0, 1.4, 0.0], [4.6, 2.6, 4.6]),
        );
        self.shape(Primitive::Sphere, color, standing(balloon, [0.0, 2.7, 0.0], [6.0; 3]));
    }
}
