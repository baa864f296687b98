//! Type specifications, type declarations and attribute statements (Fortran 2018, 7.3, 7.4 and 8.2 to 8.6).

use std::sync::Arc;

use omp_ast::types::fortran::{self, Base, Qualifiers, Shape, Value};
use omp_ast::{Access, Attributes, Entity, ExprId, SymbolId, SymbolKind, Type, TypeClass};
use omp_ir::{Name, TokenKind, TokenRange};

use super::{Parser, Purpose};
use crate::head;
use crate::keyword::Key;

/// The attributes that a statement gives.
#[derive(Clone, Default)]
pub(super) struct Specifiers {
    pub attributes: Attributes,
    pub qualifiers: Qualifiers,
    pub shape: Option<Arc<Shape>>,
    pub constant: bool,
    pub public: Option<bool>,
    /// Whether it is `kind` or `len`, in a parameterized type.
    pub type_parameter: bool,
}

/// One entity of a type declaration or component definition.
pub(super) struct Declarator {
    pub name: Name,
    pub range: TokenRange,
    pub ty: fortran::Type,
}

pub(super) fn is_attribute(key: Key) -> bool {
    use Key::*;
    matches!(key, Allocatable | Asynchronous | Automatic | Bind | Codimension | Contiguous | Dimension | External)
        || matches!(key, Intent | Intrinsic | Optional | Parameter | Pointer | Private | Protected | Public | Save)
        || matches!(key, Static | Target | Value | Volatile)
}

