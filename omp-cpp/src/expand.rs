//! Macro expansion: finding invocations, collecting arguments and rescanning.
//!
//! Tokens that wait to be rescanned lie on one stack. A macro is active until a token from below its expansion is
//! read, and its name is painted `NO_EXPAND` when it is read before that.

use std::mem;
use std::ops::Range;

use omp_ir::{Expansion, FileId, Name, Span, TextRange, TextSize, TokenFlags, TokenKind, TokenRange};
use smallvec::SmallVec;

use crate::codes::MACRO_ARGUMENTS;
use crate::index::Directive;
use crate::lexer::skip_blanks;
use crate::macros::{Body, Macro};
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
    /// Each active macro, with the length of `pending` beneath its expansion.
    active: Vec<(Name, usize)>,
    /// While an argument or a directive is expanded alone, the lengths of `pending` and `active` beneath it.
    barrier: Option<(usize, usize)>,
    spare: Vec<Vec<Item>>,
    pub depth: usize,
    pub work: usize,
    /// The name of the outermost invocation, or the directive.
    pub call: Span,
    pub quotes_arguments: bool,
}

impl Expander {
    pub fn place(&self, span: Span) -> Span {
        if span.file == MADE.file { self.call } else { span }
    }

    pub fn buffer(&mut self) -> Vec<Item> {
        self.spare.pop().unwrap_or_default()
    }

    pub fn recycle(&mut self, mut buffer: Vec<Item>) {
        buffer.clear();
        self.spare.push(buffer);
    }

    fn floor(&self) -> (usize, usize) {
        self.barrier.unwrap_or_default()
    }
}

/// The arguments of one invocation.
#[derive(Default)]
pub(crate) struct Arguments {
    /// As they were written, and then as they were expanded.
    pub items: Vec<Item>,
    pub written: SmallVec<[Range<usize>; 4]>,
    pub expanded: SmallVec<[Option<Range<usize>>; 4]>,
    /// Whether the variable arguments were left out along with their comma.
    pub omitted: bool,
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
        while let Some(item) = self.next_pending() {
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
    #[inline]
    fn expand(&mut self, item: Item) -> Option<Item> {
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
        let mut arguments = Arguments::default();
        if body.parameters.is_some() && !self.collect_arguments(name, body, &mut arguments) {
            return;
        }
        let mut items = self.expander.buffer();
        self.substitute(&body.parts, &mut arguments, &mut items);
        let spaced = name.token.flags.contains(TokenFlags::SPACE_BEFORE);
        let floor = self.expander.floor().0;
        match (items.first_mut(), self.expander.pending[floor..].last_mut()) {
            (Some(first), _) => first.token.flags.set(TokenFlags::SPACE_BEFORE, spaced),
            (None, Some(next)) if spaced => next.token.flags.insert(TokenFlags::SPACE_BEFORE),
            _ => {}
        }
        self.push_expansion(name.token.text, &items);
        self.expander.recycle(items);
        if body.parameters.is_some() {
            self.expander.recycle(arguments.items);
        }
    }

    pub fn push_expansion(&mut self, name: Name, items: &[Item]) {
        if self.expander.active.len() >= MAX_ACTIVE {
            self.stop(MADE, format!("macros expand to each other deeper than the limit of {MAX_ACTIVE}"));
        }
        if self.spend(items.len() + 1) {
            self.expander.active.push((name, self.expander.pending.len()));
            self.expander.pending.extend(items.iter().rev());
        }
    }

    /// Counts `amount` against the limit of one invocation, and tells whether to go on.
    pub fn spend(&mut self, amount: usize) -> bool {
        self.expander.work += amount;
        if self.expander.work > MAX_EXPANSION && !self.state.stopped {
            self.stop(MADE, format!("the macro's expansion is longer than the limit of {MAX_EXPANSION} tokens"));
        }
        !self.state.stopped
    }

    #[inline]
    fn next_pending(&mut self) -> Option<Item> {
        let expander = &mut self.expander;
        let ((floor, active_floor), length) = (expander.floor(), expander.pending.len());
        while expander.active.len() > active_floor && expander.active.pop_if(|it| it.1 >= length).is_some() {}
        if length <= floor {
            return None;
        }
        let mut item = expander.pending.pop()?;
        let name = item.token.text;
        if self.state.macros.may_have(name) && name != Name::EMPTY && expander.active.iter().any(|it| it.0 == name) {
            item.token.flags.insert(TokenFlags::NO_EXPAND);
            if !self.output.record.self_referential.contains(&name) {
                self.output.record.self_referential.push(name);
            }
        }
        Some(item)
    }

    pub fn next_unexpanded(&mut self) -> Option<Item> {
        self.next_pending().or_else(|| if self.is_isolated() { None } else { self.next_from_file(false) })
    }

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
        self.expander.barrier.is_some()
    }

