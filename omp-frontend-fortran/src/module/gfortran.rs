//! Reads gfortran's `.mod` files, of format versions 15 (GCC 8 to 14) and 16.
//!
//! One is a gzipped header line and eight lists: operators, user operators, generics, common blocks, equivalences,
//! reductions, symbols, and the exported names. Symbols refer to each other by number.

use std::io::Read;
use std::sync::Arc;

use omp_ast::types::fortran::{self, Base, Component, Derived, Qualifiers, Shape, Value};
use omp_ast::{Attributes, SymbolKind, Type, TypeClass};
use omp_ir::Name;
use rustc_hash::FxHashMap;

use super::{Callable, Entity, Module, Signature, common_key};

const MAX_BYTES: u64 = 1 << 28;

const ATTRIBUTES: &[(&str, Attributes)] = &[
    ("IN", Attributes::INTENT_IN),
    ("OUT", Attributes::INTENT_OUT),
    ("INOUT", Attributes::INTENT_IN.union(Attributes::INTENT_OUT)),
    ("VALUE", Attributes::VALUE),
    ("OPTIONAL", Attributes::OPTIONAL),
    ("TARGET", Attributes::TARGET),
    ("DUMMY", Attributes::PARAMETER),
    ("THREADPRIVATE", Attributes::THREADPRIVATE),
    ("OMP_GROUPPRIVATE", Attributes::GROUPPRIVATE),
    ("OMP_DECLARE_TARGET", Attributes::DECLARE_TARGET),
    ("OMP_DECLARE_TARGET_LINK", Attributes::TARGET_LINK),
    ("PURE", Attributes::PURE),
    ("ELEMENTAL", Attributes::ELEMENTAL),
    ("INTRINSIC", Attributes::INTRINSIC),
    ("PROTECTED", Attributes::PROTECTED),
    ("IS_BIND_C", Attributes::BIND_C),
    ("CRAY_POINTEE", Attributes::CRAY_POINTEE),
];

const QUALIFIERS: &[(&str, Qualifiers)] = &[
    ("POINTER", Qualifiers::POINTER),
    ("PROC_POINTER", Qualifiers::POINTER),
    ("ALLOCATABLE", Qualifiers::ALLOCATABLE),
    ("CONTIGUOUS", Qualifiers::CONTIGUOUS),
    ("VOLATILE", Qualifiers::VOLATILE),
    ("ASYNCHRONOUS", Qualifiers::ASYNCHRONOUS),
    ("CODIMENSION", Qualifiers::COARRAY),
];

pub(super) fn is_module(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\x1f\x8b")
}

/// The module in `bytes`; `None` if they are damaged or of another version.
pub(super) fn read(bytes: &[u8], name: Name) -> Option<Module> {
    let mut text = Vec::new();
    flate2::read::GzDecoder::new(bytes).take(MAX_BYTES).read_to_end(&mut text).ok()?;
    let version = text.strip_prefix(b"GFORTRAN module version '")?;
    let body = version.strip_prefix(b"15'").or(version.strip_prefix(b"16'"))?;
    let atoms = atoms(&body[memchr::memchr(b'\n', body)?..])?;
    let [_, _, generics, commons, _, _, symbols, names] = List(&atoms).collect::<Vec<_>>().try_into().ok()?;
    let symbols: Vec<Node> = symbols.list().collect();
    let symbols = symbols.chunks_exact(6).filter_map(|it| Some((it[0].number()?, Symbol::new(it)?))).collect();
    let mut reader = Reader { symbols, types: FxHashMap::default(), commons: FxHashMap::default(), depth: 0 };
    let mut module = Module::new(name);
    for common in commons.list() {
        module.entities.extend(reader.common(common, name));
    }
    let names: Vec<Node> = names.list().collect();
    // A type's name has a capital letter and so comes before that of its constructor, which is dropped.
    for entry in names.chunks_exact(3).filter(|it| !it[0].text().starts_with(b"_")) {
        if let Some(entity) = reader.entity(entry[2].number()?) {
            module.entities.entry(entry[0].name()).or_insert_with(|| Arc::new(entity));
        }
    }
    for mut generic in generics.list().map(Node::list) {
        let (generic_name, home) = (generic.next()?.name(), generic.next()?.name());
        let specifics: Vec<_> = generic.filter_map(|it| reader.signature(it.number()?)).collect();
        let entity = module.entities.entry(generic_name);
        let entity = entity.or_insert_with(|| Arc::new(Entity::new(home, generic_name, SymbolKind::Function)));
        if !specifics.is_empty() {
            Arc::make_mut(entity).callable = Callable::Generic(specifics);
        }
    }
    // The file leaves out private names, which a submodule may still use.
    module.access.listed = module.entities.keys().map(|&name| (name, true)).collect();
    (module.access.private_by_default, module.uses.unread) = (true, Some(name));
    Some(module)
}

