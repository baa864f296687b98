//! The words of directives, and the variables of constructs with their data sharing.

use omp_ast::{Attributes, Sharing};
use omp_ir::{TextRange, TokenRange};

use super::meets;
use super::words::{Word, pragmas, words};
use crate::syntax::{Clause, Directive, Node, Symbol};
use crate::{Project, Span, Unit};

/// One token to colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Highlight {
    /// Its bytes.
    pub range: TextRange,
    /// What it is.
    pub kind: HighlightKind,
}

/// What a [`Highlight`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HighlightKind {
    /// A word of a directive's name.
    Directive,
    /// A clause's name.
    Clause,
    /// A keyword in a clause.
    Modifier,
    /// A variable in a directive or its code, with its attribute there.
    Variable(Sharing),
}

impl Project {
    /// The highlights in `span`, in order and without overlap.
    pub fn highlights(&self, unit: Unit, span: Span) -> Vec<Highlight> {
        let mut highlights = Vec::new();
        for item in self.items_in(unit, span) {
            let (tokens, origins) = (item.tokens(&self.db), item.origins(&self.db));
            let mut add = |token: u32, kind| {
                let place = origins.span(TokenRange::at(token));
                if origins.is_spelled(token) && meets(place, span) {
                    highlights.push(Highlight { range: place.range, kind });
                }
            };
            for (token, word) in pragmas(tokens).flat_map(|pragma| words(tokens, pragma, self.language(unit))) {
                let kind = match word {
                    Word::Directive(_) => HighlightKind::Directive,
                    Word::Clause(_) => HighlightKind::Clause,
                    Word::Modifier(_) => HighlightKind::Modifier,
                };
                add(token, kind);
            }
            let root = pragmas(tokens).next().and_then(|_| Node::root(&self.db, item));
            for (name, symbol) in root.into_iter().flat_map(Node::names) {
                if let Some(sharing) = sharing(name.into(), symbol) {
                    add(name.range().start, HighlightKind::Variable(sharing));
                }
            }
        }
        highlights.sort_by_key(|it| it.range.start());
        highlights.dedup_by(|later, earlier| later.range.start() < earlier.range.end());
        highlights
    }
}

fn sharing<'p>(name: Node<'p>, symbol: Symbol<'p>) -> Option<Sharing> {
    let directive = name.enclosing::<Directive>().filter(|_| symbol.data().is_variable())?;
    // A clause lies below the first leaf, whichever it applies to.
    let in_clause = name.enclosing::<Clause>().and_then(|_| {
        let attributes = directive.leaves().filter_map(|leaf| leaf.variable(symbol)).map(|it| it.sharing);
        attributes.filter(|&it| it != Sharing::Inherited && it != Sharing::Shared).last()
    });
    let is_inner = || name.ancestors().filter_map(Node::cast::<Directive>).any(|it| symbol.is_declared_in(it));
    Some(match in_clause.or_else(|| Some(name.sharing(symbol)?.sharing)) {
        Some(sharing) => sharing,
        None if symbol.has(Attributes::THREADPRIVATE) => Sharing::Threadprivate,
        None if symbol.has(Attributes::STATIC) => Sharing::Shared,
        None if is_inner() => Sharing::Private,
        None => Sharing::Inherited,
    })
}
