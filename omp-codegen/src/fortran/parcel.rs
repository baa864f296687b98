//! Parcels: values of one thread, gathered in a generated type for other threads to copy.

use omp_ast::types::fortran::{Qualifiers, Type, Value};
use omp_lower::code::{Expr, LocalId, ParcelId, Stmt, Variable};

use super::printer::{Naming, Object, Printer};
use super::text::Line;
use super::types::{Form, Numeric};

impl Printer<'_, '_> {
    pub fn export(&mut self, parcel: ParcelId, address: LocalId, body: &[Stmt]) {
        let (ty, name) = (self.parcel_type(parcel), self.fresh("parcel"));
        self.scoped(vec![format!("type({ty}), target :: {name}")], |this| {
            for (variable, component) in this.parcel_parts(parcel, &name) {
                match component.ty.has(Qualifiers::ALLOCATABLE) {
                    true => this.allocate_like(&component.text, &variable, true),
                    false => this.copy(&component, &variable),
                }
            }
            let location = this.location(&name);
            let location = Object::new(this.saved("exported", Numeric::LONG, &location), Numeric::LONG.into());
            this.with_bindings(vec![(Variable::Local(address), location)], |this| this.block(body));
        });
    }

    pub fn import(&mut self, parcel: ParcelId, address: &Expr) {
        let (ty, name) = (self.parcel_type(parcel), self.fresh("parcel"));
        self.declare(format!("type({ty}), pointer :: {name}"));
        let address = self.value(address, Numeric::LONG);
        self.point_through_holder(&name, &format!("type({ty})"), &address);
        self.parcel_parts(parcel, &name).iter().for_each(|(variable, component)| self.copy(variable, component));
    }

    /// Each variable of a parcel, with its component of `name`.
    fn parcel_parts(&mut self, parcel: ParcelId, name: &str) -> Vec<(Object, Object)> {
        let parts = self.code.parcels[parcel].symbols.iter().enumerate().map(|(number, &symbol)| {
            let variable = self.object(Variable::Symbol(symbol));
            let component = Object::new(format!("{name}%v{number}"), holder(&self.original(symbol).ty));
            (variable, component)
        });
        parts.collect()
    }

    fn parcel_type(&mut self, parcel: ParcelId) -> String {
        if let Some(name) = self.parcels.get(&parcel) {
            return name.clone();
        }
        let components = self.code.parcels[parcel].symbols.iter().enumerate().map(|(number, &symbol)| {
            let ty = holder(&self.original(symbol).ty);
            self.component(&ty, Some(symbol), &format!("v{number}"))
        });
        let components: Vec<_> = components.collect();
        let name = self.output.container_name("parcel");
        self.hoisted.generated.extend(type_definition(&name, components));
        self.parcels.insert(parcel, name.clone());
        name
    }

    /// The declaration of a component of a generated type, which holds `symbol` or a copy of it.
    pub fn component(&mut self, ty: &Type, symbol: Option<omp_ast::SymbolId>, name: &str) -> String {
        if !ty.is_procedure() {
            let mut ty = ty.clone();
            ty.qualifiers -= Qualifiers::VOLATILE;
            return self.static_declaration(&ty, "", name, Naming::Container);
        }
        let tree = self.tree;
        let declarations = symbol.map(|it| self.index.declarations_of(it)).unwrap_or_default();
        let statement = declarations
            .iter()
            .map(|it| tree[it.0].range)
            .find(|it| tree.tokens[it.start as usize].text == "procedure");
        let keyword = statement.and_then(|it| super::index::split_list(tree, it).first().copied());
        let keyword = keyword.map_or_else(|| "procedure()".into(), |it| self.spell_as(it, Naming::Container));
        format!("{}, pointer, nopass :: {name}", keyword.split("::").next().unwrap_or_default())
    }
}

/// The type of a component that can hold the value of any variable of type `ty`.
pub fn holder(ty: &Type) -> Type {
    let mut ty = ty.clone();
    let is_small = ty.shape.is_none() && Numeric::of(&ty).is_some();
    if !ty.is_deferred() && !is_small && !ty.is_procedure() {
        ty = allocatable_component(ty);
    }
    with_any_length(ty)
}

/// `ty` as an allocatable component. A string's length is deferred: gfortran 12 gives one of fixed length its default
/// value by writing through an undefined pointer.
pub fn allocatable_component(mut ty: Type) -> Type {
    ty.qualifiers = ty.qualifiers & Qualifiers::POLYMORPHIC | Qualifiers::ALLOCATABLE;
    if let (omp_ast::types::fortran::Base::Character(parameters), None) = (&mut ty.base, &ty.shape) {
        *parameters = (parameters.0, Value::Deferred).into();
    }
    ty
}

/// `ty`, with a length that is not constant deferred.
pub fn with_any_length(mut ty: Type) -> Type {
    if let omp_ast::types::fortran::Base::Character(parameters) = &mut ty.base
        && !matches!(parameters.1, Value::Constant(_))
    {
        *parameters = (parameters.0, Value::Deferred).into();
    }
    ty
}

pub fn type_definition(name: &str, components: Vec<String>) -> Vec<Line> {
    let components = components.into_iter().map(|it| Line::plain(4, it));
    [Line::plain(2, format!("type :: {name}"))]
        .into_iter()
        .chain(components)
        .chain([Line::plain(2, "end type")])
        .collect()
}
