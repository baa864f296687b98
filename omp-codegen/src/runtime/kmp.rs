//! LLVM's libomp, through its own `__kmpc_*` interface.

use omp_ir::{DependenceType, ScheduleKind};
use omp_lower::code::Scalar::{Address, Bool, Int, Long};
use omp_lower::code::{Block, Code, Expr, Function, LocalId, RegionId, Signature, Stmt};
use omp_lower::runtime::*;
use omp_lower::{Named, block, signatures};

use super::{flag, proc_bind, word};

signatures! {
    fn __kmpc_global_thread_num(Address) -> Int;
    fn __kmpc_push_num_threads(Address, Int, Int);
    fn __kmpc_push_proc_bind(Address, Int, Int);
    fn __kmpc_push_num_teams_51(Address, Int, Int, Int, Int);
    fn __kmpc_fork_call(Address, Int, Address, Address);
    fn __kmpc_fork_teams(Address, Int, Address, Address);
    fn __kmpc_barrier(Address, Int);
    fn __kmpc_cancel_barrier(Address, Int) -> Int;
    fn __kmpc_cancel(Address, Int, Int) -> Int;
    fn __kmpc_cancellationpoint(Address, Int, Int) -> Int;
    fn kmp_get_cancellation_status(Int) -> Int;
    fn __kmpc_single(Address, Int) -> Int;
    fn __kmpc_end_single(Address, Int);
    fn __kmpc_copyprivate(Address, Int, Unsigned, Address, Address, Int);
    fn __kmpc_critical(Address, Int, Address);
    fn __kmpc_end_critical(Address, Int, Address);
    fn __kmpc_ordered(Address, Int);
    fn __kmpc_end_ordered(Address, Int);
    fn __kmpc_doacross_init(Address, Int, Int, Address);
    fn __kmpc_doacross_post(Address, Int, Address);
    fn __kmpc_doacross_wait(Address, Int, Address);
    fn __kmpc_doacross_fini(Address, Int);
    fn __kmpc_dispatch_init_8(Address, Int, Int, Long, Long, Long, Long);
    fn __kmpc_dispatch_next_8(Address, Int, Address, Address, Address, Address) -> Int;
    fn __kmpc_dispatch_fini_8(Address, Int);
    fn __kmpc_omp_task_alloc(Address, Int, Int, Unsigned, Unsigned, Address) -> Address;
    fn __kmpc_omp_task(Address, Int, Address) -> Int;
    fn __kmpc_omp_task_with_deps(Address, Int, Address, Int, Address, Int, Address) -> Int;
    fn __kmpc_omp_task_begin_if0(Address, Int, Address);
    fn __kmpc_omp_task_complete_if0(Address, Int, Address);
    fn __kmpc_task_allow_completion_event(Address, Int, Address) -> Address;
    fn __kmpc_omp_taskwait(Address, Int) -> Int;
    fn __kmpc_omp_taskwait_deps_51(Address, Int, Int, Address, Int, Address, Int);
    fn __kmpc_omp_taskyield(Address, Int, Int) -> Int;
    fn __kmpc_taskgroup(Address, Int);
    fn __kmpc_end_taskgroup(Address, Int);
}

const SCHEDULE_ORDERED: i64 = 32;
const SCHEDULE_MONOTONIC: i64 = 1 << 29;
const SCHEDULE_NONMONOTONIC: i64 = 1 << 30;

const CANCEL_PARALLEL: i64 = 1;
/// The most iterations of a cancelled loop whose chunks are still fetched, which bounds the delay.
const MOST_DRAINED: i64 = 1 << 24;

const TASK_TIED: i64 = 1;
const TASK_FINAL: i64 = 1 << 1;
const TASK_PRIORITY: i64 = 1 << 5;
const TASK_DETACHABLE: i64 = 1 << 6;
/// The size of `kmp_task_t`. Its first word points to the task's data, and its last holds the priority.
const TASK_BYTES: i64 = 40;
const PRIORITY_WORD: i64 = 4;

/// The words of `kmp_depend_info`: an address, a length and flags.
const ENTRY_WORDS: i64 = 3;

/// LLVM's runtime, libomp.
#[derive(Clone, Copy, Debug, Default)]
pub struct Kmp;

impl Named for Kmp {
    fn name(&self) -> &str {
        "kmp"
    }
}

/// An `ident_t` of zeros: no flags and no source text.
fn location() -> Expr {
    Expr::Global("ompk_kmp_location".into())
}

