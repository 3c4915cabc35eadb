//! Writes `capi/include/metes.h` and `capi/csharp/Metes.cs` from the source of the C interface.
//!
//! `cargo run --package metes-bindings`

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const HEADER: &str = "include/metes.h";
const CSHARP: &str = "csharp/Metes.cs";

fn capi() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn write_header(path: &Path) -> Result {
    let config = cbindgen::Config::from_file(capi().join("bindings/cbindgen.toml"))?;
    let bindings = cbindgen::Builder::new().with_config(config).with_src(capi().join("src/lib.rs")).generate()?;
    bindings.write(fs::File::create(path)?);
    Ok(())
}

/// It keeps to what Unity's Mono and IL2CPP take: delegates in place of function pointers, and no `nint`.
fn write_csharp(path: &Path) -> Result {
    let mut sources = fs::read_dir(capi().join("src"))?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    sources.retain(|source| source.extension().is_some_and(|extension| extension == "rs"));
    sources.sort();
    let builder = sources.iter().fold(csbindgen::Builder::default(), csbindgen::Builder::input_extern_file);
    builder
        .csharp_namespace("Metes")
        .csharp_class_name("Native")
        .csharp_class_accessibility("public")
        .csharp_dll_name("metes")
        .csharp_dll_name_if("UNITY_IOS && !UNITY_EDITOR", "__Internal")
        .csharp_use_function_pointer(false)
        .csharp_use_nint_types(false)
        .csharp_generate_const_filter(|name| name.starts_with("METES_"))
        .generate_csharp_file(path)
}

fn main() -> Result {
    write_header(&capi().join(HEADER))?;
    write_csharp(&capi().join(CSHARP))
}

#[test]
fn the_committed_bindings_are_current() -> Result {
    let folder = tempfile::tempdir()?;
    let fresh = folder.path().join("fresh");
    for (name, write) in [(HEADER, write_header as fn(&Path) -> Result), (CSHARP, write_csharp)] {
        write(&fresh)?;
        let is_current = fs::read_to_string(&fresh)?.lines().eq(fs::read_to_string(capi().join(name))?.lines());
        assert!(is_current, "capi/{name} is stale: run `cargo run --package metes-bindings`");
    }
    Ok(())
}
