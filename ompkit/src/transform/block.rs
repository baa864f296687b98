//! Loop blocking.

use super::Assumptions;
use super::legality::{check_reordering, steady_nest};
use super::liveness::is_read_after;
use super::nest::{Level, body, nest};
use crate::Refusal;
use crate::edit::{Expr, Header, Stmt, Substitution, Transaction};
use crate::syntax::{Direction, Loop};

/// Makes the nest at `outer` run block by block, with one of `sizes` for each loop from the outermost on.
///
/// Blocking one loop keeps the order of its iterations. Blocking several is refused if a dependence runs backwards in
/// one of them.
pub fn block<'p>(
    edit: &mut Transaction<'p>,
    outer: Loop<'p>,
    sizes: &[u32],
    assume: Assumptions,
) -> Result<(), Refusal> {
    let loops = steady_nest(outer, sizes.len())?;
    if sizes.contains(&0) {
        return Err(outer.refusal("a block needs at least one iteration"));
    }
    if loops.len() > 1 {
        check_reordering(outer, loops.len(), assume, |directions| !directions.contains(&Direction::Greater))?;
    }
    let (mut blocks, mut insides) = (Vec::new(), Vec::new());
    for (&counted, &size) in loops.iter().zip(sizes) {
        let level = Level::of(counted)?;
        let start = edit.fresh(outer, &format!("{}_block", counted.variable()), &level.wide);
        let (bound, stride) = (level.widen(&level.header.bound), level.widen(&level.header.step) * i64::from(size));
        let end = Expr::from(&start) + if level.is_strict() { stride.clone() } else { &stride - level.sign() };
        let end = if level.sign() > 0 { end.min(&bound) } else { end.max(&bound) };
        let (first, declares) = (level.first(), Some(level.wide.clone()));
        blocks.push(Header {
            variable: (&start).into(),
            declares,
            first,
            test: level.header.test,
            bound,
            step: stride,
        });
        // Fortran converts both bounds to the variable's type, and C compares in the wider.
        insides.push(Header { first: Expr::from(&start).to(&level.ty), bound: end, ..level.header });
    }
    let core = body(edit, loops[loops.len() - 1], Substitution::default(), false);
    let blocked = nest(blocks.into_iter().chain(insides), core);
    // With no iteration there is no block, so nothing else would set the variable.
    match is_read_after(*outer, outer.variable()) {
        true => edit.replace(outer, Stmt::from_iter([Stmt::assign(outer.variable(), outer.first()), blocked])),
        false => edit.replace(outer, blocked),
    }
}
