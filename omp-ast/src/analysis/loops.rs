//! Canonical loop nest form (OpenMP 5.2, section 4.4) and canonical loop sequences (6.0, section 6.4).

use omp_ir::{Association, Clause, ClauseKind, Directive, DirectiveKind, Language, LoopModifier, TokenRange};

use super::{Analysis, CanonicalLoop, Facts, LoopNest, LoopTest, Refusal};
use crate::codes::{INVALID_OPERAND, LOOP_NEST, NONCANONICAL_LOOP};
use crate::{
    BinaryOp, Construct, ConstructId, ExprId, ExprKind, ItemDiagnostic, StmtId, StmtKind, SymbolId, Tree, TypeClass,
    UnaryOp,
};

/// Finds the loops that the construct affects. Those inside it have their facts already.
pub(super) fn associate(tree: &Tree, id: ConstructId, analysis: &Analysis, facts: &mut Facts) -> Result<(), Refusal> {
    let construct = &tree[id];
    let Some(body) = construct.body else { return Ok(()) };
    if let Some(inner) = tree.inner_leaf(id) {
        let outer = tree.ancestors(id).take_while(|&it| tree[it].joined).filter_map(|it| tree[it].parent);
        if outer.chain([id]).any(|leaf| tree[leaf].has_loops()) {
            facts.nest.clone_from(&analysis.facts[inner].nest);
        }
        // `for simd ordered(2)` asks for more loops than its inner leaf does.
        if facts.nest.is_none() || !construct.has(ClauseKind::Ordered) {
            return Ok(());
        }
    }
    if construct.kind == DirectiveKind::Fuse {
        facts.sequence =
            tree.flatten(body).into_iter().map(|nest| sequence_member(tree, nest)).collect::<Result<_, _>>()?;
    } else if construct.has_loops() {
        let body = tree.leaves(id).last().and_then(|innermost| tree[innermost].body).unwrap_or(body);
        let (depth, clause) = depth(tree, construct)?;
        let depth = depth.max(demanded_depth(tree, id));
        let nest = loop_nest(tree, body, depth).map_err(|refusal| {
            let message = format!("this affects {depth} loop{}", if depth == 1 { "" } else { "s" });
            refusal.map(|it| Box::new(it.with_label(clause.unwrap_or(construct.directive), message)))
        })?;
        let checked = check_shape(tree, construct, &nest);
        facts.nest = Some(nest);
        checked?;
    }
    Ok(())
}

impl Construct {
    /// Whether it is associated with a loop nest.
    pub fn has_loops(&self) -> bool {
        self.kind.spec().association == Association::LoopNest
            || self.has(ClauseKind::Apply) && self.kind != DirectiveKind::Fuse
    }

    /// Whether it replaces its loops with others, which a directive around it may affect.
    pub fn transforms_loops(&self) -> bool {
        self.kind.is_loop_transformation() || self.has(ClauseKind::Apply)
    }
}

/// How many loops `construct` affects, and the clause that says so.
fn depth(tree: &Tree, construct: &Construct) -> Result<(usize, Option<TokenRange>), Refusal> {
    let mut depth = (if construct.kind == DirectiveKind::Interchange { 2 } else { 1 }, None);
    for clause in &construct.clauses {
        let count = match (clause.kind, clause.expression()) {
            (ClauseKind::Sizes | ClauseKind::Permutation, _) => clause.list().len(),
            (ClauseKind::Apply, _) => applied_depth(tree, construct.kind, clause),
            (ClauseKind::Collapse | ClauseKind::Ordered, Some(&count)) => {
                let message = format!("`{}` needs a positive constant", clause.kind);
                let value = tree.constant(count).and_then(|it| usize::try_from(it).ok()).filter(|&it| it > 0);
                value.ok_or_else(|| {
                    refuse_expression(tree, count, ItemDiagnostic::new(&INVALID_OPERAND, tree[count].range, message))
                })?
            }
            _ => continue,
        };
        depth = depth.max((count, Some(clause.range)));
    }
    Ok(depth)
}

