use std::fmt::{self, Display, Formatter};

use metes::check::{PlayerReport, SceneReport, truncate};
use metes::glam::{DVec2, Vec3Swizzles};
use metes::{Aabb, Land, Parcel};

use super::escaped;
use super::projection::{Area, Projection};

const FRAME: Area = Area { low: DVec2::new(16.0, 46.0), high: DVec2::new(704.0, 734.0) };
/// The least size of a box, so that points and walls show.
const MIN_PIXELS: f64 = 3.0;
const PARCEL_NAME_PIXELS: f64 = 44.0;
const PLAYER_RADIUS: f64 = 4.5;
const MAX_NAMES: usize = 60;
const CHARACTER_SIZE: DVec2 = DVec2::new(7.5, 13.0);

/// The scenes of one world.
pub struct Panel<'a>(pub &'a [SceneReport]);

impl Panel<'_> {
    pub const WIDTH: f64 = FRAME.high.x + 16.0;
    pub const HEIGHT: f64 = FRAME.high.y + 16.0;

    fn scenes(&self) -> impl Iterator<Item = (&SceneReport, &Land)> {
        self.0.iter().filter_map(|scene| Some((scene, scene.land.as_ref()?)))
    }

    fn projection(&self) -> Option<Projection> {
        let land = self.scenes().flat_map(|(_, land)| land.parcels()).map(|&parcel| Area::of_parcel(parcel));
        let faults = self.scenes().flat_map(|(scene, land)| {
            let visible = scene.faults.iter().filter(|fault| fault.entity.bounds.is_valid());
            visible.map(move |fault| Area::under(&fault.entity.bounds, land))
        });
        Some(Projection::new(FRAME, land.reduce(Area::union)?, faults))
    }

    fn heading(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let title = match self.0 {
            [scene] => last_characters(&scene.path, 72),
            scenes => format!("{} scenes", scenes.len()),
        };
        let sum = |count: fn(&SceneReport) -> usize| self.0.iter().map(count).sum::<usize>();
        let mut summary = format!("entities: {}, faults: {}", sum(|s| s.entities.len()), sum(|s| s.faults.len()));
        if let unseen @ 1.. = sum(|s| s.faults.iter().filter(|fault| !fault.entity.bounds.is_valid()).count()) {
            summary += &format!(" ({unseen} not finite, so not drawn)");
        }
        if let problems @ 1.. = sum(|s| s.problems.len()) {
            summary += &format!(", problems: {problems} (not fully checked)");
        }
        writeln!(
            f,
            r#"<text class="title" x="16" y="20">{}</text><text x="16" y="38">{summary}</text>"#,
            escaped(&title)
        )
    }

    /// Names each fault and player whose name has room. The rest have a tooltip.
    fn names(&self, f: &mut Formatter<'_>, projection: &Projection) -> fmt::Result {
        let faults = self.scenes().flat_map(|(scene, land)| {
            let faults = scene.faults.iter().map(|fault| (&fault.entity, fault.finding()));
            faults.filter(|(_, finding)| finding.parts[0].bounds.is_valid()).map(move |(entity, finding)| {
                let name = entity.name.clone().unwrap_or_else(|| entity.id.to_string());
                ("fault-name", name, projection.pixels(Area::under(&finding.parts[0].bounds, land)))
            })
        });
        let players = self.players().map(|player| ("player-name", player.name.clone(), player_dot(projection, player)));
        let mut taken: Vec<Area> = Vec::new();
        for (class, name, area) in faults.chain(players) {
            let name = truncate(&name, 24);
            let size = CHARACTER_SIZE * DVec2::new(name.chars().count() as f64, 1.0);
            let above_or_below = [area.low - DVec2::new(0.0, size.y + 2.0), DVec2::new(area.low.x, area.high.y + 2.0)];
            let labels = above_or_below
                .map(|low| low.clamp(FRAME.low, FRAME.high - size))
                .map(|low| Area { low, high: low + size });
            if let Some(label) = labels.into_iter().find(|&label| !taken.iter().any(|other| other.overlaps(label))) {
                writeln!(
                    f,
                    r#"<text class="{class}" x="{:.1}" y="{:.1}">{}</text>"#,
                    label.low.x,
                    label.high.y - 2.0,
                    escaped(&name)
                )?;
                taken.push(label);
            }
            if taken.len() == MAX_NAMES {
                break;
            }
        }
        Ok(())
    }

    fn players(&self) -> impl Iterator<Item = &PlayerReport> {
        self.0.iter().flat_map(|scene| scene.players.iter().chain(&scene.players_in_no_scene))
    }
}

