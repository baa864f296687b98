//! The state of printing one item: the procedure being written, its generated names, and what each variable is there.

use std::collections::BTreeSet;
use std::rc::Rc;

use omp_ast::types::fortran::{Qualifiers, Type, Value};
use omp_ast::{Attributes, ConstructId, Home, ItemDiagnostic, ProcedureId, SymbolId, Tree};
use omp_ir::{Diagnostic, Name, Origins, TokenRange};
use omp_lower::code::{Code, FunctionId, LabelId, ParcelId, RegionId, Variable};
use rustc_hash::{FxHashMap, FxHashSet};

use super::hoist::Hoisted;
use super::index::Index;
use super::needs::Needs;
use super::output::{Output, short};
use super::region::Outline;
use super::source::Edits;
use super::text::{Line, Origin};
use super::types::{Form, Numeric, fortran_type};

pub struct Printer<'a, 'f> {
    pub output: &'a mut Output<'f>,
    pub tree: &'a Tree,
    pub code: &'a Code,
    pub origins: &'a Origins,
    pub index: &'a Index,
    pub edits: Edits,
    pub hoisted: Hoisted,
    pub needs: FxHashMap<RegionId, Rc<Needs>>,
    pub outlines: FxHashMap<RegionId, Rc<Outline>>,
    pub functions: FxHashMap<FunctionId, String>,
    pub parcels: FxHashMap<ParcelId, String>,
    /// For each region being written, the procedure pointers through which it and its clones launch others.
    pub launch_pointers: Vec<Vec<String>>,
    pub context: Context,
    pub diagnostics: Vec<ItemDiagnostic>,
    stems: FxHashMap<String, u32>,
}

/// Where a name is to be valid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Naming {
    /// At the current point of the procedure being written.
    Procedure,
    /// In the container's specification part.
    Container,
}

/// What a variable of threaded code stands for.
#[derive(Clone, Debug)]
pub struct Object {
    /// A designator.
    pub text: String,
    /// Its type as the user knows it, which a generated declaration may only imitate.
    pub ty: Type,
    pub presence: Presence,
    pub is_target: bool,
    /// Whether it is the variable that the user declared, and no private copy.
    pub is_original: bool,
    /// Whether it is a pointer that stands for an allocatable.
    pub is_view: bool,
}

/// How to tell that an optional argument is there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Presence {
    Always,
    Dummy,
    /// By this logical variable.
    Flag(String),
}

impl Object {
    pub fn new(text: impl Into<String>, ty: Type) -> Self {
        Self { text: text.into(), ty, presence: Presence::Always, is_target: false, is_original: false, is_view: false }
    }

    /// The variable at the base of its designator.
    pub fn root(&self) -> &str {
        self.text.split(['(', '%', ' ']).next().unwrap_or_default()
    }
}

/// One procedure of the output.
#[derive(Default)]
pub struct Context {
    pub lines: Vec<Line>,
    pub indent: usize,
    /// The token that generated statements and errors are attributed to.
    pub token: u32,
    /// Whether the statement being put together holds some of the user's text.
    pub quotes_user: bool,
    /// Whether its statements belong to no line of the user's.
    pub is_glue: bool,
    /// Whether the names that the user's `use` statements bring in are visible.
    pub sees_names: bool,
    /// Whether it is an outlined body or lies in one.
    pub is_outlined: bool,
    /// The user's procedure whose statements it holds.
    pub procedure: Option<ProcedureId>,
    /// Whether it must end with [`Printer::parting_call`].
    pub has_parting_call: bool,
    pub frames: Vec<Frame>,
    pub bindings: FxHashMap<Variable, Vec<Object>>,
    /// Entities other than variables that it declares under other names.
    pub names: FxHashMap<SymbolId, String>,
    /// The variables that generated names lead to, which a private copy must not hide.
    pub pinned: Vec<String>,
    /// The variables that nothing has named yet, each with the number of bindings that hide the user's own.
    pub idle: FxHashSet<(SymbolId, usize)>,
    pub labels: super::labels::Labels,
    pub exits: FxHashMap<LabelId, String>,
    /// The first token of each loop of which one iteration is being written, and the block that `cycle` leaves.
    pub iterations: Vec<(u32, Option<String>)>,
    /// The constructs around the current point that have been met as statements.
    pub constructs: Vec<ConstructId>,
    /// How many statement functions the outermost one being expanded has led to.
    pub expansions: u32,
    pub formats: BTreeSet<u32>,
    pub called: FxHashSet<ProcedureId>,
    pub prologue: super::threadprivate::Prologue,
    /// The region being launched.
    pub launch: Option<(Rc<Outline>, RegionId)>,
}

