//! The preprocessor's state and its main loop over files.

use std::mem;
use std::path::Path;
use std::sync::Arc;

use omp_ir::{Code, Diagnostic, FileId, Name, Span, Token, TokenKind, TokenRange};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::codes::{EXPANSION_LIMIT, PREPROCESSOR_SYNTAX};
use crate::expand::Expander;
use crate::include::{Found, HeaderName};
use crate::index::MAX_FILE_BYTES;
use crate::lexer::next_lexeme;
use crate::macros::{Macro, Macros};
use crate::{Config, Files, Lexed, Output, Source, Text, builtin};

/// Stands for the text of [`Config::definitions`].
const DEFINITIONS_FILE: FileId = FileId(u32::MAX - 2);

/// A token with the place to show for it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Item {
    pub token: Token,
    pub span: Span,
}

/// What outlives the prelude.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct State {
    pub macros: Macros,
    pub pushed: Vec<(Name, Option<Macro>)>,
    pub once: FxHashSet<FileId>,
    pub read: FxHashSet<FileId>,
    pub counter: u32,
    /// A limit was passed, so nothing more is read.
    pub stopped: bool,
}

impl State {
    pub fn new(config: &Config) -> Self {
        let mut macros = Macros::new();
        builtin::define(config, &mut macros);
        let (once, read) = Default::default();
        Self { macros, pushed: Vec::new(), once, read, counter: 0, stopped: false }
    }
}

/// A file that is being read.
pub(crate) struct Frame {
    pub source: Source,
    pub position: usize,
    /// Where the present run of text ends: at a directive, or at the end of an OpenMP directive or of the file.
    pub limit: usize,
    pub next_directive: usize,
    /// Within an OpenMP directive, where the next line starts.
    pub pragma_end: Option<usize>,
    pub system: bool,
    /// Whether its lines are recorded. Unlike `system`, no line changes it.
    pub recorded: bool,
    /// Where `#include_next` goes on searching.
    pub next_folder: Option<usize>,
    /// The recorded line that included it.
    pub include_line: Option<usize>,
    /// An offset and the number of its line, which `#line` sets.
    pub known_line: (usize, u32),
    /// The string literal that `#line` gave for its name.
    pub presumed_name: Option<Name>,
}

impl Frame {
    pub fn new(mut source: Source, system: bool, config: &Config) -> Self {
        if config.trigraphs {
            source.lexed = source.lexed.with_trigraphs();
        }
        let start = source.lexed.start() as usize;
        let mut frame = Self {
            source,
            position: 0,
            limit: 0,
            next_directive: 0,
            pragma_end: None,
            system,
            recorded: !system,
            next_folder: None,
            include_line: None,
            known_line: (0, 1),
            presumed_name: None,
        };
        frame.seek(start, 0);
        frame
    }

    /// Goes on at `position`, with the directive at `index` as the next.
    pub fn seek(&mut self, position: usize, index: usize) {
        let lexed = &self.source.lexed;
        self.limit = lexed.directives().get(index).map_or(lexed.bytes().len(), |next| next.start as usize);
        (self.position, self.next_directive) = (position, index);
    }

    #[inline]
    pub fn span(&self, start: usize, end: usize) -> Span {
        Span::new(self.source.id, start as u32, end as u32)
    }
}

pub(crate) struct Preprocessor<'a> {
    pub config: &'a Config,
    pub files: &'a dyn Files,
    pub state: State,
    pub frame: Frame,
    pub includers: Vec<Frame>,
    /// How many of `includers` lie beyond the present run.
    pub floor: usize,
    pub includes_entered: u32,
    pub expander: Expander,
    pub searches: FxHashMap<(HeaderName, usize), Option<Found>>,
    pub output: Output,
    /// The output in traditional mode.
    pub text: Option<Text>,
    system_since: Option<u32>,
}

impl<'a> Preprocessor<'a> {
    pub fn new(config: &'a Config, files: &'a dyn Files, state: State, main: &Source) -> Self {
        Self {
            config,
            files,
            state,
            frame: Frame::new(main.clone(), false, config),
            includers: Vec::new(),
            floor: 0,
            includes_entered: 0,
            expander: Expander::default(),
            searches: FxHashMap::default(),
            output: Output::default(),
            text: None,
            system_since: None,
        }
    }

    /// Runs the definitions and the forced includes through `run`.
    pub fn predefine(&mut self, lex: fn(Arc<[u8]>) -> Lexed, run: fn(&mut Self)) {
        let config = self.config;
        let lexed = lex(config.definitions.as_slice().into());
        let source = Source { id: DEFINITIONS_FILE, path: Path::new("<command line>").into(), lexed };
        self.enter(Frame::new(source, true, &Config::default()));
        self.run_entered(run);
        self.output.diagnostics.clear();
        for path in &config.macro_includes {
            self.force_include(path, run);
        }
        self.discard_output();
        for path in &config.forced_includes {
            self.force_include(path, run);
        }
    }

    fn discard_output(&mut self) {
        self.output.tokens.clear();
        self.output.origins = Default::default();
        self.output.system.clear();
        self.output.record.lines.clear();
        self.text.iter_mut().for_each(|text| *text = Text::default());
    }

    /// Reads the file that was just entered, and leaves it.
    pub fn run_entered(&mut self, run: fn(&mut Self)) {
        self.floor = self.includers.len();
        run(self);
        self.floor = 0;
        while self.leave() {}
    }