/// A word, number or string; or the start of a list, with the number of atoms inside it.
#[derive(Clone, Copy)]
struct Atom<'a> {
    text: &'a [u8],
    length: usize,
}

fn atoms(text: &[u8]) -> Option<Vec<Atom<'_>>> {
    let (mut atoms, mut open, mut rest) = (Vec::<Atom>::new(), Vec::new(), text.trim_ascii_start());
    while let Some(&byte) = rest.first() {
        let mut length = 1;
        match byte {
            b'(' => {
                open.push(atoms.len());
                atoms.push(Atom { text: &[], length: 0 });
            }
            b')' => {
                let start = open.pop()?;
                atoms[start].length = atoms.len() - start - 1;
            }
            b'\'' => {
                length = 0;
                while rest.get(length) == Some(&b'\'') {
                    length += memchr::memchr(b'\'', &rest[length + 1..])? + 2;
                }
                atoms.push(Atom { text: &rest[1..length - 1], length: 0 });
            }
            _ => {
                length = rest.iter().position(|it| it.is_ascii_whitespace() || b"()".contains(it))?;
                atoms.push(Atom { text: &rest[..length], length: 0 });
            }
        }
        rest = rest[length..].trim_ascii_start();
    }
    open.is_empty().then_some(atoms)
}

/// An atom, or a list with all that is in it.
#[derive(Clone, Copy, Default)]
struct Node<'a>(&'a [Atom<'a>]);

#[derive(Clone)]
struct List<'a>(&'a [Atom<'a>]);

impl<'a> Iterator for List<'a> {
    type Item = Node<'a>;

    fn next(&mut self) -> Option<Node<'a>> {
        self.0.split_off(..self.0.first()?.length + 1).map(Node)
    }
}

impl<'a> Node<'a> {
    fn list(self) -> List<'a> {
        List(self.0.get(1..).unwrap_or_default())
    }

    fn at(self, index: usize) -> Self {
        self.list().nth(index).unwrap_or_default()
    }

    fn text(self) -> &'a [u8] {
        self.0.first().map_or(&[], |atom| atom.text)
    }

    fn name(self) -> Name {
        Name::new(self.text().to_ascii_lowercase())
    }

    fn number(self) -> Option<i64> {
        std::str::from_utf8(self.text()).ok()?.parse().ok()
    }

    fn has(self, word: &str) -> bool {
        self.list().any(|it| it.text() == word.as_bytes())
    }

    fn flags<T: Copy + FromIterator<T>>(self, table: &[(&str, T)]) -> T {
        self.list().filter_map(|word| table.iter().find(|it| it.0.as_bytes() == word.text())).map(|it| it.1).collect()
    }

    /// `(CONSTANT type rank value ...)`
    fn constant(self) -> Option<i64> {
        let is_exact = self.at(0).text() == b"CONSTANT" && matches!(self.at(1).at(0).text(), b"INTEGER" | b"LOGICAL");
        self.at(3).number().filter(|_| is_exact)
    }

    /// `(rank corank form lower upper ...)`
    fn shape(self) -> Option<Arc<Shape>> {
        let (rank, form) = (usize::try_from(self.at(0).number()?).ok(), self.at(2).text());
        let Some(rank) = rank.filter(|_| form != b"ASSUMED_RANK") else { return Some(Arc::new(Shape::AssumedRank)) };
        let bound = |index: usize| match self.at(3 + index) {
            bound if bound.list().next().is_some() => bound.constant().map_or(Value::Unknown, Value::Constant),
            _ if form == b"ASSUMED_SIZE" => Value::Assumed,
            _ => Value::Deferred,
        };
        (1..=15)
            .contains(&rank)
            .then(|| Arc::new(Shape::Bounds((0..rank).map(|it| (bound(2 * it), bound(2 * it + 1))).collect())))
    }
}

