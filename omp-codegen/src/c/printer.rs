//! The state of printing one function with all that is outlined from it, and the layout of generated lines.

use omp_ast::{Analysis, ItemDiagnostic, StmtId, Tree};
use omp_ir::{Diagnostic, Name, Origins, TokenRange};
use omp_lower::code::{Code, FunctionId, LocalId, RegionId, Replacement, Stmt, Variable};
use rustc_hash::{FxHashMap, FxHashSet};

use super::binding::{Place, ReadFlag};
use super::copy::{Rewrites, rewrites_in};
use super::document::{Document, Location};
use super::function::Prototypes;
use super::import::Imports;
use super::launch::DataBlock;
use super::preamble::Preamble;
use super::threadprivate;
use super::uses::Uses;
use super::writer::Writer;
use crate::{CANNOT_EMIT, LineMarkers};

pub(super) const INDENT: &str = "    ";

/// A function of the user's that changes.
pub(super) struct Job<'a> {
    pub name: Name,
    /// Its first token, in the unit's numbering.
    pub start: u32,
    pub length: u32,
    pub origins: &'a Origins,
    pub tree: &'a Tree,
    pub analysis: &'a Analysis,
    pub code: &'a Code,
    /// Whether to make the output longer where that makes it faster.
    pub optimize: bool,
}

impl<'a> Job<'a> {
    pub fn range(&self) -> TokenRange {
        self.in_unit(TokenRange::new(0, self.length))
    }

    pub fn in_unit(&self, range: TokenRange) -> TokenRange {
        TokenRange::new(self.start + range.start, self.start + range.end)
    }

    /// Visits every statement of its threaded code.
    pub fn walk(&self, mut visit: impl FnMut(&'a Stmt)) {
        self.statements().for_each(|statement| statement.walk(&mut visit));
    }

    /// The outermost statements of its replacements, regions and generated functions.
    pub fn statements(&self) -> impl Iterator<Item = &'a Stmt> + use<'a> {
        let Code { replacements, regions, functions, .. } = self.code;
        let bodies = regions.values().map(|it| &it.body).chain(functions.values().map(|it| &it.body));
        replacements.iter().map(|it| &it.code).chain(bodies).flatten()
    }

    /// Dissolves the conditionals that reach into or out of the text that is replaced or moved.
    pub fn isolate_moved_code(&self, document: &mut Document<'_>) {
        let mut ranges = Vec::new();
        let bytes = |it: &Replacement| document.bytes(self.in_unit(it.range));
        ranges.extend(self.code.replacements.iter().map(bytes));
        self.walk(|statement| {
            if let Stmt::Source(source, replacements) = statement {
                let range = self.in_unit(self.tree[*source].range);
                ranges.push(document.gap(range.start).start..document.bytes(range).end);
                ranges.extend(replacements.iter().map(bytes));
            }
        });
        ranges.into_iter().for_each(|bytes| document.conditionals.isolate(bytes));
    }
}

/// One C function that is being printed.
pub(super) struct Frame<'a> {
    pub out: Writer<'a>,
    /// What variables stand for, where that is not what they stood for on entry.
    pub bindings: FxHashMap<Variable, Place>,
    /// What it takes from outside, unless it is the user's own function.
    pub imports: Option<Imports>,
    /// The data block of the launch that is being printed.
    pub launch: Option<DataBlock>,
    /// The token that generated code is attributed to.
    pub line: u32,
    /// The first token of a user's expression that waits to be written, which its line is attributed to instead.
    pub quoted: Option<u32>,
    /// The tokens of the innermost replacement.
    pub replaced: TokenRange,
    /// The user's statement that is being copied.
    pub source: Option<StmtId>,
    pub indent: String,
    /// The labels of the enclosing labeled blocks, each with its name once it has been used.
    pub labels: Vec<(omp_lower::code::LabelId, Option<String>)>,
    /// The user's symbols that have been read under their own declarations.
    pub read: FxHashSet<omp_ast::SymbolId>,
    /// How often each token of a label has been written.
    pub label_copies: FxHashMap<u32, u32>,
    pub braces: Vec<Braces>,
}

/// A generated compound statement that is open.
#[derive(Default)]
pub(super) struct Braces {
    /// Whether it declares, or must still be able to see, a name of the user's.
    pub has_user_names: bool,
    pub has_statement: bool,
    /// Braces opened only so that a declaration does not follow a statement.
    extra: usize,
    /// Its generated variables, which must not draw a warning if nothing reads them.
    pub variables: Vec<(String, ReadFlag)>,
}