/// Calls an entry whose first two parameters are a source location and the thread's global number.
fn call<const N: usize>(entry: &'static Signature, rest: [Expr; N]) -> Expr {
    entry.call([location(), __kmpc_global_thread_num.call([Expr::Null])].into_iter().chain(rest).collect::<Vec<_>>())
}

fn run<const N: usize>(entry: &'static Signature, rest: [Expr; N]) -> Stmt {
    Stmt::Evaluate(call(entry, rest))
}

/// The function that a team's threads start in. It gets two thread numbers and then the data.
fn microtask(code: &mut Code, region: RegionId) -> Expr {
    let parameters = ["global_thread", "bound_thread", "data"].map(|name| code.local(name, Address));
    let body = block![Stmt::Enter(region, parameters[2].into())];
    Expr::Function(code.functions.alloc(Function {
        name: "microtask".into(),
        parameters: parameters.into(),
        result: None,
        body,
    }))
}

/// The function that a task starts in.
fn task_entry(code: &mut Code, region: RegionId) -> Expr {
    let (thread, task, result) = (code.local("thread", Int), code.local("task", Address), code.local("status", Int));
    let body = block![Stmt::Enter(region, Expr::from(task).at(Address)), Expr::from(result).set(0)];
    let function = Function { name: "task_entry".into(), parameters: vec![thread, task], result: Some(result), body };
    Expr::Function(code.functions.alloc(function))
}

impl Runtime for Kmp {
    fn supports(&self, feature: Feature) -> bool {
        matches!(feature, Feature::AllMemory | Feature::Inoutset | Feature::DetachedPredecessors | Feature::TaskQueue)
    }

    fn query(&self, query: Query) -> Expr {
        query.routine()
    }

    fn fork(&self, code: &mut Code, Fork { region, threads, binding }: Fork) -> Block {
        block![
            (threads != 0.into()).then(|| run(&__kmpc_push_num_threads, [threads])),
            binding.map(|policy| run(&__kmpc_push_proc_bind, [proc_bind(policy).into()])),
            __kmpc_fork_call.run([location(), 1.into(), microtask(code, region), Expr::Data]),
        ]
    }

    fn league(&self, code: &mut Code, League { region, least, most, thread_limit }: League) -> Block {
        block![
            run(&__kmpc_push_num_teams_51, [least, most, thread_limit]),
            __kmpc_fork_teams.run([location(), 1.into(), microtask(code, region), Expr::Data]),
        ]
    }

    fn barrier(&self, cancelled: Option<Block>) -> Block {
        match cancelled {
            None => block![run(&__kmpc_barrier, [])],
            // `__kmpc_cancel_barrier` reads the request after the threads have left it, so a quick one's next `cancel`
            // makes them disagree. Here all read it between two barriers.
            Some(cancelled) => {
                let is_cancelled = kmp_get_cancellation_status.call([CANCEL_PARALLEL.into()]).differs(0);
                let leave = block![run(&__kmpc_cancel_barrier, []), cancelled];
                block![self.barrier(None), Stmt::If(is_cancelled, leave, self.barrier(None))]
            }
        }
    }

    fn dispatch(&self, code: &mut Code, it: &Dispatch) -> Chunks {
        let kind = match it.kind {
            ScheduleKind::Static if it.chunk.is_some() => 33,
            ScheduleKind::Static | ScheduleKind::Auto => 34,
            ScheduleKind::Dynamic => 35,
            ScheduleKind::Guided => 36,
            ScheduleKind::Runtime => 37,
        };
        let order = if it.monotonic { SCHEDULE_MONOTONIC } else { SCHEDULE_NONMONOTONIC };
        let schedule = kind + order + if it.ordered { SCHEDULE_ORDERED } else { 0 };
        let mut first = Block::new();
        if let Some(inner) = &it.doacross {
            // Each dimension is a lower bound, an inclusive upper bound and a stride.
            let dimensions =
                [&it.count, inner].into_iter().flat_map(|count| [0.into(), count.clone().max(1) - 1, 1.into()]);
            let dimensions = code.table(&mut first, "dimensions", Long, dimensions.collect::<Vec<_>>());
            first.push(run(&__kmpc_doacross_init, [2.into(), dimensions]));
        }
        let chunk = it.chunk.clone().map_or(1.into(), |chunk| chunk.max(1));
        first.push(run(&__kmpc_dispatch_init_8, [schedule.into(), 0.into(), &it.count - 1, 1.into(), chunk]));
        let (is_last, stride) = (code.declare(&mut first, "is_last", Int), code.declare(&mut first, "stride", Long));
        let outputs = [is_last, it.low, it.high, stride].map(|local| Expr::from(local).address());
        let next = block![
            Expr::from(it.more).set(call(&__kmpc_dispatch_next_8, outputs).differs(0)),
            Expr::from(it.high).advance(1),
        ];
        // libomp has a few buffers for loops, and reuses one only once every thread has seen that loop run out.
        let drain = it
            .cancellable
            .then(|| it.count.clone().below(MOST_DRAINED).then(block![Stmt::While(it.more.into(), next.clone())]));
        Chunks {
            first: block![first, next.clone()],
            after_iteration: block![it.ordered.then(|| run(&__kmpc_dispatch_fini_8, []))],
            next,
            finish: block![drain, it.doacross.is_some().then(|| run(&__kmpc_doacross_fini, []))],
        }
    }

