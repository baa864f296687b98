//! Restrictions that the table's sets cannot express.

use super::Check;
use crate::codes::{DUPLICATE_CLAUSE, EXCLUSIVE_CLAUSES, INVALID_ARGUMENT, INVALID_MODIFIER, MISSING_ARGUMENT};
use crate::{
    Category, Clause, ClauseKind as C, DependenceType, Directive, DirectiveKind as D, Form, InteropType, Keyword as K,
    Language, LoopModifier, Part, ScheduleKind, Trait,
};

impl Check<'_> {
    /// Checks a clause that has modifiers or a keyword.
    #[inline]
    pub(super) fn clause_restrictions(&mut self, clause: &Clause) {
        match clause.kind {
            C::Map => self.map(clause),
            C::Schedule => self.schedule(clause),
            C::Reduction if clause.parts.len() > 1 => self.reduction(clause),
            C::Depend | C::DepobjUpdate => self.depend(clause),
            C::Linear if self.directive.kind() != D::DeclareSimd => self.refuse(clause, &[K::Ref, K::Uval]),
            C::Device if !self.directive.name.contains(&D::Target) => self.refuse(clause, &[K::Ancestor]),
            C::Lastprivate
                if !self.directive.name.iter().any(|it| matches!(it, D::For | D::Simd | D::Sections | D::Loop)) =>
            {
                self.refuse(clause, &[K::Conditional]);
            }
            C::Init => self.init(clause),
            C::Apply => self.apply(clause),
            C::When | C::Otherwise => self.variants(clause),
            C::Match if self.directive.form == Form::Begin => self.delimited_match(clause),
            C::Absent | C::Contains => self.assumed_constructs(clause),
            _ => {}
        }
    }

    #[inline]
    pub(super) fn directive_restrictions(&mut self) {
        let directive = self.directive;
        if self.present.contains(C::Ordered) || self.present.contains(C::Schedule) {
            self.loop_order();
        }
        match directive.kind() {
            D::Atomic => [C::Fail, C::Weak].into_iter().for_each(|kind| self.needs(kind, C::Compare)),
            D::Taskwait => self.needs(C::Nowait, C::Depend),
            D::Unroll if !self.present.contains(C::Full) => self.needs(C::Apply, C::Partial),
            D::Flush if directive.memory_order().is_some() => self.ordered_flush(),
            D::DeclareTarget if directive.form == Form::Plain && !directive.clauses.is_empty() => self.declare_target(),
            D::DeclareReduction => self.declare_reduction(),
            D::Depobj => self.depobj(),
            D::Interop => self.interop(),
            D::Ordered => self.ordered(),
            D::Fuse => self.count(C::Looprange, |count| count == 2, "two numbers: the first loop and how many"),
            D::Interchange => self.count(C::Permutation, |count| count >= 2, "at least two positions"),
            _ => {}
        }
    }

    /// Reports the first of `keywords` that `clause` has.
    #[inline]
    fn refuse(&mut self, clause: &Clause, keywords: &[K]) {
        if let Some(keyword) = clause.keywords().find(|it| keywords.contains(it)) {
            let message = format!("`{}` cannot have `{keyword}` on `{}`", self.written(clause), self.name());
            self.report(&INVALID_MODIFIER, clause.range, message);
        }
    }

    fn needs(&mut self, kind: C, needed: C) {
        if self.present.contains(kind)
            && !self.present.contains(needed)
            && let Some(clause) = self.directive.clause(kind)
        {
            self.missing(clause.range, format!("`{kind}` on `{}` needs a `{needed}` clause", self.name()));
        }
    }

    fn refuse_argument(&mut self, both: &str) {
        if let Some(argument) = &self.directive.argument {
            self.report(&EXCLUSIVE_CLAUSES, argument.range, format!("`{}` cannot have both {both}", self.name()));
        }
    }

    fn count(&mut self, kind: C, is_right: fn(usize) -> bool, wanted: &str) {
        if let Some(clause) = self.directive.clause(kind).filter(|clause| !is_right(clause.list().len())) {
            self.report(&INVALID_ARGUMENT, clause.range, format!("`{kind}` takes {wanted}"));
        }
    }

    #[inline]
    fn map(&mut self, clause: &Clause) {
        match self.directive.kind() {
            D::TargetEnterData => self.refuse(clause, &[K::From, K::Release, K::Delete]),
            D::TargetExitData => self.refuse(clause, &[K::To, K::Alloc]),
            D::DeclareMapper => {}
            _ => self.refuse(clause, &[K::Release, K::Delete]),
        }
    }

    fn schedule(&mut self, clause: &Clause) {
        if let Some(kind @ (ScheduleKind::Auto | ScheduleKind::Runtime)) = clause.keyword()
            && let Some(chunk) = clause.expression()
        {
            self.report(&INVALID_ARGUMENT, *chunk, format!("the `{kind}` schedule takes no chunk size"));
        }
    }

    fn reduction(&mut self, clause: &Clause) {
        let directive = self.directive;
        let has = |leaves: &[D]| directive.name.iter().any(|leaf| leaves.contains(leaf));
        if has(&[D::Simd, D::Loop, D::Taskloop]) || !has(&[D::Parallel, D::For, D::Sections, D::Scope]) {
            self.refuse(clause, &[K::Task]);
        }
        if !has(&[D::For, D::Simd]) || has(&[D::Distribute, D::Taskloop]) {
            self.refuse(clause, &[K::Inscan]);
        }
    }

    /// Checks a loop that has `ordered` or `schedule`.
    fn loop_order(&mut self) {
        let directive = self.directive;
        let (ordered, schedule) = (directive.clause(C::Ordered), directive.clause(C::Schedule));
        if let Some((ordered, schedule)) = ordered.zip(schedule.filter(|it| it.has(K::Nonmonotonic))) {
            self.conflict(ordered, schedule, "a `nonmonotonic` schedule cannot stand with `ordered`");
        }
        if let Some((scan, other)) =
            directive.clauses_of(C::Reduction).find(|it| it.has(K::Inscan)).zip(ordered.or(schedule))
        {
            self.conflict(scan, other, format!("`{}` cannot stand with an `inscan` reduction", other.kind));
        }
    }

    fn depend(&mut self, clause: &Clause) {
        match self.directive.kind() {
            D::Taskwait => self.refuse(clause, &[K::Mutexinoutset]),
            D::Depobj => self.refuse(clause, &[K::Depobj]),
            _ => {}
        }
        let writes = matches!(clause.keyword(), Some(DependenceType::Out | DependenceType::Inout));
        if !writes && clause.has(K::OmpAllMemory) {
            self.report(&INVALID_MODIFIER, clause.range, "`omp_all_memory` needs the type `out` or `inout`");
        }
    }

    fn init(&mut self, clause: &Clause) {
        let has_dependence = clause.parts.iter().any(|part| matches!(part, Part::Value(..)));
        let has_interop = clause.keyword::<InteropType>().is_some();
        let has_preference = clause.groups(K::PreferType).next().is_some();
        if self.directive.kind() == D::Interop && (has_dependence || !has_interop) {
            self.report(&INVALID_MODIFIER, clause.range, "`init` on `interop` needs `target` or `targetsync`");
        } else if self.directive.kind() == D::Depobj && (has_interop || has_preference || !has_dependence) {
            self.report(&INVALID_MODIFIER, clause.range, "`init` on `depobj` needs a dependence, such as `in(x)`");
        }
    }

    fn apply(&mut self, clause: &Clause) {
        use LoopModifier::*;
        let generated: &[LoopModifier] = match self.directive.kind() {
            D::Fuse => &[Fused],
            D::Interchange => &[Interchanged],
            D::Reverse => &[Reversed],
            D::Split => &[Split],
            D::Stripe => &[Offsets, Grid],
            D::Tile => &[Grid, Intratile],
            D::Unroll => &[Unrolled],
            _ => &[Identity],
        };
        if let Some(modifier) = clause.keyword().filter(|it| !generated.contains(it)) {
            self.refuse(clause, &[modifier.into()]);
        }
        let is_loop_directive = |it: &Directive| it.kind().accepts(C::Apply) && it.form == Form::Plain;
        if let Some(other) = clause.directives().find(|it| !is_loop_directive(it)) {
            self.report(&INVALID_ARGUMENT, other.name_range, "`apply` takes loop transformations and `nothing`");
        }
    }

    fn variants(&mut self, clause: &Clause) {
        if let Some(variant) = clause.directives().find(|it| it.kind() == D::Metadirective || it.form == Form::End) {
            self.report(
                &INVALID_ARGUMENT,
                variant.name_range,
                "a variant cannot be a metadirective or an `end` directive",
            );
        }
    }

    fn delimited_match(&mut self, clause: &Clause) {
        if clause.selectors().any(|it| it.name == Trait::Construct(D::Simd)) {
            self.report(&INVALID_ARGUMENT, clause.range, "`begin declare variant` cannot match `simd`");
        }
    }

    fn assumed_constructs(&mut self, clause: &Clause) {
        let is_refused =
            |leaf: D| matches!(leaf.spec().category, Category::Declarative | Category::Informational | Category::Meta);
        if let Some(name) = clause.constructs().find(|name| name.is_compound() || is_refused(name.outermost())) {
            let message = format!("`{}` cannot name `{}`", clause.kind, name.spelling(self.language()));
            self.report(&INVALID_ARGUMENT, clause.range, message);
        }
    }

    fn ordered_flush(&mut self) {
        self.refuse_argument("a list and a memory order");

        if let Some(list) = self.directive.clauses.iter().find_map(Clause::expression) {
            self.report(&EXCLUSIVE_CLAUSES, *list, "`flush` cannot have both a list and a memory order");
        }
    }

    fn declare_target(&mut self) {
        self.refuse_argument("a list and clauses");
        let names_something = [C::Enter, C::Link, C::Local].into_iter().any(|kind| self.present.contains(kind));
        // In Fortran the directive can speak of the procedure that holds it.
        if !names_something && self.directive.argument.is_none() && self.language() == Language::C {
            self.missing(
                self.directive.name_range,
                "`declare target` needs a clause: `enter`, `link` or `local`".into(),
            );
        }
    }

    fn declare_reduction(&mut self) {
        let is_inline = self.directive.argument.as_ref().is_some_and(|it| it.value(K::Combiner).is_some());
        match self.directive.clause(C::Combiner) {
            Some(clause) if is_inline => {
                self.report(&DUPLICATE_CLAUSE, clause.range, "the argument already has a combiner")
            }
            None if !is_inline => {
                self.missing(self.directive.name_range, "`declare reduction` needs a combiner".into())
            }
            _ => {}
        }
    }

    fn depobj(&mut self) {
        let directive = self.directive;
        let mut actions = directive.clauses.iter().filter(|it| it.kind != C::Extension);
        if directive.argument.is_none() {
            if self.is_complete && actions.any(|it| it.kind == C::Depend || it.list().is_empty()) {
                self.report(&MISSING_ARGUMENT, directive.name_range, "`depobj` needs its depend object in parentheses");
            }
            return;
        }
        if let (Some(first), Some(second)) = (actions.next(), actions.next())
            && (first.kind != C::Depend || second.kind != C::Depend)
        {
            self.conflict(first, second, "`depobj` with an argument takes one clause");
        }
        if let Some(extra) = directive.clause(C::Depend).and_then(|it| it.list().get(1)) {
            self.report(&INVALID_ARGUMENT, *extra, "a depend object holds one locator");
        }
    }

    fn interop(&mut self) {
        let directive = self.directive;
        if let Some(clause) = directive.clauses_of(C::Destroy).find(|it| it.list().is_empty()) {
            self.report(&MISSING_ARGUMENT, clause.range, "`destroy` on `interop` needs an argument in parentheses");
        }
        let may_sync = |it: &Clause| matches!(it.kind, C::Use | C::Destroy) || it.has(K::Targetsync);
        if let Some(depend) = directive.clause(C::Depend).filter(|_| directive.has(C::Init))
            && !directive.clauses.iter().any(may_sync)
        {
            self.missing(depend.range, "`depend` on `interop` needs an object with `targetsync`".into());
        }
    }

    fn ordered(&mut self) {
        let mut clauses = self.directive.clauses_of(C::Doacross);
        let Some(first) = clauses.next() else { return };
        match clauses.find(|it| it.has(K::Source) || first.has(K::Source)) {
            Some(second) if first.has(K::Source) && second.has(K::Source) => self.duplicate(first, second),
            Some(second) => self.conflict(first, second, "`source` cannot stand with `sink`"),
            None => {}
        }
    }
}
