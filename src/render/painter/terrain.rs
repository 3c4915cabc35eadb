use std::sync::Arc;

use glam::{DVec3, Vec3};

use super::resource_ids::ResourceIds;
use crate::render::{Blob, Cascade, DrawList, Patch, ResourceChange, ResourceId, Sea, Sky, TerrainCaster};
use crate::{Fade, Grid, MeshChange, NodeDraw, Shape, TerrainMesh, TerrainSettings, Terrains};

/// Copies the terrains' mesh changes and nodes into the draw list, with their air, sea and shadows.
#[derive(Default)]
pub(super) struct TerrainPainter {
    /// The index buffer of each grid, or `None` until the first frame.
    indices: Option<[ResourceId; 3]>,
    /// Indexed by a mesh's id.
    meshes: Vec<SentMesh>,
    changes: Vec<MeshChange>,
}

#[derive(Clone, Copy, Default)]
struct SentMesh {
    vertices: ResourceId,
    /// The upward direction, and the sine of the steepest slope, once the mesh has been in a cascade.
    slope: Option<(Vec3, f32)>,
}

impl Blob for TerrainMesh {
    fn bytes(&self) -> &[u8] {
        self.vertices.bytes()
    }
}

impl TerrainPainter {
    pub fn paint(&mut self, terrains: &mut Terrains, ids: &mut ResourceIds, has_shadows: bool, list: &mut DrawList) {
        let indices = *self.indices.get_or_insert_with(|| {
            terrains.resend_meshes();
            let widened = |grid: Grid| Arc::new(grid.indices().iter().map(|&index| index.into()).collect::<Vec<u32>>());
            Grid::ALL.map(|grid| ids.add(|id| ResourceChange::UrgentBlob(id, widened(grid))))
        });
        terrains.take_mesh_changes(&mut self.changes);
        for change in self.changes.drain(..) {
            match change {
                MeshChange::Release(mesh) => ids.release(self.meshes[mesh.0 as usize].vertices),
                MeshChange::Upload(mesh, vertices) => {
                    self.meshes.resize(self.meshes.len().max(mesh.0 as usize + 1), SentMesh::default());
                    let vertices = ids.add(|id| ResourceChange::UrgentBlob(id, vertices));
                    self.meshes[mesh.0 as usize] = SentMesh { vertices, slope: None };
                }
            }
        }

        let eye = list.camera.position;
        let patch = |node: &NodeDraw| Patch {
            vertices: self.meshes[node.mesh.0 as usize].vertices,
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

        paint_air_and_sea(terrains, list);
        list.cascades.clear();
        list.cascades.extend(Cascade::around(&list.camera, &list.sky).filter(|_| has_shadows));
        list.terrain_casters.clear();
        if !list.cascades.is_empty() {
            self.paint_casters(terrains, indices, list);
        }
    }

    /// Lists the nodes that are in a cascade, in view or not, and that are steep enough to have a side turned from the sun.
    fn paint_casters(&mut self, terrains: &Terrains, indices: [ResourceId; 3], list: &mut DrawList) {
        let (eye, sun) = (list.camera.position, list.sky.sun.normalize());
        terrains.for_each_shown(list.camera.layers, |settings, id, mesh, fade| {
            // Of two meshes that are fading, the one with more pixels casts.
            let origin = (mesh.origin - eye).as_vec3();
            if !fade.shows(0.5) || !list.cascades.iter().any(|cascade| cascade.touches(origin, mesh.radius)) {
                return;
            }
            let sent = &mut self.meshes[id.0 as usize];
            let (up, steepest) = *sent.slope.get_or_insert_with(|| slope(settings, mesh));
            if up.dot(sun) <= steepest {
                let bit = |(index, cascade): (usize, &Cascade)| u8::from(cascade.touches(origin, mesh.radius)) << index;
                let cascades = list.cascades.iter().enumerate().map(bit).sum();
                let indices = indices[mesh.grid as usize];
                list.terrain_casters.push(TerrainCaster { vertices: sent.vertices, indices, origin, cascades });
            }
        });
    }
}

fn slope(settings: &TerrainSettings, mesh: &TerrainMesh) -> (Vec3, f32) {
    let up = settings.shape.up(mesh.origin - settings.centre).as_vec3();
    let squared_sine = |triangle: &[u16; 3]| {
        let [a, b, c] = triangle.map(|index| Vec3::from(mesh.vertices[usize::from(index)].position));
        let normal = (b - a).cross(c - a);
        1.0 - normal.dot(up).powi(2) / normal.length_squared()
    };
    (up, mesh.grid.surface_indices().as_chunks().0.iter().map(squared_sine).fold(0.0, f32::max).sqrt())
}

/// The atmosphere is that of the nearest terrain, and the sea that of the nearest that has one.
fn paint_air_and_sea(terrains: &Terrains, list: &mut DrawList) {
    let eye = list.camera.position;
    let altitude = |settings: &TerrainSettings| settings.shape.height_of(eye - settings.centre);
    let nearest = |is_wanted: &dyn Fn(&&TerrainSettings) -> bool| {
        let wanted = terrains.iter().map(|terrain| terrain.settings()).filter(is_wanted);
        wanted.min_by(|a, b| altitude(a).abs().total_cmp(&altitude(b).abs()))
    };

    // With no terrain, the atmosphere lies over the plane y = 0.
    let (shape, centre) =
        nearest(&|_| true).map_or((Shape::Flat { size: 0.0 }, DVec3::ZERO), |it| (it.shape, it.centre));
    list.sky = Sky {
        up: shape.up(eye - centre).as_vec3(),
        altitude: shape.height_of(eye - centre) as f32,
        radius: radius(shape).unwrap_or(Sky::default().radius),
        ..list.sky
    };
    list.sea = nearest(&|it| it.sea_level.is_some() && list.camera.layers >> it.layer & 1 == 1).and_then(|it| {
        Some(Sea {
            centre: (it.centre - eye).as_vec3(),
            radius: radius(it.shape).unwrap_or(0.0),
            level: it.sea_level? as f32,
            up: it.shape.up(eye - it.centre).as_vec3(),
            altitude: (altitude(it) - it.sea_level?) as f32,
            time: terrains.elapsed(),
        })
    });
}

fn radius(shape: Shape) -> Option<f32> {
    if let Shape::Planet { radius } = shape { Some(radius as f32) } else { None }
}
