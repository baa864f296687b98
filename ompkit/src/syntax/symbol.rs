//! What names stand for.

use std::fmt;

use omp_ast::types::fortran::Value;
use omp_ast::{Attributes, Home, ProcedureKind, SymbolId, SymbolKind, Type};
use omp_ir::{Name, TokenRange};

use super::index::Id;
use super::node::handle;
use super::{Expression, Node, Procedure};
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

/// A bound of a Fortran array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound<'p> {
    /// A known constant.
    Constant(i64),
    /// The value that this had on entry to its scope.
    Expression(Expression<'p>),
    /// `*`.
    Assumed,
    /// `:`.
    Deferred,
    /// Fixed by something that the procedure cannot see.
    Unknown,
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

    /// Whether only the procedure that declares it, with those inside that, can name it or its storage. It may be
    /// static, and its address may have been taken.
    pub fn is_local(self) -> bool {
        use Attributes as A;
        let (it, kind) = (self.data(), self.root.cast::<Procedure>().map(Procedure::kind));
        let is_own = matches!(it.home, Home::Item { .. }) && kind != Some(ProcedureKind::Module);
        let is_aliased = it.is_reference()
            || it.common.is_some()
            || it.has(A::EXTERN | A::EQUIVALENCED | A::CRAY_POINTEE | A::RESULT);
        is_own && !is_aliased && it.kind != SymbolKind::Function
    }

    /// The lower and upper bound of each dimension, if it is a Fortran array.
    pub fn bounds(self) -> Vec<[Bound<'p>; 2]> {
        let bound = |value| match value {
            Value::Constant(value) => Bound::Constant(value),
            Value::Expression(id) => {
                self.root.of(Id::Expression(id)).and_then(Node::cast).map_or(Bound::Unknown, Bound::Expression)
            }
            Value::Assumed => Bound::Assumed,
            Value::Deferred => Bound::Deferred,
            Value::Unknown => Bound::Unknown,
        };
        let Type::Fortran(ty) = self.ty() else { return Vec::new() };
        ty.bounds().iter().map(|it| [bound(it.0), bound(it.1)]).collect()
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

    fn declaring_token(self) -> Option<u32> {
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
