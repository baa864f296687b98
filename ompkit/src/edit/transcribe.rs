//! Turns source with changes into lines that can land anywhere.

use std::collections::BTreeMap;
use std::ops::Range;

use omp_ast::SourceForm;
use omp_ast::edit::{Cause, Line, LineKind, Page, Refusal, Splicer, written_span};
use omp_ir::{Expansion, Language, Span, TextRange, TokenFlags, TokenKind, TokenRange};

use super::place::check_conditionals;
use super::print_stmt::indented;
use crate::syntax::Node;

/// What stands in the place of some tokens.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Change {
    Text(Vec<u8>),
    Lines(Vec<Line>),
}

/// A node with its changes, each by its first token and with the end of its tokens.
pub(super) struct Transcript<'p> {
    pub node: Node<'p>,
    pub changes: BTreeMap<u32, (u32, Change)>,
}

/// A token, a macro invocation or a change.
struct Atom {
    tokens: TokenRange,
    bytes: Range<usize>,
    content: Change,
}

impl<'p> Transcript<'p> {
    /// The tokens of `range` on one line.
    pub fn expression(&self, range: TokenRange) -> Result<Vec<u8>, Refusal> {
        let (mut text, mut end) = (Vec::new(), None);
        for Atom { bytes, content, .. } in self.atoms(range)? {
            let Change::Text(piece) = content else {
                return Err(self.node.refusal("a statement inside an expression cannot be replaced"));
            };
            text.extend(end.replace(bytes.end).filter(|&end| end != bytes.start).map(|_| b' '));
            text.extend(piece);
        }
        Ok(text)
    }

    /// The statements of `range`. With `is_interior`, the comments up to the tokens on either side are theirs.
    pub fn statements(&self, range: TokenRange, is_interior: bool) -> Result<Vec<Line>, Refusal> {
        let (atoms, page) = (self.atoms(range)?, self.page());
        let (Some(first), Some(last)) = (atoms.first(), atoms.last()) else { return Ok(Vec::new()) };
        let beside = |token: u32| {
            let span = self
                .node
                .origins()
                .spans
                .get(token as usize)
                .filter(|it| is_interior && it.file == self.node.span().file);
            span.map(|it| Range::<usize>::from(it.range))
        };
        let start =
            range.start.checked_sub(1).and_then(beside).map_or(first.bytes.start, |it| it.end.min(first.bytes.start));
        let is_closed = self.node.parent().is_none_or(|it| it.range().end > range.end);
        let end = beside(range.end).filter(|_| is_closed).map_or(last.bytes.end, |it| it.start.max(last.bytes.end));
        check_conditionals(self.node, &page.text[start..end])?;
        let mut gaps = Vec::new();
        let mut from = start;
        for bytes in atoms.iter().map(|it| it.bytes.clone()).chain(std::iter::once(end..end)) {
            gaps.push(from..bytes.start.max(from));
            from = bytes.end.max(from);
        }
        self.check_inactive(gaps.iter().map(|gap| &page.text[gap.clone()]))?;
        let is_code = |it: &&Atom| {
            !page.text[page.line(it.bytes.start)].trim_ascii_start().starts_with(b"#")
                && !page.is_directive(it.bytes.start)
        };
        let base = page.indentation(atoms.iter().find(is_code).unwrap_or(first).bytes.start);
        let mut lines = match self.node.language() {
            Language::C => c_lines(page, atoms, &gaps, &base),
            Language::Fortran => self.fortran_lines(page, atoms, &gaps, base.len())?,
        };
        while lines.pop_if(|line| line.text.is_empty() && line.kind != LineKind::Comment).is_some() {}
        let blank = lines.iter().take_while(|line| line.text.is_empty() && line.kind != LineKind::Comment).count();
        Ok(lines.split_off(blank))
    }