/// How many loops the directives around a `reverse` or `interchange` want of it. It passes on those below its own.
fn demanded_depth(tree: &Tree, id: ConstructId) -> usize {
    let passes_on = matches!(tree[id].kind, DirectiveKind::Reverse | DirectiveKind::Interchange);
    let demand = |outer: ConstructId| {
        let wanted = depth(tree, &tree[outer]).ok()?.0.max(demanded_depth(tree, outer));
        let nest = loop_nest(tree, tree[outer].body?, wanted).ok().filter(|nest| nest.generator == Some(id))?;
        Some(wanted - nest.loops.len())
    };
    tree[id].parent.filter(|&outer| passes_on && tree[outer].has_loops()).and_then(demand).unwrap_or(0)
}

/// How deep into the source's nest the directives of an `apply` clause reach. Only the innermost generated loops have
/// the source's further loops right inside them.
fn applied_depth(tree: &Tree, kind: DirectiveKind, clause: &Clause<ExprId>) -> usize {
    use DirectiveKind::{Interchange, Nothing, Reverse, Stripe, Tile};
    let modifier = clause.keyword::<LoopModifier>();
    if !matches!(
        (kind, modifier),
        (Tile, Some(LoopModifier::Intratile))
            | (Stripe, Some(LoopModifier::Grid))
            | (Interchange | Reverse | Nothing, _)
    ) {
        return 0;
    }
    let indices = modifier.into_iter().flat_map(|it| clause.values(it.into()));
    let mut indices = indices.filter_map(|&index| usize::try_from(tree.constant(index)?).ok());
    let reach = |(position, directive): (usize, &Directive<ExprId>)| {
        let listed = directive.items(ClauseKind::Sizes).chain(directive.items(ClauseKind::Permutation)).count();
        indices.next().unwrap_or(position + 1) + listed.saturating_sub(1).max((directive.kind() == Interchange).into())
    };
    clause.directives().enumerate().map(reach).max().unwrap_or(0)
}

/// The outermost `depth` loops of the nest that `statement` is, perhaps inside a block.
pub fn loop_nest(tree: &Tree, mut statement: StmtId, depth: usize) -> Result<LoopNest, Refusal> {
    let mut nest = LoopNest::default();
    while nest.loops.len() < depth {
        let (before, inner, after) = find_loop(tree, statement, nest.loops.len())?;
        match nest.loops.last_mut() {
            Some(outer) => (outer.before, outer.after) = (before, after),
            None => {
                if let Some(&other) = before.iter().chain(&after).find(|&&it| !is_filler(tree, it)) {
                    return Err(misshapen(tree, other, "only a loop may follow a loop directive"));
                }
            }
        }
        if let StmtKind::Construct(generator) = tree[inner].kind {
            check_generator(tree, generator, depth - nest.loops.len())?;
            nest.generator = Some(generator);
            break;
        }
        let inner = canonical_loop(tree, inner)?;
        check_invariance(tree, &nest.loops, &inner)?;
        statement = inner.body;
        nest.loops.push(inner);
    }
    Ok(nest)
}

fn sequence_member(tree: &Tree, statement: StmtId) -> Result<LoopNest, Refusal> {
    match tree[statement].kind {
        StmtKind::Construct(split) if tree[split].kind == DirectiveKind::Split => {
            Ok(LoopNest { loops: Vec::new(), generator: Some(split) })
        }
        _ => loop_nest(tree, statement, 1),
    }
}

/// What a nest may hold around its next loop without any effect.
fn is_filler(tree: &Tree, statement: StmtId) -> bool {
    match tree[statement].kind {
        StmtKind::Construct(it) => tree[it].kind == DirectiveKind::Nothing && tree[it].body.is_none(),
        _ => tree.flatten(statement).is_empty(),
    }
}

