//! `directive-name [(argument)] {[,] clause}`

use chumsky::error::EmptyErr;

use super::input::{Cursor, Input, Parsed};
use super::name::{self, Head};
use super::{clause, report, scan, words};
use crate::table::compound_since;
use crate::{
    Body, Category, Clause, ClauseKind, ClauseSet, Directive, DirectiveKind, DirectiveName, Form, Keyword, Language,
    Part, Syntax, Token, TokenKind, TokenRange, validate,
};

/// Clauses nest through `apply`, `when` and selectors. No program needs more levels than this.
const MAX_DEPTH: u8 = 16;

/// Where a directive ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    Line,
    /// At the closing parenthesis of the clause around it.
    Clause,
    /// There, or at a comma that another directive follows.
    ListItem,
}

/// Reads a directive into `slot`, using the memory of the one there. It ends empty if the name is wrong.
pub(super) fn directive(input: &mut Input<'_, '_>, extent: Extent, slot: &mut Option<Directive>) -> Parsed {
    let reports = input.state().diagnostics.len();
    let mut spare = slot.take().map(|old| old.clauses).unwrap_or_default();
    spare.clear();
    let head = head(input)?;
    let directive = slot.insert(Directive { form: head.form, clauses: spare, ..Directive::new(head.name) });
    directive.name_range = input.advance(head.length);
    if !matches!(head.name.outermost().spec().argument.body, Body::None) {
        argument(input, directive);
    }
    clauses(input, directive, extent);
    directive.range = input.since(directive.name_range.start);
    let state = &mut input.state().0;
    let is_complete = state.diagnostics.len() == reports;
    let source = validate::Source { tokens: state.tokens, base: state.base, options: state.options };
    validate::directive(directive, is_complete, source, state.diagnostics);
    Ok(())
}

#[inline]
fn head(input: &mut Input<'_, '_>) -> Parsed<Head> {
    let (at, language) = (input.position(), input.language());
    let Some(head) = name::read(input.rest(), input.state().words) else {
        return input.fail(|state| report::unknown_directive(state, at));
    };
    let is_unfinished = head.name.innermost() == DirectiveKind::Parallel
        && head.name.is_compound()
        && compound_since(head.name).is_none();
    if is_unfinished || head.form != Form::Plain && !head.name.has_form(head.form, language) {
        return input.fail(|state| report::illegal_name(state, at, head));
    }
    Ok(head)
}

#[inline(never)]
fn argument(input: &mut Input<'_, '_>, directive: &mut Directive) {
    let kind = directive.kind();
    let mut syntax = &kind.spec().argument;
    if directive.form != Form::Plain && !takes_argument_in_any_form(kind) {
        return;
    }
    let mut argument = Clause::new(ClauseKind::Argument);
    let name = directive.name_range;
    if kind == DirectiveKind::Extension {
        syntax = extension(input, name.end - 1, &mut argument);
    }
    let is_absent = input.kind(0) != TokenKind::LeftParen;
    if is_absent && (!syntax.optional || kind == DirectiveKind::Allocate && input.language() == Language::C) {
        missing_argument(input, name);
    } else if !is_absent || kind == DirectiveKind::Extension {
        let start = input.position();
        if parentheses(input, syntax, &mut argument) {
            directive.argument = Some(Box::new(argument.at(input.since(start))));
        }
    }
}

fn takes_argument_in_any_form(kind: DirectiveKind) -> bool {
    matches!(kind, DirectiveKind::Critical | DirectiveKind::Extension)
}

/// Names `clause` after the token at `index`, and gives its registered shape or else the raw one.
#[cold]
fn extension(input: &mut Input<'_, '_>, index: u32, clause: &mut Clause) -> &'static Syntax {
    let name = input.state().token(index).map(|token| token.text).unwrap_or_default();
    let registered = input.state().options.extensions.iter().find(|it| name == it.name);
    let syntax = registered.map_or(&ClauseKind::Extension.spec().syntax, |it| &it.syntax);
    clause.parts.push(Part::Extension(name, syntax.role()));
    syntax
}

