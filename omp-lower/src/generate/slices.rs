//! How a statement of a `workshare` construct can be cut into slices that threads compute apart.

use omp_ast::{
    Access, Attributes, BinaryOp, ExprId, ExprKind, Home, LoopControl, Node, StmtId, StmtKind, Subscript, SymbolId,
    SymbolKind, Tree, TypeClass,
};

/// A statement with more array operands than this is not cut, which bounds the comparisons between them.
const MOST_ARRAYS: usize = 256;

pub(super) struct Plan {
    /// The reductions in it, which the team computes first.
    pub(super) reductions: Vec<ArrayReduction>,
    pub(super) cut: Cut,
}

/// A call such as `sum(a * b)`, whose value for whole arrays follows from its values for their slices.
pub(super) struct ArrayReduction {
    pub(super) call: ExprId,
    pub(super) operator: BinaryOp,
    pub(super) arrays: Vec<ExprId>,
}

pub(super) enum Cut {
    None,
    /// Along the last dimension of each array operand. An assignment's target is the first.
    Elements {
        arrays: Vec<ExprId>,
        /// The target and value of an assignment in which one slice may read what another writes.
        staged: Option<(ExprId, ExprId)>,
        /// A target that the assignment may allocate.
        reallocated: Option<ExprId>,
    },
    /// Along one index of a `forall`.
    Indices(LoopControl),
}

impl Plan {
    pub(super) fn is_serial(&self) -> bool {
        self.reductions.is_empty() && matches!(self.cut, Cut::None)
    }
}

pub(super) fn plan(tree: &Tree, statement: StmtId) -> Plan {
    let mut operands = Operands { tree, arrays: Vec::new(), reductions: None };
    let cut = match &tree[statement].kind {
        StmtKind::Expression(expression) => operands.assignment(*expression),
        StmtKind::Where(_) => operands.masked(statement),
        StmtKind::Concurrent { forall: true, controls, .. } => forall(tree, statement, controls),
        _ => None,
    };
    Plan { reductions: operands.reductions.unwrap_or_default(), cut: cut.unwrap_or(Cut::None) }
}

/// The variables that a statement uses and whether it writes each, unless it may do more.
pub(super) fn accesses(tree: &Tree, statement: StmtId) -> Option<Vec<(SymbolId, bool)>> {
    let is_plain = tree.statements_in(statement).all(|it| !matches!(tree[it].kind, StmtKind::Construct(_)));
    let names = tree.expressions_in(statement).filter_map(|(it, access)| Some((tree.symbol_of(it)?, access)));
    let mut uses: Vec<_> =
        names.filter(|it| tree[it.0].is_variable()).map(|(it, access)| (it, access.may_write())).collect();
    // An assignment through a pointer may count as a read of it.
    uses.extend(targets(tree, statement).filter_map(|it| Some((tree.base_variable(it)?, true))));
    (is_plain && !calls_user(tree, statement) && !has_derived_values(tree, statement)).then_some(uses)
}

/// Whether two variables may name the same storage.
pub(super) fn may_overlap(tree: &Tree, left: SymbolId, right: SymbolId) -> bool {
    let is_alias = |it: SymbolId| tree[it].selector.is_some();
    // A structure may hold pointers.
    let is_reachable = |it: SymbolId| {
        let symbol = &tree[it];
        symbol.ty.is_pointer() || symbol.has(Attributes::TARGET) || symbol.ty.class() == TypeClass::Record
    };
    let is_overlaid = |it: SymbolId| tree[it].has(Attributes::EQUIVALENCED);
    let both = |test: &dyn Fn(SymbolId) -> bool| test(left) && test(right);
    let is_same = matches!((tree[left].home, tree[right].home),
        (Home::Module { module: a, name: x, .. }, Home::Module { module: b, name: y, .. }) if (a, x) == (b, y));
    left == right
        || is_same
        || is_alias(left)
        || is_alias(right)
        || both(&is_reachable)
        || both(&|it| is_overlaid(it) || tree[it].common.is_some()) && {
            let has_one_home = tree[left].common == tree[right].common && !is_overlaid(left) && !is_overlaid(right);
            !has_one_home
        }
}

fn targets(tree: &Tree, statement: StmtId) -> impl Iterator<Item = ExprId> {
    tree.expressions_in(statement).filter_map(|(it, _)| match tree[it].kind {
        ExprKind::Assign { target, .. } | ExprKind::Associate { pointer: target, .. } => Some(target),
        _ => None,
    })
}

fn callees(tree: &Tree, root: impl Into<Node>) -> impl Iterator<Item = Option<SymbolId>> {
    tree.expressions_in(root).filter_map(|(it, _)| match tree[it].kind {
        ExprKind::Call { callee, .. } => Some(tree.symbol_of(callee)),
        _ => None,
    })
}

