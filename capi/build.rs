//! Gives the shared library a name that does not depend on where it was built.

fn main() {
    match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
        Ok("macos") => println!("cargo::rustc-cdylib-link-arg=-Wl,-install_name,@rpath/libmetes.dylib"),
        Ok("linux" | "android") => println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libmetes.so"),
        _ => {}
    }
    println!("cargo::rerun-if-changed=build.rs");
}
