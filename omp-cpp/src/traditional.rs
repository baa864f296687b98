//! Traditional mode, as `gfortran -cpp` runs it: text in, text out.
//!
//! Directives have their `#` in the first column. `/* */` comments vanish without a trace, `//` is not a comment, a
//! quotation ends with its line, and parameters are replaced inside quotations too.

use std::mem;

use omp_ir::{Diagnostic, Name, Span, Token, TokenKind};

use crate::builtin::Builtin;
use crate::codes::MACRO_ARGUMENTS;
use crate::expand::{MAX_EXPANSION, MAX_NESTING};
use crate::index::MAX_FILE_BYTES;
use crate::lexer::{comment_end, is_space, splice_length};
use crate::macros::{Definition, Macro};
use crate::preprocessor::{Item, Preprocessor, State};
use crate::{Config, Files, Record, Source, lex_traditional};

/// The result of preprocessing in traditional mode.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text {
    /// The text, without directive lines and inactive lines. Each file's part ends with a line end.
    pub text: Vec<u8>,
    /// Where it came from, in order. A segment runs to the start of the next, and is empty for an empty expansion.
    pub segments: Vec<Segment>,
    /// What was done.
    pub record: Record,
    /// What was wrong.
    pub diagnostics: Vec<Diagnostic<Span>>,
}

/// A run of output with one origin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment {
    /// Its offset in the output.
    pub start: u32,
    /// The bytes that it copies, or the outermost invocation that yielded it.
    pub source: Span,
    /// Whether it is the expansion of a macro, or otherwise not a copy.
    pub expanded: bool,
}

impl Text {
    /// The segment that holds the byte at `offset` of the output.
    pub fn segment(&self, offset: u32) -> Option<&Segment> {
        self.segments.get(self.segments.partition_point(|segment| segment.start <= offset).checked_sub(1)?)
    }

    /// The source of the output bytes `start..end`. Bytes of an expansion stand for the whole invocation.
    pub fn span(&self, start: u32, end: u32) -> Span {
        let place = |start: u32, end: u32| match self.segment(start) {
            Some(segment) if !segment.expanded => {
                let first = u32::from(segment.source.range.start()) + (start - segment.start);
                Span::new(segment.source.file, first, first + (end - start))
            }
            segment => segment.map(|it| it.source).unwrap_or_default(),
        };
        if end <= start { place(start, start) } else { place(start, start + 1).cover(place(end - 1, end)) }
    }
}

/// Preprocesses a Fortran file, which must come from [`lex_traditional`].
///
/// ```
/// use omp_cpp::{Config, MemoryFiles, preprocess_traditional};
///
/// let mut files = MemoryFiles::default();
/// let main = files.add_traditional("a.F90", "#define N 4\n!$omp parallel num_threads(N)\n");
/// assert_eq!(preprocess_traditional(&Config::default(), &main, &files).text, b"!$omp parallel num_threads(4)\n");
/// ```
pub fn preprocess_traditional(config: &Config, main: &Source, files: &dyn Files) -> Text {
    let mut preprocessor = Preprocessor::new(config, files, State::new(config), main);
    preprocessor.text = Some(Text::default());
    preprocessor.predefine(lex_traditional, Preprocessor::run_traditional);
    preprocessor.check_file();
    preprocessor.run_traditional();
    let text = preprocessor.text.take().unwrap_or_default();
    let output = preprocessor.finish().0;
    Text { record: output.record, diagnostics: output.diagnostics, ..text }
}

/// The lines within `span` that start with an OpenMP sentinel.
pub(crate) fn sentinel_lines(text: &[u8], span: Span) -> Vec<Span> {
    let mut start = u32::from(span.range.start());
    let lines = text[std::ops::Range::<usize>::from(span.range)].split(|&byte| byte == b'\n').filter_map(|line| {
        let first = start;
        start = first + line.len() as u32 + 1;
        let (([b'c' | b'C' | b'*', rest @ ..], _) | (_, [b'!', rest @ ..])) = (line, line.trim_ascii_start()) else {
            return None;
        };
        let is_sentinel = rest.get(..4).is_some_and(|word| word.eq_ignore_ascii_case(b"$omp"));
        is_sentinel.then(|| Span::new(span.file, first, first + line.trim_ascii_end().len() as u32))
    });
    lines.collect()
}

/// What the scanner finds at a place.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Piece {
    Word,
    /// A comment or a splice.
    Dropped,
    Other,
}

/// Splits text into pieces, and follows quotations.
#[derive(Default)]
struct Scanner {
    quote: Option<u8>,
}

