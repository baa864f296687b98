//! The user's files: their lines, which of those can be copied as they stand, and what markers call them.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use omp_ast::{Db, Layout, SourceForm};
use omp_ir::{FileId, Span};
use rustc_hash::FxHashMap;

/// A line of a file, counted from zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub file: FileId,
    pub line: u32,
}

/// Whole lines of a file.
#[derive(Clone, Copy, Debug)]
pub struct Lines {
    pub first: Position,
    pub count: u32,
}

pub struct Files<'a> {
    db: &'a dyn Db,
    pub layout: &'a Layout,
    files: RefCell<FxHashMap<FileId, Rc<File<'a>>>>,
}

pub struct File<'a> {
    pub text: &'a [u8],
    starts: Vec<usize>,
    /// The offsets of conditional sentinels.
    sentinels: Vec<usize>,
    includes: Vec<Span>,
    /// What the preprocessor left alone, if the file went through it.
    untouched: Option<Vec<Range<usize>>>,
    /// From each of these lines on: the number of that line and the quoted name of its file.
    markers: Vec<(u32, u32, Rc<[u8]>)>,
}

impl<'a> Files<'a> {
    pub fn new(db: &'a dyn Db, layout: &'a Layout) -> Self {
        Self { db, layout, files: RefCell::default() }
    }

    pub fn get(&self, id: FileId) -> Rc<File<'a>> {
        self.files.borrow_mut().entry(id).or_insert_with(|| Rc::new(self.read(id))).clone()
    }

    fn read(&self, id: FileId) -> File<'a> {
        let source = self.db.file_by_id(id);
        let text = source.text(self.db).unwrap_or_default();
        let mut starts = vec![if text.starts_with(b"\xef\xbb\xbf") { 3 } else { 0 }];
        starts.extend(memchr::memchr_iter(b'\n', text).map(|end| end + 1).filter(|&start| start < text.len()));
        let sentinels = self.layout.conditional_sentinels.iter().filter(|it| it.file == id);
        let mut sentinels: Vec<usize> = sentinels.map(|it| it.range.start().into()).collect();
        sentinels.sort_unstable();
        let name = quoted(source.path(self.db).as_os_str().as_encoded_bytes());
        let mut includes: Vec<_> = self.layout.includes.iter().map(|it| it.span).filter(|it| it.file == id).collect();
        includes.sort_by_key(|it| it.range.start());
        includes.dedup();
        let mut file =
            File { text, starts, sentinels, includes, untouched: self.untouched(id), markers: vec![(0, 1, name)] };
        file.read_markers();
        // In free form, blanks for a sentinel would split a token that runs on from the line before.
        let runs_on = |&start: &usize| text.get(start + 2).is_some_and(|it| !it.is_ascii_whitespace() && *it != b'&');
        if self.layout.form == SourceForm::Free && file.sentinels.iter().any(runs_on) {
            file.untouched = Some(Vec::new());
        }
        file
    }

    fn untouched(&self, id: FileId) -> Option<Vec<Range<usize>>> {
        let segments = self.layout.preprocessed.as_ref()?.segments.iter().filter(|it| it.source.file == id);
        let (expanded, mut copied): (Vec<_>, Vec<_>) = segments.copied().partition(|it| it.expanded);
        copied.sort_by_key(|it| it.source.range.start());
        let mut runs: Vec<Range<usize>> = Vec::new();
        for range in copied.iter().map(|it| Range::<usize>::from(it.source.range)) {
            match runs.last_mut().filter(|last| last.end == range.start) {
                Some(last) => last.end = range.end,
                None => runs.push(range),
            }
        }
        // A header that is read twice may be read differently, so none of it is copied.
        if runs.windows(2).any(|pair| pair[0].end > pair[1].start) {
            return Some(Vec::new());
        }
        (!runs.is_empty() || !expanded.is_empty()).then_some(runs)
    }

    /// The line on which `span` starts.
    pub fn position(&self, span: Span) -> Position {
        Position { file: span.file, line: self.get(span.file).line_of(span.range.start().into()) }
    }

    /// The lines of `span`, if they hold nothing else but a comment and need no preprocessor.
    pub fn whole_lines(&self, span: Span) -> Option<Lines> {
        let file = self.get(span.file);
        let range: Range<usize> = span.range.into();
        let (first, last) = (file.line_of(range.start), file.line_of(range.end.checked_sub(1)?));
        let line = file.line(last);
        let read_end = self.layout.line_length.map_or(line.end, |length| line.end.min(line.start + length as usize));
        let after = file.text.get(range.end..read_end.max(range.end))?.trim_ascii_start();
        let is_whole = self.starts_line(span) && after.first().is_none_or(|&byte| byte == b'!');
        (is_whole && file.is_untouched(file.line(first).start..line.end))
            .then_some(Lines { first: Position { file: span.file, line: first }, count: last - first + 1 })
    }

    fn starts_line(&self, span: Span) -> bool {
        let file = self.get(span.file);
        let start: usize = span.range.start().into();
        let line = file.line(file.line_of(start)).start;
        let blank = |(offset, byte): (usize, &u8)| {
            byte.is_ascii_whitespace()
                || file.in_sentinel(offset)
                || (self.layout.form == SourceForm::Fixed && offset == line + 5 && *byte == b'0')
        };
        (line..).zip(file.text.get(line..start).unwrap_or_default()).all(blank)
    }

    /// The comment lines and blank lines just above the line that `span` starts.
    pub fn comments_before(&self, span: Span) -> Option<Lines> {
        self.starts_line(span).then(|| self.comments_above(self.position(span)))?
    }

    /// The comment lines and blank lines that end a file.
    pub fn last_comments(&self, file: FileId) -> Option<Lines> {
        self.comments_above(Position { file, line: self.get(file).starts.len() as u32 })
    }

    fn comments_above(&self, below: Position) -> Option<Lines> {
        let file = self.get(below.file);
        let is_comment = |&line: &u32| {
            let range = file.line(line);
            self.is_comment(&file, range.clone()) && file.is_untouched(range)
        };
        let count = (0..below.line).rev().take_while(is_comment).count() as u32;
        (count > 0).then(|| Lines { first: Position { file: below.file, line: below.line - count }, count })
    }

    fn is_comment(&self, file: &File, line: Range<usize>) -> bool {
        let text = &file.text[line.clone()];
        let code = text.trim_ascii_start();
        let column = text.len() - code.len();
        let marked = match (self.layout.form, code.first()) {
            (_, None) => return true,
            (SourceForm::Fixed, Some(b'c' | b'C' | b'*')) => column == 0,
            (SourceForm::Fixed, Some(b'!')) => column != 5,
            (SourceForm::Free, Some(b'!')) => true,
            _ => false,
        };
        let is_directive = code.get(1..5).is_some_and(|it| it.eq_ignore_ascii_case(b"$omp"));
        marked && !is_directive && !file.in_sentinel(line.start + column)
    }

    /// The `include` lines within `gap` with the comments above them, if only those bring anything in.
    pub fn include_lines(&self, gap: Span) -> Option<Vec<Lines>> {
        let file = self.get(gap.file);
        let range: Range<usize> = gap.range.into();
        let from = file.includes.partition_point(|it| usize::from(it.range.start()) < range.start);
        let mut lines = Vec::new();
        for &span in file.includes[from..].iter().take_while(|it| gap.range.contains_range(it.range)) {
            lines.extend(self.comments_before(span).into_iter().chain([self.whole_lines(span)?]));
        }
        (!lines.is_empty() && file.is_untouched(range)).then_some(lines)
    }

    /// The number of blanks that the line of `span` starts with, beyond those that the form asks for.
    pub fn indentation(&self, span: Span) -> usize {
        let file = self.get(span.file);
        let line = &file.text[file.line(file.line_of(span.range.start().into()))];
        let margin = if self.layout.form == SourceForm::Fixed { 6 } else { 0 };
        line.iter().skip(margin).take_while(|&&byte| byte == b' ').count()
    }
}

