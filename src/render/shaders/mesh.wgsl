// The vertex stage of meshes, immediate or retained, and their clipping.

enable clip_distances;

@group(0) @binding(1) var<storage> clip_regions: array<u32>;
@group(0) @binding(2) var<storage> records: array<vec4u>;

// A wall exactly on a border is on the land, whichever way its pixels round.
const CLIP_SLACK = 0.002;
// The official client shows nothing of a scene at or below y = -0.01. The rest of this covers rounding.
const LOWEST_SHOWN = -0.0099;

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
}

struct Details {
    @location(3) emissive_uv: vec2f,
    @location(4) color: vec4f,
}

struct Skin {
    @location(5) joints: vec4u,
    // Three weights of 11, 11 and 10 bits, and then where the vertex's morph deltas are among the part's, or 0.
    @location(6) weights_and_morphs: vec2u,
}

struct Instance {
    @location(8) row_x: vec4f,
    @location(9) row_y: vec4f,
    @location(10) row_z: vec4f,
    @location(11) color: vec4f,
    @location(12) emissive_and_cutoff: vec4f,
    @location(13) uv_transform: vec4f,
    @location(14) lit_and_clip: vec2u,
}

struct MeshPoint {
    @builtin(position) clip: vec4f,
    // This is sampled at the centroid, since the middle of a pixel on an edge may be off the triangle, and so off the land.
    @location(0) @interpolate(perspective, centroid) position: vec3f,
    @location(1) normal: vec3f,
    // The texture coordinates of the colour and of the emission.
    @location(2) uvs: vec4f,
    @location(3) @interpolate(perspective, centroid) color: vec4f,
    @location(4) @interpolate(flat) emissive_and_cutoff: vec4f,
    // The position at the middle of the pixel, since slopes between centroids would show every edge.
    @location(5) even_position: vec3f,
    @location(6) @interpolate(flat) lit: u32,
    // Not 0 if it is clipped. For an immediate instance it is `Instance::clip`.
    @location(7) @interpolate(flat) region: u32,
    // The addresses of its material's record and of its scene's. Both are 0 for an immediate instance.
    @location(8) @interpolate(flat) material: u32,
    @location(9) @interpolate(flat) scene: u32,
}

// A `MeshPoint` that the rasteriser cuts off at the ground. WGSL lets no fragment's input have a clip distance.
struct CutPoint {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(perspective, centroid) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uvs: vec4f,
    @location(3) @interpolate(perspective, centroid) color: vec4f,
    @location(4) @interpolate(flat) emissive_and_cutoff: vec4f,
    @location(5) even_position: vec3f,
    @location(6) @interpolate(flat) lit: u32,
    @location(7) @interpolate(flat) region: u32,
    @location(8) @interpolate(flat) material: u32,
    @location(9) @interpolate(flat) scene: u32,
    @builtin(clip_distances) height: array<f32, 1>,
}

@vertex
fn vertex(local: Vertex, instance: Instance) -> MeshPoint {
    return place(local, Details(local.uv, vec4f(1.0)), instance);
}

@vertex
fn detailed_vertex(local: Vertex, details: Details, instance: Instance) -> MeshPoint {
    return place(local, details, instance);
}

// `entry` is a cluster's address times 64, plus the entity's lane in its page.
@vertex
fn retained_vertex(local: Vertex, @location(8) entry: u32) -> CutPoint {
    return place_retained(local, Details(local.uv, vec4f(1.0)), entry);
}

@vertex
fn retained_detailed_vertex(local: Vertex, details: Details, @location(8) entry: u32) -> CutPoint {
    return place_retained(local, details, entry);
}

@vertex
fn skinned_vertex(rest: Vertex, details: Details, skin: Skin, @location(8) entry: u32) -> CutPoint {
    let cluster = records[entry / 64u];
    let addresses = look_and_pose(cluster.z, entry % 64u);
    var local = rest;
    if skin.weights_and_morphs.y != 0u {
        let first = records[addresses.x + 1u].w + skin.weights_and_morphs.y - 1u;
        for (var index = 0u; index < records[first + 1u].w; index++) {
            let at = first + 2u * index;
            let word = records[at].w;
            let weight = floats_at(addresses.y + word / 4u)[word % 4u];
            local.position += weight * floats_at(at).xyz;
            local.normal += weight * floats_at(at + 1u).xyz;
        }
    }
    let bits = (vec3u(skin.weights_and_morphs.x) >> vec3u(0u, 11u, 22u)) & vec3u(2047u);
    let weights = vec3f(bits) / 2047.0;
    var matrix = matrix_at(addresses.y + 3u * skin.joints.x) * (1.0 - weights.x - weights.y - weights.z);
    for (var index = 0u; index < 3u; index++) {
        if bits[index] != 0u {
            matrix += matrix_at(addresses.y + 3u * skin.joints[index + 1u]) * weights[index];
        }
    }
    return place_retained(transformed(local, matrix), details, entry);
}

