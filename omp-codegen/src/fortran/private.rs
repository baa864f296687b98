//! Private copies, which are variables of a `block`.
//!
//! A copy bears the original's name when it can, so that the user's statements stay as written and a debugger knows
//! it. An `associate` around the block then keeps the original within reach.

use omp_ast::types::fortran::{Base, Component, Derived, Qualifiers, Type, Value};
use omp_ast::{Attributes, ExprId, ExprKind, Subscript};
use omp_lower::code::{Expr, Private, Stmt, Variable};

use super::printer::{Naming, Object, Presence, Printer};
use super::types::{Form, Numeric, bound_pair, parenthesized};

/// What surrounds the body of one [`Stmt::Privatize`].
#[derive(Default)]
struct Scope {
    associations: Vec<String>,
    /// Allocatables that are made where the original is in sight, and then moved to their own names.
    staged: Vec<String>,
    declarations: Vec<String>,
    instances: Vec<Instance>,
    bindings: Vec<(Variable, Object)>,
}

struct Instance {
    original: Object,
    copy: Object,
    copied: bool,
    /// Whether it is a number that is copied out, which the compiler may think happens before it has a value.
    is_zeroed: bool,
    /// Whether its allocatable components are allocated one by one.
    is_mirrored: bool,
    start: Start,
}

/// What gives a copy its storage.
enum Start {
    Declaration,
    Allocation,
    /// An allocation of this variable, which is then moved.
    Staged(String),
    /// An allocation of this variable, at which the pointer then points.
    Target(String),
    View(Expr),
}

impl Printer<'_, '_> {
    pub fn privatize(&mut self, copies: &[Private], body: &[Stmt]) {
        let mut scope = Scope::default();
        for private in copies {
            // To make a copy is not always to name the original.
            let idle = self.context.idle.get(&self.idle_key(private.symbol)).copied();
            self.plan_copy(private, body, &mut scope);
            self.context.idle.extend(idle);
        }
        let Scope { associations, staged, declarations, instances, bindings } = scope;
        self.associated(&associations, |this| {
            this.scoped(staged, |this| {
                for instance in &instances {
                    if let Start::Staged(name) | Start::Target(name) = &instance.start {
                        this.allocate_copy(name, &instance.original, instance.copied);
                    }
                }
                this.scoped(declarations, |this| {
                    instances.iter().for_each(|instance| this.start_copy(instance));
                    let is_plain =
                        |it: &&Private| !it.copied && it.copy.is_none() && !this.original(it.symbol).ty.is_procedure();
                    let plain: Vec<_> = copies.iter().filter(is_plain).map(|it| it.symbol).collect();
                    this.with_bindings(bindings, |this| {
                        plain.iter().for_each(|&it| _ = this.context.idle.insert(this.idle_key(it)));
                        this.block(body);
                        for symbol in plain {
                            if this.context.idle.contains(&this.idle_key(symbol)) {
                                let name = this.object(Variable::Symbol(symbol)).text;
                                this.keep(&name);
                            }
                        }
                    });
                });
            });
        });
    }

    fn plan_copy(&mut self, private: &Private, body: &[Stmt], scope: &mut Scope) {
        let (tree, variable) = (self.tree, Variable::Symbol(private.symbol));
        let symbol = &tree[private.symbol];
        let mut original = self.object(variable);
        if matches!(original.ty.base, Base::Unknown) {
            self.refuse(format!(
                "a private copy of `{}`, whose type is not known{}",
                symbol.name,
                self.whence(private.symbol)
            ));
            return;
        }
        if original.ty.is_assumed_rank() {
            self.refuse(format!("a private copy of `{}`, which has no shape of its own", symbol.name));
        }
        let part = private.part.filter(|&it| tree.symbol_of(it).is_none());
        let saved = part.map(|it| self.save_subscripts(it)).unwrap_or_default();
        let start = self.start_of(private, &original, body);
        // Allocatable components start allocated as the original's are. Those out of reach get there by a copy.
        let is_deep = !private.copied && original.ty.has_allocatables();
        let is_mirrored = is_deep && matches!(start, Start::Declaration) && self.can_name_components(&original.ty);
        let private = &Private { copied: private.copied || is_deep, ..private.clone() };
        let name = self.name_copy(private, &mut original, &start, scope);
        let mut copy = Object { text: name, is_original: false, is_view: false, ..original.clone() };
        if let Some(presence) = self.presence(&original) {
            copy.presence = Presence::Flag(self.saved("present", Numeric::TRUTH, &presence));
        }
        let start = self.declare_copy(private, &original, &mut copy, start, scope);
        for (alias, whole) in [(private.original, &original), (private.copy, &copy)] {
            let Some(alias) = alias else { continue };
            let mut object = whole.clone();
            if let Some(part) = part {
                self.with_bindings(vec![(variable, whole.clone())], |this| object = this.place(&Expr::Source(part)));
                object.presence = whole.presence.clone();
            }
            scope.bindings.push((Variable::Local(alias), object));
        }
        saved.iter().for_each(|&it| drop(self.edits.expressions.remove(&tree[it].range.start)));
        scope.bindings.push((variable, copy.clone()));
        let is_number = Numeric::of(&copy.ty).is_some() && copy.ty.shape.is_none() && !copy.ty.is_deferred();
        let is_zeroed = is_number && private.original.is_some() && private.copy.is_none();
        scope.instances.push(Instance {
            original,
            copy,
            is_zeroed,
            copied: private.copied && !is_mirrored,
            is_mirrored,
            start,
        });
    }

