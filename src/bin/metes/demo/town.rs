//! The town: five scenes, three faults and some people.

use std::fmt::Write;

use metes::glam::{DVec3, Vec3};
use metes::{Entity, Parcel, Primitive};

use super::builder::{Builder, Lot};
use super::props::{BRIGHTS, CONE, GOLD, PAVING, SLATE, STONE, TEAL, TILES, TUBE, WHITE, WOOD, centred, standing};

const ROOT: Entity = Entity::ROOT;
const SAND: u32 = 0xD2BC8E;
const PLASTERS: [u32; 5] = [0xEBD9B4, 0xE3A77E, 0xA9C6CF, WHITE, 0xE8C66E];

pub const LOTS: [Lot; 5] = [
    Lot { name: "fairground", corner: Parcel::new(0, 0), plan: &["##", "##"], populate: fairground },
    Lot { name: "market", corner: Parcel::new(2, 0), plan: &["#..", "###"], populate: market },
    Lot { name: "farm", corner: Parcel::new(0, 2), plan: &["#.#", "#.#", "###"], populate: farm },
    Lot { name: "cloister", corner: Parcel::new(3, 2), plan: &["###", "#.#", "###"], populate: cloister },
    Lot { name: "tower", corner: Parcel::new(3, 1), plan: &["#"], populate: tower },
];

/// Each player's name, and where they walk from and to, in the world's X and Z.
const WALKS: [(&str, [f64; 2], [f64; 2]); 5] = [
    ("Ada", [70.0, 2.0], [45.0, 3.0]),
    ("Bo", [14.0, 4.0], [17.0, 13.0]),
    ("Cy", [30.0, 14.0], [37.0, 9.0]),
    ("Di", [36.0, 2.0], [56.0, 2.5]),
    ("Eli", [20.0, 4.0], [19.0, 12.0]),
];
const WALKING_FRAMES: u32 = 270;

/// The contents of a players file.
pub fn walkers() -> String {
    let mut file = String::new();
    for (frame, (name, from, to)) in (0..=WALKING_FRAMES).step_by(5).flat_map(|frame| WALKS.map(|it| (frame, it))) {
        let [from, to] = [from, to].map(|[x, z]| DVec3::new(x, 0.06, z));
        let position = from.lerp(to, f64::from(frame) / f64::from(WALKING_FRAMES)).to_array();
        let mut event = serde_json::json!({"frame": frame, "event": "move", "address": name, "position": position});
        if frame == 0 {
            (event["event"], event["name"]) = ("join".into(), name.into());
        }
        _ = writeln!(file, "{event}");
    }
    file
}

/// Its gate slides too far, and only once somebody clicks the lever.
fn fairground(town: &mut Builder) {
    town.pave([0.0, 0.0, 32.0, 32.0], 1.0, SAND);
    town.pave([4.0, 0.0, 32.0, 3.0], 2.0, PAVING);
    let (wheel, carousel, booth) =
        (town.site([16.0, 25.0], 0.0), town.site([25.0, 11.0], 0.0), town.site([4.0, 12.0], -90.0));
    town.ferris_wheel(wheel, 9.5);
    town.carousel(carousel);
    town.house(booth, [4.0, 2.9, 4.0], [WHITE, TEAL]);
    town.trees(&[[2.5, 19.0], [2.5, 29.0], [29.5, 20.0], [29.5, 29.0]]);

    for x in [3.6, 9.4] {
        town.block(ROOT, [x, 0.0, 4.0], [0.7, 4.4, 0.7], WHITE);
    }
    town.block(ROOT, [6.5, 3.6, 4.0], [7.0, 1.2, 0.8], TEAL);
    town.text("FAIR", 9.0, WHITE, centred(ROOT, [6.5, 4.2, 3.55], [1.0; 3]));
    let gate = town.block(ROOT, [6.5, 0.1, 4.55], [5.0, 2.0, 0.2], GOLD);
    town.name(gate, "Gate");
    town.block(ROOT, [10.6, 0.0, 3.4], [0.25, 1.0, 0.25], SLATE);
    let lever = town.solid(Primitive::Sphere, BRIGHTS[3], standing(ROOT, [10.6, 0.95, 3.4], [0.5; 3]));
    town.name(lever, "Lever");
    town.slide_on_click(lever, "Open the gate", gate, [[6.5, 1.1, 4.55], [0.5, 1.1, 4.55]]);
}

