//! The clauses and barriers that hold although they are not written.

use omp_ast::{Db, Item, Sharing};
use omp_ir::{ClauseKind, DirectiveKind, TokenRange};

use super::root_with_directives;

use crate::explain::Explainer;
use crate::syntax::{Directive, Node, Variable};
use crate::{Project, Span, Unit};

/// Text to show in a line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hint {
    /// The byte before which it stands.
    pub offset: u32,
    /// Such as `shared(a, n)`, `map(tofrom: a)` or `implicit barrier`.
    pub label: String,
    /// Why it holds, in Markdown.
    pub reason: String,
}

impl Project {
    /// The hints within `span`, in order.
    pub fn hints(&self, unit: Unit, span: Span) -> Vec<Hint> {
        let mut hints = Vec::new();
        for item in self.items_in(unit, span) {
            for (tokens, (label, reason)) in of_item(&self.db, item) {
                let after = item.origins(&self.db).span(*tokens);
                if after.file == span.file && span.range.contains_inclusive(after.range.end()) {
                    hints.push(Hint { offset: after.range.end().into(), label: label.clone(), reason: reason.clone() });
                }
            }
        }
        hints.sort_by_key(|hint| hint.offset);
        hints.dedup_by(|a, b| (a.offset, &a.label) == (b.offset, &b.label));
        hints
    }
}

/// Each hint's label and reason, with the tokens that it follows.
#[salsa::tracked(returns(deref))]
fn of_item<'db>(db: &'db dyn Db, item: Item<'db>) -> Vec<(TokenRange, (String, String))> {
    let mut hints = Vec::new();
    let directives = root_with_directives(db, item).into_iter().flat_map(Node::find::<Directive>);
    for directive in directives.filter(|it| it.body().is_some()) {
        let explanation = Explainer::of(directive).explain(Span::default());
        let maps = explanation.implicit_maps.into_iter().map(|map| (map, "No `map` clause lists it.".into()));
        hints.extend(implicit_clauses(directive).into_iter().chain(maps).map(|hint| (directive.head(), hint)));
        if explanation.implicit_barrier == Some(true) {
            let reason = format!("The team's threads wait for each other at the end of `{}`.", directive.spelling());
            hints.push((directive.range(), ("implicit barrier".into(), reason)));
        }
    }
    hints
}

impl Directive<'_> {
    /// The directive up to its last token, without a comment after that.
    pub(super) fn head(self) -> TokenRange {
        let range = self.tree[self.1].directive;
        TokenRange::new(range.start, range.end.saturating_sub(1).max(range.start))
    }
}

/// A clause and its reasons for each attribute that rules give.
fn implicit_clauses(directive: Directive<'_>) -> Vec<(String, String)> {
    let is_listed = |variable: &Variable| {
        variable.clause().is_some_and(|it| !matches!(it.kind(), ClauseKind::Default | ClauseKind::Defaultmap))
    };
    // What a `target` copies in says more than that its inner leaves share the copy.
    let target = directive.leaves().find(|leaf| leaf.kind() == DirectiveKind::Target);
    let mut variables = directive.variables();
    variables.retain(|it| !(is_listed(it) || it.sharing == Sharing::Shared && target.is_some()));
    let kinds = [Sharing::Shared, Sharing::Firstprivate, Sharing::Private, Sharing::Lastprivate, Sharing::Linear];
    let clause = |sharing: Sharing| {
        let (names, reasons): (Vec<_>, Vec<_>) = variables
            .iter()
            .filter(|it| it.sharing == sharing)
            .map(|it| (it.symbol.to_string(), format!("- `{}`: {}", it.symbol, it.reason())))
            .unzip();
        (!names.is_empty()).then(|| (format!("{sharing}({})", names.join(", ")), reasons.join("\n")))
    };
    kinds.into_iter().filter_map(clause).collect()
}
