//! Atomic accesses and fences, which are calls to libatomic.

use omp_ast::types::fortran::Value;
use omp_ast::{BinaryOp, TypeClass};
use omp_lower::code::{Atomic, AtomicOperation, LocalId, MemoryOrder, Variable};

use super::printer::Printer;
use super::support::Support;
use super::types::Numeric;

const ADDRESS: &str = "integer(c_int64_t), value";
const ORDER: &str = "integer(c_int), value";

/// The type of a location, and the integer type that holds its bits.
struct Location {
    ty: String,
    stem: String,
    bits: String,
    size: i64,
}

impl Location {
    fn new(ty: Numeric) -> Option<Self> {
        let Value::Constant(kind) = ty.kind else { return None };
        let size = if ty.class == TypeClass::Complex { kind.checked_mul(2)? } else { kind };
        let keyword = ty.keyword();
        [1, 2, 4, 8].contains(&size).then(|| Self {
            ty: format!("{keyword}({kind})"),
            stem: format!("{keyword}{kind}"),
            bits: format!("integer(c_int{}_t)", 8 * size),
            size,
        })
    }

    /// Declares `name` with the location's type, and `name_bits` over it. `transfer` is a library call in flang.
    fn overlay(&self, name: &str) -> String {
        format!("  {} :: {name}\n  {} :: {name}_bits\n  equivalence ({name}, {name}_bits)", self.ty, self.bits)
    }

    fn load(&self, support: &mut Support) -> String {
        support.helper(&format!("atomic_load_{}", self.stem), |support| {
            let load = support.interface(&format!("__atomic_load_{}", self.size), "", &[ADDRESS, ORDER], Some(&self.bits));
            format!(
                "recursive function $(address, order) result(seen)\n  {ADDRESS} :: address\n  {ORDER} :: order\n  {} :: seen\n{}
  old_bits = {load}(address, order)\n  seen = old\nend function",
                self.ty,
                self.overlay("old")
            )
        })
    }

    fn store(&self, support: &mut Support) -> String {
        support.helper(&format!("atomic_store_{}", self.stem), |support| {
            let parameters = [ADDRESS, &format!("{}, value", self.bits), ORDER];
            let store = support.interface(&format!("__atomic_store_{}", self.size), "", &parameters, None);
            format!(
                "recursive subroutine $(address, desired, order)\n  {ADDRESS} :: address\n  {ORDER} :: order\n  {}, value :: desired\n{}
  new = desired\n  call {store}(address, new_bits, order)\nend subroutine",
                self.ty,
                self.overlay("new")
            )
        })
    }

    fn exchange(&self, support: &mut Support) -> String {
        support.helper(&format!("atomic_exchange_{}", self.stem), |support| {
            let parameters = [ADDRESS, &self.bits, &format!("{}, value", self.bits), ORDER, ORDER];
            let symbol = format!("__atomic_compare_exchange_{}", self.size);
            let exchange = support.interface(&symbol, "", &parameters, Some("logical(c_bool)"));
            format!(
                "recursive function $(address, expected, desired, order, failure) result(stored)
  {ADDRESS} :: address\n  {ORDER} :: order, failure\n  {ty} :: expected\n  {ty}, value :: desired\n  logical(c_bool) :: stored\n{}\n{}
  old = expected\n  new = desired\n  stored = {exchange}(address, old_bits, new_bits, order, failure)
  expected = old\nend function",
                self.overlay("old"),
                self.overlay("new"),
                ty = self.ty,
            )
        })
    }

    fn fetch(&self, operator: BinaryOp, support: &mut Support) -> String {
        let operation = match operator {
            BinaryOp::Subtract => "sub",
            BinaryOp::BitAnd => "and",
            BinaryOp::BitOr => "or",
            BinaryOp::BitXor => "xor",
            _ => "add",
        };
        let parameters = [ADDRESS, &format!("{}, value", self.bits), ORDER];
        support.interface(&format!("__atomic_fetch_{operation}_{}", self.size), "", &parameters, Some(&self.bits))
    }
}

impl Printer<'_, '_> {
    pub fn atomic(&mut self, atomic: &Atomic) {
        let (AtomicOperation::Load(value)
        | AtomicOperation::Store(value)
        | AtomicOperation::Fetch { old: value, .. }
        | AtomicOperation::Update { old: value, .. }) = atomic.operation;
        let value = self.object(Variable::Local(value));
        let Some(location) = Numeric::of(&value.ty).and_then(Location::new) else {
            self.refuse("an atomic access to a location whose size is not known");
            return;
        };
        let (value, address) = (value.text, self.address(&atomic.place));
        let order = format!("{}_4", atomic.order as u8);
        let name = |this: &mut Self, local: LocalId| this.object(Variable::Local(local)).text;
        match &atomic.operation {
            AtomicOperation::Load(_) => {
                let load = location.load(&mut self.output.support);
                self.line(format!("{value} = {load}({address}, {order})"));
            }
            AtomicOperation::Store(_) => {
                let store = location.store(&mut self.output.support);
                self.line(format!("call {store}({address}, {value}, {order})"));
            }
            AtomicOperation::Fetch { operator, operand, .. } => {
                let (fetch, operand) = (location.fetch(*operator, &mut self.output.support), name(self, *operand));
                self.line(format!("{value} = {fetch}({address}, {operand}, {order})"));
            }
            AtomicOperation::Update { new, compute, .. } => {
                let failure = match atomic.order {
                    MemoryOrder::Release => MemoryOrder::Relaxed,
                    MemoryOrder::AcquireRelease => MemoryOrder::Acquire,
                    order => order,
                } as u8;
                let (address, new) = (self.saved("address", Numeric::LONG, &address), name(self, *new));
                let support = &mut self.output.support;
                let (load, exchange) = (location.load(support), location.exchange(support));
                self.line(format!("{value} = {load}({address}, 0_4)"));
                self.construct("do", "end do", |this| {
                    this.block(compute);
                    this.line(format!("if ({exchange}({address}, {value}, {new}, {order}, {failure}_4)) exit"));
                });
            }
        }
    }

    pub fn fence(&mut self, order: MemoryOrder) {
        let fence = self.output.support.interface("atomic_thread_fence", "", &[ORDER], None);
        self.line(format!("call {fence}({}_4)", order as u8));
    }
}
