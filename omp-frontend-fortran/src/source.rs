//! Reads a file as the host compiler would: the preprocessor, the scanner, then `include` lines.

use std::path::{Path, PathBuf};

use omp_ast::{Config, Db, IncludeLine, Layout, Preprocessed, Settings, SourceFile, SourceForm, TextSegment};
use omp_cpp::{Files, Lexed, MISSING_INCLUDE, Source, Text};
use omp_ir::{Diagnostic, Expansion, Language, Origins, Span, Token, TokenRange};
use rustc_hash::FxHashSet;

use crate::codes::LIMIT;
use crate::head::{Head, heads};
use crate::scan::{Form, Scan, scan, scan_in_chunks};

const MAX_INCLUDE_DEPTH: usize = 32;
const MAX_INCLUDED_TOKENS: usize = 50_000_000;

/// A file's tokens, with those of the files that it includes.
#[derive(Debug, Default)]
pub(crate) struct Read {
    pub tokens: Vec<Token>,
    pub heads: Vec<Head>,
    pub origins: Origins,
    pub layout: Layout,
    pub diagnostics: Vec<Diagnostic<Span>>,
}

pub(crate) fn read(db: &dyn Db, file: SourceFile, settings: Settings) -> Read {
    let config = settings.config(db);
    let (form, preprocess) = conventions(file.path(db), config);
    let mut read = Read::default();
    (read.layout.form, read.layout.line_length) = (form.form, form.line_length);

    let main = match Disk(db).source(file).filter(|_| preprocess) {
        Some(source) => {
            let text = omp_cpp::preprocess_traditional(&config.preprocessor(Language::Fortran), &source, &Disk(db));
            let mut main = scan_in_chunks(db, &text.text, file.id(db), form);
            read.origins.expansions = relocate(&mut main, &text);
            read.note_preprocessing(text);
            main
        }
        None => scan_in_chunks(db, file.text(db).unwrap_or_default(), file.id(db), form),
    };
    if main.includes.is_empty() {
        read.note_lines(&main);
        (read.tokens, read.origins.spans, read.heads) = (main.tokens, main.spans, main.heads);
    } else {
        let expansions = std::mem::take(&mut read.origins.expansions);
        let mut includer = Includer { db, config, form, main: file, read, seen: FxHashSet::default(), failed: false };
        includer.splice(&main, &expansions, file, 0);
        read = includer.read;
        read.heads = heads(&read.tokens);
    }
    read
}

/// The form of the file at `path` and whether it is preprocessed, by gfortran's rules.
fn conventions(path: &Path, config: &Config) -> (Form, bool) {
    let suffix = path.extension().and_then(|it| it.to_str()).unwrap_or_default();
    let is_fixed = ["f", "for", "ftn", "fpp", "f77"].iter().any(|it| it.eq_ignore_ascii_case(suffix));
    let form = config.fortran.form.unwrap_or(if is_fixed { SourceForm::Fixed } else { SourceForm::Free });
    let line_length = Some(config.fortran.fixed_line_length.unwrap_or(72));
    let line_length = line_length.filter(|&length| form == SourceForm::Fixed && length > 0);
    (Form { form, line_length }, config.fortran.preprocess.unwrap_or(suffix.starts_with('F') || suffix == "fpp"))
}

struct Disk<'db>(&'db dyn Db);

impl Disk<'_> {
    fn source(&self, file: SourceFile) -> Option<Source> {
        Some(Source { id: file.id(self.0), path: file.path(self.0).into(), lexed: lexed(self.0, file).clone()? })
    }
}

impl Files for Disk<'_> {
    fn open(&self, path: &Path) -> Option<Source> {
        self.source(self.0.file(path))
    }

    fn poll(&self) {
        self.0.unwind_if_revision_cancelled();
    }
}

#[salsa::tracked]
fn lexed(db: &dyn Db, file: SourceFile) -> Option<Lexed> {
    Some(omp_cpp::lex_traditional(file.text(db)?.into()))
}

/// An included file is scanned once, however many procedures include it.
#[salsa::tracked]
fn included(db: &dyn Db, file: SourceFile, form: Form) -> Scan {
    scan(file.text(db).unwrap_or_default(), file.id(db), form, &|| db.unwind_if_revision_cancelled())
}

/// Turns spans of preprocessed text into spans of the user's files, and finds the tokens of each expansion.
fn relocate(scan: &mut Scan, text: &Text) -> Vec<Expansion> {
    let place = |span: Span| text.span(span.range.start().into(), span.range.end().into());
    let mut expansions: Vec<Expansion> = Vec::new();
    let (mut segments, mut current) = (text.segments.iter().peekable(), None);
    let mut previous = Span::default();
    for (index, span) in (0..).zip(&mut scan.spans) {
        let (start, end): (u32, u32) = (span.range.start().into(), span.range.end().into());
        // The end of a statement has no text, and stays with the token before it.
        if start == end {
            *span = Span::new(previous.file, previous.range.end().into(), previous.range.end().into());
            continue;
        }
        while let Some(segment) = segments.next_if(|it| it.start <= start) {
            current = Some(segment);
        }
        let is_whole = segments.peek().is_none_or(|next| end <= next.start);
        *span = match current {
            Some(segment) if is_whole && !segment.expanded => {
                let first = u32::from(segment.source.range.start()) + (start - segment.start);
                Span::new(segment.source.file, first, first + (end - start))
            }
            _ => place(*span),
        };
        if current.is_some_and(|it| it.expanded) {
            match expansions.last_mut().filter(|last| last.call == *span) {
                Some(last) => last.tokens.end = index + 1,
                None => {
                    expansions.push(Expansion { call: *span, tokens: TokenRange::at(index), quotes_arguments: false })
                }
            }
        }
        previous = *span;
    }
    scan.sentinels.iter_mut().for_each(|span| *span = place(*span));
    scan.near_misses.iter_mut().for_each(|it| (it.line, it.sentinel) = (place(it.line), place(it.sentinel)));
    scan.diagnostics.iter_mut().for_each(|it| it.location = place(it.location));
    expansions
}

