//! Turns `[[omp::directive(…)]]`, `[[omp::sequence(…)]]` and `[[omp::decl(…)]]` into the pragma form.

use omp_ir::{
    Association, DirectiveKind, Form, Language, Name, Token, TokenFlags, TokenKind, TokenRange, directive_name,
    expand_attribute,
};

use super::{Edit, Source, old, punctuator};
use crate::keyword::{KEYWORDS, Keyword};
use crate::parser::after_group;

/// The edits for all of `tokens`. Malformed attributes go to `report`.
pub(super) fn edits(tokens: &[Token], report: &mut dyn FnMut(TokenRange, &str)) -> Vec<Edit> {
    let reader = Reader { tokens };
    let (mut edits, mut index) = (Vec::<Edit>::new(), 0);
    while (index as usize) < tokens.len() {
        let found = reader.attributes(index, report);
        if found.directives.is_empty() {
            index = found.end.max(index + 1);
            continue;
        }
        let floor = edits.last().map_or(0, |edit| edit.range.end);
        let edit = match found.directives.iter().any(|it| reader.is_about_declaration(it)) {
            true => reader.declaration(reader.declaration_start(index, floor), report),
            false => reader.statement(index, found),
        };
        index = edit.range.end.max(index + 1);
        edits.push(edit);
    }
    edits
}

struct Reader<'a> {
    tokens: &'a [Token],
}

/// A run of attribute specifiers.
struct Attributes {
    directives: Vec<Directive>,
    /// Specifiers that hold the other attributes.
    others: Vec<Source>,
    end: u32,
}

struct Directive {
    range: TokenRange,
    /// Whether it is `omp::decl`, whose list is what the attribute belongs to.
    names_entity: bool,
}

impl Reader<'_> {
    fn is(&self, index: u32, kind: TokenKind) -> bool {
        self.tokens.get(index as usize).is_some_and(|token| token.kind == kind)
    }

    fn attributes(&self, start: u32, report: &mut dyn FnMut(TokenRange, &str)) -> Attributes {
        let mut found = Attributes { directives: Vec::new(), others: Vec::new(), end: start };
        while self.is(found.end, TokenKind::LeftBracket) && self.is(found.end + 1, TokenKind::LeftBracket) {
            let mut first = found.end + 2;
            loop {
                let range = TokenRange::new(first, self.attribute_end(first));
                match expand_attribute(self.tokens, range) {
                    Some(Ok(ranges)) => found.directives.extend(ranges.into_iter().map(|range| self.directive(range))),
                    Some(Err(fault)) => {
                        report(fault, "expected `omp::directive(…)`, `omp::decl(…)` or `omp::sequence(…)`")
                    }
                    None if range.is_empty() => {}
                    None => {
                        found.others.extend([punctuator(TokenKind::LeftBracket); 2].into_iter().chain(old(range)));
                        found.others.extend([punctuator(TokenKind::RightBracket); 2]);
                    }
                }
                first = range.end + 1;
                if !self.is(range.end, TokenKind::Comma) {
                    break;
                }
            }
            if !self.is(first - 1, TokenKind::RightBracket) || !self.is(first, TokenKind::RightBracket) {
                // The parser reports it.
                return Attributes { directives: Vec::new(), others: Vec::new(), end: first - 1 };
            }
            found.end = first + 1;
        }
        found
    }

    /// Where the attribute that starts at `index` ends: its name, then any arguments.
    fn attribute_end(&self, mut index: u32) -> u32 {
        while [TokenKind::Identifier, TokenKind::ColonColon, TokenKind::Colon].iter().any(|&it| self.is(index, it)) {
            index += 1;
        }
        if self.is(index, TokenKind::LeftParen) { after_group(self.tokens, index) } else { index }
    }

    fn directive(&self, range: TokenRange) -> Directive {
        let word = self.tokens[range.start as usize - 2].text;
        Directive { range, names_entity: word == "decl" || word == "__decl__" }
    }

    fn kind(&self, directive: &Directive) -> Option<(DirectiveKind, Form)> {
        directive_name(&self.tokens[directive.range.indices()], Language::C)
            .map(|(name, form)| (name.innermost(), form))
    }

    fn precedes_function(&self, directive: &Directive) -> bool {
        self.kind(directive)
            .is_some_and(|(kind, form)| form == Form::Plain && kind.spec().association == Association::Declaration)
    }

    fn is_about_declaration(&self, directive: &Directive) -> bool {
        directive.names_entity || self.precedes_function(directive)
    }

    /// The edit for the attributes of the statement at `start`.
    fn statement(&self, start: u32, found: Attributes) -> Edit {
        let mut tokens: Vec<_> = found.directives.iter().flat_map(|it| pragma(old(it.range))).collect();
        // A stand-alone directive is written on a null statement, which is no statement of the program.
        let alone = found.directives.last().and_then(|it| self.kind(it)).is_some_and(|(kind, form)| {
            let has_dependence = || self.tokens[TokenRange::new(start, found.end).indices()].iter().any(is_dependence);
            form != Form::Plain
                || kind.spec().association == Association::None
                || kind == DirectiveKind::Ordered && has_dependence()
        });
        let absorbs = alone && found.others.is_empty() && self.is(found.end, TokenKind::Semicolon);
        tokens.extend(found.others);
        Edit { range: TokenRange::new(start, found.end + u32::from(absorbs)), tokens }
    }

    /// The start of the declaration that holds the token at `index`, at `floor` or after it.
    fn declaration_start(&self, index: u32, floor: u32) -> u32 {
        use TokenKind::*;
        let bounds = |&it: &u32| [Semicolon, LeftBrace, RightBrace, PragmaEnd].iter().any(|&kind| self.is(it, kind));
        (floor..index).rev().find(bounds).map_or(floor, |it| it + 1)
    }

    /// The edit for the declaration at `start`. Directives about a function go before it, and those that name what it
    /// declares go after it.
    fn declaration(&self, start: u32, report: &mut dyn FnMut(TokenRange, &str)) -> Edit {
        let (mut before, mut tokens, mut after) = (Vec::new(), Vec::new(), Vec::new());
        let mut declarators = Declarators::default();
        let mut index = start;
        while !declarators.finished && (index as usize) < self.tokens.len() {
            let found = self.attributes(index, report);
            for directive in found.directives {
                match directive.names_entity && !self.precedes_function(&directive) {
                    true => after.push((directive, (index != start).then_some(declarators.names.len()))),
                    false => before.extend(pragma(old(directive.range))),
                }
            }
            tokens.extend(found.others);
            index = found.end;
            if after.is_empty() && !before.is_empty() {
                break;
            }
            let next = declarators.step(self.tokens, index);
            tokens.extend(old(TokenRange::new(index, next)));
            index = next;
        }
        before.extend(tokens);
        for (directive, declarator) in after {
            let names =
                declarator.map_or(&declarators.names[..], |it| declarators.names.get(it..=it).unwrap_or_default());
            before.extend(pragma(self.with_list(&directive, names).into_iter()));
        }
        Edit { range: TokenRange::new(start, index), tokens: before }
    }

    /// `directive` with `names` as its list, or as that of its `enter`, `link` or `local` clause.
    fn with_list(&self, directive: &Directive, names: &[u32]) -> Vec<Source> {
        let range = directive.range;
        let words = &self.tokens[range.indices()];
        let declares_target = self.kind(directive).is_some_and(|it| it.0 == DirectiveKind::DeclareTarget);
        let clause = words.iter().position(|it| ["enter", "to", "link", "local"].iter().any(|word| it.text == *word));
        let split =
            if declares_target { clause.map_or(range.end, |it| range.start + it as u32 + 1) } else { range.start + 1 };
        let split = split.min(range.end);
        let mut tokens: Vec<_> = old(TokenRange::new(range.start, split)).collect();
        if declares_target && clause.is_none() {
            let enter = Token::new(TokenKind::Identifier, Name::new("enter"));
            tokens.push(Source::New(Token { flags: TokenFlags::SPACE_BEFORE, ..enter }));
        }
        for (position, &name) in names.iter().enumerate() {
            tokens.extend([
                punctuator(if position == 0 { TokenKind::LeftParen } else { TokenKind::Comma }),
                Source::Old(name),
            ]);
        }
        tokens.extend(names.first().map(|_| punctuator(TokenKind::RightParen)));
        tokens.extend(old(TokenRange::new(split, range.end)));
        tokens
    }
}

