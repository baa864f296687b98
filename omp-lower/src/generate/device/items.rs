//! From list items to the steps of a plan: iterators, mappers, members and allocatable components.

use omp_ast::{ConstructId, ExprId, ExprKind, SymbolId, SymbolKind, Type, TypeClass};
use omp_ir::{Clause, ClauseKind, DirectiveKind, Keyword, MapType, Name};
use rustc_hash::FxHashSet;
use smol_str::{SmolStr, format_smolstr};

use super::Generator;
use super::designator::Located;
use crate::code::{Expr, Scalar};
use crate::device::{Action, Control, MapKind, MapPlan, Piece, Step};

/// How many records may nest in a mapped variable, and how many parts one list item may have.
const DEEPEST: usize = 32;
const MOST_PARTS: usize = 20_000;

const BOTH_WAYS: MapKind = MapKind::TO.union(MapKind::FROM);

/// Builds the steps for the list items of one directive.
pub(super) struct Planner<'g, 'a> {
    generator: &'g mut Generator<'a>,
    construct: ConstructId,
    /// The records being taken apart, outermost first.
    records: Vec<Type>,
    parts: usize,
    /// Why the current list item cannot be mapped.
    fault: Option<&'static str>,
}

/// How something is mapped.
#[derive(Clone)]
struct Mapping {
    kind: MapKind,
    name: SmolStr,
    mapper: Mapper,
}

#[derive(Clone, Copy)]
enum Mapper {
    /// The one of this name, or the default one.
    Named(Option<Name>),
    /// None, for the variable of the mapper being applied.
    Applied,
}

/// What a mapper is applied to.
struct Subject<'s> {
    variable: SymbolId,
    base: &'s Expr,
    mapping: &'s Mapping,
}

impl<'a> Generator<'a> {
    /// The plan for the `map`, `to` and `from` clauses of `construct`.
    pub(super) fn listed_plan(&mut self, construct: ConstructId) -> MapPlan {
        if !self.device.has_own_memory() {
            return MapPlan::default();
        }
        let it = &self.tree[construct];
        let reduced =
            Clause::new(ClauseKind::Map).with_keyword(Keyword::Always).with_list(it.items(ClauseKind::InReduction));
        let steps = self.planner(construct).clauses(&[&it.clauses[..], &[reduced]].concat(), None);
        let steps = nest([Control::After(self.declare_listed_variables(construct))], steps);
        MapPlan { steps, arguments: Vec::new() }
    }

    pub(super) fn planner(&mut self, construct: ConstructId) -> Planner<'_, 'a> {
        Planner { generator: self, construct, records: Vec::new(), parts: 0, fault: None }
    }
}

impl Planner<'_, '_> {
    /// The steps for a variable that no clause lists. Unless `is_deep`, they leave out its mapper and components.
    pub(super) fn variable(&mut self, symbol: SymbolId, kind: MapKind, is_deep: bool) -> Vec<Step> {
        let tree = self.generator.tree;
        let (at, name) = (self.generator.locate_variable(symbol, None), tree[symbol].name.to_string().into());
        let mapping = Mapping { kind, name, mapper: Mapper::Named(None) };
        let steps = if is_deep { self.storage(at, &mapping) } else { self.whole(at, &mapping) };
        self.finish_item(tree[self.construct].directive, &mapping.name);
        steps
    }

    fn clauses(&mut self, clauses: &[Clause<ExprId>], subject: Option<&Subject>) -> Vec<Step> {
        let tree = self.generator.tree;
        let clauses =
            clauses.iter().filter(|it| matches!(it.kind, ClauseKind::Map | ClauseKind::To | ClauseKind::From));
        let items = clauses.clone().flat_map(|clause| clause.list());
        let members = items.filter(|&&item| tree.names_member(item));
        let with_members: FxHashSet<_> = members.filter_map(|&item| tree.base_variable(item)).collect();
        let mut steps = Vec::new();
        for clause in clauses {
            let mut ranges = Vec::new();
            let loops = self.generator.iterators(&mut ranges, clause).controls();
            let mut listed = Vec::new();
            for &item in clause.list() {
                let has_siblings = tree.base_variable(item).is_some_and(|it| with_members.contains(&it));
                listed.extend(self.item(clause, item, &loops, has_siblings, subject));
            }
            steps.push(Step::Nested(Control::After(ranges), listed));
        }
        steps
    }

