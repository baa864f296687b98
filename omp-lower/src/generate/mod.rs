//! From the canonical form to threaded code: one method for each construct.

mod allocate;
mod atomic;
mod cancel;
mod capture;
mod chunks;
mod data;
mod depend;
mod device;
mod doacross;
mod extension;
mod induction;
mod lastprivate;
mod loops;
mod message;
mod nest;
mod parallel;
mod reduction;
mod scan;
mod simd;
mod single;
mod slices;
mod task;
mod taskloop;
mod throttle;
mod transform;
mod workshare;

pub(crate) use device::names_device_variables;
use omp_ast::{Analysis, ConstructId, ExprId, ItemDiagnostic, StmtId, SymbolId, Tree};
use omp_ir::{ClauseKind, DirectiveKind, TokenRange};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::canonical::{Canonical, Hole, Leaf, Node, Role, holes_in};
use crate::code::{Block, Code, Expr, LabelId, Replacement, Scalar, Stmt};
use crate::runtime::{Lock, Query};
use crate::{CANNOT_LOWER, Device, Lowered, Options, Pass, Runtime, block};

pub(crate) fn generate(
    tree: &Tree,
    module: Option<omp_ir::Name>,
    analysis: &Analysis,
    canonical: &Canonical,
    options: &Options,
) -> Lowered {
    let mut generator = Generator {
        tree,
        module,
        analysis,
        plans: &canonical.plans,
        runtime: &*options.runtime,
        device: &*options.device,
        extensions: &options.extensions,
        passes: options.passes,
        code: Code::default(),
        diagnostics: Vec::new(),
        unsteady: options.passes.has(Pass::CaptureByValue).then(|| capture::unsteady_variables(tree, analysis)),
        exits: FxHashMap::default(),
        written_by_team: FxHashSet::default(),
        arrivals: None,
        watches: Vec::new(),
        allocations: Vec::new(),
        doacross: FxHashMap::default(),
    };
    generator.label_cancelled_constructs();
    generator.code.replacements = generator.replacements(&canonical.holes);
    generator.bind_device_variables();
    Lowered { code: generator.code, diagnostics: generator.diagnostics }
}

pub(crate) struct Generator<'a> {
    pub(crate) tree: &'a Tree,
    /// The Fortran module that holds the item.
    module: Option<omp_ir::Name>,
    pub(crate) analysis: &'a Analysis,
    plans: &'a FxHashMap<ConstructId, crate::vectorize::Plan>,
    pub(crate) runtime: &'a dyn Runtime,
    device: &'a dyn Device,
    extensions: &'a [crate::Plugin<dyn crate::Extension>],
    passes: crate::Passes,
    pub(crate) code: Code,
    diagnostics: Vec<ItemDiagnostic>,
    /// The variables that another thread may write while a region that only reads them runs; `None` takes all to be so.
    unsteady: Option<FxHashSet<SymbolId>>,
    /// Where each construct that can be cancelled ends.
    exits: FxHashMap<ConstructId, LabelId>,
    /// The variables that the merged regions being lowered, or the code between them, write.
    written_by_team: FxHashSet<SymbolId>,
    /// The counter by which the current team finds its last arrival, if it needs one.
    arrivals: Option<crate::code::LocalId>,
    /// The conditional lastprivate variables in force, each with the code that notes an assignment to it.
    watches: Vec<(SymbolId, Stmt)>,
    /// The `allocate` directives in force: the code that each covers, and what frees its storage.
    allocations: Vec<(TokenRange, Block)>,
    /// The loops of each doacross construct.
    doacross: FxHashMap<ConstructId, doacross::Space<'a>>,
}

impl<'a> Generator<'a> {
    pub(crate) fn nodes(&mut self, nodes: &'a [Node]) -> Block {
        nodes.iter().flat_map(|node| self.node(node)).collect()
    }

    fn node(&mut self, node: &'a Node) -> Block {
        match node {
            Node::Source(statement, holes) => self.source(*statement, holes),
            Node::Leaf(leaf) => block![self.line(leaf.construct), self.leaf(leaf)],
            Node::Team(team) => block![self.line(team.construct), self.team(team)],
            Node::Repeat(counted, body) => self.repeat(counted, body),
            Node::Primary(statements) => {
                let statements = statements.iter().flat_map(|&statement| self.source(statement, &[])).collect();
                block![Stmt::Block(self.runtime.query(Query::ThreadNumber).equals(0).then(statements))]
            }
            Node::Barrier { removed: true, .. } => Block::new(),
            Node::Barrier { construct, unless, .. } => {
                let skipped = unless.map_or(Expr::Bool(false), |condition| self.truth(condition));
                (!skipped).then(self.barrier(*construct))
            }
        }
    }

