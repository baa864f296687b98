//! Parts the keywords of a fixed-form statement from what they run into, as in `do10i=1,n` or `callf(x)`.

use omp_ir::{Name, Span, Token, TokenFlags, TokenKind};

use super::Scan;
use crate::head::{after_group, after_selector, assignment_operator, find_outside_groups, kind};
use crate::keyword::Key;

/// What earlier statements tell about the next. `real functionf(n)` and `module procedures` depend on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Splitter {
    /// Whether the last statement was one that no `function` statement can follow.
    in_body: bool,
    /// Whether `contains` or `interface` has been seen in this module.
    has_procedures: bool,
}

impl Splitter {
    /// Splits the statement whose tokens start at `first`, or at `start` after its label.
    pub(super) fn statement(&mut self, out: &mut Scan, first: usize, start: usize) {
        let named = kind(&out.tokens, start + 1) == TokenKind::Colon;
        let key = self.action(&mut Words { out, at: start + 2 * usize::from(named) });
        if key != Key::Include && start < out.tokens.len() {
            self.in_body = !key.ends_unit() && !matches!(key, Key::Contains | Key::Interface | Key::AbstractInterface);
            self.has_procedures &= !matches!(key, Key::EndModule | Key::EndSubmodule);
            self.has_procedures |= matches!(key, Key::Contains | Key::Interface);
        }
        let is_word =
            |token: Token| matches!(token.kind, TokenKind::Identifier | TokenKind::Number | TokenKind::String);
        for at in first + 1..out.tokens.len() {
            let (before, token) = (out.tokens[at - 1], &mut out.tokens[at]);
            if is_word(*token) && (is_word(before) || before.kind == TokenKind::RightParen) {
                token.flags |= TokenFlags::SPACE_BEFORE;
            }
        }
    }

    fn action(&self, words: &mut Words) -> Key {
        let (mut key, mut is_conditional) = (words.statement_key(), false);
        if key == Key::If {
            words.at = after_group(&words.out.tokens, words.at);
            (key, is_conditional) = (words.statement_key(), true);
        }
        match key {
            Key::ElseIf => {
                words.at = after_group(&words.out.tokens, words.at);
                words.cut("then");
            }
            Key::Do | Key::GoTo | Key::Print | Key::Read | Key::Stop | Key::ErrorStop | Key::Pause | Key::Return => {
                words.cut_digits();
            }
            Key::Backspace | Key::Rewind | Key::EndFile | Key::Flush => words.cut_digits(),
            Key::Assign => {
                words.cut_digits();
                words.cut("to");
            }
            Key::Implicit if words.text() != b"none" => drop(words.keyword()),
            Key::Type | Key::Class if words.text() == b"is" => {}
            Key::Module if !self.has_procedures => {}
            Key::Module if words.cut("procedure") => {}
            Key::Module if words.at + 1 == words.out.tokens.len() && !words.text().starts_with(b"subroutine") => {}
            _ if key.is_prefix() => words.procedure_prefix(),
            _ if key.is_type() && !self.in_body && !is_conditional => {
                words.at = after_selector(&words.out.tokens, words.at);
                if words.is_function_header() {
                    words.procedure_prefix();
                }
            }
            _ => {}
        }
        key
    }
}

/// A cursor over the last statement of a scan, whose spans still count the joined text.
struct Words<'a> {
    out: &'a mut Scan,
    at: usize,
}

impl Words<'_> {
    fn text(&self) -> &'static [u8] {
        self.out.tokens.get(self.at).filter(|it| it.kind == TokenKind::Identifier).map_or(&[], |it| it.text.as_bytes())
    }

    fn statement_key(&mut self) -> Key {
        let tokens = &self.out.tokens;
        let Some(operator) = assignment_operator(tokens, self.at) else {
            return self.keyword().unwrap_or(Key::Invalid);
        };
        let is_loop =
            self.text().starts_with(b"do") && find_outside_groups(tokens, operator, TokenKind::Comma).is_some();
        if is_loop && self.cut("do") { Key::Do } else { Key::Assignment }
    }

    /// Cuts off the keyword at the cursor.
    fn keyword(&mut self) -> Option<Key> {
        let key = Key::prefix_of(self.text())?;
        key.words().into_iter().for_each(|word| _ = self.cut(word));
        Some(key)
    }

    /// Makes `word` a token of its own and passes it, if the text at the cursor starts with it.
    fn cut(&mut self, word: &str) -> bool {
        let found = self.text().starts_with(word.as_bytes());
        if found {
            self.cut_after(word.len(), TokenKind::Identifier);
        }
        found
    }

    fn cut_digits(&mut self) {
        let text = self.text();
        let digits = text.iter().take_while(|it| it.is_ascii_digit()).count();
        if digits > 0 {
            self.cut_after(if text.get(digits) == Some(&b'_') { text.len() } else { digits }, TokenKind::Number);
        }
    }

    fn cut_after(&mut self, length: usize, kind: TokenKind) {
        let (left, right) = self.text().split_at(length);
        let Scan { tokens, spans, .. } = self.out;
        tokens[self.at].kind = kind;
        if !right.is_empty() {
            let Span { file, range } = spans[self.at];
            let (start, end) = (range.start().into(), range.end().into());
            tokens[self.at].text = Name::new(left);
            spans[self.at] = Span::new(file, start, start + length as u32);
            tokens.insert(self.at + 1, Token::new(TokenKind::Identifier, Name::new(right)));
            spans.insert(self.at + 1, Span::new(file, start + length as u32, end));
        }
        self.at += 1;
    }

    /// After a type: whether `function`, a name and a list of names follow.
    fn is_function_header(&self) -> bool {
        let tokens = &self.out.tokens;
        let open = self.at + if kind(tokens, self.at + 1) == TokenKind::Star { 3 } else { 1 };
        let is_name = |at| matches!(kind(tokens, at), TokenKind::Identifier | TokenKind::Comma);
        Key::prefix_of(self.text()).is_some_and(|key| key == Key::Function || key.is_prefix())
            && memchr::memmem::find(self.text(), b"function").is_some()
            && kind(tokens, open) == TokenKind::LeftParen
            && (open + 1..after_group(tokens, open) - 1).all(is_name)
    }

    /// Cuts the words up to and including `function` or `subroutine`.
    fn procedure_prefix(&mut self) {
        const MOST_WORDS: usize = 8;
        for _ in 0..MOST_WORDS {
            match self.keyword() {
                Some(key) if key.is_type() => self.at = after_selector(&self.out.tokens, self.at),
                Some(key) if key.is_prefix() => {}
                _ => return,
            }
        }
    }
}