impl Scanner {
    /// The kind and end of the piece at `start`, which must lie within the text.
    #[inline]
    fn next(&mut self, text: &[u8], start: usize) -> (Piece, usize) {
        match text[start] {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => {
                let rest = text[start..].iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_');
                return (Piece::Word, start + rest.count());
            }
            b'\n' => self.quote = None,
            byte @ (b'"' | b'\'') if self.quote.is_none_or(|quote| quote == byte) => {
                self.quote = self.quote.xor(Some(byte))
            }
            b'\\' => match splice_length(text, start) {
                0 if matches!(text.get(start + 1), Some(b'\\' | b'"' | b'\'')) => return (Piece::Other, start + 2),
                0 => {}
                length => return (Piece::Dropped, start + length),
            },
            b'/' if self.quote.is_none() => {
                if let Some(end) = comment_end(text, start, false) {
                    return (Piece::Dropped, end);
                }
            }
            _ => {}
        }
        (Piece::Other, start + 1)
    }
}

/// The text of an expansion that is being rescanned.
struct Rescan {
    name: Name,
    text: Vec<u8>,
    position: usize,
}

impl Preprocessor<'_> {
    fn run_traditional(&mut self) {
        while !self.state.stopped {
            self.copy_text();
            if self.frame.next_directive < self.frame.source.lexed.directives().len() {
                self.run_directive();
                continue;
            }
            if self.text.as_ref().is_some_and(|text| text.text.last().is_some_and(|&last| last != b'\n')) {
                self.append(b"\n", self.frame.span(self.frame.limit, self.frame.limit), true);
            }
            if !self.leave() {
                break;
            }
        }
    }

    /// Outputs the text up to the next directive.
    fn copy_text(&mut self) {
        let lexed = self.frame.source.lexed.clone();
        let (text, mut scanner) = (&lexed.bytes()[..self.frame.limit], Scanner::default());
        let (mut copied, mut position) = (self.frame.position, self.frame.position);
        while position < text.len() && !self.state.stopped {
            let start = position;
            let piece;
            (piece, position) = scanner.next(text, start);
            let name = (piece == Piece::Word && scanner.quote.is_none()).then(|| Name::new(&text[start..position]));
            let mut expansion = None;
            if let Some(name) = name.filter(|&name| self.state.macros.get(name).is_some()) {
                self.frame.position = position;
                expansion = self.expand_text(name, self.frame.span(start, position));
                position = self.frame.position;
            }
            if piece == Piece::Dropped || expansion.is_some() {
                self.append(&text[copied..start], self.frame.span(copied, start), false);
                copied = position;
            }
            if let Some(expansion) = expansion {
                self.append(&expansion, self.frame.span(start, position), true);
            }
        }
        self.append(&text[copied.min(text.len())..], self.frame.span(copied, text.len()), false);
        self.frame.position = text.len();
    }

    fn append(&mut self, bytes: &[u8], source: Span, expanded: bool) {
        if self.output_length() as usize + bytes.len() > MAX_FILE_BYTES {
            self.stop(source, format!("the unit is longer than the limit of {MAX_FILE_BYTES} bytes"));
        } else if let Some(text) = self.text.as_mut().filter(|_| expanded || !bytes.is_empty()) {
            text.segments.push(Segment { start: text.text.len() as u32, source, expanded });
            text.text.extend_from_slice(bytes);
        }
    }

    /// The full expansion of the name that was just read from the file, if it is an invocation.
    fn expand_text(&mut self, name: Name, span: Span) -> Option<Vec<u8>> {
        (self.expander.call, self.expander.work) = (span, 0);
        let (mut stack, mut output, mut scanner) = (Vec::new(), Vec::new(), Scanner::default());
        if !self.invoke_text(name, &mut stack) {
            return None;
        }
        while let Some(top) = stack.last_mut().filter(|_| !self.state.stopped) {
            if top.position >= top.text.len() {
                stack.pop();
                continue;
            }
            let (start, length) = (top.position, output.len());
            let piece;
            (piece, top.position) = scanner.next(&top.text, start);
            output.extend_from_slice(&top.text[start..top.position]);
            if piece == Piece::Word
                && scanner.quote.is_none()
                && self.invoke_text(Name::new(&output[length..]), &mut stack)
            {
                output.truncate(length);
            }
        }
        Some(output)
    }

    /// Pushes the expansion of `name`, if it is an invocation.
    fn invoke_text(&mut self, name: Name, stack: &mut Vec<Rescan>) -> bool {
        let text = match self.state.macros.get(name).cloned() {
            Some(Macro::Builtin(builtin @ (Builtin::Positional(_) | Builtin::Counter | Builtin::IncludeLevel))) => {
                let item = Item { token: Token::new(TokenKind::Identifier, name), span: self.expander.call };
                let value = self.expand_builtin(builtin, item).map(|value| self.concrete(value));
                value.map(|value| value.token.text.as_bytes().to_vec())
            }
            Some(Macro::Defined(definition)) if definition.body().parameters.is_some() => {
                self.text_arguments(name, &definition, stack).map(|arguments| replace(&definition, &arguments))
            }
            Some(Macro::Defined(_)) if stack.iter().any(|rescan| rescan.name == name) => None,
            Some(Macro::Defined(definition)) => Some(replace(&definition, &[])),
            _ => None,
        };
        let Some(text) = text else { return false };
        if stack.len() >= MAX_NESTING {
            self.stop(self.expander.call, format!("`{name}` expands deeper than the limit of {MAX_NESTING}"));
        }
        self.spend(text.len() + 1);
        stack.push(Rescan { name, text, position: 0 });
        true
    }

    /// Reads the arguments that follow, from the expansions on `stack` and then from the file.
    fn text_arguments(&mut self, name: Name, definition: &Definition, stack: &mut Vec<Rescan>) -> Option<Vec<Vec<u8>>> {
        let lexed = self.frame.source.lexed.clone();
        let file = &lexed.bytes()[..self.frame.limit];
        let rest =
            stack.iter().rev().map(|rescan| &rescan.text[rescan.position..]).chain([&file[self.frame.position..]]);
        rest.flatten().find(|&&byte| !is_space(byte)).filter(|&&byte| byte == b'(')?;
        let (mut arguments, mut argument, mut depth, mut scanner) = (Vec::new(), Vec::new(), 0, Scanner::default());
        while arguments.is_empty() || depth > 0 {
            while stack.pop_if(|top| top.position >= top.text.len()).is_some() {}
            let (text, position) = match stack.last_mut() {
                Some(top) => (&top.text[..], &mut top.position),
                None => (file, &mut self.frame.position),
            };
            if *position >= text.len() {
                self.report(&MACRO_ARGUMENTS, self.expander.call, format!("the arguments of `{name}` have no `)`"));
                break;
            }
            let quote = scanner.quote;
            let (piece, end) = scanner.next(text, *position);
            let bytes = &text[mem::replace(position, end)..end];
            // Among arguments a quotation outlasts its line.
            if bytes == b"\n" {
                scanner.quote = quote;
            }
            match (bytes, depth) {
                _ if piece == Piece::Dropped => {}
                (b"\r", _) => {}
                _ if scanner.quote.is_some() && bytes != b"\n" => argument.extend_from_slice(bytes),
                (b"(", 0) => depth = 1,
                (_, 0) => {}
                (b"," | b")", 1) => {
                    arguments.push(mem::take(&mut argument));
                    depth -= i32::from(bytes == b")");
                }
                (b"\n", _) => argument.push(b' '),
                _ => {
                    depth += i32::from(bytes == b"(") - i32::from(bytes == b")");
                    argument.extend_from_slice(bytes);
                }
            }
        }
        let wanted = definition.body().parameters.as_ref().map_or(0, |parameters| parameters.len());
        let is_empty = matches!(&arguments[..], [only] if wanted == 0 && only.trim_ascii().is_empty());
        if depth == 0 && arguments.len() != wanted && !is_empty {
            self.report_argument_count(name, self.expander.call, wanted, arguments.len());
        }
        Some(arguments)
    }
}

