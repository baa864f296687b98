//! The specification's restrictions that need the program around a directive.

mod branches;
mod data;
mod items;
mod maps;
mod nesting;
mod statements;
mod values;

use omp_ir::{Code, TokenRange};

use super::Analysis;
use crate::{ConstructId, ItemDiagnostic, Tree};

pub(super) fn check(tree: &Tree, analysis: &Analysis) -> Vec<ItemDiagnostic> {
    let mut checker = Checker { tree, analysis, found: Vec::new() };
    if tree.constructs.is_empty() {
        return checker.found;
    }
    for (id, _) in tree.constructs.iter() {
        checker.nesting(id);
        checker.statements(id);
        checker.values(id);
        checker.items(id);
        checker.data(id);
        checker.map_instances(id);
    }
    checker.branches();
    checker.found
}

struct Checker<'a> {
    tree: &'a Tree,
    analysis: &'a Analysis,
    found: Vec<ItemDiagnostic>,
}

impl Checker<'_> {
    fn report(&mut self, code: &'static Code, range: TokenRange, message: impl Into<String>) {
        self.found.push(ItemDiagnostic::new(code, range, message));
    }

    fn report_with(&mut self, code: &'static Code, fault: (TokenRange, String), related: (TokenRange, &str)) {
        self.found.push(ItemDiagnostic::new(code, fault.0, fault.1).with_label(related.0, related.1));
    }

    /// The name of a leaf, in backquotes.
    fn leaf(&self, construct: ConstructId) -> String {
        format!("`{}`", self.tree[construct].kind.spelling(self.tree.language))
    }
}
