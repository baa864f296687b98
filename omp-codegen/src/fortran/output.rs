//! What the items of a file add around themselves: the support module, and the container of each program unit.

use omp_ir::Name;
use rustc_hash::{FxHashMap, FxHashSet};

use super::files::Files;
use super::support::Support;
use super::text::Line;

/// The longest stem that leaves room for a prefix within Fortran's 63 characters.
const MAX_STEM: usize = 44;

pub struct Output<'a> {
    pub files: Files<'a>,
    pub support: Support,
    pub container: Container,
    /// The threadprivate common blocks that the file declares in more than one way.
    pub varying_blocks: FxHashSet<Name>,
    /// Whether anything but conditional sentinels and prefixes has changed.
    pub changed: bool,
    /// The first token of each procedure that has been made `recursive`.
    pub prefixes: Vec<omp_ir::Span>,
    pub marks_everything: bool,
    pub locals: crate::LargeLocals,
    pub count: u32,
}

/// The module that holds what is generated for a program unit: the unit itself, or a module made just before it.
#[derive(Default)]
pub struct Container {
    /// The name that it has if it is generated.
    pub name: String,
    /// The user's module or submodule.
    pub module: Option<Name>,
    /// The module at the root of a submodule's tree.
    pub ancestor: Option<Name>,
    pub uses: Vec<Line>,
    pub declarations: Vec<Line>,
    pub procedures: Vec<Line>,
    /// What it declares that no other program unit needs.
    pub private: Vec<String>,
    /// What it declares that other files need.
    pub public: Vec<String>,
    /// The text of each `sequence` or `bind(c)` type that it declares under the user's name.
    pub same_types: FxHashMap<Name, String>,
    imports: FxHashMap<(Name, Name), String>,
}

impl Container {
    pub fn new(name: String, definition: Option<&omp_ast::ModuleDefinition>) -> Self {
        Self {
            name,
            module: definition.map(|it| it.name),
            ancestor: definition.and_then(|it| it.ancestor),
            ..Self::default()
        }
    }

    pub fn is_empty(&self) -> bool {
        self.uses.is_empty() && self.declarations.is_empty() && self.procedures.is_empty()
    }

    /// Whether the entities of `module` are visible in it without a `use`.
    pub fn is_within(&self, module: Name) -> bool {
        [self.module, self.ancestor].contains(&Some(module))
    }
}

impl Output<'_> {
    /// A name for an entity of the container that nothing else in the file has.
    pub fn container_name(&mut self, stem: &str) -> String {
        self.count += 1;
        let name = format!("ompk_{}_{}", self.count, short(stem));
        self.keep_private(&name);
        name
    }

    /// The name of the next outlined body of the procedure `host`.
    ///
    /// It does not start with `host`, since gfortran reads `procedure(real_sum)` as a type.
    pub fn region_name(&mut self, host: &str) -> String {
        self.count += 1;
        let name = format!("ompk_{}_{}", short(host), self.count);
        self.keep_private(&name);
        name
    }

    /// Keeps a generated name from the users of the user's module.
    pub fn keep_private(&mut self, name: &str) {
        if self.container.module.is_some() {
            self.container.private.push(name.into());
        }
    }

    /// The name by which the container and its procedures know an entity of a module.
    pub fn import(&mut self, module: Name, name: Name) -> String {
        if self.container.is_within(module) {
            return name.to_string();
        }
        if let Some(local) = self.container.imports.get(&(module, name)) {
            return local.clone();
        }
        let local = self.container_name(&name.to_str());
        self.container.uses.push(Line::plain(2, format!("use {module}, only: {local} => {name}")));
        self.container.imports.insert((module, name), local.clone());
        local
    }
}

/// `stem`, cut to a length and to characters that any name may have.
pub fn short(stem: &str) -> String {
    stem.chars().take(MAX_STEM).map(|it| if it.is_ascii_alphanumeric() { it } else { '_' }).collect()
}

/// The same for the same parts in every run and every version of the compiler: FNV-1a.
pub fn fingerprint<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> u64 {
    let bytes = parts.into_iter().flat_map(|part| part.iter().chain(&[0]));
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

/// The name under which `module` exports something generated for its entity `name`.
pub fn exported_name(module: Name, name: Name) -> String {
    let stem: String = short(&name.to_str()).chars().take(32).collect();
    format!("ompk_{stem}_{:012x}", fingerprint([module.as_bytes(), name.as_bytes()]) >> 16)
}
