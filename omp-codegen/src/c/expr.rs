//! Values of threaded code.

use omp_ast::{BinaryOp, ExprKind, Type, TypeClass};
use omp_lower::code::{Expr, LocalKind, Scalar, Signature, Ty};

use super::literal::quote;
use super::printer::Printer;
use super::types::{c_type, scalar_type, value_type};

/// How tightly an expression binds. Levels that compilers warn about mixing are one level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Precedence {
    Comma,
    Conditional,
    Logical,
    Comparison,
    Sum,
    Product,
    Unary,
    Postfix,
}

impl Printer<'_, '_> {
    /// `expression` as an initializer or argument.
    pub fn value(&mut self, expression: &Expr) -> String {
        self.operand(expression, Precedence::Conditional)
    }

    /// `expression`, in parentheses unless it binds at least as tightly as `least`.
    pub fn operand(&mut self, expression: &Expr, least: Precedence) -> String {
        let (text, precedence) = self.expression(expression);
        if precedence < least { format!("({text})") } else { text }
    }

    /// `expression` for something that is an address or is not, where C converts only with a cast.
    pub fn value_for(&mut self, expression: &Expr, wants_address: bool) -> String {
        match (wants_address, self.is_address(expression)) {
            (true, Some(false)) => format!("(void *)(long){}", self.operand(expression, Precedence::Unary)),
            (false, Some(true)) => format!("(long){}", self.operand(expression, Precedence::Unary)),
            _ => self.value(expression),
        }
    }

    fn expression(&mut self, expression: &Expr) -> (String, Precedence) {
        use Precedence::*;
        match expression {
            Expr::Source(source) => {
                let precedence = match self.tree[*source].kind {
                    ExprKind::Binary(BinaryOp::Comma, ..) | ExprKind::Assign { .. } => Comma,
                    ExprKind::Binary(..) | ExprKind::Conditional { .. } => Conditional,
                    ExprKind::Name(_) | ExprKind::Integer(_) | ExprKind::Literal | ExprKind::Index { .. } => Postfix,
                    _ => Unary,
                };
                (self.user_expression(*source), precedence)
            }
            Expr::Symbol(_)
            | Expr::Local(_)
            | Expr::Element(..)
            | Expr::At(..)
            | Expr::Member(..)
            | Expr::Index(..) => {
                if let Expr::Symbol(symbol) = expression
                    && !self.is_rebound(omp_lower::code::Variable::Symbol(*symbol))
                {
                    self.frame.read.insert(*symbol);
                }
                let place = self.place(expression);
                (place.bare(place.value()), if place.pointer.is_some() { Unary } else { Postfix })
            }
            Expr::Integer(i64::MIN) => ("(-__LONG_MAX__ - 1)".to_owned(), Postfix),
            Expr::Integer(value) => (value.to_string(), if *value < 0 { Unary } else { Postfix }),
            Expr::Bool(value) => (u8::from(*value).to_string(), Postfix),
            Expr::Exists(_) | Expr::Contiguous(_) => ("1".to_owned(), Postfix),
            Expr::Extent(..) | Expr::Slice(..) => {
                self.refuse(None, "only Fortran has array expressions");
                (String::new(), Postfix)
            }
            Expr::Null => ("(void *)0".to_owned(), Unary),
            Expr::Least(ty) => (self.limit(ty, false), Unary),
            Expr::Greatest(ty) => (self.limit(ty, true), Unary),
            Expr::Binary(operator, left, right) => self.binary(*operator, left, right),
            Expr::Not(operand) => (format!("!{}", self.operand(operand, Unary)), Unary),
            Expr::Select(test, then, otherwise) => {
                let [test, then, otherwise] = [test, then, otherwise].map(|it| self.operand(it, Logical));
                (format!("{test} ? {then} : {otherwise}"), Conditional)
            }
            Expr::Convert(ty, operand) => self.convert(ty, operand),
            Expr::Call(signature, arguments) => (self.call(signature, arguments), Postfix),
            Expr::AddressOf(place) => (self.place(place).untyped_address(), Unary),
            Expr::SizeOf(place) => (format!("(long){}", self.like(place).size()), Unary),
            Expr::Offset(address, bytes) => {
                let (address, bytes) = (self.operand(address, Unary), self.operand(bytes, Product));
                (format!("(void *)((char *){address} + {bytes})"), Unary)
            }
            Expr::Function(function) => (function_address(self.function_names.get(function)), Unary),
            Expr::Entry(region) => (function_address(self.region_names.get(region)), Unary),
            Expr::Data | Expr::DataSize | Expr::DataAlignment | Expr::Reference(_) => {
                (self.data_block(expression), Unary)
            }
            Expr::Global(name) => (format!("(void *){}", self.preamble.global(name)), Unary),
            Expr::Text(text) => (format!("(void *){}", quote(text.as_bytes())), Unary),
            Expr::Location(token) => {
                let location = self.location(*token);
                (format!("(void *){} \":{}\"", location.file, location.line), Unary)
            }
        }
    }

