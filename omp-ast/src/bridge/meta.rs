//! Resolves `metadirective`.

use std::rc::Rc;

use omp_ir::{Clause, ClauseKind, Directive, DirectiveKind, Part};

use super::group::takes_statement;
use super::select::Context;
use super::{Bridge, Marker, Visit};
use crate::codes::TOO_COMPLEX;
use crate::{Construct, ExprId, ItemDiagnostic, StmtId, StmtKind};

/// Nested metadirectives multiply their statements. This is how many copies each token of the item pays for.
const COPIES_PER_TOKEN: usize = 64;

impl Bridge<'_, '_> {
    pub(super) fn build_metadirective(&mut self, marker: &Marker, visit: Visit, pending: &mut Vec<Visit>) {
        let mut choices = self.choose(marker, visit);
        if choices.len() > 1 && self.copies > COPIES_PER_TOKEN * self.own_tokens as usize {
            let message = "too many run-time metadirectives lie inside one another";
            self.report(ItemDiagnostic::new(&TOO_COMPLEX, marker.directive.name_range, message));
            choices.drain(..choices.len() - 1);
        }
        if let [(_, only)] = &choices[..] {
            self.mark_choice(visit.statement, marker, only, marker.body);
            return pending.push(visit);
        }
        let range = self.tree()[visit.statement].range;
        let mut alternatives = Vec::new();
        for (condition, choice) in &choices {
            let body = marker.body.map(|body| if condition.is_some() { self.copy(body) } else { body });
            let statement = self.add(StmtKind::Empty, range);
            self.mark_choice(statement, marker, choice, body);
            alternatives.push((*condition, statement));
        }
        let statements: Vec<_> = alternatives.iter().map(|alternative| alternative.1).collect();
        let construct = Construct { alternatives, ..self.blank(DirectiveKind::Metadirective, marker, visit) };
        let parent = Some(self.install(construct, visit.statement));
        pending.extend(statements.into_iter().rev().map(|statement| Visit { statement, parent, ..visit }));
    }

    /// The directives that may replace it, in order of preference. Only the last has no condition.
    fn choose(&mut self, marker: &Marker, visit: Visit) -> Vec<(Option<ExprId>, Directive)> {
        // Among equals, a `when` that names a directive is preferred.
        let mut whens: Vec<_> = marker.directive.clauses_of(ClauseKind::When).collect();
        whens.sort_by_key(|when| when.directives().next().is_none());
        // The variants are bound only when chosen: the others may name what this device lacks.
        let mut selecting = Directive::new(DirectiveKind::Metadirective);
        for when in &whens {
            let parts = when.parts.iter().filter(|part| matches!(part, Part::Selector(_))).cloned().collect();
            selecting.clauses.push(Clause { parts, ..Clause::new(ClauseKind::When) });
        }
        let mut selecting = self.bind(&selecting, marker.pragma.place);
        selecting.clauses.iter_mut().for_each(|when| self.add_device_test(when));
        let selectors: Vec<_> = selecting.clauses.iter().map(|when| when.selectors().collect()).collect();
        let candidates = Context::new(self.parser.tree(), self.config, visit.parent).rank(&selectors);
        let variant = |clause: Option<&Clause>| {
            let Directive { name_range, range, .. } = *marker.directive;
            let nothing = Directive { name_range, range, ..Directive::new(DirectiveKind::Nothing) };
            clause.and_then(|clause| clause.directives().next().cloned()).unwrap_or(nothing)
        };
        let mut choices: Vec<_> = candidates.iter().map(|it| (it.condition, variant(Some(whens[it.index])))).collect();
        if choices.last().is_none_or(|choice| choice.0.is_some()) {
            choices.push((None, variant(marker.directive.clause(ClauseKind::Otherwise))));
        }
        choices
    }

    /// Makes `statement` the marker of `choice`. A stand-alone choice goes before the body, under a `nothing`.
    fn mark_choice(&mut self, statement: StmtId, marker: &Marker, choice: &Directive, body: Option<StmtId>) {
        let mut chosen = Marker { directive: Rc::new(choice.clone()), body, ..marker.clone() };
        let stands_alone = !takes_statement(choice, self.options.language) && choice.kind() != DirectiveKind::Nothing;
        if let Some(body) = body.filter(|_| stands_alone) {
            let alone = self.add(StmtKind::Empty, marker.pragma.range);
            self.markers.insert(alone, Marker { body: None, end: None, ..chosen.clone() });
            chosen.directive = Rc::new(Directive::new(DirectiveKind::Nothing));
            chosen.body = Some(self.block(vec![alone, body], 0));
        }
        self.markers.insert(statement, chosen);
    }

    /// Copies the statements at and below `root`, with their markers. The copies share the expressions.
    fn copy(&mut self, root: StmtId) -> StmtId {
        let mut pending = Vec::new();
        let copy = self.copy_one(root, &mut pending);
        while let Some(statement) = pending.pop() {
            let mut kind = std::mem::replace(&mut self.tree().statements[statement].kind, StmtKind::Empty);
            for child in children_mut(&mut kind) {
                *child = self.copy_one(*child, &mut pending);
            }
            self.tree().statements[statement].kind = kind;
            if let Some(body) = self.markers.get(&statement).and_then(|marker| marker.body) {
                let body = self.copy_one(body, &mut pending);
                self.markers.entry(statement).and_modify(|marker| marker.body = Some(body));
            }
        }
        copy
    }

    fn copy_one(&mut self, original: StmtId, pending: &mut Vec<StmtId>) -> StmtId {
        let statement = self.tree()[original].clone();
        let copy = self.add(statement.kind, statement.range);
        if let Some(marker) = self.markers.get(&original).cloned() {
            self.markers.insert(copy, marker);
        }
        self.copies += 1;
        pending.push(copy);
        copy
    }
}

fn children_mut(kind: &mut StmtKind) -> Vec<&mut StmtId> {
    match kind {
        StmtKind::Block { statements, .. } => statements.iter_mut().collect(),
        StmtKind::If(branches) | StmtKind::Where(branches) => {
            branches.arms.iter_mut().map(|arm| &mut arm.1).chain(&mut branches.otherwise).collect()
        }
        StmtKind::Select { arms, .. } => arms.iter_mut().map(|arm| &mut arm.body).collect(),
        StmtKind::For { init, body, .. } => init.iter_mut().chain([body]).collect(),
        StmtKind::Switch { body, .. }
        | StmtKind::Do { body, .. }
        | StmtKind::While { body, .. }
        | StmtKind::Concurrent { body, .. }
        | StmtKind::Associate { body, .. } => vec![body],
        _ => Vec::new(),
    }
}