    /// `, from module m` for a name that a module declares.
    pub fn whence(&self, symbol: omp_ast::SymbolId) -> String {
        match self.tree[symbol].home {
            omp_ast::Home::Module { module, .. } => format!(" (it comes from module `{module}`)"),
            _ => String::new(),
        }
    }

    fn start_of(&mut self, private: &Private, original: &Object, body: &[Stmt]) -> Start {
        let ty = &original.ty;
        let is_reduced = || {
            let mut found = private.part.is_some();
            let is_copy = |place: &Expr| private.copy.is_some_and(|it| *place == Expr::Local(it));
            for statement in body {
                statement.walk(&mut |it| {
                    found |= matches!(it, Stmt::Elements(places, _) if places.iter().any(|it| is_copy(&it.1)))
                });
            }
            found
        };
        match &private.storage {
            Some(address) if !ty.has(Qualifiers::POINTER) || is_reduced() => Start::View(address.clone()),
            _ if ty.has(Qualifiers::POINTER) && is_reduced() => Start::Target(self.fresh("target")),
            _ if ty.has(Qualifiers::POINTER) => Start::Declaration,
            _ if ty.has(Qualifiers::ALLOCATABLE | Qualifiers::POLYMORPHIC) || original.is_view => Start::Allocation,
            _ if original.presence != Presence::Always => Start::Allocation,
            _ => Start::Declaration,
        }
    }

    /// The name of the copy. If that hides the original while it is needed, the original gets another.
    fn name_copy(&mut self, private: &Private, original: &mut Object, start: &Start, scope: &mut Scope) -> String {
        let symbol = &self.tree[private.symbol];
        let name = symbol.name.to_string();
        let is_needed = private.copied || private.original.is_some() || !matches!(start, Start::Declaration);
        if symbol.has(Attributes::DIRECTIVE_LOCAL)
            || symbol.kind == omp_ast::SymbolKind::Function
            || self.context.pinned.contains(&name)
        {
            return self.fresh(&name);
        }
        if original.root() != name || !is_needed {
            return name;
        }
        let is_plain = Numeric::of(&original.ty).is_some() && !original.ty.is_deferred() && !is_assumed_size(original);
        match start {
            Start::Declaration if is_plain => {
                let alias = self.fresh(&name);
                scope.associations.push(format!("{alias} => {}", std::mem::replace(&mut original.text, alias.clone())));
                name
            }
            Start::Allocation if private.original.is_none() && original.ty.has(Qualifiers::ALLOCATABLE) => name,
            _ => self.fresh(&name),
        }
    }

    fn declare_copy(
        &mut self,
        private: &Private,
        original: &Object,
        copy: &mut Object,
        start: Start,
        scope: &mut Scope,
    ) -> Start {
        let (ty, name) = (original.ty.clone(), copy.text.clone());
        // Inquiries are made before the `associate` that renames the original.
        let before = Object { text: self.object(Variable::Symbol(private.symbol)).text, ..original.clone() };
        if ty.is_procedure() {
            scope
                .declarations
                .extend(self.procedure_declarations(private.symbol, &name, false).into_iter().map(|it| it.1));
            return start;
        }
        if let Start::View(_) = start {
            let (view, declaration) = self.view(name, &before);
            *copy = Object { presence: copy.presence.clone(), ..view };
            scope.declarations.push(declaration);
            return start;
        }
        let length = self.length_like(&before);
        let specifier = self.specifier(&ty, length.as_deref(), Naming::Procedure);
        let target = if original.is_target && !ty.has(Qualifiers::POINTER) { ", target" } else { "" };
        let volatile = if ty.has(Qualifiers::VOLATILE) { ", volatile" } else { "" };
        let allocatable = |name: &str, rest: &str| format!("{specifier}, allocatable{rest} :: {name}{}", ty.colons());
        let declaration = match &start {
            Start::Allocation => allocatable(&name, &format!("{target}{volatile}")),
            _ if ty.is_deferred() => format!("{specifier}{}{volatile} :: {name}{}", ty.storage(), ty.colons()),
            _ => format!("{specifier}{target}{volatile} :: {name}{}", self.shape_like(&before, private.part, copy)),
        };
        scope.declarations.push(declaration);
        for &pointee in self.index.pointees.get(&private.symbol).into_iter().flatten() {
            let own = self.object(Variable::Symbol(pointee)).text;
            scope.declarations.extend(self.pointee_declarations(pointee, &name, &own));
        }
        if original.is_view {
            copy.ty.qualifiers |= Qualifiers::ALLOCATABLE;
        }
        match start {
            Start::Allocation if name == original.root() => {
                let staged = self.fresh(&name);
                scope.staged.push(allocatable(&staged, ""));
                Start::Staged(staged)
            }
            Start::Target(staged) => {
                scope.staged.push(allocatable(&staged, ", target"));
                Start::Target(staged)
            }
            start => start,
        }
    }

