//! The user's procedures, with what is added to them: `recursive`, `use` statements and a prologue.

use std::collections::hash_map;

use omp_ast::types::fortran::{Base, Type, Value};
use omp_ast::{Attributes, DeclarationKind, Home, ProcedureId, ProcedureKind, StmtId, SymbolId, Tree};
use omp_ir::{TokenKind, TokenRange};
use omp_lower::code::Variable;
use rustc_hash::FxHashSet;

use super::index::{declaration_kind, kind_at};
use super::kernel::Kernel;
use super::output::Output;
use super::printer::{Context, Naming, Object, Presence, Printer};
use super::text::Line;
use super::types::{Form, Numeric, fortran_type};

/// gfortran makes a larger local static unless its procedure is recursive.
const STACK_BYTES: u64 = 32_768;

/// Whether a procedure has a local that threads would share unless it is made `recursive`, and can be.
fn needs_recursive(tree: &Tree, id: ProcedureId, has_constructs: bool) -> bool {
    let procedure = &tree[id];
    let is_bound =
        |word: &omp_ir::Token| ["recursive", "non_recursive", "elemental", "module"].iter().any(|it| word.text == *it);
    let name = procedure.symbol.map(|it| tree[it].name);
    let mut prefix = tree.tokens_of(procedure.header).iter().take_while(|it| Some(it.text) != name);
    let has_any_length = procedure.result.is_some_and(|it| fortran_type(&tree[it].ty).length() == Some(Value::Assumed));
    let is_large = |symbol: &omp_ast::Symbol| {
        let is_own = matches!(symbol.home, Home::Item { .. });
        let is_local = symbol.is_variable()
            && !symbol.has(Attributes::STATIC | Attributes::PARAMETER)
            && symbol.selector.is_none();
        is_own && is_local && bytes(tree, &fortran_type(&symbol.ty), 0).is_none_or(|it| it > STACK_BYTES)
    };
    let blocks = tree.statements_in(procedure.body).filter_map(|it| match tree[it].kind {
        omp_ast::StmtKind::Block { scope, .. } => scope,
        _ => None,
    });
    let mut locals = [procedure.scope].into_iter().chain(blocks).flat_map(|it| &tree[it].symbols);
    matches!(procedure.kind, ProcedureKind::Function | ProcedureKind::Subroutine)
        && !has_any_length
        && !prefix.any(is_bound)
        && (has_constructs || locals.any(|&it| is_large(&tree[it])))
}

/// Whether the bounds or length of a local of type `ty` depend on a variable.
pub fn is_automatic(tree: &Tree, ty: &Type) -> bool {
    let varies = |value: Value| match value {
        Value::Expression(it) => tree.expressions_in(it).any(|(it, access)| {
            let is_fixed =
                |it: SymbolId| access == omp_ast::Access::Inquire && fortran_type(&tree[it].ty).is_constant();
            tree.symbol_of(it).is_some_and(|it| tree[it].is_variable() && !is_fixed(it))
        }),
        _ => false,
    };
    ty.bounds().iter().flat_map(|it| [it.0, it.1]).chain(ty.length()).any(varies)
}

/// At least the bytes that a local of type `ty` takes in static storage, if that can be told.
fn bytes(tree: &Tree, ty: &Type, depth: u32) -> Option<u64> {
    if ty.is_deferred() || is_automatic(tree, ty) {
        return Some(512);
    }
    let constant = |value| if let Value::Constant(value) = value { Some(value) } else { None };
    let element = match &ty.base {
        Base::Character(parameters) => 4 * u64::from(u32::try_from(constant(parameters.1)?.max(0)).ok()?),
        Base::Derived(derived) if depth < 4 => {
            let mut components = derived.components.as_ref()?.iter();
            components.try_fold(0_u64, |sum, it| sum.checked_add(bytes(tree, &it.ty, depth + 1)? + 16))?
        }
        Base::Derived(_) | Base::Unknown => return None,
        _ => omp_ast::Type::Fortran(ty.clone()).element_size().unwrap_or(32),
    };
    ty.bounds().iter().try_fold(element, |size, &(lower, upper)| {
        size.checked_mul(constant(upper)?.checked_sub(constant(lower)?)?.checked_add(1)?.max(0) as u64)
            .filter(|&it| it < 1 << 40)
    })
}

