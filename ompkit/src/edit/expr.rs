//! New expressions.

use std::ops;
use std::rc::Rc;

use omp_ir::Name;

use super::Substitution;
use crate::Language;
use crate::syntax::{BinaryOp, Expression, Symbol, Type, UnaryOp};

/// An expression to write. Make one from an integer, a [`Symbol`], a [`Local`] or an [`Expression`] of the source, and
/// combine those with Rust's operators. Cloning one is cheap.
#[derive(Clone, Debug)]
pub struct Expr<'p>(pub(super) Rc<Form<'p>>);

#[derive(Debug)]
pub(super) enum Form<'p> {
    Integer(i64),
    Symbol(Symbol<'p>),
    Local(Local),
    Copy(Expression<'p>, Substitution<'p>),
    Unary(UnaryOp, Expr<'p>),
    Binary(BinaryOp, Expr<'p>, Expr<'p>),
    Call(String, Vec<Expr<'p>>),
    Element(Expr<'p>, Vec<Expr<'p>>),
    Member(Expr<'p>, String),
    Convert(Expr<'p>, Type),
    Template(Template, Vec<Expr<'p>>),
}

/// A new variable, from [`Transaction::fresh`](super::Transaction::fresh). A [`Stmt::block`](super::Stmt::block)
/// declares it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Local {
    /// Its name, which hides no other.
    pub name: Name,
    /// Its type.
    pub ty: Type,
}

/// Text whose holes are `$0`, `$1` and so on. Make it from a string, or from `[c, fortran]` where the two differ.
#[derive(Clone, Debug)]
pub struct Template([String; 2]);

impl<'p> Expr<'p> {
    /// `template` with `holes` filled in. Its own names mean what they do where it lands.
    pub fn template(template: impl Into<Template>, holes: impl IntoIterator<Item = Self>) -> Self {
        Form::Template(template.into(), holes.into_iter().collect()).into()
    }

    /// A copy of `expression` with parts replaced.
    pub fn copy(expression: Expression<'p>, substitution: &Substitution<'p>) -> Self {
        Form::Copy(expression, substitution.clone()).into()
    }

    /// A call of the function `name`.
    pub fn call(name: impl ToString, arguments: impl IntoIterator<Item = Self>) -> Self {
        Form::Call(name.to_string(), arguments.into_iter().collect()).into()
    }

    /// `operator` applied to it.
    pub fn unary(self, operator: UnaryOp) -> Self {
        match (operator, self.value().and_then(i64::checked_neg)) {
            (UnaryOp::Negate, Some(negated)) => negated.into(),
            _ => Form::Unary(operator, self).into(),
        }
    }

    /// It and `right`, joined by `operator`. Arithmetic on two integers is done at once.
    pub fn binary(self, operator: BinaryOp, right: impl Into<Self>) -> Self {
        use BinaryOp::*;
        let right = right.into();
        let is_arithmetic = matches!(operator, Add | Subtract | Multiply | Divide | Remainder | Min | Max);
        let operands = self.value().zip(right.value()).filter(|_| is_arithmetic);
        let folded = operands.and_then(|(left, right)| operator.apply(left, right));
        folded.map_or_else(|| Form::Binary(operator, self, right).into(), Self::from)
    }

    /// The lesser of the two. In C one of them is evaluated twice.
    pub fn min(self, other: impl Into<Self>) -> Self {
        self.binary(BinaryOp::Min, other)
    }

    /// The greater of the two. In C one of them is evaluated twice.
    pub fn max(self, other: impl Into<Self>) -> Self {
        self.binary(BinaryOp::Max, other)
    }

    /// An element of this array, with the subscripts in the order of the source.
    pub fn element(self, subscripts: impl IntoIterator<Item = Self>) -> Self {
        Form::Element(self, subscripts.into_iter().collect()).into()
    }

    /// A member of this structure, or in C of what this points to.
    pub fn member(self, name: impl ToString) -> Self {
        Form::Member(self, name.to_string()).into()
    }

    /// Its value as `ty`. No conversion is written where it is known to have that type.
    pub fn to(self, ty: &Type) -> Self {
        Form::Convert(self, ty.clone()).into()
    }

    /// Its value, if it is a plain integer.
    pub fn value(&self) -> Option<i64> {
        match *self.0 {
            Form::Integer(value) => Some(value),
            _ => None,
        }
    }
}

impl<'p> From<Form<'p>> for Expr<'p> {
    fn from(form: Form<'p>) -> Self {
        Self(Rc::new(form))
    }
}

impl From<i64> for Expr<'_> {
    fn from(value: i64) -> Self {
        Form::Integer(value).into()
    }
}

impl<'p> From<Symbol<'p>> for Expr<'p> {
    fn from(symbol: Symbol<'p>) -> Self {
        Form::Symbol(symbol).into()
    }
}

impl From<&Local> for Expr<'_> {
    fn from(local: &Local) -> Self {
        Form::Local(local.clone()).into()
    }
}

impl<'p> From<&Expr<'p>> for Expr<'p> {
    fn from(expr: &Self) -> Self {
        expr.clone()
    }
}

impl<'p> From<Expression<'p>> for Expr<'p> {
    fn from(expression: Expression<'p>) -> Self {
        // A macro or a named constant keeps its name, since another build may give it another value.
        let is_plain = |value: &i64| value.to_string().as_bytes() == expression.source();
        expression
            .constant()
            .filter(is_plain)
            .map_or_else(|| Self::copy(expression, &Substitution::default()), Self::from)
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $operator:ident),*) => {$(
        impl<'p, R: Into<Expr<'p>>> ops::$trait<R> for Expr<'p> {
            type Output = Self;

            fn $method(self, right: R) -> Self {
                self.binary(BinaryOp::$operator, right)
            }
        }

        impl<'p, R: Into<Expr<'p>>> ops::$trait<R> for &Expr<'p> {
            type Output = Expr<'p>;

            fn $method(self, right: R) -> Expr<'p> {
                self.clone().binary(BinaryOp::$operator, right)
            }
        }
    )*};
}

operators!(Add add Add, Sub sub Subtract, Mul mul Multiply, Div div Divide, Rem rem Remainder);

impl ops::Neg for Expr<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(UnaryOp::Negate)
    }
}

impl ops::Not for Expr<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.unary(UnaryOp::Not)
    }
}

impl Template {
    pub(super) fn text(&self, language: Language) -> &str {
        &self.0[usize::from(language == Language::Fortran)]
    }
}

impl From<&str> for Template {
    fn from(text: &str) -> Self {
        [text, text].into()
    }
}

impl From<String> for Template {
    fn from(text: String) -> Self {
        Self([text.clone(), text])
    }
}

impl From<[&str; 2]> for Template {
    fn from(texts: [&str; 2]) -> Self {
        Self(texts.map(str::to_owned))
    }
}
