//! Building the values of a kernel, under the mask of the lanes that are active.
//!
//! An operation that can overflow or raise an exception is done in all lanes. Its operands are first made harmless in
//! those that are not active: zero, or one for a divisor.

use omp_ast::BinaryOp;
use rustc_hash::FxHashSet;

use crate::code::{Element, Expr, Kernel, Number, Operation, Step, ValueId};

#[derive(Default)]
pub(super) struct Values {
    pub(super) kernel: Kernel,
    /// The active lanes, unless all are.
    pub(super) mask: Option<ValueId>,
    /// Masks, each with a value that is zero outside it.
    zeroed: FxHashSet<(ValueId, ValueId)>,
}

impl Values {
    pub(super) fn element(&self, value: ValueId) -> Element {
        self.kernel.values[value].0
    }

    pub(super) fn operation(&self, value: ValueId) -> &Operation {
        &self.kernel.values[value].1
    }

    fn find(&self, element: Element, operation: &Operation) -> Option<ValueId> {
        self.kernel.values.iter().find(|(_, it)| it.0 == element && it.1 == *operation).map(|it| it.0)
    }

    /// A value that depends on no variable and no memory, and so is computed once.
    pub(super) fn pure(&mut self, element: Element, operation: Operation) -> ValueId {
        self.find(element, &operation).unwrap_or_else(|| self.kernel.compute(element, operation))
    }

    pub(super) fn integer(&mut self, element: Element, value: i64) -> ValueId {
        self.pure(element, Operation::Uniform(Expr::Integer(value)))
    }

    /// Whether `value` is a literal, converted or not.
    fn is_literal(&self, value: ValueId) -> bool {
        match *self.operation(value) {
            Operation::Uniform(Expr::Integer(_)) | Operation::Literal(_) => true,
            Operation::Convert(operand) | Operation::Negate(operand) => self.is_literal(operand),
            _ => false,
        }
    }

    fn is_zeroed(&self, value: ValueId) -> bool {
        self.mask.is_some_and(|mask| self.zeroed.contains(&(mask, value)))
    }

    fn note_zeroed(&mut self, value: ValueId) -> ValueId {
        self.zeroed.extend(self.mask.map(|mask| (mask, value)));
        value
    }

    /// `value` in the active lanes, and `rest` in the others.
    pub(super) fn padded(&mut self, value: ValueId, rest: i64) -> ValueId {
        let Some(mask) = self.mask.filter(|_| rest != 0 || !self.is_zeroed(value)) else { return value };
        let padding = self.integer(self.element(value), rest);
        let padded = self.blend(mask, value, padding);
        if rest == 0 { self.note_zeroed(padded) } else { padded }
    }

    /// Two operands that no arithmetic or comparison traps on in the lanes that are not active.
    fn harmless(&mut self, left: ValueId, right: ValueId) -> [ValueId; 2] {
        let left = if self.is_literal(left) { left } else { self.padded(left, 0) };
        [left, if self.is_literal(right) { right } else { self.padded(right, 0) }]
    }

    pub(super) fn convert(&mut self, value: ValueId, to: Element) -> ValueId {
        let from = self.element(value);
        match *self.operation(value) {
            _ if from == to => value,
            Operation::Uniform(Expr::Integer(small @ 0..0x10000)) => self.integer(to, small),
            _ if !from.is_real() || self.is_literal(value) => self.pure(to, Operation::Convert(value)),
            _ => self.find(to, &Operation::Convert(value)).unwrap_or_else(|| {
                let value = self.padded(value, 0);
                let converted = self.pure(to, Operation::Convert(value));
                self.note_zeroed(converted)
            }),
        }
    }

    /// The type of an operation on two values, which C and Fortran choose alike.
    pub(super) fn common(&self, left: ValueId, right: ValueId) -> Element {
        let rank = |it: &Element| (it.is_real(), it.size, it.number == Number::Unsigned);
        std::cmp::max_by_key(self.element(left), self.element(right), rank)
    }

