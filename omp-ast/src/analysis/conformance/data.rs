//! Data-sharing attributes that contradict each other, or are missing.

use omp_ir::ClauseKind::*;
use omp_ir::{
    Clause, ClauseKind, DefaultSharing, DirectiveKind, ImplicitBehavior, Keyword, Language, TokenRange, Version,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Checker;
use crate::bridge::privatizes;
use crate::codes::{CONFLICTING_SHARING, MISSING_SHARING, OUTER_SHARING, THREADPRIVATE_USE};
use crate::{Attributes, ConstructId, ExprId, Home, ItemDiagnostic, Owner, Rule, Sharing, SymbolId, Variable};

impl Checker<'_> {
    pub(super) fn data(&mut self, id: ConstructId) {
        let (tree, construct) = (self.tree, &self.tree[id]);
        if construct.body.is_none() {
            return;
        }
        if !construct.joined {
            self.conflicts(id);
        }
        let counters: SmallVec<[_; 4]> = self.analysis.affected_loops(id).iter().map(|it| it.variable).collect();
        for clause in &construct.clauses[..construct.written] {
            for &item in clause
                .list()
                .iter()
                .filter(|_| privatizes(clause.kind) || matches!(clause.kind, Allocate | Copyprivate))
            {
                for symbol in tree.item_variables(item).into_iter().filter(|&it| tree[it].is_variable()) {
                    self.against_loop(id, clause, (item, symbol), counters.contains(&symbol));
                    self.against_outer(id, clause, (item, symbol));
                }
            }
        }
        for &variable in &self.analysis.facts[id].variables {
            self.unlisted(id, variable);
            self.threadprivate(id, variable, counters.contains(&variable.symbol));
        }
    }

    /// A variable may be in one data-sharing clause of a directive, or in `firstprivate` and `lastprivate`.
    fn conflicts(&mut self, id: ConstructId) {
        let tree = self.tree;
        let mut seen = FxHashMap::<SymbolId, SmallVec<[(&Clause<ExprId>, ExprId, ConstructId); 1]>>::default();
        let is_target = |leaf: ConstructId| tree[leaf].kind == DirectiveKind::Target;
        let is_mapping = |kind| matches!(kind, Map | IsDevicePtr | HasDeviceAddr);
        for leaf in tree.leaves(id) {
            let clauses = tree[leaf].clauses[..tree[leaf].written].iter();
            for clause in
                clauses.filter(|it| privatizes(it.kind) || it.kind == Shared || is_mapping(it.kind) && is_target(leaf))
            {
                let items =
                    clause.list().iter().filter(|&&it| !is_mapping(clause.kind) || tree.symbol_of(it).is_some());
                for (item, symbol) in
                    items.flat_map(|&item| tree.item_variables(item).into_iter().map(move |it| (item, it)))
                {
                    let earlier = seen.entry(symbol).or_default();
                    let conflict =
                        earlier.iter().find(|&&(other, other_item, other_leaf)| match (other.kind, clause.kind) {
                            _ if other_item == item => false,
                            (Firstprivate, Lastprivate) | (Lastprivate, Firstprivate) | (Map, Map) => false,
                            (InReduction, Map) | (Map, InReduction) => false,
                            (a, b) if is_mapping(a) || is_mapping(b) => other_leaf == leaf,
                            _ => other_leaf == leaf || other.directive_name().or(clause.directive_name()).is_none(),
                        });
                    match conflict {
                        Some(&(other, other_item, _)) => {
                            self.conflict(symbol, [(other.kind, other_item), (clause.kind, item)])
                        }
                        None if earlier.len() < tree[id].name.len() * 2 => earlier.push((clause, item, leaf)),
                        None => {}
                    }
                }
            }
        }
    }

    fn conflict(&mut self, symbol: SymbolId, mut listings: [(ClauseKind, ExprId); 2]) {
        let (tree, name) = (self.tree, self.tree[symbol].name);
        listings.sort_by_key(|listing| tree[listing.1].range);
        let [(first, first_item), (second, second_item)] = listings;
        let message = match first == second {
            true => format!("`{name}` is listed twice as `{first}`"),
            false => format!("`{name}` cannot be both `{first}` and `{second}`"),
        };
        self.report_with(
            &CONFLICTING_SHARING,
            (tree[second_item].range, message),
            (tree[first_item].range, "first listed here"),
        );
    }

    fn against_loop(
        &mut self,
        id: ConstructId,
        clause: &Clause<ExprId>,
        (item, symbol): (ExprId, SymbolId),
        is_counter: bool,
    ) {
        let (tree, construct) = (self.tree, &self.tree[id]);
        let name = tree[symbol].name;
        let message = match clause.kind {
            Private | Lastprivate | Allocate | Copyprivate if is_counter => return,
            Linear if is_counter && construct.kind == DirectiveKind::Simd => return,
            kind if is_counter && construct.has_loops() => {
                format!("the iteration variable `{name}` cannot be `{kind}`")
            }
            Lastprivate if construct.kind == DirectiveKind::Loop && self.analysis.facts[id].nest.is_some() => {
                format!("only an iteration variable can be `lastprivate` on `loop`, and `{name}` is none")
            }
            Allocate
                if construct.kind != DirectiveKind::Allocators
                    && !construct.faulty
                    && !self.is_privatized(id, symbol) =>
            {
                format!("`allocate` lists `{name}`, but no clause of the directive privatises it")
            }
            _ => return,
        };
        self.report(&CONFLICTING_SHARING, tree[item].range, message);
    }

    fn is_privatized(&self, id: ConstructId, symbol: SymbolId) -> bool {
        let is_task_reduction = self.tree[id].reductions.iter().any(|it| it.symbol == symbol);
        is_task_reduction || self.analysis.facts[id].variable(symbol).is_some_and(|it| it.sharing.is_private())
    }

    /// A worksharing construct copies from and to one original, which its whole team must share.
    fn against_outer(&mut self, id: ConstructId, clause: &Clause<ExprId>, (item, symbol): (ExprId, SymbolId)) {
        let (tree, construct) = (self.tree, &self.tree[id]);
        let team = match construct.kind {
            DirectiveKind::Distribute => DirectiveKind::Teams,
            kind if kind.is_worksharing() => DirectiveKind::Parallel,
            _ => return,
        };
        let name = tree[symbol].name;
        let binding = tree.close_regions(id).last().filter(|&it| tree[it].kind == team);
        let is_shared = self.analysis.is_shared_by_team(tree, construct.parent, construct.procedure, symbol);
        let owner = self.analysis.owner(tree, construct.parent, symbol);
        let reaches_further = tree[symbol].ty.is_pointer() && clause.kind == Reduction;
        // 6.0 reduces into private variables. Unless it is asked for, one that was made private is taken for a slip.
        let is_deliberate =
            binding.is_none() || matches!(owner, Owner::Copy(_, it) if it.sharing == Sharing::Reduction);
        let may_be_private = tree.version.map_or(is_deliberate, |version| version >= Version::V6_0)
            || clause.groups(Keyword::Original).next().is_some();
        let by_reference = tree.language == Language::Fortran && tree[symbol].has(Attributes::PARAMETER);
        let message = match clause.kind {
            _ if construct.joined || owner == Owner::Thread => return,
            Copyprivate if is_shared && binding.is_some() => {
                format!("`copyprivate` needs `{name}` to be private in the enclosing region")
            }
            Reduction if reaches_further || may_be_private => return,
            Reduction if !is_shared && binding.is_none() && owner == Owner::Original && !by_reference => {
                format!("`{name}` is a local of each thread, so the team cannot reduce into it")
            }
            Reduction | Firstprivate | Lastprivate | Linear if !is_shared && binding.is_some() => {
                format!("`{name}` is private in the enclosing `{team}`, so it cannot be `{}` here", clause.kind)
            }
            _ => return,
        };
        let mut diagnostic = ItemDiagnostic::new(&OUTER_SHARING, tree[item].range, message);
        match (owner, tree[symbol].home) {
            (Owner::Copy(outer, variable), _) => {
                diagnostic = diagnostic.with_label(tree.reason(outer, variable), "made private here")
            }
            (Owner::Local(_), Home::Item { token, .. }) => {
                diagnostic = diagnostic.with_label(TokenRange::at(token), "declared here")
            }
            _ => {}
        }
        self.found.push(diagnostic);
    }

    fn unlisted(&mut self, id: ConstructId, Variable { symbol, rule, .. }: Variable) {
        let (tree, construct) = (self.tree, &self.tree[id]);
        let (Rule::Default(index), Some(token)) = (rule, self.analysis.facts[id].first_use(symbol)) else { return };
        // The bounds of a `taskloop` are evaluated before its tasks exist, and gfortran does so for `parallel do` too.
        let counted = tree
            .leaves(id)
            .last()
            .filter(|_| construct.kind == DirectiveKind::Taskloop || tree.language == Language::Fortran);
        let body = counted.and_then(|leaf| self.analysis.affected_loops(leaf).last().map(|it| tree[it.body].range));
        let token = match body.filter(|body| token < body.start) {
            Some(body) => self
                .analysis
                .references_in(body)
                .iter()
                .find(|it| it.symbol == symbol && it.access != crate::Access::Inquire)
                .map(|it| it.token),
            None => Some(token),
        };
        let Some(token) = token else { return };
        let (clause, symbol) = (&construct.clauses[index], &tree[symbol]);
        let is_global = tree.language == Language::C && symbol.home == Home::File && clause.kind == Default;
        let demands = clause.has(DefaultSharing::None)
            || clause.has(ImplicitBehavior::None)
            || is_global && !clause.has(DefaultSharing::Shared);
        if demands && !construct.faulty {
            let what = if clause.kind == Default { "data-sharing" } else { "`map` or data-sharing" };
            let message =
                format!("`{}` is in no {what} clause of `{}`", symbol.name, construct.name.spelling(tree.language));
            let label = format!("`{}` asks for one", tree.text(clause.range));
            self.report_with(&MISSING_SHARING, (TokenRange::at(token), message), (clause.range, &label));
        }
    }

    fn threadprivate(&mut self, id: ConstructId, variable: Variable, is_counter: bool) {
        let (tree, construct) = (self.tree, &self.tree[id]);
        let Some(token) =
            self.analysis.facts[id].first_use(variable.symbol).filter(|_| variable.rule == Rule::Threadprivate)
        else {
            return;
        };
        let place = match construct.kind {
            _ if construct.transforms_loops() => return,
            _ if is_counter => "be an iteration variable",
            DirectiveKind::Target if tree[variable.symbol].has(Attributes::THREADPRIVATE) => {
                "be used in a `target` region"
            }
            _ if construct.kind == DirectiveKind::Loop || construct.has(Order) => {
                "be used where iterations run concurrently"
            }
            _ => return,
        };
        let message = format!("`{}` is threadprivate, so it cannot {place}", tree[variable.symbol].name);
        self.report_with(
            &THREADPRIVATE_USE,
            (TokenRange::at(token), message),
            (construct.directive, "the construct starts here"),
        );
    }
}

impl crate::Tree {
    /// The tokens that gave `variable` its attribute in `construct`: a list item, a clause or the whole directive.
    pub fn reason(&self, construct: ConstructId, variable: Variable) -> TokenRange {
        let (Rule::Clause(index) | Rule::Default(index)) = variable.rule else { return self[construct].directive };
        let Some(clause) = self[construct].clauses.get(index) else { return self[construct].directive };
        let item = clause.list().iter().find(|&&item| self.item_variables(item).contains(&variable.symbol));
        item.map_or(clause.range, |&item| self[item].range)
    }
}
