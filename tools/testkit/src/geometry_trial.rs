//! Compares fit by geometry with exact clipping, on random land, shapes and matrices.

use std::f64::consts::{FRAC_1_SQRT_2, PI};
use std::num::NonZeroUsize;
use std::time::Duration;

use metes::bounds::{Budget, Fit};
use metes::glam::{DAffine3, DVec3, Mat3, Quat, Vec3};
use metes::{
    ComponentId, EntityRef, Land, Manifest, MemoryFiles, Parcel, Policy, Primitive, Reason, Side, Transform, Verdict,
};

use super::batch::{At, Batch};
use super::dice::Dice;
use super::glb::Glb;
use super::reference_geometry::{Triangle, fits, lathe};
use super::{Stage, backends, bounds_trial, id, settings};

/// How far a round shape's triangles may be inside it, as a share of its size.
const FACET_ERROR: f64 = 0.004;

/// What a trial saw, so that a test can show that its cases were of every kind.
#[derive(Debug, Default)]
pub struct Tally {
    pub outside: usize,
    pub saved_by_geometry: usize,
}

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Mesh(Primitive),
    Collider(Primitive),
    Model,
}

pub fn run(dice: &mut Dice) -> Tally {
    let parcels = bounds_trial::parcels(dice);
    let (manifest, tolerance) = (Manifest::new(parcels.clone(), dice.pick(&parcels)), dice.pick(&[0.05, 0.05, 0.5]));
    let (soup, simd) = (soup(dice), dice.pick(&backends()));
    let throttled = Policy::Throttled { interval: Duration::ZERO, budget: NonZeroUsize::MAX };
    let policy = dice.pick(&[Policy::EveryFrame, Policy::EveryFrame, throttled]);
    let settings = settings(|it| (it.fit, it.tolerance, it.simd, it.policy) = (Fit::Geometry, tolerance, simd, policy));
    let (mut stage, mut batch) = (Stage::with(settings, &manifest, files(&soup)), Batch::default());
    let land = stage.scene().land().unwrap().clone();

    // The second half are children of the first, which shears them.
    let kinds: Vec<_> = (0..1 + dice.below(24)).map(|_| kind(dice)).collect();
    (512..).zip(&kinds).for_each(|(entity, kind)| kind.put(&mut batch, entity));
    let mut tally = Tally::default();
    for round in 0..2 {
        for entity in (512..512 + kinds.len() as u32).filter(|entity| round == 0 || entity % 3 == 0) {
            let mut transform = transform(dice, &land);
            if let Some(position) = near_a_notch(dice, &land, &transform).filter(|_| entity % 4 != 0) {
                transform.position = position;
            }
            if entity >= 524 {
                (transform.position, transform.scale, transform.parent) =
                    (Vec3::ZERO, transform.scale / 8.0, id(entity - 12));
            }
            batch.place(entity, At(transform));
        }
        stage.play(&batch.take());
        (512..).zip(&kinds).for_each(|(entity, &kind)| compare(stage.entity(entity), kind, &soup, &land, &mut tally));
    }
    tally
}

