//! The lines of a source file, and how new ones are written there.

use std::ops::Range;

use omp_ir::FileId;

use crate::{Db, SourceForm, Unit};

const FREE_WIDTH: usize = 132;
/// The columns before the statement field of fixed form.
pub(super) const FIXED_MARGIN: usize = 6;

/// A line to write, in no particular source form.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// What it is.
    pub kind: LineKind,
    /// How many levels it is indented by.
    pub depth: usize,
    /// Its text, of any length. A line feed in it asks for a continuation line.
    pub text: Vec<u8>,
}

/// The kinds of [`Line`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineKind {
    /// Code.
    Code {
        /// Its Fortran label.
        label: Option<u32>,
        /// Whether it is Fortran that only an OpenMP compiler reads, after `!$`.
        conditional: bool,
    },
    /// An OpenMP directive, without its sentinel.
    Directive,
    /// A Fortran comment, without its `!`.
    Comment,
    /// Text that starts in the first column and stays as it is.
    Raw,
}

impl Line {
    /// Code with no label.
    pub fn code(text: impl Into<Vec<u8>>) -> Self {
        Self::new(LineKind::Code { label: None, conditional: false }, text)
    }

    /// A line that is not indented.
    pub fn new(kind: LineKind, text: impl Into<Vec<u8>>) -> Self {
        Self { kind, depth: 0, text: text.into() }
    }

    /// Whether it can follow other text on a line.
    pub(super) fn is_plain(&self) -> bool {
        self.kind == LineKind::Code { label: None, conditional: false }
    }
}

/// A file's text with the rules of its lines.
#[derive(Clone, Copy, Debug)]
pub struct Page<'t> {
    /// The text.
    pub text: &'t [u8],
    /// Its source form; `None` for C.
    pub form: Option<SourceForm>,
    /// The last column that code may use.
    pub(super) width: usize,
}

impl<'t> Page<'t> {
    /// `file` as `unit` reads it.
    pub fn of(db: &'t dyn Db, unit: Unit, file: FileId) -> Self {
        let layout = db.host(unit.language(db)).layout(db, unit);
        let width = layout.and_then(|layout| match layout.form {
            SourceForm::Fixed => layout.line_length,
            SourceForm::Free => unit.settings(db).config(db).fortran.free_line_length.or(Some(FREE_WIDTH as u32)),
        });
        let width = width.filter(|&it| it > 0).map_or(usize::MAX / 2, |it| (it as usize).max(32));
        Self { text: db.file_by_id(file).text(db).unwrap_or_default(), form: layout.map(|it| it.form), width }
    }

    /// The line that holds `offset`, without its line end or a byte order mark.
    pub fn line(&self, offset: usize) -> Range<usize> {
        let offset = offset.min(self.text.len());
        let first = if self.text.starts_with(b"\xEF\xBB\xBF") { offset.min(3) } else { 0 };
        let start = memchr::memrchr(b'\n', &self.text[..offset]).map_or(first, |at| at + 1);
        let end = memchr::memchr(b'\n', &self.text[offset..]).map_or(self.text.len(), |at| offset + at);
        start..(end - usize::from(self.text[start..end].ends_with(b"\r"))).max(offset)
    }

    /// The start of the line after the one that holds `offset`, if that one has a line end.
    pub(super) fn next_line(&self, offset: usize) -> Option<usize> {
        Some(offset + memchr::memchr(b'\n', self.text.get(offset..)?)? + 1)
    }

    /// How many bytes of `line` the compiler reads. In fixed form a tab stands for the whole margin.
    pub fn field_length(&self, line: &[u8]) -> usize {
        match self.form {
            Some(SourceForm::Fixed) => line.len().min(fixed_margin(line) + self.width - FIXED_MARGIN),
            _ => line.len(),
        }
    }

    /// Whether the line that holds `offset` starts with Fortran's conditional sentinel.
    pub fn is_conditional(&self, offset: usize) -> bool {
        self.sentinel_length(&self.text[self.line(offset)]).is_some_and(|it| !it.1)
    }

