//! The statement forms of `atomic` (OpenMP 6.0, section 6.3.3).

use omp_ir::{ClauseKind, Language, Name};

use super::{Atomic, AtomicOperation, AtomicStep, Captured, Refusal};
use crate::codes::ATOMIC_FORM;
use crate::{BinaryOp, Construct, ExprId, ExprKind, ItemDiagnostic, StmtId, StmtKind, Tree, TypeClass, UnaryOp};

pub(super) fn atomic(tree: &Tree, construct: &Construct) -> Result<Atomic, Refusal> {
    let body = construct.body.filter(|&body| !construct.faulty && !tree.has_errors(body)).ok_or(None)?;
    let (forms, statements) = (Forms(tree), tree.flatten(body));
    let expression = || forms.expression(&statements);
    // A pointer association has no location of its own to describe: the whole statement is made atomic.
    let is_association = expression().is_some_and(|it| matches!(tree[it].kind, ExprKind::Associate { .. }));
    if is_association && (construct.has(ClauseKind::Read) || construct.has(ClauseKind::Write)) {
        return Err(None);
    }
    let (atomic, expected) = match [ClauseKind::Compare, ClauseKind::Capture].map(|kind| construct.has(kind)) {
        _ if construct.has(ClauseKind::Read) => (expression().and_then(|it| forms.read(it)), "`v = x`"),
        _ if construct.has(ClauseKind::Write) && !construct.has(ClauseKind::Capture) => {
            (expression().and_then(|it| forms.write(it)), "`x = expr`")
        }
        [false, false] => (expression().and_then(|it| forms.update(it)), "an update such as `x = x + expr`"),
        [false, true] => (forms.capture(&statements), "an update of `x` together with `v = x`"),
        [true, false] => (
            forms.compare(&statements).filter(|atomic| !captures(atomic)),
            "a conditional update such as `if (x == e) x = d` or `if (x < e) x = e`",
        ),
        [true, true] => {
            (forms.compare_capture(&statements), "a conditional update that saves `x` or the test's result")
        }
    };
    let range = statements.iter().map(|&it| tree[it].range).reduce(|all, it| all.cover(it)).unwrap_or(tree[body].range);
    let fault = |range, message: String| {
        Some(Box::new(
            ItemDiagnostic::new(&ATOMIC_FORM, range, message).with_label(construct.directive, "under this directive"),
        ))
    };
    let atomic = atomic.ok_or_else(|| fault(range, format!("this `atomic` construct needs {expected}")))?;
    let location = &tree[atomic.location];
    if !location.ty.is_scalar() && location.ty.class() != TypeClass::Unknown {
        return Err(fault(
            location.range,
            format!("`{}` must be a scalar to be accessed atomically", tree.text(location.range)),
        ));
    }
    if let Some(again) = forms.second_access(&atomic) {
        let message = format!("the operand of an atomic update cannot read `{}` itself", tree.text(location.range));
        return Err(fault(tree[again].range, message));
    }
    if construct.has(ClauseKind::Weak) && !is_equality(&atomic) {
        return Err(fault(range, "`weak` needs a comparison for equality".to_owned()));
    }
    Ok(atomic)
}

fn captures(atomic: &Atomic) -> bool {
    atomic.capture.is_some() || matches!(atomic.operation, AtomicOperation::Compare { result: Some(_), .. })
}

fn is_equality(atomic: &Atomic) -> bool {
    matches!(atomic.operation, AtomicOperation::Compare { test: BinaryOp::Equal | BinaryOp::Equivalent, .. })
}

/// The operator that a Fortran intrinsic function of this name applies.
fn intrinsic_operator(name: Name) -> Option<BinaryOp> {
    Some(match name.as_bytes() {
        b"max" | b"max0" | b"amax1" | b"dmax1" => BinaryOp::Max,
        b"min" | b"min0" | b"amin1" | b"dmin1" => BinaryOp::Min,
        b"iand" => BinaryOp::BitAnd,
        b"ior" => BinaryOp::BitOr,
        b"ieor" => BinaryOp::BitXor,
        _ => return None,
    })
}

/// Reads `expression` as the statement of an `atomic update`.
pub(crate) fn as_update(tree: &Tree, expression: ExprId) -> Option<Atomic> {
    Forms(tree).update(expression)
}

struct Forms<'t>(&'t Tree);

