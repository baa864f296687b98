//! Where a directive may stand (OpenMP 5.2, section 17.1).

use omp_ir::DirectiveKind::*;
use omp_ir::{Binding, Category, ClauseKind, DirectiveKind, DoacrossType, Keyword, Language};

use super::Checker;
use crate::codes::{ILLEGAL_NESTING, INVALID_OPERAND, MISPLACED_DIRECTIVE};
use crate::{
    Attributes, BinaryOp, CanonicalLoop, ConstructId, ExprId, ExprKind, ProcedureKind, StmtId, StmtKind, Tree,
};

impl Tree {
    /// The constructs around `construct` that have regions, innermost first.
    pub fn regions_around(&self, construct: ConstructId) -> impl Iterator<Item = ConstructId> + '_ {
        self.ancestors(construct).skip(1).filter(|&outer| has_region(self[outer].kind))
    }

    /// Those up to and including the first that starts a new team.
    pub fn close_regions(&self, construct: ConstructId) -> impl Iterator<Item = ConstructId> + '_ {
        let mut is_close = true;
        self.regions_around(construct).take_while(move |&outer| {
            std::mem::replace(&mut is_close, !matches!(self[outer].kind, Parallel | Teams | Target))
        })
    }
}

fn has_region(kind: DirectiveKind) -> bool {
    (kind.spec().category == Category::Executable || kind == Section) && !kind.is_loop_transformation()
}

