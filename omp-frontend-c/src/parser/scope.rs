//! Scopes and the look-up of names (C23 6.2.1).

use std::sync::Arc;

use omp_ast::types::c::{Alias, Extent, Kind, Tagged, Type};
use omp_ast::{Attributes, Home, Scope, ScopeId, Symbol, SymbolId, SymbolKind, Tree};
use omp_ir::{Name, TokenKind, TokenRange};

use super::Parser;
use crate::codes;
use crate::dialect::Basic;
use crate::file_scope::Namespace;
use crate::semantics::conversion::{array_of, c_type, composite, neutral, pointer_to, qualified, unknown};

/// Gives an empty tree the scope that stands for the file.
pub(super) fn add_root(tree: &mut Tree) -> ScopeId {
    let range = TokenRange::new(0, tree.tokens.len() as u32);
    tree.scopes.alloc(Scope { parent: None, procedure: None, range, symbols: Vec::new() })
}

/// The scope that stands for the file.
pub(crate) const ROOT: ScopeId = ScopeId::from_raw(la_arena::RawIdx::from_u32(0));

#[inline]
fn key(scope: ScopeId, name: Name, namespace: Namespace) -> u64 {
    (index_of(scope) as u64) << 33 | (namespace as u64) << 32 | name.index() as u64
}

#[inline]
fn index_of(scope: ScopeId) -> usize {
    scope.into_raw().into_u32() as usize
}

#[inline]
fn filter_bit(name: Name) -> u64 {
    1 << (name.index() % 64)
}

