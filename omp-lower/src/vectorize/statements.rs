//! A loop's statements as a kernel. Branches become masks, and scalar variables become values.

use omp_ast::{
    Attributes, BinaryOp, Branches, Declaration, ExprId, ExprKind, Jump, Procedure, StmtId, StmtKind, SymbolId, Tree,
};
use omp_ir::Language;
use rustc_hash::FxHashMap;

use super::callees::{MOST_CALLS, is_executable};
use super::obstacles::short_loop;
use super::strides::never_wraps;
use super::values::Values;
use super::{Reason, Subject, Vectorizer};
use crate::code::{Element, Kernel, Operation, Step, ValueId};

/// A kernel with more steps would only spill registers.
const MOST_STEPS: usize = 256;

/// What a scalar variable holds, if the body may change it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    /// Nothing from this iteration yet.
    Unset,
    /// The variable itself has the first lane's value, and each lane's is greater by this much.
    Index(i64),
    /// A value of the kernel.
    Value(ValueId),
}

/// The loop's body, or a function that is being inlined.
pub(super) struct Frame<'a> {
    pub(super) tree: &'a Tree,
    pub(super) variables: FxHashMap<SymbolId, State>,
    pub(super) is_inlined: bool,
    /// What the lanes that have returned gave.
    result: Option<ValueId>,
    /// The type of that.
    returns: Option<Element>,
    /// Whether no lane gets here.
    has_left: bool,
}

pub(super) struct Translator<'a> {
    pub(super) vectorizer: &'a Vectorizer<'a>,
    pub(super) subject: &'a Subject<'a>,
    pub(super) values: Values,
    pub(super) frame: Frame<'a>,
    /// The user's expressions that every lane has read or stored, with their values until something may change them.
    pub(super) touched: Vec<(ExprId, Option<ValueId>)>,
    calls: usize,
    keeps_last: bool,
}

/// The kernel of `subject`, and whether a variable that it does not assign must end with the last iteration's value.
pub(super) fn translate<'a>(
    vectorizer: &'a Vectorizer<'a>,
    subject: &'a Subject<'a>,
) -> Result<(Kernel, bool), Reason> {
    let (tree, body) = (vectorizer.tree, subject.counted.body);
    let references = vectorizer.analysis.references_in(tree[body].range).iter();
    let written = references.filter(|it| it.access.may_write() && tree[it.symbol].ty.is_scalar());
    // A variable that is only passed by reference stays as it is, since an inlined function cannot assign it.
    let written = written.filter(|it| it.access != omp_ast::Access::Address);
    let mut variables: FxHashMap<_, _> = written.map(|it| (it.symbol, State::Unset)).collect();
    variables.insert(subject.counted.variable, State::Index(subject.step));
    variables.extend(subject.linear.iter().map(|&(symbol, step)| (symbol, State::Index(step))));
    let mut values = Values::default();
    for (index, &(symbol, _)) in subject.reductions.iter().enumerate() {
        let accumulator = values.kernel.compute(element_of(tree, symbol)?, Operation::Accumulator(index));
        variables.insert(symbol, State::Value(accumulator));
    }
    let frame = Frame { tree, variables, is_inlined: false, result: None, returns: None, has_left: false };
    let keeps_last = !subject.linear.is_empty();
    let mut this = Translator { vectorizer, subject, values, frame, touched: Vec::new(), calls: 0, keeps_last };
    this.statement(body)?;
    for (index, (symbol, _)) in subject.reductions.iter().enumerate() {
        if let Some(&State::Value(value)) = this.frame.variables.get(symbol) {
            this.values.kernel.steps.push(Step::Accumulate(index, value));
        }
    }
    Ok((this.values.finish(), this.keeps_last))
}

/// Whether the number `variable` always has storage of its own, which may be read at any time.
pub(super) fn is_direct(variable: &omp_ast::Symbol) -> bool {
    let ty = &variable.ty;
    !(variable.has(Attributes::OPTIONAL)
        || variable.selector.is_some()
        || ty.is_pointer()
        || ty.is_allocatable()
        || ty.is_volatile())
}

/// The type of a variable that can be kept as a value: nothing else may reach it.
fn element_of(tree: &Tree, symbol: SymbolId) -> Result<Element, Reason> {
    let it = &tree[symbol];
    let is_reachable = it.has(Attributes::TARGET | Attributes::EQUIVALENCED) || !is_direct(it);
    Element::of(&it.ty).filter(|_| !is_reachable).ok_or_else(|| format!("`{}` does not fit a lane", it.name))
}

