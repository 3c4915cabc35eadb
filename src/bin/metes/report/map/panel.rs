use std::fmt::{self, Display, Formatter};

use metes::check::{EntityReport, PlayerReport, SceneReport, truncate};
use metes::glam::{DVec2, Vec3Swizzles};
use metes::{Aabb, Land, Parcel};

use super::projection::{Area, Projection};
use super::{escaped, shapes, side};

const FRAME: Area = Area { low: DVec2::new(16.0, 46.0), high: DVec2::new(704.0, 734.0) };
const SIDE_FRAME: Area = Area { low: DVec2::new(16.0, 760.0), high: DVec2::new(704.0, 960.0) };
const PARCEL_NAME_PIXELS: f64 = 44.0;
const PLAYER_RADIUS: f64 = 4.5;
const MAX_NAMES: usize = 60;
const CHARACTER_SIZE: DVec2 = DVec2::new(7.5, 13.0);

/// The scenes of one world.
pub struct Panel<'a>(pub &'a [SceneReport]);

impl Panel<'_> {
    pub const WIDTH: f64 = FRAME.high.x + 16.0;
    pub const HEIGHT: f64 = SIDE_FRAME.high.y + 16.0;

    fn scenes(&self) -> impl Iterator<Item = (&SceneReport, &Land)> {
        self.0.iter().filter_map(|scene| Some((scene, scene.land.as_ref()?)))
    }

    fn projection(&self) -> Option<Projection> {
        let land = self.scenes().flat_map(|(_, land)| land.parcels()).map(|&parcel| Area::of_parcel(parcel));
        let faults = self.scenes().flat_map(|(scene, land)| {
            let visible = scene.faults.iter().filter(|fault| fault.entity.bounds.is_valid());
            let parts = visible.flat_map(|fault| &fault.finding().parts).filter(|part| part.bounds.is_valid());
            parts.map(move |part| Area::under(&part.bounds, land))
        });
        Some(Projection::plan(FRAME, land.reduce(Area::union)?, faults))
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
                ("fault-name", short_label(entity), projection.pixels(Area::under(&finding.parts[0].bounds, land)))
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

/// An entity's name, or else its model's file, or else its id.
fn short_label(entity: &EntityReport) -> String {
    let file = || Some(entity.model.as_ref()?.rsplit(['/', '\\']).next()?.to_owned());
    entity.name.clone().or_else(file).unwrap_or_else(|| format!("entity {}", entity.id))
}

fn player_dot(projection: &Projection, player: &PlayerReport) -> Area {
    projection.pixels(Area { low: player.position.xz(), high: player.position.xz() }).grown(DVec2::splat(PLAYER_RADIUS))
}

impl Display for Panel<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.heading(f)?;
        writeln!(f, r#"<path class="ground" d="{}"/>"#, Rectangle(FRAME))?;
        let Some(projection) = self.projection() else { return Ok(()) };
        self.scenes().try_for_each(|(_, land)| draw_land(f, &projection, land))?;
        let scenes: Vec<_> = self.scenes().collect();
        shapes::draw_entities(f, &projection, &scenes)?;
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
        self.names(f, &projection)?;
        side::draw(f, SIDE_FRAME, &projection, &scenes)
    }
}

fn draw_land(f: &mut Formatter<'_>, projection: &Projection, land: &Land) -> fmt::Result {
    let parcels = || land.parcels().iter().map(|&parcel| (parcel, projection.pixels(Area::of_parcel(parcel))));
    write!(f, r#"<path class="parcels" d=""#)?;
    parcels().try_for_each(|(_, area)| write!(f, "{}", Rectangle(area)))?;
    writeln!(f, r#""/>"#)?;
    for (parcel, area) in parcels().filter(|_| projection.scale.x * f64::from(Parcel::SIZE) >= PARCEL_NAME_PIXELS) {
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

/// A rectangle as path data.
pub struct Rectangle(pub Area);

impl Display for Rectangle {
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
