//! The functions of system headers, which are indexed by name and parsed on first use.

use std::sync::OnceLock;

use omp_ast::{Attributes, FileDeclaration, Symbol, SymbolKind};
use omp_ir::{Token, TokenKind, TokenRange};

use super::Scanner;
use crate::file_scope::{Prototype, View};
use crate::keyword::{Keyword, Storage};
use crate::parser::Parser;

impl Scanner<'_> {
    /// Indexes and steps over the declaration at the cursor, if it plainly declares one function and nothing else.
    pub(super) fn defer_prototype(&mut self) -> bool {
        let start = self.parser.position;
        let Some((name_token, end)) = self.plain_function(start) else { return false };
        let name = self.parser.token_at(name_token).text;
        let definition = self.parser.kind_at(end) == TokenKind::LeftBrace;
        let after = if definition { self.after_body(end) } else { end + 1 };
        self.parser.seek(after);
        if !self.parser.file.declares(name) {
            let order = self.parser.file.order;
            let layer = self.parser.file.top.to_mut();
            let first = layer.prototype_tokens.len() as u32;
            layer.prototype_tokens.extend_from_slice(&self.parser.tree.tokens[start as usize..end as usize]);
            let tokens = TokenRange::new(first, layer.prototype_tokens.len() as u32);
            layer.prototypes.insert(name, Prototype { order, tokens, parsed: OnceLock::new() });
        }
        self.found.declarations.push(FileDeclaration {
            name,
            kind: SymbolKind::Function,
            token: name_token,
            declaration: TokenRange::new(start, after),
            specifiers: TokenRange::new(start, name_token),
            declarator: TokenRange::new(name_token, self.parser.after_group(name_token + 1)),
            storage_class: None,
            definition,
            system: true,
        });
        true
    }

    /// For `specifiers name ( … ) attributes`, the index of the name and that of the `;` or `{` which follows.
    fn plain_function(&self, start: u32) -> Option<(u32, u32)> {
        let parser = &self.parser;
        let (mut index, mut typed) = (start, false);
        let name = loop {
            let token = parser.token_at(index);
            index = match (token.kind, parser.keyword_of(token)) {
                (_, Some(Keyword::Storage(Storage::Typedef))) => return None,
                (_, Some(Keyword::Attribute)) => parser.after_group(index + 1),
                (TokenKind::Star, _) | (_, Some(Keyword::Storage(_) | Keyword::Qualifier(_) | Keyword::Extension)) => {
                    index + 1
                }
                (TokenKind::Identifier, None) if typed => break index,
                (_, Some(Keyword::Tag(_))) if parser.name_at(index + 1).is_some() => {
                    typed = true;
                    index + 2
                }
                (TokenKind::Identifier, None | Some(Keyword::Word(_) | Keyword::Floating(_))) => {
                    typed = true;
                    index + 1
                }
                _ => return None,
            };
        };
        if parser.kind_at(name + 1) != TokenKind::LeftParen {
            return None;
        }
        index = parser.after_group(name + 1);
        while matches!(parser.keyword_at(index), Some(Keyword::Attribute | Keyword::Asm)) {
            index = parser.after_group(index + 1);
        }
        matches!(parser.kind_at(index), TokenKind::Semicolon | TokenKind::LeftBrace).then_some((name, index))
    }
}

/// The function that `tokens` declare.
pub(crate) fn parse_prototype(file: View<'_>, tokens: &[Token]) -> Option<Symbol> {
    let mut parser = Parser::new(tokens.to_vec(), file, None);
    parser.muted = true;
    parser.declaration().ok()?;
    let mut symbol = parser.tree[parser.declared.last()?.symbol].clone();
    symbol.attributes |= Attributes::SYSTEM;
    Some(symbol)
}
