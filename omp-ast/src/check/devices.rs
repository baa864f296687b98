//! Mistakes in mapping, which go unseen when the host runs a `target` region itself.

use omp_ir::DirectiveKind::*;
use omp_ir::{Clause, ClauseKind, Keyword, Language, MapType, TokenKind};
use rustc_hash::FxHashMap;

use super::Context;
use super::built_in::{Finding, own};
use super::codes::{LOST_DEVICE_WRITE, UNMAPPED_POINTER};
use super::flow::{Flow, WINDOW};
use super::privates::is_deliberate;
use crate::dependence::footprint::{Role, Step, Storage, Use};
use crate::{
    Access, Attributes, ConstructId, Db, ExprId, ExprKind, Item, ItemDiagnostic, Rule, Sharing, StmtKind, SymbolId,
    Tree, TypeClass, UnaryOp, Unit, Variable,
};

pub(super) fn check(context: &Context<'_>, flow: &Flow<'_>, found: &mut Vec<Finding>) {
    let tree = context.tree;
    let mut targets = tree.constructs.iter().filter(|(id, it)| it.kind == Target && context.is_sound(*id)).peekable();
    if targets.peek().is_none() {
        return;
    }
    let mut listings = FxHashMap::<_, Vec<_>>::default();
    for (id, construct) in tree.constructs.iter() {
        for clause in construct
            .clauses
            .iter()
            .filter(|it| construct.kind.accepts(ClauseKind::Device) && it.kind != ClauseKind::Depend)
        {
            clause
                .list()
                .iter()
                .flat_map(|&it| tree.item_variables(it))
                .for_each(|it| listings.entry(it).or_default().push((id, clause)));
        }
    }
    let is_unified =
        [ClauseKind::UnifiedSharedMemory, ClauseKind::SelfMaps].into_iter().any(|it| tree.requirement(it).is_some());
    let allocated = allocated_pointers(tree);
    let keeps_data = tree.constructs.values().any(|it| matches!(it.kind, TargetData | TargetEnterData));
    for (target, _) in targets {
        for &variable in &context.analysis().facts[target].variables {
            let listings = listings.get(&variable.symbol).map_or(&[][..], Vec::as_slice);
            let used = Used { context, tree, flow, target, variable, listings };
            let diagnostic = match (variable.sharing, variable.rule) {
                (Sharing::Firstprivate, Rule::Implicit) => used.lost_scalar(),
                _ if is_unified || tree[variable.symbol].has(Attributes::DECLARE_TARGET) => None,
                (Sharing::Mapped, Rule::Implicit) if listings.is_empty() && !keeps_data => {
                    used.unmapped(allocated.get(&variable.symbol).copied())
                }
                (Sharing::Mapped, _) if listings.len() <= WINDOW => used.never_copied_back(),
                _ => None,
            };
            found.extend(diagnostic.map(own));
        }
    }
}

/// A variable of one `target` construct.
struct Used<'a> {
    context: &'a Context<'a>,
    tree: &'a Tree,
    flow: &'a Flow<'a>,
    target: ConstructId,
    variable: Variable,
    /// The clauses of device constructs that list it.
    listings: &'a [(ConstructId, &'a Clause<ExprId>)],
}

