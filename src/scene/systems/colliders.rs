//! Keeps a scene's collider tree up to date from the change feed.
//!
//! It is made at the scene's first query. So that other scenes pay nothing, it listens to no component, and reads the
//! scene as an embedder would.

use crate::assets::BodyKinds;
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
        colliders.leave_out_misplaced(scene);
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

    /// The first query may come after writes. A shape that is newer than the last step must not appear at that step's
    /// matrix if it has moved since, for it never was there. The next step adds it.
    fn leave_out_misplaced(&mut self, scene: &Scene) {
        let (transforms, mut moved, mut seen) = (&scene.transforms, EntitySet::default(), EntitySet::default());
        for number in scene.feed.coming_marks(ChangeKinds::SHAPE).into_iter().flat_map(EntitySet::iter) {
            self.numbers.clear();
            let ancestry = std::iter::successors(Some(number), |&number| transforms.parent(number));
            self.numbers.extend(ancestry.take_while(|&number| seen.insert(number)));
            for &number in self.numbers.iter().rev() {
                let is_carried = transforms.parent(number).is_some_and(|parent| moved.contains(parent));
                moved.set(number, is_carried || transforms.is_out_of_date(number));
            }
            if moved.contains(number) {
                self.stale.remove(number);
            }
        }
    }

    fn refresh(&mut self, scene: &Scene) {
        let (mut stale, was_full) = (std::mem::take(&mut self.stale), self.set.is_full());
        // All go before any come, so that a scene which swaps its models stays within the limits.
        stale.iter().for_each(|number| self.remove(number));
        stale.iter().for_each(|number| self.add(scene, number));
        stale.clear();
        if was_full {
            stale.union_with(&self.over_limit);
            while let Some(number) = stale.pop_first().filter(|_| !self.set.is_full()) {
                self.remove(number);
                self.add(scene, number);
            }
            stale.clear();
        }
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

    fn remove(&mut self, number: u16) {
        if self.members.remove(number) {
            self.set.remove(number);
            self.animated.remove(number);
            self.changed.insert(number);
        }
        self.over_limit.remove(number);
    }

    fn add(&mut self, scene: &Scene, number: u16) {
        let Some(entity) = scene.entity(scene.state.current(number)).filter(|it| it.is_on(self.effect)) else { return };
        let layers_of = |mask: Option<u32>, default| mask.map_or(default, Layers::from_bits_retain);
        if let Some(MeshCollider { collision_mask, mesh: Some(mesh) }) = entity.get()
            && !entity.lacks_transform()
        {
            let shape = match Primitive::from(&mesh) {
                Primitive::Box => Shape::Box,
                Primitive::Plane => Shape::Plane,
                Primitive::Sphere => Shape::Sphere,
                Primitive::Cylinder { top, bottom } => Shape::Cylinder { top: top.abs(), bottom: bottom.abs() },
            };
            self.add_shape(entity, shape, layers_of(collision_mask, Layers::DEFAULT));
        }
        if let Some((model, ModelMasks { visible, invisible })) =
            entity.model().and_then(|it| Some((it, entity.get()?)))
        {
            let built = scene.systems.models.bodies(number);
            for (kind, layers) in [
                (BodyKinds::VISIBLE, layers_of(visible, Layers::empty())),
                (BodyKinds::INVISIBLE, layers_of(invisible, Layers::DEFAULT)),
            ] {
                if built.ready.contains(kind) {
                    model.bodies(kind).iter().for_each(|it| self.add_shape(entity, Shape::Mesh(it.clone()), layers));
                } else if built.refused.contains(kind) && !layers.is_empty() {
                    self.over_limit.insert(number);
                }
            }
        }
    }

    fn add_shape(&mut self, entity: EntityRef, shape: Shape, layers: Layers) {
        let (number, is_animated) = (entity.id().number(), matches!(&shape, Shape::Mesh(it) if it.anchor.is_some()));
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
    }
}
