//! What each interned word can mean. No word is reserved, so one may have several meanings.

use std::sync::LazyLock;

use crate::{ClauseKind, DirectiveKind, Form, Keyword, Language, Name, Token};

#[derive(Clone, Copy, Default)]
#[repr(align(8))]
pub(super) struct Word {
    pub(super) keyword: Option<Keyword>,
    pub(super) clause: Option<ClauseKind>,
    pub(super) leaf: Option<DirectiveKind>,
    pub(super) form: Form,
    /// Whether it is the second word of a leaf.
    pub(super) continues_phrase: bool,
    /// Whether a leaf of several words starts with it.
    pub(super) starts_phrase: bool,
}

pub(super) struct Words {
    pub(super) language: Language,
    /// Indexed by name.
    words: Vec<Word>,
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
        token.and_then(|token| self.words.get(token.text.index())).copied().unwrap_or_default()
    }

    fn new(language: Language) -> Self {
        let mut words = Vec::new();
        let mut phrases = Vec::new();
        for keyword in keywords(language) {
            entry(&mut words, Name::new(keyword.spelling(language))).keyword = Some(keyword);
        }
        // Of two kinds with one name the later row wins, which makes `update` the clause of `atomic`.
        for &kind in ClauseKind::ALL.iter().filter(|kind| !kind.name().is_empty()) {
            entry(&mut words, Name::new(kind.name())).clause = Some(kind);
        }
        for leaf in leaves(language) {
            let spelling = leaf.spelling(language);
            entry(&mut words, Name::new(spelling.replace(' ', "_"))).leaf = Some(leaf);
            if spelling.contains(' ') {
                let phrase: Vec<_> = spelling.split(' ').map(Name::new).collect();
                entry(&mut words, phrase[0]).starts_phrase = true;
                entry(&mut words, phrase[1]).continues_phrase = true;
                phrases.push((leaf, phrase));
            }
        }
        entry(&mut words, Name::new("begin")).form = Form::Begin;
        entry(&mut words, Name::new("end")).form = Form::End;
        Self { language, words, phrases }
    }
}

fn entry(words: &mut Vec<Word>, name: Name) -> &mut Word {
    if words.len() <= name.index() {
        words.resize(name.index() + 1, Word::default());
    }
    &mut words[name.index()]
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
