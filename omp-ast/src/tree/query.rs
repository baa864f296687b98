//! Small questions about expressions and tokens.

use std::mem::discriminant;

use omp_ir::{Name, Token, TokenFlags, TokenKind, TokenRange};

use super::{Access, BinaryOp, ExprId, ExprKind, Node, StmtId, StmtKind, Subscript, SymbolId, Tree, UnaryOp};
use crate::TypeClass;

/// How deep [`Tree::constant`] looks into anything but a left operand.
const CONSTANT_DEPTH: u32 = 64;

impl Tree {
    /// `expression` without the parentheses around it.
    pub fn strip_parens(&self, mut expression: ExprId) -> ExprId {
        while let ExprKind::Paren(inner) = self[expression].kind {
            expression = inner;
        }
        expression
    }

    /// The symbol that `expression` names, if it is just a name, in parentheses or not.
    pub fn symbol_of(&self, expression: ExprId) -> Option<SymbolId> {
        match self[self.strip_parens(expression)].kind {
            ExprKind::Name(symbol) => Some(symbol),
            _ => None,
        }
    }

    /// The identifier that `expression` is, whether or not it names a symbol.
    pub fn word_of(&self, expression: ExprId) -> Option<Name> {
        match self[expression].kind {
            ExprKind::Word(word) => Some(word),
            _ => self.symbol_of(expression).map(|symbol| self[symbol].name),
        }
    }