/// The specification part of a generated `block`, which holds the generated scalars.
#[derive(Default)]
pub struct Frame {
    intrinsics: BTreeSet<&'static str>,
    declarations: Vec<String>,
    scratch: FxHashMap<Numeric, String>,
}

impl<'a, 'f> Printer<'a, 'f> {
    pub fn new(
        output: &'a mut Output<'f>,
        tree: &'a Tree,
        code: &'a Code,
        origins: &'a Origins,
        index: &'a Index,
    ) -> Self {
        Self {
            output,
            tree,
            code,
            origins,
            index,
            edits: Edits::default(),
            hoisted: Hoisted::default(),
            needs: FxHashMap::default(),
            outlines: FxHashMap::default(),
            functions: FxHashMap::default(),
            parcels: FxHashMap::default(),
            launch_pointers: Vec::new(),
            context: Context::default(),
            diagnostics: Vec::new(),
            stems: FxHashMap::default(),
        }
    }

    /// Reports that `what` cannot be lowered, and gives text to go on with.
    pub fn refuse(&mut self, what: impl AsRef<str>) -> String {
        let message = format!("cannot lower {}", what.as_ref());
        let diagnostic = Diagnostic::new(&crate::CANNOT_EMIT, TokenRange::at(self.context.token), message);
        if self.diagnostics.last() != Some(&diagnostic) {
            self.diagnostics.push(diagnostic);
        }
        String::new()
    }

    /// A name that nothing else in the item has.
    pub fn fresh(&mut self, stem: &str) -> String {
        let stem = short(stem).to_ascii_lowercase();
        let count = self.stems.entry(stem.clone()).or_default();
        *count += 1;
        format!("ompk{count}_{stem}")
    }

    pub fn origin(&self, token: u32) -> Origin {
        match self.origins.spans.get(token as usize) {
            Some(&span) if !self.context.is_glue => Origin::User(self.output.files.position(span)),
            _ => Origin::Generated,
        }
    }

    /// Writes a generated statement that has code.
    pub fn line(&mut self, text: impl Into<String>) {
        let is_marked =
            std::mem::take(&mut self.context.quotes_user) || self.output.marks_everything || self.context.is_glue;
        let origin = if is_marked { self.origin(self.context.token) } else { Origin::Any };
        let indent = self.context.indent;
        self.context.lines.push(Line::Statement { origin, indent, label: None, text: text.into() });
    }

    /// Writes a generated statement that has none.
    pub fn plain(&mut self, text: impl Into<String>) {
        self.context.lines.push(Line::plain(self.context.indent, text));
    }

    pub fn indented(&mut self, body: impl FnOnce(&mut Self)) {
        self.context.indent += 2;
        body(self);
        self.context.indent -= 2;
    }

    /// Writes `open`, `body` indented, and `close`.
    pub fn construct(&mut self, open: impl Into<String>, close: &str, body: impl FnOnce(&mut Self)) {
        let token = self.context.token;
        self.line(open);
        self.indented(body);
        self.context.token = token;
        self.line(close);
    }

    /// Runs `body` if `condition` holds, or always if there is none.
    pub fn guarded(&mut self, condition: Option<String>, body: impl FnOnce(&mut Self)) {
        match condition {
            Some(condition) => self.construct(format!("if ({condition}) then"), "end if", body),
            None => body(self),
        }
    }