    /// Skips the main file's first `count` directives, which the prelude ran.
    pub fn resume_after(&mut self, count: usize) {
        let lexed = self.frame.source.lexed.clone();
        if let Some(last) = count.checked_sub(1).and_then(|last| lexed.directives().get(last)) {
            self.frame.seek(last.next as usize, count);
        }
        let estimate = lexed.bytes().len().min(MAX_FILE_BYTES / 16) / 3;
        self.output.tokens.reserve(estimate);
        self.output.origins.spans.reserve(estimate);
        self.check_file();
    }

    /// Reports the faults in the structure of the file that was just entered.
    pub fn check_file(&mut self) {
        let Source { id, lexed, .. } = self.frame.source.clone();
        if lexed.bytes().len() > MAX_FILE_BYTES {
            self.stop(Span::new(id, 0, 0), format!("the file is larger than the limit of {MAX_FILE_BYTES} bytes"));
        }
        for fault in lexed.faults() {
            self.report(&PREPROCESSOR_SYNTAX, Span::new(id, fault.start, fault.end), fault.message);
        }
    }

    pub fn run(&mut self) {
        while !self.state.stopped {
            let Some(item) = self.copy_plain_tokens().or_else(|| self.next_from_file(true)) else { break };
            match self.state.macros.get(item.token.text) {
                Some(_) => self.expand_outermost(item),
                None => self.emit(item),
            }
        }
    }

    /// The hot loop: copies tokens to the output, up to one that may be a macro or to the end of the run of text.
    fn copy_plain_tokens(&mut self) -> Option<Item> {
        let Self { frame, output, state, .. } = self;
        let (text, mut position) = (&frame.source.lexed.bytes()[..frame.limit], frame.position);
        while let Some(lexeme) = next_lexeme(text, position) {
            position = lexeme.end;
            let span = frame.span(lexeme.start, lexeme.end);
            if state.macros.may_have(lexeme.token.text) {
                frame.position = position;
                return Some(Item { token: lexeme.token, span });
            }
            output.tokens.push(lexeme.token);
            output.origins.spans.push(span);
        }
        frame.position = frame.limit;
        None
    }

    /// The next token of the file, running directives on the way. The end of a file is passed only if `leave_files`.
    pub fn next_from_file(&mut self, leave_files: bool) -> Option<Item> {
        while !self.state.stopped {
            let frame = &mut self.frame;
            if let Some(lexeme) = next_lexeme(&frame.source.lexed.bytes()[..frame.limit], frame.position) {
                frame.position = lexeme.end;
                return Some(Item { token: lexeme.token, span: frame.span(lexeme.start, lexeme.end) });
            }
            if let Some(next) = frame.pragma_end.take() {
                let span = frame.span(frame.limit, frame.limit);
                frame.seek(next, frame.next_directive);
                return Some(Item { token: Token::fixed(TokenKind::PragmaEnd), span });
            }
            if frame.next_directive < frame.source.lexed.directives().len() {
                if let Some(pragma_start) = self.run_directive() {
                    return Some(pragma_start);
                }
            } else if !(leave_files && self.leave()) {
                break;
            }
        }
        None
    }

    #[inline]
    pub fn emit(&mut self, item: Item) {
        self.output.tokens.push(item.token);
        self.output.origins.spans.push(item.span);
    }

    /// How much has been output, in tokens or in traditional mode in bytes.
    pub fn output_length(&self) -> u32 {
        self.text.as_ref().map_or(self.output.tokens.len(), |text| text.text.len()) as u32
    }

    pub fn enter(&mut self, frame: Frame) {
        self.files.poll();
        self.includers.push(mem::replace(&mut self.frame, frame));
        self.set_system(self.frame.system);
        self.check_file();
    }

    /// Returns to the includer, if the present run has one.
    pub fn leave(&mut self) -> bool {
        let Some(includer) = (self.includers.len() > self.floor).then(|| self.includers.pop()).flatten() else {
            return false;
        };
        let (left, end) = (mem::replace(&mut self.frame, includer), self.output_length());
        if let Some(line) = left.include_line.and_then(|index| self.output.record.lines.get_mut(index)) {
            line.tokens.end = end;
        }
        self.set_system(self.frame.system);
        true
    }

    pub fn set_system(&mut self, system: bool) {
        self.frame.system = system;
        let now = self.output_length();
        if system {
            self.system_since.get_or_insert(now);
        } else if let Some(start) = self.system_since.take().filter(|&start| start < now) {
            match self.output.system.last_mut() {
                Some(last) if last.end == start => last.end = now,
                _ => self.output.system.push(TokenRange::new(start, now)),
            }
        }
    }

    pub fn report(&mut self, code: &'static Code, span: Span, message: impl Into<String>) {
        let diagnostic = Diagnostic::new(code, self.expander.place(span), message);
        if !self.state.stopped && (diagnostic.is_error() || !self.frame.system) {
            self.output.diagnostics.push(diagnostic);
        }
    }

    /// Reports a limit and reads no further.
    pub fn stop(&mut self, span: Span, message: String) {
        self.report(&EXPANSION_LIMIT, span, message);
        self.state.stopped = true;
    }

    pub fn finish(mut self) -> (Output, State) {
        while self.leave() {}
        self.set_system(false);
        (self.output, self.state)
    }
}