    /// The user's `statement`, with those of `holes` that lie in it lowered.
    fn source(&mut self, statement: StmtId, holes: &'a [Hole]) -> Block {
        let holes = holes_in(holes, self.tree[statement].range);
        if let [hole] = holes
            && hole.statement == statement
        {
            return block![Stmt::Block(self.nodes(&hole.nodes))];
        }
        let mut replacements = self.replacements(holes);
        replacements.extend(self.watched_assignments(statement, holes));
        replacements.extend(self.releasing_jumps(statement, holes));
        replacements.sort_by_key(|replacement| replacement.range.start);
        match replacements.as_mut_slice() {
            [only] if only.statement == statement => std::mem::take(&mut only.code),
            _ => block![Stmt::Source(statement, replacements)],
        }
    }

    /// Replaces the statements in `root`, outside `holes`, for which `replace` has code.
    fn replace_statements(
        &mut self,
        root: StmtId,
        holes: &[Hole],
        mut replace: impl FnMut(&mut Self, StmtId) -> Option<Block>,
    ) -> Vec<Replacement> {
        let tree = self.tree;
        let mut replacements = Vec::new();
        let mut walk = tree.descendants(root);
        while let Some(node) = walk.next() {
            let omp_ast::Node::Stmt(statement) = node else { continue };
            let range = tree[statement].range;
            let before = &holes[..holes.partition_point(|hole| hole.range.start <= range.start)];
            if before.last().is_some_and(|hole| hole.range.contains_range(range)) {
                walk.skip_children();
            } else if let Some(code) = replace(self, statement).or_else(|| self.guarded(statement, holes, &mut replace))
            {
                walk.skip_children();
                replacements.push(Replacement { statement, range, code });
            }
        }
        replacements
    }

    /// The code for an `if` whose one statement is replaced. Fortran allows no block in its place.
    fn guarded(
        &mut self,
        statement: StmtId,
        holes: &[Hole],
        replace: &mut impl FnMut(&mut Self, StmtId) -> Option<Block>,
    ) -> Option<Block> {
        let tree = self.tree;
        let omp_ast::StmtKind::If(branches) = &tree[statement].kind else { return None };
        let (&[(test, action)], None) = (branches.arms.as_slice(), branches.otherwise) else { return None };
        let code = holes_in(holes, tree[statement].range).is_empty().then(|| replace(self, action))??;
        Some(self.truth(test).then(code))
    }

