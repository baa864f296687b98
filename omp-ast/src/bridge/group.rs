//! Gives each directive the statements that it is associated with, and pairs it with its `end` directive.

use std::rc::Rc;

use omp_ir::{
    ActionTime, Association, Category, ClauseKind, Directive, DirectiveKind, EndRule, Form, Language, TokenRange,
};
use rustc_hash::FxHashMap;

use super::{Bridge, Marker};
use crate::codes::{MISPLACED_DIRECTIVE, MISSING_STATEMENT, UNMATCHED_END};
use crate::{ItemDiagnostic, MAX_CONSTRUCT_DEPTH, StmtId, StmtKind};

/// The most statements that an `atomic` construct can have.
const ATOMIC_STATEMENTS: usize = 3;

/// What a directive is waiting for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Awaits {
    Statement,
    TwoStatements,
    End,
    /// All the loops that follow, which make a loop sequence in Fortran.
    Loops,
}

/// One block on its way through the pass.
#[derive(Default)]
struct Grouping {
    statements: Vec<StmtId>,
    /// The directives that lack their statements, each with its index among `statements`.
    open: Vec<(usize, Awaits)>,
    /// Whether a directive's name was not understood, so that its `end` has nothing to match.
    has_unknown: bool,
}

/// Directives whose partners are not in their blocks.
#[derive(Default)]
struct Unpaired {
    openers: Vec<Marker>,
    ends: Vec<Marker>,
}

impl Bridge<'_, '_> {
    /// Takes each directive's statements out of the block that they share with it. Tells whether there is any.
    pub(super) fn group(&mut self) -> bool {
        let tree = self.tree();
        let is_marker = |statement: &StmtId| matches!(tree[*statement].kind, StmtKind::Pragma(_));
        let blocks = tree.statements.iter().filter_map(|(block, it)| match &it.kind {
            StmtKind::Block { statements, scope } if statements.iter().any(is_marker) => {
                let is_body = tree.procedures.values().any(|procedure| procedure.body == block);
                Some((block, statements.clone(), scope.is_none() && tree.language == Language::C && !is_body))
            }
            _ => None,
        });
        let blocks: Vec<_> = blocks.collect();
        let mut unpaired = Unpaired::default();
        for (block, statements, is_substatement) in &blocks {
            let grouped = self.group_block(statements, *is_substatement, &mut unpaired);
            if let StmtKind::Block { statements, .. } = &mut self.tree().statements[*block].kind {
                *statements = grouped;
            }
        }
        self.report_unpaired(unpaired);
        !blocks.is_empty()
    }

    fn group_block(&mut self, statements: &[StmtId], is_substatement: bool, unpaired: &mut Unpaired) -> Vec<StmtId> {
        let mut grouping = Grouping { has_unknown: !self.parse_markers(statements), ..Grouping::default() };
        let mut rest = statements;
        while let [statement, following @ ..] = rest {
            rest = following;
            let is_complete = match self.markers.get(statement).map(|marker| marker.directive.clone()) {
                Some(end) if closes_construct(&end) => self.close(*statement, &mut grouping, unpaired),
                Some(directive) => {
                    let awaits = self.awaits(&directive, rest);
                    let is_body = is_substatement || matches!(grouping.open.last(), Some((_, Awaits::Statement)));
                    if awaits.is_none() && is_body && !is_ignored(&directive) {
                        self.report_misplaced(&directive);
                    }
                    grouping.open.extend(awaits.map(|awaits| (grouping.statements.len(), awaits)));
                    grouping.statements.push(*statement);
                    awaits.is_none() && (!is_ignored(&directive) || directive.kind() == DirectiveKind::Metadirective)
                }
                None => {
                    grouping.statements.push(*statement);
                    !matches!(self.tree()[*statement].kind, StmtKind::Label(_) | StmtKind::Case(_))
                }
            };
            while let Some((index, _)) = grouping.open.pop_if(|open| is_complete && self.has_all(open.1, rest)) {
                rest = self.complete(index, &mut grouping, rest);
            }
            if let Some((_, awaits @ Awaits::TwoStatements)) = grouping.open.last_mut().filter(|_| is_complete) {
                *awaits = Awaits::Statement;
            }
        }
        self.abandon(0, &mut grouping, unpaired);
        grouping.statements
    }

