// The scenes' own lights, which fall off as the official client's do.

// `Light` in light.rs.
struct FrameLight {
    position: vec3f,
    range: f32,
    color: vec3f,
    cone_scale: f32,
    direction: vec3f,
    cone_offset: f32,
    corner: vec2f,
    squares: vec2u,
}

struct FrameLights {
    list: array<FrameLight, 32>,
    count: u32,
}

// What a light gives a surface that faces it.
fn light_from(light: FrameLight, position: vec3f) -> vec3f {
    let offset = position - light.position;
    let squared = max(dot(offset, offset), 1e-4);
    let share = squared / (light.range * light.range);
    if share >= 1.0 {
        return vec3f(0.0);
    }
    // A wall exactly on a border counts as being on the light's side of it.
    let square = bitcast<vec2u>(vec2i(floor((position.xz - 0.002 * sign(offset.xz) - light.corner) / 16.0)));
    let bits = select(light.squares.x, light.squares.y, square.y >= 4u) >> (square.y % 4u * 8u + square.x % 8u);
    let is_reached = all(square < vec2u(8u)) && (bits & 1u) == 1u;
    let cone = saturate(dot(offset, light.direction) * inverseSqrt(squared) * light.cone_scale + light.cone_offset);
    let fade = (1.0 - share * share) * cone;
    return light.color * select(0.0, fade * fade / squared, is_reached);
}

fn toward_light(light: FrameLight, position: vec3f) -> vec3f {
    let offset = light.position - position;
    return offset / max(length(offset), 1e-6);
}

// The scenes' light on a matt surface.
fn scene_lights(position: vec3f, normal: vec3f) -> vec3f {
    var sum = vec3f(0.0);
    for (var index = 0u; index < frame.lights.count; index++) {
        let light = frame.lights.list[index];
        sum += light_from(light, position) * max(dot(normal, toward_light(light, position)), 0.0);
    }
    return sum;
}
