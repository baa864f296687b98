//! One parser for each shape of clause.

use chumsky::prelude::*;

use super::directive::{self, Extent};
use super::input::{
    Cursor, Input, Parsed, Rule, expect, expression, identifier, keyword, list, operand, parenthesized, read_operand,
    token,
};
use super::{declaration, modifier, name, report, scan, selector};
use crate::{
    AllocatorSpecification, Body, Clause, ClauseKind, DependenceType, DirectiveName, DoacrossType, Form, Keyword,
    KeywordSet, LinearModifier, Modifier, ModifierForm, Part, Role, Syntax, Token, TokenKind, TokenRange,
};

/// `( [modifiers :] body [: modifiers] )`, which has `colons` colons of its own.
#[inline(always)]
pub(super) fn contents(input: &mut Input<'_, '_>, syntax: &'static Syntax, colons: u32, clause: &mut Clause) -> Parsed {
    if syntax.body == Body::None {
        return input.expected("a clause");
    }
    input.skip();
    if clause.kind == ClauseKind::DepobjUpdate && colons == 0 {
        clause.parts.push(Part::Keyword(input.parse(keyword(DependenceType::KEYWORDS))?));
        return input.parse(expect(TokenKind::RightParen));
    }
    let mut filled = 0;
    if colons > 0 && modifiers_lead(input, syntax, colons) {
        filled = modifier::modifiers(input, syntax.before, TokenKind::Colon, clause)?;
        input.parse(expect(TokenKind::Colon))?;
    }
    if syntax.required & !filled != 0 {
        let at = input.position();
        let slot = syntax.before[(syntax.required & !filled).trailing_zeros() as usize];
        return input.fail(|state| report::missing_modifier(state, at, slot.form, clause.kind));
    }
    body(input, syntax, clause)?;
    if !syntax.after.is_empty() && input.eat(TokenKind::Colon) {
        modifier::modifiers(input, syntax.after, TokenKind::RightParen, clause)?;
    }
    input.parse(expect(TokenKind::RightParen))
}

/// Whether the first colon follows modifiers.
#[inline]
fn modifiers_lead(input: &mut Input<'_, '_>, syntax: &Syntax, colons: u32) -> bool {
    match syntax.body {
        Body::One(Role::Raw) | Body::When | Body::Doacross | Body::Allocators => false,
        Body::Reduction | Body::Induction | Body::Mapper | Body::VariantFunction => false,
        Body::Keyword(_) if !syntax.after.is_empty() => colons > 1 || input.word().leaf.is_some(),
        _ => syntax.after.is_empty() || colons > 1,
    }
}

#[inline]
fn body(input: &mut Input<'_, '_>, syntax: &'static Syntax, clause: &mut Clause) -> Parsed {
    match syntax.body {
        Body::One(role) => clause.operands.push(read_operand(input, role, syntax.whole)?),
        Body::List(role) if clause.kind == ClauseKind::Linear => linear_list(input, role, clause)?,
        Body::List(role) => {
            // A loop fills the clause in place, at a third of the cost of collecting.

            while clause.operands.is_empty() || input.eat(TokenKind::Comma) {
                clause.operands.push(read_operand(input, role, syntax.whole)?);
            }
            if clause.kind == ClauseKind::Depend {
                take_all_memory(input, clause);
            }
        }
        Body::Keyword(keywords) => clause.parts.push(Part::Keyword(input.parse(keyword(keywords))?)),
        Body::Schedule(kinds) => {
            let chunk = token(TokenKind::Comma).ignore_then(expression()).or_not();
            let (kind, chunk) = input.parse(keyword(kinds).then(chunk))?;
            clause.parts.push(Part::Keyword(kind));
            clause.operands.extend(chunk);
        }
        _ => rare_body(input, syntax.body, clause)?,
    }
    Ok(())
}

#[inline(never)]
fn rare_body(input: &mut Input<'_, '_>, body: Body, clause: &mut Clause) -> Parsed {
    let parts: Vec<Part> = match body {
        Body::Identifier => vec![Part::Identifier(input.parse(identifier())?)],
        Body::DirectiveNames => input.parse(list(custom(construct).map(Part::Construct)))?,
        Body::Doacross => return doacross(input, clause),
        Body::Allocators => return allocators(input, clause),
        Body::AppendOperations => input.parse(list(modifier::interop_operation()))?,
        Body::Selector => selector::context_selector(input)?,
        Body::When => {
            let mut parts = selector::context_selector(input)?;
            input.parse(expect(TokenKind::Colon))?;
            parts.extend(variant(input)?);
            parts
        }
        Body::Variant => variant(input)?.into_iter().collect(),
        Body::Directives => input.parse(list(nested(Extent::ListItem)))?,
        Body::Reduction => return declaration::reduction(input, clause),
        Body::Induction => return declaration::induction(input, clause),
        Body::Mapper => return declaration::mapper(input, clause),
        Body::VariantFunction => return declaration::variant_function(input, clause),
        _ => Vec::new(),
    };
    clause.parts.extend(parts);
    Ok(())
}

