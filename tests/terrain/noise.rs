use fastrand::Rng;
use metes::glam::{DMat3, DQuat, DVec3, Vec3};
use metes::{HeightLayer, HeightSource, Mixed, Noise, NoiseKind, NoiseSettings, Points, Shape, Simd, TerrainSettings};

use crate::backends;
use crate::rig::{EARTH, RADIUS, Rig, direction};

pub fn sample(source: &dyn HeightSource, shape: Shape, simd: Simd, points: &[DVec3]) -> Vec<(f32, Vec3)> {
    let [x, y, z] = [0, 1, 2].map(|axis| points.iter().map(|point| point[axis]).collect::<Vec<_>>());
    let batch = Points { shape, simd, x: &x, y: &y, z: &z };
    let [mut alone, mut heights, mut dx, mut dy, mut dz] = [(); 5].map(|()| vec![f32::NAN; points.len()]);
    source.heights(&batch, &mut alone);
    source.heights_and_slopes(&batch, &mut heights, [&mut dx, &mut dy, &mut dz]);
    assert_eq!(alone, heights);
    (0..points.len()).map(|n| (heights[n], Vec3::new(dx[n], dy[n], dz[n]))).collect()
}

/// Simplex noise in `f64`, with a floor for each octave and a sum over all eight corners of the cell.
fn plain_simplex(skewed: DVec3, seed: u32) -> f64 {
    let corners =
        (0..8).map(|n| skewed.floor() + DVec3::new(f64::from(n & 1), f64::from(n >> 1 & 1), f64::from(n >> 2)));
    let share = |corner: DVec3| {
        let offset = (skewed - corner) - (skewed - corner).element_sum() / 6.0;
        let hash = corner.as_i64vec3().as_uvec3().wrapping_mul([0x8DA6_B343, 0xD816_3841, 0xCB1A_B31F].into());
        let hash = hash.to_array().into_iter().fold(seed, u32::wrapping_add);
        let hash = (hash ^ hash >> 16).wrapping_mul(0x2C1B_3C6D);
        let gradient = DVec3::from([0, 8, 16].map(|shift| f64::from((hash << shift) as i32) / 2f64.powi(31)));
        (0.5 - offset.length_squared()).max(0.0).powi(4) * gradient.dot(offset)
    };
    100.0 * corners.map(share).sum::<f64>()
}

fn plain_height(settings: NoiseSettings, point: DVec3) -> f64 {
    let mut state = u64::from(settings.seed).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let mut random = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 32) as u32
    };
    let turn = DMat3::from_quat(DQuat::from_array([(); 4].map(|()| f64::from(random() as i32))).normalize());
    let turned = turn * point / settings.wavelength;
    let (mut skewed, mut sum, mut product) = (turned + turned.element_sum() / 3.0 + 0.5, 0.0, 0.6);
    for strength in (0..settings.octaves).map(|octave| f64::from(settings.gain).powi(octave.into())) {
        let noise = plain_simplex(skewed, random());
        sum += noise * strength;
        product *= 1.0 + ((1.0 - noise.abs()).max(0.0).powi(2) - 0.5) * strength;
        skewed = 2.0 * skewed + DVec3::from([(); 3].map(|()| f64::from(random() >> 2) / 2f64.powi(30)));
    }
    let total = if settings.kind == NoiseKind::Ridged { product.powi(3) } else { sum };
    f64::from(settings.height) * total / total.hypot(1.0)
}

#[test]
fn noise_matches_plain_code_at_every_length_with_the_same_bits_on_every_back_end() {
    let rng = &mut Rng::with_seed(2001);
    for (length, kind) in (0..=50).flat_map(|length| [(length, NoiseKind::Fractal), (length, NoiseKind::Ridged)]) {
        let (seed, octaves, wavelength) = (rng.u32(..), rng.u8(1..=12), 10f64.powf(1.0 + 5.0 * rng.f64()));
        let settings = NoiseSettings { kind, seed, octaves, wavelength, gain: 0.5, height: 1.0 };
        let (noise, points) =
            (Noise::new(settings).unwrap(), Vec::from_iter((0..length).map(|_| direction(rng) * RADIUS)));
        let portable = sample(&noise, EARTH, Simd::portable(), &points);
        assert!(backends().into_iter().all(|simd| sample(&noise, EARTH, simd, &points) == portable));
        for (&point, &(height, slope)) in points.iter().zip(&portable) {
            assert!((f64::from(height) - plain_height(settings, point)).abs() < 1e-5);
            let step = wavelength * 1e-8 + 1e-6;
            let rise =
                |axis: DVec3| plain_height(settings, point + axis * step) - plain_height(settings, point - axis * step);
            let plain_slope = DVec3::from(DVec3::AXES.map(rise)) / (2.0 * step);
            assert!(slope.as_dvec3().distance(plain_slope) * wavelength < 0.05, "{slope} for {plain_slope}");
            assert_eq!(sample(&noise, EARTH, Simd::detect(), &[point]), [(height, slope)]);
        }
    }
}

