//! Threadprivate variables and common blocks.
//!
//! The user's variable is never written: it is the image from which the support library makes each thread's instance,
//! and its address is the key. An instance has a generated type with the variable as a component, so that its shape is
//! still a constant and it overlaps nothing else. A procedure looks each one up once, when it is entered.

use omp_ast::types::fortran::{Base, Qualifiers, Type};
use omp_ast::{Attributes, ExprId, Home, ProcedureId, SymbolId, SymbolKind, Tree, TypeClass};
use omp_ir::Name;
use rustc_hash::FxHashMap;

use super::output::{exported_name, fingerprint};
use super::parcel::type_definition;
use super::printer::{Naming, Printer};
use super::text::Line;
use super::types::{Form, fortran_type};

/// What a procedure needs before its first executable statement.
#[derive(Default)]
pub struct Prologue {
    pub declarations: Vec<String>,
    pub statements: Vec<String>,
    /// The text for each variable.
    names: FxHashMap<SymbolId, String>,
    /// The name of each instance, by its accessor.
    instances: FxHashMap<String, String>,
    /// The originals that nothing names any more.
    pub idle: Vec<String>,
}

/// A pure subroutine that gives a pointer to the calling thread's instance.
#[derive(Clone)]
pub struct Accessor {
    function: String,
    ty: String,
    /// Whether the file also sees the same storage through another type.
    is_punned: bool,
}

/// An instance that a region takes as a dummy.
///
/// Fortran's rules then say that it overlaps nothing else, as a static variable would not. A procedure that looks
/// instances up begins and ends with a call that the compiler cannot see into, so that holds even if it is inlined.
pub struct Instance {
    /// The variable or common block.
    pub owner: SymbolId,
    pub name: String,
}

/// What tells apart the ways in which a common block is declared.
pub fn block_layout(tree: &Tree, block: SymbolId) -> u64 {
    let types: Vec<_> = tree[block].members.iter().map(|&it| fortran_type(&tree[it].ty)).collect();
    let describe = |ty: &Type| match &ty.base {
        Base::Derived(derived) => format!("{} {:?} {:?}", derived.name, ty.shape, ty.storage()),
        base => format!("{base:?} {:?} {:?}", ty.shape, ty.storage()),
    };
    let texts: Vec<_> = types.iter().map(describe).collect();
    fingerprint([tree[block].name.as_bytes()].into_iter().chain(texts.iter().map(|it| it.as_bytes())))
}

pub fn threadprivate_blocks(tree: &Tree) -> impl Iterator<Item = SymbolId> {
    let is_threadprivate = |it: &omp_ast::Symbol| it.members.iter().any(|&it| tree[it].has(Attributes::THREADPRIVATE));
    tree.symbols.iter().filter(move |it| it.1.kind == SymbolKind::CommonBlock && is_threadprivate(it.1)).map(|it| it.0)
}

impl Printer<'_, '_> {
    /// The designator of the calling thread's instance of `symbol`.
    pub fn threadprivate(&mut self, id: SymbolId) -> String {
        if let Some(text) = self.context.prologue.names.get(&id) {
            return text.clone();
        }
        let symbol = &self.tree[id];
        let (owner, component) = self.home_of(id);
        let pointer = self.instance(owner);
        let mut text = format!("{pointer}%{component}");
        // A component cannot be the variable of a loop.
        if self.index.loop_variables.contains(&id) && !symbol.ty.is_pointer() {
            let name = self.fresh(&symbol.name.to_str());
            let declaration =
                self.static_declaration(&fortran_type(&symbol.ty).scalar(), ", pointer", &name, Naming::Container);
            self.context.prologue.declarations.push(declaration);
            self.context.prologue.statements.push(format!("{name} => {text}"));
            text = name;
        }
        if self.context.sees_names
            && self.launch_pointers.is_empty()
            && matches!(symbol.home, Home::Module { scope: Some(it), .. } if self.is_procedure_scope(it))
        {
            self.context.prologue.idle.push(symbol.name.to_string());
        }
        self.context.prologue.names.insert(id, text.clone());
        text
    }

