//! Expressions of threaded code.

use std::ops;

use omp_ast::{BinaryOp, ExprId, SymbolId};
use smol_str::SmolStr;

use super::{FunctionId, LocalId, RegionId};

/// A type that runtime calls take and return.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    /// C's `_Bool`, and the type of a comparison.
    Bool,
    /// C's `int`.
    Int,
    /// A signed 64-bit integer.
    Long,
    /// A 64-bit integer whose arithmetic wraps, where the base language has one; `size_t`.
    Unsigned,
    /// An untyped pointer to data or code.
    Address,
}

/// The type of a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ty {
    /// One of the runtime's.
    Scalar(Scalar),
    /// One of the user's, unqualified and of rank zero.
    Host(omp_ast::Type),
}

impl From<Scalar> for Ty {
    fn from(scalar: Scalar) -> Self {
        Self::Scalar(scalar)
    }
}

/// An external C function. Emitters print its prototype or `bind(c)` interface from this.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    /// Its symbol.
    pub name: &'static str,
    /// Its parameters, all passed by value.
    pub parameters: &'static [Scalar],
    /// What it returns.
    pub result: Option<Scalar>,
}

impl Signature {
    /// A call to it.
    pub fn call(&'static self, arguments: impl Into<Vec<Expr>>) -> Expr {
        Expr::Call(self, arguments.into())
    }

    /// A call to it whose result, if any, is dropped.
    pub fn run(&'static self, arguments: impl Into<Vec<Expr>>) -> super::Stmt {
        super::Stmt::Evaluate(self.call(arguments))
    }
}

/// Declares a table of [`Signature`]s, each a `static` named like the function it describes.
#[macro_export]
macro_rules! signatures {
    ($($visibility:vis fn $name:ident($($parameter:ident),*) $(-> $result:ident)?;)*) => {$(
        #[doc = concat!("`", stringify!($name), "`")]
        #[allow(non_upper_case_globals)]
        $visibility static $name: $crate::code::Signature = $crate::code::Signature {
            name: stringify!($name),
            parameters: &[$($crate::code::Scalar::$parameter),*],
            result: [$(Some($crate::code::Scalar::$result),)? None][0],
        };
    )*};
}

/// An expression. The first seven kinds can be *places*, which name an object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expr {
    /// The user's expression. As a place it may be an array section.
    Source(ExprId),
    /// What the user's variable stands for here.
    Symbol(SymbolId),
    /// A generated variable.
    Local(LocalId),
    /// An element of an array local.
    Element(LocalId, Box<Expr>),
    /// The scalar at an address.
    At(Scalar, Box<Expr>),
    /// A member or component of a place of rank zero.
    Member(Box<Expr>, omp_ir::Name),
    /// An element of a C array or of what a C pointer points to.
    Index(Box<Expr>, Box<Expr>),
    /// An integer, which takes the type of what it is combined with, assigned to or passed as.
    Integer(i64),
    /// A truth value.
    Bool(bool),
    /// The null address.
    Null,
    /// The least value of an arithmetic type, which for a real type is the most negative.
    Least(omp_ast::Type),
    /// The greatest value of an arithmetic type.
    Greatest(omp_ast::Type),
    /// An operation, by the base language's rules for its operands' types. The operands of `min` and `max` have one
    /// type and no effects. `and` and `or` may evaluate both operands.
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// Logical negation.
    Not(Box<Expr>),
    /// The second if the first holds, else the third. Both have one type, and both may be evaluated.
    Select(Box<Expr>, Box<Expr>, Box<Expr>),
    /// A conversion. Between numbers and truth values, true is one and any number but zero is true. Integers and
    /// addresses convert bit for bit.
    Convert(Ty, Box<Expr>),
    /// A call. Each argument is converted to its parameter's type.
    Call(&'static Signature, Vec<Expr>),
    /// The address of a place's first element; for a Fortran pointer or allocatable, of what it points to or holds.
    AddressOf(Box<Expr>),
    /// The size in bytes of what [`Expr::AddressOf`] points to, as a [`Scalar::Long`].
    SizeOf(Box<Expr>),
    /// Whether a variable or component is present, and allocated or associated. It is always true in C.
    Exists(Box<Expr>),
    /// The number of elements in one dimension, counted from one, of the user's Fortran array designator.
    Extent(ExprId, usize),
    /// The part of such a designator whose positions in the last dimension, counted from zero, are `low..high`.
    Slice(ExprId, Box<[Expr; 2]>),
    /// Whether the elements of a Fortran array place lie side by side.
    Contiguous(Box<Expr>),
    /// An address moved by a number of bytes.
    Offset(Box<Expr>, Box<Expr>),
    /// The address of a generated function.
    Function(FunctionId),
    /// The address of a function that takes the address of a data block and enters the region.
    Entry(RegionId),
    /// The address of the data block of the region being launched.
    Data,
    /// The address of the word in that block which refers to a [`CaptureMode::Mapped`](super::CaptureMode::Mapped)
    /// variable. The word holds the variable's address, or that of its Fortran descriptor.
    Reference(SymbolId),
    /// The size of that block in bytes.
    DataSize,
    /// The alignment that it needs.
    DataAlignment,
    /// The address of 32 zeroed bytes, aligned to 8, that every file of a program shares under this C identifier.
    Global(SmolStr),
    /// The address of this text, ended by a zero byte.
    Text(SmolStr),
    /// The address of `file:line` for this token, ended by a zero byte.
    Location(u32),
}

