//! What the code of a task can reach, through the procedures of its unit.

use std::mem::discriminant;

use omp_ast::effects::{Definition, definition};
use omp_ast::{
    AtomicOperation, Attributes, ConstructId, Db, ExprKind, Home, Item, ItemKind, Node, ProcedureId, StmtId, Symbol,
    SymbolKind, Unit,
};
use omp_ir::{ClauseKind, DirectiveKind, Name};
use rustc_hash::FxHashMap;
use smol_str::{SmolStr, format_smolstr};

/// OpenMP's routines whose results do not depend on the calling task, and that change nothing.
const IMPERSONAL_ROUTINES: &[&str] = &[
    "omp_get_active_level",
    "omp_get_level",
    "omp_get_max_threads",
    "omp_get_num_procs",
    "omp_get_num_teams",
    "omp_get_num_threads",
    "omp_get_team_num",
    "omp_get_thread_num",
    "omp_get_wtick",
    "omp_get_wtime",
    "omp_in_parallel",
];

/// The most that some code reaches.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reach {
    /// Nothing to do with tasks.
    Plain,
    /// Tasks without dependences, and waits for them.
    Tasks,
    /// A construct that depends on which task runs it, or on when.
    Constructs(SmolStr),
    /// Something that may read or change the state of the task that runs it.
    Identity(SmolStr),
}

/// A procedure of a unit: its item's module and name, and its place in the item.
type Key = (Option<Name>, Name, ProcedureId);

/// What `task` reaches, itself included.
pub(super) fn reach_of_task<'db>(db: &'db dyn Db, item: Item<'db>, task: ConstructId) -> Reach {
    let tree = omp_ast::tree(db, item);
    let own = construct_reach(db, item, task);
    let Some(body) = tree[task].body.filter(|_| own == Reach::Tasks) else { return own };
    reach_of(db, item, body)
}

/// What `statement` reaches.
pub(super) fn reach_of<'db>(db: &'db dyn Db, item: Item<'db>, statement: StmtId) -> Reach {
    let (direct, callees) = scan(db, item, statement);
    callees
        .iter()
        .filter_map(|callee| procedure_reaches(db, item.unit(db)).get(callee).cloned())
        .fold(direct, Reach::max)
}

fn key(db: &dyn Db, Definition { item, procedure }: Definition<'_>) -> Key {
    (item.module(db), item.name(db), procedure)
}

#[salsa::tracked]
fn procedure_reaches(db: &dyn Db, unit: Unit) -> FxHashMap<Key, Reach> {
    let (mut reaches, mut calls) = (FxHashMap::default(), Vec::new());
    let items = &db.host(unit.language(db)).items(db, unit).items;
    for &item in items.iter().filter(|item| item.kind(db) == ItemKind::Procedure) {
        for (id, procedure) in omp_ast::tree(db, item).procedures.iter() {
            let key = key(db, Definition { item, procedure: id });
            let (reach, callees) = scan(db, item, procedure.body);
            reaches.insert(key, reach);
            calls.extend(callees.into_iter().map(|callee| (callee, key)));
        }
    }
    let mut callers: FxHashMap<Key, Vec<Key>> = FxHashMap::default();
    calls.iter().for_each(|&(callee, caller)| callers.entry(callee).or_default().push(caller));
    while let Some((callee, caller)) = calls.pop() {
        let Some(reach) = reaches.get(&callee).cloned() else { continue };
        if let Some(known) =
            reaches.get_mut(&caller).filter(|known| discriminant(*known) != discriminant(&reach) && **known < reach)
        {
            *known = reach;
            calls.extend(callers.get(&caller).into_iter().flatten().map(|&outer| (caller, outer)));
        }
    }
    reaches
}

/// What `root` does itself, and the procedures that it names.
fn scan<'db>(db: &'db dyn Db, item: Item<'db>, root: StmtId) -> (Reach, Vec<Key>) {
    let tree = omp_ast::tree(db, item);
    let (mut reach, mut callees) = (Reach::Plain, Vec::new());
    for node in tree.descendants(root) {
        let found = match node {
            Node::Stmt(statement) => tree.construct_of(statement).map(|it| construct_reach(db, item, it)),
            Node::Expr(expression, _) => match tree[expression].kind {
                ExprKind::Call { callee, .. } if tree.symbol_of(callee).is_none_or(|it| tree[it].is_variable()) => {
                    Some(Reach::Identity("an indirect call".into()))
                }
                ExprKind::Name(symbol) if matches!(tree[symbol].kind, SymbolKind::Function | SymbolKind::Unknown) => {
                    match definition(db, item, symbol).filter(|callee| callee.item.unit(db) == item.unit(db)) {
                        // A variant may stand in for it.
                        Some(callee) if !tree[symbol].has(Attributes::HAS_VARIANTS) => {
                            callees.push(key(db, callee));
                            None
                        }
                        _ => Some(outer_reach(&tree[symbol])),
                    }
                }
                _ => None,
            },
        };
        reach = found.into_iter().fold(reach, Reach::max);
    }
    (reach, callees)
}

/// What a procedure that the unit does not define reaches.
fn outer_reach(function: &Symbol) -> Reach {
    let name = if let Home::Module { name, .. } = function.home { name } else { function.name };
    match name.as_bytes().starts_with(b"omp_") {
        true if IMPERSONAL_ROUTINES.iter().any(|routine| name == *routine) => Reach::Plain,
        true => Reach::Identity(format_smolstr!("`{name}`")),
        false if function.has(Attributes::SYSTEM | Attributes::INTRINSIC) => Reach::Plain,
        false => Reach::Identity(format_smolstr!("`{name}`, which this file does not define")),
    }
}

fn construct_reach<'db>(db: &'db dyn Db, item: Item<'db>, construct: ConstructId) -> Reach {
    use ClauseKind::{Allocate, Depend, Detach, InReduction, Transparent};
    use DirectiveKind::{
        Atomic, Cancel, CancellationPoint, Critical, Nothing, Simd, Task, Taskgroup, Taskwait, Threadprivate,
    };
    let tree = omp_ast::tree(db, item);
    let it = &tree[construct];
    // An atomic read is how a task spins until another has run.
    let is_poll = || {
        let atomic = omp_ast::analysis(db, item).facts.get(construct).and_then(|facts| facts.atomic.as_ref());
        atomic.is_none_or(|atomic| atomic.operation == AtomicOperation::Read)
    };
    let binding =
        it.clauses.iter().find(|clause| matches!(clause.kind, Depend | Detach | Transparent | InReduction | Allocate));
    match (it.kind, binding) {
        (_, Some(clause)) => Reach::Constructs(format_smolstr!("a `{}` clause", clause.kind)),
        (Task | Taskwait | Taskgroup, _) => Reach::Tasks,
        (Atomic, _) if !is_poll() => Reach::Plain,
        (Critical | Simd | Nothing | Threadprivate, _) => Reach::Plain,
        (Cancel | CancellationPoint, _) => Reach::Identity("cancellation".into()),
        (kind, _) => Reach::Constructs(format_smolstr!("a `{}` construct", kind.spelling(tree.language))),
    }
}
