//! Lines that are drawn with the world, to show what has no picture of its own.

mod colliders;
mod creases;
mod fault;

use std::f32::consts::TAU;

use glam::{Affine3A, DVec3, Mat3A, Vec3, Vec3A};

use self::creases::CreaseCache;
use crate::{Aabb, Camera};

/// Lines are cut off this far ahead of the camera, and those on top are drawn at that depth.
const NEAR: f32 = 0.08;
/// A line is drawn so many of its widths nearer than it is, so that a surface under it does not hide it.
const DEPTH_BIAS: f32 = 2.0;
/// A line is drawn in pieces whose far end is at most this many times as deep as the near one, to keep its width even.
const MAX_DEPTH_RATIO: f32 = 1.6;
/// The most pieces in a frame. A long line that passes the camera takes many.
const MAX_PIECES: usize = 1 << 18;
const CIRCLE_SEGMENTS: usize = 24;

/// Lines in the world, for [`Painter::overlay`](super::Painter::overlay). They stay until you clear them.
#[derive(Debug)]
pub struct Overlay {
    /// The width of a line, as a share of the picture's height: 1/480 at first.
    pub line_width: f32,
    lines: Vec<([DVec3; 2], Pen)>,
    creases: CreaseCache,
}

/// How a line is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pen {
    /// Its linear colour.
    pub color: [f32; 3],
    /// It multiplies [`Overlay::line_width`].
    pub weight: f32,
    /// Whether it shows through what is in front of it.
    pub is_on_top: bool,
}

impl Pen {
    /// Green: a collider that stops players.
    pub const COLLIDER: Self = Self { color: [0.05, 1.0, 0.25], weight: 1.0, is_on_top: false };
    /// Cyan: a collider that players pass through, such as one that only takes clicks.
    pub const SENSOR: Self = Self { color: [0.0, 0.75, 1.0], weight: 1.0, is_on_top: false };
    /// Magenta: a trigger area.
    pub const TRIGGER: Self = Self { color: [1.0, 0.1, 1.0], weight: 1.0, is_on_top: true };
    /// Bold red: a part at fault.
    pub const FAULT: Self = Self { color: [1.0, 0.0, 0.0], weight: 2.5, is_on_top: true };
    /// Yellow: a border or a ceiling.
    pub const BORDER: Self = Self { color: [1.0, 0.85, 0.1], weight: 1.0, is_on_top: false };
    /// White: what the player points at.
    pub const TARGET: Self = Self { color: [1.0; 3], weight: 1.0, is_on_top: true };
}

impl Default for Overlay {
    fn default() -> Self {
        Self { line_width: 1.0 / 480.0, lines: Vec::new(), creases: CreaseCache::default() }
    }
}

impl Overlay {
    /// The most lines that it holds. Any more are left out.
    pub const MAX_LINES: usize = 1 << 17;

    /// Removes every line.
    pub fn clear(&mut self) {
        self.lines.clear();
        self.creases.drop_unused();
    }

    /// The ends of each line, in the world, and its pen.
    pub fn lines(&self) -> &[([DVec3; 2], Pen)] {
        &self.lines
    }

    /// Adds a line between two points in the world, unless either is not finite.
    pub fn add_line(&mut self, ends: [DVec3; 2], pen: Pen) {
        if self.lines.len() < Self::MAX_LINES && ends.iter().all(|end| end.is_finite()) {
            self.lines.push((ends, pen));
        }
    }

    /// Adds the edges of a box that is in the coordinates of a scene with this origin.
    pub fn add_box(&mut self, origin: DVec3, Aabb { min, max }: Aabb, pen: Pen) {
        let matrix = Affine3A::from_translation(min.midpoint(max)) * Affine3A::from_scale(max - min);
        self.sketch(origin, matrix, pen).cube();
    }

