//! What a module procedure can see of its module, so that a new entity parses only the procedures that name it.

use std::sync::Arc;

use omp_ast::{Db, Item, SymbolKind, Unit};
use omp_ir::{Name, TokenKind};

use super::{Entity, Module, Origin, Request, find_module};
use crate::parser::kind_parameter;

/// The module around `item`. What reads it runs again only if the item could parse differently.
pub(crate) fn enclosing<'db>(db: &'db dyn Db, item: Item<'db>) -> Option<Arc<Module>> {
    named(db, item);
    Some(pervasive(db, item.unit(db), item.module(db)?).as_ref()?.0.clone())
}

/// A module, which equals another if they differ only in entities that are reached by their names alone.
struct Pervasive(Arc<Module>);

#[salsa::tracked]
fn pervasive(db: &dyn Db, unit: Unit, module: Name) -> Option<Pervasive> {
    find_module(db, Origin::Unit(unit), Request::of(module)).map(Pervasive)
}

/// The entities of its module that `item` names, each with whether it is public.
#[salsa::tracked]
fn named<'db>(db: &'db dyn Db, item: Item<'db>) -> Vec<(Arc<Entity>, bool)> {
    let module = item.module(db).and_then(|name| find_module(db, Origin::Unit(item.unit(db)), Request::of(name)));
    let Some(module) = module else { return Vec::new() };
    let names = item.tokens(db).iter().filter_map(|&token| match token.kind {
        TokenKind::Identifier => Some(token.text),
        TokenKind::Number | TokenKind::DotOperator | TokenKind::String => {
            Some(Name::new(kind_parameter(token)?.to_ascii_lowercase()))
        }
        _ => None,
    });
    let mut entities: Vec<_> = names.filter_map(|name| module.entities.get_key_value(&name)).collect();
    entities.sort_unstable_by_key(|it| it.0.index());
    entities.dedup_by_key(|it| it.0);
    entities.into_iter().map(|(&name, entity)| (entity.clone(), module.access.is_public(name))).collect()
}

impl PartialEq for Pervasive {
    fn eq(&self, other: &Self) -> bool {
        let (old, new) = (&*self.0, &*other.0);
        let is_in = |from: &Module, to: &Module| {
            from.entities.iter().all(|(name, it)| is_reached_by_name(*name, it) || to.entities.get(name) == Some(it))
        };
        (&old.uses, &old.host, &old.implicit, &old.directives) == (&new.uses, &new.host, &new.implicit, &new.directives)
            && is_in(old, new)
            && is_in(new, old)
    }
}

impl Eq for Pervasive {}

/// Types, common blocks and operators are also reached through other entities, or by keys that no token spells.
fn is_reached_by_name(key: Name, entity: &Entity) -> bool {
    matches!(entity.kind, SymbolKind::Variable | SymbolKind::Constant | SymbolKind::Function)
        && key.as_bytes().iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
}