/// The statements that `statement` merely groups.
fn contents(tree: &Tree, statement: StmtId) -> Option<&[StmtId]> {
    match &tree[statement].kind {
        StmtKind::Block { statements, .. } => Some(statements),
        StmtKind::Construct(it) if tree[*it].kind == DirectiveKind::Nothing && !tree[*it].transforms_loops() => {
            Some(tree[*it].body.as_slice())
        }
        _ => None,
    }
}

fn is_loop(tree: &Tree, statement: StmtId) -> bool {
    match tree[statement].kind {
        StmtKind::For { .. } | StmtKind::Do { .. } | StmtKind::While { .. } | StmtKind::Concurrent { .. } => true,
        StmtKind::Construct(construct) => tree[construct].transforms_loops(),
        _ => false,
    }
}

/// The one loop in `body`, with the intervening code before and after it.
fn find_loop(tree: &Tree, body: StmtId, found: usize) -> Result<(Vec<StmtId>, StmtId, Vec<StmtId>), Refusal> {
    let holds_loop = |&statement: &StmtId| {
        let mut pending = vec![statement];
        std::iter::from_fn(|| pending.pop().inspect(|&it| pending.extend(contents(tree, it).unwrap_or_default())))
            .any(|it| is_loop(tree, it))
    };
    let (mut before, mut inner, mut after) = (Vec::new(), body, Vec::new());
    while let Some(statements) = contents(tree, inner) {
        let Some(index) = statements.iter().position(holds_loop) else { break };
        before.extend(&statements[..index]);
        after.splice(..0, statements[index + 1..].iter().copied());
        inner = statements[index];
    }
    if !is_loop(tree, inner) {
        let noun = if tree.language == Language::C { "`for`" } else { "`do`" };
        let message = match found {
            0 => format!("a {noun} loop must follow the directive"),
            _ => format!("the nest has only {found} loop{}", if found == 1 { "" } else { "s" }),
        };
        return Err(misshapen(tree, tree.flatten(inner).first().copied().unwrap_or(inner), &message));
    }
    if before.iter().chain(&after).all(|&statement| is_filler(tree, statement)) {
        return Ok((Vec::new(), inner, Vec::new()));
    }
    for statement in before.iter().chain(&after).filter(|_| found > 0).flat_map(|&it| tree.statements_in(it)) {
        // Macros wrap their statements in `do … while (0)`.
        let runs_once =
            matches!(tree[statement].kind, StmtKind::While { test: Some(test), .. } if tree.constant(test) == Some(0));
        if is_loop(tree, statement) && !runs_once {
            return Err(misshapen(tree, statement, "the code between the loops of a nest cannot hold another loop"));
        }
        if matches!(tree[statement].kind, StmtKind::Construct(_)) && !is_filler(tree, statement) {
            return Err(misshapen(tree, statement, "the code between the loops of a nest cannot hold a directive"));
        }
    }
    Ok((before, inner, after))
}

fn check_generator(tree: &Tree, generator: ConstructId, wanted: usize) -> Result<(), Refusal> {
    let construct = &tree[generator];
    let generated = match construct.kind {
        _ if construct.has(ClauseKind::Apply) || construct.faulty => return Ok(()),
        DirectiveKind::Tile | DirectiveKind::Stripe => 2 * construct.items(ClauseKind::Sizes).count(),
        DirectiveKind::Unroll => construct.has(ClauseKind::Partial).into(),
        DirectiveKind::Fuse => 1,
        DirectiveKind::Split => 0,
        _ => return construct.body.map_or(Ok(()), |body| loop_nest(tree, body, wanted).map(drop)),
    };
    if generated >= wanted {
        return Ok(());
    }
    let message = format!("`{}` leaves a nest of depth {generated}, but {wanted} is needed", construct.kind);
    Err(Some(Box::new(ItemDiagnostic::new(&LOOP_NEST, construct.directive, message))))
}

