//! A structured block has one entry, at its top, and one exit, at its bottom.

use omp_ir::{DirectiveKind, Name, TokenRange};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Checker;
use crate::codes::ILLEGAL_BRANCH;
use crate::{ConstructId, Jump, Node, StmtId, StmtKind};

type Region = Option<ConstructId>;

impl Checker<'_> {
    pub(super) fn branches(&mut self) {
        let tree = self.tree;
        let extent = tree.constructs.values().map(|it| it.range).reduce(TokenRange::cover).unwrap_or_default();
        let may_cross = |it: &crate::Stmt| {
            matches!(it.kind, StmtKind::Label(_) | StmtKind::Case(_) | StmtKind::Jump(_) | StmtKind::Opaque(_))
                && extent.contains(it.range.start)
        };
        if !tree.statements.values().any(may_cross) {
            return;
        }
        for procedure in tree.procedures.values() {
            let mut labels = FxHashMap::<Name, SmallVec<[(Region, StmtId); 1]>>::default();
            let mut gotos = Vec::new();
            let mut switches: Vec<(TokenRange, Region)> = Vec::new();
            for (node, construct) in tree.walk_with_constructs(procedure.body) {
                let Node::Stmt(statement) = node else { continue };
                let (region, range) = (self.structured(construct), tree[statement].range);
                while switches.pop_if(|switch| !switch.0.contains_range(range)).is_some() {}
                match &tree[statement].kind {
                    StmtKind::Label(label) => labels.entry(*label).or_default().push((region, statement)),
                    StmtKind::Jump(Jump::Goto { labels: targets, .. }) => gotos.push((statement, region, targets)),
                    StmtKind::Opaque(opaque) => gotos.push((statement, region, &opaque.branches)),
                    StmtKind::Jump(jump) => region.into_iter().for_each(|region| self.jump(statement, jump, region)),
                    StmtKind::Switch { .. } => switches.push((range, region)),
                    StmtKind::Case(_) if switches.last().is_some_and(|switch| switch.1 != region) => {
                        region
                            .into_iter()
                            .for_each(|region| self.crossing(statement, "the `switch` would enter", region));
                    }
                    _ => {}
                }
            }
            for (statement, region, targets) in gotos {
                let mut places = targets.iter().filter_map(|label| labels.get(label));
                if let Some(places) = places.find(|places| places.iter().all(|place| place.0 != region)) {
                    self.goto(statement, region, places[0]);
                }
            }
        }
    }

    /// The innermost construct that makes code of its own.
    fn structured(&self, construct: Region) -> Region {
        let tree = self.tree;
        tree.ancestors(construct?).find(|&it| {
            !matches!(tree[it].kind, DirectiveKind::Nothing | DirectiveKind::Metadirective | DirectiveKind::Assume)
        })
    }

    fn jump(&mut self, statement: StmtId, jump: &Jump, region: ConstructId) {
        let tree = self.tree;
        let keyword = tree.text(TokenRange::at(tree[statement].range.start));
        let loops = self.analysis.facts[region].nest.as_ref().map_or(&[][..], |nest| &nest.loops);
        let sequence = self.analysis.facts[region].sequence.iter().flat_map(|nest| &nest.loops);
        let starts = |counted: &crate::CanonicalLoop, token| tree[counted.statement].range.start == token;
        let is_inside = |token| tree[region].body.is_some_and(|body| tree[body].range.contains(token));
        match *jump {
            Jump::Break(target) if loops.iter().chain(sequence).any(|it| starts(it, target)) => {
                self.crossing(statement, &format!("`{keyword}` cannot end a loop of"), region);
            }
            Jump::Continue(target) if loops.iter().rev().skip(1).any(|it| starts(it, target)) => {
                self.crossing(statement, &format!("`{keyword}` can go only to the innermost loop of"), region);
            }
            Jump::Break(target) | Jump::Continue(target) if is_inside(target) => {}
            Jump::Break(_) | Jump::Continue(_) | Jump::Return(_) => {
                self.crossing(statement, &format!("`{keyword}` cannot leave"), region)
            }
            Jump::Goto { .. } | Jump::Stop(_) => {}
        }
    }

    fn goto(&mut self, statement: StmtId, from: Region, (to, label): (Region, StmtId)) {
        let tree = self.tree;
        let leaves = from.filter(|&from| to.is_none_or(|to| !tree.ancestors(to).any(|it| it == from)));
        match (leaves, to) {
            (Some(from), _) => self.crossing(statement, "this branch leaves", from),
            (None, Some(to)) => self.crossing(statement, "this branch enters", to),
            (None, None) => return,
        }
        let labelled = self.found.pop().map(|diagnostic| diagnostic.with_label(tree[label].range, "it goes here"));
        self.found.extend(labelled);
    }

    fn crossing(&mut self, statement: StmtId, what: &str, region: ConstructId) {
        let tree = self.tree;
        let shown = tree.ancestors(region).find(|&it| !tree[it].directive.is_empty()).unwrap_or(region);
        let message = format!("{what} the `{}` construct", tree[region].name.spelling(tree.language));
        self.report_with(
            &ILLEGAL_BRANCH,
            (tree.head(statement), message),
            (tree[shown].directive, "the construct starts here"),
        );
    }
}
