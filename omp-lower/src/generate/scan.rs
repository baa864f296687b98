//! Prefix reductions: `reduction(inscan, …)` with `scan`.

use omp_ast::{ConstructId, Reduction, StmtId, StmtKind};
use omp_ir::{ClauseKind, DirectiveKind, ReductionModifier};

use super::Generator;
use super::chunks::{Range, Space, Work};
use super::data::Environment;
use super::nest::Core;
use super::reduction::Combining;
use crate::block;
use crate::canonical::Leaf;
use crate::code::{Block, Expr, Scalar, Stmt};
use crate::runtime::Query;

/// The parts of a scan loop's body.
struct Phases {
    /// What comes before `scan init_complete`, whose declarations the input phase sees.
    initialization: Block,
    input: Block,
    scan: Block,
    inclusive: bool,
}

/// A scanned list item with its original and its private copy.
struct Item<'a> {
    reduction: &'a Reduction,
    original: Expr,
    copy: Expr,
}

impl<'a> Generator<'a> {
    pub(super) fn has_scan(&self, construct: ConstructId) -> bool {
        self.tree[construct].clauses_of(ClauseKind::Reduction).any(|clause| clause.has(ReductionModifier::Inscan))
    }

    /// One thread runs the iterations in order, so the original can hold the running value.
    pub(super) fn sequential_scan(&mut self, leaf: &'a Leaf, space: &Space<'a>) -> Block {
        let mut environment = self.loop_environment(leaf, space, Combining::Alone);
        let items = self.scan_items(leaf.construct, &mut environment);
        let Some(Phases { initialization, input, scan, inclusive }) = self.phases(leaf, space) else {
            return Block::new();
        };
        let (mut start, mut add, mut load) = (Block::new(), Block::new(), Block::new());
        for Item { reduction, original, copy } in &items {
            start.extend(self.initialize(reduction, copy, original));
            add.extend(self.combine(reduction, original, copy));
            load.push(Stmt::Copy(copy.clone(), original.clone()));
        }
        let (input, scan) = (block![start, input, add], block![load, scan]);
        let body =
            Some(if inclusive { block![initialization, input, scan] } else { block![initialization, scan, input] });
        let work = Work { iteration: environment.iteration, before: std::mem::take(&mut environment.each), body };
        let work = block![self.iterate(space, &space.all().into(), work), std::mem::take(&mut environment.last)];
        environment.around(work)
    }

    /// Each thread stores its iterations' inputs in a buffer. One thread turns the buffer into prefixes, with slot
    /// `k` holding the value before iteration `k`. Then each thread runs its iterations' scan phases.
    pub(super) fn shared_scan(&mut self, leaf: &'a Leaf, space: &Space<'a>) -> Block {
        let construct = leaf.construct;
        let mut environment = self.loop_environment(leaf, space, Combining::Team);
        let items = self.scan_items(construct, &mut environment);
        let Some(Phases { initialization, input, scan, inclusive }) = self.phases(leaf, space) else {
            return Block::new();
        };
        let iteration = self.iteration(&mut environment);
        let mut share = self.thread_share(&space.all(), None);
        let mut setup = std::mem::take(&mut share.steps.first);
        let (mut start, mut store, mut prefixes, mut load, mut release) = <[Block; 5]>::default().into();
        for item in &items {
            let size = self.code.value(&mut setup, "size", Scalar::Long, item.copy.clone().size());
            let memory = self.team_memory(construct, (&space.count + 1) * &size);
            let address = |index: Expr| memory.address.clone().offset(index * &size);
            start.extend(self.initialize(item.reduction, &item.copy, &item.original));
            let slot = self.slot(&mut store, item, address(&iteration + 1));
            store.push(Stmt::Copy(slot, item.copy.clone()));
            prefixes.extend(self.prefixes(item, &space.all(), address));
            let slot = self.slot(&mut load, item, address(&iteration + i64::from(inclusive)));
            load.push(Stmt::Copy(item.copy.clone(), slot));
            setup.extend(memory.acquire);
            release.extend(memory.release);
        }
        let [inputs, scans] = [block![initialization, start, input, store], block![load, scan]].map(|body| {
            let work = Work { iteration: environment.iteration, before: environment.each.clone(), body: Some(body) };
            self.iterate(space, &share, work)
        });
        let prefixes = self.runtime.query(Query::ThreadNumber).equals(0).then(prefixes);
        let last = self.holds_last(space, &share.range).then(std::mem::take(&mut environment.last));
        let barrier = self.barrier(construct);
        environment.around(block![setup, inputs, barrier.clone(), prefixes, barrier, scans, last, release])
    }

    /// Accumulates the buffer in the original, and leaves each running value in its slot.
    fn prefixes(&mut self, item: &Item<'_>, all: &Range, address: impl Fn(Expr) -> Expr) -> Block {
        let mut block = Block::new();
        let first = self.slot(&mut block, item, address(0.into()));
        block.push(Stmt::Copy(first, item.original.clone()));
        let index = self.code.declare(&mut block, "index", Scalar::Long);
        let mut step = Block::new();
        let slot = self.slot(&mut step, item, address(Expr::from(index) + 1));
        let step =
            block![step, self.combine(item.reduction, &item.original, &slot), Stmt::Copy(slot, item.original.clone())];
        block![block, Stmt::count(index, all.length(), step)]
    }

    fn slot(&mut self, block: &mut Block, item: &Item<'_>, address: Expr) -> Expr {
        let part = self.part(item.reduction);
        let alias = self.item_alias(item.reduction.symbol, part, "slot");
        block.push(Stmt::View { alias, like: item.copy.clone(), address });
        alias.into()
    }

    fn scan_items(&mut self, construct: ConstructId, environment: &mut Environment) -> Vec<Item<'a>> {
        let tree = self.tree;
        let item = |reduction| {
            let (original, copy) = self.reduction_item(environment, reduction);
            Item { reduction, original, copy }
        };
        let is_scan = |it: &&Reduction| tree[construct].clauses[it.clause].has(ReductionModifier::Inscan);
        tree[construct].reductions.iter().filter(is_scan).map(item).collect()
    }

    fn phases(&mut self, leaf: &'a Leaf, space: &Space<'a>) -> Option<Phases> {
        let tree = self.tree;
        let scan_of = |statement: StmtId| match tree[statement].kind {
            StmtKind::Construct(it) if tree[it].kind == DirectiveKind::Scan => Some(&tree[it]),
            _ => None,
        };
        if let (Core::Body { body, holes, .. }, true) = (&space.nest.core, space.nest.levels.len() == space.depth)
            && let all = tree.children(*body)
            && let completed = all.iter().position(|&it| scan_of(it).is_some_and(|it| it.has(ClauseKind::InitComplete)))
            && let statements = &all[completed.map_or(0, |at| at + 1)..]
            && let [(position, scan)] =
                *statements.iter().enumerate().filter_map(|(n, &it)| Some((n, scan_of(it)?))).collect::<Vec<_>>()
        {
            let [first, second] = [&statements[..position], &statements[position + 1..]].map(|half| {
                block![Stmt::Block(half.iter().flat_map(|&statement| self.source(statement, holes)).collect())]
            });
            let initialization = all[..completed.unwrap_or(0)].iter().flat_map(|&it| self.source(it, holes)).collect();
            let inclusive = scan.has(ClauseKind::Inclusive);
            let (input, scan) = if inclusive { (first, second) } else { (second, first) };
            return Some(Phases { initialization, input, scan, inclusive });
        }
        self.refuse(
            tree[leaf.construct].directive,
            "a scan loop is lowered only with one `scan` directive in its body",
        );
        None
    }
}
