//! Quick fixes and refactorings.

use ompkit::{Fix, Safety, Span};
use serde_json::{Value, json};

use super::{Answer, Query, SHOW_LOWERED, field};
use crate::state::Reading;

pub(super) fn code_actions(query: &Query) -> Answer {
    let (Query { view, document, reading, .. }, span) = (query, query.span()?);
    let (Reading { unit, file, .. }, offset) = (*reading, span.range.start().into());
    let only: Option<Vec<String>> = field(query.params, "/context/only")?;
    // A kind stands for all that are below it.
    let is_below =
        |kind: &str, asked: &str| kind.strip_prefix(asked).is_some_and(|it| it.is_empty() || it.starts_with('.'));
    let wants = |kind: &str| only.as_ref().is_none_or(|only| only.iter().any(|asked| is_below(kind, asked)));
    let mut actions = Vec::new();
    if wants("quickfix") {
        let lines = document.lines.range(span.range);
        for finding in view.findings(document).iter().filter(|finding| finding.fix.is_some()) {
            // The cursor is rarely on the very token, so its line counts.
            let diagnostic = view.diagnostic(document, finding);
            let is_near =
                diagnostic.range.start.line <= lines.end.line && lines.start.line <= diagnostic.range.end.line;
            let Some(fix) = finding.fix.as_ref().filter(|_| is_near) else { continue };
            actions.extend(action(query, "quickfix", fix).map(|mut action| {
                action["diagnostics"] = json!([diagnostic]);
                action["isPreferred"] = (fix.safety == Safety::Safe).into();
                action
            }));
        }
    }
    let is_in_construct =
        view.project.node_at(unit, file, offset).and_then(|it| it.enclosing::<ompkit::syntax::Directive>()).is_some();
    if is_in_construct && wants("refactor.rewrite") {
        let outcome = view.project.explicit_sharing_at(unit, file, offset, view.state.checks(*reading));
        actions.extend(outcome.and_then(Result::ok).flatten().and_then(|fix| action(query, "refactor.rewrite", &fix)));
    }
    if is_in_construct && wants("source") && view.state.client.shows_documents {
        let title = "Show the lowered code";
        let command = json!({ "title": title, "command": SHOW_LOWERED, "arguments": [document.uri] });
        actions.push(json!({ "title": title, "kind": "source", "command": command }));
    }
    Ok(actions.into())
}

fn action(query: &Query, kind: &str, fix: &Fix<Span>) -> Option<Value> {
    let mut title = fix.title.clone();
    title.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
    Some(json!({ "title": title, "kind": kind, "edit": query.view.workspace_edit(&fix.edits)? }))
}
