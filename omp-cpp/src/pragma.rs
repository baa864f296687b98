//! `#pragma` and `_Pragma`.

use omp_ir::{Name, Span, Token, TokenKind};

use crate::codes::PREPROCESSOR_SYNTAX;
use crate::expand::MADE;
use crate::index::Directive;
use crate::lexer::tokenize;
use crate::literal::destringize;
use crate::preprocessor::{Item, Preprocessor};
use crate::{LineKind, NearMiss, OperatorPragma};

/// Words that open an OpenMP directive and no well-known pragma of another kind.
const DIRECTIVE_WORDS: &[&str] = &[
    "parallel",
    "for",
    "sections",
    "single",
    "master",
    "masked",
    "critical",
    "barrier",
    "atomic",
    "task",
    "taskloop",
    "taskwait",
    "taskgroup",
    "threadprivate",
    "ordered",
    "flush",
    "target",
    "teams",
];

impl Preprocessor<'_> {
    /// Runs a `#pragma` line. For OpenMP's it yields `PragmaStart` and leaves the rest of the line to be read as text.
    pub fn pragma(&mut self, line: &Directive) -> Option<Item> {
        let first = self.operands(line).next();
        if let Some(omp) = first.filter(|it| it.token.text == "omp" && self.text.is_none()) {
            if self.frame.system {
                return None;
            }
            let frame = &mut self.frame;
            (frame.position, frame.limit) = (omp.span.range.end().into(), line.end as usize);
            frame.pragma_end = Some(line.next as usize);
            let span = frame.span(line.start as usize, frame.position);
            return Some(Item { token: Token::fixed(TokenKind::PragmaStart), span });
        }
        let words: Vec<Token> = self.operands(line).take(4).map(|item| item.token).collect();
        if let Some(first) = first.filter(|_| !self.frame.system) {
            self.note_near_miss(self.line_span(line), first.span, &words);
        }
        let kind = self.other_pragma(&words);
        self.record(line, kind);
        None
    }

    fn other_pragma(&mut self, words: &[Token]) -> LineKind {
        let word = |index: usize| words.get(index).map_or(Name::EMPTY, |token| token.text);
        let operand = || Name::new(destringize(word(2).as_bytes()));
        let state = &mut self.state;
        match word(0).as_bytes() {
            b"once" => {
                state.once.insert(self.frame.source.id);
                return LineKind::Once;
            }
            b"push_macro" => {
                state.pushed.push((operand(), state.macros.get(operand()).cloned()));
                return LineKind::PushMacro(operand());
            }
            b"pop_macro" => {
                let name = operand();
                if let Some(index) = state.pushed.iter().rposition(|pushed| pushed.0 == name) {
                    state.macros.set(name, state.pushed.remove(index).1);
                }
                return LineKind::PopMacro(name);
            }
            // `GCC system_header` only silences warnings. Obeying it would drop the header's OpenMP directives.
            _ => {}
        }
        LineKind::Pragma(word(0))
    }

    fn note_near_miss(&mut self, line: Span, first: Span, words: &[Token]) {
        let opens_directive =
            |index: usize| words.get(index).is_some_and(|it| DIRECTIVE_WORDS.contains(&&*it.text.to_str()));
        let word = words[0].text.to_str().to_ascii_lowercase();
        let resembles = matches!(word.as_str(), "omp" | "openmp" | "opm" | "mop" | "ompp" | "oomp" | "ommp" | "0mp");
        let loosely = matches!(word.as_str(), "om" | "op" | "mp" | "pmo" | "amp" | "imp" | "onp" | "omo" | "open");
        if resembles || loosely && opens_directive(1) {
            self.output.record.near_misses.push(NearMiss { line, word: first });
        } else if opens_directive(0) && (word != "parallel" || words.len() > 1) {
            let start = first.range.start().into();
            self.output.record.near_misses.push(NearMiss { line, word: Span::new(first.file, start, start) });
        }
    }

    /// Runs `_Pragma`, whose name was just read.
    pub fn pragma_operator(&mut self, name: Item) {
        let mut expect = |kind| self.next_expanded().filter(|item| item.token.kind == kind);
        let operand = expect(TokenKind::LeftParen).and_then(|_| expect(TokenKind::String));
        let Some(operand) = operand.filter(|_| expect(TokenKind::RightParen).is_some()) else {
            return self.report(&PREPROCESSOR_SYNTAX, name.span, "`_Pragma` takes one string literal in parentheses");
        };
        let literal = operand.token.text;
        let mut words = tokenize(&destringize(literal.as_bytes()));
        if words.first().is_some_and(|word| word.text == "omp") {
            if !self.frame.system {
                words[0] = Token::fixed(TokenKind::PragmaStart);
                words.push(Token::fixed(TokenKind::PragmaEnd));
                let items: Vec<_> = words.into_iter().map(|token| Item { token, span: MADE }).collect();
                self.push_expansion(Name::EMPTY, &items);
            }
            return;
        }
        if !self.frame.system {
            let pragma = OperatorPragma { before: self.output_length(), call: MADE, literal };
            self.output.record.operator_pragmas.push(pragma);
        }
        self.other_pragma(&words);
    }
}
