//! Values that leave a construct: `lastprivate`, with and without `conditional`.

use omp_ast::{ConstructId, ExprKind, Node, StmtId, StmtKind, SymbolId};
use omp_ir::{ClauseKind, Keyword};

use super::Generator;
use super::data::Environment;
use super::reduction::Combining;
use crate::block;
use crate::canonical::Hole;
use crate::code::{Expr, Replacement, Scalar, Stmt};
use crate::runtime::Lock;

impl Generator<'_> {
    pub(super) fn lastprivate(
        &mut self,
        environment: &mut Environment,
        leaves: &[ConstructId],
        symbol: SymbolId,
        combining: Combining,
    ) {
        if environment.private(symbol).original.is_some() {
            return;
        }
        let original = self.original(environment, symbol);
        environment.written.insert(symbol);
        // A Fortran copy starts with the allocation status of the original and its components, which copying out changes.
        let ty = &self.tree[symbol].ty;
        if ty.is_allocatable() || matches!(ty, omp_ast::Type::Fortran(_)) && ty.class() == omp_ast::TypeClass::Record {
            environment.read.insert(symbol);
        }
        let copy_out = Stmt::Copy(original.into(), Expr::Symbol(symbol));
        let clauses = leaves.iter().flat_map(|&leaf| self.tree[leaf].clauses_of(ClauseKind::Lastprivate));
        let mut conditional = clauses.filter(|clause| clause.has(Keyword::Conditional)).flat_map(|it| it.list());
        match conditional.find(|&&item| self.tree.symbol_of(item) == Some(symbol)) {
            None => environment.last.push(copy_out),
            // One thread runs the iterations in order, so its copy ends with the last value assigned.
            Some(_) if combining == Combining::Alone => {
                environment.private(symbol).copied = true;
                environment.last.push(copy_out);
            }
            Some(_) if combining == Combining::Team => self.conditional(environment, leaves[0], symbol, copy_out),
            Some(&item) => {
                self.refuse(
                    self.tree[item].range,
                    "`conditional` is lowered only on `for`, `do`, `sections` and `simd`",
                );
            }
        }
    }

    /// Each thread stamps its assignments with the iteration. The thread with the latest stamp copies out.
    fn conditional(&mut self, environment: &mut Environment, construct: ConstructId, symbol: SymbolId, copy_out: Stmt) {
        let stamp = Expr::from(self.code.variable(&mut environment.enter, "stamp", Scalar::Long, 0));
        let iteration = self.iteration(environment);
        self.watches.push((symbol, stamp.clone().set(iteration + 1)));
        let memory = self.team_memory(construct, 8.into());
        let latest = memory.address.at(Scalar::Long);
        let publish = latest.clone().below(&stamp).then(block![latest.set(stamp), copy_out]);
        environment.enter.extend(memory.acquire);
        environment.end.extend(self.runtime.exclusive(Lock::Reduction, publish));
        environment.exit.extend(memory.release);
    }

    /// The statements in `root`, outside `holes`, that assign a watched variable, each with its stamp before it.
    pub(super) fn watched_assignments(&mut self, root: StmtId, holes: &[Hole]) -> Vec<Replacement> {
        if self.watches.is_empty() {
            return Vec::new();
        }
        self.replace_statements(root, holes, |this, statement| {
            let stamps = this.stamps(statement);
            (!stamps.is_empty()).then(|| block![stamps, Stmt::Source(statement, Vec::new())])
        })
    }

    /// The stamps for the watched variables that `statement` itself assigns.
    fn stamps(&mut self, statement: StmtId) -> Vec<Stmt> {
        let tree = self.tree;
        let mut stamps = Vec::new();
        for (root, access) in tree.expressions_of(statement) {
            let nodes = || tree.expressions_in(Node::Expr(root, access));
            let assigned =
                nodes().filter(|(_, access)| matches!(access, omp_ast::Access::Write | omp_ast::Access::Update));
            for (name, _) in assigned {
                let Some((_, stamp)) = self.watches.iter().rfind(|watch| tree.symbol_of(name) == Some(watch.0)) else {
                    continue;
                };
                stamps.push(stamp.clone());
                let is_guarded = nodes().any(|(node, _)| {
                    use omp_ast::BinaryOp::{And, Or};
                    let branches =
                        matches!(tree[node].kind, ExprKind::Conditional { .. } | ExprKind::Binary(And | Or, ..));
                    branches && tree[node].range.contains_range(tree[name].range)
                });
                if is_guarded || !matches!(tree[statement].kind, StmtKind::Expression(_)) {
                    self.refuse(
                        tree[name].range,
                        "a conditional lastprivate variable must be assigned by a plain statement",
                    );
                }
            }
        }
        stamps
    }
}
