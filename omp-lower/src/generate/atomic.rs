//! `atomic` and `flush`.

use omp_ast::{
    AtomicOperation as Form, AtomicStep, BinaryOp, Captured, ConstructId, ExprId, ExprKind, Type, TypeClass,
};
use omp_ir::ClauseKind;

use super::Generator;
use crate::block;
use crate::code::{Atomic, AtomicOperation, Block, Expr, LocalId, MemoryOrder, Scalar, Stmt, Ty};
use crate::runtime::Lock;

/// Whether the processor updates a value of `ty` atomically. For the rest, GCC takes the runtime's lock too.
pub(super) fn is_lock_free(ty: &Type) -> bool {
    use TypeClass::{Integer, Logical, Pointer, Real};
    matches!(ty.class(), Integer | Logical | Real | Pointer) && matches!(ty.element_size(), Some(1 | 2 | 4 | 8))
}

pub(super) fn access(place: Expr, operation: AtomicOperation, order: MemoryOrder) -> Stmt {
    Stmt::Atomic(Box::new(Atomic { place, operation, order }))
}

impl Generator<'_> {
    pub(super) fn flush(&mut self, construct: ConstructId) -> Block {
        block![Stmt::Fence(self.tree[construct].memory_order().map_or(MemoryOrder::Sequential, convert))]
    }

    pub(super) fn atomic(&mut self, construct: ConstructId) -> Block {
        let it = &self.tree[construct];
        let atomic = self.analysis.facts.get(construct).and_then(|facts| facts.atomic.as_ref());
        let associates = |&body: &omp_ast::StmtId| {
            self.tree.expressions_in(body).any(|(it, _)| matches!(self.tree[it].kind, ExprKind::Associate { .. }))
        };
        if let Some(association) = it.body.filter(associates) {
            return self.runtime.exclusive(Lock::Atomic, block![Stmt::Source(association, Vec::new())]);
        }
        let Some(atomic) = atomic.filter(|atomic| self.tree[atomic.location].ty.class() != TypeClass::Unknown) else {
            return self.refuse(it.directive, "the type of this atomic location is not known");
        };
        let ty = self.tree[atomic.location].ty.element();
        let mut block = block![Stmt::Line(self.tree[atomic.location].range.start)];
        let [old, new] = ["old", "new"].map(|name| self.code.local(name, Ty::Host(ty.clone())));
        let (is_read, mut passed) = (atomic.operation == Form::Read, None);
        let is_plain_write = matches!(atomic.operation, Form::Write(_)) && atomic.capture.is_none();
        block.extend((!is_plain_write).then_some(Stmt::Let(old, None)));

        let mut fetch = None;
        let compute = match &atomic.operation {
            Form::Read => Block::new(),
            Form::Write(value) => {
                block.push(Stmt::Let(new, Some(Expr::Source(*value))));
                Block::new()
            }
            Form::Update(steps) => {
                let operands: Vec<_> = steps.iter().map(|step| self.atomic_operand(&mut block, step.operand)).collect();
                if let ([step], [operand]) = (steps.as_slice(), operands.as_slice()) {
                    fetch = self.fetch_step(&mut block, atomic.location, step, operand, old);
                }
                let value = steps.iter().zip(operands).fold(Expr::from(old), |value, (step, operand)| {
                    let (left, right) = if step.reversed { (operand, value) } else { (value, operand) };
                    Expr::Binary(step.operator, Box::new(left), Box::new(right))
                });
                block![Expr::from(new).set(value)]
            }
            Form::Compare { test, operand, desired, .. } => {
                let compared = self.atomic_operand(&mut block, Some(*operand));
                let desired =
                    if desired == operand { compared.clone() } else { self.atomic_operand(&mut block, Some(*desired)) };
                let holds = Expr::from(*passed.insert(self.code.declare(&mut block, "holds", Scalar::Bool)));
                let choice =
                    holds.clone().then_else(block![Expr::from(new).set(desired)], block![Expr::from(new).set(old)]);
                block![holds.set(Expr::from(old).binary(*test, compared)), choice]
            }
        };
        let wants_new = matches!(atomic.capture, Some((_, Captured::After)));
        if !compute.is_empty() && (fetch.is_none() || wants_new) {
            block.push(Stmt::Let(new, None));
        }

        let (operation, afterwards) = match fetch {
            Some(fetch) => (fetch, wants_new.then_some(compute)),
            None if is_read => (AtomicOperation::Load(old), None),
            None if is_plain_write => (AtomicOperation::Store(new), None),
            None => (AtomicOperation::Update { old, new, compute }, None),
        };
        let order = self.atomic_order(construct, &operation);
        block = block![block, self.atomic_access(atomic.location, operation, order), afterwards];

        let passed = passed.map_or(Expr::Bool(true), Expr::from);
        if let Form::Compare { result: Some(result), .. } = atomic.operation {
            block.push(Expr::Source(result).set(passed.clone()));
        }
        if let Some((target, captured)) = atomic.capture {
            let capture = block![Expr::Source(target).set(if wants_new && !is_read { new } else { old })];
            block.extend(if captured == Captured::OnFailure { (!passed).then(capture) } else { capture });
        }
        block
    }

    /// Evaluates an operand once, in its own type, outside the atomic operation.
    fn atomic_operand(&mut self, block: &mut Block, operand: Option<ExprId>) -> Expr {
        let Some(operand) = operand else { return 1.into() };
        let ty = &self.tree[operand].ty;
        if !ty.is_scalar() || self.tree.constant(operand).is_some() {
            return Expr::Source(operand);
        }
        self.code.variable(block, "operand", Ty::Host(ty.element()), Expr::Source(operand)).into()
    }

    /// The single instruction for an update, if there is one.
    fn fetch_step(
        &mut self,
        block: &mut Block,
        location: ExprId,
        step: &AtomicStep,
        operand: &Expr,
        old: LocalId,
    ) -> Option<AtomicOperation> {
        let is_integer = step.operand.is_none_or(|operand| self.tree[operand].ty.class() == TypeClass::Integer);
        if !is_integer || (step.reversed && step.operator == BinaryOp::Subtract) || self.tree.is_bit_field(location) {
            return None;
        }
        let ty = self.tree[location].ty.element();
        let amount = self.code.local("amount", Ty::Host(ty.clone()));
        let fetch = self.fetch(step.operator, &ty, amount, old)?;
        block.push(Stmt::Let(amount, Some(operand.clone().to(Ty::Host(ty)))));
        Some(fetch)
    }

    pub(super) fn fetch(
        &self,
        operator: BinaryOp,
        ty: &Type,
        operand: LocalId,
        old: LocalId,
    ) -> Option<AtomicOperation> {
        use BinaryOp::{Add, BitAnd, BitOr, BitXor, Subtract};
        let exists = matches!(operator, Add | Subtract | BitAnd | BitOr | BitXor);
        (exists && ty.class() == TypeClass::Integer && is_lock_free(ty)).then_some(AtomicOperation::Fetch {
            operator,
            operand,
            old,
        })
    }

    fn atomic_access(&mut self, location: ExprId, operation: AtomicOperation, order: MemoryOrder) -> Block {
        let (ty, is_bit_field) = (self.tree[location].ty.element(), self.tree.is_bit_field(location));
        if is_lock_free(&ty) && !is_bit_field {
            return block![access(Expr::Source(location), operation, order)];
        }
        // The location's subscripts may run atomics of their own, so they are evaluated outside the lock.
        let alias = (!is_bit_field).then(|| self.code.alias("location", ty));
        let place = alias.map_or(Expr::Source(location), Expr::from);
        let plain = match operation {
            AtomicOperation::Load(old) => block![Expr::from(old).set(place)],
            AtomicOperation::Store(new) => block![place.set(new)],
            AtomicOperation::Fetch { operator, operand, old } => {
                block![Expr::from(old).set(&place), place.set(Expr::from(old).binary(operator, operand))]
            }
            AtomicOperation::Update { old, new, compute } => {
                // A bit-field holds less than its type does, and a capture must see what it holds.
                let stored = is_bit_field.then(|| Expr::from(new).set(&place));
                block![Expr::from(old).set(&place), compute, place.set(new), stored]
            }
        };
        let locked = self.runtime.exclusive(Lock::Atomic, plain);
        match alias {
            Some(alias) => block![Stmt::Elements(vec![(alias, Expr::Source(location))], locked)],
            None => locked,
        }
    }

    /// The order that the construct or a `requires` directive asks for, as far as `operation` can have it.
    fn atomic_order(&self, construct: ConstructId, operation: &AtomicOperation) -> MemoryOrder {
        use MemoryOrder::{Acquire, AcquireRelease, Relaxed, Release, Sequential};
        let it = &self.tree[construct];
        let required = || self.tree.requirement(ClauseKind::AtomicDefaultMemOrder)?.keyword();
        let order = it.memory_order().or_else(required).map_or(Relaxed, convert);
        let on_failure = it.clause(ClauseKind::Fail).and_then(|fail| fail.keyword()).map(convert);
        match (order, operation, on_failure) {
            (_, _, Some(Sequential)) => Sequential,
            (Relaxed | Release, _, Some(Acquire)) => AcquireRelease,
            (AcquireRelease, AtomicOperation::Load(_), _) => Acquire,
            (AcquireRelease, AtomicOperation::Store(_), _) => Release,
            (Release, AtomicOperation::Load(_), _) | (Acquire, AtomicOperation::Store(_), _) => Relaxed,
            _ => order,
        }
    }
}

fn convert(order: omp_ir::MemoryOrder) -> MemoryOrder {
    match order {
        omp_ir::MemoryOrder::SeqCst => MemoryOrder::Sequential,
        omp_ir::MemoryOrder::AcqRel => MemoryOrder::AcquireRelease,
        omp_ir::MemoryOrder::Release => MemoryOrder::Release,
        omp_ir::MemoryOrder::Acquire => MemoryOrder::Acquire,
        omp_ir::MemoryOrder::Relaxed => MemoryOrder::Relaxed,
    }
}