/// `list`, or before 5.2 `modifier(list)`.
fn linear_list(input: &mut Input<'_, '_>, role: Role, clause: &mut Clause) -> Parsed {
    let items = list(operand(role, true));
    let modifier = input.word().keyword.filter(|it| LinearModifier::KEYWORDS.contains(it));
    if let Some(modifier) = modifier.filter(|_| input.kind(1) == TokenKind::LeftParen) {
        input.skip();
        clause.old_spelling = true;
        clause.parts.push(Part::Keyword(modifier));
        clause.operands = input.parse(parenthesized(items))?;
    } else {
        clause.operands = input.parse(items)?;
    }
    Ok(())
}

/// `omp_all_memory` is no variable, so it leaves the list.
fn take_all_memory(input: &mut Input<'_, '_>, clause: &mut Clause) {
    let mut is_all =
        |it: TokenRange| it.indices().len() == 1 && directive::reserved(input, it) == Some(Keyword::OmpAllMemory);
    if clause.operands.iter().any(|it| is_all(*it)) {
        clause.operands.retain(|it| !is_all(*it));
        clause.parts.push(Part::Keyword(Keyword::OmpAllMemory));
    }
}

/// `source [: [omp_cur_iteration]]`, `sink : omp_cur_iteration - 1` or `sink : vector`
fn doacross(input: &mut Input<'_, '_>, clause: &mut Clause) -> Parsed {
    let kind = input.parse(keyword(DoacrossType::KEYWORDS))?;
    clause.parts.push(Part::Keyword(kind));
    if kind == Keyword::Source && input.kind(0) == TokenKind::RightParen {
        return Ok(());
    }
    input.parse(expect(TokenKind::Colon))?;
    if input.word().keyword == Some(Keyword::OmpCurIteration) {
        input.skip();
        clause.parts.push(Part::Keyword(Keyword::OmpCurIteration));
        if kind == Keyword::Sink {
            let one = any().filter(|token: &Token| token.text == "1");
            input.parse(token(TokenKind::Minus).then(one)).or_else(|_| input.expected("`- 1`"))?;
        }
    } else if kind == Keyword::Sink {
        clause.operands = input.parse(list(operand(Role::SinkElement, false)))?;
    }
    Ok(())
}

/// `group {; group}`, where each is `modifiers : allocator` or, as before 5.2, `allocator[(traits)] {, …}`
fn allocators(input: &mut Input<'_, '_>, clause: &mut Clause) -> Parsed {
    const MODIFIERS: &[Modifier] =
        &[Modifier::new(ModifierForm::Value(Keyword::Memspace)), Modifier::new(ModifierForm::Value(Keyword::Traits))];
    let part =
        |allocator, memspace, traits| Part::Allocator(Box::new(AllocatorSpecification { allocator, memspace, traits }));
    loop {
        let first_stop = scan::extent(input.rest(), |kind| matches!(kind, TokenKind::Colon | TokenKind::Semicolon));
        if input.kind(first_stop) == TokenKind::Colon {
            let mut modifiers = Clause::new(ClauseKind::UsesAllocators);
            modifier::modifiers(input, MODIFIERS, TokenKind::Colon, &mut modifiers)?;
            let allocator = input.parse(expect(TokenKind::Colon).ignore_then(identifier()))?.range;
            let [memspace, traits] = [Keyword::Memspace, Keyword::Traits].map(|it| modifiers.value(it).copied());
            clause.parts.extend(modifiers.directive_name().map(Part::DirectiveName));
            clause.parts.push(part(allocator, memspace, traits));
        } else {
            let traits = expression().delimited_by(token(TokenKind::LeftParen), expect(TokenKind::RightParen)).or_not();
            let group: Vec<_> = input.parse(list(identifier().then(traits)))?;
            clause.old_spelling |= !matches!(group[..], [(_, None)]);
            clause.parts.extend(group.into_iter().map(|(allocator, traits)| part(allocator.range, None, traits)));
        }
        if !input.eat(TokenKind::Semicolon) {
            return Ok(());
        }
    }
}

/// A directive's name as an argument.
pub(super) fn construct(input: &mut Input<'_, '_>) -> Parsed<DirectiveName> {
    let at = input.position();
    match name::read(input.rest(), input.state().words).filter(|head| head.form == Form::Plain) {
        Some(head) => {
            input.advance(head.length);
            Ok(head.name)
        }
        None => input.fail(|state| report::unknown_directive(state, at)),
    }
}

fn variant(input: &mut Input<'_, '_>) -> Parsed<Option<Part>> {
    if input.kind(0) == TokenKind::RightParen { Ok(None) } else { input.parse(nested(Extent::Clause)).map(Some) }
}

fn nested<'a>(extent: Extent) -> impl Rule<'a, Part> {
    custom(move |input: &mut Input<'a, '_>| {
        let mut slot = None;
        directive::directive(input, extent, &mut slot)?;
        slot.map(|it| Part::Directive(Box::new(it))).ok_or_else(EmptyErr::default)
    })
}