#[test]
fn a_mix_is_the_sum_of_its_faded_layers() {
    let rng = &mut Rng::with_seed(7);
    let [low, high] = [1, 2].map(|seed| NoiseSettings { seed, octaves: 3, ..NoiseSettings::default() });
    let [under, over] = [low, high].map(|settings| HeightLayer::new(Noise::new(settings).unwrap()));
    let mixed = Mixed::new(vec![under, over.above(-10.0, 30.0), HeightLayer::new(-7.0)]).unwrap();
    let plain = |point: DVec3| {
        let share = ((plain_height(low, point) + 10.0) / 40.0).clamp(0.0, 1.0);
        plain_height(low, point) + plain_height(high, point) * share * share * (3.0 - 2.0 * share) - 7.0
    };
    for length in 0..=70 {
        let points = Vec::from_iter((0..length).map(|_| direction(rng) * RADIUS));
        let portable = sample(&mixed, EARTH, Simd::portable(), &points);
        assert!(backends().into_iter().all(|simd| sample(&mixed, EARTH, simd, &points) == portable));
        for (&point, (height, slope)) in points.iter().zip(portable) {
            let plain_slope = DVec3::AXES.map(|axis| (plain(point + axis * 0.01) - plain(point - axis * 0.01)) / 0.02);
            assert!(
                (f64::from(height) - plain(point)).abs() < 2e-3 && slope.as_dvec3().distance(plain_slope.into()) < 1e-3
            );
        }
    }
}

#[test]
fn sources_keep_to_their_ranges_and_their_dips() {
    let noise = |kind, octaves, gain| {
        let noise = Noise::new(NoiseSettings { kind, octaves, gain, ..NoiseSettings::default() });
        TerrainSettings::new(EARTH, noise.unwrap())
    };
    let noises = [NoiseKind::Fractal, NoiseKind::Ridged].map(|kind| [noise(kind, 1, 0.5), noise(kind, 10, 0.7)]);
    let rng = &mut Rng::with_seed(9);
    for settings in noises.into_iter().flatten().chain([TerrainSettings::planet(), TerrainSettings::flat()]) {
        let (source, range) = (&*settings.heights, settings.heights.range());
        for spacing in (0..19).map(|power| 2f64.powi(power) / 2.0) {
            let lines = (0..300).map(|_| (direction(rng) * RADIUS, direction(rng) * spacing / 8.0));
            let points: Vec<_> =
                lines.flat_map(|(start, step)| (0..9).map(move |n| start + step * f64::from(n))).collect();
            for line in sample(source, settings.shape, Simd::detect(), &points).chunks(9) {
                for (n, &(height, _)) in line.iter().enumerate() {
                    let dip = line[0].0 + (line[8].0 - line[0].0) * n as f32 / 8.0 - height;
                    assert!(dip <= source.deepest_dip(settings.shape, spacing) + 2e-3, "{dip} over {spacing} m");
                    assert!((range.min..=range.max).contains(&height));
                }
            }
        }
    }
}

#[test]
fn the_presets_have_ground_at_the_origin_and_both_plains_and_ranges() {
    let rng = &mut Rng::with_seed(6371);
    for (settings, spread) in [(TerrainSettings::flat(), 65_000.0), (TerrainSettings::planet(), RADIUS)] {
        assert!(settings.heights.range().max < 8000.0 && settings.spacing(settings.deepest_level()) < 1.0);
        let (centre, rig) = (settings.centre, Rig::new(settings));
        assert_eq!(rig.terrain().ground_at(DVec3::ZERO).unwrap().position, DVec3::ZERO);
        let land: Vec<_> =
            (0..2000).map(|_| rig.terrain().ground_at(centre + direction(rng) * spread).unwrap()).collect();
        let up = |position| rig.terrain().settings().shape.up(position - centre).as_vec3();
        let plains = land.iter().filter(|ground| ground.normal.dot(up(ground.position)) > 0.995).count();
        let peaks = land.iter().filter(|ground| ground.height > 1200.0).count();
        assert!(plains > 600 && peaks > 30, "{plains} and {peaks}");
    }
    assert_eq!((TerrainSettings::planet().shape, TerrainSettings::planet().centre), (EARTH, DVec3::NEG_Y * RADIUS));
}

#[test]
fn a_presets_heights_can_be_a_layer() {
    let (preset, points) = (TerrainSettings::planet().heights, DVec3::AXES.map(|axis| axis * RADIUS));
    let raised = Mixed::new(vec![HeightLayer::new(preset.clone()), HeightLayer::new(5.0)]).unwrap();
    let expected = sample(&*preset, EARTH, Simd::detect(), &points).into_iter().map(|(at, slope)| (at + 5.0, slope));
    assert_eq!(sample(&raised, EARTH, Simd::detect(), &points), Vec::from_iter(expected));
    assert_eq!(raised.range().max, preset.range().max + 5.0);
    assert_eq!(raised.deepest_dip(EARTH, 2.0), preset.deepest_dip(EARTH, 2.0));
}
