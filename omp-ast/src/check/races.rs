//! Says what a race most likely lacks, and shows both accesses.

use omp_ir::{ClauseKind, DirectiveKind, Keyword, Safety, TokenRange};

use super::Context;
use super::built_in::{Anchor, Finding, own};
use super::codes::*;
use super::flow::Flow;
use super::teams::Executor;
use crate::dependence::Remedy;
use crate::dependence::footprint::{Lock, Role, Step, Storage, Use};
use crate::effects::{Holder, Site};
use crate::{Access, Attributes, BinaryOp, ConstructId, ItemDiagnostic, Rule, Sharing, Tree};

/// A write, and an access that another thread can make at the same time. They may be one and the same.
pub(super) struct Race<'a> {
    pub root: ConstructId,
    pub write: &'a Use,
    pub other: &'a Use,
    pub executors: [Executor; 2],
    /// Whether one iteration reaches into the part of another.
    pub is_shifted: bool,
}

impl Race<'_> {
    pub fn describe(&self, context: &Context<'_>, flow: &Flow<'_>) -> Finding {
        let (tree, write) = (context.tree, self.write);
        let agent = match tree[self.root].kind {
            DirectiveKind::Teams => "team",
            DirectiveKind::Taskloop => "task",
            DirectiveKind::Simd => "SIMD lane",
            _ => "thread",
        };
        let mut diagnostic = self.classify(context, flow, agent);
        if !std::ptr::eq(write, self.other) && self.other.range != write.range {
            let who = if diagnostic.code == &LOOP_CARRIED_DEPENDENCE { "iteration" } else { agent };
            diagnostic = diagnostic.with_label(self.other.range, format!("another {who} {} it here", verb(self.other)));
        }
        let variable = write.location.symbol.and_then(|symbol| context.analysis().facts[self.root].variable(symbol));
        diagnostic = match variable.filter(|it| !it.sharing.is_private() && it.sharing != Sharing::Inherited) {
            Some(variable) => {
                let why = tree.explain_rule(self.root, variable);
                diagnostic.with_label(
                    tree.reason(self.root, variable),
                    format!("`{}` is shared: {why}", tree[variable.symbol].name),
                )
            }
            None => diagnostic.with_label(tree[self.root].directive, format!("several {agent}s run this")),
        };
        let trails = [Some(write), (self.other.trail != write.trail).then_some(self.other)];
        trails.into_iter().flatten().fold(own(diagnostic), follow)
    }

    fn classify(&self, context: &Context<'_>, flow: &Flow<'_>, agent: &str) -> ItemDiagnostic {
        let (tree, write) = (context.tree, self.write);
        let (name, storage) = (name_of(tree, write), write.location.storage);
        let warn = |code, message: String| ItemDiagnostic::new(code, write.range, message);
        if let Some(nowait) = self.unawaited(tree) {
            let message = format!("`{name}` is written while another {agent} may use it, since no barrier parts them");
            return warn(&NOWAIT_RACE, message)
                .with_label(nowait, "threads go on from here without waiting")
                .with_help("remove `nowait`, or put a `barrier` before the later use");
        }
        if let (Some([first, ..]), Storage::Static(global), None) =
            (write.trail.as_deref(), storage, write.location.symbol)
        {
            let what = match global.holder {
                Holder::File => "the global variable".to_owned(),
                Holder::Module(module) => format!("module `{module}`'s variable"),
                Holder::Common(block) => format!("common block `/{block}/`'s variable"),
                Holder::Procedure(..) if tree.language == omp_ir::Language::C => "the static variable".to_owned(),
                Holder::Procedure(..) => "the saved variable".to_owned(),
            };
            let message =
                format!("`{}` writes {what} `{name}`, which other {agent}s use at the same time", first.procedure);
            return warn(&RACE_IN_CALLEE, message)
                .with_help("make it a local or `threadprivate`, or guard it with `critical` or `atomic`");
        }
        let divided = match self.executors {
            [Executor::Iterations(a), Executor::Iterations(b)] if a == b => Some(a),
            _ => None,
        };
        if self.is_shifted && divided.is_some() {
            let message = format!("one iteration writes an element of `{name}` that another {}", verb(self.other));
            return warn(&LOOP_CARRIED_DEPENDENCE, message)
                .with_help("the iterations of this loop must be independent");
        }
        let holder = divided.unwrap_or(self.root);
        let uses: Vec<_> = flow.uses_of(storage, flow.orders(holder)).collect();
        let is_unlocked = uses.iter().all(|access| access.locks.is_empty() && !matches!(access.role, Role::Clause(_)));
        let is_symmetric = divided.is_some() || self.executors == [Executor::All; 2];
        let mut later = flow.uses_of(storage, flow.around(tree, holder)[1].clone());
        let is_needed_later = later.next().is_some_and(|next| next.access != Access::Write);
        let remedy = match write.role {
            // A whole array can be reduced too, if its size is known.
            Role::Accumulates(operator)
                if uses.iter().all(|it| it.role == write.role && it.trail.is_none())
                    && write
                        .location
                        .symbol
                        .is_some_and(|it| tree[it].ty.length().is_some() && tree[it].ty.element().is_scalar()) =>
            {
                Some(Remedy::Reduction(operator))
            }
            _ => flow.footprint.remedy(write, &uses),
        };
        let remedy = remedy.filter(|_| is_unlocked && is_symmetric);
        let is_plain = |access: &&Use| {
            (access.trail.is_none() || tree.procedures.len() == 1)
                && access.location.path.iter().all(|step| matches!(step, Step::Element(_) | Step::All))
        };
        let is_scratch = divided.is_some()
            && is_unlocked
            && !is_needed_later
            && !write.location.path.is_empty()
            && uses.iter().all(is_plain)
            && uses.first().is_some_and(|it| it.access == Access::Write)
            && uses.iter().any(|it| matches!(it.access, Access::Read | Access::Update));
        let (diagnostic, clause) = match remedy {
            _ if is_scratch
                && matches!(storage, Storage::Automatic(symbol, _) if !tree[symbol].has(Attributes::PARAMETER)) =>
            {
                (
                    warn(&MISSING_PRIVATE, format!("several {agent}s use `{name}` as a work array at once")),
                    format!("private({name})"),
                )
            }
            _ if write.role == Role::Index => (
                warn(&SHARED_LOOP_INDEX, format!("all {agent}s count with one loop index `{name}`")),
                format!("private({name})"),
            ),
            Some(Remedy::Reduction(operator)) => {
                let message = format!("several {agent}s update `{name}` at once, so updates are lost");
                (
                    warn(&MISSING_REDUCTION, message),
                    format!("reduction({}: {name})", identifier(operator).spelling(tree.language)),
                )
            }
            Some(Remedy::Private)
                if !is_needed_later && uses.iter().any(|it| it.access != Access::Write)
                    || divided.is_some() && write.context.guard.is_none() && remedy.is_some() =>
            {
                let clause = if is_needed_later { "lastprivate" } else { "private" };
                (
                    warn(&MISSING_PRIVATE, format!("several {agent}s use `{name}` as a temporary at once")),
                    format!("{clause}({name})"),
                )
            }
            _ => {
                return warn(
                    &DATA_RACE,
                    format!(
                        "`{name}` is written while another {agent} may {} it",
                        verb(self.other).trim_end_matches('s')
                    ),
                )
                .with_help(self.advice());
            }
        };
        self.suggest(context, diagnostic, holder, &clause)
    }

    fn advice(&self) -> &'static str {
        let is_locked = |access: &Use| access.locks.iter().any(|lock| lock.0 != Lock::Atomic);
        match [self.write, self.other].map(|access| access.locks.is_empty()) {
            [false, false]
                if [self.write, self.other].into_iter().all(is_locked)
                    && self.write.locks.first().map(|it| it.0) == self.other.locks.first().map(|it| it.0) =>
            {
                "`critical` and locks exclude only the threads of one team; use `atomic` or a reduction"
            }
            [false, _] | [_, false] => "both accesses need the same `critical`, the same lock, or `atomic`",
            _ if self.executors[0] != self.executors[1] || self.write.context.guard != self.other.context.guard => {
                "put a `barrier` between them, or guard both with `critical` or `atomic`"
            }
            _ => "give each its own copy, let only one write it, or guard it with `critical` or `atomic`",
        }
    }

    /// The `nowait` of the construct that holds one of the accesses and ends before the other.
    fn unawaited(&self, tree: &Tree) -> Option<TokenRange> {
        let uses = [self.write, self.other];
        (0..2).find_map(|side| {
            let (Executor::Iterations(inner) | Executor::One(inner)) = self.executors[side] else { return None };
            let construct = tree.ancestors(inner).find(|&it| tree[it].kind.is_worksharing())?;
            let nowait = tree[construct].clause(ClauseKind::Nowait)?;
            (tree[construct].range.end <= uses[1 - side].range.start).then_some(nowait.range)
        })
    }

    /// Offers to add `clause` to the directive of `holder`, unless a clause there lists the variable already.
    fn suggest(
        &self,
        context: &Context<'_>,
        diagnostic: ItemDiagnostic,
        holder: ConstructId,
        clause: &str,
    ) -> ItemDiagnostic {
        let (tree, analysis) = (context.tree, context.analysis());
        let takes_it = tree[holder].name.iter().any(|leaf| leaf.accepts(ClauseKind::Reduction))
            || !clause.starts_with("reduction");
        let holder = if takes_it { holder } else { self.root };
        let mut leaves = tree
            .ancestors(holder)
            .take_while(|&it| tree[it].directive == tree[holder].directive)
            .chain(tree.leaves(holder));
        let Some(symbol) = self.write.location.symbol.filter(|&it| !tree[holder].declares(&tree[it])) else {
            return diagnostic.with_help("declare it without `static` or `save`");
        };
        let is_listed = |leaf| {
            analysis.facts[leaf]
                .variable(symbol)
                .is_some_and(|it| matches!(it.rule, Rule::Clause(_)) && it.sharing == Sharing::Shared)
        };
        if leaves.any(is_listed) {
            return diagnostic.with_help(format!("take it out of `shared`, and add `{clause}`"));
        }
        let end = tree[holder].directive.end - 1;
        diagnostic.with_fix(
            Safety::ChangesMeaning,
            format!("add `{clause}`"),
            TokenRange::new(end, end),
            format!(" {clause}"),
        )
    }
}

