//! Edits that are placed by tokens.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use omp_ir::{Edit, FileId, Span, TextRange, TokenKind, TokenRange};

use super::{Line, LineKind, Page, SpliceError, Splicer};
use crate::{Db, Item};

/// Why a question has no answer or a change cannot be made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// What sort of reason it is.
    pub cause: Cause,
    /// The code that stands in the way.
    pub span: Span,
    /// What is wrong with it, in lower case and with no full stop.
    pub reason: String,
}

/// The sorts of [`Refusal`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// Two edits change the same text.
    Overlap,
    /// The code comes from a macro's body, or from more than one file.
    Macro,
    /// The result would have an error.
    Invalid,
    /// The code lacks the form that is needed, or the change could alter what it does.
    Unsuitable,
}

/// Where to insert.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// Before the code.
    Before,
    /// After it.
    After,
}

/// The changes to one file, in order and apart from each other.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileEdits {
    /// The file.
    pub file: FileId,
    /// The bytes to replace, each with what to put there.
    pub edits: Vec<(TextRange, Vec<u8>)>,
}

/// Changes to any number of files. New text may be of any length, and has line feeds for line ends.
pub struct Edits<'db> {
    pub(super) db: &'db dyn Db,
    files: BTreeMap<FileId, Draft<'db>>,
}

struct Draft<'db> {
    page: Page<'db>,
    splicer: Splicer,
    /// Each insertion, with the unit that it was first made through.
    insertions: rustc_hash::FxHashMap<(usize, Vec<u8>), crate::Unit>,
}

impl<'db> Edits<'db> {
    /// No changes yet.
    pub fn new(db: &'db dyn Db) -> Self {
        Self { db, files: BTreeMap::new() }
    }

    /// Puts `text`, which has no line end, in the place of the tokens of `range`.
    pub fn replace(&mut self, item: Item<'db>, range: TokenRange, text: impl Into<Vec<u8>>) -> Result<(), Refusal> {
        let span = written_span(self.db, item, range)?;
        self.splice(item, span.file, span.range.into(), text.into());
        Ok(())
    }

    /// Puts `lines` in the place of the statements or directives of `range`.
    pub fn replace_lines(&mut self, item: Item<'db>, range: TokenRange, lines: &[Line]) -> Result<(), Refusal> {
        let spot = self.spot(item, range)?;
        let (page, Range { mut start, mut end }) = (spot.page, spot.bytes.clone());
        let mut text = spot.print_at(start, lines);
        let comment: &[u8] = if page.form.is_some() { b"!" } else { b"//" };
        let ends_open =
            |it: &Line| !matches!(it.kind, LineKind::Code { .. }) || memchr::memmem::find(&it.text, comment).is_some();
        if page.starts_line(start) {
            start = page.line(start).start;
            if lines.is_empty() && page.rest(end).trim_ascii().is_empty() {
                end = page.next_line(end).unwrap_or(page.text.len());
            } else if lines.is_empty() {
                (text, end) = (spot.margin(), spot.after_separator(end));
            }
        }
        if lines.last().is_some_and(ends_open) && !page.ends_line(end) {
            (text, end) = ([text, b"\n".to_vec(), spot.margin()].concat(), spot.after_separator(end));
        }
        self.splice(item, spot.file, start..end, text);
        Ok(())
    }

    /// Puts `lines` beside the statements or directives of `range`.
    pub fn insert_lines(
        &mut self,
        item: Item<'db>,
        side: Side,
        range: TokenRange,
        lines: &[Line],
    ) -> Result<(), Refusal> {
        let spot = self.spot(item, range)?;
        let (page, Range { start, end }) = (spot.page, spot.bytes.clone());
        let printed = || page.print(lines, &spot.indentation, spot.conditional);
        let (at, pieces) = match (side, page.next_line(end)) {
            _ if lines.is_empty() => return Ok(()),
            (Side::Before, _) if page.starts_line(start) => (page.line(start).start, vec![printed(), Vec::new()]),
            (Side::Before, _) => (start, vec![spot.print_at(start, lines), spot.margin()]),
            (Side::After, Some(next)) if page.ends_line(end) => (next, vec![printed(), Vec::new()]),
            (Side::After, None) if page.ends_line(end) => (page.text.len(), vec![Vec::new(), printed()]),
            (Side::After, _) => (spot.after_separator(end), vec![Vec::new(), printed(), spot.margin()]),
        };
        self.splice(item, spot.file, at..at, pieces.join(&b'\n'));
        Ok(())
    }

    /// The changes by file, with long lines continued and with each file's own line ends.
    pub fn finish(self) -> Result<Vec<FileEdits>, Refusal> {
        let files = self.files.into_iter().map(|(file, draft)| match draft.splicer.into_edits() {
            Ok(edits) => Ok(FileEdits { file, edits: draft.page.fit(edits) }),
            Err(SpliceError::Overlap(_, range) | SpliceError::OutOfBounds(range)) => {
                Err(Refusal::new(Cause::Overlap, Span { file, range }, "two edits change this text"))
            }
        });
        files.collect()
    }

    /// The changes as those of a [`Fix`](omp_ir::Fix).
    pub fn into_fix_edits(self) -> Result<Vec<Edit<Span>>, Refusal> {
        let edits = self.finish()?.into_iter().flat_map(|FileEdits { file, edits }| {
            edits.into_iter().map(move |(range, text)| {
                let location = Span { file, range };
                let refusal = |_| Refusal::new(Cause::Unsuitable, location, "the text to move is not UTF-8");
                Ok(Edit { location, text: String::from_utf8(text).map_err(refusal)? })
            })
        });
        edits.collect()
    }

