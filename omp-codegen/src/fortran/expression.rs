//! Expressions of threaded code. An address is an eight-byte integer.
//!
//! Where Fortran has no expression for something, statements that compute it are written first.

use omp_ast::types::fortran::{Base, Qualifiers, Type, Value};
use omp_ast::{BinaryOp, ExprId, ExprKind, Subscript, TypeClass};
use omp_lower::code::{Expr, Scalar, Signature, Variable};

use super::printer::{Naming, Object, Presence, Printer, mentions};
use super::types::{Form, Numeric, fortran_type, value_type};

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

    fn compound(text: String, ty: impl Into<Option<Numeric>>) -> Self {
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

    /// The object that a place names.
    pub fn place(&mut self, place: &Expr) -> Object {
        self.designator(place, false)
    }

    /// The object that a place names now, even if what its subscripts read changes later.
    pub fn fixed_place(&mut self, place: &Expr) -> Object {
        self.designator(place, true)
    }

    fn designator(&mut self, place: &Expr, fixed: bool) -> Object {
        match place {
            Expr::Symbol(symbol) => self.object(Variable::Symbol(*symbol)),
            Expr::Local(local) => self.object(Variable::Local(*local)),
            Expr::Source(source) => match self.tree[*source].kind {
                ExprKind::Name(symbol) => self.object(Variable::Symbol(symbol)),
                _ => {
                    let text = if fixed { self.fixed_source(*source) } else { self.spell(*source) };
                    Object::new(text, part_type(fortran_type(&self.tree[*source].ty), &self.tree[*source].kind))
                }
            },
            Expr::Element(array, index) => {
                let (array, mut index) = (self.object(Variable::Local(*array)), self.value(index, Numeric::LONG));
                if fixed {
                    index = self.saved("index", Numeric::LONG, &index);
                }
                Object::new(format!("{}({index})", array.text), array.ty.scalar())
            }
            Expr::Member(base, name) => {
                let base = self.designator(base, fixed);
                let components = if let Base::Derived(it) = &base.ty.base { it.components.as_deref() } else { None };
                let component = components.into_iter().flatten().find(|it| it.name == *name);
                Object::new(format!("{}%{name}", base.text), component.map_or(Base::Unknown.into(), |it| it.ty.clone()))
            }
            Expr::At(scalar, address) => {
                let (ty, name) = (Numeric::from(*scalar).into(), self.fresh("place"));
                let specifier = self.specifier(&ty, None, Naming::Procedure);
                self.declare(format!("{specifier}, pointer :: {name}"));
                let address = self.value(address, Numeric::LONG);
                self.point(&name, &address, "");
                Object::new(name, ty)
            }
            _ => {
                let term = self.term(place);
                Object::new(term.text, term.ty.map_or(Base::Unknown.into(), Type::from))
            }
        }
    }

    /// The user's designator, with each scalar subscript that is not constant saved in a variable.
    pub fn fixed_source(&mut self, designator: ExprId) -> String {
        let tree = self.tree;
        let saved = self.save_subscripts(designator);
        let text = self.spell(designator);
        saved.iter().for_each(|&it| drop(self.edits.expressions.remove(&tree[it].range.start)));
        text
    }

    /// Saves the subscripts of a designator, and has them spelled as those variables until the caller says otherwise.
    pub fn save_subscripts(&mut self, designator: ExprId) -> Vec<ExprId> {
        let tree = self.tree;
        let subscripts = tree.designator_path(designator).flat_map(|it| match &tree[it].kind {
            ExprKind::Index { subscripts, .. } => subscripts.iter().flat_map(Subscript::parts).collect(),
            _ => Vec::new(),
        });
        let varying: Vec<_> = subscripts.filter(|&it| tree[it].ty.rank() == 0 && tree.constant(it).is_none()).collect();
        for &subscript in &varying {
            let value = self.value(&Expr::Source(subscript), Numeric::LONG);
            let name = self.saved("subscript", Numeric::LONG, &value);
            self.edits.expressions.insert(tree[subscript].range.start, (tree[subscript].range.end, name));
        }
        varying
    }

    /// Points the pointer `name` at `address`. `shape` ends the arguments of `c_f_pointer`.
    pub fn point(&mut self, name: &str, address: &str, shape: &str) {
        let (associate, pointer) = (self.output.support.c_binding("c_f_pointer"), self.output.support.pointer());
        self.line(format!("call {associate}({pointer}({address}), {name}{shape})"));
    }

    /// Points the scalar pointer `name`, whose type C does not have, at `address`. flang warns of `c_f_pointer` for it.
    pub fn point_through_holder(&mut self, name: &str, specifier: &str, address: &str) {
        let (ty, holder) = (self.fresh("holder_type"), self.fresh("holder"));
        let address = self.saved("address", Numeric::LONG, address);
        let declarations =
            [format!("type :: {ty}"), format!("  {specifier}, pointer :: data => null()"), "end type".into()];
        self.scoped(declarations.into_iter().chain([format!("type({ty}) :: {holder}")]).collect(), |this| {
            let (to, from, ignored) = (this.location(&holder), this.location(&address), this.scratch(Numeric::LONG));
            let copy = this.output.support.function("", &omp_lower::runtime::libc::memcpy);
            this.line(format!("{ignored} = {copy}({to}, {from}, 8_8)"));
            this.line(format!("{name} => {holder}%data"));
        });
    }

    pub fn location(&mut self, text: &str) -> String {
        if self.is_pure() { self.library_address(text) } else { self.intrinsic("loc", text, Numeric::LONG) }
    }

    pub fn address(&mut self, place: &Expr) -> String {
        if let Expr::At(_, address) = place {
            let address = self.term(address);
            return self.convert(address, Numeric::LONG).operand();
        }
        let object = match *place {
            Expr::Source(source) if !self.is_variable(source) => {
                let (ty, name) = (super::parcel::holder(&fortran_type(&self.tree[source].ty)), self.fresh("value"));
                let (declaration, value) =
                    (self.static_declaration(&ty, "", &name, Naming::Procedure), self.spell(source));
                self.declare(declaration);
                self.line(format!("{name} = {value}"));
                return self.location(&name);
            }
            Expr::Source(source) if self.tree[source].ty.rank() > 0 => {
                let first = self.first_element(source);
                return self.location(&first);
            }
            _ if self.claim("loc") => self.place(place),
            _ => self.fixed_place(place),
        };
        match omp_ast::Type::Fortran(object.ty).may_have_gaps(true) {
            true => self.library_address(&object.text),
            false => self.location(&object.text),
        }
    }

    /// Whether the user's expression has storage of its own.
    fn is_variable(&self, expression: ExprId) -> bool {
        let tree = self.tree;
        let is_constant =
            tree.base_variable(expression).is_none_or(|it| tree[it].kind == omp_ast::SymbolKind::Constant);
        !is_constant || tree[expression].ty.is_pointer()
    }

    /// An array designator with each range cut to its start, since `loc` would pack a section.
    fn first_element(&mut self, designator: ExprId) -> String {
        let tree = self.tree;
        let path: Vec<_> = tree.designator_path(designator).collect();
        let (mut text, mut rank) = (String::new(), 0);
        for &part in path.iter().rev() {
            match &tree[part].kind {
                ExprKind::Member { base, name, .. } => {
                    let starts: Vec<_> =
                        (1..=rank).map(|dimension| self.bound_of("lbound", &text, dimension)).collect();
                    text = format!("{text}{}%{name}", super::types::parenthesized(starts));
                    let Base::Derived(parent) = fortran_type(&tree[*base].ty).base else { continue };
                    let component = parent.components.iter().flatten().find(|it| it.name == *name);
                    rank = component.map_or(tree[part].ty.rank(), |it| it.ty.bounds().len());
                }
                // A substring, which starts where its string does or later within the same element.
                ExprKind::Index { .. } if rank == 0 => {}
                ExprKind::Index { subscripts, .. } => {
                    let starts = (1..).zip(subscripts).map(|(dimension, subscript)| match *subscript {
                        Subscript::Element(start) | Subscript::Triplet { lower: Some(start), .. } => {
                            let start = self.value(&Expr::Source(start), Numeric::LONG);
                            if mentions(&start, "loc") { self.saved("subscript", Numeric::LONG, &start) } else { start }
                        }
                        _ => self.bound_of("lbound", &text, dimension),
                    });
                    let starts: Vec<_> = starts.collect();
                    text += &super::types::parenthesized(starts);
                    rank = 0;
                }
                _ => (text, rank) = (self.spell(part), tree[part].ty.rank()),
            }
        }
        text
    }

    /// An array designator with its last range cut to the positions `low..high`.
    fn slice(&mut self, designator: ExprId, [low, high]: &[Expr; 2]) -> String {
        let tree = self.tree;
        let is_ranged = |it: &Subscript| !matches!(it, Subscript::Element(_));
        // The one part that has a rank of its own: a section, or else the innermost whole array.
        let is_section = |it: &ExprId| matches!(&tree[*it].kind, ExprKind::Index { subscripts, .. } if subscripts.iter().any(is_ranged));
        let path = || tree.designator_path(designator);
        let part = path()
            .find(is_section)
            .or_else(|| path().take_while(|&it| tree[it].ty.rank() > 0 && !self.is_subscripted(designator, it)).last());
        let part = part.unwrap_or(designator);
        let whole = vec![Subscript::Triplet { lower: None, upper: None, stride: None }; tree[part].ty.rank()];
        let (array, subscripts) = match &tree[part].kind {
            ExprKind::Index { base, subscripts } => (self.spell(*base), &subscripts[..]),
            _ => (self.spell(part), &whole[..]),
        };
        let last = subscripts.iter().rposition(is_ranged);
        let subscripts = subscripts.iter().enumerate().map(|(number, subscript)| match *subscript {
            Subscript::Triplet { lower, stride, .. } if Some(number) == last => {
                let start = lower.map(|it| self.term(&Expr::Source(it)).operand());
                let start = start.unwrap_or_else(|| self.bound_of("lbound", &array, number + 1));
                let step = stride.map_or(Expr::Integer(1), Expr::Source);
                let [first, last] = [low * &step, (high - 1) * &step].map(|it| self.term(&it).operand());
                let stride = stride.map(|it| format!(":{}", self.spell(it))).unwrap_or_default();
                format!("{start} + {first}:{start} + {last}{stride}")
            }
            Subscript::Triplet { lower, upper, stride } => {
                let ends = [lower, upper].map(|it| it.map(|it| self.spell(it)).unwrap_or_default());
                ends.into_iter().chain(stride.map(|it| self.spell(it))).collect::<Vec<_>>().join(":")
            }
            _ => subscript.parts().map(|it| self.spell(it)).collect(),
        });
        let subscripts = super::types::parenthesized(subscripts);
        let rest =
            self.spell_as(omp_ir::TokenRange::new(tree[part].range.end, tree[designator].range.end), Naming::Procedure);
        format!("{array}{subscripts}{rest}")
    }

    /// Whether `part` of `designator` is followed by subscripts.
    fn is_subscripted(&self, designator: ExprId, part: ExprId) -> bool {
        self.tree
            .designator_path(designator)
            .any(|it| matches!(self.tree[it].kind, ExprKind::Index { base, .. } if base == part))
    }

    /// `lbound`, `ubound` or `size` of one dimension, counted from one.
    pub fn bound_of(&mut self, inquiry: &'static str, array: &str, dimension: usize) -> String {
        self.intrinsic(inquiry, &format!("{array}, {dimension}, 8"), Numeric::LONG)
    }

    pub fn length_of(&mut self, text: &str) -> String {
        self.intrinsic("len", &format!("{text}, 8"), Numeric::LONG)
    }

    fn size(&mut self, place: &Expr) -> Term {
        let object = if self.claim("size") { self.place(place) } else { self.fixed_place(place) };
        let element = match omp_ast::Type::Fortran(object.ty.clone()).element_size() {
            Some(bytes) => format!("{bytes}_8"),
            None => {
                format!("({} / 8_8)", self.intrinsic("storage_size", &format!("{}, 8", object.text), Numeric::LONG))
            }
        };
        if object.ty.shape.is_none() {
            return Term::primary(element, Numeric::LONG);
        }
        let count = self.intrinsic("size", &format!("{}, kind=8", object.text), Numeric::LONG);
        Term::compound(format!("{count} * {element}"), Numeric::LONG)
    }

    /// The condition that an optional argument is there, unless it always is.
    pub fn presence(&mut self, object: &Object) -> Option<String> {
        match &object.presence {
            Presence::Always => None,
            Presence::Dummy => Some(self.intrinsic("present", &object.text, Numeric::TRUTH)),
            Presence::Flag(flag) => Some(flag.clone()),
        }
    }

    /// The condition that an allocatable or pointer, which is present, has storage.
    pub fn status(&mut self, object: &Object) -> Option<String> {
        let is_pointer = object.is_view || object.ty.has(Qualifiers::POINTER);
        let inquiry = if is_pointer { "associated" } else { "allocated" };
        (is_pointer || object.ty.is_deferred()).then(|| self.intrinsic(inquiry, &object.text, Numeric::TRUTH))
    }

    /// The condition that an object is present and has storage, unless it always has.
    pub fn exists(&mut self, object: &Object) -> Option<String> {
        let Some(presence) = self.presence(object) else { return self.status(object) };
        if !object.ty.is_deferred() {
            return Some(presence);
        }
        let flag = self.saved("exists", Numeric::TRUTH, &presence);
        self.guarded(Some(flag.clone()), |this| {
            let status = this.status(object).unwrap_or_default();
            this.line(format!("{flag} = {status}"));
        });
        Some(flag)
    }
}

/// Whether a call is written as a defined operation.
fn is_operation(tree: &omp_ast::Tree, expression: ExprId) -> bool {
    matches!(tree[expression].kind, ExprKind::Call { .. })
        && super::index::kind_at(tree, tree[expression].range.end - 1) != omp_ir::TokenKind::RightParen
}

/// The type of a designator. An element or section is no pointer, and a section's bounds start at one.
fn part_type(mut ty: Type, kind: &ExprKind) -> Type {
    if matches!(kind, ExprKind::Index { .. }) {
        ty.qualifiers &= Qualifiers::POLYMORPHIC;
        return ty.with_bounds(ty.bounds().iter().map(|_| (Value::Constant(1), Value::Deferred)).collect());
    }
    ty
}
