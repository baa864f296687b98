//! Running a share of a collapsed loop nest, given as chunks of logical iterations.

use super::Generator;
use super::nest::{Header, Level, Nest};
use crate::block;
use crate::code::{Block, Expr, LocalId, Private, Scalar, Stmt};
use crate::runtime::Chunks;
use crate::vectorize::Plan;

/// A nest whose outer levels form one space of logical iterations.
pub(super) struct Space<'a> {
    pub(super) nest: Nest<'a>,
    /// How many levels are collapsed, which is at least one.
    pub(super) depth: usize,
    /// The number of logical iterations.
    pub(super) count: Expr,
    pub(super) header: Header,
    /// How the innermost level is vectorised.
    pub(super) plan: Option<&'a Plan>,
}

/// The logical iterations `low..high`.
#[derive(Clone)]
pub(super) struct Range {
    pub(super) low: Expr,
    pub(super) high: Expr,
}

/// The chunks that one thread runs.
pub(super) struct Share {
    /// The current chunk.
    pub(super) range: Range,
    /// Whether there is one. Without this there is exactly one, which may be empty.
    pub(super) more: Option<Expr>,
    pub(super) steps: Chunks,
}

/// Code for every iteration of a share.
#[derive(Default)]
pub(super) struct Work {
    /// A local to keep at the number of the logical iteration.
    pub(super) iteration: Option<LocalId>,
    pub(super) before: Block,
    /// What to run in place of the levels that are not collapsed and the core.
    pub(super) body: Option<Block>,
}

impl Range {
    pub(super) fn length(&self) -> Expr {
        &self.high - &self.low
    }
}

impl From<Range> for Share {
    fn from(range: Range) -> Self {
        Self { range, more: None, steps: Chunks::default() }
    }
}

impl<'a> Space<'a> {
    pub(super) fn all(&self) -> Range {
        Range { low: 0.into(), high: self.count.clone() }
    }

    pub(super) fn collapsed(&self) -> &[Level<'a>] {
        &self.nest.levels[..self.depth]
    }
}