/// The bounds of `inner` may use one outer iteration variable, as `a1 * outer + a2`.
fn check_invariance(tree: &Tree, outer: &[CanonicalLoop], inner: &CanonicalLoop) -> Result<(), Refusal> {
    let fault = |expression: ExprId, message| {
        Err(Some(Box::new(ItemDiagnostic::new(&LOOP_NEST, tree[expression].range, message))))
    };
    let mut used = None;
    for &CanonicalLoop { variable, .. } in outer {
        let name = tree[variable].name;
        if variable == inner.variable {
            return Err(misshapen(tree, inner.statement, &format!("two loops of the nest count with `{name}`")));
        }
        if let Some(step) = inner.step.filter(|&step| tree.mentions(step, variable)) {
            return fault(step, format!("the step of an inner loop cannot depend on `{name}`"));
        }
        for bound in [inner.first, inner.bound].into_iter().filter(|&bound| tree.mentions(bound, variable)) {
            if *used.get_or_insert(variable) != variable {
                return fault(bound, "the bounds of an inner loop can depend on only one outer loop".to_owned());
            }
            if !is_linear(tree, bound, variable) {
                return fault(bound, format!("a bound that depends on `{name}` must have the form `a * {name} + b`"));
            }
        }
    }
    let Some(outermost) = outer.first().map(|it| tree[it.body].range) else { return Ok(()) };
    for (expression, _) in inner.header().flat_map(|it| tree.expressions_in(it)) {
        let Some(symbol) = tree.symbol_of(expression) else { continue };
        let is_local = tree[symbol].is_variable() && tree[symbol].is_declared_in(outermost);
        if is_local && outer.iter().all(|it| it.variable != symbol) && tree[symbol].value.is_none() {
            return fault(
                expression,
                format!("`{}` is declared inside the nest, so a bound cannot use it", tree[symbol].name),
            );
        }
    }
    Ok(())
}

fn is_linear(tree: &Tree, mut expression: ExprId, variable: SymbolId) -> bool {
    loop {
        expression = match tree[expression].kind {
            ExprKind::Name(_) => return true,
            ExprKind::Paren(inner)
            | ExprKind::Cast(inner, _)
            | ExprKind::Unary(UnaryOp::Negate | UnaryOp::Plus, inner) => inner,
            ExprKind::Binary(BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply, left, right) => {
                match tree.mentions(right, variable) {
                    false => left,
                    true if tree.mentions(left, variable) => return false,
                    true => right,
                }
            }
            _ => return false,
        };
    }
}

/// The restrictions that only some constructs put on their nests.
fn check_shape(tree: &Tree, construct: &Construct, nest: &LoopNest) -> Result<(), Refusal> {
    let is_doacross = construct.expression(ClauseKind::Ordered).is_some();
    let is_scan = construct.clauses_of(ClauseKind::Reduction).any(|it| it.has(omp_ir::Keyword::Inscan));
    if !is_doacross && !is_scan && !construct.transforms_loops() {
        return Ok(());
    }
    let subject = if is_doacross {
        "`ordered(…)`".to_owned()
    } else {
        format!("this `{}`", construct.kind.spelling(tree.language))
    };
    let mut intervening = nest.loops.iter().flat_map(|it| it.before.iter().chain(&it.after));
    if let Some(&statement) = intervening.find(|&&it| !is_filler(tree, it)) {
        return Err(misshapen(tree, statement, &format!("{subject} needs perfectly nested loops")));
    }
    for (index, inner) in nest.loops.iter().enumerate().filter(|_| !is_scan) {
        if nest.loops[..index].iter().any(|outer| inner.header().any(|it| tree.mentions(it, outer.variable))) {
            return Err(misshapen(
                tree,
                inner.statement,
                &format!("{subject} needs bounds that depend on no outer loop"),
            ));
        }
    }
    Ok(())
}

impl CanonicalLoop {
    /// Its first value, its bound and its step.
    pub fn header(&self) -> impl Iterator<Item = ExprId> + use<> {
        [self.first, self.bound].into_iter().chain(self.step)
    }

