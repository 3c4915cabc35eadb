//! Compiles `proto/` with protox, so that a build needs no `protoc`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=proto");
    let files =
        protox::compile(["host.proto", "material.proto", "motion.proto", "players.proto", "scene.proto"], ["proto"])?;
    prost_build::Config::new().include_file("proto.rs").compile_fds(files)?;
    Ok(())
}
