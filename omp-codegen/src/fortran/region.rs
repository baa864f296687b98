//! Regions: a recursive procedure whose dummies are the variables that the body takes from its host.

use std::rc::Rc;

use omp_ast::types::fortran::{Base, Qualifiers, Type, Value};
use omp_ast::{Attributes, SymbolId, SymbolKind};
use omp_lower::code::{CaptureMode, Expr, LocalId, LocalKind, RegionId, Stmt, Variable};
use rustc_hash::{FxHashMap, FxHashSet};

use super::index::scope_of;
use super::needs::Needs;
use super::printer::{Context, Naming, Object, Presence, Printer};
use super::text::Line;
use super::threadprivate::Instance;
use super::types::{Form, Numeric, bound_pair, parenthesized};

/// The procedures of one region and what they take.
pub struct Outline {
    /// The body.
    pub name: String,
    /// The procedure that packs the data block and runs the launch code.
    pub launcher: String,
    /// The procedure that runs the body on a data block.
    pub entry: String,
    /// The type of the data block.
    pub block: String,
    /// The scalars that only the launch code reads, which come first among the arguments.
    pub settings: Vec<(LocalId, Object)>,
    /// The threadprivate instances, which each thread looks up in the entry.
    pub instances: Vec<Instance>,
    pub dummies: Vec<Dummy>,
    /// The bounds and lengths that the dummies' declarations use, which come last.
    pub measures: Vec<Measure>,
}

pub struct Dummy {
    pub variable: Variable,
    pub mode: CaptureMode,
    /// What the variable stands for inside.
    pub object: Object,
    /// The associate name that the dummy is the parent of.
    pub child: Option<Object>,
    pub by_value: bool,
    pub length: Option<String>,
    pub shape: String,
}

pub struct Measure {
    pub name: String,
    /// The index of the dummy.
    dummy: usize,
    inquiry: &'static str,
    dimension: usize,
}

impl Outline {
    /// The names of the arguments that come before the dummies.
    pub fn leading(&self) -> impl Iterator<Item = String> {
        self.settings.iter().map(|it| it.1.text.clone()).chain(self.instances.iter().map(|it| it.name.clone()))
    }

    fn arguments(&self) -> String {
        let dummies = self.dummies.iter().map(|it| it.object.text.clone());
        self.leading()
            .chain(dummies)
            .chain(self.measures.iter().map(|it| it.name.clone()))
            .collect::<Vec<_>>()
            .join(", ")
    }
}

impl Printer<'_, '_> {
    /// Calls the launcher through the body's interface, so that the compiler builds what the body expects.
    pub fn launch(&mut self, region: RegionId, code: &[Stmt]) {
        let outline = self.outlines.get(&region).cloned().unwrap_or_else(|| self.outline(region, code));
        let mut arguments: Vec<_> = outline.settings.iter().map(|it| self.object(Variable::Local(it.0)).text).collect();
        arguments.extend(outline.instances.iter().map(|it| self.instance(it.owner)));
        let objects: Vec<_> = outline
            .dummies
            .iter()
            .map(|it| if it.child.is_some() { it.object.clone() } else { self.object(it.variable) })
            .collect();
        arguments.extend(objects.iter().map(|it| it.text.clone()));
        for Measure { dummy, inquiry, dimension, .. } in &outline.measures {
            let object = &objects[*dummy];
            let measure = |this: &mut Self| match *inquiry {
                "len" => this.length_of(&object.text),
                _ => this.bound_of(inquiry, &object.text, *dimension),
            };
            let is_sure = object.presence == Presence::Always;
            arguments.push(if is_sure { measure(self) } else { self.measured(object, inquiry, measure) });
        }
        self.call_as(&outline.launcher, &outline.name, &arguments.join(", "));
    }

