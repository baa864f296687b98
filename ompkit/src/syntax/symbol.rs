//! What names stand for.

use std::fmt;

use omp_ast::{Attributes, Home, SymbolId, SymbolKind, Type};
use omp_ir::{Name, TokenRange};

use super::index::Id;
use super::node::handle;
use super::{Expression, Node};
use crate::Span;

handle! {
    /// The name of a type, a tag or a procedure interface, where it is used.
    TypeName(SymbolId) = |node| match node.id() {
        Id::TypeName(symbol) => symbol,
        _ => return None,
    }
}

impl<'p> TypeName<'p> {
    /// What it names.
    pub fn symbol(self) -> Symbol<'p> {
        self.symbol_for(self.1)
    }
}

/// A variable, function, constant or type, as one procedure sees it. It is displayed as its name.
///
/// `==` holds within a procedure; [`Self::is`] compares across procedures and files.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Symbol<'p> {
    pub(crate) root: Node<'p>,
    pub(crate) id: SymbolId,
}

impl<'p> Symbol<'p> {
    /// Its name here. Fortran's are in lower case.
    pub fn name(self) -> Name {
        self.data().name
    }

    /// What sort of entity it is.
    pub fn kind(self) -> SymbolKind {
        self.data().kind
    }

    /// Its type. A C parameter has its adjusted type; a Fortran function has that of its result.
    pub fn ty(self) -> &'p Type {
        &self.data().ty
    }

    /// Whether it has any of `attributes`.
    pub fn has(self, attributes: Attributes) -> bool {
        self.data().has(attributes)
    }

    /// Its value, if it is an integer or logical constant.
    pub fn value(self) -> Option<i64> {
        self.data().value
    }

    /// Whether it is a variable that only its own procedure sees, and that lasts for one call.
    pub fn is_automatic(self) -> bool {
        let it = self.data();
        let is_own = matches!(it.home, Home::Item { .. }) && !it.is_reference();
        it.is_variable() && is_own && !it.has(Attributes::STATIC | Attributes::EQUIVALENCED | Attributes::CRAY_POINTEE)
    }

    /// Whether `node` holds its declaration.
    pub fn is_declared_in(self, node: impl Into<Node<'p>>) -> bool {
        let node = node.into();
        node.item == self.root.item && self.data().is_declared_in(node.range())
    }

    /// Where its name is declared, in this file, a header or a module. An implicitly typed name has its first use.
    pub fn declaration(self) -> Option<Span> {
        let Node { db, item, .. } = self.root;
        match self.declaring_token() {
            Some(token) => Some(self.root.span_of(TokenRange::at(token))),
            None => db.host(self.root.language()).outer_declaration(db, item, self.data()),
        }
    }

    /// Its uses in the procedure that this handle came from, and in those inside that. See also
    /// [`Project::uses`](crate::Project::uses).
    pub fn uses(self) -> impl Iterator<Item = Expression<'p>> {
        self.root.names().filter(move |name| name.1 == self).map(|name| name.0)
    }

    pub(crate) fn data(self) -> &'p omp_ast::Symbol {
        &self.root.tree[self.id]
    }

    pub(crate) fn declaring_token(self) -> Option<u32> {
        let Home::Item { token, .. } = self.data().home else { return None };
        let tokens = self.root.item.tokens(self.root.db).get(token as usize..)?;
        (token..).zip(tokens).find(|it| it.1.text == self.name()).map(|it| it.0)
    }
}

impl fmt::Display for Symbol<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name().fmt(f)
    }
}

impl fmt::Debug for Symbol<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{self}`")
    }
}
