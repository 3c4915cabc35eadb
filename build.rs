//! Compiles `proto/` with protox and the shaders with naga, so that a build needs no `protoc` and no Vulkan SDK.

#[cfg(feature = "render")]
#[path = "src/render/shaders/compile.rs"]
mod compile;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=proto");
    let sources = std::fs::read_dir("proto")?
        .map(|entry| Ok(entry?.path()))
        .collect::<std::io::Result<std::collections::BTreeSet<_>>>()?;
    let files = protox::compile(sources, ["proto"])?;
    prost_build::Config::new().include_file("proto.rs").compile_fds(files)?;
    #[cfg(feature = "render")]
    compile_shaders()?;
    enlarge_main_stack()?;
    Ok(())
}

/// Windows gives the main thread 1 MiB of stack, where Linux and macOS give it 8.
fn enlarge_main_stack() -> Result<(), std::env::VarError> {
    if std::env::var("CARGO_CFG_TARGET_OS")? == "windows" {
        let flag = if std::env::var("CARGO_CFG_TARGET_ENV")? == "msvc" { "/STACK:" } else { "-Wl,--stack," };
        println!("cargo::rustc-link-arg-bins={flag}{}", 8 << 20);
    }
    Ok(())
}

#[cfg(feature = "render")]
fn compile_shaders() -> Result<(), Box<dyn std::error::Error>> {
    let out = std::path::PathBuf::from(std::env::var("OUT_DIR")?);
    let records = include_str!("src/render/shaders/records.wgsl");
    let mesh =
        [include_str!("src/render/shaders/mesh.wgsl"), include_str!("src/render/shaders/material.wgsl"), records];
    for (name, compiled) in [
        ("terrain.spv", compile::terrain(include_str!("src/render/shaders/ground.wgsl"))),
        ("mesh.spv", compile::compile(&mesh.join("\n"), None)),
        ("cull.spv", compile::compile(&[include_str!("src/render/shaders/cull.wgsl"), records].join("\n"), None)),
        ("sky.spv", compile::compile(include_str!("src/render/shaders/sky.wgsl"), None)),
    ] {
        let words =
            compiled.inspect_err(|report| eprintln!("{report}")).map_err(|_| format!("{name} does not compile"))?;
        let is_big_endian = std::env::var("CARGO_CFG_TARGET_ENDIAN")? == "big";
        let bytes =
            words.into_iter().flat_map(|word| if is_big_endian { word.to_be_bytes() } else { word.to_le_bytes() });
        std::fs::write(out.join(name), bytes.collect::<Vec<_>>())?;
    }
    Ok(())
}