    /// The name of the calling thread's instance of a variable or common block.
    pub fn instance(&mut self, owner: SymbolId) -> String {
        let Accessor { function, ty, is_punned } = self.accessor(owner);
        if let Some(name) = self.context.prologue.instances.get(&function) {
            return name.clone();
        }
        let name = self.fresh(&self.tree[owner].name.to_str());
        let volatile = if is_punned && !self.is_pure() && !self.context.is_glue { ", volatile" } else { "" };
        let prologue = &mut self.context.prologue;
        prologue.declarations.push(format!("type({ty}), pointer{volatile} :: {name}"));
        prologue.statements.push(format!("call {function}({name})"));
        prologue.instances.insert(function, name.clone());
        name
    }

    /// The instances of those `variables` whose loops gain by their being dummies.
    pub fn choose_instances(&mut self, variables: &[SymbolId]) -> Vec<Instance> {
        let (tree, mut seen, mut instances) = (self.tree, rustc_hash::FxHashSet::default(), Vec::new());
        let is_pointed_at = |it: &SymbolId| tree[*it].has(Attributes::TARGET) || self.index.loop_variables.contains(it);
        let gains = |&&it: &&SymbolId| {
            !tree[it].ty.is_pointer() && (tree[it].ty.rank() > 0 || tree[it].ty.class() == TypeClass::Real)
        };
        let owners = variables.iter().filter(gains).map(|&it| tree[it].common.unwrap_or(it));
        let owners: Vec<_> =
            owners.filter(|it| !is_pointed_at(it) && !tree[*it].members.iter().any(is_pointed_at)).collect();
        for owner in owners {
            let accessor = self.accessor(owner);
            if !accessor.is_punned && seen.insert(accessor.function) {
                instances.push(Instance { owner, name: self.fresh(&tree[owner].name.to_str()) });
            }
        }
        instances
    }

    /// Has the procedure being written find `instance` in a dummy, and gives that one's declaration.
    pub fn take_instance(&mut self, instance: &Instance) -> String {
        let Accessor { function, ty, .. } = self.accessor(instance.owner);
        self.context.prologue.instances.insert(function, instance.name.clone());
        format!("type({ty}) :: {}", instance.name)
    }

    /// The call with which a procedure that uses threadprivate variables ends. See [`Instance`].
    pub fn parting_call(&mut self) -> String {
        format!("call {}()", self.output.support.interface("ompk_threadprivate_done", "pure ", &[], None))
    }

    /// Writes the look-ups of a generated procedure in place.
    pub fn look_up_here(&mut self) {
        let Prologue { declarations, statements, .. } = std::mem::take(&mut self.context.prologue);
        declarations.into_iter().for_each(|it| self.declare(it));
        statements.into_iter().for_each(|it| self.line(it));
    }

    fn is_procedure_scope(&self, scope: omp_ast::ScopeId) -> bool {
        self.context.procedure.is_some_and(|it| self.tree[it].scope == scope)
    }

    /// The variable or common block that is looked up for `symbol`, and its component there.
    fn home_of(&mut self, id: SymbolId) -> (SymbolId, String) {
        let tree = self.tree;
        let Some(block) = tree[id].common else { return (id, "v".into()) };
        let home = |it: SymbolId| {
            if let Home::Module { module, name, .. } = tree[it].home { Some((module, name)) } else { None }
        };
        let number = tree[block].members.iter().position(|&it| it == id || home(it).is_some() && home(it) == home(id));
        let number = number.map(|it| format!("v{it}"));
        (
            block,
            number.unwrap_or_else(|| {
                self.refuse(format!("`{}`, which is equivalenced to threadprivate storage", tree[id].name))
            }),
        )
    }

