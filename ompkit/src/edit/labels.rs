//! The labels and construct names of a copy.

use omp_ast::{Jump, OpaqueKind, StmtKind};
use omp_ir::{Language, Name, Token, TokenKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::print_expr::Printer;
use crate::syntax::{Expression, Node, Procedure, Statement};

impl<'p> Printer<'_, 'p> {
    /// The new text of each token that names a label or a construct that `node` defines. A Fortran label that nothing
    /// in the copy refers to has the empty text.
    pub fn relabel(&mut self, node: Node<'p>, renames: bool) -> Vec<(u32, Name)> {
        if node.cast::<Procedure>().is_some() || self.is_c() && !renames {
            return Vec::new();
        }
        let (tree, mut defined, mut found) = (node.tree, FxHashMap::default(), Vec::new());
        let text = |token: u32| label_of(&tree.tokens[token as usize]);
        let references = references(node);
        let used: FxHashSet<_> = references.iter().map(|&token| text(token)).collect();
        for statement in node.find::<Statement>() {
            let start = statement.range().start;
            match tree[statement.1].kind {
                StmtKind::Label(name) => {
                    let new = match self.is_c() {
                        true => self.names.fresh(self.at, &name.to_str()),
                        false if used.contains(&name) || is_format(node, start + 1) => self.names.label(self.at),
                        // A label at the top of the copy may be the target of a branch from outside it.
                        false
                            if !renames && statement.parent() == Some(node) && statement.sources().next().is_some() =>
                        {
                            name
                        }
                        false => Name::EMPTY,
                    };
                    defined.insert(name, new);
                    found.push((start, new));
                }
                _ if renames
                    && !self.is_c()
                    && tree.tokens.get(start as usize + 1).is_some_and(|it| it.kind == TokenKind::Colon) =>
                {
                    let name = text(start);
                    defined.entry(name).or_insert_with(|| self.names.fresh(self.at, &name.to_str()));
                }
                _ => {}
            }
        }
        found.extend(references.into_iter().filter_map(|token| Some((token, *defined.get(&text(token))?))));
        found
    }
}

fn is_format(node: Node<'_>, token: u32) -> bool {
    node.tree.tokens.get(token as usize).is_some_and(|it| it.text == "format")
}

/// A token's text, without the leading zeros of a number.
pub(super) fn label_of(token: &Token) -> Name {
    match token.kind {
        TokenKind::Number => Name::new(token.text.to_str().trim_start_matches('0')),
        _ => token.text,
    }
}

/// The tokens of `node` that may refer to a label or name a construct.
fn references(node: Node<'_>) -> Vec<u32> {
    let (tree, range) = (node.tree, node.range());
    let token = |index: u32| tree.tokens.get(index as usize).copied().unwrap_or(Token::fixed(TokenKind::Other));
    let operands: FxHashSet<_> = node
        .find::<Expression>()
        .map(|it| it.range())
        .filter(|it| it.indices().len() == 1)
        .map(|it| it.start)
        .collect();
    let words =
        (range.start..range.end).filter(|it| token(*it).kind == TokenKind::Identifier && !operands.contains(it));
    if node.language() == Language::C {
        return words
            .filter(|&it| it > 0 && (token(it - 1).text == "goto" || token(it - 1).kind == TokenKind::AmpAmp))
            .collect();
    }
    let stands_alone = |it: &u32| {
        let starts = *it == 0
            || matches!(token(it - 1).kind, TokenKind::StatementEnd | TokenKind::PragmaEnd | TokenKind::Number);
        let ends = token(it + 1).kind == TokenKind::StatementEnd && !starts && token(it - 1).kind != TokenKind::Percent;
        ends || starts && token(it + 1).kind == TokenKind::Colon
    };
    let mut found: Vec<_> = words.filter(stands_alone).collect();
    for statement in node.find::<Statement>() {
        let head = tree.head(statement.1);
        let numbers = (head.start..head.end).filter(|&it| token(it).kind == TokenKind::Number);
        let bare = numbers.clone().filter(|it| !operands.contains(it));
        match &tree[statement.1].kind {
            StmtKind::Do { .. } | StmtKind::While { .. } | StmtKind::Concurrent { .. } => {
                found.extend(numbers.take(1).filter(|&it| token(it - 1).text == "do"));
            }
            StmtKind::Jump(Jump::Goto { .. }) => found.extend(bare),
            StmtKind::Opaque(opaque) => {
                found.extend(bare.filter(|&it| opaque.branches.contains(&label_of(&token(it)))));
                found.extend(
                    format_label(tree.tokens_of(head))
                        .filter(|_| opaque.kind == OpaqueKind::Io)
                        .map(|it| head.start + it),
                );
            }
            _ => {}
        }
    }
    found
}

/// Where an input or output statement has the label of its format.
fn format_label(tokens: &[Token]) -> Option<u32> {
    let (mut depth, mut commas) = (0, 0);
    if !matches!(tokens.first()?.text.as_bytes(), b"print" | b"read" | b"write") {
        return None;
    }
    for (index, token) in tokens.iter().enumerate().skip(1) {
        let before = tokens[index - 1];
        let is_second = commas == 1 && before.kind == TokenKind::Comma;
        match token.kind {
            TokenKind::LeftParen => depth += 1,
            TokenKind::RightParen => depth -= 1,
            TokenKind::Comma if depth == 1 => commas += 1,
            TokenKind::Number if index == 1 || depth == 1 && (is_second || tokens[index - 2].text == "fmt") => {
                return Some(index as u32);
            }
            _ => {}
        }
        if depth == 0 {
            break;
        }
    }
    None
}
