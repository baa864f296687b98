//! The Fortran emitter. `docs/lowering-fortran.md` describes what it writes.
//!
//! Output is put together statement by statement from the items' tokens. A statement in which nothing changes is
//! copied from its file with its comments, so the result is preprocessed but otherwise reads as the user wrote it.

mod atomic;
mod expression;
mod files;
mod hoist;
mod index;
mod kernel;
mod labels;
mod launch;
mod needs;
mod output;
mod parcel;
mod place;
mod plan;
mod printer;
mod private;
mod procedure;
mod pure;
mod redeclare;
mod region;
mod source;
mod statement;
mod statement_function;
mod support;
mod text;
mod threadprivate;
mod types;
mod variant;
mod vector;

use files::Files;
use index::Index;
use omp_ast::{
    Db, DeclarationKind, Home, Item, ModuleDefinition, SourceForm, StmtKind, Symbol, SymbolKind, Tree, Unit,
};
use omp_ir::{Diagnostic, FileId, Language, Span, TokenRange};
use omp_lower::Options;
use omp_lower::code::Code;
use output::{Container, Output, fingerprint};
use printer::{Context, Printer};
use rustc_hash::{FxHashMap, FxHashSet};
use support::Support;
use text::{Line, Origin};

use crate::{Emitted, LargeLocals, LineMarkers};

/// An item with its tree and its lowering.
type Part<'db> = (Item<'db>, &'db Tree, &'db Code);

pub(crate) fn emit(db: &dyn Db, unit: Unit, options: &Options, markers: LineMarkers, locals: LargeLocals) -> Emitted {
    let host = db.host(Language::Fortran);
    let Some(layout) = host.layout(db, unit) else { return Emitted::default() };
    let (mut parts, mut diagnostics) = (Vec::new(), Vec::new());
    for &item in &host.items(db, unit).items {
        let lowered = omp_lower::lower(db, item, options);
        diagnostics.extend(omp_ast::locate(db, item, lowered.diagnostics.clone()));
        parts.push((item, omp_ast::tree(db, item), &lowered.code));
    }
    let parts = parts.as_slice();
    // Files that differ must not share a module's name, wherever they lie and whenever they are compiled.
    let hash = fingerprint(parts.iter().flat_map(|it| it.0.tokens(db)).map(|it| it.text.as_bytes()));
    let output = Output {
        files: Files::new(db, layout),
        support: Support::new(format!("ompk_{hash:016x}"), externals(parts)),
        container: Container::default(),
        varying_blocks: varying_blocks(parts),
        changed: false,
        prefixes: Vec::new(),
        marks_everything: markers == LineMarkers::Everywhere,
        locals,
        count: 0,
    };
    let mut writer = Writer { db, output, lines: Vec::new(), diagnostics };
    let mut definitions = layout.modules.iter();
    let mut rest = parts;
    while let [first, others @ ..] = rest {
        let is_module = first.1.procedures.values().next().is_some_and(|it| it.kind == omp_ast::ProcedureKind::Module);
        let definition = if is_module { definitions.next() } else { None };
        let name = format!("{}_{}", writer.output.support.name, parts.len() - others.len());
        writer.output.container = Container::new(name, definition);
        let count = others.iter().take_while(|it| is_module && it.0.module(db) == first.0.module(db)).count();
        match definition {
            Some(definition) => writer.module(definition, first, &others[..count]),
            None => writer.program_unit(first),
        }
        rest = &others[count..];
    }
    writer.finish(unit)
}

/// The external procedures that the file names and gives no interface.
fn externals(parts: &[Part]) -> FxHashSet<omp_ir::Name> {
    let symbols = parts.iter().flat_map(|it| it.1.symbols.values());
    let is_external = |it: &&Symbol| it.kind == SymbolKind::Function && !matches!(it.home, Home::Module { .. });
    let mut names: FxHashSet<_> = symbols.filter(is_external).map(|it| it.name).collect();
    for (_, tree, _) in parts {
        for statement in tree.statements.values() {
            if let StmtKind::Declaration(it) = &statement.kind
                && it.kind == DeclarationKind::Interface
            {
                it.entities.iter().for_each(|entity| _ = names.remove(&tree[entity.symbol].name));
            }
        }
    }
    names
}

fn varying_blocks(parts: &[Part]) -> FxHashSet<omp_ir::Name> {
    let mut layouts = FxHashMap::default();
    let blocks = parts.iter().flat_map(|it| threadprivate::threadprivate_blocks(it.1).map(|block| (it.1, block)));
    let differs = |&(tree, block): &(&Tree, omp_ast::SymbolId)| {
        let layout = threadprivate::block_layout(tree, block);
        *layouts.entry(tree[block].name).or_insert(layout) != layout
    };
    blocks.filter(differs).map(|(tree, block)| tree[block].name).collect()
}

struct Writer<'db> {
    db: &'db dyn Db,
    output: Output<'db>,
    lines: Vec<Line>,
    diagnostics: Vec<Diagnostic<Span>>,
}

impl<'db> Writer<'db> {
    fn item<T>(&mut self, &(item, tree, code): &Part<'db>, write: impl FnOnce(&mut Printer) -> T) -> T {
        let (origins, index) = (item.origins(self.db), Index::new(tree));
        let mut printer = Printer::new(&mut self.output, tree, code, origins, &index);
        printer.plan();
        let result = write(&mut printer);
        printer.finish_hoisting();
        self.diagnostics.extend(omp_ast::locate(self.db, item, printer.diagnostics));
        result
    }

