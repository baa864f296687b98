//! Finds modules and reads their interfaces.
//!
//! Each step is a query of its own with a small result, so an edit stops spreading as soon as one compares equal: a
//! change in a procedure's body reaches its signature and no further.

use std::path::Path;
use std::sync::Arc;

use omp_ast::{Db, Item, ProcedureKind, Settings, SourceFile, Unit};
use omp_ir::{FileId, Name, Token, TokenKind};
use rustc_hash::FxHashMap;

use super::{Module, Signature, gfortran, intrinsic, summary, with_stack};
use crate::head::kind;
use crate::items::{ModuleItems, cut};
use crate::outline::{extents, submodule_parents};
use crate::parser::{parse_interface, parse_signature};
use crate::scan::{Form, Scan, scan};

/// Where a module is defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Origin {
    /// In the project's source.
    Unit(Unit),
    /// In a `.mod` file or a source file on the search path.
    File(SourceFile, Settings),
    Intrinsic(Settings),
}

impl Origin {
    pub(crate) fn settings(self, db: &dyn Db) -> Settings {
        match self {
            Self::Unit(unit) => unit.settings(db),
            Self::File(_, settings) | Self::Intrinsic(settings) => settings,
        }
    }
}

/// A module that a statement asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Request {
    pub name: Name,
    /// Whether the statement says `intrinsic`.
    intrinsic: bool,
    /// The root of a submodule's tree, if the parent that it asks for is a submodule too.
    ancestor: Option<Name>,
}

impl Request {
    pub(crate) fn of(name: Name) -> Self {
        Self { name, intrinsic: false, ancestor: None }
    }

    /// What a `use` statement asks for, and the token that names it. `rest` is the token after the keyword.
    pub(crate) fn of_use(tokens: &[Token], rest: usize) -> Option<(Self, usize)> {
        let has_nature = kind(tokens, rest) == TokenKind::Comma;
        let intrinsic = has_nature && tokens.get(rest + 1)?.text == "intrinsic";
        let at = if has_nature { rest + 2 } else { rest };
        let at = at + usize::from(kind(tokens, at) == TokenKind::ColonColon);
        let name = tokens.get(at).filter(|it| it.kind == TokenKind::Identifier)?.text;
        Some((Self { intrinsic, ..Self::of(name) }, at))
    }

    pub(crate) fn of_submodule(tokens: &[Token], rest: usize) -> Self {
        let (ancestor, parent) = submodule_parents(tokens, rest);
        Self { ancestor: (ancestor != parent).then_some(ancestor), ..Self::of(parent) }
    }
}

/// The module that code from `user` gets by asking for `request`.
pub(crate) fn find_module(db: &dyn Db, user: Origin, request: Request) -> Option<Arc<Module>> {
    with_stack(|| module_interface(db, locate(db, user, request)?, request.name).clone())
}

#[salsa::tracked(returns(copy))]
pub(crate) fn locate(db: &dyn Db, user: Origin, request: Request) -> Option<Origin> {
    let Request { name, .. } = request;
    let settings = user.settings(db);
    let intrinsic = intrinsic::source(name).map(|_| Origin::Intrinsic(settings));
    let file = match user {
        _ if request.intrinsic && intrinsic.is_some() => return intrinsic,
        Origin::Unit(unit) if cut(db, unit).module(name).is_some() => return Some(user),
        Origin::Unit(unit) => unit.file(db),
        Origin::File(file, _) => file,
        Origin::Intrinsic(_) => return intrinsic,
    };
    if let Some(unit) = db.nearest_module_source(name, file) {
        return Some(Origin::Unit(unit));
    }
    // The host compiler's own copies of the intrinsic modules would only cost more to read.
    intrinsic.or_else(|| Some(Origin::File(search(db, file, settings, request)?, settings)))
}

/// Seeks a module's file where gfortran does.
fn search(db: &dyn Db, user: SourceFile, settings: Settings, request: Request) -> Option<SourceFile> {
    let config = settings.config(db);
    let flags = config.include_folders.iter().chain(&config.fortran.module_folder).chain(&config.system_folders);
    let folders = [Path::new("")].into_iter().chain(user.path(db).parent()).chain(flags.map(|it| &**it));
    let find = |file: &str| folders.clone().map(|it| db.file(&it.join(file))).find(|it| it.text(db).is_some());
    let name = request.name;
    let compiled = || find(&format!("{name}.mod"));
    match request.ancestor {
        Some(ancestor) => find(&format!("{ancestor}@{name}.smod")).or_else(|| find(&format!("{ancestor}-{name}.mod"))),
        // The runtime's own modules must win over those that come with the host compiler.
        None if name == "omp_lib" || name == "omp_lib_kinds" => find("omp_lib.f90").or_else(compiled),
        None => compiled().or_else(|| {
            find(&format!("{name}.f90")).filter(|&it| module_text(db, Origin::File(it, settings), name).is_some())
        }),
    }
}