    /// Whether the line that holds `offset` starts with the sentinel of a Fortran directive.
    pub fn is_directive(&self, offset: usize) -> bool {
        self.sentinel_length(&self.text[self.line(offset)]).is_some_and(|it| it.1)
    }

    /// Where the Fortran sentinel of `line` ends, and whether it is a directive's.
    pub(super) fn sentinel_length(&self, line: &[u8]) -> Option<(usize, bool)> {
        let start = if self.form? == SourceForm::Free { line.len() - line.trim_ascii_start().len() } else { 0 };
        let (mark, rest) = line[start..].split_first()?;
        let opens = *mark == b'!' || self.form == Some(SourceForm::Fixed) && matches!(mark, b'c' | b'C' | b'*');
        let rest = rest.strip_prefix(b"$").filter(|_| opens)?;
        match rest.get(..3) {
            Some(word) if word.eq_ignore_ascii_case(b"omp") => Some((start + 5, true)),
            _ => rest.first().filter(|it| matches!(it, b' ' | b'\t' | b'&' | b'0'..=b'9')).map(|_| (start + 2, false)),
        }
    }

    /// The indentation of the code on the line that holds `offset`, past the margin of fixed form.
    pub fn indentation(&self, offset: usize) -> Vec<u8> {
        let line = &self.text[self.line(offset)];
        let blanks = |text: &[u8]| text.len() - text.trim_ascii_start().len();
        match (self.form, self.sentinel_length(line)) {
            (Some(SourceForm::Fixed), Some((_, true))) => Vec::new(),
            (Some(SourceForm::Fixed), _) => vec![b' '; blanks(&line[fixed_margin(line)..])],
            (Some(SourceForm::Free), None) if line.trim_ascii_start().first().is_some_and(u8::is_ascii_digit) => {
                vec![b' '; line.iter().take_while(|it| matches!(it, b' ' | b'0'..=b'9')).count()]
            }
            _ => line[..blanks(line)].to_vec(),
        }
    }

    /// Whether nothing but a conditional sentinel comes before `offset` on its line.
    pub(super) fn starts_line(&self, offset: usize) -> bool {
        let line = self.line(offset);
        let skipped = self.sentinel_length(&self.text[line.clone()]).filter(|it| !it.1).map_or(0, |it| it.0);
        self.text[(line.start + skipped).min(offset)..offset].trim_ascii().is_empty()
    }

