// A map-maker's terrain: a line at every 100 m, over a tint that the program gives each node.

fn shade(surface: Surface) -> vec3f {
    let hundreds = surface.height / 100.0;
    let pixels_from_line = abs(fract(hundreds + 0.5) - 0.5) / max(fwidth(hundreds), 1e-6);
    let ink = mix(vec3f(0.12, 0.06, 0.02), surface.values.rgb, smoothstep(0.0, 1.2, pixels_from_line));
    return ink * illumination(surface.normal, surface.up);
}