    fn item(
        &mut self,
        clause: &Clause<ExprId>,
        item: ExprId,
        loops: &[Control],
        has_siblings: bool,
        subject: Option<&Subject>,
    ) -> Vec<Step> {
        let tree = self.generator.tree;
        let kind = self.kind(clause, subject);
        // A named constant has no storage, and a procedure is at the same address on every device.
        let is_constant = tree.base_variable(item).is_some_and(|it| tree[it].kind == SymbolKind::Constant);
        let is_idle = self.directive() == DirectiveKind::TargetUpdate && !kind.intersects(BOTH_WAYS);
        if is_constant || is_idle || tree[item].ty.class() == TypeClass::Function {
            return Vec::new();
        }
        if tree.symbol_of(item).is_some_and(|symbol| tree[symbol].kind == SymbolKind::CommonBlock) {
            return tree.item_variables(item).iter().flat_map(|&member| self.variable(member, kind, true)).collect();
        }
        let text = tree.text(tree[item].range);
        let name = subject.map_or_else(|| text.as_str().into(), |it| format_smolstr!("{text} of {}", it.mapping.name));
        let subject = subject.filter(|it| tree.base_variable(item) == Some(it.variable));
        let is_subject = subject.is_some() && tree.symbol_of(item).is_some();
        let mapping =
            Mapping { kind, name, mapper: if is_subject { Mapper::Applied } else { Mapper::Named(clause.mapper()) } };

        let mut at = self.generator.locate(item, subject.map(|it| it.base));
        let mut iterators = clause.iterators().filter_map(|it| tree.symbol_of(it.declaration.variable));
        let must_differ = clause.kind == ClauseKind::Map && iterators.any(|iterator| tree.mentions(item, iterator));
        let mut steps = Vec::new();
        if must_differ && !at.controls.iter().any(|control| matches!(control, Control::Count(..))) {
            steps.push(Step::Action(Action::Instance(
                at.links.last().map_or(&at.base, |it| &it.pointer.holder).clone(),
            )));
        }
        steps.extend(self.base_pointers(&at, &mapping.name, has_siblings));
        let controls = std::mem::take(&mut at.controls);
        // A descriptor reaches the device with the region that names it, or inside its structure.
        if !(clause.has(Keyword::RefPtr) && at.ty.has_descriptor()) {
            steps.extend(self.storage(at, &mapping));
        }
        steps = nest(loops.iter().cloned().chain(controls), steps);
        if must_differ {
            let first = self.generator.code.local("instances", Scalar::Long);
            steps.insert(0, Step::Action(Action::Instances(first)));
            steps.push(Step::Action(Action::EndInstances(first, mapping.name.clone())));
        }
        if self.records.is_empty() {
            self.finish_item(tree[item].range, &mapping.name);
        }
        steps
    }

    fn finish_item(&mut self, range: omp_ir::TokenRange, name: &str) {
        self.parts = 0;
        if let Some(fault) = self.fault.take() {
            self.generator.refuse(range, format!("`{name}` cannot be mapped: {fault}"));
        }
    }

    fn directive(&self) -> DirectiveKind {
        self.generator.tree[self.construct].kind
    }

    /// The map type and modifiers of a clause; in a mapper, as they decay (OpenMP 5.2, 5.8.8).
    fn kind(&self, clause: &Clause<ExprId>, subject: Option<&Subject>) -> MapKind {
        let mut kind = match (clause.kind, clause.keyword()) {
            (ClauseKind::To, _) | (_, Some(MapType::To)) => MapKind::TO,
            (ClauseKind::From, _) | (_, Some(MapType::From)) => MapKind::FROM,
            (_, None | Some(MapType::Tofrom)) => BOTH_WAYS,
            _ if clause.has(Keyword::From) => MapKind::FROM,
            _ => MapKind::empty(),
        };
        kind.set(MapKind::ALWAYS, clause.has(Keyword::Always));
        kind.set(MapKind::PRESENT, clause.has(Keyword::Present));
        kind.set(MapKind::DELETE, clause.has(Keyword::Delete));
        kind.set(MapKind::SELF, clause.has(Keyword::SelfMap));
        subject.map_or(kind, |it| (kind & it.mapping.kind) | (kind | it.mapping.kind).difference(BOTH_WAYS))
    }

