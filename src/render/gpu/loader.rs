//! Where Vulkan's library may be. macOS has none of its own, and does not search the folders that installers use.

use std::env;
use std::path::{Path, PathBuf};

/// The libraries to try, in order.
pub fn libraries() -> Vec<PathBuf> {
    match env::consts::OS {
        "macos" => on_macos(env::var_os("VULKAN_SDK").map(PathBuf::from), env::home_dir().as_deref()),
        "windows" => vec!["vulkan-1.dll".into()],
        "android" => vec!["libvulkan.so".into()],
        _ => vec!["libvulkan.so.1".into()],
    }
}

/// Every loader comes before MoltenVK itself, since only a loader has layers and other drivers.
fn on_macos(sdk: Option<PathBuf>, home: Option<&Path>) -> Vec<PathBuf> {
    // These are the system's own search, Homebrew on Apple silicon, Homebrew on Intel or a global SDK, and MacPorts.
    let fixed = ["", "/opt/homebrew/lib", "/usr/local/lib", "/opt/local/lib"].map(PathBuf::from);
    let named = sdk.filter(|sdk| sdk.is_absolute()).map(|sdk| sdk.join("lib"));
    let folders: Vec<_> = named.into_iter().chain(fixed).chain(home.and_then(newest_sdk)).collect();
    let names = ["libvulkan.1.dylib", "libvulkan.dylib", "libMoltenVK.dylib"];
    names.iter().flat_map(|name| folders.iter().map(move |folder| folder.join(name))).collect()
}

/// LunarG's installer puts each version in `~/VulkanSDK`.
fn newest_sdk(home: &Path) -> Option<PathBuf> {
    let versions = home.join("VulkanSDK").read_dir().ok()?.flatten().filter_map(|entry| {
        let numbers: Option<Vec<u32>> = entry.file_name().to_str()?.split('.').map(|it| it.parse().ok()).collect();
        Some((numbers?, entry.path()))
    });
    Some(versions.max()?.1.join("macOS").join("lib"))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_mac_is_searched_where_each_installer_puts_vulkan() {
        let home = tempfile::tempdir().unwrap();
        for version in ["1.4.99.0", "1.4.313.0", "Releases"] {
            std::fs::create_dir_all(home.path().join("VulkanSDK").join(version)).unwrap();
        }
        let found = on_macos(Some("/sdk/macOS".into()), Some(home.path()));
        let expected = [
            "/sdk/macOS/lib/libvulkan.1.dylib".into(),
            "libvulkan.1.dylib".into(),
            "/opt/homebrew/lib/libvulkan.1.dylib".into(),
            "/opt/homebrew/lib/libMoltenVK.dylib".into(),
            "/usr/local/lib/libMoltenVK.dylib".into(),
            home.path().join("VulkanSDK/1.4.313.0/macOS/lib/libMoltenVK.dylib"),
        ];
        assert!(expected.map(|path| found.iter().position(|it| *it == path).unwrap()).is_sorted());
    }
}
