use std::collections::BTreeMap;

use metes::check::{self, EntityReport, PartFault, PlayerReport, SceneReport, seconds};
use metes::glam::Vec3;
use metes::{Reason, Simd};
use serde::Serialize;

use super::coverage::CoverageJson;

#[derive(Serialize)]
struct Report<'a> {
    simd: &'static str,
    scenes: Vec<Scene<'a>>,
}

#[derive(Serialize)]
struct Scene<'a> {
    path: &'a str,
    title: Option<&'a str>,
    faults: Vec<Fault<'a>>,
    fault_groups: Vec<Vec<usize>>,
    accepted_faults: Vec<Fault<'a>>,
    accepted_problems: &'a [String],
    coverage: CoverageJson<'a>,
    players: Vec<Player<'a>>,
    entities: Vec<Entity<'a>>,
    problems: &'a [String],
    fully_checked: bool,
    notes: &'a [String],
    budget: BTreeMap<&'static str, Budget>,
    tests: Vec<Test<'a>>,
    unserved: &'a [String],
    uncaught: Vec<&'a str>,
    errors: Vec<&'a str>,
    log: Vec<&'a str>,
}

#[derive(Serialize)]
struct Fault<'a> {
    #[serde(flatten)]
    at_its_worst: Entity<'a>,
    began_s: f64,
    lasted_s: f64,
    times: u32,
    worst_metres: f32,
    components: Vec<String>,
    position: Option<[f32; 3]>,
    parent: Option<u32>,
    made_at: &'a [String],
    after: Option<&'a str>,
    seen_by: Option<&'a str>,
    client: Vec<String>,
    fixes: Vec<Fix>,
    motions: Vec<Motion<'a>>,
}

#[derive(Default, Serialize)]
struct Motion<'a> {
    kind: &'static str,
    text: String,
    entity: Option<u32>,
    clip: Option<&'a str>,
    step: Option<usize>,
    time_s: Option<f32>,
    towards: Option<[f32; 3]>,
}

#[derive(Serialize)]
struct Fix {
    text: String,
    edits: Vec<Edit>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ancestor: Option<u32>,
}

#[derive(Serialize)]
struct Edit {
    field: String,
    from: [f32; 3],
    to: [f32; 3],
}

#[derive(Serialize)]
struct Budget {
    used: u64,
    limit: u64,
}

#[derive(Serialize)]
struct Test<'a> {
    name: &'a str,
    passed: Option<bool>,
    error: Option<&'a str>,
}

#[derive(Serialize)]
struct Player<'a> {
    id: u32,
    address: &'a str,
    name: &'a str,
    position: [f64; 3],
}

#[derive(Serialize)]
struct Entity<'a> {
    id: u32,
    inside: bool,
    reason: Option<&'static str>,
    min: Option<[f32; 3]>,
    max: Option<[f32; 3]>,
    pivot: bool,
    harmless: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    model: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    parts_outside: Vec<Part<'a>>,
}

#[derive(Serialize)]
struct Part<'a> {
    part: &'a str,
    overhangs: Vec<Overhang>,
    #[serde(skip_serializing_if = "Option::is_none")]
    parcel: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    by_box: bool,
}

#[derive(Serialize)]
struct Overhang {
    side: String,
    metres: f32,
}

pub fn to_json(reports: &[SceneReport], simd: Simd) -> impl Serialize {
    Report { simd: simd.name(), scenes: reports.iter().map(scene).collect() }
}