    /// The length for a declaration like that of `original`, where its own will not do.
    pub fn length_like(&mut self, original: &Object) -> Option<String> {
        match original.ty.length()? {
            Value::Constant(_) => None,
            Value::Deferred if original.ty.is_deferred() => None,
            _ => Some(self.measured(original, "length", |this| this.length_of(&original.text))),
        }
    }

    /// A variable that holds an inquiry about `object`, or zero if that is absent.
    pub fn measured(&mut self, object: &Object, stem: &str, inquiry: impl FnOnce(&mut Self) -> String) -> String {
        let (name, presence) = (self.temporary(stem, Numeric::LONG), self.presence(object));
        if presence.is_some() {
            self.line(format!("{name} = 0_8"));
        }
        self.guarded(presence, |this| {
            let value = inquiry(this);
            this.line(format!("{name} = {value}"));
        });
        name
    }

    /// The bounds of `original` as an explicit shape. An assumed size ends where `part` does.
    fn shape_like(&mut self, original: &Object, part: Option<ExprId>, copy: &mut Object) -> String {
        let mut bounds = original.ty.bounds().to_vec();
        let pairs = (1..).zip(&mut bounds).map(|(dimension, bounds)| {
            let [lower, upper] = [("lbound", bounds.0), ("ubound", bounds.1)].map(|(inquiry, value)| match value {
                Value::Constant(_) => self.parameter(value, Naming::Procedure),
                Value::Assumed => {
                    bounds.1 = Value::Unknown;
                    self.end_of_part(part)
                }
                _ => self.measured(original, inquiry, |this| this.bound_of(inquiry, &original.text, dimension)),
            });
            bound_pair(&lower, &upper)
        });
        let text = parenthesized(pairs);
        copy.ty = copy.ty.with_bounds(bounds);
        text
    }

    fn end_of_part(&mut self, part: Option<ExprId>) -> String {
        let last = part.and_then(|it| match &self.tree[it].kind {
            ExprKind::Index { subscripts, .. } => subscripts.last().copied(),
            _ => None,
        });
        match last {
            Some(Subscript::Element(end) | Subscript::Triplet { upper: Some(end), .. }) => self.spell(end),
            _ => self.refuse("a private copy of an assumed-size array"),
        }
    }

    fn start_copy(&mut self, Instance { original, copy, copied, is_zeroed, is_mirrored, start }: &Instance) {
        match start {
            Start::Allocation => return self.allocate_copy(&copy.text, original, *copied),
            Start::Staged(staged) => {
                return self.line_with("move_alloc", format!("call move_alloc({staged}, {})", copy.text));
            }
            Start::Target(target) => {
                self.line(format!("nullify({})", copy.text));
                let is_allocated = self.intrinsic("allocated", target, Numeric::TRUTH);
                return self.line(format!("if ({is_allocated}) {} => {target}", copy.text));
            }
            Start::View(address) => self.aim(copy, original, address),
            Start::Declaration => {}
        }
        if *copied {
            self.copy(copy, original);
        } else if *is_mirrored {
            self.mirror(&copy.text, original);
        } else if *is_zeroed {
            self.assign_to(copy, &Expr::Integer(0));
        }
    }

    /// Whether `ty` is a scalar structure all of whose components that hold allocatables can be named here.
    fn can_name_components(&self, ty: &Type) -> bool {
        let Base::Derived(derived) = &ty.base else { return false };
        let is_ours = |it: &Derived| it.module.is_none_or(|module| self.output.container.is_within(module));
        let is_home = std::iter::successors(Some(&**derived), |it| it.parent.as_deref()).all(is_ours);
        let mut components = derived.components.iter().flatten();
        ty.shape.is_none()
            && components
                .all(|it| is_home || !it.private || !it.ty.has(Qualifiers::ALLOCATABLE) && !it.ty.has_allocatables())
    }