    fn binary(&mut self, operator: BinaryOp, left: &Expr, right: &Expr) -> (String, Precedence) {
        use BinaryOp::*;
        use Precedence::{Comparison, Conditional, Logical, Product, Sum, Unary};
        let (precedence, [left_least, right_least]) = match operator {
            Add | Subtract => (Sum, [Sum, Product]),
            Multiply | Divide | Remainder => (Product, [Product, Unary]),
            ShiftLeft | ShiftRight | BitAnd | BitOr | BitXor => (Logical, [Unary; 2]),
            And | Or => (Logical, [Comparison; 2]),
            Equal | Equivalent | NotEqual | NotEquivalent | Less | Min | LessEqual | Greater | Max | GreaterEqual => {
                (Comparison, [Sum; 2])
            }
            Comma => (Precedence::Comma, [Conditional; 2]),
            Power | Concatenate => {
                self.refuse(None, "this construct needs an operator that C lacks");
                (Sum, [Unary; 2])
            }
        };
        let symbol = operator_symbol(operator);
        let is_negated = precedence == Comparison && matches!(left, Expr::Not(_));
        let left = self.operand(left, if is_negated { Precedence::Postfix } else { left_least });
        let right = self.operand(right, right_least);
        match operator {
            Min | Max => (format!("{left} {symbol} {right} ? {left} : {right}"), Conditional),
            Equivalent | NotEquivalent => (format!("!({left}) {symbol} !({right})"), precedence),
            _ => (format!("{left} {symbol} {right}"), precedence),
        }
    }

    fn convert(&mut self, ty: &Ty, operand: &Expr) -> (String, Precedence) {
        if *ty == Ty::Scalar(Scalar::Bool) {
            return (format!("{} != 0", self.operand(operand, Precedence::Postfix)), Precedence::Comparison);
        }
        if matches!(operand, Expr::Local(local) if self.code.locals[*local].kind == LocalKind::Value(ty.clone())) {
            return self.expression(operand);
        }
        let is_wide = matches!(ty, Ty::Scalar(Scalar::Long | Scalar::Unsigned));
        let through = if self.is_address(operand) == Some(!is_address(ty)) && !is_wide { "(long)" } else { "" };
        let name = self.type_name(&value_type(ty)).declare("");
        if name == "int"
            && matches!(operand, Expr::Integer(value) if i32::try_from(*value).is_ok_and(|it| it > i32::MIN))
        {
            return self.expression(operand);
        }
        (format!("({name}){through}{}", self.operand(operand, Precedence::Unary)), Precedence::Unary)
    }

    fn call(&mut self, signature: &'static Signature, arguments: &[Expr]) -> String {
        let argument = |(argument, &parameter): (&Expr, &Scalar)| match argument {
            Expr::Integer(0) => "0".to_owned(),
            Expr::Source(_) | Expr::Symbol(_)
                if parameter == Scalar::Address && self.is_address(argument) == Some(true) =>
            {
                format!("({}){}", scalar_type(parameter).declare(""), self.operand(argument, Precedence::Unary))
            }
            _ => self.value_for(argument, parameter == Scalar::Address),
        };
        let arguments: Vec<_> = arguments.iter().zip(signature.parameters).map(argument).collect();
        format!("{}({})", self.preamble.function(signature), arguments.join(", "))
    }

