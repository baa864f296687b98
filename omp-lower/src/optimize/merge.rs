//! Region merging: one fork for adjacent `parallel` regions, and for a sequential loop around one.
//!
//! A region ends with a barrier (OpenMP 5.2, section 10.1), so the team may wait there and go on to the next, if that
//! asks for the same team. What would differ is each implicit task's control variables and locks, which a new region
//! starts afresh, so no merged region may reach a routine that touches them. The primary thread runs the code between
//! regions, which must not care that it now has a team. Every thread counts through a hoisted loop.

use std::collections::BTreeMap;

use omp_ast::{
    Access, Attributes, CanonicalLoop, ConstructId, ExprId, ExprKind, Home, LoopTest, StmtId, StmtKind, SymbolId,
    TypeClass,
};
use omp_ir::{ClauseKind, DirectiveKind, TokenRange};

use super::callees::{Reach, reach_of};
use super::{Context, Pass};
use crate::canonical::{Hole, Node, Role, Team};

/// The most tokens of code between regions that the other threads wait for.
const MOST_BETWEEN: u32 = 200;

/// The holes of a procedure by their first token.
type Holes = BTreeMap<u32, Hole>;

pub(super) fn run(context: &mut Context<'_>, holes: &mut Vec<Hole>) {
    let tree = context.tree;
    let mut by_start: Holes = holes.drain(..).map(|hole| (hole.range.start, hole)).collect();
    let mut outside = Vec::new();
    for procedure in tree.procedures.values() {
        let mut walk = tree.descendants(procedure.body);
        while let Some(node) = walk.next() {
            match node {
                omp_ast::Node::Stmt(it) if !is_in_hole(&by_start, tree[it].range) => outside.push(it),
                _ => walk.skip_children(),
            }
        }
    }
    for &statement in outside.iter().rev() {
        let range = tree[statement].range;
        match &tree[statement].kind {
            _ if by_start.range(range.start..range.end.max(range.start)).next().is_none() => {}
            StmtKind::Block { statements, .. } => context.merge_block(&mut by_start, statements),
            StmtKind::For { .. } | StmtKind::Do { .. } => context.hoist(&mut by_start, statement),
            _ => {}
        }
    }
    holes.extend(by_start.into_values());
}

fn is_in_hole(holes: &Holes, range: TokenRange) -> bool {
    holes.range(..=range.start).next_back().is_some_and(|(_, hole)| hole.range.contains_range(range))
}

