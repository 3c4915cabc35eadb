//! WGSL to SPIR-V. The build script uses this file too.

use naga::back::spv;
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{Capabilities, ValidationFlags, Validator};

const COMMON: [&str; 5] = [
    include_str!("common.wgsl"),
    include_str!("shadow.wgsl"),
    include_str!("noise.wgsl"),
    include_str!("water.wgsl"),
    include_str!("lights.wgsl"),
];
const TERRAIN: &str = include_str!("terrain.wgsl");
/// The built-in names that a user's shader may not take. Any other gives way to the user's.
const RESERVED: [&str; 5] = ["Surface", "vertex", "fragment", "fading", "terrain_caster"];

/// `shade` comes first, so that its errors have its own line numbers.
pub fn terrain(shade: &str) -> Result<Vec<u32>, String> {
    compile(shade.trim_start_matches('\u{feff}'), Some(TERRAIN))
}

/// `frame` is the code around a user's function. The pipeline's layout has room only for what that declares.
pub fn compile(own: &str, frame: Option<&str>) -> Result<Vec<u32>, String> {
    let built_in = [frame.unwrap_or_default(), &COMMON.join("\n")].join("\n");
    let source = [own, &if frame.is_some() { renamed_around(own, &built_in) } else { built_in }].join("\n");
    let module = naga::front::wgsl::parse_str(&source).map_err(|error| match error.location(&source) {
        // A location in the built-in code would mean nothing to the shader's author.
        Some(at) if frame.is_some() && at.offset as usize > own.len() => {
            format!("it must be complete, define `shade`, and take no built-in name: {}", error.message())
        }
        _ => error.emit_to_string(&source),
    })?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::IMMEDIATES | Capabilities::CLIP_DISTANCES)
        .validate(&module);
    let info = info.map_err(|error| error.emit_to_string(&source))?;
    let is_own = |span: naga::Span| span.to_range().is_some_and(|range| range.start < own.len());
    let has_own_input = module.global_variables.iter().any(|(handle, global)| {
        (global.binding.is_some() || global.space == naga::AddressSpace::Immediate)
            && is_own(module.global_variables.get_span(handle))
    });
    if frame.is_some() && (has_own_input || module.entry_points.len() != 4) {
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

/// Renames what `built_in` declares where `own` declares the same name, so that new built-in code breaks no user's shader.
fn renamed_around(own: &str, built_in: &str) -> String {
    let (taken, declared) = (global_names(own), global_names(built_in));
    let clashes = |word| taken.contains(&word) && declared.contains(&word) && !RESERVED.contains(&word);
    tokens(built_in).flat_map(|token| [if clashes(token) { "built_in_" } else { "" }, token]).collect()
}

/// The names that are declared outside any braces.
fn global_names(source: &str) -> Vec<&str> {
    let (mut names, mut braces, mut wants_name, mut is_in_template) = (Vec::new(), 0, false, false);
    for token in tokens(source).filter(|token| !token.starts_with('/') && !token.trim().is_empty()) {
        match token {
            "{" => braces += 1,
            "}" => braces -= 1,
            "<" | ">" if wants_name => is_in_template = token == "<",
            "fn" | "const" | "var" | "struct" | "alias" | "override" if braces == 0 => wants_name = true,
            name if wants_name && !is_in_template => {
                names.push(name);
                wants_name = false;
            }
            _ => {}
        }
    }
    names
}

/// Splits source into words, comments and single characters.
pub(super) fn tokens(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
        let length = match rest.chars().next()? {
            '/' if rest.starts_with("//") => rest.find(['\n', '\r']),
            '/' if rest.starts_with("/*") => rest[2..].find("*/").map(|end| end + 4),
            first if is_word(first) => rest.find(|letter| !is_word(letter)),
            first => Some(first.len_utf8()),
        };
        let token;
        (token, rest) = rest.split_at(length.unwrap_or(rest.len()));
        Some(token)
    })
}