impl Used<'_> {
    fn original(&self) -> Storage {
        Storage::of(self.tree, self.context.analysis(), self.tree[self.target].parent, self.variable.symbol)
    }

    fn is_on_device(&self, access: &Use) -> bool {
        access.context.construct.is_some_and(|it| self.tree.ancestors(it).any(|it| self.tree[it].kind == Target))
    }

    /// The next thing that the host does with what `write` set, if that is to read it.
    fn host_read(&self, write: &Use) -> Option<&Use> {
        let later = self.flow.uses_of(self.original(), self.flow.around(self.tree, self.target)[1].clone());
        let mut later = later.take(WINDOW).filter(|it| is_deliberate(it) && !self.is_on_device(it));
        let next =
            later.find(|it| it.location.is_indirect() == write.location.is_indirect() || it.access.may_write())?;
        matches!(next.access, Access::Read | Access::Update).then_some(next)
    }

    fn lost(&self, write: &Use, read: &Use) -> ItemDiagnostic {
        let message = format!(
            "`{}` is written on the device, and the value never comes back",
            self.tree[self.variable.symbol].name
        );
        ItemDiagnostic::new(&LOST_DEVICE_WRITE, write.range, message)
            .with_label(read.range, "the host reads its own, old value here")
    }

    fn lost_scalar(&self) -> Option<ItemDiagnostic> {
        let copy = Storage::Automatic(self.variable.symbol, Some(self.target));
        let write =
            self.flow.uses_of(copy, self.flow.orders(self.target)).find(|it| it.writes() && it.role != Role::Index)?;
        let diagnostic = self.lost(write, self.host_read(write)?);
        let help = format!("add `map(tofrom: {})`", self.tree[self.variable.symbol].name);
        Some(
            diagnostic
                .with_label(self.tree[self.target].directive, "a scalar that no clause lists is `firstprivate`")
                .with_help(help),
        )
    }

    fn never_copied_back(&self) -> Option<ItemDiagnostic> {
        let (tree, target) = (self.tree, &self.tree[self.target]);
        let is_one_way = |clause: &Clause<ExprId>| {
            clause.kind == ClauseKind::Map && !matches!(clause.keyword(), None | Some(MapType::From | MapType::Tofrom))
        };
        let holds = |id: ConstructId| {
            tree[id].range.contains_range(target.range)
                || tree[id].kind == TargetEnterData && tree[id].range.end <= target.range.start
        };
        let &(holder, clause) = self
            .listings
            .iter()
            .filter(|it| holds(it.0))
            .min_by_key(|it| tree[it.0].range.start)
            .filter(|it| is_one_way(it.1))?;
        // While the holder keeps it on the device, a construct inside copies nothing unless it is told to.
        let is_inert = |&(id, other): &(ConstructId, &Clause<ExprId>)| {
            let is_nested = id != holder
                && tree[holder].range.contains_range(tree[id].range)
                && matches!(tree[id].kind, Target | TargetData);
            is_one_way(other)
                || other.kind == ClauseKind::To
                || other.kind == ClauseKind::Map && is_nested && !other.has(Keyword::Always)
        };
        let is_plain = tree[self.variable.symbol].ty.class() != TypeClass::Record && clause.mapper().is_none();
        let write =
            self.flow.uses_of(self.original(), self.flow.orders(self.target)).find(|it| it.writes() && it.is_exact)?;
        let read = self.host_read(write).filter(|_| is_plain && self.listings.iter().all(is_inert))?;
        let is_member = write.location.path.iter().any(|step| matches!(step, Step::Member(_)));
        if is_member || self.calls_program(self.flow.orders(self.target).end..read.order) {
            return None;
        }
        let diagnostic = self.lost(write, read).with_label(clause.range, "this copies nothing back");
        Some(diagnostic.with_help("map it with `tofrom` or `from`, or fetch it with `target update from`"))
    }

    /// Whether a procedure of the program's own, which may move data, is called among `orders`.
    fn calls_program(&self, orders: std::ops::Range<u32>) -> bool {
        self.flow.footprint.calls_in(orders).iter().any(|call| {
            call.callee.is_none_or(|it| {
                !self.tree[it].has(Attributes::SYSTEM) || self.tree[it].name.as_bytes().starts_with(b"omp_target")
            })
        })
    }

    /// Whether a procedure of the program's own, which may map it, is given the pointer among `orders`.
    fn is_passed(&self, orders: std::ops::Range<u32>) -> bool {
        let calls = self.flow.footprint.calls_in(orders).iter();
        let mut calls = calls.filter(|call| {
            call.callee.is_none_or(|it| {
                !self.tree[it].has(Attributes::SYSTEM) || self.tree[it].name.as_bytes().starts_with(b"omp_")
            })
        });
        calls.any(|call| {
            call.arguments
                .iter()
                .filter_map(|it| it.location.as_ref())
                .any(|it| it.symbol == Some(self.variable.symbol))
        })
    }

    fn unmapped(&self, is_allocated: Option<bool>) -> Option<ItemDiagnostic> {
        let (tree, symbol) = (self.tree, &self.tree[self.variable.symbol]);
        let mut uses = self.flow.uses_of(self.original(), self.flow.orders(self.target));
        let access = uses
            .find(|it| it.location.is_indirect() && it.access != Access::Address)
            .filter(|_| tree.language == Language::C)?;
        let before = self.flow.around(tree, self.target)[0].clone();

        let is_host_memory = match is_allocated {
            Some(is_allocated) => {
                is_allocated && !symbol.has(Attributes::STATIC | Attributes::PARAMETER) && !self.is_passed(before)
            }
            None => {
                symbol.has(Attributes::PARAMETER)
                    && *maps_nothing_lasting(self.context.db, self.context.item.unit(self.context.db))
            }
        };
        let is_repointed = self.flow.footprint.is_set_in(self.variable.symbol, tree[self.target].range);
        let message = format!("`{}` points to host memory that is not mapped to the device", symbol.name);
        let diagnostic = ItemDiagnostic::new(&UNMAPPED_POINTER, access.range, message)
            .with_label(tree[self.target].directive, "only the pointer's value goes to the device")
            .with_help(format!("map what it points to: `map({}[0:length])`", symbol.name));
        (symbol.ty.is_pointer() && is_host_memory && !is_repointed).then_some(diagnostic)
    }
}

