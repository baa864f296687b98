//! What each variable stands for at a point of the output.

use std::cell::Cell;
use std::rc::Rc;

use omp_ast::types::c::{Kind, Type};
use omp_ast::{Attributes, Home, SymbolId};
use omp_lower::code::{LocalId, Variable};

use super::printer::Printer;
use super::types::{Spelled, symbol_type};

/// Raised when a generated variable is read.
pub(super) type ReadFlag = Rc<Cell<bool>>;

/// An object, with the text that names it.
#[derive(Clone, Debug)]
pub(super) struct Place {
    /// An lvalue that may stand before a postfix operator.
    pub text: String,
    pub ty: Type,
    /// A pointer to it or to its first element, where that is simpler than `&`.
    pub pointer: Option<String>,
    /// Its size in bytes, where that is simpler than `sizeof`.
    pub size: Option<String>,
    pub nature: Nature,
    pub read: ReadFlag,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Nature {
    Plain,
    /// An array whose `pointer` has the type that it decays to.
    Decayed,
    /// A variable that a region shares through a pointer.
    Shared,
    /// It has the right type, and no object behind it.
    Phantom,
}

impl Place {
    pub fn new(text: impl Into<String>, ty: Type) -> Self {
        Self { text: text.into(), ty, pointer: None, size: None, nature: Nature::Plain, read: ReadFlag::default() }
    }

    /// The object that the variable `pointer` points to.
    pub fn behind(pointer: &str, ty: Type) -> Self {
        Self { pointer: Some(pointer.to_owned()), ..Self::new(format!("(*{pointer})"), ty) }
    }

    /// An object of type `spelled` reached through a variable called `name`, and the type of that variable.
    ///
    /// An array is reached through a pointer to its first element, so that most of its uses stay as they are.
    pub fn through(name: &str, ty: Type, spelled: Spelled) -> (Self, Spelled) {
        // The text outlives the declaration, so it must not depend on a witness, which may be hidden by then.
        let Some(decayed) = spelled.decayed().filter(|_| !spelled.has_witness()) else {
            return (Self::behind(name, ty), spelled.pointer());
        };
        let text = format!("(*({}){name})", spelled.pointer().declare(""));
        (Self { text, nature: Nature::Decayed, ..Self::behind(name, ty) }, decayed)
    }

    /// The array of `size` bytes whose first element `name` points to.
    pub fn section(name: &str, ty: Type, size: &str) -> Self {
        let text = format!("(*(__typeof__(*{name}) (*)[{size} / sizeof *{name}]){name})");
        Self { text, size: Some(size.to_owned()), nature: Nature::Decayed, ..Self::behind(name, ty) }
    }

    /// A pointer of some type to its first byte.
    pub fn address(&self) -> String {
        self.read.set(true);
        self.pointer.clone().unwrap_or_else(|| format!("&{}", self.text))
    }

    pub fn untyped_address(&self) -> String {
        format!("(void *){}", self.address())
    }

    pub fn size(&self) -> String {
        self.read.set(true);
        self.size.clone().unwrap_or_else(|| format!("sizeof {}", self.text))
    }

    /// Its text, for reading it.
    pub fn value(&self) -> String {
        self.read.set(true);
        self.text.clone()
    }

    /// `text`, one of its spellings, for where no postfix operator follows.
    pub fn bare(&self, text: String) -> String {
        let pointer = self.pointer.as_ref().filter(|pointer| text == format!("(*{pointer})"));
        pointer.map_or(text, |pointer| format!("*{pointer}"))
    }

    /// Its text, for assigning it.
    pub fn target(&self) -> String {
        self.read.set(self.read.get() || self.pointer.is_some());
        self.text.clone()
    }
}

impl Printer<'_, '_> {
    /// The object that `variable` stands for.
    pub fn variable(&mut self, variable: Variable) -> Place {
        let place = self.shape(variable);
        if place.nature == Nature::Phantom && !self.inquiring {
            let name = self.stem(variable);
            self.refuse(None, format!("`{name}` is used where its storage is out of reach"));
        }
        place
    }

    /// Something of the type that `variable` has.
    pub fn shape(&mut self, variable: Variable) -> Place {
        if let Some(place) = self.frame.bindings.get(&variable) {
            return place.clone();
        }
        if let Some(place) = self.import(variable) {
            return place;
        }
        match variable {
            Variable::Symbol(symbol) => self.as_declared(symbol),
            Variable::Local(local) => {
                let name = self.local_name(local);
                Place { nature: Nature::Phantom, ..Place::new(name, Kind::Unknown.into()) }
            }
        }
    }