impl Braces {
    /// The body of an outlined function, whose first lines are written last.
    pub fn after_imports() -> Self {
        Self { has_user_names: true, has_statement: true, ..Self::default() }
    }
}

/// Prints one [`Job`].
pub(super) struct Printer<'a, 'p> {
    pub job: &'a Job<'a>,
    pub tree: &'a Tree,
    pub code: &'a Code,
    pub document: &'a Document<'a>,
    pub prototypes: &'a Prototypes<'a>,
    /// The threadprivate variables with linkage.
    pub linked: &'a FxHashSet<Name>,
    pub preamble: &'p mut Preamble,
    pub uses: Uses,
    pub frame: Frame<'a>,
    /// Rewrites of declarations, which hold wherever they are printed.
    pub fixed: Vec<(u32, String)>,
    /// The declarations that go before the user's function.
    pub before: Vec<String>,
    /// The functions that go after it, each with its depth of nesting.
    pub after: Vec<(usize, Writer<'a>)>,
    pub depth: usize,
    pub local_names: FxHashMap<LocalId, String>,
    pub region_names: FxHashMap<RegionId, String>,
    pub function_names: FxHashMap<FunctionId, String>,
    /// Names that were made up for things of the user's, by what they stand for.
    pub made_names: FxHashMap<String, String>,
    /// The names of the variables from outside that each replaced range uses, as far as they were asked for.
    pub outer_names: FxHashMap<TokenRange, FxHashSet<Name>>,
    /// Whether places are wanted only for their types.
    pub inquiring: bool,
    diagnostics: Vec<ItemDiagnostic>,
}

impl<'a> Frame<'a> {
    pub fn new(out: Writer<'a>, imports: Option<Imports>, line: u32, replaced: TokenRange) -> Self {
        Self {
            out,
            bindings: FxHashMap::default(),
            imports,
            launch: None,
            line,
            quoted: None,
            replaced,
            source: None,
            indent: INDENT.to_owned(),
            labels: Vec::new(),
            read: FxHashSet::default(),
            label_copies: FxHashMap::default(),
            braces: Vec::new(),
        }
    }
}

impl<'a, 'p> Printer<'a, 'p> {
    pub fn new(
        job: &'a Job<'a>,
        out: &Writer<'a>,
        preamble: &'p mut Preamble,
        prototypes: &'a Prototypes<'a>,
        linked: &'a FxHashSet<Name>,
    ) -> Self {
        preamble.names.start_function();
        Self {
            job,
            tree: job.tree,
            code: job.code,
            document: out.document,
            prototypes,
            linked,
            preamble,
            uses: Uses::new(job, out.hazards),
            frame: Frame::new(out.fork(None), None, 0, TokenRange::default()),
            fixed: Vec::new(),
            before: Vec::new(),
            after: Vec::new(),
            depth: 0,
            local_names: FxHashMap::default(),
            region_names: FxHashMap::default(),
            function_names: FxHashMap::default(),
            made_names: FxHashMap::default(),
            outer_names: FxHashMap::default(),
            inquiring: false,
            diagnostics: Vec::new(),
        }
    }

    /// Appends the function to `out`, between what it needs declared and what is outlined from it.
    pub fn print(mut self, out: &mut Writer<'a>, rewrites: &Rewrites) -> Vec<ItemDiagnostic> {
        let Self { job, code, linked, .. } = self;
        let hoisted = |symbol| self.uses.hoisted.contains(&symbol);
        self.fixed = threadprivate::local_rewrites(job.tree, linked, hoisted, &mut self.preamble.names);
        self.fixed.extend(rewrites_in(rewrites, job.range()).iter().map(|(at, text)| (at - job.start, text.clone())));
        self.fixed.sort();
        if !code.replacements.is_empty() {
            self.frame.out.save_macros(self.document.bytes(job.range()));
        }
        self.frame.out.copy(self.document.comments_before(job.start)..self.document.gap(job.start).end);
        self.name_functions();
        self.source(TokenRange::new(0, job.length), &code.replacements);
        code.functions.iter().for_each(|(id, _)| self.generated_function(id));

        let mut own = std::mem::replace(&mut self.frame.out, out.fork(None));
        // Functions of one depth follow the source, so each depth replays the macro lines once.
        self.after.sort_by_key(|function| function.0);
        self.after.drain(..).for_each(|(_, function)| own.append(function));
        own.release_macros();
        let blank = self.before.first().map(|_| "");
        self.before.iter().map(String::as_str).chain(blank).for_each(|line| out.line(None, "", line));
        out.append_function(own);
        self.diagnostics
    }