/// Finds the names that a declaration declares, by their position alone.
#[derive(Default)]
struct Declarators {
    /// The tokens of the names of the finished declarators.
    names: Vec<u32>,
    /// The last name in the current one.
    name: Option<u32>,
    in_initializer: bool,
    finished: bool,
}

impl Declarators {
    /// Reads the token or group at `index`, and returns the index after it.
    fn step(&mut self, tokens: &[Token], index: u32) -> u32 {
        let Some(token) = tokens.get(index as usize) else { return index };
        let kind_at = |index: Option<u32>| tokens.get(index? as usize).map(|token| token.kind);
        let keyword = KEYWORDS.get(token.text).map(|it| it.0);
        let is_body =
            token.kind == TokenKind::LeftBrace && kind_at(index.checked_sub(1)) == Some(TokenKind::RightParen);
        match token.kind {
            TokenKind::Equal => self.in_initializer = true,
            TokenKind::Comma | TokenKind::Semicolon | TokenKind::LeftBrace
                if token.kind != TokenKind::LeftBrace || is_body && !self.in_initializer =>
            {
                self.names.extend(self.name.take());
                (self.in_initializer, self.finished) = (false, token.kind != TokenKind::Comma);
            }
            TokenKind::LeftParen if !self.in_initializer && kind_at(Some(index + 1)) == Some(TokenKind::Star) => {
                return index + 1;
            }
            TokenKind::Identifier
                if !self.in_initializer && keyword.is_none_or(|it| matches!(it, Keyword::Floating(_))) =>
            {
                self.name = Some(index);
            }
            _ => {}
        }
        after_group(tokens, index)
    }
}

fn is_dependence(token: &Token) -> bool {
    token.text == "depend" || token.text == "doacross"
}

fn pragma(inside: impl Iterator<Item = Source>) -> impl Iterator<Item = Source> {
    [punctuator(TokenKind::PragmaStart)].into_iter().chain(inside).chain([punctuator(TokenKind::PragmaEnd)])
}
