//! Records the accesses and calls of expressions and clauses.

use omp_ir::{ClauseKind, Language, Name, TokenRange};
use smallvec::SmallVec;

use super::footprint::{Actual, Call, Location, Lock, MAX_PATH, Path, Role, Step, Storage, Use, join_pointer};
use super::walk::Walker;
use crate::analysis::as_update;
use crate::{
    Access, Argument, AtomicOperation, Attributes, BinaryOp, ConstructId, ExprId, ExprKind, Node, Owner, Rule, Sharing,
    Subscript, SymbolId, SymbolKind, Tree, TypeClass, UnaryOp, clause_operands,
};

impl Walker<'_> {
    /// Records a full expression: its reads, then its calls, then its writes.
    pub fn expression(&mut self, root: ExprId, access: Access) {
        let tree = self.tree;
        let (mut designators, mut calls) = (Vec::new(), Vec::new());
        // The base of the designator just met, which is no access of its own.
        let mut inner = Vec::new();
        let outside = self.context;
        let mut walk = tree.descendants(Node::Expr(root, access));
        while let Some(node) = walk.next() {
            let (expression, access) = match node {
                Node::Expr(expression, access) => (expression, access),
                Node::Stmt(block) => {
                    self.branch(block, outside);
                    walk.skip_children();
                    continue;
                }
            };
            let is_inner = inner.pop_if(|it| *it == expression).is_some();
            match &tree[expression].kind {
                ExprKind::Call { .. } if access != Access::Inquire => calls.push(expression),
                ExprKind::ImpliedDo(implied) => {
                    self.enter_control(&implied.0, tree[expression].range);
                    self.context = outside;
                    inner.push(implied.0.variable);
                }
                ExprKind::Name(_)
                | ExprKind::Index { .. }
                | ExprKind::Member { .. }
                | ExprKind::Unary(UnaryOp::Dereference, _) => {
                    designators.extend((!is_inner && access != Access::Inquire).then_some((expression, access)));
                    inner.extend(tree.designator_path(expression).nth(1).filter(|&base| !tree.is_c_pointer(base)));
                }
                ExprKind::Paren(base) if is_inner => inner.push(*base),
                _ => {}
            }
        }
        let accumulation = accumulation(tree, root);
        let passed: rustc_hash::FxHashSet<_> = calls.iter().flat_map(|&call| self.passed(call)).collect();
        let (writes, reads): (Vec<_>, Vec<_>) =
            designators.into_iter().partition(|it| it.1.may_write() && !passed.contains(&it.0));
        for (designator, access) in reads {
            let is_passed = passed.contains(&designator);
            let access = if is_passed && access.may_write() { Access::Address } else { access };
            let is_exact = !is_passed || tree[designator].ty.is_scalar();
            self.designator(designator, access, (root, accumulation), is_exact);
        }
        calls.into_iter().rev().for_each(|call| self.call(call));
        for (designator, access) in writes {
            self.designator(designator, access, (root, accumulation), true);
        }
        if let ExprKind::Assign { operator, target, value } = tree[tree.strip_parens(root)].kind {
            match tree.symbol_of(target).filter(|_| operator.is_none()) {
                Some(symbol) => self.define(symbol, value, tree[root].range.end),
                None if self.is_per_thread(value) => tree.symbol_of(target).into_iter().for_each(|it| self.taint(it)),
                None => {}
            }
        }
    }

    /// The arguments of a Fortran procedure of the program's own, whose code decides what happens to them.
    fn passed(&self, call: ExprId) -> impl Iterator<Item = ExprId> + use<'_> {
        let tree = self.tree;
        let arguments = match &tree[call].kind {
            ExprKind::Call { callee, arguments }
                if !tree.symbol_of(*callee).is_some_and(|it| tree[it].has(Attributes::INTRINSIC)) =>
            {
                &arguments[..]
            }
            _ => &[],
        };
        arguments.iter().filter(move |_| tree.language == Language::Fortran).map(|argument| argument.value)
    }

    fn designator(
        &mut self,
        designator: ExprId,
        access: Access,
        statement: (ExprId, Option<(ExprId, BinaryOp)>),
        is_exact: bool,
    ) {
        let (tree, node) = (self.tree, &self.tree[designator]);
        let Some(mut location) = self.location(designator) else { return };
        let extreme = self.extreme.filter(|it| node.range.start < it.2).map(|it| (it.0, it.1));
        let role = match (statement.1.or(extreme), &tree[statement.0].kind) {
            (Some((accumulator, operator)), _) if tree.same_expression(accumulator, designator) => {
                Role::Accumulates(operator)
            }
            (_, &ExprKind::Associate { pointer, .. }) if pointer == designator => {
                let kept = location.path.strip_suffix(&[Step::Through]).map_or(location.path.len(), <[_]>::len);
                location.path.truncate(kept);
                Role::Plain
            }
            (_, &ExprKind::Assign { operator: None, target, value })
                if target == designator && is_constant(tree, value) =>
            {
                Role::Constant
            }
            _ => Role::Plain,
        };
        if access.may_write() && self.is_under_thread_guard() {
            tree.symbol_of(designator).into_iter().for_each(|symbol| self.taint(symbol));
        }
        let atomic = self.context.construct.and_then(|it| self.analysis.facts[it].atomic.as_ref());
        let is_atomic = atomic.is_some_and(|atomic| tree.same_expression(atomic.location, designator));
        let is_faulty =
            atomic.is_none() && self.context.construct.is_some_and(|it| tree[it].kind == omp_ir::DirectiveKind::Atomic);
        let recorded = self.touch(location, access, role, node.range);
        (recorded.class, recorded.size) = (node.ty.class(), node.ty.element_size());
        recorded.is_exact &= is_exact && !node.ty.is_volatile() && !is_faulty;
        recorded.locks.extend(is_atomic.then_some((Lock::Atomic, node.range.start)));
    }

    fn touch(&mut self, location: Location, access: Access, role: Role, range: TokenRange) -> &mut Use {
        let (context, order, locks) = (self.context, self.order, self.locks());
        let class = location.symbol.map_or(TypeClass::Unknown, |symbol| self.tree[symbol].ty.class());
        let is_exact = location.symbol.is_none_or(|symbol| self.tree[symbol].is_variable());
        self.order += 1;
        self.out.uses.push_mut(Use {
            location,
            access,
            role,
            class,
            size: None,
            is_exact,
            locks,
            context,
            range,
            order,
            trail: None,
        })
    }

    pub fn touch_variable(&mut self, symbol: SymbolId, access: Access, role: Role, range: TokenRange) {
        let location = self.locate(symbol, Path::new());
        self.touch(location, access, role, range);
    }

    /// The part of `symbol` at `path`, named by what it points to if that is known.
    fn resolve(&self, symbol: SymbolId, path: Path, token: u32) -> Location {
        let aliased = self
            .pointee(symbol, token)
            .and_then(|it| Some(Location { path: join_pointer(&it.path, &path)?, ..it.clone() }));
        aliased.filter(|it| it.path.len() <= MAX_PATH).unwrap_or_else(|| self.locate(symbol, path))
    }

    fn locate(&self, symbol: SymbolId, path: Path) -> Location {
        let tree = self.tree;
        let mut construct = self.context.construct;
        // A copy of a pointer points where the original does.
        while let Owner::Copy(owner, variable) = self.analysis.owner(tree, construct, symbol)
            && variable.sharing == Sharing::Firstprivate
            && path.contains(&Step::Through)
            && !self.repoints(symbol, owner)
        {
            construct = tree[owner].parent;
        }
        Location { storage: Storage::of(tree, self.analysis, construct, symbol), symbol: Some(symbol), path }
    }

    fn repoints(&self, symbol: SymbolId, construct: ConstructId) -> bool {
        let construct = &self.tree[construct];
        self.tree.language == Language::Fortran
            || self.out.is_set_in(symbol, TokenRange::new(construct.directive.end, construct.range.end))
    }

    /// What `designator` stands for, if it starts from a variable.
    fn location(&mut self, designator: ExprId) -> Option<Location> {
        let tree = self.tree;
        let (mut parts, mut part) = (SmallVec::<[_; 4]>::new(), designator);
        let symbol = loop {
            let offset = match tree[part].kind {
                ExprKind::Unary(UnaryOp::Dereference, pointer) => pointer_sum(tree, pointer),
                ExprKind::Name(symbol) => break symbol,
                _ => None,
            };
            parts.push((part, offset.map(|it| it.1)));
            part = offset.map(|it| it.0).or(tree.designator_path(part).nth(1)).filter(|_| parts.len() < MAX_PATH)?;
        };
        matches!(tree[symbol].kind, SymbolKind::Variable | SymbolKind::Unknown).then_some(())?;
        let mut path = Path::new();
        self.follow_fortran_pointer(part, &mut path);
        let mut exact = usize::MAX;
        for (next, offset) in parts.into_iter().rev() {
            self.step(part, next, offset, &mut path);
            if tree.is_overlaid_member(next) {
                exact = exact.min(path.len() - 1);
            }
            part = next;
        }
        // Members that share storage each lay it out in their own way.
        path.iter_mut().skip(exact).filter(|step| **step != Step::Through).for_each(|step| *step = Step::Unknown);
        match self.aliases.get(&symbol) {
            None => Some(self.resolve(symbol, path, tree[designator].range.start)),
            Some(None) => Some(self.locate(symbol, [Step::Through, Step::Unknown].into_iter().collect())),
            Some(Some(selector)) => {
                Some(Location { path: selector.path.iter().cloned().chain(path).collect(), ..selector.clone() })
            }
        }
    }

    fn follow_fortran_pointer(&self, part: ExprId, path: &mut Path) {
        let is_pointee = self.tree.symbol_of(part).is_some_and(|it| self.tree[it].has(Attributes::CRAY_POINTEE));
        if self.tree.language == Language::Fortran && (self.tree[part].ty.is_pointer() || is_pointee) {
            path.push(Step::Through);
        }
    }

    /// Extends the path of `base` to that of `part`.
    fn step(&mut self, base: ExprId, part: ExprId, offset: Option<ExprId>, path: &mut Path) {
        let tree = self.tree;
        let through = tree.is_c_pointer(base).then_some(Step::Through);
        match &tree[part].kind {
            ExprKind::Unary(..) => {
                let offset = offset.map(|offset| self.polynomial(offset)).unwrap_or_default();
                path.extend(through.into_iter().chain([Step::Element(offset)]));
            }
            ExprKind::Member { name, arrow, .. } => {
                path.extend(through.into_iter().chain(arrow.then(|| Step::Element(0.into()))));
                let is_unsubscripted =
                    tree.language == Language::Fortran && !matches!(tree[base].kind, ExprKind::Index { .. });
                let rank = tree.symbol_of(base).filter(|_| is_unsubscripted).map_or(0, |it| tree[it].ty.rank());
                path.extend(std::iter::repeat_n(Step::All, rank));
                path.push(Step::Member(*name));
                self.follow_fortran_pointer(part, path);
            }
            ExprKind::Index { subscripts, .. } => {
                path.extend(through);
                for subscript in subscripts {
                    path.push(self.subscript(*subscript, tree[part].range).unwrap_or(Step::Unknown));
                }
            }
            // Past a cast, subscripts count other units.
            ExprKind::Cast(..) => path.extend([Step::Through, Step::Unknown]),
            _ => {}
        }
    }

    fn subscript(&mut self, subscript: Subscript, range: TokenRange) -> Option<Step> {
        let (first, last, stride) = match subscript {
            Subscript::Element(index) => {
                return (self.tree[index].ty.rank() == 0).then(|| Step::Element(self.polynomial(index)));
            }
            Subscript::Triplet { lower: None, upper: None, stride: None } => return Some(Step::All),
            Subscript::Triplet { lower, upper, stride } => {
                (self.polynomial(lower?), upper.map(|it| self.polynomial(it)), stride)
            }
            Subscript::Section { lower, length, stride } => {
                let first = lower.map(|it| self.polynomial(it)).unwrap_or_default();
                let last = length.and_then(|it| first.plus(&self.polynomial(it))?.minus(&1.into()));
                (first, last, stride)
            }
        };
        let step = stride.map_or(Some(1), |stride| self.polynomial(stride).as_constant());
        self.counter(range, &first, last.as_ref(), step).map(Step::Element)
    }

    pub fn associate(&mut self, name: SymbolId) {
        let tree = self.tree;
        let Some(selector) = tree[name].selector else { return };
        self.expression(selector, if tree.base_variable(selector).is_some() { Access::Address } else { Access::Read });
        let is_section = tree[selector].ty.rank() > 0 && matches!(tree[selector].kind, ExprKind::Index { .. });
        let location = self.location(selector).filter(|it| !is_section && !it.path.contains(&Step::All));
        self.aliases.insert(name, location);
    }

    fn call(&mut self, expression: ExprId) {
        let tree = self.tree;
        let ExprKind::Call { callee, arguments } = &tree[expression].kind else { return };
        let (callee, token) = (tree.symbol_of(*callee), tree[expression].range.start);
        if let Some(acquires) = callee.and_then(|callee| lock_operation(tree[callee].name)) {
            self.lock(acquires, arguments.first(), token);
        }
        if arguments.iter().any(|argument| self.is_per_thread(argument.value)) || self.is_per_thread(expression) {
            let results = arguments.iter().filter_map(|it| self.result_variable(it)).collect::<Vec<_>>();
            results.into_iter().for_each(|symbol| self.taint(symbol));
        }
        if callee.is_some_and(|callee| tree[callee].has(Attributes::INTRINSIC)) && tree.language == Language::Fortran {
            return;
        }
        let arguments = arguments.iter().map(|argument| self.actual(argument.value)).collect();
        self.out.calls.push(Call {
            expression,
            callee,
            arguments,
            locks: self.locks(),
            context: self.context,
            order: self.order,
        });
        self.order += 1;
    }

    /// The scalar that a callee may set through `argument`.
    fn result_variable(&self, argument: &Argument) -> Option<SymbolId> {
        let symbol = match self.tree[argument.value].kind {
            ExprKind::Unary(UnaryOp::AddressOf, operand) => self.tree.symbol_of(operand),
            _ => self.tree.symbol_of(argument.value).filter(|_| argument.access.may_write()),
        };
        let is_own = |&it: &SymbolId| {
            self.analysis.owner(self.tree, self.context.construct, it) != Owner::Original
                || self.context.construct.is_none()
        };
        symbol.filter(|&it| self.tree[it].ty.is_scalar()).filter(is_own)
    }

    fn lock(&mut self, acquires: bool, argument: Option<&Argument>, token: u32) {
        let tree = self.tree;
        let variable = argument.and_then(|argument| match tree[argument.value].kind {
            ExprKind::Unary(UnaryOp::AddressOf, operand) => tree.symbol_of(operand),
            _ => tree.symbol_of(argument.value).filter(|&it| !tree[it].ty.is_pointer()),
        });
        let lock = Lock::Routine(variable.filter(|&it| !tree[it].has(Attributes::PARAMETER)).map(|it| tree[it].name));
        if acquires {
            return self.held.push((lock, token, self.context.guard));
        }
        // A lock that is set and unset around nothing, or under different conditions, passes a signal.
        let held = self
            .held
            .iter()
            .rev()
            .take(8)
            .position(|held| held.0 == lock)
            .map(|it| self.held.remove(self.held.len() - 1 - it));
        let guards_nothing = |from: u32| {
            self.out.uses.iter().rev().take_while(|it| it.range.start > from).all(|it| it.access == Access::Address)
        };
        if held.is_none_or(|held| held.2 != self.context.guard || guards_nothing(held.1)) {
            self.out.handshakes.push(token);
        }
    }

    pub fn actual(&mut self, argument: ExprId) -> Actual {
        let (tree, ty) = (self.tree, &self.tree[argument].ty);
        let value = (ty.class() == TypeClass::Integer && ty.rank() == 0).then(|| self.polynomial(argument));
        if tree.language == Language::Fortran {
            return Actual { location: self.location(argument), value };
        }
        let (pointer, offset) =
            pointer_sum(tree, argument).map_or((tree.strip_parens(argument), None), |it| (it.0, Some(it.1)));
        let location = match tree[pointer].kind {
            ExprKind::Unary(UnaryOp::AddressOf, operand) if offset.is_none() => self.location(operand),
            _ if tree[pointer].ty.rank() > 0 || tree.is_c_pointer(pointer) => {
                let offset = offset.map(|offset| self.polynomial(offset)).unwrap_or_default();
                let through = tree.is_c_pointer(pointer).then_some(Step::Through);
                let steps = through.into_iter().chain([Step::Element(offset)]);
                match tree.symbol_of(pointer).filter(|&it| tree[it].is_variable()) {
                    Some(symbol) => Some(self.resolve(symbol, steps.collect(), tree[pointer].range.start)),
                    None => self
                        .location(pointer)
                        .map(|it| Location { path: it.path.into_iter().chain(steps).collect(), ..it }),
                }
            }
            _ => None,
        };
        Actual { location, value }
    }

    pub fn clauses_on_entry(&mut self, id: ConstructId) {
        let construct = &self.tree[id];
        for clause in &construct.clauses {
            for (operand, access) in clause_operands(clause) {
                match (clause.kind, access) {
                    (ClauseKind::Firstprivate | ClauseKind::Linear, _)
                        if clause.values(omp_ir::Keyword::Step).all(|&step| step != operand) => {}
                    (_, Access::Read) => self.expression(operand, access),
                    (ClauseKind::Detach | ClauseKind::Init | ClauseKind::Destroy | ClauseKind::UsesAllocators, _) => {
                        self.expression(operand, Access::Address);
                    }
                    _ => {}
                }
            }
        }
        for variable in &self.analysis.facts[id].variables {
            let is_read = matches!(variable.sharing, Sharing::Firstprivate | Sharing::Linear | Sharing::Induction);
            if is_read && variable.rule != Rule::IterationVariable {
                self.touch_variable(variable.symbol, Access::Read, Role::Clause(id), construct.directive);
            }
        }
    }

    pub fn clauses_on_exit(&mut self, id: ConstructId) {
        let (tree, construct) = (self.tree, &self.tree[id]);
        for reduction in &construct.reductions {
            let joins = construct.clauses[reduction.clause].kind == ClauseKind::InReduction;
            if let Some(location) = self.location(reduction.item) {
                self.touch(
                    location,
                    if joins { Access::Address } else { Access::Update },
                    Role::Clause(id),
                    tree[reduction.item].range,
                );
            }
        }
        for variable in &self.analysis.facts[id].variables {
            if matches!(variable.sharing, Sharing::Lastprivate | Sharing::Linear | Sharing::Induction) {
                // Compilers leave out the write to a loop's variable when nothing reads it.
                let access = if variable.rule == Rule::IterationVariable { Access::Address } else { Access::Write };
                let range = if let Rule::Clause(index) = variable.rule {
                    construct.clauses[index].range
                } else {
                    construct.directive
                };
                self.touch_variable(variable.symbol, access, Role::Clause(id), range);
            }
        }
        construct.items(ClauseKind::Copyprivate).for_each(|item| self.expression(item, Access::Address));
    }
}

