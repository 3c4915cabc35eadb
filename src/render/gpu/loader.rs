//! Where Vulkan's library may be. macOS has none of its own, and does not search the folders that installers use.
//!
//! Windows and macOS also seek a bare name in the current folder, which may be a stranger's scene, so they get whole paths.

use std::env;
use std::path::{Path, PathBuf};

/// The libraries to try, in order.
pub fn libraries() -> Vec<PathBuf> {
    let within = |name, folder| env::var_os(name).map(|root| PathBuf::from(root).join(folder));
    let listed = |name| env::split_paths(&env::var_os(name).unwrap_or_default()).collect::<Vec<_>>();
    let beside = |folder| Some(env::current_exe().ok()?.parent()?.join(folder));
    match env::consts::OS {
        "macos" => {
            let own = [within("VULKAN_SDK", "lib"), beside("../Frameworks")].into_iter().flatten();
            on_macos(listed("DYLD_LIBRARY_PATH").into_iter().chain(own), env::home_dir().as_deref())
        }
        "windows" => {
            let first = [beside(""), within("SystemRoot", "System32")].into_iter().flatten();
            in_folders(&["vulkan-1.dll"], first.chain(listed("PATH")))
        }
        "android" => vec!["libvulkan.so".into()],
        _ => vec!["libvulkan.so.1".into()],
    }
}

fn in_folders(names: &[&str], folders: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    let folders: Vec<_> = folders.filter(|folder| folder.is_absolute()).collect();
    names.iter().flat_map(|name| folders.iter().map(move |folder| folder.join(name))).collect()
}

/// Every loader comes before MoltenVK itself, since only a loader has layers and other drivers.
fn on_macos(first: impl Iterator<Item = PathBuf>, home: Option<&Path>) -> Vec<PathBuf> {
    // These are Homebrew on Apple silicon, Homebrew on Intel or a global SDK, and MacPorts.
    let fixed = ["/opt/homebrew/lib", "/usr/local/lib", "/opt/local/lib"].map(PathBuf::from);
    let folders = first.chain(fixed).chain(home.and_then(newest_sdk));
    in_folders(&["libvulkan.1.dylib", "libvulkan.dylib", "libMoltenVK.dylib"], folders)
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
        let found = on_macos(["", "lib", "/sdk/macOS/lib"].map(PathBuf::from).into_iter(), Some(home.path()));
        assert!(found.iter().all(|path| path.is_absolute()));
        let expected = [
            "/sdk/macOS/lib/libvulkan.1.dylib".into(),
            "/opt/homebrew/lib/libvulkan.1.dylib".into(),
            "/opt/homebrew/lib/libMoltenVK.dylib".into(),
            "/usr/local/lib/libMoltenVK.dylib".into(),
            home.path().join("VulkanSDK/1.4.313.0/macOS/lib/libMoltenVK.dylib"),
        ];
        assert!(expected.map(|path| found.iter().position(|it| *it == path).unwrap()).is_sorted());
    }
}
