//! WGSL to SPIR-V. The build script uses this file too.

use naga::back::spv;
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{Capabilities, ValidationFlags, Validator};

const COMMON: &str = include_str!("common.wgsl");
const TERRAIN: &str = include_str!("terrain.wgsl");

/// `shade` comes first, so that its errors have its own line numbers.
pub fn terrain(shade: &str) -> Result<Vec<u32>, String> {
    compile(shade.trim_start_matches('\u{feff}'), Some(TERRAIN))
}

/// `frame` is the code around a user's function. The pipeline's layout has room only for what that declares.
pub fn compile(own: &str, frame: Option<&str>) -> Result<Vec<u32>, String> {
    let source = [own, frame.unwrap_or_default(), COMMON].join("\n");
    let module = naga::front::wgsl::parse_str(&source).map_err(|error| match error.location(&source) {
        // A location in the built-in code would mean nothing to the shader's author.
        Some(at) if frame.is_some() && at.offset as usize > own.len() => {
            format!("it must be complete, define `shade`, and take no built-in name: {}", error.message())
        }
        _ => error.emit_to_string(&source),
    })?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&module);
    let info = info.map_err(|error| error.emit_to_string(&source))?;
    let bindings = module.global_variables.iter().filter(|(_, global)| global.binding.is_some()).count();
    if frame.is_some() && (bindings != 1 || module.entry_points.len() != 3) {
        return Err("it may declare no bindings and no entry points of its own".to_owned());
    }
    let restrict = BoundsCheckPolicy::Restrict;
    let options = spv::Options {
        lang_version: (1, 3),
        flags: spv::WriterFlags::ADJUST_COORDINATE_SPACE,
        bounds_check_policies: BoundsCheckPolicies { index: restrict, buffer: restrict, ..Default::default() },
        ..Default::default()
    };
    spv::write_vec(&module, &info, &options, None).map_err(|error| error.to_string())
}
