//! Reductions: starting private copies and combining them into the original.

use omp_ast::{BinaryOp, ConstructId, ExprKind, Reduction, ReductionOperation, StmtKind, Type, TypeClass};
use omp_ir::{ClauseKind, DirectiveKind, ReductionModifier};
use smol_str::format_smolstr;

use super::Generator;
use super::atomic::is_lock_free;
use super::data::Environment;
use crate::code::{Block, Expr, MemoryOrder, Scalar, Stmt, Ty};
use crate::runtime::{Lock, Query};
use crate::{Pass, block};

const STRIPES: i64 = 8;
/// Below this size, taking more locks costs more than waiting for one.
const LEAST_STRIPED_BYTES: i64 = 16 << 10;

crate::signatures! {
    fn ompk_reduction_alias(Address, Unsigned, Address);
    fn ompk_reduction_original(Address) -> Address;
    fn ompk_reduction_forget(Address);
}

/// Who else combines into the same originals.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Combining {
    /// No one.
    Alone,
    /// The other threads of the current team, which all meet the construct.
    Team,
    /// Other tasks or teams.
    Others,
}

impl Generator<'_> {
    pub(super) fn reduce(
        &mut self,
        environment: &mut Environment,
        leaf: ConstructId,
        reduction: &Reduction,
        combining: Combining,
    ) {
        let clause = &self.tree[leaf].clauses[reduction.clause];
        let (original, copy) = self.reduction_item(environment, reduction);
        environment.written.insert(reduction.symbol);
        if matches!(reduction.operation, ReductionOperation::Declared(_)) {
            environment.read.insert(reduction.symbol);
        }

        // A task's list item may be another task's private copy, which can be gone when this one ends. So a task
        // combines straight into the original, which the registry finds from the copy.
        let joins = clause.kind == ClauseKind::InReduction;
        let home = if joins { self.reduction_home(environment, reduction) } else { original.clone().address() };
        let mut first = original.clone();
        if joins && matches!(reduction.operation, ReductionOperation::Declared(_)) {
            let alias = self.item_alias(reduction.symbol, self.part(reduction), "home");
            environment.start.push(Stmt::View { alias, like: copy.clone(), address: home.clone() });
            first = alias.into();
        }
        environment.start.extend(self.initialize(reduction, &copy, &first));
        let has_tasks = joins || clause.has(ReductionModifier::Task) || self.tree[leaf].kind == DirectiveKind::Taskloop;
        if has_tasks && self.may_create_tasks(leaf) {
            let address = copy.clone().address();
            environment.start.push(ompk_reduction_alias.run([address.clone(), copy.clone().size(), home.clone()]));
            // A task that only shares the copy may still be about to create one that names it.
            if clause.has(ReductionModifier::Task) {
                let is_region = self.tree[leaf].kind == DirectiveKind::Parallel;
                let is_cancellable = self.exits.contains_key(&leaf).then(Block::new);
                environment.end.extend(if is_region {
                    self.runtime.barrier(is_cancellable)
                } else {
                    self.barrier(leaf)
                });
            }
            environment.end.push(ompk_reduction_forget.run([address]));
        }
        if combining == Combining::Team && self.analysis.has_private_original(self.tree, leaf, reduction) {
            let combine = self.combine_into_each(leaf, reduction, &original, &copy);
            return environment.end.extend(combine);
        }
        let is_array =
            self.tree[reduction.item].ty.rank() > 0 && matches!(reduction.operation, ReductionOperation::Builtin(_));
        if self.passes.has(Pass::StripeReductions) && is_array && combining == Combining::Team && !has_tasks {
            let combine = self.combine_in_stripes(reduction, &original, &copy);
            return environment.end.push(Stmt::Block(combine));
        }
        let direct = self.combine_safely(reduction, &original, &copy, combining);
        if !joins {
            return environment.end.extend(direct);
        }
        let alias = self.item_alias(reduction.symbol, self.part(reduction), "home");
        let view = Stmt::View { alias, like: copy.clone(), address: home.clone() };
        let indirect = block![view, self.combine_safely(reduction, &alias.into(), &copy, combining)];
        // Only the original's own name knows the strides of a Fortran array.
        let is_direct =
            if self.tree[reduction.symbol].ty.rank() > 0 { home.equals(original.address()) } else { false.into() };
        environment.end.extend(is_direct.then_else(direct, indirect));
    }

    /// A large array has a lock for each of its stripes, and threads start at different ones, so they combine at once.
    fn combine_in_stripes(&mut self, reduction: &Reduction, original: &Expr, copy: &Expr) -> Block {
        let mut block = Block::new();
        let others = (1..STRIPES).map(|stripe| Expr::Global(format_smolstr!("ompk_reduction_{stripe}")));
        let locks: Vec<_> = [Lock::Reduction.storage()].into_iter().chain(others).collect();
        let locks = self.code.table(&mut block, "locks", Scalar::Address, locks);
        let stripes = copy.clone().size().below(LEAST_STRIPED_BYTES).to(Scalar::Long) * (1 - STRIPES) + STRIPES;
        let stripes = self.code.value(&mut block, "stripes", Scalar::Long, stripes);
        let start = &stripes * self.runtime.query(Query::ThreadNumber) / self.runtime.query(Query::Threads);
        let start = self.code.value(&mut block, "start", Scalar::Long, start);
        let turn = self.code.declare(&mut block, "turn", Scalar::Long);
        let mut each = Block::new();
        let stripe = self.code.value(&mut each, "stripe", Scalar::Long, (start + turn) % &stripes);
        let lock = self.code.value(&mut each, "lock", Scalar::Address, locks.offset(&stripe * 8).at(Scalar::Address));
        let combine = Stmt::Stripe([stripe, stripes.clone()], self.combine(reduction, original, copy));
        block![block, Stmt::count(turn, stripes, block![each, self.runtime.exclusive(Lock::At(lock), block![combine])])]
    }

    /// Where each thread has its own original, the team's copies meet in shared memory, after a word that says whether
    /// any has arrived. Every original then receives the total.
    fn combine_into_each(&mut self, leaf: ConstructId, reduction: &Reduction, original: &Expr, copy: &Expr) -> Block {
        const HEADER_BYTES: i64 = 16;
        let memory = self.team_memory(leaf, copy.clone().size() + HEADER_BYTES);
        let alias = self.item_alias(reduction.symbol, self.part(reduction), "total");
        let view = Stmt::View { alias, like: copy.clone(), address: memory.address.clone().offset(HEADER_BYTES) };
        let (total, arrived) = (Expr::from(alias), memory.address.at(Scalar::Long));
        let first = block![Stmt::Copy(total.clone(), copy.clone()), arrived.clone().set(1)];
        let add = arrived.equals(0).then_else(first, self.combine(reduction, &total, copy));
        let gather = block![memory.acquire, view, self.runtime.exclusive(Lock::Reduction, add), self.barrier(leaf)];
        block![Stmt::Block(block![gather, self.combine(reduction, original, &total), memory.release])]
    }

    /// The element or section that is the list item, unless that is a whole variable.
    pub(super) fn part(&self, reduction: &Reduction) -> Option<omp_ast::ExprId> {
        self.tree.symbol_of(reduction.item).is_none().then_some(reduction.item)
    }

    /// Makes the list item private, and gives its original and its copy.
    pub(super) fn reduction_item(&mut self, environment: &mut Environment, reduction: &Reduction) -> (Expr, Expr) {
        let part = self.part(reduction);
        let copy = self.item_alias(reduction.symbol, part, "copy");
        let private = environment.private(reduction.symbol);
        (private.part, private.copy) = (part, Some(copy));
        (self.original(environment, reduction.symbol).into(), copy.into())
    }

    /// The address of the original that an `in_reduction` item stands for, found when the task is created.
    fn reduction_home(&mut self, environment: &mut Environment, reduction: &Reduction) -> Expr {
        let part = self.part(reduction);
        let address = part.map_or(Expr::Symbol(reduction.symbol), Expr::Source).address();
        self.code.value(&mut environment.create, "home", Scalar::Address, ompk_reduction_original.call([address]))
    }

    fn may_create_tasks(&self, construct: ConstructId) -> bool {
        let tree = self.tree;
        // A vectorised loop calls nothing that does, and its hints are wrong for a copy whose address is taken.
        if tree.leaves(construct).last().is_some_and(|innermost| self.plans.contains_key(&innermost)) {
            return false;
        }
        tree[construct].body.into_iter().flat_map(|body| tree.descendants(body)).any(|node| match node {
            omp_ast::Node::Stmt(statement) => {
                matches!(tree[statement].kind, StmtKind::Construct(inner) if tree[inner].has(ClauseKind::InReduction))
            }
            omp_ast::Node::Expr(expression, _) => match tree[expression].kind {
                ExprKind::Call { callee, .. } => !self.tree.is_library_function(callee),
                _ => false,
            },
        })
    }

    fn element_type(&self, reduction: &Reduction) -> Type {
        match self.tree.symbol_of(reduction.item) {
            Some(_) => self.tree[reduction.symbol].ty.element(),
            None => self.tree[reduction.item].ty.element(),
        }
    }

    /// Runs `body` on each pair of corresponding elements.
    fn pairs(
        &mut self,
        reduction: &Reduction,
        places: [&Expr; 2],
        body: impl FnOnce(&mut Self, Expr, Expr) -> Block,
    ) -> Block {
        let ty = self.element_type(reduction);
        let [first, second] = ["out", "in"].map(|name| self.code.alias(name, ty.clone()));
        let body = body(self, first.into(), second.into());
        block![Stmt::Elements(vec![(first, places[0].clone()), (second, places[1].clone())], body)]
    }

    /// Gives `copy` the reduction's initial value.
    pub(super) fn initialize(&mut self, reduction: &Reduction, copy: &Expr, original: &Expr) -> Block {
        let ty = self.element_type(reduction);
        if let ReductionOperation::Declared(declared) = reduction.operation
            && let Some(initializer) = declared.initializer
        {
            return self.pairs(reduction, [copy, original], |_, copy, original| {
                let bindings = vec![(declared.omp_priv, copy), (declared.omp_orig, original)];
                block![Stmt::Bind(bindings, block![Stmt::Evaluate(Expr::Source(initializer))])]
            });
        }
        let element = self.code.alias("element", ty.clone());
        let start = match reduction.operation {
            ReductionOperation::Builtin(operator) => Expr::from(element).set(identity(operator, ty)),
            ReductionOperation::Declared(_) => Stmt::Clear(element.into()),
        };
        block![Stmt::Elements(vec![(element, copy.clone())], block![start])]
    }

    /// Combines `from` into `into`, which no one else touches meanwhile.
    pub(super) fn combine(&mut self, reduction: &Reduction, into: &Expr, from: &Expr) -> Block {
        let ty = self.element_type(reduction);
        self.pairs(reduction, [into, from], |_, into, from| match reduction.operation {
            ReductionOperation::Builtin(operator) => block![into.clone().set(apply(operator, &ty, into, from))],
            ReductionOperation::Declared(declared) => {
                let bindings = vec![(declared.omp_out, into), (declared.omp_in, from)];
                block![Stmt::Bind(bindings, block![Stmt::Evaluate(Expr::Source(declared.combiner))])]
            }
        })
    }

    /// The choice between an atomic and the lock depends on the item alone, so all who combine into it agree.
    fn combine_safely(&mut self, reduction: &Reduction, into: &Expr, from: &Expr, combining: Combining) -> Block {
        let ty = self.element_type(reduction);
        let is_scalar = self.tree.symbol_of(reduction.item).is_some() && self.tree[reduction.symbol].ty.rank() == 0;
        match reduction.operation {
            _ if combining == Combining::Alone => self.combine(reduction, into, from),
            ReductionOperation::Builtin(operator) if is_scalar && is_lock_free(&ty) => {
                self.pairs(reduction, [into, from], |this, into, from| {
                    let mut block = Block::new();
                    let value = this.code.variable(&mut block, "value", Ty::Host(ty.clone()), from);
                    let old = this.code.declare(&mut block, "old", Ty::Host(ty.clone()));
                    let update = match this.fetch(operator, &ty, value, old) {
                        Some(fetch) => fetch,
                        None => {
                            let new = this.code.declare(&mut block, "new", Ty::Host(ty.clone()));
                            let compute = block![Expr::from(new).set(apply(operator, &ty, old.into(), value.into()))];
                            crate::code::AtomicOperation::Update { old, new, compute }
                        }
                    };
                    block![block, super::atomic::access(into, update, MemoryOrder::Relaxed)]
                })
            }
            _ => {
                let combine = self.combine(reduction, into, from);
                self.runtime.exclusive(Lock::Reduction, combine)
            }
        }
    }
}

pub(super) fn identity(operator: BinaryOp, ty: Type) -> Expr {
    let value = match operator {
        BinaryOp::Max if ty.class() != TypeClass::Logical => return Expr::Least(ty),
        BinaryOp::Min if ty.class() != TypeClass::Logical => return Expr::Greatest(ty),
        BinaryOp::Multiply | BinaryOp::And | BinaryOp::Equivalent | BinaryOp::Min => 1,
        BinaryOp::BitAnd => -1,
        _ => 0,
    };
    let value = if ty.class() == TypeClass::Logical { Expr::Bool(value != 0) } else { value.into() };
    value.to(Ty::Host(ty))
}

fn apply(operator: BinaryOp, ty: &Type, left: Expr, right: Expr) -> Expr {
    match operator {
        // Host compilers warn of arithmetic on truth values.
        BinaryOp::Multiply if ty.class() == TypeClass::Logical => left.and(right),
        _ => left.binary(operator, right),
    }
}
