//! Gathers copies of meshes in any order, and sorts them into batches.

use glam::{Affine3A, DVec3};
use rustc_hash::FxHashMap;

use super::ids::MeshIds;
use crate::assets::art::Material;
use crate::bounds::Matrix;
use crate::render::{Batch, Cull, DrawList, Instance, ResourceId, Style};

/// With whether the mesh has details, so that those which can share a draw call sort together.
type Kind = (Style, bool, MeshIds);

#[derive(Default)]
pub(super) struct Canvas {
    pub eye: DVec3,
    solid: FxHashMap<Kind, Vec<Instance>>,
    /// Each after its distance.
    blended: Vec<(f32, Kind, Instance)>,
    kinds: Vec<Kind>,
}

/// Where something is drawn.
#[derive(Clone, Copy)]
pub(super) struct Spot {
    /// Relative to the camera.
    pub matrix: Affine3A,
    pub clip: u32,
}

impl Canvas {
    pub fn begin(&mut self, eye: DVec3, list: &mut DrawList) {
        self.eye = eye;
        list.batches.clear();
        list.instances.clear();
        list.clip_regions.clear();
    }

    /// `matrix` is relative to `origin`, in the world. The camera is taken off in `f64`, so that nothing far out jitters.
    pub fn spot(&self, origin: DVec3, mut matrix: Affine3A) -> Spot {
        matrix.translation = (origin - self.eye + matrix.translation.as_dvec3()).as_vec3a();
        Spot { matrix, clip: 0 }
    }

    pub fn add(&mut self, mesh: MeshIds, material: &Material<ResourceId>, Spot { matrix, clip }: Spot) {
        let Material { color, emissive, color_texture, emissive_texture, uv_transform, cutoff, blended, .. } =
            *material;
        let cull = match material.double_sided {
            true => Cull::Neither,
            false if matrix.matrix3.determinant() < 0.0 => Cull::Front,
            false => Cull::Back,
        };
        let kind = (Style { blended, color_texture, emissive_texture, cull }, material.has_details, mesh);
        let instance = Instance {
            matrix: Matrix::from(matrix).0,
            color,
            emissive,
            cutoff,
            uv_transform,
            lit: material.lit.into(),
            clip,
        };
        match blended {
            true => self.blended.push((matrix.translation.length_squared(), kind, instance)),
            false => self.solid.entry(kind).or_default().push(instance),
        }
    }

    pub fn finish(&mut self, list: &mut DrawList) {
        let mut add = |(style, _, [vertices, indices]): Kind, instances: &[Instance]| {
            let start = list.instances.len() as u32;
            list.instances.extend_from_slice(instances);
            list.batches.push(Batch { style, vertices, indices, instances: start..list.instances.len() as u32 });
        };
        self.solid.retain(|_, instances| !instances.is_empty());
        self.kinds.extend(self.solid.keys());
        self.kinds.sort_unstable();
        for kind in self.kinds.drain(..) {
            let instances = self.solid.entry(kind).or_default();
            add(kind, instances);
            instances.clear();
        }
        self.blended.sort_by(|a, b| b.0.total_cmp(&a.0));
        self.blended.drain(..).for_each(|(_, kind, instance)| add(kind, &[instance]));
    }
}
