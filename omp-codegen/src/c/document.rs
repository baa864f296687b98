//! A unit as one text: the main file with the headers that need edits inlined, and every token placed in it.

use std::ops::Range;

use memchr::{memchr, memchr_iter, memmem};
use omp_ast::record::{Branch, Line, LineKind};
use omp_ast::{Db, Outline};
use omp_ir::{FileId, Name, Span, Token, TokenKind, TokenRange};

use super::conditional::Conditionals;
use super::inclusion::{Inclusions, is_include_next};
use super::literal::quote;

/// Compilers warn of unused static definitions in a main file but not in a header.
const BEFORE_HEADER: &[u8] = b"#pragma GCC diagnostic push\n\
    #pragma GCC diagnostic ignored \"-Wunused-function\"\n\
    #pragma GCC diagnostic ignored \"-Wunused-const-variable\"\n";
const AFTER_HEADER: &[u8] = b"#pragma GCC diagnostic pop\n";

/// A line as `#line` names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Location {
    /// A string literal.
    pub file: Name,
    pub line: u32,
}

/// Text that stands for tokens: an outermost macro invocation, or an `#include` that stays.
#[derive(Clone, Debug)]
pub(super) struct Invocation {
    pub bytes: Range<usize>,
    pub tokens: TokenRange,
    /// Whether its arguments may be rewritten in place.
    pub is_transparent: bool,
}

/// The text from which user code is copied.
pub(super) struct Document<'a> {
    pub text: Vec<u8>,
    pub tokens: &'a [Token],
    pub outline: &'a Outline,
    pub conditionals: Conditionals,
    /// The lines that change a macro, each with its name.
    pub macro_lines: Vec<(Range<usize>, Name)>,
    /// The offsets at which the text jumps to another line or file.
    pub jumps: Vec<(usize, Location)>,
    /// The tokens before this one come from the command line's forced includes.
    pub first_token: u32,
    /// Where each directive line ends.
    line_ends: Vec<usize>,
    pragmas: Vec<Range<usize>>,
    spans: Vec<Range<u32>>,
    invocations: Vec<Invocation>,
    newlines: Vec<u32>,
}

impl<'a> Document<'a> {
    /// The document in which all the tokens of `edited`, which is sorted, can be changed.
    pub fn new(db: &'a dyn Db, main: FileId, outline: &'a Outline, edited: &[TokenRange]) -> Self {
        let tokens = &outline.tokens[..];
        let inclusions = Inclusions::new(db, main, &outline.record, tokens.len() as u32, edited);
        let document = Self {
            text: Vec::new(),
            tokens,
            outline,
            conditionals: Conditionals::default(),
            macro_lines: Vec::new(),
            line_ends: Vec::new(),
            pragmas: Vec::new(),
            jumps: Vec::new(),
            first_token: 0,
            spans: Vec::with_capacity(tokens.len()),
            invocations: Vec::new(),
            newlines: Vec::new(),
        };
        let mut builder = Builder {
            db,
            document,
            inclusions: &inclusions,
            open: Vec::new(),
            tests_openmp: tests_openmp(db, main, outline),
            expansion: 0,
        };
        builder.build();
        let mut document = builder.document;
        document.newlines = memchr_iter(b'\n', &document.text).map(|at| at as u32).collect();
        document
    }

    /// The text of a token, which is that of its invocation unless it is spelled in an argument.
    pub fn span(&self, token: u32) -> Range<usize> {
        let end = self.text.len();
        self.spans.get(token as usize).map_or(end..end, |span| span.start as usize..span.end as usize)
    }

    /// The invocations that yield `token` or later ones.
    pub fn invocations_from(&self, token: u32) -> &[Invocation] {
        &self.invocations[self.invocations.partition_point(|it| it.tokens.end <= token)..]
    }

    pub fn invocation(&self, token: u32) -> Option<&Invocation> {
        self.invocations_from(token).first().filter(|it| it.tokens.contains(token))
    }

    /// The text of a token, or of the invocation that yields it.
    pub fn extent(&self, token: u32) -> Range<usize> {
        self.invocation(token).map_or_else(|| self.span(token), |it| it.bytes.clone())
    }