    fn procedure(&mut self, part: &Part<'db>) -> Vec<Line> {
        let whole = TokenRange::new(0, part.0.tokens(self.db).len() as u32);
        let first = part.1.procedures.iter().next().filter(|_| part.0.kind(self.db) == omp_ast::ItemKind::Procedure);
        self.item(part, |printer| match first {
            Some((procedure, _)) => printer.procedure(procedure, Context::default()).0,
            None => printer.declarations(whole),
        })
    }

    fn program_unit(&mut self, part: &Part<'db>) {
        let lines = self.procedure(part);
        let container = std::mem::take(&mut self.output.container);
        if !container.is_empty() && part.0.kind(self.db) == omp_ast::ItemKind::Procedure {
            self.output.changed = true;
            let support = Some(&self.output.support)
                .filter(|it| it.requests > 0)
                .map(|it| Line::plain(2, format!("use {}", it.name)));
            self.lines
                .extend(Line::template(0, &format!("module {}", container.name)).chain(support).chain(container.uses));
            self.lines.extend(container.declarations.into_iter().chain(access("private", &container.private)));
            self.lines.extend(Line::template(0, "contains").chain(container.procedures));
            self.lines.extend(Line::template(0, "end module"));
        }
        self.lines.extend(lines);
    }

    fn module(&mut self, definition: &ModuleDefinition, specification: &Part<'db>, procedures: &[Part<'db>]) {
        let (tree, length) = (specification.1, specification.0.tokens(self.db).len() as u32);
        let Some(module) = tree.procedures.values().next() else { return };
        let (start, end) = (module.header.end, tree[module.body].range.end.max(module.header.end));
        let ranges = [TokenRange::new(0, start), TokenRange::new(start, end), TokenRange::new(end, length)];
        let [header, body, last] = self.item(specification, |printer| ranges.map(|it| printer.declarations(it)));
        // What is generated for a procedure comes before it, since gfortran must have seen an interface to use it.
        for part in procedures {
            let lines = self.procedure(part);
            self.output.container.procedures.extend(lines);
        }
        let container = std::mem::take(&mut self.output.container);
        self.output.changed |= !container.uses.is_empty() || !container.declarations.is_empty();
        self.lines.extend(header.into_iter().chain(container.uses).chain(body).chain(container.declarations));
        if definition.ancestor.is_none() {
            self.lines.extend(access("private", &container.private).chain(access("public", &container.public)));
        }
        if definition.contains.is_some() {
            self.lines.extend(last.into_iter().chain(container.procedures));
            definition.end.into_iter().for_each(|end| self.end_of_module(end));
        } else {
            self.lines.extend((!container.procedures.is_empty()).then(|| Line::plain(0, "contains")));
            self.lines.extend(container.procedures.into_iter().chain(last));
        }
    }

    fn end_of_module(&mut self, end: Span) {
        let files = &self.output.files;
        self.lines.extend(files.comments_before(end).map(Line::Copy));
        let origin = Origin::User(files.position(end));
        let rewritten = || Line::Statement { origin, indent: 0, label: None, text: "end".into() };
        self.lines.push(files.whole_lines(end).map_or_else(rewritten, Line::Copy));
    }

    fn finish(self, unit: Unit) -> Emitted {
        let Self { db, output: Output { files, support, changed, prefixes, .. }, lines, diagnostics } = self;
        let main = unit.file(db).id(db);
        let changed = changed || !files.layout.conditional_sentinels.is_empty();
        if !changed && prefixes.is_empty() {
            return Emitted { text: None, diagnostics };
        }
        let width = unit.settings(db).config(db).fortran.free_line_length;
        let text = (!changed).then(|| with_prefixes(&files, main, &prefixes)).flatten().unwrap_or_else(|| {
            let last = files.last_comments(main).map(Line::Copy);
            text::render(&files, &support.lines().into_iter().chain(lines).chain(last).collect::<Vec<_>>(), width)
        });
        Emitted { text: Some(text), diagnostics }
    }
}

/// The file as it is, but for `recursive` before each of `headers`, if those fit.
fn with_prefixes(files: &Files, main: FileId, headers: &[Span]) -> Option<Vec<u8>> {
    const PREFIX: &[u8] = b"recursive ";
    let (file, mut text, mut copied) = (files.get(main), Vec::new(), 0);
    let width = if files.layout.form == SourceForm::Fixed { files.layout.line_length } else { Some(132) };
    let mut headers = headers.to_vec();
    headers.sort_by_key(|it| it.range.start());
    for header in headers {
        let (start, line) = (usize::from(header.range.start()), file.line(files.position(header).line));
        let fits = width.is_none_or(|it| line.len() + PREFIX.len() <= it as usize);
        if header.file != main || !fits || !file.is_untouched(header.range.into()) || start < copied {
            return None;
        }
        file.copy(copied..start, &mut text);
        text.extend_from_slice(PREFIX);
        copied = start;
    }
    file.copy(copied..file.text.len(), &mut text);
    Some(text)
}

fn access(keyword: &'static str, names: &[String]) -> impl Iterator<Item = Line> {
    names.chunks(64).map(move |names| Line::plain(2, format!("{keyword} :: {}", names.join(", "))))
}

impl Printer<'_, '_> {
    /// The lines of statements that lie in no procedure.
    fn declarations(&mut self, range: TokenRange) -> Vec<Line> {
        let starts =
            std::iter::successors(Some(range.start), |&it| Some(self.statement_end(it)).filter(|&it| it < range.end));
        let starts: Vec<_> = starts.collect();
        self.edits.declarations.extend(starts);
        self.in_context(Context { sees_names: true, ..Context::default() }, |this| this.source(range, &[])).0
    }
}
