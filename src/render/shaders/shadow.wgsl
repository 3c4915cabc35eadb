// The sun's cascaded shadows. cascade.rs chooses the cascades.

struct FrameShadows {
    // The maps' axes. The third is the direction of the sun.
    across: vec3f,
    // A map's side, in texels.
    side: f32,
    along: vec3f,
    // The metres toward the sun from depth 0 to depth 1.
    depth: f32,
    cascades: array<FrameCascade, 5>,
}

struct FrameCascade {
    centre: vec3f,
    half_side: f32,
    // 0 if the frame has no such cascade.
    reach: f32,
}

@group(0) @binding(14) var shadow_maps: texture_depth_2d_array;
@group(0) @binding(15) var shadow_sampler: sampler_comparison;

// From this share of its reach, a cascade blends into the next.
const CASCADE_BLEND = 0.8;

// `point` and `face` are along the maps' axes.
fn cascade_visibility(index: u32, point: vec3f, face: vec3f) -> f32 {
    if index > 4u || frame.shadows.cascades[index].reach == 0.0 {
        return 1.0;
    }
    let cascade = frame.shadows.cascades[index];
    let side = frame.shadows.side;
    // The filter reads texels up to 1.5 away on each axis. This lifts the point just clear of its own plane in all of them.
    let lift = (1.5 * (abs(face.x) + abs(face.y)) + 0.25) * 2.0 * cascade.half_side / side;
    let local = point + face * lift - cascade.centre;
    let at = (0.5 + vec2f(0.5, -0.5) * local.xy / cascade.half_side) * side;
    let depth = (local.z + cascade.half_side) / frame.shadows.depth;

    // A smooth filter over three texels each way, in four bilinear taps.
    let texel = floor(at);
    let share = at - texel;
    let weights = 0.5 * vec4f((1.0 - share) * (1.0 - share), share * share);
    let half_middle = 0.5 * (1.0 - weights.xy - weights.zw);
    let low = weights.xy + half_middle;
    let high = weights.zw + half_middle;
    let taps = (texel.xyxy + 0.5 + vec4f(-weights.xy / low, weights.zw / high)) / side;
    let lit = vec4f(
        textureSampleCompareLevel(shadow_maps, shadow_sampler, taps.xy, index, depth),
        textureSampleCompareLevel(shadow_maps, shadow_sampler, taps.zy, index, depth),
        textureSampleCompareLevel(shadow_maps, shadow_sampler, taps.xw, index, depth),
        textureSampleCompareLevel(shadow_maps, shadow_sampler, taps.zw, index, depth),
    );
    return 1.0 - dot(1.0 - lit, vec4f(low.x, high.x, low.x, high.x) * vec4f(low.yy, high.yy));
}

// The share of the sun that reaches a point. `face` is the unit normal of the point's triangle, toward the camera.
fn sun_visibility(position: vec3f, face: vec3f) -> f32 {
    let distance = length(position);
    var index = 0u;
    while index < 4u && distance >= frame.shadows.cascades[index].reach {
        index++;
    }
    let reach = frame.shadows.cascades[index].reach;
    if distance >= reach {
        return 1.0;
    }
    let axes = mat3x3f(frame.shadows.across, frame.shadows.along, frame.sun);
    let near = cascade_visibility(index, position * axes, face * axes);
    let blend = (distance / reach - CASCADE_BLEND) / (1.0 - CASCADE_BLEND);
    if blend <= 0.0 {
        return near;
    }
    return mix(near, cascade_visibility(index + 1u, position * axes, face * axes), blend);
}