    pub fn parenthesis_follows(&self) -> bool {
        if let Some(next) = self.expander.pending[self.expander.floor().0..].last() {
            return next.token.kind == TokenKind::LeftParen;
        }
        let text = &self.frame.source.lexed.bytes()[..self.frame.limit];
        !self.is_isolated() && text.get(skip_blanks(text, self.frame.position).0) == Some(&b'(')
    }

    fn collect_arguments(&mut self, name: Item, body: &Body, arguments: &mut Arguments) -> bool {
        let wanted = body.parameters.as_ref().map_or(0, SmallVec::len);
        arguments.items = self.expander.buffer();
        self.next_unexpanded();
        let (mut depth, mut start, mut in_pragma) = (0usize, 0, false);
        loop {
            let next = self.next_unexpanded().filter(|item| {
                item.token.kind != TokenKind::PragmaEnd || in_pragma || {
                    self.expander.pending.push(*item);
                    false
                }
            });
            let Some(item) = next else {
                self.report(&MACRO_ARGUMENTS, name.span, format!("the arguments of `{}` have no `)`", name.token.text));
                return false;
            };
            let is_last = body.variadic && arguments.written.len() + 1 >= wanted;
            match item.token.kind {
                kind @ (TokenKind::PragmaStart | TokenKind::PragmaEnd) => in_pragma = kind == TokenKind::PragmaStart,
                _ if in_pragma => {}
                TokenKind::LeftParen => depth += 1,
                TokenKind::RightParen if depth == 0 => break,
                TokenKind::RightParen => depth -= 1,
                TokenKind::Comma if depth == 0 && !is_last => {
                    arguments.written.push(mem::replace(&mut start, arguments.items.len())..arguments.items.len());
                    continue;
                }
                _ => {}
            }
            arguments.items.push(item);
        }
        if wanted > 0 || !arguments.written.is_empty() || !arguments.items.is_empty() {
            arguments.written.push(start..arguments.items.len());
        }
        let given = arguments.written.len();
        arguments.omitted = body.variadic && (given + 1 == wanted || wanted == 1 && arguments.items.is_empty());
        if given != wanted && !arguments.omitted {
            self.report_argument_count(name.token.text, name.span, wanted, given);
            return false;
        }
        arguments.written.resize(wanted, 0..0);
        arguments.expanded.resize(wanted, None);
        self.spend(arguments.items.len())
    }

    pub fn report_argument_count(&mut self, name: Name, span: Span, wanted: usize, given: usize) {
        let plural = if wanted == 1 { "" } else { "s" };
        self.report(&MACRO_ARGUMENTS, span, format!("`{name}` takes {wanted} argument{plural}, not {given}"));
    }

    /// The range of `arguments.items` that holds the argument at `index` with its macros expanded.
    pub fn expanded_argument(&mut self, arguments: &mut Arguments, index: usize) -> Range<usize> {
        let written = arguments.written[index].clone();
        let Arguments { items, expanded, .. } = arguments;
        let expand = || {
            if !items[written.clone()].iter().any(|item| self.state.macros.may_have(item.token.text)) {
                return written;
            }
            let (start, outer) = (items.len(), self.isolate(&items[written]));
            items.extend(std::iter::from_fn(|| self.next_expanded()));
            self.rejoin(outer);
            start..items.len()
        };
        expanded[index].get_or_insert_with(expand).clone()
    }

    /// Lets `read` pull the operands of a directive through macro expansion.
    pub fn in_directive<T>(&mut self, line: &Directive, read: impl FnOnce(&mut Self) -> T) -> T {
        let mut items = self.expander.buffer();
        items.extend(self.operands(line));
        let span = self.line_span(line);
        let (call, work) = (mem::replace(&mut self.expander.call, span), mem::take(&mut self.expander.work));
        let outer = self.isolate(&items);
        self.expander.recycle(items);
        let result = read(self);
        self.rejoin(outer);
        (self.expander.call, self.expander.work) = (call, work);
        result
    }

    fn isolate(&mut self, items: &[Item]) -> Option<(usize, usize)> {
        let outer = self.expander.barrier.replace((self.expander.pending.len(), self.expander.active.len()));
        if self.descend() {
            self.expander.pending.extend(items.iter().rev());
        }
        outer
    }

    /// Counts a level of recursion, which the caller must take back, and tells whether to go on.
    pub fn descend(&mut self) -> bool {
        self.expander.depth += 1;
        if self.expander.depth > MAX_NESTING {
            self.stop(MADE, format!("macro arguments or parentheses nest deeper than the limit of {MAX_NESTING}"));
        }
        !self.state.stopped
    }

    fn rejoin(&mut self, outer: Option<(usize, usize)>) {
        let expander = &mut self.expander;
        let (pending, active) = mem::replace(&mut expander.barrier, outer).unwrap_or_default();
        expander.pending.truncate(pending);
        expander.active.truncate(active);
        expander.depth -= 1;
    }
}
