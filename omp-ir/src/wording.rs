//! Pieces that many messages share.

use crate::{Form, Safety};

/// `` `a`, `b` or `c` ``
pub(crate) fn alternatives<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let mut quoted: Vec<_> = words.into_iter().map(|word| format!("`{word}`")).collect();
    let last = quoted.pop().unwrap_or_default();
    if quoted.is_empty() { last } else { format!("{} or {last}", quoted.join(", ")) }
}

/// The candidate that `word` is most likely a slip for. Writing it is safe if it is very near and has no rival.
pub(crate) fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<(&'a str, Safety)> {
    let word = word.to_ascii_lowercase();
    let limit = (word.len() / 3).clamp(1, 3);
    let near = candidates.into_iter().filter(|candidate| candidate.len().abs_diff(word.len()) <= limit);
    let mut ranked: Vec<_> = near.map(|candidate| (strsim::osa_distance(&word, candidate), candidate)).collect();
    ranked.sort_unstable();
    ranked.dedup();
    let (distance, best) = ranked.first().copied().filter(|best| best.0 <= limit)?;
    let has_rival = ranked.get(1).is_some_and(|second| second.0 == distance);
    let is_certain =
        !has_rival && (distance == 0 || distance == 1 && word.len() > 3 || distance == 2 && word.len() > 8);
    Some((best, if is_certain { Safety::Safe } else { Safety::ChangesMeaning }))
}

/// What comes before a name in `form`.
pub(crate) fn form_prefix(form: Form) -> &'static str {
    match form {
        Form::Plain => "",
        Form::Begin => "begin ",
        Form::End => "end ",
    }
}