    fn mirror(&mut self, copy: &str, original: &Object) {
        let Base::Derived(derived) = &original.ty.base else { return };
        for Component { name, ty, .. } in derived.components.iter().flatten() {
            let (copy, original) =
                (format!("{copy}%{name}"), Object::new(format!("{}%{name}", original.text), ty.clone()));
            if ty.has(Qualifiers::ALLOCATABLE) {
                self.allocate_like(&copy, &original, ty.has_allocatables());
            } else if ty.has_allocatables() && self.can_name_components(ty) {
                self.mirror(&copy, &original);
            } else if ty.has_allocatables() {
                self.line(format!("{copy} = {}", original.text));
            }
        }
    }

    fn allocate_copy(&mut self, name: &str, original: &Object, copied: bool) {
        let ty = &original.ty;
        // This gives the bounds a value on every path, without which gfortran warns where they are used.
        if Numeric::of(ty).is_some() && ty.shape.is_some() {
            self.line(format!("allocate({name}{})", parenthesized(ty.bounds().iter().map(|_| "0".into()))));
            self.line(format!("deallocate({name})"));
        }
        self.allocate_like(name, original, copied);
    }

    /// Allocates `name` like `original`, if that has storage.
    pub fn allocate_like(&mut self, name: &str, original: &Object, copied: bool) {
        let (exists, Object { text, ty, .. }) = (self.exists(original), original);
        // gfortran 12 refuses a mold of a type with default values, so one is given only for its type or length.
        let model = match copied {
            true => format!(", source={text}"),
            false if ty.has(Qualifiers::POLYMORPHIC) || ty.length().is_some() => format!(", mold={text}"),
            false => String::new(),
        };
        self.guarded(exists, |this| {
            let dimensions = (1..=ty.bounds().len()).filter(|_| !copied || !ty.has(Qualifiers::ALLOCATABLE));
            let bounds = parenthesized(
                dimensions.map(|it| ["lbound", "ubound"].map(|end| this.bound_of(end, text, it)).join(":")),
            );
            this.line(format!("allocate({name}{bounds}{model})"));
        });
    }

    /// A pointer that can stand for an object like `like`, and its declaration.
    pub fn view(&mut self, name: String, like: &Object) -> (Object, String) {
        let mut ty = like.ty.clone();
        if ty.has(Qualifiers::POLYMORPHIC) {
            self.refuse(format!("a copy of the polymorphic `{}` in storage of the runtime's", like.text));
        }
        let length = ty.length().filter(|it| !matches!(it, Value::Constant(_)));
        let length = length.map(|_| self.measured(like, "length", |this| this.length_of(&like.text)));
        let specifier = self.specifier(&ty, length.as_deref(), Naming::Procedure);
        let contiguous = if ty.shape.is_some() { ", contiguous" } else { "" };
        let declaration = format!("{specifier}, pointer{contiguous} :: {name}{}", ty.colons());
        let is_view = like.is_view || ty.has(Qualifiers::ALLOCATABLE);
        if ty.is_deferred() || ty.is_assumed_shape() {
            ty = ty.with_bounds(ty.bounds().iter().map(|_| (Value::Unknown, Value::Unknown)).collect());
        }
        ty.qualifiers -= Qualifiers::ALLOCATABLE | Qualifiers::CONTIGUOUS;
        (Object { is_view, is_target: true, ..Object::new(name, ty) }, declaration)
    }

    /// Points `view` at `address` with the bounds of `like`, or at nothing if that has no storage.
    pub fn aim(&mut self, view: &Object, like: &Object, address: &Expr) {
        let (name, address, exists) = (&view.text, self.value(address, Numeric::LONG), self.exists(like));
        if exists.is_some() {
            self.line(format!("nullify({name})"));
        }
        self.guarded(exists, |this| {
            let dimensions = 1..=like.ty.bounds().len();
            let lowers: Vec<_> = dimensions.clone().map(|it| this.bound_of("lbound", &like.text, it)).collect();
            if this.is_pure() {
                return this.aim_purely(view, like, &address, &lowers);
            }
            let extents = dimensions.zip(&lowers).map(|(dimension, lower)| match like.ty.bounds()[dimension - 1].1 {
                Value::Assumed => this.refuse(format!("a copy of the assumed-size `{}`", like.text)),
                _ => format!("{} - {lower} + 1_8", this.bound_of("ubound", &like.text, dimension)),
            });
            let extents = extents.collect::<Vec<_>>().join(", ");
            this.point(name, &address, &if lowers.is_empty() { String::new() } else { format!(", [{extents}]") });
            if !lowers.is_empty() {
                this.line(format!("{name}{} => {name}", parenthesized(lowers.iter().map(|it| format!("{it}:")))));
            }
        });
    }
}

fn is_assumed_size(object: &Object) -> bool {
    object.ty.bounds().last().is_some_and(|it| it.1 == Value::Assumed)
}
