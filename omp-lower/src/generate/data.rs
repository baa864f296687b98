//! Data environments: the private copies of a construct, and what goes into and out of them.

use omp_ast::{ConstructId, Sharing, SymbolId};
use omp_ir::{DirectiveKind, ReductionModifier};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Generator;
use super::reduction::Combining;
use crate::block;
use crate::code::{Block, Expr, LocalId, Private, Scalar, Stmt};

/// A construct's data environment, as the pieces of code that surround its work.
#[derive(Default)]
pub(crate) struct Environment {
    /// Runs in the generating task, before a task is created.
    pub(super) create: Block,
    /// Runs where the originals are still named.
    pub(super) enter: Block,
    pub(super) privates: Vec<Private>,
    positions: FxHashMap<SymbolId, usize>,
    /// Gives the copies their first values.
    pub(super) start: Block,
    /// Runs before each iteration of a loop.
    pub(super) each: Block,
    /// The number of the logical iteration, if `each` or the loop's body needs it.
    pub(super) iteration: Option<LocalId>,
    /// Runs after the sequentially last iteration.
    pub(super) last: Block,
    /// Runs on every thread after its work.
    pub(super) end: Block,
    /// Runs once the copies are gone.
    pub(super) exit: Block,
    /// The originals that are read on entry.
    pub(super) read: FxHashSet<SymbolId>,
    /// The originals that are written on exit.
    pub(super) written: FxHashSet<SymbolId>,
}

impl Environment {
    /// The private copy of `symbol`, added if there is none yet.
    pub(super) fn private(&mut self, symbol: SymbolId) -> &mut Private {
        let position = *self.positions.entry(symbol).or_insert(self.privates.len());
        if position == self.privates.len() {
            self.privates.push(Private::new(symbol));
        }
        &mut self.privates[position]
    }

    /// Whether `symbol` has a private copy.
    pub(super) fn has(&self, symbol: SymbolId) -> bool {
        self.positions.contains_key(&symbol)
    }

    /// Whether an original is both read on entry and written on exit.
    pub(super) fn reads_what_it_writes(&self) -> bool {
        !self.read.is_disjoint(&self.written)
    }

    /// `work` in this environment.
    pub(crate) fn around(self, work: Block) -> Block {
        let inner = block![self.start, work, self.end];
        let inner = if self.privates.is_empty() { inner } else { block![Stmt::Privatize(self.privates, inner)] };
        block![self.enter, inner, self.exit]
    }
}

impl Generator<'_> {
    /// The data environment of `leaves`, which act as one construct.
    pub(crate) fn environment(&mut self, leaves: &[ConstructId], combining: Combining) -> Environment {
        let mut environment = Environment::default();
        let Some(&outer) = leaves.first() else { return environment };
        // A task's firstprivate copies are made when it is created, and come with its region.
        let owns_copies = matches!(self.tree[outer].kind, DirectiveKind::Task | DirectiveKind::Taskloop);
        let variables = leaves.iter().filter_map(|&leaf| self.analysis.facts.get(leaf)).flat_map(|it| &it.variables);
        for variable in variables {
            match variable.sharing {
                Sharing::Firstprivate if owns_copies => {}
                Sharing::Firstprivate => {
                    environment.private(variable.symbol).copied = true;
                    environment.read.insert(variable.symbol);
                }
                Sharing::Private => _ = environment.private(variable.symbol),
                Sharing::Lastprivate | Sharing::Linear | Sharing::Induction => {
                    self.lastprivate(&mut environment, leaves, variable.symbol, combining);
                }
                _ => {}
            }
        }
        for &leaf in leaves {
            self.linear_variables(&mut environment, leaf);
            self.induction_variables(&mut environment, leaf);
            for reduction in &self.tree[leaf].reductions {
                let is_scan = self.tree[leaf].clauses[reduction.clause].has(ReductionModifier::Inscan);
                if !is_scan && environment.private(reduction.symbol).copy.is_none() {
                    self.reduce(&mut environment, leaf, reduction, combining);
                }
            }
        }
        leaves.iter().for_each(|&leaf| self.allocate_copies(&mut environment, leaf));
        environment
    }

    /// The alias for the original of `symbol`, which gets a private copy.
    pub(super) fn original(&mut self, environment: &mut Environment, symbol: SymbolId) -> LocalId {
        let private = environment.private(symbol);
        *private.original.get_or_insert_with(|| self.item_alias(symbol, private.part, "original"))
    }

    /// A new alias for the list item that is `part` of `symbol`, or all of it.
    pub(super) fn item_alias(&mut self, symbol: SymbolId, part: Option<omp_ast::ExprId>, suffix: &str) -> LocalId {
        let ty = part.map_or(&self.tree[symbol].ty, |part| &self.tree[part].ty);
        self.code.alias(&format!("{}_{suffix}", self.tree[symbol].name), ty.clone())
    }

    /// The number of the current logical iteration.
    pub(super) fn iteration(&mut self, environment: &mut Environment) -> Expr {
        (*environment.iteration.get_or_insert_with(|| self.code.local("iteration", Scalar::Long))).into()
    }
}