    pub(super) fn splice(&mut self, item: Item<'db>, file: FileId, bytes: Range<usize>, text: Vec<u8>) {
        let (db, unit) = (self.db, item.unit(self.db));
        let draft =
            || Draft { page: Page::of(db, unit, file), splicer: Splicer::default(), insertions: Default::default() };
        let draft = self.files.entry(file).or_insert_with(draft);
        // A header is edited once, however many units ask for it.
        if !bytes.is_empty() || *draft.insertions.entry((bytes.start, text.clone())).or_insert(unit) == unit {
            draft.splicer.replace(Span::new(file, bytes.start as u32, bytes.end as u32).range, text);
        }
    }

    fn spot(&self, item: Item<'db>, range: TokenRange) -> Result<Spot<'db>, Refusal> {
        let Span { file, range: bytes } = written_span(self.db, item, range)?;
        let (page, origins) = (Page::of(self.db, item.unit(self.db), file), item.origins(self.db));
        if origins.expansion(range.start).is_some_and(|it| !range.contains_range(it.tokens)) {
            let reason = "lines cannot be put into a macro's argument";
            return Err(Refusal::new(Cause::Macro, Span { file, range: bytes }, reason));
        }
        // Directives are often not indented like the code that they apply to.
        let mut in_directive = false;
        let code = (range.start..).zip(item.tokens(self.db).iter().skip(range.start as usize)).find(|(_, token)| {
            let was_inside = in_directive || token.kind == TokenKind::PragmaStart;
            in_directive = was_inside && token.kind != TokenKind::PragmaEnd;
            !was_inside
        });
        let is_indented = !page.indentation(bytes.start().into()).is_empty();
        let code = code.filter(|it| range.contains(it.0) || !is_indented);
        let code = code.map(|it| origins.span(TokenRange::at(it.0))).filter(|span| span.file == file);
        let indentation = page.indentation(code.map_or(bytes, |it| it.range).start().into());
        Ok(Spot {
            file,
            page,
            bytes: bytes.into(),
            indentation,
            conditional: page.is_conditional(bytes.start().into()),
        })
    }
}

/// Whole statements or directives in a file.
struct Spot<'t> {
    file: FileId,
    page: Page<'t>,
    bytes: Range<usize>,
    indentation: Vec<u8>,
    conditional: bool,
}

impl Spot<'_> {
    fn margin(&self) -> Vec<u8> {
        self.page.margin(&self.indentation, None, self.conditional)
    }

    /// `lines` as they are written from the start of the line of `offset`, or else from there, after other code.
    fn print_at(&self, offset: usize, lines: &[Line]) -> Vec<u8> {
        let print = |lines| self.page.print(lines, &self.indentation, self.conditional);
        match lines {
            _ if self.page.starts_line(offset) => print(lines),
            [] => Vec::new(),
            [only] if only.is_plain() && !only.text.contains(&b'\n') => only.text.clone(),
            [first, ..] if first.is_plain() => print(lines)[self.margin().len()..].trim_ascii_start().to_vec(),
            // A label before it needs a statement.
            _ => [if self.page.form.is_some() { &b"continue\n"[..] } else { b"\n" }, &print(lines)].concat(),
        }
    }

    /// The offset past the blanks at `offset`, and in Fortran past a `;`.
    fn after_separator(&self, offset: usize) -> usize {
        let skipped = |byte: &&u8| matches!(byte, b' ' | b'\t') || **byte == b';' && self.page.form.is_some();
        offset + self.page.rest(offset).iter().take_while(skipped).count()
    }
}

/// The text that yields the tokens of `range` and no others. It may be a macro's argument, or take invocations whole.
pub fn written_span(db: &dyn Db, item: Item<'_>, range: TokenRange) -> Result<Span, Refusal> {
    let origins = item.origins(db);
    let refuse = |reason| Err(Refusal::new(Cause::Macro, origins.span(range), reason));
    let last = range.end.saturating_sub(1);
    let edge = |token: u32| match origins.expansion(token) {
        Some(it) => range.contains_range(it.tokens).then_some(it.call),
        None => origins.spans.get(token as usize).copied(),
    };
    match (edge(range.start), edge(last), origins.expansion(range.start)) {
        _ if range.is_empty() => Ok(origins.span(range)),
        (Some(first), Some(last), _) if first.file == last.file => Ok(first.cover(last)),
        (Some(_), Some(_), _) => refuse("this code starts in one file and ends in another"),
        (_, _, Some(it))
            if it.tokens.contains_range(range) && (range.start..range.end).all(|it| origins.is_spelled(it)) =>
        {
            let text = db.file_by_id(it.call.file).text(db).unwrap_or_default();
            let is_run = origins.spans[range.indices()].windows(2).all(|pair| {
                let gap = text.get(pair[0].range.end().into()..pair[1].range.start().into());
                gap.is_some_and(|gap| gap.trim_ascii().is_empty())
            });
            match is_run && !it.quotes_arguments {
                true => Ok(origins.span(range)),
                false => refuse("the macro quotes, pastes or rearranges this argument"),
            }
        }
        _ => refuse("this code comes from a macro's body"),
    }
}

impl Refusal {
    /// A refusal about `span`.
    pub fn new(cause: Cause, span: Span, reason: impl Into<String>) -> Self {
        Self { cause, span, reason: reason.into() }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.reason)
    }
}

impl std::error::Error for Refusal {}
