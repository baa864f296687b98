//! Between byte offsets and the protocol's positions.

use std::sync::Arc;

use gen_lsp_types::{Position, Range};
use ompkit::ir::TextRange;

/// What a position's `character` counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    Utf8,
    Utf16,
    Utf32,
}

impl Encoding {
    pub fn named(name: &str) -> Option<Self> {
        [Self::Utf8, Self::Utf16, Self::Utf32].into_iter().find(|it| it.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Utf8 => "utf-8",
            Self::Utf16 => "utf-16",
            Self::Utf32 => "utf-32",
        }
    }

    /// The bytes and the units of each character. An editor shows a byte that is not UTF-8 as a Latin-1 character.
    fn widths(self, text: &[u8]) -> impl Iterator<Item = (usize, u32)> {
        let units = move |character: char| match self {
            Self::Utf8 => character.len_utf8() as u32,
            Self::Utf16 => character.len_utf16() as u32,
            Self::Utf32 => 1,
        };
        text.utf8_chunks().flat_map(move |chunk| {
            let valid = chunk.valid().chars().map(move |it| (it.len_utf8(), units(it)));
            valid.chain(chunk.invalid().iter().map(move |&byte| (1, units(byte.into()))))
        })
    }
}

/// A text with the starts of its lines, which end at `\n`, `\r\n` or `\r`.
pub(crate) struct Lines {
    pub text: Arc<[u8]>,
    starts: Vec<u32>,
    encoding: Encoding,
}

impl Lines {
    pub fn new(text: Arc<[u8]>, encoding: Encoding) -> Self {
        Self { starts: [0].into_iter().chain(starts(&text, 0..text.len())).collect(), text, encoding }
    }

    /// The lines of a file on disk, whose byte order mark an editor does not show.
    pub fn stored(text: &[u8], encoding: Encoding) -> Self {
        let mut lines = Self::new(text.into(), encoding);
        lines.starts[0] = (text.len() - text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).len()) as u32;
        lines
    }

    pub fn replace(&mut self, range: Range, new: &str) {
        let range = self.bytes(range);
        let (start, end) = (usize::from(range.start()), usize::from(range.end()));
        self.text = [&self.text[..start], new.as_bytes(), &self.text[end..]].concat().into();
        // The byte before is read again, since the edit may join a `\r` to a `\n`.
        let from = start.saturating_sub(1);
        let after = |offset: usize| self.starts.partition_point(|&it| it as usize <= offset);
        let replaced = after(from)..after(end);
        let growth = (new.len() as u32).wrapping_sub(range.len().into());
        self.starts[replaced.end..].iter_mut().for_each(|it| *it = it.wrapping_add(growth));
        self.starts.splice(replaced, starts(&self.text, from..start + new.len()));
    }

    /// A position past the end of its line stands for that end, as the protocol says.
    pub fn offset(&self, position: Position) -> u32 {
        let Some(&start) = self.starts.get(position.line as usize) else { return self.text.len() as u32 };
        let rest = &self.text[start as usize..];
        let line = &rest[..memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())];
        let mut left = position.character;
        let passed = self.encoding.widths(line).map_while(|(bytes, units)| {
            left = left.checked_sub(units)?;
            Some(bytes as u32)
        });
        start + passed.sum::<u32>()
    }

    pub fn position(&self, offset: u32) -> Position {
        let line = self.starts.partition_point(|&start| start <= offset).saturating_sub(1);
        let before =
            self.text.get(self.starts[line] as usize..self.text.len().min(offset as usize)).unwrap_or_default();
        let character =
            if before.is_ascii() { before.len() as u32 } else { self.encoding.widths(before).map(|it| it.1).sum() };
        Position { line: line as u32, character }
    }

    pub fn bytes(&self, range: Range) -> TextRange {
        let (start, end) = (self.offset(range.start), self.offset(range.end));
        TextRange::new(start.min(end).into(), start.max(end).into())
    }

    pub fn range(&self, range: TextRange) -> Range {
        Range { start: self.position(range.start().into()), end: self.position(range.end().into()) }
    }
}

/// The start of each line whose preceding line end finishes in `part`.
fn starts(text: &[u8], part: std::ops::Range<usize>) -> impl Iterator<Item = u32> {
    let ends = memchr::memchr2_iter(b'\n', b'\r', &text[part.clone()]).map(move |at| part.start + at);
    ends.filter(|&at| !text[at..].starts_with(b"\r\n")).map(|at| at as u32 + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn characters_count_as_the_encoding_says() {
        for (encoding, character) in [(Encoding::Utf8, 6), (Encoding::Utf16, 3), (Encoding::Utf32, 2)] {
            let lines = Lines::new("a\r\né😀x\r\n".as_bytes().into(), encoding);
            assert_eq!(lines.position(9), Position { line: 1, character });
            assert_eq!(lines.offset(Position { line: 1, character }), 9);
            assert_eq!(lines.offset(Position { line: 1, character: 99 }), 10);
        }
    }

    #[test]
    fn an_edit_leaves_the_lines_of_the_new_text() {
        let positions = || (0..5).flat_map(|line| (0..3).map(move |character| Position { line, character }));
        for (start, end) in positions().flat_map(|start| positions().map(move |end| (start, end))) {
            for new in ["", "x", "\n", "\r", "\r\n", "\nx\r"] {
                let mut lines = Lines::new(b"a\rb\n\r\nc".as_slice().into(), Encoding::Utf16);
                lines.replace(Range { start, end }, new);
                assert_eq!(lines.starts, Lines::new(lines.text.clone(), Encoding::Utf16).starts);
            }
        }
    }
}
