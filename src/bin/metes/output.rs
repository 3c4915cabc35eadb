//! The files that commands write.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use atomic_write_file::AtomicWriteFile;

/// The files that describe a scene or a project. No output takes one of these names.
const PROJECT_FILES: [&str; 9] = [
    ".dclignore",
    metes::check::Accepted::FILE_NAME,
    "scene.json",
    "main.crdt",
    "dcl-workspace.json",
    "wearable.json",
    "package.json",
    "package-lock.json",
    "tsconfig.json",
];
/// The kinds of file that scenes and worlds are made from, and that Metes never writes. None is replaced.
const SOURCE_EXTENSIONS: [&str; 10] = ["js", "ts", "tsx", "crdt", "composite", "glb", "gltf", "bin", "jsonl", "toml"];
/// What errors call the file of `--record`. It is the one output that may replace a `.jsonl` file.
pub const RECORDING: &str = "the recording";
/// Linux gives up after as many.
const MAX_LINKS: usize = 40;

/// A file that a command will write.
#[derive(Clone, Copy)]
pub struct Output<'a> {
    /// What errors call it, such as "the map".
    pub what: &'static str,
    pub path: &'a Path,
}

/// Call before the work. Fails if an output cannot be written, or would replace an input or another output.
pub fn check_all(outputs: &[Output], inputs: &[PathBuf]) -> Result<()> {
    for (index, output) in outputs.iter().enumerate() {
        output.protect(inputs)?;
        output.explain(output.check(&outputs[..index]))?;
    }
    Ok(())
}

impl Output<'_> {
    /// Fails if this output is one of `inputs`, by whatever path.
    pub fn protect(&self, inputs: &[PathBuf]) -> Result<()> {
        let check = || {
            let Some(real) = self.path.canonicalize().ok().filter(|real| real.is_file()) else { return Ok(()) };
            let is_input = inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == real));
            ensure!(!is_input, "this command reads that file, so it was left as it is");
            Ok(())
        };
        self.explain(check())
    }

    /// However the process ends, the file has either what it had or all of the new contents.
    pub fn write(&self, contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let written = match fs::symlink_metadata(self.path) {
            // A device, a pipe or a link, such as /dev/stdout, must be written through and not replaced.
            Ok(found) if !found.is_file() => File::create(self.path).and_then(|file| fill(file, contents)),
            _ => AtomicWriteFile::open(self.path)
                .and_then(|mut file| fill(&mut file, contents).and_then(|()| file.commit())),
        };
        self.explain(written.map_err(Into::into))
    }

    fn check(&self, others: &[Output]) -> Result<()> {
        let found = fs::metadata(self.path).ok();
        let ends_in_slash = self.path.to_string_lossy().ends_with(std::path::is_separator);
        ensure!(!ends_in_slash && !found.as_ref().is_some_and(fs::Metadata::is_dir), "that is a folder");
        // Opening a pipe would wait for its reader.
        if found.as_ref().is_some_and(|found| !found.is_file()) {
            return Ok(());
        }
        let real = real_path(self.path)?;
        for path in [self.path, &real] {
            let is_project_file = path.file_name().is_some_and(|name| is_among(name, &PROJECT_FILES));
            let kind = path.extension().filter(|kind| self.what != RECORDING || !is_among(kind, &["jsonl"]));
            let is_source = found.is_some() && kind.is_some_and(|kind| is_among(kind, &SOURCE_EXTENSIONS));
            ensure!(!is_project_file && !is_source, "scenes are made from such files: give the output another name");
        }
        for other in others {
            ensure!(!real_path(other.path).is_ok_and(|other| is_same(&other, &real)), "{} goes there too", other.what);
        }
        // Both are dropped unwritten, which leaves the disk as it was.
        match found {
            Some(_) if self.path.is_symlink() => drop(File::options().write(true).open(self.path)?),
            _ => drop(AtomicWriteFile::open(&real)?),
        }
        Ok(())
    }

    fn explain(&self, result: Result<()>) -> Result<()> {
        result.with_context(|| format!("could not write {} to {}", self.what, self.path.display()))
    }
}

fn is_among(name: &std::ffi::OsStr, names: &[&str]) -> bool {
    names.iter().any(|known| name.eq_ignore_ascii_case(known))
}

/// Whether two real paths, which need not exist yet, name one file. Windows and macOS ignore letter case.
fn is_same(one: &Path, other: &Path) -> bool {
    let folded = |path: &Path| path.to_string_lossy().to_lowercase();
    one == other || cfg!(any(windows, target_os = "macos")) && folded(one) == folded(other)
}

/// The path with every link followed. The file need not exist, but its folder must.
fn real_path(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let (folder, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::InvalidFilename)?;
        let folder = folder.canonicalize()?;
        match fs::read_link(&path) {
            Ok(target) => path = folder.join(target),
            Err(_) => return Ok(folder.join(name)),
        }
    }
    Err(io::Error::other("its links form a loop"))
}

/// A reader that leaves early is no error.
pub fn fill(out: impl Write, contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    match contents(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}
