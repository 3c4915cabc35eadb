//! Gathers mesh instances in any order, and sorts them into batches.

use glam::{Affine3A, DVec3};
use rustc_hash::FxHashMap;

use super::material::{DrawMaterial, MaterialRecord};
use super::resource_ids::MeshIds;
use crate::math::Matrix;
use crate::render::{Batch, DrawList, Instance, ResourceId, Style};

/// The style, whether the mesh has detailed vertices, and the mesh. Keys that can share a draw call sort together.
type BatchKey = (Style, bool, MeshIds);

#[derive(Default)]
pub(super) struct Batcher {
    pub eye: DVec3,
    opaque: FxHashMap<BatchKey, Vec<Instance>>,
    /// Each has its squared distance from the camera.
    blended: Vec<(f32, BatchKey, Instance)>,
    keys: Vec<BatchKey>,
}

/// Where something is drawn.
#[derive(Clone, Copy)]
pub(super) struct Placement {
    /// The matrix, relative to the camera.
    pub matrix: Affine3A,
    pub clip: u32,
}

impl Batcher {
    pub fn begin(&mut self, eye: DVec3, list: &mut DrawList) {
        self.eye = eye;
        list.batches.clear();
        list.instances.clear();
        list.clip_regions.clear();
    }

    /// `matrix` is relative to `origin`, in the world. The camera's position is subtracted in `f64`, to avoid jitter.
    pub fn placement(&self, origin: DVec3, mut matrix: Affine3A) -> Placement {
        matrix.translation = (origin - self.eye + matrix.translation.as_dvec3()).as_vec3a();
        Placement { matrix, clip: 0 }
    }

    pub fn add(&mut self, mesh: MeshIds, material: &DrawMaterial<ResourceId>, Placement { matrix, clip }: Placement) {
        let MaterialRecord { color, emissive, cutoff, uv_transform, .. } = material.record();
        let key = (material.style(matrix.matrix3.determinant() < 0.0), material.has_details, mesh);
        let lit = material.lit.into();
        let instance = Instance { matrix: Matrix::from(matrix).0, color, emissive, cutoff, uv_transform, lit, clip };
        match material.blended {
            true => self.blended.push((matrix.translation.length_squared(), key, instance)),
            false => self.opaque.entry(key).or_default().push(instance),
        }
    }

    pub fn finish(&mut self, list: &mut DrawList) {
        let mut add = |(style, _, [vertices, indices]): BatchKey, instances: &[Instance]| {
            let start = list.instances.len() as u32;
            list.instances.extend_from_slice(instances);
            list.batches.push(Batch { style, vertices, indices, instances: start..list.instances.len() as u32 });
        };
        self.opaque.retain(|_, instances| !instances.is_empty());
        self.keys.extend(self.opaque.keys());
        self.keys.sort_unstable();
        for key in self.keys.drain(..) {
            let instances = self.opaque.entry(key).or_default();
            add(key, instances);
            instances.clear();
        }
        self.blended.sort_by(|a, b| b.0.total_cmp(&a.0));
        self.blended.drain(..).for_each(|(_, key, instance)| add(key, &[instance]));
    }
}
