//! Expressions of threaded code. An address is an eight-byte integer.
//!
//! Where Fortran has no expression for something, statements that compute it are written first.

use omp_ast::types::fortran::Value;
use omp_ast::{BinaryOp, ExprId, ExprKind, TypeClass};
use omp_lower::code::{Expr, Scalar, Signature};

use super::printer::{Naming, Printer, mentions};
use super::types::{Numeric, fortran_type, value_type};

/// The text of a value.
#[derive(Clone, Debug)]
pub struct Term {
    pub text: String,
    pub ty: Option<Numeric>,
    /// Whether it can be an operand without parentheses.
    is_primary: bool,
    /// The value of an integer that has no type of its own.
    literal: Option<i64>,
}

impl Term {
    pub fn primary(text: impl Into<String>, ty: impl Into<Option<Numeric>>) -> Self {
        Self { text: text.into(), ty: ty.into(), is_primary: true, literal: None }
    }

    pub fn compound(text: String, ty: impl Into<Option<Numeric>>) -> Self {
        Self { is_primary: false, ..Self::primary(text, ty) }
    }

    pub fn operand(&self) -> String {
        if self.is_primary { self.text.clone() } else { format!("({})", self.text) }
    }

    fn class(&self) -> Option<TypeClass> {
        self.ty.map(|it| it.class)
    }
}

impl Printer<'_, '_> {
    /// The text of `expression` as a value of `ty`.
    pub fn value(&mut self, expression: &Expr, ty: impl Into<Numeric>) -> String {
        let term = self.term(expression);
        self.convert(term, ty.into()).text
    }

    pub fn term(&mut self, expression: &Expr) -> Term {
        let long = |text: String| Term::primary(text, Numeric::LONG);
        match expression {
            Expr::Source(source) => {
                let is_primary = !matches!(
                    self.tree[*source].kind,
                    ExprKind::Unary(..) | ExprKind::Binary(..) | ExprKind::Opaque(_)
                ) && !is_operation(self.tree, *source);
                let ty = Numeric::of(&fortran_type(&self.tree[*source].ty));
                let ty = ty.filter(|it| it.kind != Value::Unknown || it.class == TypeClass::Logical);
                Term { is_primary, ..Term::primary(self.spell(*source), ty) }
            }
            Expr::Symbol(_) | Expr::Local(_) | Expr::Element(..) | Expr::Member(..) | Expr::Index(..) => {
                let object = self.place(expression);
                Term::primary(object.text, Numeric::of(&object.ty))
            }
            Expr::At(scalar, address) => {
                let (load, address) = (self.output.support.access(*scalar, false), self.value(address, Numeric::LONG));
                Term::primary(format!("{load}({address})"), Numeric::from(*scalar))
            }
            Expr::Integer(value) => self.integer(*value, None),
            Expr::Bool(value) => Term::primary(if *value { ".true." } else { ".false." }, Numeric::TRUTH),
            Expr::Null => self.integer(0, Some(Numeric::LONG)),
            Expr::Least(ty) => self.extreme(ty, true),
            Expr::Greatest(ty) => self.extreme(ty, false),
            Expr::Binary(operator, left, right) => {
                let (left, right) = (self.term(left), self.term(right));
                self.binary(*operator, left, right)
            }
            Expr::Not(operand) => {
                let operand = self.truth(operand);
                Term::compound(format!(".not. {}", operand.operand()), operand.ty)
            }
            Expr::Select(test, then, otherwise) => {
                let (test, then, otherwise) = (self.truth(test), self.term(then), self.term(otherwise));
                let (then, otherwise, ty) = self.unify(then, otherwise);
                self.apply("merge", &[then, otherwise, test], "", ty)
            }
            Expr::Convert(ty, operand) => {
                let term = self.term(operand);
                Numeric::of(&value_type(ty)).into_iter().fold(term, |term, ty| self.convert(term, ty))
            }
            Expr::Call(signature, arguments) => {
                Term::primary(self.call(signature, arguments), signature.result.map(Numeric::from))
            }
            Expr::AddressOf(place) => long(self.address(place)),
            Expr::SizeOf(place) => self.size(place),
            Expr::Offset(address, bytes) => {
                let (address, bytes) = (self.term(address), self.term(bytes));
                let address = self.convert(address, Numeric::LONG);
                self.binary(BinaryOp::Add, address, bytes)
            }
            Expr::Exists(place) => {
                let object = self.place(place);
                Term::primary(self.exists(&object).unwrap_or_else(|| ".true.".into()), Numeric::TRUTH)
            }
            Expr::Contiguous(place) => {
                let object = self.fixed_place(place);
                let is_array = object.ty.shape.is_some();
                let text = if is_array {
                    self.intrinsic("is_contiguous", &object.text, Numeric::TRUTH)
                } else {
                    ".true.".into()
                };
                Term::primary(text, Numeric::TRUTH)
            }
            Expr::Extent(array, dimension) => {
                let array = self.spell(*array);
                long(self.bound_of("size", &array, *dimension))
            }
            Expr::Slice(array, ends) => Term::primary(self.slice(*array, ends), None),
            Expr::Function(function) => {
                let name = self.function(*function);
                long(self.location(&name))
            }
            Expr::Entry(region) => {
                let name = self.entry(*region);
                long(self.location(&name))
            }
            Expr::Data | Expr::DataSize | Expr::DataAlignment | Expr::Reference(_) => long(self.data(expression)),
            Expr::Global(symbol) => {
                let name = self.output.support.global(symbol);
                long(self.location(&name))
            }
            Expr::Text(text) => {
                let name = self.output.support.text(text.as_bytes());
                long(self.location(&name))
            }
            Expr::Location(token) => {
                let position = self.output.files.position(self.origins.span(omp_ir::TokenRange::at(*token)));
                let (line, file) = self.output.files.get(position.file).presumed(position.line);
                let file = file.get(1..file.len().saturating_sub(1)).unwrap_or_default();
                let name = self.output.support.text(&[file, format!(":{line}").as_bytes()].concat());
                long(self.location(&name))
            }
        }
    }

