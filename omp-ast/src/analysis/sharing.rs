//! Data-sharing and data-mapping attributes (OpenMP 5.2, sections 5.1 and 5.8.1).

use omp_ir::{ClauseKind, DefaultSharing, DirectiveKind, ImplicitBehavior, Keyword, Language, Part, VariableCategory};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::mentions::{Collector, Mention, Mentions};
use super::references::declared_expressions;
use super::{Analysis, CanonicalLoop, Facts, Rule, Sharing, Variable};
use crate::types::{c, fortran};
use crate::{
    Access, Attributes, Construct, ConstructId, Home, Node, ProcedureId, Reduction, Symbol, SymbolId, Tree, Type,
    clause_operands,
};

type Attribute = (Sharing, Rule);

pub(super) fn determine(tree: &Tree, analysis: &mut Analysis) {
    if tree.constructs.is_empty() {
        return;
    }
    let mut collector = Collector::new(tree);
    for (id, construct) in tree.constructs.iter() {
        let counters = counters(tree, analysis, id);
        let leaf = Leaf { tree, id, construct, counters, listed: listed(tree, construct) };
        let mentions = leaf.mentions(&collector, &analysis.facts[id]);
        let exported = leaf.assign(&mentions, &collector, &mut analysis.facts[id]);
        collector.exported.insert(id, exported);
    }
    // What a task shares by default depends on the constructs around it, so this goes from the outside in.
    for (id, construct) in tree.constructs.iter().rev().filter(|(_, it)| is_task(it.kind)) {
        let mut variables = std::mem::take(&mut analysis.facts[id].variables);
        for variable in variables.iter_mut().filter(|variable| variable.rule == Rule::Implicit) {
            if analysis.is_shared_by_team(tree, construct.parent, construct.procedure, variable.symbol) {
                variable.sharing = Sharing::Shared;
            }
        }
        analysis.facts[id].variables = variables;
    }
}

fn is_task(kind: DirectiveKind) -> bool {
    matches!(kind, DirectiveKind::Task | DirectiveKind::Taskloop)
}

/// The iteration variables that the construct privatises.
fn counters(tree: &Tree, analysis: &Analysis, id: ConstructId) -> Vec<SymbolId> {
    let privatizes = tree[id].has_loops() && !tree[id].transforms_loops();
    analysis.affected_loops(id).into_iter().filter(|_| privatizes).map(|counted| counted.variable).collect()
}

/// The attributes that the construct's clauses give.
fn listed(tree: &Tree, construct: &Construct) -> FxHashMap<SymbolId, SmallVec<[Attribute; 2]>> {
    let mut listed = FxHashMap::<_, SmallVec<[Attribute; 2]>>::default();
    for (index, clause) in construct.clauses.iter().enumerate() {
        let Some(sharing) = sharing_of(clause.kind, construct.kind) else { continue };
        let allocators = clause.allocators().map(|it| &it.allocator);
        for symbol in clause.list().iter().chain(allocators).flat_map(|&item| tree.item_variables(item)) {
            let attributes = listed.entry(symbol).or_default();
            if attributes.iter().all(|attribute| attribute.0 != sharing) {
                attributes.push((sharing, Rule::Clause(index)));
            }
        }
    }
    listed
}

/// The attribute that a clause of `kind` gives its list items on `leaf`.
pub(super) fn sharing_of(kind: ClauseKind, leaf: DirectiveKind) -> Option<Sharing> {
    use ClauseKind::*;
    Some(match kind {
        Shared => Sharing::Shared,
        Private | UsesAllocators => Sharing::Private,
        Firstprivate | Detach => Sharing::Firstprivate,
        Lastprivate => Sharing::Lastprivate,
        Linear if leaf != DirectiveKind::DeclareSimd => Sharing::Linear,
        Induction => Sharing::Induction,
        Reduction | InReduction => Sharing::Reduction,
        Map | IsDevicePtr | HasDeviceAddr if leaf == DirectiveKind::Target => Sharing::Mapped,
        UseDevicePtr | UseDeviceAddr => Sharing::Mapped,
        _ => return None,
    })
}

struct Leaf<'t> {
    tree: &'t Tree,
    id: ConstructId,
    construct: &'t Construct,
    counters: Vec<SymbolId>,
    listed: FxHashMap<SymbolId, SmallVec<[Attribute; 2]>>,
}

