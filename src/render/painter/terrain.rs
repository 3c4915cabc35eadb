use std::sync::Arc;

use super::resource_ids::ResourceIds;
use crate::render::{Blob, DrawList, Patch, ResourceChange, ResourceId, Sky};
use crate::{Fade, Grid, MeshChange, NodeDraw, Shape, TerrainMesh, Terrains};

/// Copies the terrains' mesh changes and nodes into the draw list.
#[derive(Default)]
pub(super) struct TerrainPainter {
    /// The index buffer of each grid, or `None` until the first frame.
    indices: Option<[ResourceId; 3]>,
    /// The vertex buffer of each mesh, indexed by its id.
    vertices: Vec<ResourceId>,
    changes: Vec<MeshChange>,
}

impl Blob for TerrainMesh {
    fn bytes(&self) -> &[u8] {
        self.vertices.bytes()
    }
}

impl TerrainPainter {
    pub fn paint(&mut self, terrains: &mut Terrains, ids: &mut ResourceIds, list: &mut DrawList) {
        let indices = *self.indices.get_or_insert_with(|| {
            terrains.resend_meshes();
            let widened = |grid: Grid| Arc::new(grid.indices().iter().map(|&index| index.into()).collect::<Vec<u32>>());
            Grid::ALL.map(|grid| ids.add(|id| ResourceChange::UrgentBlob(id, widened(grid))))
        });
        terrains.take_mesh_changes(&mut self.changes);
        for change in self.changes.drain(..) {
            match change {
                MeshChange::Release(mesh) => ids.release(self.vertices[mesh.0 as usize]),
                MeshChange::Upload(mesh, vertices) => {
                    self.vertices.resize(self.vertices.len().max(mesh.0 as usize + 1), ResourceId::default());
                    self.vertices[mesh.0 as usize] = ids.add(|id| ResourceChange::UrgentBlob(id, vertices));
                }
            }
        }

        let eye = list.camera.position;
        let patch = |node: &NodeDraw| Patch {
            vertices: self.vertices[node.mesh.0 as usize],
            indices: indices[node.grid as usize],
            origin: (node.origin - eye).as_vec3(),
            origin_height: node.shape.height_of(node.origin - node.centre) as f32,
            centre: (node.centre - eye).as_vec3(),
            radius: radius(node.shape).unwrap_or(0.0),
            heights: [node.heights.min, node.heights.max],
            level: node.key.level,
            dither: match node.fade {
                Fade::Solid => [0.0, 1.0],
                Fade::In(progress) => [0.0, progress],
                Fade::Out(progress) => [progress, 1.0],
            },
            values: [0.0; 4],
        };
        list.patches.clear();
        list.patches.extend(terrains.draws().iter().map(patch));

        // The atmosphere belongs to the nearest terrain. With no terrain it lies over the plane y = 0.
        let airs = terrains.iter().map(|terrain| (terrain.settings().shape, eye - terrain.settings().centre));
        let nearest = airs.min_by(|a, b| a.0.height_of(a.1).abs().total_cmp(&b.0.height_of(b.1).abs()));
        let (shape, offset) = nearest.unwrap_or((Shape::Flat { size: 0.0 }, eye));
        let (up, altitude) = (shape.up(offset).as_vec3(), shape.height_of(offset) as f32);
        list.sky = Sky { up, altitude, radius: radius(shape).unwrap_or(Sky::default().radius), ..list.sky };
    }
}

fn radius(shape: Shape) -> Option<f32> {
    if let Shape::Planet { radius } = shape { Some(radius as f32) } else { None }
}
