//! Bounds the memory that a long-lived project spends on syntax trees.

use omp_ast::{Db, Item};
use omp_ir::TokenRange;
use salsa::Database;

use crate::{Project, Unit};

/// How many items one step of [`Project::check_ahead`] takes.
const STEP: usize = 32;

impl Project {
    /// Keeps only the `count` trees and analyses that were last used, from each change or [`Self::shed`] on. What was
    /// found in the others is kept, and they are parsed again on demand. Zero, the default, keeps all.
    pub fn keep_trees(&mut self, count: usize) {
        omp_ast::keep_trees(&mut self.db, count);
        crate::syntax::index::keep_indices(&mut self.db, count);
    }

    /// Drops the trees beyond [`Self::keep_trees`]. Like a change, it waits until every clone is dropped.
    pub fn shed(&mut self) {
        self.db.trigger_lru_eviction();
    }

    /// Does the work of [`Self::check`] for a few procedures from the one at `start`, and tells where to go on.
    ///
    /// With [`Self::shed`] between the steps, a large file is checked without ever holding all its trees.
    pub fn check_ahead(&self, unit: Unit, start: usize) -> Option<usize> {
        let rest = self.items(unit).items.get(start..)?;
        rest.iter().take(STEP).for_each(|&item| omp_ast::check::prepare(&self.db, item));
        (rest.len() > STEP).then_some(start + STEP)
    }
}

/// The tokens of a leaf construct.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Extent {
    pub directive: TokenRange,
    pub range: TokenRange,
    pub is_outermost: bool,
}

/// The constructs of `item`, for those who ask this of every item and need no more of its tree.
#[salsa::tracked(returns(deref))]
pub(crate) fn extents<'db>(db: &'db dyn Db, item: Item<'db>) -> Vec<Extent> {
    let tree = omp_ast::has_directive(db, item).then(|| omp_ast::tree(db, item));
    let constructs = tree.into_iter().flat_map(|tree| tree.constructs.values());
    constructs
        .map(|it| Extent { directive: it.directive, range: it.range, is_outermost: it.parent.is_none() })
        .collect()
}
