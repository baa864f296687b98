//! `simd` loops as the vectoriser planned them: a vector loop, a loop of single vectors, and a residual loop.

use std::sync::Arc;

use omp_ast::{BinaryOp, ConstructId, SymbolId};
use omp_ir::{ClauseKind, DirectiveKind};

use super::Generator;
use super::chunks::Space;
use super::nest::Level;
use super::reduction::identity;
use crate::block;
use crate::code::{Block, Element, Expr, Kernel, LocalId, Loop, LoopHint, Operation, Scalar, Step, Stmt, Ty, Vector};
use crate::vectorize::{Form, Plan, shared_storage};

/// A variable that grows by `step` in each iteration, and the local that has its value in the next.
struct Progression {
    variable: Expr,
    next: Expr,
    step: Expr,
}

/// What the parts of one vector loop share.
struct Row<'r> {
    plan: &'r Plan,
    progressions: Vec<Progression>,
    /// The user's body.
    body: &'r Block,
}

impl<'a> Generator<'a> {
    /// Gives `space` the plan of `construct`, or else the hint that the directive allows.
    pub(super) fn prepare_simd(&self, construct: ConstructId, space: &mut Space<'a>) {
        if space.nest.levels.len() != space.depth {
            return;
        }
        let it = &self.tree[construct];
        let plan = self.plans.get(&construct);
        let is_harmless = |callee| self.tree.is_library_function(callee);
        // The hint promises that no two iterations touch the same memory, and `safelen` promises less.
        space.nest.levels[space.depth - 1].hint.independent = match plan {
            Some(plan) => plan.form == Form::Hinted,
            None => {
                it.kind == DirectiveKind::Simd
                    && !it.has(ClauseKind::Safelen)
                    && !it.has(ClauseKind::If)
                    && shared_storage(self.tree, self.analysis, construct, is_harmless).is_none()
            }
        };
        space.plan = plan.filter(|plan| plan.form != Form::Hinted);
    }

    /// Runs in vectors what it can of `length` iterations of `level` from `start`, and gives how many it ran and left.
    ///
    /// `before` gives the `linear` variables their values in the first of them.
    pub(super) fn vector_loop(
        &mut self,
        block: &mut Block,
        plan: &Plan,
        level: &Level<'a>,
        [start, length]: [&Expr; 2],
        [before, body]: [&Block; 2],
    ) -> [Expr; 2] {
        let (lanes, vectors) = (i64::from(plan.lanes), i64::from(plan.vectors));
        let whole = self.code.value(block, "vectors", Scalar::Long, (length - i64::from(plan.keeps_last)) / lanes);
        let mut code = before.clone();
        let own = (level.variable.clone(), level.ty.clone(), level.at(start), level.step.clone());
        let linear =
            plan.linear.iter().map(|&(it, step)| (Expr::Symbol(it), self.type_of(it), Expr::Symbol(it), step.into()));
        let mut progressions = Vec::new();
        for (variable, ty, first, step) in [own].into_iter().chain(linear).collect::<Vec<_>>() {
            progressions.push(Progression {
                variable,
                next: self.code.variable(&mut code, "next", ty, first).into(),
                step,
            });
        }
        let mut accumulator = |it: SymbolId| {
            self.code.local(&format!("{}_lanes", self.tree[it].name), Ty::Host(self.tree[it].ty.element()))
        };
        let sets: Vec<Vec<_>> =
            (0..vectors).map(|_| plan.reductions.iter().map(|it| accumulator(it.0)).collect()).collect();
        let (first, others) = sets.split_at(1);
        let row = Row { plan, progressions, body };

        let mut work = self.start_accumulators(plan, first);
        if vectors > 1 {
            let start = self.start_accumulators(plan, others);
            let rounds = block![start, self.rounds(&row, &sets, &whole / vectors), self.fold_vectors(plan, &sets)];
            work.extend(Expr::from(vectors - 1).below(&whole).then(rounds));
        }
        work.extend(self.rounds(&row, first, if vectors > 1 { &whole % vectors } else { whole.clone() }));
        for (&reduction, &local) in plan.reductions.iter().zip(&sets[0]) {
            self.fold_lanes(&mut work, reduction, local, lanes);
        }
        let packed = matches!(plan.form, Form::Packed(_));
        code.push(vector(Vector::Declare { locals: sets.concat(), lanes: plan.lanes, packed, body: work }));
        block.push(Stmt::Block(Expr::from(0).below(&whole).then(code)));
        // A remainder tells the host compiler that the residual loop is short.
        let left = if plan.keeps_last { length - &whole * lanes } else { length % lanes };
        [whole * lanes, left]
    }

    fn type_of(&self, symbol: SymbolId) -> Ty {
        Ty::Host(self.tree[symbol].ty.element())
    }

