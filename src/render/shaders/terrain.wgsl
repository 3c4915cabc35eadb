// Everything about terrain but its colour, which `shade` gives.

struct Surface {
    position: vec3f,
    normal: vec3f,
    // Away from the planet's centre, or +Y on flat terrain.
    up: vec3f,
    // Above the planet's radius, or above the flat terrain's centre.
    height: f32,
    // The lowest and the highest ground of the terrain.
    heights: vec2f,
    planet_centre: vec3f,
    // 0 on flat terrain.
    planet_radius: f32,
    // From 0 to 1 in a transition, and 1 outside one.
    dither_progress: f32,
    fading_out: bool,
    level: f32,
    values: vec4f,
}

struct Node {
    @location(8) origin_and_height: vec4f,
    @location(9) centre_and_radius: vec4f,
    @location(10) heights_and_dither: vec4f,
    @location(11) values: vec4f,
    @location(12) level: f32,
}

struct TerrainPoint {
    @builtin(position) clip: vec4f,
    @location(0) position_and_height: vec4f,
    @location(1) normal: vec3f,
    @location(2) @interpolate(flat) centre_and_radius: vec4f,
    @location(3) @interpolate(flat) heights_and_dither: vec4f,
    @location(4) @interpolate(flat) values: vec4f,
    @location(5) @interpolate(flat) level: f32,
}

@vertex
fn vertex(@location(0) offset: vec3f, @location(1) normal: vec3f, node: Node) -> TerrainPoint {
    let position = node.origin_and_height.xyz + offset;
    var rise = offset.y;
    if node.centre_and_radius.w > 0.0 {
        // The difference of two distances from the centre, in a form that does not cancel.
        let origin = node.origin_and_height.xyz - node.centre_and_radius.xyz;
        rise = dot(offset, 2.0 * origin + offset) / (length(origin + offset) + length(origin));
    }
    // Terrain is drawn slightly deeper, so that a scene's floor at the same height shows.
    let clip = project(position) * vec4f(1.0, 1.0, 0.9999, 1.0);
    let located = vec4f(position, node.origin_and_height.w + rise);
    return TerrainPoint(clip, located, normal, node.centre_and_radius, node.heights_and_dither, node.values, node.level);
}

@vertex
fn terrain_caster(@location(0) offset: vec3f, @location(1) normal: vec3f, @location(8) origin: vec3f) -> @builtin(position) vec4f {
    return project(origin + offset);
}

// Whether the frame's sea lies on this terrain. A flat sea lies on all flat terrain.
fn has_sea(surface: Surface) -> bool {
    let is_same_planet = surface.planet_radius == 0.0 || all(surface.planet_centre == frame.sea.centre);
    return frame.sea.is_present == 1.0 && surface.planet_radius == frame.sea.radius && is_same_planet;
}

// A planet's coarse triangles sag under the sphere, so on its own sea a point goes by its height.
fn depth_under_sea(surface: Surface) -> f32 {
    return select(sea_depth(surface.position), frame.sea.level - surface.height, has_sea(surface) && surface.planet_radius > 0.0);
}

fn through_sea_and_air(color: vec3f, surface: Surface) -> vec3f {
    return through_media(color, surface.position, surface.height, surface.up, depth_under_sea(surface));
}

fn terrain_color(point: TerrainPoint) -> vec4f {
    let position = point.position_and_height.xyz;
    let planet = point.centre_and_radius;
    let shown = point.heights_and_dither.zw;
    let fading_out = shown.x > 0.0;
    // Lit ground is not in the shadow maps, so the smooth normal will do. A skirt's own would push it under floors.
    sun_share = sun_visibility(position, normalize(point.normal));
    var color = shade(Surface(
        position,
        normalize(point.normal),
        select(vec3f(0.0, 1.0, 0.0), normalize(position - planet.xyz), planet.w > 0.0),
        point.position_and_height.w,
        point.heights_and_dither.xy,
        planet.xyz,
        planet.w,
        select(shown.y, shown.x, fading_out),
        fading_out,
        point.level,
        point.values,
    ));
    color = mix(color, 0.4 + 0.4 * cos(point.level * 2.4 + vec3f(0.0, 2.1, 4.2)), 0.6 * frame.show_levels);
    return vec4f(color, 1.0);
}

// It has no `discard`, so that a GPU can test depth before it runs.
@fragment
fn fragment(point: TerrainPoint) -> @location(0) vec4f {
    return terrain_color(point);
}

@fragment
fn fading(point: TerrainPoint) -> @location(0) vec4f {
    let color = terrain_color(point);
    // Bayer's ordered dither, 16 by 16: the bits of x ^ y and of y, interleaved and reversed.
    let pixel = vec2u(point.clip.xy);
    var rank = 0u;
    for (var bit = 0u; bit < 4u; bit++) {
        rank = (rank << 2u) | ((((pixel.x ^ pixel.y) >> bit) & 1u) << 1u) | ((pixel.y >> bit) & 1u);
    }
    let dither = (f32(rank) + 0.5) / 256.0;
    if dither < point.heights_and_dither.z || dither >= point.heights_and_dither.w {
        discard;
    }
    return color;
}