    fn page(&self) -> Page<'p> {
        Page::of(self.node.db, self.node.unit().0, self.node.span().file)
    }

    fn in_macro<T>(&self, span: Span, reason: &str) -> Result<T, Refusal> {
        Err(Refusal::new(Cause::Macro, span, reason))
    }

    /// Refuses if text that a conditional leaves out spells a name that the copy changes.
    fn check_inactive<'t>(&self, gaps: impl Iterator<Item = &'t [u8]>) -> Result<(), Refusal> {
        let is_name = |token: &&omp_ir::Token| token.kind == TokenKind::Identifier;
        let single = self.changes.iter().filter(|(start, change)| change.0 == **start + 1);
        let names: rustc_hash::FxHashSet<_> = single
            .filter_map(|it| self.node.tree.tokens.get(*it.0 as usize))
            .filter(is_name)
            .map(|it| it.text)
            .collect();
        let conditional = gaps
            .filter(|gap| gap.split(|&it| it == b'\n').skip(1).any(|line| line.trim_ascii_start().starts_with(b"#")));
        let mut words = conditional.flat_map(|gap| gap.split(|it| !it.is_ascii_alphanumeric() && *it != b'_'));
        let is_c = self.node.language() == Language::C;
        let is_changed = |word: &&[u8]| {
            names.iter().any(|it| if is_c { it.as_bytes() == *word } else { it.as_bytes().eq_ignore_ascii_case(word) })
        };
        match words.find(is_changed) {
            Some(word) => Err(self.node.refusal(format!(
                "`{}` cannot be replaced in text that the preprocessor leaves out",
                word.escape_ascii()
            ))),
            None => Ok(()),
        }
    }

    fn atoms(&self, range: TokenRange) -> Result<Vec<Atom>, Refusal> {
        let (node, page, origins) = (self.node, self.page(), self.node.origins());
        let (mut atoms, mut token) = (Vec::new(), range.start);
        while token < range.end {
            let expansion = origins.expansion(token);
            let yielded = expansion.map(|it| TokenRange::new(token, it.tokens.end.min(range.end)));
            let (tokens, span, content) = match (self.changes.get(&token), expansion.zip(yielded)) {
                (Some((end, change)), _) if yielded.is_none_or(|it| it.end <= *end) => {
                    let tokens = TokenRange::new(token, *end);
                    let span =
                        if tokens == range { node.span_of(tokens) } else { written_span(node.db, node.item, tokens)? };
                    (tokens, span, change.clone())
                }
                (_, Some((expansion, tokens))) => {
                    (tokens, expansion.call, Change::Text(self.invocation(page, expansion, tokens)?))
                }
                _ => {
                    let (span, it) = (origins.span(TokenRange::at(token)), node.tree.tokens[token as usize]);
                    let text = page.text.get(Range::<usize>::from(span.range)).unwrap_or_default();
                    // Fortran can break a token over lines, and fixed form can put blanks in it.
                    let is_broken = page.form.is_some()
                        && it.kind != TokenKind::PragmaStart
                        && text.len() != it.text.as_bytes().len()
                        && it.kind != TokenKind::DotOperator
                        || page.form.is_some() && text.contains(&b'\n');
                    (
                        TokenRange::at(token),
                        span,
                        Change::Text(if is_broken { it.text.as_bytes() } else { text }.to_vec()),
                    )
                }
            };
            if span.file != node.span().file {
                return self.in_macro(span, "code from an included file cannot be copied with the code around it");
            }
            atoms.push(Atom { tokens, bytes: span.range.into(), content });
            token = tokens.end;
        }
        Ok(atoms)
    }

    /// The text of a macro invocation. It is expanded only if its arguments cannot take the changes.
    fn invocation(&self, page: Page<'_>, expansion: &Expansion, tokens: TokenRange) -> Result<Vec<u8>, Refusal> {
        let (origins, call) = (self.node.origins(), expansion.call);
        let inside = || self.changes.range(tokens.start..tokens.end);
        let span = |token: u32| origins.span(TokenRange::at(token)).range;
        let mut splicer = Splicer::default();
        let is_kept = inside().all(|(&token, change)| {
            let is_alike =
                |other| span(other) != span(token) || self.changes.get(&other).is_some_and(|it| it.1 == change.1);
            let (Change::Text(text), Some(range)) = (&change.1, span(token).checked_sub(call.range.start())) else {
                return false;
            };
            splicer.replace(range, text.clone());
            change.0 == token + 1
                && origins.is_spelled(token)
                && !expansion.quotes_arguments
                && (tokens.start..tokens.end).all(is_alike)
        });
        let source = page.text.get(Range::<usize>::from(call.range)).unwrap_or_default();
        let is_whole = tokens == expansion.tokens && !(page.form.is_some() && source.contains(&b'\n'));
        if let Some(Ok(text)) = (is_kept && is_whole).then(|| splicer.apply(source)) {
            return Ok(text);
        }
        let (mut text, mut token) = (Vec::new(), tokens.start);
        while token < tokens.end {
            let it = self.node.tree.tokens[token as usize];
            let is_tight = !it.flags.contains(TokenFlags::SPACE_BEFORE)
                && text.last().is_some_and(|&last| {
                    b"([".contains(&last) || b"()[],;".contains(it.text.as_bytes().first().unwrap_or(&0))
                });
            text.extend((token > tokens.start && !is_tight).then_some(b' '));
            match (self.changes.get(&token), it.kind) {
                (Some((end, Change::Text(new))), _) if *end <= tokens.end => (text, token) = (cat!(text, new), end - 1),
                (Some(_), _) => return self.in_macro(call, "this code comes from a macro's body"),
                (None, TokenKind::PragmaStart) if page.form.is_none() => text.extend(b"\n#pragma omp"),
                (None, TokenKind::PragmaEnd) if page.form.is_none() => text.push(b'\n'),
                (None, TokenKind::StatementEnd) if token + 1 < tokens.end => text.push(b';'),
                (None, _) => text.extend(it.text.as_bytes()),
            }
            token += 1;
        }
        Ok(text)
    }

    /// Each statement anew, since its label, sentinel and continuation marks depend on where it lands.
    fn fortran_lines(
        &self,
        page: Page<'_>,
        atoms: Vec<Atom>,
        gaps: &[Range<usize>],
        base: usize,
    ) -> Result<Vec<Line>, Refusal> {
        let kind = |token: u32| self.node.tree.tokens[token as usize].kind;
        let (mut lines, mut open, mut label) = (Vec::<Line>::new(), None::<Line>, None::<Option<u32>>);
        let labelled =
            |label, depth| Line { depth, ..Line::new(LineKind::Code { label, conditional: false }, "continue") };
        for (atom, gap) in atoms.into_iter().zip(gaps) {
            let depth = page.indentation(atom.bytes.start).len().saturating_sub(base).div_ceil(2);
            let between = remarks(page, gap.clone(), depth, lines.last_mut().filter(|_| open.is_none()));
            if open.is_some() && between.iter().any(|it| it.kind == LineKind::Raw && !it.text.is_empty()) {
                let span = Span { range: TextRange::empty((gap.end as u32).into()), ..self.node.span() };
                return self.in_macro(span, "a statement with preprocessor lines inside it cannot be copied");
            }
            lines.extend(between.into_iter().filter(|it| open.is_none() || it.kind == LineKind::Comment));
            let separator: &[u8] = match &page.text[gap.clone()] {
                gap if gap.contains(&b'\n') => b"\n",
                [] => b"",
                _ => b" ",
            };
            match (atom.content, &mut open) {
                (Change::Text(text), None) if kind(atom.tokens.start) == TokenKind::Number && label.is_none() => {
                    label = Some(String::from_utf8_lossy(&text).parse().ok());
                    continue;
                }
                (Change::Text(_), None) if kind(atom.tokens.start) == TokenKind::PragmaStart => {
                    open = Some(Line { depth, ..Line::new(LineKind::Directive, "") });
                }
                (Change::Text(text), None) => {
                    let kind =
                        LineKind::Code { label: label.flatten(), conditional: page.is_conditional(atom.bytes.start) };
                    open = Some(Line { kind, depth, text });
                }
                (Change::Text(text), Some(line)) if line.text.is_empty() || text.is_empty() => line.text.extend(text),
                (Change::Text(text), Some(line)) => {
                    let is_word = |byte: Option<&u8>| byte.is_some_and(|it| it.is_ascii_alphanumeric() || *it == b'_');
                    let joins = separator.is_empty()
                        && is_word(line.text.last())
                        && is_word(text.first())
                        && !line.text.to_ascii_lowercase().starts_with(b"format");
                    line.text.extend(cat!(if joins { b" " } else { separator }, text));
                }
                (Change::Lines(new), _) => {
                    let mut new = indented(new, depth);
                    match open.take() {
                        Some(line) => lines.push(Line {
                            text: cat!(line.text, " ", new.next().map(|it| it.text).unwrap_or_default()),
                            ..line
                        }),
                        None => lines.extend(label.flatten().map(|label| labelled(Some(label), depth))),
                    }
                    lines.extend(new);
                }
            }
            if matches!(kind(atom.tokens.end - 1), TokenKind::StatementEnd | TokenKind::PragmaEnd) {
                // A `continue` that was there only for its label goes with it.
                let is_needed = |line: &Line| label != Some(None) || !line.text.eq_ignore_ascii_case(b"continue");
                lines.extend(open.take().filter(is_needed));
                label = None;
            }
        }
        let last = gaps.last().map(|gap| remarks(page, gap.clone(), 0, lines.last_mut()));
        lines.extend(last.unwrap_or_default());
        lines.extend(label.flatten().map(|label| labelled(Some(label), 0)));
        Ok(lines)
    }
}