    /// The blanks, comments and directive lines between `token` and the one before.
    pub fn gap(&self, token: u32) -> Range<usize> {
        let end = self.extent(token).start;
        token.checked_sub(1).map_or(0, |before| self.extent(before).end).min(end)..end
    }

    /// Where the comments start that stand on lines of their own before `token`, with no directive line among them.
    pub fn comments_before(&self, token: u32) -> usize {
        let gap = self.gap(token);
        let line = self.line_ends[..self.line_ends.partition_point(|&end| end <= gap.end)].last().copied();
        let jump = self.jumps[..self.jumps.partition_point(|jump| jump.0 <= gap.end)].last().map(|jump| jump.0);
        let start = gap.start.max(line.max(jump).unwrap_or(0));
        let text = &self.text[start..gap.end];
        let blanks = &text[..text.len() - text.trim_ascii_start().len()];
        memchr::memrchr(b'\n', blanks).map_or(if start == 0 { 0 } else { gap.end }, |at| start + at + 1)
    }

    /// The text of `range`, which is not empty.
    pub fn bytes(&self, range: TokenRange) -> Range<usize> {
        self.extent(range.start).start..self.extent(range.end.saturating_sub(1)).end
    }

    /// The `#pragma` lines in `bytes` whose first or second word is one of `words`.
    pub fn pragmas(&self, bytes: Range<usize>, words: &[&str]) -> Vec<String> {
        let lines = self.pragmas[self.pragmas.partition_point(|line| line.start < bytes.start)..].iter();
        let lines = lines
            .take_while(|line| line.start < bytes.end)
            .map(|line| String::from_utf8_lossy(&self.text[line.clone()]));
        let is_wanted = |line: &str| {
            let own = line.split(|it: char| !it.is_ascii_alphanumeric() && it != '_').filter(|word| !word.is_empty());
            own.skip(1).take(2).any(|word| words.contains(&word))
        };
        lines.filter(|line| is_wanted(line)).map(String::from).collect()
    }

    pub fn location(&self, offset: usize) -> Location {
        let (start, location) = self.jumps[self.jumps.partition_point(|jump| jump.0 <= offset).saturating_sub(1)];
        let passed = self.line_index(offset).saturating_sub(self.line_index(start));
        Location { line: location.line.saturating_add(passed as u32), ..location }
    }

    /// The text from the start of the line up to `offset`.
    pub fn line_before(&self, offset: usize) -> &[u8] {
        let start = self.line_index(offset).checked_sub(1).map_or(0, |line| self.newlines[line] as usize + 1);
        &self.text[start..offset]
    }

    fn line_index(&self, offset: usize) -> usize {
        self.newlines.partition_point(|&at| (at as usize) < offset)
    }
}

/// Whether one of the user's files mentions `_OPENMP`.
pub(super) fn tests_openmp(db: &dyn Db, main: FileId, outline: &Outline) -> bool {
    let headers = outline.record.files.iter().filter(|file| !file.system).map(|file| file.id);
    headers
        .chain([main])
        .filter_map(|id| db.file_by_id(id).text(db))
        .any(|text| memmem::find(text, b"_OPENMP").is_some())
}

/// An inlined file that is being read.
struct Reader<'a> {
    inclusion: usize,
    text: &'a [u8],
    position: usize,
    location: Location,
    is_wrapped: bool,
}

struct Builder<'a, 'b> {
    db: &'a dyn Db,
    document: Document<'a>,
    inclusions: &'b Inclusions<'a>,
    open: Vec<Reader<'a>>,
    tests_openmp: bool,
    /// The first expansion that is not placed yet.
    expansion: usize,
}

impl Builder<'_, '_> {
    fn build(&mut self) {
        let (inclusions, outline) = (self.inclusions, self.document.outline);
        let main = inclusions.all[0].file;
        let first_line = inclusions.lines.first().map_or(u32::MAX, |line| line.0.tokens.start);
        let forced = outline.origins.spans.iter().take(first_line as usize).take_while(|span| span.file != main);
        self.document.first_token = forced.count() as u32;
        self.hide(TokenRange::new(0, self.document.first_token), 0..0);
        self.enter(0);
        for &(line, holder, started) in inclusions.lines.iter().filter(|line| inclusions.all[line.1].is_inlined) {
            while self.open.last().is_some_and(|reader| reader.inclusion != holder) {
                self.leave();
            }
            self.line(line, started.filter(|&it| inclusions.all[it].is_inlined));
        }
        while !self.open.is_empty() {
            self.leave();
        }
    }