    /// Writes a `block` with these declarations, if there are any, around `body`.
    pub fn scoped(&mut self, declarations: Vec<String>, body: impl FnOnce(&mut Self)) {
        if declarations.is_empty() {
            return body(self);
        }
        self.construct("block", "end block", |this| {
            declarations.into_iter().for_each(|it| this.line(it));
            let start = this.context.lines.len();
            body(this);
            this.end_specification(start);
        });
    }

    /// Writes a `block` that declares the scalars and intrinsics that `body` asks for.
    ///
    /// Unlike a procedure's, its variables are not made static by a bare `save`.
    pub fn frame(&mut self, body: impl FnOnce(&mut Self)) {
        self.context.frames.push(Frame::default());
        self.construct("block", "end block", |this| {
            let outer = std::mem::take(&mut this.context.lines);
            body(this);
            let inner = std::mem::replace(&mut this.context.lines, outer);
            let Frame { intrinsics, declarations, .. } = this.context.frames.pop().unwrap_or_default();
            if !intrinsics.is_empty() {
                this.plain(format!("intrinsic :: {}", Vec::from_iter(intrinsics).join(", ")));
            }
            declarations.into_iter().for_each(|it| this.plain(it));
            let start = this.context.lines.len();
            this.context.lines.extend(inner);
            this.end_specification(start);
        });
    }

    /// Puts `continue` before the first statement of a block, at `start`, if flang may take it for a statement function.
    pub fn end_specification(&mut self, start: usize) {
        let first = self.context.lines[start..].iter().find(|it| !matches!(it, Line::Comment { .. }));
        let is_doubtful = first.is_some_and(|line| match line {
            Line::Statement { text, .. } => {
                text.split_once(") = ").is_some_and(|it| !it.0.starts_with("if (")) || text.contains(")=")
            }
            _ => true,
        });
        if is_doubtful {
            self.context.lines.insert(start, Line::plain(self.context.indent, "continue"));
        }
    }

    pub fn declare(&mut self, declaration: String) {
        if let Some(frame) = self.context.frames.last_mut() {
            frame.declarations.push(declaration);
        }
    }

    /// A new scalar of the frame.
    pub fn temporary(&mut self, stem: &str, ty: Numeric) -> String {
        let name = self.fresh(stem);
        let specifier = match ty.kind {
            Value::Unknown if ty == Numeric::TRUTH => "logical".into(),
            _ => self.specifier(&ty.into(), None, Naming::Procedure),
        };
        self.declare(format!("{specifier} :: {name}"));
        name
    }

    /// A new scalar of the frame, assigned `value`.
    pub fn saved(&mut self, stem: &str, ty: Numeric, value: &str) -> String {
        let name = self.temporary(stem, ty);
        self.line(format!("{name} = {value}"));
        name
    }

    /// A variable that takes values which nothing reads.
    pub fn scratch(&mut self, ty: Numeric) -> String {
        if let Some(name) = self.context.frames.last().and_then(|it| it.scratch.get(&ty)) {
            return name.clone();
        }
        let name = self.temporary("ignored", ty);
        self.context.frames.last_mut().map(|it| it.scratch.insert(ty, name.clone()));
        name
    }

    /// Whether the intrinsic procedure `name` can be named here. If so the frame declares it, since a module may
    /// hold something of that name which the item never mentions.
    pub fn claim(&mut self, name: &'static str) -> bool {
        let is_free = !self.index.bearers.contains_key(&Name::new(name));
        if let Some(frame) = self.context.frames.last_mut().filter(|_| is_free) {
            frame.intrinsics.insert(name);
        }
        is_free
    }

    /// Writes a statement that uses the intrinsic procedure `name`, which the user may have hidden.
    pub fn line_with(&mut self, name: &'static str, text: String) {
        if self.claim(name) {
            return self.line(text);
        }
        // Without the constant between them, flang takes the user's variable for the procedure.
        self.scoped(vec![format!("integer, parameter :: {name} = 0")], |this| {
            this.scoped(vec![format!("intrinsic :: {name}")], |this| this.line(text));
        });
    }

