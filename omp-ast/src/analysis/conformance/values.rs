//! The types and values of clauses' expressions.

use omp_ir::ClauseKind::*;
use omp_ir::{Clause, ClauseKind, DirectiveKind, Keyword, Language};

use super::Checker;
use crate::codes::INVALID_OPERAND;
use crate::{ConstructId, ExprId, ExprKind, TypeClass};

/// What an expression must be.
#[derive(Clone, Copy)]
enum Wanted {
    Condition,
    Text,
    Integer { least: i64, constant: bool },
}

const ANY: Wanted = Wanted::Integer { least: i64::MIN, constant: false };
const POSITIVE: Wanted = Wanted::Integer { least: 1, constant: false };
const POSITIVE_CONSTANT: Wanted = Wanted::Integer { least: 1, constant: true };

fn wanted(kind: ClauseKind) -> Option<Wanted> {
    Some(match kind {
        If | Final | Novariants | Nocontext | Holds | Nowait | Nogroup | Untied | Mergeable | GraphReset => {
            Wanted::Condition
        }
        Message => Wanted::Text,
        NumThreads | NumTeams | ThreadLimit | Grainsize | NumTasks | Schedule | DistSchedule | Sizes | Safesync => {
            POSITIVE
        }
        Collapse | Ordered | Safelen | Simdlen | Partial | Align | Permutation | Looprange => POSITIVE_CONSTANT,
        Priority | Counts => Wanted::Integer { least: 0, constant: false },
        Hint => Wanted::Integer { least: 0, constant: true },
        Device | Filter | GraphId | Allocator => ANY,
        _ => return None,
    })
}

