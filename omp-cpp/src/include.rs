//! Finds and enters included files.

use std::path::{Path, PathBuf};

use omp_ir::{Span, Token, TokenKind};

use crate::builtin::number;
use crate::codes::MISSING_INCLUDE;
use crate::expand::MAX_EXPANSION;
use crate::index::{Directive, Keyword};
use crate::lexer::skip_blanks;
use crate::preprocessor::{Frame, Item, Preprocessor};
use crate::{FileRead, LineKind, Source};

const MAX_DEPTH: usize = 200;
const MAX_INCLUDES: u32 = 1 << 20;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct HeaderName {
    path: PathBuf,
    quoted: bool,
}

impl HeaderName {
    fn new(text: &[u8], quoted: bool) -> Self {
        Self { path: String::from_utf8_lossy(text).into_owned().into(), quoted }
    }
}

#[derive(Clone)]
pub(crate) struct Found {
    pub source: Source,
    system: bool,
    next_folder: Option<usize>,
}

impl Preprocessor<'_> {
    pub fn include(&mut self, line: &Directive) {
        let Some((header, _)) = self.header_of(line) else { return };
        let found = self.find_or_report(&header, line.keyword == Keyword::IncludeNext, self.line_span(line));
        let (file, system) = found.as_ref().map_or((None, false), |it| (Some(it.source.id), it.system));
        let include_line = self.frame.recorded.then_some(self.output.record.lines.len());
        self.record(line, LineKind::Include { file, system });
        let Some(found) = found else { return };
        if line.keyword == Keyword::Import && !self.state.once.insert(found.source.id) {
            return;
        }
        if line.keyword != Keyword::Import && self.state.once.contains(&found.source.id) {
            return;
        }
        self.includes_entered += 1;
        if self.includers.len() >= MAX_DEPTH {
            self.stop(self.line_span(line), format!("includes nest deeper than the limit of {MAX_DEPTH}"));
        } else if self.includes_entered > MAX_INCLUDES {
            self.stop(self.line_span(line), format!("the unit has more than the limit of {MAX_INCLUDES} includes"));
        } else if found.source.lexed.guard().is_none_or(|guard| self.state.macros.get(guard).is_none()) {
            let frame = Frame::new(found.source, found.system, self.config);
            self.enter(Frame { next_folder: found.next_folder, include_line, ..frame });
        }
    }

    /// Reads a file of `-include`, which is first sought in the working folder.
    pub fn force_include(&mut self, path: &Path, run: fn(&mut Self)) {
        let header = HeaderName { path: path.into(), quoted: true };
        let here = self.files.open(path).map(|source| Found { source, system: false, next_folder: Some(0) });
        let Some(found) = here.or_else(|| self.search(&header, 0)) else {
            return self.report_missing(&header, self.frame.span(0, 0));
        };
        self.note_read(&found);
        self.enter(Frame { next_folder: found.next_folder, ..Frame::new(found.source, found.system, self.config) });
        self.run_entered(run);
    }

    /// `#embed` yields a file's bytes as a list of numbers.
    pub fn embed(&mut self, line: &Directive) {
        let Some((header, parameters)) = self.header_of(line) else { return };
        let Some(found) = self.find_or_report(&header, false, self.line_span(line)) else { return };
        let parameter = |name: &str| embed_parameter(&parameters, name);
        let limit = parameter("limit").first().and_then(|limit| limit.text.to_str().parse().ok());
        let bytes = found.source.lexed.text().iter().take(limit.unwrap_or(usize::MAX));
        let list = bytes.flat_map(|byte| [Token::fixed(TokenKind::Comma), number(byte)]).skip(1);
        let list: Vec<Token> = list.take(MAX_EXPANSION).collect();
        let tokens = if list.is_empty() {
            parameter("if_empty")
        } else {
            [parameter("prefix"), list, parameter("suffix")].concat()
        };
        self.record(line, LineKind::Embed);
        let span = self.line_span(line);
        tokens.into_iter().for_each(|token| self.emit(Item { token, span }));
        let end = self.output_length();
        if let Some(recorded) = self.output.record.lines.last_mut().filter(|it| it.span == span) {
            recorded.tokens.end = end;
        }
    }

    /// The header that a line names, and the tokens after it.
    fn header_of(&mut self, line: &Directive) -> Option<(HeaderName, Vec<Item>)> {
        let text = self.frame.source.lexed.slice(0, line.end);
        let start = skip_blanks(text, line.operand as usize).0;
        let written = match text.get(start..) {
            Some([b'<', rest @ ..]) => memchr::memchr(b'>', rest).map(|end| HeaderName::new(&rest[..end], false)),
            Some([b'"', rest @ ..]) => memchr::memchr(b'"', rest).map(|end| HeaderName::new(&rest[..end], true)),
            _ => None,
        };
        if let Some(header) = written.filter(|_| line.keyword != Keyword::Embed) {
            return Some((header, Vec::new()));
        }
        let operands = self.expanded_operands(line);
        let header = self.header_name(&operands).map(|(header, length)| (header, operands[length..].to_vec()));
        if header.is_none() {
            self.malformed(line, "expected `\"file\"` or `<file>`");
            self.record(line, LineKind::Other);
        }
        header
    }

    /// The header that the first of `items` name, and how many they are.
    pub fn header_name(&self, items: &[Item]) -> Option<(HeaderName, usize)> {
        if let [b'"', name @ .., b'"'] = items.first()?.token.text.as_bytes() {
            return Some((HeaderName::new(name, true), 1));
        }
        let end = items.iter().position(|item| item.token.kind == TokenKind::Greater)?;
        let name = items.get(1..end)?.iter().flat_map(|item| item.token.text.as_bytes()).copied();
        (items[0].token.kind == TokenKind::Less).then(|| (HeaderName::new(&name.collect::<Vec<_>>(), false), end + 1))
    }

    fn find_or_report(&mut self, header: &HeaderName, next: bool, span: Span) -> Option<Found> {
        let found = self.find(header, next);
        match &found {
            Some(found) => self.note_read(found),
            None => self.report_missing(header, span),
        }
        found
    }

    fn note_read(&mut self, found: &Found) {
        let Source { id, path, .. } = &found.source;
        if self.state.read.insert(*id) {
            self.output.record.files.push(FileRead { id: *id, path: path.clone(), system: found.system });
        }
    }

    fn report_missing(&mut self, header: &HeaderName, span: Span) {
        if !self.output.record.missing.iter().any(|known| **known == header.path) {
            self.output.record.missing.push(header.path.as_path().into());
            self.report(&MISSING_INCLUDE, span, format!("cannot find the included file `{}`", header.path.display()));
        }
    }

    pub fn find(&mut self, header: &HeaderName, next: bool) -> Option<Found> {
        let resumed = self.frame.next_folder.filter(|_| next);
        if header.path.is_absolute() || header.quoted && resumed.is_none() {
            let path = self.frame.source.path.parent().unwrap_or(Path::new("")).join(&header.path);
            if let Some(source) = self.files.open(&path) {
                return Some(Found { source, system: self.frame.system, next_folder: Some(0) });
            }
        }
        let first = resumed.unwrap_or(if header.quoted { 0 } else { self.config.quote_folders.len() });
        let found = self.search(header, first)?;
        Some(Found { system: found.system || self.frame.system, ..found })
    }

    fn search(&mut self, header: &HeaderName, first: usize) -> Option<Found> {
        let Self { config, files, searches, .. } = self;
        let search = || {
            let quoted = config.quote_folders.iter().map(|path| (path, false));
            let folders = quoted.chain(config.folders.iter().map(|folder| (&folder.path, folder.system)));
            folders.enumerate().skip(first).find_map(|(index, (folder, system))| {
                Some(Found { source: files.open(&folder.join(&header.path))?, system, next_folder: Some(index + 1) })
            })
        };
        searches.entry((header.clone(), first)).or_insert_with(search).clone()
    }
}

/// The tokens in the parentheses of the parameter `name` or `__name__`.
fn embed_parameter(items: &[Item], name: &str) -> Vec<Token> {
    let mut depth = 0;
    let from_name = items.iter().skip_while(|item| item.token.text.to_str().trim_matches('_') != name);
    let inside = from_name.skip(2).map(|item| item.token).take_while(|token| {
        depth += i32::from(token.kind == TokenKind::LeftParen) - i32::from(token.kind == TokenKind::RightParen);
        depth >= 0
    });
    inside.collect()
}
