//! Dependence lists, iterators and depend objects.

use omp_ast::{ConstructId, ExprId, LoopTest};
use omp_ir::{Clause, ClauseKind, DependenceType, Keyword};

use super::Generator;
use super::nest::trip_count;
use crate::block;
use crate::code::{Block, Expr, Loop, LoopHint, Private, Scalar, Stmt, Ty};
use crate::runtime::{Dependence, Dependences, Feature, libc};

/// The dependences of a construct.
#[derive(Default)]
pub(super) struct List {
    pub(super) build: Block,
    pub(super) dependences: Option<Dependences>,
    pub(super) release: Block,
    /// Whether the runtime cannot express them, so that the construct must wait for all its siblings.
    pub(super) waits_for_all: bool,
}

/// The iterators of one clause, with their ranges evaluated.
pub(crate) struct Iterators {
    loops: Vec<(omp_ast::SymbolId, Loop)>,
}

impl Iterators {
    /// How many times the clause's list is expanded.
    pub(crate) fn count(&self) -> Expr {
        self.loops.iter().fold(1.into(), |product: Expr, (_, it)| product * &it.count)
    }

    /// The loops, outermost first, as parts of a map plan.
    pub(super) fn controls(self) -> Vec<crate::device::Control> {
        self.loops.into_iter().map(|(symbol, it)| crate::device::Control::Iterator(symbol, Box::new(it))).collect()
    }

    /// Runs `body` for each combination of the iterators' values.
    pub(crate) fn each(&self, body: Block) -> Block {
        if self.loops.is_empty() {
            return body;
        }
        let nest =
            self.loops.iter().rfold(body, |body, (_, it)| block![Stmt::Loop(Box::new(Loop { body, ..it.clone() }))]);
        block![Stmt::Privatize(self.loops.iter().map(|(symbol, _)| Private::new(*symbol)).collect(), nest)]
    }
}

