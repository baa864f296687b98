//! `workshare`: array assignments, `where`, `forall` and array reductions, each cut into one slice for each thread.
//!
//! Statements take effect in order (OpenMP 5.2, 11.4), so a barrier stands between any two that may touch the same
//! storage. Whatever cannot be cut runs on one thread.

use omp_ast::{BinaryOp, ExprId, LoopControl, StmtId, StmtKind, SymbolId};

use super::Generator;
use super::chunks::Range;
use super::slices::{Cut, Plan, accesses, may_overlap, plan};
use crate::block;
use crate::canonical::{Hole, Leaf, Node};
use crate::code::{Block, Expr, Scalar, Stmt, Ty};
use crate::runtime::Query;

/// The variables that the statements since the last barrier use, and whether each is written.
type Touched = Vec<(SymbolId, bool)>;

/// Past this many, a barrier is cheaper to decide on than to rule out.
const MOST_TOUCHED: usize = 256;

impl<'a> Generator<'a> {
    pub(super) fn workshare(&mut self, leaf: &'a Leaf) -> Block {
        let [Node::Source(body, holes)] = leaf.body.as_slice() else { return self.single(leaf) };
        let (tree, mut block) = (self.tree, Block::new());
        let statements = tree.flatten(*body);
        if tree.statements_in(*body).any(|it| matches!(tree[it].kind, StmtKind::Block { scope: Some(_), .. })) {
            return self.single(leaf);
        }
        // `None` once a statement has had effects that are not known.
        let mut touched = Some(Touched::new());
        let mut plans = statements.into_iter().map(|it| (it, plan(tree, it))).peekable();
        while let Some((statement, plan)) = plans.next() {
            let mut run = vec![statement];
            while let Some((next, _)) = plans.next_if(|it| plan.is_serial() && it.1.is_serial()) {
                run.push(next);
            }
            let uses = run.iter().map(|&it| accesses(tree, it)).collect::<Option<Vec<_>>>().map(|it| it.concat());
            if !block.is_empty() && !self.are_independent(touched.as_ref(), uses.as_ref()) {
                block.extend(self.barrier(leaf.construct));
                touched = Some(Touched::new());
            }
            touched = touched.zip(uses).map(|(before, uses)| [before, uses].concat());
            block.extend(block![
                Stmt::Line(tree[statement].range.start),
                Stmt::Block(self.unit(leaf, &run, holes, plan))
            ]);
        }
        block
    }

    fn are_independent(&self, before: Option<&Touched>, after: Option<&Touched>) -> bool {
        let Some((before, after)) = before.zip(after).filter(|it| it.0.len() + it.1.len() <= MOST_TOUCHED) else {
            return false;
        };
        !before.iter().any(|a| after.iter().any(|b| (a.1 || b.1) && may_overlap(self.tree, a.0, b.0)))
    }

    /// One statement that is shared, or several that one thread runs.
    fn unit(&mut self, leaf: &'a Leaf, run: &[StmtId], holes: &'a [Hole], plan: Plan) -> Block {
        let mut block = Block::new();
        let totals =
            plan.reductions.iter().map(|it| (it.call, self.total(leaf, &mut block, it.call, it.operator, &it.arrays)));
        let totals: Vec<_> = totals.collect();
        let whole = |this: &mut Self| run.iter().flat_map(|&it| this.source(it, holes)).collect::<Block>();
        let work = match plan.cut {
            Cut::None => self.runtime.single(whole(self)),
            Cut::Indices(control) => {
                let body = whole(self);
                self.index_slice(control, body)
            }
            Cut::Elements { arrays, staged, reallocated } => {
                let shared = match staged {
                    Some((target, value)) => self.staged_slice(leaf, &arrays, target, value),
                    None => {
                        let body = whole(self);
                        self.slice(&arrays, body)
                    }
                };
                match reallocated.zip(arrays.get(1)) {
                    Some((target, &other)) => {
                        // Every thread must have looked at the array before one allocates it anew.
                        let serial = block![self.barrier(leaf.construct), self.runtime.single(whole(self))];
                        self.if_conformable(target, other, shared, serial)
                    }
                    None => shared,
                }
            }
        };
        block![block, Stmt::Substitute(totals, work)]
    }

    /// The calling thread's part of `0..count`.
    fn own_part(&mut self, block: &mut Block, count: Expr) -> Range {
        let [member, members] = self.place_in_team(block);
        let all = Range { low: 0.into(), high: self.code.value(block, "count", Scalar::Long, count) };
        self.balanced(block, &all, &members, &member)
    }