/// The comments, blank lines and inactive lines of Fortran in `gap`, which lies between two tokens. A comment on the
/// line of the first joins `previous`.
fn remarks(page: Page<'_>, gap: Range<usize>, depth: usize, previous: Option<&mut Line>) -> Vec<Line> {
    let comment = |text: &[u8]| Line { depth, ..Line::new(LineKind::Comment, text) };
    let mut pieces = page.text[gap.clone()].split(|&it| it == b'\n').map(<[u8]>::trim_ascii_end);
    pieces.next_back();
    let line = page.line(gap.start);
    let read = (line.start + page.field_length(&page.text[line])).saturating_sub(gap.start);
    let mut trailing =
        pieces.next().and_then(|rest| Some(comment(&rest[memchr::memchr(b'!', rest).filter(|&at| at < read)? + 1..])));
    if let Some(line) = previous.filter(|it| matches!(it.kind, LineKind::Code { .. } | LineKind::Directive)) {
        line.text.extend(trailing.take().map(|it| cat!(" !", it.text)).unwrap_or_default());
    }
    let whole = pieces.map(|line| match (line, line.trim_ascii_start()) {
        // A sentinel, or a hint to a compiler, must keep its columns.
        _ if line.trim_ascii_start().iter().take(5).any(|&it| it == b'$') => Line::new(LineKind::Raw, line),
        ([b'c' | b'C' | b'*', text @ ..], _) if page.form == Some(SourceForm::Fixed) => comment(text),
        (_, [b'!', text @ ..]) => comment(text),
        _ => Line::new(LineKind::Raw, line),
    });
    trailing.into_iter().chain(whole).collect()
}

