//! Free source form (Fortran 2018, 6.3.2) and its sentinels (OpenMP 5.2, 3.1.2 and 3.3.2).

use std::ops::Range;

use super::lex::{Lexer, Mode};
use super::{Scanner, code_length, is_blank, skip_blanks, starts_with_word};

/// A statement or directive whose last line ended with `&`.
struct Continued {
    mode: Mode,
    /// Its first token.
    first: usize,
    quote: Option<u8>,
    ampersand: usize,
    /// Whether that line was conditional, after which a sentinel needs no blank.
    is_conditional: bool,
}

impl Scanner<'_> {
    pub(super) fn free_form(&mut self, lines: impl Iterator<Item = Range<usize>>) {
        let mut continued: Option<Continued> = None;
        for line in lines {
            let Some((mode, code)) = self.free_line(line, continued.as_ref()) else { continue };
            if let Some(open) = continued.take_if(|open| open.mode != mode) {
                let message = match mode {
                    Mode::Directive => "a directive cannot stand inside a continued statement",
                    _ => "the directive is continued, but the next line has no `!$omp`",
                };
                self.error(open.ampersand..open.ampersand + 1, message);
                self.lex_joined(open.mode, open.first);
            }
            continued = self.free_code(mode, code, continued);
        }
        if let Some(open) = continued {
            self.error(open.ampersand..open.ampersand + 1, "the file ends in a continued line");
            self.lex_joined(open.mode, open.first);
        }
    }

    /// What a line holds, and its text after any sentinel; `None` for a comment.
    fn free_line(&mut self, line: Range<usize>, open: Option<&Continued>) -> Option<(Mode, Range<usize>)> {
        let continues = open.is_some();
        let start = skip_blanks(self.text, line.clone());
        let text = &self.text[start..line.end];
        match *text.first()? {
            b'#' if start == line.start => return None,
            b'!' => {}
            _ => return Some((Mode::Free, start..line.end)),
        }
        let ends_sentinel = |at: usize| text.get(at).is_none_or(|&it| is_blank(it) || it == b'&');
        if starts_with_word(text, b"!$omp&") && open.is_none_or(|it| it.mode != Mode::Directive) {
            self.note_stray_line(start..line.end);
            return None;
        }
        if starts_with_word(text, b"!$omp") && (continues || ends_sentinel(5)) {
            return Some((Mode::Directive, start + 5..line.end));
        }
        if self.note_near_miss(start..line.end, start) || !text.starts_with(b"!$") {
            return None;
        }
        let is_whole = ends_sentinel(2) || open.is_some_and(|it| it.is_conditional);
        if !is_whole || (!continues && text.get(2) == Some(&b'&')) {
            return None;
        }
        self.out.sentinels.push(self.span(start..start + 2));
        let code = skip_blanks(self.text, start + 2..line.end)..line.end;
        self.text[code.clone()].first().is_some_and(|&it| it != b'!').then_some((Mode::Free, code))
    }

    fn free_code(&mut self, mode: Mode, mut code: Range<usize>, before: Option<Continued>) -> Option<Continued> {
        let first = before.as_ref().map_or(self.out.tokens.len(), |open| open.first);
        let mut quote = before.as_ref().and_then(|open| open.quote);
        if before.is_some() {
            code.start = skip_blanks(self.text, code.clone());
            // A token may go on directly after a sentinel, with no `&`.
            let follows_sentinel = !self.text[code.start - 1].is_ascii_whitespace();
            match self.text[code.clone()].first() {
                Some(b'&') => code.start += 1,
                None => return before,
                Some(b'!') if quote.is_none() => return before,
                _ if quote.is_none() && !follows_sentinel => self.joined.push(b' ', code.start),
                _ => {}
            }
        } else if mode == Mode::Directive {
            self.start_directive(code.start - 5..code.start);
        }
        let length = code_length(&self.text[code.clone()], &mut quote);
        let text = &self.text[code.start..code.start + length];
        code.end = code.start + text.iter().rposition(|&it| !is_blank(it)).map_or(0, |last| last + 1);
        if self.text[code.clone()].ends_with(b"&") {
            self.joined.extend(self.text, code.start..code.end - 1);
            let sentinel = self.out.sentinels.last().map(|it| usize::from(it.range.end()));
            let is_conditional =
                sentinel.is_some_and(|at| self.text[..code.start].iter().skip(at).all(|&it| it != b'\n'));
            return Some(Continued { mode, first, quote, ampersand: code.end - 1, is_conditional });
        }
        if before.is_some() {
            self.joined.extend(self.text, code);
            self.lex_joined(mode, first);
            return None;
        }
        let (text, mut at, mut first) = (&self.text[..code.end], Some(code.start), first);
        while let Some(start) = at {
            at = Lexer::new(text, self.file, mode, &mut self.out).statement(start);
            self.end(first);
            first = self.out.tokens.len();
        }
        None
    }

    /// Lexes the joined lines, which may hold several statements. The first has its tokens from `first` on.
    pub(super) fn lex_joined(&mut self, mode: Mode, mut first: usize) {
        let mut at = Some(0);
        while let Some(start) = at {
            let new = self.out.tokens.len();
            at = Lexer::new(&self.joined.bytes, self.file, mode, &mut self.out).statement(start);
            self.joined.locate(&mut self.out.spans[new..]);
            self.end(first);
            first = self.out.tokens.len();
        }
        self.joined.clear();
    }
}
