//! Applies a set of text edits at once.

use std::fmt;

use omp_ir::{TextRange, TextSize};

/// Edits to one text, each placed by offsets into the original.
///
/// They may be added in any order. Insertions at one offset keep the order in which they were added, and come before
/// a replacement that starts there. The same replacement added twice counts once, as when two units edit one header.
///
/// ```
/// use omp_ast::edit::Splicer;
/// use omp_ir::TextRange;
///
/// let mut splicer = Splicer::default();
/// splicer.replace(TextRange::new(4.into(), 5.into()), "count");
/// splicer.insert(0.into(), "static ");
/// assert_eq!(splicer.apply(b"int n;").unwrap(), b"static int count;");
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Splicer {
    edits: Vec<(TextRange, Vec<u8>)>,
}

/// Why edits cannot be applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpliceError {
    /// These two edits change the same bytes, or the second inserts among those that the first replaces.
    Overlap(TextRange, TextRange),
    /// This edit reaches past the end of the text.
    OutOfBounds(TextRange),
}

impl Splicer {
    /// Puts `text` in the place of `range`.
    pub fn replace(&mut self, range: TextRange, text: impl Into<Vec<u8>>) {
        self.edits.push((range, text.into()));
    }

    /// Puts `text` at `offset`.
    pub fn insert(&mut self, offset: TextSize, text: impl Into<Vec<u8>>) {
        self.replace(TextRange::empty(offset), text);
    }

    /// Removes `range`.
    pub fn remove(&mut self, range: TextRange) {
        self.replace(range, []);
    }

    /// Whether it holds no edit.
    pub fn is_empty(&self) -> bool {
        self.edits.is_empty()
    }

    /// The edits in the order of the text, with repeats taken out.
    pub fn into_edits(mut self) -> Result<Vec<(TextRange, Vec<u8>)>, SpliceError> {
        self.edits.sort_by_key(|(range, _)| (range.start(), range.end()));
        self.edits.dedup_by(|later, earlier| !later.0.is_empty() && later == earlier);
        match self.edits.windows(2).find(|pair| pair[1].0.start() < pair[0].0.end()) {
            Some(pair) => Err(SpliceError::Overlap(pair[0].0, pair[1].0)),
            None => Ok(self.edits),
        }
    }

    /// `text` with the edits made and every other byte kept.
    pub fn apply(self, text: &[u8]) -> Result<Vec<u8>, SpliceError> {
        let mut result = Vec::with_capacity(text.len());
        let mut copied = 0;
        for (range, new) in self.into_edits()? {
            if usize::from(range.end()) > text.len() {
                return Err(SpliceError::OutOfBounds(range));
            }
            result.extend_from_slice(&text[copied..range.start().into()]);
            result.extend_from_slice(&new);
            copied = range.end().into();
        }
        result.extend_from_slice(&text[copied..]);
        Ok(result)
    }
}

impl fmt::Display for SpliceError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Overlap(first, second) => write!(f, "the edits of bytes {first:?} and {second:?} overlap"),
            Self::OutOfBounds(range) => write!(f, "the edit of bytes {range:?} reaches past the end of the text"),
        }
    }
}

impl std::error::Error for SpliceError {}

#[cfg(test)]
mod tests {
    use super::*;

    fn range(start: u32, end: u32) -> TextRange {
        TextRange::new(start.into(), end.into())
    }

    fn splice(edits: &[(u32, u32, &str)]) -> Result<Vec<u8>, SpliceError> {
        let mut splicer = Splicer::default();
        edits.iter().for_each(|&(start, end, text)| splicer.replace(range(start, end), text));
        splicer.apply(b"ab\xe9d")
    }

    #[test]
    fn edits_that_touch_keep_their_order() {
        let edits = [(1, 2, "B"), (2, 2, "3"), (1, 1, "1"), (1, 1, "1"), (1, 1, "2"), (1, 2, "B")];
        assert_eq!(splice(&edits).unwrap(), b"a112B3\xe9d");
    }

    #[test]
    fn conflicts_are_errors() {
        assert_eq!(splice(&[(1, 3, "x"), (0, 2, "y")]), Err(SpliceError::Overlap(range(0, 2), range(1, 3))));
        assert_eq!(splice(&[(0, 2, "x"), (0, 2, "y")]), Err(SpliceError::Overlap(range(0, 2), range(0, 2))));
        assert_eq!(splice(&[(0, 2, "x"), (1, 1, "y")]), Err(SpliceError::Overlap(range(0, 2), range(1, 1))));
        assert_eq!(splice(&[(4, 5, "")]), Err(SpliceError::OutOfBounds(range(4, 5))));
    }
}