impl Expr {
    /// `self operator other`, folded when the operands allow.
    pub fn binary(self, operator: BinaryOp, other: impl Into<Self>) -> Self {
        use BinaryOp::*;
        let other = other.into();
        if let (Self::Integer(left), Self::Integer(right)) = (&self, &other)
            && let Some(folded) = fold(operator, *left, *right)
        {
            return folded;
        }
        match (operator, self, other) {
            (Add | Subtract, kept, Self::Integer(0)) | (Add, Self::Integer(0), kept) => kept,
            (Multiply | Divide, kept, Self::Integer(1)) | (Multiply, Self::Integer(1), kept) => kept,
            (And, Self::Bool(true), kept) | (And, kept, Self::Bool(true)) => kept,
            (Or, Self::Bool(false), kept) | (Or, kept, Self::Bool(false)) => kept,
            (operator, left, right) => Self::Binary(operator, Box::new(left), Box::new(right)),
        }
    }

    /// `self == other`.
    pub fn equals(self, other: impl Into<Self>) -> Self {
        self.binary(BinaryOp::Equal, other)
    }

    /// `self != other`.
    pub fn differs(self, other: impl Into<Self>) -> Self {
        self.binary(BinaryOp::NotEqual, other)
    }

    /// `self < other`.
    pub fn below(self, other: impl Into<Self>) -> Self {
        self.binary(BinaryOp::Less, other)
    }

    /// `self and other`.
    pub fn and(self, other: impl Into<Self>) -> Self {
        self.binary(BinaryOp::And, other)
    }

    /// The lesser of the two.
    pub fn min(self, other: impl Into<Self>) -> Self {
        self.binary(BinaryOp::Min, other)
    }

    /// The greater of the two.
    pub fn max(self, other: impl Into<Self>) -> Self {
        self.binary(BinaryOp::Max, other)
    }

    /// `then` if `self` holds, else `otherwise`.
    pub fn select(self, then: impl Into<Self>, otherwise: impl Into<Self>) -> Self {
        match self {
            Self::Bool(true) => then.into(),
            Self::Bool(false) => otherwise.into(),
            test => Self::Select(Box::new(test), Box::new(then.into()), Box::new(otherwise.into())),
        }
    }

    /// `self` as a value of `ty`.
    pub fn to(self, ty: impl Into<Ty>) -> Self {
        match (ty.into(), self) {
            (Ty::Scalar(Scalar::Long), kept @ Self::Integer(_)) => kept,
            (Ty::Scalar(Scalar::Bool), Self::Integer(value)) => Self::Bool(value != 0),
            (Ty::Scalar(Scalar::Bool), kept @ Self::Bool(_)) => kept,
            (Ty::Scalar(Scalar::Int | Scalar::Long), Self::Bool(value)) => Self::Integer(value.into()),
            (ty, value) => Self::Convert(ty, Box::new(value)),
        }
    }

    /// The address of this place.
    pub fn address(self) -> Self {
        Self::AddressOf(Box::new(self))
    }

    /// The size of this place.
    pub fn size(self) -> Self {
        Self::SizeOf(Box::new(self))
    }

    /// This address, moved by `bytes`.
    pub fn offset(self, bytes: impl Into<Self>) -> Self {
        match bytes.into() {
            Self::Integer(0) => self,
            bytes => Self::Offset(Box::new(self), Box::new(bytes)),
        }
    }

    /// The scalar at this address.
    pub fn at(self, scalar: Scalar) -> Self {
        Self::At(scalar, Box::new(self))
    }

    /// An element of an array local.
    pub fn element(array: LocalId, index: impl Into<Self>) -> Self {
        Self::Element(array, Box::new(index.into()))
    }
}

fn fold(operator: BinaryOp, left: i64, right: i64) -> Option<Expr> {
    use BinaryOp::*;
    let truth = |value| Some(Expr::Bool(value));
    let value = match operator {
        Add => left.checked_add(right),
        Subtract => left.checked_sub(right),
        Multiply => left.checked_mul(right),
        Divide => left.checked_div(right),
        Remainder => left.checked_rem(right),
        Min => Some(left.min(right)),
        Max => Some(left.max(right)),
        Equal => return truth(left == right),
        NotEqual => return truth(left != right),
        Less => return truth(left < right),
        LessEqual => return truth(left <= right),
        Greater => return truth(left > right),
        GreaterEqual => return truth(left >= right),
        _ => None,
    };
    value.map(Expr::Integer)
}

impl From<i64> for Expr {
    fn from(value: i64) -> Self {
        Self::Integer(value)
    }
}

impl From<bool> for Expr {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

impl From<LocalId> for Expr {
    fn from(local: LocalId) -> Self {
        Self::Local(local)
    }
}

impl From<&Expr> for Expr {
    fn from(expression: &Expr) -> Self {
        expression.clone()
    }
}

impl ops::Not for Expr {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Bool(value) => Self::Bool(!value),
            Self::Not(operand) => *operand,
            operand => Self::Not(Box::new(operand)),
        }
    }
}

macro_rules! arithmetic {
    ($($trait:ident $method:ident $operator:ident),*) => {$(
        impl<T: Into<Expr>> ops::$trait<T> for Expr {
            type Output = Expr;

            fn $method(self, other: T) -> Expr {
                self.binary(BinaryOp::$operator, other)
            }
        }

        impl<T: Into<Expr>> ops::$trait<T> for &Expr {
            type Output = Expr;

            fn $method(self, other: T) -> Expr {
                self.clone().binary(BinaryOp::$operator, other)
            }
        }
    )*};
}

arithmetic!(Add add Add, Sub sub Subtract, Mul mul Multiply, Div div Divide, Rem rem Remainder);