impl File<'_> {
    fn line_of(&self, offset: usize) -> u32 {
        self.starts.partition_point(|&start| start <= offset).saturating_sub(1) as u32
    }

    /// The bytes of a line, without its line end.
    pub fn line(&self, line: u32) -> Range<usize> {
        let start = self.starts.get(line as usize).copied().unwrap_or(self.text.len());
        let whole = &self.text[start..self.starts.get(line as usize + 1).copied().unwrap_or(self.text.len())];
        let whole = whole.strip_suffix(b"\n").unwrap_or(whole);
        start..start + whole.strip_suffix(b"\r").unwrap_or(whole).len()
    }

    fn in_sentinel(&self, offset: usize) -> bool {
        let after = self.sentinels.partition_point(|&start| start <= offset);
        after > 0 && offset < self.sentinels[after - 1] + 2
    }

    pub fn has_sentinels(&self) -> bool {
        !self.sentinels.is_empty()
    }

    pub fn is_untouched(&self, range: Range<usize>) -> bool {
        self.untouched.as_ref().is_none_or(|runs| {
            let after = runs.partition_point(|run| run.start <= range.start);
            after > 0 && range.end <= runs[after - 1].end
        })
    }

    /// Appends `range` with its conditional sentinels blanked.
    pub fn copy(&self, range: Range<usize>, out: &mut Vec<u8>) {
        let base = out.len();
        out.extend_from_slice(&self.text[range.clone()]);
        let first = self.sentinels.partition_point(|&start| start < range.start);
        for &start in self.sentinels[first..].iter().take_while(|&&start| start + 2 <= range.end) {
            out[base + start - range.start..][..2].fill(b' ');
        }
    }

    /// Follows the `# 12 "name"` lines of a file that another preprocessor wrote.
    fn read_markers(&mut self) {
        for line in 0..self.starts.len() as u32 {
            let Some(rest) = self.text[self.line(line)].strip_prefix(b"#") else { continue };
            let rest = rest.trim_ascii_start();
            let rest = rest.strip_prefix(b"line").unwrap_or(rest).trim_ascii_start();
            let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
            let Ok(number) = String::from_utf8_lossy(&rest[..digits]).parse() else { continue };
            let quotes = memchr::memchr(b'"', rest).zip(memchr::memrchr(b'"', rest));
            let name = quotes.map(|(open, close)| rest[open..=close].into());
            let name = name.or_else(|| self.markers.last().map(|last| last.2.clone())).unwrap_or_default();
            self.markers.push((line + 1, number, name));
        }
    }

    /// The number and the quoted file name by which users know a line.
    pub fn presumed(&self, line: u32) -> (u32, Rc<[u8]>) {
        let (from, number, name) = &self.markers[self.markers.partition_point(|it| it.0 <= line) - 1];
        (number.saturating_add(line - from), name.clone())
    }
}

fn quoted(path: &[u8]) -> Rc<[u8]> {
    let mut text = vec![b'"'];
    for &byte in path {
        match byte {
            b'"' | b'\\' => text.extend([b'\\', byte]),
            b'\n' | b'\r' => text.push(b' '),
            _ => text.push(byte),
        }
    }
    text.push(b'"');
    text.into()
}