// The cofactor matrix transforms a normal under shear and unequal scales. Its sign is settled for each pixel.
fn transformed(local: Vertex, matrix: mat3x4f) -> Vertex {
    let x = matrix[0].xyz;
    let y = matrix[1].xyz;
    let z = matrix[2].xyz;
    let normal = local.normal * mat3x3f(cross(y, z), cross(z, x), cross(x, y));
    return Vertex(vec4f(local.position, 1.0) * matrix, normal / max(length(normal), 1e-30), local.uv);
}

fn place_retained(local: Vertex, details: Details, entry: u32) -> CutPoint {
    let cluster = records[entry / 64u];
    let page = cluster.z;
    let lane = entry % 64u;
    let part = look_and_pose(page, lane).x + cluster.w;
    let material = part + 3u;
    let rows = entity_matrix(page, lane);
    let lit_and_clip = vec2u(records[material + 3u].x, u32(has_bit(records[page].zw, lane)));
    let instance = Instance(
        rows[0], rows[1], rows[2], floats_at(material), floats_at(material + 1u), floats_at(material + 2u), lit_and_clip,
    );
    let point = place(transformed(local, matrix_at(part)), details, instance);
    let scene = records[page + 1u].w;
    let height = select(-1e30, point.position.y - scene_origin(scene).y - LOWEST_SHOWN, is_finite(point));
    return CutPoint(
        point.clip, point.position, point.normal, point.uvs, point.color, point.emissive_and_cutoff, point.even_position,
        point.lit, point.region, material, scene, array(height),
    );
}

fn is_finite(point: MeshPoint) -> bool {
    return dot(point.position, point.position) < 1e30;
}

fn place(local: Vertex, details: Details, instance: Instance) -> MeshPoint {
    let placed = transformed(local, mat3x4f(instance.row_x, instance.row_y, instance.row_z));
    var point: MeshPoint;
    point.clip = project(placed.position);
    point.position = placed.position;
    point.even_position = placed.position;
    point.normal = placed.normal;
    point.uvs = vec4f(local.uv, details.emissive_uv) * instance.uv_transform.xyxy + instance.uv_transform.zwzw;
    point.color = instance.color * details.color;
    point.emissive_and_cutoff = instance.emissive_and_cutoff;
    point.lit = instance.lit_and_clip.x;
    point.region = instance.lit_and_clip.y;
    return point;
}

fn is_clipped(point: MeshPoint) -> bool {
    if point.region == 0u {
        return false;
    }
    let start = point.region - 1u;
    var corner: vec3f;
    if point.scene == 0u {
        corner = bitcast<vec3f>(vec3u(clip_regions[start], clip_regions[start + 1u], clip_regions[start + 2u]));
    } else {
        corner = from_scene(point.scene, vec3f(0.0, floats_at(point.scene).w, 0.0));
    }
    var is_owned = false;
    for (var side = 0u; side < 4u && !is_owned; side++) {
        let nudge = (vec2f(vec2u(side & 1u, side >> 1u)) * 2.0 - 1.0) * CLIP_SLACK;
        let square = vec2i(floor((point.position.xz - corner.xz + nudge) / 16.0));
        if point.scene == 0u {
            is_owned = is_in_region(start, bitcast<vec2u>(square));
        } else {
            is_owned = is_on_land(records[point.scene].z, square);
        }
    }
    return !is_owned || point.position.y > corner.y + CLIP_SLACK;
}

fn is_in_region(start: u32, square: vec2u) -> bool {
    let size = vec2u(clip_regions[start + 3u], clip_regions[start + 4u]);
    let bit = square.y * size.x + square.x;
    return all(square < size) && ((clip_regions[start + 5u + bit / 32u] >> (bit % 32u)) & 1u) == 1u;
}

// A binary search of the land's tiles of 8 by 8 parcels. `parcel` is relative to the scene's base.
fn is_on_land(mask: u32, parcel: vec2i) -> bool {
    let wanted = parcel >> vec2u(3u);
    var first = mask + 1u;
    for (var count = records[mask].x; count > 1u; count -= count / 2u) {
        let tile = bitcast<vec2i>(records[first + count / 2u].zw);
        if tile.x < wanted.x || (tile.x == wanted.x && tile.y <= wanted.y) {
            first += count / 2u;
        }
    }
    let within = vec2u(parcel & vec2i(7));
    return all(bitcast<vec2i>(records[first].zw) == wanted) && has_bit(records[first].xy, within.y * 8u + within.x);
}
