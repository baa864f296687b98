//! Finds a file's directive lines without splitting it into tokens.

use std::sync::Arc;

use memchr::{memchr, memchr2, memchr3, memmem, memrchr};
use omp_ir::{FileId, Name, Span, TokenKind};

use crate::lexer::{
    block_comment_end, comment_end, is_name_byte, is_space, lexemes, line_end, name_end, next_lexeme, scan_literal,
    skip_blanks, splice_ending_at,
};

/// The size past which a file is refused.
pub(crate) const MAX_FILE_BYTES: usize = 1 << 30;

/// A file's text with an index of its directive lines. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Lexed(Arc<Index>);

#[derive(Debug)]
struct Index {
    text: Arc<[u8]>,
    /// The text with trigraphs replaced, if they are.
    scanned: Arc<[u8]>,
    directives: Vec<Directive>,
    guard: Option<Name>,
    faults: Vec<Fault>,
}

/// An error in a file's structure.
#[derive(Debug)]
pub(crate) struct Fault {
    pub start: u32,
    pub end: u32,
    pub message: &'static str,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Directive {
    pub keyword: Keyword,
    /// The `#`.
    pub start: u32,
    /// Just after the keyword.
    pub operand: u32,
    /// The end of the logical line.
    pub end: u32,
    /// The start of the next line.
    pub next: u32,
    /// In a conditional, the index of its next line; out of range if there is none.
    pub sibling: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Keyword {
    If,
    Ifdef,
    Ifndef,
    Elif,
    Elifdef,
    Elifndef,
    Else,
    Endif,
    Define,
    Undef,
    Include,
    IncludeNext,
    Import,
    Embed,
    Line,
    Pragma,
    Error,
    Warning,
    /// Valid, and of no effect on tokens; or already reported as a [`Fault`].
    Ignored,
    Unknown,
}

/// A carriage return that ends a line for compilers alone, where that would hide a directive from ompkit.
fn bare_return(text: &[u8]) -> Option<Fault> {
    let is_one_line = memchr::memchr(b'\n', text.trim_ascii_end()).is_none();
    let at = memchr::memchr_iter(b'\r', text).find(|&at| {
        let next = text[at + 1..].iter().find(|byte| !matches!(byte, b' ' | b'\t'));
        next.is_some_and(|&next| next == b'#' || is_one_line && !matches!(next, b'\r' | b'\n'))
    })? as u32;
    Some(Fault {
        start: at,
        end: at + 1,
        message: "a line ends in a bare carriage return; save the file with LF or CRLF",
    })
}

/// Indexes a C file.
pub fn lex(text: Arc<[u8]>) -> Lexed {
    Lexed::new(text.clone(), text, false)
}

/// Indexes a Fortran file, for [`preprocess_traditional`](crate::preprocess_traditional).
pub fn lex_traditional(text: Arc<[u8]>) -> Lexed {
    Lexed::new(text.clone(), text, true)
}

impl Lexed {
    fn new(text: Arc<[u8]>, original: Arc<[u8]>, traditional: bool) -> Self {
        let mut scanner = Scanner { text: &text, traditional, directives: Vec::new(), faults: Vec::new() };
        if text.len() <= MAX_FILE_BYTES {
            scanner.find_directives();
            scanner.link_conditionals();
            scanner.faults.extend(bare_return(&text));
        }
        let guard = scanner.guard();
        let Scanner { directives, faults, .. } = scanner;
        Self(Arc::new(Index { text: original, scanned: text, directives, guard, faults }))
    }

    /// The text as it is stored.
    pub fn text(&self) -> &Arc<[u8]> {
        &self.0.text
    }

    /// The macro whose definition leaves nothing of the file.
    pub fn guard(&self) -> Option<Name> {
        self.0.guard
    }

    /// The text to scan, whose offsets are those of [`Self::text`].
    #[inline]
    pub(crate) fn bytes(&self) -> &[u8] {
        &self.0.scanned
    }

    pub(crate) fn slice(&self, start: u32, end: u32) -> &[u8] {
        &self.0.scanned[start as usize..end as usize]
    }

    pub(crate) fn start(&self) -> u32 {
        after_byte_order_mark(&self.0.scanned) as u32
    }

    #[inline]
    pub(crate) fn directives(&self) -> &[Directive] {
        &self.0.directives
    }

    pub(crate) fn faults(&self) -> &[Fault] {
        &self.0.faults
    }

    pub(crate) fn is_blank(&self, start: u32, end: u32) -> bool {
        skip_blanks(self.slice(0, end), start as usize).0 >= end as usize
    }

