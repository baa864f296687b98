//! The C emitter.
//!
//! The user's text is copied and never regenerated. The unit is first laid out as one [`Document`], with the headers
//! that need edits inlined. A [`Printer`] then takes each function that changes: it prints threaded code in the place
//! of its constructs, the outlined functions after it, and their prototypes and data blocks before it.

mod aliasing;
mod atomic;
mod binding;
mod clones;
mod conditional;
mod copy;
mod data;
mod document;
mod expr;
mod function;
mod import;
mod inclusion;
mod launch;
mod literal;
mod loops;
mod names;
mod place;
mod preamble;
mod printer;
mod redeclare;
mod source;
mod stmt;
mod threadprivate;
mod types;
mod uses;
mod vector;
mod writer;

use omp_ast::{Db, Item, ItemKind, Outline, Unit};
use omp_ir::{Diagnostic, Language, Name, Token, TokenKind, TokenRange};
use omp_lower::code::Code;
use omp_lower::{Options, Pass};
use rustc_hash::FxHashSet;

use self::document::Document;
use self::names::Names;
use self::preamble::Preamble;
use self::printer::{Job, Printer};
use self::writer::Writer;
use crate::{CANNOT_EMIT, Emitted, LineMarkers};

pub(crate) fn emit(db: &dyn Db, unit: Unit, options: &Options, markers: LineMarkers) -> Emitted {
    let file = unit.file(db);
    let host = db.host(Language::C);
    let is_directive = |token: &Token| token.kind == TokenKind::PragmaStart;
    let Some(outline) = host.outline(db, unit).filter(|outline| outline.tokens.iter().any(is_directive)) else {
        return Emitted::default();
    };
    let config = unit.settings(db).config(db);
    let mut preamble = Preamble::new(outline, config, markers, document::tests_openmp(db, file.id(db), outline));
    let mut diagnostics = Vec::new();

    let items = &host.items(db, unit).items;
    let linked: FxHashSet<_> =
        items.iter().flat_map(|&it| threadprivate::linked_names(omp_ast::tree(db, it))).collect();
    let mut jobs = Vec::new();
    for (&item, range) in items.iter().zip(&outline.items) {
        let lowered = omp_lower::lower(db, item, options);
        diagnostics.extend(lowered.diagnostics.iter().map(|it| it.clone().map(|range| item.origins(db).span(range))));
        jobs.extend(job(db, item, range.start, &lowered.code, &linked, options.passes.has(Pass::KeepAliasing)));
    }
    let rewrites = file_scope_rewrites(outline, &linked, &mut preamble.names);

    let mut edited: Vec<_> =
        jobs.iter().map(Job::range).chain(rewrites.iter().map(|it| TokenRange::at(it.0))).collect();
    diagnostics.extend(edited.iter().filter(|it| is_system(outline, it.start)).map(|&range| {
        let message = "this must be changed for OpenMP, but it stands in a system header";
        Diagnostic::new(&CANNOT_EMIT, outline.origins.span(range), message)
    }));
    let needed = edited.iter().min().copied();
    edited.extend((0..).zip(&outline.tokens).filter(|(_, it)| is_directive(it)).map(|(at, _)| TokenRange::at(at)));
    let mut document = Document::new(db, file.id(db), outline, &disjoint(edited));
    diagnostics.extend(needed.filter(|it| it.start < document.first_token).map(|range| {
        let message = "this must be changed for OpenMP, but it comes from `-include`";
        Diagnostic::new(&CANNOT_EMIT, outline.origins.span(range), message).with_help("use `#include` for this header")
    }));
    if diagnostics.iter().any(Diagnostic::is_error) {
        return Emitted { text: None, diagnostics };
    }
    jobs.iter().for_each(|job| job.isolate_moved_code(&mut document));
    document.conditionals.settle();

    let hazards = names::hazards(db, outline, config);
    let declarations = function::Prototypes::new(outline);
    let mut out = Writer::new(&document, &hazards);
    let mut copied = document.first_token;
    for job in &jobs {
        out.copy_around(TokenRange::new(copied, job.start), document.comments_before(job.start), &rewrites);
        let printer = Printer::new(job, &out, &mut preamble, &declarations, &linked);
        let faults = printer.print(&mut out, &rewrites);
        diagnostics.extend(faults.into_iter().map(|it| it.map(|range| job.origins.span(range))));
        copied = job.range().end;
    }
    out.copy_around(TokenRange::new(copied, outline.tokens.len() as u32), document.text.len(), &rewrites);
    let declarative = items.iter().filter(|item| item.kind(db) == ItemKind::Declarations);
    let mentioned = declarations.static_functions(declarative.flat_map(|item| item.tokens(db)));
    if !mentioned.is_empty() {
        // Variants and combiners that end up with no call would draw warnings.
        let name = preamble.names.global("omp_mention");
        let uses: String = mentioned.iter().map(|function| format!(" (void){function};")).collect();
        out.line(None, "", "");
        out.line(None, "", &format!("__attribute__((__unused__)) static __inline__ void {name}(void) {{{uses} }}"));
    }
    clones::declarations(db, items).iter().for_each(|line| out.line(None, "", line));
    Emitted { text: Some([preamble.text().as_bytes(), &out.finish()].concat()), diagnostics }
}