    /// Attaches an item's base pointer. The pointers that a region follows to reach it get storage if they have
    /// none, and so does a member whose siblings are listed, since it could not be added to them later.
    fn base_pointers(&self, at: &Located, name: &SmolStr, has_siblings: bool) -> Vec<Step> {
        let followed = match self.directive() {
            DirectiveKind::TargetUpdate => 0,
            DirectiveKind::Target => at.links.len(),
            _ => at.links.len().min(1),
        };
        let mut actions = Vec::new();
        for link in &at.links[at.links.len() - followed..] {
            if let Some(base) = link.base.clone().filter(|_| has_siblings || self.directive() == DirectiveKind::Target)
            {
                let (address, size) = (link.pointer.holder.clone(), link.pointer.size.clone());
                let kind = link.kind | MapKind::SIBLING | MapKind::IMPLICIT;
                actions.push(Action::Map(Piece { address, size, base, kind, name: name.clone() }));
            }
            actions.push(Action::Attach(link.pointer.clone()));
        }
        actions.into_iter().map(Step::Action).collect()
    }

    /// The steps for storage, with whatever its mapper or its members bring along.
    fn storage(&mut self, mut at: Located, mapping: &Mapping) -> Vec<Step> {
        let (tree, ty) = (self.generator.tree, at.ty.element());
        let mapper = match mapping.mapper {
            Mapper::Named(name) => tree.mapper(name, &ty, tree[self.construct].place),
            Mapper::Applied => None,
        };
        let is_unbounded = at.ty.is_incomplete() && at.length.is_none();
        if is_unbounded || (mapper.is_none() && !self.has_deep_members(&ty, 0)) {
            return self.whole(at, mapping);
        }
        self.parts += 1;
        let is_recursive = matches!(mapping.mapper, Mapper::Named(_))
            && self.records.iter().filter(|outer| outer.has_same_elements(&ty)).count() > 2;
        if is_recursive || self.records.len() > DEEPEST || self.parts > MOST_PARTS {
            let fault = if is_recursive { "its type or mapper is recursive" } else { "its type has too many parts" };
            self.fault.get_or_insert(fault);
        }
        if self.fault.is_some() {
            return Vec::new();
        }

        let mut steps = Vec::new();
        if mapper.is_none() {
            steps = self.whole(at.clone(), mapping);
            let allocates = !matches!(self.directive(), DirectiveKind::TargetUpdate | DirectiveKind::TargetExitData);
            if allocates && !mapping.kind.contains(MapKind::TO) && ty.members().any(|it| it.1.is_allocatable()) {
                // A fresh copy must know which of its components are allocated.
                let kind = MapKind::TO | (mapping.kind & (MapKind::IMPLICIT | MapKind::SELF));
                steps.extend(self.whole(at.clone(), &Mapping { kind, ..mapping.clone() }));
            }
        }
        self.generator.spell_out_section(&mut at);
        let element = self.generator.code.alias("record", ty.clone());
        at.controls.push(Control::Elements(element, at.place));
        self.records.push(ty.clone());
        let inner = match mapper {
            Some(mapper) => {
                at.controls.push(Control::Mapper(mapper.variable, element));
                self.clauses(&mapper.clauses, Some(&Subject { variable: mapper.variable, base: &at.base, mapping }))
            }
            None => self.members(&element.into(), &ty, &at.base, mapping),
        };
        self.records.pop();
        steps.extend(nest(at.controls, inner));
        steps
    }

    /// The steps for the members of one record that are allocatable or have a mapper.
    fn members(&mut self, record: &Expr, record_type: &Type, base: &Expr, mapping: &Mapping) -> Vec<Step> {
        let mut steps = Vec::new();
        for (member, ty) in record_type.members() {
            let Some(member) = member else {
                steps.extend(self.members(record, &ty, base, mapping));
                continue;
            };
            let is_hidden = record_type.owner_of(member).is_some_and(|owner| Some(owner) != self.generator.module);
            if is_hidden || !self.is_deep(&ty, 0) {
                continue;
            }
            let (place, (controls, links)) = (Expr::Member(Box::new(record.clone()), member), Default::default());
            let mut at = Located {
                controls,
                place,
                ty,
                length: None,
                base: base.clone(),
                is_part: true,
                is_pointee: false,
                links,
            };
            let name = format_smolstr!("{member} of {}", mapping.name);
            let mut inner = Vec::new();
            if at.ty.is_allocatable() {
                at.follow_component(record.clone(), at.ty.rank());
                inner.extend(at.links.pop().map(|link| Step::Action(Action::Attach(link.pointer))));
            }
            let controls = std::mem::take(&mut at.controls);
            inner.extend(self.storage(at, &Mapping { kind: mapping.kind, name, mapper: Mapper::Named(None) }));
            steps.extend(nest(controls, inner));
        }
        steps
    }

