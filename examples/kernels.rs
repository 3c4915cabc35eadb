//! The kernels alone, on boxes that belong to some other engine.

use metes::glam::{Affine3A, Vec3};
use metes::{Aabb, Boxes, Land, LandError, Parcel, Simd, Verdicts};

fn main() -> Result<(), LandError> {
    let u_shape = [(0, 0), (1, 0), (2, 0), (0, 1), (2, 1)].map(|(x, z)| Parcel::new(x, z));
    let (land, simd) = (Land::new(&u_shape, u_shape[0])?, Simd::detect());

    let beam = Aabb::new([-20.0, 0.0, -0.5], [20.0, 1.0, 0.5]);
    let matrices = [4.0, 12.0, 20.0, 28.0].map(|z| Affine3A::from_translation(Vec3::new(24.0, 5.0, z)));
    let local: Boxes = matrices.iter().map(|_| beam).collect();

    // Both are overwritten, so a frame loop can keep them and allocate nothing.
    let (mut placed, mut verdicts) = (Boxes::default(), Verdicts::default());
    local.transform(simd, &matrices, &mut placed);
    land.test_all(simd, &placed, &mut verdicts);

    for index in verdicts.outside() {
        println!("beam {index}: {:?}", placed.get(index).and_then(|aabb| land.trespass(&aabb)));
    }
    Ok(())
}