impl Checker<'_> {
    pub(super) fn nesting(&mut self, id: ConstructId) {
        let (tree, kind) = (self.tree, self.tree[id].kind);
        if !self.is_in_its_place(id) || !has_region(kind) {
            return;
        }
        let parent = tree.regions_around(id).next();
        if let Some(parent) = parent.filter(|&parent| !tree[id].joined && !self.admits(parent, id)) {
            return self.misnested(id, parent, "directly inside");
        }
        let excluded: &[DirectiveKind] = match kind {
            For | Sections | Single | Workshare | Scope | Barrier => {
                &[For, Sections, Single, Workshare, Loop, Task, Taskloop, Critical, Ordered, Masked, Master]
            }
            Masked | Master => &[For, Sections, Single, Workshare, Loop, Task, Taskloop],
            Ordered if !tree[id].has(ClauseKind::Simd) => &[Critical, Ordered, Loop, Task, Taskloop],
            _ => &[],
        };
        if let Some(outer) = tree.close_regions(id).find(|&outer| excluded.contains(&tree[outer].kind)) {
            return self.misnested(id, outer, "closely nested in");
        }
        let mut data_free = tree.regions_around(id).filter(|&outer| tree[outer].kind != TargetData);
        match (kind, data_free.next()) {
            (Teams, Some(outer)) if tree[outer].kind != Target => self.misnested(id, outer, "inside"),
            (Distribute | Workdistribute, Some(outer)) if tree[outer].kind != Teams => self.needs(id, "`teams`"),
            (Loop, outer) => self.binding(id, outer),
            (Critical, _) => self.critical(id),
            (Ordered, _) => self.ordered(id),
            (Cancel | CancellationPoint, _) => self.cancellation(id, parent),
            _ => {}
        }
    }

    fn is_in_its_place(&mut self, id: ConstructId) -> bool {
        let (tree, construct) = (self.tree, &self.tree[id]);
        let procedure = &tree[construct.procedure];
        let is_outside =
            matches!(procedure.kind, ProcedureKind::FileScope | ProcedureKind::Module | ProcedureKind::BlockData);
        let is_pure =
            tree.language == Language::Fortran && procedure.symbol.is_some_and(|it| tree[it].has(Attributes::PURE));
        let parent = tree.regions_around(id).next().map(|parent| tree[parent].kind);
        let place = match construct.kind {
            Section if construct.body.is_none() => "stand outside `sections`, or deeper inside it",
            TaskIteration if !matches!(parent, Some(Taskloop | Simd)) => "stand outside `taskloop`",
            Requires | Assumes
                if tree.language == Language::C && !is_outside && construct.form == omp_ir::Form::Plain =>
            {
                "stand inside a function"
            }
            kind if is_outside && kind.spec().category == Category::Executable => {
                "stand outside a procedure's statements"
            }
            kind if is_pure && has_region(kind) && kind != Simd && !construct.joined => "stand in a pure procedure",
            _ => return true,
        };
        self.report(&MISPLACED_DIRECTIVE, construct.directive, format!("{} cannot {place}", self.leaf(id)));
        false
    }

    /// Whether `inner` may be strictly nested in `outer`, where that admits only some constructs.
    fn admits(&self, outer: ConstructId, inner: ConstructId) -> bool {
        let (outer, inner) = (&self.tree[outer], &self.tree[inner]);
        match (outer.kind, inner.kind) {
            (Simd, Ordered) => inner.has(ClauseKind::Simd) && !outer.has(ClauseKind::Order),
            (Simd, kind) => matches!(kind, Simd | Loop | Atomic),
            (Teams, kind) => matches!(kind, Distribute | Workdistribute | Parallel | Loop | Atomic),
            (Workshare, kind) => matches!(kind, Atomic | Critical | Parallel),
            (_, kind) if outer.kind == Loop || outer.has(ClauseKind::Order) => {
                matches!(kind, Parallel | Loop | Simd | Atomic)
            }
            _ => true,
        }
    }

    fn misnested(&mut self, inner: ConstructId, outer: ConstructId, how: &str) {
        let tree = self.tree;
        let order = if tree[outer].has(ClauseKind::Order) && how == "directly inside" {
            " with `order(concurrent)`"
        } else {
            ""
        };
        let message = format!("{} cannot be {how} {}{order}", self.leaf(inner), self.leaf(outer));
        self.report_with(
            &ILLEGAL_NESTING,
            (tree[inner].directive, message),
            (tree[outer].directive, "the enclosing construct"),
        );
    }

    fn needs(&mut self, inner: ConstructId, outer: &str) {
        let (tree, message) = (self.tree, format!("{} must be closely nested in {outer}", self.leaf(inner)));
        match tree.regions_around(inner).next() {
            Some(actual) => {
                self.report_with(
                    &ILLEGAL_NESTING,
                    (tree[inner].directive, message),
                    (tree[actual].directive, "it is in this"),
                );
            }
            None => self.report(&ILLEGAL_NESTING, tree[inner].directive, message),
        }
    }

    fn binding(&mut self, id: ConstructId, outer: Option<ConstructId>) {
        let tree = self.tree;
        match (tree[id].clause(ClauseKind::Bind).and_then(|bind| bind.keyword()), outer) {
            (None, None) if !tree[id].faulty => {
                self.report(
                    &ILLEGAL_NESTING,
                    tree[id].directive,
                    "a `loop` inside no other construct needs a `bind` clause",
                );
            }
            (Some(Binding::Teams), Some(outer)) if !matches!(tree[outer].kind, Teams | Target) => {
                self.needs(id, "`teams` to bind to it");
            }
            (Some(Binding::Parallel), Some(outer)) if tree[outer].kind == Simd => {
                self.misnested(id, outer, "bound to `parallel` in")
            }
            _ => {}
        }
    }

    fn critical(&mut self, id: ConstructId) {
        let tree = self.tree;
        let name = |critical: ConstructId| tree[critical].arguments.first().and_then(|&name| tree.word_of(name));
        if let Some(outer) =
            tree.regions_around(id).find(|&outer| tree[outer].kind == Critical && name(outer) == name(id))
        {
            let message = "a `critical` inside another of the same name waits for ever".to_owned();
            self.report_with(
                &ILLEGAL_NESTING,
                (tree[id].directive, message),
                (tree[outer].directive, "the lock is taken here"),
            );
        }
    }

    fn ordered(&mut self, id: ConstructId) {
        let (tree, construct) = (self.tree, &self.tree[id]);
        let is_doacross = construct.has(ClauseKind::Doacross);
        let Some(parent) = tree.regions_around(id).next() else { return };
        if construct.has(ClauseKind::Simd) && tree[parent].kind != Simd && !construct.has(ClauseKind::Threads) {
            return self.needs(id, "`simd`");
        }
        if construct.has(ClauseKind::Simd) && !construct.has(ClauseKind::Threads) {
            return;
        }
        let Some(outer) = tree.close_regions(id).find(|&it| matches!(tree[it].kind, For | Parallel | Teams | Target))
        else {
            return;
        };
        let wanted = match tree[outer].clause(ClauseKind::Ordered).map(|clause| clause.expression()) {
            _ if tree[outer].faulty => return,
            None if is_doacross => "a loop with an `ordered(n)` clause",
            None => "a loop with an `ordered` clause",
            Some(Some(_)) if !is_doacross => "a loop whose `ordered` clause has no argument",
            Some(_) => return self.sinks(id, outer),
        };
        let message = format!("this `ordered` must be closely nested in {wanted}");
        self.report_with(
            &ILLEGAL_NESTING,
            (construct.directive, message),
            (tree[outer].directive, "it belongs to this"),
        );
    }

    fn sinks(&mut self, id: ConstructId, outer: ConstructId) {
        let tree = self.tree;
        let Some(nest) = self.analysis.facts[outer].nest.as_ref().filter(|nest| nest.generator.is_none()) else {
            return;
        };
        let sinks = tree[id].clauses_of(ClauseKind::Doacross).filter(|it| it.has(DoacrossType::Sink));
        for sink in sinks.filter(|sink| !sink.has(Keyword::OmpCurIteration)) {
            let related = (tree[outer].directive, "the doacross loop");
            if sink.list().len() != nest.loops.len() {
                let message = format!(
                    "the vector has {} elements, but the nest has depth {}",
                    sink.list().len(),
                    nest.loops.len()
                );
                self.report_with(&INVALID_OPERAND, (sink.range, message), related);
            } else if let Some((&element, counted)) =
                sink.list().iter().zip(&nest.loops).find(|it| !self.is_offset(*it.0, it.1))
            {
                let message =
                    format!("this must be `{}`, perhaps plus or minus a constant", tree[counted.variable].name);
                self.report_with(&INVALID_OPERAND, (tree[element].range, message), related);
            }
        }
    }

    fn is_offset(&self, element: ExprId, counted: &CanonicalLoop) -> bool {
        let tree = self.tree;
        let variable = match tree[element].kind {
            ExprKind::Binary(BinaryOp::Add | BinaryOp::Subtract, variable, offset) if !self.varies(offset) => variable,
            _ => element,
        };
        tree.symbol_of(variable) == Some(counted.variable) || tree.has_errors(element)
    }

    fn cancellation(&mut self, id: ConstructId, parent: Option<ConstructId>) {
        let tree = self.tree;
        let Some(cancelled) = tree[id].cancelled() else { return };
        let expected: &[DirectiveKind] = match cancelled {
            Sections => &[Section],
            Taskgroup => &[Task, Taskloop],
            _ => &[cancelled],
        };
        let Some(parent) = parent.filter(|&parent| expected.contains(&tree[parent].kind)) else {
            let outer = if cancelled == Taskgroup { "task` or `taskloop" } else { cancelled.spelling(tree.language) };
            return self.needs(id, &format!("`{outer}`"));
        };
        let target = tree.ancestors(parent).find(|&it| tree[it].kind == cancelled && cancelled.is_worksharing());
        let mut clauses = target.iter().flat_map(|&it| &tree[it].clauses).filter(|_| tree[id].kind == Cancel);
        if let Some(clause) = clauses.find(|it| matches!(it.kind, ClauseKind::Nowait | ClauseKind::Ordered)) {
            let message = format!("a construct with `{}` cannot be cancelled", clause.kind);
            self.report_with(&ILLEGAL_NESTING, (tree[id].directive, message), (clause.range, "the clause is here"));
        }
    }

    /// A `target` that holds `teams` holds nothing else.
    pub(super) fn lone_teams(&mut self, id: ConstructId) {
        let tree = self.tree;
        let statements = tree[id].body.map(|body| tree.flatten(body)).unwrap_or_default();
        let is_teams = |&it: &StmtId| matches!(tree[it].kind, StmtKind::Construct(it) if tree[it].kind == Teams);
        let is_inert = |&it: &StmtId| match &tree[it].kind {
            StmtKind::Construct(it) => tree[*it].kind == Nothing && tree[*it].body.is_none(),
            StmtKind::Declaration(_) => tree.language == Language::Fortran,
            _ => false,
        };
        if let Some(teams) = statements.iter().copied().find(is_teams)
            && let Some(&other) = statements.iter().find(|it| **it != teams && !is_inert(it))
        {
            let message = "a `target` that holds `teams` can hold nothing else".to_owned();
            self.report_with(
                &ILLEGAL_NESTING,
                (tree.head(other), message),
                (tree.head(teams), "the `teams` construct"),
            );
        }
    }
}
