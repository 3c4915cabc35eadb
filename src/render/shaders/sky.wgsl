// One triangle over the whole picture, at infinity.

struct SkyPoint {
    @builtin(position) clip: vec4f,
    @location(0) ray: vec3f,
}

@vertex
fn vertex(@builtin(vertex_index) corner: u32) -> SkyPoint {
    let at = vec2f(vec2u(corner & 1u, corner >> 1u)) * 4.0 - 1.0;
    let ray = frame.forward + frame.right.xyz * at.x / frame.right.w + frame.up.xyz * at.y / frame.up.w;
    return SkyPoint(vec4f(at, 0.0, 1.0), ray);
}

@fragment
fn fragment(point: SkyPoint) -> @location(0) vec4f {
    let ray = normalize(point.ray);
    let rise = dot(ray, frame.zenith);
    let distance = frame.radius + max(frame.altitude, 0.0);
    // The columns of air along the ray, after Chapman's approximation. A ray that sets off downwards passes through
    // its lowest point, and has the air on both sides of that, less what lies behind the camera.
    let level_ray = sqrt(1.57 * frame.radius / SCALE_HEIGHT);
    var columns = exp(-max(frame.altitude, 0.0) / SCALE_HEIGHT) / (abs(rise) + 1.0 / level_ray);
    let lowest_point = frame.zenith - ray * min(rise, 0.0);
    if rise < 0.0 {
        columns = 2.0 * level_ray * exp(-max(distance * length(lowest_point) - frame.radius, 0.0) / SCALE_HEIGHT) - columns;
    }
    let clear = exp(-columns * SCATTERING);
    let to_sun = dot(ray, frame.sun);
    let sun = SUNLIGHT * (4.0 * smoothstep(0.99985, 0.99992, to_sun) + 0.25 * pow(max(to_sun, 0.0), 300.0));
    // A ray that misses the ground only because the terrain ends is lit as the camera is.
    let lit_at = lowest_point + frame.zenith * 8.0 * max(1.0 - distance * length(lowest_point) / frame.radius, 0.0);
    let sky = HAZE * (1.0 - clear) * daylight(normalize(lit_at)) + sun * clear;
    return vec4f(mix(over_sea(under_clouds(sky, ray), ray), frame.plain.rgb, frame.plain.w), 1.0);
}

// Fair-weather clouds. They are a backdrop, so they fade out before the camera could rise through them.
fn under_clouds(sky: vec3f, ray: vec3f) -> vec3f {
    let rise = dot(ray, frame.zenith);
    let strength = smoothstep(0.01, 0.16, rise) * (1.0 - smoothstep(1500.0, 4000.0, frame.altitude));
    if strength == 0.0 {
        return sky;
    }
    let axes = ground_axes(frame.zenith);
    var at = (ray - frame.zenith * rise) * axes * 1.3 / (rise + 0.16) + vec2f(7.3, 2.1);
    var cloud = vec3f(0.0);
    var weight = 1.0;
    for (var octave = 0; octave < 5; octave++) {
        cloud += weight * gradient_noise(at);
        at = at * 2.13 + 17.7;
        weight *= 0.48;
    }
    let thickness = cloud.x - 0.22;
    let shade = clamp(0.9 * thickness + 0.08 * dot(cloud.yz, frame.sun * axes), 0.0, 1.0);
    let color = vec3f(0.55, 0.61, 0.72) * daylight(frame.zenith) + sun_color(frame.zenith) * vec3f(0.39, 0.36, 0.28) * (1.0 - shade);
    return mix(sky, color, 0.95 * strength * smoothstep(0.0, 0.42, thickness));
}

// Where no ground is behind it, the sea is deep. A flat sea curves here as the air does, so that they share a horizon.
fn over_sea(sky: vec3f, ray: vec3f) -> vec3f {
    let to_sea = sea_distance(ray, select(frame.sea.curvature, 1.0 / frame.radius, frame.sea.radius == 0.0));
    if frame.sea.is_present == 1.0 && frame.sea.altitude <= 0.0 {
        return through_water(sky, min(to_sea, SEA_ABYSS), frame.sea.up);
    }
    if frame.sea.is_present == 1.0 && to_sea < SEA_MISSED {
        return sea_from_above(vec3f(0.0), SEA_ABYSS, ray * to_sea);
    }
    return sky;
}