    /// Calls `procedure` through the interface of another.
    pub fn call_as(&mut self, procedure: &str, interface: &str, arguments: &str) {
        let (pointer, support) = (self.fresh("call"), &mut self.output.support);
        let [associate, ty, locate] = ["c_f_procpointer", "c_funptr", "c_funloc"].map(|it| support.c_binding(it));
        let declaration = format!("procedure({interface}), pointer :: {pointer}");
        // gfortran 12 crashes on one in a `block` of a procedure that has internal procedures.
        // It also needs an interface that is defined later to be named by no internal procedure.
        match self.launch_pointers.last_mut() {
            _ if self.context.is_glue => self.declare(declaration),
            Some(pointers) => pointers.push(declaration),
            None => self.context.prologue.declarations.push(declaration),
        }
        // The optimiser must not see which procedure is called.
        let hidden = self.fresh("hidden");
        self.declare(format!("type({ty}), volatile :: {hidden}"));
        self.line(format!("{hidden} = {locate}({procedure})"));
        self.line(format!("call {associate}({hidden}, {pointer})"));
        self.line(format!("call {pointer}({arguments})"));
    }

    fn outline(&mut self, id: RegionId, code: &[Stmt]) -> Rc<Outline> {
        let (tree, needs) = (self.tree, self.needs.get(&id).cloned().unwrap_or_default());
        let host = tree[tree[self.code.regions[id].construct].procedure].symbol;
        let name = self.output.region_name(&host.map_or("main".into(), |it| tree[it].name.to_str()));
        let [launcher, entry, block] = ["launch", "enter", "data"].map(|it| format!("{name}_{it}"));
        [&launcher, &entry, &block].into_iter().for_each(|it| self.output.keep_private(it));
        let settings = self.settings(code);
        let instances = self.choose_instances(if self.code.regions[id].deferred { &[] } else { &needs.threadprivate });
        let mut outline =
            Outline { name, launcher, entry, block, settings, instances, dummies: Vec::new(), measures: Vec::new() };
        let names = self.renamed(&needs);
        let unpassed = self.choose_dummies(id, &needs, &names, &mut outline);
        self.measure(id, &mut outline);
        let outline = Rc::new(outline);
        self.outlines.insert(id, outline.clone());
        self.launcher(id, &outline, code);
        self.body(id, &outline, &needs, names, unpassed);
        outline
    }

    /// The locals from outside that launch code reads.
    fn settings(&mut self, code: &[Stmt]) -> Vec<(LocalId, Object)> {
        let mut locals: Vec<LocalId> = Vec::new();
        let mut note = |it: &Expr| locals.extend(if let Expr::Local(local) = it { Some(*local) } else { None });
        code.iter().for_each(|statement| statement.walk_expressions(&mut note));
        let mut seen = FxHashSet::default();
        locals.retain(|&it| self.bound(Variable::Local(it)).is_some() && seen.insert(it));
        let setting = |local: LocalId| {
            (local, Object::new(self.fresh(&self.code.locals[local].name), self.object(Variable::Local(local)).ty))
        };
        locals.into_iter().map(setting).collect()
    }

    /// New names for those entities of inner scopes that might clash once the scopes are one.
    fn renamed(&mut self, needs: &Needs) -> FxHashMap<SymbolId, String> {
        let tree = self.tree;
        let outermost = tree.procedures.values().next().map(|it| it.scope);
        let open: Vec<_> = needs.scopes.iter().map(|&it| (Some(it), self.whole_modules(it))).collect();
        let groups = needs.symbols.iter().filter(|&&it| tree[it].kind == SymbolKind::Namelist);
        let listed: FxHashSet<_> = groups.flat_map(|&it| &tree[it].members).collect();
        let mut names = FxHashMap::default();
        for &id in &needs.symbols {
            let (symbol, scope) = (&tree[id], scope_of(tree[id].home));
            let is_shared = self.index.bearers.get(&symbol.name).is_some_and(|&count| count > 1);
            let own = open.iter().find(|it| it.0 == scope).map_or(&[][..], |it| &it.1);
            let may_be_imported = open.iter().flat_map(|it| &it.1).any(|module| !own.contains(module));
            let may_clash = may_be_imported || scope != outermost && (is_shared || !needs.clones.is_empty());
            let can_change = match symbol.kind {
                SymbolKind::Variable => !listed.contains(&id),
                SymbolKind::Function => symbol.has(Attributes::PARAMETER),
                kind => matches!(kind, SymbolKind::Constant | SymbolKind::StatementFunction),
            };
            if let Some(name) = self.edits.renamed.get(&id) {
                names.insert(id, name.clone());
            } else if may_clash && can_change {
                names.insert(id, self.fresh(&symbol.name.to_str()));
            }
        }
        for (entity, variable) in &needs.typed {
            names.get(variable).cloned().map(|name| names.insert(*entity, name));
        }
        names
    }

