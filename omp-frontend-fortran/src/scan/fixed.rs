//! Fixed source form (Fortran 2018, 6.3.3) and its sentinels (OpenMP 5.2, 3.1.1 and 3.3.1).
//!
//! Blanks mean nothing outside literals, so a statement is joined without them and its keywords are found afterwards.

use std::ops::Range;

use omp_ir::{Name, Token, TokenKind};

use super::lex::{Lexer, Mode};
use super::split::Splitter;
use super::{Scan, Scanner, code_length, is_blank, skip_blanks, starts_with_word};

/// The fields of a line that is no comment.
struct Line {
    /// [`Mode::Fixed`] or [`Mode::Directive`].
    mode: Mode,
    /// The label, or a directive's sentinel.
    label: Range<usize>,
    continues: bool,
    code: Range<usize>,
    /// How many blanks fill the line to its last column.
    padding: usize,
}

/// The statement or directive that is being joined.
#[derive(Default)]
struct Pending {
    mode: Option<Mode>,
    /// Its first token.
    first: usize,
    quote: Option<u8>,
    /// How many characters of a Hollerith constant are still to come.
    hollerith: usize,
    /// Where the last Hollerith constant ended in the joined text.
    hollerith_end: usize,
}

impl Scanner<'_> {
    pub(super) fn fixed_form(
        &mut self,
        lines: impl Iterator<Item = Range<usize>>,
        length: Option<u32>,
        splitter: &mut Splitter,
    ) {
        let mut pending = Pending::default();
        for line in lines {
            let Some(line) = self.fixed_line(line, length) else { continue };
            if line.continues && line.mode == Mode::Directive && pending.mode != Some(line.mode) {
                self.note_stray_line(line.label.start..line.code.end);
                continue;
            }
            if !line.continues || pending.mode != Some(line.mode) {
                self.finish(&mut pending, splitter);
                if line.continues {
                    self.error(line.label.end..line.code.start, "this continuation line continues no statement");
                }
                pending = Pending { mode: Some(line.mode), first: self.out.tokens.len(), ..Pending::default() };
                match line.mode {
                    Mode::Directive => self.start_directive(line.label.clone()),
                    _ => self.label(line.label.clone()),
                }
            }
            if line.mode == Mode::Directive {
                let length = code_length(&self.text[line.code.clone()], &mut pending.quote);
                self.joined.extend(self.text, line.code.start..line.code.start + length);
                if line.padding > 0 || length < line.code.len() {
                    self.joined.push(b' ', line.code.start);
                }
            } else {
                self.condense(&line, &mut pending, splitter);
            }
        }
        self.finish(&mut pending, splitter);
    }

    fn fixed_line(&mut self, line: Range<usize>, length: Option<u32>) -> Option<Line> {
        let text = &self.text[line.clone()];
        let (mut mode, mut skip) = (Mode::Fixed, 0);
        match *text.first()? {
            b'c' | b'C' | b'*' | b'!' if starts_with_word(&text[1..], b"$omp") => (mode, skip) = (Mode::Directive, 5),
            b'c' | b'C' | b'*' | b'!' => {
                let mut label = text.iter().take(5).skip(2).take_while(|&&it| it != b'\t');
                if self.note_near_miss(line.clone(), line.start) || text.get(1) != Some(&b'$') {
                    return None;
                }
                let takes_label =
                    text.iter().take(6).any(|&it| it == b'\t') || matches!(text.get(5), None | Some(b' ' | b'0'));
                if !label.all(|it| *it == b' ' || (takes_label && it.is_ascii_digit())) {
                    return None;
                }
                self.out.sentinels.push(self.span(line.start..line.start + 2));
                skip = 2;
            }
            b'd' | b'D' | b'#' => return None,
            _ => {}
        }
        let tab = text.iter().take(6).position(|&it| it == b'\t');
        let (label_end, continues, code_start) = match tab {
            Some(tab) if matches!(text.get(tab + 1), Some(b'1'..=b'9')) => (tab, true, tab + 2),
            Some(tab) => (tab, false, tab + 1),
            None => (text.len().min(5), text.get(5).is_some_and(|&it| !is_blank(it) && it != b'0'), text.len().min(6)),
        };
        let width = length.map(|length| (length as usize).saturating_sub(6));
        let code_end = width.map_or(text.len(), |width| text.len().min(code_start + width));
        let first = skip_blanks(text, skip..code_end);
        let is_comment = first == code_end || (text[first] == b'!' && !(continues && first + 1 == code_start));
        if mode == Mode::Fixed && is_comment {
            self.note_near_miss(line.start + first..line.end, line.start);
            return None;
        }
        let label_start = if mode == Mode::Directive { 0 } else { skip };
        Some(Line {
            mode,
            label: line.start + label_start..line.start + label_end,
            continues,
            code: line.start + code_start..line.start + code_end,
            padding: width.map_or(usize::from(mode == Mode::Directive), |width| width - (code_end - code_start)),
        })
    }

    fn label(&mut self, field: Range<usize>) {
        let start = skip_blanks(self.text, field.clone());
        let text = self.text[start..field.end].trim_ascii_end();
        let digits: smallvec::SmallVec<[u8; 8]> = text.iter().copied().filter(|&it| !is_blank(it)).collect();
        if !digits.iter().all(u8::is_ascii_digit) {
            self.error(start..field.end, "in fixed form, columns 1 to 5 hold only a label");
        } else if !digits.is_empty() {
            self.out.tokens.push(Token::new(TokenKind::Number, Name::new(digits)));
            self.out.spans.push(self.span(start..start + text.len()));
        }
    }

    /// Adds a line's text to the statement, without comments and without blanks outside literals.
    fn condense(&mut self, line: &Line, pending: &mut Pending, splitter: &mut Splitter) {
        let text = self.text;
        for (offset, &byte) in line.code.clone().zip(&text[line.code.clone()]) {
            if pending.hollerith > 0 {
                pending.hollerith -= 1;
            } else if pending.quote.is_some() {
                pending.quote.take_if(|mark| *mark == byte);
            } else {
                match byte {
                    b'!' => return,
                    b'\'' | b'"' => pending.quote = Some(byte),
                    b'h' | b'H' => {
                        if let Some(length) = hollerith_length(&self.joined.bytes, pending.hollerith_end) {
                            pending.hollerith = length;
                            pending.hollerith_end = self.joined.bytes.len() + 1 + length;
                        }
                    }
                    b';' => {
                        self.finish(pending, splitter);
                        *pending =
                            Pending { mode: Some(line.mode), first: self.out.tokens.len(), ..Pending::default() };
                        continue;
                    }
                    _ if is_blank(byte) => continue,
                    _ => {}
                }
            }
            self.joined.push(byte, offset);
        }
        let blanks = if pending.quote.is_some() { line.padding } else { line.padding.min(pending.hollerith) };
        pending.hollerith = pending.hollerith.saturating_sub(blanks);
        (0..blanks).for_each(|_| self.joined.push(b' ', line.code.end - 1));
    }

    fn finish(&mut self, pending: &mut Pending, splitter: &mut Splitter) {
        match pending.mode.take() {
            None => {}
            Some(Mode::Directive) => {
                self.lex_joined(Mode::Directive, pending.first);
                self.respace(pending.first + 1);
            }
            Some(mode) => {
                let new = self.out.tokens.len();
                let mut lexer = Lexer::new(&self.joined.bytes, self.file, mode, &mut self.out);
                lexer.first = pending.first;
                lexer.statement(0);
                splitter.statement(&mut self.out, pending.first, new);
                self.joined.locate(&mut self.out.spans[new..]);
                self.joined.clear();
                self.end(pending.first);
            }
        }
    }

    /// Puts the boundaries between the words of the last directive, whose tokens start at `first`, where they belong.
    fn respace(&mut self, first: usize) {
        let Scan { tokens, spans, heads, .. } = &mut self.out;
        let words = first..tokens.len() - 1;
        let Some(spaced) = omp_ir::respace_fixed_form(&tokens[words.clone()]) else { return };
        let old = &spans[first..];
        let new: Vec<_> =
            spaced.iter().map(|(_, from)| old[from.start as usize].cover(old[from.end as usize - 1])).collect();
        spans.splice(words.clone(), new);
        tokens.splice(words, spaced.iter().map(|it| it.0));
        if let Some(head) = heads.last_mut() {
            head.end = tokens.len() as u32 - 1;
        }
    }
}

/// The length of the Hollerith constant whose `H` follows `before`, if it is one. Another ended at `floor`.
fn hollerith_length(before: &[u8], floor: usize) -> Option<usize> {
    let digits = before.get(floor..)?.iter().rev().take_while(|it| it.is_ascii_digit()).count();
    let (lead, count) = before.split_at(before.len() - digits);
    let count = super::lex::decimal(count)?;
    let is_constant = match lead.split_last()? {
        _ if starts_with_word(lead, b"format(") => true,
        // `character*8 hello` declares a name.
        (b'*', start) => !start.iter().all(u8::is_ascii_alphabetic),
        (last, _) => b"(,/=.".contains(last),
    };
    is_constant.then_some(count)
}