    /// Whether mapping a member of this type takes more than the bytes of its record.
    fn is_deep(&mut self, ty: &Type, depth: usize) -> bool {
        let tree = self.generator.tree;
        let has_mapper = || tree.mapper(None, ty, tree[self.construct].place).is_some();
        let is_record = ty.class() == TypeClass::Record && !ty.is_pointer();
        ty.is_allocatable() || (is_record && (has_mapper() || self.has_deep_members(&ty.element(), depth + 1)))
    }

    fn has_deep_members(&mut self, ty: &Type, depth: usize) -> bool {
        if matches!(ty, Type::C(_)) && self.generator.tree.mappers.is_empty() {
            return false;
        }
        self.parts += 1;
        depth > DEEPEST || self.parts > MOST_PARTS || ty.members().any(|member| self.is_deep(&member.1, depth))
    }

    /// The pieces of the storage itself.
    fn whole(&mut self, at: Located, mapping: &Mapping) -> Vec<Step> {
        let mut kind = mapping.kind | at.base_kind();
        kind.set(MapKind::SIBLING, at.is_part || self.directive() == DirectiveKind::Target);
        if at.ty.is_const() && at.links.is_empty() {
            kind.remove(MapKind::FROM);
            if self.directive() == DirectiveKind::TargetUpdate && !kind.contains(MapKind::TO) {
                return Vec::new();
            }
        }
        let piece = |place: Expr, size: Expr, kind| {
            let (address, base, name) = (place.address(), at.base.clone(), mapping.name.clone());
            vec![Step::Action(Action::Map(Piece { address, size, base, kind, name }))]
        };
        let size = match at.length {
            Some(length) => length * at.place.clone().size(),
            None if at.ty.is_incomplete() => 0.into(),
            None => at.place.clone().size(),
        };
        let mut steps = piece(at.place.clone(), size, kind);
        let is_contiguous = self.contiguity(&at.place, &at.ty);
        if is_contiguous != Expr::Bool(true) {
            let element = self.generator.code.alias("element", at.ty.element());
            let scattered = piece(element.into(), Expr::from(element).size(), kind | MapKind::SIBLING);
            steps = nest([Control::If(is_contiguous.clone())], steps);
            steps.extend(nest([Control::If(!is_contiguous), Control::Elements(element, at.place)], scattered));
        }
        nest(at.controls, steps)
    }

    /// Whether the elements of a place are known to lie side by side.
    fn contiguity(&self, place: &Expr, ty: &Type) -> Expr {
        let tree = self.generator.tree;
        let variable = match *place {
            Expr::Symbol(symbol) => Some(symbol),
            Expr::Source(source) => tree.symbol_of(source),
            _ => None,
        };
        let is_whole = |source: ExprId| match tree[source].kind {
            ExprKind::Member { base, .. } => tree[base].ty.rank() == 0,
            _ => tree.symbol_of(source).is_some_and(|symbol| tree[symbol].selector.is_none()),
        };
        // gfortran 12 takes every associate name for contiguous, so only its selector can tell.
        if let Some(selector) = variable.and_then(|symbol| tree[symbol].selector) {
            return (!tree[selector].ty.may_have_gaps(is_whole(selector))).into();
        }
        let is_whole = if let Expr::Source(source) = *place { is_whole(source) } else { true };
        if ty.may_have_gaps(is_whole) { Expr::Contiguous(Box::new(place.clone())) } else { true.into() }
    }
}

/// `steps` inside `controls`, the first outermost.
pub(super) fn nest(
    controls: impl IntoIterator<Item = Control, IntoIter: DoubleEndedIterator>,
    steps: Vec<Step>,
) -> Vec<Step> {
    controls.into_iter().rfold(steps, |steps, control| vec![Step::Nested(control, steps)])
}