    fn line(&mut self, line: &Line, inlined: Option<usize>) {
        let Range { start, end } = Range::<usize>::from(line.span.range);
        self.place(line.tokens.start);
        self.copy(start);
        let Some(reader) = self.open.last() else { return };
        let (text, is_header) = (reader.text.get(start..end).unwrap_or_default(), reader.inclusion != 0);
        let offset = self.document.text.len();
        match line.kind {
            LineKind::Include { .. } if inlined.is_some() => {
                self.skip_line(end);
                match inlined.filter(|&it| self.inclusions.all[it].is_read) {
                    Some(inclusion) => self.enter(inclusion),
                    None => self.jump(),
                }
                return;
            }
            LineKind::Once if is_header => self.replace_line(end, ""),
            LineKind::Line { number, file } => {
                self.skip_line(end);
                if let Some(reader) = self.open.last_mut() {
                    reader.location = Location { file: file.unwrap_or(reader.location.file), line: number };
                }
                self.jump();
            }
            // glibc offers its vector functions through `declare simd` if `_OPENMP` is defined, and by attribute if not.
            LineKind::Include { system: true, .. } if self.tests_openmp && memmem::find(text, b"math.h>").is_some() => {
                let include = String::from_utf8_lossy(text);
                let lines = format!(
                    "#pragma push_macro(\"_OPENMP\")\n#undef _OPENMP\n{include}\n#pragma pop_macro(\"_OPENMP\")\n"
                );
                self.replace_line(end, &lines);
            }
            // The next two depend on where the header lies.
            LineKind::Include { file: Some(file), .. } if is_header && is_include_next(text) => {
                let path = self.db.file_by_id(file).path(self.db).display();
                self.replace_line(end, &format!("#include \"{path}\"\n"));
            }
            LineKind::Conditional { branch: branch @ (Branch::If | Branch::Elif), taken }
                if is_header && memmem::find(text, b"__has_include").is_some() =>
            {
                let keyword = if branch == Branch::If { "if" } else { "elif" };
                self.replace_line(end, &format!("#{keyword} {}\n", u8::from(taken)));
            }
            _ => self.copy(end),
        }
        let bytes = offset..self.document.text.len();
        self.document.line_ends.push(bytes.end);
        match line.kind {
            LineKind::Conditional { branch, taken } => self.document.conditionals.add(bytes, branch, taken),
            LineKind::Define(name) | LineKind::Undef(name) | LineKind::PushMacro(name) | LineKind::PopMacro(name) => {
                self.document.macro_lines.push((bytes, name));
            }
            LineKind::Pragma(_) => self.document.pragmas.push(bytes),
            _ => self.hide(line.tokens, bytes),
        }
    }

    fn enter(&mut self, index: usize) {
        let inclusion = &self.inclusions.all[index];
        let file = self.db.file_by_id(inclusion.file);
        let text = file.text(self.db).unwrap_or_default();
        let name = Name::new(quote(file.path(self.db).as_os_str().as_encoded_bytes()));
        let is_wrapped = index != 0 && self.holds_static_definitions(inclusion.tokens);
        if is_wrapped {
            self.document.text.extend_from_slice(BEFORE_HEADER);
        }
        let position = if text.starts_with(b"\xef\xbb\xbf") { 3 } else { 0 };
        self.open.push(Reader {
            inclusion: index,
            text,
            position,
            location: Location { file: name, line: 1 },
            is_wrapped,
        });
        self.jump();
    }

