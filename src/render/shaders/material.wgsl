// The fragment stage of meshes: textures, text, and glTF's model of metal and roughness.

@group(1) @binding(0) var color_map: texture_2d<f32>;
@group(1) @binding(1) var color_sampler: sampler;
@group(2) @binding(0) var emissive_map: texture_2d<f32>;
@group(2) @binding(1) var emissive_sampler: sampler;
@group(3) @binding(0) var normal_map: texture_2d<f32>;
@group(3) @binding(1) var normal_sampler: sampler;
// Metal and roughness if the material is lit, and opacity if it is not.
@group(3) @binding(2) var mask_map: texture_2d<f32>;
@group(3) @binding(3) var mask_sampler: sampler;

// The low bits of `MeshPoint::lit`. Above them are 8 bits of metal, 8 of smoothness, and the normal map's scale in 64ths.
const IS_LIT = 1u;
const IS_TEXT = 2u;
const HAS_NORMAL_MAP = 16u;
const HAS_MASK_MAP = 32u;

// An opacity that equals the cutoff passes, however its interpolation rounds.
const ALPHA_SLACK = 1e-5;
// These two are in glyph_atlas.rs as well.
const TEXELS_PER_EM = 64.0;
const GLYPH_SPREAD = 0.125;

// How the position and the texture coordinates change from one pixel to the next.
struct Slopes {
    position_x: vec3f,
    position_y: vec3f,
    uv_x: vec2f,
    uv_y: vec2f,
}

// What needs a pixel's neighbours, and so must be read before any is discarded.
struct Samples {
    slopes: Slopes,
    texel: vec4f,
    glow: vec3f,
}

struct Finish {
    normal: vec3f,
    toward_eye: vec3f,
    diffuse: vec3f,
    // What it reflects when it is seen head on.
    specular: vec3f,
    roughness: f32,
}

fn has_flag(point: MeshPoint, flag: u32) -> bool {
    return (point.lit & flag) != 0u;
}

fn is_discarded(point: MeshPoint, alpha: f32) -> bool {
    return !is_finite(point) || alpha < point.emissive_and_cutoff.w - ALPHA_SLACK || is_clipped(point);
}

// In a shadow map. Unlit instances with no record are lines and overlays, which cast no shadow.
@fragment
fn caster(point: MeshPoint) {
    let slopes = vec4f(dpdx(point.uvs.xy), dpdy(point.uvs.xy));
    var alpha = point.color.a;
    if point.emissive_and_cutoff.w > 0.0 {
        alpha *= textureSampleGrad(color_map, color_sampler, point.uvs.xy, slopes.xy, slopes.zw).a;
    }
    if is_discarded(point, alpha) || (point.material == 0u && !has_flag(point, IS_LIT)) {
        discard;
    }
}

@fragment
fn fragment(point: MeshPoint) -> @location(0) vec4f {
    let samples = samples_at(point);
    if is_discarded(point, point.color.a * samples.texel.a) {
        discard;
    }
    return shaded(point, samples);
}

// With no `discard`, a GPU tests and writes depth before it shades.
@fragment
fn solid(point: MeshPoint) -> @location(0) vec4f {
    return shaded(point, samples_at(point));
}

fn samples_at(point: MeshPoint) -> Samples {
    let uv = point.uvs.xy;
    let slopes = Slopes(dpdx(point.even_position), dpdy(point.even_position), dpdx(uv), dpdy(uv));
    let glow = textureSample(emissive_map, emissive_sampler, point.uvs.zw).rgb;
    return Samples(slopes, textureSample(color_map, color_sampler, uv), glow);
}

fn shaded(point: MeshPoint, samples: Samples) -> vec4f {
    let slopes = samples.slopes;
    let emission = point.emissive_and_cutoff.rgb * samples.glow;
    var color = point.color * samples.texel;
    var mask = vec3f(1.0);
    if has_flag(point, HAS_MASK_MAP) {
        mask = textureSampleGrad(mask_map, mask_sampler, point.uvs.xy, slopes.uv_x, slopes.uv_y).rgb;
    }
    if has_flag(point, IS_TEXT) {
        color = glyph_color(point, samples.texel.r, slopes);
    } else if has_flag(point, IS_LIT) {
        color = vec4f(tone(reflected(point, color.rgb, mask, slopes) + emission), color.a);
    } else {
        color = vec4f(color.rgb + emission, color.a * saturate(length(mask)));
    }
    return vec4f(as_seen(color.rgb, point.position), color.a);
}

