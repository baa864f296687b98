//! Turns what was parsed into position-free facts: entities, signatures and modules.

use std::sync::Arc;

use omp_ast::types::fortran::{Base, Shape, Value};
use omp_ast::{Attributes, Home, SymbolId, SymbolKind, Type};
use omp_ir::Name;

use super::{Parser, Purpose};
use crate::module::{Callable, Entity, Link, Module, Origin, Signature, common_key, procedure_signature};

pub(super) fn module_procedure(origin: Origin, module: Name, name: Name) -> Arc<Entity> {
    let callable = Callable::Source { origin, module, name };
    Arc::new(Entity { callable, ..Entity::new(module, name, SymbolKind::Function) })
}

impl Parser<'_> {
    pub(super) fn callable(&self, symbol: SymbolId) -> Callable {
        self.callables.get(&symbol).cloned().unwrap_or_default()
    }

    /// The interface of a procedure that is not generic.
    pub(super) fn signature(&self, callable: &Callable) -> Option<Arc<Signature>> {
        match *callable {
            Callable::Known(ref signature) => Some(signature.clone()),
            Callable::Source { origin, module, name } if self.purpose == Purpose::Tree => {
                procedure_signature(self.db, origin, module, name)
            }
            _ => None,
        }
    }

    /// What `symbol` is to code outside its scope, without the members of a group.
    pub(super) fn entity(&self, id: SymbolId) -> Entity {
        let symbol = &self.tree[id];
        let (module, name) = match symbol.home {
            Home::Module { module, name, .. } => (module, name),
            Home::Item { scope, .. } if self.tree[scope].parent == Some(self.outermost()) => {
                (self.module.unwrap_or_default(), symbol.name)
            }
            _ => (Name::EMPTY, symbol.name),
        };
        Entity {
            ty: detached(&symbol.ty),
            attributes: symbol.attributes,
            value: symbol.value,
            common: symbol.common.map(|block| self.tree[block].name),
            callable: self.callable(id),
            ..Entity::new(module, name, symbol.kind)
        }
    }

    pub(super) fn into_module(mut self: Box<Self>, name: Name) -> Module {
        let mut module = Module::new(name);
        let Some(scope) = self.tree.procedures.values().next().map(|it| it.scope) else { return module };
        let mut system = Attributes::empty();
        system.set(
            Attributes::SYSTEM,
            matches!(self.origin, Origin::Intrinsic(_)) || name.as_bytes().starts_with(b"omp_lib"),
        );
        for (procedure, mut entity) in std::mem::take(&mut self.own_procedures) {
            let mentioned = self.scopes[0].symbols.get(&procedure).map(|&it| self.tree[it].attributes);
            let attributes = &mut Arc::make_mut(&mut entity).attributes;
            *attributes = mentioned.unwrap_or_default() | system;
            attributes.set(Attributes::INTERNAL, !self.access.is_public(procedure));
            module.entities.insert(procedure, entity);
        }
        for &id in self.tree[scope].symbols.iter().filter(|&&it| self.tree[it].kind != SymbolKind::Unknown) {
            let mut entity = self.entity(id);
            entity.attributes |= system;
            entity.members = self.tree[id].members.iter().map(|&it| Arc::new(self.entity(it))).collect();
            let is_block = entity.kind == SymbolKind::CommonBlock;
            let key = if is_block { common_key(entity.name) } else { entity.name };
            self.access.listed.extend(is_block.then_some((key, true)));
            module.entities.insert(key, Arc::new(entity));
        }
        let unread = self.scopes[0].uses.as_ref().and_then(|it| it.unread);
        let names = std::mem::take(self.names(scope));
        module.uses = names.uses.map(|it| *it).unwrap_or_default();
        unread.inspect(|&name| module.uses.add_whole(&Err(name)));
        module.implicit = names.implicit.unwrap_or_default();
        module.host = self.host.take().map(Link);
        module.access = std::mem::take(&mut self.access);
        module.directives = std::mem::take(&mut self.outer_directives);
        module
    }
}

/// `ty` without references to expressions, which mean nothing outside their scope.
fn detached(ty: &Type) -> Type {
    let Type::Fortran(ty) = ty else { return Type::Unknown };
    let detach = |value: Value| if matches!(value, Value::Expression(_)) { Value::Unknown } else { value };
    let both = |&(first, second): &(Value, Value)| (detach(first), detach(second));
    let mut ty = ty.clone();
    match &mut ty.base {
        Base::Numeric { kind, .. } => *kind = detach(*kind),
        Base::Character(parameters) if both(parameters) != **parameters => *parameters = Arc::new(both(parameters)),
        _ => {}
    }
    if ty.bounds().iter().any(|it| both(it) != *it) {
        ty.shape = Some(Arc::new(Shape::Bounds(ty.bounds().iter().map(both).collect())));
    }
    Type::Fortran(ty)
}
