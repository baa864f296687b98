//! Loop unrolling.

use super::legality::steady_nest;
use super::liveness::is_read_after;
use super::nest::{Level, body};
use crate::Refusal;
use crate::edit::{Expr, Header, Stmt, Substitution, Transaction};
use crate::syntax::{Attributes, Declaration, Loop, LoopTest, SymbolKind};

/// The most copies of a body that [`unroll`] makes.
pub const MAX_COPIES: u32 = 256;

/// How far to unroll.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unrolling {
    /// Into one copy of the body for each iteration. The bounds and the step must be constants.
    Full,
    /// Into a loop with this many copies, and a loop for the iterations that are left.
    By(u32),
}

/// Unrolls `counted`. The iterations keep their order, so no dependence stands in the way.
pub fn unroll<'p>(edit: &mut Transaction<'p>, counted: Loop<'p>, how: Unrolling) -> Result<(), Refusal> {
    steady_nest(counted, 1)?;
    let is_static = |it: &Declaration| {
        let it = it.symbol();
        it.kind() == SymbolKind::Variable
            && it.has(Attributes::STATIC)
            && !it.has(Attributes::EXTERN)
            && !it.ty().is_const()
    };
    if let Some(it) = counted.body().find::<Declaration>().find(is_static) {
        return Err(it.refusal(format!("each copy of the body would have its own static `{}`", it.symbol())));
    }
    let level = Level::of(counted)?;
    let new = match how {
        Unrolling::Full => fully(edit, counted, level)?,
        Unrolling::By(factor @ 1..=MAX_COPIES) => partly(edit, counted, level, factor.into()),
        Unrolling::By(_) => return Err(counted.refusal(format!("the factor must be from 1 to {MAX_COPIES}"))),
    };
    edit.replace(counted, new)
}

fn copy<'p>(edit: &mut Transaction<'p>, counted: Loop<'p>, level: &Level<'p>, value: Expr<'p>) -> Stmt<'p> {
    body(edit, counted, Substitution::default().symbol(counted.variable(), value.to(&level.ty)), true)
}

fn fully<'p>(edit: &mut Transaction<'p>, counted: Loop<'p>, mut level: Level<'p>) -> Result<Stmt<'p>, Refusal> {
    let parts = [counted.first().constant(), counted.bound().constant(), counted.constant_step()];
    let [Some(first), Some(bound), Some(step)] = parts else {
        return Err(counted.refusal("the number of iterations is not a constant"));
    };
    (level.header.first, level.header.bound, level.header.step) = (first.into(), bound.into(), step.into());
    let count = level.count().value().filter(|&it| it <= MAX_COPIES.into() && step.signum() == level.sign());
    let count = count.ok_or_else(|| counted.refusal(format!("the loop has more than {MAX_COPIES} iterations")))?;
    let value = |index: i64| Expr::from(step) * index + first;
    let copies: Vec<_> = (0..count).map(|index| copy(edit, counted, &level, value(index))).collect();
    let last = is_read_after(*counted, counted.variable()).then(|| Stmt::assign(counted.variable(), value(count)));
    Ok(copies.into_iter().chain(last).collect())
}

fn partly<'p>(edit: &mut Transaction<'p>, counted: Loop<'p>, level: Level<'p>, factor: i64) -> Stmt<'p> {
    let Header { variable, step, .. } = &level.header;
    let rest = edit.fresh(counted, &format!("{}_rest", counted.variable()), &level.ty);
    let start = Stmt::assign(&rest, (level.first() + level.count() / factor * (step * factor)).to(&level.ty));
    let copies = (0..factor).map(|index| copy(edit, counted, &level, variable + step * index)).collect();
    let test = if level.sign() > 0 { LoopTest::Less } else { LoopTest::Greater };
    let main = Header { test, bound: (&rest).into(), step: step * factor, ..level.header.clone() };
    let residual = Header { first: (&rest).into(), ..level.header.clone() };
    let others = Stmt::counted(residual, body(edit, counted, Substitution::default(), false));
    Stmt::block([rest], [start, Stmt::counted(main, copies), others])
}