    /// Fills in the dummies, and gives the variables of which the body needs only the type.
    fn choose_dummies(
        &mut self,
        id: RegionId,
        needs: &Needs,
        names: &FxHashMap<SymbolId, String>,
        outline: &mut Outline,
    ) -> Vec<(Variable, Object)> {
        let (tree, region) = (self.tree, &self.code.regions[id]);
        let indirect: FxHashSet<_> = needs.indirect.iter().map(|&it| Variable::Symbol(it)).collect();
        let captures = region.captures.iter().map(|it| (it.variable, it.mode));
        let captures = captures.chain(needs.indirect.iter().map(|&it| (Variable::Symbol(it), CaptureMode::Shared)));
        let (mut seen, mut unpassed) = (FxHashSet::default(), Vec::new());
        for (variable, mut mode) in captures.filter(|it| seen.insert(it.0)) {
            if mode == CaptureMode::Shape && indirect.contains(&variable) {
                mode = CaptureMode::Shared;
            }
            if matches!(variable, Variable::Symbol(it) if tree[it].has(Attributes::CRAY_POINTEE)) {
                continue;
            }
            let is_copy = self.bound(variable).is_some_and(|it| !it.is_original);
            let (text, by_value) = match variable {
                Variable::Local(local) => {
                    (self.fresh(&self.code.locals[local].name), self.is_passed_by_value(local, mode))
                }
                Variable::Symbol(id) => {
                    let is_own = (self.is_local_variable(id) || tree[id].kind == SymbolKind::Function)
                        && !needs.overlaid.contains(&id)
                        && !self.hoisted.is_moved(id);
                    let is_visible = mode != CaptureMode::Owned
                        && mode != CaptureMode::Mapped
                        && (mode != CaptureMode::Shape || !region.deferred);
                    if !is_own && !is_copy && (is_visible || tree[id].has(Attributes::THREADPRIVATE)) {
                        continue;
                    }
                    let name = tree[id].name.to_string();
                    (if is_own { names.get(&id).cloned().unwrap_or(name) } else { self.fresh(&name) }, false)
                }
            };
            let outer = self.bound(variable).cloned().unwrap_or_else(|| self.object(variable));
            let presence = if outer.presence == Presence::Always { Presence::Always } else { Presence::Dummy };
            let is_original =
                outer.is_original && matches!(mode, CaptureMode::Shared | CaptureMode::Constant | CaptureMode::Shape);
            let mut object = Object { text, presence, is_original, ..outer.clone() };
            if outer.is_view {
                object.ty.qualifiers |= Qualifiers::POINTER;
            }
            self.check_capture(variable, &outer);
            let is_dynamic = !object.ty.is_constant()
                || object.ty.has_allocatables()
                || object.ty.has(Qualifiers::ALLOCATABLE | Qualifiers::POLYMORPHIC);
            let is_pointer = object.ty.has(Qualifiers::POINTER) && !object.is_view && object.ty.length().is_none();
            if mode == CaptureMode::Shape && object.presence == Presence::Always && (!is_dynamic || is_pointer) {
                unpassed.push((variable, object));
                continue;
            }
            let child = self.parent_of(variable, &object).map(|parent| std::mem::replace(&mut object, parent));
            outline.dummies.push(Dummy { variable, mode, object, child, by_value, length: None, shape: String::new() });
        }
        self.mark_aliases(region.deferred, &mut outline.dummies);
        // Hidden lengths come in the order of their arguments, and those that the launcher takes as words come first.
        outline
            .dummies
            .sort_by_key(|it| it.object.ty.length().is_some() && super::launch::is_on_heap(it, region.deferred));
        unpassed
    }