impl Leaf<'_> {
    /// The variables that its clauses list and its code uses.
    fn mentions(&self, collector: &Collector<'_>, facts: &Facts) -> Mentions {
        let (tree, construct) = (self.tree, self.construct);
        let mut mentions = Mentions::default();
        for clause in &construct.clauses {
            let is_copied =
                matches!(clause.kind, ClauseKind::Copyin | ClauseKind::Copyprivate | ClauseKind::TaskReduction);
            if is_copied || sharing_of(clause.kind, construct.kind).is_some() {
                let items = clause.list().iter().chain(clause.allocators().map(|it| &it.allocator));
                let symbols = items.flat_map(|&item| tree.item_variables(item));
                symbols.filter(|&it| tree[it].is_variable()).for_each(|it| mentions.add(Mention::new(it, None)));
            }
        }
        for &counter in self.counters.iter().filter(|&&it| facts.nest.is_some() && tree[it].is_variable()) {
            mentions.add(Mention::new(counter, None));
        }
        construct.statements().for_each(|body| collector.collect(body.into(), true, &mut mentions));
        declared_expressions(construct).for_each(|it| collector.collect(it.into(), false, &mut mentions));
        // The bounds of a reduction's section are needed where the copies are made.
        let items = construct.reductions.iter().map(|it| it.item).filter(|&item| tree.symbol_of(item).is_none());
        items
            .filter(|_| construct.kind != DirectiveKind::Taskgroup)
            .for_each(|it| collector.collect(it.into(), false, &mut mentions));
        mentions
    }

    /// Gives each variable from outside its attributes, and returns what the code around the construct sees of it.
    fn assign(&self, mentions: &Mentions, collector: &Collector<'_>, facts: &mut Facts) -> Vec<Mention> {
        let (tree, construct) = (self.tree, self.construct);
        let mut exported = self.operand_mentions(collector, facts);
        for &mention in mentions.list.iter().filter(|mention| !construct.declares(&tree[mention.symbol])) {
            let Mention { symbol, token, .. } = mention;
            let attributes = self.attributes(mention);
            facts.index.insert(symbol, (facts.variables.len(), token));
            facts.variables.extend(attributes.iter().map(|&(sharing, rule)| Variable { symbol, sharing, rule }));
            let Some(&(sharing, rule)) = attributes.first() else { continue };
            let is_counter = rule == Rule::IterationVariable;
            let is_sequential = mention.is_sequential
                && !self.has_environment()
                && !self.counters.contains(&symbol)
                && matches!(sharing, Sharing::Inherited | Sharing::Private);
            if sharing != Sharing::Private || needs_original(&tree[symbol]) {
                let token = token.filter(|_| sharing != Sharing::Private && !is_counter);
                let is_written_back =
                    construct.joined && (is_counter || mention.is_written_back) && sharing != Sharing::Private;
                exported.add(Mention { symbol, token, is_sequential, is_written_back });
            }
        }
        exported.list
    }

    /// The variables in its directive, and in its loops' bounds, which are evaluated before it starts.
    fn operand_mentions(&self, collector: &Collector<'_>, facts: &Facts) -> Mentions {
        let construct = self.construct;
        let mut mentions = Mentions::default();
        if construct.kind.spec().category == omp_ir::Category::Declarative && construct.kind != DirectiveKind::Allocate
        {
            return mentions;
        }
        let conditions = construct.alternatives.iter().filter_map(|alternative| alternative.0);
        construct
            .arguments
            .iter()
            .copied()
            .chain(conditions)
            .for_each(|it| collector.collect(it.into(), true, &mut mentions));
        for clause in &construct.clauses {
            for (operand, access) in clause_operands(clause) {
                let is_item = access != Access::Read || clause.kind == ClauseKind::Firstprivate;
                match clause.kind {
                    ClauseKind::Private | ClauseKind::Allocate | ClauseKind::UsesAllocators if is_item => {}
                    // A compound directive's own expressions need no clause on its outer leaves.
                    _ => collector.collect(Node::Expr(operand, Access::Read), !construct.joined, &mut mentions),
                }
            }
        }
        let mut bounds = Mentions::default();
        let headers = facts.nest.iter().flat_map(|nest| &nest.loops).flat_map(CanonicalLoop::header);
        headers.for_each(|it| collector.collect(it.into(), false, &mut bounds));
        let counters: FxHashSet<_> = facts.nest.iter().flat_map(|nest| &nest.loops).map(|it| it.variable).collect();
        bounds.list.into_iter().filter(|it| !counters.contains(&it.symbol)).for_each(|it| mentions.add(it));
        mentions
    }

    fn has_environment(&self) -> bool {
        use DirectiveKind::*;
        matches!(self.construct.kind, Parallel | Teams | Task | Taskloop | Target)
    }

    fn attributes(&self, mention: Mention) -> SmallVec<[Attribute; 2]> {
        let is_threadprivate = self.tree[mention.symbol].has(Attributes::THREADPRIVATE | Attributes::THREAD_LOCAL);
        let mut attributes =
            self.listed.get(&mention.symbol).filter(|_| !is_threadprivate).cloned().unwrap_or_default();
        let is_target = self.construct.kind == DirectiveKind::Target;
        match attributes[..] {
            [] if is_threadprivate => attributes.push((Sharing::Threadprivate, Rule::Threadprivate)),
            [] => attributes.push(self.predetermined(mention).unwrap_or_else(|| self.implicit(mention.symbol))),
            [(Sharing::Reduction, _)] if is_target => attributes.push((Sharing::Mapped, Rule::Implicit)),
            _ => {}
        }
        attributes
    }

    fn predetermined(&self, mention: Mention) -> Option<Attribute> {
        use DirectiveKind::*;
        let (symbol, kind) = (&self.tree[mention.symbol], self.construct.kind);
        if self.counters.contains(&mention.symbol) {
            let is_innermost = self.tree.inner_leaf(self.id).is_none();
            let sharing = match kind {
                Simd if self.counters.len() == 1 => Sharing::Linear,
                Simd | Loop if is_innermost => Sharing::Lastprivate,
                _ if mention.is_written_back => Sharing::Lastprivate,
                _ => Sharing::Private,
            };
            return Some((sharing, Rule::IterationVariable));
        }
        if !self.has_environment() {
            return Some((Sharing::Inherited, Rule::Implicit));
        }
        let original = if kind == Target { Sharing::Mapped } else { Sharing::Shared };
        let is_assumed_size = self.tree.language == Language::Fortran && symbol.ty.is_incomplete();
        let on_device = Attributes::DECLARE_TARGET | Attributes::TARGET_LINK | Attributes::GROUPPRIVATE;
        Some(match () {
            () if mention.is_written_back => (original, Rule::IterationVariable),
            () if mention.is_sequential => (Sharing::Private, Rule::SequentialIndex),
            () if symbol.has(Attributes::CRAY_POINTEE) => (Sharing::Inherited, Rule::Predetermined),
            () if is_assumed_size || symbol.selector.is_some() && kind != Target => (original, Rule::Predetermined),
            () if kind == Target && symbol.has(on_device) => (original, Rule::DeclareTarget),
            () => return None,
        })
    }

    fn implicit(&self, symbol: SymbolId) -> Attribute {
        let symbol = &self.tree[symbol];
        let category = category(&symbol.ty);
        let usual = match self.construct.kind {
            DirectiveKind::Target if category == VariableCategory::Scalar && !symbol.has(Attributes::TARGET) => {
                Sharing::Firstprivate
            }
            DirectiveKind::Target => Sharing::Mapped,
            kind if is_task(kind) => Sharing::Firstprivate,
            _ => Sharing::Shared,
        };
        let governing = self.construct.clauses.iter().enumerate().find_map(|(index, clause)| {
            let sharing = match clause.kind {
                ClauseKind::Default => match clause.keyword()? {
                    DefaultSharing::Shared if usual != Sharing::Mapped => Sharing::Shared,
                    DefaultSharing::Private => Sharing::Private,
                    DefaultSharing::Firstprivate => Sharing::Firstprivate,
                    _ => usual,
                },
                ClauseKind::Defaultmap => match clause.keyword()? {
                    ImplicitBehavior::Default => return None,
                    ImplicitBehavior::None => usual,
                    ImplicitBehavior::Private => Sharing::Private,
                    ImplicitBehavior::Firstprivate => Sharing::Firstprivate,
                    _ => Sharing::Mapped,
                },
                _ => return None,
            };
            let governs =
                clause.keyword().is_none_or(|it: VariableCategory| it == category || it == VariableCategory::All);
            governs.then_some((sharing, Rule::Default(index)))
        });
        governing.unwrap_or((usual, Rule::Implicit))
    }
}

