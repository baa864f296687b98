//! What a module declares, free of positions, and how names are found in it.
//!
//! A `use` copies nothing: it keeps a link to the module, and names are looked up when they are met.

mod gfortran;
mod intrinsic;
mod query;
mod seen;
mod summary;
mod uses;

use std::sync::Arc;

use omp_ast::types::fortran::Base;
use omp_ast::{Attributes, Subject, SymbolKind, Type};
use omp_ir::{Name, Token};
pub(crate) use query::{Origin, Request, find_module, locate, procedure_signature};
use rustc_hash::FxHashMap;
pub(crate) use seen::enclosing;
pub use summary::{module_summary, summary_path};
pub(crate) use uses::Uses;

/// A module's or submodule's specification part, private names included.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Module {
    pub name: Name,
    /// What it declares. A common block is under [`common_key`].
    pub entities: FxHashMap<Name, Arc<Entity>>,
    pub uses: Uses,
    /// A submodule's parent.
    pub host: Option<Link>,
    pub access: Accessibility,
    pub implicit: Implicit,
    /// The declarative directives in effect in it, those of the modules that it uses first.
    pub directives: Vec<Arc<Directive>>,
}

/// Which names a module exports.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Accessibility {
    /// The names that are listed as public (true) or private.
    pub listed: FxHashMap<Name, bool>,
    pub private_by_default: bool,
}

impl Accessibility {
    pub(crate) fn is_public(&self, name: Name) -> bool {
        self.listed.get(&name).copied().unwrap_or(!self.private_by_default)
    }
}

/// The type of names by their first letter.
pub(crate) type Implicit = Arc<[Option<Base>; 26]>;

/// A link to a module. Two are equal only if they share it, which keeps comparisons shallow.
#[derive(Clone, Debug)]
pub(crate) struct Link(pub Arc<Module>);

impl PartialEq for Link {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Link {}

/// What a name of a module stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Entity {
    /// The module that declares it; empty for a name that is local to a procedure.
    pub module: Name,
    pub name: Name,
    pub kind: SymbolKind,
    pub ty: Type,
    pub attributes: Attributes,
    pub value: Option<i64>,
    pub common: Option<Name>,
    pub members: Vec<Arc<Entity>>,
    pub callable: Callable,
}

impl Entity {
    pub(crate) fn new(module: Name, name: Name, kind: SymbolKind) -> Self {
        let (ty, attributes, callable) = (Type::Unknown, Attributes::empty(), Callable::Unknown);
        Self { module, name, kind, ty, attributes, value: None, common: None, members: Vec::new(), callable }
    }
}

/// What is known about calling a name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Callable {
    #[default]
    Unknown,
    Known(Arc<Signature>),
    /// A module procedure, whose signature is read only if someone calls it.
    Source {
        origin: Origin,
        module: Name,
        name: Name,
    },
    /// A generic name, with those of its specific procedures that are known.
    Generic(Vec<Callable>),
}

/// A procedure's explicit interface.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Signature {
    pub dummies: Vec<Entity>,
    /// A function's result variable.
    pub result: Option<Entity>,
    pub attributes: Attributes,
    /// Its `declare variant` and `declare simd` directives.
    pub directives: Vec<Arc<Directive>>,
}

/// A declarative directive, with what its names stand for where it is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Directive {
    /// `None` for one that is about a procedure.
    pub subject: Option<Subject>,
    pub tokens: Vec<Token>,
    pub names: Vec<(Name, Arc<Entity>)>,
}

/// The result of seeking a name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Found {
    Entity(Arc<Entity>),
    /// Not found, but the module or included file of this name could not be read.
    Perhaps(Name),
    No,
}

impl Module {
    pub(crate) fn new(name: Name) -> Self {
        let mut module = Self::default();
        module.name = name;
        module
    }

    /// What `name` stands for in a user of the module.
    pub(crate) fn export(&self, name: Name) -> Found {
        if self.access.is_public(name) { self.own_or_used(name) } else { Found::No }
    }

    /// What `name` stands for inside the module.
    pub(crate) fn find(&self, name: Name) -> Found {
        let mut found = Found::No;
        for module in std::iter::successors(Some(self), |module| module.host.as_ref().map(|it| &*it.0)) {
            match module.own_or_used(name) {
                Found::No => {}
                perhaps @ Found::Perhaps(_) => found = perhaps,
                entity => return entity,
            }
        }
        found
    }

    fn own_or_used(&self, name: Name) -> Found {
        self.entities.get(&name).map_or_else(|| self.uses.find(name), |entity| Found::Entity(entity.clone()))
    }
}

/// Frees a long chain of modules without recursion.
impl Drop for Module {
    fn drop(&mut self) {
        let mut links: Vec<Link> = self.uses.take_links().chain(self.host.take()).collect();
        while let Some(Link(module)) = links.pop() {
            if let Some(mut module) = Arc::into_inner(module) {
                links.extend(module.uses.take_links().chain(module.host.take()));
            }
        }
    }
}

/// Runs a step down a chain of modules, which may be as long as a project is large.
fn with_stack<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(1 << 20, 8 << 20, step)
}

/// The key of a common block among ordinary names, which it may share.
pub(crate) fn common_key(name: Name) -> Name {
    Name::new([b"/", name.as_bytes()].concat())
}
