//! Postfix operators (C23 6.5.3), and OpenMP's array sections.

use omp_ast::types::c::{Extent, Kind, Qualifiers, Type};
use omp_ast::{Access, Argument, ExprId, ExprKind, Subscript, UnaryOp};
use omp_ir::{Name, TokenKind};
use smallvec::SmallVec;

use super::{MAX_NESTING, Parser};
use crate::semantics::constant::Value;
use crate::semantics::conversion::{array_of, callee, member_path, pointee, qualified, unknown, unqualified};

impl Parser<'_> {
    /// `postfix-expression`
    #[inline]
    pub(super) fn postfix_expression(&mut self) -> ExprId {
        let primary = self.primary_expression();
        self.postfix_operators(primary)
    }

    #[inline]
    pub(super) fn postfix_operators(&mut self, mut base: ExprId) -> ExprId {
        loop {
            base = match self.token.kind {
                TokenKind::LeftBracket if self.in_directive => self.subscript_or_section(base),
                TokenKind::LeftBracket => self.subscript(base),
                TokenKind::LeftParen => self.call(base),
                TokenKind::Dot | TokenKind::Arrow => self.member(base),
                TokenKind::PlusPlus => self.step(UnaryOp::PostIncrement, base),
                TokenKind::MinusMinus => self.step(UnaryOp::PostDecrement, base),
                _ => return base,
            };
        }
    }

    fn step(&mut self, operator: UnaryOp, operand: ExprId) -> ExprId {
        self.bump();
        self.unary(operator, operand, self.start_of(operand))
    }

    /// `[ expression ]`
    fn subscript(&mut self, base: ExprId) -> ExprId {
        self.bump();
        let index = self.expression();
        self.close(TokenKind::RightBracket);
        self.element(base, index)
    }

    fn element(&mut self, left: ExprId, right: ExprId) -> ExprId {
        // `i[a]` means `a[i]`.
        let (base, index) =
            if pointee(self.type_of_expression(right)).is_some() { (right, left) } else { (left, right) };
        let ty = self.referenced(self.type_of_expression(base)).unwrap_or_else(unknown);
        let address = self.address(base).and_then(|address| {
            let offset = self.constant(index)?.checked_mul(self.dialect.size_of(&ty)?.into())?;
            address.checked_add(offset.try_into().ok()?)
        });
        let kind = ExprKind::Index { base, subscripts: Box::new([Subscript::Element(index)]) };
        self.add_valued(kind, ty, self.start_of(left), address.map_or(Value::Unknown, Value::Object))
    }

    /// `[ expression ]` or `[ lower-bound : length : stride ]`, in which each part may be left out.
    fn subscript_or_section(&mut self, base: ExprId) -> ExprId {
        self.bump();
        let (mut parts, mut colons) = ([None; 3], 0);
        while let Some(part) = parts.get_mut(colons) {
            let delimiter = matches!(self.token.kind, TokenKind::Colon | TokenKind::ColonColon);
            if !delimiter && (colons == 0 || !self.at(TokenKind::RightBracket)) {
                *part = Some(self.expression());
            }
            colons += match self.token.kind {
                TokenKind::Colon if colons < 2 => 1,
                TokenKind::ColonColon if colons == 0 => 2,
                _ => break,
            };
            self.bump();
        }
        self.close(TokenKind::RightBracket);
        let subscript = match parts {
            [Some(index), ..] if colons == 0 => Subscript::Element(index),
            [lower, length, stride] => Subscript::Section { lower, length, stride },
        };
        let (extents, whole) = self.sectioned(base);
        if let (Subscript::Element(index), true) = (subscript, extents.is_empty()) {
            return self.element(base, index);
        }
        let mut ty = self.referenced(whole).unwrap_or_else(unknown);
        if let Subscript::Section { lower, length, stride } = subscript {
            let rest = match whole.resolved() {
                Kind::Array(array) if lower.is_none() && stride.is_none() && array.1 != Extent::Missing => array.1,
                _ => Extent::Variable(None),
            };
            ty = array_of(ty, length.map_or(rest, |length| self.extent(length)));
        }
        let kind = ExprKind::Index { base, subscripts: Box::new([subscript]) };
        self.add_expression(kind, with_extents(ty, &extents), self.start_of(base))
    }

    /// The dimensions that sections have given `base`, outermost first, and the type of what they hold.
    fn sectioned(&self, base: ExprId) -> (SmallVec<[Extent; 4]>, &Type) {
        let (mut extents, mut ty) = (SmallVec::new(), self.type_of_expression(base));
        let path = self.tree.designator_path(base).take(if self.in_directive { MAX_NESTING as usize } else { 0 });
        for part in path {
            match (&self.tree[part].kind, ty.resolved()) {
                (ExprKind::Index { subscripts, .. }, Kind::Array(array)) => {
                    if matches!(**subscripts, [Subscript::Section { .. }]) {
                        extents.push(array.1);
                        ty = &array.0;
                    }
                }
                (ExprKind::Paren(_) | ExprKind::Member { .. }, _) => {}
                _ => break,
            }
        }
        (extents, ty)
    }

    /// `( argument-expression-list )`
    fn call(&mut self, function: ExprId) -> ExprId {
        self.bump();
        let mut arguments = SmallVec::<[Argument; 4]>::new();
        let mut more = !self.at(TokenKind::RightParen);
        while more {
            arguments.push(Argument { value: self.assignment(), keyword: None, access: Access::Read });
            more = self.eat(TokenKind::Comma);
        }
        self.close(TokenKind::RightParen);
        self.finish_call(function, &arguments)
    }

    fn finish_call(&mut self, function: ExprId, arguments: &[Argument]) -> ExprId {
        let mut ty = match callee(self.type_of_expression(function)) {
            Some(signature) => unqualified(&signature.result),
            None => self.builtin_result(function, arguments).unwrap_or_else(unknown),
        };
        self.complete(&mut ty);
        self.add_expression(
            ExprKind::Call { callee: function, arguments: arguments.into() },
            ty,
            self.start_of(function),
        )
    }

    /// `. identifier` or `-> identifier`
    fn member(&mut self, base: ExprId) -> ExprId {
        let (arrow, start) = (self.at(TokenKind::Arrow), self.start_of(base));
        self.bump();
        let name = self.expect_name().unwrap_or_default();
        let (extents, whole) = self.sectioned(base);
        let record = if arrow { pointee(whole) } else { Some(whole) };
        let (ty, offset) = record.and_then(|it| self.member_of(it, name)).unwrap_or((unknown(), None));
        let address = match self.value(base) {
            _ if arrow => self.address(base),
            Value::Object(address) => Some(address),
            _ => None,
        };
        let address = address.zip(offset).and_then(|(address, offset)| address.checked_add_unsigned(offset));
        let (kind, ty) = (ExprKind::Member { base, name, arrow }, with_extents(ty, &extents));
        self.add_valued(kind, ty, start, address.map_or(Value::Unknown, Value::Object))
    }

    /// The type of the member `name` of `record`, and its offset if that is known.
    pub(super) fn member_of(&self, record: &Type, name: Name) -> Option<(Type, Option<u64>)> {
        let Kind::Tagged(tagged) = record.resolved() else { return None };
        let tagged = self.definition(tagged);
        let path = member_path(tagged, name)?;
        let (_, member) = path.last()?;
        let between: Qualifiers = path[..path.len() - 1].iter().map(|(_, it)| it.ty.all_qualifiers()).collect();
        let inherited = (record.all_qualifiers() | between) & (Qualifiers::CONST | Qualifiers::VOLATILE);
        let offset = tagged.size.map(|_| path.iter().map(|(_, it)| it.offset).sum());
        Some((qualified(member.ty.clone(), inherited), offset))
    }
}

fn with_extents(element: Type, extents: &[Extent]) -> Type {
    extents.iter().rev().fold(element, |ty, &extent| array_of(ty, extent))
}
