//! Derived types and enumerations (Fortran 2018, 7.5 and 7.6).

use std::sync::Arc;

use omp_ast::types::fortran::{self, Base, Component, Derived, Value};
use omp_ast::{Access, Attributes, Entity, Home, SymbolKind, Type, TypeClass};
use omp_ir::{Name, TokenKind, TokenRange};

use super::declaration::Declarator;
use super::names::Lookup;
use super::{Parser, Purpose};
use crate::head::Head;
use crate::keyword::Key;
use crate::module::{Request, find_module};

impl Parser<'_> {
    /// Reads the name of a derived type. One that is still to be defined, or is unknown, has no components.
    pub(super) fn derived_type(&mut self) -> Base {
        let Some((name, token)) = self.name() else { return Base::Unknown };
        let symbol = match self.lookup(name) {
            Lookup::Symbol(symbol) => symbol,
            Lookup::Perhaps(scope, module) => self.unknown(name, scope, module),
            Lookup::No => return Base::Derived(Arc::new(Derived::opaque(name, self.defining_module()))),
        };
        self.tree.type_references.push((token, symbol));
        let symbol = &self.tree[symbol];
        match (&symbol.ty, symbol.home) {
            (Type::Fortran(ty), _) if symbol.kind == SymbolKind::Type => ty.base.clone(),
            (_, Home::Module { module, name, .. }) => Base::Derived(Arc::new(Derived::opaque(name, Some(module)))),
            _ => Base::Derived(Arc::new(Derived::opaque(name, self.defining_module()))),
        }
    }

    /// The module that a type defined here belongs to.
    fn defining_module(&self) -> Option<Name> {
        self.module.filter(|_| self.tree[self.scoping_unit().0].parent == Some(self.outermost()))
    }

    /// `type` [[`,` attribute]... `::`] name [`(` parameters `)`] ... `end type`
    pub(super) fn type_definition(&mut self, first: Head, entities: &mut Vec<Entity>) {
        let (mut parent, mut public) = (None, None);
        while self.eat(TokenKind::Comma) {
            if self.eat_word("extends") {
                self.parenthesized(|this| parent = Some(this.derived_type()));
            } else if let Some((word, _)) = self.name() {
                public = if word == "public" || word == "private" { Some(word == "public") } else { public };
                self.skip_group();
            }
        }
        self.eat(TokenKind::ColonColon);
        let (name, token) = self.name().unwrap_or((Name::EMPTY, first.first));
        self.skip_group();
        self.expect_end();
        self.access.listed.extend(public.map(|public| (name, public)));
        let symbol = self.local(name, token);
        let mut derived = Derived::opaque(name, self.defining_module());
        derived.local = (self.purpose == Purpose::Tree).then_some(symbol);
        let own = &mut self.tree.symbols[symbol];
        (own.kind, own.attributes) = (SymbolKind::Type, Attributes::empty());
        own.ty = Type::Fortran(Base::Derived(Arc::new(derived.clone())).into());
        derived.components = Some(Vec::new());
        if let Some(Base::Derived(parent)) = parent {
            derived.extend(parent);
        }
        self.components(first, &mut derived);
        self.tree.symbols[symbol].ty = Type::Fortran(Base::Derived(Arc::new(derived)).into());
        entities.push(Entity { symbol, range: TokenRange::at(token), initializer: None });
    }

    fn components(&mut self, first: Head, derived: &mut Derived) {
        let (outer, mut in_bindings, mut private) = (self.scope, false, false);
        loop {
            use Key::*;
            let belongs = |key: &Key| {
                key.is_type()
                    || matches!(key, Procedure | Private | Public | Sequence | Contains | Generic | Final | EndType)
                    || matches!(key, Directive | Include | Invalid)
            };
            let Some(head) = self.upcoming().filter(|it| belongs(&it.key)).and_then(|_| self.take_statement()) else {
                self.error(first.range(), "this type definition has no `end type`");
                break;
            };
            match head.key {
                EndType => break,
                Contains => in_bindings = true,
                Private => private = true,
                Invalid => self.expected("a component"),
                Directive => self.ignore_directive(head),
                Procedure if !in_bindings => {
                    let (ty, _) = self.procedure_interface();
                    let base = if let Base::Procedure(_) = ty.base { ty.base } else { Base::Procedure(None) };
                    self.component_definition(base.into(), private, derived);
                }
                key if key.is_type() => {
                    let ty = self.type_specification(key, false);
                    self.component_definition(ty, private, derived);
                }
                _ => {}
            }
        }
        self.skip_statement();
        while self.scope != outer {
            self.pop_scope(self.end);
        }
    }

    fn component_definition(&mut self, ty: fortran::Type, private: bool, derived: &mut Derived) {
        let specifiers = self.specifiers();
        let private = specifiers.public.map_or(private, |public| !public);
        // Components are no names of the scope, but type parameters are, until the end of the definition.
        if specifiers.type_parameter && derived.components.as_ref().is_none_or(|it| it.len() < super::MAX_NESTING) {
            self.push_scope(self.at);
        }
        self.list(|this| {
            let Some(Declarator { name, range, ty }) = this.declarator(&ty, &specifiers) else { return };
            if specifiers.type_parameter {
                this.declare_here(name, range.start, SymbolKind::Constant, Type::Fortran(ty.clone()));
            }
            let (initialized, value) = this.initializer();
            this.operands.extend(value.map(|it| (it, Access::Read)));
            derived.push(Component { name, ty, initialized, private });
        });
        self.expect_end();
    }

    /// `derived` with its components, if they can be had.
    pub(super) fn complete_type(&mut self, derived: &Arc<Derived>) -> Arc<Derived> {
        if derived.components.is_some() {
            return derived.clone();
        }
        let definition = |ty: &Type| match ty {
            Type::Fortran(fortran::Type { base: Base::Derived(found), .. }) if found.is(derived) => Some(found.clone()),
            _ => None,
        };
        let in_sight = derived.local.or_else(|| self.find(derived.name)).and_then(|it| definition(&self.tree[it].ty));
        let in_module = || {
            let name = derived.module.filter(|_| self.purpose == Purpose::Tree)?;
            definition(&find_module(self.db, self.origin, Request::of(name))?.entities.get(&derived.name)?.ty)
        };
        in_sight.filter(|it| it.components.is_some()).or_else(in_module).unwrap_or_else(|| derived.clone())
    }

    /// `enum, bind(c)`, then `enumerator` [`::`] name [`=` value], ..., then `end enum`
    pub(super) fn enumeration(&mut self, first: Head, entities: &mut Vec<Entity>) {
        let ty = fortran::Type::from(Base::Numeric { class: TypeClass::Integer, kind: Value::Constant(4) });
        let mut next = Some(0);
        while self.upcoming().is_some_and(|it| it.key == Key::Enumerator) {
            self.take_statement();
            self.eat(TokenKind::ColonColon);
            self.list(|this| {
                let Some((name, token)) = this.name() else { return };
                let (symbol, (_, initializer)) = (this.local(name, token), this.initializer());
                let value = initializer.map_or(next, |it| this.value(it));
                this.set_type(symbol, ty.clone());
                this.make_constant(symbol, value);
                next = value.and_then(|it| it.checked_add(1));
                entities.push(Entity { symbol, range: TokenRange::at(token), initializer });
            });
            self.expect_end();
        }
        match self.upcoming().filter(|it| it.key == Key::EndEnum) {
            Some(_) => drop(self.take_statement()),
            None => self.error(first.range(), "this enumeration has no `end enum`"),
        }
        self.skip_statement();
    }
}
