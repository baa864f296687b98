//! The arguments of the directives that declare something.

use chumsky::prelude::*;

use super::input::{Cursor, Input, Parsed, expect, identifier, list, operand, token};
use super::{modifier, scan};
use crate::{Clause, Declaration, Keyword, Language, Part, Role, TokenKind, TokenRange};

/// `identifier : type {, type} [: combiner]`
pub(super) fn reduction(input: &mut Input<'_, '_>, clause: &mut Clause) -> Parsed {
    clause.parts.push(modifier::reduction_identifier(input)?);
    let combiner = token(TokenKind::Colon).ignore_then(operand(Role::Combiner, false)).or_not();
    let types = expect(TokenKind::Colon).ignore_then(list(operand(Role::Type, false)));
    let (types, combiner) = input.parse(types.then(combiner))?;
    clause.operands = types;
    clause.parts.extend(combiner.map(|it| Part::Value(Keyword::Combiner, it)));
    Ok(())
}

/// `identifier : specifier {, specifier}`, where each is `type` or `(type, step type)`.
///
/// Each type gets a step type, which is its own tokens where none is written.
pub(super) fn induction(input: &mut Input<'_, '_>, clause: &mut Clause) -> Parsed {
    clause.parts.push(modifier::reduction_identifier(input)?);
    let ty = || operand(Role::Type, false);
    let pair = ty().then_ignore(expect(TokenKind::Comma)).then(ty());
    let specifier =
        pair.delimited_by(token(TokenKind::LeftParen), expect(TokenKind::RightParen)).or(ty().map(|it| (it, it)));
    let specifiers: Vec<_> = input.parse(expect(TokenKind::Colon).ignore_then(list(specifier)))?;
    for (ty, step) in specifiers {
        clause.operands.push(ty);
        clause.parts.push(Part::Value(Keyword::StepType, step));
    }
    Ok(())
}

/// `[identifier :] type variable`
pub(super) fn mapper(input: &mut Input<'_, '_>, clause: &mut Clause) -> Parsed {
    if input.kind(1) == TokenKind::Colon {
        clause.parts.push(Part::Identifier(input.parse(identifier().then_ignore(token(TokenKind::Colon)))?));
    }
    let declaration = variable(input, TokenKind::RightParen)?;
    if declaration.ty.is_none() {
        return input.expected("a variable after the type");
    }
    clause.parts.push(Part::Declaration(Box::new(declaration)));
    Ok(())
}

/// `[base :] variant`
pub(super) fn variant_function(input: &mut Input<'_, '_>, clause: &mut Clause) -> Parsed {
    let procedure = || operand(Role::Procedure, true);
    let (first, second) = input.parse(procedure().then(token(TokenKind::Colon).ignore_then(procedure()).or_not()))?;
    clause.parts.extend(second.map(|_| Part::Value(Keyword::Base, first)));
    clause.operands.push(second.unwrap_or(first));
    Ok(())
}

/// `[type] name` in C and `[type ::] name` in Fortran, up to the token `end`.
pub(super) fn variable(input: &mut Input<'_, '_>, end: TokenKind) -> Parsed<Declaration> {
    let (start, rest) = (input.position(), input.rest());
    let length = scan::extent(rest, |kind| kind == end || kind == TokenKind::Colon);
    let Some(before) = length.checked_sub(1).filter(|last| rest[*last].kind == TokenKind::Identifier) else {
        return input.expected("a variable to declare");
    };
    let is_fortran = input.language() == Language::Fortran;
    if before > 0 && !matches!(rest[0].kind, TokenKind::Identifier | TokenKind::ColonColon) {
        return input.expected("a type");
    }
    if is_fortran && before > 0 && (before == 1 || rest[before - 1].kind != TokenKind::ColonColon) {
        input.advance(before);
        return input.expected("a type and `::`");
    }
    let length = if is_fortran { before.saturating_sub(1) } else { before };
    let ty = (before > 0).then(|| TokenRange::new(start, start + length as u32));
    input.advance(before);
    Ok(Declaration { ty, variable: input.advance(1) })
}
