//! Spells new expressions for the place where they land.

use omp_ast::edit::{Cause, Refusal};
use rustc_hash::FxHashMap;

use super::expr::Form;
use super::names::Names;
use super::precedence::{self, Level, Spelling};
use super::{Expr, Phrase};
use crate::Language;
use crate::syntax::{BinaryOp, ExpressionKind, Node, Symbol, Type, TypeClass, UnaryOp};

/// Prints code that lands at one node.
pub(super) struct Printer<'a, 'p> {
    pub at: Node<'p>,
    pub language: Language,
    pub names: &'a mut Names<'p>,
    /// What stands for a symbol in the copy that is being printed.
    pub bindings: FxHashMap<Symbol<'p>, Printed>,
}

/// An expression as text.
#[derive(Clone, Debug)]
pub(super) struct Printed {
    pub text: Vec<u8>,
    pub level: Level,
    /// Its type, as far as that is plain to see.
    pub ty: Type,
    /// Whether it may stand for a variable.
    pub is_place: bool,
}

impl Printed {
    pub fn name(name: impl AsRef<[u8]>, ty: &Type) -> Self {
        Self { text: name.as_ref().to_vec(), level: Level::Primary, ty: ty.clone(), is_place: true }
    }

    fn value(text: Vec<u8>, level: Level, ty: Type) -> Self {
        Self { text, level, ty, is_place: false }
    }

    /// Its text for a place that needs `level`.
    pub fn at(&self, level: Level) -> Vec<u8> {
        if self.level >= level { self.text.clone() } else { cat!("(", self.text, ")") }
    }
}

impl<'a, 'p> Printer<'a, 'p> {
    pub fn new(at: Node<'p>, names: &'a mut Names<'p>) -> Self {
        Self { at, language: at.language(), names, bindings: FxHashMap::default() }
    }

    pub fn is_c(&self) -> bool {
        self.language == Language::C
    }

    pub fn invalid<T>(&self, reason: impl Into<String>) -> Result<T, Refusal> {
        Err(Refusal { cause: Cause::Invalid, ..self.at.refusal(reason) })
    }

    /// `expr` where it stands between delimiters.
    pub fn operand(&mut self, expr: &Expr<'p>) -> Result<Vec<u8>, Refusal> {
        Ok(self.expr(expr)?.at(Level::Assignment))
    }

    pub fn expr(&mut self, expr: &Expr<'p>) -> Result<Printed, Refusal> {
        Ok(match &*expr.0 {
            Form::Integer(value) => self.integer(*value),
            Form::Symbol(symbol) => match self.bindings.get(symbol) {
                Some(bound) => bound.clone(),
                None => {
                    self.names.check_visible(self.at, [*symbol])?;
                    Printed::name(symbol.name().as_bytes(), symbol.ty())
                }
            },
            Form::Local(local) => Printed::name(local.name.as_bytes(), &local.ty),
            Form::Copy(expression, substitution) => {
                let text = self.copy_expression(*expression, substitution)?;
                let is_place = expression.base().is_some();
                let is_replaced = substitution.replaces(*expression)
                    || matches!(expression.kind(), ExpressionKind::Name(it) if self.bindings.contains_key(&it));
                let level = if is_replaced { Level::Primary } else { Level::of(*expression) };
                Printed { text, level, ty: expression.ty().clone(), is_place }
            }
            Form::Unary(operator, operand) => self.unary(*operator, operand)?,
            Form::Binary(operator, left, right) => self.binary(*operator, left, right)?,
            Form::Call(name, arguments) => {
                Printed::value(cat!(name, "(", self.list(arguments, ", ")?, ")"), Level::Primary, Type::Unknown)
            }
            Form::Element(base, subscripts) => {
                let [open, between, close] = if self.is_c() { ["[", "][", "]"] } else { ["(", ", ", ")"] };
                let base = self.expr(base)?.at(Level::Primary);
                Printed::name(cat!(base, open, self.list(subscripts, between)?, close), &Type::Unknown)
            }
            Form::Member(base, name) => {
                let base = self.expr(base)?;
                let mark = if self.is_c() { [".", "->"][usize::from(base.ty.is_pointer())] } else { "%" };
                let record = base.ty.pointee().unwrap_or(base.ty.clone());
                let member = record.members().find(|it| it.0.is_some_and(|it| it == **name));
                Printed::name(cat!(base.at(Level::Primary), mark, name), &member.map(|it| it.1).unwrap_or_default())
            }
            Form::Convert(operand, ty) => {
                let printed = self.expr(operand)?;
                self.converted(printed, operand, ty)?
            }
            Form::Template(template, holes) => {
                let text = template.text(self.language).trim();
                let is_primary = top_level(text).all(|it| it.is_ascii_alphanumeric() || b"_$%".contains(&it))
                    && !(self.is_c() && (text.contains('%') || text.starts_with('(')));
                let level = if is_primary { Level::Primary } else { Level::Assignment };
                Printed { text: self.fill(text, holes)?, level, ty: Type::Unknown, is_place: true }
            }
        })
    }

