//! Places in source files.

pub use text_size::{TextRange, TextSize};

/// A source file, numbered by whoever loads files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub u32);

/// A range of bytes in a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    /// The file.
    pub file: FileId,
    /// The bytes, counted from the start of the file as it is stored.
    pub range: TextRange,
}

impl Span {
    /// The bytes `start..end` of `file`.
    #[inline]
    pub fn new(file: FileId, start: u32, end: u32) -> Self {
        Self { file, range: TextRange::new(start.into(), end.max(start).into()) }
    }

    /// The smallest span that holds both, or `self` when they lie in different files.
    pub fn cover(self, other: Self) -> Self {
        if self.file == other.file { Self { file: self.file, range: self.range.cover(other.range) } } else { self }
    }
}
