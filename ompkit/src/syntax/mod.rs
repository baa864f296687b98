//! Reading a program: handles to its procedures, statements, expressions, directives and names.
//!
//! A handle is `Copy`, borrows only the [`Project`], and is the same for C and Fortran. Each typed handle dereferences
//! to a [`Node`], which has its place, its text and its neighbours.
//!
//! ```
//! use ompkit::syntax::{Directive, Loop};
//!
//! let mut project = ompkit::Project::in_memory();
//! let text = "subroutine f(a, n)\n  real a(n)\n  !$omp parallel do\n  do i = 1, n\n    a(i) = 0\n  end do\nend\n";
//! let unit = project.add_text("f.f90", text)?;
//! for directive in project.find::<Directive>(unit) {
//!     let variables: Vec<_> = directive.variables().iter().map(ToString::to_string).collect();
//!     assert_eq!(variables, ["n: shared", "a: shared", "i: private"]);
//!     for counted in directive.find::<Loop>() {
//!         assert_eq!(counted.bound().text(), "n");
//!     }
//! }
//! # Ok::<(), ompkit::Error>(())
//! ```

mod directive;
mod effects;
mod expression;
pub(crate) mod index;
mod loops;
mod names;
mod node;
mod procedure;
mod statement;
mod symbol;
mod uses;
mod visitor;

pub use directive::{Clause, Construct, Directive, Variable};
pub use effects::{Effect, Effects};
pub use expression::{Call, Expression, ExpressionKind};
pub use loops::{Dependence, Loop};
pub use node::{Kind, Node};
pub use omp_ast::dependence::{Certainty, Direction, Remedy};
pub use omp_ast::{
    Access, Attributes, BinaryOp, LoopTest, ProcedureKind, Sharing, SymbolKind, Type, TypeClass, UnaryOp,
};
pub use procedure::Procedure;
pub use statement::{Declaration, Statement, StatementKind};
pub use symbol::{Bound, Symbol, TypeName};
pub use uses::Use;
pub use visitor::{Visitor, Walk};

use crate::{FileId, Project, Unit};

impl Project {
    /// The outermost procedures of a unit and its runs of declarations, in source order.
    pub fn roots(&self, unit: Unit) -> impl Iterator<Item = Node<'_>> {
        self.items(unit).items.iter().filter_map(|&item| Node::root(&self.db, item))
    }

    /// Every node of kind `K` in a unit, in source order.
    pub fn find<'p, K: Kind<'p>>(&'p self, unit: Unit) -> impl Iterator<Item = K> {
        self.roots(unit).flat_map(Node::find)
    }

    /// Shows `visitor` every node of a unit.
    pub fn visit<'p>(&'p self, unit: Unit, visitor: &mut impl Visitor<'p>) {
        self.roots(unit).for_each(|root| root.visit(visitor));
    }

    /// The innermost node at the byte `offset` of `file`, which is the unit's own or one that it includes. A node that
    /// ends there counts if it is a name. Only the procedure that holds it is parsed.
    pub fn node_at(&self, unit: Unit, file: FileId, offset: u32) -> Option<Node<'_>> {
        let (root, token) = self.token_at(unit, file, offset)?;
        Some(root.innermost(token))
    }

    /// The root that holds the token at or after `offset`, and that token.
    pub(crate) fn token_at(&self, unit: Unit, file: FileId, offset: u32) -> Option<(Node<'_>, u32)> {
        self.items(unit).items.iter().find_map(|&item| {
            let (origins, tokens) = (item.origins(&self.db), item.tokens(&self.db));
            let in_file = || (0u32..).zip(&origins.spans).filter(|(_, span)| span.file == file);
            let (first, last) = (in_file().next()?.1, origins.spans.iter().rfind(|span| span.file == file)?);
            if !first.range.cover(last.range).contains_inclusive(offset.into()) {
                return None;
            }
            let is_name = |token: u32| tokens[token as usize].kind == omp_ir::TokenKind::Identifier;
            let touching = in_file().filter(|(_, span)| span.range.contains_inclusive(offset.into()));
            let best = touching.min_by_key(|&(token, span)| {
                (!origins.is_spelled(token), !is_name(token), span.range.end() == offset.into())
            });
            let (token, _) = best.or_else(|| in_file().find(|(_, span)| span.range.start() > offset.into()))?;
            Some((Node::root(&self.db, item)?, token))
        })
    }
}