impl Printer<'_, '_> {
    /// The lines of a procedure with its internal procedures, and the internal procedures that it calls.
    pub fn procedure(&mut self, id: ProcedureId, context: Context) -> (Vec<Line>, FxHashSet<ProcedureId>) {
        let procedure = &self.tree[id];
        let kernel = self.split_kernel(id);
        let indent = self.indentation(procedure.range.start) + 2;
        let context =
            Context { indent, token: procedure.range.start, sees_names: true, procedure: Some(id), ..context };
        self.in_context(context, |this| {
            let requests = this.output.support.requests;
            this.header(id);
            let start = this.context.lines.len();
            this.statements(id, kernel.as_ref());
            this.rest(id);
            if procedure.host.is_none() {
                let uses = this.unit_use(requests, indent);
                this.context.lines.splice(start..start, uses);
            }
            std::mem::take(&mut this.context.called)
        })
    }

    /// The `use` of what has been generated for an outermost procedure.
    fn unit_use(&mut self, requests: u32, indent: usize) -> Option<Line> {
        self.finish_hoisting();
        let Output { container, support, .. } = &*self.output;
        let module = match container.module.is_none() && !container.is_empty() {
            true => &container.name,
            false => (support.requests != requests).then_some(&support.name)?,
        };
        Some(Line::plain(indent, format!("use {module}")))
    }

    fn has_constructs(&self, id: ProcedureId) -> bool {
        self.first_construct(self.tree[self.tree[id].body].range).is_some()
    }

    /// The first token of the first replacement in `range` that has code.
    fn first_construct(&self, range: TokenRange) -> Option<u32> {
        let replacements = &self.code.replacements;
        let rest = replacements[replacements.partition_point(|it| it.range.start < range.start)..].iter();
        rest.take_while(|it| it.range.start < range.end).find(|it| !it.code.is_empty()).map(|it| it.range.start)
    }

    fn header(&mut self, id: ProcedureId) {
        let (tree, header) = (self.tree, self.tree[id].header);
        let has_constructs = self.has_constructs(id) || self.context.is_outlined;
        let is_safe = !has_constructs && self.output.locals == crate::LargeLocals::Stack;
        if header.is_empty() || is_safe || !needs_recursive(tree, id, has_constructs) {
            self.edits.declarations.insert(header.start);
            return self.source(header, &[]);
        }
        self.output.prefixes.extend(self.origins.spans.get(header.start as usize));
        self.comments(header.start);
        let first = header.start + u32::from(kind_at(tree, header.start) == TokenKind::Number);
        let text = self.spell_declaration(TokenRange::new(first, header.end)).concat();
        self.rewritten(header.start, None, format!("recursive {text}"));
    }

