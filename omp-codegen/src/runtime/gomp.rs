//! GCC's libgomp, as far back as version 12.

use omp_ir::{DependenceType, ScheduleKind};
use omp_lower::code::Scalar::{Address, Long};
use omp_lower::code::{Block, Code, Expr, LocalId, Signature, Stmt};
use omp_lower::runtime::*;
use omp_lower::{Named, block, signatures};

use super::{flag, proc_bind, word};

signatures! {
    fn GOMP_parallel(Address, Address, Int, Int);
    fn GOMP_teams_reg(Address, Address, Int, Int, Int);
    fn GOMP_barrier();
    fn GOMP_barrier_cancel() -> Bool;
    fn GOMP_cancel(Int, Bool) -> Bool;
    fn GOMP_single_start() -> Bool;
    fn GOMP_single_copy_start() -> Address;
    fn GOMP_single_copy_end(Address);
    fn GOMP_critical_start();
    fn GOMP_critical_end();
    fn GOMP_critical_name_start(Address);
    fn GOMP_critical_name_end(Address);
    fn GOMP_atomic_start();
    fn GOMP_atomic_end();
    fn GOMP_ordered_start();
    fn GOMP_ordered_end();
    fn GOMP_doacross_post(Address);
    fn GOMP_doacross_wait(Long, Long);
    fn GOMP_loop_start(Long, Long, Long, Long, Long, Address, Address, Address, Address) -> Bool;
    fn GOMP_loop_ordered_start(Long, Long, Long, Long, Long, Address, Address, Address, Address) -> Bool;
    fn GOMP_loop_doacross_start(Int, Address, Long, Long, Address, Address, Address, Address) -> Bool;
    fn GOMP_loop_dynamic_next(Address, Address) -> Bool;
    fn GOMP_loop_runtime_next(Address, Address) -> Bool;
    fn GOMP_loop_ordered_runtime_next(Address, Address) -> Bool;
    fn GOMP_loop_end_nowait();
    fn GOMP_task(Address, Address, Address, Long, Long, Bool, Int, Address, Int, Address);
    fn GOMP_taskwait();
    fn GOMP_taskwait_depend(Address);
    fn GOMP_taskyield();
    fn GOMP_taskgroup_start();
    fn GOMP_taskgroup_end();
    fn ompk_steal_start(Address);
    fn ompk_steal_next(Address, Address, Address) -> Bool;
}

const TASK_FINAL: i64 = 1 << 1;
const TASK_DEPEND: i64 = 1 << 3;
const TASK_PRIORITY: i64 = 1 << 4;
const TASK_DETACH: i64 = 1 << 13;

/// The words before the addresses of a dependence list: zero, the total, and the sizes of three groups.
const LIST_HEADER: i64 = 5;

/// The team's memory for each thread's range of chunks, which keeps them on separate cache lines.
const RANGE_BYTES: i64 = 128;

/// GCC's runtime, libgomp.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gomp;

impl Named for Gomp {
    fn name(&self) -> &str {
        "gomp"
    }
}

impl Runtime for Gomp {
    /// Version 12 ignores `omp_all_memory` and aborts on `inoutset`.
    fn supports(&self, feature: Feature) -> bool {
        matches!(feature, Feature::DetachedPredecessors | Feature::TaskQueue)
    }

    fn query(&self, query: Query) -> Expr {
        query.routine()
    }

    fn fork(&self, _: &mut Code, Fork { region, threads, binding }: Fork) -> Block {
        block![GOMP_parallel.run([Expr::Entry(region), Expr::Data, threads, binding.map_or(0, proc_bind).into()])]
    }

    fn league(&self, _: &mut Code, League { region, most, thread_limit, .. }: League) -> Block {
        block![GOMP_teams_reg.run([Expr::Entry(region), Expr::Data, most, thread_limit, 0.into()])]
    }

    fn barrier(&self, cancelled: Option<Block>) -> Block {
        match cancelled {
            None => block![GOMP_barrier.run([])],
            Some(cancelled) => block![Stmt::If(GOMP_barrier_cancel.call([]), cancelled, Block::new())],
        }
    }

