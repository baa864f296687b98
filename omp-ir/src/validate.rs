//! The restrictions that a directive can break on its own, with no declarations or code around it.

mod restrictions;
mod versions;

use crate::codes::{DUPLICATE_CLAUSE, EXCLUSIVE_CLAUSES, INVALID_MODIFIER, MISSING_CLAUSE};
use crate::wording::alternatives;
use crate::{
    Clause, ClauseKind, ClauseSet, Code, Diagnostic, Directive, DirectiveKind, DirectiveName, Form, Language, Options,
    Safety, Token, TokenRange, VariableCategory,
};

/// The tokens that a directive was parsed from.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub(crate) tokens: &'a [Token],
    /// The index that ranges give the first of them.
    pub(crate) base: u32,
    pub(crate) options: Options,
}

impl<'a> Source<'a> {
    fn get(&self, range: TokenRange) -> &'a [Token] {
        self.tokens.get((range.start - self.base) as usize..(range.end - self.base) as usize).unwrap_or_default()
    }
}

/// Checks `directive`, but not the directives inside it. If it is not complete, no clause is reported as missing.
#[inline]
pub(crate) fn directive(
    directive: &Directive,
    is_complete: bool,
    source: Source<'_>,
    reports: &mut Vec<Diagnostic<TokenRange>>,
) {
    let mut check = Check { directive, source, present: ClauseSet::EMPTY, is_complete, reports };
    let mut repeated = ClauseSet::EMPTY;
    for clause in &directive.clauses {
        if check.present.contains(clause.kind) {
            repeated.insert(clause.kind);
        }
        check.present.insert(clause.kind);
    }
    if !repeated.is_empty() {
        check.duplicates(repeated);
    }
    for clause in directive.clauses.iter().filter(|clause| !clause.parts.is_empty() || clause.kind == ClauseKind::Init)
    {
        check.directive_name_modifier(clause);
        check.clause_restrictions(clause);
    }
    for leaf in directive.name.iter() {
        check.leaf(*leaf);
    }
    if directive.form != Form::End {
        check.directive_restrictions();
    }
    if let Some(version) = source.options.version {
        check.versions(version);
    }
}

struct Check<'a> {
    directive: &'a Directive,
    source: Source<'a>,
    present: ClauseSet,
    is_complete: bool,
    reports: &'a mut Vec<Diagnostic<TokenRange>>,
}