/// For each pointer that is given a value, whether all of them come from the C library's allocator.
fn allocated_pointers(tree: &Tree) -> FxHashMap<SymbolId, bool> {
    let assigned = tree.expressions.values().filter_map(|expression| match expression.kind {
        ExprKind::Assign { target, value, .. } => Some((tree.symbol_of(target)?, value)),
        ExprKind::Unary(UnaryOp::AddressOf, operand) => Some((tree.symbol_of(operand)?, operand)),
        _ => None,
    });
    let entities = tree.statements.values().flat_map(|statement| match &statement.kind {
        StmtKind::Declaration(declaration) => &declaration.entities[..],
        _ => &[],
    });
    let mut allocated = FxHashMap::default();
    for (symbol, mut value) in assigned.chain(entities.filter_map(|it| Some((it.symbol, it.initializer?)))) {
        while let ExprKind::Cast(inner, _) | ExprKind::Paren(inner) = tree[value].kind {
            value = inner;
        }
        let callee = if let ExprKind::Call { callee, .. } = tree[value].kind { tree.word_of(callee) } else { None };
        *allocated.entry(symbol).or_insert(true) &=
            callee.is_some_and(|it| matches!(it.as_bytes(), b"malloc" | b"calloc" | b"aligned_alloc"));
    }
    allocated
}

/// Whether the unit is a whole program in which nothing stays on a device between `target` regions.
#[salsa::tracked]
fn maps_nothing_lasting(db: &dyn Db, unit: Unit) -> bool {
    let items = &db.host(unit.language(db)).items(db, unit).items;
    items.iter().any(|item| item.name(db) == "main") && !items.iter().any(|&item| *keeps_data(db, item))
}

/// Whether `item` may leave something on a device.
#[salsa::tracked]
fn keeps_data<'db>(db: &'db dyn Db, item: Item<'db>) -> bool {
    let mut names =
        item.tokens(db).iter().filter(|token| token.kind == TokenKind::Identifier).map(|token| token.text.as_bytes());
    let moves_data = |it: &crate::Construct| matches!(it.kind, TargetData | TargetEnterData | DeclareTarget);
    crate::has_directive(db, item) && crate::tree(db, item).constructs.values().any(moves_data)
        || names.any(|name| {
            name.starts_with(b"omp_target_")
                || name == b"omp_alloc"
                || name.starts_with(b"cuda")
                || name.starts_with(b"hip")
        })
}