#[inline]
fn clauses(input: &mut Input<'_, '_>, directive: &mut Directive, extent: Extent) {
    if input.rest().is_empty() {
        return;
    }
    let allowed = directive.name.clauses_in_form(directive.form);
    let owner = Owner { name: directive.name, form: directive.form, allowed, name_end: directive.name_range.end };
    loop {
        match input.kind(0) {
            TokenKind::PragmaEnd if input.rest().is_empty() => return,
            TokenKind::RightParen if extent != Extent::Line => return,
            TokenKind::Comma if extent == Extent::ListItem && !clause_follows_comma(input, allowed) => return,
            TokenKind::Comma if input.kind(1) == TokenKind::Identifier => input.skip(),
            _ => {}
        }

        let _ = clause(input, &owner, &mut directive.clauses);
    }
}

fn clause_follows_comma(input: &mut Input<'_, '_>, allowed: ClauseSet) -> bool {
    let next = input.rest().get(1);
    input.state().words.get(next).clause.is_some_and(|kind| allowed.contains(kind))
}

/// The directive that a clause stands on.
pub(super) struct Owner {
    pub(super) name: DirectiveName,
    pub(super) form: Form,
    pub(super) allowed: ClauseSet,
    /// The index of the token after its name.
    pub(super) name_end: u32,
}

/// Adds one clause to `clauses`, or reports it and moves past it.
#[inline]
pub(super) fn clause(input: &mut Input<'_, '_>, owner: &Owner, clauses: &mut Vec<Clause>) -> Parsed {
    let start = input.position();
    if clauses.capacity() == 0 {
        // Most directives have few clauses, and this is cheaper than growing.
        *clauses = Vec::with_capacity(4);
    }
    // The clause is filled where it will stay: moving it would cost as much as parsing it.
    let kind = input.word().clause.filter(|kind| owner.allowed.contains(*kind));
    let clause = clauses.push_mut(Clause::new(kind.unwrap_or(ClauseKind::Argument)));
    let syntax = match kind {
        // Until 5.2 the list of `flush` was written last, where it looks like the clause's own argument.
        Some(_) if owner.name.outermost() == DirectiveKind::Flush && kind != Some(ClauseKind::Memscope) => {
            Ok(&DirectiveKind::Flush.spec().argument)
        }
        Some(kind) => Ok(&kind.spec().syntax),
        None => unusual_clause(input, owner, clause).inspect_err(|_| skip_clause(input)),
    };
    if syntax.is_ok_and(|syntax| name_and_argument(input, syntax, clause)) {
        clause.range = input.since(start);
        return Ok(());
    }
    clauses.pop();
    Err(EmptyErr::default())
}

#[inline(always)]
fn name_and_argument(input: &mut Input<'_, '_>, syntax: &'static Syntax, clause: &mut Clause) -> bool {
    let name = input.advance(1);
    if input.kind(0) == TokenKind::LeftParen && syntax.body != Body::Construct {
        return parentheses(input, syntax, clause);
    }
    if !syntax.optional {
        missing_argument(input, name);
    }
    syntax.optional
}

#[cold]
fn missing_argument(input: &mut Input<'_, '_>, name: TokenRange) {
    let state = input.state();
    let report = report::missing_argument(state, name);
    state.diagnostics.push(report);
}