/// `pointer + offset`
fn pointer_sum(tree: &Tree, sum: ExprId) -> Option<(ExprId, ExprId)> {
    let ExprKind::Binary(BinaryOp::Add, left, right) = tree[tree.strip_parens(sum)].kind else { return None };
    (tree.is_c_pointer(left) || tree[left].ty.rank() > 0).then_some((tree.strip_parens(left), right))
}

fn is_constant(tree: &Tree, value: ExprId) -> bool {
    tree.expressions_in(value).all(|(part, _)| match tree[part].kind {
        ExprKind::Name(symbol) => tree[symbol].kind == SymbolKind::Constant,
        _ => true,
    })
}

/// Whether a procedure of this name sets a lock, or unsets one.
pub(super) fn lock_operation(name: Name) -> Option<bool> {
    let name = name.to_str().to_ascii_lowercase();
    let words = || name.split('_');
    let is_lock = words().any(|word| matches!(word, "lock" | "unlock" | "trylock" | "wrlock" | "rdlock"));
    let manages = words().any(|word| matches!(word, "init" | "destroy" | "create" | "free" | "new"));
    (is_lock && !manages).then(|| !words().any(|word| matches!(word, "unlock" | "unset" | "release")))
}

/// The variable that `statement` folds a value into, with the operator of the reduction that could do it.
fn accumulation(tree: &Tree, statement: ExprId) -> Option<(ExprId, BinaryOp)> {
    let (target, operator, operands): (_, _, SmallVec<[ExprId; 2]>) =
        match (as_update(tree, statement), &tree[statement].kind) {
            (Some(crate::Atomic { location, operation: AtomicOperation::Update(steps), .. }), _) => {
                let operator = match steps.first()?.operator {
                    BinaryOp::Subtract | BinaryOp::Add => BinaryOp::Add,
                    operator => operator,
                };
                let folds = |step: &crate::AtomicStep| match step.operator {
                    BinaryOp::Subtract => !step.reversed,
                    BinaryOp::Divide | BinaryOp::ShiftLeft | BinaryOp::ShiftRight => false,
                    _ => true,
                };
                steps
                    .iter()
                    .all(folds)
                    .then(|| (location, operator, steps.iter().filter_map(|step| step.operand).collect()))?
            }
            (_, &ExprKind::Assign { operator: None, target, value }) => {
                let (operator, left, right) = match tree[tree.strip_parens(value)].kind {
                    ExprKind::Binary(operator @ (BinaryOp::And | BinaryOp::Or), left, right) => (operator, left, right),
                    ExprKind::Conditional { test, then, otherwise } => {
                        (extreme(tree, test, then, otherwise)?, then, otherwise)
                    }
                    ExprKind::Call { callee, ref arguments } => {
                        match (tree.word_of(callee)?.as_bytes(), &arguments[..]) {
                            (b"fmax" | b"fmaxf" | b"fmaxl", [left, right]) => (BinaryOp::Max, left.value, right.value),
                            (b"fmin" | b"fminf" | b"fminl", [left, right]) => (BinaryOp::Min, left.value, right.value),
                            _ => return None,
                        }
                    }
                    _ => return None,
                };
                let (_, other) =
                    [(left, right), (right, left)].into_iter().find(|it| tree.same_expression(it.0, target))?;
                (target, operator, [other].into_iter().collect())
            }
            _ => return None,
        };
    let variable = tree.base_variable(target)?;
    operands.iter().all(|&operand| !tree.mentions(operand, variable)).then_some((target, operator))
}

/// What `test ? then : otherwise` computes, if it is the greater or the lesser of the two.
pub(super) fn extreme(tree: &Tree, test: ExprId, then: ExprId, otherwise: ExprId) -> Option<BinaryOp> {
    let ExprKind::Binary(operator, left, right) = tree[tree.strip_parens(test)].kind else { return None };
    let orders = [(operator, left, right), (operator.mirrored()?, right, left)];
    match orders.into_iter().find(|it| tree.same_expression(it.1, then) && tree.same_expression(it.2, otherwise))?.0 {
        BinaryOp::Greater | BinaryOp::GreaterEqual => Some(BinaryOp::Max),
        BinaryOp::Less | BinaryOp::LessEqual => Some(BinaryOp::Min),
        _ => None,
    }
}
