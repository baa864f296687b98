//! What an item's parse can see of the file scope, so that a new declaration parses only the items that name it.
//!
//! A parse reads the whole scope through [`Pervasive`], and depends on a [`Seen`] for the names that it may look up.
//! One of the two must compare unequal whenever two scopes could give different trees.

use std::sync::Arc;

use omp_ast::{Subject, Symbol, SymbolKind};
use omp_ir::{Name, Token, TokenKind};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::file_scope::{FileScope, Namespace};

/// The part of a scope that can reach an item which does not name it: types, constants, directives and what they name.
pub(crate) struct Pervasive(pub Arc<FileScope>);

/// The unit's own variables and functions that one item names, and its place among the [`Pervasive`] declarations.
pub(crate) struct Seen {
    /// Only its rank affects the tree.
    pub order: u32,
    rank: usize,
    symbols: Vec<Symbol>,
}

impl Seen {
    pub fn new(scope: &FileScope, order: u32, tokens: &[Token]) -> Self {
        // A built-in function takes its type from the function that it mirrors.
        let mirrored = names(tokens).filter_map(|name| name.as_bytes().strip_prefix(b"__builtin_").map(Name::new));
        let found =
            names(tokens).chain(mirrored).filter_map(|name| scope.own.symbols.get(&(name, Namespace::Ordinary)));
        let mut symbols: Vec<_> = found.filter(|it| it.0 <= order && !is_pervasive(&it.1)).map(|it| &it.1).collect();
        symbols.sort_unstable_by_key(|symbol| symbol.name.index());
        symbols.dedup_by_key(|symbol| symbol.name);
        Self { order, rank: scope.rank(order), symbols: symbols.into_iter().cloned().collect() }
    }
}

impl PartialEq for Seen {
    fn eq(&self, other: &Self) -> bool {
        (self.rank, &self.symbols) == (other.rank, &other.symbols)
    }
}

impl Eq for Seen {}

impl PartialEq for Pervasive {
    fn eq(&self, other: &Self) -> bool {
        let (old, new) = (&*self.0, &*other.0);
        let whole = |it: &FileScope| (it.own.incomplete, it.own.packed);
        (Arc::ptr_eq(&old.prelude, &new.prelude) || old.prelude == new.prelude)
            && (&old.dialect, whole(old), &old.own.prototype_tokens)
                == (&new.dialect, whole(new), &new.own.prototype_tokens)
            && old.ranked() == new.ranked()
    }
}

impl Eq for Pervasive {}

/// The pervasive declarations, with ranks in place of orders.
#[derive(PartialEq, Eq)]
struct Ranked<'a> {
    symbols: FxHashMap<(Name, Namespace), (usize, &'a Symbol)>,
    prototypes: FxHashMap<Name, (usize, omp_ir::TokenRange)>,
    directives: Vec<(Subject, [usize; 2], &'a [Token])>,
    function_directives: FxHashMap<Name, Vec<(usize, &'a [Token])>>,
}

impl FileScope {
    /// A number that compares with the ranks of pervasive declarations as `order` does with their orders.
    fn rank(&self, order: u32) -> usize {
        let orders = self.pervasive_orders.get_or_init(|| {
            let own = &self.own;
            let mut orders: Vec<_> = self.pervasive_symbols().map(|it| it.1.0).collect();
            orders.extend(own.prototypes.values().map(|it| it.order));
            orders.extend(own.directives.iter().flat_map(|it| [it.orders.start, it.orders.end]));
            orders.extend(own.function_directives.values().flatten().map(|it| it.0));
            orders.sort_unstable();
            orders.dedup();
            orders
        });
        orders.binary_search(&order).map_or_else(|before| 2 * before, |at| 2 * at + 1)
    }

    fn ranked(&self) -> Ranked<'_> {
        let own = &self.own;
        let directives = own.directives.iter();
        let functions = own.function_directives.iter();
        Ranked {
            symbols: self.pervasive_symbols().map(|(&key, (order, it))| (key, (self.rank(*order), it))).collect(),
            prototypes: own.prototypes.iter().map(|(&name, it)| (name, (self.rank(it.order), it.tokens))).collect(),
            directives: directives
                .map(|it| (it.subject, [it.orders.start, it.orders.end].map(|at| self.rank(at)), &*it.tokens))
                .collect(),
            function_directives: functions
                .map(|(&name, runs)| (name, runs.iter().map(|it| (self.rank(it.0), &*it.1)).collect()))
                .collect(),
        }
    }

    fn pervasive_symbols(&self) -> impl Iterator<Item = (&(Name, Namespace), &(u32, Symbol))> {
        let runs = [&*self.prelude, &self.own].into_iter().flat_map(|layer| {
            let of_functions = layer.function_directives.values().flatten().map(|it| &it.1);
            layer.directives.iter().map(|it| &it.tokens).chain(of_functions)
        });
        let named: FxHashSet<_> = runs.flat_map(|tokens| names(tokens)).collect();
        self.own.symbols.iter().filter(move |(_, (_, it))| is_pervasive(it) || named.contains(&it.name))
    }
}

fn is_pervasive(symbol: &Symbol) -> bool {
    !matches!(symbol.kind, SymbolKind::Variable | SymbolKind::Function)
}

fn names(tokens: &[Token]) -> impl Iterator<Item = Name> {
    tokens.iter().filter(|token| token.kind == TokenKind::Identifier).map(|token| token.text)
}