    fn sketch(&mut self, origin: DVec3, matrix: Affine3A, pen: Pen) -> Sketch<'_> {
        Sketch { overlay: self, origin, matrix, pen }
    }

    /// Gives each piece of a line as a matrix for the metre cube, relative to the camera, and its colour.
    pub(super) fn for_each_box(&self, camera: &Camera, mut visit: impl FnMut(Affine3A, [f32; 3])) {
        let (forward, width) = (camera.rotation * Vec3A::Z, 2.0 * self.line_width * (camera.vertical_fov / 2.0).tan());
        let mut pieces = 0..MAX_PIECES;
        for &(ends, pen) in &self.lines {
            let mut ends = ends.map(|end| (end - camera.position).as_vec3a());
            ends.sort_by(|a, b| a.dot(forward).total_cmp(&b.dot(forward)));
            let [near, far] = ends.map(|end| end.dot(forward));
            if far <= NEAR || !(far - near).is_finite() {
                continue;
            }
            let at = |depth: f32| ends[0].lerp(ends[1], (depth - near) / (far - near));
            let (mut from, mut depth) = if near < NEAR { (at(NEAR), NEAR) } else { (ends[0], near) };
            if pen.is_on_top {
                visit(rod(from * (NEAR / depth), ends[1] * (NEAR / far), width * pen.weight * NEAR), pen.color);
                continue;
            }
            for _ in &mut pieces {
                let next = far.min(depth * MAX_DEPTH_RATIO);
                let (to, scale) = (if next < far { at(next) } else { ends[1] }, (1.0 - DEPTH_BIAS * width).max(0.5));
                visit(rod(from * scale, to * scale, width * pen.weight * depth.midpoint(next)), pen.color);
                if next == far {
                    break;
                }
                (from, depth) = (to, next);
            }
        }
    }
}

/// Stretches the metre cube between two points, with one side to the camera at the origin.
fn rod(from: Vec3A, to: Vec3A, width: f32) -> Affine3A {
    let (along, middle) = ((to - from).normalize_or(Vec3A::Z), from.midpoint(to));
    let across = middle.cross(along).normalize_or(along.any_orthonormal_vector());
    let matrix3 = Mat3A::from_cols(across * width, along.cross(across) * width, to - from + along * width);
    Affine3A { matrix3, translation: middle }
}

/// Draws shapes that are a metre across, under one matrix.
struct Sketch<'a> {
    overlay: &'a mut Overlay,
    origin: DVec3,
    matrix: Affine3A,
    pen: Pen,
}

impl Sketch<'_> {
    fn line(&mut self, ends: [Vec3; 2]) {
        self.overlay.add_line(ends.map(|end| self.origin + self.matrix.transform_point3(end).as_dvec3()), self.pen);
    }

    fn cube(&mut self) {
        for (axis, [a, b]) in
            [(Vec3::X, [Vec3::Y, Vec3::Z]), (Vec3::Y, [Vec3::Z, Vec3::X]), (Vec3::Z, [Vec3::X, Vec3::Y])]
        {
            for offset in [a + b, a - b, b - a, -a - b] {
                self.line([offset - axis, offset + axis].map(|end| end / 2.0));
            }
        }
    }

    fn circle(&mut self, centre: Vec3, [a, b]: [Vec3; 2]) {
        let point = |step: usize| {
            let (sine, cosine) = (step as f32 * TAU / CIRCLE_SEGMENTS as f32).sin_cos();
            centre + a * cosine + b * sine
        };
        (0..CIRCLE_SEGMENTS).for_each(|step| self.line([step, step + 1].map(point)));
    }

    fn sphere(&mut self) {
        for axes in [[Vec3::X, Vec3::Y], [Vec3::Y, Vec3::Z], [Vec3::Z, Vec3::X]] {
            self.circle(Vec3::ZERO, axes.map(|axis| axis / 2.0));
        }
    }

    fn cylinder(&mut self, top: f32, bottom: f32) {
        let ends = [(Vec3::Y / 2.0, top), (Vec3::NEG_Y / 2.0, bottom)];
        for (centre, radius) in ends {
            self.circle(centre, [Vec3::X * radius, Vec3::Z * radius]);
        }
        for side in [Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z] {
            self.line(ends.map(|(centre, radius)| centre + side * radius));
        }
    }
}
