//! The dependence test: can two accesses touch the same storage?
//!
//! It builds one linear system from their subscripts, loops and guards. Without a solution they are independent.
//! With one they may meet, and they certainly do if nothing was left out of the system and the solution does not rest
//! on a coincidence between unrelated variables.

use omp_ir::TokenRange;
use rustc_hash::FxHashMap;

use super::footprint::{Footprint, Location, LoopId, Step, Use};
use super::polynomial::{Atom, Monomial, Polynomial};
use super::solver::{Relation, Row, System, combine};
use crate::{ConstructId, SymbolId};

/// The most guards around one access that are taken into account.
const MAX_GUARDS: usize = 24;

/// What is the same for both accesses.
pub(crate) struct Scope<'a> {
    /// The code in which they repeat. What it changes, and the counters of its loops, may differ between them.
    pub range: TokenRange,
    /// The team whose threads make them, if they come from different threads.
    pub team: Option<Option<ConstructId>>,
    /// Loops inside the range that are in the same iteration for both.
    pub lockstep: &'a [LoopId],
    /// Whether a variable that the range does not change may still differ between them.
    pub differs: &'a dyn Fn(SymbolId) -> bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Verdict {
    Never,
    Possibly,
    Certainly,
}

/// A constraint `sign * (second - first) + offset` on the counters of two loops.
#[derive(Clone, Copy)]
pub(crate) struct Spacing {
    pub loops: [LoopId; 2],
    pub sign: i64,
    pub offset: i64,
    pub relation: Relation,
}

/// The system for two accesses to one variable.
pub(crate) struct Meeting<'a> {
    footprint: &'a Footprint,
    scope: &'a Scope<'a>,
    /// The column of each unknown. One that may differ has one for each access.
    columns: FxHashMap<(Monomial, Option<usize>), usize>,
    /// The counters that have their bounds, each with its column and upper bound.
    counters: Vec<(LoopId, usize, Option<Row>)>,
    /// What holds whenever they meet.
    necessary: System,
    /// What further makes sure that they do.
    sufficient: System,
    is_exact: bool,
    /// Whether they meet only in different iterations of some loop.
    pub is_shifted: bool,
    /// Whether each has a guard that the system lacks, and whether that is a test for equality.
    pub unknown_guards: [Option<bool>; 2],
}

impl<'a> Meeting<'a> {
    /// `None` if their paths part.
    pub fn new(footprint: &'a Footprint, scope: &'a Scope<'a>, uses: [&Use; 2]) -> Option<Self> {
        let (columns, counters, necessary, sufficient) = Default::default();
        let is_repointed =
            |it: &Location| it.is_indirect() && it.symbol.is_some_and(|it| footprint.is_repointed_in(it, scope.range));
        let is_exact = uses.iter().all(|it| it.is_exact && !is_repointed(&it.location));
        let unknown_guards = [None; 2];
        let mut meeting = Self {
            footprint,
            scope,
            columns,
            counters,
            necessary,
            sufficient,
            is_exact,
            is_shifted: false,
            unknown_guards,
        };
        let paths = uses.map(|it| &it.location.path[..]);
        let shorter = paths[0].len().min(paths[1].len());
        let parts = |(a, b): (&Step, &Step)| match (a, b) {
            (Step::Member(a), Step::Member(b)) => a != b,
            (Step::Element(a), Step::Element(b)) => a.as_constant().zip(b.as_constant()).is_some_and(|(a, b)| a != b),
            _ => false,
        };
        let is_followed =
            |(a, b): &(&Step, &Step)| **a != Step::Unknown && **b != Step::Unknown || paths[0].len() == paths[1].len();
        // A pointer and what it points to are different storage.
        let leaves = paths.iter().any(|path| path[shorter..].contains(&Step::Through));
        if leaves && !paths.iter().any(|path| path.contains(&Step::Unknown))
            || paths[0].iter().zip(paths[1]).take_while(is_followed).any(parts)
        {
            return None;
        }
        for (side, access) in uses.into_iter().enumerate() {
            for within in footprint.loops_around(access.context.within) {
                meeting.counter(within, side);
            }
            meeting.guards(access, side);
        }
        meeting.selections(uses);
        for (a, b) in paths[0].iter().zip(paths[1]).take_while(is_followed) {
            match (a, b) {
                (Step::Element(a), Step::Element(b)) => meeting.equate([a, b], true),
                (Step::Through, Step::Through) | (Step::Member(_), Step::Member(_)) => {}
                (Step::All, Step::All | Step::Element(_)) | (Step::Element(_), Step::All) => {}
                _ => meeting.is_exact = false,
            }
        }
        let mut dimensions = paths.iter().flat_map(|path| path.iter());
        meeting.is_exact &= !dimensions.any(|step| *step == Step::Unknown);
        meeting.is_exact &= !meeting.is_shifted || meeting.unknown_guards == [None; 2];
        Some(meeting)
    }

