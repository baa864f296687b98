//! Statements of threaded code.

use omp_ast::types::fortran::{Qualifiers, Value};
use omp_ast::{BinaryOp, ExprKind, TypeClass};
use omp_lower::code::{Expr, FunctionId, LocalId, LocalKind, Loop, Stmt, Variable};

use super::expression::Term;
use super::printer::{Naming, Object, Printer};
use super::text::Line;
use super::types::{Form, Numeric, parenthesized, value_type};

impl Printer<'_, '_> {
    pub fn block(&mut self, block: &[Stmt]) {
        let replaced = self.separate_labels(block);
        let (mut locals, indent) = (Vec::new(), self.context.indent);
        let mut scopes = 0;
        for statement in block {
            let Some((local, object, declaration)) = self.declaration(statement) else {
                self.generated(statement);
                continue;
            };
            if let Some(declaration) = declaration {
                self.line("block");
                self.context.indent += 2;
                self.line(declaration);
                scopes += 1;
            }
            match statement {
                Stmt::Let(_, Some(value)) => self.assign_to(&object, value),
                Stmt::View { like, address, .. } => {
                    let like = self.place(like);
                    self.aim(&object, &like, address);
                }
                _ => {}
            }
            self.bind(Variable::Local(local), object);
            locals.push(local);
        }
        for depth in (0..scopes).rev() {
            self.context.indent = indent + 2 * depth;
            self.line("end block");
        }
        locals.into_iter().rev().for_each(|local| self.unbind(Variable::Local(local)));
        self.context.labels.restore(replaced);
    }

    /// The local that `statement` declares, with its declaration unless the frame has taken that.
    fn declaration(&mut self, statement: &Stmt) -> Option<(LocalId, Object, Option<String>)> {
        let (Stmt::Let(local, _) | Stmt::Array(local, _) | Stmt::View { alias: local, .. }) = statement else {
            return None;
        };
        let name = self.fresh(&self.code.locals[*local].name);
        let (object, declaration, is_fixed) = match (statement, &self.code.locals[*local].kind) {
            (Stmt::Array(_, length), &LocalKind::Array(scalar)) => {
                let (upper, text) = match *length {
                    Expr::Integer(length) => (Value::Constant(length - 1), (length - 1).to_string()),
                    _ => {
                        let upper = self.value(&(length - 1), Numeric::LONG);
                        (Value::Unknown, self.saved("last", Numeric::LONG, &upper))
                    }
                };
                let ty = value_type(&scalar.into()).with_bounds(vec![(Value::Constant(0), upper)]);
                let declaration = format!("{} :: {name}(0:{text})", self.specifier(&ty, None, Naming::Procedure));
                (Object::new(name, ty), declaration, upper != Value::Unknown)
            }
            (Stmt::View { like, .. }, _) => {
                let like = self.place(like);
                let (object, declaration) = self.view(name, &like);
                let is_fixed = like.ty.length().is_none() && Numeric::of(&like.ty).is_some();
                (object, declaration, is_fixed)
            }
            (_, LocalKind::Value(ty)) => {
                let ty = value_type(ty);
                let declaration = self.static_declaration(&ty, "", &name, Naming::Procedure);
                let is_fixed =
                    !ty.is_deferred() && Numeric::of(&ty).is_some_and(|it| matches!(it.kind, Value::Constant(_)));
                (Object::new(name, ty), declaration, is_fixed)
            }
            _ => return None,
        };
        if is_fixed {
            self.declare(declaration);
            return Some((*local, object, None));
        }
        Some((*local, object, Some(declaration)))
    }

