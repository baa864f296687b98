//! Which symbol each token of an item names.

use std::collections::BTreeMap;

use omp_ast::{Access, Db, DeclarationKind, ExprKind, Home, Item, StmtKind, SymbolId, SymbolKind, Tree};
use omp_ir::{Language, Name, TokenKind, TokenRange};

use super::{Node, Symbol};

/// By token: the symbol, and what happens to it unless the token only declares it.
type Named = BTreeMap<u32, (SymbolId, Option<Access>)>;

#[salsa::tracked(returns(ref))]
pub(super) fn named<'db>(db: &'db dyn Db, item: Item<'db>) -> Named {
    let (tree, mut named) = (omp_ast::tree(db, item), Named::new());
    for (id, expression) in tree.expressions.iter() {
        if let ExprKind::Name(symbol) = tree[id].kind {
            named.extend(
                spelled(tree, expression.range, tree[symbol].name).map(|it| (it, (symbol, Some(Access::Inquire)))),
            );
        }
    }
    named.extend(tree.type_references.iter().map(|&(token, symbol)| (token, (symbol, Some(Access::Inquire)))));
    let references = omp_ast::analysis(db, item).references.iter();
    let references = references
        .filter(|it| tree.tokens.get(it.token as usize).is_some_and(|token| token.text == tree[it.symbol].name));
    named.extend(references.map(|it| (it.token, (it.symbol, Some(it.access)))));
    for (range, symbol) in declarations(tree) {
        for token in spelled(tree, range, tree[symbol].name).take(1) {
            named.entry(token).or_insert((symbol, None));
        }
    }
    if tree.language == Language::Fortran {
        for (token, name) in listed(tree).map(|it| (it, tree.tokens[it as usize].text)) {
            if !named.contains_key(&token) {
                named.extend(look_up(tree, token, name).map(|symbol| (token, (symbol, None))));
            }
        }
    }
    named.split_off(&(item.tokens(db).len() as u32));
    named
}

fn spelled(tree: &Tree, range: TokenRange, name: Name) -> impl Iterator<Item = u32> {
    (range.start..).zip(tree.tokens_of(range)).filter(move |it| it.1.text == name).map(|it| it.0)
}

/// Each symbol with tokens among which it is declared.
fn declarations(tree: &Tree) -> impl Iterator<Item = (TokenRange, SymbolId)> {
    let declaring = tree.symbols.iter().filter_map(|(id, it)| match it.home {
        Home::Item { token, .. } => Some((TokenRange::at(token), id)),
        _ => None,
    });
    let entities = tree.statements.values().flat_map(|it| match &it.kind {
        StmtKind::Declaration(declaration) => &declaration.entities[..],
        _ => &[],
    });
    let headers = tree.procedures.values().flat_map(|it| {
        let symbols = it.symbol.iter().chain(&it.parameters).chain(&it.result);
        symbols.map(|&symbol| (it.header, symbol))
    });
    // The name on an `end` statement is the procedure's, not its result's.
    let ends = tree.procedures.values().filter(|_| tree.language == Language::Fortran);
    let ends = ends.filter_map(|it| Some((TokenRange::at(it.range.end.checked_sub(2)?), it.symbol?)));
    headers.chain(ends).chain(declaring).chain(entities.map(|it| (it.range, it.symbol)))
}

/// The names in Fortran's statements that only list names, such as `public`, `namelist` and `import`.
fn listed(tree: &Tree) -> impl Iterator<Item = u32> {
    use DeclarationKind::*;
    let lists = tree.statements.values().filter(|it| {
        matches!(&it.kind, StmtKind::Declaration(it) if matches!(it.kind, Import | Parameter | Attribute | Common | Equivalence | Data | Namelist))
    });
    let procedures =
        (1..).zip(tree.tokens.windows(2)).filter(|it| it.1[0].text == "module" && it.1[1].text == "procedure");
    let procedures = procedures.map(|it| TokenRange::new(it.0, tree.tokens.len() as u32));
    let ends = (1..).zip(tree.tokens.windows(2)).filter(|(_, pair)| {
        let is_among = |token: &omp_ir::Token, words: [&str; 2]| words.iter().any(|&word| token.text == word);
        pair[0].text == "end" && is_among(&pair[1], ["type", "interface"])
            || is_among(&pair[1], ["endtype", "endinterface"])
    });
    let ends = ends.map(|it| TokenRange::new(it.0, tree.tokens.len() as u32));
    lists.map(|it| it.range).chain(procedures).chain(ends).flat_map(|range| {
        let tokens = (range.start..).zip(tree.tokens_of(range)).take_while(|it| it.1.kind != TokenKind::StatementEnd);
        let first = tokens.clone().find(|it| it.1.kind == TokenKind::ColonColon).map_or(range.start, |it| it.0);
        tokens.filter(move |it| it.0 > first && it.1.kind == TokenKind::Identifier).map(|it| it.0)
    })
}

/// The symbol that the innermost scope around `token` has for `name`.
fn look_up(tree: &Tree, token: u32, name: Name) -> Option<SymbolId> {
    let is_block = tree.tokens.get(token as usize + 1).is_some_and(|it| it.kind == TokenKind::Slash)
        && tree.tokens[token as usize - 1].kind == TokenKind::Slash;
    let candidates =
        tree.symbols.iter().filter(|it| it.1.name == name && (is_block || it.1.kind != SymbolKind::CommonBlock));
    let reach = candidates.filter_map(|(id, it)| match it.home {
        Home::Item { scope, .. } | Home::Module { scope: Some(scope), .. } => tree[scope]
            .range
            .contains(token)
            .then_some((it.kind != SymbolKind::CommonBlock, tree[scope].range.indices().len(), id)),
        _ => Some((true, usize::MAX, id)),
    });
    reach.min().map(|it| it.2)
}

impl<'p> Node<'p> {
    /// Each of its tokens that names a symbol, in a use or in a declaration.
    pub(crate) fn name_tokens(self) -> impl Iterator<Item = (u32, Symbol<'p>)> {
        let range = self.range();
        let named = named(self.db, self.item).range(range.start..range.end.max(range.start));
        named.map(move |(&token, &(symbol, _))| (token, self.symbol_for(symbol)))
    }
}
