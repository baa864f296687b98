//! Edits to directives. A directive's range runs from its `PragmaStart` to its `PragmaEnd`, and its text is given
//! without a sentinel.

use omp_ir::{Language, Span, TokenKind, TokenRange};

use super::{Cause, Edits, Line, LineKind, Refusal, Side, written_span};
use crate::Item;

impl<'db> Edits<'db> {
    /// Adds `clauses`, such as `private(a) nowait`, at the end of a directive.
    pub fn add_clauses(&mut self, item: Item<'db>, directive: TokenRange, clauses: &str) -> Result<(), Refusal> {
        let origins = item.origins(self.db);
        let (span, text) = match origins.expansion(directive.start) {
            None => (self.token_span(item, directive.end.saturating_sub(2)), format!(" {clauses}")),
            Some(expansion) => {
                let Span { file, range } = expansion.call;
                let call = self.text(expansion.call);
                let quote = memchr::memrchr(b'"', call).filter(|_| call.starts_with(b"_Pragma"));
                let reason = "this directive comes from a macro or an attribute";
                let quote = quote.ok_or_else(|| Refusal::new(Cause::Macro, expansion.call, reason))?;
                let end = u32::from(range.start()) + quote as u32;
                (Span::new(file, end, end), format!(" {}", clauses.replace('\\', "\\\\").replace('"', "\\\"")))
            }
        };
        let end = span.range.end().into();
        self.splice(item, span.file, end..end, text.into_bytes());
        Ok(())
    }

    /// Removes a clause with the commas beside it, and with any continuation line that only it needed.
    pub fn remove_clause(&mut self, item: Item<'db>, clause: TokenRange) -> Result<(), Refusal> {
        let is_comma =
            |token: &u32| item.tokens(self.db).get(*token as usize).is_some_and(|it| it.kind == TokenKind::Comma);
        let commas: Vec<_> = [clause.start.saturating_sub(1), clause.end].into_iter().filter(is_comma).collect();
        commas.into_iter().map(TokenRange::at).chain([clause]).try_for_each(|range| self.remove_tokens(item, range))
    }

    /// Takes those of the list `items` of `clause` that are `unwanted` out of it. A clause that keeps none goes too.
    pub fn remove_items(
        &mut self,
        item: Item<'db>,
        clause: TokenRange,
        items: &[TokenRange],
        unwanted: impl Fn(TokenRange) -> bool,
    ) -> Result<(), Refusal> {
        let Some(first_kept) = items.iter().position(|&range| !unwanted(range)) else {
            return self.remove_clause(item, clause);
        };
        if first_kept > 0 {
            let (leading, kept) = (TokenRange::new(items[0].start, items[first_kept].start), items[first_kept]);
            let span = written_span(self.db, item, leading)?;
            let end = self.token_span(item, kept.start).range.start().into();
            let whole = Span::new(span.file, span.range.start().into(), end);
            match self.text(whole).iter().any(|byte| b"!/#".contains(byte)) {
                true => (leading.start..leading.end).try_for_each(|it| self.remove_tokens(item, TokenRange::at(it)))?,
                false => self.splice(item, span.file, whole.range.into(), Vec::new()),
            }
        }
        for &range in items[first_kept..].iter().filter(|&&range| unwanted(range)) {
            self.remove_tokens(item, TokenRange::at(range.start - 1))?;
            self.remove_tokens(item, range)?;
        }
        Ok(())
    }

    /// Removes tokens of a directive with the blanks and the continuation before them.
    pub(super) fn remove_tokens(&mut self, item: Item<'db>, range: TokenRange) -> Result<(), Refusal> {
        let span = written_span(self.db, item, range)?;
        let previous = self.token_span(item, range.start.saturating_sub(1));
        let gap = Span::new(span.file, previous.range.end().into(), span.range.start().into());
        // Comments and preprocessor lines between two clauses stay.
        let mut lines = self.text(gap).split(|&byte| byte == b'\n');
        let is_bare = previous.file == span.file
            && lines.next().is_some_and(|rest| !rest.contains(&b'!') && !rest.contains(&b'/'))
            && lines.nth(1).is_none();
        let start = if is_bare { gap.range.start().min(span.range.start()) } else { span.range.start() };
        self.splice(item, span.file, start.into()..span.range.end().into(), Vec::new());
        Ok(())
    }

    /// Writes `text` in the place of a directive.
    pub fn replace_directive(&mut self, item: Item<'db>, directive: TokenRange, text: &str) -> Result<(), Refusal> {
        self.replace_lines(item, directive, &[Line::new(LineKind::Directive, text)])
    }

    /// Removes a directive with its lines. Its `end` directive is another.
    pub fn remove_directive(&mut self, item: Item<'db>, directive: TokenRange) -> Result<(), Refusal> {
        self.replace_lines(item, directive, &[])
    }

    /// Writes a directive beside the statements of `range`, and before a Fortran label. Those on one side of the
    /// same code keep the order in which they are inserted.
    pub fn insert_directive(
        &mut self,
        item: Item<'db>,
        side: Side,
        range: TokenRange,
        text: &str,
    ) -> Result<(), Refusal> {
        let before = item.tokens(self.db).get(..range.start as usize).and_then(<[_]>::last);
        let is_labelled = item.unit(self.db).language(self.db) == Language::Fortran
            && before.is_some_and(|it| it.kind == TokenKind::Number);
        let range = TokenRange::new(range.start - if is_labelled { 1 } else { 0 }, range.end);
        self.insert_lines(item, side, range, &[Line::new(LineKind::Directive, text)])
    }

    /// Where a token, or the invocation that yields it, is written.
    fn token_span(&self, item: Item<'db>, token: u32) -> Span {
        let origins = item.origins(self.db);
        origins.expansion(token).map_or(origins.span(TokenRange::at(token)), |it| it.call)
    }

    fn text(&self, span: Span) -> &'db [u8] {
        let text = self.db.file_by_id(span.file).text(self.db).unwrap_or_default();
        text.get(std::ops::Range::<usize>::from(span.range)).unwrap_or_default()
    }
}