impl Checker<'_> {
    pub(super) fn values(&mut self, id: ConstructId) {
        let construct = &self.tree[id];
        for clause in &construct.clauses[..construct.written] {
            // Finding the loop nest has reported these, unless they are constants of the wrong type.
            let is_depth = matches!(clause.kind, Collapse | Ordered);
            if let Some(wanted) = wanted(clause.kind).filter(|_| !is_depth || self.analysis.facts[id].nest.is_some()) {
                clause.list().iter().for_each(|&operand| self.expect(clause, operand, wanted));
            }
            let step = clause.value(Keyword::Step).filter(|_| clause.kind == Linear);
            let bounds = clause
                .iterators()
                .flat_map(|it| [&it.begin, &it.end])
                .filter(|_| self.tree.language == Language::Fortran);
            let integers: Vec<_> = step.into_iter().chain(bounds).chain(clause.values(Keyword::Allocator)).collect();
            integers.into_iter().for_each(|&it| self.expect(clause, it, ANY));
            clause.values(Keyword::LowerBound).for_each(|&bound| self.expect(clause, bound, POSITIVE));
            for &alignment in clause.values(Keyword::Alignment).chain(clause.values(Keyword::Align)) {
                self.expect(clause, alignment, POSITIVE_CONSTANT);
            }
            self.iterators(clause);
            self.relations(id, clause);
        }
    }

    fn expect(&mut self, clause: &Clause<ExprId>, operand: ExprId, wanted: Wanted) {
        use TypeClass::*;
        let (tree, ty) = (self.tree, &self.tree[operand].ty);
        let is_c = tree.language == Language::C;
        let is_integer = ty.rank() == 0 && (ty.class() == Integer || is_c && ty.class() == Logical);
        let problem = match wanted {
            _ if ty.class() == Unknown || tree.has_errors(operand) => return,
            Wanted::Condition if is_c && ty.rank() == 0 && matches!(ty.class(), Record | Void | Vector) => "a scalar",
            Wanted::Condition if !is_c && (ty.class() != Logical || ty.rank() > 0) => "a scalar logical expression",
            Wanted::Text if ty.class() != Character && !(is_c && (ty.is_pointer() || ty.rank() == 1)) => "a string",
            Wanted::Integer { .. } if !is_integer => "an integer expression",
            Wanted::Integer { constant: true, .. } if self.varies(operand) => "a constant",
            Wanted::Integer { least, .. }
                if !ty.is_unsigned() && tree.constant(operand).is_some_and(|it| it < least) =>
            {
                if least == 1 {
                    "a positive value"
                } else {
                    "a value that is not negative"
                }
            }
            _ => return,
        };
        self.report(&INVALID_OPERAND, tree[operand].range, format!("`{}` needs {problem}", clause.kind));
    }

    /// Whether `expression` is certainly no constant.
    pub(super) fn varies(&self, expression: ExprId) -> bool {
        let tree = self.tree;
        let parts = || tree.expressions_in(expression).map(|(part, access)| (&tree[part].kind, access));
        let is_variable = |kind: &ExprKind| matches!(*kind, ExprKind::Name(symbol) if tree[symbol].is_variable());
        // An inquiry function of a Fortran module is a call like any other in the tree.
        let may_inquire = tree.language == Language::Fortran && parts().any(|it| matches!(it.0, ExprKind::Call { .. }));
        tree.constant(expression).is_none() && !may_inquire && parts().any(|it| is_variable(it.0) && it.1.may_read())
    }

    fn iterators(&mut self, clause: &Clause<ExprId>) {
        let tree = self.tree;
        for iterator in clause.iterators() {
            let variable = &tree[iterator.declaration.variable];
            if !matches!(variable.ty.class(), TypeClass::Integer | TypeClass::Pointer | TypeClass::Unknown) {
                self.report(&INVALID_OPERAND, variable.range, "an iterator must be an integer or a pointer");
            }
            if let Some(step) = iterator.step.filter(|&step| tree.constant(step) == Some(0)) {
                self.report(&INVALID_OPERAND, tree[step].range, "the step of an iterator cannot be zero");
            }
        }
    }

    /// The restrictions that tie a clause's value to something else.
    fn relations(&mut self, id: ConstructId, clause: &Clause<ExprId>) {
        let (tree, construct) = (self.tree, &self.tree[id]);
        let value_of = |kind| tree.constant(construct.expression(kind)?);
        let value = clause.expression().and_then(|&it| tree.constant(it));
        let exceeds = |a: Option<i64>, b: Option<i64>| a.zip(b).is_some_and(|(a, b)| a > b);
        let alignment =
            clause.value(Keyword::Align).and_then(|&it| tree.constant(it)).or(value.filter(|_| clause.kind == Align));
        let message = match clause.kind {
            Simdlen if exceeds(value, value_of(Safelen)) => "`simdlen` cannot exceed `safelen`",
            Ordered if exceeds(value_of(Collapse), value) => "`ordered` cannot be less than `collapse`",
            NumTeams if exceeds(clause.value(Keyword::LowerBound).and_then(|&it| tree.constant(it)), value) => {
                "the lower bound of `num_teams` exceeds the upper"
            }
            Copyprivate if construct.has(Nowait) && construct.end.is_some() && !construct.faulty => {
                "`copyprivate` cannot stand with `nowait`"
            }
            Reduction if clause.has(Keyword::Task) && construct.has(Nowait) && !construct.faulty => {
                "a reduction with the `task` modifier cannot stand with `nowait`"
            }
            Device if clause.has(Keyword::Ancestor) && value.is_some_and(|it| it != 1) => {
                "`ancestor` needs the value 1"
            }
            Device if clause.has(Keyword::Ancestor) && tree.requirement(ReverseOffload).is_none() => {
                "`ancestor` needs `requires reverse_offload`"
            }
            Linear if construct.expression(Ordered).is_some() => "`linear` cannot stand with `ordered(…)`",
            Hint if construct.kind == DirectiveKind::Critical
                && construct.arguments.is_empty()
                && value.is_some_and(|it| it != 0) =>
            {
                "a `critical` with a hint needs a name"
            }
            Hint if value.is_some_and(|it| it & 3 == 3 || it & 12 == 12) => "the hints contradict each other",
            Permutation if !self.is_permutation(clause.list()) => "`permutation` must list each position from 1 once",
            Counts if clause.list().iter().filter(|&&it| matches!(tree[it].kind, ExprKind::Word(_))).count() != 1 => {
                "`counts` needs exactly one `omp_fill`"
            }
            Looprange if self.exceeds_sequence(id, clause.list()) => "`looprange` reaches past the last loop",
            _ if alignment.is_some_and(|it| it > 0 && it.count_ones() != 1) => "an alignment must be a power of two",
            _ => return,
        };
        self.report(&INVALID_OPERAND, clause.range, message);
    }

    fn is_permutation(&self, positions: &[ExprId]) -> bool {
        let values: Option<Vec<_>> = positions.iter().map(|&it| self.tree.constant(it)).collect();
        values.is_none_or(|mut values| {
            values.sort_unstable();
            values.into_iter().zip(1..).all(|(value, position)| value == position)
        })
    }

    fn exceeds_sequence(&self, id: ConstructId, range: &[ExprId]) -> bool {
        let sequence = &self.analysis.facts[id].sequence;
        let end = range.iter().try_fold(0i64, |end, &it| end.checked_add(self.tree.constant(it)?));
        let is_counted = !sequence.is_empty() && sequence.iter().all(|nest| nest.generator.is_none());
        is_counted && end.is_some_and(|end| end - 1 > sequence.len() as i64)
    }
}