    /// What each iteration adds to the variable, if that is a constant.
    pub fn constant_step(&self, tree: &Tree) -> Option<i64> {
        let step = self.step.map_or(Some(1), |step| tree.constant(step))?;
        if self.subtracts { step.checked_neg() } else { Some(step) }
    }
}

/// The variable that the counted loop `statement` starts by setting.
pub fn iteration_variable(tree: &Tree, statement: StmtId) -> Option<SymbolId> {
    match tree[statement].kind {
        StmtKind::Do { control, .. } => tree.symbol_of(control.variable),
        StmtKind::For { init, .. } => Some(initialization(tree, init?)?.0),
        _ => None,
    }
}

/// `var = lb` or `type var = lb`.
fn initialization(tree: &Tree, init: StmtId) -> Option<(SymbolId, ExprId)> {
    match &tree[init].kind {
        StmtKind::Declaration(declaration) => match declaration.entities[..] {
            [entity] => Some((entity.symbol, entity.initializer?)),
            _ => None,
        },
        StmtKind::Expression(expression) => match tree[tree.strip_parens(*expression)].kind {
            ExprKind::Assign { operator: None, target, value } => Some((tree.symbol_of(target)?, value)),
            _ => None,
        },
        _ => None,
    }
}

/// Reads `statement` as one canonical loop.
pub fn canonical_loop(tree: &Tree, statement: StmtId) -> Result<CanonicalLoop, Refusal> {
    let fault = |range, message: &str| {
        let body = tree.children(statement).last().map_or(range, |&body| tree[body].range);
        let header = tree.expressions_in(statement).filter(|it| !body.contains_range(tree[it.0].range));
        let mut header = header.map(|(expression, _)| &tree[expression].kind);
        header
            .all(|kind| *kind != ExprKind::Error)
            .then(|| Box::new(ItemDiagnostic::new(&NONCANONICAL_LOOP, range, message)))
    };
    let keyword = TokenRange::at(tree[statement].range.start);
    let counted = |variable, first, bound, test, (step, subtracts), body| {
        let (before, after) = Default::default();
        CanonicalLoop { statement, variable, first, bound, test, step, subtracts, body, before, after }
    };
    let result = match tree[statement].kind {
        StmtKind::Do { control, body, .. } => {
            let variable = tree.symbol_of(control.variable).ok_or(None)?;
            counted(variable, control.first, control.last, LoopTest::Through, (control.step, false), body)
        }
        StmtKind::For { init, test, increment, body } => {
            let place = |part: Option<ExprId>| part.map_or(keyword, |part| tree[part].range);
            let (variable, first) = init.and_then(|init| initialization(tree, init)).ok_or_else(|| {
                fault(init.map_or(keyword, |init| tree[init].range), "the loop must start by setting one variable")
            })?;
            let name = tree[variable].name;
            let (relation, bound) = test.and_then(|test| comparison(tree, test, variable)).ok_or_else(|| {
                fault(
                    place(test),
                    &format!("the test must compare `{name}` with a bound, by `<`, `<=`, `>`, `>=` or `!=`"),
                )
            })?;
            let step = increment.and_then(|increment| step(tree, increment, variable)).ok_or_else(|| {
                fault(place(increment), &format!("the increment must add a fixed amount to `{name}` or subtract one"))
            })?;
            let mut result = counted(variable, first, bound, LoopTest::Less, step, body);
            result.test = match (relation, result.constant_step(tree)) {
                (BinaryOp::Less, _) | (BinaryOp::NotEqual, Some(1)) => LoopTest::Less,
                (BinaryOp::Greater, _) | (BinaryOp::NotEqual, Some(-1)) => LoopTest::Greater,
                (BinaryOp::LessEqual, _) => LoopTest::LessEqual,
                (BinaryOp::GreaterEqual, _) => LoopTest::GreaterEqual,
                _ => return Err(fault(place(increment), "a loop that tests with `!=` must step by 1 or -1")),
            };
            result
        }
        StmtKind::Concurrent { .. } => {
            return Err(fault(keyword, "a loop directive needs a `do` loop with one variable"));
        }
        _ => return Err(fault(keyword, "the number of iterations must be known before the loop starts")),
    };
    type_fault(tree, &result).map_or(Ok(result), |(range, message)| Err(fault(range, &message)))
}