fn player_dot(projection: &Projection, player: &PlayerReport) -> Area {
    projection.pixels(Area { low: player.position.xz(), high: player.position.xz() }).grown(DVec2::splat(PLAYER_RADIUS))
}

impl Display for Panel<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.heading(f)?;
        writeln!(f, r#"<path class="ground" d="{}"/>"#, Outline(FRAME))?;
        let Some(projection) = self.projection() else { return Ok(()) };
        self.scenes().try_for_each(|(_, land)| draw_land(f, &projection, land))?;
        for (scene, land) in self.scenes() {
            for entity in scene.entities.iter().filter(|entity| !entity.is_pivot()) {
                let inside = entity
                    .footprints
                    .iter()
                    .filter(|aabb| entity.finding.is_none() || land.reason_outside(aabb).is_none());
                draw_boxes(f, &projection, land, "inside", inside, &entity.label())?;
            }
        }
        for (scene, land) in self.scenes() {
            let harmless = scene.harmless_outside().map(|(entity, _, finding)| ("harmless", entity, finding));
            let faults = scene.faults.iter().map(|fault| ("fault", &fault.entity, fault.finding()));
            for (class, entity, finding) in harmless.chain(faults) {
                let tooltip = format!("{}: {}", entity.label(), finding.parts[0]);
                draw_boxes(
                    f,
                    &projection,
                    land,
                    class,
                    entity.footprints.iter().filter(|aabb| land.reason_outside(aabb).is_some()),
                    &tooltip,
                )?;
            }
        }
        // Last, so that a fault over a notch cannot hide where the land ends.
        self.scenes().try_for_each(|(_, land)| draw_border(f, &projection, land))?;
        for player in self.players() {
            let (DVec2 { x, y }, tooltip) =
                (player_dot(&projection, player).low + PLAYER_RADIUS, escaped(&player.address));
            writeln!(
                f,
                r#"<circle class="player" cx="{x:.1}" cy="{y:.1}" r="{PLAYER_RADIUS}"><title>{tooltip}</title></circle>"#
            )?;
        }
        self.names(f, &projection)
    }
}

fn draw_land(f: &mut Formatter<'_>, projection: &Projection, land: &Land) -> fmt::Result {
    let parcels = || land.parcels().iter().map(|&parcel| (parcel, projection.pixels(Area::of_parcel(parcel))));
    write!(f, r#"<path class="parcels" d=""#)?;
    parcels().try_for_each(|(_, area)| write!(f, "{}", Outline(area)))?;
    writeln!(f, r#""/>"#)?;
    for (parcel, area) in parcels().filter(|_| projection.scale * f64::from(Parcel::SIZE) >= PARCEL_NAME_PIXELS) {
        writeln!(
            f,
            r#"<text class="parcel-name" x="{:.1}" y="{:.1}">{parcel}</text>"#,
            area.low.x + 4.0,
            area.high.y - 4.0
        )?;
    }
    Ok(())
}

fn draw_border(f: &mut Formatter<'_>, projection: &Projection, land: &Land) -> fmt::Result {
    write!(f, r#"<path class="border" d=""#)?;
    for [from, to] in land.border() {
        let Area { low, high } = projection.pixels(Area::under(&Aabb::new(from, to), land));
        write!(f, "M{:.2} {:.2}L{:.2} {:.2}", low.x, low.y, high.x, high.y)?;
    }
    writeln!(f, r#""/>"#)
}

fn draw_boxes<'a>(
    f: &mut Formatter<'_>,
    projection: &Projection,
    land: &Land,
    class: &str,
    boxes: impl Iterator<Item = &'a Aabb>,
    tooltip: &str,
) -> fmt::Result {
    let mut boxes = boxes.filter(|aabb| aabb.is_valid()).peekable();
    if boxes.peek().is_none() {
        return Ok(());
    }
    write!(f, r#"<path class="{class}" d=""#)?;
    for area in boxes.map(|aabb| projection.pixels(Area::under(aabb, land))) {
        write!(f, "{}", Outline(area.grown((MIN_PIXELS - area.size()).max(DVec2::ZERO) / 2.0)))?;
    }
    writeln!(f, r#""><title>{}</title></path>"#, escaped(tooltip))
}

/// A rectangle as path data.
struct Outline(Area);

impl Display for Outline {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Area { low, high } = self.0;
        write!(f, "M{:.2} {:.2}H{:.2}V{:.2}H{:.2}Z", low.x, low.y, high.x, high.y, low.x)
    }
}

fn last_characters(text: &str, most: usize) -> String {
    match text.char_indices().nth_back(most) {
        Some((start, character)) => format!("...{}", &text[start + character.len_utf8()..]),
        None => text.to_owned(),
    }
}
