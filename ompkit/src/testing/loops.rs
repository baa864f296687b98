//! Random loop constructs whose results do not depend on how iterations are shared out.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::steps::{Steps, steps};

/// Loop constructs that each print a line of results. [`Program::source`] writes them in either language.
#[derive(Clone, Debug)]
pub struct Program {
    pub(super) kernels: Vec<Kernel>,
    pub(super) steps: Vec<Steps>,
}

#[derive(Clone, Debug)]
pub(super) struct Kernel {
    pub(super) construct: Construct,
    pub(super) threads: u8,
    pub(super) loops: Vec<Loop>,
    pub(super) collapse: usize,
    pub(super) schedule: Option<&'static str>,
    pub(super) reduction: Reduction,
    pub(super) array_reduction: bool,
    pub(super) firstprivate: bool,
    pub(super) lastprivate: bool,
    pub(super) linear: bool,
    pub(super) ordered: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Construct {
    ParallelFor,
    ForInParallel,
    ParallelForSimd,
    Simd,
    Taskloop,
    DistributeParallelFor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reduction {
    Sum,
    Max,
    Min,
    Xor,
}

#[derive(Clone, Debug)]
pub(super) struct Loop {
    /// The C type of its variable.
    pub(super) ty: &'static str,
    pub(super) first: i32,
    /// The distance to its bound in the direction of the step; below zero it has no iterations.
    pub(super) span: i32,
    pub(super) step: i32,
    pub(super) strict: bool,
    /// Whether the outermost variable is added to its bound.
    pub(super) ragged: bool,
}

/// Programs of `kernels` loop constructs, with random nests, schedules and data-sharing clauses, and a third as many
/// sequences of loops and tasks for the optimisations to work on.
pub fn programs(kernels: usize) -> impl Strategy<Value = Program> {
    (vec(kernel(), kernels), vec(steps(), kernels / 3)).prop_map(|(kernels, steps)| Program { kernels, steps })
}

fn kernel() -> impl Strategy<Value = Kernel> {
    use Construct::*;
    let constructs = select(&[ParallelFor, ForInParallel, ParallelForSimd, Simd, Taskloop, DistributeParallelFor][..]);
    let schedules =
        &["static", "static, 1", "static, 5", "dynamic", "dynamic, 3", "guided", "guided, 2", "runtime", "auto"][..];
    let reductions = select(&[Reduction::Sum, Reduction::Max, Reduction::Min, Reduction::Xor][..]);
    let parts =
        (constructs, 2..6u8, vec(level(), 1..4), 1..4usize, proptest::option::of(select(schedules)), reductions);
    (parts, any::<[bool; 5]>()).prop_map(|((construct, threads, loops, collapse, schedule, reduction), flags)| {
        let [array_reduction, firstprivate, lastprivate, linear, ordered] = flags;
        let collapse = collapse.min(loops.len());
        let kernel = Kernel {
            construct,
            threads,
            loops,
            collapse,
            schedule,
            reduction,
            array_reduction,
            firstprivate,
            lastprivate,
            linear,
            ordered,
        };
        kernel.conforming()
    })
}

fn level() -> impl Strategy<Value = Loop> {
    let types = select(&["int", "long", "unsigned", "short", "unsigned long"][..]);
    (types, 20..30, -2..12, select(&[1, 1, 1, -1, 2, -2, 3][..]), any::<bool>(), proptest::bool::weighted(0.3))
        .prop_map(|(ty, first, span, step, strict, ragged)| Loop { ty, first, span, step, strict, ragged })
}

impl Kernel {
    pub(super) fn is_worksharing(&self) -> bool {
        !matches!(self.construct, Construct::Simd | Construct::Taskloop)
    }

    /// Drops what the specification forbids or leaves unspecified.
    fn conforming(mut self) -> Self {
        let is_plain = matches!(self.construct, Construct::ParallelFor | Construct::ForInParallel);
        let outer = self.loops[0].clone();
        for (depth, it) in self.loops.iter_mut().enumerate() {
            // gfortran 12 crashes on a collapsed `simd` nest with other steps.
            if matches!(self.construct, Construct::Simd | Construct::ParallelForSimd) && self.collapse > 1 {
                it.step = it.step.signum();
            }
            it.ragged &= depth > 0 && it.step == 1 && outer.step == 1 && is_plain;
            it.ty = if it.ragged { outer.ty } else { it.ty };
        }
        let collapsed = &self.loops[..self.collapse];
        let is_ragged = collapsed.iter().any(|it| it.ragged);
        self.lastprivate &= self.loops.iter().all(|it| it.span > 0 && !it.ragged);
        self.schedule = self.schedule.filter(|_| self.is_worksharing() && !is_ragged);
        self.ordered &= is_plain && !is_ragged;
        self.linear &= self.lastprivate
            && self.loops.len() == 1
            && !matches!(self.construct, Construct::Taskloop | Construct::DistributeParallelFor);
        self.firstprivate &= self.construct != Construct::Simd;
        self
    }
}