impl Forms<'_> {
    fn kind(&self, expression: ExprId) -> &ExprKind {
        &self.0[self.0.strip_parens(expression)].kind
    }

    fn expression(&self, statements: &[StmtId]) -> Option<ExprId> {
        match statements {
            [only] => match self.0[*only].kind {
                StmtKind::Expression(expression) => Some(expression),
                _ => None,
            },
            _ => None,
        }
    }

    fn assignment(&self, expression: ExprId) -> Option<(ExprId, ExprId)> {
        match *self.kind(expression) {
            ExprKind::Assign { operator: None, target, value } => Some((target, value)),
            _ => None,
        }
    }

    /// The two sides of the assignment that is all of `statement`.
    fn assigned(&self, statement: StmtId) -> Option<(ExprId, ExprId)> {
        self.assignment(self.expression(&self.0.flatten(statement))?)
    }

    /// `v = x`
    fn read(&self, expression: ExprId) -> Option<Atomic> {
        let (saved, location) = self.assignment(expression)?;
        let is_lvalue = match *self.kind(location) {
            ExprKind::Name(symbol) => !matches!(self.0[symbol].kind, crate::SymbolKind::Constant),
            ExprKind::Index { .. } | ExprKind::Member { .. } | ExprKind::Unary(UnaryOp::Dereference, _) => true,
            _ => false,
        };
        is_lvalue.then_some(Atomic {
            location,
            operation: AtomicOperation::Read,
            capture: Some((saved, Captured::Before)),
        })
    }

    /// `x = expr`
    fn write(&self, expression: ExprId) -> Option<Atomic> {
        let (location, value) = self.assignment(expression)?;
        Some(Atomic { location, operation: AtomicOperation::Write(value), capture: None })
    }

    /// `x++`, `x binop= expr`, `x = x binop expr`, `x = expr binop x`, `x = intrinsic(x, expr…)`
    fn update(&self, expression: ExprId) -> Option<Atomic> {
        let step = |operator, operand| vec![AtomicStep { operator, operand, reversed: false }];
        let (location, steps) = match *self.kind(expression) {
            ExprKind::Unary(operator, location) => {
                (location, step(if operator.increment()? > 0 { BinaryOp::Add } else { BinaryOp::Subtract }, None))
            }
            ExprKind::Assign { operator: Some(operator), target, value } => (target, step(operator, Some(value))),
            ExprKind::Assign { operator: None, target, value } => (target, self.steps(value, target)?),
            _ => return None,
        };
        let family = |step: &AtomicStep| match step.operator {
            BinaryOp::Subtract => BinaryOp::Add,
            BinaryOp::Divide => BinaryOp::Multiply,
            operator => operator,
        };
        let first = family(steps.first()?);
        let is_valid = self.is_update_operator(first) && steps.iter().all(|step| family(step) == first);
        is_valid.then_some(Atomic { location, operation: AtomicOperation::Update(steps), capture: None })
    }

    fn is_update_operator(&self, operator: BinaryOp) -> bool {
        use BinaryOp::*;
        match operator {
            Add | Multiply | BitAnd | BitOr | BitXor | ShiftLeft | ShiftRight | Min | Max => true,
            And | Or | Equivalent | NotEquivalent => self.0.language == Language::Fortran,
            _ => false,
        }
    }

    fn steps(&self, mut value: ExprId, location: ExprId) -> Option<Vec<AtomicStep>> {
        let is_location = |expression| self.0.same_expression(expression, location);
        let step = |operator, operand, reversed| AtomicStep { operator, operand: Some(operand), reversed };
        let mut steps = Vec::new();
        while !is_location(value) {
            value = match self.kind(value) {
                &ExprKind::Binary(operator, left, right) => {
                    let reversed = is_location(right) && !is_location(left);
                    steps.push(step(operator, if reversed { left } else { right }, reversed));
                    if reversed { right } else { left }
                }
                ExprKind::Call { callee, arguments } if self.0.language == Language::Fortran => {
                    let operator = intrinsic_operator(self.0.word_of(*callee)?)?;
                    let own = arguments.iter().find(|argument| is_location(argument.value))?.value;
                    let others = arguments.iter().rev().filter(|argument| argument.value != own);
                    steps.extend(others.map(|argument| step(operator, argument.value, false)));
                    own
                }
                _ => return None,
            };
        }
        steps.reverse();
        Some(steps)
    }

    /// `v = update`, or `v = x` before or after an update, or `v = x; x = expr`.
    fn capture(&self, statements: &[StmtId]) -> Option<Atomic> {
        if let Some((saved, update)) = self.expression(statements).and_then(|it| self.assignment(it)) {
            let is_post =
                matches!(self.kind(update), ExprKind::Unary(UnaryOp::PostIncrement | UnaryOp::PostDecrement, _));
            let capture = Some((saved, if is_post { Captured::Before } else { Captured::After }));
            return Some(Atomic { capture, ..self.update(update).or_else(|| self.write(update))? });
        }
        self.beside_read(statements, |other, when| {
            let other = self.expression(other)?;
            self.update(other).or_else(|| self.write(other).filter(|_| when == Captured::Before))
        })
    }

    /// `v = x` before or after what `operation` recognises.
    fn beside_read(
        &self,
        statements: &[StmtId],
        operation: impl Fn(&[StmtId], Captured) -> Option<Atomic>,
    ) -> Option<Atomic> {
        let orders = [(statements.split_first()?, Captured::Before), (statements.split_last()?, Captured::After)];
        orders.into_iter().find_map(|((&read, rest), when)| {
            let ((saved, location), atomic) = (self.assigned(read)?, operation(rest, when)?);
            let is_valid = atomic.capture.is_none() && self.0.same_expression(location, atomic.location);
            is_valid.then_some(Atomic { capture: Some((saved, when)), ..atomic })
        })
    }

    fn compare_capture(&self, statements: &[StmtId]) -> Option<Atomic> {
        let chained = || {
            let (saved, update) = self.assignment(self.expression(statements)?)?;
            Some(Atomic { capture: Some((saved, Captured::After)), ..self.conditional_expression(update)? })
        };
        let whole = self.compare(statements).filter(captures);
        whole.or_else(chained).or_else(|| self.beside_read(statements, |rest, _| self.compare(rest)))
    }

    /// A conditional expression, or `[r = x == e;] if (…) x = d; [else v = x;]`.
    fn compare(&self, statements: &[StmtId]) -> Option<Atomic> {
        if let Some(expression) = self.expression(statements) {
            return self.conditional_expression(expression);
        }
        let (&last, before) = statements.split_last()?;
        let StmtKind::If(branches) = &self.0[last].kind else { return None };
        let [(condition, then)] = branches.arms[..] else { return None };
        let (result, condition) = match before {
            [] => (None, condition),
            [saves] => {
                let (result, test) = self.assigned(*saves)?;
                self.0.same_expression(result, condition).then_some((Some(result), test))?
            }
            _ => return None,
        };
        let (location, desired) = self.assigned(then)?;
        let mut atomic = self.comparison(location, condition, desired, result)?;
        if let Some(otherwise) = branches.otherwise {
            let (saved, _) = self.assigned(otherwise).filter(|read| self.0.same_expression(read.1, location))?;
            atomic.capture = Some((saved, Captured::OnFailure));
        }
        (is_equality(&atomic) || !captures(&atomic)).then_some(atomic)
    }

    /// `x = test ? desired : x`
    fn conditional_expression(&self, expression: ExprId) -> Option<Atomic> {
        let (location, value) = self.assignment(expression)?;
        let ExprKind::Conditional { test, then, otherwise } = *self.kind(value) else { return None };
        self.comparison(location, test, then, None).filter(|_| self.0.same_expression(otherwise, location))
    }

    fn comparison(&self, location: ExprId, test: ExprId, desired: ExprId, result: Option<ExprId>) -> Option<Atomic> {
        let ExprKind::Binary(operator, left, right) = *self.kind(test) else { return None };
        let mirrored = operator.mirrored().or((operator == BinaryOp::Equivalent).then_some(operator))?;
        let sides = [(operator, left, right), (mirrored, right, left)];
        let (test, _, operand) = sides.into_iter().find(|side| self.0.same_expression(side.1, location))?;
        let desired = match test {
            BinaryOp::Equal | BinaryOp::Equivalent => desired,
            BinaryOp::NotEqual => return None,
            _ => self.0.same_expression(operand, desired).then_some(operand)?,
        };
        Some(Atomic { location, operation: AtomicOperation::Compare { test, operand, desired, result }, capture: None })
    }

    /// A use of the location in an operand of a Fortran update. C compilers accept one, and real code has them.
    fn second_access(&self, atomic: &Atomic) -> Option<ExprId> {
        let AtomicOperation::Update(steps) = &atomic.operation else { return None };
        let operands = steps.iter().filter_map(|step| step.operand).filter(|_| self.0.language == Language::Fortran);
        let mut uses = operands.flat_map(|operand| self.0.expressions_in(operand)).filter(|it| it.1.may_read());
        uses.find(|it| self.0.same_expression(it.0, atomic.location)).map(|it| it.0)
    }
}
