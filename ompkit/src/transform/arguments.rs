//! How the arguments of an inlined call stand for its parameters.

use crate::edit::Expr;
use crate::syntax::{
    Attributes, Bound, Call, Expression, ExpressionKind, Node, Procedure, Symbol, SymbolKind, TypeClass,
};
use crate::{Language, Refusal};

/// Each parameter with its argument.
pub(super) type Arguments<'p> = Vec<(Symbol<'p>, Expression<'p>)>;

pub(super) fn matched<'p>(call: Call<'p>, callee: Procedure<'p>) -> Result<Arguments<'p>, Refusal> {
    let (parameters, arguments) = (callee.parameters(), call.arguments());
    let parameter = |(position, (keyword, value))| match keyword {
        Some(keyword) => Some((*parameters.iter().find(|it| it.name() == keyword)?, value)),
        None => Some((*<[_]>::get::<usize>(&parameters, position)?, value)),
    };
    let pairs: Option<Arguments> = arguments.into_iter().enumerate().map(parameter).collect();
    let pairs = pairs
        .filter(|it| it.len() == parameters.len())
        .ok_or_else(|| call.refusal("the call does not give each parameter one argument"))?;
    for &(parameter, argument) in pairs.iter().filter(|_| call.language() == Language::Fortran) {
        let ty = parameter.ty();
        let is_reset = ty.class() == TypeClass::Record
            && parameter.has(Attributes::INTENT_OUT)
            && !parameter.has(Attributes::INTENT_IN);
        let is_plain =
            parameter.kind() == SymbolKind::Variable && !ty.is_pointer() && !ty.is_allocatable() && !ty.is_volatile();
        if !is_plain || is_reset || parameter.has(Attributes::OPTIONAL) || ty.to_string().starts_with("class") {
            return Err(argument.refusal(format!("`{parameter}` is not a plain dummy argument")));
        }
        let is_cut = ty.class() == TypeClass::Character
            && !ty.to_string().starts_with("character(*")
            && ty.element_size().is_none_or(|it| Some(it) != argument.ty().element_size());
        if !ty.has_same_elements(argument.ty()) || is_cut || ty.rank() == 0 && argument.ty().rank() > 0 {
            return Err(
                argument.refusal(format!("`{}` does not have the type and rank of `{parameter}`", argument.text()))
            );
        }
    }
    Ok(pairs)
}

/// What the dummy array `parameter` can be another name for, so that each subscript means the same element.
pub(super) fn array<'p>(
    parameter: Symbol<'p>,
    argument: Expression<'p>,
    all: &Arguments<'p>,
) -> Result<Expr<'p>, Refusal> {
    let refusal =
        || argument.refusal(format!("`{}` is not known to have the bounds of `{parameter}`", argument.text()));
    let (wanted, given) = (parameter.bounds(), argument.symbol().map(Symbol::bounds).unwrap_or_default());
    let is_assumed_shape = wanted.iter().all(|it| it[1] == Bound::Deferred);
    let is_element = |it: Expression| matches!(it.parent().and_then(Node::cast).map(Expression::kind), Some(ExpressionKind::Element(base, _)) if base == it);
    let is_same = |(wanted, given): (&Bound<'p>, &Bound<'p>)| is_same_bound(*wanted, *given, all);
    let starts_at_one = wanted.iter().all(|it| matches!(it[0], Bound::Constant(1) | Bound::Deferred));
    if !is_assumed_shape {
        // The last upper bound places no element, and matters only to a use of the whole array.
        let count = 2 * wanted.len() - usize::from(parameter.uses().all(is_element));
        if given.len() == wanted.len() && wanted.iter().flatten().zip(given.iter().flatten()).take(count).all(is_same) {
            return Ok(argument.into());
        }
        if count > 1 {
            return Err(refusal());
        }
    }
    let has_end =
        |array: Expression| array.symbol().is_none_or(|it| it.bounds().iter().all(|it| it[1] != Bound::Assumed));
    match argument.kind() {
        _ if !starts_at_one => Err(refusal()),
        ExpressionKind::Element(array, subscripts) if argument.ty().rank() == 0 => match subscripts[..] {
            [first] if has_end(array) && !is_assumed_shape => {
                Ok(Expr::template("$0($1:)", [array.into(), first.into()]))
            }
            _ => Err(refusal()),
        },
        _ if argument.ty().rank() != wanted.len() || !has_end(argument) => Err(refusal()),
        // A section starts at one, whatever the array's own bounds are.
        ExpressionKind::Name(_) | ExpressionKind::Member(..) => {
            Ok(Expr::template(format!("$0({})", vec![":"; wanted.len()].join(", ")), [argument.into()]))
        }
        _ => Ok(argument.into()),
    }
}

fn is_same_bound<'p>(wanted: Bound<'p>, given: Bound<'p>, all: &Arguments<'p>) -> bool {
    let passed = |bound: Expression<'p>| all.iter().find(|it| Some(it.0) == bound.symbol()).map(|it| it.1);
    match (wanted, given) {
        (Bound::Constant(wanted), Bound::Constant(given)) => wanted == given,
        (Bound::Expression(wanted), Bound::Constant(given)) => {
            passed(wanted).and_then(Expression::constant) == Some(given)
        }
        (Bound::Expression(wanted), Bound::Expression(given)) => {
            let is_fixed = |it: &Symbol| {
                it.has(Attributes::INTENT_IN) && !it.has(Attributes::INTENT_OUT)
                    || it.has(Attributes::PARAMETER)
                        && it.uses().all(|it| {
                            !matches!(it.access(), crate::syntax::Access::Write | crate::syntax::Access::Update)
                        })
            };
            given.symbol().filter(is_fixed).is_some_and(|it| passed(wanted).and_then(Expression::symbol) == Some(it))
        }
        _ => false,
    }
}
