//! Hands the clauses of a compound directive to its leaves (OpenMP 5.2, section 17.2).

use omp_ir::{Clause, ClauseKind, Directive, DirectiveKind, Keyword, MapType, Part};
use rustc_hash::FxHashSet;

use crate::{ExprId, StmtId, SymbolId, Tree};

/// One leaf with its written clauses, and then its implied ones.
pub(super) struct Leaf {
    pub kind: DirectiveKind,
    pub clauses: Vec<Clause<ExprId>>,
    pub written: usize,
}

pub(super) fn split(tree: &Tree, directive: &Directive<ExprId>, body: Option<StmtId>) -> Vec<Leaf> {
    if !directive.name.is_compound() {
        return vec![Leaf {
            kind: directive.kind(),
            clauses: directive.clauses.clone(),
            written: directive.clauses.len(),
        }];
    }
    let counter = body.and_then(|body| crate::analysis::iteration_variable(tree, *tree.flatten(body).first()?));
    let splitter = Splitter { tree, directive, counter };
    (0..directive.name.len()).map(|index| splitter.leaf(index)).collect()
}

struct Splitter<'a> {
    tree: &'a Tree,
    directive: &'a Directive<ExprId>,
    /// The iteration variable of the outermost loop.
    counter: Option<SymbolId>,
}