/// A clause under an older name, the construct that is cancelled, an extension or a fault.
#[inline(never)]
fn unusual_clause(input: &mut Input<'_, '_>, owner: &Owner, clause: &mut Clause) -> Parsed<&'static Syntax> {
    use DirectiveKind::{For, Parallel, Sections, Taskgroup};
    let (at, word) = (input.position(), input.word());
    let (kind, old_spelling) = match (word.clause, word.leaf) {
        (Some(ClauseKind::Update), _) => (ClauseKind::DepobjUpdate, false),
        (Some(ClauseKind::To), _) => (ClauseKind::Enter, true),
        (Some(ClauseKind::Default), _) => (ClauseKind::Otherwise, true),
        (Some(ClauseKind::Depend), _) => (ClauseKind::Doacross, true),
        (_, Some(For | Parallel | Sections | Taskgroup)) => (ClauseKind::CancelConstruct, false),
        _ if input.rest().first().is_some_and(|it| words::is_extension(it) || is_old_extension(it, owner)) => {
            (ClauseKind::Extension, false)
        }
        _ => (ClauseKind::Argument, false),
    };
    if owner.name == DirectiveKind::Extension && input.kind(0) == TokenKind::Identifier {
        clause.kind = ClauseKind::Extension;
        return Ok(extension(input, at, clause));
    }
    if !owner.allowed.contains(kind) {
        return input.fail(|state| report::wrong_clause(state, at, owner));
    }
    (clause.kind, clause.old_spelling) = (kind, old_spelling);
    let mut syntax = &kind.spec().syntax;
    match (kind, word.leaf) {
        (ClauseKind::Extension, _) => syntax = extension(input, at, clause),
        (ClauseKind::CancelConstruct, Some(leaf)) => clause.parts.push(Part::Construct(leaf.into())),
        _ => {}
    }
    Ok(syntax)
}

/// Before 5.2 an implementation's own requirements and assumptions started with `ext_`.
fn is_old_extension(token: &Token, owner: &Owner) -> bool {
    owner.name.outermost().spec().category == Category::Informational && token.text.as_bytes().starts_with(b"ext_")
}

/// Moves past a clause that has been reported.
#[cold]
fn skip_clause(input: &mut Input<'_, '_>) {
    let is_word = input.kind(0) == TokenKind::Identifier;
    let name_length = usize::from(is_word || input.kind(0) != TokenKind::LeftParen);
    input.advance(name_length);
    if input.kind(0) == TokenKind::LeftParen {
        let rest = input.rest();
        input.advance(scan::group(rest).map_or(rest.len(), |group| group.close + 1));
    }
    // One report is enough for a run of tokens that start no clause.
    while !is_word
        && !input.rest().is_empty()
        && !matches!(input.kind(0), TokenKind::Identifier | TokenKind::RightParen)
    {
        input.skip();
    }
    input.state().failed = false;
}

/// Reads `( … )` into `clause` and moves past it. Tells whether it had no fault.
#[inline(always)]
fn parentheses(input: &mut Input<'_, '_>, syntax: &'static Syntax, clause: &mut Clause) -> bool {
    let (open, rest) = (input.position(), input.rest());
    if rest.first().is_none_or(|token| token.kind != TokenKind::LeftParen) {
        return true;
    }
    let group = scan::group(rest);
    let _ = match group {
        Err(index) => input.fail(|state| report::unbalanced(state, open + index as u32)),
        Ok(_) if input.state().depth == MAX_DEPTH => input.fail(|_| report::too_deep(open, MAX_DEPTH)),
        Ok(group) => {
            input.state().depth += 1;
            let result = clause::contents(input, syntax, group.colons, clause);
            input.state().depth -= 1;
            result
        }
    };
    if !std::mem::take(&mut input.state().failed) {
        return true;
    }
    let end = group.map_or_else(|index| resume_after_unbalanced(rest, index), |group| group.close + 1);
    let read = input.position() - open;
    input.advance(end.saturating_sub(read as usize));
    false
}

/// A `)` that comes too early most likely ends the clause; after any other mismatch nothing can be trusted.
fn resume_after_unbalanced(tokens: &[Token], index: usize) -> usize {
    let next = tokens.get(index + 1).map(|token| token.kind);
    let ends_clause = tokens[index].kind == TokenKind::RightParen && next == Some(TokenKind::Identifier);
    if ends_clause { index + 1 } else { tokens.len() }
}

/// The keyword that `operand` starts with.
pub(super) fn reserved(input: &mut Input<'_, '_>, operand: TokenRange) -> Option<Keyword> {
    let state = input.state();
    state.words.get(state.token(operand.start)).keyword
}