    /// Requires the threads to differ.
    pub fn between_threads(&mut self) {
        let Some(team) = self.scope.team else { return };
        let [first, second] = [0, 1].map(|side| self.row(&Atom::Thread(team).into(), side));
        self.necessary.0.extend(combine(&first, 1, &second, -1).map(|row| (row, Relation::NotZero)));
    }

    pub fn solve(&mut self, spacings: &[Spacing]) -> Verdict {
        let mut rows = Vec::new();
        for spacing in spacings {
            let [first, second] = [0, 1].map(|side| self.row(&Atom::Counter(spacing.loops[side]).into(), side));
            let Some(mut row) = combine(&second, spacing.sign, &first, -spacing.sign) else { return Verdict::Possibly };
            row[0] = spacing.offset;
            rows.push((row, spacing.relation));
        }
        let mut system = self.necessary.clone();
        system.0.extend(rows);
        match system.is_feasible() {
            Some(false) => return Verdict::Never,
            Some(true) if self.is_exact => system.0.extend_from_slice(&self.sufficient.0),
            _ => return Verdict::Possibly,
        }
        if self.sufficient.0.is_empty() || system.is_feasible() == Some(true) {
            Verdict::Certainly
        } else {
            Verdict::Possibly
        }
    }

    fn differs(&self, atom: Atom) -> bool {
        let Scope { range, team, lockstep, differs } = *self.scope;
        match atom {
            Atom::Counter(id) => range.contains_range(self.footprint.loops[id].range) && !lockstep.contains(&id),
            Atom::Thread(of) => team == Some(of) || of.zip(team.flatten()).is_some_and(|(of, team)| of < team),
            Atom::Value(id) => {
                let value = &self.footprint.values[id];
                (value.is_volatile || value.is_per_thread) && range.contains_range(value.range)
                    || value.is_per_thread && team.is_some()
                    || value.is_volatile && team == Some(value.team)
                    || value
                        .symbols
                        .iter()
                        .any(|&symbol| self.footprint.is_written_in(symbol, range) || differs(symbol))
            }
            Atom::Parameter(_) => true,
        }
    }

    /// Whether it may differ in a way that the system does not describe.
    fn is_wild(&self, atom: Atom) -> bool {
        self.differs(atom)
            && match atom {
                Atom::Counter(id) => self.footprint.loops[id].stride.is_none(),
                Atom::Thread(of) => self.scope.team != Some(of),
                _ => true,
            }
    }

    fn column(&mut self, monomial: &Monomial, side: usize) -> usize {
        let key = (monomial.clone(), monomial.iter().any(|&atom| self.differs(atom)).then_some(side));
        let next = self.columns.len() + 1;
        if let Some(&column) = self.columns.get(&key) {
            return column;
        }
        self.columns.insert(key, next);
        if let [Atom::Thread(_)] = monomial[..] {
            self.necessary.0.push((unit(next, 1), Relation::NotNegative));
        }
        next
    }

