//! How each variable reaches a region, by the implicit data-mapping rules (OpenMP 5.2, 5.8.1).

use omp_ast::{Attributes, ConstructId, Rule, Sharing, SymbolId, TypeClass};
use omp_ir::{ClauseKind, ImplicitBehavior};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Generator;
use crate::code::{Block, Expr, Scalar};
use crate::device::{Argument, MapKind, MapPlan, Mention};

/// The variables that have another meaning in a region, with the indices of their arguments in the plan.
#[derive(Default)]
pub(super) struct Passing {
    /// Those that stand for the device's copy.
    pub(super) variables: FxHashMap<SymbolId, usize>,
    /// Pointers of which the region has a private copy, which is translated if it has an argument.
    pub(super) pointers: Vec<(SymbolId, Option<usize>)>,
}

impl Generator<'_> {
    /// Completes the plan of a `target` construct with the variables that its region names.
    pub(super) fn kernel_variables(
        &mut self,
        header: &mut Block,
        construct: ConstructId,
        plan: &mut MapPlan,
    ) -> Passing {
        let (tree, it) = (self.tree, &self.tree[construct]);
        let listed = |kind| it.items(kind).flat_map(|item| tree.item_variables(item)).collect::<FxHashSet<_>>();
        let (device_pointers, in_maps) = (listed(ClauseKind::IsDevicePtr), listed(ClauseKind::Map));
        let on_device = &listed(ClauseKind::HasDeviceAddr) | &device_pointers;
        let own_items = it
            .items(ClauseKind::Map)
            .chain(it.items(ClauseKind::InReduction))
            .filter(|&item| tree.base_pointer(item).is_none());
        let with_own_storage: FxHashSet<_> = own_items.flat_map(|item| tree.item_variables(item)).collect();
        let facts = self.analysis.facts.get(construct).map_or(&[][..], |facts| &facts.variables);
        let uses = self.pointer_uses(construct);
        let mut passing = Passing::default();

        for variable in facts.iter().filter(|it| it.sharing == Sharing::Mapped) {
            let (symbol, data) = (variable.symbol, &tree[variable.symbol]);
            let is_data = data.is_variable() && data.ty.class() != TypeClass::Function;
            if !is_data || data.has(Attributes::GROUPPRIVATE) || data.is_declared_in(it.range) {
                continue;
            }
            let behavior = match variable.rule {
                Rule::Default(clause) => it.clauses[clause].keyword().filter(|it| *it != ImplicitBehavior::None),
                _ => None,
            };
            let is_declared = data.has(Attributes::DECLARE_TARGET | Attributes::TARGET_LINK);
            let is_c_pointer = data.ty.is_c_pointer();
            let is_stored = with_own_storage.contains(&symbol) || is_declared || behavior.is_some();
            if on_device.contains(&symbol) {
                let is_copied = is_c_pointer || (device_pointers.contains(&symbol) && data.ty.is_c_ptr());
                passing.pointers.extend(is_copied.then_some((symbol, None)));
            } else if is_c_pointer && !is_stored {
                let is_data = data.ty.pointee().is_some_and(|pointee| pointee.class() != TypeClass::Function);
                let argument = is_data.then(|| self.pointer_argument(symbol, uses.dereference(tree, symbol), plan));
                passing.pointers.push((symbol, argument));
            } else if self.device.has_own_memory() {
                if is_declared {
                    header.extend(self.declare_variable(symbol, it.directive.start));
                }
                if !with_own_storage.contains(&symbol) {
                    let kind = implicit_kind(behavior) | MapKind::IMPLICIT;
                    plan.steps.extend(self.planner(construct).variable(symbol, kind, !in_maps.contains(&symbol)));
                }
                let mention = Mention { text: data.name.to_string().into(), token: it.directive.start };
                passing.variables.insert(symbol, self.variable_argument(symbol, Some(mention), plan));
            }
        }
        if self.device.has_own_memory() {
            plan.steps.extend(self.dereferenced_members(&uses, &passing));
        }
        passing
    }

    /// The variables of the `use_device_ptr` and `use_device_addr` clauses of a `target data` construct.
    pub(super) fn device_addresses(&mut self, construct: ConstructId, plan: &mut MapPlan) -> Passing {
        let (tree, mut passing) = (self.tree, Passing::default());
        for kind in [ClauseKind::UseDevicePtr, ClauseKind::UseDeviceAddr] {
            for item in tree[construct].items(kind) {
                let means_pointee = kind == ClauseKind::UseDevicePtr || tree.base_pointer(item).is_some();
                for symbol in tree.item_variables(item) {
                    self.pass_device_address(symbol, means_pointee, plan, &mut passing);
                }
            }
        }
        passing
    }

    /// Makes a variable name the device's storage; if it holds an address and `means_pointee`, point to it.
    pub(super) fn pass_device_address(
        &self,
        symbol: SymbolId,
        means_pointee: bool,
        plan: &mut MapPlan,
        passing: &mut Passing,
    ) {
        let ty = &self.tree[symbol].ty;
        if means_pointee && (ty.is_c_pointer() || ty.is_c_ptr()) {
            passing.pointers.push((symbol, Some(self.pointer_argument(symbol, None, plan))));
        } else if self.device.has_own_memory() {
            passing.variables.insert(symbol, self.variable_argument(symbol, None, plan));
        }
    }

    fn pointer_argument(&self, symbol: SymbolId, dereference: Option<Mention>, plan: &mut MapPlan) -> usize {
        let address = self.address_in(symbol).to(Scalar::Address);
        plan.arguments.push(Argument { address, is_pointer: true, condition: self.exists(symbol), dereference });
        plan.arguments.len() - 1
    }

    fn variable_argument(&self, symbol: SymbolId, dereference: Option<Mention>, plan: &mut MapPlan) -> usize {
        plan.arguments.push(Argument {
            address: Expr::Symbol(symbol).address(),
            is_pointer: self.tree[symbol].ty.has_descriptor() && self.tree[symbol].ty.is_pointer(),
            condition: self.exists(symbol),
            dereference,
        });
        plan.arguments.len() - 1
    }

    /// The address that a C pointer or a Fortran `type(c_ptr)` holds, as a place.
    pub(super) fn address_in(&self, symbol: SymbolId) -> Expr {
        if self.tree[symbol].ty.is_c_ptr() {
            Expr::Symbol(symbol).address().at(Scalar::Address)
        } else {
            Expr::Symbol(symbol)
        }
    }
}

fn implicit_kind(behavior: Option<ImplicitBehavior>) -> MapKind {
    match behavior {
        Some(ImplicitBehavior::Alloc | ImplicitBehavior::Storage) => MapKind::empty(),
        Some(ImplicitBehavior::To) => MapKind::TO,
        Some(ImplicitBehavior::From) => MapKind::FROM,
        Some(ImplicitBehavior::Present) => MapKind::PRESENT,
        Some(ImplicitBehavior::SelfMap) => MapKind::SELF,
        _ => MapKind::TO | MapKind::FROM,
    }
}
