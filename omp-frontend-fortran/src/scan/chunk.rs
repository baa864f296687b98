//! Scans a file a procedure at a time, and remembers each part by its text.
//!
//! A part ends after a line such as `end subroutine s`, where nothing is continued. A wrong guess at such a line costs
//! only time.

use omp_ast::{Db, SourceForm};
use omp_ir::{FileId, Span};

use super::split::Splitter;
use super::{Form, Scan, is_blank, lines, scan_part, starts_with_word};

#[salsa::interned]
struct Chunk<'db> {
    #[returns(deref)]
    text: Vec<u8>,
    #[returns(copy)]
    context: (FileId, Form, Splitter),
}

/// The tokens of a part, with spans that count from its start, and the state that it leaves.
#[salsa::tracked]
fn scan_chunk<'db>(db: &'db dyn Db, chunk: Chunk<'db>) -> (Scan, Splitter) {
    let (file, form, mut splitter) = chunk.context(db);
    (scan_part(chunk.text(db), file, form, &mut splitter, &|| db.unwind_if_revision_cancelled()), splitter)
}

/// Gives what [`super::scan`] gives.
pub(crate) fn scan_in_chunks(db: &dyn Db, text: &[u8], file: FileId, form: Form) -> Scan {
    let (mut parts, mut splitter, mut start) = (Vec::new(), Splitter::default(), 0);
    for end in boundaries(text, form.form).chain([text.len()]) {
        let (part, after) = scan_chunk(db, Chunk::new(db, text[start..end].to_vec(), (file, form, splitter)));
        parts.push((part, start as u32));
        (splitter, start) = (*after, end);
    }
    let (tokens, heads) = parts.iter().fold((0, 0), |sum, (it, _)| (sum.0 + it.tokens.len(), sum.1 + it.heads.len()));
    let (spans, heads) = (Vec::with_capacity(tokens), Vec::with_capacity(heads));
    let mut whole = Scan { tokens: Vec::with_capacity(tokens), spans, heads, ..Scan::default() };
    parts.into_iter().for_each(|(part, offset)| whole.append(part, offset));
    whole
}

fn boundaries(text: &[u8], form: SourceForm) -> impl Iterator<Item = usize> {
    lines(text).filter_map(move |line| {
        let code = &text[line.clone()];
        let indent = code.iter().position(|&it| it != b' ')?;
        if code[indent] | 0x20 != b'e' || !ends_procedure(&code[indent..]) {
            return None;
        }
        let next = line.end + memchr::memchr(b'\n', &text[line.end..])? + 1;
        let is_clear = form == SourceForm::Free || (indent >= 6 && !may_continue(&text[next..]));
        (is_clear && !text[next..].starts_with(b"\xef")).then_some(next)
    })
}

fn ends_procedure(code: &[u8]) -> bool {
    let rest = code.get(3..).unwrap_or_default().trim_ascii();
    starts_with_word(code, b"end")
        && (rest.is_empty() || starts_with_word(rest, b"subroutine") || starts_with_word(rest, b"function"))
        && rest.iter().all(|&it| it.is_ascii_alphanumeric() || it == b'_' || it == b' ')
}

/// Whether the first fixed-form line of `text` that is surely no comment may be a continuation.
fn may_continue(text: &[u8]) -> bool {
    let is_comment = |line: &&[u8]| match line {
        [b'c' | b'C' | b'*' | b'!', rest @ ..] => !rest.starts_with(b"$"),
        _ => line.iter().all(|&it| is_blank(it)),
    };
    let first = lines(text).map(|line| &text[line]).find(|line| !is_comment(line));
    first.is_some_and(|line| {
        !line.starts_with(b"      ") || !line.trim_ascii_start().first().is_some_and(u8::is_ascii_alphabetic)
    })
}

impl Scan {
    fn append(&mut self, part: &Self, by: u32) {
        let first = self.tokens.len() as u32;
        let shift =
            |span: Span| Span::new(span.file, u32::from(span.range.start()) + by, u32::from(span.range.end()) + by);
        self.tokens.extend_from_slice(&part.tokens);
        self.spans.extend(part.spans.iter().copied().map(shift));
        self.heads.extend(part.heads.iter().map(|head| head.shifted(first)));
        self.includes.extend(part.includes.iter().map(|line| line + first));
        self.sentinels.extend(part.sentinels.iter().copied().map(shift));
        let misses = part.near_misses.iter();
        self.near_misses
            .extend(misses.map(|it| omp_ast::SentinelMiss { line: shift(it.line), sentinel: shift(it.sentinel) }));
        self.diagnostics.extend(part.diagnostics.iter().map(|it| it.clone().map(shift)));
    }
}
