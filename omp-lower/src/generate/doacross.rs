//! Dependences between the iterations of a loop: `ordered(n)` with `doacross`.

use omp_ast::{BinaryOp, ConstructId, ExprId};
use omp_ir::{ClauseKind, DoacrossType, Keyword};

use super::Generator;
use super::chunks;
use super::nest::Level;
use crate::block;
use crate::code::{Block, Expr, Scalar};

/// The loops of a doacross construct: the collapsed ones, then the rest.
pub(super) type Space<'a> = [Vec<Level<'a>>; 2];

impl<'a> Generator<'a> {
    /// Notes the loops of `construct` if it is a doacross loop, and counts the iterations of the uncollapsed ones.
    pub(super) fn enter_doacross(&mut self, construct: ConstructId, space: &chunks::Space<'a>) -> Option<Expr> {
        let tree = self.tree;
        let depth = match tree[construct].clause(ClauseKind::Ordered)?.expression() {
            Some(&depth) => usize::try_from(tree.constant(depth)?).ok()?,
            // Without an argument, the collapsed loops are the doacross loops if a `doacross` clause belongs to them.
            None => {
                let owner =
                    |it| tree.ancestors(it).find(|&outer| outer != it && tree[outer].kind == tree[construct].kind);
                let mut inner = tree.constructs_in(tree[construct].body?);
                inner
                    .any(|it| tree[it].has(ClauseKind::Doacross) && owner(it) == Some(construct))
                    .then_some(space.depth)?
            }
        };
        let rest = space.nest.levels.get(space.depth..depth).unwrap_or_default();
        self.doacross.insert(construct, [space.collapsed().to_vec(), rest.to_vec()]);
        Some(size(rest))
    }

    pub(super) fn doacross(&mut self, construct: ConstructId) -> Block {
        let Some(space) = self.tree.ancestors(construct).find_map(|outer| self.doacross.get(&outer)).cloned() else {
            return self.refuse(self.tree[construct].directive, "`doacross` needs a loop with `ordered(n)` around it");
        };
        let current = || space.each_ref().map(|levels| number(levels, |level| level.distance(level.variable.clone())));
        let mut block = Block::new();
        for clause in self.tree[construct].clauses_of(ClauseKind::Doacross) {
            block.extend(if clause.has(DoacrossType::Source) {
                self.runtime.post(&mut self.code, current())
            } else if clause.has(Keyword::OmpCurIteration) {
                self.wait_for_previous(current(), chunks::divisor(&size(&space[1])))
            } else {
                self.wait_for_sink(&space, clause.list())
            });
        }
        block
    }

    fn wait_for_previous(&mut self, [outer, inner]: [Expr; 2], row: Expr) -> Block {
        let mut block = Block::new();
        let previous = self.code.value(&mut block, "previous", Scalar::Long, outer * &row + inner - 1);
        let wait = self.runtime.wait(&mut self.code, [&previous / &row, &previous % &row]);
        block![block, Expr::from(-1).below(previous).then(wait)]
    }

    /// Waits for the iteration in which the variables have the values of `sink`, if there is one.
    fn wait_for_sink(&mut self, space: &Space<'a>, sink: &[ExprId]) -> Block {
        let mut block = Block::new();
        let mut exists = Expr::Bool(true);
        let mut values = sink.iter();
        let iteration = space.each_ref().map(|levels| {
            number(levels, |level| {
                let value = values.next().map_or(level.variable.clone(), |&value| Expr::Source(value));
                let distance = self.code.value(&mut block, "distance", Scalar::Long, level.distance(value));
                let index = &distance / &level.step;
                let on_grid = if level.step == 1.into() { true.into() } else { (&distance % &level.step).equals(0) };
                let inside = index.clone().binary(BinaryOp::GreaterEqual, 0).and(index.below(&level.count));
                exists = exists.clone().and(on_grid).and(inside);
                distance
            })
        });
        block![block, exists.then(self.runtime.wait(&mut self.code, iteration))]
    }
}

fn size(levels: &[Level<'_>]) -> Expr {
    levels.iter().fold(1.into(), |product: Expr, level| product * &level.count)
}

/// The number of the iteration of `levels` in which each variable lies at the given distance from its first value.
fn number<'a>(levels: &[Level<'a>], mut distance: impl FnMut(&Level<'a>) -> Expr) -> Expr {
    let digit = |number: Option<Expr>, level| {
        let index = distance(level) / &level.step;
        Some(number.map_or(index.clone(), |number| number * &level.count + index))
    };
    levels.iter().fold(None, digit).unwrap_or(0.into())
}