    /// What the compiler reads of the line after `offset`.
    pub(super) fn rest(&self, offset: usize) -> &'t [u8] {
        let line = self.line(offset);
        &self.text[offset..(line.start + self.field_length(&self.text[line])).max(offset)]
    }

    /// Whether at most a comment, which ends there, follows `offset` on its line.
    pub(super) fn ends_line(&self, offset: usize) -> bool {
        let rest = self.rest(offset).trim_ascii();
        let closes = memchr::memmem::find(rest, b"*/").is_some_and(|at| at + 2 == rest.len());
        match self.form {
            None => {
                rest.is_empty()
                    || rest.starts_with(b"//") && !rest.ends_with(b"\\")
                    || rest.starts_with(b"/*") && closes
            }
            Some(_) => matches!(rest.strip_prefix(b";").unwrap_or(rest).trim_ascii_start().first(), None | Some(b'!')),
        }
    }

    /// What starts a line of code, or a line that goes on with the code that a break cut off.
    pub(super) fn margin(&self, indentation: &[u8], label: Option<u32>, conditional: bool) -> Vec<u8> {
        let label = label.map(|it| format!("{it} ")).unwrap_or_default();
        match (self.form, conditional) {
            (Some(SourceForm::Fixed), true) => [format!("!${label:>4}").as_bytes(), indentation].concat(),
            (Some(SourceForm::Fixed), false) => [format!("{label:>FIXED_MARGIN$}").as_bytes(), indentation].concat(),
            (Some(SourceForm::Free), true) => [indentation, b"!$ ", label.as_bytes()].concat(),
            _ => [label.as_bytes(), indentation.get(label.len()..).unwrap_or_default()].concat(),
        }
    }

    /// What ends a line that is continued, and what starts the next. `sentinel` is empty for plain code.
    pub(super) fn continuation(&self, indentation: &[u8], sentinel: &[u8]) -> (&'static [u8], Vec<u8>) {
        match self.form {
            None => (if sentinel.is_empty() { b"" } else { b"\\" }, [indentation, b"   "].concat()),
            Some(SourceForm::Fixed) => (b"", [sentinel, &b"     &"[sentinel.len().min(5)..]].concat()),
            Some(SourceForm::Free) if sentinel.len() == 2 => (b"&", [indentation, sentinel, b" &"].concat()),
            Some(SourceForm::Free) if sentinel.is_empty() => (b"&", [indentation, b"  &"].concat()),
            Some(SourceForm::Free) => (b"&", [indentation, sentinel, b"&"].concat()),
        }
    }

    /// The text of `lines`, with line feeds between them. With `conditional`, all their code is.
    pub(super) fn print(&self, lines: &[Line], indentation: &[u8], conditional: bool) -> Vec<u8> {
        let step: &[u8] = if indentation.contains(&b'\t') { b"\t" } else { b"  " };
        let is_fixed = self.form == Some(SourceForm::Fixed);
        let style = lines.iter().any(|line| line.kind == LineKind::Directive).then(|| self.directive_style());
        let printed = lines.iter().map(|line| {
            let indentation = [indentation, &step.repeat(line.depth)].concat();
            let (margin, sentinel, indentation): (_, &[u8], &[u8]) = match (line.kind, style) {
                (LineKind::Directive, Some((sentinel, is_indented))) => {
                    let indentation = if is_indented { &indentation[..] } else { b"" };
                    ([indentation, sentinel, b" "].concat(), sentinel, indentation)
                }
                (LineKind::Code { label, conditional: own }, _) if !line.text.is_empty() => {
                    let sentinel: &[u8] = if own || conditional { b"!$" } else { b"" };
                    (self.margin(&indentation, label, own || conditional), sentinel, &indentation)
                }
                (LineKind::Comment, _) if is_fixed => return [b"!", &line.text[..]].concat(),
                (LineKind::Comment, _) => return [&indentation, &b"!"[..], &line.text].concat(),
                _ => return line.text.clone(),
            };
            let (mark, next) = self.continuation(indentation, sentinel);
            let glue =
                [&b" "[..mark.len()], mark, b"\n", &next, if is_fixed { indentation } else { b"" }, b" "].concat();
            [margin, line.text.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&glue[..])].concat()
        });
        printed.collect::<Vec<_>>().join(&b'\n')
    }

    /// The sentinel that the file's first directive has, and whether that is indented.
    fn directive_style(&self) -> (&'t [u8], bool) {
        let mut lines = self.text.split(|&byte| byte == b'\n');
        if self.form.is_none() {
            let first = lines.find(|line| line.trim_ascii_start().starts_with(b"#pragma omp"));
            return (b"#pragma omp", first.is_some_and(|line| !line.starts_with(b"#")));
        }
        let first = lines.find_map(|line| self.sentinel_length(line).filter(|it| it.1).map(|it| &line[..it.0]));
        first.map_or((b"!$omp", self.form == Some(SourceForm::Free)), |it| (it.trim_ascii_start(), it.len() > 5))
    }

    /// `text` with the file's own line ends.
    pub(super) fn with_line_ends(&self, text: Vec<u8>) -> Vec<u8> {
        if !self.next_line(0).is_some_and(|end| self.text[..end].ends_with(b"\r\n")) {
            return text;
        }
        let mut result = Vec::with_capacity(text.len());
        for byte in text {
            result.extend((byte == b'\n' && result.last() != Some(&b'\r')).then_some(b'\r'));
            result.push(byte);
        }
        result
    }
}

/// Where the statement field of a fixed-form line starts.
pub(super) fn fixed_margin(line: &[u8]) -> usize {
    match line.iter().take(FIXED_MARGIN).position(|&byte| byte == b'\t') {
        Some(tab) => tab + 1 + usize::from(matches!(line.get(tab + 1), Some(b'1'..=b'9'))),
        None => line.len().min(FIXED_MARGIN),
    }
}
