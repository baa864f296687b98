//! Functions defined between `begin declare variant` and its end (OpenMP 5.2, section 7.5.5).
//!
//! Each gets a name of its own, and its base function gets the `declare variant` directive that would have named it.

use omp_ast::Attributes;
use omp_ir::{Name, Token, TokenKind};

use super::Scanner;
use crate::parser::{Head, after_group};

/// A context selector: the name of each trait set, with the tokens of each of its traits.
#[derive(Clone, Debug, Default)]
pub(super) struct Selector(Vec<(Token, Vec<Vec<Token>>)>);

impl Selector {
    /// Adds the traits of a `match` clause, given as its tokens.
    pub fn add(&mut self, clause: &[Token]) {
        for set in split_at_commas(inside(clause, 1)) {
            let Some(&name) = set.first() else { continue };
            let position = self.0.iter().position(|it| it.0.text == name.text).unwrap_or_else(|| {
                self.0.push((name, Vec::new()));
                self.0.len() - 1
            });
            let (traits, outer) = (split_at_commas(inside(set, 2)), std::mem::take(&mut self.0[position].1));
            // An inner region's traits stand in for the outer ones of the same name.
            let is_new = |outer: &Vec<Token>| {
                !traits.iter().any(|it| it.first().map(|it| it.text) == outer.first().map(|it| it.text))
            };
            self.0[position].1 = outer.into_iter().filter(is_new).chain(traits.iter().map(|it| it.to_vec())).collect();
        }
    }

    /// `#pragma omp declare variant(variant) match(…)`
    fn directive(&self, variant: Name) -> Vec<Token> {
        let fixed = |kind| [Token::fixed(kind)];
        let set = |(name, traits): &(Token, Vec<Vec<Token>>)| {
            let traits = traits.join(&Token::fixed(TokenKind::Comma));
            [
                &[*name],
                &fixed(TokenKind::Equal),
                &fixed(TokenKind::LeftBrace),
                &traits[..],
                &fixed(TokenKind::RightBrace),
            ]
            .concat()
        };
        let sets = self.0.iter().map(set).collect::<Vec<_>>().join(&Token::fixed(TokenKind::Comma));
        let opening = omp_cpp::tokenize(&[b"declare variant(", variant.as_bytes(), b") match("].concat());
        [
            &fixed(TokenKind::PragmaStart),
            &opening[..],
            &sets,
            &fixed(TokenKind::RightParen),
            &fixed(TokenKind::PragmaEnd),
        ]
        .concat()
    }
}

/// What the brackets hold that open at `open` and close at the end of `tokens`.
fn inside(tokens: &[Token], open: usize) -> &[Token] {
    tokens.get(open + 1..tokens.len().saturating_sub(1)).unwrap_or_default()
}

fn split_at_commas(tokens: &[Token]) -> Vec<&[Token]> {
    let (mut parts, mut start, mut index) = (Vec::new(), 0, 0);
    while let Some(token) = tokens.get(index) {
        if token.kind == TokenKind::Comma {
            parts.push(&tokens[start..index]);
            start = index + 1;
        }
        index = after_group(tokens, index as u32) as usize;
    }
    parts.push(&tokens[start..]);
    parts
}

impl Scanner<'_> {
    /// Renames the function of `head`, which has just been read inside a region with `selector`, and reads it again.
    pub(super) fn define_variant(&mut self, head: Head, selector: &Selector) -> Option<Head> {
        let parser = &mut self.parser;
        let token = parser.declared.last()?.token;
        let mut base = parser.tree[head.symbol].clone();
        let earlier = parser.file.layers().filter_map(|it| it.function_directives.get(&base.name)).map(Vec::len);
        let variant = Name::new(
            [base.name.as_bytes(), format!("_omp_variant_{}", earlier.sum::<usize>() + 1).as_bytes()].concat(),
        );
        let mut tokens = selector.directive(variant);
        tokens.extend_from_slice(&parser.tree.tokens[head.range.indices()]);
        let order = parser.file.order;
        parser.file.top.to_mut().function_directives.entry(base.name).or_default().push((order, tokens));
        if let Some((_, declared)) = parser.file.get(base.name, crate::file_scope::Namespace::Ordinary) {
            base = declared.clone();
        }
        base.attributes |= Attributes::HAS_VARIANTS;
        parser.file.insert(base);

        parser.tree.tokens[token as usize].text = variant;
        self.found.renamed.push(token);
        parser.seek(head.range.start);
        parser.clear();
        parser.declaration().err()
    }
}