    /// `expression` as a logical of any kind.
    pub fn truth(&mut self, expression: &Expr) -> Term {
        let term = self.term(expression);
        self.convert(term, Numeric::TRUTH)
    }

    pub fn call(&mut self, signature: &Signature, arguments: &[Expr]) -> String {
        let arguments: Vec<_> =
            arguments.iter().zip(signature.parameters).map(|(it, &ty)| self.value(it, ty)).collect();
        let prefix = if self.is_pure() { "pure " } else { "" };
        format!("{}({})", self.output.support.function(prefix, signature), arguments.join(", "))
    }

    fn integer(&mut self, value: i64, ty: Option<Numeric>) -> Term {
        let kind = ty.map_or(Value::Constant(8), |it| it.kind);
        if ty.is_some_and(|it| it.class == TypeClass::Logical) {
            let suffix = if let Value::Constant(kind) = kind { format!("_{kind}") } else { String::new() };
            return Term::primary(format!("{}{suffix}", if value == 0 { ".false." } else { ".true." }), ty);
        }
        let (class, digits) = (ty.map_or(TypeClass::Integer, |it| it.class), value.unsigned_abs());
        let Value::Constant(kind) = kind else {
            let long = self.integer(value, Some(Numeric::LONG));
            return ty.into_iter().fold(long, |term, ty| self.convert(term, ty));
        };
        let sign = if value < 0 { "-" } else { "" };
        let text = match class {
            TypeClass::Real => format!("{sign}{digits}.0_{kind}"),
            TypeClass::Complex => format!("({sign}{digits}.0_{kind}, 0.0_{kind})"),
            // The most negative integer of a kind is no literal.
            _ if value < 0 && digits.is_power_of_two() && i64::from(digits.ilog2()) == 8 * kind - 1 => {
                format!("-{}_{kind} - 1_{kind}", digits - 1)
            }
            _ => format!("{sign}{digits}_{kind}"),
        };
        Term {
            text,
            ty: Some(Numeric::new(class, kind)),
            is_primary: value >= 0,
            literal: ty.is_none().then_some(value),
        }
    }

    fn extreme(&mut self, ty: &omp_ast::Type, is_least: bool) -> Term {
        let Some(ty) = Numeric::of(&fortran_type(ty)) else {
            return Term::primary(self.refuse("the least or greatest value of this type"), None);
        };
        let one = self.integer(1, Some(ty));
        let huge = self.apply("huge", std::slice::from_ref(&one), "", Some(ty));
        match (is_least, ty.class) {
            (false, _) => huge,
            (true, TypeClass::Integer) => Term::compound(format!("-{} - {}", huge.text, one.text), ty),
            (true, _) => Term::compound(format!("-{}", huge.text), ty),
        }
    }

    /// An intrinsic function of values. `rest` ends its argument list.
    fn apply(&mut self, name: &'static str, operands: &[Term], rest: &str, ty: Option<Numeric>) -> Term {
        let texts = operands.iter().map(|it| match it.ty {
            Some(ty) if mentions(&it.text, name) && !self.claim(name) => self.saved("operand", ty, &it.text),
            _ => it.text.clone(),
        });
        let arguments = texts.collect::<Vec<_>>().join(", ") + rest;
        let text = match ty {
            Some(ty) => self.intrinsic(name, &arguments, ty),
            None if self.claim(name) => format!("{name}({arguments})"),
            None => self.refuse(format!("this construct, since `{name}` is not the intrinsic function here")),
        };
        Term::primary(text, ty)
    }