    /// The lines between two directives.
    pub(crate) fn between(&self, file: FileId, first: &Directive, last: &Directive) -> Span {
        let indent = self.slice(first.next, last.start).iter().rev().take_while(|it| matches!(it, b' ' | b'\t'));
        Span::new(file, first.next, last.start - indent.count() as u32)
    }

    /// The same file with each trigraph replaced by a splice and its character, which keeps every offset.
    pub(crate) fn with_trigraphs(&self) -> Self {
        let mut replaced: Option<Vec<u8>> = None;
        for at in memchr::memchr_iter(b'?', self.bytes()) {
            let [_, b'?', third, ..] = self.bytes()[at..] else { continue };
            let Some(which) = b"=(/)'<!>-".iter().position(|&it| it == third) else { continue };
            let text = replaced.get_or_insert_with(|| self.bytes().to_vec());
            text[at..at + 3].copy_from_slice(&[b'\\', b'\n', b"#[\\]^{|}~"[which]]);
        }
        replaced.map_or_else(|| self.clone(), |text| Self::new(text.into(), self.text().clone(), false))
    }
}

impl PartialEq for Lexed {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0.scanned == other.0.scanned
    }
}

impl Eq for Lexed {}

fn after_byte_order_mark(text: &[u8]) -> usize {
    if text.starts_with(b"\xEF\xBB\xBF") { 3 } else { 0 }
}

struct Scanner<'a> {
    text: &'a [u8],
    traditional: bool,
    directives: Vec<Directive>,
    faults: Vec<Fault>,
}

impl Scanner<'_> {
    /// Jumps between the few bytes that can start a directive or a comment, and looks back from each.
    fn find_directives(&mut self) {
        let text = self.text;
        let mut position = after_byte_order_mark(text);
        // The last places known to lie outside literals, and to have only blanks and comments before them on their line.
        let (mut outside, mut line_blank) = (position, position);
        while let Some(offset) = memchr3(b'#', b'/', b'%', &text[position..]) {
            let at = position + offset;
            position = at + 1;
            match text[at..] {
                [b'/', b'*' | b'/' | b'\\', ..] => {
                    let (end, comment) = self.skip_slash(self.line_start(outside, at), at);
                    if comment && !self.traditional && self.starts_line(at, line_blank) {
                        line_blank = end;
                    }
                    (position, outside) = (end, end);
                }
                [b'#', ..] | [b'%', b':', ..] if self.starts_line(at, line_blank) => {
                    position = self.add_directive(at);
                    outside = position;
                }
                _ => {}
            }
        }
    }

    fn starts_line(&self, mut at: usize, line_blank: usize) -> bool {
        while at != line_blank && at > 0 {
            match self.text[at - 1] {
                b'\n' => match splice_ending_at(self.text, at - 1) {
                    Some(backslash) => at = backslash,
                    None => break,
                },
                byte if is_space(byte) && !self.traditional => at -= 1,
                _ => return false,
            }
        }
        true
    }

    fn line_start(&self, floor: usize, mut at: usize) -> usize {
        while let Some(offset) = memrchr(b'\n', &self.text[floor..at]) {
            at = floor + offset;
            if splice_ending_at(self.text, at).is_none() {
                return at + 1;
            }
        }
        floor
    }

    /// Skips the comment that the `/` at `slash` opens or the literal that holds it, and tells if it was a comment.
    /// `outside` is an earlier place on its line that lies in no literal.
    fn skip_slash(&mut self, mut outside: usize, slash: usize) -> (usize, bool) {
        let text = self.text;
        while let Some(offset) = memchr2(b'"', b'\'', &text[outside..slash]) {
            let quote = outside + offset;
            outside = if self.separates_digits(quote) { quote + 1 } else { scan_literal(text, quote).1 };
            if outside > slash {
                return (outside, false);
            }
        }
        let Some(end) = comment_end(text, slash, !self.traditional) else { return (slash + 1, false) };
        if end == text.len() && text[slash + 1] == b'*' && block_comment_end(text, slash + 2).is_none() {
            self.faults.push(Fault { start: slash as u32, end: slash as u32 + 2, message: "unterminated comment" });
        }
        (end, true)
    }

    fn separates_digits(&self, quote: usize) -> bool {
        let word = self.text[..quote].iter().rev().take(64).take_while(|&&it| is_name_byte(it) || it == b'\'');
        let before = &self.text[quote - word.count()..quote];
        let digit_follows = self.text.get(quote + 1).is_some_and(u8::is_ascii_alphanumeric);
        !self.traditional
            && self.text[quote] == b'\''
            && digit_follows
            && before.first().is_some_and(u8::is_ascii_digit)
    }

    /// Returns the start of the next line.
    fn add_directive(&mut self, start: usize) -> usize {
        let text = self.text;
        let (mut outside, mut position, mut newline) = (start, start, line_end(text, start));
        while let Some(offset) = memchr(b'/', &text[position..newline]) {
            position = self.skip_slash(outside, position + offset).0;
            outside = position;
            if position > newline {
                newline = line_end(text, position);
            }
        }
        let end = newline - usize::from(text[newline - 1] == b'\r');
        let next = (newline + 1).min(text.len());
        let (keyword, operand) = keyword(&text[..end], start + if text[start] == b'#' { 1 } else { 2 });
        let [start, operand, end] = [start, operand, end].map(|offset| offset as u32);
        self.directives.push(Directive { keyword, start, operand, end, next: next as u32, sibling: u32::MAX });
        next
    }

    fn link_conditionals(&mut self) {
        use Keyword::*;
        let mut open: Vec<usize> = Vec::new();
        for index in 0..self.directives.len() {
            match self.directives[index].keyword {
                If | Ifdef | Ifndef => open.push(index),
                keyword @ (Elif | Elifdef | Elifndef | Else | Endif) => {
                    let Some(previous) = open.pop() else {
                        self.fault(index, "this line has no matching `#if`");
                        self.directives[index].keyword = Ignored;
                        continue;
                    };
                    self.directives[previous].sibling = index as u32;
                    if keyword != Endif {
                        open.push(index);
                        if self.directives[previous].keyword == Else {
                            self.fault(index, "only `#endif` may follow `#else`");
                        }
                    }
                }
                _ => {}
            }
        }
        open.into_iter().for_each(|index| self.fault(index, "this conditional has no `#endif`"));
    }

    fn fault(&mut self, index: usize, message: &'static str) {
        let Directive { start, end, .. } = self.directives[index];
        self.faults.push(Fault { start, end, message });
    }

    fn guard(&self) -> Option<Name> {
        let (first, last) = (self.directives.first()?, self.directives.last()?);
        let blank = |start: usize, end: usize| skip_blanks(&self.text[..end], start).0 >= end;
        let encloses = first.sibling as usize == self.directives.len() - 1 && last.keyword == Keyword::Endif;
        let start = after_byte_order_mark(self.text);
        if !encloses || !blank(start, first.start as usize) || !blank(last.next as usize, self.text.len()) {
            return None;
        }
        let line = &self.text[..first.end as usize];
        if self.traditional && memmem::find(self.text, b"//").is_some() {
            return None;
        }
        let is_parenthesis = |kind| matches!(kind, TokenKind::LeftParen | TokenKind::RightParen);
        let mut words = lexemes(line, first.operand as usize).map(|it| it.token).filter(|it| !is_parenthesis(it.kind));
        if first.keyword == Keyword::If {
            words.next().filter(|token| token.kind == TokenKind::Bang)?;
            words.next().filter(|token| token.text == "defined")?;
        } else if first.keyword != Keyword::Ifndef {
            return None;
        }
        let name = words.next()?.text;
        words.next().is_none().then_some(name)
    }
}

