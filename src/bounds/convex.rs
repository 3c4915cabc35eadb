//! Convex shapes in a scene, and whether their footprints overlap a rectangle.
//!
//! Two convex shapes in a plane are apart if some direction separates them. For a polygon it is enough to try the
//! normals of the edges. A round shape has no edges, so its direction is searched for.

use glam::{DAffine3, DVec2, DVec3, Vec3Swizzles};

/// The search for a direction ends within 2^-40 of a quarter turn.
const BISECTIONS: usize = 40;

/// A box that may be endless, without its faces.
#[derive(Clone, Copy, Debug)]
pub(super) struct Region {
    pub min: DVec3,
    pub max: DVec3,
}

impl Region {
    pub const ALL: Self = Self { min: DVec3::NEG_INFINITY, max: DVec3::INFINITY };

    /// The part of it beyond `limit`, towards the high or the low end of `axis`.
    pub fn beyond(mut self, axis: usize, high: bool, limit: f64) -> Self {
        *(if high { &mut self.min[axis] } else { &mut self.max[axis] }) = limit;
        self
    }

    pub fn grown(self, margin: f64) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    pub fn moved(self, offset: DVec3) -> Self {
        Self { min: self.min + offset, max: self.max + offset }
    }

    /// As much of its footprint as matters to a shape within the given box, or `None` if it misses the box.
    fn footprint_near(&self, min: DVec3, max: DVec3) -> Option<Rectangle> {
        let overlaps = min.cmplt(self.max).all() && self.min.cmplt(max).all();
        overlaps.then(|| {
            let (low, high) = (self.min.max(min - 1.0).xz(), self.max.min(max + 1.0).xz());
            Rectangle { centre: (low + high) / 2.0, half: (high - low) / 2.0 }
        })
    }
}

struct Rectangle {
    centre: DVec2,
    half: DVec2,
}

impl Rectangle {
    /// Whether it is clear of what spans `low` to `high` along `normal`, as measured from its centre.
    fn is_clear_along(&self, normal: DVec2, low: f64, high: f64) -> bool {
        let reach = normal.abs().dot(self.half);
        high < -reach || reach < low
    }
}

pub(super) fn triangle_touches([a, b, c]: [DVec3; 3], region: &Region) -> bool {
    let Some(rectangle) = region.footprint_near(a.min(b).min(c), a.max(b).max(c)) else { return false };
    let [a, b, c] = [a, b, c].map(|corner| corner.xz() - rectangle.centre);
    [[a, b, c], [b, c, a], [c, a, b]].into_iter().all(|[from, to, other]| {
        let normal = (to - from).perp();
        let (edge, apex) = (normal.dot(from), normal.dot(other));
        !rectangle.is_clear_along(normal, edge.min(apex), edge.max(apex))
    })
}

/// A primitive under a matrix.
#[derive(Clone, Copy, Debug)]
pub(super) struct Primitive {
    /// From the cube that spans -1 to 1, to the scene.
    pub matrix: DAffine3,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Kind {
    Box,
    Sphere,
    /// The radii at the top and at the bottom, in the cube's units.
    Cylinder(f64, f64),
}

impl Primitive {
    /// Its point that lies furthest along `direction`.
    pub fn support(&self, direction: DVec3) -> DVec3 {
        let local = self.matrix.matrix3.transpose() * direction;
        self.matrix.transform_point3(match self.kind {
            Kind::Box => local.signum(),
            Kind::Sphere => local.normalize_or_zero(),
            Kind::Cylinder(top, bottom) => {
                let outwards = local.with_y(0.0).normalize_or_zero();
                let (top, bottom) = (outwards * top + DVec3::Y, outwards * bottom - DVec3::Y);
                if local.dot(top) >= local.dot(bottom) { top } else { bottom }
            }
        })
    }

    /// The corners of the smallest axis-aligned box around it.
    pub fn corners(&self) -> [DVec3; 2] {
        [-1.0, 1.0].map(|sign| DVec3::from([0, 1, 2].map(|axis| self.support(DVec3::AXES[axis] * sign)[axis])))
    }

    /// `corners` are its own.
    pub fn touches(&self, [min, max]: [DVec3; 2], region: &Region) -> bool {
        let Some(rectangle) = region.footprint_near(min, max) else { return false };
        let centre = self.matrix.translation.xz() - rectangle.centre;
        let Kind::Box = self.kind else {
            let signs = [[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]].map(DVec2::from);
            return !signs.into_iter().any(|sign| self.clears_corner(sign, rectangle.centre - sign * rectangle.half));
        };
        let edges = [self.matrix.x_axis, self.matrix.y_axis, self.matrix.z_axis].map(|axis| axis.xz());
        edges.iter().all(|edge| {
            let normal = edge.perp();
            let (middle, radius) = (normal.dot(centre), edges.iter().map(|edge| normal.dot(*edge).abs()).sum::<f64>());
            !rectangle.is_clear_along(normal, middle - radius, middle + radius)
        })
    }

    /// Whether it keeps out of the quadrant that starts at `corner` and opens towards `sign`.
    fn clears_corner(&self, sign: DVec2, corner: DVec2) -> bool {
        let (mut low, mut high) = (0.0, 1.0);
        for _ in 0..BISECTIONS {
            let share = (low + high) / 2.0;
            let weights = DVec2::new(1.0 - share, share);
            let direction = weights * sign;
            let past = (self.support(DVec3::new(direction.x, 0.0, direction.y)).xz() - corner) * sign;
            if weights.dot(past) <= 0.0 {
                return true;
            }
            if past.min_element() > 0.0 {
                return false;
            }
            // How far it reaches past the corner is convex in `share`, with the slope `past.y - past.x`.
            *(if past.y > past.x { &mut high } else { &mut low }) = share;
        }
        false
    }
}
