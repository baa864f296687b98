//! The file that ompkit keeps beside a `.mod` file.
//!
//! It is the module as its author wrote it, before lowering: a line that ties it to one `.mod` file, then free-form
//! source without executable statements. Only it knows all the module's directives.

use std::path::{Path, PathBuf};

use omp_ast::{Db, Unit};
use omp_ir::{Name, Token, TokenFlags, TokenKind};

use crate::head::heads;
use crate::items::cut;
use crate::keyword::Key;
use crate::parser::is_specification;

const VERSION: u32 = 1;

/// Where the summary of the `.mod` or `.smod` file at `module` belongs.
///
/// ```
/// let path = omp_frontend_fortran::summary_path("build/grid.mod".as_ref());
/// assert_eq!(path, std::path::Path::new("build/grid.mod.ompkit"));
/// ```
pub fn summary_path(module: &Path) -> PathBuf {
    module.with_added_extension("ompkit")
}

/// The summary of the module or submodule `name`, if `unit` defines it.
///
/// `compiled` is the content of the `.mod` file that the host compiler wrote. The summary is ignored beside any other.
pub fn module_summary(db: &dyn Db, unit: Unit, name: Name, compiled: &[u8]) -> Option<Vec<u8>> {
    let items = cut(db, unit).module(name)?;
    let mut text = Vec::new();
    spell(items.specification.tokens(db), &mut text);
    for tokens in items.procedures.iter().map(|it| it.tokens(db)) {
        spell(specification(tokens), &mut text);
        text.extend(b"end\n");
    }
    if !items.procedures.is_empty() {
        text.extend(b"end\n");
    }
    Some([header(compiled, &text).as_bytes(), &text].concat())
}

/// The source in `summary`, if that is whole and was made by this version for the `.mod` file `compiled`.
pub(super) fn source<'a>(summary: &'a [u8], compiled: &[u8]) -> Option<&'a [u8]> {
    let (first_line, text) = summary.split_at(memchr::memchr(b'\n', summary)? + 1);
    (first_line == header(compiled, text).as_bytes()).then_some(text)
}

fn header(compiled: &[u8], text: &[u8]) -> String {
    let [module, own] = [compiled, text].map(|bytes| {
        let mut checksum = flate2::Crc::new();
        checksum.update(bytes);
        format!("{}:{:08x}", bytes.len(), checksum.sum())
    });
    format!("! ompkit module summary, version {VERSION}, module {module}, text {own}\n")
}

/// A procedure's header and specification part.
fn specification(tokens: &[Token]) -> &[Token] {
    let mut open = 0_u32;
    let end = heads(tokens).into_iter().skip(1).find(|head| {
        match head.key {
            Key::Interface | Key::AbstractInterface => open += 1,
            Key::Type if crate::head::defines_type(tokens, head.rest as usize) => open += 1,
            Key::EndInterface | Key::EndType => open = open.saturating_sub(1),
            key => return open == 0 && !is_specification(key),
        }
        false
    });
    &tokens[..end.map_or(tokens.len(), |head| head.start as usize)]
}

fn spell(tokens: &[Token], text: &mut Vec<u8>) {
    for token in tokens {
        if token.flags.contains(TokenFlags::SPACE_BEFORE) {
            text.push(b' ');
        }
        text.extend(match token.kind {
            TokenKind::PragmaStart => b"!$omp ",
            TokenKind::PragmaEnd | TokenKind::StatementEnd => &b"\n"[..],
            _ => token.text.as_bytes(),
        });
    }
}
