//! Decides whether linear constraints have an integer solution.
//!
//! Equalities are eliminated exactly, by Euclid's algorithm, and inequalities by Fourier and Motzkin's method with
//! rounding. So "no" is always right, and "yes" is wrong only for narrow systems with large coefficients.

/// The most inequalities that elimination may reach, and the most `≠` constraints that are split into cases.
const MAX_ROWS: usize = 256;
const MAX_SPLITS: usize = 4;

/// A constant, then a coefficient for each unknown. Those that are missing at the end are zero.
pub(super) type Row = Vec<i64>;

/// How a row compares with zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Relation {
    Zero,
    NotZero,
    NotNegative,
}

#[derive(Clone, Debug, Default)]
pub(super) struct System(pub Vec<(Row, Relation)>);

impl System {
    /// Whether it has a solution; `None` if it is too hard to tell.
    pub fn is_feasible(&self) -> Option<bool> {
        let width = self.0.iter().map(|(row, _)| row.len()).max().unwrap_or(1);
        let of = |relation| {
            let rows = self.0.iter().filter(move |it| it.1 == relation);
            rows.map(|(row, _)| {
                let mut padded = vec![0; width];
                padded[..row.len()].copy_from_slice(row);
                padded
            })
        };
        let (equalities, splits): (Vec<_>, Vec<_>) = (of(Relation::Zero).collect(), of(Relation::NotZero).collect());
        for signs in 0..1u32 << splits.len().min(MAX_SPLITS) {
            let mut inequalities: Vec<_> = of(Relation::NotNegative).collect();
            for (index, row) in splits.iter().take(MAX_SPLITS).enumerate() {
                let mut row = combine(row, if signs >> index & 1 == 0 { 1 } else { -1 }, row, 0)?;
                row[0] = row[0].checked_sub(1)?;
                inequalities.push(row);
            }
            if eliminate_equalities(equalities.clone(), &mut inequalities)? && eliminate_inequalities(inequalities)? {
                return (splits.len() <= MAX_SPLITS).then_some(true);
            }
        }
        Some(false)
    }
}

/// `a * left + b * right`. No result is `i64::MIN`, so each can be negated.
pub(super) fn combine(left: &[i64], a: i64, right: &[i64], b: i64) -> Option<Row> {
    let mut row = vec![0; left.len().max(right.len())];
    add_multiple(&mut row, left, a)?;
    add_multiple(&mut row, right, b)?;
    Some(row)
}

/// Adds `factor * other` to `row`, which is at least as long.
fn add_multiple(row: &mut [i64], other: &[i64], factor: i64) -> Option<()> {
    for (sum, term) in row.iter_mut().zip(other).filter(|it| *it.1 != 0) {
        *sum = sum.checked_add(term.checked_mul(factor)?).filter(|&it| it != i64::MIN)?;
    }
    Some(())
}

fn divisor(row: &[i64]) -> Option<i64> {
    let gcd = |mut a: u64, mut b: u64| {
        while b != 0 {
            (a, b) = (b, a % b);
        }
        a
    };
    if row[1..].iter().any(|coefficient| coefficient.unsigned_abs() == 1) {
        return Some(1);
    }
    row[1..].iter().fold(0, |all, coefficient| gcd(all, coefficient.unsigned_abs())).try_into().ok()
}

fn eliminate_equalities(mut equalities: Vec<Row>, inequalities: &mut [Row]) -> Option<bool> {
    while let Some(mut row) = equalities.pop() {
        match divisor(&row)? {
            0 if row[0] == 0 => continue,
            divisor if divisor == 0 || row[0] % divisor != 0 => return Some(false),
            1 => {}
            divisor => row.iter_mut().for_each(|it| *it /= divisor),
        }
        let pivot = (1..row.len()).filter(|&it| row[it] != 0).min_by_key(|&it| row[it].unsigned_abs())?;
        // With a coefficient of one the unknown is solved for. Otherwise a change of variable shrinks the others.
        let mut step = row.clone();
        for coefficient in step.iter_mut().filter(|it| **it != 0) {
            *coefficient = coefficient.checked_div(row[pivot])?;
        }
        if row[pivot].unsigned_abs() != 1 {
            step[pivot] = 0;
            equalities.push(row);
        }
        for other in equalities.iter_mut().chain(inequalities.iter_mut()).filter(|other| other[pivot] != 0) {
            let factor = other[pivot].checked_neg()?;
            add_multiple(other, &step, factor)?;
        }
    }
    Some(true)
}

