//! Turns integer expressions into polynomials and conditions into guards, following assignments where that is safe.

use omp_ir::{DirectiveKind, Language, Name, TokenRange};
use rustc_hash::{FxHashMap, FxHashSet};

use super::footprint::{Context, Footprint, Guard, GuardId, Location, LoopId, Value, ValueId, any_in};
use super::polynomial::{Atom, Polynomial};
use super::solver::Relation;
use super::walk::Walker;
use crate::{
    Access, Analysis, Attributes, BinaryOp, ExprId, ExprKind, Home, ProcedureKind, StmtId, StmtKind, SymbolId,
    SymbolKind, Tree, TypeClass, UnaryOp,
};

/// How deep an expression is looked into.
const MAX_DEPTH: u32 = 24;

/// Which assignments may have given a variable its value: how many precede it, and the loop that repeats one.
type Version = (SymbolId, usize, Option<LoopId>);

/// What is known of scalar variables at the current point of a walk.
#[derive(Default)]
pub(super) struct Known {
    /// The labels that a jump can reach, in order.
    joins: Vec<u32>,
    /// A value, the tokens in which it may hold, and whether it is that of a loop's variable.
    definitions: FxHashMap<SymbolId, (Polynomial, TokenRange, bool)>,
    /// What a C pointer points to, and the tokens in which that may hold.
    pointees: FxHashMap<SymbolId, (Location, TokenRange)>,
    per_thread: FxHashSet<SymbolId>,
    interned: FxHashMap<(Vec<Name>, Vec<Version>), ValueId>,
}

impl Known {
    pub fn new(tree: &Tree, analysis: &Analysis, targets: &FxHashSet<Name>, footprint: &mut Footprint) -> Self {
        let mut known = Self::default();
        let own = tree.procedures.values().next().map(|procedure| tree[procedure.body].range).unwrap_or_default();
        for reference in analysis.references.iter().filter(|reference| reference.access.may_write()) {
            footprint.sets.entry(reference.symbol).or_default().push(reference.token);
            let is_host_variable =
                !own.contains(reference.token) && tree[reference.symbol].is_declared_in(TokenRange::new(0, own.end));
            if is_host_variable || reference.access == Access::Address && tree.language == Language::C {
                footprint.exposed.insert(reference.symbol);
            }
        }
        let joins = tree.statements.values().filter(|statement| match &statement.kind {
            StmtKind::Label(label) => targets.contains(label),
            kind => matches!(kind, StmtKind::Case(_)),
        });
        known.joins = joins.map(|statement| statement.range.start).collect();
        known.joins.sort_unstable();
        known
    }

    pub fn bind_index(&mut self, variable: SymbolId, value: Option<Polynomial>, body: TokenRange) {
        self.definitions.extend(value.map(|value| (variable, (value, body, true))));
    }
}

