//! Statements of threaded code.

use omp_ast::{ExprId, ExprKind, StmtId, StmtKind};
use omp_lower::code::{Block, Expr, LabelId, LocalId, LocalKind, Stmt};

use super::binding::Place;
use super::expr::Precedence;
use super::printer::Printer;
use super::types::{Spelled, Witness, array_of, ask, is_variably_modified, scalar_host, scalar_type, value_type};

impl<'a> Printer<'a, '_> {
    /// Prints statements into the open braces. `is_last` tells that nothing follows them there.
    pub fn block(&mut self, block: &'a Block, is_last: bool) {
        for (index, statement) in block.iter().enumerate() {
            self.print_statement(statement, is_last && index + 1 == block.len());
        }
    }

    /// Prints `block` as the body of a statement that starts with `head`.
    pub fn body(&mut self, head: &str, block: &'a Block) {
        self.open(head);
        self.block(block, true);
        self.close();
    }

    /// Runs `print` where it may declare names of the user's, in braces of its own if it must.
    pub fn scope(&mut self, is_last: bool, print: impl FnOnce(&mut Self)) {
        let shares = is_last && self.frame.braces.last().is_some_and(|braces| !braces.has_user_names);
        if !shares {
            self.open("");
        }
        self.note_user_names();
        print(self);
        if !shares {
            self.close();
        }
    }

    pub fn note_user_names(&mut self) {
        self.frame.braces.last_mut().into_iter().for_each(|braces| braces.has_user_names = true);
    }

    /// Prints `block` with a scope of its own, which needs braces only if it declares something.
    pub fn nested(&mut self, block: &'a Block, is_last: bool) {
        let is_user_declaration = |it: &Stmt| matches!(it, Stmt::Source(source, _) if matches!(self.tree[*source].kind, StmtKind::Declaration(_)));
        if block.iter().any(is_user_declaration) {
            self.scope(is_last, |this| this.block(block, true));
        } else if !is_last && block.iter().any(|it| matches!(it, Stmt::Let(..) | Stmt::Array(..) | Stmt::View { .. })) {
            self.body("", block);
        } else {
            self.block(block, is_last);
        }
    }

    fn print_statement(&mut self, statement: &'a Stmt, is_last: bool) {
        match statement {
            // Without braces, the next generated line could look like part of its body.
            Stmt::Source(source, replacements) if self.has_bare_body(*source) => {
                self.open("");
                self.source_statement(*source, replacements);
                self.close();
            }
            Stmt::Source(source, replacements) => {
                if matches!(self.tree[*source].kind, StmtKind::Declaration(_)) {
                    self.note_user_names();
                }
                self.source_statement(*source, replacements);
            }
            Stmt::Iteration(source, body) if self.uses.continued.contains(&self.tree[*source].range.start) => {
                self.open("do");
                self.block(body, true);
                self.leave_braces();
                self.statement("} while (0);");
            }
            Stmt::Block(body) | Stmt::Iteration(_, body) => self.nested(body, is_last),
            Stmt::Line(token) => {
                self.frame.line = Some(*token).filter(|&it| it < self.job.length).unwrap_or(self.frame.line)
            }
            Stmt::Let(local, value) => self.declare_local(*local, value.as_ref()),
            Stmt::Array(local, length) => self.declare_array(*local, length),
            Stmt::View { alias, like, address } => {
                let (name, like, address) = (self.local_name(*alias), self.like(like), self.value_for(address, true));
                like.read.set(like.read.get() || is_variably_modified(&like.ty));
                let place = self.alias(&name, &like, &address);
                self.bind_local(*alias, place);
            }
            Stmt::Assign(target, value) => {
                let target = self.place(target);
                let value = self.assigned(&target.ty, value);
                self.statement(&format!("{} = {value};", target.bare(target.target())));
            }
            Stmt::Copy(target, source) => {
                let (target, source) = (self.place(target), self.place(source));
                self.statement(&copy(&target, &source));
            }
            Stmt::Clear(place) => {
                let place = self.place(place);
                self.statement(&match ask(&place.ty).is_scalar() {
                    true => format!("{} = 0;", place.target()),
                    false => format!("__builtin_memset({}, 0, {});", place.untyped_address(), place.size()),
                });
            }
            Stmt::Evaluate(Expr::Source(source)) => self.evaluate(*source),
            Stmt::Evaluate(call) => {
                let call = self.value(call);
                self.statement(&format!("{call};"));
            }
            Stmt::If(test, then, otherwise) => self.branch(test, then, otherwise),
            Stmt::While(test, body) => {
                let test = self.value(test);
                self.body(&format!("while ({test})"), body);
            }
            Stmt::Loop(counted) => self.counted_loop(counted, is_last),
            Stmt::Vector(vector) => self.vector(vector),
            Stmt::Switch(selector, cases) => self.switch(selector, cases),
            Stmt::Labeled(label, body) => {
                self.frame.labels.push((*label, None));
                self.body("", body);
                if let Some((_, Some(name))) = self.frame.labels.pop() {
                    self.statement(&format!("{name}: ;"));
                }
            }
            Stmt::Return(value) => {
                let value = self.value(value);
                self.statement(&format!("return {value};"));
            }
            Stmt::Leave(label) => self.leave(*label),
            Stmt::Privatize(copies, body) => self.privatize(copies, body, is_last),
            Stmt::Bind(bindings, body) => {
                let places = bindings.iter().map(|(symbol, place)| (*symbol, self.place(place))).collect();
                self.with_bindings(places, |this| this.nested(body, is_last));
            }
            Stmt::Elements(places, body) => self.elements(places, None, body, is_last),
            Stmt::Stripe(stripe, block) => {
                if let [Stmt::Elements(places, body)] = block.as_slice() {
                    self.elements(places, Some(stripe), body, is_last);
                }
            }
            Stmt::Launch(region, body) => self.launch(*region, body, is_last),
            Stmt::Enter(region, data) => {
                let data = self.value_for(data, true);
                let name = self.region_names.get(region).cloned().unwrap_or_default();
                self.statement(&format!("{name}({data});"));
            }
            Stmt::Export(parcel, address, body) => self.export(*parcel, *address, body, is_last),
            Stmt::Import(parcel, address) => self.import_parcel(*parcel, address),
            Stmt::Substitute(..) => self.refuse(None, "only Fortran has array expressions"),
            Stmt::Atomic(atomic) => self.atomic(atomic),
            Stmt::Fence(order) => self.statement(&format!("__atomic_thread_fence({});", super::atomic::order(*order))),
        }
    }

    fn has_bare_body(&self, statement: StmtId) -> bool {
        let statement = &self.tree[statement];
        matches!(statement.kind, StmtKind::If(_) | StmtKind::For { .. } | StmtKind::While { tests_first: true, .. })
            && self.tree.tokens_of(statement.range).last().is_some_and(|last| last.text == ";")
    }

    pub fn declare_local(&mut self, local: LocalId, value: Option<&Expr>) {
        let ty = match &self.code.locals[local].kind {
            LocalKind::Value(ty) => value_type(ty),
            LocalKind::Array(scalar) => scalar_host(*scalar),
            LocalKind::Alias(ty) => super::types::c_type(ty),
        };
        let name = self.local_name(local);
        let text = value.map(|value| self.assigned(&ty, value));
        // The value tells its own type where the front end could not.
        let is_nameless = !is_variably_modified(&ty) && self.spell(&ty, Witness::None).is_none();
        let spelled = match text.as_ref().filter(|_| is_nameless && matches!(value, Some(Expr::Source(_)))) {
            Some(text) => Spelled::named(format!("__typeof__(((void)0, {text}))")),
            None => self.type_name(&ty),
        };
        self.declare(&spelled.declare(&name), text.as_deref());
        let read = self.watch(&name);
        self.bind_local(local, Place { read, ..Place::new(name, ty) });
    }

    fn declare_array(&mut self, local: LocalId, length: &Expr) {
        let LocalKind::Array(scalar) = self.code.locals[local].kind else {
            return self.refuse(None, "this construct needs an array that has no element type");
        };
        let (name, extent) = (self.local_name(local), self.value(length));
        self.declare(&scalar_type(scalar).array(&extent).declare(&name), None);
        let constant = if let Expr::Integer(length) = length { Some(*length) } else { None };
        let read = self.watch(&name);
        self.bind_local(local, Place { read, ..Place::new(name, array_of(scalar_host(scalar), constant)) });
    }

    /// `value` for an object of type `ty`.
    pub fn assigned(&mut self, ty: &omp_ast::types::c::Type, value: &Expr) -> String {
        let ty = ask(ty);
        match ty.is_scalar() && ty.class() != omp_ast::TypeClass::Logical && *value != Expr::Integer(0) {
            true => self.value_for(value, ty.is_pointer()),
            false => self.value(value),
        }
    }

    /// A combiner, or an initializer, which may be a braced list.
    fn evaluate(&mut self, source: ExprId) {
        let tree = self.tree;
        let is_list = |it: ExprId| tree.tokens_of(tree[it].range).first().is_some_and(|it| it.text == "{");
        let text = match tree[source].kind {
            ExprKind::Assign { operator: None, target, value } if is_list(value) => {
                let (target, list) = (self.user_place(target), self.user_expression(value));
                let name = self.type_of(&target.ty, &target.text).declare("");
                format!("{} = __extension__ ({name}){list};", target.target())
            }
            _ => format!("{};", self.user_expression(source)),
        };
        self.statement(&text);
    }

    fn branch(&mut self, test: &Expr, then: &'a Block, otherwise: &'a Block) {
        if then.is_empty() && !otherwise.is_empty() {
            let test = self.operand(test, Precedence::Unary);
            return self.body(&format!("if (!{test})"), otherwise);
        }
        let test = self.value(test);
        self.open(&format!("if ({test})"));
        self.block(then, true);
        if !otherwise.is_empty() {
            self.leave_braces();
            self.plain("} else {");
            self.enter_braces();
            self.block(otherwise, true);
        }
        self.close();
    }

    fn switch(&mut self, selector: &Expr, cases: &'a [Block]) {
        let selector = self.value(selector);
        self.statement(&format!("switch ({selector}) {{"));
        for (index, case) in cases.iter().enumerate() {
            self.plain(&format!("case {index}: {{"));
            self.enter_braces();
            self.block(case, true);
            self.leave_braces();
            self.statement("} break;");
        }
        self.plain("}");
    }

    fn leave(&mut self, label: LabelId) {
        let Some((_, name)) = self.frame.labels.iter_mut().rfind(|it| it.0 == label) else {
            return self.refuse(None, "this directive leaves a construct that lies in another function");
        };
        let name = name.get_or_insert_with(|| self.preamble.names.local(&self.code.labels[label].name)).clone();
        self.statement(&format!("goto {name};"));
    }
}

/// The statement that gives `target` the value of `source`.
pub(super) fn copy(target: &Place, source: &Place) -> String {
    match ask(&target.ty).is_scalar() {
        true => format!("{} = {};", target.bare(target.target()), source.bare(source.value())),
        false => {
            format!("__builtin_memcpy({}, {}, {});", target.untyped_address(), source.untyped_address(), target.size())
        }
    }
}
