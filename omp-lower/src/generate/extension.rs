//! Hands `ompx_` clauses and directives to their extensions.

use omp_ast::{ConstructId, ExprId};
use omp_ir::{ClauseKind, DirectiveKind, Name, TokenRange};

use super::Generator;
use crate::Site;
use crate::canonical::Leaf;
use crate::code::Block;

impl<'a> Generator<'a> {
    /// The code of `leaf`, with that of its first clause outermost.
    pub(super) fn leaf(&mut self, leaf: &'a Leaf) -> Block {
        let (tree, id) = (self.tree, leaf.construct);
        let construct = &tree[id];
        let mut block = match construct.kind {
            DirectiveKind::Extension => {
                let name = tree
                    .tokens_of(construct.directive)
                    .iter()
                    .map(|it| it.text)
                    .find(|it| it.as_bytes().starts_with(b"ompx_"));
                self.extend(name, construct.directive, id, &construct.arguments, Block::new())
            }
            _ => self.standard_leaf(leaf),
        };
        for clause in construct.clauses.iter().rev().filter(|it| it.kind == ClauseKind::Extension) {
            block = self.extend(clause.extension(), clause.range, id, &clause.operands, block);
        }
        block
    }

    fn extend(
        &mut self,
        name: Option<Name>,
        range: TokenRange,
        construct: ConstructId,
        operands: &[ExprId],
        inner: Block,
    ) -> Block {
        let Some(extension) = self.extensions.iter().find(|it| name.is_some_and(|name| name == it.name())) else {
            return self.refuse(range, format!("no extension lowers `{}`", self.tree.text(range)));
        };
        let site = Site { tree: self.tree, construct, operands, code: &mut self.code };
        extension.lower(site, inner).unwrap_or_else(|reason| self.refuse(range, reason))
    }
}
