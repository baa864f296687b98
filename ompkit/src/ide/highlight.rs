//! The words of directives, and the variables of constructs with their data sharing.

use omp_ast::{Attributes, Db, Item, Sharing};
use omp_ir::{TextRange, TokenRange};

use super::words::{Word, pragmas, words};
use super::{meets, root_with_directives};
use crate::syntax::{Clause, Directive, Expression, Node, Symbol};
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
            let origins = item.origins(&self.db);
            for &(token, kind) in of_item(&self.db, item) {
                let place = origins.span(TokenRange::at(token));
                if origins.is_spelled(token) && meets(place, span) {
                    highlights.push(Highlight { range: place.range, kind });
                }
            }
        }
        highlights.sort_by_key(|it| it.range.start());
        highlights.dedup_by(|later, earlier| later.range.start() < earlier.range.end());
        highlights
    }
}

#[salsa::tracked(returns(deref))]
fn of_item<'db>(db: &'db dyn Db, item: Item<'db>) -> Vec<(u32, HighlightKind)> {
    let (tokens, language) = (item.tokens(db), item.unit(db).language(db));
    let words = pragmas(tokens).flat_map(|pragma| words(tokens, pragma, language)).map(|(token, word)| match word {
        Word::Directive(_) => (token, HighlightKind::Directive),
        Word::Clause(_) => (token, HighlightKind::Clause),
        Word::Modifier(_) => (token, HighlightKind::Modifier),
    });
    let names = root_with_directives(db, item).into_iter().flat_map(Node::names);
    let variable = |(name, symbol): (Expression<'db>, _)| {
        Some((name.range().start, HighlightKind::Variable(sharing(name.into(), symbol)?)))
    };
    words.chain(names.filter_map(variable)).collect()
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
