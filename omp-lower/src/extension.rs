//! The parts of the lowering that can come from outside, beside a [`Runtime`](crate::Runtime).

use omp_ast::{Analysis, ConstructId, ExprId, Tree};
use omp_ir::Syntax;

use crate::Named;
use crate::canonical::Canonical;
use crate::code::{Block, Code};

/// A change to the canonical form. It runs at every level of optimisation, before the built-in passes.
pub trait CanonicalPass: Named + Send + Sync {
    /// Changes the canonical form of one item, and may add to its remarks. It must depend on its arguments alone.
    fn run(&self, tree: &Tree, analysis: &Analysis, canonical: &mut Canonical);
}

/// A clause, or a stand-alone directive, whose name is in lower case and starts with `ompx_`.
pub trait Extension: Named + Send + Sync {
    /// The shape of its argument. By that it is parsed, its operands are resolved where it stands, and it is printed.
    fn syntax(&self) -> Syntax;

    /// The code for one use, or why there is none. For a clause, `construct` is the code of the construct without it,
    /// up to any barrier that ends a worksharing construct. For a directive it is empty.
    fn lower(&self, site: Site<'_>, construct: Block) -> Result<Block, String>;
}

/// One use of an [`Extension`].
pub struct Site<'a> {
    /// The item that holds it.
    pub tree: &'a Tree,
    /// Its construct. On a compound directive, that is the outermost leaf.
    pub construct: ConstructId,
    /// Its expression or list items.
    pub operands: &'a [ExprId],
    /// The item's code, for new locals.
    pub code: &'a mut Code,
}

impl Canonical {
    /// Visits every leaf construct, outer ones first.
    pub fn each_leaf(&mut self, mut visit: impl FnMut(&mut crate::canonical::Leaf)) {
        crate::optimize::each_leaf(&mut self.holes, &mut visit);
    }
}