/// The macro's body with `arguments` for its parameters.
fn replace(definition: &Definition, arguments: &[Vec<u8>]) -> Vec<u8> {
    let (body, mut scanner) = (definition.replacement(), Scanner::default());
    let (mut text, mut position, mut kept) = (Vec::new(), 0, 0);
    while position < body.len() && text.len() <= MAX_EXPANSION {
        let (piece, end) = scanner.next(body, position);
        let bytes = &body[mem::replace(&mut position, end)..end];
        let parameter = (piece == Piece::Word).then(|| definition.body().parameter(Name::new(bytes))).flatten();
        let is_blank = is_space(bytes[0]);
        match parameter.and_then(|index| arguments.get(index)) {
            _ if piece == Piece::Dropped || is_blank && text.is_empty() => continue,
            Some(argument) if scanner.quote.is_some() => push_quoted(&mut text, argument),
            Some(argument) => text.extend_from_slice(argument),
            None => text.extend_from_slice(bytes),
        }
        if !is_blank {
            kept = text.len();
        }
    }
    text.truncate(kept);
    text
}

/// Appends an argument inside a quotation, where GCC escapes its double quotes.
fn push_quoted(text: &mut Vec<u8>, argument: &[u8]) {
    for &byte in argument {
        text.extend((byte == b'"').then_some(b'\\').into_iter().chain([byte]));
    }
}
