//! What an outlined function takes from where it was: variables, extents and declarations.
//!
//! Each is imported when the body first needs it. The declarations are then put in the order of the source, so that
//! every name in them means what it meant there.

use omp_ast::types::c::{Kind, Qualifiers, Type};
use omp_ast::{Attributes, Home, ScopeId, SymbolId, SymbolKind};
use omp_ir::TokenRange;
use omp_lower::code::{CaptureMode, Variable};
use rustc_hash::{FxHashMap, FxHashSet};

use super::binding::{Nature, Place, ReadFlag};
use super::printer::Printer;
use super::types::{
    Spelled, Witness, ask, assignable, at_file_scope, is_variably_modified, symbol_type, target, without,
};

/// The imports of one outlined function.
#[derive(Default)]
pub(super) struct Imports {
    /// The tokens whose declarations it holds itself.
    pub own: TokenRange,
    /// The pointer to its data block.
    pub data: String,
    /// What the launcher can pass, with its type there.
    pub passed: FxHashMap<Variable, (CaptureMode, Type)>,
    /// The variables whose data is reached in no other way.
    pub unaliased: FxHashSet<SymbolId>,
    /// The `restrict` parameters that those come through, each with its argument.
    pub parameters: Vec<(String, String)>,
    pub fields: Vec<Field>,
    pub declarations: Vec<Declaration>,
    /// Statements that follow the declarations.
    pub starts: Vec<String>,
    pub variables: Vec<(String, ReadFlag)>,
    /// The types and constants that are imported, and the first tokens of the definitions that are repeated for them.
    pub types: FxHashSet<SymbolId>,
    pub definitions: FxHashSet<u32>,
    /// The names that stand for tags which have none, or an ambiguous one.
    pub tags: FxHashMap<SymbolId, String>,
    /// Whether it has its own definition of one of its host's structures.
    pub repeats_structure: bool,
    places: FxHashMap<Variable, Place>,
    names: FxHashSet<String>,
}

/// A member of a data block.
pub(super) struct Field {
    pub name: String,
    pub declaration: String,
    pub variable: Variable,
    pub content: Content,
}

/// What the launcher stores in a [`Field`].
pub(super) enum Content {
    Address,
    Value,
    /// A pointer's value, as `void *`.
    Untyped,
    /// This expression, with the variable for its witness.
    Extent(String),
    /// The offset of a copy that follows the members.
    Appended,
}

pub(super) struct Declaration {
    /// The token that it is ordered by, and the scope that it was in.
    pub token: u32,
    pub scope: Option<ScopeId>,
    pub text: String,
}

impl Imports {
    pub fn new(own: TokenRange, data: String) -> Self {
        Self { own, data, ..Self::default() }
    }
}

impl Printer<'_, '_> {
    /// What `variable` stands for in an outlined function, unless its own declaration serves.
    pub fn import(&mut self, variable: Variable) -> Option<Place> {
        let imports = self.frame.imports.as_ref()?;
        if let Some(place) = imports.places.get(&variable) {
            return Some(place.clone());
        }
        let place = match (imports.passed.get(&variable).cloned(), variable) {
            (Some((CaptureMode::Shape, ty)), _) => self.phantom(variable, ty),
            (Some((mode, ty)), _) => self.unpack(variable, mode, ty),
            (None, Variable::Symbol(symbol)) if self.is_foreign(symbol) => self.import_symbol(symbol),
            (None, _) => return None,
        };
        self.frame.imports.as_mut()?.places.insert(variable, place.clone());
        Some(place)
    }

    fn import_symbol(&mut self, id: SymbolId) -> Place {
        let (symbol, variable) = (&self.tree[id], Variable::Symbol(id));
        let (name, ty) = (symbol.name.to_string(), symbol_type(symbol));
        if symbol.kind == SymbolKind::Type {
            self.import_type(id);
            return self.as_declared(id);
        }
        if self.uses.hoisted.contains(&id) {
            let address = format!("{}()", self.accessor(id));
            return self.import_pointer(variable, ty, &address);
        }
        if self.tree.procedures.values().any(|it| it.symbol == Some(id) && it.host.is_some()) {
            return self.unpack(variable, CaptureMode::Shared, ty);
        }
        if symbol.kind != SymbolKind::Function && !symbol.has(Attributes::EXTERN) {
            return self.phantom(variable, ty);
        }
        let is_thread_local =
            symbol.has(Attributes::THREADPRIVATE | Attributes::THREAD_LOCAL) || self.is_linked_threadprivate(id);
        let declarator = self.imported_type(variable, &ty).declare(&name);
        self.import_declaration(
            variable,
            format!("extern {}{declarator};", if is_thread_local { "__thread " } else { "" }),
        );
        Place::new(name, ty)
    }

