//! Cuts a unit into items, and links it to the modules that it uses.

use omp_ast::{
    Db, Home, Item, ItemKind, ItemParser, Items, Layout, ModuleDefinition, ModuleSource, ProcedureKind, Symbol, Unit,
    UsedModule,
};
use omp_ir::{Diagnostic, Name, Span, TokenKind, TokenRange};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::codes::MISSING_MODULE;
use crate::head::Head;
use crate::keyword::Key;
use crate::module::{Origin, Request, find_module, locate};
use crate::outline::{Extent, extents, submodule_parents};
use crate::source::{Read, read};

/// A unit's items, before any module is sought.
#[derive(Debug, Default, PartialEq, Eq, salsa::SalsaValue)]
pub(crate) struct Cut<'db> {
    items: Vec<Item<'db>>,
    modules: Vec<ModuleItems<'db>>,
    module_indices: FxHashMap<Name, usize>,
    /// The modules that it asks for, each with the first place that does.
    requests: Vec<(Request, Span)>,
    layout: Layout,
    diagnostics: Vec<Diagnostic<Span>>,
}

/// The items of one module.
#[derive(Clone, Debug, PartialEq, Eq, salsa::SalsaValue)]
pub(crate) struct ModuleItems<'db> {
    pub specification: Item<'db>,
    pub procedures: Vec<Item<'db>>,
    pub procedure_indices: FxHashMap<Name, usize>,
}

impl<'db> Cut<'db> {
    pub(crate) fn module(&self, name: Name) -> Option<&ModuleItems<'db>> {
        self.modules.get(*self.module_indices.get(&name)?)
    }
}

impl<'db> ModuleItems<'db> {
    pub(crate) fn procedure(&self, name: Name) -> Option<Item<'db>> {
        self.procedures.get(*self.procedure_indices.get(&name)?).copied()
    }
}

/// It runs again on each edit. Queries that read it give small results that rarely change.
#[salsa::tracked(no_eq)]
pub(crate) fn cut<'db>(db: &'db dyn Db, unit: Unit) -> Cut<'db> {
    let read = read(db, unit.file(db), unit.settings(db));
    let heads = &read.heads;
    let extents = extents(&read.tokens, heads, false);
    let mut cut = Cut { requests: requests(&read, heads), ..Cut::default() };
    let mut definitions = Vec::new();
    for extent in &extents {
        let parent = extent.parent.map(|parent| &extents[parent]);
        if parent.is_some_and(|it| it.kind != ProcedureKind::Module) {
            continue;
        }
        let is_module = extent.kind == ProcedureKind::Module;
        let module = parent.map(|it| it.name).or(is_module.then_some(extent.name));
        let kind = match extent.kind {
            ProcedureKind::Function | ProcedureKind::Subroutine | ProcedureKind::Program => ItemKind::Procedure,
            _ => ItemKind::Declarations,
        };
        let range = extent.tokens(heads);
        let tokens = read.tokens[range.indices()].to_vec();
        let item = Item::new(db, unit, kind, extent.name, module, tokens, read.origins.slice(range));
        cut.items.push(item);
        if is_module {
            definitions.push(definition(&read, heads, extent, &mut cut.diagnostics));
            cut.module_indices.insert(extent.name, cut.modules.len());
            cut.modules.push(ModuleItems {
                specification: item,
                procedures: Vec::new(),
                procedure_indices: FxHashMap::default(),
            });
        } else if let Some(module) = cut.modules.last_mut().filter(|_| parent.is_some() && extent.has_header) {
            module.procedure_indices.insert(extent.name, module.procedures.len());
            module.procedures.push(item);
        }
    }
    cut.layout = Layout { modules: definitions, ..read.layout };
    cut.diagnostics.extend(read.diagnostics);
    cut
}

/// The modules and submodules that `unit` defines. It seeks no module, so [`Db::module_source`] may call it.
pub fn defined_modules(db: &dyn Db, unit: Unit) -> &[Name] {
    #[salsa::tracked]
    fn module_names(db: &dyn Db, unit: Unit) -> Vec<Name> {
        cut(db, unit).layout.modules.iter().map(|it| it.name).collect()
    }
    module_names(db, unit)
}

