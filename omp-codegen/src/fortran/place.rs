//! Places: designators, their addresses and sizes, and whether they have storage.

use omp_ast::types::fortran::{Base, Qualifiers, Type, Value};
use omp_ast::{ExprId, ExprKind, Subscript};
use omp_lower::code::{Expr, Variable};

use super::expression::Term;
use super::printer::{Naming, Object, Presence, Printer, mentions};
use super::types::{Form, Numeric, fortran_type, parenthesized};

impl Printer<'_, '_> {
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
                    text = format!("{text}{}%{name}", parenthesized(starts));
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
                    text += &parenthesized(starts);
                    rank = 0;
                }
                _ => (text, rank) = (self.spell(part), tree[part].ty.rank()),
            }
        }
        text
    }

    /// An array designator with its last range cut to the positions `low..high`.
    pub fn slice(&mut self, designator: ExprId, [low, high]: &[Expr; 2]) -> String {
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
        let subscripts = parenthesized(subscripts);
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

    pub fn size(&mut self, place: &Expr) -> Term {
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

/// The type of a designator. An element or section is no pointer, and a section's bounds start at one.
fn part_type(mut ty: Type, kind: &ExprKind) -> Type {
    if matches!(kind, ExprKind::Index { .. }) {
        ty.qualifiers &= Qualifiers::POLYMORPHIC;
        return ty.with_bounds(ty.bounds().iter().map(|_| (Value::Constant(1), Value::Deferred)).collect());
    }
    ty
}