    fn integer(&self, value: i64) -> Printed {
        let is_wide = i32::try_from(value).is_err();
        let suffix = if is_wide && !self.is_c() { "_8" } else { "" };
        let ty = if is_wide { self.at.wide_integer() } else { self.at.default_integer() };
        Printed::value(format!("{value}{suffix}").into(), if value < 0 { Level::Sum } else { Level::Primary }, ty)
    }

    fn list(&mut self, exprs: &[Expr<'p>], between: &str) -> Result<Vec<u8>, Refusal> {
        Ok(exprs.iter().map(|it| self.operand(it)).collect::<Result<Vec<_>, _>>()?.join(between.as_bytes()))
    }

    fn unary(&mut self, operator: UnaryOp, operand: &Expr<'p>) -> Result<Printed, Refusal> {
        use UnaryOp::*;
        let (operand, (level, needed)) = (self.expr(operand)?, Level::unary(operator, self.language));
        let (before, after) = match (operator, self.is_c()) {
            (Plus, _) => ("+", ""),
            (Negate, _) => ("-", ""),
            (Not, true) => ("!", ""),
            (Not, false) => (".not. ", ""),
            (Complement, true) => ("~", ""),
            (Complement, false) => ("not(", ")"),
            (Dereference, true) => ("*", ""),
            (AddressOf, true) => ("&", ""),
            (PreIncrement, true) => ("++", ""),
            (PreDecrement, true) => ("--", ""),
            (PostIncrement, true) => ("", "++"),
            (PostDecrement, true) => ("", "--"),
            (_, false) => return self.invalid(format!("Fortran has no operator for {operator:?}")),
        };
        let ty =
            if matches!(operator, Plus | Negate) { self.common_type(&operand.ty, &operand.ty) } else { Type::Unknown };
        Ok(Printed { text: cat!(before, operand.at(needed), after), level, ty, is_place: operator == Dereference })
    }

    fn binary(&mut self, operator: BinaryOp, left: &Expr<'p>, right: &Expr<'p>) -> Result<Printed, Refusal> {
        use BinaryOp::*;
        let (a, b) = (self.expr(left)?, self.expr(right)?);
        let is_arithmetic = matches!(operator, Add | Subtract | Multiply | Divide | Remainder | Min | Max);
        let ty = if is_arithmetic { self.common_type(&a.ty, &b.ty) } else { Type::Unknown };
        match (operator, left.value(), right.value()) {
            _ if ty.class() != TypeClass::Integer => {}
            (Add | Subtract, _, Some(0)) | (Multiply | Divide, _, Some(1)) => return Ok(a),
            (Add, Some(0), _) | (Multiply, Some(1), _) => return Ok(b),
            (Add, _, Some(value @ -0x7fff_ffff..0)) => return self.expr(&(left - -value)),
            (Subtract, _, Some(value @ -0x7fff_ffff..0)) => return self.expr(&(left + -value)),
            _ => {}
        }
        let (text, level) = match precedence::binary(operator, self.language) {
            Some(Spelling::Infix(mark, level)) => {
                let [before, after] = level.operands();
                (cat!(a.at(before), " ", mark, " ", b.at(after)), level)
            }
            // Fortran's intrinsic functions take arguments of one kind.
            Some(Spelling::Function(name)) => {
                let (a, b) = (self.converted(a, left, &ty)?, self.converted(b, right, &ty)?);
                (cat!(name, "(", a.at(Level::Assignment), ", ", b.at(Level::Assignment), ")"), Level::Primary)
            }
            None if matches!(operator, Min | Max) => {
                let (a, b, test) =
                    (a.at(Level::Shift), b.at(Level::Shift), if operator == Min { " < " } else { " > " });
                (cat!(a, test, b, " ? ", a, " : ", b), Level::Conditional)
            }
            None => return self.invalid(format!("{:?} has no operator for {operator:?}", self.language)),
        };
        Ok(Printed::value(text, level, ty))
    }

    /// The type of arithmetic on two scalars, where it is one of theirs.
    fn common_type(&self, left: &Type, right: &Type) -> Type {
        let rank = |ty: &Type| match ty.class() {
            TypeClass::Integer if ty.rank() == 0 => Some((0, ty.element_size()?, ty.is_unsigned())),
            TypeClass::Real if ty.rank() == 0 => Some((1, ty.element_size()?, false)),
            _ => None,
        };
        match rank(left).zip(rank(right)) {
            Some((a, b)) if self.is_c() && a.max(b) < (0, 4, false) => self.at.default_integer(),
            Some((a, b)) => if a >= b { left } else { right }.element(),
            None => Type::Unknown,
        }
    }

    fn converted(&self, it: Printed, expr: &Expr<'p>, ty: &Type) -> Result<Printed, Refusal> {
        let shape = |ty: &Type| Some((ty.class(), ty.element_size()?, ty.is_unsigned()));
        let is_number = matches!(ty.class(), TypeClass::Integer | TypeClass::Real | TypeClass::Complex);
        if *ty == Type::Unknown
            || it.ty.rank() == 0 && it.ty.has_same_elements(ty)
            || is_number && shape(&it.ty) == shape(ty)
        {
            return Ok(it);
        }
        let ty = ty.element();
        let Some(name) = ty.declaration("") else { return self.invalid(format!("the type `{ty}` cannot be written")) };
        if self.is_c() {
            return Ok(Printed::value(cat!("(", name, ")", it.at(Level::Unary)), Level::Unary, ty));
        }
        let kind = name.split(['(', ')']).nth(1).unwrap_or_default();
        let text = match (ty.class(), expr.value()) {
            (TypeClass::Integer, Some(value @ 0..)) => format!("{value}_{kind}").into(),
            (TypeClass::Integer, _) => cat!("int(", it.text, ", ", kind, ")"),
            (TypeClass::Real, _) => cat!("real(", it.text, ", ", kind, ")"),
            (TypeClass::Complex, _) => cat!("cmplx(", it.text, ", kind=", kind, ")"),
            (TypeClass::Logical, _) => cat!("logical(", it.text, ", ", kind, ")"),
            _ => return self.invalid(format!("Fortran has no conversion to `{ty}`")),
        };
        Ok(Printed::value(text, Level::Primary, ty))
    }

    /// One line of a template, with its holes filled. One between delimiters needs no parentheses.
    pub fn fill(&mut self, line: &str, holes: &[Expr<'p>]) -> Result<Vec<u8>, Refusal> {
        let (mut text, mut rest) = (Vec::new(), line);
        while let Some(at) = next_hole(rest) {
            let digits = rest[at + 1..].bytes().take_while(u8::is_ascii_digit).count();
            let (name, after) = rest[at..].split_at(digits + 1);
            let Some(hole) = name[1..].parse().ok().and_then(|index: usize| holes.get(index)) else {
                return self.invalid(format!("the template has no expression for `{name}`"));
            };
            text.extend_from_slice(&rest.as_bytes()[..at]);
            let opens = match text.trim_ascii_end() {
                [.., before, b'='] => !b"=!<>/".contains(before),
                before => before.last().is_none_or(|it| b"([,:".contains(it)),
            };
            let closes = after.trim_start().bytes().next().is_none_or(|it| b")],;:".contains(&it));
            text.extend(self.expr(hole)?.at(if opens && closes { Level::Conditional } else { Level::Primary }));
            rest = after;
        }
        Ok(cat!(text, rest))
    }

    /// The text of a directive or of clauses.
    pub fn phrase(&mut self, phrase: &Phrase<'p>) -> Result<String, Refusal> {
        let (language, mut fault) = (self.language, None);
        let mut operand = |expr: &Expr<'p>| self.operand(expr).map_err(|it| fault = Some(it)).unwrap_or_default();
        let text = match phrase {
            Phrase::Directive(directive) => directive.display(language, &mut operand),
            Phrase::Clause(clause) => clause.display(language, &mut operand),
            Phrase::Template(template, holes) => {
                let text = self.fill(&translate(template.text(language), language), holes)?;
                String::from_utf8_lossy(&text).replace(['\n', '\r'], " ")
            }
        };
        fault.map_or(Ok(text), Err)
    }
}

/// `directive` with the language's own word for a worksharing loop.
pub(super) fn translate(directive: &str, language: Language) -> String {
    let (name, clauses) = directive.split_at(directive.find('(').unwrap_or(directive.len()));
    let own = omp_ir::DirectiveKind::For.spelling(language);
    name.split(' ').map(|word| if matches!(word, "for" | "do") { own } else { word }).collect::<Vec<_>>().join(" ")
        + clauses
}

/// Where the first `$` with a number is, outside literals.
fn next_hole(text: &str) -> Option<usize> {
    let mut quote = None;
    text.as_bytes().windows(2).position(|pair| {
        quote = match (quote, pair[0]) {
            (None, mark @ (b'"' | b'\'')) => Some(mark),
            (open, byte) => open.filter(|&mark| mark != byte),
        };
        quote.is_none() && pair[0] == b'$' && pair[1].is_ascii_digit()
    })
}

/// The bytes of `text` that lie outside its brackets.
fn top_level(text: &str) -> impl Iterator<Item = u8> {
    let mut depth = 0;
    text.bytes().filter(move |byte| {
        match byte {
            b'(' | b'[' => depth += 1,
            b')' | b']' => depth -= 1,
            _ => return depth == 0,
        }
        false
    })
}