    /// Whether a directive that has just been given a statement wants none of those `following`.
    fn has_all(&mut self, awaits: Awaits, following: &[StmtId]) -> bool {
        let mut starts_loop = |next: &StmtId| match self.markers.get(next) {
            Some(marker) => marker.directive.form != Form::End && marker.directive.kind().is_loop_transformation(),
            None => matches!(self.tree()[*next].kind, StmtKind::Do { .. }),
        };
        awaits == Awaits::Statement || awaits == Awaits::Loops && !following.first().is_some_and(&mut starts_loop)
    }

    /// Tells whether all their names were understood.
    fn parse_markers(&mut self, statements: &[StmtId]) -> bool {
        let mut are_known = true;
        let mut declares = None;
        for &statement in statements.iter().rev() {
            match self.tree()[statement].kind {
                StmtKind::Pragma(pragma) => match self.parse(pragma) {
                    (Some(directive), faulty) => {
                        self.markers.insert(statement, Marker { declares, ..Marker::new(pragma, directive, faulty) });
                    }
                    (None, _) => {
                        self.tree().statements[statement].kind = StmtKind::Error;
                        are_known = false;
                    }
                },
                StmtKind::Declaration(ref declaration) => declares = declaration.entities.last().map(|it| it.symbol),
                _ => declares = None,
            }
        }
        are_known
    }

    fn awaits(&mut self, directive: &Directive, following: &[StmtId]) -> Option<Awaits> {
        let language = self.options.language;
        if directive.kind() == DirectiveKind::Metadirective {
            let mut variants = directive.clauses.iter().flat_map(|clause| clause.directives());
            return match directive.form {
                Form::Begin => Some(Awaits::End),
                _ => variants.any(|variant| takes_statement(variant, language)).then_some(Awaits::Statement),
            };
        }
        if !takes_statement(directive, language) {
            return None;
        }
        let awaits_end = match directive.name.innermost() {
            _ if language == Language::C => false,
            DirectiveKind::Atomic => {
                let next = following.iter().take(ATOMIC_STATEMENTS + 1).enumerate();
                let marker = next.filter_map(|(index, it)| Some((index, self.markers.get(it)?))).next();
                let end = marker.filter(|(_, marker)| matches(directive, &marker.directive)).map(|it| it.0);
                let is_whole = |kind: &StmtKind| match kind {
                    StmtKind::If(branches) => branches.otherwise.is_some(),
                    _ => matches!(kind, StmtKind::Block { .. }),
                };
                let Some(&first) = following.first() else { return Some(Awaits::Statement) };
                let first = &self.parser.tree()[first].kind;
                if end.is_none() && directive.has(ClauseKind::Capture) && !is_whole(first) {
                    return Some(Awaits::TwoStatements);
                }
                end.is_some_and(|index| index > 1)
            }
            DirectiveKind::Fuse => return Some(Awaits::Loops),
            leaf => directive.end_rule(language) == EndRule::Required && !self.is_strictly_structured(leaf, following),
        };
        Some(if awaits_end { Awaits::End } else { Awaits::Statement })
    }

    /// Whether a Fortran `block` construct is all the code of the directive before it.
    fn is_strictly_structured(&mut self, leaf: DirectiveKind, following: &[StmtId]) -> bool {
        let next = following.iter().take(MAX_CONSTRUCT_DEPTH).find_map(|it| self.markers.get(it));
        let goes_on = next.is_some_and(|it| {
            it.directive.name == DirectiveKind::Section
                || it.directive.form == Form::End && it.directive.name.innermost() == leaf
        });
        let tree = self.tree();
        let Some(StmtKind::Block { scope: Some(_), statements }) = following.first().map(|&it| &tree[it].kind) else {
            return false;
        };
        let is_section =
            |it: &StmtId| matches!(tree[*it].kind, StmtKind::Pragma(pragma) if tree.text(pragma.range) == "section");
        // The first section may itself start with a `block`.
        leaf != DirectiveKind::Sections || !goes_on || statements.iter().any(is_section)
    }

