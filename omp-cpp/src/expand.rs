//! Macro expansion: finding invocations, collecting arguments and rescanning.
//!
//! Tokens that wait to be rescanned lie on one stack. A macro is active until a token from below its expansion is
//! read, and its name is painted `NO_EXPAND` when it is read before that.

use std::mem;

use omp_ir::{Expansion, FileId, Name, Span, TextRange, TextSize, TokenFlags, TokenKind, TokenRange};
use smallvec::SmallVec;

use crate::codes::MACRO_ARGUMENTS;
use crate::index::Directive;
use crate::lexer::skip_blanks;
use crate::macros::{Body, Macro, Macros};
use crate::preprocessor::{Item, Preprocessor};

/// How many tokens one outermost invocation may handle.
pub(crate) const MAX_EXPANSION: usize = 1 << 24;
/// How deep invocations may nest in arguments, and conditions in parentheses.
pub(crate) const MAX_NESTING: usize = 256;
const MAX_ACTIVE: usize = 4096;
const MAX_TOKENS: usize = 1 << 26;

/// The span of a token that a macro made, until the extent of the outermost invocation is known.
pub(crate) const MADE: Span = Span { file: FileId(u32::MAX), range: TextRange::empty(TextSize::new(0)) };

#[derive(Default)]
pub(crate) struct Expander {
    /// The next token is the last.
    pending: Vec<Item>,
    /// Each active macro, with the length of `pending` beneath its expansion, and those that wait for `settle`.
    active: Vec<(Name, usize)>,
    barrier: Barrier,
    spare: Vec<Buffers>,
    pub depth: usize,
    pub work: usize,
    /// The name of the outermost invocation, or the directive.
    pub call: Span,
    pub quotes_arguments: bool,
}

/// While an argument or a directive is expanded alone, the lengths of `pending` and `active` beneath it.
#[derive(Clone, Copy, Default)]
struct Barrier {
    raised: bool,
    pending: usize,
    active: usize,
}

impl Expander {
    pub fn place(&self, span: Span) -> Span {
        if span.file == MADE.file { self.call } else { span }
    }

    /// Ends the macros from below whose expansions a token has been read.
    #[inline]
    fn settle(&mut self) {
        let length = self.pending.len();
        while self.active.len() > self.barrier.active && self.active.pop_if(|it| it.1 > length).is_some() {}
    }

    /// The pending tokens that may be read.
    #[inline]
    fn readable(&self) -> &[Item] {
        &self.pending[self.barrier.pending..]
    }

    /// Removes the next tokens as far as none can be a macro. They come last first.
    #[inline]
    fn drain_plain(&mut self, macros: &Macros) -> std::vec::Drain<'_, Item> {
        let name = self.readable().iter().rposition(|item| macros.may_have(item.token.text));
        self.pending.drain(self.barrier.pending + name.map_or(0, |index| index + 1)..)
    }
}

/// The arguments of one invocation.
#[derive(Default)]
pub(crate) struct Arguments {
    /// As they were written, and then as they were expanded.
    pub items: Vec<Item>,
    pub list: Vec<Argument>,
    /// Whether the variable arguments were left out along with their comma.
    pub omitted: bool,
}

/// One argument, as ranges of [`Arguments::items`].
#[derive(Clone, Copy)]
pub(crate) struct Argument {
    pub written: TokenRange,
    /// Absent until it is needed, unless the argument holds no macro.
    pub expanded: Option<TokenRange>,
}

impl Arguments {
    /// Ends the argument that is being read.
    #[inline]
    fn close(&mut self, has_macro: bool) {
        let written = TokenRange::new(self.list.last().map_or(0, |last| last.written.end), self.items.len() as u32);
        self.list.push(Argument { written, expanded: (!has_macro).then_some(written) });
    }
}

/// The buffers of one invocation, which are kept for the next.
#[derive(Default)]
struct Buffers {
    arguments: Arguments,
    expansion: Vec<Item>,
}

