// The frame's uniforms, the light and the air. Positions are relative to the camera, and colours are linear.

struct Frame {
    // The camera's axes. The first two have in w how much the lens magnifies.
    right: vec4f,
    up: vec4f,
    forward: vec3f,
    show_levels: f32,
    sun: vec3f,
    radius: f32,
    zenith: vec3f,
    altitude: f32,
    // A plain background, if w is 1.
    plain: vec4f,
    // The camera's position in the world, less a multiple of 4,096 m on each axis.
    anchor: vec3f,
}

@group(0) @binding(0) var<uniform> frame: Frame;

const NEAR = 0.05;
const SUNLIGHT = vec3f(1.0, 0.94, 0.84);
// The air thins by e over this height, and a column of it scatters this much of each colour.
const SCALE_HEIGHT = 8500.0;
const SCATTERING = vec3f(0.085, 0.2, 0.52);
const HAZE = vec3f(0.72, 0.8, 0.9);

// Depth is reversed and has no far plane: it is 1 at the near plane, and 0 at infinity.
fn project(position: vec3f) -> vec4f {
    let across = vec2f(dot(position, frame.right.xyz) * frame.right.w, dot(position, frame.up.xyz) * frame.up.w);
    return vec4f(across, NEAR, dot(position, frame.forward));
}

fn daylight(up: vec3f) -> f32 {
    return 0.04 + 0.96 * smoothstep(-0.2, 0.2, dot(up, frame.sun));
}

// The light on a matt surface, from the sun, the sky and the ground.
fn illumination(normal: vec3f, up: vec3f) -> vec3f {
    let ambient = mix(vec3f(0.24, 0.22, 0.19), vec3f(0.3, 0.35, 0.44), 0.5 + 0.5 * dot(normal, up));
    return (ambient + SUNLIGHT * max(dot(normal, frame.sun), 0.0)) * daylight(up);
}

// A colour as it looks through the air, from a point at this position and height.
fn through_air(color: vec3f, position: vec3f, height: f32, up: vec3f) -> vec3f {
    let ends = max(vec2f(frame.altitude, height), vec2f(0.0)) / SCALE_HEIGHT;
    let climb = max(abs(ends.x - ends.y), 0.01);
    let mean_density = exp(-min(ends.x, ends.y)) * (1.0 - exp(-climb)) / climb;
    let columns = length(position) / SCALE_HEIGHT * mean_density * (1.0 - frame.plain.w);
    return mix(HAZE * daylight(up), color, exp(-0.3 * columns * SCATTERING));
}
