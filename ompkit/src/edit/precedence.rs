//! How tightly expressions bind, and how each language spells its operators.

use omp_ast::ExprKind;

use crate::Language;
use crate::syntax::{BinaryOp, Expression, UnaryOp};

/// From the loosest to the tightest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    Comma,
    Assignment,
    Conditional,
    Equivalence,
    Or,
    And,
    /// Fortran's `.not.`.
    Not,
    BitOr,
    BitXor,
    BitAnd,
    Equality,
    Relation,
    /// C's shifts, and Fortran's concatenation.
    Shift,
    Sum,
    Product,
    Power,
    Unary,
    Primary,
}

/// How a binary operator is written.
pub(super) enum Spelling {
    Infix(&'static str, Level),
    Function(&'static str),
}

pub(super) fn binary(operator: BinaryOp, language: Language) -> Option<Spelling> {
    use BinaryOp::*;
    use Spelling::{Function, Infix};
    let both = |text, level| [Some(Infix(text, level)), Some(Infix(text, level))];
    let c_infix = |text, level, name| [Some(Infix(text, level)), Some(Function(name))];
    let [c, fortran] = match operator {
        Add => both("+", Level::Sum),
        Subtract => both("-", Level::Sum),
        Multiply => both("*", Level::Product),
        Divide => both("/", Level::Product),
        Remainder => c_infix("%", Level::Product, "mod"),
        Power => [Some(Function("pow")), Some(Infix("**", Level::Power))],
        Concatenate => [None, Some(Infix("//", Level::Shift))],
        ShiftLeft => c_infix("<<", Level::Shift, "shiftl"),
        ShiftRight => c_infix(">>", Level::Shift, "shifta"),
        BitAnd => c_infix("&", Level::BitAnd, "iand"),
        BitOr => c_infix("|", Level::BitOr, "ior"),
        BitXor => c_infix("^", Level::BitXor, "ieor"),
        And => [Some(Infix("&&", Level::And)), Some(Infix(".and.", Level::And))],
        Or => [Some(Infix("||", Level::Or)), Some(Infix(".or.", Level::Or))],
        Equivalent => [None, Some(Infix(".eqv.", Level::Equivalence))],
        NotEquivalent => [None, Some(Infix(".neqv.", Level::Equivalence))],
        Equal => both("==", Level::Equality),
        NotEqual => [Some(Infix("!=", Level::Equality)), Some(Infix("/=", Level::Equality))],
        Less => both("<", Level::Relation),
        LessEqual => both("<=", Level::Relation),
        Greater => both(">", Level::Relation),
        GreaterEqual => both(">=", Level::Relation),
        Min => [None, Some(Function("min"))],
        Max => [None, Some(Function("max"))],
        Comma => [Some(Infix(",", Level::Comma)), None],
    };
    if language == Language::C { c } else { fortran }
}

impl Level {
    /// What the operands of an infix operator of this level need.
    pub fn operands(self) -> [Self; 2] {
        match self {
            Self::Comma => [self, Self::Assignment],
            Self::Equivalence | Self::Or => [self, Self::And],
            Self::And => [self, Self::Not],
            // Compilers warn where these are mixed with other operators, and Fortran's comparisons do not chain.
            Self::BitOr | Self::BitXor | Self::BitAnd | Self::Shift => [Self::Product; 2],
            Self::Equality | Self::Relation => [Self::Shift; 2],
            Self::Sum => [self, Self::Product],
            Self::Product => [self, Self::Power],
            _ => [Self::Primary; 2],
        }
    }

    /// That of a unary operation, and what its operand needs. One that starts with an operator that can also be binary
    /// counts as a sum, so that it never follows another: Fortran forbids `a * -b`, and C misreads `a--b` and `a/*p`.
    pub fn unary(operator: UnaryOp, language: Language) -> (Self, Self) {
        match (operator, language) {
            (UnaryOp::PostIncrement | UnaryOp::PostDecrement, _) => (Self::Primary, Self::Primary),
            (UnaryOp::Not, Language::Fortran) => (Self::Not, Self::Equality),
            (UnaryOp::Not | UnaryOp::Complement, _) => (Self::Unary, Self::Unary),
            _ => (Self::Sum, Self::Unary),
        }
    }

    /// That of an expression of the source.
    pub fn of(expression: Expression<'_>) -> Self {
        let (tree, language) = (expression.tree, expression.language());
        let tokens = tree.tokens_of(expression.range());
        match tree[expression.1].kind {
            ExprKind::Binary(operator, ..) => match binary(operator, language) {
                Some(Spelling::Infix(_, level)) => level,
                _ => Self::Assignment,
            },
            ExprKind::Unary(operator, _) => Self::unary(operator, language).0,
            ExprKind::Assign { .. } | ExprKind::Associate { .. } => Self::Assignment,
            ExprKind::Conditional { .. } => Self::Conditional,
            ExprKind::Cast(..) | ExprKind::Inquiry { .. } if language == Language::C => Self::Unary,
            // A defined operation is a call too.
            ExprKind::Call { callee, .. } if tree[callee].range.start != expression.range().start => Self::Assignment,
            ExprKind::Opaque(_) | ExprKind::Error if tokens.len() > 1 => Self::Assignment,
            _ => Self::Primary,
        }
    }

    /// What an expression needs in the place of `expression`.
    pub fn needed_for(expression: Expression<'_>) -> Self {
        let (tree, language, id) = (expression.tree, expression.language(), expression.1);
        let Some(parent) = expression.parent().and_then(|it| it.cast::<Expression>()) else { return Self::Assignment };
        match tree[parent.1].kind {
            ExprKind::Binary(operator, left, _) => match binary(operator, language) {
                Some(Spelling::Infix(_, level)) => level.operands()[usize::from(id != left)],
                _ => Self::Primary,
            },
            ExprKind::Unary(operator, _) => Self::unary(operator, language).1,
            ExprKind::Assign { target, .. } if target == id => Self::Sum,
            ExprKind::Index { base, .. } if base == id => Self::Primary,
            ExprKind::Call { callee, .. } if callee == id || Self::of(parent) != Self::Primary => Self::Primary,
            ExprKind::Paren(_) => Self::Comma,
            ExprKind::Assign { .. } | ExprKind::Associate { .. } | ExprKind::Call { .. } => Self::Assignment,
            ExprKind::Index { .. } | ExprKind::Conditional { .. } | ExprKind::ImpliedDo(_) => Self::Equivalence,
            _ => Self::Primary,
        }
    }
}
