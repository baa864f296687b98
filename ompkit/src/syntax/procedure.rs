//! Procedures.

use omp_ast::{ProcedureId, ProcedureKind};
use omp_ir::Name;

use super::index::Id;
use super::node::handle;
use super::{Statement, Symbol};
use crate::Span;

handle! {
    /// A function, subroutine or main program; or a module's specification part, or directives at C's file scope.
    Procedure(ProcedureId) = |node| match node.id() {
        Id::Procedure(id) => id,
        _ => return None,
    }
}

impl<'p> Procedure<'p> {
    /// Its name, which is empty if it has none.
    pub fn name(self) -> Name {
        self.symbol().map_or(self.item.name(self.db), Symbol::name)
    }

    /// What it is.
    pub fn kind(self) -> ProcedureKind {
        self.tree[self.1].kind
    }

    /// What its name stands for.
    pub fn symbol(self) -> Option<Symbol<'p>> {
        Some(self.symbol_for(self.tree[self.1].symbol?))
    }

    /// The Fortran module that holds it.
    pub fn module(self) -> Option<Name> {
        self.item.module(self.db)
    }

    /// Its parameters or dummy arguments.
    pub fn parameters(self) -> Vec<Symbol<'p>> {
        self.tree[self.1].parameters.iter().map(|&it| self.symbol_for(it)).collect()
    }

    /// A Fortran function's result variable.
    pub fn result(self) -> Option<Symbol<'p>> {
        Some(self.symbol_for(self.tree[self.1].result?))
    }

    /// Its block. In Fortran that holds the specification part too.
    pub fn body(self) -> Statement<'p> {
        self.statement(self.tree[self.1].body)
    }

    /// Where the text before its body is.
    pub fn header_span(self) -> Span {
        self.span_of(self.tree[self.1].header)
    }
}
