use metes::components::{GltfContainer, MeshCollider, TriggerArea};
use metes::glam::{Quat, Vec3};
use metes::{ComponentId, Entity, MemoryFiles, Primitive, Transform};
use serde_json::json;

use crate::batch::Batch;
use crate::dice::Dice;
use crate::glb::Glb;

const MASKS: [Option<u32>; 7] = [None, None, Some(0), Some(1), Some(2), Some(6), Some(1 << 31)];

pub struct Generator {
    /// Whether numbers may be huge or not finite. Brute force is then no reference.
    pub is_wild: bool,
    batch: Batch,
    generations: Vec<u16>,
    model: Vec<u8>,
}

impl Generator {
    pub fn new(dice: &mut Dice) -> Self {
        let (is_wild, entities) = (dice.below(5) == 4, dice.pick(&[12, 3, 40]));
        let heights: Vec<_> = (0..36).map(|_| dice.byte() as f32 / 256.0).collect();
        let point = |(n, &y): (usize, &f32)| [(n % 6) as f32 * 0.6 - 1.5, y, (n / 6) as f32 * 0.6 - 1.5];
        let mut model = Glb::of_sheet(&heights.iter().enumerate().map(point).collect::<Vec<_>>());
        model.json["nodes"] = json!([
            {"mesh": 0, "name": "floor_collider"},
            {"mesh": 0, "name": "roof", "translation": [0, 1, 0], "scale": [-1, 0.5, 1]},
            {"name": "hinge", "children": [3]},
            {"mesh": 0, "name": "door_collider", "translation": [1, 0, 0], "rotation": [0.6, 0, 0, 0.8]},
        ]);
        model.json["scenes"][0]["nodes"] = json!([0, 1, 2]);
        model.clip(2, "translation", &[0.0, 0.5], &[[0.0; 3], [0.0, 1.0, 2.0]]);
        Self { is_wild, batch: Batch::default(), generations: vec![0; entities], model: model.to_bytes() }
    }

    pub fn files(&self) -> MemoryFiles {
        let mut files = MemoryFiles::default();
        files.insert("m.glb", self.model.clone()).unwrap();
        files
    }

    pub fn is_alive(&self, entity: Entity) -> bool {
        self.generations[usize::from(entity.number() - 512)] == entity.generation()
    }

    /// Mostly in a corner of the land, where things meet and some are outside. Round numbers make ties and grazes.
    pub fn point(&self, dice: &mut Dice) -> Vec3 {
        Vec3::from([(); 3].map(|()| dice.byte() as f32 / 32.0)) + Vec3::new(-0.5, 0.0, 4.0)
    }

    pub fn rotation(&self, dice: &mut Dice) -> Quat {
        let any = Quat::from_array([(); 4].map(|()| dice.byte() as f32 - 127.5)).normalize();
        dice.pick(&[Quat::IDENTITY, any, any])
    }

    pub fn float(&self, dice: &mut Dice, tame: f32) -> f32 {
        if self.is_wild && dice.below(8) == 0 { dice.wild_float() } else { tame }
    }

    pub fn vector(&self, dice: &mut Dice, tame: Vec3) -> Vec3 {
        tame.to_array().map(|tame| self.float(dice, tame)).into()
    }

    pub fn batch(&mut self, dice: &mut Dice) -> Vec<u8> {
        (0..dice.below(self.generations.len())).for_each(|_| self.change(dice));
        self.batch.take()
    }

    fn change(&mut self, dice: &mut Dice) {
        let index = dice.below(self.generations.len());
        let entity = Entity::new(512 + index as u16, self.generations[index]).to_bits();
        let choice = dice.below(16);
        match choice {
            0..4 => {
                let radii = [(); 2].map(|()| dice.pick(&[0.5, 0.5, 1.0, 0.2]));
                let cylinder = Primitive::Cylinder { top: self.float(dice, radii[0] - 0.2), bottom: radii[1] };
                let mesh = dice.pick(&[Primitive::Box, Primitive::Box, Primitive::Sphere, Primitive::Plane, cylinder]);
                self.batch.set(entity, &MeshCollider { collision_mask: dice.pick(&MASKS), mesh: Some(mesh.into()) });
            }
            4 | 5 => {
                let (visible_meshes_collision_mask, invisible_meshes_collision_mask) =
                    (dice.pick(&MASKS), dice.pick(&MASKS));
                let src = "m.glb".to_owned();
                self.batch.set(
                    entity,
                    &GltfContainer { src, visible_meshes_collision_mask, invisible_meshes_collision_mask },
                );
            }
            6 | 7 => {
                _ = self
                    .batch
                    .set(entity, &TriggerArea { mesh: Some(dice.pick(&[0, 1])), collision_mask: dice.pick(&MASKS) })
            }
            8 => {
                use ComponentId as Id;
                self.batch.unset(
                    entity,
                    dice.pick(&[Id::TRANSFORM, Id::MESH_COLLIDER, Id::GLTF_CONTAINER, Id::TRIGGER_AREA]),
                );
            }
            9 => {
                self.batch.delete(entity);
                self.generations[index] += 1;
            }
            _ => {}
        }
        if !matches!(choice, 0 | 4 | 8 | 9) {
            let (position, scale) = (self.point(dice), [(); 3].map(|()| dice.pick(&[1.0, 1.0, 2.0, 3.0, 0.25, -1.5])));
            let (position, scale) = (self.vector(dice, position), self.vector(dice, scale.into()));
            let mut transform = Transform { position, rotation: self.rotation(dice), scale, parent: Entity::ROOT };
            if index > 0 && dice.below(5) == 4 {
                (transform.parent, transform.position) = (Entity::new(512, self.generations[0]), position * 0.1);
            }
            self.batch.set(entity, &transform);
        }
    }
}