    /// Reports what cannot be printed, at `token` or else at the current directive.
    pub fn refuse(&mut self, token: Option<u32>, message: impl Into<String>) {
        let token = token.filter(|&it| it < self.job.length).unwrap_or(self.frame.line);
        let diagnostic = Diagnostic::new(&CANNOT_EMIT, TokenRange::at(token), message);
        if self.diagnostics.last() != Some(&diagnostic) {
            self.diagnostics.push(diagnostic);
        }
    }

    pub fn location(&self, token: u32) -> Location {
        let token = self.job.start + token.min(self.job.length.saturating_sub(1));
        self.document.location(self.document.span(token).start)
    }

    pub fn fresh(&mut self, stem: &str) -> String {
        self.preamble.names.local(stem)
    }

    /// Writes a line that makes no code.
    pub fn plain(&mut self, text: &str) {
        self.frame.out.line(None, &self.frame.indent, text);
    }

    fn located(&mut self, text: &str) {
        let location = self.frame.quoted.take().map(|token| self.location(token)).or(self.marker(self.frame.line));
        self.frame.out.line(location, &self.frame.indent, text);
    }

    /// The location for a line that holds nothing of the user's, if it is to have one.
    pub fn marker(&self, token: u32) -> Option<Location> {
        (self.preamble.markers == LineMarkers::Everywhere).then(|| self.location(token))
    }

    /// Writes a statement, or the line that opens one.
    pub fn statement(&mut self, text: &str) {
        self.note_statement();
        self.located(text);
    }

    pub fn note_statement(&mut self) {
        self.frame.braces.last_mut().into_iter().for_each(|braces| braces.has_statement = true);
    }

    /// Writes the declaration of a variable.
    pub fn declare(&mut self, declarator: &str, value: Option<&str>) {
        self.allow_declaration();
        let text = self.declaration(declarator, value);
        if value.is_some() || declarator.contains('[') { self.located(&text) } else { self.plain(&text) }
    }

    pub fn declaration(&self, declarator: &str, value: Option<&str>) -> String {
        let extension = if self.preamble.is_c89 { "__extension__ " } else { "" };
        value.map_or_else(|| format!("{extension}{declarator};"), |value| format!("{extension}{declarator} = {value};"))
    }

    pub fn allow_declaration(&mut self) {
        if let Some(braces) = self.frame.braces.last_mut().filter(|it| it.has_statement && self.preamble.is_c89) {
            (braces.has_statement, braces.extra) = (false, braces.extra + 1);
            self.plain("{");
        }
    }

    /// A flag to raise when the variable `name`, which was just declared, is read.
    pub fn watch(&mut self, name: &str) -> ReadFlag {
        let flag = ReadFlag::default();
        self.frame.braces.last_mut().into_iter().for_each(|it| it.variables.push((name.to_owned(), flag.clone())));
        flag
    }

    /// Opens a compound statement after `head`, which may be empty.
    pub fn open(&mut self, head: &str) {
        self.note_statement();
        if head.is_empty() {
            self.plain("{")
        } else {
            self.located(&format!("{head} {{"))
        }
        self.enter_braces();
    }

    pub fn enter_braces(&mut self) {
        self.frame.indent += INDENT;
        self.frame.braces.push(Braces::default());
    }

    pub fn close(&mut self) {
        self.leave_braces();
        self.plain("}");
    }

    /// Ends the inside of a compound statement, and leaves its closing brace to the caller.
    pub fn leave_braces(&mut self) {
        let braces = self.frame.braces.pop().unwrap_or_default();
        self.mention(braces.variables.iter().filter(|(_, flag)| !flag.get()).map(|(name, _)| name.clone()));
        (0..braces.extra).for_each(|_| self.plain("}"));
        self.frame.indent.truncate(self.frame.indent.len().saturating_sub(INDENT.len()));
    }

    /// Uses values to no effect, so that the host compiler does not call them unused.
    pub fn mention(&mut self, values: impl Iterator<Item = String>) {
        self.statements(values.map(|value| format!("(void){value};")));
    }

    /// Writes short statements, several to a line.
    pub fn statements(&mut self, statements: impl Iterator<Item = String>) {
        let mut line = String::new();
        for statement in statements {
            if !line.is_empty() && self.frame.indent.len() + line.len() + statement.len() > 110 {
                self.statement(std::mem::take(&mut line).trim_end());
            }
            line += &(statement + " ");
        }
        if !line.is_empty() {
            self.statement(line.trim_end());
        }
    }
}
