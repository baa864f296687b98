//! The two steps of preprocessing C: the lines that lead a file, and the rest.

use std::path::Path;
use std::sync::Arc;

use omp_ir::{Diagnostic, FileId, Name, Origins, Span, Token, TokenRange};

use crate::index::Keyword;
use crate::preprocessor::{Preprocessor, State};
use crate::{Config, Files, Record, Source, lex};

/// Stands for the main file in a prelude, which does not know the files that share it.
const LEADING_FILE: FileId = FileId(u32::MAX - 1);

/// The result of preprocessing C.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Output {
    /// The tokens. An OpenMP directive is `PragmaStart`, which spans `#pragma omp`, its macro-expanded tokens, and
    /// `PragmaEnd`, whose span is empty at the end of the line. `__LINE__` and its like are a `Number` or `String`
    /// with the flag `POSITIONAL`.
    pub tokens: Vec<Token>,
    /// Where they came from.
    pub origins: Origins,
    /// The runs of tokens that system headers yielded, in order.
    pub system: Vec<TokenRange>,
    /// What was done. That of [`preprocess`] covers the prelude too.
    pub record: Record,
    /// What was wrong. Those of [`preprocess`] cover the prelude too.
    pub diagnostics: Vec<Diagnostic<Span>>,
}

/// The directive lines that open a file, up to its last include before any other text.
///
/// It holds no positions and no comments between the lines, so it is equal for files that start alike, and makes the
/// key under which to keep a [`Prelude`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Leading {
    text: Arc<[u8]>,
    /// The main file's folder, if an include may depend on it.
    folder: Option<Arc<Path>>,
}

impl Leading {
    /// The leading lines of `main`.
    pub fn of(main: &Source) -> Self {
        let (mut text, mut quoted) = (Vec::new(), false);
        for directive in &main.lexed.directives()[..leading_count(main)] {
            let line = main.lexed.slice(directive.start, directive.end);
            let operand = main.lexed.slice(directive.operand, directive.end).trim_ascii_start();
            quoted |= match directive.keyword {
                Keyword::Include => !operand.starts_with(b"<"),
                keyword => matches!(keyword, Keyword::If | Keyword::Elif),
            };
            text.extend_from_slice(line);
            text.push(b'\n');
        }
        Self { text: text.into(), folder: main.path.parent().filter(|_| quoted).map(Arc::from) }
    }
}

fn leading_count(main: &Source) -> usize {
    let (mut count, mut depth, mut includes, mut position) = (0, 0u32, false, main.lexed.start());
    for (index, directive) in main.lexed.directives().iter().enumerate() {
        let line = main.lexed.slice(directive.start, directive.end);
        let positional = line.windows(3).any(|it| matches!(it, b"E__" | b"??/")) && mentions_position(line);
        if positional || line.ends_with(b"\\") || !main.lexed.is_blank(position, directive.start) {
            break;
        }
        match directive.keyword {
            Keyword::If | Keyword::Ifdef | Keyword::Ifndef => depth += 1,
            Keyword::Endif if depth > 0 => depth -= 1,
            Keyword::Elif | Keyword::Elifdef | Keyword::Elifndef | Keyword::Else if depth > 0 => {}
            Keyword::Include => includes = true,
            Keyword::Define | Keyword::Undef | Keyword::Error | Keyword::Warning => {}
            _ => break,
        }
        if depth == 0 && includes {
            (count, includes) = (index + 1, false);
        }
        position = directive.next;
    }
    count
}

fn mentions_position(line: &[u8]) -> bool {
    ["__LINE__", "__FILE__", "??/"].iter().any(|word| memchr::memmem::find(line, word.as_bytes()).is_some())
}

/// The state after the predefined macros, the forced includes and a file's leading lines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Prelude {
    /// What the headers yielded. Take the record and the diagnostics from [`preprocess`], which places them in the
    /// main file.
    pub output: Output,
    state: State,
    leading: Source,
}

impl Prelude {
    /// Whether `name` is a macro after the leading lines.
    pub fn is_defined(&self, name: Name) -> bool {
        self.state.macros.get(name).is_some()
    }
}

/// Runs the predefined macros, the forced includes and `leading`. With `Leading::default()`, all of the main file is
/// left to [`preprocess`].
pub fn prelude(config: &Config, leading: &Leading, files: &dyn Files) -> Prelude {
    let path = leading.folder.as_deref().unwrap_or(Path::new("")).join("<main>").into();
    let leading = Source { id: LEADING_FILE, path, lexed: lex(leading.text.clone()) };
    let mut preprocessor = Preprocessor::new(config, files, State::new(config), &leading);
    preprocessor.predefine(lex, Preprocessor::run);
    preprocessor.run();
    let (output, mut state) = preprocessor.finish();
    state.macros.freeze();
    Prelude { output, state, leading }
}

/// Preprocesses what follows the leading lines of `main`, from which `prelude` must have been made.
pub fn preprocess(config: &Config, prelude: &Prelude, main: &Source, files: &dyn Files) -> Output {
    let mut preprocessor = Preprocessor::new(config, files, prelude.state.clone(), main);
    let place = |span| place(span, prelude, main);
    let mut record = prelude.output.record.clone();
    record.prelude_lines = record.lines.len();
    record.operator_pragmas.clear();
    record.lines.iter_mut().for_each(|line| line.span = place(line.span));
    record.inactive.iter_mut().for_each(|inactive| inactive.span = place_between(inactive.span, prelude, main));
    preprocessor.output.record = record;
    preprocessor.output.diagnostics = prelude.output.diagnostics.iter().map(|it| it.clone().map(place)).collect();
    preprocessor.resume_after(prelude.leading.lexed.directives().len());
    preprocessor.run();
    preprocessor.finish().0
}

/// Moves a span within one leading line to that line's place in the main file.
fn place(span: Span, prelude: &Prelude, main: &Source) -> Span {
    if span.file != LEADING_FILE {
        return span;
    }
    let (start, end) = (u32::from(span.range.start()), u32::from(span.range.end()));
    let lines = prelude.leading.lexed.directives();
    let index = lines.partition_point(|line| line.start <= start).saturating_sub(1);
    let shift = lines.get(index).zip(main.lexed.directives().get(index));
    let shift = shift.map_or(0, |(old, new)| new.start.saturating_sub(old.start));
    Span::new(main.id, start + shift, end + shift)
}

/// Moves a span that runs from the end of one leading line to the start of another.
fn place_between(span: Span, prelude: &Prelude, main: &Source) -> Span {
    if span.file != LEADING_FILE {
        return span;
    }
    let lines = prelude.leading.lexed.directives();
    let index = |offset: u32| lines.partition_point(|line| line.start < offset);
    let (first, last) = (index(span.range.start().into()).saturating_sub(1), index(span.range.end().into()));
    let placed = main.lexed.directives();
    placed.get(first).zip(placed.get(last)).map_or(span, |(first, last)| main.lexed.between(main.id, first, last))
}
