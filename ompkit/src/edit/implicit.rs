//! Declarations that Fortran code needs once it stands in a `block`.
//!
//! gfortran makes an implicitly typed variable local to the `block` that first names it, and takes a function that is
//! declared by its type alone for a variable there.

use omp_ast::{DeclarationKind, Home, StmtKind};
use rustc_hash::FxHashSet;

use crate::Language;
use crate::syntax::{Attributes, Node, Procedure, Statement, Symbol, SymbolKind};

/// Each declaration that `code` needs, with the statement to put it before.
pub(super) fn declarations(code: Node<'_>) -> Vec<(Node<'_>, String)> {
    let mut seen = FxHashSet::default();
    let symbols = code.names().map(|it| it.1).filter(|&it| code.language() == Language::Fortran && seen.insert(it));
    let needed = symbols.filter_map(|symbol| {
        let Home::Item { scope, .. } = symbol.data().home else { return None };
        let text = match symbol.kind() {
            SymbolKind::Function if is_bare(symbol) => format!("external {symbol}"),
            SymbolKind::Variable if symbol.has(Attributes::IMPLICIT) && is_first_named_in(symbol, code) => {
                symbol.ty().declaration(&symbol.name().to_str())?
            }
            _ => return None,
        };
        let owner = symbol.root.find::<Procedure>().find(|it| code.tree[it.1].scope == scope)?;
        Some((first_place(owner)?, text))
    });
    needed.collect()
}

fn is_first_named_in<'p>(variable: Symbol<'p>, code: Node<'p>) -> bool {
    let mut earlier = variable.root.name_tokens().take_while(|it| it.0 < code.range().start);
    !variable.has(Attributes::RESULT) && earlier.all(|it| it.1 != variable)
}

/// Whether only type declarations declare `function`.
fn is_bare(function: Symbol<'_>) -> bool {
    let tree = function.root.tree;
    let mut declaring = tree.statements.values().filter_map(|statement| {
        let StmtKind::Declaration(declaration) = &statement.kind else { return None };
        let spells = |word: &str| tree.tokens_of(statement.range).iter().any(|it| it.text == word);
        spells(&function.name().to_str()).then(|| declaration.kind == DeclarationKind::Entities && !spells("external"))
    });
    !function.has(Attributes::INTRINSIC) && declaring.next() == Some(true) && declaring.all(|is_typing| is_typing)
}

/// The first statement in the procedure's own file that a declaration may come before.
fn first_place(procedure: Procedure<'_>) -> Option<Node<'_>> {
    use DeclarationKind::*;
    let statements = procedure.body().statements();
    let leads = |it: &Statement| matches!(&it.tree[it.1].kind, StmtKind::Declaration(it) if matches!(it.kind, Use | Import | Implicit));
    let start = statements.iter().rposition(leads).map_or(0, |last| last + 1);
    statements[start..].iter().map(|it| it.0).find(|it| it.span().file == procedure.span().file)
}