    /// Both operands in that type.
    pub(super) fn unify(&mut self, left: ValueId, right: ValueId) -> (Element, ValueId, ValueId) {
        let element = self.common(left, right);
        (element, self.convert(left, element), self.convert(right, element))
    }

    pub(super) fn negate(&mut self, value: ValueId) -> ValueId {
        let element = self.element(value);
        let value = if element.is_real() || self.is_literal(value) { value } else { self.padded(value, 0) };
        self.pure(element, Operation::Negate(value))
    }

    /// An operation whose divisor or shift count, if it is an integer, is a harmless constant.
    pub(super) fn binary(&mut self, operator: BinaryOp, left: ValueId, right: ValueId) -> ValueId {
        use BinaryOp::*;
        let (element, left, right) = self.unify(left, right);
        if let Some(known) = self.find(element, &Operation::Binary(operator, left, right)) {
            return known;
        }
        let [left, right] = match operator {
            BitAnd | BitOr | BitXor | ShiftRight => [left, right],
            Divide if element.is_real() => [self.padded(left, 0), self.padded(right, 1)],
            _ => self.harmless(left, right),
        };
        let result = self.pure(element, Operation::Binary(operator, left, right));
        let is_zeroed = match operator {
            Multiply => self.is_zeroed(left) || self.is_zeroed(right),
            Divide => self.is_zeroed(left),
            _ => self.is_zeroed(left) && self.is_zeroed(right),
        };
        if is_zeroed { self.note_zeroed(result) } else { result }
    }

    pub(super) fn compare(&mut self, operator: BinaryOp, left: ValueId, right: ValueId) -> ValueId {
        let (element, left, right) = self.unify(left, right);
        self.find(element.mask(), &Operation::Compare(operator, left, right)).unwrap_or_else(|| {
            let [left, right] = if element.is_real() { self.harmless(left, right) } else { [left, right] };
            self.pure(element.mask(), Operation::Compare(operator, left, right))
        })
    }

    pub(super) fn complement(&mut self, value: ValueId) -> ValueId {
        self.pure(self.element(value), Operation::Complement(value))
    }

    /// The lanes of `mask` that are active.
    pub(super) fn within(&mut self, mask: ValueId) -> ValueId {
        self.mask.map_or(mask, |active| self.binary(BinaryOp::BitAnd, active, mask))
    }

    /// `then` where `mask` is set, and `otherwise`, which has the same type, elsewhere.
    pub(super) fn blend(&mut self, mask: ValueId, then: ValueId, otherwise: ValueId) -> ValueId {
        use BinaryOp::{Greater, Less, Max, Min};
        let element = self.element(then);
        let operation = match *self.operation(mask) {
            _ if then == otherwise => return then,
            Operation::Complement(mask) => return self.blend(mask, otherwise, then),
            Operation::Compare(test @ (Less | Greater), left, right)
                if [(then, otherwise), (otherwise, then)].contains(&(left, right)) =>
            {
                Operation::Binary(if (test == Greater) == (left == then) { Max } else { Min }, then, otherwise)
            }
            _ => Operation::Blend(self.convert(mask, element.mask()), then, otherwise),
        };
        self.pure(element, operation)
    }

    /// The kernel, without the values that nothing uses.
    pub(super) fn finish(self) -> Kernel {
        let Kernel { values, mut steps } = self.kernel;
        let mut used = FxHashSet::default();
        for step in steps.iter().rev() {
            match step {
                Step::Store(_, value) | Step::Accumulate(_, value) => _ = used.insert(*value),
                Step::Compute(value) if used.contains(value) => used.extend(values[*value].1.operands()),
                _ => {}
            }
        }
        steps.retain(|step| !matches!(step, Step::Compute(value) if !used.contains(value)));
        Kernel { values, steps }
    }
}
