//! What the loop transformations need of a nest.

use super::liveness::is_read_after;
use crate::Language;
use crate::Refusal;
use crate::syntax::{
    Access, Attributes, Call, Certainty, Dependence, Direction, Expression, ExpressionKind, Loop, Node, Remedy,
    Statement, StatementKind, Symbol, SymbolKind, TypeClass, UnaryOp,
};

/// The most loops that are reordered at once.
const MAX_DEPTH: usize = 8;

/// What the caller vouches for, where the source does not tell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Assumptions {
    /// Different pointers and arrays do not overlap.
    pub no_aliasing: bool,
    /// A floating-point sum or product may be taken in another order. Parallelising always allows that.
    pub reassociation: bool,
}

/// The first `depth` loops of a perfect nest that runs to its end, with bounds that do not change while it does.
pub(super) fn steady_nest(outer: Loop<'_>, depth: usize) -> Result<Vec<Loop<'_>>, Refusal> {
    let loops: Vec<_> = outer.nest().take(depth).collect();
    if loops.len() < depth || depth == 0 || depth > MAX_DEPTH {
        let reason =
            format!("{depth} perfectly nested loops are needed, and at most {MAX_DEPTH}; there are {}", loops.len());
        return Err(outer.refusal(reason));
    }
    if outer.has_errors() {
        return Err(outer.refusal("the loop has an error"));
    }
    for &it in &loops {
        if let Some(construct) = it.construct() {
            return Err(it.refusal(format!("the loop belongs to the `{}` directive", construct.directive().spelling())));
        }
        let variable = it.variable();
        if variable.ty().class() != TypeClass::Integer || variable.ty().is_volatile() {
            return Err(it.refusal(format!("`{variable}` is not a plain integer")));
        }
        if let Some(write) = it.body().names().find(|name| name.1 == variable && may_write(name.0)) {
            return Err(write.0.refusal(format!("the body may change `{variable}`")));
        }
        check_exits(it)?;
        [it.first(), it.bound()].into_iter().chain(it.step()).try_for_each(|part| check_steady(part, outer))?;
    }
    Ok(loops)
}

/// Fortran forbids a callee to change the variable of a running loop.
fn may_write(name: Expression<'_>) -> bool {
    name.access().may_write() && (name.access() != Access::Address || name.language() == Language::C)
}

fn check_exits(counted: Loop<'_>) -> Result<(), Refusal> {
    let body = counted.body();
    for statement in body.find::<Statement>() {
        let leaves = match statement.kind() {
            StatementKind::Return(_) => true,
            StatementKind::Break(target) => !body.contains(target),
            StatementKind::Continue(target) => !counted.contains(target),
            StatementKind::Label => {
                let owner = statement
                    .ancestors()
                    .filter_map(Node::cast::<Statement>)
                    .find(|it| it.kind() == StatementKind::Select);
                let is_case = statement.language() == Language::C
                    && ["case ", "default"].iter().any(|it| statement.text().starts_with(it));
                if statement.sources().any(|it| !body.contains(it))
                    || is_case && owner.is_none_or(|it| !body.contains(it))
                {
                    return Err(statement.refusal("control enters the loop here"));
                }
                false
            }
            _ => statement.branches().is_none_or(|labels| labels.iter().any(|&it| !body.contains(it))),
        };
        if leaves {
            return Err(statement.refusal("this statement leaves the loop early"));
        }
    }
    Ok(())
}

/// The first part of `code` that does more than compute a value.
pub(super) fn side_effect<'p>(code: Node<'p>) -> Option<Expression<'p>> {
    code.find::<Expression>().find(|it| match it.kind() {
        ExpressionKind::Call(call) => !is_pure(call),
        _ => matches!(it.access(), Access::Write | Access::Update) || it.ty().is_volatile(),
    })
}

fn is_pure(call: Call<'_>) -> bool {
    let is_fortran = call.language() == Language::Fortran;
    call.callee().symbol().is_some_and(|it| {
        it.has(Attributes::PURE)
            || is_fortran && it.has(Attributes::INTRINSIC) && Expression::from(call).ty().class() != TypeClass::Void
    })
}

/// Refuses a bound or step whose value may change while `nest` runs.
fn check_steady<'p>(part: Expression<'p>, nest: Loop<'p>) -> Result<(), Refusal> {
    if let Some(effect) = side_effect(*part) {
        return Err(
            effect.refusal(format!("`{}` may give another value each time that it is evaluated", effect.text()))
        );
    }
    for read in part.find::<Expression>() {
        let Some(variable) = read.base().filter(|it| it.kind() == SymbolKind::Variable) else { continue };
        let is_whole = read.symbol().is_some();
        let changes = |write: Expression<'p>| match read.access() {
            Access::Inquire => {
                write.ty().is_allocatable()
                    && write.parent().and_then(Node::cast::<Expression>).is_none_or(|it| it.base().is_none())
            }
            _ => true,
        };
        let direct =
            nest.names().find(|it| it.1 == variable && it.0.access().may_write() && changes(it.0)).map(|it| *it.0);
        let is_reachable =
            read.access() != Access::Inquire && (!is_whole && variable.ty().is_pointer() || is_exposed(variable));
        if let Some(write) =
            direct.or_else(|| indirect_write(nest, read).filter(|_| is_reachable && !read.ty().is_const()))
        {
            return Err(write.refusal(format!("this may change `{}`, which bounds a loop of the nest", read.text())));
        }
    }
    Ok(())
}