    /// Gives the directive at `index` all after it, and takes its optional `end` directive from `rest`.
    fn complete<'s>(&mut self, index: usize, grouping: &mut Grouping, rest: &'s [StmtId]) -> &'s [StmtId] {
        let (opener, statements) = (grouping.statements[index], grouping.statements.split_off(index + 1));
        let body = match statements[..] {
            [only] => only,
            _ => self.block(statements, 0),
        };
        let directive = self.markers[&opener].directive.clone();
        if matches!(self.tree()[body].kind, StmtKind::Declaration(_)) {
            let message = format!("`{}` needs a statement, not a declaration", self.spell(&directive));
            let declaration = self.tree()[body].range;
            let diagnostic = ItemDiagnostic::new(&MISSING_STATEMENT, directive.name_range, message);
            self.report(diagnostic.with_label(declaration, "this is a declaration"));
        }
        self.attach(opener, body);
        match rest {
            [end, rest @ ..]
                if self.options.language == Language::Fortran
                    && self.markers.get(end).is_some_and(|end| matches(&directive, &end.directive))
                    && directive.kind() != DirectiveKind::Metadirective =>
            {
                self.attach_end(opener, *end);
                rest
            }
            _ => rest,
        }
    }

    /// Pairs `end` with the innermost open directive of its name, and tells whether there is one.
    fn close(&mut self, end: StmtId, grouping: &mut Grouping, unpaired: &mut Unpaired) -> bool {
        let closer = self.markers[&end].clone();
        let is_opener = |&(index, awaits): &(usize, Awaits)| {
            awaits == Awaits::End && matches(&self.markers[&grouping.statements[index]].directive, &closer.directive)
        };
        let Some(inside) = grouping.open.iter().rev().take(MAX_CONSTRUCT_DEPTH).position(is_opener) else {
            self.discard(end);
            unpaired.ends.extend((!grouping.has_unknown).then_some(closer));
            return false;
        };
        self.abandon(grouping.open.len() - inside, grouping, unpaired);
        let Some((index, _)) = grouping.open.pop() else { return false };
        let (opener, statements) = (grouping.statements[index], grouping.statements.split_off(index + 1));
        let range = TokenRange::new(self.markers[&opener].pragma.range.end, closer.pragma.range.start);
        let body = self.add(StmtKind::Block { statements, scope: None }, range);
        self.attach(opener, body);
        self.attach_end(opener, end);
        true
    }

    /// Gives up on all but the first `kept` open directives. Their statements stay where they are.
    fn abandon(&mut self, kept: usize, grouping: &mut Grouping, unpaired: &mut Unpaired) {
        for (index, awaits) in grouping.open.split_off(kept) {
            let Some(marker) = self.discard(grouping.statements[index]) else { continue };
            if awaits == Awaits::End {
                unpaired.openers.extend((!grouping.has_unknown).then_some(marker));
            } else if index + 1 == grouping.statements.len() || !self.is_marker_at(grouping, index + 1) {
                let message = format!("`{}` needs a statement after it", self.spell(&marker.directive));
                self.report(ItemDiagnostic::new(&MISSING_STATEMENT, marker.directive.name_range, message));
            }
        }
    }

    fn is_marker_at(&self, grouping: &Grouping, index: usize) -> bool {
        let marker = grouping.statements.get(index).and_then(|statement| self.markers.get(statement));
        marker.is_some_and(|marker| !is_ignored(&marker.directive))
    }

    fn discard(&mut self, statement: StmtId) -> Option<Marker> {
        self.tree().statements[statement].kind = StmtKind::Error;
        self.markers.remove(&statement)
    }

    /// A block without delimiters. An empty one stands at the token `at`.
    pub(super) fn block(&mut self, statements: Vec<StmtId>, at: u32) -> StmtId {
        let tree = self.tree();
        let range = statements.iter().map(|&statement| tree[statement].range).reduce(TokenRange::cover);
        self.add(StmtKind::Block { statements, scope: None }, range.unwrap_or(TokenRange::new(at, at)))
    }

    pub(super) fn attach(&mut self, directive: StmtId, body: StmtId) {
        let tree = self.tree();
        tree.statements[directive].range.end = tree[body].range.end;
        self.markers.entry(directive).and_modify(|marker| marker.body = Some(body));
    }

    fn attach_end(&mut self, opener: StmtId, end: StmtId) {
        let (Some(end), Some(mut marker)) = (self.discard(end), self.markers.remove(&opener)) else { return };
        let names = [&marker, &end].map(|it| it.directive.identifier());
        if names[0] != names[1] && !end.faulty && !marker.faulty {
            let message = match names[0] {
                Some(name) => format!("this must be `end critical ({name})`"),
                None => "this must be `end critical`, with no name".to_owned(),
            };
            let diagnostic = ItemDiagnostic::new(&UNMATCHED_END, end.directive.range, message);
            self.report(diagnostic.with_label(marker.directive.range, "the construct starts here"));
        }
        Rc::make_mut(&mut marker.directive).clauses.extend(end.directive.clauses.iter().cloned());
        self.tree().statements[opener].range.end = end.pragma.range.end;
        self.markers
            .insert(opener, Marker { end: Some(end.pragma.range), faulty: marker.faulty || end.faulty, ..marker });
    }

    pub(super) fn spell(&self, directive: &Directive) -> String {
        directive.name.spelling(self.options.language)
    }

    fn report_misplaced(&mut self, directive: &Directive) {
        let message = format!("`{}` is no statement, so it cannot stand in place of one", self.spell(directive));
        let mut diagnostic = ItemDiagnostic::new(&MISPLACED_DIRECTIVE, directive.name_range, message);
        if self.options.language == Language::C {
            diagnostic = diagnostic.with_help("put it in braces");
        }
        self.report(diagnostic);
    }

    /// Reports a directive and an `end` that cross something else together, and the others alone.
    fn report_unpaired(&mut self, Unpaired { openers, ends }: Unpaired) {
        let mut markers: Vec<_> = openers.into_iter().chain(ends).collect();
        markers.sort_by_key(|marker| marker.pragma.range);
        let mut open = FxHashMap::<_, Vec<Marker>>::default();
        let mut strays = Vec::new();
        for marker in markers {
            let (name, range) = (self.spell(&marker.directive), marker.directive.name_range);
            let same = open.entry(marker.directive.name).or_default();
            if marker.directive.form != Form::End {
                same.push(marker);
            } else if let Some(opener) = same.pop() {
                let message = format!("`end {name}` is not in the same block as its `{name}`");
                let diagnostic = ItemDiagnostic::new(&UNMATCHED_END, range, message)
                    .with_label(opener.directive.name_range, "the construct starts here")
                    .with_help("a construct must lie wholly inside or wholly outside any other construct or block");
                self.report(diagnostic);
            } else {
                strays.push((range, name));
            }
        }
        let mut unclosed: Vec<_> = open.into_values().flatten().collect();
        unclosed.sort_by_key(|marker| marker.pragma.range);
        for (range, name) in strays {
            let mut diagnostic =
                ItemDiagnostic::new(&UNMATCHED_END, range, format!("`end {name}` closes no construct"));
            let before = unclosed.partition_point(|marker| marker.pragma.range.start < range.start);
            if let Some(Marker { directive, .. }) = unclosed[..before].last() {
                diagnostic =
                    diagnostic.with_label(directive.name_range, format!("`{}` is open", self.spell(directive)));
            }
            self.report(diagnostic);
        }
        for Marker { directive, .. } in unclosed {
            let message = format!("`{0}` has no `end {0}`", self.spell(&directive));
            self.report(ItemDiagnostic::new(&UNMATCHED_END, directive.name_range, message));
        }
    }
}

pub(super) fn takes_statement(directive: &Directive, language: Language) -> bool {
    use Association::*;
    matches!(directive.association(language), Block | Statement | LoopNest | LoopSequence)
}

/// Whether it is an `end` directive, other than one for a run of declarations.
fn closes_construct(directive: &Directive) -> bool {
    directive.form == Form::End
        && (!directive.kind().spec().has_begin || directive.kind() == DirectiveKind::Metadirective)
}

fn matches(opener: &Directive, end: &Directive) -> bool {
    end.form == Form::End && end.name == opener.name
}

/// Whether it may stand anywhere, since it may leave nothing to run.
fn is_ignored(directive: &Directive) -> bool {
    let runs = directive.clause(ClauseKind::At).is_some_and(|at| at.has(ActionTime::Execution));
    matches!(directive.kind().spec().category, Category::Utility | Category::Meta | Category::Subsidiary) && !runs
}
