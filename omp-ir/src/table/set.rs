//! Sets of clause kinds.

use std::fmt;

use crate::ClauseKind;

const WORDS: usize = ClauseKind::ALL.len().div_ceil(64);

/// A set of clause kinds.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct ClauseSet([u64; WORDS]);

impl ClauseSet {
    /// The set with no member.
    pub const EMPTY: Self = Self([0; WORDS]);

    /// The set of `kinds`.
    pub const fn of(mut kinds: &[ClauseKind]) -> Self {
        let mut set = Self::EMPTY;
        while let [kind, rest @ ..] = kinds {
            set.insert(*kind);
            kinds = rest;
        }
        set
    }

    /// Adds `kind`.
    #[inline]
    pub const fn insert(&mut self, kind: ClauseKind) {
        self.0[kind as usize / 64] |= 1 << (kind as usize % 64);
    }

    /// Whether `kind` is a member.
    #[inline]
    pub const fn contains(&self, kind: ClauseKind) -> bool {
        self.0[kind as usize / 64] >> (kind as usize % 64) & 1 != 0
    }

    /// Whether it has no member.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.0.iter().fold(0, |all, word| all | word) == 0
    }

    /// How many members it has.
    #[inline]
    pub fn len(self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// The members of either set.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index] | other.0[index]))
    }

    /// The members of both sets.
    #[inline]
    pub fn intersection(self, other: Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index] & other.0[index]))
    }

    /// The members that `other` lacks.
    #[inline]
    pub fn without(self, other: Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index] & !other.0[index]))
    }

    /// The members, in the table's order.
    pub fn iter(self) -> impl Iterator<Item = ClauseKind> {
        ClauseKind::ALL.iter().copied().filter(move |kind| self.contains(*kind))
    }
}

impl fmt::Debug for ClauseSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}