/// Whether code that does not name `variable` may change it.
fn is_exposed(variable: Symbol<'_>) -> bool {
    match variable.uses().next().map(|it| it.language()) {
        Some(Language::C) => !variable.is_local() || variable.uses().any(|it| it.access() == Access::Address),
        _ => {
            variable.has(Attributes::TARGET | Attributes::EQUIVALENCED)
                || !variable.is_local() && !variable.has(Attributes::PARAMETER)
        }
    }
}

/// A call, or a write through a pointer, that may reach an object like `read`.
fn indirect_write<'p>(nest: Loop<'p>, read: Expression<'p>) -> Option<Node<'p>> {
    let may_reach = |it: &Expression<'p>| match it.kind() {
        ExpressionKind::Call(call) if is_pure(call) => false,
        ExpressionKind::Call(call) => match call.target().map(|callee| callee.effects()) {
            Some(effects) => {
                let mut writes = effects.accesses.iter().filter(|it| it.access.may_write());
                effects.is_partial
                    || writes.any(|it| {
                        it.parameter.is_some() && call.language() == Language::C
                            || read.base().is_some_and(|base| base.name() == it.name)
                            || read.symbol().is_none()
                            || read.base().is_some_and(Symbol::is_local)
                    })
            }
            None => {
                let is_value = |it: Expression<'_>| {
                    it.kind() == ExpressionKind::Literal || !it.ty().is_pointer() && it.ty().rank() == 0
                };
                let is_library =
                    call.callee().symbol().is_some_and(|it| it.has(Attributes::SYSTEM | Attributes::INTRINSIC));
                !is_library || !call.arguments().into_iter().all(|it| is_value(it.1))
            }
        },
        kind if matches!(it.access(), Access::Write | Access::Update) => {
            let is_indirect = matches!(kind, ExpressionKind::Unary(UnaryOp::Dereference, _))
                || it.symbol().is_none()
                    && it.base().is_none_or(|base| base.ty().is_pointer() || base.ty().class() != it.ty().class())
                || it.language() == Language::Fortran
                    && it.base().is_some_and(|base| base.ty().is_pointer() || base.has(Attributes::EQUIVALENCED));
            is_indirect && (it.ty().class() == read.ty().class() || it.ty().class() == TypeClass::Record)
        }
        _ => false,
    };
    nest.body().find::<Expression>().find(may_reach).map(Node::from)
}

/// The remedy of a dependence of one scalar on itself.
pub(super) fn remedy(dependence: &Dependence<'_>) -> Option<Remedy> {
    dependence
        .remedy
        .filter(|_| dependence.variables[0] == dependence.variables[1] && dependence.certainty != Certainty::IfAliased)
}

/// The dependences between different iterations that `assume` does not rule out.
pub(super) fn carried<'p>(outer: Loop<'p>, depth: usize, assume: Assumptions) -> Result<Vec<Dependence<'p>>, Refusal> {
    let mut found = outer.dependences(depth)?;
    found.retain(|it| it.is_carried() && !(assume.no_aliasing && it.certainty == Certainty::IfAliased));
    Ok(found)
}

/// Refuses if the last value of the variable of one of `loops` can be used.
pub(super) fn check_counters<'p>(mut loops: impl Iterator<Item = Loop<'p>>) -> Result<(), Refusal> {
    match loops.find(|it| is_read_after(**it, it.variable())) {
        Some(it) => Err(it.refusal(format!("the last value of `{}` may be used after its loop", it.variable()))),
        None => Ok(()),
    }
}

/// Refuses unless the first `depth` loops may run in a new order. `keeps` says whether that keeps a dependence whose
/// directions are all known.
pub(super) fn check_reordering(
    outer: Loop<'_>,
    depth: usize,
    assume: Assumptions,
    keeps: impl Fn(&[Direction]) -> bool,
) -> Result<(), Refusal> {
    if let Some(directive) = outer.find::<crate::syntax::Directive>().next() {
        return Err(directive.refusal("the nest holds a directive, which may depend on the order of its iterations"));
    }
    check_counters(outer.find::<Loop>())?;
    for dependence in carried(outer, depth, assume)? {
        let variable = dependence.variables[0];
        let note = match remedy(&dependence) {
            Some(Remedy::Private) if !is_read_after(*outer, variable) => continue,
            Some(Remedy::Reduction(_))
                if assume.reassociation || !matches!(variable.ty().class(), TypeClass::Real | TypeClass::Complex) =>
            {
                continue;
            }
            Some(Remedy::Reduction(_)) => "; another order rounds differently",
            _ => "",
        };
        if !cases(&dependence.directions).iter().filter(|it| is_forward(it)).all(|it| keeps(it)) {
            return Err(Refusal {
                span: dependence.accesses[1],
                ..outer.refusal(format!("{dependence}, and the new order would not keep that{note}"))
            });
        }
    }
    Ok(())
}

/// Whether the first of two iterations that compare so runs first.
pub(super) fn is_forward(directions: &[Direction]) -> bool {
    directions.iter().find(|&&it| it != Direction::Equal) != Some(&Direction::Greater)
}

/// Every way to settle the directions that are open.
fn cases(directions: &[Direction]) -> Vec<Vec<Direction>> {
    directions.iter().fold(vec![Vec::new()], |cases, &direction| {
        let all = [Direction::Less, Direction::Equal, Direction::Greater].into_iter();
        let choices = all.filter(|&it| direction == it || direction == Direction::Any);
        choices.flat_map(|it| cases.iter().map(move |case| [&case[..], &[it]].concat())).collect()
    })
}
