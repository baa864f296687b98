//! Nonmonotonic dynamic schedules without a contended counter.
//!
//! Each thread starts with an equal range of chunks and claims from its front. One that runs dry takes the back half
//! of another's. The ranges live in zeroed memory that the team shares, a cache line for each thread.

use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

/// The words of shared memory for each thread.
const STRIDE: usize = 16;
/// A claim takes several chunks only while it leaves this many times as many, so the end of a range stays fine-grained.
const BATCH_SHARE: u64 = 4096;
/// The most iterations that a claim of several chunks takes, which bounds what one slow claim can hold up.
const BATCH_ITERATIONS: u64 = 16;

/// One thread's view of a loop. Lowered code fills the first five words, and `ompk_steal_start` the rest.
#[repr(C)]
pub struct Loop {
    ranges: *const AtomicU64,
    thread: u64,
    threads: u64,
    iterations: u64,
    chunk: u64,
    chunks: u64,
    batch: u64,
}

/// The chunks `next..end`.
#[derive(Clone, Copy)]
struct Range {
    next: u64,
    end: u64,
}

impl Range {
    /// Never zero, which stands for a thread's untouched first range.
    fn pack(self) -> u64 {
        (self.end + 1) << 32 | self.next
    }
}

impl Loop {
    fn word(&self, thread: u64) -> &AtomicU64 {
        unsafe { &*self.ranges.add(thread as usize * STRIDE) }
    }

    fn unpack(&self, thread: u64, word: u64) -> Range {
        match word {
            0 => Range { next: self.chunks * thread / self.threads, end: self.chunks * (thread + 1) / self.threads },
            _ => Range { next: word & u64::from(u32::MAX), end: (word >> 32) - 1 },
        }
    }

    /// Cuts a thread's range, unless it is empty. `cut` returns what stays and what is taken.
    #[inline(always)]
    fn take(&self, thread: u64, cut: impl Fn(Range) -> (Range, Range)) -> Option<Range> {
        let mut word = self.word(thread).load(Relaxed);
        loop {
            let (left, taken) = cut(Some(self.unpack(thread, word)).filter(|range| range.next < range.end)?);
            match self.word(thread).compare_exchange_weak(word, left.pack(), Relaxed, Relaxed) {
                Ok(_) => return Some(taken),
                Err(changed) => word = changed,
            }
        }
    }

    fn claim(&self) -> Option<Range> {
        self.take(self.thread, |Range { next, end }| {
            let middle = next + ((end - next) / BATCH_SHARE).min(self.batch).max(1);
            (Range { next: middle, end }, Range { next, end: middle })
        })
    }

    #[cold]
    fn steal(&self) -> Option<Range> {
        let Range { next, end } = (1..self.threads).find_map(|distance| {
            self.take((self.thread + distance) % self.threads, |Range { next, end }| {
                let middle = next + (end - next) / 2;
                (Range { next, end: middle }, Range { next: middle, end })
            })
        })?;
        self.word(self.thread).store(Range { next: next + 1, end }.pack(), Relaxed);
        Some(Range { next, end: next + 1 })
    }
}

/// Completes a thread's view of a loop.
#[unsafe(no_mangle)]
extern "C" fn ompk_steal_start(it: &mut Loop) {
    // A range counts chunks in 32 bits, so the chunks of a longer loop go out in groups.
    it.chunk *= it.iterations.div_ceil(it.chunk).div_ceil(u64::from(u32::MAX - 1)).max(1);
    it.chunks = it.iterations.div_ceil(it.chunk);
    it.batch = BATCH_ITERATIONS / it.chunk;
}

/// Claims the iterations `low..high`, if any are left.
#[unsafe(no_mangle)]
extern "C" fn ompk_steal_next(it: &Loop, low: &mut u64, high: &mut u64) -> bool {
    let Some(Range { next, end }) = it.claim().or_else(|| it.steal()) else { return false };
    (*low, *high) = (next * it.chunk, (end * it.chunk).min(it.iterations));
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The iterations that the threads in `running`, out of `threads`, claim between them.
    fn claimed(running: &[u64], threads: u64, iterations: u64, chunk: u64) -> Vec<u64> {
        let ranges: Vec<_> = (0..threads as usize * STRIDE).map(|_| AtomicU64::new(0)).collect();
        let run = |thread| {
            let mut it = Loop { ranges: ranges.as_ptr(), thread, threads, iterations, chunk, chunks: 0, batch: 0 };
            ompk_steal_start(&mut it);
            let (mut low, mut high) = (0, 0);
            std::iter::from_fn(|| ompk_steal_next(&it, &mut low, &mut high).then_some(low..high))
                .flatten()
                .collect::<Vec<_>>()
        };
        let mut all: Vec<_> = std::thread::scope(|scope| {
            let workers: Vec<_> = running.iter().map(|&thread| scope.spawn(move || run(thread))).collect();
            workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
        });
        all.sort_unstable();
        all
    }

    #[test]
    fn every_iteration_is_claimed_once() {
        for (iterations, chunk) in [(0, 1), (1, 1), (2, 7), (1000, 3), (200_000, 1)] {
            assert_eq!(claimed(&[0, 1, 2], 3, iterations, chunk), Vec::from_iter(0..iterations));
        }
    }

    #[test]
    fn one_thread_takes_over_the_work_of_those_that_are_late() {
        assert_eq!(claimed(&[1], 4, 100, 1), Vec::from_iter(0..100));
    }
}
