//! Which versions and required extensions a model may have.

use super::Result;
use super::compression::{DRACO, MESHOPT};
use super::document::Document;
use crate::assets::ModelErrorKind;
use crate::assets::error::shortened;

/// What the official client's importer accepts, from `GltfImport.cs` in decentraland/unity-gltf.
const SUPPORTED_BY_CLIENT: [&str; 9] = [
    "DCL_spring_bone_joint",
    "EXT_mesh_gpu_instancing",
    DRACO,
    "KHR_lights_punctual",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
];
/// That importer accepts these only if it is built with packages that the client's manifest does not list.
const OPTIONAL_IN_CLIENT: [&str; 2] = [MESHOPT[0], "KHR_texture_basisu"];
/// Metes loads these, although that importer refuses them.
const ONLY_IN_METES: [&str; 2] = ["EXT_texture_webp", MESHOPT[1]];

/// Refuses a model that needs what is not supported, and returns notes on one that only Metes can load.
pub(super) fn check(document: &Document) -> Result<Vec<String>> {
    if document.asset.version.split('.').next() != Some("2") {
        return Err(ModelErrorKind::malformed("asset.version", "only glTF 2 can be read"));
    }
    if let Some(version) = document.asset.min_version.as_deref().filter(|&version| is_after_2_0(version)) {
        let cause = format!("it needs glTF {version}, and only 2.0 is supported: export it as 2.0");
        return Err(ModelErrorKind::malformed("asset.minVersion", cause));
    }
    let mut notes = Vec::new();
    for name in document.extensions_required.iter().map(String::as_str) {
        if ONLY_IN_METES.contains(&name) {
            notes.push(format!("it requires {name}, so the official client will not load it: export it without that"));
        } else if OPTIONAL_IN_CLIENT.contains(&name) {
            notes.push(format!("it requires {name}, which the official client may not load: export it without that"));
        } else if !SUPPORTED_BY_CLIENT.contains(&name) {
            return Err(match name.contains("compression") {
                true => ModelErrorKind::Compressed,
                false => ModelErrorKind::UnsupportedExtension(shortened(name)),
            });
        }
    }
    Ok(notes)
}

fn is_after_2_0(version: &str) -> bool {
    let mut numbers = version.split('.').map(|number| number.parse().unwrap_or(0_u64));
    (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)) > (2, 0)
}