impl Read {
    fn note_preprocessing(&mut self, Text { text, segments, record, diagnostics }: Text) {
        let segments =
            segments.iter().map(|it| TextSegment { start: it.start, source: it.source, expanded: it.expanded });
        self.layout.preprocessed = Some(Preprocessed { text, segments: segments.collect() });
        self.layout.files.extend(record.files.iter().map(|it| it.path.to_path_buf()));
        self.layout.inactive.extend(record.inactive.iter().map(|it| it.span));
        self.layout.inactive_directives.extend(record.inactive.iter().flat_map(|it| &it.directives));
        self.diagnostics.extend(diagnostics);
    }

    fn note_lines(&mut self, scan: &Scan) {
        self.layout.conditional_sentinels.extend(&scan.sentinels);
        self.layout.near_misses.extend(&scan.near_misses);
        self.diagnostics.extend(scan.diagnostics.iter().cloned());
    }
}

/// Puts the tokens of included files in place of `include` lines.
struct Includer<'db> {
    db: &'db dyn Db,
    config: &'db Config,
    form: Form,
    main: SourceFile,
    read: Read,
    /// The paths that have been read, and the names that have been reported missing.
    seen: FxHashSet<PathBuf>,
    failed: bool,
}

impl Includer<'_> {
    fn splice(&mut self, scan: &Scan, expansions: &[Expansion], file: SourceFile, depth: usize) {
        if self.seen.insert(file.path(self.db).into()) {
            self.read.note_lines(scan);
            self.read.layout.files.extend((depth > 0).then(|| file.path(self.db).into()));
        }
        let (mut copied, mut expansions) = (0, expansions.iter().peekable());
        for line in scan.includes.iter().map(|&line| Some(line as usize)).chain([None]) {
            let end = line.unwrap_or(scan.tokens.len());
            let shift = |index: u32| index - copied as u32 + self.read.tokens.len() as u32;
            while let Some(it) = expansions.next_if(|it| (it.tokens.start as usize) < end) {
                if it.tokens.start as usize >= copied {
                    let tokens = TokenRange::new(shift(it.tokens.start), shift(it.tokens.end));
                    self.read.origins.expansions.push(Expansion { tokens, ..*it });
                }
            }
            self.read.tokens.extend_from_slice(&scan.tokens[copied..end]);
            self.read.origins.spans.extend_from_slice(&scan.spans[copied..end]);
            let Some(line) = line else { break };
            let found = self.include(scan.tokens[line + 1], scan.spans[line].cover(scan.spans[line + 1]), file, depth);
            copied = if found { line + 3 } else { line };
        }
    }

    fn include(&mut self, literal: Token, span: Span, from: SourceFile, depth: usize) -> bool {
        let literal = literal.text.to_str();
        let name = Path::new(literal.trim_matches(['\'', '"']));
        let beside = [self.main, from].into_iter().filter_map(|file| file.path(self.db).parent());
        let user =
            beside.chain(self.config.include_folders.iter().chain(&self.config.fortran.module_folder).map(|it| &**it));
        let folders = user.map(|it| (it, false)).chain(self.config.system_folders.iter().map(|it| (&**it, true)));
        let mut files = folders.map(|(folder, system)| (self.db.file(&folder.join(name)), system));
        let found = files.find(|(file, _)| file.text(self.db).is_some());
        let system = found.is_some_and(|it| it.1);
        self.read.layout.includes.push(IncludeLine { span, file: found.map(|it| it.0.id(self.db)), system });
        let Some((file, _)) = found else {
            if self.seen.insert(name.into()) {
                let message = format!("cannot find the included file `{}`", name.display());
                self.read.diagnostics.push(Diagnostic::new(&MISSING_INCLUDE, span, message));
            }
            return false;
        };
        if !self.failed && (depth >= MAX_INCLUDE_DEPTH || self.read.tokens.len() > MAX_INCLUDED_TOKENS) {
            let message = format!("includes nest over {MAX_INCLUDE_DEPTH} deep or exceed {MAX_INCLUDED_TOKENS} tokens");
            self.read.diagnostics.push(Diagnostic::new(&LIMIT, span, message));
            self.failed = true;
        }
        if !self.failed {
            self.splice(included(self.db, file, self.form), &[], file, depth + 1);
        }
        true
    }
}
