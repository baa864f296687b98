//! What the code of some constructs must look like.

use omp_ir::{ActionTime, ClauseKind, DirectiveKind, ErrorSeverity, Keyword, Language};

use super::Checker;
use crate::codes::{ASSOCIATED_STATEMENT, INVALID_SCAN, REQUESTED_ERROR, REQUESTED_WARNING};
use crate::{ConstructId, ExprKind, OpaqueKind, StmtId, StmtKind};

impl Checker<'_> {
    pub(super) fn statements(&mut self, id: ConstructId) {
        let (tree, construct) = (self.tree, &self.tree[id]);
        match (construct.kind, construct.body) {
            (DirectiveKind::Error, _) => self.requested_error(id),
            (DirectiveKind::Scan, _) => self.scan(id),
            (DirectiveKind::Target, _) => self.lone_teams(id),
            (DirectiveKind::For | DirectiveKind::Simd, _) if tree.inner_leaf(id).is_none() => self.scan_loop(id),
            (DirectiveKind::Workshare | DirectiveKind::Workdistribute, Some(body)) => self.workshare(id, body),
            (DirectiveKind::Dispatch, Some(body)) if tree.dispatched_call(id).is_none() && !tree.has_errors(body) => {
                self.wrong_statement(id, body, "needs a call, or the assignment of a call's result");
            }
            (DirectiveKind::Allocators, Some(body)) => {
                let allocates =
                    |&it: &StmtId| matches!(&tree[it].kind, StmtKind::Opaque(it) if it.kind == OpaqueKind::Allocate);
                if !tree.flatten(body).iter().all(allocates) {
                    self.wrong_statement(id, body, "needs an `allocate` statement");
                }
            }
            _ => {}
        }
    }

    fn wrong_statement(&mut self, id: ConstructId, statement: StmtId, why: &str) {
        let fault = (self.tree.head(statement), format!("{} {why}", self.leaf(id)));
        self.report_with(&ASSOCIATED_STATEMENT, fault, (self.tree[id].directive, "the construct starts here"));
    }

    fn requested_error(&mut self, id: ConstructId) {
        let (tree, construct) = (self.tree, &self.tree[id]);
        if construct.faulty || construct.clause(ClauseKind::At).is_some_and(|at| at.has(ActionTime::Execution)) {
            return;
        }
        let is_warning = construct.clause(ClauseKind::Severity).is_some_and(|it| it.has(ErrorSeverity::Warning));
        let message = construct.expression(ClauseKind::Message).map(|message| tree.text(tree[message].range));
        let message =
            message.map_or("an `error` directive is met".to_owned(), |text| format!("`error` directive: {text}"));
        self.report(if is_warning { &REQUESTED_WARNING } else { &REQUESTED_ERROR }, construct.directive, message);
    }

    fn workshare(&mut self, id: ConstructId, body: StmtId) {
        let tree = self.tree;
        let mut pending = tree.flatten(body);
        while let Some(statement) = pending.pop() {
            match &tree[statement].kind {
                StmtKind::Construct(inner) if tree[*inner].kind == DirectiveKind::Critical => {
                    pending.extend(tree[*inner].body.iter().flat_map(|&body| tree.flatten(body)));
                }
                StmtKind::Expression(it)
                    if !matches!(tree[*it].kind, ExprKind::Call { .. }) || self.assigns(statement) => {}
                StmtKind::Construct(_) | StmtKind::Where(_) | StmtKind::Concurrent { forall: true, .. } => {}
                StmtKind::Declaration(_) | StmtKind::Error => {}
                _ => self.wrong_statement(
                    id,
                    statement,
                    "can hold only assignments, `where`, `forall` and some constructs",
                ),
            }
        }
    }

    /// Whether a Fortran call stands for a defined assignment.
    fn assigns(&self, statement: StmtId) -> bool {
        self.tree.tokens_of(self.tree[statement].range).first().is_some_and(|token| token.text != "call")
    }

    /// The `scan` directives that stand directly in the innermost loop of `construct`.
    fn scans_of(&self, construct: ConstructId) -> Vec<ConstructId> {
        let tree = self.tree;
        let body = self.analysis.facts[construct].nest.as_ref().and_then(|nest| nest.loops.last()).map(|it| it.body);
        let scans =
            body.iter().flat_map(|&body| tree.children(body)).filter_map(|statement| match tree[statement].kind {
                StmtKind::Construct(scan) if tree[scan].kind == DirectiveKind::Scan => Some(scan),
                _ => None,
            });
        scans.collect()
    }

    fn scan_loop(&mut self, id: ConstructId) {
        let (tree, construct) = (self.tree, &self.tree[id]);
        if self.analysis.facts[id].nest.is_none() {
            return;
        }
        let mut reductions =
            construct.reductions.iter().filter(|it| construct.clauses[it.clause].has(Keyword::Inscan)).peekable();
        if reductions.peek().is_none() {
            return;
        }
        let scans: Vec<_> =
            self.scans_of(id).into_iter().filter(|&it| !tree[it].has(ClauseKind::InitComplete)).collect();
        if let Some(&second) = scans.get(1) {
            let fault = (tree[second].directive, "a loop can have only one `scan` directive".to_owned());
            return self.report_with(&INVALID_SCAN, fault, (tree[scans[0]].directive, "the first"));
        }
        let items = scans.iter().flat_map(|&scan| &tree[scan].clauses).flat_map(|clause| clause.list());
        let scanned: rustc_hash::FxHashSet<_> = items.flat_map(|&item| tree.item_variables(item)).collect();
        for reduction in
            reductions.filter(|it| !scanned.contains(&it.symbol) && scans.iter().all(|&it| !tree[it].faulty))
        {
            let message = format!("no `scan` directive in the loop's body lists `{}`", tree[reduction.symbol].name);
            self.report(&INVALID_SCAN, tree[reduction.item].range, message);
        }
    }

    fn scan(&mut self, id: ConstructId) {
        let tree = self.tree;
        let parent = tree[id].parent.filter(|&it| matches!(tree[it].kind, DirectiveKind::For | DirectiveKind::Simd));
        if parent.is_some_and(|parent| tree[parent].faulty || self.analysis.facts[parent].nest.is_none()) {
            return;
        }
        let Some(parent) = parent.filter(|&parent| self.scans_of(parent).contains(&id)) else {
            let name = if tree.language == Language::C { "for" } else { "do" };
            return self.report(
                &INVALID_SCAN,
                tree[id].directive,
                format!("`scan` must stand directly in the body of a `{name}` or `simd` loop"),
            );
        };
        for &item in tree[id].clauses.iter().filter(|it| it.kind != ClauseKind::InitComplete).flat_map(|it| it.list()) {
            let Some(symbol) = tree.item_variables(item).first().copied() else { continue };
            let is_scanned =
                |it: &crate::Reduction| it.symbol == symbol && tree[parent].clauses[it.clause].has(Keyword::Inscan);
            if !tree[parent].reductions.iter().any(is_scanned) {
                let message = format!("`{}` is in no `reduction` clause with the `inscan` modifier", tree[symbol].name);
                self.report_with(
                    &INVALID_SCAN,
                    (tree[item].range, message),
                    (tree[parent].directive, "the loop's directive"),
                );
            }
        }
    }
}