fn compare(entity: EntityRef, kind: Kind, soup: &[[Vec3; 3]], land: &Land, tally: &mut Tally) {
    let is_outside = entity.verdict() == Verdict::Outside;
    let case = std::fmt::from_fn(|f| write!(f, "{kind:?} under {:?} on {:?}", entity.world_matrix(), land.parcels()));
    assert_eq!((entity.fault().is_some(), entity.breaches().count()), (is_outside, is_outside.into()), "{case}");
    let size = (entity.bounds().max - entity.bounds().min).length();
    if !(0.0..1e4).contains(&size) || entity.bounds().min.abs().max_element() > 1e6 {
        return;
    }
    let (triangles, facets) = kind.triangles(soup, entity.world_matrix().as_daffine3());
    let rounding = 1e-3 + 1e-6 * f64::from(entity.bounds().min.abs().max_element() + size);
    let (error, tolerance) = (rounding + facets * f64::from(size), f64::from(land.tolerance()));
    let box_is_outside = land.reason_outside(&entity.bounds()).is_some();
    let past_rectangle = land.overhangs(&entity.bounds()).iter().any(|it| it.side != Side::Top && it.metres > 0.2);
    if matches!(kind, Kind::Collider(_)) && past_rectangle {
        return assert!(is_outside, "{case}");
    }
    // Within the error of a border, either verdict is right.
    let agrees = |is_inside: bool, tolerance: f64| match is_inside {
        true => fits(land, tolerance + rounding, &triangles),
        false => tolerance <= error || !fits(land, tolerance - error, &triangles),
    };
    assert!(agrees(!is_outside, tolerance), "outside is {is_outside} for {case}");
    if !matches!(kind, Kind::Collider(_)) {
        let (part, margin) = (entity.part_shapes().next().unwrap(), land.tolerance() / 2.0);
        let fits = land.part_fits(Fit::Geometry, &part, &entity.world_matrix(), margin, &mut Budget::default());
        assert!(agrees(fits, tolerance / 2.0), "with a margin, inside is {fits} for {case}");
    }
    tally.outside += usize::from(is_outside);
    tally.saved_by_geometry += usize::from(box_is_outside && !is_outside);

    let Some((.., breach)) = entity.breaches().next().filter(|(.., it)| it.reason == Reason::Parcels) else { return };
    assert!(!land.parcels().contains(&breach.trespass.unwrap().parcel), "{case}");
    // Moving back by the overhang clears the gaps, unless it leaves the land at the other side.
    let Some(overhang) = breach.trespass.unwrap().overhang else { return };
    let back = [DVec3::X, -DVec3::X, DVec3::Z, -DVec3::Z][overhang.side as usize] * f64::from(overhang.metres);
    let moved = |share: f64| Vec::from_iter(triangles.iter().map(|it| it.map(|it| it.with_y(0.0) + back * share)));
    let (rounding, error) = (rounding + 1e-6 * back.length(), error + 1e-6 * back.length());
    let least = 1.0 - tolerance / f64::from(overhang.metres);
    let bounds = metes::Aabb::new(breach.bounds.min + back.as_vec3(), breach.bounds.max + back.as_vec3());
    if land.overhangs(&bounds).iter().all(|it| it.side == Side::Top) {
        assert!(fits(land, tolerance + rounding, &moved(least)), "{overhang:?} for {case}");
        assert!(tolerance <= error || !fits(land, tolerance - error, &moved(least * 0.9)), "{overhang:?} for {case}");
    }
}

impl Kind {
    pub fn put(self, batch: &mut Batch, entity: u32) {
        match self {
            Self::Mesh(shape) => batch.put(entity, ComponentId::MESH_RENDERER, &shape.to_mesh_renderer()),
            Self::Collider(shape) => batch.put(entity, ComponentId::MESH_COLLIDER, &shape.to_mesh_collider()),
            Self::Model => batch.put(entity, ComponentId::GLTF_CONTAINER, &super::batch::gltf_container("soup.glb")),
        };
    }

    /// Its triangles in the scene, and how far they may be inside its true surface, as a share of its size.
    fn triangles(self, soup: &[[Vec3; 3]], mut world: DAffine3) -> (Vec<Triangle>, f64) {
        let mut cube = |depth: f64| {
            world *= DAffine3::from_scale(DVec3::new(1.0, 1.0, depth));
            (lathe(&[(FRAC_1_SQRT_2, -0.5), (FRAC_1_SQRT_2, 0.5)], 4), 0.0)
        };
        let (triangles, error) = match self {
            Self::Model => (soup.iter().map(|it| it.map(DVec3::from)).collect(), 0.0),
            Self::Mesh(Primitive::Box) | Self::Collider(Primitive::Box) => cube(1.0),
            Self::Mesh(Primitive::Plane) => cube(0.0),
            Self::Collider(Primitive::Plane) => cube(0.01),
            Self::Mesh(Primitive::Cylinder { top, bottom }) | Self::Collider(Primitive::Cylinder { top, bottom }) => {
                (lathe(&[(bottom.into(), -0.5), (top.into(), 0.5)], 96), FACET_ERROR / 8.0)
            }
            Self::Mesh(Primitive::Sphere) | Self::Collider(Primitive::Sphere) => {
                let ring = |step: u32| (f64::from(step) * PI / 16.0).sin_cos();
                (
                    lathe(&Vec::from_iter((0..=16).map(ring).map(|(sin, cos)| (sin / 2.0, cos / 2.0))), 32),
                    FACET_ERROR * 1.5,
                )
            }
        };
        if let Self::Collider(Primitive::Sphere) = self {
            let scale = [world.x_axis, world.y_axis, world.z_axis].map(DVec3::length).into_iter().fold(0.0, f64::max);
            world.matrix3 = DAffine3::from_scale(DVec3::splat(scale)).matrix3;
        }
        (triangles.into_iter().map(|it: Triangle| it.map(|corner| world.transform_point3(corner))).collect(), error)
    }
}