fn category(ty: &Type) -> VariableCategory {
    match () {
        () if ty.is_pointer() => VariableCategory::Pointer,
        () if ty.is_allocatable() => VariableCategory::Allocatable,
        () if ty.is_scalar() => VariableCategory::Scalar,
        () => VariableCategory::Aggregate,
    }
}

/// Whether a private copy takes its shape, length or allocation status from the original.
fn needs_original(symbol: &Symbol) -> bool {
    use fortran::{Base, Value};
    let is_constant = |value: Value| matches!(value, Value::Constant(_));
    match &symbol.ty {
        Type::C(ty) => {
            let mut layers = std::iter::successors(Some(ty.resolved()), |kind| match kind {
                c::Kind::Pointer(target) => Some(target.resolved()),
                c::Kind::Array(array) => Some(array.0.resolved()),
                _ => None,
            });
            layers.any(|kind| match kind {
                c::Kind::Array(array) => matches!(array.1, c::Extent::Variable(_)),
                _ => *kind == c::Kind::Unknown,
            })
        }
        Type::Fortran(ty) => {
            let is_plain = match &ty.base {
                Base::Numeric { .. } => true,
                Base::Character(parameters) => is_constant(parameters.1),
                _ => false,
            };
            let is_fixed = ty.bounds().iter().all(|bounds| is_constant(bounds.0) && is_constant(bounds.1));
            !is_plain || !is_fixed || symbol.ty.is_allocatable() || symbol.has(Attributes::OPTIONAL)
        }
        Type::Unknown => true,
    }
}

