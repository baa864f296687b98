//! Resolves `declare variant` and `dispatch` at each call.

use omp_ir::{ClauseKind, Directive, DirectiveKind, Language};
use rustc_hash::FxHashMap;

use super::select::Context;
use super::{Bridge, Marker};
use crate::codes::INVALID_DECLARATION;
use crate::{
    Attributes, ConstructId, ExprId, ExprKind, ItemDiagnostic, Node, Subject, SymbolId, Tree, Variant, VariantCall,
};

impl Bridge<'_, '_> {
    /// Binds and records a directive of the item's own.
    pub(super) fn declare_variant(&mut self, marker: &Marker) -> Directive<ExprId> {
        let directive = self.bind(&marker.directive, marker.pragma.place);
        let tree = self.tree();
        let named = directive.base_function().and_then(|&base| tree.symbol_of(base));
        let base = match (named.filter(|&base| !tree[base].has(Attributes::RESULT)), tree.language) {
            (Some(base), _) => Some(base),
            (None, Language::C) => marker.declares,
            (None, Language::Fortran) => tree[marker.pragma.place.scope].procedure.and_then(|it| tree[it].symbol),
        };
        if let Some(base) = base.filter(|_| !directive.list().is_empty()) {
            tree.symbols[base].attributes |= Attributes::HAS_VARIANTS;
            self.variants.push((base, directive.clone()));
        }
        directive
    }

    pub(super) fn resolve_variants(&mut self) {
        let mut declared = FxHashMap::<SymbolId, Vec<Directive<ExprId>>>::default();
        for (call, base, construct) in calls_with_variants(self.tree()) {
            let directives = declared.entry(base).or_insert_with(|| self.variants_of(base));
            let choices = self.choices(call, base, construct, directives);
            let tree = self.tree();
            let mut conditions = choices.iter().flat_map(|choice| &choice.conditions);
            if conditions.any(|&it| tree.has_errors(it)) {
                let message = format!("the condition of a variant of `{}` cannot be evaluated here", tree[base].name);
                tree.diagnostics.push(ItemDiagnostic::new(&INVALID_DECLARATION, tree[call].range, message));
            } else if choices.iter().any(|choice| choice.function != base) {
                tree.variant_calls.push(VariantCall { call, construct, choices });
            }
        }
    }

    fn variants_of(&mut self, base: SymbolId) -> Vec<Directive<ExprId>> {
        if self.tree().constructs.is_empty() && self.tree().requirements.is_empty() {
            self.read_requirements();
        }
        let mut directives = Vec::new();
        for (pragma, directive) in self.outer_directives(Subject::Function(base), DirectiveKind::DeclareVariant) {
            directives.push(self.quietly(|bridge| bridge.bind(&directive, pragma.place)));
        }
        directives.extend(self.variants.iter().filter(|own| own.0 == base).map(|own| own.1.clone()));
        directives.iter_mut().flat_map(|it| &mut it.clauses).for_each(|clause| self.add_device_test(clause));
        directives
    }

    fn choices(
        &mut self,
        call: ExprId,
        base: SymbolId,
        construct: Option<ConstructId>,
        directives: &[Directive<ExprId>],
    ) -> Vec<Variant> {
        let tree = &*self.parser.tree();
        let function = |directive: &Directive<ExprId>| tree.symbol_of(*directive.list().first()?);
        let variants: Vec<_> =
            directives.iter().filter_map(|it| Some((function(it)?, it, it.clause(ClauseKind::Match)?))).collect();
        let selectors: Vec<_> = variants.iter().map(|variant| variant.2.selectors().collect()).collect();
        let choose = |context: &Context<'_>| {
            let ranked = context.rank(&selectors).into_iter().map(|candidate| {
                let (function, directive, _) = variants[candidate.index];
                let clauses =
                    directive.clauses.iter().filter(|clause| clause.kind != ClauseKind::Match).cloned().collect();
                Variant { conditions: candidate.condition.into_iter().collect(), function, clauses }
            });
            ranked.chain([plain(base)]).collect::<Vec<_>>()
        };
        let mut context = Context::new(tree, self.config, construct);
        let mut choices = Vec::new();
        if let Some(dispatch) = construct.filter(|&it| tree.dispatched_call(it) == Some(call)) {
            let guarded = [(ClauseKind::Novariants, vec![plain(base)]), (ClauseKind::Nocontext, choose(&context))];
            for (kind, mut variants) in guarded {
                let Some(guard) = tree[dispatch].expression(kind).filter(|&it| tree.constant(it) != Some(0)) else {
                    continue;
                };
                if tree.constant(guard).is_none() {
                    variants.iter_mut().for_each(|variant| variant.conditions.insert(0, guard));
                }
                choices.extend(variants);
            }
            context.constructs.push(DirectiveKind::Dispatch);
        }
        choices.extend(choose(&context));
        let last = choices.iter().position(|choice| choice.conditions.is_empty());
        choices.truncate(last.map_or(choices.len(), |last| last + 1));
        choices
    }
}

fn plain(function: SymbolId) -> Variant {
    Variant { conditions: Vec::new(), function, clauses: Vec::new() }
}

/// Each call of a function that has variants, with that function and the innermost construct around the call.
fn calls_with_variants(tree: &Tree) -> Vec<(ExprId, SymbolId, Option<ConstructId>)> {
    let mut calls = Vec::new();
    if !tree.symbols.values().any(|symbol| symbol.has(Attributes::HAS_VARIANTS)) {
        return calls;
    }
    for procedure in tree.procedures.values() {
        for (node, construct) in tree.walk_with_constructs(procedure.body) {
            if let Node::Expr(call, _) = node
                && let ExprKind::Call { callee, .. } = tree[call].kind
                && let Some(base) = tree.symbol_of(callee).filter(|&base| tree[base].has(Attributes::HAS_VARIANTS))
            {
                calls.push((call, base, construct));
            }
        }
    }
    calls
}
