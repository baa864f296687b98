//! Arrays of lanes, and one lane of a kernel.
//!
//! Blends are bitwise. From `merge` gfortran makes a branch, moves arithmetic into it, and then cannot vectorise it.

use omp_ast::types::fortran::Value;
use omp_ast::{BinaryOp, TypeClass};
use omp_lower::code::{Element, Expr, Kernel, LocalKind, Operation, Step, Stmt, ValueId, Variable, Vector};
use rustc_hash::FxHashMap;

use super::expression::Term;
use super::printer::{Naming, Object, Printer};
use super::types::{Form, Numeric, value_type};

const DOUBLE: Numeric = Numeric::new(TypeClass::Real, 8);

impl Printer<'_, '_> {
    pub fn vector(&mut self, statement: &Vector) {
        match statement {
            Vector::Declare { locals, lanes, body, .. } => {
                let (last, mut bindings) = (i64::from(*lanes) - 1, Vec::new());
                for &local in locals {
                    let LocalKind::Value(ty) = &self.code.locals[local].kind else { continue };
                    let ty = value_type(ty).with_bounds(vec![(Value::Constant(0), Value::Constant(last))]);
                    let name = self.fresh(&self.code.locals[local].name);
                    let specifier = self.specifier(&ty, None, Naming::Procedure);
                    self.declare(format!("{specifier} :: {name}(0:{last})"));
                    bindings.push((Variable::Local(local), Object::new(name, ty)));
                }
                self.with_bindings(bindings, |this| this.with_wide_masks(body));
            }
            Vector::Run { kernel, accumulators, .. } => self.lane(kernel, accumulators),
        }
    }

    /// Writes `body` with the two real numbers that eight-byte masks are chosen from, if it has any.
    ///
    /// Before SSE4.2 gfortran vectorises a choice between such numbers, but not one between integers. They pass through
    /// a volatile variable, or it would turn the one into the other.
    fn with_wide_masks(&mut self, body: &[Stmt]) {
        let mut is_needed = false;
        for statement in body {
            statement.walk(&mut |statement| {
                if let Stmt::Vector(it) = statement
                    && let Vector::Run { kernel, .. } = &**it
                {
                    is_needed |=
                        kernel.computed().any(|it| matches!(it.1, Operation::Compare(..)) && self.is_wide(it.0));
                }
            });
        }
        if !is_needed {
            return self.block(body);
        }
        let declarations = ["integer(8), volatile :: ompk_bits", "real(8) :: ompk_set, ompk_clear"];
        self.scoped(declarations.map(str::to_owned).into(), |this| {
            for (name, bits) in [("ompk_set", -1), ("ompk_clear", 0)] {
                this.line(format!("ompk_bits = {bits}"));
                let value = this.applied("transfer", &["ompk_bits", "0.0_8"], DOUBLE);
                this.line(format!("{name} = {}", value.text));
            }
            this.block(body);
        });
    }

    /// Whether `mask` is made as [`Self::with_wide_masks`] says. A pure procedure may have no volatile variable.
    fn is_wide(&self, mask: Element) -> bool {
        mask.size == 8 && !self.is_pure()
    }

    fn lane(&mut self, kernel: &Kernel, accumulators: &[Expr]) {
        let mut terms: FxHashMap<ValueId, Term> = FxHashMap::default();
        for step in &kernel.steps {
            let (place, text) = match *step {
                Step::Compute(value) => {
                    let (element, operation) = &kernel.values[value];
                    let operands: Vec<_> = operation.operands().iter().map(|it| terms[it].clone()).collect();
                    let term = self.operation(*element, operation, &operands, accumulators);
                    terms.insert(value, self.kept(term, numeric(*element)));
                    continue;
                }
                Step::Store(place, value) => (self.spell(place), terms[&value].text.clone()),
                Step::Accumulate(index, value) => (self.place(&accumulators[index]).text, terms[&value].text.clone()),
                Step::Advance(assignment) => {
                    let text = self.spell(assignment);
                    self.line(text);
                    continue;
                }
                Step::Define(symbol, value) => (self.object(Variable::Symbol(symbol)).text, self.spell(value)),
            };
            self.line(format!("{place} = {text}"));
        }
    }

    /// `term` in a variable of its own.
    fn kept(&mut self, term: Term, ty: Numeric) -> Term {
        let text = self.convert(term, ty).text;
        Term::primary(self.saved("v", ty, &text), ty)
    }

    fn operation(&mut self, element: Element, operation: &Operation, operands: &[Term], accumulators: &[Expr]) -> Term {
        let ty = numeric(element);
        match (operation, operands) {
            (Operation::Uniform(value), _) => self.term(value),
            (Operation::Literal(text), _) => {
                let digits = text.split('_').next().unwrap_or_default().replace(['d', 'D'], "e");
                Term::primary(format!("{digits}_{}", element.size), ty)
            }
            (Operation::Sequence(symbol, _), _) => self.term(&Expr::Symbol(*symbol)),
            (Operation::Load(place) | Operation::Gather(place, _), _) => self.term(&Expr::Source(*place)),
            (Operation::Accumulator(index), _) => self.term(&accumulators[*index]),
            (Operation::Convert(_), [value]) => value.clone(),
            (Operation::Negate(_), [value]) => Term::primary(format!("-{}", value.text), ty),
            (Operation::Complement(_), [value]) => self.applied("not", &[&value.text], ty),
            (Operation::Magnitude(_), [value]) => self.applied("abs", &[&value.text], ty),
            (Operation::Intrinsic(name, _), [value]) => self.applied(name, &[&value.text], ty),
            (Operation::Binary(operator @ (BinaryOp::Min | BinaryOp::Max), ..), [left, right]) => {
                let test =
                    format!("{} {} {}", left.text, if *operator == BinaryOp::Min { '<' } else { '>' }, right.text);
                self.applied("merge", &[&left.text, &right.text, &test], ty)
            }
            (Operation::Binary(operator, ..), [left, right]) => self.binary(*operator, left.clone(), right.clone()),
            (Operation::Compare(operator, ..), [left, right]) => {
                let test = self.binary(*operator, left.clone(), right.clone());
                if self.is_wide(element) {
                    let choice = self.applied("merge", &["ompk_set", "ompk_clear", &test.text], DOUBLE);
                    return self.applied("transfer", &[&choice.text, "0_8"], ty);
                }
                let one = self.kept(test, ty);
                Term::primary(format!("-{}", one.text), ty)
            }
            (_, [mask, then, otherwise]) => self.blend(element, mask, [then, otherwise]),
            _ => Term::primary(self.refuse("this vector operation"), ty),
        }
    }

    fn applied(&mut self, name: &'static str, arguments: &[&str], ty: Numeric) -> Term {
        Term::primary(self.intrinsic(name, &arguments.join(", "), ty), ty)
    }

    fn blend(&mut self, element: Element, mask: &Term, values: [&Term; 2]) -> Term {
        let bits = numeric(element.mask());
        let inverse = self.applied("not", &[&mask.text], bits);
        let [then, otherwise] = [(values[0], mask), (values[1], &inverse)].map(|(value, mask)| {
            let value = self.applied("transfer", &[&value.text, &format!("0_{}", element.size)], bits);
            let masked = self.binary(BinaryOp::BitAnd, value, mask.clone());
            self.kept(masked, bits)
        });
        let both = self.binary(BinaryOp::BitOr, then, otherwise);
        self.applied("transfer", &[&both.text, &values[0].text], numeric(element))
    }
}

fn numeric(element: Element) -> Numeric {
    Numeric::new(if element.is_real() { TypeClass::Real } else { TypeClass::Integer }, element.size.into())
}
