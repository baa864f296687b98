//! Blocks that a team meets together: `single` and `scope`, and memory that the team shares.

use omp_ast::{BinaryOp, ConstructId};
use omp_ir::ClauseKind;

use super::Generator;
use super::atomic::access;
use super::reduction::Combining;
use crate::block;
use crate::canonical::Leaf;
use crate::code::{AtomicOperation, Block, Expr, MemoryOrder, Scalar, Stmt};
use crate::runtime::{Query, libc};

/// Zeroed memory that the threads of a team share for the length of a construct.
pub(super) struct TeamMemory {
    pub(super) acquire: Block,
    pub(super) address: Expr,
    pub(super) release: Block,
}

impl<'a> Generator<'a> {
    pub(super) fn single(&mut self, leaf: &'a Leaf) -> Block {
        let environment = self.environment(&[leaf.construct], Combining::Alone);
        let body = environment.around(self.scoped(leaf));
        let Some(parcel) = self.parcel(leaf.construct, ClauseKind::Copyprivate) else {
            return self.runtime.single(body);
        };
        let mut block = Block::new();
        let word = self.code.variable(&mut block, "word", Scalar::Address, Expr::Null);
        let handle = self.code.local("copyprivate", Scalar::Address);
        let broadcast = self.runtime.broadcast(&mut self.code, word);
        // The values must stay as they are until every thread has its copy.
        let hand_over = block![Expr::from(word).set(handle), broadcast.send, self.runtime.barrier(None)];
        let send = block![Stmt::Block(body), Stmt::Export(parcel, handle, hand_over)];
        let receive = block![broadcast.receive, Stmt::Import(parcel, word.into()), self.runtime.barrier(None)];
        block![block, broadcast.choose, broadcast.chosen.then_else(send, receive)]
    }

    /// A `single` that stands in for the barrier before it. A barrier follows, so arrivals come in whole rounds.
    pub(super) fn last_arrival(&mut self, leaf: &'a Leaf) -> Block {
        let counter = *self.arrivals.get_or_insert_with(|| self.code.local("arrivals", Scalar::Long));
        let mut block = Block::new();
        let operand = self.code.variable(&mut block, "one", Scalar::Long, 1);
        let old = self.code.declare(&mut block, "earlier", Scalar::Long);
        let arrive = access(
            counter.into(),
            AtomicOperation::Fetch { operator: BinaryOp::Add, operand, old },
            MemoryOrder::AcquireRelease,
        );
        let is_last = ((Expr::from(old) + 1) % self.runtime.query(Query::Threads).to(Scalar::Long)).equals(0);
        let body = self.environment(&[leaf.construct], Combining::Alone).around(self.scoped(leaf));
        block![block, arrive, is_last.then(body)]
    }

    pub(super) fn scope(&mut self, leaf: &'a Leaf) -> Block {
        let mut environment = self.environment(&[leaf.construct], Combining::Team);
        if environment.reads_what_it_writes() {
            environment.start.extend(self.barrier(leaf.construct));
        }
        environment.around(self.scoped(leaf))
    }

    pub(super) fn team_memory(&mut self, construct: ConstructId, bytes: Expr) -> TeamMemory {
        let mut acquire = Block::new();
        let word = self.code.variable(&mut acquire, "team_memory", Scalar::Address, Expr::Null);
        let broadcast = self.runtime.broadcast(&mut self.code, word);
        let allocate = Expr::from(word).set(libc::calloc.call([bytes.max(1), 1.into()]));
        let share = broadcast.chosen.then_else(block![allocate, broadcast.send], broadcast.receive);
        let free = self.runtime.query(Query::ThreadNumber).equals(0).then(block![libc::free.run([word.into()])]);
        TeamMemory {
            acquire: block![acquire, broadcast.choose, share],
            address: word.into(),
            release: block![self.barrier(construct), free],
        }
    }
}