    fn dispatch(&self, code: &mut Code, it: &Dispatch) -> Chunks {
        if it.stealing {
            return stealing(code, it);
        }
        let (schedule, default_chunk) = match it.kind {
            ScheduleKind::Runtime => (0, 0),
            ScheduleKind::Static | ScheduleKind::Auto => (1, 0),
            ScheduleKind::Dynamic => (2, 1),
            ScheduleKind::Guided => (3, 1),
        };
        let chunk = it.chunk.clone().map_or(default_chunk.into(), |chunk| chunk.max(1));
        let ends = [it.low, it.high].map(|end| Expr::from(end).address());
        let mut first = Block::new();
        let (start, space): (&'static Signature, _) = match &it.doacross {
            Some(inner) => {
                let counts = code.table(&mut first, "counts", Long, [it.count.clone(), inner.clone()]);
                (&GOMP_loop_doacross_start, vec![2.into(), counts])
            }
            None if it.ordered => (&GOMP_loop_ordered_start, vec![0.into(), it.count.clone(), 1.into()]),
            None => (&GOMP_loop_start, vec![0.into(), it.count.clone(), 1.into()]),
        };
        let arguments = [&space[..], &[schedule.into(), chunk], &ends, &[Expr::Null, Expr::Null]].concat();
        first.push(Expr::from(it.more).set(start.call(arguments)));
        // The `runtime` entries look the schedule up in the work share, so they serve every kind.
        let next = match it.kind {
            _ if it.ordered => &GOMP_loop_ordered_runtime_next,
            ScheduleKind::Dynamic => &GOMP_loop_dynamic_next,
            _ => &GOMP_loop_runtime_next,
        };
        let next = block![Expr::from(it.more).set(next.call(ends))];
        Chunks { first, after_iteration: Block::new(), next, finish: block![GOMP_loop_end_nowait.run([])] }
    }

    fn single(&self, body: Block) -> Block {
        block![Stmt::If(GOMP_single_start.call([]), body, Block::new())]
    }

    fn broadcast(&self, code: &mut Code, word: LocalId) -> Broadcast {
        let mut choose = block![Expr::from(word).set(GOMP_single_copy_start.call([]))];
        let chosen =
            code.value(&mut choose, "chosen", omp_lower::code::Scalar::Bool, Expr::from(word).equals(Expr::Null));
        Broadcast { choose, chosen, send: block![GOMP_single_copy_end.run([word.into()])], receive: Block::new() }
    }

    fn exclusive(&self, lock: Lock, body: Block) -> Block {
        let [start, end] = match lock {
            Lock::Critical(None) => [GOMP_critical_start.run([]), GOMP_critical_end.run([])],
            Lock::Atomic => [GOMP_atomic_start.run([]), GOMP_atomic_end.run([])],
            _ => [&GOMP_critical_name_start, &GOMP_critical_name_end].map(|it| it.run([lock.storage()])),
        };
        block![start, body, end]
    }

    fn ordered(&self, body: Block) -> Block {
        block![GOMP_ordered_start.run([]), body, GOMP_ordered_end.run([])]
    }

    fn post(&self, code: &mut Code, iteration: [Expr; 2]) -> Block {
        let mut block = Block::new();
        let iteration = code.table(&mut block, "iteration", Long, iteration);
        block![block, GOMP_doacross_post.run([iteration])]
    }

    fn wait(&self, _: &mut Code, iteration: [Expr; 2]) -> Block {
        block![GOMP_doacross_wait.run(iteration)]
    }

    fn task(&self, _: &mut Code, task: Task) -> Block {
        let given = [
            (task.dependences.is_some(), TASK_DEPEND),
            (task.priority.is_some(), TASK_PRIORITY),
            (task.event.is_some(), TASK_DETACH),
        ];
        let flags = flag(&task.is_final, TASK_FINAL) + given.iter().filter(|it| it.0).map(|it| it.1).sum::<i64>();
        block![GOMP_task.run([
            Expr::Entry(task.region),
            Expr::Data,
            Expr::Null,
            Expr::DataSize,
            Expr::DataAlignment,
            task.deferrable,
            flags,
            task.dependences.map_or(Expr::Null, |it| it.list),
            task.priority.unwrap_or(0.into()),
            task.event.unwrap_or(Expr::Null),
        ])]
    }

