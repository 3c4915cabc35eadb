//! Simple stand-ins for avatars and NFTs.

use glam::{Affine3A, Quat, Vec3};

use super::batcher::{Batcher, Placement};
use super::look::Part;
use super::material::DrawMaterial;
use super::resource_ids::MeshIds;
use super::shapes::Shapes;
use crate::protocol::unit;
use crate::render::texture::linear;
use crate::{Avatar, ComponentId, EntityRef, Player};

const SHIRTS: [[f32; 3]; 6] =
    [[0.8, 0.25, 0.2], [0.2, 0.45, 0.8], [0.9, 0.7, 0.2], [0.5, 0.3, 0.7], [0.2, 0.65, 0.6], [0.9, 0.5, 0.6]];
const TROUSERS: [f32; 3] = [0.2, 0.22, 0.3];

pub(super) fn player(batcher: &mut Batcher, shapes: &Shapes, player: &Player) {
    let (pose, profile) = (player.pose(), player.profile());
    let placement = batcher.placement(pose.position, Affine3A::from_quat(unit(pose.rotation)));
    for Part { mesh, material, matrix } in
        person(shapes, &profile.avatar, profile.address.bytes().map(usize::from).sum())
    {
        batcher.add(mesh, &material, Placement { matrix: placement.matrix * matrix, ..placement });
    }
}

pub(super) fn of_entity(parts: &mut Vec<Part>, shapes: &Shapes, entity: EntityRef) {
    if entity.component(ComponentId::AVATAR_SHAPE).is_some() {
        parts.extend(person(shapes, &Avatar::default(), entity.id().number().into()));
    }
    if entity.component(ComponentId::NFT_SHAPE).is_some() {
        for (size, color) in [([0.5, 0.5, 0.01], [0.75, 0.6, 0.25]), ([0.42, 0.42, 0.02], [0.64, 0.61, 0.86])] {
            parts.push(part((shapes.cube, [0.0; 3], size, color)));
        }
    }
}

fn part((mesh, centre, size, [r, g, b]): (MeshIds, [f32; 3], [f32; 3], [f32; 3])) -> Part {
    let matrix = Affine3A::from_scale_rotation_translation(size.into(), Quat::IDENTITY, Vec3::from(centre));
    Part { mesh, material: DrawMaterial::plain([linear(r), linear(g), linear(b), 1.0]), matrix }
}

/// A person who is 1.8 m tall and faces +Z.
fn person(shapes: &Shapes, avatar: &Avatar, shirt: usize) -> [Part; 7] {
    let shirt = SHIRTS[shirt % SHIRTS.len()];
    [
        (shapes.cube, [-0.1, 0.45, 0.0], [0.16, 0.9, 0.18], TROUSERS),
        (shapes.cube, [0.1, 0.45, 0.0], [0.16, 0.9, 0.18], TROUSERS),
        (shapes.cube, [0.0, 1.2, 0.0], [0.36, 0.6, 0.22], shirt),
        (shapes.cube, [-0.24, 1.17, 0.0], [0.1, 0.62, 0.13], shirt),
        (shapes.cube, [0.24, 1.17, 0.0], [0.1, 0.62, 0.13], shirt),
        (shapes.sphere, [0.0, 1.64, 0.01], [0.26, 0.28, 0.26], avatar.skin_color),
        (shapes.sphere, [0.0, 1.68, -0.025], [0.28, 0.25, 0.27], avatar.hair_color),
    ]
    .map(part)
}