    fn row(&mut self, polynomial: &Polynomial, side: usize) -> Row {
        let mut row = vec![0];
        for (monomial, factor) in polynomial.terms() {
            if let [Atom::Counter(id)] = monomial[..] {
                self.counter(id, side);
            }
            let column = if monomial.is_empty() { 0 } else { self.column(monomial, side) };
            row.resize(row.len().max(column + 1), 0);
            row[column] = *factor;
        }
        row
    }

    /// Adds the bounds of a loop's counter.
    fn counter(&mut self, id: LoopId, side: usize) {
        let column = self.column(&[Atom::Counter(id)].into(), side);
        if self.counters.iter().any(|known| known.1 == column) {
            return;
        }
        let (index, counted) = (self.counters.len(), &self.footprint.loops[id]);
        self.counters.push((id, column, None));
        let Some(stride) = counted.stride else { return };
        self.necessary.0.push((unit(column, 1), Relation::NotNegative));
        let Some(slack) = counted.slack.as_ref().map(|slack| self.row(slack, side)) else { return };
        self.necessary.0.extend(combine(&slack, 1, &unit(column, stride), -1).map(|row| (row, Relation::NotNegative)));
        self.counters[index].2 = Some(slack);
        // From a fixed start to an end of its own, as in the last tile of a blocked loop, few iterations get to run it.
        let terms = || counted.slack.iter().flat_map(Polynomial::terms);
        let starts_late = terms().any(|(monomial, factor)| *factor < 0 && monomial.iter().any(|&it| !self.differs(it)));
        self.is_exact &= !(starts_late && terms().flat_map(|term| &term.0).any(|&it| self.is_wild(it)));
    }

    fn guards(&mut self, access: &Use, side: usize) {
        let footprint = self.footprint;
        for (count, guard) in footprint.guards_around(access.context.guard).enumerate() {
            if count == MAX_GUARDS {
                self.is_exact = false;
                break;
            }
            let is_inside = self.scope.range.contains_range(guard.range);
            self.is_exact &= !(guard.is_fatal && is_inside);
            for (polynomial, relation) in &guard.conditions {
                let wild: Vec<_> = polynomial.atoms().filter(|&atom| self.is_wild(atom)).collect();
                if wild.is_empty() {
                    self.condition(polynomial, *relation, side);
                } else if is_inside {
                    self.is_exact &= !polynomial.atoms().any(|atom| footprint.is_per_thread(atom));
                    let tests_equality =
                        |atom: &Atom| matches!(*atom, Atom::Value(it) if footprint.values[it].is_equality);
                    let is_equality = *relation == Relation::Zero || wild.iter().any(tests_equality);
                    self.unknown_guards[side] = self.unknown_guards[side].max(Some(is_equality));
                }
            }
        }
    }

    fn condition(&mut self, polynomial: &Polynomial, relation: Relation, side: usize) {
        let row = self.row(polynomial, side);
        self.necessary.0.push((row, relation));
        if polynomial.atoms().any(|atom| self.differs(atom)) {
            // A limit that a counter is compared with is most likely positive.
            let limits: Vec<_> = polynomial.atoms().filter(|&it| matches!(it, Atom::Value(_))).collect();
            for limit in limits {
                let mut row = self.row(&limit.into(), side);
                row[0] = -1;
                self.sufficient.0.push((row, Relation::NotNegative));
            }
        }
    }

    /// Different cases of one selection may exclude each other, or fall through.
    fn selections(&mut self, uses: [&Use; 2]) {
        let cases = |side: usize| {
            let guards = self.footprint.guards_around(uses[side].context.guard).take(MAX_GUARDS);
            guards.filter_map(|guard| Some((guard.range, guard.choice?)))
        };
        self.is_exact &= !cases(0).any(|a| cases(1).any(|b| a.0 == b.0 && a.1 != b.1));
    }

