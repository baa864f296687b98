//! Tells subscripts from arguments, and works out what a call returns and does to its arguments (Fortran 2018, 15.5).

use std::sync::Arc;

use omp_ast::types::fortran::{Base, Qualifiers, Shape, Value};
use omp_ast::{
    Access, Argument, Attributes, ExprId, ExprKind, Home, Subscript, Symbol, SymbolId, SymbolKind, Type, TypeClass,
};
use omp_ir::{Name, TokenKind};
use smallvec::SmallVec;

use super::Parser;
use super::intrinsic::Intrinsic;
use super::names::Lookup;
use super::typing::{base_of, kind_of};
use crate::head;
use crate::module::{Callable, Entity, Signature};

/// What stands between parentheses after a name.
#[derive(Default)]
struct Actuals {
    items: SmallVec<[Subscript; 4]>,
    /// The keywords, each with the index of its item.
    keywords: Vec<(usize, Name)>,
}

impl Actuals {
    fn has_triplet(&self) -> bool {
        self.items.iter().any(|it| !matches!(it, Subscript::Element(_)))
    }

    fn into_arguments(self) -> Vec<Argument> {
        let mut keywords = self.keywords.into_iter().peekable();
        let mut arguments = Vec::with_capacity(self.items.len());
        for (index, item) in self.items.iter().enumerate() {
            let keyword = keywords.next_if(|it| it.0 == index).map(|it| it.1);
            arguments.extend(item.parts().map(|value| Argument { value, keyword, access: Access::Address }));
        }
        arguments
    }
}