impl<'a> Generator<'a> {
    pub(super) fn space(&mut self, nest: Nest<'a>, depth: usize, mut header: Header) -> Option<Space<'a>> {
        let levels = nest.levels.get(..depth)?;
        let (innermost, outer) = levels.split_last()?;
        let count = if outer.is_empty() {
            innermost.count.clone()
        } else if self.is_rectangular(levels) {
            let product = levels.iter().fold(Expr::from(1), |product, level| product * &level.count);
            self.code.value(&mut header.prologue, "count", Scalar::Long, product)
        } else {
            let count = Expr::from(self.code.variable(&mut header.prologue, "count", Scalar::Long, 0));
            let rows = rows(outer, block![count.clone().advance(&innermost.count)]);
            let is_outer = |symbol: &_| outer.iter().any(|level| level.variable == Expr::Symbol(*symbol));
            let variables = header.variables.iter().copied().filter(is_outer).map(Private::new);
            header.prologue.push(Stmt::Privatize(variables.collect(), rows));
            count
        };
        Some(Space { nest, depth, count, header, plan: None })
    }

    /// Part `index` of `range` cut into `parts` whose sizes differ by at most one.
    pub(super) fn balanced(&mut self, block: &mut Block, range: &Range, parts: &Expr, index: &Expr) -> Range {
        let size = self.code.value(block, "size", Scalar::Long, range.length() / parts);
        let extra = self.code.value(block, "extra", Scalar::Long, range.length() - &size * parts);
        let low = self.code.value(block, "low", Scalar::Long, &range.low + index * &size + index.clone().min(&extra));
        let high = &low + size + index.clone().below(extra).to(Scalar::Long);
        Range { high: self.code.value(block, "high", Scalar::Long, high), low }
    }

    /// The static schedule's share of `range` for member `index` of `members`.
    pub(super) fn static_share(&mut self, range: &Range, chunk: Option<Expr>, index: Expr, members: Expr) -> Share {
        let mut first = Block::new();
        let index = self.code.value(&mut first, "member", Scalar::Long, index);
        let members = self.code.value(&mut first, "members", Scalar::Long, members);
        let Some(chunk) = chunk else {
            let range = self.balanced(&mut first, range, &members, &index);
            return Share { range, more: None, steps: Chunks { first, ..Chunks::default() } };
        };
        // A chunk longer than the loop could overflow the stride.
        let chunk = self.code.value(&mut first, "chunk", Scalar::Long, chunk.min(range.length()).max(1));
        let low = Expr::from(self.code.variable(&mut first, "low", Scalar::Long, &range.low + index * &chunk));
        let end = (&low + &chunk).min(&range.high);
        let high = Expr::from(self.code.variable(&mut first, "high", Scalar::Long, &end));
        let next = block![low.clone().advance(members * chunk), high.clone().set(end)];
        let more = Some(low.clone().below(&range.high));
        Share { range: Range { low, high }, more, steps: Chunks { first, next, ..Chunks::default() } }
    }

    /// Runs `body` on each chunk of a share that has been started.
    pub(super) fn each_chunk(share: &Share, body: Block) -> Block {
        match &share.more {
            Some(more) => block![Stmt::While(more.clone(), block![Stmt::Block(body), share.steps.next.clone()])],
            None => body,
        }
    }

    /// Runs the iterations of a share that has been started.
    pub(super) fn iterate(&mut self, space: &Space<'a>, share: &Share, work: Work) -> Block {
        if !self.is_rectangular(space.collapsed()) {
            return self.iterate_ragged(space, share, work);
        }
        let range = &share.range;
        let [outer @ .., innermost] = space.collapsed() else { return Block::new() };
        if outer.is_empty() {
            let row = self.row(space, share, work, &[], [range.low.clone(), range.length(), range.low.clone()]);
            return Self::each_chunk(share, row);
        }
        // Divide once a chunk, and carry from one row to the next.
        let mut start = Block::new();
        let at = Expr::from(self.code.variable(&mut start, "at", Scalar::Long, &range.low));
        let mut quotient = at.clone();
        let mut indices = Vec::new();
        for (position, level) in space.collapsed().iter().enumerate().rev() {
            let count = divisor(&level.count);
            let index = if position == 0 { quotient.clone() } else { &quotient % &count };
            indices.insert(0, Expr::from(self.code.variable(&mut start, "index", Scalar::Long, index)));
            quotient = quotient / count;
        }
        let column = indices[outer.len()].clone();
        let mut row = Block::new();
        let length = (&innermost.count - &column).min(&range.high - &at);
        let length = self.code.value(&mut row, "length", Scalar::Long, length);
        let work = self.row(space, share, work, &indices[..outer.len()], [column.clone(), length.clone(), at.clone()]);
        let carry = outer.iter().zip(&indices).fold(None, |outer_carry: Option<Block>, (level, index)| {
            let wrap =
                outer_carry.map(|carry| index.clone().equals(&level.count).then(block![index.clone().set(0), carry]));
            Some(block![index.clone().advance(1), wrap])
        });
        let row = block![row, work, at.clone().advance(length), column.set(0), carry];
        let chunk = block![start, Stmt::While(at.below(&range.high), row)];
        let chunk = block![Stmt::If(range.low.clone().below(&range.high), chunk, Block::new())];
        Self::each_chunk(share, chunk)
    }

    /// Walks the outer loops once and fetches chunks on the way, which must therefore come in increasing order.
    fn iterate_ragged(&mut self, space: &Space<'a>, share: &Share, work: Work) -> Block {
        let [outer @ .., innermost] = space.collapsed() else { return Block::new() };
        let Range { low, high } = &share.range;
        let mut block = Block::new();
        let going = Expr::from(self.code.variable(
            &mut block,
            "going",
            Scalar::Bool,
            share.more.clone().unwrap_or(true.into()),
        ));
        let at = Expr::from(self.code.variable(&mut block, "at", Scalar::Long, low));
        let start = Expr::from(self.code.variable(&mut block, "row", Scalar::Long, 0));

        let mut row = Block::new();
        let end = self.code.value(&mut row, "row_end", Scalar::Long, &start + &innermost.count);
        let mut piece = Block::new();
        let length = self.code.value(&mut piece, "length", Scalar::Long, high.clone().min(&end) - &at);
        let work = self.row(space, share, work, &[], [&at - &start, length.clone(), at.clone()]);
        let more = going.clone().set(share.more.clone().unwrap_or(false.into()));
        let fetch = at.clone().equals(high).then(block![share.steps.next.clone(), more, at.clone().set(low)]);
        let pieces = Stmt::While(going.and(at.clone().below(&end)), block![piece, work, at.advance(length), fetch]);
        block![block, rows(outer, block![row, pieces, start.set(end)])]
    }

    /// `length` iterations of the innermost collapsed level from `column`, the first of which is logical iteration
    /// `at`. The outer levels are at `indices`, or their variables are already set.
    fn row(&mut self, space: &Space<'a>, share: &Share, work: Work, indices: &[Expr], place: [Expr; 3]) -> Block {
        let [column, length, at] = place;
        let [outer @ .., innermost] = space.collapsed() else { return Block::new() };
        let rest = &space.nest.levels[space.depth..];
        let body = work.body.unwrap_or_else(|| self.inside(innermost, |this| this.sequential(rest, &space.nest.core)));
        let advance = work.iteration.map(|iteration| Expr::from(iteration).advance(1));
        let mut code = block![work.iteration.map(|it| Stmt::Let(it, Some(at)))];
        let (mut done, mut left) = (Expr::from(0), length.clone());
        if let Some(plan) = space.plan.filter(|_| share.steps.after_iteration.is_empty()) {
            [done, left] = self.vector_loop(&mut code, plan, innermost, [&column, &length], [&work.before, &body]);
            code.extend(work.iteration.map(|iteration| Expr::from(iteration).advance(&done)));
        }
        let body = block![work.before, body, share.steps.after_iteration.clone(), advance];
        code.extend(innermost.run(column + done, left, body));
        for (position, level) in outer.iter().enumerate().rev() {
            let set =
                indices.get(position).map(|it| block![level.declaration(), level.variable.clone().set(level.at(it))]);
            code = block![set, self.inside(level, |_| code)];
        }
        block![Stmt::Block(code)]
    }
}

/// `count`, to divide by in code that runs only if it is not zero. Compilers refuse a constant zero even there.
pub(super) fn divisor(count: &Expr) -> Expr {
    if *count == 0.into() { 1.into() } else { count.clone() }
}

/// Runs `body` for each iteration of `levels`, without their intervening code.
fn rows(levels: &[Level<'_>], body: Block) -> Block {
    levels.iter().rfold(body, |body, level| level.run(0.into(), level.count.clone(), body))
}
