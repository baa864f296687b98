//! From the bridged tree to the canonical form.

use omp_ast::{ConstructId, StmtId, StmtKind, Tree};
use omp_ir::{Binding, ClauseKind, DirectiveKind, ScheduleKind, ScheduleOrdering};

use super::{Canonical, Hole, Leaf, Node, Role, Schedule};

pub(crate) fn build(tree: &Tree) -> Canonical {
    let mut holes: Vec<_> = tree.procedures.values().flat_map(|procedure| holes(tree, procedure.body)).collect();
    holes.sort_by_key(|hole| hole.range.start);
    holes.dedup_by_key(|hole| hole.statement);
    Canonical { holes }
}

/// The outermost constructs at or below `root`.
fn holes(tree: &Tree, root: StmtId) -> Vec<Hole> {
    let mut holes = Vec::new();
    let mut walk = tree.descendants(root);
    while let Some(node) = walk.next() {
        if let omp_ast::Node::Stmt(statement) = node
            && let StmtKind::Construct(construct) = tree[statement].kind
            && is_executed(tree, construct)
        {
            walk.skip_children();
            holes.push(Hole { statement, range: tree[statement].range, nodes: leaf(tree, construct) });
        }
    }
    // A statement's expressions, which may hold statements, are visited before its own statements.
    holes.sort_by_key(|hole| hole.range.start);
    holes
}

/// Whether a construct does anything when it is reached. Emitters simply remove the others' directives.
fn is_executed(tree: &Tree, construct: ConstructId) -> bool {
    use DirectiveKind::*;
    let it = &tree[construct];
    match it.kind {
        Assumes | DeclareInduction | DeclareMapper | DeclareReduction | DeclareSimd | DeclareTarget
        | DeclareVariant | Groupprivate | Requires | Threadprivate => false,
        Error => it.clause(ClauseKind::At).is_some_and(|at| at.has(omp_ir::Keyword::Execution)),
        Nothing => it.body.is_some(),
        _ => true,
    }
}

fn nodes(tree: &Tree, statement: StmtId) -> Vec<Node> {
    match &tree[statement].kind {
        StmtKind::Construct(construct) if is_executed(tree, *construct) => leaf(tree, *construct),
        _ => vec![source(tree, statement)],
    }
}

fn source(tree: &Tree, statement: StmtId) -> Node {
    Node::Source(statement, holes(tree, statement))
}

fn leaf(tree: &Tree, construct: ConstructId) -> Vec<Node> {
    let it = &tree[construct];
    if it.kind == DirectiveKind::Barrier {
        return vec![Node::Barrier { construct, unless: None }];
    }
    let role = role(tree, construct);
    let body = match it.body {
        Some(body) if role == Role::Sections => tree.children(body).into_iter().map(|it| source(tree, it)).collect(),
        Some(body) => nodes(tree, body),
        None => it.alternatives.iter().map(|alternative| source(tree, alternative.1)).collect(),
    };
    let barrier = ends_with_barrier(tree, construct, role)
        .then(|| Node::Barrier { construct, unless: it.expression(ClauseKind::Nowait) });
    [Node::Leaf(Leaf { construct, role, body })].into_iter().chain(barrier).collect()
}

fn role(tree: &Tree, construct: ConstructId) -> Role {
    let it = &tree[construct];
    match it.kind {
        DirectiveKind::For => Role::Worksharing(schedule(tree, construct)),
        DirectiveKind::Sections => Role::Sections,
        DirectiveKind::Distribute => Role::Distribute(it.expression(ClauseKind::DistSchedule)),
        DirectiveKind::Simd => Role::Simd,
        DirectiveKind::Loop => match binding(tree, construct) {
            Binding::Teams => Role::Distribute(None),
            Binding::Parallel => Role::Worksharing(Schedule::STATIC),
            Binding::Thread => Role::Simd,
        },
        _ => Role::Directive,
    }
}

fn schedule(tree: &Tree, construct: ConstructId) -> Schedule {
    let Some(clause) = tree[construct].clause(ClauseKind::Schedule) else { return Schedule::STATIC };
    let kind = clause.keyword().filter(|kind| *kind != ScheduleKind::Auto).unwrap_or(ScheduleKind::Static);
    let monotonic = kind == ScheduleKind::Static
        || clause.has(ScheduleOrdering::Monotonic)
        || tree[construct].has(ClauseKind::Ordered);
    Schedule { kind, chunk: clause.expression().copied(), monotonic }
}

/// Without `bind`, a `loop` binds to the `teams` or `parallel` construct that it is closely nested in.
fn binding(tree: &Tree, construct: ConstructId) -> Binding {
    let written = tree[construct].clause(ClauseKind::Bind).and_then(|clause| clause.keyword());
    let mut around = tree.ancestors(construct).skip(1).map(|outer| tree[outer].kind);
    let is_transparent =
        |kind| matches!(kind, DirectiveKind::Metadirective | DirectiveKind::Nothing | DirectiveKind::Assume);
    written.unwrap_or(match around.find(|kind| !is_transparent(*kind)) {
        Some(DirectiveKind::Teams) => Binding::Teams,
        Some(DirectiveKind::Parallel) => Binding::Parallel,
        _ => Binding::Thread,
    })
}

fn ends_with_barrier(tree: &Tree, construct: ConstructId, role: Role) -> bool {
    use DirectiveKind::{Parallel, Scope, Single, Workshare};
    let it = &tree[construct];
    let shares_work =
        matches!(role, Role::Worksharing(_) | Role::Sections) || matches!(it.kind, Single | Scope | Workshare);
    // The end of the team's region is the barrier of a combined construct.
    let ends_region = it.joined && it.parent.is_some_and(|parent| tree[parent].kind == Parallel);
    let waits = it
        .clause(ClauseKind::Nowait)
        .is_none_or(|nowait| nowait.expression().is_some_and(|&condition| tree.constant(condition).is_none()));
    shares_work && !ends_region && waits
}