fn eliminate_inequalities(mut rows: Vec<Row>) -> Option<bool> {
    loop {
        for row in &mut rows {
            match divisor(row)? {
                0 if row[0] < 0 => return Some(false),
                0 | 1 => {}
                divisor => row.iter_mut().for_each(|it| *it = it.div_euclid(divisor)),
            }
        }
        rows.retain(|row| row[1..].iter().any(|&it| it != 0));
        rows.sort_unstable_by(|a, b| (&a[1..], a[0]).cmp(&(&b[1..], b[0])));
        rows.dedup_by(|looser, tighter| looser[1..] == tighter[1..]);
        let Some(bounds) = drop_unbounded(&mut rows) else { return Some(true) };
        let columns = (1..bounds.len()).filter(|&it| bounds[it] != [0, 0]);
        let column = columns.min_by_key(|&it| bounds[it][0] * bounds[it][1])?;
        let [lower, upper] = bounds[column];
        if rows.len() - lower - upper + lower * upper > MAX_ROWS {
            return None;
        }
        let mut next: Vec<_> = rows.extract_if(.., |row| row[column] == 0).collect();
        for lower in rows.iter().filter(|row| row[column] > 0) {
            for upper in rows.iter().filter(|row| row[column] < 0) {
                next.push(combine(lower, upper[column].checked_neg()?, upper, lower[column])?);
            }
        }
        rows = next;
    }
}

/// Drops the rows that an unknown with bounds on one side only can always satisfy. If any row is left, it tells how
/// many bound each unknown from below and from above.
fn drop_unbounded(rows: &mut Vec<Row>) -> Option<Vec<[usize; 2]>> {
    loop {
        let mut bounds = vec![[0; 2]; rows.first()?.len()];
        for row in rows.iter() {
            for (counts, &coefficient) in bounds.iter_mut().zip(row).filter(|it| *it.1 != 0) {
                counts[usize::from(coefficient < 0)] += 1;
            }
        }
        let before = rows.len();
        rows.retain(|row| row.iter().zip(&bounds).skip(1).all(|(&it, counts)| it == 0 || !counts.contains(&0)));
        if rows.len() == before {
            return Some(bounds);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn a_system_with_a_solution_is_never_refused(
            rows in prop::collection::vec((prop::collection::vec(-4i64..=4, 4), 0..3usize), 1..5)
        ) {
            let relations = [Relation::Zero, Relation::NotZero, Relation::NotNegative];
            let system = System(rows.into_iter().map(|(row, relation)| (row, relations[relation])).collect());
            let holds = |point: [i64; 4]| system.0.iter().all(|(row, relation)| {
                let value: i64 = row.iter().zip(point).map(|(a, b)| a * b).sum();
                [value == 0, value != 0, value >= 0][*relation as usize]
            });
            let has_solution = (0..9 * 9 * 9).any(|it| holds([1, it % 9 - 4, it / 9 % 9 - 4, it / 81 - 4]));
            prop_assert!(!has_solution || system.is_feasible() != Some(false));
        }
    }

    #[test]
    fn integers_are_not_reals() {
        let odd_equals_even = System(vec![(vec![1, 2, -2], Relation::Zero)]);
        assert_eq!(odd_equals_even.is_feasible(), Some(false));
        let bounds = [vec![0, 1], vec![0, 0, 1]].map(|row| (row, Relation::NotNegative));
        let change =
            |total: i64| System([(vec![-total, 3, 5], Relation::Zero)].into_iter().chain(bounds.clone()).collect());
        assert_eq!([7, 8].map(|total| change(total).is_feasible()), [Some(false), Some(true)]);
    }
}
