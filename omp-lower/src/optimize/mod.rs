//! Passes over the canonical form. None changes what a conforming program does.

mod barriers;
mod callees;
mod merge;
mod stealing;
mod tasks;
mod vectors;

use omp_ast::{Analysis, ConstructId, Db, Item, ItemDiagnostic, Reference, SymbolId, Tree};
use omp_ir::{Code, Severity};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Options;
use crate::canonical::{Canonical, Hole, Leaf, Node, Team};

/// What a pass did, or why it could not.
pub static REMARK: Code = Code {
    name: "optimization",
    severity: Severity::Note,
    summary: "Says, on request, what an optimisation did or why it could not.",
    wrong: "",
    right: "",
};

/// One optimisation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pass {
    /// Starts one team for adjacent regions, and for a sequential loop around one.
    MergeRegions,
    /// Removes barriers that order nothing.
    RemoveBarriers,
    /// Runs tasks as plain calls while the team has enough queued.
    InlineTasks,
    /// Hands out nonmonotonic dynamic chunks from per-thread ranges.
    StealChunks,
    /// Lets threads combine different parts of a large array reduction at once.
    StripeReductions,
    /// Writes `simd` loops as vector code, where the host compiler would not find it without the directive.
    Vectorize,
    /// Passes shared scalars that nothing can write by value. It also makes output easier to read and to debug, so it
    /// is on at `-O0` too.
    CaptureByValue,
    /// Tells the host compiler which captured variables cannot overlap, as it knew before outlining.
    KeepAliasing,
}

impl Pass {
    /// Every pass.
    pub const ALL: &[Self] = &[
        Self::MergeRegions,
        Self::RemoveBarriers,
        Self::InlineTasks,
        Self::StealChunks,
        Self::StripeReductions,
        Self::Vectorize,
        Self::CaptureByValue,
        Self::KeepAliasing,
    ];

    /// Its name on the command line and in remarks.
    pub fn name(self) -> &'static str {
        match self {
            Self::MergeRegions => "merge-regions",
            Self::RemoveBarriers => "remove-barriers",
            Self::KeepAliasing => "keep-aliasing",
            Self::StripeReductions => "stripe-reductions",
            Self::InlineTasks => "inline-tasks",
            Self::Vectorize => "vectorize",
            Self::StealChunks => "steal-chunks",
            Self::CaptureByValue => "capture-by-value",
        }
    }
}

/// A set of passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Passes(u32);

impl Default for Passes {
    /// What `-O0` turns on.
    fn default() -> Self {
        Self(1 << Pass::CaptureByValue as u32)
    }
}

impl Passes {
    /// What `-O1` and above turn on.
    pub const ALL: Self = Self((1 << Pass::ALL.len()) - 1);
    /// No optimisation.
    pub const NONE: Self = Self(0);

    /// Whether it holds `pass`.
    pub fn has(self, pass: Pass) -> bool {
        self.0 & 1 << pass as u32 != 0
    }

    /// The same, less `pass`.
    pub fn without(self, pass: Pass) -> Self {
        Self(self.0 & !(1 << pass as u32))
    }
}

/// What a pass works with.
struct Context<'a> {
    db: &'a dyn Db,
    item: Item<'a>,
    tree: &'a Tree,
    analysis: &'a Analysis,
    options: &'a Options,
    uses: FxHashMap<SymbolId, Vec<Reference>>,
    /// The `single` constructs that stand in for the barriers before them.
    last_arrivals: FxHashSet<ConstructId>,
    remarks: Vec<ItemDiagnostic>,
}

impl Context<'_> {
    /// Every use of `symbol` in the item.
    fn uses(&self, symbol: SymbolId) -> &[Reference] {
        self.uses.get(&symbol).map_or(&[], Vec::as_slice)
    }

    fn remark(&mut self, pass: Pass, construct: ConstructId, message: impl std::fmt::Display) {
        let message = format!("{}: {message}", pass.name());
        self.remarks.push(ItemDiagnostic::new(&REMARK, self.tree[construct].directive, message));
    }
}

pub(crate) fn run<'a>(db: &'a dyn Db, item: Item<'a>, options: &'a Options, canonical: &mut Canonical) {
    if canonical.holes.is_empty() || [Passes::NONE, Passes::default()].contains(&options.passes) {
        return;
    }
    let (tree, analysis) = (omp_ast::tree(db, item), omp_ast::analysis(db, item));
    let mut uses: FxHashMap<_, Vec<_>> = FxHashMap::default();
    analysis.references.iter().for_each(|&reference| uses.entry(reference.symbol).or_default().push(reference));
    let mut context =
        Context { db, item, tree, analysis, options, uses, last_arrivals: FxHashSet::default(), remarks: Vec::new() };
    if options.passes.has(Pass::MergeRegions) {
        merge::run(&mut context, &mut canonical.holes);
    }
    if options.passes.has(Pass::RemoveBarriers) {
        barriers::run(&mut context, &mut canonical.holes);
    }
    if options.passes.has(Pass::InlineTasks) {
        tasks::run(&mut context, &mut canonical.holes);
    }
    if options.passes.has(Pass::StealChunks) {
        each_leaf(&mut canonical.holes, &mut |leaf| stealing::run(&mut context, leaf));
    }
    if options.passes.has(Pass::Vectorize) && !options.portable {
        vectors::run(&mut context, canonical);
    }
    canonical.remarks.extend(context.remarks);
}

/// Visits every leaf, outer ones first.
pub(crate) fn each_leaf(holes: &mut [Hole], visit: &mut impl FnMut(&mut Leaf)) {
    fn nodes(list: &mut [Node], visit: &mut impl FnMut(&mut Leaf)) {
        for node in list {
            match node {
                Node::Source(_, holes) => each_leaf(holes, visit),
                Node::Leaf(leaf) => {
                    visit(leaf);
                    nodes(&mut leaf.body, visit);
                }
                Node::Team(Team { body, .. }) | Node::Repeat(_, body) => nodes(body, visit),
                Node::Primary(_) | Node::Barrier { .. } => {}
            }
        }
    }
    holes.iter_mut().for_each(|hole| nodes(&mut hole.nodes, visit));
}