    fn parent_of(&self, variable: Variable, object: &Object) -> Option<Object> {
        let Variable::Symbol(symbol) = variable else { return None };
        let parent = self.edits.parents.get(&symbol).filter(|_| object.is_original)?;
        let ty = super::types::fortran_type(&self.tree[parent.array].ty);
        let ty = ty.scalar().with_bounds(vec![(Value::Constant(1), Value::Deferred); ty.bounds().len()]);
        Some(Object { is_target: true, ..Object::new(&parent.name, ty) })
    }

    fn check_capture(&mut self, variable: Variable, outer: &Object) {
        let Variable::Symbol(id) = variable else { return };
        let symbol = &self.tree[id];
        if self.index.pointees.contains_key(&id) && !self.is_local_variable(id) && !outer.is_original {
            self.refuse(format!("a region inside one that privatizes the Cray pointer `{}`", symbol.name));
        }
        if symbol.is_variable() && outer.ty.base == Base::Unknown {
            self.refuse(format!("a region that uses `{}`, whose type is not known{}", symbol.name, self.whence(id)));
        }
    }

    fn is_passed_by_value(&self, local: LocalId, mode: CaptureMode) -> bool {
        let LocalKind::Value(ty) = &self.code.locals[local].kind else { return false };
        let is_word = |it: Numeric| {
            matches!(it.class, omp_ast::TypeClass::Integer | omp_ast::TypeClass::Logical)
                && matches!(it.kind, Value::Constant(1..=8))
        };
        matches!(mode, CaptureMode::Constant | CaptureMode::Owned)
            && Numeric::of(&super::types::value_type(ty)).is_some_and(is_word)
    }

    /// Gives `target` to the dummies that may be reached by another name, or after the call that passes them.
    fn mark_aliases(&self, deferred: bool, dummies: &mut [Dummy]) {
        let tree = self.tree;
        let symbol = |it: &Dummy| if let Variable::Symbol(symbol) = it.variable { Some(symbol) } else { None };
        let base = |&it: &SymbolId| tree.base_variable(tree[it].selector?);
        let bases = dummies.iter().filter_map(symbol).flat_map(|it| std::iter::successors(base(&it), base));
        let bases: FxHashSet<_> = bases.collect();
        for dummy in dummies {
            let is_aliased = match dummy.variable {
                Variable::Symbol(it) => bases.contains(&it) || tree[it].has(Attributes::EQUIVALENCED),
                Variable::Local(local) => matches!(self.code.locals[local].kind, LocalKind::Alias(_)),
            };
            dummy.object.is_target |= is_aliased || deferred && dummy.mode == CaptureMode::Shared;
        }
    }

