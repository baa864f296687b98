//! What an editor shows in and beside the text.

use gen_lsp_types as lsp;
use ompkit::ide::{HighlightKind, Section, SectionKind};
use ompkit::syntax::Sharing;
use serde_json::{Value, json};

use super::{Answer, Query};

/// In the order of [`HighlightKind`].
pub(crate) const TOKEN_TYPES: [&str; 4] = ["keyword", "property", "enumMember", "variable"];

pub(crate) const TOKEN_MODIFIERS: [Sharing; 9] = {
    use Sharing::*;
    [Shared, Private, Firstprivate, Lastprivate, Linear, Induction, Reduction, Threadprivate, Mapped]
};

/// How deep symbols nest. Clients read JSON recursively, so deeper ones are listed beside their parents.
const MAX_SYMBOL_DEPTH: usize = 32;

pub(super) fn inlay_hints(query: &Query) -> Answer {
    let hints = query.view.project.hints(query.reading.unit, query.span()?).into_iter().map(|hint| lsp::InlayHint {
        position: query.document.lines.position(hint.offset),
        label: lsp::Label::String(hint.label),
        kind: None,
        text_edits: None,
        tooltip: Some(lsp::MarkupContent { kind: lsp::MarkupKind::Markdown, value: hint.reason }.into()),
        padding_left: Some(true),
        padding_right: None,
        data: None,
    });
    Ok(json!(hints.collect::<Vec<_>>()))
}

pub(super) fn tokens(query: &Query) -> Answer {
    let (mut data, mut last) = (Vec::new(), lsp::Position::default());
    for highlight in query.view.project.highlights(query.reading.unit, query.span()?) {
        let lsp::Range { start, end } = query.document.lines.range(highlight.range);
        let (kind, modifier) = match highlight.kind {
            HighlightKind::Directive => (0, None),
            HighlightKind::Clause => (1, None),
            HighlightKind::Modifier => (2, None),
            HighlightKind::Variable(sharing) => (3, TOKEN_MODIFIERS.iter().position(|&it| it == sharing)),
        };
        // A name can be split by a continuation, and few clients take a token of several lines.
        if start.line == end.line {
            let column = start.character - if start.line == last.line { last.character } else { 0 };
            let modifiers = modifier.map_or(0, |bit| 1 << bit);
            data.extend([start.line - last.line, column, end.character - start.character, kind, modifiers]);
            last = start;
        }
    }
    Ok(json!({ "data": data }))
}

pub(super) fn symbols(query: &Query) -> Answer {
    let (sections, lines) = (sections(query), &query.document.lines);
    let kind = |section: &Section| match section.kind {
        SectionKind::Procedure => lsp::SymbolKind::Function,
        SectionKind::Module => lsp::SymbolKind::Module,
        SectionKind::Directive => lsp::SymbolKind::Namespace,
    };
    if !query.view.state.client.has_symbol_trees {
        let symbol = |it: &Section| {
            let location = lsp::Location { uri: query.document.uri.clone(), range: lines.range(it.range) };
            let container = it.parent.map_or("", |parent| &sections[parent].name);
            json!({ "name": it.name, "kind": kind(it), "location": location, "containerName": container })
        };
        return Ok(sections.iter().map(symbol).collect());
    }
    // Each section's parent in the result, and its depth there.
    let mut places = Vec::<(Option<usize>, usize)>::new();
    for section in &sections {
        places.push(match section.parent.map(|parent| places[parent]) {
            Some(place) if place.1 == MAX_SYMBOL_DEPTH => place,
            outer => (section.parent, outer.map_or(0, |it| it.1 + 1)),
        });
    }
    let (mut children, mut roots) = (vec![Vec::new(); sections.len()], Vec::new());
    for (index, section) in sections.iter().enumerate().rev() {
        let mut symbol = json!({
            "name": section.name,
            "detail": section.detail,
            "kind": kind(section),
            "range": lines.range(section.range),
            "selectionRange": lines.range(section.head),
        });
        symbol["children"] = std::mem::take(&mut children[index]).into_iter().rev().collect::<Value>();
        places[index].0.map_or(&mut roots, |parent| &mut children[parent]).push(symbol);
    }
    Ok(roots.into_iter().rev().collect())
}

pub(super) fn folding(query: &Query) -> Answer {
    let ranges = sections(query).into_iter().map(|section| query.document.lines.range(section.range));
    let folds = ranges.filter(|range| range.start.line < range.end.line);
    Ok(folds.map(|range| json!({ "startLine": range.start.line, "endLine": range.end.line })).collect())
}

fn sections(query: &Query) -> Vec<Section> {
    query.view.project.sections(query.reading.unit, query.reading.file)
}