    fn is_linked_threadprivate(&self, symbol: SymbolId) -> bool {
        self.tree[symbol].is_variable() && self.linked.contains(&self.tree[symbol].name)
    }

    /// Takes a variable from the data block.
    fn unpack(&mut self, variable: Variable, mode: CaptureMode, ty: Type) -> Place {
        let questions = ask(&ty);
        let is_value = mode == CaptureMode::Owned
            || mode == CaptureMode::Constant && questions.is_scalar() && !questions.is_volatile();
        let plain = at_file_scope(&without(&ty, Qualifiers::all())).filter(|_| is_value);
        let points_to_data =
            questions.is_pointer() && !matches!(target(&ty).map(Type::resolved), Some(Kind::Function(_)));
        let untyped = Spelled::named("void").pointer();
        let (field_type, content) = match plain {
            Some(plain) => (plain, Content::Value),
            None if is_value && points_to_data => (untyped, Content::Untyped),
            None if mode == CaptureMode::Owned => (Spelled::named("unsigned long"), Content::Appended),
            None => (untyped, Content::Address),
        };
        let is_copied = questions.is_scalar() && matches!(content, Content::Value | Content::Untyped);
        let (is_appended, is_inside) = (matches!(content, Content::Appended), matches!(content, Content::Value));
        let field = self.add_field(&self.stem(variable), &field_type, variable, content);
        let field = self.restricted(variable, field);
        if is_copied {
            return self.import_variable(variable, without(&ty, Qualifiers::RESTRICT), Some(&field));
        }
        let data = self.frame.imports.as_ref().map(|it| it.data.clone()).unwrap_or_default();
        let address = match (is_appended, is_inside) {
            (true, _) => format!("(void *)((char *){data} + {field})"),
            (_, true) => format!("(void *)&{field}"),
            _ => field,
        };
        // The block does not keep an alignment that only the declaration asks for.
        if mode == CaptureMode::Owned && matches!(variable, Variable::Symbol(it) if !self.alignment(it).is_empty()) {
            let place = self.import_variable(variable, assignable(&ty), None);
            let start = format!("__builtin_memcpy({}, {address}, {});", place.untyped_address(), place.size());
            self.frame.imports.iter_mut().for_each(|imports| imports.starts.push(start.clone()));
            return place;
        }
        let mut place = self.import_pointer(variable, without(&ty, Qualifiers::RESTRICT), &address);
        if mode == CaptureMode::Shared && place.nature == Nature::Plain {
            place.nature = Nature::Shared;
        }
        place
    }

    /// The parameter that brings `field`, if it may be `restrict`. Compilers heed that only on parameters.
    fn restricted(&mut self, variable: Variable, field: String) -> String {
        let stem = self.stem(variable);
        let is_unaliased =
            |imports: &&mut Imports| matches!(variable, Variable::Symbol(it) if imports.unaliased.contains(&it));
        let Some(imports) = self.frame.imports.as_mut().filter(is_unaliased) else { return field };
        let name = self.preamble.names.local(&stem);
        imports.parameters.push((name.clone(), format!("(void *){field}")));
        name
    }

    fn import_variable(&mut self, variable: Variable, ty: Type, value: Option<&str>) -> Place {
        let name = self.imported_name(variable);
        let alignment = if let Variable::Symbol(symbol) = variable { self.alignment(symbol) } else { String::new() };
        let declarator = alignment + &self.imported_type(variable, &ty).declare(&name);
        self.import_declaration(variable, self.declaration(&declarator, value));
        Place { read: self.watch_import(&name), ..Place::new(name, ty) }
    }