impl Parser<'_> {
    /// The name at `start`, which `(` follows, in an expression. That shows some names to be functions.
    pub(super) fn reference(&mut self, name: Name, start: u32) -> ExprId {
        let symbol = match self.lookup(name) {
            Lookup::Symbol(symbol) if self.is_function_here(symbol) => self.called(symbol),
            Lookup::Symbol(symbol) => symbol,
            Lookup::Perhaps(scope, module) if Intrinsic::of(name).is_none() => self.unknown(name, scope, module),
            _ if self.has_colon_ahead() || (self.in_directive && self.is_whole_operand(start, name)) => {
                let Some(symbol) = self.resolve(name, start) else { return self.add_error(start) };
                symbol
            }
            _ => self.undeclared_procedure(name, true),
        };
        self.name_expression(symbol, start)
    }

    /// Whether the reference is all of a directive's operand under `implicit none`, and so more likely a misspelt array.
    fn is_whole_operand(&self, start: u32, name: Name) -> bool {
        let is_whole = head::after_group(self.visible(), start as usize + 1) == self.end as usize;
        is_whole && self.implicit_base(name).is_none() && Intrinsic::of(name).is_none()
    }

    fn has_colon_ahead(&self) -> bool {
        head::find_outside_groups(self.visible(), self.at as usize + 1, TokenKind::Colon).is_some()
    }

    /// Whether `id` is a scalar of this item, which only a function reference could put parentheses after.
    fn is_function_here(&self, id: SymbolId) -> bool {
        let symbol = &self.tree[id];
        let is_scalar = matches!(&symbol.ty, Type::Fortran(ty) if ty.shape.is_none() && ty.qualifiers.is_empty());
        is_scalar
            && symbol.is_variable()
            && matches!(symbol.home, Home::Item { .. })
            && symbol.selector.is_none()
            && symbol.common.is_none()
            && !symbol.has(Attributes::INITIALIZED | Attributes::EQUIVALENCED | Attributes::TARGET)
            && !self.has_colon_ahead()
            && !self.may_be_shaped_elsewhere(symbol)
    }

    /// The procedure that a name taken for a variable turns out to be.
    fn called(&mut self, id: SymbolId) -> SymbolId {
        let Symbol { name, attributes, .. } = self.tree[id];
        if attributes.contains(Attributes::RESULT) {
            let mut own = self.tree.procedures.values().filter(|it| it.result == Some(id));
            return own.find_map(|it| it.symbol).unwrap_or(id);
        }
        let is_intrinsic =
            !attributes.contains(Attributes::PARAMETER) && Intrinsic::of(name).is_some_and(|it| it.is_function());
        self.mark(id, if is_intrinsic { Attributes::INTRINSIC } else { Attributes::EXTERN });
        self.make_procedure(id);
        id
    }

    /// An intrinsic procedure, or an external one with an implicit interface.
    pub(super) fn undeclared_procedure(&mut self, name: Name, is_function: bool) -> SymbolId {
        let scope = self.scoping_unit().0;
        if let Some(&known) = self.names(scope).undeclared.get(&name) {
            return known;
        }
        let mut symbol = Symbol::new(name, SymbolKind::Function, Type::Unknown, Home::File);
        if Intrinsic::of(name).is_some_and(|it| it.is_function() == is_function || it.is_either()) {
            symbol.attributes = Attributes::INTRINSIC;
        } else {
            let base = if is_function { self.implicit_base(name) } else { Some(Base::None) };
            symbol.attributes = Attributes::EXTERN;
            symbol.attributes.set(Attributes::IMPLICIT, is_function && base.is_some());
            symbol.ty = self.array_of(base, 0);
        }
        let symbol = self.tree.symbols.alloc(symbol);
        self.names(scope).undeclared.insert(name, symbol);
        symbol
    }

    /// procedure-designator [`(` arguments `)`], after `call`.
    pub(super) fn subroutine_call(&mut self, start: u32) -> ExprId {
        let Some((name, token)) = self.name() else { return self.add_error(start) };
        let is_component = |this: &Self| this.find_ahead(TokenKind::Percent).is_some();
        let symbol = match self.lookup(name) {
            _ if is_component(self) => self.resolve(name, token),
            Lookup::Symbol(symbol) => Some(self.subroutine(symbol)),
            Lookup::Perhaps(scope, module) if Intrinsic::of(name).is_none() => Some(self.unknown(name, scope, module)),
            _ => Some(self.undeclared_procedure(name, false)),
        };
        let Some(mut callee) = symbol.map(|it| self.name_expression(it, token)) else { return self.add_error(start) };
        loop {
            let is_last = self.is(TokenKind::LeftParen)
                && head::after_group(self.visible(), self.at as usize) == self.end as usize;
            callee = match self.peek() {
                TokenKind::Percent => self.component(callee, token),
                TokenKind::LeftBracket => self.image_selector(callee, token),
                TokenKind::LeftParen if !is_last => self.subscripts_or_call(callee, token, true),
                _ => break,
            };
        }
        let actuals = if self.is(TokenKind::LeftParen) { self.actuals() } else { Actuals::default() };
        let call = self.call(callee, actuals, start);
        self.tree.expressions[call].ty = Type::Fortran(Base::None.into());
        call
    }

    /// Notes that a dummy, or a name declared `external`, is a subroutine.
    fn subroutine(&mut self, id: SymbolId) -> SymbolId {
        let symbol = &self.tree[id];
        if matches!(symbol.home, Home::Item { .. })
            && (symbol.has(Attributes::IMPLICIT) || base_of(&symbol.ty).is_none())
        {
            self.make_procedure(id);
            self.tree.symbols[id].attributes -= Attributes::IMPLICIT;
            if self.tree[id].kind == SymbolKind::Function {
                self.retype(id, |ty| ty.base = Base::None);
            }
        }
        id
    }

    fn actuals(&mut self) -> Actuals {
        let mut actuals = Actuals::default();
        self.parenthesized(|this| {
            actuals.keywords.extend(this.eat_specifier().map(|keyword| (actuals.items.len(), keyword)));
            match (this.peek(), this.peek_at(1)) {
                (TokenKind::Star | TokenKind::Amp, TokenKind::Number) => {
                    this.at += 1;
                    let label = this.label();
                    this.branches.push(label);
                }
                (TokenKind::Star, _) => this.at += 1,

                _ => actuals.items.push(this.subscript()),
            }
        });
        actuals
    }

    /// An expression, or [lower] `:` [upper] [`:` stride].
    #[inline]
    pub(super) fn subscript(&mut self) -> Subscript {
        use TokenKind::{Colon, ColonColon, Comma, RightParen, Star};
        let lower = (!matches!(self.peek(), Colon | ColonColon)).then(|| self.parse_expression());
        let (mut upper, mut has_stride) = (None, self.eat(ColonColon));
        if !has_stride {
            if let Some(index) = lower.filter(|_| !self.is(Colon)) {
                return Subscript::Element(index);
            }
            self.at += 1;
            upper = (!self.eat(Star) && !matches!(self.peek(), Colon | Comma | RightParen))
                .then(|| self.parse_expression());
            has_stride = self.eat(Colon);
        }
        Subscript::Triplet { lower, upper, stride: has_stride.then(|| self.parse_expression()) }
    }

    /// Reads the parentheses after `base`. With `is_data`, they hold subscripts unless `base` is a known function.
    pub(super) fn subscripts_or_call(&mut self, base: ExprId, start: u32, is_data: bool) -> ExprId {
        let actuals = self.actuals();
        let symbol = if let ExprKind::Name(symbol) = self.tree[base].kind { Some(&self.tree[symbol]) } else { None };
        let ty = &self.tree[base].ty;
        let is_call = match symbol.map(|it| it.kind) {
            Some(SymbolKind::Function | SymbolKind::StatementFunction | SymbolKind::Type) => true,
            _ if matches!(base_of(ty), Some(Base::Procedure(_))) => true,
            _ if ty.rank() > 0 || is_data || actuals.has_triplet() => false,
            _ if actuals.items.is_empty() || !actuals.keywords.is_empty() => true,
            _ if self.is_binding(base) => true,
            // Nothing is known. Subscripts are integers, and taking a function for an array does less harm.
            _ => actuals
                .items
                .iter()
                .flat_map(Subscript::parts)
                .any(|it| !matches!(self.tree[it].ty.class(), TypeClass::Integer | TypeClass::Unknown)),
        };
        if is_call {
            return self.call(base, actuals, start);
        }
        let ty = self.subscripted_type(base, &actuals.items);
        self.add(ExprKind::Index { base, subscripts: actuals.items.as_slice().into() }, ty, start, None)
    }

    /// Whether `member` is no component of a type whose components are all known, and so is a type-bound procedure.
    fn is_binding(&mut self, member: ExprId) -> bool {
        let ExprKind::Member { base, .. } = self.tree[member].kind else { return false };
        let Some(Base::Derived(derived)) = base_of(&self.tree[base].ty).cloned() else { return false };
        let derived = self.complete_type(&derived);
        self.tree[member].ty == Type::Unknown
            && std::iter::successors(Some(&derived), |it| it.parent.as_ref()).all(|it| it.components.is_some())
    }

    fn call(&mut self, callee: ExprId, actuals: Actuals, start: u32) -> ExprId {
        let mut arguments = actuals.into_arguments();
        let id = self.tree.symbol_of(callee);
        let callable = id.and_then(|it| self.callables.get(&it));
        let mut specific = None;
        let signature = match callable {
            Some(Callable::Generic(specifics)) => {
                self.select_specific(specifics, &arguments).map(|(chosen, signature)| {
                    if let Callable::Source { module, name, .. } = *chosen {
                        specific = Some((module, name));
                    }
                    signature
                })
            }
            Some(callable) => self.signature(callable),
            None => None,
        };
        let (mut ty, mut value) = (Type::Unknown, None);
        match (signature, id.map(|it| &self.tree[it])) {
            (Some(signature), _) => ty = self.bind_arguments(&signature, &mut arguments),
            (None, Some(symbol)) if symbol.kind == SymbolKind::Type && callable.is_none() => {
                let ty = symbol.ty.clone();
                self.tree.type_references.extend(id.map(|it| (self.tree[callee].range.start, it)));
                let parts: Vec<_> = arguments.iter().map(|it| it.value).collect();
                return self.opaque(&parts, ty, start);
            }
            (None, Some(symbol)) if symbol.has(Attributes::INTRINSIC) && Intrinsic::of(own_name(symbol)).is_some() => {
                let name = own_name(symbol);
                id.into_iter().zip(Intrinsic::of(name)).for_each(|(id, it)| self.mark(id, it.attributes()));
                (ty, value) = self.intrinsic_call(name, &mut arguments);
            }
            (None, Some(symbol)) if symbol.kind != SymbolKind::Variable && symbol.kind != SymbolKind::Type => {
                ty = Some(&symbol.ty).filter(|it| it.class() != TypeClass::Function).cloned().unwrap_or_default();
                if symbol.kind == SymbolKind::StatementFunction || symbol.has(Attributes::INTRINSIC) {
                    arguments.iter_mut().for_each(|it| it.access = Access::Read);
                }
            }
            _ => {}
        }
        for argument in arguments.iter_mut().filter(|it| it.access != Access::Inquire && !self.is_variable(it.value)) {
            argument.access = Access::Read;
        }
        let call = self.add(ExprKind::Call { callee, arguments: arguments.into() }, ty, start, value);
        self.tree.specific_calls.extend(specific.map(|(module, name)| (call, module, name)));
        call
    }

    fn is_variable(&self, expression: ExprId) -> bool {
        let may_change = |it: SymbolId| matches!(self.tree[it].kind, SymbolKind::Variable | SymbolKind::Unknown);
        self.tree.base_variable(expression).is_some_and(may_change)
    }

    /// Sets what a call does to each argument, and gives the type of its result.
    fn bind_arguments(&mut self, signature: &Signature, arguments: &mut [Argument]) -> Type {
        let is_pure_function = signature.attributes.contains(Attributes::PURE) && signature.result.is_some();
        for (position, argument) in arguments.iter_mut().enumerate() {
            let Some(dummy) = dummy_for(signature, position, argument) else { continue };
            // An element that is passed for an array stands for all the elements from there on.
            let reaches_further = dummy.ty.rank() > 0
                && matches!(self.tree[argument.value].kind, ExprKind::Index { .. })
                && self.tree[argument.value].ty.rank() == 0;
            let has = |attribute| dummy.attributes.contains(attribute);
            argument.access = match (has(Attributes::INTENT_IN), has(Attributes::INTENT_OUT)) {
                _ if reaches_further => Access::Address,
                _ if is_pure_function || has(Attributes::VALUE) => Access::Read,
                (true, _) if dummy.ty.is_pointer() => Access::Address,
                (true, false) => Access::Read,
                (true, true) => Access::Update,
                (false, true) => Access::Write,
                (false, false) => Access::Address,
            };
        }
        let Some(result) = &signature.result else { return Type::Fortran(Base::None.into()) };
        if !signature.attributes.contains(Attributes::ELEMENTAL) {
            return result.ty.clone();
        }
        let rank = self.elemental_rank(arguments);
        self.array_of(rank.and(base_of(&result.ty).cloned()), rank.unwrap_or_default())
    }

    /// The rank of an elemental call, if it can be told.
    pub(super) fn elemental_rank(&self, arguments: &[Argument]) -> Option<usize> {
        let types = || arguments.iter().map(|it| &self.tree[it.value].ty);
        types().map(Type::rank).max().filter(|&rank| rank > 0 || types().all(|it| *it != Type::Unknown))
    }

    /// The specific procedure that certainly fits. Only one can, but for an elemental one, which comes second.
    fn select_specific<'c>(
        &self,
        specifics: &'c [Callable],
        arguments: &[Argument],
    ) -> Option<(&'c Callable, Arc<Signature>)> {
        if arguments.iter().any(|it| base_of(&self.tree[it.value].ty).is_none()) {
            return None;
        }
        let fitting = specifics.iter().filter_map(|it| Some((it, self.signature(it)?))).filter(|(_, signature)| {
            let is_elemental = signature.attributes.contains(Attributes::ELEMENTAL);
            let is_required = |it: &&Entity| !it.attributes.contains(Attributes::OPTIONAL);
            let mut required = 0;
            let all_fit = arguments.iter().enumerate().all(|(position, argument)| {
                let Some(dummy) = dummy_for(signature, position, argument) else { return false };
                required += usize::from(is_required(&dummy));
                accepts(&dummy.ty, &self.tree[argument.value].ty, is_elemental)
            });
            all_fit && required == signature.dummies.iter().filter(is_required).count()
        });
        fitting.min_by_key(|it| it.1.attributes.contains(Attributes::ELEMENTAL))
    }
}