    fn equate(&mut self, subscripts: [&Polynomial; 2], is_necessary: bool) {
        let terms = || subscripts.iter().flat_map(|it| it.terms()).map(|term| &term.0);
        let scaled = terms().filter(|monomial| monomial.iter().any(|&atom| self.differs(atom)));
        if let Some(scale) = scaled.flatten().copied().find(|&atom| !self.differs(atom)) {
            // `i * n + j` is two subscripts. They are equal if both parts are, and only then if `0 ≤ j < n`.
            let [first, second] = subscripts.map(|it| it.divide(scale));
            let is_necessary = is_necessary && self.is_below(&first.1, scale, 0) && self.is_below(&second.1, scale, 1);
            self.equate([&first.0, &second.0], is_necessary);
            return self.equate([&first.1, &second.1], is_necessary);
        }
        self.is_exact &= terms().all(|monomial| match monomial[..] {
            [atom] => !self.is_wild(atom),
            _ => monomial.iter().all(|&atom| !self.differs(atom)),
        });
        let rows = [0, 1].map(|side| self.row(subscripts[side], side));
        let Some(difference) = combine(&rows[0], 1, &rows[1], -1) else { return self.is_exact = false };
        self.is_shifted |= subscripts[0] != subscripts[1];
        self.is_exact &= self.is_anchored(&difference);
        self.pin_inner_counters(&rows);
        let system = if is_necessary { &mut self.necessary } else { &mut self.sufficient };
        system.0.push((difference, Relation::Zero));
    }

    fn is_below(&mut self, part: &Polynomial, limit: Atom, side: usize) -> bool {
        let outside = [Polynomial::from(-1).minus(part), part.minus(&limit.into())];
        outside.into_iter().all(|it| {
            let Some(row) = it.map(|it| self.row(&it, side)) else { return false };
            let mut system = self.necessary.clone();
            system.0.push((row, Relation::NotNegative));
            system.is_feasible() == Some(false)
        })
    }

    /// The part of `row` that is the same for both accesses and is no constant or counter.
    fn symbolic(&self, row: &[i64]) -> Vec<(usize, i64)> {
        let is_symbol = |column| self.columns.iter().any(|(key, &it)| it == column && key.1.is_none());
        row.iter().copied().enumerate().filter(|&(column, factor)| factor != 0 && is_symbol(column)).collect()
    }

    /// Whether the variables in an equation cancel, or say that it holds near the end of one of its loops.
    fn is_anchored(&self, difference: &[i64]) -> bool {
        let symbols = self.symbolic(difference);
        let mut ends = self.counters.iter().filter(|it| difference.get(it.1).is_some_and(|&factor| factor != 0));
        symbols.is_empty()
            || ends.any(|(id, column, slack)| {
                let is_fixed =
                    self.footprint.loops[*id].slack.iter().flat_map(Polynomial::atoms).all(|atom| !self.differs(atom));
                let at_end = slack.as_ref().and_then(|slack| combine(difference, 1, slack, difference[*column]));
                is_fixed && at_end.is_some_and(|row| self.symbolic(&row).is_empty())
            })
    }

    /// In `100 * i + j` an inner loop of unknown length most likely stays within its hundred.
    fn pin_inner_counters(&mut self, rows: &[Row; 2]) {
        for row in rows {
            let factor = |column: usize| row.get(column).map_or(0, |it| it.unsigned_abs());
            let differing = self.columns.iter().filter(|(key, column)| key.1.is_some() && factor(**column) != 0);
            let Some(outermost) = differing.map(|(_, &column)| (factor(column), std::cmp::Reverse(column))).max()
            else {
                continue;
            };
            for (id, column, _) in self.counters.iter().filter(|it| factor(it.1) != 0 && it.1 != outermost.1.0) {
                let is_bounded = self.footprint.loops[*id].slack.as_ref().is_some_and(|it| it.as_constant().is_some());
                if !is_bounded && self.differs(Atom::Counter(*id)) {
                    self.sufficient.0.push((unit(*column, 1), Relation::Zero));
                }
            }
        }
    }
}

fn unit(column: usize, factor: i64) -> Row {
    let mut row = vec![0; column + 1];
    row[column] = factor;
    row
}