fn keyword(line: &[u8], after_hash: usize) -> (Keyword, usize) {
    let start = skip_blanks(line, after_hash).0;
    let mut end = name_end(line, start);
    let mut word = line.get(start..end).unwrap_or_default();
    if let Some(spliced) = line.get(end).filter(|&&it| it == b'\\').and_then(|_| next_lexeme(line, start)) {
        (word, end) = (spliced.token.text.as_bytes(), spliced.end);
    }
    let keyword = match word {
        b"if" => Keyword::If,
        b"ifdef" => Keyword::Ifdef,
        b"ifndef" => Keyword::Ifndef,
        b"elif" => Keyword::Elif,
        b"elifdef" => Keyword::Elifdef,
        b"elifndef" => Keyword::Elifndef,
        b"else" => Keyword::Else,
        b"endif" => Keyword::Endif,
        b"define" => Keyword::Define,
        b"undef" => Keyword::Undef,
        b"include" => Keyword::Include,
        b"include_next" => Keyword::IncludeNext,
        b"import" => Keyword::Import,
        b"embed" => Keyword::Embed,
        b"line" => Keyword::Line,
        b"pragma" => Keyword::Pragma,
        b"error" => Keyword::Error,
        b"warning" => Keyword::Warning,
        b"ident" | b"sccs" | b"assert" | b"unassert" => Keyword::Ignored,
        [b'0'..=b'9', ..] => return (Keyword::Line, start),
        [] if start >= line.len() => Keyword::Ignored,
        _ => Keyword::Unknown,
    };
    (keyword, end.min(line.len()))
}