    fn single(&self, body: Block) -> Block {
        block![Stmt::If(call(&__kmpc_single, []).differs(0), block![body, run(&__kmpc_end_single, [])], Block::new())]
    }

    fn broadcast(&self, code: &mut Code, word: LocalId) -> Broadcast {
        let [to, from] = ["to", "from"].map(|name| code.local(name, Address));
        let body = block![Expr::from(to).at(Address).set(Expr::from(from).at(Address))];
        let copy =
            code.functions.alloc(Function { name: "copy_word".into(), parameters: vec![to, from], result: None, body });
        let exchange = |is_sender: i64| {
            run(&__kmpc_copyprivate, [8.into(), Expr::from(word).address(), Expr::Function(copy), is_sender.into()])
        };
        let mut choose = Block::new();
        let chosen = code.value(&mut choose, "chosen", Bool, call(&__kmpc_single, []).differs(0));
        Broadcast {
            choose,
            chosen,
            send: block![run(&__kmpc_end_single, []), exchange(1)],
            receive: block![exchange(0)],
        }
    }

    fn exclusive(&self, lock: Lock, body: Block) -> Block {
        block![run(&__kmpc_critical, [lock.storage()]), body, run(&__kmpc_end_critical, [lock.storage()])]
    }

    fn ordered(&self, body: Block) -> Block {
        block![run(&__kmpc_ordered, []), body, run(&__kmpc_end_ordered, [])]
    }

    fn post(&self, code: &mut Code, iteration: [Expr; 2]) -> Block {
        with_iteration(code, &__kmpc_doacross_post, iteration)
    }

    fn wait(&self, code: &mut Code, iteration: [Expr; 2]) -> Block {
        with_iteration(code, &__kmpc_doacross_wait, iteration)
    }

    fn task(&self, code: &mut Code, it: Task) -> Block {
        let given = [(true, TASK_TIED), (it.priority.is_some(), TASK_PRIORITY), (it.event.is_some(), TASK_DETACHABLE)];
        let flags = flag(&it.is_final, TASK_FINAL) + given.iter().filter(|it| it.0).map(|it| it.1).sum::<i64>();
        let mut block = Block::new();
        // The runtime aligns its block of shared variables to a word only, so the data follows the task instead.
        let [size, alignment] = [Expr::DataSize, Expr::DataAlignment].map(|it| it.to(Long));
        let bytes = size + &alignment + TASK_BYTES;
        let task = call(&__kmpc_omp_task_alloc, [flags, bytes, 0.into(), task_entry(code, it.region)]);
        let task = code.value(&mut block, "task", Address, task);
        let data = (task.clone().to(Long) + (TASK_BYTES - 1) + &alignment) / &alignment * alignment;
        let data = code.value(&mut block, "data", Address, data.to(Address));
        block.push(word(&task, 0, Address).set(&data));
        block.push(libc::memcpy.run([data.clone(), Expr::Data, Expr::DataSize]));
        block.extend(it.priority.map(|priority| word(&task, PRIORITY_WORD, Int).set(priority)));
        if let Some(event) = it.event {
            block.push(data.clone().at(Address).set(call(&__kmpc_task_allow_completion_event, [task.clone()])));
            block.push(event.at(Address).set(data.clone().at(Address)));
        }
        let deferred = match &it.dependences {
            None => run(&__kmpc_omp_task, [task.clone()]),
            Some(Dependences { list, count }) => {
                run(&__kmpc_omp_task_with_deps, [task.clone(), count.clone(), list.clone(), 0.into(), Expr::Null])
            }
        };
        let at_once = block![
            it.dependences.map(|dependences| self.taskwait(Some(dependences))),
            run(&__kmpc_omp_task_begin_if0, [task.clone()]),
            Stmt::Enter(it.region, data),
            run(&__kmpc_omp_task_complete_if0, [task]),
        ];
        block![block, it.deferrable.then_else(block![deferred], at_once)]
    }