    /// A reference to an intrinsic function, or if the user has hidden its name, a variable that has its value.
    pub fn intrinsic(&mut self, name: &'static str, arguments: &str, result: Numeric) -> String {
        if self.claim(name) {
            return format!("{name}({arguments})");
        }
        if mentions(arguments, name) {
            return self.refuse(format!("this use of `{name}`, which hides the intrinsic function that it needs"));
        }
        let value = self.temporary(name, result);
        self.line_with(name, format!("{value} = {name}({arguments})"));
        value
    }

    pub fn is_pure(&self) -> bool {
        let symbol = self.context.procedure.and_then(|it| self.tree[it].symbol);
        symbol.is_some_and(|it| self.tree[it].has(Attributes::PURE))
    }

    /// Names a variable in code that never runs, so that the host compiler does not call it unused.
    pub fn keep(&mut self, name: &str) {
        if name != "loc" && !self.is_pure() {
            let ignored = self.scratch(Numeric::LONG);
            self.line_with("loc", format!("if (.false.) {ignored} = loc({name})"));
        }
    }

    pub fn bind(&mut self, variable: Variable, object: Object) {
        self.context.pinned.extend(matches!(variable, Variable::Local(_)).then(|| object.root().to_owned()));
        self.context.bindings.entry(variable).or_default().push(object);
    }

    pub fn unbind(&mut self, variable: Variable) {
        self.context.bindings.get_mut(&variable).and_then(Vec::pop);
        if matches!(variable, Variable::Local(_)) {
            self.context.pinned.pop();
        }
    }

    /// Runs `body` with each variable standing for its object.
    pub fn with_bindings(&mut self, bindings: Vec<(Variable, Object)>, body: impl FnOnce(&mut Self)) {
        let variables: Vec<_> = bindings.iter().map(|it| it.0).collect();
        bindings.into_iter().for_each(|(variable, object)| self.bind(variable, object));
        body(self);
        variables.into_iter().rev().for_each(|variable| self.unbind(variable));
    }

    pub fn idle_key(&self, symbol: SymbolId) -> (SymbolId, usize) {
        (symbol, self.context.bindings.get(&Variable::Symbol(symbol)).map_or(0, Vec::len))
    }

    pub fn bound(&self, variable: Variable) -> Option<&Object> {
        self.context.bindings.get(&variable)?.last()
    }

    /// What `variable` stands for at the current point.
    pub fn object(&mut self, variable: Variable) -> Object {
        if let Variable::Symbol(symbol) = variable
            && self.bound(variable).is_some()
        {
            self.context.idle.remove(&self.idle_key(symbol));
        }
        match (self.bound(variable), variable) {
            (Some(object), _) => object.clone(),
            (None, Variable::Symbol(symbol)) => {
                let text = self.unbound_name(symbol);
                Object { text, ..self.original(symbol) }
            }
            (None, Variable::Local(local)) => {
                let text =
                    self.refuse(format!("this construct, whose `{}` is out of reach", self.code.locals[local].name));
                Object::new(text, Numeric::LONG.into())
            }
        }
    }

    /// The variable as the user declared it.
    pub fn original(&self, id: SymbolId) -> Object {
        let symbol = &self.tree[id];
        let mut ty = fortran_type(&symbol.ty);
        ty.qualifiers.remove(Qualifiers::COARRAY);
        // These arrays may have gaps, whatever is known of their bounds.
        let is_associated = symbol.selector.is_some() && !symbol.has(Attributes::CRAY_POINTEE);
        let is_open = ty.bounds().last().is_some_and(|it| it.1 == Value::Assumed);
        if (is_associated || symbol.has(Attributes::RESULT)) && !ty.is_deferred() && !ty.is_assumed_rank() && !is_open {
            let lower = |it: &(Value, Value)| if is_associated { Value::Unknown } else { it.0 };
            ty = ty.with_bounds(ty.bounds().iter().map(|it| (lower(it), Value::Deferred)).collect());
        }
        Object {
            presence: if symbol.has(Attributes::OPTIONAL) { Presence::Dummy } else { Presence::Always },
            is_target: symbol.has(Attributes::TARGET) || is_associated,
            is_original: true,
            ..Object::new(self.own_name(id), ty)
        }
    }

