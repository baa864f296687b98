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
    #[inline]
    pub(crate) const fn fixed(kind: TokenKind) -> Self {
        // The punctuators come last.
        Self(if (kind as u32) < TokenKind::LeftParen as u32 { 0 } else { kind as u32 })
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
            if table.len() <= index {
                table.resize(index + 1, None);
            }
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
const CHUNK_BYTES: usize = 1 << 14;

static INTERNER: LazyLock<Interner> = LazyLock::new(|| {
    let mut entries = HashTable::with_capacity(1 << 12);
    for &kind in TokenKind::ALL {
        let text = kind.spelling().as_bytes();
        entries.insert_unique(hash(text), (text, Name::fixed(kind)), |entry| hash(entry.0));
    }
    let texts = TokenKind::ALL.iter().map(|kind| kind.spelling().as_bytes()).collect();
    Interner { texts, index: Mutex::new(Index { entries, spare: &mut [] }) }
});

/// A text of up to 16 bytes as numbers, so that finding it again takes no loop.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C, packed(4))]
struct Key {
    head: u64,
    tail: u64,
    length: u32,
}

thread_local! {
    /// Keeps threads that lex in parallel away from the lock. Zeros are the entry of the empty text.
    static RECENT: [Cell<(Key, Name)>; RECENT_SLOTS] =
        const { [const { Cell::new((Key { head: 0, tail: 0, length: 0 }, Name::EMPTY)) }; RECENT_SLOTS] };
}

impl Key {
    /// The first and last bytes of `text`. They overlap or meet unless it is longer than 16.
    #[inline(always)]
    fn of(text: &[u8]) -> Self {
        let (head, tail) = if let (Some(head), Some(tail)) = (text.first_chunk(), text.last_chunk()) {
            (u64::from_le_bytes(*head), u64::from_le_bytes(*tail))
        } else if let (Some(head), Some(tail)) = (text.first_chunk(), text.last_chunk()) {
            (u32::from_le_bytes(*head).into(), u32::from_le_bytes(*tail).into())
        } else if let (Some(&first), Some(&last)) = (text.first(), text.last()) {
            (u64::from(first) << 8 | u64::from(text[text.len() / 2]), last.into())
        } else {
            (0, 0)
        };
        Self { head, tail, length: u32::try_from(text.len()).unwrap_or(u32::MAX) }
    }

    #[inline(always)]
    fn slot(self) -> usize {
        const MIX: u64 = 0x9e37_79b9_7f4a_7c15;
        let mixed = (self.head.rotate_left(29) ^ self.tail).wrapping_mul(MIX);
        (mixed >> (u64::BITS - RECENT_SLOTS.ilog2())) as usize
    }
}

#[inline]
fn hash(text: &[u8]) -> u64 {
    FxBuildHasher.hash_one(text)
}

#[inline(always)]
fn intern(text: &[u8]) -> Name {
    let key = Key::of(text);
    let (recent, name) = RECENT.with(|recent| recent[key.slot()].get());
    if recent == key && (text.len() <= 16 || has_text(name, text)) { name } else { find_or_add(text) }
}

#[inline(never)]
fn has_text(name: Name, text: &[u8]) -> bool {
    name.as_bytes() == text
}

#[inline(never)]
fn find_or_add(text: &[u8]) -> Name {
    let text_hash = hash(text);
    let mut index = INTERNER.index.lock().unwrap_or_else(PoisonError::into_inner);
    let found = index.entries.find(text_hash, |entry| entry.0 == text).map(|entry| entry.1);
    let name = found.unwrap_or_else(|| index.add(text, text_hash));
    let key = Key::of(text);
    RECENT.with(|recent| recent[key.slot()].set((key, name)));
    name
}

impl Index {
    fn add(&mut self, text: &[u8], text_hash: u64) -> Name {
        if self.spare.len() < text.len() {
            self.spare = vec![0; text.len().max(CHUNK_BYTES)].leak();
        }
        let (stored, spare) = mem::take(&mut self.spare).split_at_mut(text.len());
        stored.copy_from_slice(text);
        self.spare = spare;
        let name = Name(INTERNER.texts.push(stored) as u32);
        self.entries.insert_unique(text_hash, (stored, name), |entry| hash(entry.0));
        name
    }
}
