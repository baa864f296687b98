//! What each interned word can mean. No word is reserved, so one may have several meanings.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::{ClauseKind, DirectiveKind, Form, Keyword, Language, Name, NameTable, Token};

#[derive(Clone, Copy, Default)]
#[repr(align(8))]
pub(super) struct Word {
    pub(super) keyword: Option<Keyword>,
    pub(super) clause: Option<ClauseKind>,
    pub(super) leaf: Option<DirectiveKind>,
    pub(super) form: Form,
    /// Whether a leaf of several words starts with it.
    pub(super) starts_phrase: bool,
}

pub(super) struct Words {
    pub(super) language: Language,
    words: NameTable<Word>,
    /// The leaves of several words.
    pub(super) phrases: Vec<(DirectiveKind, Vec<Name>)>,
}

impl Words {
    #[inline]
    pub(super) fn of(language: Language) -> &'static Self {
        static C: LazyLock<Words> = LazyLock::new(|| Words::new(Language::C));
        static FORTRAN: LazyLock<Words> = LazyLock::new(|| Words::new(Language::Fortran));
        if language == Language::C { &C } else { &FORTRAN }
    }

    #[inline]
    pub(super) fn get(&self, token: Option<&Token>) -> Word {
        token.and_then(|token| self.words.get(token.text)).unwrap_or_default()
    }

    fn new(language: Language) -> Self {
        let mut words = FxHashMap::<Name, Word>::with_capacity_and_hasher(400, Default::default());
        let mut phrases = Vec::new();
        for keyword in keywords(language) {
            words.entry(Name::new(keyword.spelling(language))).or_default().keyword = Some(keyword);
        }
        // Of two kinds with one name the later row wins, which makes `update` the clause of `atomic`.
        for &kind in ClauseKind::ALL.iter().filter(|kind| !kind.name().is_empty()) {
            words.entry(Name::new(kind.name())).or_default().clause = Some(kind);
        }
        for leaf in leaves(language) {
            let spelling = leaf.spelling(language);
            words.entry(Name::new(spelling.replace(' ', "_"))).or_default().leaf = Some(leaf);
            if let Some((first, _)) = spelling.split_once(' ') {
                words.entry(Name::new(first)).or_default().starts_phrase = true;
                phrases.push((leaf, spelling.split(' ').map(Name::new).collect()));
            }
        }
        words.entry(Name::new("begin")).or_default().form = Form::Begin;
        words.entry(Name::new("end")).or_default().form = Form::End;
        Self { language, words: words.into_iter().map(|(name, word)| (name.as_bytes(), word)).collect(), phrases }
    }
}

/// The leaves that `language` has a name for.
pub(super) fn leaves(language: Language) -> impl Iterator<Item = DirectiveKind> {
    let has = move |leaf: &DirectiveKind| leaf.spec().language.is_none_or(|only| only == language);
    DirectiveKind::ALL.iter().copied().filter(has).filter(|leaf| *leaf != DirectiveKind::Extension)
}

fn keywords(language: Language) -> impl Iterator<Item = Keyword> {
    Keyword::ALL.iter().copied().filter(move |keyword| keyword.exists_in(language))
}

/// Whether `token` names something that an implementation defines.
pub(super) fn is_extension(token: &Token) -> bool {
    token.text.as_bytes().starts_with(b"ompx_")
}