    fn accessor(&mut self, id: SymbolId) -> Accessor {
        if let Some(accessor) = self.hoisted.accessors.get(&id) {
            // That of a common block may lie in the support module.
            if self.tree[id].kind == SymbolKind::CommonBlock {
                self.output.support.requests += 1;
            }
            return accessor.clone();
        }
        let symbol = &self.tree[id];
        let accessor = match symbol.home {
            _ if symbol.kind == SymbolKind::CommonBlock => self.block_accessor(id),
            Home::Module { module, name, .. } => {
                let exported = exported_name(module, name);
                let [function, ty] =
                    [exported.clone(), exported + "_t"].map(|it| self.output.import(module, Name::new(it)));
                Accessor { function, ty, is_punned: false }
            }
            _ => {
                let (image, function) = (self.container_name_of(id), self.output.container_name(&symbol.name.to_str()));
                ["_t", "_h"].iter().for_each(|suffix| self.output.keep_private(&format!("{function}{suffix}")));
                self.variable_accessor(id, &image, function)
            }
        };
        self.hoisted.accessors.insert(id, accessor.clone());
        accessor
    }

    /// Gives each threadprivate variable of this module an accessor, for its procedures and its users.
    pub fn export_threadprivate(&mut self) {
        let Some(module) = self.output.container.module else { return };
        for (id, symbol) in self.tree.symbols.iter() {
            let Home::Item { token, .. } = symbol.home else { continue };
            if !symbol.is_variable() || !symbol.has(Attributes::THREADPRIVATE) || symbol.common.is_some() {
                continue;
            }
            self.context.token = token;
            let (name, function) = (symbol.name.to_string(), exported_name(module, symbol.name));
            if !symbol.has(Attributes::TARGET) && !fortran_type(&symbol.ty).is_deferred() {
                self.hoisted.generated.push(Line::plain(2, format!("target :: {name}")));
            }
            self.output.keep_private(&format!("{function}_h"));
            self.output.container.public.extend([function.clone(), format!("{function}_t")]);
            self.variable_accessor(id, &name, function);
        }
    }

    fn variable_accessor(&mut self, id: SymbolId, image: &str, function: String) -> Accessor {
        let (ty, name) = (fortran_type(&self.tree[id].ty), format!("{function}_t"));
        let mut component = match self.is_module() && !ty.is_constant() && !ty.is_deferred() {
            true => self.component_like(&ty, image),
            false => self.component(&ty, Some(id), "v"),
        };
        if ty.has(Qualifiers::POINTER) {
            let target = self.index.initializer(id).map(|it| self.spell_as(self.tree[it].range, Naming::Container));
            component += &format!(" => {}", target.as_deref().unwrap_or("null()"));
        }
        let mut declarations = type_definition(&name, vec![component]);
        let mut image = image.to_owned();
        // The image of a pointer or allocatable is its descriptor, which only a component has an address for.
        if ty.is_deferred() {
            image = self.output.container_name("image");
            declarations.push(Line::plain(2, format!("type({name}), save, target :: {image}")));
        }
        // flang warns of the address of a longer string.
        if ty.length().is_some() && !ty.is_deferred() {
            let first = (1..=ty.bounds().len()).map(|it| format!("lbound({image}, {it})"));
            image = format!("{image}{}(1:1)", super::types::parenthesized(first));
        }
        let locate = self.output.support.c_binding("c_loc");
        let (holder, mut lines) = self.accessor_text(&function, "", &format!("{locate}({image})"));
        self.hoisted.generated.extend(declarations.into_iter().chain(holder));
        lines.splice(1..1, self.support_use(0, 4));
        self.output.container.procedures.extend(lines);
        Accessor { function, ty: name, is_punned: false }
    }

