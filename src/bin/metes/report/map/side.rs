//! The side view under each plan, which shows heights.

use std::fmt::{self, Formatter};

use metes::Land;
use metes::check::SceneReport;
use metes::glam::DVec2;

use super::panel::Rectangle;
use super::projection::{Area, Projection};
use super::shapes::draw_entities;

/// The view reaches at least this high, in metres.
const LEAST_TOP: f64 = 4.0;

pub fn draw(f: &mut Formatter<'_>, frame: Area, plan: &Projection, scenes: &[(&SceneReport, &Land)]) -> fmt::Result {
    let view = plan.side(frame, scenes.iter().map(|&(scene, land)| top(scene, land)).fold(LEAST_TOP, f64::max));
    let squeeze = view.scale.x / view.scale.y;
    let note =
        if squeeze > 1.05 { format!(", with heights {squeeze:.1} times smaller than widths") } else { String::new() };
    writeln!(f, r#"<text x="{}" y="{}">Seen from the south{note}</text>"#, frame.low.x, frame.low.y - 6.0)?;
    writeln!(f, r#"<path class="ground" d="{}"/>"#, Rectangle(frame))?;
    let spaces = scenes.iter().filter_map(|(_, land)| {
        let Area { low, high } = land.parcels().iter().map(|&parcel| Area::of_parcel(parcel)).reduce(Area::union)?;
        let ceiling = f64::from(land.ceiling()).clamp(0.0, 1e9);
        Some((ceiling, view.pixels(Area { low: low.with_y(0.0), high: high.with_y(ceiling) })))
    });
    spaces.clone().try_for_each(|(_, space)| writeln!(f, r#"<path class="parcels" d="{}"/>"#, Rectangle(space)))?;
    draw_entities(f, &view, scenes)?;
    for (ceiling, Area { low, high }) in spaces {
        let is_shown = low.y > frame.low.y;
        let (lid, place) = if is_shown { ("Z", "") } else { ("", ", above this view") };
        writeln!(
            f,
            r#"<path class="border" d="M{:.1} {:.1}V{:.1}H{:.1}V{1:.1}{lid}"/>"#,
            low.x, low.y, high.y, high.x
        )?;
        if scenes.len() == 1 {
            let DVec2 { x, y } = low + DVec2::new(5.0, 13.0);
            writeln!(f, r#"<text class="parcel-name" x="{x:.1}" y="{y:.1}">ceiling {ceiling:.1} m{place}</text>"#)?;
        }
    }
    Ok(())
}

/// The height that a scene needs shown: its entities, and its ceiling unless they are far below it.
fn top(scene: &SceneReport, land: &Land) -> f64 {
    let shown =
        scene.entities.iter().filter(|it| it.harmless.is_none()).chain(scene.faults.iter().map(|it| &it.entity));
    let loops = shown.flat_map(|entity| &entity.outlines).flat_map(|it| [&it.inside, &it.outside, &it.swept]);
    let highest = loops.flat_map(|it| it.side.iter().flatten()).map(|corner| corner.y).fold(0.0, f32::max);
    let ceiling = land.ceiling();
    f64::from(if highest > ceiling / 2.0 { highest.max(ceiling).min(1.6 * ceiling) } else { highest })
}
