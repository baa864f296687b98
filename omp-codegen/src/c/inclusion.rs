//! Decides which of the user's headers are written out in the place of their `#include`.

use std::path::Path;

use omp_ast::Db;
use omp_ast::record::{Line, LineKind, Record};
use omp_ir::{FileId, Span, TokenRange};
use rustc_hash::{FxHashMap, FxHashSet};

/// One reading of the main file or of a user's header.
pub(super) struct Inclusion {
    pub file: FileId,
    /// The inclusion that holds its `#include`. The main file, which comes first, holds itself.
    pub parent: usize,
    pub tokens: TokenRange,
    /// Whether a guard left anything of it.
    pub is_read: bool,
    /// Whether its text takes the place of its `#include`.
    pub is_inlined: bool,
    /// Whether the search for it may have started in its parent's folder.
    is_relative: bool,
}

/// The inclusions of a unit, and its directive lines by inclusion.
pub(super) struct Inclusions<'a> {
    pub all: Vec<Inclusion>,
    /// Each line with the inclusion that holds it, and the one that it starts.
    pub lines: Vec<(&'a Line, usize, Option<usize>)>,
}

impl<'a> Inclusions<'a> {
    /// Inlines the headers that overlap `edited`, which is sorted, and those that could not stay behind.
    pub fn new(db: &dyn Db, main: FileId, record: &'a Record, length: u32, edited: &[TokenRange]) -> Self {
        let mut this = Self::read(db, main, record, length);
        for inclusion in &mut this.all[1..] {
            let next = edited.partition_point(|range| range.end <= inclusion.tokens.start);
            inclusion.is_inlined = edited.get(next).is_some_and(|range| range.start < inclusion.tokens.end);
        }
        let once = record.lines.iter().filter(|line| line.kind == LineKind::Once).map(|line| line.span.file).collect();
        while this.spread(db, &once) {}
        this
    }

    fn read(db: &dyn Db, main: FileId, record: &'a Record, length: u32) -> Self {
        let tokens = TokenRange::new(0, length);
        let root = Inclusion { file: main, parent: 0, tokens, is_read: true, is_inlined: true, is_relative: false };
        let (mut all, mut lines) = (vec![root], Vec::new());
        let mut first_lines = FxHashMap::<FileId, Span>::default();
        let mut open = vec![(0, 0.into())];
        for (index, line) in record.lines.iter().enumerate() {
            first_lines.entry(line.span.file).or_insert(line.span);
            let holds = |&(inclusion, position): &(usize, _)| {
                all[inclusion].file == line.span.file && line.span.range.start() >= position
            };
            // The lines of a forced include belong to no inclusion.
            let Some(depth) = open.iter().rposition(holds) else { continue };
            open.truncate(depth + 1);
            open[depth].1 = line.span.range.end();
            let parent = open[depth].0;
            let LineKind::Include { file: Some(file), system: false } = line.kind else {
                lines.push((line, parent, None));
                continue;
            };
            let starts =
                |next: &Line| next.span.file == file && first_lines.get(&file).is_none_or(|it| *it == next.span);
            let has_lines = record.lines.get(index + 1).is_some_and(starts);
            if has_lines {
                open.push((all.len(), 0.into()));
            }
            lines.push((line, parent, Some(all.len())));
            let text = text_of(db, line.span);
            let operand = text.iter().find(|byte| matches!(byte, b'<' | b'"'));
            let is_relative = operand != Some(&b'<') || is_include_next(text);
            let is_read = has_lines || !line.tokens.is_empty();
            all.push(Inclusion { file, parent, tokens: line.tokens, is_read, is_inlined: false, is_relative });
        }
        Self { all, lines }
    }

    /// Inlines what the inlined headers drag along, and tells whether there was any.
    ///
    /// A header that has moved no longer finds its neighbours, and its `#pragma once` no longer holds off a second
    /// `#include`.
    fn spread(&mut self, db: &dyn Db, once: &FxHashSet<FileId>) -> bool {
        let folder = |file: FileId| -> Option<&Path> { db.file_by_id(file).path(db).parent() };
        let inlined = self.all.iter().filter(|it| it.is_inlined && it.is_read).map(|it| it.file);
        let spent: FxHashSet<_> = inlined.filter(|file| once.contains(file)).collect();
        let mut changed = false;
        for index in 1..self.all.len() {
            let (inclusion, parent) = (&self.all[index], &self.all[self.all[index].parent]);
            let is_lost = parent.is_inlined && inclusion.is_relative && folder(parent.file) != folder(self.all[0].file);
            if inclusion.is_inlined || is_lost || spent.contains(&inclusion.file) {
                for at in [index, inclusion.parent] {
                    changed |= !std::mem::replace(&mut self.all[at].is_inlined, true);
                }
            }
        }
        changed
    }
}

/// The bytes of `span`.
pub(super) fn text_of(db: &dyn Db, span: Span) -> &[u8] {
    let text = db.file_by_id(span.file).text(db).unwrap_or_default();
    text.get(std::ops::Range::<usize>::from(span.range)).unwrap_or_default()
}

pub(super) fn is_include_next(line: &[u8]) -> bool {
    line.get(1..).is_some_and(|rest| rest.trim_ascii_start().starts_with(b"include_next"))
}
