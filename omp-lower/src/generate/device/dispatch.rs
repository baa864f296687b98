//! What `dispatch` has to do with devices: its `device` clause, and the `adjust_args` of the variant that it calls.

use omp_ast::{ConstructId, ExprId, ExprKind, SymbolId};
use omp_ir::{AdjustOperation, ClauseKind};

use super::Generator;
use super::variables::Passing;
use crate::canonical::Leaf;
use crate::code::{Block, Scalar};
use crate::device::MapPlan;
use crate::{block, signatures};

signatures! {
    fn ompk_swap_default_device(Int) -> Int;
}

impl<'a> Generator<'a> {
    pub(in crate::generate) fn dispatch(&mut self, leaf: &'a Leaf) -> Block {
        let choices =
            self.tree.variant_calls.iter().filter(|it| it.construct == Some(leaf.construct)).flat_map(|it| &it.choices);
        if choices.flat_map(|choice| &choice.clauses).any(|clause| clause.kind == ClauseKind::AppendArgs) {
            return self.refuse(self.tree[leaf.construct].directive, "a variant with `append_args` cannot be called");
        }
        let construct = leaf.construct;
        let mut header = self.wait_for_dependences(construct);
        let request = self.request(&mut header, construct);
        let outer = request.device.clone().map(|device| {
            self.code.value(&mut header, "default_device", Scalar::Int, ompk_swap_default_device.call([device]))
        });
        let (mut plan, mut passing) = (MapPlan::default(), Passing::default());
        for symbol in self.adjusted_variables(construct) {
            self.pass_device_address(symbol, true, &mut plan, &mut passing);
        }
        let call = if plan.arguments.is_empty() {
            self.scoped(leaf)
        } else {
            let mapping = self.device.open(&mut self.code, &mut header, &request, &plan);
            block![self.with_device_addresses(leaf, &[], &mapping, &passing), self.device.close(&mapping)]
        };
        block![header, call, outer.map(|outer| ompk_swap_default_device.run([outer]))]
    }

    /// The variables that must stand for device storage in the call, so that its arguments are converted.
    ///
    /// A caller does not know the names of the parameters, so `need_device_ptr` must list all that are pointers.
    fn adjusted_variables(&mut self, construct: ConstructId) -> Vec<SymbolId> {
        let (tree, it) = (self.tree, &self.tree[construct]);
        let call = tree.dispatched_call(construct).filter(|_| self.device.has_own_memory());
        let Some(call) = tree.variant_calls.iter().find(|it| Some(it.call) == call) else { return Vec::new() };
        let ExprKind::Call { arguments, .. } = &tree[call.call].kind else { return Vec::new() };
        let clauses = call.choices.iter().flat_map(|choice| &choice.clauses);
        let adjusting = clauses.filter(|it| it.kind == ClauseKind::AdjustArgs && !it.has(AdjustOperation::Nothing));
        let listed: usize = adjusting.map(|clause| clause.list().len()).sum();
        let is_pointer = |&it: &ExprId| tree[it].ty.pointee().is_some() || tree[it].ty.is_c_ptr();
        let on_device: Vec<_> = it.items(ClauseKind::IsDevicePtr).filter_map(|item| tree.symbol_of(item)).collect();
        let pointers: Vec<_> = arguments.iter().map(|argument| argument.value).filter(is_pointer).collect();
        let mut variables: Vec<_> = pointers.iter().map(|&argument| tree.symbol_of(argument)).collect();
        variables.retain(|variable| !variable.is_some_and(|it| on_device.contains(&it)));
        if listed == 0 || variables.is_empty() {
            return Vec::new();
        }

        let references = it.body.map_or(&[][..], |body| self.analysis.references_in(tree[body].range));
        let is_only_passed = |symbol| references.iter().filter(|it| it.symbol == symbol).count() == 1;
        let variables: Option<_> = variables.into_iter().map(|it| it.filter(|&it| is_only_passed(it))).collect();
        variables.filter(|_| call.choices.len() == 1 && listed == pointers.len()).unwrap_or_else(|| {
            let message = "for a device with its own memory, `adjust_args` is lowered only if the variant is certain, \
                           and every pointer argument is listed and is a variable that the statement names once";
            self.refuse(tree[call.call].range, message);
            Vec::new()
        })
    }
}
