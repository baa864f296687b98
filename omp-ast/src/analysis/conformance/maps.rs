//! The instances of a `map` list item with iterators must not share a containing array or a base pointer.

use omp_ir::{ClauseKind, IteratorSpecifier};

use super::Checker;
use crate::codes::SHARED_INSTANCES;
use crate::{ConstructId, ExprId};

impl Checker<'_> {
    /// Reports the cases that constant ranges prove. The emulated device finds the others.
    pub(super) fn map_instances(&mut self, id: ConstructId) {
        let tree = self.tree;
        for clause in tree[id].clauses_of(ClauseKind::Map) {
            let count = |iterator| self.value_count(iterator);
            if clause.iterators().any(|iterator| count(iterator).is_none_or(|count| count < 1)) {
                continue;
            }
            let repeating = clause.iterators().filter(|iterator| count(iterator) > Some(1));
            let repeating: Vec<_> = repeating.filter_map(|it| tree.symbol_of(it.declaration.variable)).collect();
            for &item in clause.list() {
                let pointer = tree.base_pointer(item);
                let is_shared = |&&it: &&_| tree.mentions(item, it) && !pointer.is_some_and(|p| tree.mentions(p, it));
                let Some(&iterator) = repeating.iter().find(is_shared) else { continue };
                let (text, name) = (tree.text(tree[item].range), tree[iterator].name);
                let shared = if pointer.is_some() { "base pointer" } else { "containing array" };
                let message = format!("`{text}` has the same {shared} for each value of `{name}`; map one section");
                self.report(&SHARED_INSTANCES, tree[item].range, message);
            }
        }
    }

    /// How many values an iterator takes; not positive if none.
    fn value_count(&self, iterator: &IteratorSpecifier<ExprId>) -> Option<i128> {
        let constant = |expression| self.tree.constant(expression).map(i128::from);
        let step = iterator.step.map_or(Some(1), constant)?;
        let past_end = constant(iterator.end)? + if self.tree.includes_range_end() { step.signum() } else { 0 };
        (past_end - constant(iterator.begin)? + step - step.signum()).checked_div(step)
    }
}