    /// A designator, then what it is part of or reached through, down to its base: `s.a[i]`, `s.a`, `s`.
    pub fn designator_path(&self, designator: ExprId) -> impl Iterator<Item = ExprId> + '_ {
        std::iter::successors(Some(designator), |&expression| match self[expression].kind {
            ExprKind::Paren(base) if self.language == omp_ir::Language::C => Some(base),
            ExprKind::Index { base, .. }
            | ExprKind::Member { base, .. }
            | ExprKind::Unary(UnaryOp::Dereference, base) => Some(base),
            ExprKind::Cast(base, _) if self.is_c_pointer(base) => Some(base),
            _ => None,
        })
    }

    /// The symbol at the base of a designator, through pointers too: `p` for `p->a[i]` and for `*p`.
    pub fn base_variable(&self, designator: ExprId) -> Option<SymbolId> {
        match self[self.designator_path(designator).last()?].kind {
            ExprKind::Name(symbol) => Some(symbol),
            _ => None,
        }
    }

    /// Whether the expression or statement uses `symbol`.
    pub fn mentions(&self, root: impl Into<Node>, symbol: SymbolId) -> bool {
        self.expressions_in(root).any(|(expression, _)| self[expression].kind == ExprKind::Name(symbol))
    }

    /// Whether two expressions are written alike, parentheses aside, and name the same symbols.
    pub fn same_expression(&self, left: ExprId, right: ExprId) -> bool {
        let mut pending = smallvec::SmallVec::<[_; 8]>::from_elem((left, right), 1);
        while let Some((left, right)) = pending.pop() {
            let (left, right) = (self.strip_parens(left), self.strip_parens(right));
            let (lefts, rights) = (self.operands(left, Access::Read), self.operands(right, Access::Read));
            if !self.same_node(left, right) || lefts.len() != rights.len() {
                return false;
            }
            pending.extend(lefts.iter().zip(&rights).map(|(left, right)| (left.0, right.0)));
        }
        true
    }

    fn same_node(&self, left: ExprId, right: ExprId) -> bool {
        use ExprKind::*;
        let form = |subscript: &Subscript| match *subscript {
            Subscript::Element(_) => None,
            Subscript::Section { lower, length: limit, .. } | Subscript::Triplet { lower, upper: limit, .. } => {
                Some((lower.is_some(), limit.is_some()))
            }
        };
        let texts = |it: ExprId| self.tokens_of(self[it].range).iter().map(|token| token.text);
        match (&self[left].kind, &self[right].kind) {
            (a @ (Integer(_) | Name(_) | Word(_) | Statements(_)), b) => a == b,
            (Unary(a, _), Unary(b, _)) => a == b,
            (Binary(a, ..), Binary(b, ..)) => a == b,
            (Assign { operator: a, .. }, Assign { operator: b, .. }) => a == b,
            (Member { name: a, arrow: x, .. }, Member { name: b, arrow: y, .. }) => (a, x) == (b, y),
            (Index { subscripts: a, .. }, Index { subscripts: b, .. }) => a.iter().map(form).eq(b.iter().map(form)),
            (Call { arguments: a, .. }, Call { arguments: b, .. }) => {
                a.iter().map(|it| it.keyword).eq(b.iter().map(|it| it.keyword))
            }
            (Cast(..), Cast(..)) | (TypeName, TypeName) => self[left].ty == self[right].ty,
            (Literal, Literal) | (Opaque(_), Opaque(_)) | (Inquiry { .. }, Inquiry { .. }) => {
                texts(left).eq(texts(right))
            }
            (Error, _) => false,
            (a, b) => discriminant(a) == discriminant(b),
        }
    }

    /// The value of an integer or logical constant expression.
    pub fn constant(&self, expression: ExprId) -> Option<i64> {
        self.fold(expression, CONSTANT_DEPTH)
    }

    fn fold(&self, expression: ExprId, depth: u32) -> Option<i64> {
        let depth = depth.checked_sub(1)?;
        let mut chain = smallvec::SmallVec::<[_; 4]>::new();
        let mut first = self.strip_parens(expression);
        while let ExprKind::Binary(operator, left, right) = self[first].kind {
            chain.push((first, operator, right));
            first = self.strip_parens(left);
        }
        let mut value = match &self[first].kind {
            ExprKind::Integer(value) => *value,
            ExprKind::Name(symbol) => self[*symbol].value?,
            ExprKind::Inquiry { value, .. } => (*value)?,
            ExprKind::Cast(operand, _) => self.converted(self.fold(*operand, depth)?, first)?,
            ExprKind::Conditional { test, then, otherwise } => {
                self.fold(if self.fold(*test, depth)? != 0 { *then } else { *otherwise }, depth)?
            }
            ExprKind::Unary(operator, operand) => {
                let value = self.fold(*operand, depth)?;
                let value = match operator {
                    UnaryOp::Plus => value,
                    UnaryOp::Negate => value.checked_neg()?,
                    UnaryOp::Not => (value == 0).into(),
                    UnaryOp::Complement => !value,
                    _ => return None,
                };
                self.converted(value, first)?
            }
            _ => return None,
        };
        for (node, operator, right) in chain.into_iter().rev() {
            value = match operator {
                BinaryOp::And if value == 0 => 0,
                BinaryOp::Or if value != 0 => 1,
                _ => self.converted(operator.apply(value, self.fold(right, depth)?)?, node)?,
            };
        }
        Some(value)
    }

    /// `value` as the type of `node` holds it.
    fn converted(&self, value: i64, node: ExprId) -> Option<i64> {
        let ty = &self[node].ty;
        match (ty.class(), ty.element_size()) {
            (TypeClass::Integer, Some(size @ 1..8)) => {
                let spare = 64 - 8 * size;
                Some(if ty.is_unsigned() { ((value as u64) << spare >> spare) as i64 } else { value << spare >> spare })
            }
            (TypeClass::Integer | TypeClass::Unknown, _) => Some(value),
            (TypeClass::Logical, _) => Some((value != 0).into()),
            _ => None,
        }
    }

    /// The statements of `statement` with the blocks around them taken off, and without labels and null statements.
    pub fn flatten(&self, statement: StmtId) -> Vec<StmtId> {
        let (mut pending, mut flat) = (vec![statement], Vec::new());
        while let Some(statement) = pending.pop() {
            match &self[statement].kind {
                StmtKind::Block { statements, .. } => pending.extend(statements.iter().rev()),
                StmtKind::Label(_) | StmtKind::Empty => {}
                _ => flat.push(statement),
            }
        }
        flat
    }

    /// Whether a part of the expression or statement could not be parsed or resolved.
    pub fn has_errors(&self, root: impl Into<Node>) -> bool {
        self.descendants(root).any(|node| match node {
            Node::Stmt(statement) => self[statement].kind == StmtKind::Error,
            Node::Expr(expression, _) => self[expression].kind == ExprKind::Error,
        })
    }

    /// The tokens to point at for `statement`: those before the first statement inside it.
    pub fn head(&self, statement: StmtId) -> TokenRange {
        let range = self[statement].range;
        let end = match self[statement].kind {
            StmtKind::Construct(construct) => return self[construct].directive,
            StmtKind::For { body, .. } => self[body].range.start,
            _ => self.children(statement).first().map_or(range.end, |&first| self[first].range.start),
        };
        let end = end.max(range.start + 1);
        let is_terminated = self.tokens.get(end as usize - 1).is_some_and(|it| it.kind == TokenKind::StatementEnd);
        TokenRange::new(range.start, end - u32::from(is_terminated))
    }

    /// The tokens of `range`.
    pub fn tokens_of(&self, range: TokenRange) -> &[Token] {
        self.tokens.get(range.indices()).unwrap_or_default()
    }

    /// The tokens of `range` on one line, spaced as in the source, without directive and statement markers.
    pub fn bytes(&self, range: TokenRange) -> Vec<u8> {
        let is_word = |token: &Token| matches!(token.kind, TokenKind::Identifier | TokenKind::Number);
        let mut text = Vec::new();
        let mut previous: Option<&Token> = None;
        for token in self.tokens_of(range) {
            if matches!(token.kind, TokenKind::PragmaStart | TokenKind::PragmaEnd | TokenKind::StatementEnd) {
                continue;
            }
            if previous
                .is_some_and(|it| token.flags.contains(TokenFlags::SPACE_BEFORE) || is_word(it) && is_word(token))
            {
                text.push(b' ');
            }
            text.extend_from_slice(token.text.as_bytes());
            previous = Some(token);
        }
        text
    }

    /// [`Self::bytes`], converted for display.
    pub fn text(&self, range: TokenRange) -> String {
        String::from_utf8_lossy(&self.bytes(range)).into_owned()
    }
}

