// The sea. It has no mesh: whatever is drawn finds where its ray meets the sea, and is seen through that much water.
// So the sea is exact at every distance, has no cracks, and costs no draw call.

struct FrameSea {
    // The centre of the sea's terrain, and that terrain's radius, which is 0 if it is flat.
    centre: vec3f,
    radius: f32,
    // The upward direction at the camera, and the camera's height over the sea.
    up: vec3f,
    altitude: f32,
    // The sea's height on its terrain.
    level: f32,
    // One over the radius of the surface.
    curvature: f32,
    seconds: f32,
    is_present: f32,
}

// The share of each colour that a metre of water absorbs, and the colour of water too deep to see through.
const WATER_ABSORPTION = vec3f(0.36, 0.055, 0.04);
const WATER_COLOR = vec3f(0.004, 0.034, 0.07);
const SEA_MISSED = 1e30;
const SEA_ABYSS = 1e4;

fn sea_up(position: vec3f) -> vec3f {
    return normalize(frame.sea.up * (1.0 + frame.sea.curvature * frame.sea.altitude) + position * frame.sea.curvature);
}

// How far a point is under the sea. This is a difference of two radii, in a form that does not cancel.
fn sea_depth(position: vec3f) -> f32 {
    let camera = frame.sea.up * (1.0 + frame.sea.curvature * frame.sea.altitude);
    let point = camera + position * frame.sea.curvature;
    return -frame.sea.altitude - dot(position, camera + point) / (length(camera) + length(point));
}

// The distance along a unit ray to a sea of this curvature, from above or below.
fn sea_distance(ray: vec3f, curvature: f32) -> f32 {
    let altitude = frame.sea.altitude;
    let descent = -dot(ray, frame.sea.up) * (1.0 + curvature * altitude);
    let gap = altitude * (2.0 + curvature * altitude);
    let square = descent * descent - curvature * gap;
    if square <= 0.0 || descent * altitude <= 0.0 {
        return SEA_MISSED;
    }
    return abs(gap) / (abs(descent) + sqrt(square));
}

fn through_water(color: vec3f, metres: f32, up: vec3f) -> vec3f {
    let light = ambient_light(up, up) + sun_color(up) * max(dot(up, frame.sun), 0.0);
    return mix(WATER_COLOR * light, color, exp(-metres * WATER_ABSORPTION));
}

// The surface at `position`, over a bed of this colour and depth.
fn sea_surface(bed: vec3f, depth: f32, position: vec3f, up: vec3f) -> vec3f {
    let ray = normalize(position);
    let point = pattern_point(position, up, up);
    // The clock wraps after 4,096 s, when each of these has drifted by whole repeats.
    let drift = frame.sea.seconds / 16.0;
    let swell = pattern(point, 16.0, drift * vec2f(3.0, 1.0));
    let ripples = pattern(point, 1.0, drift * vec2f(9.0, 12.0));
    let waves = 0.5 * pattern(point, 64.0, drift * vec2f(1.0, 1.0)) + swell + pattern(point, 4.0, drift * vec2f(-2.0, 7.0)) + 0.7 * ripples;
    let gusts = 1.0 + 0.5 * pattern(point, 512.0, vec2f(0.0)).x;
    let normal = normalize(up - point.axes * waves.yz * 0.03 * gusts);

    // Waves that are too small to see make the surface rough. They spread the sun's glint, and mirror higher sky.
    let roughness = 0.04 + 0.16 * smoothstep(-3.0, 5.0, log2(point.footprint));
    let facing = 0.9999 * saturate(-dot(ray, normal));
    let fresnel = 0.02 + 0.98 * pow(1.0 - max(facing, 0.7 * roughness * gusts), 5.0);
    var mirrored = reflect(ray, normal);
    mirrored = normalize(mirrored + up * (max(-2.0 * dot(mirrored, up), 0.0) + 0.6 * roughness));
    let halfway = normalize(frame.sun - ray + normal * 1e-4);
    let spread = (dot(halfway, normal) - 1.0) * 2.0 / (roughness * roughness);
    let glint = exp(spread) / (4.0 * roughness * roughness) * (0.02 + 0.98 * pow(1.0 - 0.9999 * saturate(dot(halfway, frame.sun)), 5.0));
    let sun = sun_color(up) * sun_visibility(position, up);

    // Light goes down to the bed, and comes up along the refracted ray.
    let path = depth * (1.0 + inverseSqrt(1.0 - (1.0 - facing * facing) / 1.77));
    var color = mix(through_water(bed, path, up), sky_reflection(mirrored, 0.0, up), fresnel) + sun * vec3f(0.8, 1.0, 1.0) * glint;
    let surf = smoothstep(0.0, 0.5, 0.25 + 0.3 * swell.x + 0.45 * ripples.x - 4.0 * depth);
    color = mix(color, 0.75 * (ambient_light(up, up) + sun * max(dot(up, frame.sun), 0.0)), 0.7 * surf);
    return mix(bed, tone(color), smoothstep(0.0, 0.03, depth));
}

// A colour as it looks from the camera, from a point at this position, height, and depth under the sea.
fn through_media(color: vec3f, position: vec3f, height: f32, up: vec3f, depth: f32) -> vec3f {
    if frame.sea.is_present == 0.0 {
        return through_air(color, position, height, up);
    }
    let distance = length(position);
    let ray = position / distance;
    let to_sea = sea_distance(ray, frame.sea.curvature);
    if frame.sea.altitude <= 0.0 {
        return through_water(color, min(to_sea, distance) + max(depth, 0.0), frame.sea.up);
    }
    // Dry land may be hidden behind the curve of the sea.
    let is_beyond = depth <= 0.0 && to_sea < distance && dot(ray, sea_up(position)) > 0.0;
    if depth <= 0.0 && !is_beyond {
        return through_air(color, position, height, up);
    }
    return sea_from_above(color, select(depth, SEA_ABYSS, is_beyond), ray * min(to_sea, distance));
}

fn sea_from_above(bed: vec3f, depth: f32, position: vec3f) -> vec3f {
    let up = sea_up(position);
    return through_air(sea_surface(bed, depth, position, up), position, frame.altitude - frame.sea.altitude, up);
}