    /// Whether `expression` is a pointer, if its type is known.
    fn is_address(&self, expression: &Expr) -> Option<bool> {
        let host = |ty: &Type| {
            (ty.class() != TypeClass::Unknown)
                .then(|| ty.is_pointer() || ty.rank() > 0 || ty.class() == TypeClass::Function)
        };
        match expression {
            Expr::Source(source) => host(&self.tree[*source].ty),
            Expr::Symbol(symbol) => host(&self.tree[*symbol].ty),
            Expr::Local(local) | Expr::Element(local, _) => match &self.code.locals[*local].kind {
                LocalKind::Value(ty) => Some(is_address(ty)),
                LocalKind::Array(scalar) => Some(*scalar == Scalar::Address || matches!(expression, Expr::Local(_))),
                LocalKind::Alias(ty) => host(ty),
            },
            Expr::At(scalar, _) => Some(*scalar == Scalar::Address),
            Expr::Least(ty) | Expr::Greatest(ty) => host(ty),
            Expr::Convert(ty, _) => Some(is_address(ty)),
            Expr::Call(signature, _) => Some(signature.result == Some(Scalar::Address)),
            Expr::Select(_, then, _) | Expr::Binary(BinaryOp::Min | BinaryOp::Max, then, _) => self.is_address(then),
            Expr::Binary(BinaryOp::Add | BinaryOp::Subtract, left, right) => {
                Some(self.is_address(left)? != self.is_address(right)?)
            }
            Expr::Member(..) | Expr::Index(..) => None,
            Expr::Integer(_) | Expr::Bool(_) | Expr::Binary(..) | Expr::Not(_) | Expr::SizeOf(_) => Some(false),
            Expr::Extent(..)
            | Expr::Slice(..)
            | Expr::Exists(_)
            | Expr::Contiguous(_)
            | Expr::DataSize
            | Expr::DataAlignment => Some(false),
            Expr::Null | Expr::AddressOf(_) | Expr::Offset(..) | Expr::Function(_) | Expr::Entry(_) | Expr::Data => {
                Some(true)
            }
            Expr::Reference(_) | Expr::Global(_) | Expr::Text(_) | Expr::Location(_) => Some(true),
        }
    }

    /// The greatest or the least value of `ty`.
    fn limit(&mut self, ty: &Type, is_greatest: bool) -> String {
        let name = self.type_name(&c_type(&ty.element())).declare("");
        let (sign, size) = (if is_greatest { "" } else { "-" }, ty.element_size().unwrap_or(4));
        let value = match (ty.class(), ty.is_unsigned() || ty.is_pointer()) {
            (TypeClass::Real, _) if self.preamble.is_finite => {
                let largest = [(2, "65504.0"), (4, "__FLT_MAX__"), (8, "__DBL_MAX__")].iter().find(|it| it.0 == size);
                format!("{sign}{}", largest.map_or("__LDBL_MAX__", |it| it.1))
            }
            (TypeClass::Real, _) => format!("{sign}__builtin_inf()"),
            (TypeClass::Logical, _) => u8::from(is_greatest).to_string(),
            (_, true) => if is_greatest { "-1L" } else { "0" }.to_owned(),
            (_, false) => {
                let greatest = match size {
                    1..=8 => (i64::MAX >> (64 - 8 * size)).to_string(),
                    _ => format!("(((({name})1 << {}) - 1) * 2 + 1)", 8 * size - 2),
                };
                if is_greatest { greatest } else { format!("(-{greatest} - 1)") }
            }
        };
        format!("({name}){value}")
    }
}

/// How C writes `operator`; for `min` and `max`, the test that chooses the left operand.
pub(super) fn operator_symbol(operator: BinaryOp) -> &'static str {
    use BinaryOp::*;
    match operator {
        Add => "+",
        Subtract => "-",
        Multiply => "*",
        Divide => "/",
        Remainder => "%",
        ShiftLeft => "<<",
        ShiftRight => ">>",
        BitAnd => "&",
        BitOr => "|",
        BitXor => "^",
        And => "&&",
        Or => "||",
        Equal | Equivalent => "==",
        NotEqual | NotEquivalent => "!=",
        Less | Min => "<",
        LessEqual => "<=",
        Greater | Max => ">",
        GreaterEqual => ">=",
        Comma => ",",
        Power | Concatenate => "",
    }
}

fn is_address(ty: &Ty) -> bool {
    match ty {
        Ty::Scalar(scalar) => *scalar == Scalar::Address,
        Ty::Host(ty) => ty.is_pointer(),
    }
}

fn function_address(name: Option<&String>) -> String {
    format!("__extension__ (void *){}", name.map_or("0", String::as_str))
}
