//! Scopes, and the search for a name through local declarations, `use` statements, hosts and the implicit rules.

use std::sync::Arc;

use omp_ast::types::fortran::{self, Base};
use omp_ast::{Attributes, Home, Scope, ScopeId, Symbol, SymbolId, SymbolKind, Type, TypeClass};
use omp_ir::{Diagnostic, Name, TokenRange};
use rustc_hash::FxHashMap;

use super::{Parser, Purpose};
use crate::codes::UNDECLARED;
use crate::module::{Callable, Entity, Found, Implicit, Module, Request, Uses, common_key, find_module};

/// What the parser knows about a scope beyond the tree.
#[derive(Default)]
pub(super) struct Names {
    /// What has been declared in it or imported into it.
    pub symbols: FxHashMap<Name, SymbolId>,
    /// The external and intrinsic procedures that it calls without declaring them.
    pub undeclared: FxHashMap<Name, SymbolId>,
    pub uses: Option<Box<Uses>>,
    /// The rules of a procedure, module or interface body, which is where implicitly typed names belong.
    pub implicit: Option<Implicit>,
    /// Whether all its variables are saved.
    pub saves: bool,
    /// Whether it includes a file that is missing.
    pub lacks_include: bool,
}

/// The result of seeking a name in the item.
pub(super) enum Lookup {
    Symbol(SymbolId),
    /// Not found, but this scope uses this module, or includes this file, which could not be read.
    Perhaps(ScopeId, Name),
    No,
}