    pub fn convert(&mut self, term: Term, ty: Numeric) -> Term {
        use TypeClass::*;
        if let Some(value) = term.literal {
            return self.integer(value, Some(ty));
        }
        let is_truth = term.class().is_none_or(|it| it == Logical);
        if term.ty == Some(ty) || ty.kind == Value::Unknown && (ty.class != Logical || is_truth) {
            return term;
        }
        if ty.class == Logical && !is_truth {
            let zero = self.integer(0, None);
            let test = self.binary(BinaryOp::NotEqual, term, zero);
            return self.convert(test, ty);
        }
        if ty.class != Logical && term.class() == Some(Logical) {
            let operands = [self.integer(1, Some(ty)), self.integer(0, Some(ty)), term];
            return self.apply("merge", &operands, "", Some(ty));
        }
        let kind = self.parameter(ty.kind, Naming::Procedure);
        let (name, keyword) = match ty.class {
            Real => ("real", ""),
            Complex => ("cmplx", "kind="),
            Logical => ("logical", ""),
            _ => ("int", ""),
        };
        self.apply(name, &[term], &format!(", {keyword}{kind}"), Some(ty))
    }

    /// The type of an operation on both.
    fn common_type(left: &Term, right: &Term) -> Option<Numeric> {
        match (left.literal, right.literal) {
            (Some(_), None) => return right.ty,
            (None, Some(_)) => return left.ty,
            _ => {}
        }
        let (left, right) = (left.ty?, right.ty?);
        let is_integer = |it: Numeric| it.class == TypeClass::Integer;
        let class = if is_integer(left) || right.class == TypeClass::Complex { right.class } else { left.class };
        let kind = match (left.kind, right.kind) {
            _ if is_integer(left) != is_integer(right) => {
                if is_integer(left) {
                    right.kind
                } else {
                    left.kind
                }
            }
            (Value::Constant(left), Value::Constant(right)) => Value::Constant(left.max(right)),
            (left, right) if left == right => left,
            _ if class == TypeClass::Logical => Value::Constant(4),
            _ => return None,
        };
        Some(Numeric { class, kind })
    }

    /// Both as values of one type.
    fn unify(&mut self, left: Term, right: Term) -> (Term, Term, Option<Numeric>) {
        match Self::common_type(&left, &right) {
            Some(Numeric::TRUTH) => {
                let ty = Scalar::Bool.into();
                (self.convert(left, ty), self.convert(right, ty), Some(ty))
            }
            Some(ty) => (self.convert(left, ty), self.convert(right, ty), Some(ty)),
            None => (left, right, None),
        }
    }

    pub fn binary(&mut self, operator: BinaryOp, mut left: Term, mut right: Term) -> Term {
        use BinaryOp::*;
        let function = match operator {
            Remainder => Some("mod"),
            Min => Some("min"),
            Max => Some("max"),
            BitAnd => Some("iand"),
            BitOr => Some("ior"),
            BitXor => Some("ieor"),
            ShiftLeft => Some("shiftl"),
            ShiftRight => Some("shifta"),
            _ => None,
        };
        if let Some(function) = function {
            let (left, right, ty) = self.unify(left, right);
            return self.apply(function, &[left, right], "", ty);
        }
        let is_logical = matches!(operator, And | Or | Equivalent | NotEquivalent)
            || [&left, &right].iter().all(|it| it.class() == Some(TypeClass::Logical));
        let ty = if is_logical { Some(Numeric::TRUTH) } else { Self::common_type(&left, &right) };
        for term in [&mut left, &mut right] {
            if let Some(ty) = ty.filter(|_| is_logical || term.literal.is_some() && operator != Power) {
                *term = self.convert(term.clone(), ty);
            }
        }
        let symbol = match operator {
            Add => "+",
            Subtract => "-",
            Multiply => "*",
            Divide => "/",
            Power => "**",
            Concatenate => "//",
            And => ".and.",
            Or => ".or.",
            Equivalent | Equal if is_logical => ".eqv.",
            NotEquivalent | NotEqual if is_logical => ".neqv.",
            Equal => "==",
            NotEqual => "/=",
            Less => "<",
            LessEqual => "<=",
            Greater => ">",
            GreaterEqual => ">=",
            _ => return Term::primary(self.refuse("this operator"), None),
        };
        let ty = if operator.mirrored().is_some() { Some(Numeric::TRUTH) } else { ty };
        Term::compound(format!("{} {symbol} {}", left.operand(), right.operand()), ty)
    }
}

/// Whether a call is written as a defined operation.
fn is_operation(tree: &omp_ast::Tree, expression: ExprId) -> bool {
    matches!(tree[expression].kind, ExprKind::Call { .. })
        && super::index::kind_at(tree, tree[expression].range.end - 1) != omp_ir::TokenKind::RightParen
}
