//! Requests about the word at the cursor.

use gen_lsp_types as lsp;
use lsp_server::{ErrorCode, ResponseError};
use ompkit::Refusal;
use ompkit::ide::{Completion, CompletionKind};
use serde_json::{Value, json};

use super::{Answer, Query, error, field};

pub(super) fn completion(query: &Query) -> Answer {
    let Some(found) = query.view.project.completions(query.cursor()?) else { return Ok(json!([])) };
    let range = query.document.lines.range(found.range);
    let has_parentheses =
        |rest: &[u8]| rest.iter().find(|&&it| !it.is_ascii_alphanumeric() && it != b'_') == Some(&b'(');
    let adds_parentheses = query.view.state.client.has_snippets
        && !has_parentheses(&query.document.lines.text[found.range.end().into()..]);
    let item = |(index, Completion { text, kind, takes_arguments, detail })| {
        let is_snippet = takes_arguments && adds_parentheses;
        let detail = Some(detail).filter(|detail: &String| !detail.is_empty());
        let (detail, documentation) = if kind == CompletionKind::Variable { (detail, None) } else { (None, detail) };
        let new_text = if is_snippet { format!("{text}($1)") } else { text.clone() };
        lsp::CompletionItem {
            label: text,
            kind: Some(match kind {
                CompletionKind::Directive => lsp::CompletionItemKind::Keyword,
                CompletionKind::Clause => lsp::CompletionItemKind::Property,
                CompletionKind::Modifier => lsp::CompletionItemKind::EnumMember,
                CompletionKind::Variable => lsp::CompletionItemKind::Variable,
            }),
            detail,
            documentation: documentation.map(lsp::Documentation::String),
            sort_text: Some(format!("{index:05}")),
            insert_text_format: is_snippet.then_some(lsp::InsertTextFormat::Snippet),
            text_edit: Some(lsp::TextEdit { range, new_text }.into()),
            ..Default::default()
        }
    };
    Ok(json!(found.choices.into_iter().enumerate().map(item).collect::<Vec<_>>()))
}

pub(super) fn hover(query: &Query) -> Answer {
    let Some(hover) = query.view.project.hover(query.cursor()?) else { return Ok(Value::Null) };
    let contents = if query.view.state.client.has_markdown_hover {
        lsp::MarkupContent { kind: lsp::MarkupKind::Markdown, value: hover.text }
    } else {
        let plain = |line: &str| if line.starts_with("**") { line.replacen("**", "", 2) } else { line.into() };
        let lines: Vec<_> = hover.text.lines().filter(|line| !line.starts_with("```")).map(plain).collect();
        lsp::MarkupContent { kind: lsp::MarkupKind::PlainText, value: lines.join("\n") }
    };
    Ok(json!(lsp::Hover { contents: contents.into(), range: Some(query.document.lines.range(hover.span.range)) }))
}

pub(super) fn definition(query: &Query) -> Answer {
    let span = query.view.project.definition_at(query.cursor()?);
    Ok(json!(Vec::from_iter(span.and_then(|span| query.view.location(span)))))
}

pub(super) fn references(query: &Query) -> Answer {
    let with_declarations = query.params["context"]["includeDeclaration"] != false;
    let uses = query.view.project.references(query.cursor()?).into_iter();
    let uses = uses.filter(|it| with_declarations || it.access.is_some());
    Ok(json!(uses.filter_map(|it| query.view.location(it.span)).collect::<Vec<_>>()))
}

pub(super) fn prepare_rename(query: &Query) -> Answer {
    let span = query.view.project.renamable(query.cursor()?).map_err(|refusal| refuse(query, refusal))?;
    Ok(json!(query.document.lines.range(span.range)))
}

pub(super) fn rename(query: &Query) -> Answer {
    let name: String = field(query.params, "/newName")?;
    let edits = query.view.project.rename(query.cursor()?, &name).map_err(|refusal| refuse(query, refusal))?;
    let edit = query.view.workspace_edit(&edits);
    edit.ok_or_else(|| error(ErrorCode::RequestFailed, "the name is in a file that cannot be edited"))
}

fn refuse(query: &Query, Refusal { span, reason, .. }: Refusal) -> ResponseError {
    let place = (!span.range.is_empty()).then(|| format!("{}: ", query.view.project.place(span)));
    error(ErrorCode::RequestFailed, place.unwrap_or_default() + &reason)
}