    /// A component with the bounds and length of the module variable `image`, which are constant but not known.
    fn component_like(&mut self, ty: &Type, image: &str) -> String {
        let length = ty.length().map(|_| format!("len({image})"));
        let bounds = (1..=ty.bounds().len()).map(|it| format!("lbound({image}, {it}):ubound({image}, {it})"));
        format!(
            "{} :: v{}",
            self.specifier(ty, length.as_deref(), Naming::Container),
            super::types::parenthesized(bounds)
        )
    }

    /// An accessor that declares the block itself, as one object of a `sequence` type.
    fn block_accessor(&mut self, block: SymbolId) -> Accessor {
        let tree = self.tree;
        let types: Vec<_> = tree[block].members.iter().map(|&it| fortran_type(&tree[it].ty)).collect();
        let is_plain = |ty: &Type| {
            let has_known_kind = super::types::Numeric::of(ty)
                .is_none_or(|it| matches!(it.kind, omp_ast::types::fortran::Value::Constant(_)));
            matches!(ty.base, Base::Numeric { .. } | Base::Character(_))
                && has_known_kind
                && (ty.is_constant() || ty.is_deferred())
        };
        let is_shared = types.iter().all(is_plain);
        let function = match is_shared {
            true => format!("ompk_common_{:016x}", block_layout(tree, block)),
            false => self.output.container_name(&tree[block].name.to_str()),
        };
        let ty = format!("{function}_t");
        let accessor =
            Accessor { is_punned: !is_shared || self.output.varying_blocks.contains(&tree[block].name), function, ty };
        if is_shared && !self.output.support.request(&accessor.function) {
            return accessor;
        }
        let members = tree[block].members.iter().zip(&types).enumerate();
        let members = members.map(|(number, (&member, ty))| self.component(ty, Some(member), &format!("v{number}")));
        let components = ["sequence".to_owned()].into_iter().chain(members).collect();
        let binding = self.binding_of(block).map(|it| it.1).unwrap_or_default();
        let image =
            format!("  type({}), target :: image\n  common /{}/ image\n  {binding}", accessor.ty, tree[block].name);
        let (holder, mut lines) = self.accessor_text(&accessor.function, &image, "ompk_c_loc(image)");
        let declarations = type_definition(&accessor.ty, components).into_iter().chain(holder);
        if is_shared {
            self.output.support.declarations.extend(declarations);
            self.output.support.procedures.extend(lines);
        } else {
            ["_t", "_h"].iter().for_each(|suffix| self.output.keep_private(&format!("{}{suffix}", accessor.function)));
            lines.splice(1..1, self.support_use(0, 4));
            self.hoisted.generated.extend(declarations);
            self.output.container.procedures.extend(lines);
        }
        accessor
    }

    /// The type that holds a pointer to an instance, and the accessor itself.
    ///
    /// The library writes the address into the holder's first word, because `c_f_pointer` is not pure.
    fn accessor_text(&mut self, function: &str, declarations: &str, image: &str) -> (Vec<Line>, Vec<Line>) {
        let parameters = ["type(*), intent(inout)", "type(ompk_c_ptr), value", "integer(c_int64_t), value"];
        let find = self.output.support.interface("ompk_threadprivate", "pure ", &parameters, None);
        let holder = type_definition(
            &format!("{function}_h"),
            vec![format!("type({function}_t), pointer :: instance => null()")],
        );
        let text = format!(
            "pure subroutine {function}(ompk_instance)
  intrinsic :: storage_size
  type({function}_t), pointer, intent(out) :: ompk_instance
  type({function}_h) :: ompk_holder
{declarations}
  call {find}(ompk_holder, {image}, storage_size(ompk_holder%instance, 8) / 8)
  ompk_instance => ompk_holder%instance
end subroutine"
        );
        (holder, Line::template(2, &text).collect())
    }

