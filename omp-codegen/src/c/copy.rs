//! Copies the user's code with some tokens rewritten and its directives removed.
//!
//! A token that is spelled in the file is rewritten there, in a macro's argument too if every use of that argument
//! wants the same text. Otherwise that one outermost invocation is expanded.

use omp_ast::edit::Splicer;
use omp_ir::{TextRange, TokenKind, TokenRange};
use rustc_hash::FxHashMap;

use super::document::Invocation;
use super::literal::{directive_comment, push_token};
use super::writer::Writer;

/// New text for tokens, in token order.
pub(super) type Rewrites = [(u32, String)];

/// The part of `rewrites` that lies in `range`.
pub(super) fn rewrites_in(rewrites: &Rewrites, range: TokenRange) -> &Rewrites {
    let before = |token| rewrites.partition_point(|rewrite| rewrite.0 < token);
    &rewrites[before(range.start)..before(range.end.max(range.start))]
}

impl Writer<'_> {
    /// Copies the text between `token` and the one before.
    pub fn copy_gap(&mut self, token: u32) {
        self.copy(self.document.gap(token));
    }

    /// Copies `range` with the gap before it, and that after it up to `end`.
    pub fn copy_around(&mut self, range: TokenRange, end: usize, rewrites: &Rewrites) {
        if !range.is_empty() {
            self.copy_gap(range.start);
            self.copy_tokens(range, rewrites);
        }
        self.copy(self.document.gap(range.end).start..end);
    }

    /// Copies from the first token of `range` to its last.
    pub fn copy_tokens(&mut self, range: TokenRange, rewrites: &Rewrites) {
        if range.is_empty() {
            return;
        }
        let document = self.document;
        let bytes = document.bytes(range);
        let (mut token, mut copied) = (range.start, bytes.start);
        let (mut invocations, mut pending) = (document.invocations_from(token), rewrites_in(rewrites, range));
        while token < range.end {
            if let Some(invocation) = invocations.first().filter(|it| it.tokens.contains(token)) {
                let part = TokenRange::new(token, invocation.tokens.end.min(range.end));
                let own = &pending[..pending.partition_point(|rewrite| rewrite.0 < part.end)];
                let has_directive = document.tokens[part.indices()].iter().any(|it| it.kind == TokenKind::PragmaStart);
                let is_whole = part == invocation.tokens && !has_directive;
                if !is_whole || !own.is_empty() {
                    self.copy(copied..invocation.bytes.start);
                    match self.with_new_arguments(invocation, own).filter(|_| is_whole) {
                        Some(text) => self.substitute(invocation.bytes.start, &text),
                        None => self.expand(invocation, part, own),
                    }
                    copied = invocation.bytes.end;
                }
                (token, invocations, pending) = (part.end, &invocations[1..], &pending[own.len()..]);
            } else if document.tokens[token as usize].kind == TokenKind::PragmaStart {
                let start = document.span(token).start;
                let directive = &document.tokens[token as usize..range.end as usize];
                self.copy(copied..start);
                self.substitute(start, directive_comment(directive).as_bytes());
                token += directive.iter().position(|it| it.kind == TokenKind::PragmaEnd).unwrap_or(0) as u32 + 1;
                copied = document.extent(token - 1).end;
                invocations = document.invocations_from(token);
                pending = rewrites_in(pending, TokenRange::new(token, range.end));
            } else {
                if let Some((_, text)) = pending.first().filter(|rewrite| rewrite.0 == token) {
                    let span = document.span(token);
                    self.copy(copied..span.start);
                    self.substitute(span.start, text.as_bytes());
                    (copied, pending) = (span.end, &pending[1..]);
                }
                token += 1;
            }
        }
        self.copy(copied..bytes.end);
    }

    fn substitute(&mut self, offset: usize, text: &[u8]) {
        self.resume(offset);
        self.write(text);
    }

    /// The invocation with `rewrites` made in its arguments, if that has the same effect as making them in its result.
    fn with_new_arguments(&self, invocation: &Invocation, rewrites: &Rewrites) -> Option<Vec<u8>> {
        let (document, call) = (self.document, &invocation.bytes);
        let has_cut = document.conditionals.next_cut(call.start).is_some_and(|cut| cut.start < call.end);
        if !invocation.is_transparent || has_cut {
            return None;
        }
        let mut splicer = Splicer::default();
        let mut unmatched = FxHashMap::<_, i32>::default();
        for (token, text) in rewrites {
            let span = Some(document.span(*token)).filter(|span| span != call)?;
            let within = |offset: usize| Some((offset.checked_sub(call.start)? as u32).into());
            splicer.replace(TextRange::new(within(span.start)?, within(span.end)?), text.as_bytes());
            *unmatched.entry(span).or_default() += 1;
        }
        for token in invocation.tokens.start..invocation.tokens.end {
            unmatched.entry(document.span(token)).and_modify(|count| *count -= 1);
        }
        unmatched.values().all(|&count| count == 0).then(|| splicer.apply(&document.text[call.clone()]).ok())?
    }

    /// Writes the tokens of `part`, which `invocation` yields.
    fn expand(&mut self, invocation: &Invocation, part: TokenRange, mut rewrites: &Rewrites) {
        let document = self.document;
        let (pragmas, origins) = (&document.outline.record.operator_pragmas, &document.outline.origins);
        let call = origins.expansion(part.start).map(|expansion| expansion.call);
        let last = if part.end == invocation.tokens.end { part.end } else { part.end - 1 };
        let pragmas = &pragmas[pragmas.partition_point(|it| it.before < part.start)..];
        let mut pragmas =
            pragmas.iter().take_while(|it| it.before <= last).filter(|it| Some(it.call) == call).peekable();
        let (mut text, mut in_directive) = (String::new(), false);
        for index in part.start..=part.end {
            while let Some(pragma) = pragmas.next_if(|it| it.before == index) {
                text += &format!(" _Pragma({}) ", pragma.literal);
            }
            let Some(&token) = document.tokens.get(index as usize).filter(|_| index < part.end) else { break };
            let rewrite = rewrites.first().filter(|rewrite| rewrite.0 == index);
            rewrites = &rewrites[usize::from(rewrite.is_some())..];
            in_directive |= token.kind == TokenKind::PragmaStart;
            if !in_directive {
                push_token(&mut text, token, rewrite.map_or(token.text.as_bytes(), |rewrite| rewrite.1.as_bytes()));
            }
            in_directive &= token.kind != TokenKind::PragmaEnd;
        }
        if document.text.get(invocation.bytes.end).is_some_and(|next| !b" \t\r\n;,)]".contains(next)) {
            text.push(' ');
        }
        self.apply_macro_lines_before(invocation.bytes.start);
        self.tokens(invocation.bytes.start, &text);
    }
}
