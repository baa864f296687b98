//! What a unit declares outside its functions, without positions.
//!
//! External declarations are numbered in source order. That *order* decides what an item can see, and does not change
//! when a function body or a comment does.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use omp_ast::{Subject, Symbol, SymbolKind};
use omp_ir::{Name, Token, TokenRange};
use rustc_hash::FxHashMap;

use crate::dialect::Dialect;

/// The file scope of a unit: the prelude's layer, which units share, under the unit's own.
#[derive(Debug)]
pub(crate) struct FileScope {
    pub dialect: Arc<Dialect>,
    pub prelude: Arc<Layer>,
    pub own: Layer,
    /// See [`crate::seen::Pervasive`].
    pub pervasive_orders: OnceLock<Vec<u32>>,
}

impl PartialEq for FileScope {
    fn eq(&self, other: &Self) -> bool {
        (&self.dialect, &self.prelude, &self.own) == (&other.dialect, &other.prelude, &other.own)
    }
}

impl Eq for FileScope {}

impl FileScope {
    /// What the external declaration numbered `order` can see.
    pub fn view(&self, order: u32) -> View<'_> {
        View { dialect: &self.dialect, below: Some(&self.prelude), top: Cow::Borrowed(&self.own), order }
    }
}

/// The name spaces that scopes have. Members and labels need no table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Namespace {
    Ordinary,
    Tag,
}

impl Namespace {
    pub fn of(kind: SymbolKind) -> Self {
        if kind == SymbolKind::Tag { Self::Tag } else { Self::Ordinary }
    }
}

/// The declarations of one run of tokens.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Layer {
    /// Each symbol, as all its declarations make it, with the order of the first.
    pub symbols: FxHashMap<(Name, Namespace), (u32, Symbol)>,
    /// The functions of system headers, of which a program uses few.
    pub prototypes: FxHashMap<Name, Prototype>,
    /// The tokens of `prototypes`.
    pub prototype_tokens: Vec<Token>,
    /// The directives that hold for the items after them.
    pub directives: Vec<OuterDirective>,
    /// By function, the order and tokens of each declaration that follows `declare simd` or `declare variant`
    /// directives, those included.
    pub function_directives: FxHashMap<Name, Vec<(u32, Vec<Token>)>>,
    /// Whether more names may be declared, by a header that is missing or by text that could not be parsed.
    pub incomplete: bool,
    /// Whether `#pragma pack` may change the layout of structures.
    pub packed: bool,
    /// How many external declarations it and the layer below it hold.
    pub count: u32,
}

/// A function's declaration that is parsed when it is first used.
#[derive(Clone, Debug)]
pub(crate) struct Prototype {
    pub order: u32,
    pub tokens: TokenRange,
    pub parsed: OnceLock<Option<Box<Symbol>>>,
}

impl PartialEq for Prototype {
    fn eq(&self, other: &Self) -> bool {
        (self.order, self.tokens) == (other.order, other.tokens)
    }
}

impl Eq for Prototype {}

/// A directive at file scope that affects later items.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct OuterDirective {
    pub subject: Subject,
    /// The external declarations in which it is in effect.
    pub orders: Range<u32>,
    /// From `PragmaStart` to `PragmaEnd`.
    pub tokens: Vec<Token>,
}

/// The file scope as one external declaration sees it. While a layer is being scanned, the view owns it.
pub(crate) struct View<'a> {
    pub dialect: &'a Dialect,
    pub below: Option<&'a Layer>,
    pub top: Cow<'a, Layer>,
    pub order: u32,
}

impl View<'_> {
    /// The layers, lowest first.
    pub fn layers(&self) -> impl DoubleEndedIterator<Item = &Layer> {
        self.below.into_iter().chain([&*self.top])
    }

    /// The symbol that `name` stands for, and the order of its first declaration.
    pub fn get(&self, name: Name, namespace: Namespace) -> Option<(u32, &Symbol)> {
        let found = self.find(&self.top, self.below, name, namespace);
        found.or_else(|| self.find(self.below?, None, name, namespace))
    }

    fn find<'s>(
        &'s self,
        layer: &'s Layer,
        below: Option<&'s Layer>,
        name: Name,
        namespace: Namespace,
    ) -> Option<(u32, &'s Symbol)> {
        if let Some((order, symbol)) = layer.symbols.get(&(name, namespace)) {
            return (*order <= self.order).then_some((*order, symbol));
        }
        let prototype = layer.prototypes.get(&name);
        let prototype = prototype.filter(|it| namespace == Namespace::Ordinary && it.order <= self.order)?;
        let symbol = prototype.parsed.get_or_init(|| {
            // It sees no layer above its own, so that units can share the result, and does not see itself.
            let view = View { dialect: self.dialect, below, top: Cow::Borrowed(layer), order: prototype.order - 1 };
            crate::scan::parse_prototype(view, &layer.prototype_tokens[prototype.tokens.indices()]).map(Box::new)
        });
        Some((prototype.order, symbol.as_deref()?))
    }

    /// Whether `name` is an ordinary identifier. Unlike [`Self::get`] it parses nothing.
    pub fn declares(&self, name: Name) -> bool {
        self.layers()
            .any(|it| it.prototypes.contains_key(&name) || it.symbols.contains_key(&(name, Namespace::Ordinary)))
    }

    /// Adds or replaces a symbol.
    pub fn insert(&mut self, symbol: Symbol) {
        let key = (symbol.name, Namespace::of(symbol.kind));
        let order = self.get(key.0, key.1).map_or(self.order, |(order, _)| order);
        self.top.to_mut().symbols.insert(key, (order, symbol));
    }
}
