//! Output text that knows which source line it is on, and which macros are in force.

use std::ops::Range;

use memchr::{memchr_iter, memrchr};
use omp_ir::Name;
use rustc_hash::FxHashSet;

use super::document::{Document, Location};

/// A gap of up to this many lines is filled with blank ones instead of a `#line`.
const BLANK_LINES: u32 = 2;
/// Copied text that starts later than this column does not keep its column.
const WIDEST_MARGIN: usize = 100;

/// The text of a file or of one function.
pub(super) struct Writer<'a> {
    pub document: &'a Document<'a>,
    /// Names that may be macros, although generated text means them as they are.
    pub hazards: &'a FxHashSet<Name>,
    /// The lines of the current function that change a macro.
    macro_lines: &'a [(Range<usize>, Name)],
    /// How many of them have taken effect, now and at the start of this text.
    applied: usize,
    applied_at_start: Option<usize>,
    text: Vec<u8>,
    /// What the host compiler takes the current line for.
    location: Option<Location>,
}

impl<'a> Writer<'a> {
    pub fn new(document: &'a Document<'a>, hazards: &'a FxHashSet<Name>) -> Self {
        Self {
            document,
            hazards,
            macro_lines: &[],
            applied: 0,
            applied_at_start: None,
            text: Vec::new(),
            location: None,
        }
    }

    /// A writer for text that is appended later, after a line of `file`.
    pub fn fork(&self, file: Option<Name>) -> Self {
        let location = file.map(|file| Location { file, line: u32::MAX });
        Self { macro_lines: self.macro_lines, location, ..Self::new(self.document, self.hazards) }
    }

    pub fn append(&mut self, other: Self) {
        if other.text.is_empty() {
            return;
        }
        if let Some(applied) = other.applied_at_start {
            self.apply_macro_lines(applied);
            self.applied = other.applied;
        }
        self.end_line();
        self.text.extend(other.text);
        self.location = other.location;
    }

    /// Appends text that leaves the macros as it should by itself.
    pub fn append_function(&mut self, other: Self) {
        self.append(Self { applied_at_start: None, ..other });
    }

    pub fn finish(self) -> Vec<u8> {
        self.text
    }

    /// Writes a generated line. One that makes code needs a location, or a debugger would take it for the user's next.
    pub fn line(&mut self, location: Option<Location>, indent: &str, text: &str) {
        self.end_line();
        self.protect(text, |this| {
            if let Some(location) = location {
                this.move_to(location);
            }
            this.write(indent.as_bytes());
            this.write(text.as_bytes());
            this.write(b"\n");
        });
    }

    /// Writes tokens in the place of the text at `offset`.
    pub fn tokens(&mut self, offset: usize, text: &str) {
        self.protect(text, |this| {
            this.resume(offset);
            if this.text.last().is_some_and(|last| !b" \t\n([".contains(last)) {
                this.write(b" ");
            }
            this.write(text.as_bytes());
        });
    }

    /// Copies text of the document, without the conditionals that are dissolved.
    pub fn copy(&mut self, Range { mut start, end }: Range<usize>) {
        let document = self.document;
        while start < end {
            let cut = document.conditionals.next_cut(start);
            if let Some(cut) = cut.filter(|cut| cut.start <= start) {
                start = cut.end;
                continue;
            }
            let jump = document.jumps.get(document.jumps.partition_point(|jump| jump.0 <= start));
            let stop = end.min(cut.map_or(end, |cut| cut.start)).min(jump.map_or(end, |jump| jump.0));
            self.copy_lines(start..stop);
            start = stop;
        }
    }

    fn copy_lines(&mut self, Range { mut start, end }: Range<usize>) {
        let text = &self.document.text[start..end];
        if self.location != Some(self.document.location(start)) || self.is_line_blank() && start > 0 {
            let blanks = text.len() - text.trim_ascii_start().len();
            if blanks == text.len() {
                return;
            }
            start += memrchr(b'\n', &text[..blanks]).map_or(0, |at| at + 1);
        }
        self.resume(start);
        self.write(&self.document.text[start..end]);
        self.applied = self.macro_lines_before(end);
    }

    /// Goes on as if the document had been copied up to `offset`.
    pub fn resume(&mut self, offset: usize) {
        self.apply_macro_lines(self.macro_lines_before(offset));
        self.move_to(self.document.location(offset));
        let before = self.document.line_before(offset);
        if self.text.last().is_none_or(|&last| last == b'\n') && before.len() <= WIDEST_MARGIN {
            self.text.extend(before.iter().map(|&byte| if byte == b'\t' { byte } else { b' ' }));
        }
    }