#[salsa::tracked]
fn module_items<'db>(db: &'db dyn Db, unit: Unit, name: Name) -> Option<ModuleItems<'db>> {
    cut(db, unit).module(name).cloned()
}

/// The tokens of a module that no unit holds.
#[derive(Debug, Default, PartialEq, Eq)]
struct ModuleText {
    specification: Vec<Token>,
    procedures: FxHashMap<Name, Vec<Token>>,
}

fn module_text(db: &dyn Db, origin: Origin, name: Name) -> Option<&ModuleText> {
    module_texts(db, origin, matches!(origin, Origin::Intrinsic(_)).then_some(name)).as_ref()?.get(&name)
}

/// The modules of one text. Summaries, flang's `.mod` files and the intrinsic modules are all free-form source.
#[salsa::tracked]
fn module_texts(db: &dyn Db, origin: Origin, intrinsic: Option<Name>) -> Option<FxHashMap<Name, ModuleText>> {
    let text = match origin {
        Origin::Unit(_) => return None,
        Origin::Intrinsic(_) => intrinsic::source(intrinsic?)?.as_bytes(),
        Origin::File(file, _) if file.path(db).extension().is_some_and(|it| it == "f90") => file.text(db)?,
        Origin::File(file, _) => {
            let compiled = file.text(db)?;
            let stored = db.file(&summary::summary_path(file.path(db))).text(db);
            let stored = stored.and_then(|it| summary::source(it, compiled));
            stored.or((!gfortran::is_module(compiled)).then_some(compiled))?
        }
    };
    let Scan { tokens, heads, .. } = scan(text, FileId::default(), Form::FREE, &|| db.unwind_if_revision_cancelled());
    let (extents, mut modules) = (extents(&tokens, &heads, false), FxHashMap::default());
    for extent in extents.iter().filter(|it| it.has_header) {
        let own = || tokens[extent.tokens(&heads).indices()].to_vec();
        if extent.kind == ProcedureKind::Module {
            modules.insert(extent.name, ModuleText { specification: own(), procedures: FxHashMap::default() });
        } else if let Some(parent) = extent.parent.map(|it| extents[it]).filter(|it| it.kind == ProcedureKind::Module) {
            modules.get_mut(&parent.name)?.procedures.insert(extent.name, own());
        }
    }
    Some(modules)
}

/// What the module `name` declares. Modules that use each other in a circle count as missing.
#[salsa::tracked(cycle_result = no_module)]
fn module_interface(db: &dyn Db, origin: Origin, name: Name) -> Option<Arc<Module>> {
    let module = match origin {
        Origin::Unit(unit) => {
            let items = module_items(db, unit, name).as_ref()?;
            parse_interface(db, origin, name, items.specification.tokens(db), items.procedure_indices.keys())
        }
        _ => match (module_text(db, origin, name), origin) {
            (Some(text), _) => parse_interface(db, origin, name, &text.specification, text.procedures.keys()),
            (None, Origin::File(file, _)) => gfortran::read(file.text(db)?, name)?,
            _ => return None,
        },
    };
    Some(Arc::new(module))
}

fn no_module(_: &dyn Db, _: salsa::Id, _: Origin, _: Name) -> Option<Arc<Module>> {
    None
}

/// The interface of a module procedure.
pub(crate) fn procedure_signature(db: &dyn Db, origin: Origin, module: Name, name: Name) -> Option<Arc<Signature>> {
    match origin {
        Origin::Unit(unit) => item_signature(db, module_procedure(db, unit, module, name)?),
        _ => text_signature(db, origin, module, name),
    }
    .clone()
}

#[salsa::tracked(returns(copy))]
fn module_procedure<'db>(db: &'db dyn Db, unit: Unit, module: Name, name: Name) -> Option<Item<'db>> {
    module_items(db, unit, module).as_ref()?.procedure(name)
}

#[salsa::tracked]
fn item_signature<'db>(db: &'db dyn Db, item: Item<'db>) -> Option<Arc<Signature>> {
    let origin = Origin::Unit(item.unit(db));
    parse_signature(db, origin, module_interface(db, origin, item.module(db)?).clone()?, item.tokens(db))
}

#[salsa::tracked]
fn text_signature(db: &dyn Db, origin: Origin, module: Name, name: Name) -> Option<Arc<Signature>> {
    let tokens = module_text(db, origin, module)?.procedures.get(&name)?;
    parse_signature(db, origin, module_interface(db, origin, module).clone()?, tokens)
}
