//! Runs directive lines.

use std::sync::Arc;

use omp_ir::{Code, Name, Span, TokenKind, TokenRange};

use crate::codes::{ERROR_DIRECTIVE, PREPROCESSOR_SYNTAX, WARNING_DIRECTIVE};
use crate::index::{Directive, Keyword};
use crate::lexer::{Lexeme, lexemes, next_lexeme};
use crate::macros::{Definition, Macro};
use crate::preprocessor::{Item, Preprocessor};
use crate::{Branch, Inactive, Line, LineKind, traditional};

impl Preprocessor<'_> {
    /// Runs the frame's next directive. An OpenMP directive yields its `PragmaStart`.
    pub fn run_directive(&mut self) -> Option<Item> {
        use Keyword::*;
        let index = self.frame.next_directive;
        let line = *self.frame.source.lexed.directives().get(index)?;
        self.frame.seek(line.next as usize, index + 1);
        match line.keyword {
            If | Ifdef | Ifndef => self.choose_branch(index, true),
            Elif | Elifdef | Elifndef | Else | Endif => self.choose_branch(index, false),
            Define => self.define(&line),
            Undef => self.undefine(&line),
            Include | IncludeNext | Import => self.include(&line),
            Embed => self.embed(&line),
            Line => self.renumber(&line),
            Pragma => return self.pragma(&line),
            Error => self.quote_line(&ERROR_DIRECTIVE, &line, ""),
            Warning => self.quote_line(&WARNING_DIRECTIVE, &line, ""),
            Unknown => self.quote_line(&PREPROCESSOR_SYNTAX, &line, "unknown preprocessor directive: "),
            Ignored => self.record(&line, LineKind::Other),
        }
        None
    }

    pub fn line_span(&self, line: &Directive) -> Span {
        Span::new(self.frame.source.id, line.start, line.end)
    }

    pub fn record(&mut self, line: &Directive, kind: LineKind) {
        if self.frame.recorded {
            let (span, now) = (self.line_span(line), self.output_length());
            self.output.record.lines.push(Line { span, kind, tokens: TokenRange::new(now, now) });
        }
    }

    pub fn malformed(&mut self, line: &Directive, message: impl Into<String>) {
        self.report(&PREPROCESSOR_SYNTAX, self.line_span(line), message);
    }

    /// The tokens after the line's keyword.
    pub fn operands(&self, line: &Directive) -> impl Iterator<Item = Item> {
        lexemes(self.frame.source.lexed.slice(0, line.end), line.operand as usize)
            .map(|it| Item { token: it.token, span: self.frame.span(it.start, it.end) })
    }

    /// The tokens after the line's keyword, with macros expanded and no symbolic values.
    pub fn expanded_operands(&mut self, line: &Directive) -> Vec<Item> {
        self.in_directive(line, |this| std::iter::from_fn(|| this.next_concrete()).collect())
    }

    /// Walks a conditional from its line at `index` to the first branch that is taken, or if not `open` to its end.
    fn choose_branch(&mut self, mut index: usize, open: bool) {
        loop {
            let line = self.frame.source.lexed.directives()[index];
            let (branch, taken) = match line.keyword {
                Keyword::Endif => (Branch::Endif, true),
                Keyword::Else => (Branch::Else, open),
                Keyword::If | Keyword::Ifdef | Keyword::Ifndef => (Branch::If, self.holds(&line)),
                _ => (Branch::Elif, open && self.holds(&line)),
            };
            self.record(&line, LineKind::Conditional { branch, taken });
            if taken {
                return self.frame.seek(line.next as usize, index + 1);
            }
            if self.frame.recorded {
                self.record_inactive(index);
            }
            let lexed = &self.frame.source.lexed;
            index = line.sibling as usize;
            if index >= lexed.directives().len() {
                return self.frame.seek(lexed.bytes().len(), lexed.directives().len());
            }
        }
    }

    fn holds(&mut self, line: &Directive) -> bool {
        let wanted = match line.keyword {
            Keyword::Ifdef | Keyword::Elifdef => true,
            Keyword::Ifndef | Keyword::Elifndef => false,
            _ => return self.evaluate(line),
        };
        self.macro_name(line).is_some_and(|name| self.state.macros.get(name.token.text).is_some() == wanted)
    }

    fn record_inactive(&mut self, index: usize) {
        let (file, lexed) = (self.frame.source.id, &self.frame.source.lexed);
        let (line, all) = (&lexed.directives()[index], lexed.directives());
        let rest = Span::new(file, line.next, lexed.bytes().len() as u32);
        let span = all.get(line.sibling as usize).map_or(rest, |sibling| lexed.between(file, line, sibling));
        let directives = if self.text.is_some() {
            traditional::sentinel_lines(lexed.bytes(), span)
        } else {
            let is_openmp = |it: &&Directive| self.operands(it).next().is_some_and(|word| word.token.text == "omp");
            let pragmas = all[index + 1..all.len().min(line.sibling as usize)].iter();
            pragmas.filter(|it| it.keyword == Keyword::Pragma).filter(is_openmp).map(|it| self.line_span(it)).collect()
        };
        self.output.record.inactive.push(Inactive { span, directives });
    }

    fn macro_name(&mut self, line: &Directive) -> Option<Lexeme> {
        let first = next_lexeme(self.frame.source.lexed.slice(0, line.end), line.operand as usize);
        let name = first.filter(|lexeme| lexeme.token.kind == TokenKind::Identifier);
        if name.is_none() {
            self.malformed(line, "expected a macro's name");
        }
        name
    }

    fn define(&mut self, line: &Directive) {
        let Some(name) = self.macro_name(line) else { return };
        let definition = Definition::new(self.frame.source.lexed.clone(), name.end as u32, line.end);
        // Only a body with `#` or parameters can be wrong, and traditional mode has no operators.
        let text = self.frame.source.lexed.slice(name.end as u32, line.end);
        let suspect = !self.frame.system && self.text.is_none() && (text.starts_with(b"(") || text.contains(&b'#'));
        if let Some(fault) = suspect.then(|| definition.body().fault).flatten() {
            self.malformed(line, fault);
        }
        self.state.macros.set(name.token.text, Some(Macro::Defined(Arc::new(definition))));
        self.record(line, LineKind::Define(name.token.text));
    }

    fn undefine(&mut self, line: &Directive) {
        let Some(name) = self.macro_name(line) else { return };
        self.state.macros.set(name.token.text, None);
        self.record(line, LineKind::Undef(name.token.text));
    }

    fn renumber(&mut self, line: &Directive) {
        let operands = self.expanded_operands(line);
        let Some(number) = operands.first().and_then(|it| it.token.text.to_str().parse().ok()) else {
            return self.malformed(line, "expected a line number");
        };
        let file: Option<Name> =
            operands.get(1).filter(|it| it.token.kind == TokenKind::String).map(|it| it.token.text);
        self.frame.known_line = (line.next as usize, number);
        self.frame.presumed_name = file.or(self.frame.presumed_name);
        self.record(line, LineKind::Line { number, file });
        let is_marker = self.frame.source.lexed.slice(line.operand, line.end).first().is_some_and(u8::is_ascii_digit);
        if is_marker && file.is_some() && self.frame.recorded {
            self.set_system(operands[2..].iter().any(|flag| flag.token.text == "3"));
        }
    }

    fn quote_line(&mut self, code: &'static Code, line: &Directive, prefix: &str) {
        let text = String::from_utf8_lossy(self.frame.source.lexed.slice(line.start, line.end));
        let words: Vec<_> = text.split_whitespace().filter(|&word| word != "\\").collect();
        let message = format!("{prefix}{}", words.join(" "));
        self.report(code, self.line_span(line), message);
        self.record(line, LineKind::Other);
    }
}