    /// Goes on at `offset`, which lies inside a line, on a line of its own.
    pub fn resume_indented(&mut self, offset: usize, indent: &str) {
        self.apply_macro_lines_before(offset);
        self.move_to(self.document.location(offset));
        self.write(indent.as_bytes());
    }

    pub fn write(&mut self, text: &[u8]) {
        if let Some(location) = &mut self.location {
            location.line = location.line.saturating_add(memchr_iter(b'\n', text).count() as u32);
        }
        self.text.extend_from_slice(text);
    }

    pub fn is_line_blank(&self) -> bool {
        self.text.iter().rfind(|byte| !matches!(byte, b' ' | b'\t')).is_none_or(|&last| last == b'\n')
    }

    fn end_line(&mut self) {
        while matches!(self.text.last(), Some(b' ' | b'\t')) {
            self.text.pop();
        }
        if !self.is_line_blank() {
            self.write(b"\n");
        }
    }

    fn move_to(&mut self, target: Location) {
        if self.location == Some(target) {
            return;
        }
        self.end_line();
        match self.location.filter(|it| it.file == target.file) {
            Some(current) if target.line.checked_sub(current.line).is_some_and(|gap| gap <= BLANK_LINES) => {
                self.text.extend((current.line..target.line).map(|_| b'\n'));
            }
            Some(_) => self.text.extend(format!("#line {}\n", target.line.max(1)).bytes()),
            None => {
                self.text.extend(format!("#line {} ", target.line.max(1)).bytes());
                self.text.extend(target.file.as_bytes().iter().chain(b"\n"));
            }
        }
        self.location = Some(target);
    }

    fn directive(&mut self, text: &[u8]) {
        self.end_line();
        self.write(text);
        self.write(b"\n");
    }

    fn macro_pragma(&mut self, pragma: &str, name: Name) {
        self.directive(format!("#pragma {pragma}_macro(\"{name}\")").as_bytes());
    }

    /// Runs `write` with the macros suspended that `text` happens to name.
    fn protect(&mut self, text: &str, write: impl FnOnce(&mut Self)) {
        if self.hazards.is_empty() || text.starts_with("/*") {
            return write(self);
        }
        let words = text.split(|it: char| it.is_ascii() && !it.is_ascii_alphanumeric() && it != '_' && it != '$');
        let mut names: Vec<_> = words.map(Name::new).filter(|name| self.hazards.contains(name)).collect();
        names.sort();
        names.dedup();
        for &name in &names {
            self.macro_pragma("push", name);
            self.directive(format!("#undef {name}").as_bytes());
        }
        write(self);
        names.iter().for_each(|&name| self.macro_pragma("pop", name));
    }

    /// Starts a function whose code may be written in any order, by saving the macros that its `bytes` change.
    pub fn save_macros(&mut self, bytes: Range<usize>) {
        let lines = &self.document.macro_lines;
        let before = |offset| lines.partition_point(|line| line.0.end <= offset);
        self.macro_lines = &lines[before(bytes.start)..before(bytes.end.max(bytes.start))];
        (self.applied, self.applied_at_start) = (0, Some(0));
        self.changed_macros().into_iter().for_each(|name| self.macro_pragma("push", name));
    }

    /// Ends that function, and leaves the macros as its last line does.
    pub fn release_macros(&mut self) {
        self.restore_macros();
        self.apply_macro_lines(self.macro_lines.len());
        (self.macro_lines, self.applied) = (&[], 0);
    }

    pub fn changes_macros(&self) -> bool {
        !self.macro_lines.is_empty()
    }

    fn restore_macros(&mut self) {
        // Running to the end first balances the user's own `push_macro` lines.
        self.apply_macro_lines(self.macro_lines.len());
        self.changed_macros().into_iter().for_each(|name| self.macro_pragma("pop", name));
        self.applied = 0;
    }

    pub fn apply_macro_lines_before(&mut self, offset: usize) {
        self.apply_macro_lines(self.macro_lines_before(offset));
    }

    fn apply_macro_lines(&mut self, count: usize) {
        if self.applied_at_start.is_none() {
            (self.applied, self.applied_at_start) = (count, Some(count));
        }
        if count < self.applied {
            self.restore_macros();
            self.changed_macros().into_iter().for_each(|name| self.macro_pragma("push", name));
        }
        for (bytes, _) in &self.macro_lines[self.applied..count] {
            self.directive(&self.document.text[bytes.clone()]);
        }
        self.applied = count;
    }

    fn macro_lines_before(&self, offset: usize) -> usize {
        self.macro_lines.partition_point(|line| line.0.end <= offset)
    }

    fn changed_macros(&self) -> Vec<Name> {
        let mut seen = FxHashSet::default();
        self.macro_lines.iter().map(|line| line.1).filter(|&name| seen.insert(name)).collect()
    }
}
