//! Lines and columns.

use omp_ast::{Db, SourceFile};

use crate::{FileId, Project, Span};

pub(crate) const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// A place as people count it, from one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    /// The line.
    pub line: u32,
    /// The column, in characters.
    pub column: u32,
}

impl Project {
    /// The line and column of the byte at `offset` in `file`.
    pub fn position(&self, file: FileId, offset: u32) -> Position {
        let starts = line_starts(&self.db, self.db.file_by_id(file));
        let line = starts.partition_point(|&start| start <= offset).max(1);
        let before = self.text(file).and_then(|text| text.get(starts[line - 1] as usize..offset as usize));
        let chunks = before.unwrap_or_default().utf8_chunks();
        let characters: usize = chunks.map(|chunk| chunk.valid().chars().count() + chunk.invalid().len()).sum();
        Position { line: line as u32, column: characters as u32 + 1 }
    }

    /// The bytes of the line that holds `offset`, with its line end.
    pub(crate) fn line_around(&self, file: FileId, offset: u32) -> std::ops::Range<usize> {
        let starts = line_starts(&self.db, self.db.file_by_id(file));
        let next = starts.partition_point(|&start| start <= offset).max(1);
        starts[next - 1] as usize..starts.get(next).map_or(self.text(file).map_or(0, <[u8]>::len), |&it| it as usize)
    }

    /// `file:line:column` for the start of `span`. As with a compiler, it follows `#line` and line markers, so that
    /// preprocessed or generated text names its source.
    pub fn place(&self, span: Span) -> String {
        let Position { line, column } = self.position(span.file, span.range.start().into());
        let markers = markers(&self.db, self.db.file_by_id(span.file));
        match markers[..markers.partition_point(|marker| marker.line < line)].last() {
            Some(marker) => {
                format!("{}:{}:{column}", marker.path, marker.number.saturating_add(line - marker.line - 1))
            }
            None => format!("{}:{line}:{column}", self.path(span.file).display()),
        }
    }
}

/// The offsets at which a file's lines start.
#[salsa::tracked(returns(deref))]
fn line_starts(db: &dyn Db, file: SourceFile) -> Vec<u32> {
    let text = file.text(db).unwrap_or_default();
    let first = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
    [first].into_iter().chain(memchr::memchr_iter(b'\n', text).map(|end| end + 1)).map(|start| start as u32).collect()
}

/// A line that gives the next one a number and a file.
#[derive(PartialEq, Eq)]
struct Marker {
    line: u32,
    number: u32,
    path: String,
}

#[salsa::tracked(returns(deref))]
fn markers(db: &dyn Db, file: SourceFile) -> Vec<Marker> {
    let mut path = file.path(db).display().to_string();
    let lines = (1..).zip(file.text(db).unwrap_or_default().split(|&byte| byte == b'\n'));
    let markers = lines.filter_map(|(line, text)| {
        let text = text.strip_prefix(b"#")?.trim_ascii_start();
        let text = String::from_utf8_lossy(text.strip_prefix(b"line").unwrap_or(text));
        let (number, name) = text.split_once('"').unwrap_or((&text, ""));
        let number = number.trim().parse().ok()?;
        if let Some((name, _)) = name.rsplit_once('"') {
            path = name.replace("\\\"", "\"").replace("\\\\", "\\");
        }
        Some(Marker { line, number, path: path.clone() })
    });
    markers.collect()
}