impl Parser<'_> {
    pub fn at_file_scope(&self) -> bool {
        self.scope == ROOT
    }

    /// Opens a scope that starts at the cursor.
    pub fn push_scope(&mut self) -> ScopeId {
        let range = self.since(self.position);
        let scope = Scope { parent: Some(self.scope), procedure: self.procedure, range, symbols: Vec::new() };
        self.scope = self.tree.scopes.alloc(scope);
        self.scope
    }

    /// Closes the current scope at the cursor.
    pub(super) fn pop_scope(&mut self) {
        let scope = &mut self.tree.scopes[self.scope];
        scope.range.end = self.position.max(scope.range.start);
        self.scope = scope.parent.unwrap_or(ROOT);
    }

    /// What `name` stands for at the cursor. A name of the file scope is copied into the tree on first use.
    pub(super) fn lookup(&mut self, name: Name, namespace: Namespace) -> Option<SymbolId> {
        let (mut id, horizon) = (self.scope, self.horizon.max(self.position));
        while let Some(parent) = self.tree.scopes[id].parent {
            if self.name_filters.get(index_of(id)).is_some_and(|filter| filter & filter_bit(name) != 0)
                && let Some(&symbol) = self.names.get(&key(id, name, namespace))
                && !matches!(self.tree[symbol].home, Home::Item { token, .. } if token > horizon)
            {
                return Some(symbol);
            }
            id = parent;
        }
        self.lookup_in(ROOT, name, namespace)
    }

    /// What the name at the cursor stands for.
    #[inline]
    pub(super) fn lookup_current(&mut self) -> Option<SymbolId> {
        match self.peeked {
            Some((token, symbol)) if token == self.position => Some(symbol),
            _ => self.lookup(self.token.text, Namespace::Ordinary),
        }
    }

    /// What `scope` itself declares as `name`.
    pub(super) fn lookup_in(&mut self, scope: ScopeId, name: Name, namespace: Namespace) -> Option<SymbolId> {
        match self.names.get(&key(scope, name, namespace)) {
            None if scope == ROOT => self.import(name, namespace),
            found => found.copied(),
        }
    }

    fn import(&mut self, name: Name, namespace: Namespace) -> Option<SymbolId> {
        let mut symbol = match self.file.get(name, namespace) {
            Some((_, symbol)) => symbol.clone(),
            None if namespace == Namespace::Ordinary => self.builtin_type(name)?,
            None => return None,
        };
        if let (omp_ast::Type::C(ty), Namespace::Ordinary) = (&mut symbol.ty, namespace) {
            self.complete(ty);
        }
        Some(self.add_symbol(ROOT, symbol))
    }

    /// The typedef names that compilers declare themselves.
    fn builtin_type(&self, name: Name) -> Option<Symbol> {
        let target = match name.as_bytes().strip_prefix(b"__")? {
            b"int128_t" => self.dialect.ty(Basic::Int128),
            b"uint128_t" => self.dialect.ty(Basic::UnsignedInt128),
            b"builtin_ms_va_list" => pointer_to(self.dialect.ty(Basic::Char)),
            // An array or a structure, depending on the target.
            b"builtin_va_list" | b"builtin_sysv_va_list" => unknown(),
            _ => return None,
        };
        let ty = neutral(Kind::Alias(Arc::new(Alias::new(name, None, target))).into());
        Some(Symbol { attributes: Attributes::SYSTEM, ..Symbol::new(name, SymbolKind::Type, ty, Home::File) })
    }

    fn add_symbol(&mut self, scope: ScopeId, symbol: Symbol) -> SymbolId {
        let (name, namespace) = (symbol.name, Namespace::of(symbol.kind));
        let id = self.tree.symbols.alloc(symbol);
        self.tree.scopes[scope].symbols.push(id);
        if name != Name::EMPTY {
            self.names.insert(key(scope, name, namespace), id);
            self.name_filters.resize(self.name_filters.len().max(index_of(scope) + 1), 0);
            self.name_filters[index_of(scope)] |= filter_bit(name);
        }
        id
    }

    /// Declares `name`, spelled at `token`, in the current scope, or adds to an earlier declaration of it there.
    pub fn declare(&mut self, name: Name, token: u32, kind: SymbolKind, ty: Type, attributes: Attributes) -> SymbolId {
        let earlier = self.lookup_in(self.scope, name, Namespace::of(kind));
        if let Some(id) = earlier.filter(|&id| self.tree[id].kind == kind) {
            let symbol = &mut self.tree.symbols[id];
            symbol.ty = neutral(composite(c_type(&symbol.ty), ty));
            let only_external = symbol.has(Attributes::EXTERN) && attributes.contains(Attributes::EXTERN);
            symbol.attributes |= attributes;
            symbol.attributes.set(Attributes::EXTERN, only_external);
            return id;
        }
        let home = if self.at_file_scope() { Home::File } else { Home::Item { scope: self.scope, token } };
        let mut symbol = Symbol { attributes, ..Symbol::new(name, kind, neutral(ty), home) };
        let has_linkage = kind == SymbolKind::Function || attributes.contains(Attributes::EXTERN);
        if has_linkage && let Some((_, outer)) = self.file.get(name, Namespace::Ordinary).filter(|it| it.1.kind == kind)
        {
            symbol.attributes |= outer.attributes - Attributes::INITIALIZED;
            symbol.ty = neutral(composite(c_type(&outer.ty), c_type(&symbol.ty).clone()));
        }
        self.add_symbol(self.scope, symbol)
    }

    /// Gives an undeclared name a symbol at file scope, so that it is reported at most once.
    pub(super) fn assume(&mut self, name: Name, kind: SymbolKind, ty: Type, attributes: Attributes) -> SymbolId {
        self.add_symbol(ROOT, Symbol { attributes, ..Symbol::new(name, kind, neutral(ty), Home::File) })
    }

    /// The symbol for the name at the cursor, which has no declaration; it was used as `what`.
    #[cold]
    pub(super) fn undeclared(&mut self, what: &str) -> SymbolId {
        let name = self.token.text;
        // Compilers declare names of their own, all with two underscores.
        if !self.file.top.incomplete && !self.muted && !name.as_bytes().starts_with(b"__") {
            self.report(&codes::UNDECLARED, TokenRange::at(self.position), format!("{what} `{name}`"));
        }
        self.assume(name, SymbolKind::Unknown, unknown(), Attributes::empty())
    }

    /// What the identifier at `index` stands for; [`SymbolKind::Unknown`] if it is undeclared.
    pub(super) fn meaning_at(&mut self, index: u32) -> Option<SymbolKind> {
        let symbol = self.lookup(self.name_at(index)?, Namespace::Ordinary);
        self.peeked = symbol.map(|symbol| (index, symbol));
        Some(symbol.map_or(SymbolKind::Unknown, |symbol| self.tree[symbol].kind))
    }

    /// Whether a type name starts at `index`, where an expression could start too.
    pub(super) fn starts_type_name(&mut self, index: u32) -> bool {
        if let Some(keyword) = self.keyword_at(index) {
            return keyword.is_specifier();
        }
        match self.meaning_at(index) {
            Some(SymbolKind::Type) => true,
            Some(SymbolKind::Unknown) => self.is_unknown_type_name(index),
            _ => false,
        }
    }

    /// Whether what follows the undeclared name at `index` could not follow it in an expression in parentheses.
    fn is_unknown_type_name(&self, index: u32) -> bool {
        use TokenKind::*;
        let after = (index + 1..self.end).find(|&it| self.kind_at(it) != Star).unwrap_or(self.end);
        match self.kind_at(after) {
            Identifier => self.keyword_at(after).is_some_and(|keyword| keyword.is_specifier()),
            RightParen | Comma | Colon if after > index + 1 => true,
            RightParen => {
                matches!(self.kind_at(after + 1), Identifier | Number | String | Character | Tilde | Bang | LeftBrace)
            }
            _ => false,
        }
    }

    /// The definition of `tagged`, if it has one by now.
    pub(super) fn definition<'s>(&'s self, tagged: &'s Arc<Tagged>) -> &'s Arc<Tagged> {
        let symbol = match (tagged.local, tagged.tag) {
            _ if tagged.members.is_some() => None,
            (Some(local), _) => Some(&self.tree[local]),
            (None, Some(tag)) => match self.names.get(&key(ROOT, tag, Namespace::Tag)) {
                Some(&symbol) => Some(&self.tree[symbol]),
                None => self.file.get(tag, Namespace::Tag).map(|(_, symbol)| symbol),
            },
            (None, None) => None,
        };
        match symbol.map(|symbol| &c_type(&symbol.ty).kind) {
            Some(Kind::Tagged(definition)) => definition,
            _ => tagged,
        }
    }

    /// Brings in the definition of a structure that was incomplete when `ty` was formed.
    #[inline]
    pub(super) fn complete(&self, ty: &mut Type) {
        if matches!(ty.kind, Kind::Tagged(_) | Kind::Alias(_) | Kind::Array(_))
            && let Some(completed) = self.completed(ty)
        {
            *ty = completed;
        }
    }

    fn completed(&self, ty: &Type) -> Option<Type> {
        let completed = match &ty.kind {
            Kind::Tagged(tagged) if tagged.members.is_none() => {
                Kind::Tagged(Some(self.definition(tagged)).filter(|it| it.members.is_some())?.clone()).into()
            }
            Kind::Alias(alias) => {
                let renewed = Alias::new(alias.name, alias.local, self.completed(&alias.target)?);
                Kind::Alias(Arc::new(renewed.aligned(alias.align))).into()
            }
            Kind::Array(array) if array.1 == Extent::Missing => array_of(self.completed(&array.0)?, array.1),
            _ => return None,
        };
        Some(qualified(completed, ty.qualifiers))
    }
}