/// The fields of a symbol that matter here.
#[derive(Clone, Copy)]
struct Symbol<'a> {
    name: Node<'a>,
    module: Node<'a>,
    attributes: Node<'a>,
    components: Node<'a>,
    ty: Node<'a>,
    next_in_common: Node<'a>,
    dummies: Node<'a>,
    value: Node<'a>,
    shape: Node<'a>,
    result: Node<'a>,
}

impl<'a> Symbol<'a> {
    /// From `number name module label namespace (fields)`.
    fn new(entry: &[Node<'a>]) -> Option<Self> {
        let mut fields = entry[5].list();
        let (attributes, components) = (fields.next()?, fields.next()?);
        let ty = fields.nth(components.list().next().is_some().into())?;
        let (next_in_common, dummies) = (fields.nth(1)?, fields.next()?);
        let value = if attributes.at(0).text() == b"PARAMETER" { fields.next()? } else { Node::default() };
        let (shape, result) = (fields.next()?, fields.next()?);
        let (name, module) = (entry[1], entry[2]);
        Some(Self { name, module, attributes, components, ty, next_in_common, dummies, value, shape, result })
    }

    /// The module that declares it. gfortran gives the intrinsic ones two leading underscores.
    fn module(&self) -> Name {
        Name::new(self.module.text().strip_prefix(b"__").unwrap_or(self.module.text()))
    }
}

struct Reader<'a> {
    symbols: FxHashMap<i64, Symbol<'a>>,
    types: FxHashMap<i64, Arc<Derived>>,
    /// The common block of each symbol that is in one.
    commons: FxHashMap<i64, Name>,
    depth: u32,
}

