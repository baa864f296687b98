//! Expressions and designators (Fortran 2018, 9 and 10.1).

use std::sync::LazyLock;

use omp_ast::types::fortran::{Base, Value};
use omp_ast::{Access, BinaryOp, ExprId, ExprKind, LoopControl, SymbolId, SymbolKind, Type, TypeClass, UnaryOp};
use omp_ir::{Name, NameTable, Token, TokenKind};

use super::Parser;
use super::typing::{base_of, is_derived};
use crate::head;

/// How tightly operators bind, loosest first (table 10.1).
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Defined,
    Equivalence,
    Or,
    And,
    Relation,
    Concatenation,
    Sum,
    Product,
    Power,
    Primary,
}

/// What a word between dots means, unless a program defines it.
#[derive(Clone, Copy)]
enum Dotted {
    Binary(BinaryOp),
    Not,
    Constant(bool),
}

static DOTTED: LazyLock<NameTable<Dotted>> = LazyLock::new(|| {
    use BinaryOp::*;
    let binary = [
        (".and.", And),
        (".or.", Or),
        (".eqv.", Equivalent),
        (".neqv.", NotEquivalent),
        (".xor.", NotEquivalent),
        (".eq.", Equal),
        (".ne.", NotEqual),
        (".lt.", Less),
        (".le.", LessEqual),
        (".gt.", Greater),
        (".ge.", GreaterEqual),
    ];
    let others = [(".not.", Dotted::Not), (".true.", Dotted::Constant(true)), (".false.", Dotted::Constant(false))];
    binary.into_iter().map(|(text, operator)| (text, Dotted::Binary(operator))).chain(others).collect()
});

fn dotted(token: Token) -> Option<Dotted> {
    DOTTED.get(token.text).or_else(|| {
        let text = token.text.as_bytes();
        DOTTED.get(Name::new(&text[..memchr::memchr(b'_', text)?]))
    })
}

/// An operator's level, and that of its right operand.
fn levels(operator: Option<BinaryOp>) -> (Level, Level) {
    use BinaryOp::*;
    match operator {
        None => (Level::Defined, Level::Equivalence),
        Some(Equivalent | NotEquivalent) => (Level::Equivalence, Level::Or),
        Some(Or) => (Level::Or, Level::And),
        Some(And) => (Level::And, Level::Relation),
        Some(Concatenate) => (Level::Concatenation, Level::Sum),
        Some(Add | Subtract) => (Level::Sum, Level::Product),
        Some(Multiply | Divide) => (Level::Product, Level::Power),
        Some(Power) => (Level::Power, Level::Power),
        Some(_) => (Level::Relation, Level::Concatenation),
    }
}

