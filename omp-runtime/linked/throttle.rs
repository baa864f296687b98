//! Decides when a task is worth queueing, so that the rest can run as plain calls.
//!
//! Lowered code counts the tasks that are queued and not yet started. When there are enough, a task that has children
//! runs undeferred and puts its thread in *inline mode*, where its descendants are plain code and `taskwait` has nothing
//! to wait for. As soon as the queue runs low, the next descendant goes back through the runtime, undeferred, so that it
//! has a task of its own to queue children under. An inlined task therefore never has a deferred child.
//!
//! Each copy of this code in a process has its own count, which only makes it queue more.

use core::ffi::c_int;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicUsize};

use crate::native::{omp_get_active_level, omp_get_cancellation, omp_get_num_threads};

/// Queued tasks a thread, below which no task with children is inlined. Inline mode starts at twice as many.
const LOW_WATER: usize = 1;
/// Queued tasks a thread, below which a task without children is not inlined outside inline mode.
const LEAF_WATER: usize = 32;
/// The stack that tasks may take by running at once, beyond which they are queued whatever the count.
const STACK_BYTES: usize = 256 << 10;
const SEATS: usize = 256;

/// How a task runs. Lowered code defers those below `AT_ONCE`.
const UNCOUNTED: c_int = 0;
const COUNTED: c_int = 1;
const AT_ONCE: c_int = 2;
const INLINING: c_int = 3;

/// What `ompk_task_end` restores.
const NO_SEAT: c_int = 0;
const FIRST: c_int = 1;
const WAS_QUEUEING: c_int = 2;
const WAS_INLINING: c_int = 3;

#[repr(align(128))]
struct Queue {
    tasks: AtomicUsize,
    /// The size of the team that queued last, and at least two.
    threads: AtomicUsize,
}

/// A thread's mode. Stable Rust has no thread-local storage without `std`, so threads take seats by their identity.
/// One that finds its seat taken does not inline.
#[repr(align(128))]
struct Seat {
    owner: AtomicUsize,
    inlining: AtomicBool,
    /// The lowest stack address at which tasks still run at once.
    floor: AtomicUsize,
}

static QUEUE: Queue = Queue { tasks: AtomicUsize::new(0), threads: AtomicUsize::new(2) };
static SEATING: [Seat; SEATS] =
    [const { Seat { owner: AtomicUsize::new(0), inlining: AtomicBool::new(false), floor: AtomicUsize::new(0) } };
        SEATS];

unsafe extern "C" {
    safe fn pthread_self() -> usize;
}

fn seat_of(thread: usize) -> &'static Seat {
    &SEATING[thread.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (usize::BITS - SEATS.ilog2())]
}

fn own_seat() -> Option<&'static Seat> {
    let thread = pthread_self();
    Some(seat_of(thread)).filter(|seat| seat.owner.load(Relaxed) == thread)
}

#[inline(always)]
fn stack_address() -> usize {
    let marker = core::mem::MaybeUninit::<u8>::uninit();
    marker.as_ptr() as usize
}

fn has_queued(each: usize) -> bool {
    QUEUE.tasks.load(Relaxed) >= each * QUEUE.threads.load(Relaxed)
}

/// Whether the calling thread is in inline mode.
#[unsafe(no_mangle)]
extern "C" fn ompk_task_inlining() -> bool {
    own_seat().is_some_and(|seat| seat.inlining.load(Relaxed))
}

/// Whether a task may run as plain code. A leaf creates no tasks and waits for none.
#[unsafe(no_mangle)]
extern "C" fn ompk_task_inline(is_leaf: bool) -> bool {
    match own_seat().filter(|seat| seat.inlining.load(Relaxed)) {
        Some(seat) => has_queued(LOW_WATER) && stack_address() > seat.floor.load(Relaxed),
        None => is_leaf && has_queued(LEAF_WATER),
    }
}

/// How a task that does not run as plain code is to run.
#[unsafe(no_mangle)]
extern "C" fn ompk_task_place(is_leaf: bool, deferrable: bool) -> c_int {
    let seat = own_seat();
    if seat.is_some_and(|seat| seat.inlining.load(Relaxed)) {
        return AT_ONCE;
    }
    // A cancelled task would never leave the count, and nested teams have queues of their own.
    if omp_get_cancellation() != 0 || omp_get_active_level() > 1 {
        return if deferrable { UNCOUNTED } else { AT_ONCE };
    }
    let threads = (omp_get_num_threads() as usize).max(2);
    if QUEUE.threads.load(Relaxed) != threads {
        QUEUE.threads.store(threads, Relaxed);
    }
    let has_stack = seat.is_none_or(|seat| stack_address() > seat.floor.load(Relaxed));
    if !deferrable || (!is_leaf && has_stack && has_queued(2 * LOW_WATER)) {
        return INLINING;
    }
    QUEUE.tasks.fetch_add(1, Relaxed);
    COUNTED
}

/// Starts a task that `ompk_task_place` placed, and returns what `ompk_task_end` needs.
#[unsafe(no_mangle)]
extern "C" fn ompk_task_begin(placement: c_int) -> c_int {
    if placement == COUNTED {
        QUEUE.tasks.fetch_sub(1, Relaxed);
    }
    if let Some(seat) = own_seat() {
        let was_inlining = seat.inlining.load(Relaxed);
        seat.inlining.store(placement == INLINING, Relaxed);
        return if was_inlining { WAS_INLINING } else { WAS_QUEUEING };
    }
    let (thread, seat) = (pthread_self(), seat_of(pthread_self()));
    if placement != INLINING || seat.owner.compare_exchange(0, thread, Acquire, Relaxed).is_err() {
        return NO_SEAT;
    }
    seat.inlining.store(true, Relaxed);
    seat.floor.store(stack_address().saturating_sub(STACK_BYTES), Relaxed);
    FIRST
}

/// Gives the thread back the mode that it had before the task.
#[unsafe(no_mangle)]
extern "C" fn ompk_task_end(before: c_int) {
    match (before, seat_of(pthread_self())) {
        (NO_SEAT, _) => {}
        (FIRST, seat) => seat.owner.store(0, Release),
        (_, seat) => seat.inlining.store(before == WAS_INLINING, Relaxed),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tasks_are_inlined_only_while_the_queue_is_full() {
        let queued = [0; 4].map(|_| ompk_task_place(false, true));
        assert_eq!(queued, [COUNTED; 4]);
        assert!(!ompk_task_inline(false) && !ompk_task_inline(true));

        let root = ompk_task_begin(ompk_task_place(false, true));
        assert!(ompk_task_inlining() && ompk_task_inline(false));
        std::thread::spawn(|| (0..3).for_each(|_| ompk_task_end(ompk_task_begin(COUNTED)))).join().unwrap();
        assert!(!ompk_task_inline(false));

        let escaped = ompk_task_begin(ompk_task_place(false, true));
        assert!(!ompk_task_inlining());
        ompk_task_end(escaped);
        assert!(ompk_task_inlining());
        ompk_task_end(root);
        assert!(!ompk_task_inlining());
    }
}
