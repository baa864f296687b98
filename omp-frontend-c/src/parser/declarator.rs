//! Declarators and type names (C23 6.7.7, 6.7.8).

use std::sync::Arc;

use omp_ast::types::c::{Extent, Function, Kind, Qualifiers, Type};
use omp_ast::{Access, Attributes, ScopeId, SymbolKind};
use omp_ir::{Name, TokenKind, TokenRange};
use smallvec::SmallVec;

use super::attribute::Effects;
use super::specifier::{Specifiers, Typing};
use super::{MAX_NESTING, Parser};
use crate::dialect::Basic;
use crate::keyword::{Availability, Keyword, Storage};
use crate::semantics::conversion::{adjusted, array_of, pointer_to, qualified};

/// Whether a declarator has a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Naming {
    Named,
    Abstract,
    /// It is a parameter's, so it may have one, and its type is adjusted.
    Parameter,
}

pub(super) struct Declarator {
    /// The name and its token.
    pub name: Option<(Name, u32)>,
    pub ty: Type,
    pub range: TokenRange,
    /// Those of the specifiers, with its own.
    pub effects: Effects,
    /// The scope of the parameters, if it declares a function with a list of them.
    pub parameters: Option<ScopeId>,
    /// Whether that list holds only names, as in K&R C.
    pub old_style: bool,
}

enum Derivation {
    Pointer(Qualifiers),
    Array(Extent, Qualifiers),
    Function(Option<Vec<Type>>, bool),
}

/// From the name outwards.
type Derivations = SmallVec<[Derivation; 3]>;

