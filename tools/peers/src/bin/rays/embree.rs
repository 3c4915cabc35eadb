//! Embree 3, through its C interface. It gets all the triangles as one mesh at its highest quality, which is its fastest.

use std::ffi::{c_char, c_void};
use std::ptr;

use metes::glam::{DVec3, Vec3};
use metes::spatial::Ray;

type Handle = *mut c_void;

const TRIANGLE_GEOMETRY: u32 = 0;
const HIGH_QUALITY: u32 = 2;
/// The type and the format of each buffer.
const INDICES: [u32; 2] = [0, 0x5003];
const VERTICES: [u32; 2] = [1, 0x9003];
const NO_ID: u32 = u32::MAX;

#[repr(C, align(16))]
struct RayHit {
    origin_and_near: [f32; 4],
    direction_and_time: [f32; 4],
    far: f32,
    mask_id_and_flags: [u32; 3],
    normal_and_uv: [f32; 5],
    primitive_geometry_and_instance: [u32; 3],
}

#[repr(C)]
struct Context {
    flags: u32,
    filter: *const c_void,
    instance: u32,
}

#[link(name = "embree3")]
unsafe extern "C" {
    fn rtcNewDevice(config: *const c_char) -> Handle;
    fn rtcNewScene(device: Handle) -> Handle;
    fn rtcSetSceneBuildQuality(scene: Handle, quality: u32);
    fn rtcNewGeometry(device: Handle, kind: u32) -> Handle;
    fn rtcSetNewGeometryBuffer(
        geometry: Handle,
        kind: u32,
        slot: u32,
        format: u32,
        stride: usize,
        len: usize,
    ) -> Handle;
    fn rtcCommitGeometry(geometry: Handle);
    fn rtcAttachGeometry(scene: Handle, geometry: Handle) -> u32;
    fn rtcCommitScene(scene: Handle);
    fn rtcIntersect1(scene: Handle, context: &mut Context, ray: &mut RayHit);
    fn rtcReleaseGeometry(geometry: Handle);
    fn rtcReleaseScene(scene: Handle);
    fn rtcReleaseDevice(device: Handle);
}

pub struct Embree(Handle);

impl Embree {
    pub fn new(triangles: &[[Vec3; 3]]) -> Self {
        let (corners, indices) = (triangles.as_flattened(), (0..3 * triangles.len() as u32).collect::<Vec<_>>());
        // SAFETY: Each buffer is checked, and has the size of what is copied into it. Embree counts references.
        unsafe {
            let device = rtcNewDevice(c"threads=1".as_ptr());
            let (scene, geometry) = (rtcNewScene(device), rtcNewGeometry(device, TRIANGLE_GEOMETRY));
            let buffer = |[kind, format]: [u32; 2], len| rtcSetNewGeometryBuffer(geometry, kind, 0, format, 12, len);
            let (vertex_buffer, index_buffer) = (buffer(VERTICES, corners.len()), buffer(INDICES, triangles.len()));
            assert!(!vertex_buffer.is_null() && !index_buffer.is_null(), "Embree failed");
            ptr::copy_nonoverlapping(corners.as_ptr(), vertex_buffer.cast(), corners.len());
            ptr::copy_nonoverlapping(indices.as_ptr(), index_buffer.cast(), indices.len());
            rtcCommitGeometry(geometry);
            rtcAttachGeometry(scene, geometry);
            rtcSetSceneBuildQuality(scene, HIGH_QUALITY);
            rtcCommitScene(scene);
            rtcReleaseGeometry(geometry);
            rtcReleaseDevice(device);
            Self(scene)
        }
    }

    pub fn cast(&self, ray: &Ray<DVec3>) -> Option<f32> {
        let mut query = RayHit {
            origin_and_near: ray.origin.as_vec3().extend(0.0).into(),
            direction_and_time: ray.direction.extend(0.0).into(),
            far: ray.max_distance,
            mask_id_and_flags: [u32::MAX, 0, 0],
            normal_and_uv: [0.0; 5],
            primitive_geometry_and_instance: [NO_ID; 3],
        };
        // SAFETY: The scene is committed, and both structures have the layouts of `rtcore_ray.h`.
        unsafe { rtcIntersect1(self.0, &mut Context { flags: 0, filter: ptr::null(), instance: NO_ID }, &mut query) };
        (query.primitive_geometry_and_instance[1] != NO_ID).then_some(query.far)
    }
}

impl Drop for Embree {
    fn drop(&mut self) {
        // SAFETY: This holds the only reference to the scene.
        unsafe { rtcReleaseScene(self.0) }
    }
}