impl Check<'_> {
    fn language(&self) -> Language {
        self.source.options.language
    }

    /// The directive's name, for messages.
    fn name(&self) -> String {
        self.directive.name.spelling(self.language())
    }

    /// A clause's name as it is written.
    fn written(&self, clause: &Clause) -> String {
        self.source.get(clause.range).first().map(|token| token.text.to_string()).unwrap_or_default()
    }

    #[cold]
    fn report(&mut self, code: &'static Code, range: TokenRange, message: impl Into<String>) {
        self.reports.push(Diagnostic::new(code, range, message));
    }

    #[cold]
    fn conflict(&mut self, first: &Clause, second: &Clause, message: impl Into<String>) {
        let report = Diagnostic::new(&EXCLUSIVE_CLAUSES, second.range, message);
        self.reports.push(report.with_label(first.range, "the other clause"));
    }

    #[cold]
    fn missing(&mut self, range: TokenRange, message: String) {
        if self.is_complete {
            self.report(&MISSING_CLAUSE, range, message);
        }
    }

    #[inline]
    fn leaf(&mut self, leaf: DirectiveKind) {
        let spec = leaf.spec();
        if self.directive.clauses.len() > 1 {
            let present = self.present;
            for set in
                spec.exclusive.iter().map(|set| set.intersection(present)).filter(|it| !it.is_empty() && it.len() > 1)
            {
                self.exclusive(leaf, set);
            }
        }
        for &set in spec.required {
            if set.intersection(self.present).is_empty() && self.directive.form != Form::End {
                self.required(set);
            }
        }
    }

    #[cold]
    fn exclusive(&mut self, leaf: DirectiveKind, set: ClauseSet) {
        let directive = self.directive;
        let applies =
            |it: &&Clause| set.contains(it.kind) && it.directive_name().is_none_or(|name| name.contains(&leaf));
        let mut members = directive.clauses.iter().filter(applies);
        if let Some(first) = members.next()
            && let Some(second) = members.find(|it| it.kind != first.kind)
        {
            let message = format!("`{}` cannot stand with `{}`", self.written(second), self.written(first));
            self.conflict(first, second, message);
        }
    }

    #[cold]
    fn required(&mut self, set: ClauseSet) {
        if self.present.contains(ClauseKind::Extension) && set.len() > 3 {
            // An implementation may have its own assumptions and requirements.
            return;
        }
        let wanted = if set.contains(ClauseKind::CancelConstruct) {
            alternatives(["parallel", "sections", DirectiveKind::For.spelling(self.language()), "taskgroup"])
        } else {
            format!("a clause: {}", alternatives(set.iter().map(ClauseKind::name)))
        };
        self.missing(self.directive.name_range, format!("`{}` needs {wanted}", self.name()));
    }

    #[inline(never)]
    fn duplicates(&mut self, repeated: ClauseSet) {
        let directive = self.directive;
        let once_here = directive.kind().spec().unique;
        let mut earlier: Vec<&Clause> = Vec::new();
        for clause in &directive.clauses {
            if !repeated.contains(clause.kind) || !clause.kind.spec().unique && !once_here.contains(clause.kind) {
                continue;
            }
            match earlier.iter().find(|first| first.kind == clause.kind && overlap(directive.name, first, clause)) {
                Some(first) => self.duplicate(first, clause),
                None => earlier.push(clause),
            }
        }
    }

    #[cold]
    fn duplicate(&mut self, first: &Clause, second: &Clause) {
        let name = self.written(second);
        let message = match second.kind {
            ClauseKind::CancelConstruct => format!("`{}` names one construct", self.name()),
            _ => format!("`{name}` may be given only once here"),
        };
        let mut report =
            Diagnostic::new(&DUPLICATE_CLAUSE, second.range, message).with_label(first.range, "first given here");
        let texts = |clause: &Clause| self.source.get(clause.range).iter().map(|token| token.text);
        if texts(first).eq(texts(second)) {
            let before = self.source.get(TokenRange::at(second.range.start - 1));
            let comma = before.iter().any(|token| token.kind == crate::TokenKind::Comma);
            let range = TokenRange::new(second.range.start - u32::from(comma), second.range.end);
            report = report.with_fix(Safety::Safe, format!("Remove the second `{name}`"), range, "");
        }
        self.reports.push(report);
    }

    #[inline]
    fn directive_name_modifier(&mut self, clause: &Clause) {
        let Some(modifier) = clause.directive_name() else { return };
        let name = self.directive.name;
        // Since 6.0 `target data` is made of these three.
        let is_hidden_leaf = name.contains(&DirectiveKind::TargetData)
            && matches!(
                *modifier,
                [DirectiveKind::Task | DirectiveKind::TargetEnterData | DirectiveKind::TargetExitData]
            );
        let spelling = || modifier.spelling(self.source.options.language);
        if !is_hidden_leaf && !name.windows(modifier.len()).any(|leaves| *leaves == *modifier) {
            self.report(&INVALID_MODIFIER, clause.range, format!("`{}` is not part of `{}`", spelling(), self.name()));
        } else if modifier.leaves_accepting(clause.kind).next().is_none() {
            self.report(&INVALID_MODIFIER, clause.range, format!("`{}` takes no `{}` clause", spelling(), clause.kind));
        }
    }
}

/// Whether two clauses of one kind govern the same leaf and the same variables.
fn overlap(name: DirectiveName, first: &Clause, second: &Clause) -> bool {
    let category = |clause: &Clause| clause.keyword::<VariableCategory>().filter(|it| *it != VariableCategory::All);
    let same_variables = category(first).zip(category(second)).is_none_or(|(first, second)| first == second);
    let leaves = |clause: &Clause| clause.directive_name().unwrap_or(name);
    let unnamed = first.directive_name().is_none() || second.directive_name().is_none();
    same_variables && (unnamed || leaves(first).iter().any(|leaf| leaves(second).contains(leaf)))
}