    fn import_pointer(&mut self, variable: Variable, ty: Type, address: &str) -> Place {
        let name = self.imported_name(variable);
        let spelled = self.imported_type(variable, &ty);
        let (place, pointer) = Place::through(&name, ty, spelled);
        self.import_declaration(variable, self.declaration(&pointer.declare(&name), Some(address)));
        Place { read: self.watch_import(&name), ..place }
    }

    /// Something with the type of `variable`. One whose type is evaluated needs a pointer that can be loaded.
    fn phantom(&mut self, variable: Variable, ty: Type) -> Place {
        let spelled = self.imported_type(variable, &ty);
        let text = if is_variably_modified(&ty) {
            let name = self.fresh(&format!("{}_shape", self.stem(variable)));
            let (text, holder) =
                if ask(&ty).is_pointer() { (name.clone(), spelled) } else { (format!("(*{name})"), spelled.pointer()) };
            self.import_declaration(variable, self.declaration(&holder.declare(&name), Some("0")));
            self.watch_import(&name);
            text
        } else {
            format!("(*({})0)", spelled.pointer().declare(""))
        };
        Place { nature: Nature::Phantom, ..Place::new(text, ty) }
    }

    /// The type of `variable` in an outlined function.
    pub fn imported_type(&mut self, variable: Variable, ty: &Type) -> Spelled {
        let global = match variable {
            Variable::Symbol(symbol) if self.tree[symbol].home == Home::File => Some(self.tree[symbol].name),
            _ => None,
        };
        if let Some(name) = global.filter(|_| at_file_scope(ty).is_none()) {
            let second = self.preamble.names.global(&format!("omp_{name}_type"));
            self.before.push(format!("typedef __typeof__({name}) {second};"));
            return Spelled::named(second);
        }
        let spelled = self.spell(ty, Witness::Launcher(variable));
        spelled.or_else(|| self.declared_type(variable, ty)).unwrap_or_else(|| {
            self.refuse(None, format!("the type of `{}` cannot be named outside its function", self.stem(variable)));
            Spelled::named("int")
        })
    }

    /// The member that holds an extent, which the launcher measures by `expression` on `variable`.
    pub fn import_extent(&mut self, variable: Variable, expression: String) -> Option<String> {
        self.frame.imports.as_ref().filter(|imports| !imports.data.is_empty())?;
        let stem = format!("{}_extent", self.stem(variable));
        Some(self.add_field(&stem, &Spelled::named("long"), variable, Content::Extent(expression)))
    }

    fn add_field(&mut self, stem: &str, ty: &Spelled, variable: Variable, content: Content) -> String {
        let is_own = matches!(variable, Variable::Symbol(_)) && !matches!(content, Content::Extent(_));
        let name = match variable {
            Variable::Local(local) if !matches!(content, Content::Extent(_)) => self.local_name(local),
            _ if is_own && self.claim(format!(".{stem}")) => stem.to_owned(),
            _ => self.fresh(stem),
        };
        let Some(imports) = &mut self.frame.imports else { return name };
        let text = format!("{}->{name}", imports.data);
        imports.fields.push(Field { declaration: ty.declare(&name), name, variable, content });
        text
    }

    fn imported_name(&mut self, variable: Variable) -> String {
        match variable {
            Variable::Local(local) => self.local_name(local),
            Variable::Symbol(_) if self.claim(self.stem(variable)) => self.stem(variable),
            Variable::Symbol(_) => self.fresh(&self.stem(variable)),
        }
    }

    /// Whether `name` was still free among the imports.
    fn claim(&mut self, name: String) -> bool {
        self.frame.imports.as_mut().is_some_and(|imports| imports.names.insert(name))
    }

    fn watch_import(&mut self, name: &str) -> ReadFlag {
        let flag = ReadFlag::default();
        self.frame.imports.iter_mut().for_each(|imports| imports.variables.push((name.to_owned(), flag.clone())));
        flag
    }

    /// Adds a declaration in the place that the declaration of `variable` has among the others.
    pub fn import_declaration(&mut self, variable: Variable, text: String) {
        let (token, scope) = match variable {
            Variable::Symbol(symbol) => match self.tree[symbol].home {
                Home::Item { token, scope } => (token, Some(scope)),
                _ => (0, None),
            },
            Variable::Local(_) => (u32::MAX, None),
        };
        if let Some(imports) = &mut self.frame.imports {
            imports.declarations.push(Declaration { token, scope, text });
        }
    }
}
