use std::fmt::{self, Display, Formatter};

use metes::check::{EntityReport, PlayerReport, SceneReport};
use metes::glam::{DVec2, Vec3Swizzles};
use metes::{Aabb, Land, Parcel};

use super::labels::Labels;
use super::projection::{Area, Projection};
use super::{escaped, shapes, side};

const FRAME: Area = Area { low: DVec2::new(16.0, 46.0), high: DVec2::new(704.0, 734.0) };
const SIDE_FRAME: Area = Area { low: DVec2::new(16.0, 760.0), high: DVec2::new(704.0, 960.0) };
const PARCEL_NAME_PIXELS: f64 = 44.0;
const PLAYER_RADIUS: f64 = 4.5;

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
            let extent = if self.0.iter().all(SceneReport::is_fully_checked) { "" } else { " (not fully checked)" };
            summary += &format!(", problems: {problems}{extent}");
        }
        writeln!(
            f,
            r#"<text class="title" x="16" y="20">{}</text><text x="16" y="38">{summary}</text>"#,
            escaped(&title)
        )
    }

    /// Names each fault, player and parcel whose name has room, in that order. Faults and players also have a tooltip.
    fn names(&self, f: &mut Formatter<'_>, projection: &Projection) -> fmt::Result {
        let dots = || self.players().map(|player| player_dot(projection, player));
        let mut labels = Labels::new(FRAME, dots().collect());
        for (scene, land) in self.scenes() {
            for fault in scene.faults.iter().filter(|fault| fault.finding().parts[0].bounds.is_valid()) {
                let area = projection.pixels(Area::under(&fault.finding().parts[0].bounds, land));
                labels.beside(f, "fault-name", &short_label(&fault.entity), area)?;
            }
        }
        self.players().zip(dots()).try_for_each(|(player, dot)| labels.beside(f, "player-name", &player.name, dot))?;
        let has_room = projection.scale.x * f64::from(Parcel::SIZE) >= PARCEL_NAME_PIXELS;
        self.scenes().filter(|_| has_room).flat_map(|(_, land)| land.parcels()).try_for_each(|&parcel| {
            labels.within(f, "parcel-name", &parcel.to_string(), projection.pixels(Area::of_parcel(parcel)))
        })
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
    write!(f, r#"<path class="parcels" d=""#)?;
    land.parcels().iter().try_for_each(|&it| write!(f, "{}", Rectangle(projection.pixels(Area::of_parcel(it)))))?;
    writeln!(f, r#""/>"#)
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