fn calls_user(tree: &Tree, root: impl Into<Node>) -> bool {
    callees(tree, root).any(|callee| callee.is_none_or(|it| !tree[it].has(Attributes::INTRINSIC)))
}

/// Whether an operation or assignment in it may be a defined one.
fn has_derived_values(tree: &Tree, statement: StmtId) -> bool {
    tree.expressions_in(statement).any(|(it, _)| tree.may_be_defined_operation(it))
}

/// Whether a statement reads or writes elements of what it assigns other than through `is_same_element`.
fn has_dependence(
    tree: &Tree,
    root: Node,
    written: &[ExprId],
    is_same_element: impl Fn(ExprId, ExprId) -> bool,
    skipped: &[ExprId],
) -> bool {
    let Some(variables) = written.iter().map(|&it| tree.base_variable(it)).collect::<Option<Vec<_>>>() else {
        return true;
    };
    let overlaps =
        |symbol: SymbolId| variables.iter().map(move |&it| tree[symbol].is_variable() && may_overlap(tree, symbol, it));
    let mut pending = vec![root];
    while let Some(root) = pending.pop() {
        let mut walk = tree.descendants(root);
        while let Some(node) = walk.next() {
            let Node::Expr(expression, access) = node else { continue };
            if skipped.contains(&expression) {
                walk.skip_children();
            } else if let Some(symbol) = tree.base_variable(expression) {
                let conflicts =
                    overlaps(symbol).zip(written).any(|(overlaps, &it)| overlaps && !is_same_element(it, expression));
                if conflicts && access != Access::Inquire {
                    return true;
                }
                walk.skip_children();
                pending.extend(subscripts(tree, expression).flat_map(Subscript::parts).map(Node::from));
            }
        }
    }
    // A function can read what a module, a common block or its host declares.
    let is_open = |&it: &SymbolId| {
        let symbol = &tree[it];
        !matches!(symbol.home, Home::Item { .. })
            || symbol.common.is_some()
            || symbol.selector.is_some()
            || symbol.ty.is_pointer()
            || symbol.ty.class() == TypeClass::Record
            || symbol.has(Attributes::TARGET | Attributes::EQUIVALENCED)
    };
    let is_local =
        |it: SymbolId| matches!(tree[it].home, Home::Item { .. }) || tree[it].kind == SymbolKind::StatementFunction;
    let mut user = callees(tree, root).filter(|callee| callee.is_none_or(|it| !tree[it].has(Attributes::INTRINSIC)));
    user.any(|callee| callee.is_none_or(is_local) || variables.iter().any(is_open))
}

fn subscripts(tree: &Tree, designator: ExprId) -> impl Iterator<Item = &Subscript> {
    tree.designator_path(designator).flat_map(|it| match &tree[it].kind {
        ExprKind::Index { subscripts, .. } => &subscripts[..],
        _ => &[],
    })
}

/// A `forall` is cut along an index that is a subscript of all that it assigns, if it reads those only in place.
fn forall(tree: &Tree, statement: StmtId, controls: &[LoopControl]) -> Option<Cut> {
    let written: Vec<_> = targets(tree, statement).collect();
    let selects = |index: SymbolId, target: ExprId| {
        subscripts(tree, target).any(|it| matches!(*it, Subscript::Element(it) if tree.symbol_of(it) == Some(index)))
    };
    let is_owned = |control: &&LoopControl| {
        tree.symbol_of(control.variable).is_some_and(|index| written.iter().all(|&it| selects(index, it)))
    };
    let control = *controls.iter().rfind(is_owned)?;
    let is_safe = written.len() <= MOST_ARRAYS
        && !has_derived_values(tree, statement)
        && !has_dependence(tree, statement.into(), &written, |a, b| tree.same_expression(a, b), &[]);
    is_safe.then_some(Cut::Indices(control))
}

/// The array operands of elemental expressions.
struct Operands<'a> {
    tree: &'a Tree,
    arrays: Vec<ExprId>,
    /// The reductions among the scalar operands, if those are being gathered.
    reductions: Option<Vec<ArrayReduction>>,
}