impl BinaryOp {
    /// Its result for two integers, unless that overflows or is undefined.
    pub fn apply(self, left: i64, right: i64) -> Option<i64> {
        Some(match self {
            Self::Add => left.checked_add(right)?,
            Self::Subtract => left.checked_sub(right)?,
            Self::Multiply => left.checked_mul(right)?,
            Self::Divide => left.checked_div(right)?,
            Self::Remainder => left.checked_rem(right)?,
            Self::Power => left.checked_pow(right.try_into().ok()?)?,
            Self::ShiftLeft => left.checked_shl(right.try_into().ok()?)?,
            Self::ShiftRight => left.checked_shr(right.try_into().ok()?)?,
            Self::BitAnd => left & right,
            Self::BitOr => left | right,
            Self::BitXor => left ^ right,
            Self::And => (left != 0 && right != 0).into(),
            Self::Or => (left != 0 || right != 0).into(),
            Self::Equivalent => ((left != 0) == (right != 0)).into(),
            Self::NotEquivalent => ((left != 0) != (right != 0)).into(),
            Self::Equal => (left == right).into(),
            Self::NotEqual => (left != right).into(),
            Self::Less => (left < right).into(),
            Self::LessEqual => (left <= right).into(),
            Self::Greater => (left > right).into(),
            Self::GreaterEqual => (left >= right).into(),
            Self::Min => left.min(right),
            Self::Max => left.max(right),
            Self::Concatenate | Self::Comma => return None,
        })
    }

    /// The comparison that holds with its operands swapped; `None` if it is no comparison.
    pub fn mirrored(self) -> Option<Self> {
        Some(match self {
            Self::Less => Self::Greater,
            Self::LessEqual => Self::GreaterEqual,
            Self::Greater => Self::Less,
            Self::GreaterEqual => Self::LessEqual,
            Self::Equal | Self::NotEqual => self,
            _ => return None,
        })
    }
}
