//! Declarations (C23 6.7).

use std::sync::Arc;

use omp_ast::types::c::{Alias, Kind, Type};
use omp_ast::{
    Access, Attributes, Declaration, DeclarationKind, Entity, ExprId, StmtId, StmtKind, SymbolId, SymbolKind,
};
use omp_ir::{TokenKind, TokenRange};

use super::declarator::{Declarator, Naming};
use super::specifier::{Specifiers, Typing};
use super::{Head, Parser};
use crate::keyword::{Keyword, Storage};
use crate::semantics::constant::{converted, widened};
use crate::semantics::conversion::{bounded, c_type, decayed, neutral, qualified};

/// One declaration of a name at file scope.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Declared {
    pub symbol: SymbolId,
    /// The token of the name.
    pub token: u32,
    pub specifiers: TokenRange,
    pub declarator: TokenRange,
    /// The token of `static` or `extern`.
    pub storage_token: Option<u32>,
    pub definition: bool,
}

impl Parser<'_> {
    /// Whether a declaration starts at the cursor, inside a function.
    pub(super) fn at_declaration(&mut self) -> bool {
        let marked =
            matches!(self.keyword, Some(Keyword::Extension | Keyword::Attribute)) || self.at(TokenKind::LeftBracket);
        let first = if marked { self.after_attributes(self.position) } else { self.position };
        if let Some(keyword) = self.keyword_at(first) {
            return keyword.is_specifier() || keyword == Keyword::StaticAssert;
        }
        match self.meaning_at(first) {
            Some(SymbolKind::Type) => self.kind_at(first + 1) != TokenKind::Colon,
            Some(SymbolKind::Unknown) => self.is_unknown_declaration(first),
            _ => false,
        }
    }

    /// Whether a statement that starts with the undeclared name at `index` makes sense only as a declaration.
    fn is_unknown_declaration(&self, index: u32) -> bool {
        use TokenKind::*;
        let after = (index + 1..self.end).find(|&it| self.kind_at(it) != Star).unwrap_or(self.end);
        match (self.kind_at(after), self.keyword_at(after)) {
            (_, Some(keyword)) => keyword.is_specifier(),
            (Identifier, _) if after == index + 1 => true,
            (Identifier, _) => matches!(self.kind_at(after + 1), Equal | Semicolon | Comma | LeftBracket),
            (LeftParen, _) => {
                let shape = [1, 2, 3, 4].map(|offset| self.kind_at(after + offset));
                matches!(shape, [Star, Identifier, RightParen, LeftParen | LeftBracket])
            }
            _ => false,
        }
    }

    /// `declaration`. If it turns out to start a function definition, the cursor stops at the body.
    pub fn declaration(&mut self) -> Result<StmtId, Head> {
        let start = self.position;
        let (first_operand, first_entity) = (self.type_operands.len(), self.defined.len());
        let mut kind = DeclarationKind::Type;
        if self.keyword_at(self.after_attributes(start)) == Some(Keyword::StaticAssert) {
            self.static_assertion();
        } else {
            let specifiers = self.specifiers(Typing::MayBeImplicit);
            // With no type it is more likely to invoke a macro of the missing header.
            self.doubtful |= specifiers.range.is_empty() && self.file.top.incomplete;
            let mut more = !self.at(TokenKind::Semicolon);
            if more && !specifiers.has(Storage::Typedef) {
                kind = DeclarationKind::Entities;
            }
            while more {
                self.init_declarator(&specifiers)?;
                more = self.eat(TokenKind::Comma);
            }
            self.semicolon();
        }
        let (entities, operands) = (self.defined.split_off(first_entity), self.type_operands.split_off(first_operand));
        Ok(self.add_statement(StmtKind::Declaration(Box::new(Declaration { kind, entities, operands })), start))
    }

    /// `init-declarator`
    fn init_declarator(&mut self, specifiers: &Specifiers) -> Result<(), Head> {
        let declarator = self.declarator(specifiers, Naming::Named);
        let symbol = self.declare_entity(specifiers, &declarator);
        if let (Some(symbol), Some(scope)) = (symbol, declarator.parameters)
            && declarator.range.start == specifiers.range.end
            && self.at_function_body(declarator.old_style)
        {
            return Err(self.function_head(symbol, scope, specifiers.range.start, declarator.range));
        }
        let initializer = self.eat(TokenKind::Equal).then(|| self.initialize(symbol, specifiers, &declarator.ty));
        self.defined.extend(symbol.map(|symbol| Entity { symbol, range: declarator.range, initializer }));
        Ok(())
    }

    fn declare_entity(&mut self, specifiers: &Specifiers, declarator: &Declarator) -> Option<SymbolId> {
        let (name, token) = declarator.name?;
        let kind = match declarator.ty.resolved() {
            _ if specifiers.has(Storage::Typedef) => SymbolKind::Type,
            Kind::Function(_) => SymbolKind::Function,
            _ => SymbolKind::Variable,
        };
        let attributes = self.storage_attributes(specifiers, kind) | declarator.effects.attributes;
        let symbol = self.declare(name, token, kind, declarator.ty.clone(), attributes);
        if kind == SymbolKind::Type {
            let alias =
                Alias::new(name, Some(symbol).filter(|_| !self.at_file_scope()), bounded(declarator.ty.clone()));
            let alias = alias.aligned(declarator.effects.placement.align);
            self.tree.symbols[symbol].ty = neutral(Kind::Alias(Arc::new(alias)).into());
        }
        if self.at_file_scope() {
            self.parameter_scope = declarator.parameters;
            self.declared.push(Declared {
                symbol,
                token,
                specifiers: specifiers.range,
                declarator: declarator.range,
                storage_token: specifiers.storage_token,
                definition: kind != SymbolKind::Function && !attributes.contains(Attributes::EXTERN),
            });
        }
        Some(symbol)
    }

    fn storage_attributes(&self, specifiers: &Specifiers, kind: SymbolKind) -> Attributes {
        let mut attributes = Attributes::empty();
        let initialized = self.at(TokenKind::Equal);
        let (internal, external) = (specifiers.has(Storage::Static), specifiers.has(Storage::Extern));
        let lasting = internal || external || specifiers.has(Storage::ThreadLocal) || self.at_file_scope();
        attributes.set(Attributes::STATIC, lasting && kind == SymbolKind::Variable);
        attributes.set(Attributes::EXTERN, external && !initialized);
        attributes.set(Attributes::INTERNAL, (internal || specifiers.has(Storage::Constexpr)) && self.at_file_scope());
        attributes.set(Attributes::INITIALIZED, initialized);
        attributes.set(Attributes::REGISTER, specifiers.has(Storage::Register));
        attributes.set(Attributes::THREAD_LOCAL, specifiers.has(Storage::ThreadLocal));
        attributes.set(Attributes::INLINE, specifiers.has(Storage::Inline));
        attributes.set(Attributes::NO_RETURN, specifiers.has(Storage::Noreturn));
        attributes
    }

    /// Reads the initializer of `symbol`, which may settle its type or value.
    fn initialize(&mut self, symbol: Option<SymbolId>, specifiers: &Specifiers, declared: &Type) -> ExprId {
        let mut ty = symbol.map_or(declared, |symbol| c_type(&self.tree[symbol].ty)).clone();
        let initializer = self.initializer(&mut ty);
        let given = self.type_of_expression(initializer);
        if specifiers.inferred {
            ty = qualified(bounded(decayed(given)), declared.qualifiers);
        }
        let value = self.value(initializer).integer().filter(|_| specifiers.has(Storage::Constexpr));
        let value = value.and_then(|value| converted(widened(value, given), &ty));
        if let Some(symbol) = symbol {
            let symbol = &mut self.tree.symbols[symbol];
            (symbol.ty, symbol.value) = (neutral(ty), value);
        }
        initializer
    }

    /// `static_assert ( constant-expression , string-literal ) ;`
    pub(super) fn static_assertion(&mut self) {
        self.seek(self.after_attributes(self.position) + 1);
        self.expect(TokenKind::LeftParen);
        let condition = self.assignment();
        self.type_operands.push((condition, Access::Inquire));
        if self.eat(TokenKind::Comma) {
            while self.eat(TokenKind::String) {}
        }
        self.close(TokenKind::RightParen);
        self.semicolon();
    }
}