/// Whose storage a name refers to at some point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    /// A copy that this construct makes, with the attribute that asks for it.
    Copy(ConstructId, Variable),
    /// An automatic variable that is declared inside this construct.
    Local(ConstructId),
    /// The current thread's instance of a threadprivate variable.
    Thread,
    /// A variable from outside all the constructs, or a static one.
    Original,
}

impl Analysis {
    /// The source loops that `construct` affects, those under the loop transformations in its nest included.
    pub fn affected_loops(&self, construct: ConstructId) -> Vec<&CanonicalLoop> {
        let (mut loops, mut pending) = (Vec::new(), vec![construct]);
        while let Some(facts) = pending.pop().and_then(|construct| self.facts.get(construct)) {
            for nest in facts.nest.iter().chain(&facts.sequence) {
                loops.extend(&nest.loops);
                pending.extend(nest.generator);
            }
        }
        loops
    }

    /// Whose storage `symbol` names in the code of `construct`, or outside all constructs.
    pub fn owner(&self, tree: &Tree, construct: Option<ConstructId>, symbol: SymbolId) -> Owner {
        if tree[symbol].has(Attributes::THREADPRIVATE | Attributes::THREAD_LOCAL) {
            return Owner::Thread;
        }
        for id in construct.into_iter().flat_map(|it| tree.ancestors(it)) {
            match self.facts[id].variable(symbol) {
                Some(variable) if variable.sharing.is_private() => return Owner::Copy(id, variable),
                None if tree[id].declares(&tree[symbol]) && !tree[symbol].has(Attributes::STATIC) => {
                    return Owner::Local(id);
                }
                _ => {}
            }
        }
        Owner::Original
    }

    /// Whether `reduction`, of the worksharing `construct`, has an original in each thread. OpenMP 6.0 then gives each
    /// original its own value combined with the copies of the whole team.
    pub fn has_private_original(&self, tree: &Tree, construct: ConstructId, reduction: &Reduction) -> bool {
        let (construct, symbol) = (&tree[construct], &tree[reduction.symbol]);
        let mut stated =
            construct.clauses.get(reduction.clause).into_iter().flat_map(|it| it.groups(Keyword::Original));
        let is_stated = stated.any(|parts| parts.contains(&Part::Keyword(Keyword::Private)));
        let by_reference =
            symbol.ty.is_pointer() || tree.language == Language::Fortran && symbol.has(Attributes::PARAMETER);
        let is_shared = self.is_shared_by_team(tree, construct.parent, construct.procedure, reduction.symbol);
        construct.kind.is_worksharing() && (is_stated || !is_shared && !by_reference)
    }

    /// Whether all threads of the team that runs the code of `construct` share `symbol`. Without a `parallel`
    /// around that code, each thread that calls `procedure` has its own locals.
    pub fn is_shared_by_team(
        &self,
        tree: &Tree,
        construct: Option<ConstructId>,
        procedure: ProcedureId,
        symbol: SymbolId,
    ) -> bool {
        let mut around = construct.into_iter().flat_map(|it| tree.ancestors(it));
        let team = around.find(|&it| matches!(tree[it].kind, DirectiveKind::Parallel | DirectiveKind::Teams));
        match (self.owner(tree, construct, symbol), team) {
            (Owner::Thread, _) => false,
            (Owner::Copy(owner, _) | Owner::Local(owner), _) => team.is_some_and(|team| owner > team),
            (Owner::Original, Some(_)) => true,
            (Owner::Original, None) => match tree[symbol].home {
                Home::Item { scope, .. } => {
                    tree[symbol].has(Attributes::STATIC) || tree[scope].procedure != Some(procedure)
                }
                _ => true,
            },
        }
    }
}

impl Construct {
    /// Whether `symbol` is declared in its code.
    pub fn declares(&self, symbol: &Symbol) -> bool {
        symbol.is_declared_in(omp_ir::TokenRange::new(self.directive.end, self.range.end))
    }
}

impl Sharing {
    /// Whether the construct makes its own copies of the variable.
    pub fn is_private(self) -> bool {
        !matches!(self, Self::Shared | Self::Inherited | Self::Threadprivate | Self::Mapped)
    }
}
