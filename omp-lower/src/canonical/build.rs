//! From the bridged tree to the canonical form.

use omp_ast::{ConstructId, StmtId, StmtKind, Tree};
use omp_ir::{Binding, ClauseKind, DirectiveKind, ScheduleKind, ScheduleOrdering};

use super::{Canonical, Hole, Leaf, Node, Role, Schedule};

pub(crate) fn build(tree: &Tree) -> Canonical {
    let mut holes: Vec<_> = tree.procedures.values().flat_map(|procedure| holes(tree, procedure.body)).collect();
    holes.sort_by_key(|hole| hole.range.start);
    holes.dedup_by_key(|hole| hole.statement);
    Canonical { holes, ..Canonical::default() }
}

/// The outermost constructs at or below `root`.
fn holes(tree: &Tree, root: StmtId) -> Vec<Hole> {
    let mut holes = Vec::new();
    let mut walk = tree.descendants(root);
    while let Some(node) = walk.next() {
        let omp_ast::Node::Stmt(statement) = node else { continue };
        match &tree[statement].kind {
            &StmtKind::Construct(construct) if is_executed(tree, construct) => {
                walk.skip_children();
                holes.push(Hole { statement, range: tree[statement].range, nodes: leaf(tree, construct) });
            }
            StmtKind::Block { statements, .. } if statements.iter().any(|&it| allocation(tree, it).is_some()) => {
                walk.skip_children();
                holes.extend(allocating_block(tree, statements));
            }
            _ => {}
        }
    }
    // A statement's expressions, which may hold statements, are visited before its own statements.
    holes.sort_by_key(|hole| hole.range.start);
    holes
}

/// The `allocate` directive that `statement` is, if it places variables that exist from their declarations on.
fn allocation(tree: &Tree, statement: StmtId) -> Option<ConstructId> {
    tree.construct_of(statement).filter(|&it| tree[it].kind == DirectiveKind::Allocate && !tree.allocates_later(it))
}

/// An `allocate` directive becomes a construct around the statements after it, where its variables live.
fn allocating_block(tree: &Tree, statements: &[StmtId]) -> Vec<Hole> {
    let first = statements.iter().position(|&it| allocation(tree, it).is_some()).unwrap_or(statements.len());
    let is_specification = |&it: &StmtId| match tree[it].kind {
        StmtKind::Declaration(_) => tree.declarations_come_first(),
        StmtKind::Construct(construct) => !is_executed(tree, construct),
        _ => false,
    };
    let (before, rest) =
        statements.split_at(first + statements[first..].iter().take_while(|it| is_specification(it)).count());
    let mut holes: Vec<_> = before.iter().flat_map(|&statement| holes(tree, statement)).collect();
    if let (Some(&statement), Some(&last)) = (rest.first(), rest.last()) {
        let inner = allocating_block(tree, rest);
        let covered = inner.last().filter(|hole| hole.range != tree[hole.statement].range || hole.is_allocation(tree));
        let plain = rest.iter().take_while(|&&it| covered.is_none_or(|hole| hole.statement != it));
        let sources = plain.map(|&it| Node::Source(it, super::holes_in(&inner, tree[it].range).to_vec()));
        let body = sources.chain(covered.into_iter().flat_map(|hole| hole.nodes.clone())).collect();
        let wrap = |body, construct| vec![Node::Leaf(Leaf { construct, role: Role::Directive, body })];
        let nodes = before.iter().filter_map(|&it| allocation(tree, it)).rfold(body, wrap);
        holes.push(Hole { statement, range: tree[statement].range.cover(tree[last].range), nodes });
    }
    holes
}

impl Hole {
    fn is_allocation(&self, tree: &Tree) -> bool {
        matches!(self.nodes.first(), Some(Node::Leaf(it)) if tree[it.construct].kind == DirectiveKind::Allocate)
    }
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
        Allocate => tree.allocates_later(construct),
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
        return vec![Node::Barrier { construct, unless: None, removed: false }];
    }
    let role = role(tree, construct);
    let body = match it.body {
        Some(body) if role == Role::Sections => tree.children(body).into_iter().map(|it| source(tree, it)).collect(),
        Some(body) => nodes(tree, body),
        None => it.alternatives.iter().map(|alternative| source(tree, alternative.1)).collect(),
    };
    let barrier = ends_with_barrier(tree, construct, role).then(|| Node::Barrier {
        construct,
        unless: it.expression(ClauseKind::Nowait),
        removed: false,
    });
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
    // Only a static schedule gives the same iterations to the same threads in the next loop.
    let is_reproducible =
        tree[construct].clause(ClauseKind::Order).is_some_and(|it| !it.has(omp_ir::OrderModifier::Unconstrained));
    let kind =
        clause.keyword().filter(|kind| *kind != ScheduleKind::Auto && !is_reproducible).unwrap_or(ScheduleKind::Static);
    let monotonic = kind == ScheduleKind::Static
        || clause.has(ScheduleOrdering::Monotonic)
        || tree[construct].has(ClauseKind::Ordered);
    Schedule { kind, chunk: clause.expression().copied(), monotonic, stealing: false }
}

/// Without `bind`, a `loop` binds to the `teams` or `parallel` construct that it is closely nested in.
fn binding(tree: &Tree, construct: ConstructId) -> Binding {
    let written = tree[construct].clause(ClauseKind::Bind).and_then(|clause| clause.keyword());
    written.unwrap_or(match tree.regions_around(construct).next().map(|outer| tree[outer].kind) {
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
