//! Primary expressions (C23 6.5.2), with GNU's statement expressions and label addresses.

use omp_ast::types::c::{Extent, Kind, Qualifiers};
use omp_ast::{Access, Attributes, ExprId, ExprKind, StmtKind, SymbolId, SymbolKind};
use omp_ir::TokenKind;

use super::Parser;
use crate::dialect::Basic;
use crate::keyword::Keyword;
use crate::semantics::conversion::{array_of, c_type, decayed, pointer_to, qualified, unknown};

impl Parser<'_> {
    /// `primary-expression`
    #[inline]
    pub(super) fn primary_expression(&mut self) -> ExprId {
        match (self.token.kind, self.keyword) {
            (TokenKind::Identifier, None) => self.name(),
            (TokenKind::Number | TokenKind::Character, _) => self.constant_literal(),
            (TokenKind::LeftParen, _) if self.next_kind() == TokenKind::LeftBrace => self.statement_expression(),
            (TokenKind::LeftParen, _) => {
                let start = self.bump();
                let inner = self.expression();
                self.close(TokenKind::RightParen);
                self.parenthesized(inner, start)
            }
            (_, Some(Keyword::Generic)) => self.generic_selection(),
            (_, Some(Keyword::Builtin(builtin))) => self.builtin(builtin),
            _ => self.other_literal(),
        }
    }

    fn name(&mut self) -> ExprId {
        let id = self.lookup_current().unwrap_or_else(|| self.undeclared_operand());
        let symbol = &self.tree[id];
        let (mut ty, value) = (c_type(&symbol.ty).clone(), symbol.value);
        let kind = match symbol.kind {
            SymbolKind::Type => return self.no_expression(),
            SymbolKind::Unknown if self.file.top.incomplete => {
                self.doubtful = true;
                ExprKind::Name(id)
            }
            SymbolKind::Unknown if !symbol.name.as_bytes().starts_with(b"__") => ExprKind::Error,
            _ => ExprKind::Name(id),
        };
        self.complete(&mut ty);
        let start = self.bump();
        self.add_valued(kind, ty, start, value.into())
    }

    /// Calling an undeclared function declares it, as in C89. Compilers still allow that, if only on request.
    #[cold]
    fn undeclared_operand(&mut self) -> SymbolId {
        let name = self.token.text;
        let called = self.next_kind() == TokenKind::LeftParen;
        match self.builtin_function(name) {
            Some((ty, attributes)) => self.assume(name, SymbolKind::Function, ty, attributes),
            None if called && !self.file.top.incomplete => {
                self.assume(name, SymbolKind::Function, unknown(), Attributes::EXTERN | Attributes::IMPLICIT)
            }
            None => self.undeclared("undeclared identifier"),
        }
    }

    fn constant_literal(&mut self) -> ExprId {
        let (ty, value) = match self.token.kind {
            TokenKind::Number => self.dialect.number(self.token),
            _ => self.dialect.character(self.token.text),
        };
        let start = self.bump();
        self.add_valued(value.map_or(ExprKind::Literal, ExprKind::Integer), ty, start, value.into())
    }

    fn other_literal(&mut self) -> ExprId {
        let start = self.position;
        let ty = match (self.token.kind, self.keyword) {
            (TokenKind::String, _) => {
                while self.next_kind() == TokenKind::String {
                    self.bump();
                }
                self.dialect.string(&self.tree.tokens[start as usize..=self.position as usize])
            }
            (_, Some(Keyword::Truth(truth))) => {
                self.bump();
                let (value, ty) = (i64::from(truth), self.dialect.ty(Basic::Bool));
                return self.add_valued(ExprKind::Integer(value), ty, start, Some(value).into());
            }
            (_, Some(Keyword::Nullptr)) => pointer_to(Kind::Void.into()),
            (_, Some(Keyword::FunctionName)) => {
                let function = self
                    .procedure
                    .and_then(|it| self.tree[it].symbol)
                    .filter(|_| self.token.text != "__PRETTY_FUNCTION__");
                let length = function.map(|it| Extent::Fixed(self.tree[it].name.as_bytes().len() as u64 + 1));
                array_of(qualified(self.dialect.ty(Basic::Char), Qualifiers::CONST), length.unwrap_or(Extent::Missing))
            }
            (TokenKind::AmpAmp, _) if self.name_at(start + 1).is_some() => {
                self.bump();
                pointer_to(Kind::Void.into())
            }
            _ => return self.no_expression(),
        };
        self.bump();
        self.add_expression(ExprKind::Literal, ty, start)
    }

    #[cold]
    fn no_expression(&mut self) -> ExprId {
        self.expected("an expression");
        self.add_expression(ExprKind::Error, unknown(), self.position)
    }

    /// `( compound-statement )`
    fn statement_expression(&mut self) -> ExprId {
        let start = self.bump();
        let in_directive = std::mem::take(&mut self.in_directive);
        let block = self.compound_statement();
        self.in_directive = in_directive;
        self.close(TokenKind::RightParen);
        let ty = match &self.tree[block].kind {
            StmtKind::Block { statements, .. }
                if let Some(StmtKind::Expression(last)) = statements.last().map(|&it| &self.tree[it].kind) =>
            {
                decayed(self.type_of_expression(*last))
            }
            _ => Kind::Void.into(),
        };
        self.add_expression(ExprKind::Statements(block), ty, start)
    }

    /// `_Generic ( assignment-expression , generic-assoc-list )`
    fn generic_selection(&mut self) -> ExprId {
        let (start, first) = (self.bump(), self.type_operands.len());
        self.expect(TokenKind::LeftParen);
        let controlling = if self.starts_type_name(self.position) {
            self.type_name()
        } else {
            let controlling = self.assignment();
            self.type_operands.push((controlling, Access::Inquire));
            decayed(self.type_of_expression(controlling))
        };
        let is_unknown = |ty: &omp_ast::types::c::Type| matches!(ty.resolved(), Kind::Unknown);
        let (mut choices, mut matching, mut default, mut certain) = (Vec::new(), None, None, !is_unknown(&controlling));
        while self.eat(TokenKind::Comma) {
            let ty = (!self.eat_keyword(Keyword::Default)).then(|| self.type_name());
            self.expect(TokenKind::Colon);
            let choice = self.assignment();
            match ty {
                None => default = Some(choice),
                Some(ty) if ty.all_qualifiers() == controlling.all_qualifiers() && ty.is_compatible(&controlling) => {
                    matching = Some(choice);
                }
                Some(ty) => certain &= !is_unknown(&ty),
            }
            choices.push(choice);
        }
        self.close(TokenKind::RightParen);
        let operands = self.type_operands.split_off(first);
        self.selection(operands, &choices, matching.or(default.filter(|_| certain)), start)
    }

    /// A choice that the compiler makes. Unless it is known which is `chosen`, any may be evaluated.
    pub(super) fn selection(
        &mut self,
        mut operands: Vec<(ExprId, Access)>,
        choices: &[ExprId],
        chosen: Option<ExprId>,
        start: u32,
    ) -> ExprId {
        let access = |choice| if chosen.is_none_or(|it| it == choice) { Access::Read } else { Access::Inquire };
        operands.extend(choices.iter().map(|&choice| (choice, access(choice))));
        let ty = chosen.map_or_else(unknown, |it| self.type_of_expression(it).clone());
        let value = chosen.map(|it| self.value(it)).unwrap_or_default();
        let selection = self.add_valued(ExprKind::Opaque(operands.into()), ty, start, value);
        self.selections.insert(selection);
        selection
    }
}
