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
    return vec4f(mix(sky, frame.plain.rgb, frame.plain.w), 1.0);
}
