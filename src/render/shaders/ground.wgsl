// The built-in terrain material, by height and slope.

fn shade(surface: Surface) -> vec3f {
    let point = pattern_point(surface.position, surface.normal, surface.up);
    let still = vec2f(0.0);
    let regions = pattern(point, 4096.0, still) + 0.7 * pattern(point, 1024.0, still);
    let fields = pattern(point, 256.0, still) + 0.7 * pattern(point, 64.0, still);
    let patches = pattern(point, 16.0, still) + 0.7 * pattern(point, 4.0, still);
    let tufts = pattern(point, 1.0, still) + pattern(point, 0.25, still) + 1.3 * pattern(point, 0.0625, still);

    // From orbit the vertices are further apart than the peaks, so their slopes and snow would be mere speckle.
    let afar = smoothstep(1e5, 8e5, length(surface.position));
    var normal = normalize(mix(surface.normal, surface.up, 0.8 * afar));
    let steepness = 1.0 - dot(normal, surface.up);
    let peak = max(surface.heights.y, 1500.0);
    // Land that is all above 0, or all below it, is a region and not a world. Its lowlands are at its lowest height.
    let is_region = surface.heights.x > 0.0 || surface.heights.y <= 0.0;
    let height = surface.height - select(0.0, surface.heights.x, is_region);
    let elevation = height / max(surface.heights.y, 2800.0) + 0.012 * (fields.x + regions.x);

    let dryness = smoothstep(-0.03, 0.1, elevation) * 0.3 + 0.36 + 0.2 * regions.x + 0.2 * fields.x + 0.16 * patches.x;
    var color = mix(vec3f(0.075, 0.155, 0.035), vec3f(0.21, 0.235, 0.07), clamp(dryness + 0.08 * tufts.x, 0.0, 1.0));
    // Woods cover the foothills. They are only a colour, so they fade out close by, and where they would look like contours.
    let foothills = smoothstep(0.01, 0.07, elevation) * (1.0 - smoothstep(0.16, 0.3, elevation));
    let woods = smoothstep(0.2, 0.62, 0.5 * regions.x + 0.3 * fields.x + 0.1 * patches.x + 0.75 * foothills - 0.2);
    let woodland = 0.8 * smoothstep(150.0, 900.0, length(surface.position)) * (1.0 - smoothstep(100.0, 1500.0, point.footprint));
    color = mix(color, vec3f(0.03, 0.075, 0.03) * (1.0 + 0.3 * fields.x), woods * woodland);
    color *= 1.0 - 0.3 * afar;
    color = mix(color, vec3f(0.19, 0.185, 0.1), smoothstep(0.2, 0.34, elevation));
    let rock = smoothstep(0.1, 0.22, steepness + 0.02 * (fields.x + patches.x) + 0.12 * smoothstep(0.1, 0.4, elevation) * (1.0 - afar));
    color = mix(color, vec3f(0.19, 0.185, 0.16) * (1.0 + 0.1 * fields.x + 0.2 * patches.x), rock);
    color *= 1.0 + 0.16 * tufts.x;
    let snow = smoothstep(0.38 - 0.2 * afar, 0.44 + 0.74 * afar, elevation - 0.45 * steepness);
    color = mix(color, vec3f(0.8, 0.82, 0.86), snow);

    let sand = vec3f(0.52, 0.46, 0.29) * (1.0 + 0.04 * (tufts.x + patches.x));
    var bumps = 0.04 * tufts.yz + (0.015 + 0.1 * rock) * (patches.yz + 0.4 * fields.yz);
    if has_sea(surface) {
        let depth = depth_under_sea(surface);
        let beach = smoothstep(-0.95, -0.8, depth + 0.2 * fields.x + 0.08 * patches.x + 0.04 * tufts.x) * (1.0 - rock);
        color = mix(color, sand * mix(1.0, 0.7, smoothstep(-0.15, -0.02, depth)), beach);
        bumps *= 1.0 - 0.7 * beach;
    } else {
        // With no sea, deep basins are painted as one.
        let depth = -height / peak - 0.03;
        color = mix(color, sand, smoothstep(-0.004, -0.001, depth));
        let sea = smoothstep(0.0, 0.0004, depth);
        color = mix(color, mix(vec3f(0.03, 0.14, 0.2), vec3f(0.006, 0.025, 0.09), smoothstep(0.0, 0.04, depth)), sea);
        normal = mix(normal, surface.up, sea);
        bumps *= 1.0 - sea;
    }
    normal = normalize(normal - point.axes * bumps);
    let light = illumination(normal, surface.up) + scene_lights(surface.position, normal);
    return through_sea_and_air(tone(color * light), surface);
}
