//! Atomic accesses, as the `__atomic` built-ins that GCC and Clang share.

use omp_ast::BinaryOp;
use omp_lower::code::{Atomic, AtomicOperation, MemoryOrder, Variable};

use super::printer::Printer;

pub(super) fn order(order: MemoryOrder) -> &'static str {
    match order {
        MemoryOrder::Relaxed => "__ATOMIC_RELAXED",
        MemoryOrder::Acquire => "__ATOMIC_ACQUIRE",
        MemoryOrder::Release => "__ATOMIC_RELEASE",
        MemoryOrder::AcquireRelease => "__ATOMIC_ACQ_REL",
        MemoryOrder::Sequential => "__ATOMIC_SEQ_CST",
    }
}

impl<'a> Printer<'a, '_> {
    pub fn atomic(&mut self, atomic: &'a Atomic) {
        use AtomicOperation::*;
        let (Load(local) | Store(local) | Fetch { old: local, .. } | Update { old: local, .. }) = atomic.operation;
        let (value, place) = (self.variable(Variable::Local(local)), self.place(&atomic.place));
        // The built-ins take no pointer to an `_Atomic` type.
        let pointer = self.type_of(&value.ty, &value.text).pointer();
        let address = if place.ty == value.ty {
            place.address()
        } else {
            format!("({}){}", pointer.declare(""), place.untyped_address())
        };
        let order = order(atomic.order);
        match &atomic.operation {
            Load(_) => self.statement(&format!("__atomic_load({address}, {}, {order});", value.address())),
            Store(_) => self.statement(&format!("__atomic_store({address}, {}, {order});", value.address())),
            Fetch { operator, operand, .. } => {
                let name = match operator {
                    BinaryOp::Add => "add",
                    BinaryOp::Subtract => "sub",
                    BinaryOp::BitAnd => "and",
                    BinaryOp::BitOr => "or",
                    BinaryOp::BitXor => "xor",
                    _ => return self.refuse(None, "this operator has no atomic form"),
                };
                let operand = self.variable(Variable::Local(*operand)).value();
                self.statement(&format!("{} = __atomic_fetch_{name}({address}, {operand}, {order});", value.target()));
            }
            Update { new, compute, .. } => {
                let location = self.temporary("location", &pointer, &address);
                let (old, new) = (value.address(), self.variable(Variable::Local(*new)).address());
                self.statement(&format!("__atomic_load({location}, {old}, __ATOMIC_RELAXED);"));
                self.open("do");
                self.block(compute, true);
                self.leave_braces();
                self.statement(&format!(
                    "}} while (!__atomic_compare_exchange({location}, {old}, {new}, 1, {order}, __ATOMIC_RELAXED));"
                ));
            }
        }
    }
}