impl Reader<'_> {
    /// `(name first-member flags ...)`
    fn common(&mut self, common: Node, module: Name) -> Option<(Name, Arc<Entity>)> {
        let name = Some(common.at(0).name()).filter(|it| *it != "__blnk__").unwrap_or_default();
        let mut block = Entity::new(module, name, SymbolKind::CommonBlock);
        let mut next = common.at(1).number()?;
        while let Some(&symbol) = self.symbols.get(&next).filter(|_| self.commons.insert(next, name).is_none()) {
            block.members.extend(self.entity(next).map(Arc::new));
            next = symbol.next_in_common.number()?;
        }
        let first = block.members.first()?;
        (block.module, block.attributes) =
            (first.module, first.attributes & (Attributes::STATIC | Attributes::THREADPRIVATE));
        Some((common_key(name), Arc::new(block)))
    }

    fn entity(&mut self, number: i64) -> Option<Entity> {
        let mut entity = self.plain_entity(number)?;
        if entity.kind == SymbolKind::Function {
            entity.callable = self.signature(number).unwrap_or_default();
        }
        Some(entity)
    }

    fn plain_entity(&mut self, number: i64) -> Option<Entity> {
        let symbol = *self.symbols.get(&number)?;
        let kind = match symbol.attributes.at(0).text() {
            b"VARIABLE" => SymbolKind::Variable,
            b"PROCEDURE" if symbol.attributes.has("PROC_POINTER") => SymbolKind::Variable,
            b"PROCEDURE" => SymbolKind::Function,
            b"PARAMETER" => SymbolKind::Constant,
            b"DERIVED" => SymbolKind::Type,
            b"NAMELIST" => SymbolKind::Namelist,
            _ => return None,
        };
        let mut entity = Entity::new(symbol.module(), symbol.name.name(), kind);
        entity.attributes = symbol.attributes.flags(ATTRIBUTES);
        entity.attributes.set(Attributes::STATIC, kind == SymbolKind::Variable && !symbol.attributes.has("DUMMY"));
        (entity.value, entity.common) = (symbol.value.constant(), self.commons.get(&number).copied());
        entity.ty = match kind {
            SymbolKind::Type => Type::Fortran(self.derived(number).into()),
            SymbolKind::Function if symbol.attributes.has("GENERIC") => Type::Unknown,
            _ => Type::Fortran(self.declared_type(symbol.ty, symbol.shape, symbol.attributes)),
        };
        Some(entity)
    }

    fn signature(&mut self, number: i64) -> Option<Callable> {
        let symbol = *self.symbols.get(&number)?;
        if symbol.attributes.at(0).text() != b"PROCEDURE" || symbol.attributes.at(3).text() == b"UNKNOWN" {
            return None;
        }
        let dummies = symbol.dummies.list().map(|it| self.plain_entity(it.number()?)).collect::<Option<_>>()?;
        let result = symbol.result.number().and_then(|it| self.plain_entity(it));
        let attributes = symbol.attributes.flags(ATTRIBUTES);
        Some(Callable::Known(Arc::new(Signature { dummies, result, attributes, directives: Vec::new() })))
    }

    /// `ty` is `(class kind-or-symbol interface interoperable iso-c class (length))`.
    fn declared_type(&mut self, mut ty: Node, shape: Node, attributes: Node) -> fortran::Type {
        let (mut shape, mut qualifiers) = (shape.shape(), attributes.flags(QUALIFIERS));
        // A polymorphic entity has a container type, whose first component stands for the entity.
        if ty.at(0).text() == b"CLASS"
            && let Some(container) = ty.at(1).number().and_then(|it| self.symbols.get(&it))
        {
            let data = container.components.at(0);
            qualifiers |= data.at(6).flags(QUALIFIERS) | Qualifiers::POLYMORPHIC;
            qualifiers.set(Qualifiers::POINTER, data.at(6).has("CLASS_POINTER"));
            shape = data.at(3).shape();
            return fortran::Type {
                base: data.at(2).at(1).number().map_or(Base::Unknown, |it| self.derived(it)),
                shape,
                qualifiers,
            };
        }
        let number = ty.at(1).number().unwrap_or_default();
        let numeric = |class| Base::Numeric { class, kind: Value::Constant(number) };
        let base = match ty.at(0).text() {
            _ if attributes.has("PROC_POINTER") => Base::Procedure(None),
            _ if attributes.has("SUBROUTINE") => Base::None,
            b"INTEGER" => numeric(TypeClass::Integer),
            b"REAL" => numeric(TypeClass::Real),
            b"COMPLEX" => numeric(TypeClass::Complex),
            b"LOGICAL" => numeric(TypeClass::Logical),
            b"CHARACTER" => {
                let unknown = if ty.has("DEFERRED_CL") { Value::Deferred } else { Value::Unknown };
                ty = ty.at(6).at(0);
                Base::Character(Arc::new((Value::Constant(number), ty.constant().map_or(unknown, Value::Constant))))
            }
            b"DERIVED" => self.derived(number),
            b"ASSUMED" => Base::Unlimited,
            _ => Base::Unknown,
        };
        fortran::Type { base, shape, qualifiers }
    }

    fn derived(&mut self, number: i64) -> Base {
        let Some(&symbol) = self.symbols.get(&number) else { return Base::Unknown };
        if symbol.attributes.has("UNLIMITED_POLY") {
            return Base::Unlimited;
        }
        if let Some(known) = self.types.get(&number) {
            return Base::Derived(known.clone());
        }
        let mut derived = Derived::opaque(symbol.name.name(), Some(symbol.module()));
        if self.depth < Derived::MAX_DEPTH {
            // Components that lead back to the type find it without components.
            self.types.insert(number, Arc::new(derived.clone()));
            self.depth += 1;
            self.components(symbol, &mut derived);
            self.depth -= 1;
        }
        let derived = Arc::new(derived);
        self.types.insert(number, derived.clone());
        Base::Derived(derived)
    }

    /// Each is `(number name type shape kind parameters attributes access initializer)`; a parent type comes first.
    fn components(&mut self, symbol: Symbol, derived: &mut Derived) {
        let mut has_parent = symbol.attributes.at(6).number().is_some_and(|level| level > 0);
        derived.components = Some(Vec::new());
        for component in symbol.components.list() {
            let ty = self.declared_type(component.at(2), component.at(3), component.at(6));
            match (std::mem::take(&mut has_parent), &ty.base) {
                (true, Base::Derived(parent)) => derived.extend(parent.clone()),
                _ => {
                    let private = component.at(7).name() == "private";
                    let is_set = component.at(8).list().next().is_some();
                    let initialized = is_set && !ty.qualifiers.contains(Qualifiers::ALLOCATABLE);
                    derived.push(Component { name: component.at(1).name(), ty, initialized, private });
                }
            }
        }
    }
}