impl<'a> Translator<'a> {
    /// A reason that quotes `expression`.
    pub(super) fn because(&self, expression: ExprId, what: &str) -> Reason {
        format!("`{}` {what}", self.frame.tree.text(self.frame.tree[expression].range))
    }

    pub(super) fn check_size(&self) -> Result<(), Reason> {
        if self.values.kernel.steps.len() > MOST_STEPS { Err("its body is too long".into()) } else { Ok(()) }
    }

    fn statement(&mut self, statement: StmtId) -> Result<(), Reason> {
        self.check_size()?;
        let tree = self.frame.tree;
        match &tree[statement].kind {
            _ if self.frame.has_left => {}
            StmtKind::Block { statements, .. } => statements.iter().try_for_each(|&it| self.statement(it))?,
            StmtKind::Declaration(declaration) => self.declaration(declaration)?,
            StmtKind::Expression(expression) => self.effect(*expression)?,
            StmtKind::If(Branches { arms, otherwise }) => self.branches(arms, *otherwise)?,
            StmtKind::Jump(Jump::Continue(_)) | StmtKind::Jump(Jump::Return(None)) => self.frame.has_left = true,
            StmtKind::Jump(Jump::Return(Some(value))) if let Some(element) = self.frame.returns => {
                let value = self.value(*value)?;
                let value = self.values.convert(value, element);
                self.frame.result = Some(self.merged(value, self.frame.result));
                self.frame.has_left = true;
            }
            &StmtKind::For { init: Some(init), increment: Some(increment), body, .. }
                if let Some(count) = short_loop(tree, statement) =>
            {
                self.statement(init)?;
                (0..count).try_for_each(|_| self.statement(body).and_then(|()| self.effect(increment)))?;
            }
            StmtKind::Construct(_) if !is_executable(tree, statement) => {}
            StmtKind::Label(_) | StmtKind::Empty => {}
            _ => return Err("it reaches a loop, a selection or a jump".into()),
        }
        Ok(())
    }

    fn declaration(&mut self, declaration: &Declaration) -> Result<(), Reason> {
        let tree = self.frame.tree;
        if tree.language != Language::C {
            return if self.frame.is_inlined { Ok(()) } else { Err("it holds a `block` construct".into()) };
        }
        for entity in &declaration.entities {
            let (symbol, ty) = (entity.symbol, &tree[entity.symbol].ty);
            if !tree[symbol].is_variable() || tree[symbol].has(Attributes::STATIC) || !declaration.operands.is_empty() {
                return Err(format!("it declares `{}`", tree[symbol].name));
            }
            self.frame.variables.insert(symbol, State::Unset);
            let Some(initializer) = entity.initializer else { continue };
            match self.stride_as(initializer, ty).filter(|_| self.is_unconditional()) {
                Some(stride) => self.index(symbol, stride, Step::Define(symbol, initializer)),
                None => {
                    let value = self.value(initializer)?;
                    let value = self.values.convert(value, element_of(tree, symbol)?);
                    self.frame.variables.insert(symbol, State::Value(value));
                }
            }
        }
        Ok(())
    }

    fn is_unconditional(&self) -> bool {
        self.values.mask.is_none() && !self.frame.is_inlined
    }

    /// Makes `symbol` an index variable by a scalar step, after which expressions may name other places.
    fn index(&mut self, symbol: SymbolId, stride: i64, step: Step) {
        let tree = self.frame.tree;
        self.keeps_last |= !self.vectorizer.is_private(self.subject, symbol);
        self.frame.variables.insert(symbol, State::Index(stride));
        self.values.kernel.steps.push(step);
        self.touched.retain(|it| !tree.mentions(it.0, symbol));
    }

    fn branches(&mut self, arms: &[(ExprId, StmtId)], otherwise: Option<StmtId>) -> Result<(), Reason> {
        let Some((&(test, then), rest)) = arms.split_first() else {
            return otherwise.map_or(Ok(()), |it| self.statement(it));
        };
        let (outer, holds) = (self.values.mask, self.condition(test)?);
        let fails = self.values.complement(holds);
        let entered = [holds, fails].map(|it| Some(self.values.within(it)));
        let mut remaining = Vec::new();
        for (arm, mask) in entered.into_iter().enumerate() {
            self.values.mask = mask;
            if arm == 0 { self.statement(then) } else { self.branches(rest, otherwise) }?;
            if !std::mem::take(&mut self.frame.has_left) {
                remaining.push(self.values.mask);
            }
        }
        self.frame.has_left = remaining.is_empty();
        self.values.mask = match remaining[..] {
            [only] => only,
            [Some(first), Some(second)] if remaining != entered => {
                Some(self.values.binary(BinaryOp::BitOr, first, second))
            }
            _ => outer,
        };
        Ok(())
    }