    /// `count` rounds, each of one vector for each set of accumulators.
    fn rounds(&mut self, row: &Row<'_>, sets: &[Vec<LocalId>], count: Expr) -> Block {
        if count == 0.into() {
            return Block::new();
        }
        let Row { plan, progressions, body } = row;
        let enter = |lane: &Expr| -> Block {
            progressions.iter().map(|it| it.variable.clone().set(&it.next + lane * &it.step)).collect()
        };
        let mut round = Block::new();
        for locals in sets {
            round.extend(match &plan.form {
                Form::Packed(kernel) => block![enter(&0.into()), run(kernel.clone(), plan.lanes, locals)],
                form => self.each_lane(plan.lanes, |lane| {
                    let places = locals.iter().map(|&it| Expr::element(it, lane));
                    let iteration = match form {
                        Form::Lanes(Some(kernel)) => {
                            vector(Vector::Run { kernel: kernel.clone(), lanes: 1, accumulators: places.collect() })
                        }
                        _ => Stmt::Bind(plan.reductions.iter().map(|it| it.0).zip(places).collect(), (*body).clone()),
                    };
                    block![enter(lane), iteration]
                }),
            });
            round.extend(progressions.iter().map(|it| it.next.clone().advance(&it.step * i64::from(plan.lanes))));
        }
        let mut block = Block::new();
        let index = self.code.declare(&mut block, "round", Scalar::Long);
        block![block, Stmt::count(index, count, round)]
    }

    /// A loop over the lanes of one vector. It must not be unrolled before the host compiler has vectorised it.
    fn each_lane(&mut self, lanes: u32, body: impl FnOnce(&Expr) -> Block) -> Block {
        let mut block = Block::new();
        let variable = Expr::from(self.code.declare(&mut block, "lane", Scalar::Int));
        let (hint, count) = (LoopHint { independent: true, unroll: Some(1) }, i64::from(lanes).into());
        let body = body(&variable);
        block![block, Stmt::Loop(Box::new(Loop { variable, first: 0.into(), step: 1.into(), count, hint, body }))]
    }

    fn start_accumulators(&mut self, plan: &Plan, sets: &[Vec<LocalId>]) -> Block {
        let starts =
            plan.reductions.iter().map(|&(symbol, operator)| identity(operator, self.tree[symbol].ty.element()));
        let starts: Vec<_> = starts.collect();
        match plan.form {
            _ if starts.is_empty() => Block::new(),
            Form::Packed(_) => {
                let kernel = self.accumulating(plan, |_, _, index| Operation::Uniform(starts[index].clone()));
                sets.iter().map(|locals| run(kernel.clone(), plan.lanes, locals)).collect()
            }
            _ => self.each_lane(plan.lanes, |lane| {
                let pairs = sets.iter().flat_map(|locals| locals.iter().zip(&starts));
                pairs.map(|(&local, start)| Expr::element(local, lane).set(start)).collect()
            }),
        }
    }

    /// Combines the accumulators of all vectors into those of the first.
    fn fold_vectors(&mut self, plan: &Plan, sets: &[Vec<LocalId>]) -> Block {
        let Form::Packed(_) = plan.form else {
            return self.each_lane(plan.lanes, |lane| {
                let triples = halves(sets).flat_map(|(into, from)| into.iter().zip(from).zip(&plan.reductions));
                triples
                    .map(|((&into, &from), it)| combine(&Expr::element(into, lane), it.1, &Expr::element(from, lane)))
                    .collect()
            });
        };
        let kernel = self.accumulating(plan, |kernel, element, index| {
            let [into, from] =
                [index, plan.reductions.len() + index].map(|it| kernel.compute(element, Operation::Accumulator(it)));
            Operation::Binary(plan.reductions[index].1, into, from)
        });
        halves(sets).map(|(into, from)| run(kernel.clone(), plan.lanes, &[&into[..], from].concat())).collect()
    }

    /// Combines the lanes of an accumulator into its variable.
    fn fold_lanes(&mut self, block: &mut Block, (symbol, operator): (SymbolId, BinaryOp), local: LocalId, lanes: i64) {
        let ty = self.type_of(symbol);
        let part = |lane| self.code.variable(block, "part", ty.clone(), Expr::element(local, lane)).into();
        let parts: Vec<Expr> = (0..lanes).map(part).collect();
        block.extend(halves(&parts).map(|(into, from)| combine(into, operator, from)));
        block.push(combine(&Expr::Symbol(symbol), operator, &parts[0]));
    }

    /// A kernel that assigns each accumulator what `value` gives for its index.
    fn accumulating(&self, plan: &Plan, value: impl Fn(&mut Kernel, Element, usize) -> Operation) -> Arc<Kernel> {
        let mut kernel = Kernel::default();
        let elements = plan.reductions.iter().filter_map(|it| Element::of(&self.tree[it.0].ty));
        for (index, element) in elements.enumerate() {
            let operation = value(&mut kernel, element, index);
            let value = kernel.compute(element, operation);
            kernel.steps.push(Step::Accumulate(index, value));
        }
        Arc::new(kernel)
    }
}

fn vector(statement: Vector) -> Stmt {
    Stmt::Vector(Box::new(statement))
}

fn run(kernel: Arc<Kernel>, lanes: u32, accumulators: &[LocalId]) -> Stmt {
    vector(Vector::Run { kernel, lanes, accumulators: accumulators.iter().map(|&it| it.into()).collect() })
}

fn combine(into: &Expr, operator: BinaryOp, from: &Expr) -> Stmt {
    into.clone().set(into.clone().binary(operator, from))
}

/// The pairs by which a power of two of `items` are combined into the first, in the fewest dependent steps.
fn halves<T>(items: &[T]) -> impl Iterator<Item = (&T, &T)> {
    (0..items.len().ilog2()).rev().flat_map(|power| items[..1 << power].iter().zip(&items[1 << power..]))
}
