//! The seam between a front end and the rest.

use omp_ir::{Diagnostic, Name, Span, TokenRange};

use crate::{Db, ExprId, Item, Layout, Outline, ScopeId, Symbol, SymbolId, Tree, Type, Unit};

/// A front end.
pub trait Host: Send + Sync {
    /// Preprocesses `unit` and cuts it into items, without parsing their bodies. It is a tracked query.
    fn items<'db>(&self, db: &'db dyn Db, unit: Unit) -> &'db Items<'db>;

    /// Parses `item`, always to a tree. It must not read the item's origins or anything else that holds positions.
    fn parse<'db>(&self, db: &'db dyn Db, item: Item<'db>) -> Box<dyn ItemParser + 'db>;

    /// How a Fortran unit's text was read; `None` for C.
    fn layout<'db>(&self, _db: &'db dyn Db, _unit: Unit) -> Option<&'db Layout> {
        None
    }

    /// How a C unit's text was read; `None` for Fortran.
    fn outline<'db>(&self, _db: &'db dyn Db, _unit: Unit) -> Option<&'db Outline> {
        None
    }

    /// What the preprocessor did in a C unit, without the copying that [`Self::outline`] takes; `None` for Fortran.
    fn record<'db>(&self, _db: &'db dyn Db, _unit: Unit) -> Option<&'db crate::record::Record> {
        None
    }

    /// Where `symbol`, which `item` uses and does not declare, is declared, if that source is at hand.
    fn outer_declaration<'db>(&self, _db: &'db dyn Db, _item: Item<'db>, _symbol: &Symbol) -> Option<Span> {
        None
    }
}

/// The items of a unit.
#[derive(Debug, Default, PartialEq, Eq, salsa::SalsaValue)]
pub struct Items<'db> {
    /// In source order, those of included user files among them. System headers yield none.
    pub items: Vec<Item<'db>>,
    /// Faults found outside any item's body.
    pub diagnostics: Vec<Diagnostic<Span>>,
}

/// A parsed item whose scopes are still open to the bridge, for the operands of its directives.
///
/// A range names tokens of [`Tree::tokens`]. Faults go to [`Tree::diagnostics`], and yield an error node or type.
pub trait ItemParser {
    /// The tree so far.
    fn tree(&mut self) -> &mut Tree;

    /// Parses, resolves and types an operand. Beyond the host's own expressions it reads array sections, array
    /// shaping and, in Fortran, `/name/` as the name of a common block.
    fn expression(&mut self, range: TokenRange, place: Place) -> ExprId;

    /// Parses a reduction's combiner or initializer, or an inductor: an expression, an assignment or a call, and in
    /// C also `omp_priv = initializer`.
    fn stylized_expression(&mut self, range: TokenRange, place: Place) -> ExprId;

    /// Parses a type name. `None` gives the default integer type, which an untyped iterator has.
    fn type_name(&mut self, range: Option<TokenRange>, place: Place) -> Type;

    /// Opens a scope inside `place` for the names that a directive brings in.
    fn open_scope(&mut self, place: Place) -> Place;

    /// Declares an iterator, `omp_in` or the like in a scope from [`Self::open_scope`].
    fn declare(&mut self, place: Place, name: Name, ty: Type) -> SymbolId;

    /// The directives of one kind that stand outside this item and are in effect in it, innermost last.
    ///
    /// Their tokens are appended to [`Tree::tokens`], once, and their places resolve names where they stand.
    fn outer_pragmas(&mut self, subject: Subject) -> Vec<Pragma>;

    /// The finished tree.
    fn finish(self: Box<Self>) -> Tree;
}

/// A point at which names can be looked up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    /// The innermost scope.
    pub scope: ScopeId,
    /// The token at the point. C sees only what is declared before it.
    pub token: u32,
}

/// A directive in the common pragma form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pragma {
    /// From its `PragmaStart` token to its `PragmaEnd`, both included.
    pub range: TokenRange,
    /// Where its operands are resolved.
    pub place: Place,
}

/// What an outer directive is about.
///
/// `threadprivate`, `groupprivate` and `declare target` need no look-up: front ends turn them into
/// [`Attributes`](crate::Attributes) of the symbols that they name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    /// `declare reduction`.
    Reductions,
    /// `declare induction`.
    Inductions,
    /// `declare mapper`.
    Mappers,
    /// `requires` and `assumes`.
    Requirements,
    /// `declare variant` and `declare simd` on this function.
    Function(SymbolId),
}
