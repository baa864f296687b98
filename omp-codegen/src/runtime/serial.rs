//! No threads and no OpenMP library: every team has one thread, and every task runs when it is created.
//!
//! Data sharing keeps its meaning. `omp-runtime` supplies OpenMP's routines, and is told of each region so that
//! levels, team numbers and control variables come out right.

use omp_lower::code::Scalar::{Address, Int, Long};
use omp_lower::code::{Block, Code, Expr, LocalId, RegionId, Stmt};
use omp_lower::runtime::*;
use omp_lower::{Named, block, signatures};

signatures! {
    fn ompk_serial_begin(Int);
    fn ompk_serial_team(Int, Int);
    fn ompk_serial_end();
}

const PARALLEL: i64 = 0;
/// A final task is one more.
const TASK: i64 = 1;
const TEAM: i64 = 3;

/// Runs everything on the calling thread, for debugging.
#[derive(Clone, Copy, Debug, Default)]
pub struct Serial;

impl Named for Serial {
    fn name(&self) -> &str {
        "serial"
    }
}

fn enter(kind: Expr, prepare: Option<Stmt>, region: RegionId) -> Block {
    block![ompk_serial_begin.run([kind]), prepare, Stmt::Enter(region, Expr::Data), ompk_serial_end.run([])]
}

impl Runtime for Serial {
    fn supports(&self, feature: Feature) -> bool {
        matches!(feature, Feature::AllMemory | Feature::Inoutset)
    }

    fn query(&self, query: Query) -> Expr {
        match query {
            Query::ThreadNumber => 0.into(),
            Query::Threads => 1.into(),
            Query::TeamNumber | Query::Teams => query.routine(),
        }
    }

    fn fork(&self, _: &mut Code, fork: Fork) -> Block {
        enter(PARALLEL.into(), None, fork.region)
    }

    fn league(&self, code: &mut Code, league: League) -> Block {
        let mut block = Block::new();
        let teams = code.value(&mut block, "teams", Long, league.most.max(1));
        let team = code.declare(&mut block, "team", Long);
        let each = enter(TEAM.into(), Some(ompk_serial_team.run([team.into(), teams.clone()])), league.region);
        block![block, Stmt::count(team, teams, each)]
    }

    fn barrier(&self, _: Option<Block>) -> Block {
        Block::new()
    }

    fn dispatch(&self, _: &mut Code, it: &Dispatch) -> Chunks {
        let more = Expr::from(it.more);
        let first = block![Expr::from(it.high).set(&it.count), more.clone().set(Expr::from(0).below(&it.count))];
        Chunks { first, next: block![more.set(false)], ..Chunks::default() }
    }

    fn single(&self, body: Block) -> Block {
        body
    }

    fn broadcast(&self, _: &mut Code, _: LocalId) -> Broadcast {
        Broadcast { choose: Block::new(), chosen: true.into(), send: Block::new(), receive: Block::new() }
    }

    fn exclusive(&self, _: Lock, body: Block) -> Block {
        body
    }

    fn ordered(&self, body: Block) -> Block {
        body
    }

    fn post(&self, _: &mut Code, _: [Expr; 2]) -> Block {
        Block::new()
    }

    fn wait(&self, _: &mut Code, _: [Expr; 2]) -> Block {
        Block::new()
    }

    fn task(&self, _: &mut Code, task: Task) -> Block {
        // Nothing can wait for an event, so all share one flag for `omp_fulfill_event` to set.
        let event = task.event.map(|event| {
            [event, Expr::Data].map(|handle| handle.at(Address).set(Expr::Global("ompk_serial_event".into()))).to_vec()
        });
        block![event, enter(task.is_final.to(Int) + TASK, None, task.region)]
    }

    fn taskwait(&self, _: Option<Dependences>) -> Block {
        Block::new()
    }

    fn taskyield(&self) -> Block {
        Block::new()
    }

    fn taskgroup(&self, body: Block) -> Block {
        body
    }

    fn dependence_format(&self) -> Option<&dyn DependenceFormat> {
        None
    }

    fn cancel(&self, _: Cancellable, activate: Expr, cancelled: Block) -> Block {
        activate.then(api::omp_get_cancellation.call([]).differs(0).then(cancelled))
    }
}