    /// The name under which the user's procedure declares `symbol`.
    pub fn own_name(&self, symbol: SymbolId) -> String {
        self.edits.renamed.get(&symbol).cloned().unwrap_or_else(|| self.tree[symbol].name.to_string())
    }

    /// The text for `symbol` at the current point or in the container.
    pub fn name_as(&mut self, symbol: SymbolId, naming: Naming) -> String {
        match (naming, self.bound(Variable::Symbol(symbol))) {
            (Naming::Procedure, Some(object)) => {
                let text = object.text.clone();
                self.context.idle.remove(&self.idle_key(symbol));
                text
            }
            (Naming::Procedure, None) if self.context.sees_names => self.unbound_name(symbol),
            _ => self.container_name_of(symbol),
        }
    }

    fn unbound_name(&mut self, id: SymbolId) -> String {
        let symbol = &self.tree[id];
        if symbol.is_variable() && symbol.has(Attributes::THREADPRIVATE) {
            return self.threadprivate(id);
        }
        self.context.idle.remove(&(id, 0));
        self.context.called.extend(self.index.internal_procedures.get(&id));
        let moved = || self.hoisted.is_moved(id).then(|| self.hoisted.name(id)).flatten();
        self.context.names.get(&id).cloned().or_else(moved).unwrap_or_else(|| self.own_name(id))
    }

    /// Whether `symbol` is a variable that only the item's own procedures can name.
    pub fn is_local_variable(&self, id: SymbolId) -> bool {
        let symbol = &self.tree[id];
        symbol.is_variable()
            && matches!(symbol.home, Home::Item { .. })
            && symbol.common.is_none()
            && !symbol.has(Attributes::THREADPRIVATE | Attributes::DIRECTIVE_LOCAL)
            && !self.index.statement_entities.contains(&id)
    }

    /// Runs `body` in a procedure of its own, and gives what it wrote.
    pub fn in_context<T>(&mut self, context: Context, body: impl FnOnce(&mut Self) -> T) -> (Vec<Line>, T) {
        let outer = std::mem::replace(&mut self.context, context);
        let result = body(self);
        (std::mem::replace(&mut self.context, outer).lines, result)
    }

    /// Writes a generated procedure that holds none of the user's statements into the container.
    pub fn glue(
        &mut self,
        header: String,
        declare: impl FnOnce(&mut Self) -> Vec<String>,
        body: impl FnOnce(&mut Self),
    ) {
        let context = Context { indent: 2, token: self.context.token, is_glue: true, ..Context::default() };
        let close = if header.contains("function ") { "end function" } else { "end subroutine" };
        let requests = self.output.support.requests;
        let (mut lines, ()) = self.in_context(context, |this| {
            this.construct(header, close, |this| {
                declare(this).into_iter().for_each(|it| this.plain(it));
                this.frame(body);
            });
        });
        lines.splice(1..1, self.support_use(requests, 4));
        self.output.container.procedures.extend(lines);
    }

    /// The statement by which a module procedure uses the support module, if it has been asked for anything since it had `requests`.
    pub fn support_use(&self, requests: u32, indent: usize) -> Option<Line> {
        let support = &self.output.support;
        // A generated module uses it once for all its procedures, and passes it on to its program unit.
        let is_inherited = self.output.container.module.is_none();
        (support.requests != requests && !is_inherited).then(|| Line::plain(indent, format!("use {}", support.name)))
    }
}

/// Whether `name` stands in `text` other than as a component.
pub fn mentions(text: &str, name: &str) -> bool {
    text.split(|it: char| !it.is_ascii_alphanumeric() && !"_%$".contains(it))
        .any(|word| word.split('%').next() == Some(name))
}
