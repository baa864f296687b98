//! Integer expressions in a normal form, so that two subscripts can be subtracted.

use smallvec::{SmallVec, smallvec};

use super::footprint::{LoopId, ValueId};
use crate::ConstructId;

/// The most factors in a term, and the most terms. Anything larger is treated as opaque.
const MAX_DEGREE: usize = 4;
const MAX_TERMS: usize = 32;

/// An unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Atom {
    /// The logical iteration number of a loop, from zero.
    Counter(LoopId),
    /// The number of the thread in this `parallel`, of the team in this `teams`, or of the thread in the caller's team.
    Thread(Option<ConstructId>),
    /// The value of an expression that is not looked into.
    Value(ValueId),
    /// In a procedure's effects, the value of its parameter at this position.
    Parameter(usize),
}

/// A product of unknowns, in order.
pub(crate) type Monomial = SmallVec<[Atom; 1]>;

/// A sum of terms, in order and none of them zero. Operations give `None` on overflow.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Polynomial(Vec<(Monomial, i64)>);

impl From<i64> for Polynomial {
    fn from(constant: i64) -> Self {
        Self(if constant == 0 { Vec::new() } else { vec![(Monomial::new(), constant)] })
    }
}

impl From<Atom> for Polynomial {
    fn from(atom: Atom) -> Self {
        Self(vec![(smallvec![atom], 1)])
    }
}

impl Polynomial {
    fn sum(terms: impl IntoIterator<Item = (Monomial, i64)>) -> Option<Self> {
        let mut terms: Vec<_> = terms.into_iter().collect();
        terms.sort_unstable();
        let mut sum: Vec<(Monomial, i64)> = Vec::with_capacity(terms.len());
        for (monomial, factor) in terms {
            match sum.last_mut() {
                Some(last) if last.0 == monomial => last.1 = last.1.checked_add(factor)?,
                _ => sum.push((monomial, factor)),
            }
        }
        sum.retain(|term| term.1 != 0);
        (sum.len() <= MAX_TERMS).then_some(Self(sum))
    }

    pub fn terms(&self) -> &[(Monomial, i64)] {
        &self.0
    }

    pub fn atoms(&self) -> impl Iterator<Item = Atom> + '_ {
        self.0.iter().flat_map(|term| term.0.iter().copied())
    }

    pub fn as_constant(&self) -> Option<i64> {
        match &self.0[..] {
            [] => Some(0),
            [(monomial, constant)] if monomial.is_empty() => Some(*constant),
            _ => None,
        }
    }

    pub fn plus(&self, other: &Self) -> Option<Self> {
        Self::sum(self.0.iter().chain(&other.0).cloned())
    }

    pub fn minus(&self, other: &Self) -> Option<Self> {
        self.plus(&other.times(&Self::from(-1))?)
    }

    pub fn times(&self, other: &Self) -> Option<Self> {
        let products = self.0.iter().flat_map(|left| other.0.iter().map(move |right| (left, right)));
        let products = products.map(|(left, right)| {
            let mut monomial: Monomial = left.0.iter().chain(&right.0).copied().collect();
            monomial.sort_unstable();
            (monomial.len() <= MAX_DEGREE).then_some((monomial, left.1.checked_mul(right.1)?))
        });
        Self::sum(products.collect::<Option<Vec<_>>>()?)
    }

    /// Replaces each unknown, unless `replace` refuses one.
    pub fn substitute(&self, mut replace: impl FnMut(Atom) -> Option<Self>) -> Option<Self> {
        self.0.iter().try_fold(Self::default(), |sum, (monomial, factor)| {
            sum.plus(&monomial.iter().try_fold(Self::from(*factor), |product, &atom| product.times(&replace(atom)?))?)
        })
    }

    /// The quotient and remainder for which it is `quotient * divisor + remainder`.
    pub fn divide(&self, divisor: Atom) -> (Self, Self) {
        let (mut quotient, mut remainder) = (Vec::new(), Vec::new());
        for (mut monomial, factor) in self.0.iter().cloned() {
            match monomial.iter().position(|&atom| atom == divisor) {
                Some(position) => {
                    monomial.remove(position);
                    quotient.push((monomial, factor));
                }
                None => remainder.push((monomial, factor)),
            }
        }
        quotient.sort_unstable();
        (Self(quotient), Self(remainder))
    }
}
