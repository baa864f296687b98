//! The user's expressions as values of a kernel.

use omp_ast::{Argument, BinaryOp, ExprId, ExprKind, SymbolId, TypeClass, UnaryOp};

use super::Reason;
use super::statements::{State, Translator, is_direct};
use crate::code::{Element, Expr, Operation, ValueId};

/// Fortran's functions of one real argument that raise no exception at one.
const ELEMENTALS: &[&str] = &["atan", "cos", "exp", "log", "sin", "sqrt", "tanh"];

impl Translator<'_> {
    pub(super) fn value(&mut self, expression: ExprId) -> Result<ValueId, Reason> {
        use BinaryOp::{And, Or};
        self.check_size()?;
        let tree = self.frame.tree;
        let expression = tree.strip_parens(expression);
        let element = self.promoted(expression)?;
        if let Some(constant) = tree.constant(expression).filter(|it| (0..=i32::MAX.into()).contains(it)) {
            return Ok(self.values.integer(element, constant));
        }
        let is_invariant = self.indices(expression).is_some_and(|it| it.is_empty());
        match tree[expression].kind {
            ExprKind::Literal if element.is_real() => {
                Ok(self.values.pure(element, Operation::Literal(tree.text(tree[expression].range).into())))
            }
            ExprKind::Name(symbol) => self.variable(expression, symbol),
            _ if is_invariant && self.values.mask.is_none() && !self.frame.is_inlined => self.read(expression),
            ExprKind::Index { .. } | ExprKind::Member { .. } | ExprKind::Unary(UnaryOp::Dereference, _) => {
                self.read(expression)
            }
            ExprKind::Unary(UnaryOp::Plus, operand) => self.value(operand),
            ExprKind::Unary(UnaryOp::Negate, operand) => self.value(operand).map(|it| self.values.negate(it)),
            ExprKind::Unary(UnaryOp::Complement, operand) => self.value(operand).map(|it| self.values.complement(it)),
            ExprKind::Cast(operand, _) if Element::of(&tree[expression].ty).is_some() => {
                self.value(operand).map(|it| self.values.convert(it, element))
            }
            ExprKind::Binary(operator, left, right)
                if operator.mirrored().is_none() && !matches!(operator, And | Or) =>
            {
                self.arithmetic(expression, operator, left, right)
            }
            ExprKind::Binary(..) | ExprKind::Unary(UnaryOp::Not, _) => {
                let mask = self.condition(expression)?;
                let mask = self.values.convert(mask, element);
                Ok(self.values.pure(element, Operation::Negate(mask)))
            }
            ExprKind::Conditional { test, then, otherwise } => {
                let holds = self.condition(test)?;
                let fails = self.values.complement(holds);
                let arm = |this: &mut Self, it| this.value(it).map(|it| this.values.convert(it, element));
                let then = self.under(holds, |this| arm(this, then))?;
                let otherwise = self.under(fails, |this| arm(this, otherwise))?;
                Ok(self.values.blend(holds, then, otherwise))
            }
            ExprKind::Call { callee, ref arguments } => {
                let result = self.call(expression, callee, arguments)?;
                Ok(self.values.convert(result, element))
            }
            _ => Err(self.because(expression, "has no vector form")),
        }
    }

    /// The mask of the lanes in which `expression` holds. It may be anything in those that are not active.
    pub(super) fn condition(&mut self, expression: ExprId) -> Result<ValueId, Reason> {
        let tree = self.frame.tree;
        match tree[tree.strip_parens(expression)].kind {
            ExprKind::Unary(UnaryOp::Not, operand) => self.condition(operand).map(|it| self.values.complement(it)),
            ExprKind::Binary(operator @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                let left = self.condition(left)?;
                let (undecided, operator) = match operator {
                    BinaryOp::And => (left, BinaryOp::BitAnd),
                    _ => (self.values.complement(left), BinaryOp::BitOr),
                };
                let right = self.under(undecided, |this| this.condition(right))?;
                Ok(self.values.binary(operator, left, right))
            }
            ExprKind::Binary(operator, left, right) if operator.mirrored().is_some() => {
                let (left, right) = (self.value(left)?, self.value(right)?);
                Ok(self.values.compare(operator, left, right))
            }
            _ => {
                let (value, zero) = (self.value(expression)?, self.values.integer(Element::INT, 0));
                Ok(self.values.compare(BinaryOp::NotEqual, value, zero))
            }
        }
    }

    fn under<T>(&mut self, mask: ValueId, translate: impl FnOnce(&mut Self) -> T) -> T {
        let inner = self.values.within(mask);
        let outer = self.values.mask.replace(inner);
        let result = translate(self);
        self.values.mask = outer;
        result
    }

    /// The type in which `expression` is used. A truth value or a short integer is an `int`.
    fn promoted(&self, expression: ExprId) -> Result<Element, Reason> {
        let it = &self.frame.tree[expression];
        let is_short = it.ty.class() == TypeClass::Integer && it.ty.element_size().is_some_and(|size| size < 4);
        let element = Element::of(&it.ty)
            .or((it.ty.rank() == 0 && (is_short || it.ty.class() == TypeClass::Logical)).then_some(Element::INT));
        // A bit-field of another integer type may be an `int` too.
        let is_unsure = |element: &Element| matches!(it.kind, ExprKind::Member { .. }) && *element != Element::INT;
        element
            .filter(|it| it.is_real() || !is_unsure(it))
            .ok_or_else(|| self.because(expression, "does not fit a lane"))
    }

    /// `left operator right`, which is `whole` or assigns it.
    pub(super) fn arithmetic(
        &mut self,
        whole: ExprId,
        operator: BinaryOp,
        left: ExprId,
        right: ExprId,
    ) -> Result<ValueId, Reason> {
        use BinaryOp::*;
        let constant = self.frame.tree.constant(right);
        let (left, mut right) = (self.value(left)?, self.value(right)?);
        let is_real = [left, right].iter().any(|&it| self.values.element(it).is_real());
        match (operator, constant) {
            (Add | Subtract | Multiply | BitAnd | BitOr | BitXor, _) => {}
            (Divide, _) if is_real => {}
            (Divide | Remainder, Some(1..)) if !is_real => {}
            (ShiftLeft | ShiftRight, Some(0..32)) => right = self.values.convert(right, self.values.element(left)),
            (Power, Some(2)) => return Ok(self.values.binary(Multiply, left, left)),
            _ => return Err(self.because(whole, "has no vector form")),
        }
        Ok(self.values.binary(operator, left, right))
    }

    fn variable(&mut self, name: ExprId, symbol: SymbolId) -> Result<ValueId, Reason> {
        match self.frame.variables.get(&symbol) {
            Some(&State::Value(value)) => Ok(value),
            Some(State::Unset) => Err(self.because(name, "is carried from one iteration to the next")),
            _ => self.read(name),
        }
    }

    /// What the user's own text gives for each lane. Memory is read only where the loop itself would read it.
    fn read(&mut self, expression: ExprId) -> Result<ValueId, Reason> {
        let tree = self.frame.tree;
        let Some(indices) = self.indices(expression).filter(|_| !self.frame.is_inlined) else {
            return Err(self.because(expression, "has no vector form"));
        };
        let earlier = self.touched.iter().rfind(|it| tree.same_expression(it.0, expression));
        if let Some(&(_, Some(value))) = earlier {
            return Ok(value);
        }
        let symbol = tree.symbol_of(expression);
        let is_there = symbol.is_some_and(|it| is_direct(&tree[it]));
        if self.values.mask.is_some() && earlier.is_none() && !is_there {
            return Err(self.because(expression, "is read only under a condition"));
        }
        let operation = match indices.first() {
            None => Operation::Uniform(Expr::Source(expression)),
            Some(&(index, stride)) if symbol.is_some() => Operation::Sequence(index, stride),
            _ if Element::of(&tree[expression].ty).is_some() && self.is_contiguous(expression) => {
                Operation::Load(expression)
            }
            _ => Operation::Gather(expression, indices),
        };
        let element = self.promoted(expression)?;
        let value = self.values.kernel.compute(element, operation);
        self.touched.push((expression, Some(value)));
        Ok(value)
    }

    fn call(&mut self, call: ExprId, callee: ExprId, arguments: &[Argument]) -> Result<ValueId, Reason> {
        let tree = self.frame.tree;
        let refusal = self.because(callee, "has no vector form");
        if arguments.iter().any(|it| it.keyword.is_some_and(|keyword| keyword != "kind")) {
            return Err(refusal);
        }
        if let [then, otherwise, test] = arguments
            && tree.symbol_of(callee).is_some_and(|it| tree[it].name == "merge" && tree.is_library_function(callee))
        {
            let (mask, then, otherwise) =
                (self.condition(test.value)?, self.value(then.value)?, self.value(otherwise.value)?);
            let (_, then, otherwise) = self.values.unify(then, otherwise);
            return Ok(self.values.blend(mask, then, otherwise));
        }
        let values: Vec<_> = arguments.iter().map(|it| self.value(it.value)).collect::<Result<_, _>>()?;
        if let Some(symbol) = tree.symbol_of(callee).filter(|_| tree.is_library_function(callee)) {
            let element = self.promoted(call)?;
            let name = tree[symbol].name.to_string();
            let result = match self.vectorizer.host.has_vector_types {
                true => self.c_function(name.trim_start_matches("__builtin_"), element, &values),
                false => self.fortran_function(&name, element, &values),
            };
            return result.ok_or(refusal);
        }
        let (tree, procedure) = self.vectorizer.callees.definition(tree, callee).ok_or(refusal)?;
        self.inline(tree, procedure, &values)
    }

    fn c_function(&mut self, name: &str, element: Element, arguments: &[ValueId]) -> Option<ValueId> {
        let arguments: Vec<_> = arguments.iter().map(|&it| self.values.convert(it, element)).collect();
        match (name, &arguments[..]) {
            ("fabs" | "fabsf", &[value]) => Some(self.values.pure(element, Operation::Magnitude(value))),
            ("fmin" | "fminf", &[left, right]) => self.extreme_number(BinaryOp::Min, left, right),
            ("fmax" | "fmaxf", &[left, right]) => self.extreme_number(BinaryOp::Max, left, right),
            _ => None,
        }
    }

    /// `fmin` or `fmax` of its own accumulator, which is a number, and a value that is ignored if it is not one.
    fn extreme_number(&mut self, operator: BinaryOp, left: ValueId, right: ValueId) -> Option<ValueId> {
        let tree = self.vectorizer.tree;
        let (accumulator, value, symbol) = [(left, right), (right, left)].into_iter().find_map(|(it, other)| {
            let &Operation::Accumulator(index) = self.values.operation(it) else { return None };
            self.subject.reductions.get(index).filter(|it| it.1 == operator).map(|reduction| (it, other, reduction.0))
        })?;
        let (element, ty) = (self.values.element(value), tree[symbol].ty.element());
        let identity = if operator == BinaryOp::Max { Expr::Least(ty) } else { Expr::Greatest(ty) };
        let identity = self.values.pure(element, Operation::Uniform(identity));
        let is_number = self.values.pure(element.mask(), Operation::Compare(BinaryOp::Equal, value, value));
        let number = self.values.blend(is_number, value, identity);
        Some(self.values.pure(element, Operation::Binary(operator, number, accumulator)))
    }

    fn fortran_function(&mut self, name: &str, element: Element, arguments: &[ValueId]) -> Option<ValueId> {
        let is_positive = |this: &Self, it| matches!(this.values.operation(it), Operation::Uniform(Expr::Integer(1..)));
        Some(match (name, arguments) {
            ("real" | "dble" | "float" | "int", &[value, ..]) => value,
            ("abs", &[value]) if element.is_real() => self.values.pure(element, Operation::Magnitude(value)),
            ("mod", &[value, divisor]) if !element.is_real() && is_positive(self, divisor) => {
                self.values.binary(BinaryOp::Remainder, value, divisor)
            }
            ("min" | "max", &[first, ref rest @ ..]) => {
                let operator = if name == "min" { BinaryOp::Min } else { BinaryOp::Max };
                rest.iter().fold(first, |extreme, &it| self.values.binary(operator, it, extreme))
            }
            (_, &[value]) if element.is_real() => {
                let name = ELEMENTALS.iter().find(|it| **it == name)?;
                let value = self.values.padded(value, 1);
                self.values.pure(element, Operation::Intrinsic(name, value))
            }
            _ => return None,
        })
    }
}
