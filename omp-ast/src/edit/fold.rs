//! Continues the lines that edits have made too long.

use omp_ir::TextRange;

use super::Page;
use super::page::fixed_margin;
use crate::SourceForm;

/// The width to which directives are wrapped where the language sets no lower limit.
const DIRECTIVE_WIDTH: usize = 100;

type Splice = (TextRange, Vec<u8>);

/// What a line holds, as far as breaking it goes.
#[derive(Default)]
struct Scan {
    /// Where its code ends, before blanks and any comment.
    end: usize,
    has_comment: bool,
    /// The blanks outside literals, each with whether it is outside parentheses too.
    blanks: Vec<(usize, bool)>,
    /// Where a literal starts that runs on into the next line.
    open_literal: Option<usize>,
}

impl Page<'_> {
    /// `edits`, which are in order, with the lines that they touch made to fit.
    pub(super) fn fit(&self, edits: Vec<Splice>) -> Vec<Splice> {
        let mut fitted = Vec::with_capacity(edits.len());
        let shares_line = |a: &Splice, b: &Splice| usize::from(b.0.start()) <= self.line(a.0.end().into()).end;
        for cluster in edits.chunk_by(shares_line) {
            match self.fit_cluster(cluster) {
                Some(edit) => fitted.push(edit),
                None => fitted.extend_from_slice(cluster),
            }
        }
        fitted.into_iter().map(|(range, text)| (range, self.with_line_ends(text))).collect()
    }

    /// One edit in place of those that share lines, if the result needs another layout.
    fn fit_cluster(&self, cluster: &[Splice]) -> Option<Splice> {
        let (first, last) = (usize::from(cluster.first()?.0.start()), usize::from(cluster.last()?.0.end()));
        let (start, line) = (self.line(first).start, self.line(last));
        let (mut new, mut copied) = (Vec::new(), start);
        for (range, text) in cluster {
            new.extend_from_slice(self.text.get(copied..range.start().into())?);
            new.extend_from_slice(text);
            copied = range.end().into();
        }
        let end = if last == line.start && new.last().is_none_or(|&it| it == b'\n') { last } else { line.end };
        let pinned = self.pinned(&self.text[line.clone()]).filter(|&it| (last..end).contains(&(line.start + it)));
        let tail = pinned.map_or(end, |it| line.start + it);
        new.extend_from_slice(&self.text[last..tail]);

        let continues = |line: &[u8]| line.trim_ascii_end().ends_with(b"\\");
        let mut is_continued = continues(&self.text[..start]);
        let mut lines = Vec::new();
        for (index, line) in new.split(|&byte| byte == b'\n').enumerate() {
            self.fold(line, if index == 0 { first - start } else { 0 }, is_continued, &mut lines);
            is_continued = continues(line);
        }
        if let Some(pinned) = pinned {
            let column = pinned - fixed_margin(&self.text[line]);
            let mut last = lines.pop()?;
            last.truncate(last.trim_ascii_end().len());
            if last.len() > fixed_margin(&last) + column && !self.scan(&last).has_comment {
                lines.push(std::mem::replace(&mut last, self.continuation(b"", b"").1));
            }
            last.resize(last.len().max(super::page::FIXED_MARGIN * usize::from(!last.contains(&b'\t'))), b' ');
            last.resize(last.len().max(fixed_margin(&last) + column), b' ');
            lines.push([&last, &self.text[tail..end]].concat());
            new.extend_from_slice(&self.text[tail..end]);
        }
        let folded = lines.join(&b'\n');
        (folded != new).then(|| {
            let old = &self.text[start..end];
            let before = old.iter().zip(&folded).take_while(|it| it.0 == it.1).count().min(first - start);
            let after = old[before..].iter().rev().zip(folded[before..].iter().rev()).take_while(|it| it.0 == it.1);
            let after = after.count().min(end - last);
            let range = TextRange::new(((start + before) as u32).into(), ((end - after) as u32).into());
            (range, folded[before..folded.len() - after].to_vec())
        })
    }

    /// Where the text starts that must keep its columns in fixed form: the sequence field, or a continued literal.
    fn pinned(&self, line: &[u8]) -> Option<usize> {
        let field = self.field_length(line);
        let scan = self.scan(&line[..field]);
        let sequence = (field < line.len() && !scan.has_comment).then_some(field);
        scan.open_literal.or(sequence).filter(|_| self.form == Some(SourceForm::Fixed))
    }

    /// Adds `line` to `lines` in pieces that fit. Its first `kept` bytes stay together if the language allows.
    fn fold(&self, line: &[u8], kept: usize, is_continued: bool, lines: &mut Vec<Vec<u8>>) {
        let indentation = &line[..line.len() - line.trim_ascii_start().len()];
        let sentinel = match self.sentinel_length(line) {
            Some((length, _)) => line[..length].trim_ascii_start(),
            None if self.form.is_none() && (is_continued || line[indentation.len()..].starts_with(b"#pragma omp")) => {
                b"#pragma"
            }
            None => b"",
        };
        let width = match (self.form, sentinel.len() > 2) {
            (Some(SourceForm::Fixed), _) | (_, false) => self.width,
            (_, true) => self.width.min(DIRECTIVE_WIDTH.max(kept + 2)),
        };
        let scan = self.scan(line);
        let (mark, next) = self.continuation(&indentation[..indentation.len().min(width / 4)], sentinel);
        let (mut margin, mut from) = (Vec::new(), 0);
        let mut room = if self.form == Some(SourceForm::Fixed) { self.field_length(line) } else { width };
        while scan.end > from + room {
            let limit = from + room - mark.len();
            let least = if self.form.is_none() { kept.max(from + 12) } else { from + room / 3 };
            let blanks = || scan.blanks.iter().filter(|it| it.0 >= least && it.0 + 2 < scan.end);
            let fitting = blanks().filter(|it| it.0 < limit).max_by_key(|it| (it.1, it.0));
            match fitting.or_else(|| blanks().next().filter(|_| self.form.is_none())) {
                Some(&(at, _)) => {
                    lines.push([&margin, line[from..at].trim_ascii_end(), &b" "[..mark.len()], mark].concat());
                    (margin, from) = ([&next[..], b" "].concat(), at + 1);
                }
                None if self.form.is_none() => break,
                // Fortran can go on in the middle of any token.
                None => {
                    let at = if mark.is_empty() { limit } else { limit.min(scan.end - 3) };
                    lines.push([&margin, &line[from..at], mark].concat());
                    (margin, from) = (next.clone(), at);
                }
            }
            room = width.saturating_sub(margin.len()).max(8);
        }
        lines.push([&margin, &line[from..]].concat());
    }

    fn scan(&self, line: &[u8]) -> Scan {
        let is_fixed = self.form == Some(SourceForm::Fixed);
        let start = match (self.sentinel_length(line), line.first()) {
            (None, Some(b'#')) if self.form.is_some() => return Scan::default(),
            (None, Some(b'c' | b'C' | b'*' | b'!' | b'd' | b'D')) if is_fixed => {
                return Scan { has_comment: true, ..Scan::default() };
            }
            _ if is_fixed => fixed_margin(line),
            (sentinel, _) => sentinel.map_or(0, |it| it.0),
        };
        let (mut scan, mut depth, mut is_escaped, mut hollerith) = (Scan::default(), 0, false, false);
        for (at, &byte) in line.iter().enumerate().skip(start) {
            match (scan.open_literal, byte) {
                (Some(_), _) if is_escaped => is_escaped = false,
                (Some(_), b'\\') => is_escaped = self.form.is_none(),
                (Some(open), _) => scan.open_literal = Some(open).filter(|_| byte != line[open]),
                (None, b'\'' | b'"') => scan.open_literal = Some(at),
                (None, b'!') if self.form.is_some() => scan.has_comment = true,
                (None, b'/') if self.form.is_none() => scan.has_comment = matches!(line.get(at + 1), Some(b'/' | b'*')),
                (None, b'(') => depth += 1,
                (None, b')') => depth -= 1,
                (None, b'h' | b'H') if is_fixed => {
                    let before = line[start..at].iter().rev().find(|it| !it.is_ascii_digit());
                    hollerith |= line[at - 1].is_ascii_digit() && before.is_none_or(|it| b"(,/= ".contains(it));
                }
                (None, b' ') if !hollerith && scan.end > 0 => scan.blanks.push((at, depth <= 0)),
                _ => {}
            }
            if scan.has_comment {
                break;
            }
            if !byte.is_ascii_whitespace() {
                scan.end = at + 1;
            }
        }
        scan
    }
}
