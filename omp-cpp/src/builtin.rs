//! Macros that the preprocessor computes.

use std::path::Path;

use omp_ir::{Name, Token, TokenFlags, TokenKind};

use crate::Config;
use crate::codes::PREPROCESSOR_SYNTAX;
use crate::expand::MADE;
use crate::lexer::spell;
use crate::literal::push_escaped;
use crate::macros::{Macro, Macros};
use crate::preprocessor::{Item, Preprocessor};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Builtin {
    /// A value that stays symbolic, since it depends on the place or the time.
    Positional(TokenKind),
    Counter,
    IncludeLevel,
    Pragma,
    HasInclude,
    HasIncludeNext,
    HasEmbed,
    FeatureTest,
}

const BUILTINS: &[(&str, Builtin)] = &[
    ("__LINE__", Builtin::Positional(TokenKind::Number)),
    ("__FILE__", Builtin::Positional(TokenKind::String)),
    ("__FILE_NAME__", Builtin::Positional(TokenKind::String)),
    ("__BASE_FILE__", Builtin::Positional(TokenKind::String)),
    ("__DATE__", Builtin::Positional(TokenKind::String)),
    ("__TIME__", Builtin::Positional(TokenKind::String)),
    ("__TIMESTAMP__", Builtin::Positional(TokenKind::String)),
    ("__COUNTER__", Builtin::Counter),
    ("__INCLUDE_LEVEL__", Builtin::IncludeLevel),
    ("_Pragma", Builtin::Pragma),
    ("__has_include", Builtin::HasInclude),
    ("__has_include_next", Builtin::HasIncludeNext),
];

pub(crate) fn define(config: &Config, macros: &mut Macros) {
    let tests = config.feature_tests.iter().map(|name| (name.as_str(), Builtin::FeatureTest));
    // A compiler that has `#embed` predefines the results of `__has_embed`.
    let embeds = memchr::memmem::find(&config.definitions, b"__STDC_EMBED_FOUND__").is_some();
    for (name, builtin) in
        BUILTINS.iter().copied().chain(tests).chain(embeds.then_some(("__has_embed", Builtin::HasEmbed)))
    {
        macros.set(Name::new(name), Some(Macro::Builtin(builtin)));
    }
}

pub(crate) fn number(value: impl ToString) -> Token {
    Token::new(TokenKind::Number, Name::new(value.to_string()))
}

