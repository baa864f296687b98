//! Parallelising a loop.

use super::Assumptions;
use super::legality::{carried, check_counters, remedy, steady_nest};
use super::liveness::{assigns, is_read_after};
use super::nest::Level;
use crate::edit::{Stmt, Transaction};
use crate::syntax::{Attributes, BinaryOp, Directive, Loop, Node, Procedure, Remedy, Statement, StatementKind, Symbol};
use crate::{Language, Refusal};

const LASTPRIVATE: &str = "lastprivate(";

/// Puts `parallel for` or `parallel do` on `counted`, with the `private`, `lastprivate` and `reduction` clauses that
/// its scalars need. It is refused if any other dependence joins two iterations.
pub fn parallelize<'p>(edit: &mut Transaction<'p>, counted: Loop<'p>, assume: Assumptions) -> Result<(), Refusal> {
    steady_nest(counted, 1)?;
    check_threads(counted)?;
    let inner = || counted.body().find::<Loop>();
    check_counters(inner())?;
    let mut clauses = Vec::<(String, Vec<Symbol>)>::new();
    let mut list = |opening: &str, variable| match clauses.iter_mut().find(|it| it.0 == opening) {
        Some((_, variables)) if variables.contains(&variable) => {}
        Some((_, variables)) => variables.push(variable),
        None => clauses.push((opening.to_owned(), vec![variable])),
    };
    let counters: Vec<_> = inner().map(Loop::variable).filter(|it| !it.is_declared_in(counted)).collect();
    counters.iter().for_each(|&it| list("private(", it));
    for dependence in carried(counted, 1, assume)? {
        let variable = dependence.variables[0];
        let refusal =
            |note: &str| Refusal { span: dependence.accesses[1], ..counted.refusal(format!("{dependence}{note}")) };
        match remedy(&dependence) {
            Some(Remedy::Private) if !is_read_after(*counted, variable) => list("private(", variable),
            Some(Remedy::Private) if is_always_set(counted, variable) => list(LASTPRIVATE, variable),
            Some(Remedy::Private) => return Err(refusal(", and the last iteration may not set it for its later use")),
            Some(Remedy::Reduction(operator)) if !counters.contains(&variable) => {
                list(
                    &format!("reduction({}: ", identifier(operator, counted.language()).ok_or_else(|| refusal(""))?),
                    variable,
                );
            }
            _ => return Err(refusal("")),
        }
    }
    let is_kept = is_read_after(*counted, counted.variable());
    if is_kept {
        list(LASTPRIVATE, counted.variable());
    }
    let names = |variables: &[Symbol]| variables.iter().map(Symbol::to_string).collect::<Vec<_>>().join(", ");
    let directive =
        clauses.iter().fold("parallel for".to_owned(), |text, it| format!("{text} {}{})", it.0, names(&it.1)));
    // What `lastprivate` leaves after no iterations is unspecified, so such a loop must not start.
    let count =
        clauses.iter().any(|it| it.0 == LASTPRIVATE).then(|| Level::of(counted)).transpose()?.map(|it| it.count());
    let guard = count.filter(|it| it.value().is_none_or(|count| count == 0)).map(|it| it.binary(BinaryOp::Greater, 0));
    edit.wrap(counted, |body| {
        let parallel = Stmt::directive(directive, Some(body));
        let Some(guard) = guard else { return parallel };
        let start = is_kept.then(|| Stmt::assign(counted.variable(), counted.first()));
        start.into_iter().chain([Stmt::when(guard, parallel, None)]).collect()
    })
}

/// Refuses code whose meaning depends on the thread that runs it.
fn check_threads(counted: Loop<'_>) -> Result<(), Refusal> {
    if let Some(directive) = counted.find::<Directive>().next() {
        return Err(directive.refusal("the loop already holds a directive"));
    }
    let is_own = |it: Symbol| {
        it.has(Attributes::THREADPRIVATE | Attributes::THREAD_LOCAL) || it.name().as_bytes().starts_with(b"omp_get_")
    };
    if let Some((name, symbol)) = counted.names().find(|it| is_own(it.1)) {
        return Err(name.refusal(format!("`{symbol}` would differ from thread to thread")));
    }
    if let Some(stop) = counted.find::<Statement>().find(|it| it.kind() == StatementKind::Stop) {
        return Err(stop.refusal("this statement leaves the loop early"));
    }
    let is_concurrent = |it: Node| it.cast::<Statement>().is_some_and(|it| it.kind() == StatementKind::Concurrent);
    let is_pure = counted
        .enclosing::<Procedure>()
        .and_then(Procedure::symbol)
        .is_some_and(|it| it.has(Attributes::PURE | Attributes::ELEMENTAL));
    match counted.language() == Language::Fortran && (is_pure || counted.ancestors().any(is_concurrent)) {
        true => Err(counted.refusal("a pure procedure or `do concurrent` cannot start threads")),
        false => Ok(()),
    }
}

/// Whether every iteration assigns to `variable`.
fn is_always_set<'p>(counted: Loop<'p>, variable: Symbol<'p>) -> bool {
    let jumps =
        |it: Statement| matches!(it.kind(), StatementKind::Continue(_) | StatementKind::Break(_) | StatementKind::Goto);
    let mut first = counted.body().flatten().into_iter().take_while(|it| !it.find::<Statement>().any(jumps));
    first.any(|it| assigns(it, variable))
}

fn identifier(operator: BinaryOp, language: Language) -> Option<&'static str> {
    let [c, fortran] = match operator {
        BinaryOp::Add | BinaryOp::Subtract => ["+"; 2],
        BinaryOp::Multiply => ["*"; 2],
        BinaryOp::Min => ["min"; 2],
        BinaryOp::Max => ["max"; 2],
        BinaryOp::BitAnd => ["&", "iand"],
        BinaryOp::BitOr => ["|", "ior"],
        BinaryOp::BitXor => ["^", "ieor"],
        BinaryOp::And => ["&&", ".and."],
        BinaryOp::Or => ["||", ".or."],
        BinaryOp::Equivalent => [".eqv."; 2],
        BinaryOp::NotEquivalent => [".neqv."; 2],
        _ => return None,
    };
    Some(if language == Language::C { c } else { fortran })
}