impl Context<'_> {
    fn merge_block(&mut self, holes: &mut Holes, statements: &[StmtId]) {
        let tree = self.tree;
        let units = (0..statements.len()).filter_map(|index| Some((index, self.team_at(holes, statements[index])?)));
        let mut previous: Option<(usize, u32, ConstructId)> = None;
        for (index, construct) in units.collect::<Vec<_>>() {
            let start = tree[statements[index]].range.start;
            let Some((before, first_start, first)) = previous.replace((index, start, construct)) else { continue };
            let between = &statements[before + 1..index];
            let range = holes[&first_start].range.cover(holes[&start].range);
            let obstacle = (self.region_obstacle(&holes[&first_start]))
                .or_else(|| self.region_obstacle(&holes[&start]))
                .or_else(|| self.team_obstacle(first, construct, range))
                .or_else(|| self.code_obstacle(between));
            if let Some(reason) = obstacle {
                self.remark(Pass::MergeRegions, construct, format!("not merged with the region before it: {reason}"));
                continue;
            }
            let (Some(left), Some(right)) = (holes.remove(&first_start), holes.remove(&start)) else { continue };
            let mut body = steps(left.nodes);
            body.push(barrier(construct));
            body.extend(self.primary(between).into_iter().flat_map(|code| [code, barrier(construct)]));
            body.extend(steps(right.nodes));
            let nodes = vec![Node::Team(Team { construct: first, range, body })];
            holes.insert(first_start, Hole { statement: left.statement, range, nodes });
            previous = Some((index, first_start, first));
            self.remark(Pass::MergeRegions, construct, "merged with the region before it");
        }
    }

    fn hoist(&mut self, holes: &mut Holes, statement: StmtId) {
        let tree = self.tree;
        let Ok(counted) = omp_ast::canonical_loop(tree, statement) else { return };
        let statements = match &tree[counted.body].kind {
            StmtKind::Block { statements, .. } => statements.clone(),
            _ => vec![counted.body],
        };
        let unit = statements.iter().enumerate().find_map(|(index, &it)| Some((index, self.team_at(holes, it)?)));
        let Some((index, construct)) = unit else { return };
        let (range, start) = (tree[statement].range, tree[statements[index]].range.start);
        let after = statements.partition_point(|&it| tree[it].range.start < holes[&start].range.end);
        let (head, tail) = (&statements[..index], &statements[after..]);
        let obstacle = (self.region_obstacle(&holes[&start]))
            .or_else(|| self.team_obstacle(construct, construct, range))
            .or_else(|| self.loop_obstacle(&counted))
            .or_else(|| self.code_obstacle(head))
            .or_else(|| self.code_obstacle(tail));
        if let Some(reason) = obstacle {
            return self.remark(Pass::MergeRegions, construct, format!("not hoisted out of its loop: {reason}"));
        }
        let Some(inner) = holes.remove(&start) else { return };
        let (head, tail) = (self.primary(head), self.primary(tail));
        // The primary thread goes straight from one round's tail to the next one's head.
        let last = (head.is_none() && tail.is_some()).then(|| barrier(construct));
        let mut body: Vec<_> = head.into_iter().flat_map(|code| [code, barrier(construct)]).collect();
        body.extend(steps(inner.nodes).into_iter().chain([barrier(construct)]).chain(tail).chain(last));
        let body = vec![Node::Repeat(Box::new(counted), body)];
        holes.insert(range.start, Hole { statement, range, nodes: vec![Node::Team(Team { construct, range, body })] });
        self.remark(Pass::MergeRegions, construct, "hoisted out of its loop");
    }

    /// The `parallel` construct whose clauses make the team that starts at `statement`.
    fn team_at(&self, holes: &Holes, statement: StmtId) -> Option<ConstructId> {
        let hole = holes.get(&self.tree[statement].range.start).filter(|hole| hole.statement == statement)?;
        match hole.nodes.as_slice() {
            [Node::Team(team)] => Some(team.construct),
            [Node::Leaf(leaf)] if self.tree[leaf.construct].kind == DirectiveKind::Parallel => Some(leaf.construct),
            _ => None,
        }
    }

    fn primary(&self, statements: &[StmtId]) -> Option<Node> {
        let has_effect = |&statement: &StmtId| self.tree[statement].kind != StmtKind::Empty;
        statements.iter().any(has_effect).then(|| Node::Primary(statements.to_vec()))
    }

    fn region_obstacle(&self, hole: &Hole) -> Option<String> {
        let [Node::Leaf(leaf)] = hole.nodes.as_slice() else { return None };
        let it = &self.tree[leaf.construct];
        let has_levels = |clause: &omp_ir::Clause<ExprId>| clause.list().len() > 1 || !clause.parts.is_empty();
        if it.has(ClauseKind::Copyin)
            || it.has(ClauseKind::Extension)
            || it.clause(ClauseKind::NumThreads).is_some_and(has_levels)
        {
            return Some("a clause acts when the team starts".into());
        }
        if self.options.portable && !self.can_be_rewritten(leaf.construct) {
            return Some("its clauses have no place in a merged directive".into());
        }
        match reach_of(self.db, self.item, it.body?) {
            Reach::Identity(reason) => Some(format!("a region reaches {reason}")),
            _ => None,
        }
    }

    /// Whether the region's own directive can go, leaving its clauses to the leaf inside it and the new `parallel`.
    fn can_be_rewritten(&self, construct: ConstructId) -> bool {
        use omp_ast::{Rule, Sharing};
        let tree = self.tree;
        let is_plain = |it: &omp_ast::Variable| {
            matches!(it.sharing, Sharing::Shared | Sharing::Threadprivate) || it.rule == Rule::SequentialIndex
        };
        let inner = tree.inner_leaf(construct).map(|inner| tree[inner].kind);
        let origins = self.item.origins(self.db);
        let range = tree[construct].range;
        self.analysis.facts.get(construct).is_some_and(|facts| facts.variables.iter().all(is_plain))
            && inner.is_none_or(|kind| matches!(kind, DirectiveKind::For | DirectiveKind::Sections))
            && [range.start, range.end - 1].iter().all(|&token| origins.expansion(token).is_none())
    }

    /// Whether both constructs ask for the same team, wherever in `range` their clauses are evaluated.
    fn team_obstacle(&self, first: ConstructId, second: ConstructId, range: TokenRange) -> Option<String> {
        let tree = self.tree;
        let differs = |&kind: &ClauseKind| match (tree[first].clause(kind), tree[second].clause(kind)) {
            (None, None) => false,
            (Some(left), Some(right)) => match (left.expression(), right.expression()) {
                (Some(&left), Some(&right)) => !tree.same_expression(left, right) || !self.is_invariant(left, range),
                _ => !left.keywords().eq(right.keywords()),
            },
            _ => true,
        };
        if self.options.portable && self.shares_an_index(range) {
            return Some("a loop index would become private where it is shared".into());
        }
        let kind = [ClauseKind::If, ClauseKind::NumThreads, ClauseKind::ProcBind].into_iter().find(differs)?;
        Some(format!("`{kind}` may ask for another team"))
    }

    /// Whether the index of a sequential loop, which Fortran makes private in a whole region, is used in `range` by
    /// code that does not have it private.
    fn shares_an_index(&self, range: TokenRange) -> bool {
        let regions =
            self.tree.constructs.iter().filter(|(_, it)| it.parent.is_none() && range.contains_range(it.range));
        let mut indices = regions.clone().flat_map(|(region, _)| &self.analysis.facts[region].variables);
        indices.any(|index| {
            let is_private_at = |token| {
                let mut around = self.tree.constructs.iter().filter(|(_, it)| it.range.contains(token));
                around.any(|(it, _)| {
                    self.analysis.facts[it].variable(index.symbol).is_some_and(|it| it.sharing.is_private())
                })
            };
            let mut uses = self.uses(index.symbol).iter().filter(|it| range.contains(it.token));
            index.rule == omp_ast::Rule::SequentialIndex && uses.any(|it| !is_private_at(it.token))
        })
    }

    fn loop_obstacle(&self, counted: &CanonicalLoop) -> Option<String> {
        let tree = self.tree;
        let (variable, range) = (&tree[counted.variable], tree[counted.statement].range);
        let ends = match (counted.test, counted.constant_step(tree)) {
            (LoopTest::Through, _) => true,
            (LoopTest::Less | LoopTest::LessEqual, Some(step)) => step > 0,
            (_, Some(step)) => step < 0 && !variable.ty.is_unsigned(),
            _ => false,
        };
        let is_integer = |ty: &omp_ast::Type| ty.class() == TypeClass::Integer && ty.element_size() >= Some(4);
        let is_counted = ends && is_integer(&variable.ty) && tree[counted.bound].ty.class() == TypeClass::Integer;
        // Fortran forbids a callee to change a loop's variable.
        let changes =
            |access: Access| access.may_write() && (access != Access::Address || counted.test != LoopTest::Through);
        let mut references = self.analysis.references_in(tree[counted.body].range).iter();
        let is_changed = references.any(|it| it.symbol == counted.variable && changes(it.access));
        let is_own = self.is_own(counted.variable) && !variable.is_reference() && !is_changed;
        let is_read_later =
            self.options.portable && !variable.is_declared_in(range) && self.is_used_outside(counted.variable, range);
        let is_fixed = counted.header().all(|operand| self.is_invariant(operand, range));
        (!is_counted || !is_own || is_read_later || !is_fixed)
            .then(|| "the threads could not each count through the loop".into())
    }

    fn code_obstacle(&self, statements: &[StmtId]) -> Option<String> {
        let tree = self.tree;
        let range = tree[*statements.first()?].range.cover(tree[*statements.last()?].range);
        let is_simple = |node| match node {
            omp_ast::Node::Stmt(statement) => match &tree[statement].kind {
                StmtKind::Expression(_) | StmtKind::If(_) | StmtKind::Block { .. } | StmtKind::Empty => true,
                StmtKind::Declaration(declaration) => declaration.entities.iter().all(|entity| {
                    let it = &tree[entity.symbol];
                    let is_addressed = self.uses(entity.symbol).iter().any(|it| it.access == Access::Address);
                    it.is_variable()
                        && it.ty.is_scalar()
                        && !it.has(Attributes::STATIC)
                        && !is_addressed
                        && !self.is_used_outside(entity.symbol, range)
                }),
                _ => false,
            },
            omp_ast::Node::Expr(expression, _) => match tree[expression].kind {
                ExprKind::Call { callee, .. } => {
                    tree.is_library_function(callee) && tree[expression].ty.class() == TypeClass::Real
                }
                ExprKind::Opaque(_) | ExprKind::Statements(_) | ExprKind::Error => false,
                _ => tree[expression].ty.class() != TypeClass::Unknown && !tree.may_be_defined_operation(expression),
            },
        };
        let fits = range.end - range.start <= MOST_BETWEEN;
        let is_plain = fits && statements.iter().flat_map(|&statement| tree.descendants(statement)).all(is_simple);
        (!is_plain).then(|| "the code next to it is more than a few assignments".into())
    }

    /// Whether `expression` has no effects and one value throughout `range`.
    pub(super) fn is_invariant(&self, expression: ExprId, range: TokenRange) -> bool {
        let tree = self.tree;
        let is_written = |symbol| self.uses(symbol).iter().any(|it| range.contains(it.token) && it.access.may_write());
        tree.constant(expression).is_some()
            || tree.expressions_in(expression).all(|(node, access)| match tree[node].kind {
                _ if access.may_write() => false,
                ExprKind::Name(symbol) if tree[symbol].is_variable() => self.is_own(symbol) && !is_written(symbol),
                ExprKind::Unary(operator, _) => operator != omp_ast::UnaryOp::Dereference,
                ExprKind::Name(_)
                | ExprKind::Integer(_)
                | ExprKind::Paren(_)
                | ExprKind::Binary(..)
                | ExprKind::Cast(..) => true,
                _ => false,
            })
    }

    /// Whether `symbol` is a scalar that only its own procedure's statements can change, and only by naming it.
    pub(super) fn is_own(&self, symbol: SymbolId) -> bool {
        let (tree, it) = (self.tree, &self.tree[symbol]);
        let Home::Item { scope, .. } = it.home else { return false };
        let reachable = Attributes::TARGET
            | Attributes::EQUIVALENCED
            | Attributes::EXTERN
            | Attributes::THREADPRIVATE
            | Attributes::THREAD_LOCAL;
        let mut internal =
            tree.procedures.values().filter(|inner| inner.host.is_some() && inner.host == tree[scope].procedure);
        let is_seen_inside = internal.any(|inner| self.uses(symbol).iter().any(|it| inner.range.contains(it.token)));
        let escapes = tree.addresses_outlive_calls() && self.uses(symbol).iter().any(|it| it.access == Access::Address);
        it.ty.is_scalar()
            && !it.ty.is_volatile()
            && !it.ty.is_pointer()
            && !it.has(reachable)
            && it.common.is_none()
            && it.selector.is_none()
            && !is_seen_inside
            && !escapes
    }

    fn is_used_outside(&self, symbol: SymbolId, range: TokenRange) -> bool {
        self.uses(symbol).iter().any(|reference| !range.contains(reference.token))
    }
}

fn barrier(construct: ConstructId) -> Node {
    Node::Barrier { construct, unless: None, removed: false }
}

/// What a team does for a region, or for regions that are already merged.
fn steps(nodes: Vec<Node>) -> Vec<Node> {
    let step = |node| match node {
        Node::Team(team) => team.body,
        Node::Leaf(leaf) => vec![Node::Leaf(crate::canonical::Leaf { role: Role::Member, ..leaf })],
        other => vec![other],
    };
    nodes.into_iter().flat_map(step).collect()
}
