//! Interned token text.
//!
//! The table is process-wide and only grows, so that tokens compare and hash as integers and can be shared between
//! databases and threads. It holds each distinct spelling once and affects no result.

use std::borrow::Cow;
use std::cell::Cell;
use std::hash::BuildHasher;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::{cmp, fmt, mem};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::TokenKind;

/// The interned text of a token. Fortran names are interned in lower case.
///
/// Ids depend on the order of interning, so never let the iteration order of a hash map keyed by names reach output.
///
/// ```
/// use omp_ir::Name;
/// assert_eq!(Name::new("sum"), Name::new(b"sum"));
/// assert_eq!(Name::new("sum").to_string(), "sum");
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Name(u32);

impl Name {
    /// The empty text.
    pub const EMPTY: Self = Self::fixed(TokenKind::Identifier);

    /// Interns `text`.
    #[inline]
    pub fn new(text: impl AsRef<[u8]>) -> Self {
        intern(text.as_ref())
    }

    /// The text that every token of `kind` has.
    pub(crate) const fn fixed(kind: TokenKind) -> Self {
        Self(if kind.spelling().is_empty() { 0 } else { kind as u32 })
    }

    /// Like [`fixed`](Self::fixed), for a kind that is known to have a spelling.
    #[inline]
    pub(crate) const fn of_punctuator(kind: TokenKind) -> Self {
        Self(kind as u32)
    }

    /// The punctuator that has this text.
    pub(crate) fn punctuator(self) -> Option<TokenKind> {
        TokenKind::ALL.get(self.index()).copied().filter(|kind| !kind.spelling().is_empty())
    }

    /// The text. Literals may hold bytes that are not UTF-8.
    #[inline]
    pub fn as_bytes(self) -> &'static [u8] {
        INTERNER.texts[self.index()]
    }

    /// The text, converted for display.
    pub fn to_str(self) -> Cow<'static, str> {
        String::from_utf8_lossy(self.as_bytes())
    }

    /// A small, dense number for indexing tables.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Default for Name {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl PartialEq<str> for Name {
    fn eq(&self, other: &str) -> bool {
        self.as_bytes() == other.as_bytes()
    }
}

impl PartialEq<&str> for Name {
    fn eq(&self, other: &&str) -> bool {
        self == *other
    }
}

impl Ord for Name {
    fn cmp(&self, other: &Self) -> cmp::Ordering {
        self.as_bytes().cmp(other.as_bytes())
    }
}

impl PartialOrd for Name {
    fn partial_cmp(&self, other: &Self) -> Option<cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.to_str())
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_str().fmt(f)
    }
}

/// A fixed set of keywords, looked up by name without hashing.
pub struct NameTable<T>(Vec<Option<T>>);

impl<T: Copy> NameTable<T> {
    /// The value of `name`, if it is one of the keywords.
    #[inline]
    pub fn get(&self, name: Name) -> Option<T> {
        self.0.get(name.index()).copied().flatten()
    }
}

impl<S: AsRef<[u8]>, T: Copy> FromIterator<(S, T)> for NameTable<T> {
    fn from_iter<I: IntoIterator<Item = (S, T)>>(keywords: I) -> Self {
        let mut table = Vec::new();
        for (text, value) in keywords {
            let index = Name::new(text).index();
            table.resize(table.len().max(index + 1), None);
            table[index] = Some(value);
        }
        Self(table)
    }
}

type Entry = (&'static [u8], Name);

struct Interner {
    texts: boxcar::Vec<&'static [u8]>,
    index: Mutex<Index>,
}

struct Index {
    entries: HashTable<Entry>,
    spare: &'static mut [u8],
}

const RECENT_SLOTS: usize = 2048;
const CHUNK_BYTES: usize = 1 << 16;

static INTERNER: LazyLock<Interner> = LazyLock::new(|| {
    let mut entries = HashTable::with_capacity(1 << 12);
    for &kind in TokenKind::ALL {
        let text = kind.spelling().as_bytes();
        entries.insert_unique(hash(text), (text, Name::fixed(kind)), |entry| hash(entry.0));
    }
    let texts = TokenKind::ALL.iter().map(|kind| kind.spelling().as_bytes()).collect();
    Interner { texts, index: Mutex::new(Index { entries, spare: &mut [] }) }
});

thread_local! {
    /// Keeps threads that lex in parallel away from the lock.
    static RECENT: [Cell<Option<Entry>>; RECENT_SLOTS] = const { [const { Cell::new(None) }; RECENT_SLOTS] };
}

#[inline]
fn hash(text: &[u8]) -> u64 {
    FxBuildHasher.hash_one(text)
}

fn intern(text: &[u8]) -> Name {
    let hash = hash(text);
    RECENT.with(|recent| {
        let slot = &recent[hash as usize % RECENT_SLOTS];
        let entry = slot.get().filter(|entry| entry.0 == text).unwrap_or_else(|| find_or_add(text, hash));
        slot.set(Some(entry));
        entry.1
    })
}

#[inline(never)]
fn find_or_add(text: &[u8], text_hash: u64) -> Entry {
    let mut index = INTERNER.index.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(&entry) = index.entries.find(text_hash, |entry| entry.0 == text) {
        return entry;
    }
    if index.spare.len() < text.len() {
        index.spare = vec![0; text.len().max(CHUNK_BYTES)].leak();
    }
    let (stored, spare) = mem::take(&mut index.spare).split_at_mut(text.len());
    stored.copy_from_slice(text);
    index.spare = spare;
    let entry: Entry = (stored, Name(INTERNER.texts.push(stored) as u32));
    index.entries.insert_unique(text_hash, entry, |entry| hash(entry.0));
    entry
}