    fn taskwait(&self, dependences: Option<Dependences>) -> Block {
        block![match dependences {
            None => run(&__kmpc_omp_taskwait, []),
            Some(it) => run(&__kmpc_omp_taskwait_deps_51, [it.count, it.list, 0.into(), Expr::Null, 0.into()]),
        }]
    }

    fn taskyield(&self) -> Block {
        block![run(&__kmpc_omp_taskyield, [0.into()])]
    }

    fn taskgroup(&self, body: Block) -> Block {
        block![run(&__kmpc_taskgroup, []), body, run(&__kmpc_end_taskgroup, [])]
    }

    fn dependence_format(&self) -> Option<&dyn DependenceFormat> {
        Some(self)
    }

    fn cancel(&self, construct: Cancellable, activate: Expr, cancelled: Block) -> Block {
        let kind = match construct {
            Cancellable::Parallel => CANCEL_PARALLEL,
            Cancellable::Loop => 2,
            Cancellable::Sections => 3,
            Cancellable::Taskgroup => 4,
        };
        // Threads that wait at a barrier learn of the cancellation only once all have arrived.
        let meet =
            (construct == Cancellable::Parallel).then(|| block![self.barrier(None), run(&__kmpc_cancel_barrier, [])]);
        let cancelled = block![meet, cancelled];
        let [cancel, check] = [&__kmpc_cancel, &__kmpc_cancellationpoint]
            .map(|entry| block![Stmt::If(call(entry, [kind.into()]).differs(0), cancelled.clone(), Block::new())]);
        activate.then_else(cancel, check)
    }
}

fn with_iteration(code: &mut Code, entry: &'static Signature, iteration: [Expr; 2]) -> Block {
    let mut block = Block::new();
    let iteration = code.table(&mut block, "iteration", Long, iteration);
    block![block, run(entry, [iteration])]
}

/// A depend object points to its entry, after one whose first word counts the entries, as Clang lays it out.
impl DependenceFormat for Kmp {
    fn words(&self, count: Expr) -> Expr {
        count * ENTRY_WORDS
    }

    fn start(&self, _: &Expr, _: &[Expr; 4]) -> Block {
        Block::new()
    }

    fn write(&self, list: &Expr, index: &Expr, dependence: Dependence) -> Block {
        let entry = list.clone().offset(index * (ENTRY_WORDS * 8));
        let (address, flags) = match dependence {
            Dependence::On(kind, address) => (address, dependence_flags(kind).into()),
            Dependence::AllMemory => (Expr::Null, 0x80.into()),
            Dependence::Object(object) => {
                let held = object.at(Address);
                (word(&held, 0, Address), word(&held, 2, Long))
            }
        };
        block![word(&entry, 0, Address).set(address), word(&entry, 1, Long).set(0), word(&entry, 2, Long).set(flags)]
    }

    fn create(&self, object: &Expr, dependence: Dependence) -> Block {
        let held = object.clone().at(Address);
        let entries = libc::calloc.call([2.into(), (ENTRY_WORDS * 8).into()]);
        let count = word(&held, -ENTRY_WORDS, Long).set(1);
        block![held.clone().set(entries.offset(ENTRY_WORDS * 8)), count, self.write(&held, &0.into(), dependence)]
    }

    fn update(&self, object: &Expr, kind: DependenceType) -> Stmt {
        word(&object.clone().at(Address), 2, Long).set(dependence_flags(kind))
    }

    fn destroy(&self, object: &Expr) -> Block {
        block![libc::free.run([object.clone().at(Address).offset(-ENTRY_WORDS * 8)])]
    }
}

fn dependence_flags(kind: DependenceType) -> i64 {
    match kind {
        DependenceType::In => 1,
        DependenceType::Mutexinoutset => 4,
        DependenceType::Inoutset => 8,
        _ => 3,
    }
}