    /// Works out each dummy's bounds and length. Arrays that were declared with the same bounds share them.
    fn measure(&mut self, id: RegionId, outline: &mut Outline) {
        let (tree, deferred) = (self.tree, self.code.regions[id].deferred);
        let mut known: FxHashMap<_, String> = FxHashMap::default();
        for (number, dummy) in outline.dummies.iter_mut().enumerate() {
            let ty = dummy.object.ty.clone();
            let mut measure = |this: &mut Self, inquiry: &'static str, dimension| {
                let name = this.fresh(inquiry);
                outline.measures.push(Measure { name: name.clone(), dummy: number, inquiry, dimension });
                name
            };
            dummy.length = match ty.length() {
                None | Some(Value::Constant(_)) => None,
                Some(Value::Deferred) if ty.is_deferred() && !dummy.object.is_view => None,
                Some(_) if super::launch::is_on_heap(dummy, deferred) => Some(measure(self, "len", 0)),
                Some(_) => Some("*".into()),
            };
            if ty.is_deferred() || ty.is_assumed_rank() {
                dummy.shape = ty.colons();
                continue;
            }
            let scope = match dummy.variable {
                Variable::Symbol(it) if dummy.object.presence == Presence::Always => scope_of(tree[it].home),
                _ => None,
            };
            let spelled = |value| match value {
                Value::Constant(value) => Some(value.to_string().into_bytes()),
                Value::Expression(it) => Some(tree.bytes(tree[it].range)),
                _ => None,
            };
            let pairs = (1..).zip(ty.bounds()).map(|(dimension, &(lower, upper))| {
                let key = scope.zip(spelled(lower).zip(spelled(upper)));
                if let Some(pair) = key.as_ref().and_then(|it| known.get(it)) {
                    return pair.clone();
                }
                let [lower, upper] = [("lbound", lower), ("ubound", upper)].map(|(inquiry, value)| match value {
                    Value::Constant(_) | Value::Assumed => self.parameter(value, Naming::Procedure),
                    Value::Deferred if inquiry == "ubound" => String::new(),
                    Value::Deferred => "1".into(),
                    _ => measure(self, inquiry, dimension),
                });
                known.extend(key.map(|key| (key, bound_pair(&lower, &upper))));
                bound_pair(&lower, &upper)
            });
            dummy.shape = parenthesized(pairs);
        }
    }

    /// The declaration of a dummy that is a data object.
    pub fn dummy_declaration(&mut self, dummy: &Dummy, name: &str, is_target: bool, naming: Naming) -> String {
        let ty: &Type = &dummy.object.ty;
        let attributes = [
            (dummy.by_value, ", value"),
            (is_target && !dummy.by_value && !ty.has(Qualifiers::POINTER), ", target"),
            (dummy.object.presence != Presence::Always, ", optional"),
        ];
        let attributes: String = attributes.iter().filter(|it| it.0).map(|it| it.1).collect();
        format!(
            "{}{}{attributes} :: {name}{}",
            self.specifier(ty, dummy.length.as_deref(), naming),
            ty.storage(),
            dummy.shape
        )
    }

    /// The declarations of the arguments that a region's body and its launcher take alike.
    pub fn common_declarations(&mut self, outline: &Outline) -> Vec<String> {
        let settings = outline
            .settings
            .iter()
            .map(|(_, it)| self.static_declaration(&it.ty, ", value", &it.text, Naming::Container));
        let mut declarations: Vec<_> = settings.collect();
        declarations.extend(outline.instances.iter().map(|it| self.take_instance(it)));
        declarations.extend(outline.measures.iter().map(|it| format!("integer(8), value :: {}", it.name)));
        declarations
    }

    fn body(
        &mut self,
        id: RegionId,
        outline: &Outline,
        needs: &Needs,
        names: FxHashMap<SymbolId, String>,
        unpassed: Vec<(Variable, Object)>,
    ) {
        let (tree, region) = (self.tree, &self.code.regions[id]);
        let construct = &tree[region.construct];
        let mut context = Context {
            indent: 2,
            token: construct.directive.start,
            sees_names: true,
            is_outlined: true,
            procedure: Some(construct.procedure),
            constructs: self.context.constructs.clone(),
            names,
            ..Context::default()
        };
        let dummies = outline.dummies.iter().map(|it| (it.variable, it.child.as_ref().unwrap_or(&it.object).clone()));
        context.bindings = dummies.chain(unpassed).map(|(variable, object)| (variable, vec![object])).collect();
        let requests = self.output.support.requests;
        let (mut lines, ()) = self.in_context(context, |this| {
            let arguments = outline.arguments();
            this.construct(format!("recursive subroutine {}({arguments})", outline.name), "end subroutine", |this| {
                let declarations = this.redeclare(outline, needs);
                let start = this.context.lines.len();
                this.launch_pointers.push(Vec::new());
                this.frame(|this| {
                    this.restate(outline);
                    let imported = this.imported_variables(needs);
                    this.context.idle.extend(imported.iter().map(|&it| (it, 0)));
                    let associations: Vec<_> = outline.dummies.iter().filter_map(|it| this.association(it)).collect();
                    this.associated(&associations, |this| this.block(&region.body));
                    for symbol in imported {
                        if this.context.idle.contains(&(symbol, 0)) {
                            this.keep(&tree[symbol].name.to_str());
                        }
                    }
                });
                this.complete(declarations, &[start], true);
                this.clones(needs);
                let pointers = this.launch_pointers.pop().into_iter().flatten().map(|it| Line::plain(4, it));
                this.context.lines.splice(declarations..declarations, pointers);
            });
        });
        lines.splice(1..1, self.support_use(requests, 4));
        self.output.container.procedures.extend(lines);
    }

    /// The association that gives an associate name its meaning again, if `dummy` is its parent.
    fn association(&mut self, dummy: &Dummy) -> Option<String> {
        let (Some(child), Variable::Symbol(symbol)) = (&dummy.child, dummy.variable) else { return None };
        let rest = self.edits.parents.get(&symbol)?.rest;
        Some(format!("{} => {}{}", child.text, dummy.object.text, self.spell_as(rest, Naming::Procedure)))
    }

    /// Says in the body's frame what its dummies cannot have in their own declarations, and names the idle ones.
    fn restate(&mut self, outline: &Outline) {
        let tree = self.tree;
        let is_overlaid =
            |it: &&Dummy| matches!(it.variable, Variable::Symbol(it) if tree[it].has(Attributes::EQUIVALENCED));
        // The compiler takes objects of different types never to overlap.
        let mut overlaid = outline.dummies.iter().filter(is_overlaid).map(|it| &it.object.ty.base);
        let is_punned = overlaid.next().is_some_and(|first| overlaid.any(|it| it != first));
        for dummy in &outline.dummies {
            let Object { text, ty, .. } = &dummy.object;
            if ty.has(Qualifiers::VOLATILE) || is_punned && is_overlaid(&dummy) {
                self.declare(format!("volatile :: {text}"));
            } else if ty.has(Qualifiers::ASYNCHRONOUS) {
                self.declare(format!("asynchronous :: {text}"));
            }
            let is_function = matches!(dummy.variable, Variable::Symbol(it) if !tree[it].is_variable());
            if dummy.mode == CaptureMode::Shape && !is_function && !ty.is_procedure() {
                self.keep(text);
            }
        }
        outline.instances.iter().for_each(|it| self.keep(&it.name));
        outline.settings.iter().for_each(|(_, it)| self.line(format!("{0} = {0}", it.text)));
    }

    /// Writes copies of the internal procedures that the body reaches, which find the host's variables in its dummies.
    fn clones(&mut self, needs: &Needs) {
        if needs.clones.is_empty() {
            return;
        }
        let tree = self.tree;
        let outermost = tree.procedures.values().next().map(|it| it.scope);
        let is_seen =
            |id: SymbolId| scope_of(tree[id].home) == outermost || self.index.statement_entities.contains(&id);
        let mut names = self.context.names.clone();
        names.retain(|&it, _| is_seen(it));
        let mut bindings = self.context.bindings.clone();
        let indirect: FxHashSet<_> = needs.indirect.iter().collect();
        bindings
            .retain(|variable, _| matches!(variable, Variable::Symbol(it) if is_seen(*it) && indirect.contains(it)));
        self.context.lines.push(Line::plain(2, "contains"));
        for &clone in &needs.clones {
            let context =
                Context { is_outlined: true, names: names.clone(), bindings: bindings.clone(), ..Context::default() };
            let (lines, _) = self.procedure(clone, context);
            self.context.lines.extend(lines);
        }
    }
}
