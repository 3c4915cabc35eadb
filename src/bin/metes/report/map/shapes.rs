//! Draws entities' outlines, in either view.

use std::fmt::{self, Display, Formatter};

use metes::Land;
use metes::check::{EntityReport, Outline, Outlines, SceneReport};
use metes::glam::{DVec2, Vec3Swizzles};

use super::escaped;
use super::projection::{Area, Projection};

/// The least size of a shape, so that a point shows.
const MIN_PIXELS: f64 = 3.0;

/// Draws what is inside, then the sweeps, then what is outside, so that nothing covers a fault.
pub fn draw_entities(f: &mut Formatter<'_>, view: &Projection, scenes: &[(&SceneReport, &Land)]) -> fmt::Result {
    let mut draw = |class, land, entity: &EntityReport, choose: fn(&Outlines) -> &Outline| {
        let Some(outlines) = &entity.outlines else { return Ok(()) };
        let loops = loops_in_pixels(view, land, choose(outlines));
        if loops.is_empty() {
            return Ok(());
        }
        write!(f, r#"<path class="{class}" d=""#)?;
        loops.iter().try_for_each(|corners| write!(f, "{}", Polygon(corners)))?;
        let finding = entity.finding.as_ref().map(|finding| format!(": {}", finding.parts[0]));
        writeln!(f, r#""><title>{}</title></path>"#, escaped(&(entity.label() + &finding.unwrap_or_default())))
    };
    for &(scene, land) in scenes {
        for entity in scene.entities.iter().filter(|entity| !entity.is_pivot()) {
            draw("swept", land, entity, |it| &it.swept)?;
            draw("inside", land, entity, |it| &it.inside)?;
        }
    }
    for &(scene, land) in scenes {
        scene.faults.iter().try_for_each(|fault| draw("swept-fault", land, &fault.entity, |it| &it.swept))?;
        scene.harmless_outside().try_for_each(|(entity, ..)| draw("harmless", land, entity, |it| &it.outside))?;
        scene.faults.iter().try_for_each(|fault| draw("fault", land, &fault.entity, |it| &it.outside))?;
    }
    Ok(())
}

fn loops_in_pixels(view: &Projection, land: &Land, outline: &Outline) -> Vec<Vec<DVec2>> {
    let corner = land.base().corner();
    let (origin, loops) = if view.is_side_view { (corner.xy(), &outline.side) } else { (corner.xz(), &outline.plan) };
    let in_pixels = |corners: &Vec<_>| Vec::from_iter(corners.iter().map(|&it| view.pixel(origin + DVec2::from(it))));
    let loops: Vec<_> = loops.iter().map(in_pixels).collect();
    let Some(all) = Area::around(loops.iter().flatten().copied()) else { return Vec::new() };
    let clipped: Vec<_> = loops.into_iter().map(|it| clipped(it, view.frame)).filter(|it| !it.is_empty()).collect();
    if Area::around(clipped.iter().flatten().copied()).is_some_and(|shown| shown.size().max_element() >= MIN_PIXELS) {
        return clipped;
    }
    // What is too small to see, or beyond the frame, gets a mark.
    let mark = all.clamped(view.frame);
    let Area { low, high } = mark.grown((MIN_PIXELS - mark.size()).max(DVec2::ZERO) / 2.0);
    vec![vec![low, low.with_x(high.x), high, high.with_x(low.x)]]
}

/// The part of a polygon that is within the frame (Sutherland and Hodgman).
fn clipped(mut corners: Vec<DVec2>, frame: Area) -> Vec<DVec2> {
    for (axis, limit, sign) in
        [(0, frame.low.x, 1.0), (0, frame.high.x, -1.0), (1, frame.low.y, 1.0), (1, frame.high.y, -1.0)]
    {
        let depth = |corner: DVec2| (corner[axis] - limit) * sign;
        let edges = corners.iter().zip(corners.iter().cycle().skip(1));
        let kept = edges.flat_map(|(&a, &b)| {
            let crossing = ((depth(a) < 0.0) != (depth(b) < 0.0)).then(|| a.lerp(b, depth(a) / (depth(a) - depth(b))));
            [(depth(a) >= 0.0).then_some(a), crossing]
        });
        corners = kept.flatten().collect();
    }
    corners.into_iter().map(|corner| corner.clamp(frame.low, frame.high)).collect()
}

/// A closed loop, as path data.
struct Polygon<'a>(&'a [DVec2]);

impl Display for Polygon<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (index, DVec2 { x, y }) in self.0.iter().enumerate() {
            write!(f, "{}{x:.1} {y:.1}", if index == 0 { 'M' } else { 'L' })?;
        }
        f.write_str("Z")
    }
}
