//! The repairs that diagnostics offer, as changes to text.

use omp_ir::{Diagnostic, Fix, Span, TokenRange};

use super::{Edits, written_span};
use crate::{Db, Item, ItemDiagnostic};

/// Gives a diagnostic of `item` its places in the source, with its repair laid out for the source form.
///
/// A repair is dropped if it would change what a macro yields, or take a preprocessor line with it.
pub fn place_diagnostic<'db>(db: &'db dyn Db, item: Item<'db>, mut diagnostic: ItemDiagnostic) -> Diagnostic<Span> {
    let fix = diagnostic.fix.take().and_then(|fix| place_fix(db, item, fix));
    Diagnostic { fix, ..diagnostic.map(|range| item.origins(db).span(range)) }
}

fn place_fix<'db>(db: &'db dyn Db, item: Item<'db>, fix: Fix<TokenRange>) -> Option<Fix<Span>> {
    let (origins, mut edits) = (item.origins(db), Edits::new(db));
    for edit in fix.edits {
        let range = edit.location;
        let span = written_span(db, item, range).ok()?;
        let text = db.file_by_id(span.file).text(db)?.get(std::ops::Range::<usize>::from(span.range))?;
        let mut tokens = range.start..range.end.max(range.start + 1);
        if range.end as usize > origins.spans.len()
            || tokens.any(|it| origins.expansion(it).is_some())
            || text.contains(&b'#')
        {
            return None;
        }
        match edit.text.is_empty() {
            true => edits.remove_tokens(item, range).ok()?,
            false => edits.replace(item, range, edit.text).ok()?,
        }
    }
    Some(Fix { title: fix.title, safety: fix.safety, edits: edits.into_fix_edits().ok()? })
}
