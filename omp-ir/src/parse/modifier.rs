//! Modifiers, steered by the slots that the table gives a clause.

use chumsky::prelude::*;

use super::input::{
    Cursor, Input, Parsed, Rule, braced, expect, expression, identifier, identifier_length, keyword, list, operand,
    parenthesized, token,
};
use super::{declaration, name, report, scan};
use crate::{
    Clause, ClauseKind, DependenceType, Form, Identifier, InteropType, IteratorSpecifier, Keyword, KeywordSet,
    LoopModifier, Modifier, ModifierForm, Part, ReductionOperator, Role, Token, TokenKind,
};

/// `modifier {, modifier}`, up to the token `end`. Gives a bit for each slot that was filled.
pub(super) fn modifiers(
    input: &mut Input<'_, '_>,
    slots: &'static [Modifier],
    end: TokenKind,
    clause: &mut Clause,
) -> Parsed<u32> {
    let mut filled = 0u32;
    loop {
        let at = input.position();
        let slot = find_slot(input, slots, end, clause.kind, filled == 0);
        // A directive-name modifier has the bit after all slots.
        let bit = 1u32.unbounded_shl(slot.unwrap_or(slots.len()) as u32);
        match slot.map(|index| slots[index].form) {
            Some(form) => modifier(input, form, slots, clause)?,
            None => directive_name(input, slots, end, clause)?,
        }
        if filled & bit != 0 {
            let range = input.since(at);
            return input.fail(|state| report::repeated_modifier(state, range, slot.map(|index| slots[index].form)));
        }
        filled |= bit;
        // Until 6.0 the commas between the modifiers of `map` were optional.
        let comma_is_implied = clause.kind == ClauseKind::Map && input.kind(0) == TokenKind::Identifier;
        if !input.eat(TokenKind::Comma) && !comma_is_implied {
            return Ok(filled);
        }
    }
}

/// The slot that the next tokens fill. No word is reserved, so what follows a word decides.
#[inline]
fn find_slot(
    input: &mut Input<'_, '_>,
    slots: &[Modifier],
    end: TokenKind,
    kind: ClauseKind,
    is_first: bool,
) -> Option<usize> {
    let (word, next) = (input.word().keyword, input.kind(1));
    let ends =
        |next| next == end || next == TokenKind::Comma || next == TokenKind::Identifier && kind == ClauseKind::Map;
    if slots.last().is_some_and(|slot| slot.form == ModifierForm::ReductionIdentifier) {
        let length = if next == end { 1 } else { identifier_length(input.rest()) };
        if length > 0 && input.kind(length) == end {
            return Some(slots.len() - 1);
        }
    }
    if let Some(word) = word.filter(|_| ends(next)) {
        let has_word =
            |slot: &Modifier| matches!(slot.form, ModifierForm::Keyword(keywords) if keywords.contains(&word));
        if let Some(slot) = slots.iter().position(has_word) {
            return Some(slot);
        }
    }
    let is_call = next == TokenKind::LeftParen && word.is_some() && {
        let length = scan::extent(&input.rest()[2..], |_| false);
        ends(input.kind(length + 3))
    };
    let is = |keyword| word == Some(keyword);
    let is_among = |keywords: &[Keyword]| word.is_some_and(|word| keywords.contains(&word));
    slots.iter().position(|slot| match slot.form {
        ModifierForm::Value(keyword) => is_call && is(keyword),
        ModifierForm::Iterator => is_call && is(Keyword::Iterator),
        ModifierForm::Mapper => is_call && is(Keyword::Mapper),
        ModifierForm::Original => is_call && is(Keyword::Original),
        ModifierForm::PreferType => is_call && is(Keyword::PreferType),
        ModifierForm::Dependence => is_call && is_among(DependenceType::KEYWORDS),
        ModifierForm::Loops => is_among(LoopModifier::KEYWORDS),
        ModifierForm::Bare(_) => {
            is_first && {
                let length = scan::extent(input.rest(), |kind| kind == TokenKind::Comma || kind == end);
                input.kind(length) != TokenKind::Comma
            }
        }
        ModifierForm::Keyword(_) | ModifierForm::ReductionIdentifier => false,
    })
}

#[inline]
fn modifier(input: &mut Input<'_, '_>, form: ModifierForm, slots: &[Modifier], clause: &mut Clause) -> Parsed {
    let part = match form {
        ModifierForm::Keyword(keywords) => Part::Keyword(input.parse(keyword(keywords))?),
        ModifierForm::ReductionIdentifier => reduction_identifier(input)?,
        ModifierForm::Bare(keyword) => {
            clause.old_spelling |= slots.iter().any(|slot| slot.form == ModifierForm::Value(keyword));
            Part::Value(keyword, input.parse(expression())?)
        }
        _ => return call(input, form, clause),
    };
    clause.parts.push(part);
    Ok(())
}