/// What to print for a function, unless it stays as it is.
fn job<'a>(
    db: &'a dyn Db,
    item: Item<'a>,
    start: u32,
    code: &'a Code,
    linked: &FxHashSet<Name>,
    optimize: bool,
) -> Option<Job<'a>> {
    let tree = omp_ast::tree(db, item);
    let redeclares = |symbol: &omp_ast::Symbol| symbol.home != omp_ast::Home::File && linked.contains(&symbol.name);
    let changes = !code.replacements.is_empty()
        || !tree.constructs.is_empty()
        || !tree.variant_calls.is_empty()
        || tree.symbols.values().any(redeclares);
    (changes && item.kind(db) == ItemKind::Procedure).then(|| Job {
        name: item.name(db),
        start,
        length: item.tokens(db).len() as u32,
        origins: item.origins(db),
        tree,
        analysis: omp_ast::analysis(db, item),
        code,
        optimize,
    })
}

/// The rewrites that rename function variants, and make every declaration of the `linked` variables thread-local.
fn file_scope_rewrites(outline: &Outline, linked: &FxHashSet<Name>, names: &mut Names) -> Vec<(u32, String)> {
    let mut rewrites: Vec<_> =
        outline.renamed.iter().map(|&it| (it, outline.tokens[it as usize].text.to_string())).collect();
    let declared = outline
        .declarations
        .iter()
        .filter(|it| matches!(it.kind, omp_ast::SymbolKind::Variable | omp_ast::SymbolKind::Function));
    for declaration in declared.collect::<Vec<_>>().chunk_by(|a, b| a.declaration == b.declaration) {
        if declaration.iter().any(|it| linked.contains(&it.name)) {
            let declarators: Vec<_> = declaration.iter().map(|it| (it.declarator, linked.contains(&it.name))).collect();
            let start = declaration[0].declaration.start;
            rewrites.extend(threadprivate::declaration_rewrites(&outline.tokens, start, &declarators, names));
        }
    }
    rewrites.sort();
    rewrites
}

fn is_system(outline: &Outline, token: u32) -> bool {
    outline.origins.spans.get(token as usize).is_some_and(|span| outline.record.is_system(span.file))
}

/// `ranges` in order, without those that lie in another.
fn disjoint(mut ranges: Vec<TokenRange>) -> Vec<TokenRange> {
    ranges.sort_by_key(|range| (range.start, std::cmp::Reverse(range.end)));
    ranges.dedup_by(|later, earlier| earlier.contains_range(*later));
    ranges
}
