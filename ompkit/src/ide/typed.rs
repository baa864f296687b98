//! Finds the directive that is being typed. It reads the text, since the unit's tokens may not hold it yet.

use std::ops::Range;

use omp_ir::{Language, LineParser, Token};

use super::is_name_byte;

/// A directive with a cursor in it.
pub(super) struct Typed {
    /// The bytes of the word at the cursor, perhaps none.
    pub word: Range<usize>,
    /// The tokens between the sentinel and that word.
    pub before: Vec<Token>,
    /// The tokens of the whole directive without that word.
    pub others: Vec<Token>,
}

impl Typed {
    pub fn at(text: &[u8], offset: usize, language: Language) -> Option<Self> {
        let (head, tail) = text.split_at_checked(offset)?;
        let start = offset - head.iter().rev().take_while(|&&it| is_name_byte(it)).count();
        let word = start..offset + tail.iter().take_while(|&&it| is_name_byte(it)).count();
        let (mut first, mut last) = (line_at(text, offset), line_at(text, offset));
        let lead = &text[first.start..start];
        if is_in_comment(lead, language) || language == Language::Fortran && after_sentinel(lead).is_none() {
            return None;
        }
        while let Some(above) = first.start.checked_sub(1).map(|end| line_at(text, end))
            && continues(&text[above.clone()], &text[first.clone()], language)
        {
            first = above;
        }
        while let Some(below) = (last.end < text.len()).then(|| line_at(text, last.end + 1))
            && continues(&text[last.clone()], &text[below.clone()], language)
        {
            last = below;
        }
        let mut parser = LineParser::new();
        // A last word that the parser will know shows whether the text has a sentinel, and lies in no string.
        let before = &text[first.start..start];
        let mut tokens = parser.parse([before, b" omp_cursor"].concat()).tokens().to_vec();
        tokens.pop().filter(|token| token.text == "omp_cursor")?;
        let others = parser.parse([before, b" ", &text[word.end..last.end]].concat()).tokens().to_vec();
        Some(Self { word, before: tokens, others })
    }
}

/// The line that holds `offset`, without its `\n`.
fn line_at(text: &[u8], offset: usize) -> Range<usize> {
    let start = memchr::memrchr(b'\n', &text[..offset]).map_or(0, |it| it + 1);
    start..memchr::memchr(b'\n', &text[offset..]).map_or(text.len(), |it| offset + it)
}

fn after_sentinel(line: &[u8]) -> Option<&[u8]> {
    let (sentinel, rest) = line.trim_ascii_start().split_at_checked("!$omp".len())?;
    (b"!cC*".contains(&sentinel[0]) && sentinel[1..].eq_ignore_ascii_case(b"$omp")).then_some(rest)
}

fn is_in_comment(lead: &[u8], language: Language) -> bool {
    let last = |mark: &[u8]| memchr::memmem::rfind(lead, mark);
    language == Language::C && last(b"/*") > last(b"*/")
}

fn continues(above: &[u8], line: &[u8], language: Language) -> bool {
    if language == Language::C {
        return above.trim_ascii_end().ends_with(b"\\");
    }
    let (Some(above), Some(rest)) = (after_sentinel(above), after_sentinel(line)) else { return false };
    let code = above.split(|&it| it == b'!').next().unwrap_or_default();
    let is_marked = rest.first().is_some_and(|&mark| !mark.is_ascii_whitespace() && mark != b'0');
    is_marked || code.trim_ascii_end().ends_with(b"&")
}
