//! Writes a scene's files: its manifest, its saved entities and its code.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use metes::check::{Field, Fix};
use metes::components::{
    Color4, Component, EasingFunction, Material, Move, Name, PointerEventType, PointerEvents, RotateContinuous,
    TextShape, Tween, TweenLoop, TweenSequence, pb_material, pb_pointer_events, pb_tween,
};
use metes::glam::{Quat, Vec3};
use metes::{ComponentId, Entity, Manifest, Message, Parcel, Primitive, Transform};
use serde_json::json;

const CODE: &str = include_str!("scene.js");
const CODE_FILE: &str = "index.js";

/// By the entity that each changes.
pub type Fixes = BTreeMap<Entity, Fix>;

/// A scene of the town. Its plan has north at the top, and `corner` is the plan's south-west parcel.
pub struct Lot {
    pub name: &'static str,
    pub corner: Parcel,
    pub plan: &'static [&'static str],
    pub populate: fn(&mut Builder),
}

pub struct Builder<'a> {
    saved: Vec<u8>,
    /// What the code sends when each entity is used.
    answers: Vec<(u32, Vec<u8>)>,
    next: u16,
    fixes: &'a Fixes,
}

impl Lot {
    pub fn write(&self, folder: &Path, fixes: &Fixes) -> io::Result<()> {
        let mut builder = Builder { saved: Vec::new(), answers: Vec::new(), next: Entity::FIRST_NUMBER, fixes };
        (self.populate)(&mut builder);
        let parcels = self.plan.iter().rev().zip(self.corner.z..).flat_map(|(row, z)| {
            row.chars().zip(self.corner.x..).filter(|&(mark, _)| mark == '#').map(move |(_, x)| format!("{x},{z}"))
        });
        let manifest = json!({
            "runtimeVersion": "7",
            "main": CODE_FILE,
            "scene": {"parcels": parcels.collect::<Vec<_>>(), "base": self.corner.to_string()},
            "spawnPoints": [{"position": {"x": 13, "y": 0, "z": 0.6}, "cameraTarget": {"x": 17, "y": 5, "z": 20}}],
        });
        fs::create_dir_all(folder)?;
        fs::write(folder.join(Manifest::FILE_NAME), format!("{manifest:#}\n"))?;
        fs::write(folder.join(Manifest::SAVED_STATE), builder.saved)?;
        fs::write(folder.join(CODE_FILE), CODE.replace("new Map([])", &format!("new Map({})", json!(builder.answers))))
    }
}

impl Builder<'_> {
    pub fn pivot(&mut self, mut transform: Transform) -> Entity {
        let entity = Entity::new(self.next, 0);
        self.next += 1;
        if let Some(fix) = self.fixes.get(&entity) {
            fix.apply_to(&mut transform);
        }
        self.set(entity, &transform);
        entity
    }

    /// A shape that players bump into. `color` is such as `0xFF8000`.
    pub fn solid(&mut self, shape: Primitive, color: u32, transform: Transform) -> Entity {
        let entity = self.shape(shape, color, transform);
        put(entity, ComponentId::MESH_COLLIDER, &shape.to_mesh_collider(), &mut self.saved);
        entity
    }

    pub fn shape(&mut self, shape: Primitive, color: u32, transform: Transform) -> Entity {
        let entity = self.pivot(transform);
        put(entity, ComponentId::MESH_RENDERER, &shape.to_mesh_renderer(), &mut self.saved);
        let (albedo_color, metallic, roughness) = (Some(color4(color)), Some(0.0), Some(0.8));
        let pbr = pb_material::PbrMaterial { albedo_color, metallic, roughness, ..Default::default() };
        self.set(entity, &Material { material: Some(pb_material::Material::Pbr(pbr)) });
        entity
    }

    pub fn text(&mut self, text: &str, size: f32, color: u32, transform: Transform) {
        let (entity, font_size, text_color) = (self.pivot(transform), Some(size), Some(color4(color)));
        self.set(entity, &TextShape { text: text.to_owned(), font_size, text_color, ..Default::default() });
    }

    pub fn name(&mut self, entity: Entity, name: &str) {
        self.set(entity, &Name(name.to_owned()));
    }

    /// Turns an entity for ever, at so many degrees a second.
    pub fn spin(&mut self, entity: Entity, axis: Vec3, speed: f32) {
        let spin = RotateContinuous { direction: Some(Quat::from_axis_angle(axis, 1.0).into()), speed };
        self.set(entity, &Tween { mode: Some(pb_tween::Mode::RotateContinuous(spin)), ..Default::default() });
    }

    /// Moves an entity to and fro for ever.
    pub fn shuttle(&mut self, entity: Entity, ends: [[f32; 3]; 2], seconds: f32) {
        self.set(entity, &self.slide(entity, ends, seconds));
        self.set(entity, &TweenSequence { sequence: Vec::new(), r#loop: Some(TweenLoop::TlYoyo.into()) });
    }

    /// Has the scene's code slide `entity` when the player clicks `control`.
    pub fn slide_on_click(&mut self, control: Entity, hover_text: &str, entity: Entity, ends: [[f32; 3]; 2]) {
        let info =
            pb_pointer_events::Info { button: Some(0), hover_text: Some(hover_text.into()), ..Default::default() };
        let event_type = PointerEventType::PetDown.into();
        let entry = pb_pointer_events::Entry { event_type, event_info: Some(info), ..Default::default() };
        self.set(control, &PointerEvents { pointer_events: vec![entry] });
        let mut answer = Vec::new();
        put(entity, Tween::ID, &self.slide(entity, ends, 1.5).to_data(), &mut answer);
        self.answers.push((control.to_bits(), answer));
    }

    fn slide(&self, entity: Entity, ends: [[f32; 3]; 2], seconds: f32) -> Tween {
        let mut ends = ends.map(Vec3::from);
        for edit in self.fixes.get(&entity).into_iter().flat_map(|fix| &fix.edits) {
            if let Field::Tween { is_end, .. } = edit.field {
                ends[usize::from(is_end)] = edit.to;
            }
        }
        let [start, end] = ends.map(|end| Some(end.into()));
        let mode = Some(pb_tween::Mode::Move(Move { start, end, ..Default::default() }));
        Tween {
            duration: 1000.0 * seconds,
            easing_function: EasingFunction::EfEasesine.into(),
            mode,
            ..Default::default()
        }
    }

    fn set<C: Component>(&mut self, entity: Entity, value: &C) {
        put(entity, C::ID, &value.to_data(), &mut self.saved);
    }
}

fn put(entity: Entity, component: ComponentId, data: &[u8], out: &mut Vec<u8>) {
    Message::Put { entity, component, timestamp: 1, data }.write(out);
}

fn color4(color: u32) -> Color4 {
    let [_, r, g, b] = color.to_be_bytes().map(|level| f32::from(level) / 255.0);
    Color4 { r, g, b, a: 1.0 }
}
