// Reads the retained records, whose layout is described in render/retained.rs. An address is a row's index.

const PAGE_LOOKS = 3u;
const PAGE_MATRICES = 19u;
const POSED = 0x80000000u;

fn floats_at(address: u32) -> vec4f {
    return bitcast<vec4f>(records[address]);
}

// `vec4f(point, 1.0) * matrix` transforms a point.
fn matrix_at(address: u32) -> mat3x4f {
    return mat3x4f(floats_at(address), floats_at(address + 1u), floats_at(address + 2u));
}

fn has_bit(mask: vec2u, lane: u32) -> bool {
    return ((select(mask.x, mask.y, lane >= 32u) >> (lane % 32u)) & 1u) == 1u;
}

// Moves a point from a scene's coordinates to the camera's. The large terms cancel first, to avoid jitter.
fn from_scene(scene: u32, point: vec3f) -> vec3f {
    let parcels = vec2f(bitcast<vec2i>(records[scene].xy - records[0].xy));
    return (vec3f(parcels.x, 0.0, parcels.y) * 16.0 + point) - floats_at(1u).xyz;
}

fn scene_origin(scene: u32) -> vec3f {
    return from_scene(scene, vec3f(0.0));
}

// The addresses of an entity's look and of its pose.
fn look_and_pose(page: u32, lane: u32) -> vec2u {
    let word = records[page + PAGE_LOOKS + lane / 4u][lane % 4u];
    if word >= POSED {
        return vec2u(records[word - POSED].x, word - POSED + 1u);
    }
    return vec2u(word, records[word].w);
}

// An entity's matrix, relative to the camera.
fn entity_matrix(page: u32, lane: u32) -> mat3x4f {
    let rows = matrix_at(page + PAGE_MATRICES + 3u * lane);
    let at = from_scene(records[page + 1u].w, vec3f(rows[0].w, rows[1].w, rows[2].w));
    return mat3x4f(vec4f(rows[0].xyz, at.x), vec4f(rows[1].xyz, at.y), vec4f(rows[2].xyz, at.z));
}