impl Operands<'_> {
    fn assignment(&mut self, assignment: ExprId) -> Option<Cut> {
        let tree = self.tree;
        let ExprKind::Assign { target, value, .. } = tree[assignment].kind else { return None };
        if ![target, value].into_iter().all(|it| is_numeric(tree, it)) {
            return None;
        }
        self.gather(target)?;
        self.reductions = Some(Vec::new());
        self.gather(value)?;
        if tree[target].ty.rank() == 0 || self.arrays.len() > MOST_ARRAYS {
            return None;
        }
        let totals: Vec<_> = self.reductions.iter().flatten().map(|it| it.call).collect();
        let depends =
            |root: ExprId| has_dependence(tree, root.into(), &[target], |a, b| tree.same_expression(a, b), &totals);
        let is_staged = depends(value);
        if depends(target) || is_staged && tree[value].ty.rank() == 0 {
            return None;
        }
        let is_whole = tree[target].ty.is_allocatable() && !matches!(tree[target].kind, ExprKind::Index { .. });
        let (staged, reallocated) = (is_staged.then_some((target, value)), is_whole.then_some(target));
        Some(Cut::Elements { arrays: std::mem::take(&mut self.arrays), staged, reallocated })
    }

    fn masked(&mut self, statement: StmtId) -> Option<Cut> {
        let tree = self.tree;
        for expression in tree.statements_in(statement).flat_map(|it| tree.expressions_of(it)) {
            match tree[expression.0].kind {
                ExprKind::Assign { target, value, .. } if is_numeric(tree, target) && is_numeric(tree, value) => {
                    self.gather(target)?;
                    self.gather(value)?;
                }
                _ => self.gather(expression.0)?,
            }
        }
        let written: Vec<_> = targets(tree, statement).collect();
        let is_safe = (1..=MOST_ARRAYS).contains(&self.arrays.len())
            && !has_dependence(tree, statement.into(), &written, |a, b| tree.same_expression(a, b), &[]);
        is_safe.then(|| Cut::Elements { arrays: std::mem::take(&mut self.arrays), staged: None, reallocated: None })
    }

    /// Adds the array operands of `root`, or fails if it is not elemental or cannot be evaluated by every thread.
    fn gather(&mut self, root: ExprId) -> Option<()> {
        let tree = self.tree;
        let mut pending = vec![root];
        while let Some(expression) = pending.pop() {
            let ty = &tree[expression].ty;
            let is_known = ty.class() != TypeClass::Unknown;
            match &tree[expression].kind {
                _ if !is_known => return None,
                ExprKind::Paren(operand) | ExprKind::Unary(_, operand) => pending.push(*operand),
                ExprKind::Binary(_, left, right) => pending.extend([*right, *left]),
                ExprKind::Call { callee, arguments }
                    if tree.symbol_of(*callee).is_some_and(|it| tree[it].has(Attributes::ELEMENTAL)) =>
                {
                    pending.extend(arguments.iter().rev().map(|it| it.value));
                }
                _ if ty.rank() == 0 => self.scalar(expression)?,
                _ => self.arrays.push(is_sliceable(tree, expression).then_some(expression)?),
            }
        }
        Some(())
    }

    fn scalar(&mut self, expression: ExprId) -> Option<()> {
        if let Some(reductions) = &mut self.reductions
            && let Some(reduction) = array_reduction(self.tree, expression)
        {
            reductions.push(reduction);
            return Some(());
        }
        is_pure(self.tree, expression).then_some(())
    }
}

fn is_numeric(tree: &Tree, expression: ExprId) -> bool {
    tree[expression].ty.element().is_scalar() && tree[expression].ty.element_size().is_some()
}

fn is_pure(tree: &Tree, expression: ExprId) -> bool {
    callees(tree, expression).all(|callee| callee.is_some_and(|it| tree[it].has(Attributes::PURE)))
}

/// Whether it is an array designator with no vector subscript and no substring, which is surely there.
fn is_sliceable(tree: &Tree, expression: ExprId) -> bool {
    let is_scalar = |it: ExprId| tree[it].ty.rank() == 0 && tree[it].ty.class() == TypeClass::Integer;
    tree.base_variable(expression).is_some_and(|it| !tree[it].has(Attributes::OPTIONAL))
        && tree[expression].ty.class() != TypeClass::Character
        && subscripts(tree, expression).flat_map(Subscript::parts).all(is_scalar)
        && is_pure(tree, expression)
}

fn array_reduction(tree: &Tree, call: ExprId) -> Option<ArrayReduction> {
    let ExprKind::Call { callee, arguments } = &tree[call].kind else { return None };
    let function = &tree[tree.symbol_of(*callee).filter(|&it| tree[it].has(Attributes::INTRINSIC))?];
    let is_logical = tree[call].ty.class() == TypeClass::Logical;
    let operator = match function.name.as_bytes() {
        b"sum" | b"count" => BinaryOp::Add,
        b"dot_product" if !is_logical => BinaryOp::Add,
        b"product" => BinaryOp::Multiply,
        b"maxval" => BinaryOp::Max,
        b"minval" => BinaryOp::Min,
        b"any" | b"dot_product" => BinaryOp::Or,
        b"all" => BinaryOp::And,
        _ => return None,
    };
    let mut operands = Operands { tree, arrays: Vec::new(), reductions: None };
    arguments.iter().try_for_each(|it| operands.gather(it.value))?;
    (is_numeric(tree, call) && !operands.arrays.is_empty()).then_some(ArrayReduction {
        call,
        operator,
        arrays: operands.arrays,
    })
}
