//! The canonical form as an outline, for `dump`.

use omp_ast::dump::Entry;
use omp_ast::{ConstructId, ExprId, Tree};
use omp_ir::{ClauseKind, DirectiveKind, TokenRange};

use super::{Canonical, Hole, Leaf, Node, Role};

/// How much of the user's code a line shows.
const EXCERPT_TOKENS: u32 = 16;

/// One entry for each construct, barrier and stretch of code between them. `locate` gives a token range's place.
pub(crate) fn print(tree: &Tree, canonical: &Canonical, locate: &mut dyn FnMut(TokenRange) -> String) -> Vec<Entry> {
    let mut printer = Printer { tree, canonical, locate, entries: Vec::new() };
    printer.holes(&canonical.holes, 0);
    printer.entries
}

struct Printer<'a> {
    tree: &'a Tree,
    canonical: &'a Canonical,
    locate: &'a mut dyn FnMut(TokenRange) -> String,
    entries: Vec<Entry>,
}

impl Printer<'_> {
    fn push(&mut self, depth: usize, kind: &'static str, text: String, construct: Option<ConstructId>) {
        let location = construct.map(|it| (self.locate)(self.tree[it].directive));
        self.entries.push(Entry { depth, kind, text, location });
    }

    fn holes(&mut self, holes: &[Hole], depth: usize) {
        holes.iter().flat_map(|hole| &hole.nodes).for_each(|node| self.node(node, depth));
    }

    fn node(&mut self, node: &Node, depth: usize) {
        match node {
            Node::Source(statement, holes) => {
                let range = self.tree[*statement].range;
                let mut from = range.start;
                for hole in holes {
                    self.excerpt(TokenRange::new(from, hole.range.start), depth);
                    self.holes(std::slice::from_ref(hole), depth);
                    from = hole.range.end;
                }
                self.excerpt(TokenRange::new(from, range.end), depth);
            }
            Node::Leaf(leaf) => self.leaf(leaf, depth),
            Node::Team(team) => {
                self.push(depth, "construct", "parallel (merged)".to_owned(), Some(team.construct));
                team.body.iter().for_each(|node| self.node(node, depth + 1));
            }
            Node::Repeat(counted, body) => {
                self.excerpt(self.tree.head(counted.statement), depth);
                body.iter().for_each(|node| self.node(node, depth + 1));
            }
            Node::Primary(statements) => {
                self.push(depth, "construct", "masked".to_owned(), None);
                statements.iter().for_each(|&statement| self.excerpt(self.tree[statement].range, depth + 1));
            }
            Node::Barrier { construct, unless, removed } => {
                let implicit =
                    if self.tree[*construct].kind == DirectiveKind::Barrier { "explicit" } else { "implicit" };
                let unless = unless.map(|it| format!(" unless {}", self.text(it))).unwrap_or_default();
                self.push(
                    depth,
                    if *removed { "removed barrier" } else { "barrier" },
                    format!("{implicit}{unless}"),
                    Some(*construct),
                );
            }
        }
    }

    fn leaf(&mut self, leaf: &Leaf, depth: usize) {
        let spelling = |kind: DirectiveKind| kind.spelling(self.tree.language);
        let chunk = |chunk: Option<ExprId>| chunk.map(|it| format!(", {}", self.text(it))).unwrap_or_default();
        let head = match (leaf.role, self.tree[leaf.construct].kind) {
            (Role::Worksharing(schedule), _) => {
                let order = if schedule.monotonic { "monotonic" } else { "nonmonotonic" };
                let stealing = if schedule.stealing { " (stealing)" } else { "" };
                let name = spelling(DirectiveKind::For);
                format!("{name} schedule({order}: {}{}){stealing} nowait", schedule.kind, chunk(schedule.chunk))
            }
            (Role::Sections, _) => {
                format!("{} schedule(dynamic) nowait over {} cases", spelling(DirectiveKind::For), leaf.body.len())
            }
            (Role::Distribute(size), _) => format!("distribute dist_schedule(static{})", chunk(size)),
            (Role::ThrottledTask { .. }, _) => "task (inlined when the queue is full)".to_owned(),
            (Role::Member, _) => "scope nowait".to_owned(),
            (Role::LastArrival, _) => "single (by the last to arrive) nowait".to_owned(),
            (Role::Simd, _) => "simd".to_owned(),
            (_, DirectiveKind::Master) => "masked".to_owned(),
            (_, kind @ (DirectiveKind::Single | DirectiveKind::Scope | DirectiveKind::Workshare)) => {
                format!("{} nowait", spelling(kind))
            }
            (_, kind) => spelling(kind).to_owned(),
        };
        self.push(depth, "construct", head + &self.operands(leaf.construct), Some(leaf.construct));
        if let Some(plan) = self.canonical.plans.get(&leaf.construct) {
            self.push(depth + 1, "vectorized", plan.to_string(), None);
        }
        leaf.body.iter().for_each(|node| self.node(node, depth + 1));
    }

    /// The argument, and the written clauses that the leaf's role does not already show.
    fn operands(&self, construct: ConstructId) -> String {
        use ClauseKind::{Bind, DistSchedule, Nowait, Schedule};
        let it = &self.tree[construct];
        let arguments: Vec<_> = it.arguments.iter().map(|&argument| self.text(argument)).collect();
        let arguments = if arguments.is_empty() { String::new() } else { format!("({})", arguments.join(", ")) };
        let is_shown = |kind| match kind {
            Nowait => matches!(it.kind, DirectiveKind::Taskwait | DirectiveKind::Target),
            kind => !matches!(kind, Bind | DistSchedule | Schedule),
        };
        let clauses = it.clauses.iter().take(it.written).filter(|clause| is_shown(clause.kind));
        clauses.fold(arguments, |text, clause| text + " " + &self.tree.clause_text(clause))
    }

    fn excerpt(&mut self, range: TokenRange, depth: usize) {
        let shown = TokenRange::new(range.start, range.end.min(range.start + EXCERPT_TOKENS).max(range.start));
        let text = self.tree.text(shown);
        if !text.is_empty() {
            self.push(depth, "code", if shown.end < range.end { text + " ..." } else { text }, None);
        }
    }

    fn text(&self, expression: ExprId) -> String {
        self.tree.text(self.tree[expression].range)
    }
}
