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
    // A pixel's width at a distance of 1 m.
    pixel: f32,
    // The same position, less a multiple of 2^20 m.
    wide_anchor: vec3f,
    sea: FrameSea,
    shadows: FrameShadows,
    lights: FrameLights,
}

@group(0) @binding(0) var<uniform> frame: Frame;
// The camera's, or a cascade's. The camera's depth is reversed: it is 1 at the near plane, and 0 at infinity.
var<immediate> projection: mat4x4f;

// The share of the sun that reaches the point being shaded, for `illumination`.
var<private> sun_share = 1.0;

const SUNLIGHT = vec3f(1.04, 0.95, 0.79);
// The air thins by e over this height, and a column of it scatters this much of each colour.
const SCALE_HEIGHT = 8500.0;
const SCATTERING = vec3f(0.085, 0.2, 0.52);
const HAZE = vec3f(0.72, 0.8, 0.9);
// Dust greys the haze, and it is thinner than the sky, so that far land stays clear.
const HAZE_SCATTERING = vec3f(0.028, 0.06, 0.128);
const GROUND_LIGHT = vec3f(0.29, 0.275, 0.23);
const SKY_LIGHT = vec3f(0.33, 0.39, 0.51);

fn project(position: vec3f) -> vec4f {
    return projection * vec4f(position, 1.0);
}

fn daylight(up: vec3f) -> f32 {
    return 0.04 + 0.96 * smoothstep(-0.2, 0.2, dot(up, frame.sun));
}

// A low sun shines through more air, which reddens it. It sets a little under the horizon, as it does for a peak.
fn sun_color(up: vec3f) -> vec3f {
    let rise = dot(up, frame.sun);
    let more_air = max(1.0 / (max(rise, 0.0) + 0.12) - 1.3, 0.0);
    return SUNLIGHT * exp(0.3 * more_air * (SCATTERING.r - SCATTERING)) * smoothstep(-0.08, 0.04, rise);
}

// The light of the sky and the ground on a matt surface.
fn ambient_light(normal: vec3f, up: vec3f) -> vec3f {
    let strength = daylight(up) * mix(0.65, 1.0, smoothstep(0.0, 0.6, dot(up, frame.sun)));
    // Sunlit things throw light back. It comes from one side, so that the walls of a shaded room differ.
    let bounce = 0.16 * cross(up, frame.sun) - 0.22 * (frame.sun - up * dot(up, frame.sun));
    return mix(GROUND_LIGHT, SKY_LIGHT, 0.5 + 0.5 * dot(normal, up)) * (1.0 + dot(normal, bounce)) * strength;
}

// The sun's light at a point, shadows included. `face` is the unit normal of the point's triangle, toward the camera.
fn sunlight(position: vec3f, face: vec3f) -> vec3f {
    return sun_color(frame.zenith) * sun_visibility(position, face);
}

// The light on a matt surface, from the sun, the sky and the ground.
fn illumination(normal: vec3f, up: vec3f) -> vec3f {
    return ambient_light(normal, up) + sun_color(up) * (max(dot(normal, frame.sun), 0.0) * sun_share);
}

// The sky and the ground, without the sun, as a surface mirrors them.
fn sky_reflection(direction: vec3f, roughness: f32, up: vec3f) -> vec3f {
    let rise = dot(direction, up);
    let sky = HAZE * (1.0 - exp(-SCATTERING / (max(rise, 0.0) + 0.03)));
    let blur = 0.02 + roughness * roughness;
    let sharp = mix(GROUND_LIGHT, sky, smoothstep(-blur, 0.0, rise)) * daylight(up);
    return mix(sharp, ambient_light(direction, up), roughness);
}

// Rolls off a colour that is too bright for the screen. It keeps the hue, and fades to white.
fn tone(color: vec3f) -> vec3f {
    let knee = 0.7;
    let peak = max(max(color.r, color.g), max(color.b, knee));
    let shown = 1.0 - (1.0 - knee) * exp((knee - peak) / (1.0 - knee));
    return mix(vec3f(shown), color * (shown / peak), 1.0 / (1.0 + 0.1 * (peak - shown)));
}

// A colour as it looks through the air, from a point at this position and height.
fn through_air(color: vec3f, position: vec3f, height: f32, up: vec3f) -> vec3f {
    let ends = max(vec2f(frame.altitude, height), vec2f(0.0)) / SCALE_HEIGHT;
    let climb = max(abs(ends.x - ends.y), 0.01);
    let mean_density = exp(-min(ends.x, ends.y)) * (1.0 - exp(-climb)) / climb;
    let columns = length(position) / SCALE_HEIGHT * mean_density * (1.0 - frame.plain.w);
    return mix(HAZE * daylight(up), color, exp(-columns * HAZE_SCATTERING));
}

// A mesh's colour as it looks through the sea and the air.
fn as_seen(color: vec3f, position: vec3f) -> vec3f {
    return through_media(color, position, frame.altitude + dot(position, frame.zenith), frame.zenith, sea_depth(position));
}