    /// Writes the specification part and the executable part, or in its place a call of `kernel`.
    pub fn statements(&mut self, id: ProcedureId, kernel: Option<&Kernel>) {
        let (tree, replacements) = (self.tree, &self.code.replacements);
        let (body, statements) = (tree[tree[id].body].range, tree.children(tree[id].body));
        let end_of_last = |is_wanted: &dyn Fn(DeclarationKind) -> bool| {
            let last = statements.iter().rfind(|&&it| declaration_kind(tree, it).is_some_and(is_wanted));
            last.map_or(body.start, |&it| tree[it].range.end)
        };
        use DeclarationKind::*;
        let is_entry = |it: &&StmtId| declaration_kind(tree, **it) == Some(Entry);
        let (head, specification) = (
            end_of_last(&|it| matches!(it, Use | Import | Implicit)),
            end_of_last(&|it| !matches!(it, Format | Entry | Data)),
        );
        let entries = statements.iter().filter(is_entry).map(|&it| tree[it].range.end).filter(|&it| it > specification);
        self.stand_in_for_values(id);
        self.declare_implicit(id);
        // A prologue may fall within an included file, which can then no longer stay one.
        let is_plain = !self.has_constructs(id)
            && tree.variant_calls.is_empty()
            && self.context.prologue.declarations.is_empty()
            && !self.index.symbols(body).any(|it| tree[it].has(Attributes::THREADPRIVATE) || self.hoisted.is_moved(it));
        if let Some(early) = self.first_construct(TokenRange::new(body.start, specification)) {
            self.context.token = early;
            self.refuse("code that must run among the declarations of a procedure");
        }
        if is_plain {
            self.source(body, replacements);
            let end = self.context.lines.len();
            return self.complete(end, &[], false);
        }
        let is_threadprivate = |it: SymbolId| tree[it].is_variable() && tree[it].has(Attributes::THREADPRIVATE);
        let executable = TokenRange::new(specification, body.end);
        self.context.has_parting_call =
            tree[id].kind != ProcedureKind::Program && self.index.symbols(executable).any(is_threadprivate);
        self.source(TokenRange::new(body.start, head), replacements);
        let declarations = self.context.lines.len();
        let (mut start, mut starts) = (head, Vec::new());
        for end in [specification].into_iter().chain(entries) {
            self.source(TokenRange::new(start, end), replacements);
            starts.push(self.context.lines.len());
            start = end;
        }

        match kernel {
            Some(kernel) => self.call_kernel(id, kernel, executable),
            None => self.source(TokenRange::new(start, body.end), replacements),
        }
        if self.context.has_parting_call {
            self.context.token = body.end;
            let call = self.parting_call();
            self.line(call);
        }
        self.complete(declarations, &starts, false);
    }

    /// Adds the prologue at each of the lines `starts`, its declarations at `declarations`, and the formats.
    pub fn complete(&mut self, declarations: usize, starts: &[usize], is_region: bool) {
        let prologue = std::mem::take(&mut self.context.prologue);
        let mut written = std::mem::take(&mut self.context.lines);
        self.context.token =
            self.context.procedure.filter(|_| !is_region).map_or(self.context.token, |it| self.tree[it].range.start);
        prologue.statements.into_iter().for_each(|it| self.line(it));
        let idle: Vec<_> = prologue.idle.into_iter().chain(self.idle_originals(is_region)).collect();
        if !idle.is_empty() && !starts.is_empty() {
            self.frame(|this| idle.iter().for_each(|it| this.keep(it)));
        }
        let statements = std::mem::take(&mut self.context.lines);
        self.output.changed |= !statements.is_empty();
        starts.iter().rev().for_each(|&at| drop(written.splice(at..at, statements.iter().cloned())));
        written.splice(
            declarations..declarations,
            prologue.declarations.into_iter().map(|it| Line::plain(self.context.indent, it)),
        );
        self.context.lines = written;
        let Some(procedure) = self.context.procedure else { return };
        for label in std::mem::take(&mut self.context.formats) {
            let key = (procedure, label);
            if let Some(&range) =
                self.index.formats.get(&key).filter(|_| is_region || self.edits.formats.contains(&key))
            {
                self.statement(range);
            }
        }
    }

    /// The procedure's own variables whose uses all go to the container's.
    fn idle_originals(&self, is_region: bool) -> Vec<String> {
        let tree = self.tree;
        let symbols =
            self.context.procedure.filter(|_| !is_region).into_iter().flat_map(|it| &tree[tree[it].scope].symbols);
        let is_idle = |&&id: &&SymbolId| {
            let symbol = &tree[id];
            let is_own = symbol.is_variable() && symbol.common.is_none() && matches!(symbol.home, Home::Item { .. });
            is_own && self.hoisted.name(id).is_some() && !fortran_type(&symbol.ty).is_procedure()
        };
        symbols.filter(is_idle).map(|&it| self.own_name(it)).collect()
    }