// `field` is the glyph's signed distance field. The second pair of coordinates holds the depths, in ems, at which its
// outline and its face begin.
fn glyph_color(point: MeshPoint, field: f32, slopes: Slopes) -> vec4f {
    let depth = (2.0 * field - 1.0) * GLYPH_SPREAD;
    let ems = vec2f(textureDimensions(color_map)) / TEXELS_PER_EM;
    let pixel = sqrt(0.5) * length(vec4f(slopes.uv_x * ems, slopes.uv_y * ems));
    // A wider edge than the field has room for would show each glyph's whole rectangle.
    let width = clamp(pixel, 1e-6, 2.0 * (GLYPH_SPREAD + point.uvs.z));
    let cover = saturate((depth - point.uvs.zw) / width + 0.5);
    let color = mix(point.emissive_and_cutoff.rgb, point.color.rgb, cover.y / max(cover.x, 1e-6));
    return vec4f(color, point.color.a * cover.x);
}

fn reflected(point: MeshPoint, albedo: vec3f, mask: vec3f, slopes: Slopes) -> vec3f {
    var face = cross(slopes.position_x, slopes.position_y);
    face = face * -sign(dot(face, point.position)) / max(length(face), 1e-30);
    let metal = mask.b * f32(extractBits(point.lit, 6u, 8u)) / 255.0;
    let roughness = max(mask.g * (1.0 - f32(extractBits(point.lit, 14u, 8u)) / 255.0), 0.06);
    let normal = shading_normal(point, face, slopes);
    let specular = mix(vec3f(0.04), albedo, metal);
    let finish = Finish(normal, -normalize(point.position), albedo * (1.0 - metal), specular, roughness);

    var sum = reflected_sky(finish) + sunlight(point.even_position, face) * reflectance(finish, frame.sun);
    for (var index = 0u; index < frame.lights.count; index++) {
        let light = frame.lights.list[index];
        let received = light_from(light, point.position);
        if any(received > vec3f(0.0)) {
            sum += received * reflectance(finish, toward_light(light, point.position));
        }
    }
    return sum;
}

fn shading_normal(point: MeshPoint, face: vec3f, slopes: Slopes) -> vec3f {
    // A mesh with no normals is faceted, and the back of a face is lit as a front.
    let normal = normalize(point.normal * sign(dot(point.normal, face)) + face * 1e-3 + frame.zenith * 1e-9);
    if !has_flag(point, HAS_NORMAL_MAP) {
        return normal;
    }
    let bump = textureSampleGrad(normal_map, normal_sampler, point.uvs.xy, slopes.uv_x, slopes.uv_y).xyz * 2.0 - 1.0;
    let scale = f32(bitcast<i32>(point.lit) >> 22u) / 64.0;
    // The directions of the texture's right and top on the surface, so that meshes need no tangents.
    let turn = sign(slopes.uv_x.x * slopes.uv_y.y - slopes.uv_x.y * slopes.uv_y.x);
    let right = along_surface((slopes.position_x * slopes.uv_y.y - slopes.position_y * slopes.uv_x.y) * turn, normal);
    let top = along_surface((slopes.position_x * slopes.uv_y.x - slopes.position_y * slopes.uv_x.x) * turn, normal);
    return normalize((right * bump.x + top * bump.y) * scale + normal * max(bump.z, 1e-3));
}

fn along_surface(direction: vec3f, normal: vec3f) -> vec3f {
    let flat = direction - normal * dot(direction, normal);
    return flat / max(length(flat), 1e-18);
}

// The share of a light that goes to the eye: Lambert's diffuse, and GGX with Smith's shadowing and Schlick's Fresnel.
// A white matt surface that faces the light gives 1, so the highlight is multiplied by pi too.
fn reflectance(finish: Finish, toward: vec3f) -> vec3f {
    let halfway = normalize(toward + finish.toward_eye + finish.normal * 1e-4);
    let to_light = saturate(dot(finish.normal, toward));
    let to_eye = saturate(dot(finish.normal, finish.toward_eye));
    let to_halfway = saturate(dot(finish.normal, halfway));
    let alpha = finish.roughness * finish.roughness;
    let peak = alpha / (to_halfway * to_halfway * (alpha * alpha - 1.0) + 1.0);
    let shadowing = 0.5 / max(mix(2.0 * to_light * to_eye, to_light + to_eye, alpha), 1e-4);
    let fresnel = mix(finish.specular, vec3f(1.0), pow(1.0 - 0.9999 * saturate(dot(toward, halfway)), 5.0));
    return (finish.diffuse + fresnel * (peak * peak * shadowing)) * to_light;
}

// The mirrored sky grows toward a glancing angle, the more so on a smooth surface.
fn reflected_sky(finish: Finish) -> vec3f {
    let glance = pow(1.0 - 0.9999 * saturate(dot(finish.normal, finish.toward_eye)), 5.0);
    let fresnel = mix(finish.specular, max(finish.specular, vec3f(1.0 - finish.roughness)), glance);
    let mirrored = mix(reflect(-finish.toward_eye, finish.normal), finish.normal, finish.roughness * finish.roughness);
    let sky = sky_reflection(normalize(mirrored + finish.normal * 1e-3), finish.roughness, frame.zenith);
    return finish.diffuse * ambient_light(finish.normal, frame.zenith) + fresnel * sky;
}
