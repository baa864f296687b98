//! Variables that are a function of the logical iteration: `linear` and `induction`.

use omp_ast::{BinaryOp, ConstructId, InductionOperation, SymbolId};
use omp_ir::{ClauseKind, Keyword};

use super::Generator;
use super::data::Environment;
use crate::block;
use crate::code::{Block, Expr, Scalar, Stmt, Ty};

impl Generator<'_> {
    pub(super) fn linear_variables(&mut self, environment: &mut Environment, leaf: ConstructId) {
        let loops = self.analysis.facts.get(leaf).and_then(|it| it.nest.as_ref()).map_or(&[][..], |nest| &nest.loops);
        for clause in self.tree[leaf].clauses_of(ClauseKind::Linear) {
            let step = clause.value(Keyword::Step).map_or(1.into(), |&step| self.integer(step));
            let step = self.code.value(&mut environment.enter, "step", Scalar::Long, step);
            for symbol in clause.list().iter().filter_map(|&item| self.tree.symbol_of(item)) {
                if self.tree[symbol].ty.rank() > 0 {
                    self.refuse(clause.range, "`linear` is lowered only for a variable that is no array");
                } else if loops.iter().all(|it| it.variable != symbol) {
                    let (start, iteration) = self.progression(environment, symbol);
                    environment.each.push(Expr::Symbol(symbol).set(start + iteration * &step));
                }
            }
        }
    }

    pub(super) fn induction_variables(&mut self, environment: &mut Environment, leaf: ConstructId) {
        for induction in &self.tree[leaf].inductions {
            let symbol = induction.symbol;
            if self.tree.symbol_of(induction.item).is_none() || self.tree[symbol].ty.rank() > 0 {
                self.refuse(
                    self.tree[induction.item].range,
                    "an induction is lowered only for a variable that is no array",
                );
                continue;
            }
            let step_type = Ty::Host(self.tree[induction.step].ty.element());
            let step =
                self.code.variable(&mut environment.enter, "step", step_type.clone(), Expr::Source(induction.step));
            let (start, iteration) = self.progression(environment, symbol);
            let variable = Expr::Symbol(symbol);
            let mut each = block![variable.clone().set(start)];
            match induction.operation {
                InductionOperation::Builtin(BinaryOp::Multiply) => {
                    self.raise(&mut each, symbol, step.into(), iteration)
                }
                InductionOperation::Builtin(_) => each.push(variable.advance(iteration * step)),
                InductionOperation::Declared(it) => {
                    let index =
                        self.code.variable(&mut each, "index", Ty::Host(self.tree[it.omp_idx].ty.element()), iteration);
                    let steps = self.code.declare(&mut each, "steps", step_type);
                    let collect = block![Expr::from(steps).set(Expr::Source(it.collector))];
                    each.push(Stmt::Bind(vec![(it.omp_step, step.into()), (it.omp_idx, index.into())], collect));
                    let induce = block![Stmt::Evaluate(Expr::Source(it.inductor))];
                    each.push(Stmt::Bind(vec![(it.omp_var, variable), (it.omp_step, steps.into())], induce));
                }
            }
            environment.each.push(Stmt::Block(each));
        }
    }

    /// The value of `symbol` on entry to the construct, and the number of the logical iteration.
    fn progression(&mut self, environment: &mut Environment, symbol: SymbolId) -> (Expr, Expr) {
        let it = &self.tree[symbol];
        let (name, ty) = (format!("{}_start", it.name), Ty::Host(it.ty.element()));
        let start = self.code.variable(&mut environment.enter, &name, ty, Expr::Symbol(symbol));
        environment.private(symbol).copied = true;
        environment.read.insert(symbol);
        (start.into(), self.iteration(environment))
    }

    /// Multiplies `symbol` by `base` to the power of `exponent`, by repeated squaring.
    fn raise(&mut self, block: &mut Block, symbol: SymbolId, base: Expr, exponent: Expr) {
        let base = Expr::from(self.code.variable(block, "factor", Ty::Host(self.tree[symbol].ty.element()), base));
        let left = Expr::from(self.code.variable(block, "exponent", Scalar::Long, exponent));
        let variable = Expr::Symbol(symbol);
        let round = block![
            (&left % 2).equals(1).then(block![variable.clone().set(variable * &base)]),
            left.clone().set(&left / 2),
            left.clone().differs(0).then(block![base.clone().set(&base * &base)]),
        ];
        block.push(Stmt::While(left.differs(0), round));
    }
}
