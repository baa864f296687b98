//! Output lines, and their layout in either source form with line markers.

use std::rc::Rc;

use omp_ast::SourceForm;

use super::files::{Files, Lines, Position};

/// What markers call the lines that stand for none of the user's.
const GENERATED: &[u8] = b"\"<ompkit>\"";
const FREE_WIDTH: usize = 132;
const MAX_INDENT: usize = 32;

/// A piece of output.
#[derive(Clone, Debug)]
pub enum Line {
    /// The user's lines as they stand.
    Copy(Lines),
    /// A statement of any length. Each character of its text stands for one byte.
    Statement { origin: Origin, indent: usize, label: Option<u32>, text: String },
    /// A comment or a hint to the host compiler, which starts with `!`.
    Comment { indent: usize, text: String },
}

/// The line that errors and debuggers give for a statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    User(Position),
    Generated,
    /// Any will do, since the statement has no code.
    Any,
}

impl Line {
    /// A generated statement that has no code.
    pub fn plain(indent: usize, text: impl Into<String>) -> Self {
        Self::Statement { origin: Origin::Any, indent, label: None, text: text.into() }
    }

    /// The statements of a template, one a line, which belong to none of the user's.
    pub fn template(indent: usize, text: &str) -> impl Iterator<Item = Self> {
        text.lines().filter(|line| !line.trim().is_empty()).map(move |line| {
            let text = line.trim_start();
            let indent = indent + line.len() - text.len();
            Self::Statement { origin: Origin::Generated, indent, label: None, text: text.into() }
        })
    }
}

/// Bytes as the characters of the same numbers, which [`render`] turns back.
pub fn characters(bytes: &[u8]) -> impl Iterator<Item = char> {
    bytes.iter().map(|&byte| char::from(byte))
}

/// The text of `lines`. `free_width` is the user's limit on free-form lines.
pub fn render(files: &Files, lines: &[Line], free_width: Option<u32>) -> Vec<u8> {
    let width = match files.layout.form {
        SourceForm::Fixed => files.layout.line_length.map_or(usize::MAX, |it| it as usize),
        SourceForm::Free => free_width.filter(|&it| it > 0).map_or(FREE_WIDTH, |it| FREE_WIDTH.min(it as usize)),
    };
    let mut page = Page { files, width: width.max(16), out: Vec::new(), number: 0, name: Rc::default() };
    for line in lines {
        match line {
            Line::Copy(lines) => page.copy(*lines),
            Line::Statement { origin, indent, label, text } => {
                page.mark(*origin);
                let text: Vec<u8> = text.chars().map(|it| it as u8).collect();
                page.statement(MAX_INDENT.min(*indent).min(page.width / 4), *label, &text);
            }
            Line::Comment { indent, text } => {
                let indent = if files.layout.form == SourceForm::Fixed { 0 } else { MAX_INDENT.min(*indent) };
                page.out.extend(std::iter::repeat_n(b' ', indent).chain(text.chars().map(|it| it as u8)));
                page.end_line();
            }
        }
    }
    page.out
}

struct Page<'a, 'f> {
    files: &'a Files<'f>,
    width: usize,
    out: Vec<u8>,
    /// What the host compiler takes the next line to be.
    number: u32,
    name: Rc<[u8]>,
}

impl Page<'_, '_> {
    fn end_line(&mut self) {
        self.out.push(b'\n');
        self.number = self.number.saturating_add(1);
    }

    fn mark(&mut self, origin: Origin) {
        let (number, name) = match origin {
            Origin::User(position) => self.files.get(position.file).presumed(position.line),
            Origin::Generated if *self.name != *GENERATED => (1, GENERATED.into()),
            Origin::Generated | Origin::Any => return,
        };
        if (number, &name) != (self.number, &self.name) {
            self.out.extend_from_slice(format!("# {number} ").as_bytes());
            self.out.extend_from_slice(&name);
            self.out.push(b'\n');
            (self.number, self.name) = (number, name);
        }
    }

    fn copy(&mut self, lines: Lines) {
        let file = self.files.get(lines.first.file);
        self.mark(Origin::User(lines.first));
        for line in lines.first.line..lines.first.line + lines.count {
            let range = file.line(line);
            let is_marker = file.text[range.clone()].starts_with(b"#");
            file.copy(range, &mut self.out);
            self.end_line();
            if is_marker {
                self.name = Rc::default();
            }
        }
    }

    fn statement(&mut self, indent: usize, label: Option<u32>, mut text: &[u8]) {
        let is_fixed = self.files.layout.form == SourceForm::Fixed;
        let label = label.map(|it| format!("{it} ")).unwrap_or_default();
        let mut margin = if is_fixed { format!("{label:>6}{:indent$}", "") } else { format!("{label:indent$}") };
        let mut literal = false;
        loop {
            self.out.extend_from_slice(margin.as_bytes());
            let room = self.width - margin.len();
            if text.len() <= room {
                self.out.extend_from_slice(text);
                return self.end_line();
            }
            let (line, rest) = text.split_at(break_point(text, room - usize::from(!is_fixed), &mut literal));
            self.out.extend_from_slice(line);
            self.out.extend((!is_fixed).then_some(b'&'));
            self.end_line();
            margin = if is_fixed { "     &".into() } else { format!("{:indent$}  &", "") };
            text = rest;
        }
    }
}

/// Where to end a line that has `room`: after a blank, unless a literal may have begun.
///
/// From then on lines are filled, because fixed form would pad a literal that a short line cuts.
fn break_point(text: &[u8], room: usize, literal: &mut bool) -> usize {
    let line = &text[..room];
    let is_hollerith = |pair: &[u8]| pair[0].is_ascii_digit() && pair[1].eq_ignore_ascii_case(&b'h');
    *literal |= line.iter().any(|byte| matches!(byte, b'\'' | b'"')) || text[..=room].windows(2).any(is_hollerith);
    let blank = memchr::memrchr(b' ', line).filter(|&at| !*literal && at > room / 2);
    blank.map_or(room, |at| at + 1)
}