    /// Whether `range` is whole declarations, between which a pragma may stand, and one of them is `static`.
    fn holds_static_definitions(&self, range: TokenRange) -> bool {
        let tokens = self.document.tokens;
        let follows_declaration = |token: u32| {
            let ends =
                |it: &Token| matches!(it.kind, TokenKind::Semicolon | TokenKind::RightBrace | TokenKind::PragmaEnd);
            tokens.get(..token as usize).and_then(<[_]>::last).is_none_or(ends)
        };
        let keyword = Name::new("static");
        let has_static = || tokens.get(range.indices()).is_some_and(|it| it.iter().any(|token| token.text == keyword));
        follows_declaration(range.start) && follows_declaration(range.end) && has_static()
    }

    fn leave(&mut self) {
        let Some(reader) = self.open.last() else { return };
        let (end, is_wrapped) = (reader.text.len(), reader.is_wrapped);
        self.place(self.inclusions.all[reader.inclusion].tokens.end);
        self.copy(end);
        self.open.pop();
        if !self.open.is_empty() {
            // A blank line, since the last line may have no end or be continued.
            self.document.text.extend_from_slice(b"\n");
            if is_wrapped {
                self.document.text.extend_from_slice(AFTER_HEADER);
            }
            self.jump();
        }
    }

    /// Places the tokens before `end`, which lie in the text that is copied next.
    fn place(&mut self, end: u32) {
        let Some(reader) = self.open.last() else { return };
        let (origins, length) = (&self.document.outline.origins, self.document.text.len());
        let moved = |span: Span| {
            let at = |offset: usize| length + offset.clamp(reader.position, reader.text.len()) - reader.position;
            at(span.range.start().into())..at(span.range.end().into())
        };
        let mut end = end.min(origins.spans.len() as u32);
        while let Some(expansion) = origins.expansions.get(self.expansion).filter(|it| it.tokens.start < end) {
            self.expansion += 1;
            end = end.max(expansion.tokens.end);
            if !expansion.tokens.is_empty() {
                // A directive line among the arguments is met before the macro yields anything.
                let behind = reader.position.saturating_sub(expansion.call.range.start().into());
                let Range { start, end } = moved(expansion.call);
                let (tokens, is_transparent) = (expansion.tokens, !expansion.quotes_arguments && behind == 0);
                let bytes = start.saturating_sub(behind)..end;
                self.document.invocations.push(Invocation { bytes, tokens, is_transparent });
            }
        }
        let spans = origins.spans.get(self.document.spans.len()..end as usize).unwrap_or_default();
        self.document.spans.extend(spans.iter().map(|&span| moved(span)).map(|it| it.start as u32..it.end as u32));
    }

    /// Lets `bytes` stand for tokens that the document does not spell.
    fn hide(&mut self, tokens: TokenRange, bytes: Range<usize>) {
        if tokens.is_empty() {
            return;
        }
        let expansions = &self.document.outline.origins.expansions;
        self.expansion = expansions.partition_point(|it| it.tokens.start < tokens.end);
        self.document.spans.resize(tokens.end as usize, bytes.start as u32..bytes.end as u32);
        self.document.invocations.push(Invocation { bytes, tokens, is_transparent: false });
    }

    fn advance(&mut self, end: usize) -> Range<usize> {
        let Some(reader) = self.open.last_mut() else { return 0..0 };
        let passed = reader.position..end.clamp(reader.position, reader.text.len());
        let lines = memchr_iter(b'\n', &reader.text[passed.clone()]).count();
        (reader.position, reader.location.line) = (passed.end, reader.location.line.saturating_add(lines as u32));
        passed
    }

    fn copy(&mut self, end: usize) {
        let passed = self.advance(end);
        if let Some(reader) = self.open.last() {
            self.document.text.extend_from_slice(&reader.text[passed]);
        }
    }

    /// Passes over the line whose text ends at `end`.
    fn skip_line(&mut self, end: usize) {
        let rest = self.open.last().and_then(|reader| reader.text.get(end..)).unwrap_or_default();
        self.advance(end + memchr(b'\n', rest).map_or(rest.len(), |at| at + 1));
    }

    fn replace_line(&mut self, end: usize, text: &str) {
        self.skip_line(end);
        self.document.text.extend_from_slice(text.as_bytes());
        self.jump();
    }

    fn jump(&mut self) {
        self.document.jumps.extend(self.open.last().map(|reader| (self.document.text.len(), reader.location)));
    }
}
