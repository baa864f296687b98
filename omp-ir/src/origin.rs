//! Where preprocessed tokens came from.

use crate::{Span, TokenRange};

/// The source of each token of a token vector. It is kept apart from the tokens, which hold no positions.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Origins {
    /// For each token, its text in the file being read. A token that a macro's body supplied, or that `#` or `##`
    /// made, has the span of the outermost invocation; one passed through from an argument keeps its own.
    pub spans: Vec<Span>,
    /// The outermost macro invocations, in order.
    pub expansions: Vec<Expansion>,
}

/// One outermost macro invocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Expansion {
    /// From the macro's name to the end of all that the invocation consumed.
    pub call: Span,
    /// The tokens it yielded, perhaps none.
    pub tokens: TokenRange,
    /// Whether `#` or `##` consumed argument text, so that rewriting an argument in place could change the result.
    pub quotes_arguments: bool,
}

impl Origins {
    /// The invocation that yielded the token at `index`.
    pub fn expansion(&self, index: u32) -> Option<&Expansion> {
        let after = self.expansions.partition_point(|expansion| expansion.tokens.end <= index);
        self.expansions.get(after).filter(|expansion| expansion.tokens.contains(index))
    }

    /// Whether the token at `index` is spelled where it is used, directly or as a macro's argument.
    pub fn is_spelled(&self, index: u32) -> bool {
        let span = self.spans.get(index as usize);
        span.is_some_and(|span| self.expansion(index).is_none_or(|expansion| expansion.call != *span))
    }

    /// The text to show for `range`. An empty range stands just after the token before it.
    pub fn span(&self, range: TokenRange) -> Span {
        let at = |index: u32| self.spans.get(index as usize).or(self.spans.last()).copied().unwrap_or_default();
        if !range.is_empty() {
            return at(range.start).cover(at(range.end - 1));
        }
        let Span { file, range: near } = at(range.start.saturating_sub(1));
        let offset = if range.start == 0 { near.start() } else { near.end() }.into();
        Span::new(file, offset, offset)
    }

    /// The origins of the tokens in `range`, renumbered from zero.
    pub fn slice(&self, range: TokenRange) -> Self {
        let first = self.expansions.partition_point(|expansion| expansion.tokens.end <= range.start);
        let renumber = |index: u32| index.clamp(range.start, range.end) - range.start;
        let expansions = self.expansions[first..]
            .iter()
            .take_while(|expansion| expansion.tokens.start < range.end)
            .map(|it| Expansion { tokens: TokenRange::new(renumber(it.tokens.start), renumber(it.tokens.end)), ..*it });
        Self { spans: self.spans.get(range.indices()).unwrap_or_default().to_vec(), expansions: expansions.collect() }
    }
}
