//! Keeps a scene's collider tree up to date from the change feed.
//!
//! It is made at the scene's first query. So that other scenes pay nothing, it listens to no component, and reads the
//! scene as an embedder would.

use crate::protocol::components::{Component, MalformedComponent, MeshCollider, protobuf_component};
use crate::protocol::{ComponentId, EntitySet, Primitive};
use crate::scene::{ChangeKinds, Changes, Effect, EntityRef, Scene};
use crate::spatial::{ColliderSet, Instance, Layers, Shape};

/// How many entities' colliders are prefetched at a time, one turn before they are placed.
const PREFETCHED: usize = 4;

/// A `GltfContainer` without its `src`, which decoding would copy.
#[derive(prost::Message)]
struct ModelMasks {
    #[prost(uint32, optional, tag = "4")]
    visible: Option<u32>,
    #[prost(uint32, optional, tag = "5")]
    invisible: Option<u32>,
}

protobuf_component!(ModelMasks, GLTF_CONTAINER);

#[derive(Debug, Default)]
pub(in crate::scene) struct SceneColliders {
    pub set: ColliderSet,
    /// The entities whose colliders came, moved or went in the scene's last step.
    pub changed: EntitySet,
    /// The entities that lack a collider because of a limit.
    pub over_limit: EntitySet,
    /// The entities that have colliders in the set.
    members: EntitySet,
    /// The members that have a collider under an animated node.
    animated: EntitySet,
    /// The entities whose colliders must be read again.
    stale: EntitySet,
    /// `changed` as a list.
    numbers: Vec<u16>,
    effect: Effect,
}

impl SceneColliders {
    pub fn new(scene: &Scene) -> Self {
        crate::profile::zone!("build collider tree");
        let mut colliders = Self::default();
        colliders.mark_all_stale(scene);
        colliders.refresh(scene);
        colliders.changed.clear();
        colliders
    }

    /// Follows the step that has just been published.
    pub fn update(&mut self, scene: &Scene) {
        self.changed.clear();
        if self.effect != scene.effect {
            self.mark_all_stale(scene);
        }
        let kinds = ChangeKinds::SHAPE | ChangeKinds::VERDICT | ChangeKinds::REMOVED;
        Changes::new(scene, true).of(kinds).for_each(|entity| _ = self.stale.insert(entity.number()));
        for (page, moved) in scene.transforms.moved.words() {
            self.changed.insert_word(page, moved & self.members.word(page));
        }
        for (page, reposed) in scene.systems.models.reposed().into_iter().flat_map(EntitySet::words) {
            self.changed.insert_word(page, reposed & self.animated.word(page));
        }
        self.refresh(scene);
    }

    fn mark_all_stale(&mut self, scene: &Scene) {
        self.effect = scene.effect;
        scene.entities().for_each(|entity| _ = self.stale.insert(entity.id().number()));
    }

    fn refresh(&mut self, scene: &Scene) {
        let mut stale = std::mem::take(&mut self.stale);
        // All go before any come, so that a scene which swaps its models stays within the limits.
        for number in stale.iter() {
            if self.members.remove(number) {
                self.set.remove(number);
                self.animated.remove(number);
                self.changed.insert(number);
            }
            self.over_limit.remove(number);
        }
        stale.iter().filter_map(|number| scene.entity(scene.state.current(number))).for_each(|it| self.add(it));
        stale.clear();
        self.stale = stale;

        self.numbers.clear();
        self.numbers.extend(self.changed.iter());
        for (turn, numbers) in self.numbers.chunks(PREFETCHED).enumerate() {
            self.set.prefetch(scene.simd, self.numbers.chunks(PREFETCHED).nth(turn + 1).unwrap_or_default());
            for &number in numbers {
                let matrix = scene.transforms.affine(number);
                let pose = self.animated.contains(number).then(|| scene.systems.models.pose(number)).flatten();
                self.set.place(number, |shape| match (shape, pose) {
                    (Shape::Mesh(body), Some(pose)) => {
                        body.anchor.map_or(matrix, |node| matrix * pose.node_matrix(node))
                    }
                    _ => matrix,
                });
            }
        }
        self.set.commit();
    }

    fn add(&mut self, entity: EntityRef) {
        if !entity.is_on(self.effect) {
            return;
        }
        let number = entity.id().number();
        let mut add = |shape, mask: Option<u32>, default| {
            let layers = mask.map_or(default, Layers::from_bits_retain);
            let is_animated = matches!(&shape, Shape::Mesh(body) if body.anchor.is_some());
            if layers.is_empty() {
                return;
            }
            if !self.set.add(Instance::new(entity.id(), shape, layers)) {
                self.over_limit.insert(number);
                return;
            }
            self.members.insert(number);
            self.changed.insert(number);
            if is_animated {
                self.animated.insert(number);
            }
        };
        if let Some(MeshCollider { collision_mask, mesh: Some(mesh) }) = entity.get()
            && !entity.lacks_transform()
        {
            let shape = match Primitive::from(&mesh) {
                Primitive::Box => Shape::Box,
                Primitive::Plane => Shape::Plane,
                Primitive::Sphere => Shape::Sphere,
                Primitive::Cylinder { top, bottom } => Shape::Cylinder { top: top.abs(), bottom: bottom.abs() },
            };
            add(shape, collision_mask, Layers::DEFAULT);
        }
        if let Some((model, ModelMasks { visible, invisible })) =
            entity.model().and_then(|it| Some((it, entity.get()?)))
        {
            for body in model.bodies() {
                let (mask, default) =
                    if body.is_invisible { (invisible, Layers::DEFAULT) } else { (visible, Layers::empty()) };
                add(Shape::Mesh(body.clone()), mask, default);
            }
        }
    }
}
