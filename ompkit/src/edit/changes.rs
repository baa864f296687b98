//! The result of a transaction.

use std::ops::Range;
use std::path::PathBuf;

use omp_ast::edit::{Cause, FileEdits, Refusal, Splicer};
use omp_ir::TextRange;
use serde::Serialize;

use crate::position::BYTE_ORDER_MARK;
use crate::{Error, FileId, Project, Span, unified_diff, write_atomically};

/// What a [`Transaction`](super::Transaction) changes. It borrows nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Changes(Vec<FileChange>);

/// The change to one file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileChange {
    /// The file.
    pub file: FileId,
    /// Its path.
    pub path: PathBuf,
    /// Its old text.
    pub original: Vec<u8>,
    /// Its new text.
    pub text: Vec<u8>,
    /// The bytes of the old text that change, in order, each with what replaces them.
    pub edits: Vec<(TextRange, Vec<u8>)>,
}

/// The Language Server Protocol's `TextEdit`, which it serialises as.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LspEdit {
    /// What to replace.
    pub range: LspRange,
    /// What to put there.
    pub new_text: String,
}

/// The protocol's `Range`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct LspRange {
    /// Its start.
    pub start: LspPosition,
    /// Its end, which it does not include.
    pub end: LspPosition,
}

/// The protocol's `Position`, counted from zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct LspPosition {
    /// The line.
    pub line: u32,
    /// The UTF-16 code units before it on that line.
    pub character: u32,
}

impl Changes {
    pub(super) fn new(project: &Project, files: Vec<FileEdits>) -> Result<Self, Refusal> {
        let mut changes = Vec::new();
        for FileEdits { file, edits } in files {
            let (original, mut splicer) = (project.text(file).unwrap_or_default().to_vec(), Splicer::default());
            edits.iter().for_each(|(range, text)| splicer.replace(*range, text.clone()));
            let text = splicer
                .apply(&original)
                .map_err(|it| Refusal::new(Cause::Overlap, Span::new(file, 0, 0), it.to_string()))?;
            changes.extend((text != original).then(|| FileChange {
                file,
                path: project.path(file).into(),
                original,
                text,
                edits,
            }));
        }
        Ok(Self(changes))
    }

    /// The files that change.
    pub fn files(&self) -> &[FileChange] {
        &self.0
    }

    /// The new text of `file`, if it changes.
    pub fn text(&self, file: FileId) -> Option<&[u8]> {
        self.0.iter().find(|it| it.file == file).map(|it| &it.text[..])
    }

    /// A unified diff of all the files, for showing. [`FileChange::diff`] keeps bytes that are not UTF-8.
    pub fn diff(&self) -> String {
        String::from_utf8_lossy(&self.0.iter().flat_map(FileChange::diff).collect::<Vec<_>>()).into_owned()
    }

    /// Writes each file to disk, whole or not at all.
    pub fn write(&self) -> Result<(), Error> {
        self.0.iter().try_for_each(|it| write_atomically(&it.path, &it.text))
    }

    /// Where the byte at `offset` of the new text was; for new text, where its edit starts.
    pub(super) fn original_offset(&self, file: FileId, offset: u32) -> u32 {
        let mut growth = 0;
        for (range, text) in self.0.iter().filter(|it| it.file == file).flat_map(|it| &it.edits) {
            let start = i64::from(u32::from(range.start()));
            if i64::from(offset) < start + growth + text.len() as i64 {
                return start.min(i64::from(offset) - growth) as u32;
            }
            growth += text.len() as i64 - i64::from(u32::from(range.len()));
        }
        (i64::from(offset) - growth) as u32
    }
}

impl FileChange {
    /// The change as a unified diff.
    pub fn diff(&self) -> Vec<u8> {
        unified_diff(&self.path, &self.original, &self.text)
    }

    /// The change as edits for an editor.
    pub fn lsp_edits(&self) -> Vec<LspEdit> {
        let first = if self.original.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        let (mut position, mut offset) = (LspPosition::default(), first);
        let mut advance = |to: usize| {
            for character in String::from_utf8_lossy(self.original.get(offset..to).unwrap_or_default()).chars() {
                position = match character {
                    '\n' => LspPosition { line: position.line + 1, character: 0 },
                    _ => LspPosition { character: position.character + character.len_utf16() as u32, ..position },
                };
            }
            offset = offset.max(to);
            position
        };
        let edits = self.edits.iter().map(|(range, text)| {
            let Range { start, end } = Range::<usize>::from(*range);
            LspEdit {
                range: LspRange { start: advance(start), end: advance(end) },
                new_text: String::from_utf8_lossy(text).into_owned(),
            }
        });
        edits.collect()
    }
}

impl Project {
    /// Makes `changes` in this project's buffers. No file is written.
    pub fn apply(&mut self, changes: &Changes) {
        changes.0.iter().for_each(|it| self.set_text(&it.path, &it.text[..]));
    }
}