    /// `symbol` where its own declaration is in scope.
    pub fn as_declared(&mut self, symbol: SymbolId) -> Place {
        let (name, ty) = (self.tree[symbol].name.to_string(), symbol_type(&self.tree[symbol]));
        if self.tree[symbol].kind == omp_ast::SymbolKind::Type {
            let is_pointer = matches!(ty.resolved(), Kind::Pointer(_));
            return Place::new(if is_pointer { format!("(({name})0)") } else { format!("(*({name} *)0)") }, ty);
        }
        if !self.uses.hoisted.contains(&symbol) {
            return Place::new(name, ty);
        }
        Place::new(format!("(*(__typeof__({name}) *){}())", self.accessor(symbol)), ty)
    }

    /// Whether `symbol` is declared in the user's function, but not in the part that the current function holds.
    pub fn is_foreign(&self, symbol: SymbolId) -> bool {
        let symbol = &self.tree[symbol];
        let is_outside = |imports: &super::import::Imports| !symbol.is_declared_in(imports.own);
        symbol.home != Home::File
            && !symbol.has(Attributes::DIRECTIVE_LOCAL)
            && self.frame.imports.as_ref().is_some_and(is_outside)
    }

    /// Whether `variable` stands for something other than its own declaration.
    pub fn is_rebound(&self, variable: Variable) -> bool {
        self.frame.bindings.contains_key(&variable)
            || self.frame.imports.as_ref().is_some_and(|imports| imports.passed.contains_key(&variable))
    }

    /// Runs `print` with variables standing for other places.
    pub fn with_bindings(&mut self, bindings: Vec<(SymbolId, Place)>, print: impl FnOnce(&mut Self)) {
        let bind = |(symbol, place)| (symbol, self.frame.bindings.insert(Variable::Symbol(symbol), place));
        let hidden: Vec<_> = bindings.into_iter().map(bind).collect();
        print(self);
        for (symbol, place) in hidden.into_iter().rev() {
            match place {
                Some(place) => self.frame.bindings.insert(Variable::Symbol(symbol), place),
                None => self.frame.bindings.remove(&Variable::Symbol(symbol)),
            };
        }
    }

    pub fn bind_local(&mut self, local: LocalId, place: Place) {
        self.frame.bindings.insert(Variable::Local(local), place);
    }

    pub fn local_name(&mut self, local: LocalId) -> String {
        let names = &mut self.preamble.names;
        self.local_names.entry(local).or_insert_with(|| names.local(&self.code.locals[local].name)).clone()
    }

    /// The name of `variable` in the source or in the threaded code.
    pub fn stem(&self, variable: Variable) -> String {
        match variable {
            Variable::Symbol(symbol) => self.tree[symbol].name.to_string(),
            Variable::Local(local) => self.code.locals[local].name.to_string(),
        }
    }

    /// Declares a generated variable that holds `value`.
    pub fn temporary(&mut self, stem: &str, ty: &Spelled, value: &str) -> String {
        let name = self.fresh(stem);
        self.declare(&ty.declare(&name), Some(value));
        name
    }

    /// Declares the pointer `name`, through which an object like `like` is reached at `address`.
    pub fn alias(&mut self, name: &str, like: &Place, address: &str) -> Place {
        let element = super::types::target(&like.ty).filter(|_| like.size.is_some());
        let (mut place, pointer) = match (element, like.size.as_ref(), like.pointer.as_ref()) {
            (Some(element), Some(size), Some(first)) => {
                let spelled = self.type_of(element, &format!("(*{first})"));
                let size = self.temporary("size", &Spelled::named("unsigned long"), size);
                self.watch(&size);
                (Place::section(name, like.ty.clone(), &size), spelled.pointer())
            }
            _ => {
                let spelled = self.type_of(&like.ty, &like.text);
                Place::through(name, like.ty.clone(), spelled)
            }
        };
        self.declare(&pointer.declare(name), Some(address));
        place.read = self.watch(name);
        place
    }

    /// Declares the pointer `name` to `place`, which keeps naming it when its variables change or are hidden.
    pub fn pin(&mut self, name: &str, place: &Place) -> Place {
        let is_typed = super::types::ask(&place.ty).rank() == 0;
        let address = if is_typed { place.address() } else { place.untyped_address() };
        self.alias(name, place, &address)
    }
}