/// The variable with the members that lead to what is touched.
pub(super) fn name_of(tree: &Tree, access: &Use) -> String {
    let base = access.location.symbol.map_or(access.location.storage.name(tree), |symbol| tree[symbol].name);
    let separator = if tree.language == omp_ir::Language::C { '.' } else { '%' };
    let members = access
        .location
        .path
        .iter()
        .filter_map(|step| if let Step::Member(name) = step { Some(format!("{separator}{name}")) } else { None });
    std::iter::once(base.to_string()).chain(members).collect()
}

pub(super) fn verb(access: &Use) -> &'static str {
    if access.writes() { "writes" } else { "reads" }
}

/// Labels the calls that lead to an access in a callee, and that access.
pub(super) fn follow(finding: Finding, access: &Use) -> Finding {
    label_trail(finding, access.trail.as_deref().unwrap_or_default(), &format!("{} it here", verb(access)))
}

pub(super) fn label_trail(finding: Finding, trail: &[Site], action: &str) -> Finding {
    trail.iter().enumerate().fold(finding, |finding, (index, &site)| {
        let action = trail.get(index + 1).map_or(action.to_owned(), |next| format!("calls `{}` here", next.procedure));
        finding.with_label(Anchor::Callee(site), format!("`{}` {action}", site.procedure))
    })
}

fn identifier(operator: BinaryOp) -> Keyword {
    match operator {
        BinaryOp::Multiply => Keyword::Multiply,
        BinaryOp::BitAnd => Keyword::BitAnd,
        BinaryOp::BitOr => Keyword::BitOr,
        BinaryOp::BitXor => Keyword::BitXor,
        BinaryOp::And => Keyword::And,
        BinaryOp::Or => Keyword::Or,
        BinaryOp::Equivalent => Keyword::Eqv,
        BinaryOp::NotEquivalent => Keyword::Neqv,
        BinaryOp::Min => Keyword::Min,
        BinaryOp::Max => Keyword::Max,
        _ => Keyword::Add,
    }
}
