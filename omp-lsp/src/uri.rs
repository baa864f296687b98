//! `file:` URIs.

use std::ffi::OsString;
use std::fmt::Write;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use gen_lsp_types::Uri;

pub(crate) fn to_path(uri: &str) -> Option<PathBuf> {
    let rest = uri.strip_prefix("file:")?;
    let path = rest.strip_prefix("//").map_or(Some(rest), |rest| Some(&rest[rest.find('/')?..]))?;
    let mut pieces = path.split('%');
    let mut bytes = pieces.next()?.as_bytes().to_vec();
    for piece in pieces {
        match piece.split_at_checked(2).and_then(|(digits, rest)| Some((u8::from_str_radix(digits, 16).ok()?, rest))) {
            Some((byte, rest)) => bytes.extend([byte].iter().chain(rest.as_bytes())),
            None => bytes.extend(b"%".iter().chain(piece.as_bytes())),
        }
    }
    Some(OsString::from_vec(bytes).into())
}

pub(crate) fn from_path(path: &Path) -> Uri {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let has_detour = path.components().any(|part| part == std::path::Component::ParentDir);
    let path = has_detour.then(|| path.canonicalize().ok()).flatten().unwrap_or(path);
    let mut uri = String::from("file://");
    for &byte in path.as_os_str().as_encoded_bytes() {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            uri.push(byte.into());
        } else {
            _ = write!(uri, "%{byte:02X}");
        }
    }
    uri.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_survive() {
        let path = Path::new("/a b/100%/é#.c");
        assert_eq!(from_path(path).as_ref(), "file:///a%20b/100%25/%C3%A9%23.c");
        assert_eq!(to_path(from_path(path).as_ref()).unwrap(), path);
        assert_eq!(to_path("file://localhost/a%2").unwrap(), Path::new("/a%2"));
        assert_eq!(to_path("untitled:1"), None);
    }
}