impl Parser<'_> {
    pub(super) fn open_outermost_scope(&mut self) {
        let range = TokenRange::new(0, self.tree.tokens.len() as u32);
        self.scope = self.tree.scopes.alloc(Scope { parent: None, procedure: None, range, symbols: Vec::new() });
        self.scopes.push(Names { implicit: Some(self.default_rules()), ..Names::default() });
    }

    /// Puts the item inside a module. `Err` holds the name of one that could not be read, if there is one at all.
    pub(super) fn enter_module(&mut self, module: Result<Arc<Module>, Option<Name>>) {
        match module {
            Ok(module) => {
                self.scopes[0].implicit = Some(module.implicit.clone());
                self.see_directives(&module);
                self.host = Some(module);
            }
            Err(Some(name)) => self.scopes[0].uses.get_or_insert_default().add_whole(&Err(name)),
            Err(None) => {}
        }
    }

    pub(super) fn default_rules(&self) -> Implicit {
        let class = |letter| if (8..14).contains(&letter) { TypeClass::Integer } else { TypeClass::Real };
        Arc::new(std::array::from_fn(|it| (!self.config.implicit_none).then(|| self.default_base(class(it)))))
    }

    pub(super) fn outermost(&self) -> ScopeId {
        ScopeId::from_raw(0.into())
    }

    pub(super) fn names(&mut self, scope: ScopeId) -> &mut Names {
        &mut self.scopes[index(scope)]
    }

    /// Opens a scope inside the current one, from the token `start` on.
    pub(super) fn push_scope(&mut self, start: u32) -> ScopeId {
        let (parent, range) = (Some(self.scope), TokenRange::new(start, start));
        self.scope = self.tree.scopes.alloc(Scope { parent, procedure: self.procedure, range, symbols: Vec::new() });
        self.scopes.push(Names::default());
        self.scope
    }

    /// Closes the current scope before the token `end`.
    pub(super) fn pop_scope(&mut self, end: u32) {
        let scope = &mut self.tree.scopes[self.scope];
        scope.range.end = end.max(scope.range.start);
        self.scope = scope.parent.unwrap_or(self.scope);
    }

    /// The innermost procedure, module or interface body, and its implicit rules.
    pub(super) fn scoping_unit(&self) -> (ScopeId, Option<&Implicit>) {
        let mut scopes = std::iter::successors(Some(self.scope), |&scope| self.tree[scope].parent);
        let found = scopes.find_map(|scope| Some((scope, Some(self.scopes[index(scope)].implicit.as_ref()?))));
        found.unwrap_or((self.scope, None))
    }

    /// The type that the implicit rules give to `name`.
    pub(super) fn implicit_base(&self, name: Name) -> Option<Base> {
        self.scoping_unit().1?.get(usize::from(name.as_bytes().first()?.wrapping_sub(b'a')))?.clone()
    }

    pub(super) fn lookup(&mut self, name: Name) -> Lookup {
        let (mut next, mut result) = (Some(self.scope), Lookup::No);
        while let Some(scope) = next {
            let names = &self.scopes[index(scope)];
            if let Some(&symbol) = names.symbols.get(&name) {
                return Lookup::Symbol(symbol);
            }
            next = self.tree[scope].parent;
            let used = names.uses.as_ref().map_or(Found::No, |uses| uses.find(name));
            let found = match (next, self.own_procedures.get(&name), &self.host) {
                (None, Some(procedure), _) => Found::Entity(procedure.clone()),
                (None, None, Some(host)) if used == Found::No => host.find(name),
                _ => used,
            };
            match found {
                Found::Entity(entity) => {
                    let symbol = self.import(&entity, name, scope);
                    self.names(scope).symbols.insert(name, symbol);
                    return Lookup::Symbol(symbol);
                }
                Found::Perhaps(module) if matches!(result, Lookup::No) => result = Lookup::Perhaps(scope, module),
                _ => {}
            }
        }
        result
    }

    pub(super) fn find(&mut self, name: Name) -> Option<SymbolId> {
        if let Lookup::Symbol(symbol) = self.lookup(name) { Some(symbol) } else { None }
    }

    /// What `name` stands for as a data object, declaring it implicitly if need be.
    pub(super) fn resolve(&mut self, name: Name, token: u32) -> Option<SymbolId> {
        let symbol = match self.lookup(name) {
            Lookup::Symbol(symbol) => symbol,
            Lookup::Perhaps(scope, module) => self.unknown(name, scope, module),
            Lookup::No if self.in_directive && self.implicit_base(name).is_none() => {
                return self.undeclared(name, token);
            }
            Lookup::No => {
                let scope = self.scoping_unit().0;
                let symbol = self.declare_variable(scope, name, self.tree[scope].range.start);
                // Under `implicit none` the host compiler refuses it, unless a declaration is still to come.
                if !self.tree[symbol].has(Attributes::IMPLICIT) {
                    self.tree.symbols[symbol].kind = SymbolKind::Unknown;
                }
                symbol
            }
        };
        let Symbol { kind, home, .. } = self.tree[symbol];
        if self.in_directive && kind == SymbolKind::Unknown && matches!(home, Home::Item { .. }) {
            return self.undeclared(name, token);
        }
        Some(symbol)
    }

    fn undeclared(&mut self, name: Name, token: u32) -> Option<SymbolId> {
        let message = format!("`{name}` is not declared");
        self.tree.diagnostics.push(Diagnostic::new(&UNDECLARED, TokenRange::at(token), message));
        None
    }

    /// A name that `module`, which could not be read, may declare.
    pub(super) fn unknown(&mut self, name: Name, scope: ScopeId, module: Name) -> SymbolId {
        self.import(&Entity::new(module, name, SymbolKind::Unknown), name, scope)
    }

    /// Whether its scope includes a missing file, which unlike a module can add to local declarations.
    pub(super) fn may_be_shaped_elsewhere(&self, symbol: &Symbol) -> bool {
        matches!(symbol.home, Home::Item { scope, .. } if self.scopes[index(scope)].lacks_include)
    }

    /// The common block `name`, if it is in sight.
    pub(super) fn common_block(&mut self, name: Name) -> Option<SymbolId> {
        match self.lookup(common_key(name)) {
            Lookup::Symbol(block) => Some(block),
            Lookup::Perhaps(scope, module) => Some(self.unknown(name, scope, module)),
            Lookup::No => None,
        }
    }

    /// Adds a symbol to `scope`, under `key`.
    pub(super) fn bind(&mut self, scope: ScopeId, key: Name, symbol: Symbol) -> SymbolId {
        let symbol = self.tree.symbols.alloc(symbol);
        self.tree.scopes[scope].symbols.push(symbol);
        self.names(scope).symbols.insert(key, symbol);
        symbol
    }

    /// Declares `name` in the current scope.
    pub(super) fn declare_here(&mut self, name: Name, token: u32, kind: SymbolKind, ty: Type) -> SymbolId {
        self.bind(self.scope, name, Symbol::new(name, kind, ty, Home::Item { scope: self.scope, token }))
    }

    fn declare_variable(&mut self, scope: ScopeId, name: Name, token: u32) -> SymbolId {
        let base = self.implicit_base(name);
        let mut symbol = Symbol::new(name, SymbolKind::Variable, Type::Unknown, Home::Item { scope, token });
        symbol.attributes.set(Attributes::IMPLICIT, base.is_some());
        symbol.attributes.set(Attributes::STATIC, self.scopes[index(scope)].saves);
        symbol.ty = base.map_or(Type::Unknown, |base| Type::Fortran(base.into()));
        self.bind(scope, name, symbol)
    }

    /// The symbol that the current scope itself declares as `name`, if it does.
    pub(super) fn declared_here(&self, name: Name) -> Option<SymbolId> {
        let symbol = *self.scopes[index(self.scope)].symbols.get(&name)?;
        matches!(self.tree[symbol].home, Home::Item { .. }).then_some(symbol)
    }

    /// The current scope's own symbol for a name that a specification statement mentions.
    pub(super) fn local(&mut self, name: Name, token: u32) -> SymbolId {
        let Some(id) = self.declared_here(name) else { return self.declare_variable(self.scope, name, token) };
        let (symbol, start) = (&mut self.tree.symbols[id], self.tree.scopes[self.scope].range.start);
        if symbol.kind == SymbolKind::Unknown {
            symbol.kind = SymbolKind::Variable;
        }
        if symbol.home == (Home::Item { scope: self.scope, token: start }) {
            symbol.home = Home::Item { scope: self.scope, token };
        }
        id
    }

    /// Changes the type of a symbol, which until now may have had none.
    pub(super) fn retype(&mut self, symbol: SymbolId, change: impl FnOnce(&mut fortran::Type)) {
        let ty = &mut self.tree.symbols[symbol].ty;
        if !matches!(ty, Type::Fortran(_)) {
            *ty = Type::Fortran(Base::Unknown.into());
        }
        if let Type::Fortran(ty) = ty {
            change(ty);
        }
    }

    pub(super) fn mark(&mut self, symbol: SymbolId, attributes: Attributes) {
        self.tree.symbols[symbol].attributes |= attributes;
    }

    /// The symbol for an entity that `scope` knows by the name `local`.
    pub(super) fn import(&mut self, entity: &Entity, local: Name, scope: ScopeId) -> SymbolId {
        let is_block = entity.kind == SymbolKind::CommonBlock;
        let (key, local) = if is_block { (common_key(entity.name), entity.name) } else { (entity.name, local) };
        if let Some(&known) = self.imports.get(&(scope, entity.module, key, local)) {
            self.import_members(known, entity, scope);
            return known;
        }
        let home = match (entity.module, entity.kind) {
            (Name::EMPTY, SymbolKind::Function) => Home::File,
            (Name::EMPTY, _) => Home::Item { scope, token: self.tree[scope].range.start },
            (module, _) => {
                let by_use = self.tree[scope].parent.is_some() && self.scopes[index(scope)].uses.is_some();
                Home::Module { module, name: entity.name, scope: by_use.then_some(scope) }
            }
        };
        let mut symbol = Symbol::new(local, entity.kind, entity.ty.clone(), home);
        (symbol.attributes, symbol.value) = (entity.attributes, entity.value);
        if let Some(signature) = self.signature(&entity.callable).filter(|_| entity.kind == SymbolKind::Function) {
            symbol.attributes |= signature.attributes;
            symbol.ty = signature.result.as_ref().map_or(Type::Fortran(Base::None.into()), |it| it.ty.clone());
        }
        let id = self.tree.symbols.alloc(symbol);
        self.imports.insert((scope, entity.module, key, local), id);
        if entity.callable != Callable::Unknown {
            self.callables.insert(id, entity.callable.clone());
        }
        self.tree.symbols[id].common = entity.common.map(|block| self.import_common(entity, block, scope));
        self.import_members(id, entity, scope);
        id
    }

    fn import_members(&mut self, group: SymbolId, entity: &Entity, scope: ScopeId) {
        if self.tree[group].members.is_empty() && !entity.members.is_empty() {
            // Each member leads back here, and must find the work begun.
            self.tree.symbols[group].members.push(group);
            self.tree.symbols[group].members =
                entity.members.iter().map(|it| self.import(it, it.name, scope)).collect();
        }
    }

    /// The block of a member. It is imported whole only if it is threadprivate, since a block may be large.
    fn import_common(&mut self, member: &Entity, name: Name, scope: ScopeId) -> SymbolId {
        let is_whole = member.attributes.contains(Attributes::THREADPRIVATE) && self.purpose == Purpose::Tree;
        let module = is_whole.then(|| find_module(self.db, self.origin, Request::of(member.module))).flatten();
        let mut bare = Entity::new(member.module, name, SymbolKind::CommonBlock);
        bare.attributes = member.attributes & (Attributes::STATIC | Attributes::THREADPRIVATE);
        self.import(
            module.as_ref().and_then(|it| it.entities.get(&common_key(name))).map_or(&bare, |it| it),
            name,
            scope,
        )
    }
}

#[inline]
fn index(scope: ScopeId) -> usize {
    scope.into_raw().into_u32() as usize
}