pub fn kind(dice: &mut Dice) -> Kind {
    let cylinder = Primitive::Cylinder { top: dice.pick(&[0.5, 0.0, 0.2]), bottom: dice.pick(&[0.5, 0.8]) };
    let shape = dice.pick(&[Primitive::Box, Primitive::Box, Primitive::Sphere, Primitive::Plane, cylinder]);
    dice.pick(&[Kind::Mesh(shape), Kind::Mesh(shape), Kind::Collider(shape), Kind::Model])
}

/// A place near the corner of some parcel, where a shape and its box often disagree.
pub fn transform(dice: &mut Dice, land: &Land) -> Transform {
    let corner = (dice.pick(land.parcels()).corner() - land.base().corner()).as_vec3();
    let along = |dice: &mut Dice| dice.pick(&[0.0, 16.0]) + dice.between(-4.0, 4.0);
    let height = dice.pick(&[1.0, 1.0, 1.0, 1.0, land.ceiling() - 2.0]);
    let mut position = corner + Vec3::new(along(dice), height, along(dice));
    let any = Quat::from_array([(); 4].map(|()| dice.between(-1.0, 1.0)));
    let turn = Quat::from_rotation_y(dice.between(0.0, 6.3));
    let rotation = dice.pick(&[any, any, turn, turn, Quat::IDENTITY]);
    let mut scale =
        Vec3::from([(); 3].map(|()| dice.pick(&[0.0, 0.4, 3.0, 3.0, 8.0, 8.0, -8.0, 30.0]) * dice.between(0.3, 1.0)));
    match dice.below(40) {
        1 => position[dice.below(3)] = dice.wild_float(),
        2 => scale[dice.below(3)] = dice.wild_float(),
        // A cube then touches the edge of the tolerance.
        3..=6 => position = corner + Vec3::new(16.0 + land.tolerance() - scale.x.abs() / 2.0, 1.0, along(dice)),
        _ => {}
    }
    Transform { position, rotation, scale, ..Transform::IDENTITY }
}

/// A place at which the corner of a cube's box is a little way into a notch, if the land has one.
fn near_a_notch(dice: &mut Dice, land: &Land, transform: &Transform) -> Option<Vec3> {
    let [east, north] = [(); 2].map(|()| dice.pick(&[-1, 1]));
    let has = |parcel: &Parcel, x: i32, z: i32| land.parcels().contains(&Parcel::new(parcel.x + x, parcel.z + z));
    let inner = land.parcels().iter().filter(|it| has(it, east, 0) && has(it, 0, north) && !has(it, east, north));
    let inner: Vec<_> = inner.collect();
    let parcel = inner.get(dice.below(inner.len().max(1)))?;
    let axes = Mat3::from_quat(transform.rotation.normalize()) * Mat3::from_diagonal(transform.scale);
    let (half, towards) = (axes.abs() * Vec3::splat(0.5), Vec3::new(east as f32, 0.0, north as f32));
    let corner = (parcel.corner() - land.base().corner()).as_vec3() + 8.0 + 8.0 * towards;
    Some(corner.with_y(1.0) - towards * half * Vec3::from([(); 3].map(|()| dice.between(0.2, 1.0))))
}

/// Triangles within a metre cube, along a crooked line so that they leave most of it empty.
pub fn soup(dice: &mut Dice) -> Vec<[Vec3; 3]> {
    let mut random = fastrand::Rng::with_seed(dice.below(1 << 16) as u64);
    let mut point = || Vec3::new(random.f32(), random.f32(), random.f32()) - 0.5;
    let (line, size) = ([point(), point(), point()], dice.pick(&[0.05, 0.05, 0.5]));
    let triangle = |index: usize| {
        let centre = line[1].lerp(line[index % 2 * 2], point().x + 0.5);
        [centre + point() * size, centre + point() * size, centre + point() * size]
    };
    (0..dice.pick(&[1, 15, 16, 33, 300])).map(triangle).collect()
}

pub fn files(soup: &[[Vec3; 3]]) -> MemoryFiles {
    super::one_model("soup.glb", &Glb::of_triangles("Soup", soup.as_flattened()))
}