impl Splitter<'_> {
    fn leaf(&self, index: usize) -> Leaf {
        let kind = self.directive.name[index];
        let applying = self.directive.clauses.iter().filter(|clause| self.applies(clause, index));
        let mut clauses: Vec<_> = applying.filter_map(|clause| self.adapt(clause, index)).collect();
        let privatized = self.variables(clauses.iter().filter(|clause| privatizes(clause.kind)));
        clauses.retain_mut(|clause| {
            if clause.kind == ClauseKind::Allocate {
                clause.operands.retain(|item| self.is_among(*item, &privatized) || self.is_stray(*item, index));
            }
            clause.kind != ClauseKind::Allocate || !clause.operands.is_empty()
        });
        let written = clauses.len();
        let mut listed = self.variables(clauses.iter().filter(|clause| decides_attribute(clause.kind)));
        for clause in self.directive.clauses.iter().filter(|clause| self.applies_inside(clause, index)) {
            let items = clause.list().iter().copied().filter(|item| !self.is_among(*item, &listed));
            let implied = self.implied(clause, items.collect(), kind);
            listed.extend(self.variables(&implied));
            clauses.extend(implied);
        }
        Leaf { kind, clauses, written }
    }

    fn applies_inside(&self, clause: &Clause<ExprId>, index: usize) -> bool {
        (index + 1..self.directive.name.len()).any(|inner| self.applies(clause, inner))
    }

    fn applies(&self, clause: &Clause<ExprId>, index: usize) -> bool {
        use DirectiveKind::*;
        let (outer, rest) = self.directive.name.split_at(index);
        let Some((&leaf, inner)) = rest.split_first() else { return false };
        let is_named = |leaf: &DirectiveKind| clause.directive_name().is_none_or(|name| name.contains(leaf));
        let takes = |leaf: &DirectiveKind| leaf.accepts(clause.kind) && is_named(leaf);
        let has_inside = |kinds: &[DirectiveKind]| inner.iter().any(|it| kinds.contains(it) && takes(it));
        if !takes(&leaf) {
            return false;
        }
        match (clause.kind, leaf) {
            (ClauseKind::Private | ClauseKind::Linear | ClauseKind::Induction, _) => !inner.iter().any(takes),
            (ClauseKind::Nowait | ClauseKind::InReduction | ClauseKind::Depend | ClauseKind::Extension, _) => {
                !outer.iter().any(takes)
            }
            (ClauseKind::Default, Target) => !inner.iter().any(takes),
            (ClauseKind::Firstprivate | ClauseKind::Reduction, Parallel) => {
                !has_inside(&[For, Sections, Single, Scope, Loop, Taskloop])
            }
            (ClauseKind::Firstprivate, Teams) => !has_inside(&[Distribute]),
            (ClauseKind::Reduction, Teams) => !has_inside(&[Loop]),
            _ => true,
        }
    }

    /// `clause` as the leaf at `index` gets it.
    fn adapt(&self, clause: &Clause<ExprId>, index: usize) -> Option<Clause<ExprId>> {
        let mut clause = clause.clone();
        let leaf = self.directive.name[index];
        if (clause.kind, leaf) == (ClauseKind::Firstprivate, DirectiveKind::Target)
            && self.applies_inside(&clause, index)
        {
            let kinds = [ClauseKind::Lastprivate, ClauseKind::Map, ClauseKind::IsDevicePtr, ClauseKind::HasDeviceAddr];
            let mapped = self.variables(self.directive.clauses.iter().filter(|it| kinds.contains(&it.kind)));
            clause.operands.retain(|item| !self.is_among(*item, &mapped));
            return (!clause.operands.is_empty()).then_some(clause);
        }
        if clause.kind == ClauseKind::Reduction && leaf != DirectiveKind::Parallel && !leaf.is_worksharing() {
            clause.parts.retain(|part| *part != Part::Keyword(Keyword::Task));
        }
        Some(clause)
    }

    /// What `clause`, on a leaf further in, implies for `items` on `leaf`.
    fn implied(&self, clause: &Clause<ExprId>, items: Vec<ExprId>, leaf: DirectiveKind) -> Vec<Clause<ExprId>> {
        use ClauseKind::*;
        let steps = matches!(clause.kind, Linear | Induction);
        let writes_back = steps || matches!(clause.kind, Lastprivate | Reduction | InReduction);
        let of = |kind| Clause::new(kind).at(clause.range);
        let bases = items.iter().filter_map(|&item| self.tree.designator_path(item).last());
        let clauses = match leaf {
            DirectiveKind::Parallel | DirectiveKind::Teams if writes_back || clause.kind == Firstprivate => {
                vec![of(Shared).with_list(bases)]
            }
            DirectiveKind::Target if writes_back => vec![of(Map).with_keyword(MapType::Tofrom).with_list(items)],
            _ if steps && leaf.accepts(Lastprivate) => {
                let carried = bases.clone().filter(|&base| self.tree.symbol_of(base) != self.counter);
                vec![of(Firstprivate).with_list(carried), of(Lastprivate).with_list(bases)]
            }
            _ => Vec::new(),
        };
        clauses.into_iter().filter(|clause| !clause.operands.is_empty()).collect()
    }

    /// Whether no clause privatises the item of an `allocate`. It then stays on the last leaf, to be reported.
    fn is_stray(&self, item: ExprId, index: usize) -> bool {
        let privatizing = self.directive.clauses.iter().filter(|clause| privatizes(clause.kind));
        let base = self.tree.base_variable(item);
        !self.directive.name[index + 1..].iter().any(|leaf| leaf.accepts(ClauseKind::Allocate))
            && !privatizing.flat_map(Clause::list).any(|&other| self.tree.base_variable(other) == base)
    }

    fn variables<'c>(&self, clauses: impl IntoIterator<Item = &'c Clause<ExprId>>) -> FxHashSet<SymbolId> {
        clauses.into_iter().flat_map(Clause::list).flat_map(|&item| self.tree.item_variables(item)).collect()
    }

    fn is_among(&self, item: ExprId, variables: &FxHashSet<SymbolId>) -> bool {
        self.tree.item_variables(item).iter().any(|variable| variables.contains(variable))
    }
}

/// Whether a clause of `kind` gives its construct new copies of its list items.
pub(crate) fn privatizes(kind: ClauseKind) -> bool {
    use ClauseKind::*;
    matches!(kind, Private | Firstprivate | Lastprivate | Linear | Induction | Reduction | InReduction | TaskReduction)
}

fn decides_attribute(kind: ClauseKind) -> bool {
    use ClauseKind::*;
    privatizes(kind) && kind != InReduction || matches!(kind, Shared | Map | IsDevicePtr | HasDeviceAddr)
}
