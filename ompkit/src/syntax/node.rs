//! What every handle has: a place, a text and neighbours.

use std::fmt;
use std::hash::{Hash, Hasher};

use omp_ast::edit::{Cause, Refusal};
use omp_ast::{Analysis, Db, ExprId, Item, StmtId, SymbolId, Tree, Type};
use omp_ir::{Origins, TokenRange};

use super::index::{Entry, Id, Index, index};
use super::{Expression, Statement, Symbol};
use crate::{Language, Span, Unit};

/// Any part of a program.
#[derive(Clone, Copy)]
pub struct Node<'p> {
    pub(crate) db: &'p dyn Db,
    pub(crate) item: Item<'p>,
    pub(crate) tree: &'p Tree,
    pub(crate) index: &'p Index,
    pub(crate) position: u32,
}

/// A typed handle, for [`Node::find`] and [`Node::cast`].
pub trait Kind<'p>: Copy {
    /// `node`, if it is of this kind.
    fn from_node(node: Node<'p>) -> Option<Self>;
}

impl<'p> Node<'p> {
    /// The nodes of kind `K` at and below this one, in source order.
    pub fn find<K: Kind<'p>>(self) -> impl Iterator<Item = K> {
        (self.position..self.entry().end).filter_map(move |position| self.at(position).cast())
    }

    /// This node as a `K`, if it is one.
    pub fn cast<K: Kind<'p>>(self) -> Option<K> {
        K::from_node(self)
    }

    /// The nodes directly below it, in source order.
    pub fn children(self) -> impl Iterator<Item = Self> {
        let below = move |position: u32| (position < self.entry().end).then(|| self.at(position));
        std::iter::successors(below(self.position + 1), move |child| below(child.entry().end))
    }

    /// The node directly above it.
    pub fn parent(self) -> Option<Self> {
        Some(self.at(self.entry().parent?))
    }

    /// The nodes above it, innermost first.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.parent(), |node| node.parent())
    }

    /// The innermost `K` that is this node or lies above it.
    pub fn enclosing<K: Kind<'p>>(self) -> Option<K> {
        [self].into_iter().chain(self.ancestors()).find_map(Self::cast)
    }

    /// Whether `other` is this node or lies below it.
    pub fn contains(self, other: impl Into<Self>) -> bool {
        let other = other.into();
        self.item == other.item && (self.position..self.entry().end).contains(&other.position)
    }

    /// Where it is written. What a macro's body supplies has the place of the invocation.
    pub fn span(self) -> Span {
        self.span_of(self.range())
    }

    /// Its tokens after preprocessing, on one line. Fortran's names are in lower case.
    pub fn text(self) -> String {
        self.tree.text(self.range())
    }

    /// The bytes of its [`span`](Self::span).
    pub fn source(self) -> &'p [u8] {
        let Span { file, range } = self.span();
        let text = self.db.file_by_id(file).text(self.db).unwrap_or_default();
        text.get(std::ops::Range::<usize>::from(range)).unwrap_or_default()
    }

    /// The unit that it was read in.
    pub fn unit(self) -> Unit {
        Unit(self.item.unit(self.db))
    }

    /// Its base language.
    pub fn language(self) -> Language {
        self.tree.language
    }

    /// Whether a part of it could not be parsed or resolved.
    pub fn has_errors(self) -> bool {
        let mut faults = self.tree.diagnostics.iter();
        faults.any(|fault| fault.is_error() && self.range().contains(fault.location.start))
    }

    /// A refusal that points at this node.
    pub fn refusal(self, reason: impl Into<String>) -> Refusal {
        let range = match self.id() {
            Id::Statement(statement) => self.tree.head(statement),
            _ => self.range(),
        };
        Refusal::new(Cause::Unsuitable, self.span_of(range), reason)
    }

    /// The procedure or the declarations that a [`Check`](crate::Check) is looking at.
    pub fn checked(context: &omp_ast::check::Context<'p>) -> Option<Self> {
        Self::root(context.db, context.item)
    }

    /// `int`, or Fortran's default `integer`.
    pub fn default_integer(self) -> Type {
        let is_wide = self.item.unit(self.db).settings(self.db).config(self.db).fortran.default_integer_8;
        if is_wide { self.wide_integer() } else { Type::integer(self.language(), "int", 4) }
    }

    /// The language's integer type of 64 bits.
    pub fn wide_integer(self) -> Type {
        Type::integer(self.language(), "long", 8)
    }

    pub(crate) fn root(db: &'p dyn Db, item: Item<'p>) -> Option<Self> {
        let index = index(db, item);
        (!index.entries.is_empty()).then(|| Self { db, item, tree: omp_ast::tree(db, item), index, position: 0 })
    }

    pub(crate) fn at(self, position: u32) -> Self {
        Self { position, ..self }
    }

    /// The node of the same item that stands for `id`.
    pub(crate) fn of(self, id: Id) -> Option<Self> {
        Some(self.at(*self.index.positions.get(&id)?))
    }

    /// An expression that lies below this node.
    pub(crate) fn expression(self, id: ExprId) -> Expression<'p> {
        Expression(self.of(Id::Expression(id)).unwrap_or(self), id)
    }

    /// A statement that lies below this node.
    pub(crate) fn statement(self, id: StmtId) -> Statement<'p> {
        Statement(self.of(Id::Statement(id)).unwrap_or(self), id)
    }

    pub(crate) fn symbol_for(self, id: SymbolId) -> Symbol<'p> {
        Symbol { root: self.at(0), id }
    }

    /// The last node, and so the innermost, that holds `token`.
    pub(crate) fn innermost(self, token: u32) -> Self {
        let holders = self.find::<Self>().filter(|node| node.range().contains(token));
        holders.min_by_key(|node| (node.range().indices().len(), u32::MAX - node.position)).unwrap_or(self)
    }

    pub(crate) fn entry(self) -> &'p Entry {
        &self.index.entries[self.position as usize]
    }

    pub(crate) fn id(self) -> Id {
        self.entry().id
    }

    pub(crate) fn range(self) -> TokenRange {
        self.entry().range
    }

    pub(crate) fn origins(self) -> &'p Origins {
        self.item.origins(self.db)
    }

    pub(crate) fn analysis(self) -> &'p Analysis {
        omp_ast::analysis(self.db, self.item)
    }

    /// The text of `range`, with all of each macro invocation that it takes whole.
    pub(crate) fn span_of(self, range: TokenRange) -> Span {
        let origins = self.origins();
        let ends = [range.start, range.end.saturating_sub(1)].into_iter().filter_map(|it| origins.expansion(it));
        ends.filter(|it| range.contains_range(it.tokens)).fold(origins.span(range), |span, it| span.cover(it.call))
    }
}

impl<'p> Kind<'p> for Node<'p> {
    fn from_node(node: Self) -> Option<Self> {
        Some(node)
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        (self.item, self.position) == (other.item, other.position)
    }
}

impl Eq for Node<'_> {}

impl Hash for Node<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.item, self.position).hash(state);
    }
}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.text())
    }
}

/// Defines a typed handle: a node, with what `$read` finds in it.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident($id:ty) = |$node:ident| $read:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $name<'p>(pub(crate) $crate::syntax::Node<'p>, pub(crate) $id);

        impl<'p> $crate::syntax::Kind<'p> for $name<'p> {
            fn from_node($node: $crate::syntax::Node<'p>) -> Option<Self> {
                Some(Self($node, $read))
            }
        }

        impl<'p> std::ops::Deref for $name<'p> {
            type Target = $crate::syntax::Node<'p>;

            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }

        impl<'p> From<$name<'p>> for $crate::syntax::Node<'p> {
            fn from(handle: $name<'p>) -> Self {
                handle.0
            }
        }

        impl std::fmt::Debug for $name<'_> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

pub(super) use handle;