    /// Has an allocatable stand for each optional `value` dummy that a region takes: gfortran loses its absence.
    fn stand_in_for_values(&mut self, id: ProcedureId) {
        for &symbol in &self.tree[self.tree[id].scope].symbols {
            let is_taken = || self.needs.values().any(|it| it.symbols.contains(&symbol));
            if !self.tree[symbol].attributes.contains(Attributes::OPTIONAL | Attributes::VALUE) || !is_taken() {
                continue;
            }
            let original = self.original(symbol);
            let (name, flag) = (self.fresh(&original.text), self.fresh("present"));
            let declaration = self.static_declaration(&original.ty, ", allocatable", &name, Naming::Procedure);
            let specifier = Numeric::TRUTH.keyword();
            let prologue = &mut self.context.prologue;
            prologue.declarations.extend([declaration, format!("{specifier} :: {flag}")]);
            prologue.statements.push(format!("{flag} = present({})", original.text));
            prologue.statements.push(format!("if ({flag}) allocate({name}, source={})", original.text));
            self.bind(Variable::Symbol(symbol), Object { text: name, presence: Presence::Flag(flag), ..original });
        }
    }

    /// Declares what was implicit: that a name is a procedure, which gfortran does not see from a call in a `block`,
    /// and the variables that are renamed or that gfortran would take to belong to the first `block` that names them.
    fn declare_implicit(&mut self, id: ProcedureId) {
        let tree = self.tree;
        for &symbol in &tree[tree[id].scope].symbols {
            if self.edits.named_inside.contains(&symbol) && self.lacks_external(symbol) {
                let keyword = if tree[symbol].has(Attributes::INTRINSIC) { "intrinsic" } else { "external" };
                self.context.prologue.declarations.push(format!("{keyword} :: {}", tree[symbol].name));
            }
            let is_new = self.edits.named_inside.contains(&symbol) && self.index.declarations_of(symbol).is_empty();
            let is_local = tree[symbol].is_variable() && !tree[symbol].has(Attributes::PARAMETER | Attributes::RESULT);
            if tree[symbol].has(Attributes::IMPLICIT)
                && (is_new && is_local || self.edits.renamed.contains_key(&symbol))
            {
                let name = self.own_name(symbol);
                let specifier = self.specifier(&fortran_type(&tree[symbol].ty), None, Naming::Procedure);
                self.context.prologue.declarations.push(format!("{specifier} :: {name}"));
            }
        }
    }

    /// Writes what follows the executable part, without the internal procedures that only regions call.
    fn rest(&mut self, id: ProcedureId) {
        let tree = self.tree;
        let (internal, cloned): (Vec<_>, _) = match tree[id].host {
            None => (tree.procedures.iter().filter(|it| it.1.host.is_some()).map(|it| it.0).collect(), self.cloned()),
            Some(_) => Default::default(),
        };
        let mut pending: Vec<_> =
            internal.iter().copied().filter(|it| !cloned.contains(it) || self.context.called.contains(it)).collect();
        pending.reverse();
        let mut written = rustc_hash::FxHashMap::default();
        while let Some(next) = pending.pop() {
            if let hash_map::Entry::Vacant(place) = written.entry(next) {
                let (lines, called) =
                    self.procedure(next, Context { bindings: self.context.bindings.clone(), ..Context::default() });
                place.insert(lines);
                let mut called: Vec<_> = called.into_iter().collect();
                called.sort_by_key(|it| it.into_raw());
                pending.extend(called);
            }
        }
        let mut start = tree[tree[id].body].range.end.max(tree[id].header.end);
        for procedure in internal {
            self.source(TokenRange::new(start, tree[procedure].range.start), &[]);
            self.context.lines.extend(written.remove(&procedure).unwrap_or_default());
            start = tree[procedure].range.end;
        }
        self.source(TokenRange::new(start, tree[id].range.end), &[]);
    }
}
