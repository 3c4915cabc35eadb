//! The files that commands write.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};
use atomic_write_file::AtomicWriteFile;

/// However the process ends, `path` has either what it had or all of the new contents. `what` names it in errors.
pub fn write_file(what: &str, path: &Path, contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let written = match fs::symlink_metadata(path) {
        // A device, a pipe or a link, such as /dev/stdout, must be written through and not replaced.
        Ok(found) if !found.is_file() => File::create(path).and_then(|file| fill(file, contents)),
        _ => AtomicWriteFile::open(path).and_then(|mut file| fill(&mut file, contents).and_then(|()| file.commit())),
    };
    written.with_context(|| format!("could not write {what} to {}", path.display()))
}

/// A reader that leaves early is no error.
pub fn fill(out: impl Write, contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    match contents(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}
