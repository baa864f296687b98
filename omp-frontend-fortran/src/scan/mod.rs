//! Turns source text of either form into tokens.
//!
//! [`free`] and [`fixed`] join lines into statements and directives, [`lex`] cuts those into tokens, and [`split`]
//! parts the keywords of a fixed-form statement from the names that they run into. [`chunk`] spares an edit the
//! scanning of all but its own procedure.

mod chunk;
mod fixed;
mod free;
mod lex;
mod near_miss;
mod split;

use std::ops::Range;

use omp_ast::{SentinelMiss, SourceForm};
use omp_ir::{Diagnostic, FileId, Span, Token, TokenKind};

pub(crate) use self::chunk::scan_in_chunks;
use self::split::Splitter;
use crate::codes::{STRAY_DIRECTIVE, SYNTAX};
use crate::head::{Head, head};

/// How lines are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Form {
    pub form: SourceForm,
    /// The last column that is read in fixed form.
    pub line_length: Option<u32>,
}

impl Form {
    pub(crate) const FREE: Self = Self { form: SourceForm::Free, line_length: None };
}

/// The tokens of a text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Scan {
    pub tokens: Vec<Token>,
    pub spans: Vec<Span>,
    pub heads: Vec<Head>,
    /// The first of the three tokens of each `include` line.
    pub includes: Vec<u32>,
    pub sentinels: Vec<Span>,
    pub near_misses: Vec<SentinelMiss>,
    pub diagnostics: Vec<Diagnostic<Span>>,
}

/// Scans `text`, whose spans name `file`. `poll` is called now and then.
pub(crate) fn scan(text: &[u8], file: FileId, form: Form, poll: &dyn Fn()) -> Scan {
    scan_part(text, file, form, &mut Splitter::default(), poll)
}

fn scan_part(text: &[u8], file: FileId, form: Form, splitter: &mut Splitter, poll: &dyn Fn()) -> Scan {
    let room = text.len() / 4;
    let out = Scan { tokens: Vec::with_capacity(room), spans: Vec::with_capacity(room), ..Scan::default() };
    let mut scanner = Scanner { text, file, out, joined: Joined::default() };
    let lines = lines(text).enumerate().map(|(number, line)| {
        if number % 4096 == 0 {
            poll();
        }
        line
    });
    match form.form {
        SourceForm::Free => scanner.free_form(lines),
        SourceForm::Fixed => scanner.fixed_form(lines, form.line_length, splitter),
    }
    scanner.out
}

/// Each line without its line end.
fn lines(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut next = if text.starts_with(b"\xef\xbb\xbf") { 3 } else { 0 };
    memchr::memchr_iter(b'\n', text).chain([text.len()]).map(move |end| {
        let start = std::mem::replace(&mut next, end + 1);
        start..end - usize::from(text[start..end].ends_with(b"\r"))
    })
}

struct Scanner<'a> {
    text: &'a [u8],
    file: FileId,
    out: Scan,
    joined: Joined,
}

/// The text of a statement or directive that is not one run of the source.
#[derive(Default)]
struct Joined {
    bytes: Vec<u8>,
    /// Where each byte is in the source.
    offsets: Vec<u32>,
}

impl Joined {
    #[inline]
    fn push(&mut self, byte: u8, offset: usize) {
        self.bytes.push(byte);
        self.offsets.push(offset as u32);
    }

    fn extend(&mut self, text: &[u8], range: Range<usize>) {
        self.offsets.extend(range.start as u32..range.end as u32);
        self.bytes.extend_from_slice(&text[range]);
    }

    fn clear(&mut self) {
        self.bytes.clear();
        self.offsets.clear();
    }

    /// Turns spans of the joined text, none of them empty, into spans of the source.
    fn locate(&self, spans: &mut [Span]) {
        for span in spans {
            let range: Range<usize> = span.range.into();
            *span = Span::new(span.file, self.offsets[range.start], self.offsets[range.end - 1] + 1);
        }
    }
}

impl Scanner<'_> {
    fn span(&self, range: Range<usize>) -> Span {
        Span::new(self.file, range.start as u32, range.end as u32)
    }

    fn error(&mut self, range: Range<usize>, message: &str) {
        self.out.diagnostics.push(Diagnostic::new(&SYNTAX, self.span(range), message));
    }

    fn note_stray_line(&mut self, line: Range<usize>) {
        let message = "this line continues no directive, so it is a comment";
        self.out.diagnostics.push(Diagnostic::new(&STRAY_DIRECTIVE, self.span(line), message));
    }

    fn start_directive(&mut self, sentinel: Range<usize>) {
        self.out.tokens.push(Token::fixed(TokenKind::PragmaStart));
        self.out.spans.push(self.span(sentinel));
    }

    /// Ends the directive or statement whose tokens start at `first`, if it has any.
    fn end(&mut self, first: usize) {
        let Scan { tokens, spans, heads, includes, .. } = &mut self.out;
        let (Some(token), Some(last)) = (tokens.get(first), spans.last()) else { return };
        let kind = match (token.kind, &tokens[first + 1..]) {
            (TokenKind::PragmaStart, _) => TokenKind::PragmaEnd,
            (_, [Token { kind: TokenKind::String, .. }]) if token.text == "include" => {
                includes.push(first as u32);
                TokenKind::StatementEnd
            }
            _ => TokenKind::StatementEnd,
        };
        let end = last.range.end().into();
        heads.push(head(tokens, first));
        tokens.push(Token::fixed(kind));
        spans.push(Span::new(self.file, end, end));
    }
}

#[inline]
fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\x0c' | b'\r' | b'\x1a')
}

/// The first offset of `range` that holds no blank, or its end.
#[inline]
fn skip_blanks(text: &[u8], range: Range<usize>) -> usize {
    text[range.clone()].iter().position(|&byte| !is_blank(byte)).map_or(range.end, |at| range.start + at)
}

fn starts_with_word(text: &[u8], word: &[u8]) -> bool {
    text.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
}

/// The length of `line` before its comment. `quote` is the open quotation mark, before and after.
#[inline]
fn code_length(line: &[u8], quote: &mut Option<u8>) -> usize {
    let mut at = 0;
    loop {
        let rest = &line[at..];
        let found = match *quote {
            Some(mark) => memchr::memchr(mark, rest),
            None => memchr::memchr3(b'!', b'\'', b'"', rest),
        };
        let Some(found) = found else { return line.len() };
        *quote = match (*quote, rest[found]) {
            (Some(_), _) => None,
            (None, b'!') => return at + found,
            (None, mark) => Some(mark),
        };
        at += found + 1;
    }
}