impl Parser<'_> {
    /// What follows the keyword of a type. `is_bare` says that parentheses after it are not its own.
    pub(super) fn type_specification(&mut self, key: Key, is_bare: bool) -> fortran::Type {
        let double = Value::Constant(self.double_kind());
        let class = match key {
            Key::Integer => TypeClass::Integer,
            Key::Real => TypeClass::Real,
            Key::Complex => TypeClass::Complex,
            Key::Logical => TypeClass::Logical,
            Key::Character => TypeClass::Character,
            // gfortran's `unsigned` follows rules of its own, so nothing is assumed about it.
            Key::Unsigned => {
                self.type_specification(Key::Integer, is_bare);
                return Base::Unknown.into();
            }
            Key::Byte => return Base::Numeric { class: TypeClass::Integer, kind: Value::Constant(1) }.into(),
            Key::DoublePrecision => return Base::Numeric { class: TypeClass::Real, kind: double }.into(),
            Key::DoubleComplex => return Base::Numeric { class: TypeClass::Complex, kind: double }.into(),
            _ => {
                self.expect(TokenKind::LeftParen);
                let base = self.nested(Self::type_by_name).unwrap_or(Base::Unknown);
                self.expect(TokenKind::RightParen);
                let qualifiers = if key == Key::Class { Qualifiers::POLYMORPHIC } else { Qualifiers::empty() };
                return fortran::Type { base, shape: None, qualifiers };
            }
        };
        let mut base = self.default_base(class);
        self.length_suffix(&mut base);
        if self.is(TokenKind::LeftParen)
            && !is_bare
            && self.tree.tokens[self.at as usize - 1].kind == TokenKind::Identifier
        {
            let mut is_first = true;
            self.parenthesized(|this| {
                let is_length = this.eat_specifier().map_or(is_first, |name| name == "len");
                let value = this.type_parameter();
                match &mut base {
                    Base::Character(parameters) if is_length => Arc::make_mut(parameters).1 = value,
                    Base::Character(parameters) => Arc::make_mut(parameters).0 = value,
                    _ => base = Base::Numeric { class, kind: value },
                }
                is_first = false;
            });
        }
        base.into()
    }

    /// type-spec: an intrinsic type, or the name of a derived one with its parameters; also `*`.
    pub(super) fn type_by_name(&mut self) -> Base {
        if self.eat(TokenKind::Star) {
            return Base::Unlimited;
        }
        let is_intrinsic =
            |it: &(Key, usize)| it.0.is_type() && !matches!(it.0, Key::Type | Key::Class | Key::Byte | Key::Unsigned);
        if let Some((key, rest)) = head::keyword(self.visible(), self.at as usize).filter(is_intrinsic) {
            self.at = rest as u32;
            return self.type_specification(key, false).base;
        }
        let base = self.derived_type();
        if self.is(TokenKind::LeftParen) {
            self.parenthesized(|this| {
                this.eat_specifier();
                this.type_parameter();
            });
        }
        base
    }

    /// Reads any `*8` or `*(n)`: the length of a character, or the size of another type in bytes.
    pub(super) fn length_suffix(&mut self, base: &mut Base) {
        if !self.eat(TokenKind::Star) {
            return;
        }
        let mut value = Value::Unknown;
        if self.is(TokenKind::LeftParen) {
            self.parenthesized(|this| value = this.type_parameter());
        } else {
            value = self.label().to_str().parse().map_or(Value::Constant(0), Value::Constant);
        }
        match (base, value) {
            (Base::Character(parameters), _) => Arc::make_mut(parameters).1 = value,
            (Base::Numeric { class: TypeClass::Complex, kind }, Value::Constant(size)) => {
                *kind = Value::Constant(size / 2)
            }
            (Base::Numeric { kind, .. }, _) => *kind = value,
            _ => {}
        }
    }

    /// `*`, `:` or an expression.
    fn type_parameter(&mut self) -> Value {
        if self.eat(TokenKind::Star) {
            Value::Assumed
        } else if self.eat(TokenKind::Colon) {
            Value::Deferred
        } else {
            let expression = self.operand(Access::Read);
            self.value_of(expression)
        }
    }

    pub(super) fn value_of(&self, expression: ExprId) -> Value {
        match self.value(expression) {
            Some(value) => Value::Constant(value),
            None if self.purpose == Purpose::Tree => Value::Expression(expression),
            None => Value::Unknown,
        }
    }

    /// `(` array-spec `)`, if it is there.
    pub(super) fn array_specification(&mut self) -> Option<Arc<Shape>> {
        if !self.is(TokenKind::LeftParen) {
            return None;
        }
        if self.peek_at(1) == TokenKind::Dot {
            self.skip_group();
            return Some(Arc::new(Shape::AssumedRank));
        }
        let mut bounds = Vec::new();
        self.parenthesized(|this| bounds.push(this.bounds()));
        Some(Arc::new(Shape::Bounds(bounds)))
    }

    fn bounds(&mut self) -> (Value, Value) {
        match self.type_parameter() {
            Value::Deferred => (Value::Deferred, Value::Deferred),
            upper if !self.eat(TokenKind::Colon) => (Value::Constant(1), upper),
            lower if matches!(self.peek(), TokenKind::Comma | TokenKind::RightParen) => (lower, Value::Deferred),
            lower => (lower, self.type_parameter()),
        }
    }

    /// Reads any `[` coarray-spec `]`.
    fn coarray_specification(&mut self) -> Qualifiers {
        if !self.eat(TokenKind::LeftBracket) {
            return Qualifiers::empty();
        }
        self.list(|this| _ = this.bounds());
        self.expect(TokenKind::RightBracket);
        Qualifiers::COARRAY
    }

    /// [`,` attribute]... [`::`]
    pub(super) fn specifiers(&mut self) -> Specifiers {
        let mut specifiers = Specifiers::default();
        // `character*8, name` has an idle comma.
        if self.is(TokenKind::Comma) && self.find_ahead(TokenKind::ColonColon).is_none() {
            self.at += 1;
        }
        while self.eat(TokenKind::Comma) {
            match self.eat_keyword() {
                Some(Key::Dimension) => specifiers.shape = self.array_specification(),
                Some(key) => self.specifier(key, &mut specifiers),
                None => {
                    specifiers.type_parameter |= self.is_word("kind") || self.is_word("len");
                    self.name();
                    self.skip_group();
                }
            }
        }
        self.eat(TokenKind::ColonColon);
        specifiers
    }

    fn specifier(&mut self, key: Key, specifiers: &mut Specifiers) {
        match key {
            Key::Allocatable => specifiers.qualifiers |= Qualifiers::ALLOCATABLE,
            Key::Asynchronous => specifiers.qualifiers |= Qualifiers::ASYNCHRONOUS,
            Key::Contiguous => specifiers.qualifiers |= Qualifiers::CONTIGUOUS,
            Key::Pointer => specifiers.qualifiers |= Qualifiers::POINTER,
            Key::Volatile => specifiers.qualifiers |= Qualifiers::VOLATILE,
            Key::Codimension => specifiers.qualifiers |= self.coarray_specification(),
            Key::External => specifiers.attributes |= Attributes::EXTERN,
            Key::Intrinsic => specifiers.attributes |= Attributes::INTRINSIC,
            Key::Optional => specifiers.attributes |= Attributes::OPTIONAL,
            Key::Protected => specifiers.attributes |= Attributes::PROTECTED,
            Key::Save | Key::Static => specifiers.attributes |= Attributes::STATIC,
            Key::Target => specifiers.attributes |= Attributes::TARGET,
            Key::Value => specifiers.attributes |= Attributes::VALUE,
            Key::Parameter => specifiers.constant = true,
            Key::Public | Key::Private => specifiers.public = Some(key == Key::Public),
            Key::Bind => {
                specifiers.attributes |= Attributes::BIND_C;
                self.skip_group();
            }
            Key::Intent => self.parenthesized(|this| {
                let (both, is_in) = (this.eat_word("inout"), this.eat_word("in"));
                specifiers.attributes.set(Attributes::INTENT_IN, both || is_in);
                specifiers.attributes.set(Attributes::INTENT_OUT, both || this.eat_word("out"));
            }),
            Key::Rank => self.skip_group(),
            _ => {}
        }
    }

    /// name [`(` array-spec `)`] [`[` coarray-spec `]`] [`*` length]
    pub(super) fn declarator(&mut self, ty: &fortran::Type, specifiers: &Specifiers) -> Option<Declarator> {
        let (name, token) = self.name()?;
        let mut ty = ty.clone();
        self.length_suffix(&mut ty.base);
        ty.shape = self.array_specification().or_else(|| specifiers.shape.clone());
        ty.qualifiers |= specifiers.qualifiers | self.coarray_specification();
        self.length_suffix(&mut ty.base);
        Some(Declarator { name, range: TokenRange::new(token, self.at), ty })
    }

    /// Reads any `= value`, `=> target` or `/values/`, and tells whether there was one.
    pub(super) fn initializer(&mut self) -> (bool, Option<ExprId>) {
        if self.eat(TokenKind::Equal) || self.eat(TokenKind::FatArrow) {
            return (true, Some(self.parse_expression()));
        }
        let is_old_style = self.is(TokenKind::Slash);
        if is_old_style {
            self.data_values();
        }
        (is_old_style, None)
    }

    /// type-spec [[`,` attribute]... `::`] entities
    pub(super) fn type_declaration(&mut self, key: Key, entities: &mut Vec<Entity>) {
        let ty = self.type_specification(key, false);
        let specifiers = self.specifiers();
        self.list(|this| {
            let Some(Declarator { name, range, ty }) = this.declarator(&ty, &specifiers) else { return };
            let symbol = this.local(name, range.start);
            this.set_type(symbol, ty);
            entities.push(this.complete_entity(symbol, range, &specifiers));
        });
    }

    /// Gives `symbol` the attributes and any initializer at the cursor.
    fn complete_entity(&mut self, symbol: SymbolId, range: TokenRange, specifiers: &Specifiers) -> Entity {
        self.apply(symbol, specifiers);
        let (is_initialized, initializer) = self.initializer();
        if specifiers.constant {
            self.make_constant(symbol, initializer.and_then(|it| self.value(it)));
        } else if is_initialized {
            self.mark(symbol, Attributes::INITIALIZED | Attributes::STATIC);
        }
        Entity { symbol, range, initializer }
    }

    /// Gives `symbol` a declared type, keeping what other statements have said about it.
    pub(super) fn set_type(&mut self, symbol: SymbolId, declared: fortran::Type) {
        self.tree.symbols[symbol].attributes -= Attributes::IMPLICIT;
        self.retype(symbol, |ty| {
            ty.base = declared.base;
            ty.shape = declared.shape.or(ty.shape.take());
            ty.qualifiers |= declared.qualifiers;
        });
    }

    fn apply(&mut self, symbol: SymbolId, specifiers: &Specifiers) {
        self.mark(symbol, specifiers.attributes);
        self.access.listed.extend(specifiers.public.map(|public| (self.tree[symbol].name, public)));
        if self.tree[symbol].has(Attributes::EXTERN | Attributes::INTRINSIC) {
            self.make_procedure(symbol);
        }
    }

    /// Makes `symbol` a procedure, or a procedure pointer if it has that attribute.
    pub(super) fn make_procedure(&mut self, id: SymbolId) {
        let symbol = &mut self.tree.symbols[id];
        if !symbol.ty.is_pointer() {
            symbol.kind = SymbolKind::Function;
            symbol.attributes -= Attributes::STATIC;
            if symbol.attributes.contains(Attributes::INTRINSIC | Attributes::IMPLICIT) {
                symbol.ty = Type::Unknown;
            }
            return;
        }
        symbol.kind = SymbolKind::Variable;
        symbol.attributes -= Attributes::IMPLICIT | Attributes::EXTERN;
        if symbol.ty.class() != TypeClass::Function {
            self.retype(id, |ty| (ty.base, ty.shape) = (Base::Procedure(None), None));
        }
    }

    /// Whether its size depends on values at the entry to its scope.
    pub(super) fn is_automatic(&self, symbol: SymbolId) -> bool {
        let Type::Fortran(ty) = &self.tree[symbol].ty else { return false };
        let length = if let Base::Character(parameters) = &ty.base { Some(parameters.1) } else { None };
        let mut values = ty.bounds().iter().flat_map(|&(lower, upper)| [lower, upper]).chain(length);
        let is_variable = |(it, access): (ExprId, _)| {
            access != Access::Inquire && self.tree.symbol_of(it).is_some_and(|it| self.tree[it].is_variable())
        };
        let varies = |it: Value| matches!(it, Value::Expression(it) if self.tree.expressions_in(it).any(is_variable));
        values.any(varies)
    }

    /// `procedure` `(` [interface] `)`: the type of its entities, and the interface's symbol.
    pub(super) fn procedure_interface(&mut self) -> (fortran::Type, Option<SymbolId>) {
        let (mut ty, mut interface) = (Base::Procedure(None).into(), None);
        self.parenthesized(|this| {
            let (name, token) = (this.token_at(0).text, this.at);
            let is_type = |it: &(Key, usize)| it.0.is_type() && (it.1 > token as usize + 1 || !this.is_word("byte"));
            if let Some((key, rest)) = head::keyword(this.visible(), token as usize).filter(is_type) {
                this.at = rest as u32;
                ty = this.type_specification(key, false);
            } else if this.name().is_some() {
                ty = Base::Procedure(Some(name)).into();
                interface = this.find(name);
                this.tree.type_references.extend(interface.map(|it| (token, it)));
            }
        });
        (ty, interface)
    }

    pub(super) fn procedure_declaration(&mut self, entities: &mut Vec<Entity>) {
        let (ty, interface) = self.procedure_interface();
        let mut specifiers = self.specifiers();
        specifiers.attributes |= Attributes::EXTERN;
        self.list(|this| {
            let Some(Declarator { name, range, ty }) = this.declarator(&ty, &specifiers) else { return };
            let symbol = this.local(name, range.start);
            this.set_type(symbol, ty);
            this.callables.extend(interface.map(|it| (symbol, this.callable(it))));
            entities.push(this.complete_entity(symbol, range, &specifiers));
        });
    }

    /// attribute [`::`] entities, where an entity may have a shape, or be a common block or a generic specification.
    pub(super) fn attribute_statement(&mut self, key: Key, entities: &mut Vec<Entity>) {
        if key == Key::Pointer && self.is(TokenKind::LeftParen) {
            return self.list(|this| this.cray_pointer(entities));
        }
        let mut specifiers = Specifiers::default();
        self.specifier(key, &mut specifiers);
        self.eat(TokenKind::ColonColon);
        match (key, specifiers.public) {
            (Key::Save, _) if self.is_done() => self.names(self.scope).saves = true,
            (_, Some(public)) if self.is_done() => self.access.private_by_default = !public,
            (_, Some(public)) => self.list(|this| {
                let name = this.generic_specification();
                this.access.listed.extend(name.map(|it| (it.0, public)));
            }),
            _ => self.list(|this| entities.extend(this.attribute_entity(key, &specifiers))),
        }
    }

    fn attribute_entity(&mut self, key: Key, specifiers: &Specifiers) -> Option<Entity> {
        if self.eat(TokenKind::Slash) {
            let (name, token) = self.name()?;
            self.expect(TokenKind::Slash);
            let symbol = self.group(SymbolKind::CommonBlock, name, token);
            self.mark(symbol, specifiers.attributes);
            return Some(Entity { symbol, range: TokenRange::new(token - 1, self.at), initializer: None });
        }
        let Declarator { name, range, ty: given } = self.declarator(&Base::Unknown.into(), specifiers)?;
        // These two may be given to a variable of a host or a module.
        let outer = matches!(key, Key::Volatile | Key::Asynchronous).then(|| self.resolve(name, range.start)).flatten();
        let symbol = outer.unwrap_or_else(|| self.local(name, range.start));
        if given.shape.is_some() || !given.qualifiers.is_empty() {
            self.retype(symbol, |ty| {
                ty.shape = given.shape.or(ty.shape.take());
                ty.qualifiers |= given.qualifiers;
            });
        }
        self.apply(symbol, specifiers);
        Some(Entity { symbol, range, initializer: None })
    }

    /// `(` pointer `,` pointee [`(` array-spec `)`] `)`
    fn cray_pointer(&mut self, entities: &mut Vec<Entity>) {
        self.expect(TokenKind::LeftParen);
        let Some((name, token)) = self.name() else { return };
        let pointer = self.local(name, token);
        if self.tree[pointer].has(Attributes::IMPLICIT) || self.tree[pointer].ty.class() == TypeClass::Unknown {
            self.set_type(pointer, Base::Numeric { class: TypeClass::Integer, kind: Value::Constant(8) }.into());
        }
        let selector = self.name_expression(pointer, token);
        self.operands.push((selector, Access::Inquire));
        self.expect(TokenKind::Comma);
        let Some(pointee) = self.attribute_entity(Key::Dimension, &Specifiers::default()) else { return };
        self.expect(TokenKind::RightParen);
        self.mark(pointee.symbol, Attributes::CRAY_POINTEE);
        self.tree.symbols[pointee.symbol].selector = Some(selector);
        entities.extend([Entity { symbol: pointer, range: TokenRange::at(token), initializer: None }, pointee]);
    }
}