fn type_fault(tree: &Tree, counted: &CanonicalLoop) -> Option<(TokenRange, String)> {
    use TypeClass::*;
    let (variable, first) = (&tree[counted.variable], tree[counted.first].range);
    if !matches!(variable.ty.class(), Integer | Pointer | Unknown) || variable.ty.rank() > 0 {
        let or_pointer = if tree.language == Language::C { " or a pointer" } else { "" };
        let range = TokenRange::at(first.start.saturating_sub(2));
        return Some((range, format!("the iteration variable `{}` must be an integer{or_pointer}", variable.name)));
    }
    let is_fractional = |&it: &ExprId| matches!(tree[it].ty.class(), Real | Complex) && tree[it].ty.rank() == 0;
    if let Some(operand) = counted.header().skip(1).find(is_fractional).filter(|_| tree.language == Language::C) {
        return Some((tree[operand].range, "the bound and the step of the loop must be integers".to_owned()));
    }
    let step = counted.step.filter(|_| counted.constant_step(tree) == Some(0))?;
    Some((tree[step].range, "the step of the loop is zero".to_owned()))
}

/// `var relational-op ub` or `ub relational-op var`.
fn comparison(tree: &Tree, test: ExprId, variable: SymbolId) -> Option<(BinaryOp, ExprId)> {
    let ExprKind::Binary(operator, left, right) = tree[tree.strip_parens(test)].kind else { return None };
    let mirrored = operator.mirrored().filter(|_| operator != BinaryOp::Equal)?;
    let sides = [(operator, left, right), (mirrored, right, left)];
    let (operator, _, bound) = sides.into_iter().find(|side| tree.symbol_of(side.1) == Some(variable))?;
    (!tree.mentions(bound, variable)).then_some((operator, bound))
}

/// The step of an `incr-expr`, and whether it is subtracted.
fn step(tree: &Tree, increment: ExprId, variable: SymbolId) -> Option<(Option<ExprId>, bool)> {
    let is_variable = |expression| tree.symbol_of(expression) == Some(variable);
    let (operator, step) = match tree[tree.strip_parens(increment)].kind {
        ExprKind::Unary(operator, operand) if is_variable(operand) => return Some((None, operator.increment()? < 0)),
        ExprKind::Assign { operator: Some(operator), target, value } if is_variable(target) => (operator, value),
        ExprKind::Assign { operator: None, target, value } if is_variable(target) => {
            match tree[tree.strip_parens(value)].kind {
                ExprKind::Binary(operator, left, right) if is_variable(left) => (operator, right),
                ExprKind::Binary(BinaryOp::Add, left, right) if is_variable(right) => (BinaryOp::Add, left),
                _ => return None,
            }
        }
        _ => return None,
    };
    let is_valid = matches!(operator, BinaryOp::Add | BinaryOp::Subtract) && !tree.mentions(step, variable);
    is_valid.then_some((Some(step), operator == BinaryOp::Subtract))
}

fn misshapen(tree: &Tree, statement: StmtId, message: &str) -> Refusal {
    let diagnostic = ItemDiagnostic::new(&LOOP_NEST, tree.head(statement), message);
    (tree[statement].kind != StmtKind::Error).then(|| Box::new(diagnostic))
}

fn refuse_expression(tree: &Tree, expression: ExprId, diagnostic: ItemDiagnostic) -> Refusal {
    (!tree.has_errors(expression)).then(|| Box::new(diagnostic))
}