impl Generator<'_> {
    /// Evaluates the ranges of a clause's iterators, in `block`.
    pub(crate) fn iterators(&mut self, block: &mut Block, clause: &Clause<ExprId>) -> Iterators {
        let mut loops = Vec::new();
        for iterator in clause.iterators() {
            let Some(symbol) = self.tree.symbol_of(iterator.declaration.variable) else { continue };
            let ty = self.tree[symbol].ty.element();
            let [first, end] = [("begin", iterator.begin), ("end", iterator.end)]
                .map(|(name, bound)| self.code.value(block, name, Ty::Host(ty.clone()), Expr::Source(bound)));
            let step = iterator.step.map_or(1.into(), |step| self.integer(step));
            let step = self.code.value(block, "step", Scalar::Long, step);
            let count = |test| trip_count(&ty, &first, &end, &step, test);
            let count = match self.tree.includes_range_end() {
                true => count(LoopTest::Through),
                false => Expr::from(0).below(&step).select(count(LoopTest::Less), count(LoopTest::Greater)),
            };
            let count = self.code.value(block, "count", Scalar::Long, count);
            let (variable, hint) = (Expr::Symbol(symbol), LoopHint::default());
            loops.push((symbol, Loop { variable, first, step, count, hint, body: Block::new() }));
        }
        Iterators { loops }
    }

    pub(super) fn dependence_list(&mut self, construct: ConstructId) -> List {
        let mut clauses: Vec<_> = self.tree[construct].clauses_of(ClauseKind::Depend).collect();
        let Some(format) = self.runtime.dependence_format().filter(|_| !clauses.is_empty()) else {
            return List::default();
        };
        if clauses.iter().any(|it| it.has(Keyword::OmpAllMemory)) && !self.runtime.supports(Feature::AllMemory) {
            return List { waits_for_all: true, ..List::default() };
        }
        clauses.sort_by_key(|clause| group(clause));
        let mut build = Block::new();
        let mut groups: [Expr; 4] = std::array::from_fn(|_| 0.into());
        let mut expansions = Vec::new();
        for clause in clauses {
            let (iterators, entries) = (self.iterators(&mut build, clause), self.dependences(clause));
            groups[group(clause)] = &groups[group(clause)] + iterators.count() * entries.len() as i64;
            expansions.push((iterators, entries));
        }
        let count = groups.iter().fold(Expr::from(0), |sum, group| sum + group);
        let count = self.code.value(&mut build, "dependences", Scalar::Long, count);
        let (words, is_fixed) = (format.words(count.clone()), matches!(count, Expr::Integer(_)));
        // An iterator may make more entries than a thread's stack holds.
        let list = match is_fixed {
            true => Expr::element(self.code.array(&mut build, "entries", Scalar::Long, words.max(1)), 0).address(),
            false => libc::malloc.call([words * 8]),
        };
        let list = self.code.value(&mut build, "list", Scalar::Address, list);
        build.extend(format.start(&list, &groups));
        let index = Expr::from(self.code.variable(&mut build, "entry", Scalar::Long, 0));
        for (iterators, entries) in expansions {
            let write = |entry| block![format.write(&list, &index, entry), index.clone().advance(1)];
            build.extend(iterators.each(entries.into_iter().flat_map(write).collect()));
        }
        let release = block![(!is_fixed).then(|| libc::free.run([list.clone()]))];
        List { build, dependences: Some(Dependences { list, count }), release, waits_for_all: false }
    }

    fn dependences(&self, clause: &Clause<ExprId>) -> Vec<Dependence> {
        let kind = self.dependence_type(clause);
        let listed = clause.list().iter().map(|&item| match (kind, Expr::Source(item).address()) {
            (DependenceType::Depobj, object) => Dependence::Object(object),
            (kind, address) => Dependence::On(kind, address),
        });
        clause.has(Keyword::OmpAllMemory).then_some(Dependence::AllMemory).into_iter().chain(listed).collect()
    }

    fn dependence_type(&self, clause: &Clause<ExprId>) -> DependenceType {
        match clause.keyword() {
            Some(DependenceType::Inoutset) if !self.runtime.supports(Feature::Inoutset) => DependenceType::Inout,
            kind => kind.unwrap_or(DependenceType::Inout),
        }
    }

    pub(super) fn depobj(&mut self, construct: ConstructId) -> Block {
        let it = &self.tree[construct];
        let Some(format) = self.runtime.dependence_format() else { return Block::new() };
        let mut block = Block::new();
        for clause in &it.clauses {
            let named = clause.expression().filter(|_| clause.kind != ClauseKind::Depend);
            let Some(&object) = named.or(it.arguments.first()) else { continue };
            let object = self.code.value(&mut block, "object", Scalar::Address, Expr::Source(object).address());
            let code = match (clause.kind, self.dependences(clause).as_slice()) {
                (ClauseKind::Destroy, _) => format.destroy(&object),
                (ClauseKind::DepobjUpdate, _) => block![format.update(&object, self.dependence_type(clause))],
                (ClauseKind::Depend, [Dependence::AllMemory]) if !self.runtime.supports(Feature::AllMemory) => {
                    let message = format!("the `{}` runtime has no depend object for all memory", self.runtime.name());
                    self.refuse(clause.range, message)
                }
                (ClauseKind::Depend, [dependence]) if clause.iterators().next().is_none() => {
                    format.create(&object, dependence.clone())
                }
                (ClauseKind::Init, _)
                    if let Some(&item) = clause.values(self.dependence_type(clause).into()).next() =>
                {
                    format.create(&object, Dependence::On(self.dependence_type(clause), Expr::Source(item).address()))
                }
                _ => self.refuse(clause.range, "a depend object is lowered only for one locator"),
            };
            block.extend(code);
        }
        block
    }
}

/// The place of a clause's entries among the groups of [`DependenceFormat::start`](crate::runtime::DependenceFormat).
fn group(clause: &Clause<ExprId>) -> usize {
    match clause.keyword() {
        Some(DependenceType::Mutexinoutset) => 1,
        Some(DependenceType::In) => 2,
        Some(DependenceType::Depobj) => 3,
        _ => 0,
    }
}