/// A modifier that is a word and then parentheses.
#[inline(never)]
fn call(input: &mut Input<'_, '_>, form: ModifierForm, clause: &mut Clause) -> Parsed {
    let Some(word) = input.word().keyword else { return input.expected("a modifier") };
    input.skip();
    let parts: Vec<Part> = match form {
        ModifierForm::Iterator => input.parse(parenthesized(list(iterator())))?,
        ModifierForm::Mapper => vec![Part::Identifier(input.parse(parenthesized(identifier()))?)],
        ModifierForm::Original => {
            let label = any().filter(|it: &Token| it.text == "sharing").then(token(TokenKind::Equal));
            let sharing = keyword(&[Keyword::Default, Keyword::Private, Keyword::Shared]);
            let sharing = input.parse(parenthesized(label.or_not().ignore_then(sharing)))?;
            vec![Part::Group(word, Box::new([Part::Keyword(sharing)]))]
        }
        ModifierForm::PreferType => vec![input.parse(preferences())?],
        ModifierForm::Dependence => vec![Part::Value(word, input.parse(parenthesized(operand(Role::Locator, false)))?)],
        ModifierForm::Loops => {
            clause.parts.push(Part::Keyword(word));
            if input.kind(0) != TokenKind::LeftParen {
                return Ok(());
            }
            input.parse(parenthesized(list(expression().map(|it| Part::Value(word, it)))))?
        }
        _ => vec![Part::Value(word, input.parse(parenthesized(expression()))?)],
    };
    clause.parts.extend(parts);
    Ok(())
}

fn directive_name(
    input: &mut Input<'_, '_>,
    slots: &'static [Modifier],
    end: TokenKind,
    clause: &mut Clause,
) -> Parsed {
    let at = input.position();
    let head = name::read(input.rest(), input.state().words).filter(|head| head.form == Form::Plain);
    match head.filter(|head| {
        end == TokenKind::Colon && matches!(input.kind(head.length), TokenKind::Colon | TokenKind::Comma)
    }) {
        Some(head) => {
            input.advance(head.length);
            clause.parts.push(Part::DirectiveName(head.name));
            Ok(())
        }
        None => input.fail(|state| report::unknown_modifier(state, at, slots, clause.kind)),
    }
}

/// A predefined operator, a name, `.name.`, or C++'s `operator op`.
pub(super) fn reduction_identifier(input: &mut Input<'_, '_>) -> Parsed<Part> {
    if let Some(operator) = input.word().keyword.filter(|it| ReductionOperator::from_keyword(*it).is_some()) {
        input.skip();
        return Ok(Part::Keyword(operator));
    }
    match input.rest() {
        [first, ..] if first.kind == TokenKind::DotOperator && !is_intrinsic(first) => {
            Ok(Part::Identifier(Identifier { name: first.text, range: input.advance(1) }))
        }
        rest if identifier_length(rest) > 0 => input.parse(identifier()).map(Part::Identifier),
        _ => {
            let at = input.position();
            input.fail(|state| report::wrong_reduction_identifier(state, at))
        }
    }
}

/// Whether a word between dots is Fortran's own, and so cannot name a reduction.
fn is_intrinsic(word: &Token) -> bool {
    scan::is_binary(word) || scan::is_logical_constant(word) || word.text == ".not."
}

/// `[type] name = begin : end [: step]`
fn iterator<'a>() -> impl Rule<'a, Part> {
    custom(|input: &mut Input<'a, '_>| declaration::variable(input, TokenKind::Equal))
        .then_ignore(expect(TokenKind::Equal))
        .then(expression())
        .then_ignore(expect(TokenKind::Colon))
        .then(expression())
        .then(token(TokenKind::Colon).ignore_then(expression()).or_not())
        .map(|(((declaration, begin), end), step)| {
            Part::Iterator(Box::new(IteratorSpecifier { declaration, begin, end, step }))
        })
}

/// `( preference {, preference} )`, where each is a runtime or `{ fr(runtime), attr(string…) }`.
fn preferences<'a>() -> impl Rule<'a, Part> {
    let selector = keyword(&[Keyword::Fr, Keyword::Attr])
        .then(parenthesized(list::<_, Vec<_>>(expression())))
        .map(|(selector, values)| values.into_iter().map(|it| Part::Value(selector, it)).collect::<Vec<_>>());
    let selectors =
        braced(list(selector)).map(|all: Vec<Vec<Part>>| Part::Group(Keyword::Preference, all.concat().into()));
    let preference = custom(move |input: &mut Input<'a, '_>| match input.kind(0) {
        TokenKind::LeftBrace => input.parse(selectors.clone()),
        _ => input.parse(expression()).map(|runtime| Part::Value(Keyword::Fr, runtime)),
    });
    parenthesized(list(preference)).map(|parts| Part::Group(Keyword::PreferType, parts))
}

/// `interop( [prefer_type(…),] interop-type {, interop-type} )`
pub(super) fn interop_operation<'a>() -> impl Rule<'a, Part> {
    const SLOTS: &[Modifier] = &[
        Modifier::new(ModifierForm::PreferType),
        Modifier::keyword(&[Keyword::Target]),
        Modifier::keyword(&[Keyword::Targetsync]),
    ];
    let contents = custom(|input: &mut Input<'a, '_>| {
        let mut operation = Clause::new(ClauseKind::AppendArgs);
        modifiers(input, SLOTS, TokenKind::RightParen, &mut operation)?;
        if operation.keyword::<InteropType>().is_none() {
            return input.expected("`target` or `targetsync`");
        }
        Ok(Part::Group(Keyword::Interop, operation.parts.into_boxed_slice()))
    });
    keyword(&[Keyword::Interop]).ignore_then(parenthesized(contents))
}
