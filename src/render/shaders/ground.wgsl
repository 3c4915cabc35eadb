// The built-in terrain material, by height and slope.

// Smooth noise from -1 to 1 with features of `size` metres, which divides 4,096 so that it keeps still as the anchor wraps.
fn mottle(position: vec3f, size: f32) -> f32 {
    let at = (position + frame.anchor).xz / size;
    let cells = (vec2i(floor(at)).xyxy + vec4i(0, 0, 1, 1)) & vec4i(i32(4096.0 / size) - 1);
    var bits = vec4u(cells.xzxz) * 0x9E3779B1u + vec4u(cells.yyww) * 0x85EBCA77u;
    bits = (bits ^ (bits >> vec4u(15u))) * 0x2C1B3C6Du;
    let corners = vec4f(bits >> vec4u(24u)) / 127.5 - 1.0;
    let share = smoothstep(vec2f(0.0), vec2f(1.0), fract(at));
    let rows = mix(corners.xz, corners.yw, share.x);
    // The noise fades with distance, where it would only shimmer.
    return mix(rows.x, rows.y, share.y) * (1.0 - smoothstep(20.0 * size, 120.0 * size, length(position)));
}

fn shade(surface: Surface) -> vec3f {
    let patches = 0.6 * mottle(surface.position, 64.0) + 0.4 * mottle(surface.position, 4.0);
    // From orbit the vertices are further apart than the peaks, so their slopes and snow would be mere speckle.
    let afar = smoothstep(1e5, 8e5, length(surface.position));
    let normal = normalize(mix(surface.normal, surface.up, 0.8 * afar));
    let steepness = 1.0 - dot(normal, surface.up);
    let peak = max(surface.heights.y, 1500.0);
    // Land that is all above 0, or all below it, is a region and not a world. Its lowlands are at its lowest height.
    let is_region = surface.heights.x > 0.0 || surface.heights.y <= 0.0;
    let height = surface.height - select(0.0, surface.heights.x, is_region);
    let elevation = height / max(surface.heights.y, 2800.0) + 0.012 * patches;

    var color = mix(vec3f(0.085, 0.17, 0.04), vec3f(0.17, 0.2, 0.06), smoothstep(-0.03, 0.1, elevation) + 0.22 * patches);
    color = mix(color, vec3f(0.2, 0.165, 0.1), smoothstep(0.09, 0.24, elevation));
    color = mix(color, vec3f(0.17, 0.15, 0.135), smoothstep(0.07, 0.2, steepness + 0.015 * patches));
    color = mix(color, vec3f(0.8, 0.82, 0.86), smoothstep(0.38 - 0.2 * afar, 0.48 + 0.7 * afar, elevation - 0.45 * steepness));
    color *= 1.0 + 0.07 * mottle(surface.position, 0.5);

    // Deep basins are painted as sea.
    let depth = -height / peak - 0.03;
    color = mix(color, vec3f(0.42, 0.36, 0.22), smoothstep(-0.004, -0.001, depth));
    let sea = smoothstep(0.0, 0.0004, depth);
    color = mix(color, mix(vec3f(0.03, 0.14, 0.2), vec3f(0.006, 0.025, 0.09), smoothstep(0.0, 0.04, depth)), sea);

    let lit = color * illumination(normalize(mix(normal, surface.up, sea)), surface.up);
    return through_air(lit, surface.position, surface.height, surface.up);
}
