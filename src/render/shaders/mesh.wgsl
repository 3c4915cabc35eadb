// Instanced meshes, lit and clipped.

@group(0) @binding(1) var<storage> clip_regions: array<u32>;
@group(1) @binding(0) var color_texture: texture_2d<f32>;
@group(1) @binding(1) var color_sampler: sampler;
@group(2) @binding(0) var emissive_texture: texture_2d<f32>;
@group(2) @binding(1) var emissive_sampler: sampler;

// A wall exactly on a border is on the land, whichever way its pixels round.
const CLIP_SLACK = 0.002;
// An opacity that equals the cutoff passes, however its interpolation rounds.
const ALPHA_SLACK = 1e-5;

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
}

struct Details {
    @location(3) emissive_uv: vec2f,
    @location(4) color: vec4f,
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
    @location(5) @interpolate(flat) lit_and_clip: vec2u,
    // The position at the middle of the pixel, since slopes between centroids would show every edge.
    @location(6) even_position: vec3f,
}

@vertex
fn vertex(local: Vertex, instance: Instance) -> MeshPoint {
    return place(local, Details(local.uv, vec4f(1.0)), instance);
}

@vertex
fn detailed_vertex(local: Vertex, details: Details, instance: Instance) -> MeshPoint {
    return place(local, details, instance);
}

fn place(local: Vertex, details: Details, instance: Instance) -> MeshPoint {
    let position = vec4f(local.position, 1.0) * mat3x4f(instance.row_x, instance.row_y, instance.row_z);
    // The cofactor matrix transforms a normal under shear and unequal scales. Its sign is settled for each pixel.
    let x = instance.row_x.xyz;
    let y = instance.row_y.xyz;
    let z = instance.row_z.xyz;
    let carried = local.normal * mat3x3f(cross(y, z), cross(z, x), cross(x, y));
    return MeshPoint(
        project(position),
        position,
        carried / max(length(carried), 1e-30),
        vec4f(local.uv, details.emissive_uv) * instance.uv_transform.xyxy + instance.uv_transform.zwzw,
        instance.color * details.color,
        instance.emissive_and_cutoff,
        instance.lit_and_clip,
        position,
    );
}

fn is_in_region(start: u32, position: vec3f) -> bool {
    let corner = bitcast<vec3f>(vec3u(clip_regions[start], clip_regions[start + 1u], clip_regions[start + 2u]));
    let size = vec2u(clip_regions[start + 3u], clip_regions[start + 4u]);
    var is_owned = false;
    for (var side = 0u; side < 4u; side++) {
        let nudge = (vec2f(vec2u(side & 1u, side >> 1u)) * 2.0 - 1.0) * CLIP_SLACK;
        let square = floor((position.xz - corner.xz + nudge) / 16.0);
        if all(square >= vec2f(0.0)) && all(square < vec2f(size)) {
            let bit = u32(square.y) * size.x + u32(square.x);
            is_owned = is_owned || ((clip_regions[start + 5u + bit / 32u] >> (bit % 32u)) & 1u) == 1u;
        }
    }
    return is_owned && position.y <= corner.y + CLIP_SLACK;
}

@fragment
fn fragment(point: MeshPoint) -> @location(0) vec4f {
    let base = point.color * textureSample(color_texture, color_sampler, point.uvs.xy);
    let emission = point.emissive_and_cutoff.rgb * textureSample(emissive_texture, emissive_sampler, point.uvs.zw).rgb;
    var face = cross(dpdx(point.even_position), dpdy(point.even_position));
    face = face * -sign(dot(face, point.position)) / max(length(face), 1e-30);
    let region = point.lit_and_clip.y;
    if base.a < point.emissive_and_cutoff.w - ALPHA_SLACK || (region != 0u && !is_in_region(region - 1u, point.position)) {
        discard;
    }

    // A mesh with no normals is faceted, and the back of a face is lit as a front.
    let smooth_normal = point.normal * sign(dot(point.normal, face));
    let normal = normalize(smooth_normal + face * 1e-3 + frame.zenith * 1e-9);
    let light = select(vec3f(1.0), illumination(normal, frame.zenith), point.lit_and_clip.x == 1u);
    let height = frame.altitude + dot(point.position, frame.zenith);
    return vec4f(through_air(base.rgb * light + emission, point.position, height, frame.zenith), base.a);
}
