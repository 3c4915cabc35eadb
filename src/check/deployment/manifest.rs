//! What `scene.json` says of its thumbnail and its spawn points.

use glam::{DVec3, Vec3};

use crate::check::SceneReport;
use crate::check::report::{ProblemKey, short_name};
use crate::{Aabb, Land, Manifest, ScenePath};

const MAX_SPAWN_NOTES: usize = 10;

pub fn check(report: &mut SceneReport, manifest: &Manifest, deployed: &[ScenePath], needs_thumbnail: bool) {
    // The servers compare the names exactly.
    if let Some(thumbnail) = manifest.thumbnail.as_deref().filter(|name| !name.is_empty())
        && !deployed.iter().any(|path| path.as_str() == thumbnail)
    {
        let text = format!(
            "scene.json: its navmapThumbnail, {}, is not among the deployed files, so the servers will refuse the scene",
            short_name(thumbnail)
        );
        if needs_thumbnail {
            report.add_keyed_problem(&text, ProblemKey::new(&text).checked());
        } else {
            report.notes.push(text);
        }
    }
    let Some(land) = &report.land else { return };
    let notes = manifest.spawn_points.iter().zip(1..).filter_map(|(point, number)| {
        let place = place_off_land(land, point.corners())?;
        Some(format!("scene.json: spawn point {number} {place}, so players may not arrive where it says"))
    });
    let notes: Vec<_> = notes.take(MAX_SPAWN_NOTES).collect();
    report.notes.extend(notes);
}

fn place_off_land(land: &Land, corners: [DVec3; 2]) -> Option<String> {
    let [min, max] = corners.map(|corner| corner.as_vec3().clamp(Vec3::splat(-1e6), Vec3::splat(1e6)).with_y(0.0));
    let area = Aabb::new(min, max);
    land.reason_outside(&area)?;
    match land.overhangs(&area).first() {
        Some(over) => Some(format!("reaches {:.2} m past the {} border", over.metres, over.side)),
        None => Some(format!("is over parcel {}, which is not the scene's", land.trespass(&area)?.parcel)),
    }
}
