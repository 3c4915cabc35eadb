//! The sizes past which Decentraland refuses a deployment.

use std::collections::{BTreeMap, HashSet};

use crate::check::SceneReport;
use crate::check::report::{ProblemKey, short_name};
use crate::{Folder, Manifest, ScenePath};

/// `MAX_FILE_SIZE_BYTES` in `@dcl/sdk-commands`.
const MAX_FILE_BYTES: u64 = 50_000_000;
/// `maxSizeInMB` in `@dcl/content-validator`, which Genesis City's servers run.
const MAX_BYTES_PER_PARCEL: u64 = 15 << 20;
/// `DEFAULT_MAX_FILE_COUNT` in `worlds-content-server`. A World's limit on bytes depends on its owner.
const MAX_FILES_IN_A_WORLD: usize = 10_000;

pub fn check(report: &mut SceneReport, manifest: &Manifest, folder: &Folder, deployed: &[ScenePath]) {
    let size = |path: &ScenePath| report.folder.join(path.as_str()).metadata().map_or(0, |file| file.len());
    let files: Vec<_> = deployed.iter().map(|path| (size(path), path)).collect();
    for (bytes, path) in files.iter().filter(|(bytes, _)| *bytes > MAX_FILE_BYTES) {
        let [size, limit] = [*bytes, MAX_FILE_BYTES].map(|bytes| (bytes as f64 / 1e5).ceil() / 10.0);
        let problem = format!("{path}: it is {size} MB, and the SDK deploys no file over {limit} MB");
        let key = ProblemKey::measured(&format!("{path}: it has too many MiB to deploy"), bytes.div_ceil(1 << 20));
        report.add_keyed_problem(&problem, key.checked());
    }
    if manifest.is_world && files.len() > MAX_FILES_IN_A_WORLD {
        let problem = format!("it deploys {} files, over the {MAX_FILES_IN_A_WORLD} that a World takes", files.len());
        report.add_keyed_problem(
            &problem,
            ProblemKey::measured("it deploys too many files", files.len() as u64).checked(),
        );
    }
    let Some(land) = report.land.as_ref().filter(|_| !manifest.is_world) else { return };
    let limit = MAX_BYTES_PER_PARCEL * land.parcels().len() as u64;
    if files.iter().map(|(bytes, _)| bytes).sum::<u64>() > limit
        && let total = distinct_bytes(folder, &files)
        && total > limit
        && let Some((bytes, largest)) = files.iter().max()
    {
        let [size, limit, bytes] = [total, limit, *bytes].map(|bytes| (bytes as f64 / 104_857.6).ceil() / 10.0);
        let problem = format!(
            "it deploys {size} MiB, over the {limit} MiB that Genesis City takes for its parcels: list what it does \
             not need in .dclignore\nthe largest file is {}, of {bytes} MiB",
            short_name(largest.as_str())
        );
        report.add_keyed_problem(
            &problem,
            ProblemKey::measured("it deploys too many MiB", total.div_ceil(1 << 20)).checked(),
        );
    }
}

/// The servers count equal files once. Only files that share a size are read.
fn distinct_bytes(folder: &Folder, files: &[(u64, &ScenePath)]) -> u64 {
    let mut by_size = BTreeMap::<_, Vec<_>>::new();
    files.iter().for_each(|(bytes, path)| by_size.entry(*bytes).or_default().push(*path));
    let hash = |path: &ScenePath| Some(blake3::Hasher::new().update_reader(folder.open(path).ok()?).ok()?.finalize());
    let distinct = |paths: &[&ScenePath]| match paths {
        [_] => 1,
        _ => paths.iter().map(|path| hash(path)).collect::<HashSet<_>>().len() as u64,
    };
    by_size.iter().map(|(bytes, paths)| bytes * distinct(paths)).sum()
}
