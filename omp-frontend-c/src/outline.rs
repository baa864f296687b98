//! Joins a prelude and the rest of its unit under one numbering of tokens.

use omp_ast::{FileDeclaration, Outline};
use omp_cpp::Output;
use omp_ir::{Expansion, TokenRange};

use crate::scan::Findings;

pub(crate) fn join([prelude, rest]: [(&Output, &Findings); 2]) -> Outline {
    let offset = prelude.0.tokens.len() as u32;
    let mut record = rest.0.record.clone();
    record.lines.iter_mut().skip(record.prelude_lines).for_each(|line| line.tokens = shifted(line.tokens, offset));
    record.prelude_lines = 0;
    record.operator_pragmas.iter_mut().for_each(|pragma| pragma.before += offset);
    record.operator_pragmas.splice(..0, prelude.0.record.operator_pragmas.iter().copied());
    let mut outline = Outline { record, ..Outline::default() };
    append(&mut outline, prelude);
    append(&mut outline, rest);
    outline
}

fn append(outline: &mut Outline, (output, found): (&Output, &Findings)) {
    let offset = outline.tokens.len() as u32;
    let shift = |range| shifted(range, offset);
    outline.tokens.extend_from_slice(&output.tokens);
    outline.origins.spans.extend_from_slice(&output.origins.spans);
    let expansions = output.origins.expansions.iter().map(|it| Expansion { tokens: shift(it.tokens), ..*it });
    outline.origins.expansions.extend(expansions);
    outline.system.extend(output.system.iter().copied().map(shift));
    outline.renamed.extend(found.renamed.iter().map(|token| token + offset));
    outline.items.extend(found.pieces.iter().map(|piece| shift(piece.range)));
    outline.declarations.extend(found.declarations.iter().map(|it| FileDeclaration {
        token: it.token + offset,
        declaration: shift(it.declaration),
        specifiers: shift(it.specifiers),
        declarator: shift(it.declarator),
        storage_class: it.storage_class.map(|token| token + offset),
        ..*it
    }));
}

fn shifted(range: TokenRange, offset: u32) -> TokenRange {
    TokenRange::new(range.start + offset, range.end + offset)
}