fn market(town: &mut Builder) {
    town.pave([0.0, 0.0, 48.0, 16.0], 1.0, PAVING);
    town.pave([0.0, 16.0, 16.0, 32.0], 1.0, PAVING);
    for (index, color) in BRIGHTS.into_iter().enumerate().take(4) {
        let site = town.site([9.0 + 5.5 * index as f32, 5.0], 0.0);
        town.stall(site, color);
    }
    let houses = [
        ([9.0, 26.0], [8.0, 8.6, 9.0]),
        ([25.5, 12.0], [6.0, 5.8, 6.5]),
        ([33.0, 11.5], [7.0, 8.6, 7.5]),
        ([41.5, 11.0], [7.5, 5.8, 8.0]),
    ];
    for (index, (place, size)) in houses.into_iter().enumerate() {
        let site = town.site(place, 0.0);
        town.house(site, size, [PLASTERS[index], [TILES, SLATE][index % 2]]);
    }
    town.solid(TUBE, STONE, standing(ROOT, [8.0, 0.0, 14.0], [5.0, 0.6, 5.0]));
    town.shape(TUBE, 0x58A8D8, standing(ROOT, [8.0, 0.0, 14.0], [4.4, 0.64, 4.4]));
    town.solid(
        Primitive::Cylinder { top: 0.5, bottom: 0.15 },
        STONE,
        standing(ROOT, [8.0, 0.6, 14.0], [1.8, 1.4, 1.8]),
    );
    town.trees(&[[35.0, 3.0], [45.0, 3.0]]);
}

/// Its cart stays within the rectangle around the land, which is all that a test of two corners looks at.
fn farm(town: &mut Builder) {
    let (mill, barn, cottage) =
        (town.site([8.5, 26.0], 0.0), town.site([40.0, 24.0], 0.0), town.site([41.0, 8.0], 0.0));
    town.windmill(mill);
    town.house(barn, [10.0, 5.8, 12.0], [0xA8473A, SLATE]);
    town.house(cottage, [7.0, 5.8, 8.0], [PLASTERS[4], TILES]);
    for row in 0..5 {
        let south = 2.0 + 2.6 * row as f32;
        town.pave([2.0, south, 22.0, south + 1.7], 12.0, [0xD9B84E, 0x86A83E][row % 2]);
    }
    town.pave([26.0, 0.0, 30.0, 16.0], 1.0, SAND);
    let cart = town.block(ROOT, [28.0, 0.0, 3.0], [2.4, 1.8, 4.0], 0xE2C25A);
    town.name(cart, "Hay cart");
    town.shuttle(cart, [[28.0, 0.9, 3.0], [28.0, 0.9, 17.0]], 5.0);
    town.trees(&[[3.0, 38.0], [8.0, 43.0], [13.0, 39.0], [36.0, 36.0], [40.0, 43.0], [45.0, 38.0], [34.0, 13.0]]);
    town.balloon([40.0, 40.0], 17.0, BRIGHTS[0]);
}

fn cloister(town: &mut Builder) {
    let (chapel, hall) = (town.site([8.0, 26.0], 0.0), town.site([26.0, 40.0], 90.0));
    town.house(chapel, [11.0, 9.0, 20.0], [STONE, TILES]);
    town.house(hall, [10.0, 6.0, 26.0], [STONE, TILES]);
    let arcade = town.site([26.0, 11.0], 90.0);
    for step in -4..=4 {
        for x in [-2.0, 2.0] {
            town.solid(TUBE, WHITE, standing(arcade, [x, 0.0, 3.0 * step as f32], [0.6, 4.0, 0.6]));
        }
    }
    town.block(arcade, [0.0, 4.0, 0.0], [5.0, 0.5, 25.0], STONE);
    town.block(arcade, [0.0, 4.5, 0.0], [5.6, 0.3, 25.6], TILES);
    town.trees(&[[5.0, 5.0], [44.0, 5.0], [42.0, 16.0], [44.0, 24.0], [40.0, 30.0], [36.0, 3.0], [26.0, 3.0]]);
    town.balloon([40.0, 22.0], 24.0, GOLD);
}

/// Its spire is too high for one parcel.
fn tower(town: &mut Builder) {
    town.pave([0.0, 0.0, 16.0, 16.0], 1.0, PAVING);
    town.block(ROOT, [8.0, 0.0, 8.0], [4.6, 14.5, 4.6], STONE);
    town.block(ROOT, [8.0, 14.2, 8.0], [5.4, 0.5, 5.4], WHITE);
    town.shape(Primitive::Box, WOOD, standing(ROOT, [8.0, 0.0, 5.7], [1.4, 2.6, 0.2]));
    town.shape(Primitive::Sphere, WHITE, centred(ROOT, [8.0, 11.6, 5.7], [3.0, 3.0, 0.3]));
    for (length, speed) in [(1.3, 36.0), (0.9, 3.0)] {
        let hand = town.pivot(centred(ROOT, [8.0, 11.6, 5.5], [1.0; 3]));
        town.spin(hand, Vec3::NEG_Z, speed);
        town.shape(Primitive::Box, SLATE, standing(hand, [0.0; 3], [0.16, length, 0.06]));
    }
    let spire = town.shape(CONE, TEAL, standing(ROOT, [8.0, 14.7, 8.0], [4.6, 6.5, 4.6]));
    town.name(spire, "Spire");
    town.trees(&[[2.5, 13.0], [13.5, 13.0]]);
}
