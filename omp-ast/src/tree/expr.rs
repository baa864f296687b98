//! Expressions.

use omp_ir::{Name, TokenRange};

use super::{LoopControl, StmtId, SymbolId};
use crate::Type;

/// Identifies an [`Expr`].
pub type ExprId = la_arena::Idx<Expr>;

/// An expression. Its operands are allocated before it, so a loop over the arena visits them first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expr {
    /// What it is.
    pub kind: ExprKind,
    /// Its type, before any array decays to a pointer.
    pub ty: Type,
    /// Its tokens.
    pub range: TokenRange,
}

/// The kinds of expression.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ExprKind {
    /// An integer, character or logical literal, with its value; true is 1.
    Integer(i64),
    /// Any other literal.
    Literal,
    /// A name. Every use of a variable, function or constant is one of these, in opaque code too.
    Name(SymbolId),
    /// An expression in parentheses.
    Paren(ExprId),
    /// A unary operation.
    Unary(UnaryOp, ExprId),
    /// A binary operation on intrinsic types. A defined operation is a [`ExprKind::Call`] or is opaque.
    Binary(BinaryOp, ExprId, ExprId),
    /// An assignment.
    Assign {
        /// The operator of a compound assignment.
        operator: Option<BinaryOp>,
        /// What is assigned.
        target: ExprId,
        /// The value.
        value: ExprId,
    },
    /// Fortran's `pointer => target`.
    Associate {
        /// The pointer.
        pointer: ExprId,
        /// Its new target.
        target: ExprId,
    },
    /// `test ? then : otherwise`. GNU's `a ?: b` has `then` equal to `test`.
    Conditional {
        /// The condition.
        test: ExprId,
        /// The value when it holds.
        then: ExprId,
        /// The value when it does not.
        otherwise: ExprId,
    },
    /// A cast to the node's type, or the shaping of a pointer, with the expressions that the type holds.
    Cast(ExprId, Box<[ExprId]>),
    /// A function or subroutine call.
    Call {
        /// What is called.
        callee: ExprId,
        /// The arguments as written.
        arguments: Box<[Argument]>,
    },
    /// An array element, array section or substring. C has one subscript a node.
    Index {
        /// The array or pointer.
        base: ExprId,
        /// The subscripts as written.
        subscripts: Box<[Subscript]>,
    },
    /// `base.name`, `base->name` or `base%name`.
    Member {
        /// The structure, or the pointer to it.
        base: ExprId,
        /// The member.
        name: Name,
        /// Whether it is `->`.
        arrow: bool,
    },
    /// `sizeof`, `_Alignof`, `offsetof` and the like: only the operands' types matter.
    Inquiry {
        /// The value, when it is a known constant.
        value: Option<i64>,
        /// The expressions inside.
        operands: Box<[ExprId]>,
    },
    /// An implied `do` in an input/output list or array constructor.
    ImpliedDo(Box<(LoopControl, Vec<ExprId>)>),
    /// A GNU statement expression, with its block.
    Statements(StmtId),
    /// Anything else, such as an initializer list, a constructor or `_Generic`, with what it does to its operands.
    Opaque(Box<[(ExprId, Access)]>),
    /// An operand of a directive that is no expression: the name of a `critical`, a reduction or a mapper.
    Word(Name),
    /// An operand of a directive that names the node's type.
    TypeName,
    /// Tokens that could not be parsed or resolved.
    Error,
}

/// An actual argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Argument {
    /// The expression.
    pub value: ExprId,
    /// Its keyword.
    pub keyword: Option<Name>,
    /// What the call may do to the expression itself, as far as the interface tells. In C that is to read it. In
    /// Fortran it follows `intent` and `value`, and is [`Access::Address`] for a variable when nothing is known.
    pub access: Access,
}

/// One subscript.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subscript {
    /// An index, or a vector subscript.
    Element(ExprId),
    /// C's `[lower : length : stride]`.
    Section {
        /// The lower bound.
        lower: Option<ExprId>,
        /// The number of elements.
        length: Option<ExprId>,
        /// The stride.
        stride: Option<ExprId>,
    },
    /// Fortran's `lower : upper : stride`.
    Triplet {
        /// The lower bound.
        lower: Option<ExprId>,
        /// The inclusive upper bound.
        upper: Option<ExprId>,
        /// The stride.
        stride: Option<ExprId>,
    },
}

/// What code does to an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    /// Uses only its type, shape or presence.
    Inquire,
    /// Reads it.
    Read,
    /// Writes it.
    Write,
    /// Reads and writes it.
    Update,
    /// Takes its address, or passes it by reference: anything may follow.
    Address,
}

/// A unary operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    /// `+x`
    Plus,
    /// `-x`
    Negate,
    /// `!x`, `.not. x`
    Not,
    /// `~x`
    Complement,
    /// `*x`
    Dereference,
    /// `&x`
    AddressOf,
    /// `++x`
    PreIncrement,
    /// `--x`
    PreDecrement,
    /// `x++`
    PostIncrement,
    /// `x--`
    PostDecrement,
}

/// A binary operator. Some are intrinsic functions in Fortran, and so appear only in analysed or generated code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    /// `+`
    Add,
    /// `-`
    Subtract,
    /// `*`
    Multiply,
    /// `/`
    Divide,
    /// `%`, `mod`
    Remainder,
    /// `**`
    Power,
    /// `//`
    Concatenate,
    /// `<<`
    ShiftLeft,
    /// `>>`
    ShiftRight,
    /// `&`, `iand`
    BitAnd,
    /// `|`, `ior`
    BitOr,
    /// `^`, `ieor`
    BitXor,
    /// `&&`, `.and.`
    And,
    /// `||`, `.or.`
    Or,
    /// `.eqv.`
    Equivalent,
    /// `.neqv.`
    NotEquivalent,
    /// `==`
    Equal,
    /// `!=`, `/=`
    NotEqual,
    /// `<`
    Less,
    /// `<=`
    LessEqual,
    /// `>`
    Greater,
    /// `>=`
    GreaterEqual,
    /// `min`
    Min,
    /// `max`
    Max,
    /// C's comma operator.
    Comma,
}
