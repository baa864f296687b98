//! Steps over function bodies, and finds where to go on after a fault.
//!
//! In sound code only braces matter. In faulty code the layout is the best evidence, since external declarations and
//! the braces that close them mostly stand in the first column.

use omp_ast::ItemKind;
use omp_ir::TokenKind;

use super::{Piece, Scanner};
use crate::keyword::Keyword;
use crate::parser::END;

impl Scanner<'_> {
    /// The index after the function body that opens at `open`.
    pub(super) fn after_body(&mut self, open: u32) -> u32 {
        if !self.unbalanced {
            if let Some(after) = self.after_braces(open, self.length) {
                return after;
            }
            self.unbalanced = true;
            self.found.truncated = true;
        }
        // A brace is missing, so what looks like a nested function is rather the next external one.
        let limit = self.next_definition(open).unwrap_or(self.length);
        self.after_braces(open, limit).unwrap_or_else(|| self.end_by_layout(open, limit))
    }

    fn after_braces(&self, open: u32, limit: u32) -> Option<u32> {
        let mut depth = 0u32;
        let last = self.parser.tree.tokens.get(open as usize..limit as usize)?.iter().position(|token| {
            depth += u32::from(token.kind == TokenKind::LeftBrace);
            depth -= u32::from(token.kind == TokenKind::RightBrace);
            depth == 0
        });
        Some(open + last? as u32 + 1)
    }

    /// The start of the first function definition after `open`: `type name ( … ) {`.
    fn next_definition(&self, open: u32) -> Option<u32> {
        let parser = &self.parser;
        let is_specifier = |index: u32| match parser.keyword_at(index) {
            Some(keyword) => keyword.is_specifier(),
            None => matches!(parser.kind_at(index), TokenKind::Identifier | TokenKind::Star),
        };
        // The groups that are open, each with whether a function's name precedes it.
        let mut groups = Vec::new();
        let name = (open + 1..self.length).find_map(|index| {
            match parser.kind_at(index) {
                TokenKind::LeftParen => groups.push(Some(index - 1).filter(|&it| parser.name_at(it).is_some())),
                TokenKind::RightParen => {
                    let name = groups.pop().flatten().filter(|_| parser.kind_at(index + 1) == TokenKind::LeftBrace);
                    return name.filter(|&name| is_specifier(name - 1) || self.in_first_column(name));
                }
                _ => {}
            }
            None
        })?;
        let earliest = (open + 1..name).rev().take_while(|&index| is_specifier(index)).last().unwrap_or(name);
        Some((earliest..=name).find(|&index| self.in_first_column(index)).unwrap_or(earliest))
    }

    /// Where the layout says that the unclosed body at `open` ends, at `limit` or before.
    fn end_by_layout(&self, open: u32, limit: u32) -> u32 {
        if self.in_first_column(open + 1) {
            return limit;
        }
        let end = (open + 1..limit).find_map(|index| match self.parser.kind_at(index) {
            TokenKind::RightBrace => self.in_first_column(index).then_some(index + 1),
            _ if self.parser.keyword_at(index).is_some_and(Keyword::is_specifier) => {
                self.in_first_column(index).then_some(index)
            }
            _ => None,
        });
        end.unwrap_or(limit)
    }

    /// Where to go on after the faulty declaration that began at `start`.
    pub(super) fn next_declaration(&self, start: u32) -> u32 {
        let (parser, mut depth) = (&self.parser, 0u32);
        let from = parser.position.max(start + 1);
        // A stray brace leaves the rest of its function outside, still indented.
        let ends_early = |it: &Piece| self.in_first_column(it.range.start) && !self.in_first_column(it.range.end - 1);
        let function = self.found.pieces.iter().rev().take(8).find(|it| it.kind == ItemKind::Procedure);
        let indented = !self.in_first_column(start) && function.is_some_and(ends_early);
        let is_next = |&index: &u32| {
            let kind = parser.kind_at(index);
            let after_end =
                depth == 0 && matches!(parser.kind_at(index - 1), TokenKind::Semicolon | TokenKind::RightBrace);
            depth = match kind {
                TokenKind::LeftBrace => depth + 1,
                TokenKind::RightBrace => depth.saturating_sub(1),
                _ => depth,
            };
            match kind {
                END => true,
                TokenKind::PragmaStart => after_end && !indented,
                TokenKind::Identifier if parser.keyword_at(index).is_none_or(Keyword::starts_declaration) => {
                    after_end && !indented
                        || self.in_first_column(index) && parser.kind_at(index + 1) != TokenKind::Colon
                }
                _ => false,
            }
        };
        (from..self.length).find(is_next).unwrap_or(self.length)
    }

    fn in_first_column(&self, index: u32) -> bool {
        let spans = &self.origins.spans;
        let Some(span) = spans.get(index as usize) else { return false };
        // All the tokens that a macro yields may have the place of its name.
        if index.checked_sub(1).and_then(|before| spans.get(before as usize)) == Some(span) {
            return false;
        }
        let text = self.db.file_by_id(span.file).text(self.db).unwrap_or_default();
        matches!(text.get(..span.range.start().into()), Some([] | [0xEF, 0xBB, 0xBF] | [.., b'\n' | b'\r']))
    }
}
