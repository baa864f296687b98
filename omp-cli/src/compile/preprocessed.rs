//! Makes the line markers of `-E` name the user's files, which tools such as ccache go on to read.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::Stdio;

use ompkit::Error;

use super::Driver;
use crate::Status;
use crate::session::write_output;

impl Driver<'_> {
    /// Runs `line`, which preprocesses `copy` in place of `source`.
    pub(super) fn preprocess_copy(&self, line: Vec<OsString>, copy: &Path, source: &Path) -> Result<Status, Error> {
        let output = self.flags().output().filter(|&path| path != "-");
        let captured = self.scratch.root()?.join("preprocessed");
        let stdout = match output {
            Some(_) => Stdio::inherit(),
            None => fs::File::create(&captured).map_err(Error::writing(&captured))?.into(),
        };
        let status = self.host_with(line, stdout)?;
        let Some(text) = Some(output.unwrap_or(&captured)).filter(|path| path.is_file()).map(fs::read) else {
            return Ok(status);
        };
        let text = text.map_err(Error::reading(output.unwrap_or(&captured)))?;
        let (old, new) = (quoted_folder(copy), quoted_folder(source));
        let (mut mended, mut copied) = (Vec::with_capacity(text.len()), 0);
        for start in memchr::memmem::find_iter(&text, &old) {
            mended.extend(text[copied..start].iter().chain(&new));
            copied = start + old.len();
        }
        mended.extend(&text[copied..]);
        write_output(output, &mended).map(|()| status)
    }
}

/// How a line marker for a file beside `path` starts.
fn quoted_folder(path: &Path) -> Vec<u8> {
    let mut text = super::quoted(path.with_file_name("").as_os_str());
    text.pop();
    text
}
