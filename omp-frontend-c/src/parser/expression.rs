//! The grammar of operators (C23 6.5.4 to 6.5.18). Chains of binary, conditional and assignment operators are read by
//! loops, so only brackets and prefix operators count as nesting.

use omp_ast::types::c::{Extent, Kind, Type};
use omp_ast::{Access, BinaryOp, Expr, ExprId, ExprKind, UnaryOp};
use omp_ir::TokenKind;
use smallvec::SmallVec;

use super::Parser;
use crate::dialect::Basic;
use crate::keyword::Keyword;
use crate::semantics::constant::{Value, widened};
use crate::semantics::conversion::{arithmetic, array_of, c_type, neutral, qualified, real_of, unknown};

/// The left part of a right-associative operation, which waits for its last operand.
enum Pending {
    Assign(Option<BinaryOp>, ExprId),
    Conditional(ExprId, ExprId),
}

impl Parser<'_> {
    /// Adds a node that runs from `start` to the cursor.
    #[inline]
    pub fn add_expression(&mut self, kind: ExprKind, ty: Type, start: u32) -> ExprId {
        self.tree.expressions.alloc(Expr { kind, ty: neutral(ty), range: self.since(start) })
    }

    #[inline(always)]
    pub(super) fn add_valued(&mut self, kind: ExprKind, ty: Type, start: u32, value: Value) -> ExprId {
        let expression = self.add_expression(kind, ty, start);
        if value != Value::Unknown {
            self.give_value_to_last(value);
        }
        expression
    }

    fn give_value_to_last(&mut self, value: Value) {
        self.values.resize(self.tree.expressions.len() - 1, Value::Unknown);
        self.values.push(value);
    }

    #[inline]
    pub(super) fn type_of_expression(&self, expression: ExprId) -> &Type {
        c_type(&self.tree[expression].ty)
    }

    #[inline]
    pub(super) fn start_of(&self, expression: ExprId) -> u32 {
        self.tree[expression].range.start
    }

    #[inline]
    pub(super) fn value(&self, expression: ExprId) -> Value {
        self.values.get(expression.into_raw().into_u32() as usize).copied().unwrap_or_default()
    }

    /// The value of an integer constant expression.
    #[inline]
    pub(super) fn constant(&self, expression: ExprId) -> Option<i128> {
        Some(widened(self.value(expression).integer()?, self.type_of_expression(expression)))
    }

    /// `expression`
    pub fn expression(&mut self) -> ExprId {
        let mut left = self.assignment();
        while self.eat(TokenKind::Comma) {
            let right = self.assignment();
            left = self.binary(BinaryOp::Comma, left, right);
        }
        left
    }

    /// An `expression`, or `name = braced-initializer` as in the `initializer` clause of `declare reduction`.
    pub fn expression_or_initialization(&mut self) -> ExprId {
        if self.next_kind() != TokenKind::Equal || self.kind_at(self.position + 2) != TokenKind::LeftBrace {
            return self.expression();
        }
        let target = self.primary_expression();
        self.expect(TokenKind::Equal);
        let value = self.initializer(&mut self.type_of_expression(target).clone());
        self.assign(None, target, value)
    }

    /// `assignment-expression`, which takes in `conditional-expression`.
    pub(super) fn assignment(&mut self) -> ExprId {
        self.nested(|this| {
            let operand = this.cast_expression();
            let first = this.binary_operators(operand, 0);
            let continues = this.at(TokenKind::Question) || assignment_operator(this.token.kind).is_some();
            if continues { this.right_associative_operators(first) } else { first }
        })
    }

    fn right_associative_operators(&mut self, mut last: ExprId) -> ExprId {
        let mut pending = SmallVec::<[Pending; 2]>::new();
        loop {
            if let Some(operator) = assignment_operator(self.token.kind) {
                self.bump();
                pending.push(Pending::Assign(operator, last));
            } else if self.eat(TokenKind::Question) {
                let then = if self.at(TokenKind::Colon) { last } else { self.expression() };
                self.expect(TokenKind::Colon);
                pending.push(Pending::Conditional(last, then));
            } else {
                break;
            }
            let operand = self.cast_expression();
            last = self.binary_operators(operand, 0);
        }
        while let Some(operation) = pending.pop() {
            last = match operation {
                Pending::Assign(operator, target) => self.assign(operator, target, last),
                Pending::Conditional(test, then) => self.conditional(test, then, last),
            };
        }
        last
    }

    /// Extends `left` by the binary operators that bind more tightly than `floor`.
    #[inline]
    fn binary_operators(&mut self, left: ExprId, floor: u8) -> ExprId {
        match binary_operator(self.token.kind) {
            Some((_, precedence)) if precedence > floor => self.binary_chain(left, floor),
            _ => left,
        }
    }

    fn binary_chain(&mut self, mut left: ExprId, floor: u8) -> ExprId {
        while let Some((operator, precedence)) = binary_operator(self.token.kind).filter(|it| it.1 > floor) {
            self.bump();
            let mut right = self.cast_expression();
            if binary_operator(self.token.kind).is_some_and(|next| next.1 > precedence) {
                right = self.nested(|this| this.binary_chain(right, precedence));
            }
            left = self.binary(operator, left, right);
        }
        left
    }

    /// `cast-expression`, which takes in `unary-expression`.
    fn cast_expression(&mut self) -> ExprId {
        let kind = self.token.kind;
        let operator = match kind {
            TokenKind::Identifier if self.keyword.is_some() => return self.keyword_operator(),
            TokenKind::LeftParen if self.starts_type_name(self.position + 1) => return self.cast(),
            TokenKind::LeftParen if self.in_directive && self.next_kind() == TokenKind::LeftBracket => {
                return self.array_shaping();
            }
            TokenKind::Plus => UnaryOp::Plus,
            TokenKind::Minus => UnaryOp::Negate,
            TokenKind::Bang => UnaryOp::Not,
            TokenKind::Tilde => UnaryOp::Complement,
            TokenKind::Star => UnaryOp::Dereference,
            TokenKind::Amp => UnaryOp::AddressOf,
            TokenKind::PlusPlus => UnaryOp::PreIncrement,
            TokenKind::MinusMinus => UnaryOp::PreDecrement,
            _ => return self.postfix_expression(),
        };
        let start = self.bump();
        let operand = self.prefixed_operand();
        self.unary(operator, operand, start)
    }

    fn prefixed_operand(&mut self) -> ExprId {
        self.nested(Self::cast_expression)
    }

    fn keyword_operator(&mut self) -> ExprId {
        match self.keyword {
            Some(keyword @ (Keyword::Sizeof | Keyword::Alignof | Keyword::Countof)) => self.measure(keyword),
            Some(Keyword::Part) => self.complex_part(),
            Some(Keyword::Extension) => {
                let start = self.bump();
                let operand = self.prefixed_operand();
                self.parenthesized(operand, start)
            }
            _ => self.postfix_expression(),
        }
    }

    /// `__real__ operand` or `__imag__ operand`. It is a member, since it can be assigned to.
    fn complex_part(&mut self) -> ExprId {
        let (name, start) = (self.token.text, self.bump());
        let base = self.prefixed_operand();
        let whole = self.type_of_expression(base);
        let part = arithmetic(whole).map_or(Kind::Unknown, |it| Kind::Arithmetic(real_of(it)));
        let ty = qualified(part.into(), whole.all_qualifiers());
        self.add_expression(ExprKind::Member { base, name, arrow: false }, ty, start)
    }

    /// `( type-name )`, with the expressions inside it.
    fn parenthesized_type(&mut self) -> (Type, Vec<(ExprId, Access)>) {
        self.bump();
        let result = self.type_with_operands();
        self.close(TokenKind::RightParen);
        result
    }

    /// `type-name`, with the expressions inside it.
    pub(super) fn type_with_operands(&mut self) -> (Type, Vec<(ExprId, Access)>) {
        let first = self.type_operands.len();
        (self.type_name(), self.type_operands.split_off(first))
    }

    /// `( type-name ) cast-expression`, or a compound literal.
    fn cast(&mut self) -> ExprId {
        let start = self.position;
        let (ty, operands) = self.parenthesized_type();
        if self.at(TokenKind::LeftBrace) {
            return self.compound_literal(ty, operands, start);
        }
        let operand = self.prefixed_operand();
        self.convert(operand, ty, &operands, start)
    }

    /// The braces of a `compound-literal`, and any postfix operators.
    fn compound_literal(&mut self, mut ty: Type, mut operands: Vec<(ExprId, Access)>, start: u32) -> ExprId {
        operands.push((self.nested(|this| this.initializer(&mut ty)), Access::Read));
        let literal = self.add_expression(ExprKind::Opaque(operands.into()), ty, start);
        self.postfix_operators(literal)
    }

    /// `([s1][s2]…) cast-expression`: OpenMP's array shaping.
    fn array_shaping(&mut self) -> ExprId {
        let start = self.bump();
        let mut lengths = Vec::new();
        while lengths.len() < super::MAX_NESTING as usize && self.eat(TokenKind::LeftBracket) {
            lengths.push(self.expression());
            self.close(TokenKind::RightBracket);
        }
        self.close(TokenKind::RightParen);
        let pointer = self.prefixed_operand();
        let element = self.referenced(self.type_of_expression(pointer)).unwrap_or_else(unknown);
        let ty = lengths.iter().rev().fold(element, |ty, &length| array_of(ty, self.extent(length)));
        self.add_expression(ExprKind::Cast(pointer, lengths.into()), ty, start)
    }

    /// `sizeof`, `alignof` or `_Countof`, of a type name or a `unary-expression`.
    fn measure(&mut self, keyword: Keyword) -> ExprId {
        let start = self.bump();
        let operand = if self.at(TokenKind::LeftParen) && self.starts_type_name(self.position + 1) {
            let (ty, operands) = self.parenthesized_type();
            if !self.at(TokenKind::LeftBrace) {
                let value = self.measured(keyword, &ty);
                return self.inquiry(value, operands.iter().map(|it| it.0).collect(), Basic::UnsignedLong, start);
            }
            self.compound_literal(ty, operands, start + 1)
        } else {
            self.prefixed_operand()
        };
        // An object may be aligned more strictly than its type.
        let value = self.measured(keyword, self.type_of_expression(operand)).filter(|_| keyword != Keyword::Alignof);
        self.inquiry(value, Box::new([operand]), Basic::UnsignedLong, start)
    }

    fn measured(&self, keyword: Keyword, ty: &Type) -> Option<u64> {
        match (keyword, ty.resolved()) {
            (Keyword::Sizeof, _) => self.dialect.size_of(ty),
            (Keyword::Alignof, _) => self.dialect.align_of(ty),
            (_, Kind::Array(array)) if let Extent::Fixed(length) = array.1 => Some(length),
            _ => None,
        }
    }

    pub(super) fn inquiry(&mut self, value: Option<u64>, operands: Box<[ExprId]>, ty: Basic, start: u32) -> ExprId {
        let value = value.and_then(|value| value.try_into().ok());
        self.add_valued(ExprKind::Inquiry { value, operands }, self.dialect.ty(ty), start, value.into())
    }
}