impl Parser<'_> {
    /// `type-name`
    pub fn type_name(&mut self) -> Type {
        self.nested(|this| {
            let specifiers = this.specifiers(Typing::Required);
            if specifiers.range.is_empty() {
                this.expected("a type");
                return Kind::Unknown.into();
            }
            this.declarator(&specifiers, Naming::Abstract).ty
        })
    }

    /// `declarator` or `abstract-declarator`, with any assembler name and attributes after it.
    pub(super) fn declarator(&mut self, specifiers: &Specifiers, naming: Naming) -> Declarator {
        let (ty, range, effects) = (specifiers.ty.clone(), self.since(self.position), specifiers.effects);
        let mut result = Declarator { name: None, ty, range, effects, parameters: None, old_style: false };
        let mut derivations = Derivations::new();
        self.derivations(&mut result, &mut derivations, naming);
        result.range = self.since(range.start);
        self.attributes(&mut result.effects);
        if self.keyword == Some(Keyword::Asm) && self.next_kind() == TokenKind::LeftParen {
            self.seek(self.after_group(self.position + 1));
            self.attributes(&mut result.effects);
        }
        if derivations.len() > MAX_NESTING as usize {
            self.seek(range.start);
            self.refuse_nesting();
            derivations.clear();
        }
        result.ty = derived(self.retyped(result.ty, &mut result.effects), derivations, naming);
        result
    }

    fn derivations(&mut self, result: &mut Declarator, derivations: &mut Derivations, naming: Naming) {
        self.attributes(&mut result.effects);
        let mut pointers = SmallVec::<[Qualifiers; 8]>::new();
        if self.keyword == Some(Keyword::Qualifier(0)) {
            self.bump();
        }
        while self.eat(TokenKind::Star) {
            pointers.push(self.qualifiers(&mut result.effects));
        }
        if naming != Naming::Abstract && (self.at_name() || matches!(self.keyword, Some(Keyword::Floating(_)))) {
            result.name = Some((self.token.text, self.bump()));
        } else if self.at(TokenKind::LeftParen) && self.opens_declarator(naming) {
            self.bump();
            self.nested(|this| this.derivations(result, derivations, naming));
            self.close(TokenKind::RightParen);
        } else if naming == Naming::Named {
            self.expected("a name");
        }
        self.suffixes(result, derivations);
        derivations.extend(pointers.into_iter().rev().map(Derivation::Pointer));
    }

    /// Whether the `(` at the cursor groups a declarator, rather than opening a list of parameters.
    fn opens_declarator(&mut self, naming: Naming) -> bool {
        let first = self.after_attributes(self.position + 1);
        match self.kind_at(first) {
            _ if naming == Naming::Named => true,
            TokenKind::Star | TokenKind::LeftParen | TokenKind::LeftBracket => true,
            _ if self.keyword_at(first) == Some(Keyword::Qualifier(0)) => true,
            _ => naming == Naming::Parameter && self.meaning_at(first).is_some_and(|kind| kind != SymbolKind::Type),
        }
    }

    fn suffixes(&mut self, result: &mut Declarator, derivations: &mut Derivations) {
        loop {
            if self.at_standard_attribute() {
                self.attributes(&mut result.effects);
            } else if self.at(TokenKind::LeftBracket) {
                derivations.push(self.array_suffix());
            } else if self.at(TokenKind::LeftParen) {
                let scope = self.push_scope();
                let old_style = self.at_identifier_list();
                if derivations.is_empty() {
                    (result.parameters, result.old_style) = (Some(scope), old_style);
                }
                self.bump();
                derivations.push(if old_style { self.identifier_list() } else { self.nested(Self::parameter_list) });
                self.close(TokenKind::RightParen);
                self.pop_scope();
            } else {
                return;
            }
        }
    }

    /// `type-qualifier-list`, with attributes, and `static` as in an array parameter.
    fn qualifiers(&mut self, effects: &mut Effects) -> Qualifiers {
        let mut qualifiers = Qualifiers::empty();
        loop {
            self.attributes(effects);
            qualifiers |= match self.keyword {
                Some(Keyword::Qualifier(bits)) => Qualifiers::from_bits_retain(bits),
                Some(Keyword::Atomic) => Qualifiers::ATOMIC,
                Some(Keyword::Storage(Storage::Static)) => Qualifiers::empty(),
                _ => return qualifiers,
            };
            self.bump();
        }
    }

    fn array_suffix(&mut self) -> Derivation {
        self.bump();
        let qualifiers = self.qualifiers(&mut Effects::default());
        let extent = if self.at(TokenKind::RightBracket) {
            Extent::Missing
        } else if self.next_kind() == TokenKind::RightBracket && self.eat(TokenKind::Star) {
            Extent::Variable(None)
        } else {
            let length = self.assignment();
            self.type_operands.push((length, Access::Read));
            self.extent(length)
        };
        self.close(TokenKind::RightBracket);
        Derivation::Array(extent, qualifiers)
    }

    /// The extent of an array of `length` elements.
    pub(super) fn extent(&self, length: omp_ast::ExprId) -> Extent {
        match self.constant(length).and_then(|it| it.try_into().ok()) {
            Some(length) => Extent::Fixed(length),
            // The expressions of the file scope are not kept.
            None => Extent::Variable(self.procedure.and(Some(length))),
        }
    }

    /// Whether `( identifier, … )` stands at the cursor, with no typedef name first.
    fn at_identifier_list(&mut self) -> bool {
        let mut index = self.position + 1;
        while self.name_at(index).is_some() && self.kind_at(index + 1) == TokenKind::Comma {
            index += 2;
        }
        let is_list = self.name_at(index).is_some() && self.kind_at(index + 1) == TokenKind::RightParen;
        is_list && self.meaning_at(self.position + 1) != Some(SymbolKind::Type)
    }

    fn identifier_list(&mut self) -> Derivation {
        while self.at_name() {
            let int = self.dialect.ty(Basic::Int);
            self.declare(self.token.text, self.position, SymbolKind::Variable, int, Attributes::PARAMETER);
            self.bump();
            self.eat(TokenKind::Comma);
        }
        Derivation::Function(None, false)
    }

    /// `parameter-type-list`, perhaps empty.
    fn parameter_list(&mut self) -> Derivation {
        let mut types = Vec::new();
        if self.at(TokenKind::RightParen) {
            return Derivation::Function(self.dialect.keywords.contains(Availability::C23).then_some(types), false);
        }
        loop {
            if self.eat(TokenKind::Ellipsis) {
                return Derivation::Function(Some(types), true);
            }
            types.extend(self.parameter());
            // GNU C lets parameters be declared ahead, before a semicolon.
            if self.at(TokenKind::Semicolon) && !self.muted && self.precedes_parameter_declarations() {
                self.bump();
                types.clear();
            } else if !self.eat(TokenKind::Comma) {
                return Derivation::Function(Some(types), false);
            }
        }
    }

    /// Whether a `)` closes the list in which the cursor stands, before any brace.
    fn precedes_parameter_declarations(&self) -> bool {
        let mut index = self.position;
        for _ in 0..MAX_NESTING {
            index = match self.kind_at(index) {
                TokenKind::RightParen => return true,
                TokenKind::LeftBrace | TokenKind::RightBrace => return false,
                _ => self.after_group(index),
            };
        }
        false
    }

    /// `parameter-declaration`, and its type unless it is the lone `void`.
    fn parameter(&mut self) -> Option<Type> {
        let starts_with_name = self.at_name();
        let specifiers = self.specifiers(if starts_with_name { Typing::Required } else { Typing::MayBeImplicit });
        if specifiers.range.is_empty() {
            self.expected("a parameter");
            return None;
        }
        let declarator = self.declarator(&specifiers, Naming::Parameter);
        if matches!(declarator.ty.resolved(), Kind::Void) {
            return None;
        }
        self.declare_parameter(&specifiers, &declarator);
        Some(declarator.ty)
    }

    pub(super) fn declare_parameter(&mut self, specifiers: &Specifiers, declarator: &Declarator) {
        let (name, token) = declarator.name.unwrap_or((Name::EMPTY, specifiers.range.start));
        let mut attributes = Attributes::PARAMETER;
        attributes.set(Attributes::REGISTER, specifiers.has(Storage::Register));
        self.declare(name, token, SymbolKind::Variable, declarator.ty.clone(), attributes);
    }
}

fn derived(base: Type, derivations: Derivations, naming: Naming) -> Type {
    let bracketed = match derivations.first() {
        Some(Derivation::Array(_, qualifiers)) => *qualifiers,
        _ => Qualifiers::empty(),
    };
    let ty = derivations.into_iter().rev().fold(base, |ty, derivation| match derivation {
        Derivation::Pointer(qualifiers) => qualified(pointer_to(ty), qualifiers),
        Derivation::Array(extent, _) => array_of(ty, extent),
        Derivation::Function(parameters, variadic) => {
            Kind::Function(Arc::new(Function { result: ty, parameters, variadic })).into()
        }
    });
    if naming == Naming::Parameter { qualified(adjusted(ty), bracketed) } else { ty }
}