/// The source as it is laid out, less the indentation `base`.
fn c_lines(page: Page<'_>, atoms: Vec<Atom>, gaps: &[Range<usize>], base: &[u8]) -> Vec<Line> {
    let mut text = Vec::new();
    for (atom, gap) in atoms.into_iter().zip(gaps) {
        text.extend_from_slice(&page.text[gap.clone()]);
        match atom.content {
            Change::Text(piece) => text.extend(piece),
            Change::Lines(lines) => {
                let indentation = page.indentation(atom.bytes.start);
                let is_open = lines.last().is_some_and(|it| {
                    !matches!(it.kind, LineKind::Code { .. }) || memchr::memmem::find(&it.text, b"//").is_some()
                });
                for (index, line) in lines.into_iter().enumerate() {
                    text.extend(match line.kind {
                        LineKind::Directive => cat!("\n#pragma omp ", line.text),
                        LineKind::Code { .. } if index == 0 => line.text,
                        LineKind::Code { .. } => cat!("\n", indentation, "  ".repeat(line.depth), line.text),
                        _ => cat!("\n", line.text),
                    });
                }
                text.extend(is_open.then_some(b'\n'));
            }
        }
    }
    text.extend(gaps.last().map_or(&[][..], |gap| &page.text[gap.clone()]));
    let mut is_continued = false;
    let lines = text.split(|&it| it == b'\n').enumerate().map(|(index, line)| {
        let is_raw = std::mem::replace(&mut is_continued, line.trim_ascii_end().ends_with(b"\\"));
        match line.trim_ascii_end() {
            line if is_raw || line.trim_ascii_start().starts_with(b"#") => Line::new(LineKind::Raw, line),
            line => Line::code(line.strip_prefix(base).filter(|_| index > 0).unwrap_or(line.trim_ascii_start())),
        }
    });
    lines.collect()
}