impl Parser<'_> {
    pub(super) fn parse_expression(&mut self) -> ExprId {
        self.operation(Level::Defined)
    }

    /// Reads a designator that is known to name data, whatever its declaration says so far.
    pub(super) fn variable(&mut self) -> ExprId {
        if self.is(TokenKind::Identifier) { self.designator(true) } else { self.primary() }
    }

    /// Reads an operand that is usually a variable.
    pub(super) fn variable_or_expression(&mut self) -> ExprId {
        let start = self.at;
        let left = self.variable();
        self.operators(left, start, Level::Defined)
    }

    /// `(` expression `)`, without a node for the parentheses.
    pub(super) fn condition(&mut self) -> ExprId {
        self.expect(TokenKind::LeftParen);
        let condition = self.parse_expression();
        self.expect(TokenKind::RightParen);
        condition
    }

    fn operation(&mut self, level: Level) -> ExprId {
        let start = self.at;
        let left = self.unary(level);
        self.operators(left, start, level)
    }

    #[inline]
    fn operators(&mut self, mut left: ExprId, start: u32, level: Level) -> ExprId {
        while let Some(operator) = self.binary_operator() {
            let (own, inner) = levels(operator);
            if own < level {
                break;
            }
            self.at += 1;
            let right = self.inner(|this| this.operation(inner));
            left = match operator.filter(|_| !is_derived(&self.tree[left].ty) && !is_derived(&self.tree[right].ty)) {
                Some(operator) => {
                    let value = self.value(left).zip(self.value(right)).and_then(|(l, r)| operator.apply(l, r));
                    let ty = self.binary_type(operator, left, right);
                    self.add(ExprKind::Binary(operator, left, right), ty, start, value)
                }
                None => self.opaque(&[left, right], Type::Unknown, start),
            };
        }
        left
    }

    /// The binary operator at the cursor; `Some(None)` for a defined one.
    #[inline]
    fn binary_operator(&self) -> Option<Option<BinaryOp>> {
        let token = self.token_at(0);
        Some(Some(match token.kind {
            TokenKind::Plus => BinaryOp::Add,
            TokenKind::Minus => BinaryOp::Subtract,
            TokenKind::Star => BinaryOp::Multiply,
            TokenKind::Slash if self.peek_at(1) != TokenKind::RightParen => BinaryOp::Divide,
            TokenKind::StarStar => BinaryOp::Power,
            TokenKind::SlashSlash => BinaryOp::Concatenate,
            TokenKind::EqualEqual => BinaryOp::Equal,
            TokenKind::SlashEqual => BinaryOp::NotEqual,
            TokenKind::Less => BinaryOp::Less,
            TokenKind::LessEqual => BinaryOp::LessEqual,
            TokenKind::Greater => BinaryOp::Greater,
            TokenKind::GreaterEqual => BinaryOp::GreaterEqual,
            TokenKind::DotOperator => match dotted(token) {
                Some(Dotted::Binary(operator)) => operator,
                Some(_) => return None,
                None => return Some(None),
            },
            _ => return None,
        }))
    }

    /// Runs a rule that makes an expression one level further in.
    #[inline]
    pub(super) fn inner(&mut self, rule: impl FnOnce(&mut Self) -> ExprId) -> ExprId {
        self.nested(rule).unwrap_or_else(|| self.add_error(self.at))
    }

    pub(super) fn opaque(&mut self, operands: &[ExprId], ty: Type, start: u32) -> ExprId {
        self.add(ExprKind::Opaque(operands.iter().map(|&it| (it, Access::Read)).collect()), ty, start, None)
    }

    /// By extension a sign may follow another operator, as in `a * -b`.
    #[inline]
    fn unary(&mut self, level: Level) -> ExprId {
        let (start, token) = (self.at, self.token_at(0));
        let (operator, inner) = match token.kind {
            TokenKind::Plus => (Some(UnaryOp::Plus), level.max(Level::Product)),
            TokenKind::Minus => (Some(UnaryOp::Negate), level.max(Level::Product)),
            TokenKind::DotOperator => match dotted(token) {
                Some(Dotted::Not) => (Some(UnaryOp::Not), Level::Relation),
                Some(_) => return self.primary(),
                None if token.text == ".nil." => return self.primary(),
                None => (None, Level::Primary),
            },
            _ => return self.primary(),
        };
        self.at += 1;
        let operand = self.inner(|this| this.operation(inner));
        let Some(operator) = operator.filter(|_| !is_derived(&self.tree[operand].ty)) else {
            return self.opaque(&[operand], Type::Unknown, start);
        };
        let value = self.value(operand).and_then(|value| match operator {
            UnaryOp::Negate => value.checked_neg(),
            UnaryOp::Not => Some((value == 0).into()),
            _ => Some(value),
        });
        let ty = self.value_type(operand);
        self.add(ExprKind::Unary(operator, operand), ty, start, value)
    }

    pub(super) fn primary(&mut self) -> ExprId {
        let (start, token) = (self.at, self.token_at(0));
        match token.kind {
            TokenKind::Identifier => self.designator(false),
            TokenKind::Number => self.number(token.text.as_bytes()),
            TokenKind::String => {
                let literal = self.string(token.text.as_bytes());
                self.selectors(literal, start, true)
            }
            // `%val(x)`, `%ref(x)` and `%loc(x)`.
            TokenKind::Percent if self.peek_at(1) == TokenKind::Identifier => {
                let access = if self.token_at(1).text == "val" { Access::Read } else { Access::Address };
                self.at += 2;
                let operand = self.inner(Self::condition);
                self.add(ExprKind::Opaque([(operand, access)].into()), Type::Unknown, start, None)
            }
            TokenKind::DotOperator if token.text == ".nil." => {
                self.at += 1;
                self.add(ExprKind::Literal, Type::Unknown, start, None)
            }
            TokenKind::DotOperator if let Some(Dotted::Constant(value)) = dotted(token) => {
                let ty = self.literal_type(TypeClass::Logical, None);
                self.add(ExprKind::Integer(value.into()), ty, start, Some(value.into()))
            }
            TokenKind::LeftBracket => self.inner(Self::constructor),
            TokenKind::LeftParen if self.peek_at(1) == TokenKind::Slash => self.inner(Self::constructor),
            TokenKind::LeftParen => self.inner(Self::parentheses),
            _ => {
                self.expected("an expression");
                self.add_error(start)
            }
        }
    }

    fn number(&mut self, text: &[u8]) -> ExprId {
        let start = self.at;
        let digits = text.split(|&it| it == b'_').next().unwrap_or(text);
        if digits.iter().all(u8::is_ascii_digit) {
            let value = digits.iter().try_fold(0_i64, |sum, it| sum.checked_mul(10)?.checked_add((it - b'0').into()));
            let ty = self.literal_type(TypeClass::Integer, None);
            return self.add(value.map_or(ExprKind::Literal, ExprKind::Integer), ty, start, value);
        }
        if digits.ends_with(b"u") {
            self.literal_type(TypeClass::Integer, None);
            return self.add(ExprKind::Literal, Type::Unknown, start, None);
        }
        let kind = digits.iter().find_map(|letter| match letter {
            b'd' => Some(self.double_kind()),
            b'q' => Some(16),
            _ => None,
        });
        let ty = self.literal_type(TypeClass::Real, kind);
        self.add(ExprKind::Literal, ty, start, None)
    }

    /// Takes a literal, and gives its type.
    fn literal_type(&mut self, class: TypeClass, kind: Option<i64>) -> Type {
        let kind = self.note_kind_name().or(kind.map(Value::Constant));
        self.at += 1;
        Type::Fortran(kind.map_or_else(|| self.default_base(class), |kind| Base::Numeric { class, kind }).into())
    }

    /// The kind parameter of the literal at the cursor. If that is a name, the token is noted as referring to it.
    pub(super) fn note_kind_name(&mut self) -> Option<Value> {
        let kind = kind_parameter(self.token_at(0))?;
        if let Some(number) = std::str::from_utf8(kind).ok().and_then(|it| it.parse().ok()) {
            return Some(Value::Constant(number));
        }
        let symbol = self.find(Name::new(kind.to_ascii_lowercase()));
        self.tree.type_references.extend(symbol.map(|it| (self.at, it)));
        Some(symbol.and_then(|it| self.tree[it].value).map_or(Value::Unknown, Value::Constant))
    }

    /// A character literal; or a BOZ or Hollerith one, which has no type.
    fn string(&mut self, text: &[u8]) -> ExprId {
        let start = self.at;
        let kind = self.note_kind_name();
        self.at += 1;
        let ty = match text {
            [mark @ (b'\'' | b'"'), inside @ .., last] if last == mark => {
                let length = inside.len() - inside.iter().filter(|it| *it == mark).count() / 2;
                character(Value::Constant(1), Value::Constant(length as i64))
            }
            _ => kind.map_or(Type::Unknown, |kind| character(kind, Value::Unknown)),
        };
        self.add(ExprKind::Literal, ty, start, None)
    }

    /// `(` expression `)`, a complex literal, or `(` test `?` value `:` value `)`.
    fn parentheses(&mut self) -> ExprId {
        let start = self.at;
        self.at += 1;
        let first = self.parse_expression();
        if self.eat(TokenKind::RightParen) {
            let ty = self.value_type(first);
            return self.add(ExprKind::Paren(first), ty, start, self.value(first));
        }
        let (mut parts, is_complex) = (vec![first], self.is(TokenKind::Comma));
        while self.eat(TokenKind::Comma) || self.eat(TokenKind::Question) || self.eat(TokenKind::Colon) {
            parts.push(self.parse_expression());
        }
        self.expect(TokenKind::RightParen);
        let ty = match parts[..] {
            [real, imaginary] if is_complex => self.complex_type(real, imaginary),
            [_, value, _, ..] if !is_complex => self.value_type(value),
            _ => Type::Unknown,
        };
        self.opaque(&parts, ty, start)
    }

    /// `[` [type-spec `::`] values `]`, or the same between `(/` and `/)`.
    fn constructor(&mut self) -> ExprId {
        let start = self.at;
        let is_square = self.eat(TokenKind::LeftBracket);
        self.at += if is_square { 0 } else { 2 };
        let operands = self.operands.len();
        let declared = self.type_before_colons();
        let mut items: Vec<_> = self.operands.drain(operands..).map(|it| it.0).collect();
        let first = items.len();
        if !matches!(self.peek(), TokenKind::RightBracket | TokenKind::Slash) {
            self.list(|this| items.push(this.list_item(Self::parse_expression, true)));
        }
        if !is_square {
            self.expect(TokenKind::Slash);
        }
        self.expect(if is_square { TokenKind::RightBracket } else { TokenKind::RightParen });
        let base = declared.or_else(|| base_of(&self.tree[*items.get(first)?].ty).cloned());
        let ty = self.array_of(base, 1);
        self.opaque(&items, ty, start)
    }

    /// Reads any type-spec `::`.
    pub(super) fn type_before_colons(&mut self) -> Option<Base> {
        let name_end = head::keyword(self.visible(), self.at as usize).map_or(self.at as usize + 1, |it| it.1);
        let is_there = self.is(TokenKind::Identifier)
            && head::kind(self.visible(), head::after_selector(self.visible(), name_end)) == TokenKind::ColonColon;
        let base = is_there.then(|| self.type_by_name())?;
        self.expect(TokenKind::ColonColon);
        Some(base)
    }

    /// An item, or `(` items `,` loop control `)`. With `owns_index`, the index is local to that implied `do`.
    pub(super) fn list_item(&mut self, item: fn(&mut Self) -> ExprId, owns_index: bool) -> ExprId {
        let start = self.at;
        let may_loop = self.is(TokenKind::LeftParen) && self.peek_at(1) != TokenKind::Slash;
        let equal = may_loop.then(|| head::find_outside_groups(self.visible(), start as usize + 1, TokenKind::Equal));
        let Some(index) = equal.flatten().map(|equal| equal as u32 - 1) else { return item(self) };
        self.inner(|this| {
            if owns_index {
                this.push_scope(start);
                this.statement_entity(this.tree.tokens[index as usize].text, index, None);
            }
            this.at += 1;
            let mut items = Vec::new();
            while this.at < index && !this.is_done() && this.type_before_colons().is_none() {
                items.push(this.list_item(item, owns_index));
                this.expect(TokenKind::Comma);
            }
            let control = this.loop_control(TokenKind::Comma);
            this.expect(TokenKind::RightParen);
            if owns_index {
                this.pop_scope(this.at);
            }
            let base = items.first().and_then(|&it| base_of(&this.tree[it].ty).cloned());
            let ty = this.array_of(base, 1);
            this.add(ExprKind::ImpliedDo(Box::new((control, items))), ty, start, None)
        })
    }

    /// variable `=` first separator last [separator step]
    pub(super) fn loop_control(&mut self, separator: TokenKind) -> LoopControl {
        let variable = self.variable();
        self.expect(TokenKind::Equal);
        let first = self.parse_expression();
        self.expect(separator);
        let last = self.parse_expression();
        LoopControl { variable, first, last, step: self.eat(separator).then(|| self.parse_expression()) }
    }

    /// A name with its subscripts, arguments, components and image selectors.
    fn designator(&mut self, is_data: bool) -> ExprId {
        let (name, start) = (self.token_at(0).text, self.at);
        self.at += 1;
        let base = match self.peek() {
            TokenKind::LeftParen if !is_data => self.reference(name, start),
            _ => match self.resolve(name, start) {
                Some(symbol) => self.name_expression(symbol, start),
                None => self.add_error(start),
            },
        };
        self.selectors(base, start, is_data)
    }

    pub(super) fn name_expression(&mut self, id: SymbolId, start: u32) -> ExprId {
        let symbol = &self.tree[id];
        let ty = match symbol.kind {
            SymbolKind::Function | SymbolKind::StatementFunction => Type::Fortran(Base::Procedure(None).into()),
            _ => symbol.ty.clone(),
        };
        self.add(ExprKind::Name(id), ty, start, symbol.value)
    }

    /// Reads what follows the name at the base of a designator.
    #[inline]
    pub(super) fn selectors(&mut self, mut base: ExprId, start: u32, is_data: bool) -> ExprId {
        loop {
            base = match self.peek() {
                TokenKind::LeftParen => self.inner(|this| this.subscripts_or_call(base, start, is_data)),
                TokenKind::Percent => self.component(base, start),
                TokenKind::LeftBracket => self.inner(|this| this.image_selector(base, start)),
                _ => return base,
            };
        }
    }

    pub(super) fn component(&mut self, base: ExprId, start: u32) -> ExprId {
        self.at += 1;
        let Some((name, _)) = self.name() else { return self.add_error(start) };
        let ty = self.component_type(base, name);
        self.add(ExprKind::Member { base, name, arrow: false }, ty, start, None)
    }

    pub(super) fn image_selector(&mut self, base: ExprId, start: u32) -> ExprId {
        self.at += 1;
        let mut operands = vec![(base, Access::Address)];
        self.list(|this| {
            this.eat_specifier();
            if this.is(TokenKind::Star) {
                this.at += 1;
                return;
            }
            operands.push((this.parse_expression(), Access::Read));
            if this.eat(TokenKind::Colon) && !this.eat(TokenKind::Star) {
                operands.push((this.parse_expression(), Access::Read));
            }
        });
        self.expect(TokenKind::RightBracket);
        self.add(ExprKind::Opaque(operands.into()), self.tree[base].ty.clone(), start, None)
    }
}

pub(super) fn character(kind: Value, length: Value) -> Type {
    Type::Fortran(Base::Character((kind, length).into()).into())
}

/// The kind parameter of a literal, as it is written.
pub(crate) fn kind_parameter(literal: Token) -> Option<&'static [u8]> {
    let text = literal.text.as_bytes();
    match literal.kind {
        TokenKind::String => text[..text.iter().position(|it| b"'\"".contains(it))?].strip_suffix(b"_"),
        _ => Some(&text[text.iter().position(|&it| it == b'_')? + 1..]),
    }
}