fn definition(read: &Read, heads: &[Head], extent: &Extent, faults: &mut Vec<Diagnostic<Span>>) -> ModuleDefinition {
    let span = |index: usize| read.origins.span(heads[index].range());
    let header = heads[extent.first];
    // The parser sees the `end` of a module that has no procedures.
    if !extent.closed && extent.contains.is_some() {
        let message = format!("module `{}` has no `end`", extent.name);
        faults.push(Diagnostic::new(&crate::codes::SYNTAX, span(extent.first), message));
    }
    ModuleDefinition {
        name: extent.name,
        ancestor: (header.key == Key::Submodule).then(|| submodule_parents(&read.tokens, header.rest as usize).0),
        header: span(extent.first),
        contains: extent.contains.map(span),
        end: extent.closed.then(|| span(extent.after - 1)),
    }
}

fn requests(read: &Read, heads: &[Head]) -> Vec<(Request, Span)> {
    let mut seen = FxHashSet::default();
    let request = |head: &Head| {
        let tokens = &read.tokens[..head.end as usize];
        let (request, at) = match head.key {
            Key::Use => Request::of_use(tokens, head.rest as usize)?,
            Key::Submodule => (Request::of_submodule(tokens, head.rest as usize), head.rest as usize + 1),
            _ => return None,
        };
        let is_new = tokens.get(at)?.kind == TokenKind::Identifier && seen.insert(request.name);
        is_new.then(|| (request, read.origins.spans[at]))
    };
    heads.iter().filter_map(request).collect()
}

/// A unit's items and layout, with the modules that it uses.
#[derive(Debug, PartialEq, Eq, salsa::SalsaValue)]
pub(crate) struct Linked<'db> {
    pub items: Items<'db>,
    pub layout: Layout,
}

#[salsa::tracked]
pub(crate) fn linked<'db>(db: &'db dyn Db, unit: Unit) -> Linked<'db> {
    let cut = cut(db, unit);
    let (mut layout, mut diagnostics) = (cut.layout.clone(), cut.diagnostics.clone());
    for &(request, span) in cut.requests.iter().filter(|it| cut.module(it.0.name).is_none()) {
        let name = request.name;
        let source = match locate(db, Origin::Unit(unit), request) {
            Some(Origin::Unit(unit)) => ModuleSource::File(unit.file(db).path(db).into()),
            Some(Origin::File(file, _)) => ModuleSource::File(file.path(db).into()),
            Some(Origin::Intrinsic(_)) => ModuleSource::Intrinsic,
            None => ModuleSource::Missing,
        };
        let message = match &source {
            ModuleSource::Missing => Some(format!("cannot find module `{name}`")),
            ModuleSource::File(path) if find_module(db, Origin::Unit(unit), request).is_none() => {
                Some(format!("cannot read module `{name}` from `{}`", path.display()))
            }
            _ => None,
        };
        diagnostics.extend(message.map(|message| {
            Diagnostic::new(&MISSING_MODULE, span, message)
                .with_help("names that it may declare are unknown; give the folder of its `.mod` file with `-I`")
        }));
        layout.used_modules.push(UsedModule { name, span, source });
    }
    Linked { items: Items { items: cut.items.clone(), diagnostics }, layout }
}

/// The token that declares a module's entity, or an external procedure of the same unit.
pub(crate) fn outer_declaration<'db>(db: &'db dyn Db, item: Item<'db>, symbol: &Symbol) -> Option<Span> {
    let unit = item.unit(db);
    let (declaring, name) = match symbol.home {
        Home::Item { .. } => return None,
        Home::File => {
            let is_it = |it: &&Item| it.name(db) == symbol.name && it.module(db).is_none();
            (*cut(db, unit).items.iter().find(is_it)?, symbol.name)
        }
        Home::Module { module, name, .. } => {
            let home = if cut(db, unit).module(module).is_some() {
                unit
            } else {
                db.nearest_module_source(module, unit.file(db))?
            };
            let items = cut(db, home).module(module)?;
            (items.procedure(name).unwrap_or(items.specification), name)
        }
    };
    let tree = Box::new(crate::parser::parse_item(db, declaring)).finish();
    let token = tree.symbols.values().find_map(|it| match it.home {
        Home::Item { scope, token } if it.name == name => {
            let is_outermost = tree[scope].parent.is_none_or(|parent| tree[parent].parent.is_none());
            let spelled = (token..).zip(&tree.tokens[token as usize..]).find(|it| it.1.text == name);
            spelled.filter(|_| is_outermost).map(|it| it.0)
        }
        _ => None,
    })?;
    Some(declaring.origins(db).span(TokenRange::at(token)))
}