impl Preprocessor<'_> {
    /// Outputs the expansion of the macro's name that was just read from the file.
    pub fn expand_outermost(&mut self, name: Item) {
        let (first, first_pragma) = (self.output.tokens.len(), self.output.record.operator_pragmas.len());
        (self.expander.call, self.expander.quotes_arguments, self.expander.work) = (name.span, false, 0);
        if let Some(item) = self.expand(name) {
            if item.span == name.span {
                return self.emit(item);
            }
            self.emit(item);
        }
        loop {
            let plain = self.expander.drain_plain(&self.state.macros);
            self.output.tokens.extend(plain.as_slice().iter().rev().map(|item| item.token));
            self.output.origins.spans.extend(plain.as_slice().iter().rev().map(|item| item.span));
            drop(plain);
            let Some(item) = self.next_pending() else { break };
            if let Some(item) = self.expand(item) {
                self.emit(item);
            }
        }
        let call = name.span.cover(self.frame.span(self.frame.position, self.frame.position));
        let output = &mut self.output;
        output.origins.spans[first..].iter_mut().filter(|span| span.file == MADE.file).for_each(|span| *span = call);
        output.record.operator_pragmas[first_pragma..].iter_mut().for_each(|pragma| pragma.call = call);
        let tokens = TokenRange::new(first as u32, output.tokens.len() as u32);
        output.origins.expansions.push(Expansion { call, tokens, quotes_arguments: self.expander.quotes_arguments });
        if output.origins.expansions.len().is_multiple_of(1024) {
            self.files.poll();
        }
        if output.tokens.len() > MAX_TOKENS {
            self.stop(call, format!("the unit is longer than the limit of {MAX_TOKENS} tokens"));
        }
    }

    /// Starts the expansion of `item`, or gives back a token that needs none.
    #[inline(always)]
    fn expand(&mut self, item: Item) -> Option<Item> {
        if self.state.macros.may_have(item.token.text) { self.expand_name(item) } else { Some(item) }
    }

    fn expand_name(&mut self, item: Item) -> Option<Item> {
        let definition = match self.state.macros.get(item.token.text) {
            None => return Some(item),
            _ if item.token.flags.intersects(TokenFlags::NO_EXPAND | TokenFlags::POSITIONAL) => return Some(item),
            Some(&Macro::Builtin(builtin)) => return self.expand_builtin(builtin, item),
            Some(Macro::Defined(definition)) => definition.clone(),
        };
        let body = definition.body();
        if body.parameters.is_some() && !self.parenthesis_follows() {
            return Some(item);
        }
        self.invoke(item, body);
        None
    }

    fn invoke(&mut self, name: Item, body: &Body) {
        let mut buffers = self.expander.spare.pop().unwrap_or_default();
        let Buffers { arguments, expansion } = &mut buffers;
        if body.parameters.is_none() || self.collect_arguments(name, body, arguments) {
            self.substitute(&body.parts, arguments, expansion);
            let spaced = name.token.flags.contains(TokenFlags::SPACE_BEFORE);
            match (expansion.first_mut(), self.expander.pending[self.expander.barrier.pending..].last_mut()) {
                (Some(first), _) => first.token.flags.set(TokenFlags::SPACE_BEFORE, spaced),
                (None, Some(next)) if spaced => next.token.flags.insert(TokenFlags::SPACE_BEFORE),
                _ => {}
            }
            self.push_expansion(name.token.text, expansion);
        }
        arguments.items.clear();
        arguments.list.clear();
        expansion.clear();
        self.expander.spare.push(buffers);
    }

    #[inline]
    pub fn push_expansion(&mut self, name: Name, items: &[Item]) {
        self.expander.settle();
        if self.expander.active.len() >= MAX_ACTIVE {
            self.stop(MADE, format!("macros expand to each other deeper than the limit of {MAX_ACTIVE}"));
        }
        if self.spend(items.len() + 1) {
            self.expander.active.push((name, self.expander.pending.len()));
            self.expander.pending.extend(items.iter().rev().copied());
        }
    }

    /// Counts `amount` against the limit of one invocation, and tells whether to go on.
    #[inline]
    pub fn spend(&mut self, amount: usize) -> bool {
        self.expander.work += amount;
        if self.expander.work > MAX_EXPANSION {
            self.stop_expansion();
        }
        !self.state.stopped
    }

    #[cold]
    fn stop_expansion(&mut self) {
        self.stop(MADE, format!("the macro's expansion is longer than the limit of {MAX_EXPANSION} tokens"));
    }

    #[inline(always)]
    fn next_pending(&mut self) -> Option<Item> {
        let expander = &mut self.expander;
        if expander.pending.len() <= expander.barrier.pending {
            expander.active.truncate(expander.barrier.active);
            return None;
        }
        let mut item = expander.pending.pop()?;
        if self.state.macros.may_have(item.token.text) && self.is_active(item.token.text) {
            item.token.flags.insert(TokenFlags::NO_EXPAND);
        }
        Some(item)
    }

    /// Whether the name that was just read lies in its own expansion, which the record then notes.
    fn is_active(&mut self, name: Name) -> bool {
        self.expander.settle();
        let active = name != Name::EMPTY && self.expander.active.iter().any(|it| it.0 == name);
        if active && !self.output.record.self_referential.contains(&name) {
            self.output.record.self_referential.push(name);
        }
        active
    }

    #[inline(always)]
    pub fn next_unexpanded(&mut self) -> Option<Item> {
        self.next_pending().or_else(|| if self.is_isolated() { None } else { self.next_from_file(false) })
    }

    #[inline]
    pub fn next_expanded(&mut self) -> Option<Item> {
        loop {
            let item = self.next_unexpanded()?;
            if let Some(item) = self.expand(item) {
                return Some(item);
            }
        }
    }

    /// Whether an argument or a directive is being expanded alone.
    pub fn is_isolated(&self) -> bool {
        self.expander.barrier.raised
    }

    pub fn parenthesis_follows(&self) -> bool {
        if let Some(next) = self.expander.readable().last() {
            return next.token.kind == TokenKind::LeftParen;
        }
        let text = &self.frame.source.lexed.bytes()[..self.frame.limit];
        !self.is_isolated() && text.get(skip_blanks(text, self.frame.position).0) == Some(&b'(')
    }

    fn collect_arguments(&mut self, name: Item, body: &Body, arguments: &mut Arguments) -> bool {
        let wanted = body.parameters.as_ref().map_or(0, SmallVec::len);
        let most = if body.variadic { wanted } else { usize::MAX };
        self.next_unexpanded();
        let (mut depth, mut in_pragma, mut has_macro) = (0usize, false, false);
        loop {
            let Some(item) = self.next_unexpanded() else { return self.report_unclosed(name) };
            match item.token.kind {
                TokenKind::Identifier => has_macro |= self.state.macros.may_have(item.token.text),
                TokenKind::PragmaEnd if !in_pragma => {
                    self.expander.pending.push(item);
                    return self.report_unclosed(name);
                }
                TokenKind::PragmaStart | TokenKind::PragmaEnd => in_pragma = !in_pragma,
                TokenKind::LeftParen if !in_pragma => depth += 1,
                TokenKind::RightParen if !in_pragma && depth == 0 => break,
                TokenKind::RightParen if !in_pragma => depth -= 1,
                TokenKind::Comma if !in_pragma && depth == 0 && arguments.list.len() + 1 < most => {
                    arguments.close(mem::take(&mut has_macro));
                    continue;
                }
                _ => {}
            }
            arguments.items.push(item);
        }
        if wanted > 0 || !arguments.list.is_empty() || !arguments.items.is_empty() {
            arguments.close(has_macro);
        }
        let given = arguments.list.len();
        arguments.omitted = body.variadic && (given + 1 == wanted || wanted == 1 && arguments.items.is_empty());
        if arguments.omitted && given < wanted {
            arguments.close(false);
        } else if given != wanted {
            self.report_argument_count(name.token.text, name.span, wanted, given);
            return false;
        }
        self.spend(arguments.items.len())
    }

    #[cold]
    fn report_unclosed(&mut self, name: Item) -> bool {
        self.report(&MACRO_ARGUMENTS, name.span, format!("the arguments of `{}` have no `)`", name.token.text));
        false
    }

    pub fn report_argument_count(&mut self, name: Name, span: Span, wanted: usize, given: usize) {
        let plural = if wanted == 1 { "" } else { "s" };
        self.report(&MACRO_ARGUMENTS, span, format!("`{name}` takes {wanted} argument{plural}, not {given}"));
    }

    /// The range of `arguments.items` that holds the argument at `index` with its macros expanded.
    #[inline]
    pub fn expanded_argument(&mut self, arguments: &mut Arguments, index: usize) -> TokenRange {
        let Argument { written, expanded } = &mut arguments.list[index];
        *expanded.get_or_insert_with(|| self.expand_alone(&mut arguments.items, *written))
    }

    /// Appends the expansion of a range of `items` to them.
    fn expand_alone(&mut self, items: &mut Vec<Item>, range: TokenRange) -> TokenRange {
        let (start, outer) = (items.len() as u32, self.isolate());
        if !self.state.stopped {
            self.expander.pending.extend(items[range.indices()].iter().rev().copied());
        }
        while let Some(item) = self.next_expanded() {
            items.push(item);
        }
        self.rejoin(outer);
        TokenRange::new(start, items.len() as u32)
    }

    /// Lets `read` pull the operands of a directive through macro expansion.
    pub fn in_directive<T>(&mut self, line: &Directive, read: impl FnOnce(&mut Self) -> T) -> T {
        let span = self.line_span(line);
        let (call, work) = (mem::replace(&mut self.expander.call, span), mem::take(&mut self.expander.work));
        let (outer, mut pending) = (self.isolate(), mem::take(&mut self.expander.pending));
        pending.extend(self.operands(line));
        pending[self.expander.barrier.pending..].reverse();
        self.expander.pending = pending;
        let result = read(self);
        self.rejoin(outer);
        (self.expander.call, self.expander.work) = (call, work);
        result
    }

    fn isolate(&mut self) -> Barrier {
        self.descend();
        let expander = &mut self.expander;
        expander.settle();
        let barrier = Barrier { raised: true, pending: expander.pending.len(), active: expander.active.len() };
        mem::replace(&mut expander.barrier, barrier)
    }

    /// Counts a level of recursion, which the caller must take back, and tells whether to go on.
    #[inline]
    pub fn descend(&mut self) -> bool {
        self.expander.depth += 1;
        if self.expander.depth > MAX_NESTING {
            self.stop(MADE, format!("macro arguments or parentheses nest deeper than the limit of {MAX_NESTING}"));
        }
        !self.state.stopped
    }

    fn rejoin(&mut self, outer: Barrier) {
        let expander = &mut self.expander;
        let Barrier { pending, active, .. } = mem::replace(&mut expander.barrier, outer);
        expander.pending.truncate(pending);
        expander.active.truncate(active);
        expander.depth -= 1;
    }
}
