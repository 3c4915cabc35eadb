// Patterns that keep still in the world, for the ground, the waves and the clouds.

// Gradient noise of about -1 to 1, and its slopes. It repeats after 256 cells.
fn gradient_noise(at: vec2f) -> vec3f {
    let cells = (vec2i(floor(at)).xyxy + vec4i(0, 0, 1, 1)) & vec4i(255);
    var bits = vec4u(cells.xzxz) * 0x9E3779B1u + vec4u(cells.yyww) * 0x85EBCA77u;
    bits = (bits ^ (bits >> vec4u(15u))) * 0x2C1B3C6Du;
    bits = (bits ^ (bits >> vec4u(13u))) * 0x297A2D39u;
    let across = vec4f(bits >> vec4u(24u)) / 63.75 - 2.0;
    let along = vec4f((bits >> vec4u(16u)) & vec4u(255u)) / 63.75 - 2.0;
    let f = fract(at);
    let corners = across * (f.x - vec4f(0.0, 1.0, 0.0, 1.0)) + along * (f.y - vec4f(0.0, 0.0, 1.0, 1.0));
    let ease = f * f * f * (f * (f * 6.0 - 15.0) + 10.0);
    let ease_slope = 30.0 * f * f * (f - 1.0) * (f - 1.0);
    let columns = vec2f(1.0 - ease.x, ease.x);
    let rows = vec2f(1.0 - ease.y, ease.y);
    let weights = columns.xyxy * rows.xxyy;
    let steps = vec2f(dot(corners.yw - corners.xz, rows), dot(corners.zw - corners.xy, columns));
    return vec3f(dot(corners, weights), vec2f(dot(across, weights), dot(along, weights)) + ease_slope * steps);
}

// The two of the world's axes that lie most nearly along the ground.
fn ground_axes(up: vec3f) -> mat2x3f {
    let size = abs(up);
    let is_x = size.x > max(size.y, size.z);
    let is_z = !is_x && size.z > size.y;
    let y = vec3f(0.0, 1.0, 0.0);
    return mat2x3f(select(vec3f(1.0, 0.0, 0.0), y, is_x), select(vec3f(0.0, 0.0, 1.0), y, is_z));
}

// A place on the ground or the sea, for `pattern`.
struct PatternPoint {
    axes: mat2x3f,
    // Its coordinates from the frame's two anchors.
    near: vec2f,
    wide: vec2f,
    // About how many metres a pixel covers there.
    footprint: f32,
}

fn pattern_point(position: vec3f, normal: vec3f, up: vec3f) -> PatternPoint {
    let axes = ground_axes(up);
    let distance = length(position);
    let footprint = distance * frame.pixel * inverseSqrt(max(abs(dot(position, normal)) / distance, 0.01));
    return PatternPoint(axes, (position + frame.anchor) * axes, (position + frame.wide_anchor) * axes, footprint);
}

// Noise with features of about half of `size` metres, which is a power of two up to 4,096, moved by `drift` cells.
// It fades out where it would only shimmer. The lattice is turned by whole numbers, so it still repeats as the anchors do.
fn pattern(point: PatternPoint, size: f32, drift: vec2f) -> vec3f {
    let strength = 1.0 - smoothstep(0.1 * size, 0.4 * size, point.footprint);
    if strength == 0.0 {
        return vec3f(0.0);
    }
    let turn = mat2x2f(2.0, 1.0, -1.0, 2.0);
    let noise = gradient_noise(turn * (select(point.near, point.wide, size > 16.0) / size) + drift + 0.37 * log2(size));
    return vec3f(noise.x, noise.yz * turn / 2.2) * strength;
}