fn scene(report: &SceneReport) -> Scene<'_> {
    Scene {
        path: &report.path,
        title: report.title(),
        faults: report.faults.iter().map(fault).collect(),
        fault_groups: report.fault_groups(),
        accepted_faults: report.accepted_faults.iter().map(fault).collect(),
        accepted_problems: &report.accepted_problems,
        coverage: CoverageJson::new(&report.coverage),
        players: report.players.iter().map(player).collect(),
        entities: report.entities.iter().map(entity).collect(),
        problems: &report.problems,
        fully_checked: report.is_fully_checked(),
        notes: &report.notes,
        budget: report
            .budget()
            .into_iter()
            .map(|item| (item.name, Budget { used: item.used, limit: item.limit }))
            .collect(),
        tests: report
            .tests
            .iter()
            .map(|it| Test { name: &it.name, passed: it.passed, error: it.error.as_deref() })
            .collect(),
        unserved: &report.console.unserved,
        uncaught: report.console.uncaught.iter().map(|error| &*error.text).collect(),
        errors: report.console.entries.iter().filter(|entry| entry.is_error).map(|entry| &*entry.text).collect(),
        log: report.console.entries.iter().map(|entry| &*entry.text).collect(),
    }
}

fn fault(fault: &check::Fault) -> Fault<'_> {
    Fault {
        at_its_worst: entity(&fault.entity),
        began_s: seconds(fault.first_frame),
        lasted_s: seconds(fault.frames),
        times: fault.intervals,
        worst_metres: fault.finding().worst_metres(),
        components: fault.details.components.iter().map(ToString::to_string).collect(),
        position: fault.details.transform.map(|transform| transform.position.to_array()),
        parent: fault.details.transform.map(|transform| transform.parent.to_bits()),
        made_at: &fault.details.made_at,
        after: fault.after.as_deref(),
        seen_by: fault.seen_by.as_deref(),
        client: fault.finding().client_effects.iter().map(ToString::to_string).collect(),
        motions: fault.finding().motions.iter().map(motion).collect(),
        fixes: fault.fixes.iter().map(fix).collect(),
    }
}

fn motion(report: &check::MotionReport) -> Motion<'_> {
    use metes::scene::Motion::{Billboard, Clip, Tween};
    let base = Motion { text: report.to_string(), clip: report.clip_name.as_deref(), ..Motion::default() };
    match report.motion {
        Clip { time, .. } => Motion { kind: "clip", time_s: Some(time), ..base },
        Tween { entity, step, time } => Motion {
            kind: "tween",
            entity: Some(entity.to_bits()),
            step: step.map(|it| it + 1),
            time_s: Some(time),
            ..base
        },
        Billboard { entity, towards } => {
            Motion { kind: "billboard", entity: Some(entity.to_bits()), towards: Some(towards.into()), ..base }
        }
    }
}

fn fix(fix: &check::Fix) -> Fix {
    let edit = |edit: &check::Edit| Edit { field: edit.field.to_string(), from: edit.from.into(), to: edit.to.into() };
    let ancestor = fix.ancestor.map(|ancestor| ancestor.to_bits());
    Fix { text: format!("set {fix}"), edits: fix.edits.iter().map(edit).collect(), ancestor }
}

fn player(report: &PlayerReport) -> Player<'_> {
    Player {
        id: report.entity.to_bits(),
        address: &report.address,
        name: &report.name,
        position: report.position.into(),
    }
}

fn entity(report: &EntityReport) -> Entity<'_> {
    let corner = |corner: Vec3| report.bounds.is_valid().then_some(corner.to_array());
    Entity {
        id: report.id.to_bits(),
        inside: report.finding.is_none(),
        reason: report.finding.as_ref().map(|finding| match finding.reason {
            Reason::Invalid => "invalid",
            Reason::Outer => "outer",
            Reason::Parcels => "parcels",
            Reason::Height => "height",
        }),
        min: corner(report.bounds.min),
        max: corner(report.bounds.max),
        pivot: report.is_pivot(),
        harmless: report.harmless.is_some(),
        name: report.name.as_deref(),
        model: report.model.as_deref(),
        parts_outside: report.finding.iter().flat_map(|finding| &finding.parts).map(part).collect(),
    }
}

fn part(fault: &PartFault) -> Part<'_> {
    Part {
        part: &fault.part,
        overhangs: fault
            .all_overhangs()
            .map(|over| Overhang { side: over.side.to_string(), metres: over.metres })
            .collect(),
        parcel: fault.trespass.map(|trespass| trespass.parcel.to_string()),
        by_box: fault.measures_box,
    }
}
