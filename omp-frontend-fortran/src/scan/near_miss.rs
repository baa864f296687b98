//! Notices comments that were likely meant as directives. One that was commented out, as `!!$omp`, is not among them.

use std::ops::Range;

use omp_ast::SentinelMiss;

use super::{Scanner, is_blank, skip_blanks, starts_with_word};

/// What may follow the comment character in place of `$omp`; a blank stands for any run of them.
const SENTINELS: &[&str] =
    &[" $omp", "$ omp", " $ omp", "omp$", "omp", "$opm", "$mop", "$0mp", "#omp", "$$omp", "$omp"];

/// A faulty sentinel counts only before one of these, so that prose is left alone.
const DIRECTIVES: &[&str] = &[
    "atomic",
    "barrier",
    "critical",
    "declare",
    "distribute",
    "do",
    "end",
    "flush",
    "loop",
    "masked",
    "master",
    "ordered",
    "parallel",
    "section",
    "sections",
    "simd",
    "single",
    "target",
    "task",
    "taskgroup",
    "taskloop",
    "taskwait",
    "teams",
    "threadprivate",
    "workshare",
];

impl Scanner<'_> {
    /// Records `comment` if it is a near miss, whose mended sentinel would start at `start`.
    #[inline]
    pub(super) fn note_near_miss(&mut self, comment: Range<usize>, start: usize) -> bool {
        let text = self.text[comment.clone()].get(1..).unwrap_or_default();
        if !matches!(text.trim_ascii_start().first(), Some(b'$' | b'#' | b'o' | b'O')) {
            return false;
        }
        let Some(length) = SENTINELS.iter().find_map(|sentinel| sentinel_length(text, sentinel)) else { return false };
        let rest = text[length..].trim_ascii_start();
        let is_first_word = |word: &&str| {
            starts_with_word(rest, word.as_bytes()) && rest.get(word.len()).is_none_or(|&it| is_blank(it) || it == b'(')
        };
        let found = DIRECTIVES.iter().any(is_first_word);
        if found {
            let sentinel = self.span(start..comment.start + 1 + length);
            self.out.near_misses.push(SentinelMiss { line: self.span(comment), sentinel });
        }
        found
    }
}

fn sentinel_length(text: &[u8], sentinel: &str) -> Option<usize> {
    sentinel.bytes().try_fold(0, |at, wanted| match *text.get(at)? {
        byte if wanted == b' ' => is_blank(byte).then(|| skip_blanks(text, at..text.len())),
        byte => (byte.to_ascii_lowercase() == wanted).then_some(at + 1),
    })
}