    fn replacements(&mut self, holes: &'a [Hole]) -> Vec<Replacement> {
        let replace = |hole: &'a Hole| {
            let code = self.nodes(&hole.nodes);
            Replacement { statement: hole.statement, range: hole.range, code }
        };
        holes.iter().map(replace).collect()
    }

    fn standard_leaf(&mut self, leaf: &'a Leaf) -> Block {
        use DirectiveKind::*;
        let construct = &self.tree[leaf.construct];
        match leaf.role {
            Role::Directive => {}
            Role::ThrottledTask { is_leaf, copied } => return self.throttled_task(leaf, is_leaf, copied),
            Role::Member => return self.member(leaf),
            Role::LastArrival => return self.last_arrival(leaf),
            Role::ThrottledWait => return self.throttled_wait(),
            _ => return self.loop_construct(leaf),
        }
        match construct.kind {
            Parallel => self.parallel(leaf, |this| this.nodes(&leaf.body)),
            Teams => self.teams(leaf),
            Single => self.single(leaf),
            Workshare => self.workshare(leaf),
            Scope => self.scope(leaf),
            Master | Masked => self.masked(leaf),
            Workdistribute => self.runtime.query(Query::TeamNumber).equals(0).then(self.nodes(&leaf.body)),
            Critical => {
                let name = construct.arguments.first().and_then(|&name| self.tree.word_of(name));
                self.runtime.exclusive(Lock::Critical(name), self.scoped(leaf))
            }
            Ordered => self.ordered(leaf),
            Atomic => self.atomic(leaf.construct),
            Flush => self.flush(leaf.construct),
            Task => self.task(leaf.construct, |this| this.nodes(&leaf.body)),
            Taskloop => self.loop_construct(leaf),
            Taskgroup | Taskgraph => self.taskgroup(leaf),
            Taskwait => self.taskwait(leaf.construct),
            Taskyield => self.runtime.taskyield(),
            Depobj => self.depobj(leaf.construct),
            Cancel | CancellationPoint => self.cancel(leaf.construct),
            Tile | Unroll | Reverse | Interchange | Fuse | Split | Stripe => self.transformation(leaf),
            Nothing if construct.has(ClauseKind::Apply) => self.transformation(leaf),
            Metadirective => self.metadirective(leaf),
            Dispatch => self.dispatch(leaf),
            Target => self.target(leaf),
            TargetData => self.target_data(leaf),
            TargetEnterData | TargetExitData | TargetUpdate => self.data_motion(leaf.construct),
            Interop => self.interop(leaf.construct),
            Allocate if !self.tree.allocates_later(leaf.construct) => self.allocate_directive(leaf),
            Allocate | Allocators => self.allocators(leaf),
            Error => self.error(leaf.construct),
            // The `taskloop` around a `task_iteration` honours its clauses.
            Assume | Nothing | Section | TaskIteration => self.nodes(&leaf.body),
            kind => {
                let name = kind.spelling(self.tree.language);
                self.refuse(construct.directive, format!("`{name}` cannot be lowered here"))
            }
        }
    }

    /// A leaf's body in a scope of its own.
    fn scoped(&mut self, leaf: &'a Leaf) -> Block {
        block![self.nodes(&leaf.body), self.line(leaf.construct)]
    }

    fn masked(&mut self, leaf: &'a Leaf) -> Block {
        let filter = self.tree[leaf.construct].expression(ClauseKind::Filter).map_or(0.into(), |it| self.integer(it));
        self.runtime.query(Query::ThreadNumber).equals(filter).then(self.nodes(&leaf.body))
    }

    fn metadirective(&mut self, leaf: &'a Leaf) -> Block {
        let alternatives = self.tree[leaf.construct].alternatives.iter().zip(&leaf.body);
        if let Some(&(_, statement)) = self.tree[leaf.construct].alternatives.get(1) {
            self.check_copyable(statement);
        }
        alternatives.rfold(Block::new(), |otherwise, ((condition, _), node)| {
            condition.map_or(Expr::Bool(true), |it| self.truth(it)).then_else(self.node(node), otherwise)
        })
    }

    /// Refuses to emit `statement` twice if each copy would get its own instance of a static variable.
    fn check_copyable(&mut self, statement: StmtId) {
        if let Some(reference) = self.analysis.static_declared_in(self.tree, self.tree[statement].range) {
            let name = self.tree[reference.symbol].name;
            let message =
                format!("this code is emitted twice, so the static variable `{name}` must be declared outside it");
            self.refuse(TokenRange::at(reference.token), message);
        }
    }

    /// Reports what cannot be lowered, and gives no code for it.
    pub(crate) fn refuse(&mut self, range: TokenRange, message: impl Into<String>) -> Block {
        self.diagnostics.push(ItemDiagnostic::new(&CANNOT_LOWER, range, message));
        Block::new()
    }

    pub(crate) fn line(&self, construct: ConstructId) -> Stmt {
        Stmt::Line(self.tree[construct].directive.start)
    }

    /// The user's integer expression, as a `Long`.
    pub(crate) fn integer(&self, expression: ExprId) -> Expr {
        self.tree.constant(expression).map_or_else(|| Expr::Source(expression).to(Scalar::Long), Expr::Integer)
    }

    /// The user's condition, as a `Bool`.
    pub(crate) fn truth(&self, expression: ExprId) -> Expr {
        Expr::condition(self.tree, expression)
    }

    /// Evaluates the expression of a clause once, in `block`.
    pub(crate) fn integer_clause(
        &mut self,
        block: &mut Block,
        construct: ConstructId,
        kind: ClauseKind,
    ) -> Option<Expr> {
        let value = self.integer(self.tree[construct].expression(kind)?);
        Some(self.code.value(block, kind.name(), Scalar::Long, value))
    }

    /// Evaluates a condition or flag clause once, in `block`.
    pub(crate) fn truth_clause(&mut self, block: &mut Block, construct: ConstructId, kind: ClauseKind) -> Option<Expr> {
        let value = self.tree[construct].clause(kind)?.expression().map_or(Expr::Bool(true), |&it| self.truth(it));
        Some(self.code.value(block, kind.name(), Scalar::Bool, value))
    }
}