    /// `new` in the active lanes, and what there was before in the others.
    fn merged(&mut self, new: ValueId, old: Option<ValueId>) -> ValueId {
        self.values.mask.zip(old).map_or(new, |(mask, old)| self.values.blend(mask, new, old))
    }

    fn effect(&mut self, expression: ExprId) -> Result<(), Reason> {
        let tree = self.frame.tree;
        let (target, operator, operand) = match tree[tree.strip_parens(expression)].kind {
            ExprKind::Assign { operator, target, value } => (target, operator, Some(value)),
            ExprKind::Unary(operator, target) if let Some(amount) = operator.increment() => {
                (target, Some(if amount > 0 { BinaryOp::Add } else { BinaryOp::Subtract }), None)
            }
            _ => return Err(self.because(expression, "is no assignment")),
        };
        let target = tree.strip_parens(target);
        let Some(symbol) = tree.symbol_of(target) else {
            let value = self.updated(target, operator, operand)?;
            return self.store(target, value);
        };
        let element = element_of(tree, symbol);
        let accumulator = self.subject.reductions.iter().find(|it| it.0 == symbol && !self.frame.is_inlined);
        let is_plain = element.is_ok() || tree[symbol].ty.class() == omp_ast::TypeClass::Pointer;
        // The kernel declares a variable of the body's when it first becomes an index.
        let is_declared = !tree[symbol].is_declared_in(self.vectorizer.tree[self.subject.counted.body].range)
            || matches!(self.frame.variables.get(&symbol), Some(State::Index(_)));
        if is_plain
            && accumulator.is_none()
            && let Some(stride) = self.assigned_stride(target, operator, operand).filter(|_| self.is_unconditional())
        {
            let definition = operand.filter(|_| !is_declared).map(|it| Step::Define(symbol, it));
            self.index(symbol, stride, definition.unwrap_or(Step::Advance(expression)));
            return Ok(());
        }
        let element = element?;
        if let Some(&(_, BinaryOp::Add)) = accumulator
            && let Some(sum) = self.masked_sum(target, operator, operand)?
        {
            let sum = self.values.convert(sum, element);
            self.frame.variables.insert(symbol, State::Value(sum));
            return Ok(());
        }
        let value = self.updated(target, operator, operand)?;
        let value = self.values.convert(value, element);
        let old = self.old_value(target, symbol, accumulator.is_some())?;
        let value = self.merged(value, old);
        self.frame.variables.insert(symbol, State::Value(value));
        Ok(())
    }

    /// What the lanes that are not active keep when the variable `target` is assigned, if it may be.
    fn old_value(&mut self, target: ExprId, symbol: SymbolId, accumulates: bool) -> Result<Option<ValueId>, Reason> {
        let it = &self.frame.tree[symbol];
        let state = self.frame.variables.get(&symbol).copied();
        let is_own = if self.frame.is_inlined {
            let is_copy = self.frame.tree.language == Language::C || it.has(Attributes::VALUE);
            if state.is_none() || it.has(Attributes::PARAMETER) && !is_copy {
                return Err(self.because(target, "outlives the function that assigns it"));
            }
            true
        } else {
            accumulates || self.vectorizer.is_private(self.subject, symbol)
        };
        self.keeps_last |= !is_own;
        match state {
            _ if self.values.mask.is_none() => Ok(None),
            Some(State::Value(_) | State::Index(_)) => self.value(target).map(Some),
            _ if is_own => Ok(None),
            _ => Err(self.because(target, "is not private, and only some lanes assign it")),
        }
    }

    /// The stride that an assignment gives the variable `target`, if it makes it an index variable.
    fn assigned_stride(&self, target: ExprId, operator: Option<BinaryOp>, operand: Option<ExprId>) -> Option<i64> {
        let tree = self.frame.tree;
        let ty = &tree[target].ty;
        match operator {
            None => self.stride_as(operand?, ty),
            Some(BinaryOp::Add | BinaryOp::Subtract) if never_wraps(ty) => {
                let is_constant = operand.is_none_or(|it| tree.constant(it).is_some());
                self.stride(target).filter(|_| is_constant)
            }
            _ => None,
        }
    }

    /// What an assignment gives `target`, before it is converted.
    fn updated(
        &mut self,
        target: ExprId,
        operator: Option<BinaryOp>,
        operand: Option<ExprId>,
    ) -> Result<ValueId, Reason> {
        match (operator, operand) {
            (Some(operator), Some(operand)) => self.arithmetic(target, operator, target, operand),
            (None, Some(operand)) => self.value(operand),
            (operator, None) => {
                let (old, one) = (self.value(target)?, self.values.integer(Element::INT, 1));
                Ok(self.values.binary(operator.unwrap_or(BinaryOp::Add), old, one))
            }
        }
    }