    fn generated(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Source(source, replacements) => self.source(self.tree[*source].range, replacements),
            Stmt::Iteration(source, body) => self.iteration(self.tree[*source].range.start, body),
            Stmt::Line(token) if (*token as usize) < self.origins.spans.len() => self.context.token = *token,
            Stmt::Block(body) => self.block(body),
            Stmt::Assign(place, value) => self.assign(place, value),
            Stmt::Copy(Expr::Local(stage), value @ Expr::Source(_)) if self.is_stage(*stage) => {
                let (stage, value) = (self.object(Variable::Local(*stage)).text, self.term(value).text);
                self.line(format!("allocate({stage}, source={value})"));
            }
            Stmt::Copy(to, from) => {
                let (to, from) = (self.place(to), self.place(from));
                self.copy(&to, &from);
            }
            Stmt::Clear(place) => self.clear(place),
            Stmt::Evaluate(expression) => self.evaluate(expression),
            Stmt::If(test, then, otherwise) => {
                let test = self.truth(test).text;
                self.construct(format!("if ({test}) then"), "end if", |this| {
                    this.block(then);
                    if !otherwise.is_empty() {
                        this.context.lines.push(Line::plain(this.context.indent - 2, "else"));
                        this.block(otherwise);
                    }
                });
            }
            Stmt::While(test, body) => self.construct("do", "end do", |this| {
                if *test != Expr::Bool(true) {
                    let done = this.truth(&!test.clone()).text;
                    this.line(format!("if ({done}) exit"));
                }
                this.block(body);
            }),
            Stmt::Loop(it) => self.counted_loop(it),
            Stmt::Vector(vector) => self.vector(vector),
            Stmt::Switch(selector, cases) => {
                let selector = self.term(selector).text;
                self.construct(format!("select case ({selector})"), "end select", |this| {
                    for (number, case) in cases.iter().enumerate() {
                        this.context.lines.push(Line::plain(this.context.indent - 2, format!("case ({number})")));
                        this.block(case);
                    }
                });
            }
            Stmt::Labeled(label, body) => {
                let name = self.fresh(&self.code.labels[*label].name);
                self.context.exits.insert(*label, name.clone());
                self.construct(format!("{name}: block"), &format!("end block {name}"), |this| {
                    let start = this.context.lines.len();
                    this.block(body);
                    this.end_specification(start);
                });
            }
            Stmt::Leave(label) => {
                let name = self.context.exits.get(label).cloned();
                let name = name.unwrap_or_else(|| self.refuse("a branch out of an outlined region"));
                self.line(format!("exit {name}"));
            }
            Stmt::Privatize(copies, body) => self.privatize(copies, body),
            Stmt::Bind(bindings, body) => {
                let bindings: Vec<_> = bindings.iter().map(|it| (Variable::Symbol(it.0), self.place(&it.1))).collect();
                let depth = self.context.pinned.len();
                self.context.pinned.extend(bindings.iter().map(|it| it.1.root().to_owned()));
                self.with_bindings(bindings, |this| this.block(body));
                self.context.pinned.truncate(depth);
            }
            Stmt::Substitute(values, body) => {
                let edits: Vec<_> = values
                    .iter()
                    .map(|(source, value)| (self.tree[*source].range, self.term(value).operand()))
                    .collect();
                self.edits
                    .expressions
                    .extend(edits.iter().map(|(range, text)| (range.start, (range.end, text.clone()))));
                self.block(body);
                edits.iter().for_each(|it| drop(self.edits.expressions.remove(&it.0.start)));
            }
            Stmt::Elements(places, body) => self.elements(places, None, body),
            Stmt::Stripe(stripe, block) => {
                if let [Stmt::Elements(places, body)] = block.as_slice() {
                    self.elements(places, Some(stripe), body);
                }
            }
            Stmt::Launch(region, body) => self.launch(*region, body),
            Stmt::Enter(region, data) => self.enter(*region, data),
            Stmt::Export(parcel, address, body) => self.export(*parcel, *address, body),
            Stmt::Import(parcel, address) => self.import(*parcel, address),
            Stmt::Atomic(atomic) => self.atomic(atomic),
            Stmt::Fence(order) => self.fence(*order),
            Stmt::Return(_) => drop(self.refuse("a return with a value")),
            Stmt::Line(_) | Stmt::Let(..) | Stmt::Array(..) | Stmt::View { .. } => {}
        }
    }

    /// Whether a local is an allocatable, which its one assignment allocates.
    fn is_stage(&self, local: LocalId) -> bool {
        matches!(&self.code.locals[local].kind, LocalKind::Value(ty) if value_type(ty).is_deferred())
    }

    /// Writes one iteration of the loop that starts at `start`, in a block if it has a `cycle`.
    fn iteration(&mut self, start: u32, body: &[Stmt]) {
        self.context.iterations.push((start, None));
        let first = self.context.lines.len();
        self.block(body);
        if let Some((_, Some(name))) = self.context.iterations.pop() {
            self.end_specification(first);
            self.context.lines.insert(first, Line::plain(self.context.indent, format!("{name}: block")));
            self.line(format!("end block {name}"));
        }
    }

    fn assign(&mut self, place: &Expr, value: &Expr) {
        if let Expr::At(scalar, address) = place {
            let (address, value) = (self.value(address, Numeric::LONG), self.value(value, *scalar));
            let store = self.output.support.access(*scalar, true);
            return self.line(format!("call {store}({address}, {value})"));
        }
        let place = match place {
            Expr::Source(source) => Object { text: self.spell(*source), ..self.place(place) },
            _ => self.place(place),
        };
        self.assign_to(&place, value);
    }

    pub fn assign_to(&mut self, place: &Object, value: &Expr) {
        let term = self.term(value);
        // Assignment converts between logicals and from an unknown type on its own, and without a warning.
        let needs_conversion =
            |ty: &Numeric| term.ty.is_some_and(|it| (it.class, ty.class) != (TypeClass::Logical, TypeClass::Logical));
        let value = match Numeric::of(&place.ty).filter(needs_conversion) {
            Some(ty) => self.convert(term, ty),
            None => term,
        };
        self.line(format!("{} = {}", place.text, value.text));
    }

    /// Gives `to` the value of `from`, with its allocation status or association.
    pub fn copy(&mut self, to: &Object, from: &Object) {
        let presence = self.presence(to).or_else(|| self.presence(from));
        let (target, source) = (&to.text, &from.text);
        self.guarded(presence, |this| {
            if to.ty.has(Qualifiers::POINTER) {
                return this.line(format!("{target} => {source}"));
            }
            let Some(has_value) = this.status(from) else { return this.line(format!("{target} = {source}")) };
            if !to.ty.has(Qualifiers::ALLOCATABLE) {
                return this.line(format!("if ({has_value}) {target} = {source}"));
            }
            let is_allocated = this.status(to).unwrap_or_default();
            this.line(format!("if ({has_value} .and. {is_allocated}) then"));
            this.line(format!("  {target} = {source}"));
            this.line(format!("else if ({has_value}) then"));
            this.line(format!("  allocate({target}, source={source})"));
            this.line(format!("else if ({is_allocated}) then"));
            this.line(format!("  deallocate({target})"));
            this.plain("end if");
        });
    }

    fn clear(&mut self, place: &Expr) {
        let place = self.place(place);
        if Numeric::of(&place.ty).is_some() {
            return self.assign_to(&place, &Expr::Integer(0));
        }
        if place.ty.length().is_some() {
            return self.line(format!("{} = ''", place.text));
        }
        let name = self.fresh("initial");
        let declaration = self.static_declaration(&place.ty.base.clone().into(), ", save", &name, Naming::Procedure);
        self.scoped(vec![declaration], |this| this.line(format!("{} = {name}", place.text)));
    }

    fn evaluate(&mut self, expression: &Expr) {
        let tree = self.tree;
        match *expression {
            Expr::Source(source) => {
                let is_call = !matches!(tree[source].kind, ExprKind::Assign { .. } | ExprKind::Associate { .. })
                    && super::index::split_list(tree, tree[source].range).len() == 1
                    && !self.is_assignment(tree[source].range);
                let text = self.spell(source);
                self.line(if is_call && !text.starts_with("call ") { format!("call {text}") } else { text });
            }
            _ => match self.term(expression) {
                Term { text, ty: Some(ty), .. } => {
                    let ignored = self.scratch(ty);
                    self.line(format!("{ignored} = {text}"));
                }
                Term { text, .. } => self.line(format!("call {text}")),
            },
        }
    }

    /// Whether `range` has an `=` outside parentheses, as a defined assignment has.
    fn is_assignment(&self, range: omp_ir::TokenRange) -> bool {
        let mut depth = 0;
        self.tree.tokens_of(range).iter().any(|token| {
            depth += super::index::nesting(token.kind);
            depth == 0 && token.kind == omp_ir::TokenKind::Equal
        })
    }

    fn counted_loop(&mut self, it: &Loop) {
        let variable = self.place(&it.variable);
        let ty = Numeric::of(&variable.ty).unwrap_or(Numeric::LONG);
        let first = self.term(&it.first);
        let start = if let Expr::Convert(_, wide) = &it.first { self.term(wide) } else { first.clone() };
        let start = if start.ty == Some(Numeric::LONG) { start } else { first.clone() };
        let (start, distance) = (self.convert(start, Numeric::LONG), self.term(&((&it.count - 1) * &it.step)));
        let last = self.binary(BinaryOp::Add, start, distance);
        let (first, last) = (self.convert(first, ty).text, self.convert(last, ty).text);
        let step = if it.step == Expr::Integer(1) { String::new() } else { format!(", {}", self.value(&it.step, ty)) };
        let hints = ["ivdep", "vector"].map(str::to_owned).into_iter().filter(|_| it.hint.independent);
        for hint in hints.chain(it.hint.unroll.map(|count| format!("unroll {}", count.min(65_534)))) {
            self.context.lines.push(Line::Comment { indent: self.context.indent, text: format!("!GCC$ {hint}") });
        }
        let open = format!("do {} = {first}, {last}{step}", variable.text);
        self.construct(open, "end do", |this| this.block(&it.body));
    }

    fn elements(&mut self, places: &[(LocalId, Expr)], stripe: Option<&[Expr; 2]>, body: &[Stmt]) {
        let mut objects: Vec<_> = places.iter().map(|it| self.fixed_place(&it.1)).collect();
        let Some(first) = objects.first().cloned() else { return };
        let exists = self.exists(&first);
        // A section needs a name before it can be subscripted.
        let mut associations = Vec::new();
        for object in objects.iter_mut().filter(|it| it.ty.shape.is_some() && it.text.contains('(')) {
            let name = self.fresh("array");
            associations.push(format!("{name} => {}", object.text));
            let bounds = object.ty.bounds().iter().map(|_| (Value::Unknown, Value::Deferred)).collect();
            *object = Object::new(name, object.ty.with_bounds(bounds));
        }
        self.guarded(exists, |this| {
            this.associated(&associations, |this| {
                let offsets: Vec<_> =
                    first.ty.bounds().iter().map(|_| this.temporary("offset", Numeric::LONG)).collect();
                let aliases = places
                    .iter()
                    .zip(&objects)
                    .map(|(place, it)| (Variable::Local(place.0), this.element(it, &offsets)));
                let aliases = aliases.collect();
                this.each_element(&objects[0].text, &offsets, stripe, &mut Some(aliases), body);
            });
        });
    }

    /// The element of `array` that lies at `offsets` from its first.
    fn element(&mut self, array: &Object, offsets: &[String]) -> Object {
        let subscripts =
            (1..).zip(array.ty.bounds()).zip(offsets).map(|((dimension, bounds), offset)| match bounds.0 {
                Value::Constant(lower) if !array.ty.is_deferred() => format!("{lower}_8 + {offset}"),
                _ => format!("{} + {offset}", self.bound_of("lbound", &array.text, dimension)),
            });
        Object::new(format!("{}{}", array.text, parenthesized(subscripts)), array.ty.scalar())
    }

    fn each_element(
        &mut self,
        array: &str,
        offsets: &[String],
        stripe: Option<&[Expr; 2]>,
        aliases: &mut Option<Vec<(Variable, Object)>>,
        body: &[Stmt],
    ) {
        let Some((outermost, inner)) = offsets.split_last() else {
            return self.with_bindings(aliases.take().unwrap_or_default(), |this| this.block(body));
        };
        let (upper, lower) =
            (self.bound_of("ubound", array, offsets.len()), self.bound_of("lbound", array, offsets.len()));
        let open = match stripe {
            None => format!("do {outermost} = 0_8, {upper} - {lower}"),
            Some([stripe, stripes]) => {
                let [low, high, stripes] = [stripe, &(stripe + 1), stripes].map(|it| self.value(it, Numeric::LONG));
                let [low, high] = [low, high].map(|edge| format!("({upper} - {lower} + 1_8) * ({edge}) / ({stripes})"));
                format!("do {outermost} = {low}, {high} - 1_8")
            }
        };
        self.construct(open, "end do", |this| this.each_element(array, inner, None, aliases, body));
    }

    /// Writes an `associate` construct around `body`, if there are any associations.
    pub fn associated(&mut self, associations: &[String], body: impl FnOnce(&mut Self)) {
        match associations {
            [] => body(self),
            _ => self.construct(format!("associate ({})", associations.join(", ")), "end associate", body),
        }
    }

    /// The name of a generated function, which is written on first use.
    pub fn function(&mut self, id: FunctionId) -> String {
        if let Some(name) = self.functions.get(&id) {
            return name.clone();
        }
        let code = self.code;
        let function = &code.functions[id];
        let name = self.output.container_name(&function.name);
        self.functions.insert(id, name.clone());
        let (mut bindings, mut declarations, mut unused) = (Vec::new(), Vec::new(), Vec::new());
        for &local in function.parameters.iter().chain(&function.result) {
            let LocalKind::Value(ty) = &code.locals[local].kind else { continue };
            let object = Object::new(self.fresh(&code.locals[local].name), value_type(ty));
            let attributes = if function.result == Some(local) { "" } else { ", value" };
            declarations.push(self.static_declaration(&object.ty, attributes, &object.text, Naming::Container));
            unused.extend((function.result != Some(local)).then(|| object.text.clone()));
            bindings.push((Variable::Local(local), object));
        }
        let header = match bindings.last().filter(|_| function.result.is_some()) {
            Some(result) => format!("recursive function {name}({}) result({})", unused.join(", "), result.1.text),
            None => format!("recursive subroutine {name}({})", unused.join(", ")),
        };
        self.glue(
            header,
            |_| declarations,
            |this| {
                unused.iter().for_each(|it| this.line(format!("{it} = {it}")));
                this.with_bindings(bindings, |this| this.block(&function.body));
            },
        );
        name
    }
}
