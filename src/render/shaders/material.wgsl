// The fragment stage of meshes. The vertex stage is in mesh.wgsl.

@group(1) @binding(0) var color_texture: texture_2d<f32>;
@group(1) @binding(1) var color_sampler: sampler;
@group(2) @binding(0) var emissive_texture: texture_2d<f32>;
@group(2) @binding(1) var emissive_sampler: sampler;

// An opacity that equals the cutoff passes, however its interpolation rounds.
const ALPHA_SLACK = 1e-5;

@fragment
fn fragment(point: MeshPoint) -> @location(0) vec4f {
    let base = point.color * textureSample(color_texture, color_sampler, point.uvs.xy);
    let emission = point.emissive_and_cutoff.rgb * textureSample(emissive_texture, emissive_sampler, point.uvs.zw).rgb;
    var face = cross(dpdx(point.even_position), dpdy(point.even_position));
    face = face * -sign(dot(face, point.position)) / max(length(face), 1e-30);
    if base.a < point.emissive_and_cutoff.w - ALPHA_SLACK || is_clipped(point) {
        discard;
    }

    // A mesh with no normals is faceted, and the back of a face is lit as a front.
    let smooth_normal = point.normal * sign(dot(point.normal, face));
    let normal = normalize(smooth_normal + face * 1e-3 + frame.zenith * 1e-9);
    sun_share = sun_visibility(point.position, face);
    let light = select(vec3f(1.0), illumination(normal, frame.zenith), point.lit == 1u);
    return vec4f(as_seen(base.rgb * light + emission, point.position), base.a);
}

// In a shadow map. Unlit instances with no record are lines and overlays, which cast no shadow.
@fragment
fn caster(point: MeshPoint) {
    let alpha = point.color.a * textureSample(color_texture, color_sampler, point.uvs.xy).a;
    if alpha < point.emissive_and_cutoff.w - ALPHA_SLACK || is_clipped(point) || (point.material == 0u && point.lit != 1u) {
        discard;
    }
}
