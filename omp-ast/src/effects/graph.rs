//! The call graph: which definition each call reaches.

use omp_ir::{Language, Name, Span};
use rustc_hash::FxHashMap;

use super::Site;
use crate::{Attributes, Db, ExprId, ExprKind, Home, Item, ItemKind, ProcedureId, SymbolId, SymbolKind, Unit, tree};

/// A procedure whose source is at hand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Definition<'db> {
    /// Its item.
    pub item: Item<'db>,
    /// Its place in that item's tree.
    pub procedure: ProcedureId,
}

/// One edge of the call graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallSite<'db> {
    /// The call.
    pub call: ExprId,
    /// What it names, unless it goes through a pointer or a binding.
    pub symbol: Option<SymbolId>,
    /// What it reaches.
    pub callee: Option<Definition<'db>>,
}

/// The calls that `caller` makes, in order.
pub fn calls<'db>(db: &'db dyn Db, caller: Definition<'db>) -> Vec<CallSite<'db>> {
    let tree = tree(db, caller.item);
    let sites = tree.expressions_in(tree[caller.procedure].body).filter_map(|(call, _)| {
        let ExprKind::Call { callee, .. } = tree[call].kind else { return None };
        let symbol = tree.symbol_of(callee).filter(|&it| !tree[it].is_variable());
        Some(CallSite { call, symbol, callee: reached_by(db, caller.item, call) })
    });
    sites.collect()
}

/// The definition that a call in `item` reaches, through a generic name too.
pub fn reached_by<'db>(db: &'db dyn Db, item: Item<'db>, call: ExprId) -> Option<Definition<'db>> {
    let own = tree(db, item);
    let ExprKind::Call { callee, .. } = own[call].kind else { return None };
    match own.specific_calls.binary_search_by_key(&call, |it| it.0).ok().map(|index| own.specific_calls[index]) {
        Some((_, module, name)) => Definition::of(db, in_module(db, item.unit(db), module, name)?),
        None => definition(db, item, own.symbol_of(callee)?),
    }
}

impl<'db> Definition<'db> {
    fn of(db: &'db dyn Db, item: Item<'db>) -> Option<Self> {
        Some(Self { item, procedure: tree(db, item).procedures.iter().next()?.0 })
    }
}

fn in_module(db: &dyn Db, from: Unit, module: Name, name: Name) -> Option<Item<'_>> {
    find(db, from, Some(module), name)
        .or_else(|| find(db, db.nearest_module_source(module, from.file(db))?, Some(module), name))
}

/// The definition of the procedure that `item` knows as `symbol`. Among several in other files it is the one that
/// lies nearest in the file system, if one does.
pub fn definition<'db>(db: &'db dyn Db, item: Item<'db>, symbol: SymbolId) -> Option<Definition<'db>> {
    let (unit, own) = (item.unit(db), tree(db, item));
    if let Some((procedure, _)) = own.procedures.iter().find(|(_, procedure)| procedure.symbol == Some(symbol)) {
        return Some(Definition { item, procedure });
    }
    let symbol = &own[symbol];
    if symbol.kind != SymbolKind::Function
        || symbol.has(Attributes::PARAMETER | Attributes::INTRINSIC | Attributes::SYSTEM)
    {
        return None;
    }
    let (module, name) = match symbol.home {
        Home::Module { module, name, .. } => (Some(module), name),
        _ => (None, symbol.name),
    };

    // A module may only declare the interface of an external procedure.
    let external = || {
        let item = find(db, unit, None, name).or_else(|| find(db, nearest(db, unit, name)?, None, name))?;
        let defined = tree(db, item);
        let is_hidden =
            defined.procedures.values().next()?.symbol.is_some_and(|it| defined[it].has(Attributes::INTERNAL));
        (item.unit(db) == unit || !is_hidden && !symbol.has(Attributes::INTERNAL)).then_some(item)
    };
    let is_external = module.is_none() || symbol.has(Attributes::EXTERN);
    let item = module.and_then(|module| in_module(db, unit, module, name));
    Definition::of(db, item.or_else(|| is_external.then(external)?)?)
}

/// It is a query, as [`nearest`] is, so that a new procedure checks again only those who call it.
#[salsa::tracked(returns(copy))]
fn find<'db>(db: &'db dyn Db, unit: Unit, module: Option<Name>, name: Name) -> Option<Item<'db>> {
    let index = *procedures(db, unit).get(&(module, name))?;
    db.host(unit.language(db)).items(db, unit).items.get(index).copied()
}

#[salsa::tracked(returns(copy))]
fn nearest(db: &dyn Db, from: Unit, name: Name) -> Option<Unit> {
    let path = from.file(db).path(db);
    let nearness = |unit: &Unit| {
        let shared = unit.file(db).path(db).components().zip(path.components()).take_while(|(a, b)| a == b).count();
        (shared, unit.settings(db) == from.settings(db))
    };
    let units = external_procedures(db).get(&(from.language(db), name))?;
    let best = units.iter().copied().max_by_key(nearness)?;
    units.iter().all(|other| other.file(db) == best.file(db) || nearness(other).0 < nearness(&best).0).then_some(best)
}

/// The index of each procedure among the unit's items.
#[salsa::tracked]
fn procedures(db: &dyn Db, unit: Unit) -> FxHashMap<(Option<Name>, Name), usize> {
    let items = db.host(unit.language(db)).items(db, unit).items.iter().enumerate();
    let procedures = items.filter(|(_, item)| item.kind(db) == ItemKind::Procedure);
    procedures.map(|(index, item)| ((item.module(db), item.name(db)), index)).collect()
}

/// The units that define each procedure outside a module.
#[salsa::tracked]
fn external_procedures(db: &dyn Db) -> FxHashMap<(Language, Name), Vec<Unit>> {
    let mut defined = FxHashMap::<_, Vec<_>>::default();
    for &unit in db.units() {
        for (_, name) in procedures(db, unit).keys().filter(|key| key.0.is_none()) {
            defined.entry((unit.language(db), *name)).or_default().push(unit);
        }
    }
    defined
}

impl Site {
    /// Where it is in the source.
    pub fn span(&self, db: &dyn Db) -> Option<Span> {
        Some(find(db, self.unit, self.module, self.item)?.origins(db).span(self.range))
    }
}
