//! WGSL to SPIR-V. The build script uses this file too.

use naga::back::spv;
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{Capabilities, ValidationFlags, Validator};

const COMMON: &str = include_str!("common.wgsl");
const TERRAIN: &str = include_str!("terrain.wgsl");

/// `shade` comes first, so that its errors have its own line numbers.
pub fn terrain(shade: &str) -> Result<Vec<u32>, String> {
    let shade = shade.trim_start_matches('\u{feff}');
    let source = [shade, TERRAIN].join("\n");
    let whole = [&source, COMMON].join("\n");
    match naga::front::wgsl::parse_str(&whole) {
        // Pointing into our own lines would only puzzle.
        Err(error) if error.location(&whole).is_some_and(|at| at.offset as usize > shade.len()) => {
            Err(format!("it must be complete, define `shade`, and take no built-in name: {}", error.message()))
        }
        _ => compile(&source, Some(1)),
    }
}

/// `bindings` is how many the module must have, since the pipeline's layout has room for no more.
pub fn compile(source: &str, bindings: Option<usize>) -> Result<Vec<u32>, String> {
    let source = [source, COMMON].join("\n");
    let module = naga::front::wgsl::parse_str(&source).map_err(|error| error.emit_to_string(&source))?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&module);
    let info = info.map_err(|error| error.emit_to_string(&source))?;
    let found = module.global_variables.iter().filter(|(_, global)| global.binding.is_some()).count();
    if bindings.is_some_and(|bindings| found != bindings || module.entry_points.len() != 3) {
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