impl Walker<'_> {
    /// Notes that `symbol` has `value` from the token `from` on.
    pub fn define(&mut self, symbol: SymbolId, value: ExprId, from: u32) {
        let (tree, ty) = (self.tree, &self.tree[symbol].ty);
        if self.is_per_thread(value) {
            self.known.per_thread.insert(symbol);
        }
        let home = if let Home::Item { scope, .. } = tree[symbol].home { tree[scope].procedure } else { None };
        let in_main = home.is_some_and(|procedure| tree[procedure].kind == ProcedureKind::Program);
        let is_shared = tree[symbol].has(Attributes::STATIC) && (!in_main || tree[symbol].common.is_some());
        let is_aliased =
            tree[symbol].has(Attributes::TARGET | Attributes::EQUIVALENCED) || ty.is_pointer() || ty.is_volatile();
        let is_whole = matches!(ty.class(), TypeClass::Integer)
            && ty.rank() == 0
            && ty.element_size().is_none_or(|size| size >= 4);
        if is_whole && !is_shared && !is_aliased && !self.out.exposed.contains(&symbol) {
            let value = self.polynomial(value);
            self.known.definitions.insert(symbol, (value, TokenRange::new(from, self.dominated), false));
        } else if self.is_plain_pointer(symbol, value) {
            let holds = TokenRange::new(from, self.dominated);
            let pointee = self.actual(value).location.filter(|it| {
                !it.is_indirect() || it.symbol.is_some_and(|base| base != symbol && !self.out.is_set_in(base, holds))
            });
            self.known.pointees.extend(pointee.map(|pointee| (symbol, (pointee, holds))));
        }
    }

    /// Notes that `symbol` is given a value that depends on the thread.
    pub fn taint(&mut self, symbol: SymbolId) {
        self.known.per_thread.insert(symbol);
    }

    pub fn is_per_thread(&self, expression: ExprId) -> bool {
        self.analysis.references_in(self.tree[expression].range).iter().any(|reference| {
            let symbol = &self.tree[reference.symbol];
            let name = symbol.name.as_bytes();
            self.known.per_thread.contains(&reference.symbol)
                || symbol.has(Attributes::THREADPRIVATE | Attributes::THREAD_LOCAL)
                || matches!(
                    name,
                    b"omp_get_thread_num"
                        | b"omp_get_team_num"
                        | b"omp_get_ancestor_thread_num"
                        | b"omp_in_parallel"
                        | b"pthread_self"
                )
                || !symbol.is_variable() && !symbol.has(Attributes::SYSTEM) && symbol.name.to_str().contains("thread")
        })
    }

    /// Whether which thread runs the current code depends on its number.
    pub fn is_under_thread_guard(&self) -> bool {
        let conditions = self.out.guards_around(self.context.guard).take(8).flat_map(|guard| &guard.conditions);
        conditions.flat_map(|condition| condition.0.atoms()).any(|atom| self.out.is_per_thread(atom))
    }

    /// Whether `symbol` is a local C pointer that only its own assignments change, and `value` needs no conversion.
    fn is_plain_pointer(&self, symbol: SymbolId, value: ExprId) -> bool {
        let (pointer, ty) = (&self.tree[symbol], &self.tree[value].ty);
        let is_alike = if ty.rank() > 0 { ty.rank() == 1 } else { pointer.ty.has_same_elements(ty) };
        self.tree.language == Language::C
            && pointer.ty.is_pointer()
            && is_alike
            && !pointer.has(Attributes::STATIC)
            && !self.out.exposed.contains(&symbol)
    }

    /// Whether the value that `symbol` is given before the tokens `holds` is the only one that can reach `token`.
    fn reaches(&self, symbol: SymbolId, holds: TokenRange, token: u32) -> bool {
        let between = TokenRange::new(holds.start, token);
        let mut repeats = self.out.loops_around(self.context.within).map(|it| self.out.loops[it].range);
        holds.contains(token)
            && !self.out.is_set_in(symbol, between)
            && !any_in(&self.known.joins, between)
            && !repeats.any(|range| range.start >= holds.start && self.out.is_set_in(symbol, range))
    }

    fn definition(&self, symbol: SymbolId, token: u32) -> Option<Polynomial> {
        let (value, holds, is_index) = self.known.definitions.get(&symbol)?;
        (*is_index && holds.contains(token) || self.reaches(symbol, *holds, token)).then(|| value.clone())
    }

    /// What the C pointer `symbol` points to at `token`. On a device it may have been translated.
    pub fn pointee(&self, symbol: SymbolId, token: u32) -> Option<&Location> {
        let (pointee, holds) = self.known.pointees.get(&symbol)?;
        let mut around =
            self.context.construct.into_iter().flat_map(|it| self.tree.ancestors(it)).map(|it| &self.tree[it]);
        let is_moved = around.any(|it| it.range.start >= holds.start && it.kind.accepts(omp_ir::ClauseKind::Map));
        (!is_moved && self.reaches(symbol, *holds, token)).then_some(pointee)
    }

    pub fn polynomial(&mut self, expression: ExprId) -> Polynomial {
        self.reduce(expression, MAX_DEPTH)
    }

    fn reduce(&mut self, expression: ExprId, depth: u32) -> Polynomial {
        let expression = self.tree.strip_parens(expression);
        let expanded = depth.checked_sub(1).and_then(|depth| self.expand(expression, depth));
        expanded.unwrap_or_else(|| Atom::Value(self.opaque(expression)).into())
    }

    fn expand(&mut self, expression: ExprId, depth: u32) -> Option<Polynomial> {
        let (tree, node) = (self.tree, &self.tree[expression]);
        if !matches!(node.ty.class(), TypeClass::Integer | TypeClass::Unknown) || node.ty.rank() > 0 {
            return tree.constant(expression).map(Polynomial::from);
        }
        match node.kind {
            ExprKind::Name(symbol) => {
                tree[symbol].value.map(Polynomial::from).or_else(|| self.definition(symbol, node.range.start))
            }
            ExprKind::Unary(UnaryOp::Plus, operand) => Some(self.reduce(operand, depth)),
            ExprKind::Unary(UnaryOp::Negate, operand) => self.reduce(operand, depth).times(&(-1).into()),
            ExprKind::Cast(operand, _)
                if tree[operand].ty.class() == TypeClass::Integer && node.ty.element_size() >= Some(4) =>
            {
                Some(self.reduce(operand, depth))
            }
            ExprKind::Binary(operator, left, right) => {
                let (left, right) = (self.reduce(left, depth), self.reduce(right, depth));
                match operator {
                    BinaryOp::Add => left.plus(&right),
                    BinaryOp::Subtract => left.minus(&right),
                    BinaryOp::Multiply => left.times(&right),
                    BinaryOp::ShiftLeft if left.as_constant().is_none() => {
                        left.times(&operator.apply(1, right.as_constant()?)?.into())
                    }
                    _ => Some(operator.apply(left.as_constant()?, right.as_constant()?)?.into()),
                }
            }
            ExprKind::Call { callee, .. } => match tree.word_of(callee)?.as_bytes() {
                b"omp_get_thread_num" => Some(self.thread(DirectiveKind::Parallel, node.range)),
                b"omp_get_team_num" => Some(self.thread(DirectiveKind::Teams, node.range)),
                _ => None,
            },
            _ => tree.constant(expression).map(Polynomial::from),
        }
    }

    /// The number of the current thread in the innermost `parallel`, or of the team in the innermost `teams`.
    pub fn thread(&mut self, team: DirectiveKind, range: TokenRange) -> Polynomial {
        use DirectiveKind::*;
        let tree = self.tree;
        let mut around = self.context.construct.into_iter().flat_map(|it| tree.ancestors(it));
        match around.find(|&it| {
            tree[it].kind == team || team == Parallel && matches!(tree[it].kind, Task | Taskloop | Teams | Target)
        }) {
            Some(construct) if tree[construct].kind == team => Atom::Thread(Some(construct)).into(),
            None if team == Parallel => Atom::Thread(None).into(),
            _ => self.fresh(Value { range, is_volatile: true, is_per_thread: true, ..Value::default() }),
        }
    }

    pub fn fresh(&mut self, value: Value) -> Polynomial {
        Atom::Value(self.out.values.alloc(value)).into()
    }

    fn describe(&self, expression: ExprId) -> Value {
        let (tree, range) = (self.tree, self.tree[expression].range);
        let mut around = self.context.construct.into_iter().flat_map(|it| tree.ancestors(it));
        let team = around.find(|&it| tree[it].kind == DirectiveKind::Parallel);
        let mut value = Value { range, team, is_per_thread: self.is_per_thread(expression), ..Value::default() };
        for reference in self.analysis.references_in(range).iter().filter(|it| it.access != Access::Inquire) {
            let symbol = &tree[reference.symbol];
            let is_pure =
                symbol.has(Attributes::INTRINSIC | Attributes::PURE) || symbol.name.as_bytes().starts_with(b"omp_get_");
            match symbol.kind {
                SymbolKind::Constant => {}
                SymbolKind::Variable | SymbolKind::Unknown => value.symbols.push(reference.symbol),
                _ => value.is_volatile |= !is_pure,
            }
            let is_number = |it: Polynomial| it.atoms().any(|atom| atom == Atom::Thread(team));
            value.names_thread |= symbol.name == "omp_get_thread_num"
                || self.definition(reference.symbol, reference.token).is_some_and(is_number);
            value.is_volatile |= symbol.ty.is_volatile() || symbol.selector.is_some();
        }
        value.is_equality = matches!(tree[expression].kind, ExprKind::Binary(BinaryOp::Equal | BinaryOp::NotEqual, ..));
        value.modulus = match &tree[expression].kind {
            ExprKind::Binary(BinaryOp::Remainder, _, divisor) => tree.constant(*divisor),
            ExprKind::Binary(BinaryOp::BitAnd, _, mask) => tree.constant(*mask).and_then(|mask| mask.checked_add(1)),
            ExprKind::Call { callee, arguments }
                if tree.word_of(*callee).is_some_and(|it| it == "mod" || it == "modulo") =>
            {
                arguments.get(1).and_then(|divisor| tree.constant(divisor.value))
            }
            _ => None,
        };
        value.parameter = tree
            .symbol_of(expression)
            .filter(|&it| tree[it].has(Attributes::PARAMETER) && !self.out.sets.contains_key(&it));
        value
    }

    fn opaque(&mut self, expression: ExprId) -> ValueId {
        let value = self.describe(expression);
        let version = |&symbol: &SymbolId| {
            let sets =
                self.out.sets.get(&symbol).map_or(0, |it| it.partition_point(|&token| token < value.range.start));
            let mut around =
                self.out.loops_around(self.context.within).take_while(|_| self.out.sets.contains_key(&symbol));
            (symbol, sets, around.find(|&it| self.out.is_set_in(symbol, self.out.loops[it].range)))
        };
        let texts = self.tree.tokens_of(value.range).iter().map(|token| token.text);
        let key = (texts.collect(), value.symbols.iter().map(version).collect());
        if value.is_volatile {
            return self.out.values.alloc(value);
        }
        *self.known.interned.entry(key).or_insert_with(|| self.out.values.alloc(value))
    }

    /// `context`, further inside code that runs only when `condition` is `expected`.
    pub fn guarded(&mut self, context: Context, condition: ExprId, expected: bool, body: Option<StmtId>) -> Context {
        let tree = self.tree;
        let (mut conditions, mut pending) = (Vec::new(), vec![(condition, expected)]);
        let mut is_lenient = true;
        while let Some((part, expected)) = pending.pop() {
            let part = tree.strip_parens(part);
            match (&tree[part].kind, expected) {
                (&ExprKind::Unary(UnaryOp::Not, operand), _) => pending.push((operand, !expected)),
                (&ExprKind::Binary(BinaryOp::And, left, right), true)
                | (&ExprKind::Binary(BinaryOp::Or, left, right), false) => {
                    pending.extend([(right, expected), (left, expected)]);
                }
                (kind, _) => {
                    is_lenient &= match kind {
                        ExprKind::Binary(BinaryOp::Equal, ..) => !expected,
                        ExprKind::Binary(operator, ..) => {
                            *operator != BinaryOp::NotEqual && operator.mirrored().is_some()
                        }
                        _ => expected && tree.is_c_pointer(part),
                    };
                    let relation = if expected { Relation::NotZero } else { Relation::Zero };
                    conditions
                        .push(self.comparison(part, expected).unwrap_or_else(|| (self.polynomial(part), relation)));
                }
            }
        }
        let is_fatal = body.is_some_and(|body| self.is_fatal(body));
        let guard = Guard {
            parent: context.guard,
            range: tree[condition].range,
            conditions,
            is_lenient,
            is_fatal,
            ..Guard::default()
        };
        Context { guard: Some(self.out.guards.alloc(guard)), ..context }
    }

    pub fn is_false(&mut self, condition: ExprId) -> bool {
        let (tree, condition) = (self.tree, self.tree.strip_parens(condition));
        if tree[condition].kind == ExprKind::Literal {
            return tree.text(tree[condition].range).parse::<f64>() == Ok(0.0);
        }
        let (value, relation) =
            self.comparison(condition, true).unwrap_or_else(|| (self.polynomial(condition), Relation::NotZero));
        value.as_constant().is_some_and(|value| match relation {
            Relation::Zero => value != 0,
            Relation::NotZero => value == 0,
            Relation::NotNegative => value < 0,
        })
    }

    fn comparison(&mut self, test: ExprId, expected: bool) -> Option<(Polynomial, Relation)> {
        let tree = self.tree;
        let ExprKind::Binary(operator, left, right) = tree[test].kind else { return None };
        let is_integer = |it: ExprId| {
            matches!(tree[it].ty.class(), TypeClass::Integer | TypeClass::Unknown) && tree[it].ty.rank() == 0
        };
        operator.mirrored().filter(|_| is_integer(left) && is_integer(right))?;
        let difference = self.polynomial(left).minus(&self.polynomial(right))?;
        let (sign, gap) = match (operator, expected) {
            (BinaryOp::Equal | BinaryOp::NotEqual, _) => {
                let is_equal = (operator == BinaryOp::Equal) == expected;
                return Some((difference, if is_equal { Relation::Zero } else { Relation::NotZero }));
            }
            (BinaryOp::GreaterEqual, true) | (BinaryOp::Less, false) => (1, 0),
            (BinaryOp::Greater, true) | (BinaryOp::LessEqual, false) => (1, 1),
            (BinaryOp::LessEqual, true) | (BinaryOp::Greater, false) => (-1, 0),
            _ => (-1, 1),
        };
        Some((difference.times(&sign.into())?.minus(&gap.into())?, Relation::NotNegative))
    }

    /// The context of `arm`, which `selector` or a mask chooses.
    pub fn selected(&mut self, selector: ExprId, arm: StmtId, is_mask: bool) -> Context {
        let (range, is_fatal) = (self.tree[selector].range, self.is_fatal(arm));
        let value = Value { is_equality: !is_mask, parameter: None, ..self.describe(selector) };
        let condition = (self.fresh(value), Relation::NotZero);
        let choice = (!is_mask).then_some(self.tree[arm].range.start);
        let guard = Guard {
            parent: self.context.guard,
            range,
            conditions: vec![condition],
            choice,
            is_lenient: is_mask,
            is_fatal,
            ..Guard::default()
        };
        Context { guard: Some(self.out.guards.alloc(guard)), ..self.context }
    }

    /// A guard like `guard`, for another case of its `switch`.
    pub fn reselect(&mut self, guard: GuardId, case: TokenRange) -> GuardId {
        let guard = self.out.guards[guard].clone();
        self.out.guards.alloc(Guard { choice: guard.choice.map(|_| case.start), ..guard })
    }
}

impl Footprint {
    pub(crate) fn is_per_thread(&self, atom: Atom) -> bool {
        match atom {
            Atom::Thread(_) => true,
            Atom::Value(value) => self.values[value].is_per_thread,
            _ => false,
        }
    }
}