    /// A conditional `sum += term` as the addition of zero in the other lanes, which keeps the mask off the chain of
    /// additions. An accumulator starts as positive zero, so that changes no bit of it.
    fn masked_sum(
        &mut self,
        target: ExprId,
        operator: Option<BinaryOp>,
        operand: Option<ExprId>,
    ) -> Result<Option<ValueId>, Reason> {
        use BinaryOp::{Add, Subtract};
        let tree = self.frame.tree;
        let (operator, term) = match (operator, operand.map(|it| &tree[tree.strip_parens(it)].kind)) {
            _ if self.values.mask.is_none() => return Ok(None),
            (Some(operator @ (Add | Subtract)), _) => (operator, operand),
            (None, Some(&ExprKind::Binary(operator @ (Add | Subtract), sum, term)))
                if tree.same_expression(sum, target) =>
            {
                (operator, Some(term))
            }
            (None, Some(&ExprKind::Binary(Add, term, sum))) if tree.same_expression(sum, target) => (Add, Some(term)),
            _ => return Ok(None),
        };
        let term = match term {
            Some(term) => self.value(term)?,
            None => self.values.integer(Element::INT, 1),
        };
        let sum = self.value(target)?;
        let element = self.values.element(sum);
        // An integer would not survive a round trip through a floating-point type.
        if !element.is_real() && self.values.element(term).is_real() {
            return Ok(None);
        }
        let term = self.values.convert(term, self.values.common(sum, term));
        let term = self.values.padded(term, 0);
        let mask = self.values.mask.take();
        let sum = self.values.binary(operator, sum, term);
        let sum = self.values.convert(sum, element);
        self.values.mask = mask;
        Ok(Some(sum))
    }

    fn store(&mut self, place: ExprId, value: ValueId) -> Result<(), Reason> {
        let element =
            Element::of(&self.frame.tree[place].ty).ok_or_else(|| self.because(place, "does not fit a lane"))?;
        if !self.is_unconditional() {
            return Err(self.because(place, "is stored under a condition or by a function"));
        }
        if self.indices(place).is_none() || !self.is_contiguous(place) {
            return Err(self.because(place, "is stored out of sequence"));
        }
        let value = self.values.convert(value, element);
        self.values.kernel.steps.push(Step::Store(place, value));
        self.touched.iter_mut().for_each(|it| it.1 = None);
        self.touched.push((place, Some(value)));
        Ok(())
    }

    /// The result of `procedure` of `tree`, which may use nothing but its scalar arguments and its own locals.
    pub(super) fn inline(
        &mut self,
        tree: &'a Tree,
        procedure: &Procedure,
        arguments: &[ValueId],
    ) -> Result<ValueId, Reason> {
        let name = procedure.symbol.map(|it| tree[it].name.to_string()).unwrap_or_default();
        let refusal = || format!("`{name}` cannot be inlined");
        if self.calls == MOST_CALLS || arguments.len() != procedure.parameters.len() {
            return Err(refusal());
        }
        let own = tree
            .symbols
            .iter()
            .filter(|(_, it)| it.is_variable() && it.is_declared_in(procedure.range) && !it.has(Attributes::STATIC));
        let mut variables: FxHashMap<_, _> = own.map(|(symbol, _)| (symbol, State::Unset)).collect();
        for (&parameter, &argument) in procedure.parameters.iter().zip(arguments) {
            let element = element_of(tree, parameter)?;
            // In Fortran another type means that a generic name stands for another procedure.
            if tree.language != Language::C && element != self.values.element(argument) {
                return Err(refusal());
            }
            variables.insert(parameter, State::Value(self.values.convert(argument, element)));
        }
        let returns = procedure.symbol.and_then(|it| match &tree[it].ty {
            omp_ast::Type::C(ty) if let omp_ast::types::c::Kind::Function(function) = ty.resolved() => {
                Element::of(&omp_ast::Type::C(function.result.clone()))
            }
            _ => None,
        });
        let frame = Frame { tree, variables, is_inlined: true, result: None, returns, has_left: false };
        let (caller, mask) = (std::mem::replace(&mut self.frame, frame), self.values.mask);
        self.calls += 1;
        self.statement(procedure.body)?;
        self.calls -= 1;
        self.values.mask = mask;
        let Frame { variables, result, .. } = std::mem::replace(&mut self.frame, caller);
        match procedure.result.and_then(|it| variables.get(&it)) {
            Some(&State::Value(value)) => Ok(value),
            _ => result.ok_or_else(refusal),
        }
    }
}