    fn taskwait(&self, dependences: Option<Dependences>) -> Block {
        block![dependences.map_or_else(|| GOMP_taskwait.run([]), |it| GOMP_taskwait_depend.run([it.list]))]
    }

    fn taskyield(&self) -> Block {
        block![GOMP_taskyield.run([])]
    }

    fn taskgroup(&self, body: Block) -> Block {
        block![GOMP_taskgroup_start.run([]), body, GOMP_taskgroup_end.run([])]
    }

    fn dependence_format(&self) -> Option<&dyn DependenceFormat> {
        Some(self)
    }

    fn cancel(&self, construct: Cancellable, activate: Expr, cancelled: Block) -> Block {
        let which = match construct {
            Cancellable::Parallel => 1,
            Cancellable::Loop => 2,
            Cancellable::Sections => 4,
            Cancellable::Taskgroup => 8,
        };
        block![Stmt::If(GOMP_cancel.call([which.into(), activate]), cancelled, Block::new())]
    }
}

/// libgomp serves every dynamic schedule from one counter, so `omp-runtime` hands out the chunks instead. libgomp
/// supplies the zeroed memory that the team shares until the loop ends, given its size.
fn stealing(code: &mut Code, it: &Dispatch) -> Chunks {
    let mut first = Block::new();
    let threads = code.value(&mut first, "threads", Long, Query::Threads.routine());
    let chunk = it.chunk.clone().map_or(1.into(), |chunk| chunk.max(1));
    let words =
        [&threads * RANGE_BYTES, Query::ThreadNumber.routine(), threads, it.count.clone(), chunk, 0.into(), 0.into()];
    let state = code.table(&mut first, "loop", Long, words);
    let empty_loop = [0, 1, 1, 1, 0].map(Expr::from);
    first.push(GOMP_loop_start.run([&empty_loop[..], &[Expr::Null, Expr::Null, Expr::Null, state.clone()]].concat()));
    first.push(ompk_steal_start.run([state.clone()]));
    let next = ompk_steal_next.call([state, Expr::from(it.low).address(), Expr::from(it.high).address()]);
    let next = block![Expr::from(it.more).set(next)];
    Chunks {
        first: block![first, next.clone()],
        next,
        finish: block![GOMP_loop_end_nowait.run([])],
        ..Chunks::default()
    }
}

/// An entry is an address, whose group gives its type. A depend object is an address and a type.
impl DependenceFormat for Gomp {
    fn words(&self, count: Expr) -> Expr {
        count + LIST_HEADER
    }

    fn start(&self, list: &Expr, [outputs, exclusive, inputs, objects]: &[Expr; 4]) -> Block {
        let header =
            [0.into(), outputs + exclusive + inputs + objects, outputs.clone(), exclusive.clone(), inputs.clone()];
        (0..).zip(header).map(|(index, value)| word(list, index, Long).set(value)).collect()
    }

    fn write(&self, list: &Expr, index: &Expr, dependence: Dependence) -> Block {
        block![word(list, index + LIST_HEADER, Address).set(address(dependence))]
    }

    fn create(&self, object: &Expr, dependence: Dependence) -> Block {
        let kind = if let Dependence::On(kind, _) = dependence { kind } else { DependenceType::Out };
        block![word(object, 0, Address).set(address(dependence)), self.update(object, kind)]
    }

    fn update(&self, object: &Expr, kind: DependenceType) -> Stmt {
        word(object, 1, Long).set(match kind {
            DependenceType::In => 1,
            DependenceType::Out => 2,
            DependenceType::Mutexinoutset => 4,
            _ => 3,
        })
    }

    fn destroy(&self, object: &Expr) -> Block {
        block![word(object, 1, Long).set(-1)]
    }
}

fn address(dependence: Dependence) -> Expr {
    match dependence {
        Dependence::On(_, address) | Dependence::Object(address) => address,
        Dependence::AllMemory => Expr::Null,
    }
}