/// The operator and its precedence.
#[inline]
fn binary_operator(kind: TokenKind) -> Option<(BinaryOp, u8)> {
    Some(match kind {
        TokenKind::PipePipe => (BinaryOp::Or, 1),
        TokenKind::AmpAmp => (BinaryOp::And, 2),
        TokenKind::Pipe => (BinaryOp::BitOr, 3),
        TokenKind::Caret => (BinaryOp::BitXor, 4),
        TokenKind::Amp => (BinaryOp::BitAnd, 5),
        TokenKind::EqualEqual => (BinaryOp::Equal, 6),
        TokenKind::BangEqual => (BinaryOp::NotEqual, 6),
        TokenKind::Less => (BinaryOp::Less, 7),
        TokenKind::LessEqual => (BinaryOp::LessEqual, 7),
        TokenKind::Greater => (BinaryOp::Greater, 7),
        TokenKind::GreaterEqual => (BinaryOp::GreaterEqual, 7),
        TokenKind::LessLess => (BinaryOp::ShiftLeft, 8),
        TokenKind::GreaterGreater => (BinaryOp::ShiftRight, 8),
        TokenKind::Plus => (BinaryOp::Add, 9),
        TokenKind::Minus => (BinaryOp::Subtract, 9),
        TokenKind::Star => (BinaryOp::Multiply, 10),
        TokenKind::Slash => (BinaryOp::Divide, 10),
        TokenKind::Percent => (BinaryOp::Remainder, 10),
        _ => return None,
    })
}

/// For an assignment operator, the operation that it is compounded with.
#[inline]
fn assignment_operator(kind: TokenKind) -> Option<Option<BinaryOp>> {
    Some(Some(match kind {
        TokenKind::Equal => return Some(None),
        TokenKind::PlusEqual => BinaryOp::Add,
        TokenKind::MinusEqual => BinaryOp::Subtract,
        TokenKind::StarEqual => BinaryOp::Multiply,
        TokenKind::SlashEqual => BinaryOp::Divide,
        TokenKind::PercentEqual => BinaryOp::Remainder,
        TokenKind::LessLessEqual => BinaryOp::ShiftLeft,
        TokenKind::GreaterGreaterEqual => BinaryOp::ShiftRight,
        TokenKind::AmpEqual => BinaryOp::BitAnd,
        TokenKind::PipeEqual => BinaryOp::BitOr,
        TokenKind::CaretEqual => BinaryOp::BitXor,
        _ => return None,
    }))
}