    fn place_in_team(&mut self, block: &mut Block) -> [Expr; 2] {
        [("member", Query::ThreadNumber), ("members", Query::Threads)]
            .map(|(name, query)| self.code.value(block, name, Scalar::Long, self.runtime.query(query).to(Scalar::Long)))
    }

    /// Has each of `arrays`, which have one shape, stand for the calling thread's slice of it.
    fn slices(&mut self, block: &mut Block, arrays: &[ExprId]) -> Vec<(ExprId, Expr)> {
        let count = arrays.first().map_or(0.into(), |&it| Expr::Extent(it, self.tree[it].ty.rank()));
        let Range { low, high } = self.own_part(block, count);
        arrays.iter().map(|&it| (it, Expr::Slice(it, Box::new([low.clone(), high.clone()])))).collect()
    }

    fn slice(&mut self, arrays: &[ExprId], body: Block) -> Block {
        let mut block = Block::new();
        let slices = self.slices(&mut block, arrays);
        block![block, Stmt::Substitute(slices, body)]
    }

    /// An assignment whose value depends on its target: every slice is computed before any is stored.
    fn staged_slice(&mut self, leaf: &Leaf, arrays: &[ExprId], target: ExprId, value: ExprId) -> Block {
        let mut block = Block::new();
        let slices = self.slices(&mut block, arrays);
        let stage = Expr::from(self.code.declare(&mut block, "stage", Ty::Host(self.tree[value].ty.allocatable())));
        let steps = block![
            Stmt::Copy(stage.clone(), Expr::Source(value)),
            self.barrier(leaf.construct),
            Expr::Source(target).set(stage)
        ];
        block![block, Stmt::Substitute(slices, steps)]
    }

    fn if_conformable(&mut self, target: ExprId, other: ExprId, then: Block, otherwise: Block) -> Block {
        let mut block = Block::new();
        let exists = Expr::Exists(Box::new(Expr::Source(target)));
        let fits = Expr::from(self.code.variable(&mut block, "fits", Scalar::Bool, exists));
        let dimensions = 1..=self.tree[target].ty.rank();
        let same =
            dimensions.map(|it| Expr::Extent(target, it).equals(Expr::Extent(other, it))).fold(true.into(), Expr::and);
        block![block, fits.clone().then(block![fits.clone().set(same)]), fits.then_else(then, otherwise)]
    }

    /// A `forall` over the calling thread's part of one index's range.
    fn index_slice(&mut self, control: LoopControl, body: Block) -> Block {
        let mut block = Block::new();
        let [first, last, step] = [Some(control.first), Some(control.last), control.step]
            .map(|it| self.code.value(&mut block, "bound", Scalar::Long, it.map_or(1.into(), |it| self.integer(it))));
        let Range { low, high } = self.own_part(&mut block, ((last - &first + &step) / &step).max(0));
        let ty = Ty::Host(self.tree[control.variable].ty.element());
        let bounds = [(control.first, &first + &low * &step), (control.last, &first + (&high - 1) * &step)];
        let bounds = bounds
            .map(|(source, value)| (source, self.code.value(&mut block, "bound", ty.clone(), value.to(ty.clone()))));
        block![block, low.below(high).then(block![Stmt::Substitute(bounds.into(), body)])]
    }

    /// The value of a reduction such as `sum`, on every thread. The slices' values are combined in order.
    fn total(&mut self, leaf: &Leaf, outer: &mut Block, call: ExprId, operator: BinaryOp, arrays: &[ExprId]) -> Expr {
        let ty = self.tree[call].ty.element();
        let total = Expr::from(self.code.declare(outer, "total", Ty::Host(ty.clone())));
        let mut block = self.slice(arrays, block![total.clone().set(Expr::Source(call))]);
        let [member, members] = self.place_in_team(&mut block);
        let memory = self.team_memory(leaf.construct, total.clone().size() * &members);
        let with_slot = |this: &mut Self, index: Expr, body: &dyn Fn(Expr) -> Stmt| {
            let (alias, address) =
                (this.code.alias("slot", ty.clone()), memory.address.clone().offset(index * total.clone().size()));
            Stmt::Block(block![Stmt::View { alias, like: total.clone(), address }, body(alias.into())])
        };
        let other = self.code.declare(&mut block, "other", Scalar::Long);
        let store = with_slot(self, member, &|slot| slot.set(&total));
        let start = with_slot(self, 0.into(), &|slot| total.clone().set(slot));
        let add =
            with_slot(self, Expr::from(other) + 1, &|slot| total.clone().set(total.clone().binary(operator, slot)));
        let gather = block![start, Stmt::count(other, members - 1, block![add])];
        outer.push(Stmt::Block(block![
            block,
            memory.acquire,
            store,
            self.barrier(leaf.construct),
            gather,
            memory.release
        ]));
        total
    }
}