impl Preprocessor<'_> {
    pub fn expand_builtin(&mut self, builtin: Builtin, name: Item) -> Option<Item> {
        let mut token = match builtin {
            Builtin::Positional(kind) => Token { kind, flags: TokenFlags::POSITIONAL, ..name.token },
            Builtin::Counter => {
                self.state.counter += 1;
                number(self.state.counter - 1)
            }
            Builtin::IncludeLevel => number(self.includers.len()),
            // In an argument it waits for the rescan, so that `#` still sees it.
            Builtin::Pragma if self.is_isolated() => return Some(name),
            Builtin::Pragma => {
                if self.descend() {
                    self.pragma_operator(name);
                }
                self.expander.depth -= 1;
                return None;
            }
            _ if !self.parenthesis_follows() => return Some(name),
            _ => {
                let value = if self.descend() { self.test(builtin, name) } else { 0 };
                self.expander.depth -= 1;
                number(value)
            }
        };
        token.flags |= name.token.flags & TokenFlags::SPACE_BEFORE;
        if let Builtin::Positional(_) = builtin {
            // Its own span gives it its line; the outermost one must be told from a name that was not expanded.
            let is_outermost = name.span == self.expander.call && !self.is_isolated();
            return Some(Item { token, span: if is_outermost { MADE } else { name.span } });
        }
        Some(Item { token, span: MADE })
    }

    fn test(&mut self, builtin: Builtin, name: Item) -> i64 {
        let operand = self.test_operand(name, builtin == Builtin::FeatureTest);
        if builtin == Builtin::FeatureTest {
            return self.answer(name.token.text, &operand);
        }
        let Some((header, _)) = self.header_name(&operand) else {
            self.report(&PREPROCESSOR_SYNTAX, name.span, "expected `\"file\"` or `<file>`");
            return 0;
        };
        match self.find(&header, builtin == Builtin::HasIncludeNext) {
            Some(found) if builtin == Builtin::HasEmbed && found.source.lexed.text().is_empty() => 2,
            found => found.is_some().into(),
        }
    }

    /// The tokens in the parentheses after `name`. A header's name that is written out is not expanded.
    fn test_operand(&mut self, name: Item, is_feature: bool) -> Vec<Item> {
        let expands = !is_feature || name.token.text.as_bytes().ends_with(b"attribute");
        let (mut items, mut depth) = (Vec::<Item>::new(), 0);
        self.next_unexpanded();
        loop {
            let in_name = items.first().is_some_and(|first| first.token.kind == TokenKind::Less);
            let Some(item) = (if expands && !in_name { self.next_concrete() } else { self.next_unexpanded() }) else {
                self.report(
                    &PREPROCESSOR_SYNTAX,
                    name.span,
                    format!("the operand of `{}` has no `)`", name.token.text),
                );
                return items;
            };
            match item.token.kind {
                TokenKind::RightParen if depth == 0 => return items,
                TokenKind::RightParen => depth -= 1,
                TokenKind::LeftParen => depth += 1,
                _ => {}
            }
            items.push(item);
        }
    }

    fn answer(&mut self, test: Name, operand: &[Item]) -> i64 {
        let operand = spell(&operand.iter().map(|item| item.token).collect::<Vec<_>>());
        let question = format!("{test}({})", String::from_utf8_lossy(&operand));
        if let Some(&answer) = self.config.answers.get(&question) {
            return answer;
        }
        let guess = matches!(test.as_bytes(), b"__has_attribute" | b"__has_builtin" | b"__is_identifier").into();
        let guesses = &mut self.output.record.guesses;
        if guesses.iter().all(|known| known.0 != question) {
            guesses.push((question, guess));
        }
        guess
    }

    pub fn next_concrete(&mut self) -> Option<Item> {
        self.next_expanded().map(|item| self.concrete(item))
    }

    /// Gives a symbolic token its value.
    pub fn concrete(&mut self, item: Item) -> Item {
        if !item.token.flags.contains(TokenFlags::POSITIONAL) {
            return item;
        }
        let path = &self.frame.source.path;
        let text = match item.token.text.as_bytes() {
            b"__LINE__" => number(self.line_number(self.expander.place(item.span).range.start().into())).text,
            b"__FILE__" => self.frame.presumed_name.unwrap_or_else(|| quoted(path)),
            b"__FILE_NAME__" => quoted(Path::new(path.file_name().unwrap_or_default())),
            b"__BASE_FILE__" => quoted(&self.includers.first().unwrap_or(&self.frame).source.path),
            // The time is left out of results, as GCC leaves it out when it is unknown.
            b"__DATE__" => Name::new("\"??? ?? ????\""),
            b"__TIME__" => Name::new("\"??:??:??\""),
            _ => Name::new("\"??? ??? ?? ??:??:?? ????\""),
        };
        Item { token: Token { text, flags: item.token.flags - TokenFlags::POSITIONAL, ..item.token }, ..item }
    }

    fn line_number(&mut self, offset: usize) -> u32 {
        let ((known, line), text) = (self.frame.known_line, self.frame.source.lexed.text());
        let count = |start, end| memchr::memchr_iter(b'\n', text.get(start..end).unwrap_or_default()).count() as u32;
        let line = line.wrapping_add(count(known, offset)).wrapping_sub(count(offset, known));
        self.frame.known_line = (offset, line);
        line
    }
}

fn quoted(path: &Path) -> Name {
    let mut text = vec![b'"'];
    push_escaped(&mut text, path.as_os_str().as_encoded_bytes());
    text.push(b'"');
    Name::new(text)
}
