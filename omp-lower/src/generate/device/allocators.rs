//! `uses_allocators`. The predefined allocators need nothing.

use omp_ast::{ConstructId, ExprId, SymbolId};
use omp_ir::{AllocatorSpecification, ClauseKind, Name};

use super::Generator;
use crate::code::{Block, Expr, Private, Scalar, Stmt};
use crate::{block, signatures};

signatures! {
    fn omp_init_allocator(Unsigned, Int, Address) -> Unsigned;
    fn omp_destroy_allocator(Unsigned);
}

/// The members of `omp_alloctrait_t`, each of which takes eight bytes.
const TRAIT_MEMBERS: [&str; 2] = ["key", "value"];

impl<'a> Generator<'a> {
    /// The variables that hold an allocator in the region.
    pub(super) fn allocator_variables(
        &self,
        construct: ConstructId,
    ) -> impl Iterator<Item = (SymbolId, &'a AllocatorSpecification<ExprId>)> + use<'a> {
        let tree = self.tree;
        let listed = tree[construct].clauses_of(ClauseKind::UsesAllocators).flat_map(|clause| clause.allocators());
        listed.filter_map(|it| Some((tree.symbol_of(it.allocator).filter(|&symbol| tree[symbol].is_variable())?, it)))
    }

    /// `body`, between the making of the region's allocators and their end.
    pub(super) fn with_allocators(&mut self, construct: ConstructId, mut body: Block) -> Block {
        for (symbol, it) in self.allocator_variables(construct) {
            let mut make = Block::new();
            let memspace = it.memspace.map_or(0.into(), |memspace| self.integer(memspace));
            let [count, traits] = it.traits.map_or([0.into(), Expr::Null], |traits| self.traits(&mut make, traits));
            make.push(Expr::Symbol(symbol).set(omp_init_allocator.call([memspace, count, traits])));
            let destroy = omp_destroy_allocator.run([Expr::Symbol(symbol)]);
            body = block![Stmt::Privatize(vec![Private::new(symbol)], block![make, body, destroy])];
        }
        body
    }

    /// The number and address of a copy of the traits, which in Fortran are constants without an address.
    fn traits(&mut self, block: &mut Block, traits: ExprId) -> [Expr; 2] {
        let words = self.code.array(block, "traits", Scalar::Long, (Expr::Source(traits).size() / 8).max(1));
        let filled = Expr::from(self.code.variable(block, "filled", Scalar::Long, 0));
        let element = self.code.alias("trait", self.tree[traits].ty.element());
        let copy = TRAIT_MEMBERS.iter().flat_map(|member| {
            let value = Expr::Member(Box::new(element.into()), Name::new(member)).to(Scalar::Long);
            [Expr::element(words, &filled).set(value), filled.clone().advance(1)]
        });
        block.push(Stmt::Elements(vec![(element, Expr::Source(traits))], copy.collect()));
        [filled / TRAIT_MEMBERS.len() as i64, Expr::element(words, 0).address()]
    }
}
