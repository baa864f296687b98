//! Kernels in GNU vector types.

use omp_ast::types::c::Kind;
use omp_ast::{BinaryOp, ExprId, SymbolId};
use omp_lower::code::{Element, Expr, Kernel, LocalKind, Number, Operation, Step, Ty, ValueId, Variable, Vector};
use rustc_hash::FxHashMap;

use super::binding::Place;
use super::expr::{Precedence, operator_symbol};
use super::printer::Printer;
use super::types::{array_of, assignable, c_type};

/// One run of a kernel that is being printed.
struct Run<'k> {
    kernel: &'k Kernel,
    lanes: u32,
    accumulators: &'k [Expr],
    names: FxHashMap<ValueId, String>,
}

impl<'a> Printer<'a, '_> {
    pub fn vector(&mut self, statement: &'a Vector) {
        match statement {
            Vector::Declare { locals, lanes, packed, body } => {
                // Lanes that would lie past a short array are never reached, which the host compiler may not see.
                let allow = self.preamble.allow_unreached();
                self.plain(&allow);
                self.open("");
                for &local in locals {
                    let LocalKind::Value(Ty::Host(ty)) = &self.code.locals[local].kind else { continue };
                    let name = self.local_name(local);
                    let declarator = match Element::of(ty).filter(|_| *packed) {
                        Some(element) => format!("{} {name}", self.vector_type(element, *lanes)),
                        None => self.type_name(&c_type(ty)).array(&lanes.to_string()).declare(&name),
                    };
                    self.declare(&declarator, None);
                    self.bind_local(local, Place::new(name, array_of(c_type(ty), Some((*lanes).into()))));
                }
                self.block(body, true);
                self.close();
                self.plain("_Pragma(\"GCC diagnostic pop\")");
            }
            Vector::Run { kernel, lanes, accumulators } => {
                self.open("");
                self.steps(
                    &mut Run { kernel, lanes: *lanes, accumulators, names: FxHashMap::default() },
                    &kernel.steps,
                );
                self.close();
            }
        }
    }

    fn steps(&mut self, run: &mut Run<'_>, steps: &[Step]) {
        for (index, step) in steps.iter().enumerate() {
            match *step {
                Step::Compute(value) => {
                    let (element, operation) = &run.kernel.values[value];
                    let text = self.operation(run, *element, operation);
                    let (ty, name) = (self.vector_type(*element, run.lanes), self.fresh("v"));
                    self.declare(&format!("{ty} {name}"), Some(&text));
                    run.names.insert(value, name);
                }
                Step::Store(place, value) => {
                    let (ty, place) = self.in_memory(place, run.kernel.values[value].0, run.lanes);
                    self.statement(&format!("{place} = ({ty}){};", run.names[&value]));
                }
                Step::Accumulate(accumulator, value) => {
                    let place = self.place(&run.accumulators[accumulator]);
                    self.statement(&format!("{} = {};", place.target(), run.names[&value]));
                }
                Step::Advance(assignment) => {
                    let text = self.user_expression(assignment);
                    self.statement(&format!("{text};"));
                }
                Step::Define(symbol, initializer) => {
                    let ty = assignable(&c_type(&self.tree[symbol].ty));
                    let (spelled, value) = (self.type_name(&ty), self.value(&Expr::Source(initializer)));
                    let name = self.temporary(&format!("{}_first", self.tree[symbol].name), &spelled, &value);
                    let place = Place { read: self.watch(&name), ..Place::new(name, ty) };
                    return self.with_bindings(vec![(symbol, place)], |this| this.steps(run, &steps[index + 1..]));
                }
            }
        }
    }

    /// The initializer of a value.
    fn operation(&mut self, run: &Run<'_>, element: Element, operation: &Operation) -> String {
        let (name, lanes) = (|value: &ValueId| &run.names[value], run.lanes);
        let (ty, scalar) = (self.vector_type(element, lanes), scalar_name(element));
        let list = |lane: &mut dyn FnMut(i64) -> String| {
            format!("{{{}}}", (0..lanes.into()).map(lane).collect::<Vec<_>>().join(", "))
        };
        match operation {
            Operation::Uniform(Expr::Integer(value)) => list(&mut |_| value.to_string()),
            Operation::Uniform(value) => {
                let value = self.operand(value, Precedence::Unary);
                list(&mut |_| format!("({scalar}){value}"))
            }
            Operation::Literal(text) => list(&mut |_| text.to_string()),
            Operation::Sequence(symbol, stride) => {
                let first = self.operand(&Expr::Symbol(*symbol), Precedence::Unary);
                format!(
                    "({scalar}){first} + __extension__ ({ty}){}",
                    list(&mut |lane| format!("({scalar}){}", lane * stride))
                )
            }
            Operation::Load(place) => format!("({ty}){}", self.in_memory(*place, element, lanes).1),
            Operation::Gather(place, indices) => {
                list(&mut |lane| format!("({scalar}){}", self.in_lane(*place, indices, lane)))
            }
            Operation::Accumulator(index) => self.value(&run.accumulators[*index]),
            Operation::Convert(value) => format!("__builtin_convertvector({}, {ty})", name(value)),
            Operation::Negate(value) => format!("-{}", name(value)),
            Operation::Complement(value) => format!("~{}", name(value)),
            Operation::Magnitude(value) => {
                let greatest = if element.size == 4 { "__INT_MAX__" } else { "__LONG_MAX__" };
                format!("({ty})(({}){} & {greatest})", self.vector_type(element.mask(), lanes), name(value))
            }
            Operation::Binary(operator @ (BinaryOp::Min | BinaryOp::Max), left, right) => {
                format!("{}({}, {})", self.extreme(*operator, element, lanes), name(left), name(right))
            }
            Operation::Binary(operator, left, right) | Operation::Compare(operator, left, right) => {
                format!("({ty})({} {} {})", name(left), operator_symbol(*operator), name(right))
            }
            Operation::Blend(mask, then, otherwise) => {
                blend(&ty, &self.vector_type(element.mask(), lanes), [mask, then, otherwise].map(|it| &**name(it)))
            }
            Operation::Intrinsic(function, _) => {
                self.refuse(None, format!("`{function}` has no form in vector types"));
                String::new()
            }
        }
    }

    /// The user's expression in a later lane.
    fn in_lane(&mut self, expression: ExprId, indices: &[(SymbolId, i64)], lane: i64) -> String {
        let moved = indices.iter().filter(|_| lane > 0).map(|&(symbol, stride)| {
            let first = self.variable(Variable::Symbol(symbol));
            (symbol, Place::new(format!("({} + {})", first.value(), lane * stride), first.ty))
        });
        let (moved, mut text) = (moved.collect(), String::new());
        self.with_bindings(moved, |this| text = this.operand(&Expr::Source(expression), Precedence::Unary));
        text
    }

    /// The lanes that start at the user's place, after their type, which aliases the place's own and nothing else.
    fn in_memory(&mut self, place: ExprId, element: Element, lanes: u32) -> (String, String) {
        let (scalar, attribute) = match c_type(&self.tree[place].ty).resolved() {
            Kind::Arithmetic(it) => (it.spelling.to_string(), ""),
            _ => (scalar_name(element).to_owned(), ", __may_alias__"),
        };
        let stem =
            format!("omp_{}{lanes}_{}", scalar.replace(' ', "_"), if attribute.is_empty() { "at" } else { "any" });
        let bytes = lanes * u32::from(element.size);
        let ty = self.preamble.definition(&stem, |name| {
            let attributes = format!("__vector_size__({bytes}), __aligned__(1){attribute}");
            format!("__extension__ typedef {scalar} {name} __attribute__(({attributes}));")
        });
        let constant = if self.tree[place].ty.is_const() { "const " } else { "" };
        let place = format!("*({constant}{ty} *)&{}", self.operand(&Expr::Source(place), Precedence::Unary));
        (ty, place)
    }

    fn vector_type(&mut self, element: Element, lanes: u32) -> String {
        let (scalar, bytes) = (scalar_name(element), lanes * u32::from(element.size));
        self.preamble.definition(&format!("omp_{}{lanes}", scalar.replace(' ', "_")), |name| {
            format!("__extension__ typedef {scalar} {name} __attribute__((__vector_size__({bytes})));")
        })
    }

    /// A macro for `min` or `max`. GCC does not find x86's instruction in a comparison and a blend.
    fn extreme(&mut self, operator: BinaryOp, element: Element, lanes: u32) -> String {
        let (ty, mask) = (self.vector_type(element, lanes), self.vector_type(element.mask(), lanes));
        let (function, test) = (if operator == BinaryOp::Min { "min" } else { "max" }, operator_symbol(operator));
        self.preamble.definition(&format!("{ty}_{function}"), |name| {
            let blended = blend(&ty, &mask, [&format!("({mask})(a {test} b)"), "a", "b"]);
            let (feature, width) = match lanes * u32::from(element.size) {
                16 if element.is_real() => ("__SSE2__", ""),
                32 if element.is_real() => ("__AVX__", "256"),
                _ => return format!("#define {name}(a, b) {blended}"),
            };
            let builtin = format!("__builtin_ia32_{function}p{}{width}", if element.size == 4 { 's' } else { 'd' });
            format!("#ifdef {feature}\n#define {name} {builtin}\n#else\n#define {name}(a, b) {blended}\n#endif")
        })
    }
}

fn blend(ty: &str, mask_type: &str, [mask, then, otherwise]: [&str; 3]) -> String {
    format!("({ty})((({mask_type}){then} & {mask}) | (({mask_type}){otherwise} & ~{mask}))")
}

fn scalar_name(element: Element) -> &'static str {
    match (element.number, element.size) {
        (Number::Real, 4) => "float",
        (Number::Real, _) => "double",
        (Number::Signed, 4) => "int",
        (Number::Signed, _) => "long",
        (Number::Unsigned, 4) => "unsigned",
        (Number::Unsigned, _) => "unsigned long",
    }
}