/// Its name before any `use` renamed it.
fn own_name(symbol: &Symbol) -> Name {
    if let Home::Module { name, .. } = symbol.home { name } else { symbol.name }
}

fn dummy_for<'a>(signature: &'a Signature, position: usize, argument: &Argument) -> Option<&'a Entity> {
    match argument.keyword {
        Some(keyword) => signature.dummies.iter().find(|it| it.name == keyword),
        None => signature.dummies.get(position),
    }
}

/// Whether a dummy is known to match an actual argument in type, kind and rank.
fn accepts(dummy: &Type, actual: &Type, is_elemental: bool) -> bool {
    let (Type::Fortran(wanted), Some(given)) = (dummy, base_of(actual)) else { return false };
    let has_type = match (&wanted.base, given) {
        (Base::Unlimited, _) => true,
        (Base::Derived(wanted_type), Base::Derived(given)) => {
            let reach = if wanted.qualifiers.contains(Qualifiers::POLYMORPHIC) { usize::MAX } else { 1 };
            std::iter::successors(Some(given), |it| it.parent.as_ref()).take(reach).any(|it| it.is(wanted_type))
        }
        _ => {
            let kind = kind_of(dummy).filter(|it| matches!(it, Value::Constant(_)));
            dummy.class() == actual.class() && kind.is_some() && kind == kind_of(actual)
        }
    };
    has_type && (is_elemental || dummy.rank() == actual.rank() || wanted.shape.as_deref() == Some(&Shape::AssumedRank))
}