    /// Has the specification expressions of a procedure read threadprivate variables through functions, since its
    /// pointers have no values yet.
    pub fn plan_getters(&mut self, procedure: ProcedureId) {
        let tree = self.tree;
        let is_threadprivate = |&it: &SymbolId| tree[it].is_variable() && tree[it].has(Attributes::THREADPRIVATE);
        if let Some(symbol) = self.index.symbols(tree[procedure].header).find(is_threadprivate) {
            self.context.token = tree[procedure].header.start;
            self.refuse(format!(
                "the threadprivate `{}` in a prefix; declare the result on its own line",
                tree[symbol].name
            ));
        }
        for statement in tree.children(tree[procedure].body) {
            if self.edits.declarations.contains(&tree[statement].range.start) {
                let is_storage = matches!(
                    super::index::declaration_kind(tree, statement),
                    Some(omp_ast::DeclarationKind::Entities | omp_ast::DeclarationKind::Attribute)
                );
                let omp_ast::StmtKind::Declaration(declaration) = &tree[statement].kind else { continue };
                declaration.operands.iter().filter(|_| is_storage).for_each(|it| self.plan_getter(it.0));
            }
        }
    }

    fn plan_getter(&mut self, root: ExprId) {
        let tree = self.tree;
        let is_varying = |symbol: SymbolId| tree[symbol].is_variable() && tree[symbol].has(Attributes::THREADPRIVATE);
        let mut nodes = tree.descendants(root);
        while let Some(node) = nodes.next() {
            let omp_ast::Node::Expr(expression, access) = node else { continue };
            let range = tree[expression].range;
            self.context.token = range.start;
            let reads = |(it, access): (ExprId, omp_ast::Access)| {
                tree.symbol_of(it).is_some_and(|symbol| {
                    is_varying(symbol)
                        && (access != omp_ast::Access::Inquire || fortran_type(&tree[symbol].ty).is_deferred())
                })
            };
            let is_free = |it: SymbolId| is_varying(it) || tree[it].common.is_none() && !self.is_local_variable(it);
            let ty = &tree[expression].ty;
            if !self.index.symbols(range).any(is_varying)
                || access == omp_ast::Access::Inquire && !reads((expression, access))
            {
                nodes.skip_children();
            } else if ty.rank() == 0 && ty.class() == TypeClass::Integer && self.index.symbols(range).all(is_free) {
                if tree.expressions_in(expression).any(reads) {
                    let getter = self.getter(expression);
                    self.edits.expressions.insert(range.start, (range.end, format!("{getter}()")));
                }
                nodes.skip_children();
            } else if reads((expression, access)) {
                self.refuse("this use of a threadprivate variable in a declaration");
            }
        }
    }

    fn getter(&mut self, expression: ExprId) -> String {
        let (tree, name) = (self.tree, self.output.container_name("value"));
        let context = super::printer::Context { token: self.context.token, is_glue: true, ..Default::default() };
        let requests = self.output.support.requests;
        let (_, (value, prologue)) = self.in_context(context, |this| {
            let variables: Vec<_> = this
                .index
                .symbols(tree[expression].range)
                .filter(|&it| tree[it].has(Attributes::THREADPRIVATE))
                .collect();
            for variable in variables.into_iter().map(omp_lower::code::Variable::Symbol) {
                let object = this.object(variable);
                this.bind(variable, object);
            }
            (this.spell(expression), std::mem::take(&mut this.context.prologue))
        });
        let result =
            self.static_declaration(&fortran_type(&tree[expression].ty).scalar(), "", "ompk_value", Naming::Container);
        let body = [result]
            .into_iter()
            .chain(prologue.declarations)
            .chain(prologue.statements)
            .chain([format!("ompk_value = {value}")]);
        let body = body.map(|it| Line::plain(4, it));
        let header = format!("pure function {name}() result(ompk_value)");
        let lines: Vec<_> = Line::template(2, &header).chain(self.support_use(requests, 4)).chain(body).collect();
        self.output.container.procedures.extend(lines.into_iter().chain([Line::plain(2, "end function")]));
        name
    }
}
