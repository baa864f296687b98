//! Traversal. Nothing here recurses, so deep trees need no deep stack.

use smallvec::{SmallVec, smallvec};

use super::{Access, ConstructId, ExprId, ExprKind, Jump, LoopControl, StmtId, StmtKind, Subscript, Tree, UnaryOp};
use crate::Type;
use crate::types::c;

/// Expressions, each with what is done to it.
pub type Operands = SmallVec<[(ExprId, Access); 4]>;

/// A statement, or an expression with what is done to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// A statement.
    Stmt(StmtId),
    /// An expression.
    Expr(ExprId, Access),
}

impl From<StmtId> for Node {
    fn from(statement: StmtId) -> Self {
        Self::Stmt(statement)
    }
}

impl From<ExprId> for Node {
    fn from(expression: ExprId) -> Self {
        Self::Expr(expression, Access::Read)
    }
}

impl Tree {
    /// The statements directly inside `statement`, in order. Those of a statement expression belong to its expression.
    pub fn children(&self, statement: StmtId) -> SmallVec<[StmtId; 4]> {
        match &self[statement].kind {
            StmtKind::Block { statements, .. } => SmallVec::from_slice(statements),
            StmtKind::If(branches) | StmtKind::Where(branches) => {
                branches.arms.iter().map(|arm| arm.1).chain(branches.otherwise).collect()
            }
            StmtKind::Select { arms, .. } => arms.iter().map(|arm| arm.body).collect(),
            StmtKind::For { init, body, .. } => init.iter().copied().chain([*body]).collect(),
            StmtKind::Switch { body, .. }
            | StmtKind::Do { body, .. }
            | StmtKind::While { body, .. }
            | StmtKind::Concurrent { body, .. }
            | StmtKind::Associate { body, .. } => smallvec![*body],
            StmtKind::Construct(construct) => self[*construct].statements().collect(),
            _ => SmallVec::new(),
        }
    }

    /// The expressions that `statement` holds itself, in order. Those of a construct are its directive's operands
    /// and the conditions of its alternatives.
    pub fn expressions_of(&self, statement: StmtId) -> Operands {
        let selector = |name: &super::SymbolId| self[*name].selector.map(|it| (it, self.by_reference(it)));
        let mut operands: Operands = match &self[statement].kind {
            StmtKind::Declaration(declaration) => {
                let initializers = read(declaration.entities.iter().filter_map(|entity| entity.initializer));
                declaration.operands.iter().copied().chain(initializers).collect()
            }
            StmtKind::Expression(expression) | StmtKind::Switch { selector: expression, .. } => read([*expression]),
            StmtKind::If(branches) | StmtKind::Where(branches) => read(branches.arms.iter().map(|arm| arm.0)),
            StmtKind::Select { selector, arms } => {
                let is_associated = arms.iter().any(|arm| arm.name.is_some());
                let access = if is_associated { self.by_reference(*selector) } else { Access::Read };
                let values = read(arms.iter().flat_map(|arm| &arm.values).copied());
                [(*selector, access)].into_iter().chain(values).collect()
            }
            StmtKind::For { test, increment, .. } => read([*test, *increment].into_iter().flatten()),
            StmtKind::Do { control, .. } => control.operands(),
            StmtKind::While { test, .. } => read(*test),
            StmtKind::Concurrent { controls, mask, .. } => {
                controls.iter().flat_map(LoopControl::operands).chain(read(*mask)).collect()
            }
            StmtKind::Associate { names, .. } => names.iter().filter_map(selector).collect(),
            StmtKind::Case(values) => read(values.iter().copied()),
            StmtKind::Jump(Jump::Return(value) | Jump::Stop(value) | Jump::Goto { selector: value, .. }) => {
                read(*value)
            }
            StmtKind::Opaque(opaque) => SmallVec::from_slice(&opaque.operands),
            StmtKind::Construct(construct) => return self.directive_operands(*construct),
            _ => SmallVec::new(),
        };
        operands.iter_mut().for_each(|operand| self.decay(operand));
        operands
    }

    /// The operands of `expression`, in order, each with what happens to it when `access` happens to the whole.
    ///
    /// `a[i] = 0` writes an array `a`, but only reads a C pointer `a`. A C array that decays has its address taken.
    pub fn operands(&self, expression: ExprId, access: Access) -> Operands {
        let mut operands: Operands = match &self[expression].kind {
            ExprKind::Paren(inner) if matches!(self[*inner].ty, Type::Fortran(_)) && access != Access::Inquire => {
                read([*inner])
            }
            ExprKind::Paren(inner) | ExprKind::Member { base: inner, arrow: false, .. } => {
                return smallvec![(*inner, access)];
            }
            ExprKind::Unary(UnaryOp::Dereference, base) | ExprKind::Member { base, .. } => {
                return smallvec![(*base, self.through(*base, access))];
            }
            ExprKind::Index { base, subscripts } => {
                read([*base].into_iter().chain(subscripts.iter().flat_map(Subscript::parts)))
            }
            ExprKind::Unary(UnaryOp::AddressOf, operand) => smallvec![(*operand, Access::Address)],
            ExprKind::Unary(operator, operand) => {
                smallvec![(*operand, if operator.increment().is_some() { Access::Update } else { Access::Read })]
            }
            ExprKind::Binary(_, left, right) => read([*left, *right]),
            ExprKind::Assign { operator, target, value } => {
                let access = if operator.is_some() { Access::Update } else { Access::Write };
                smallvec![(*target, access), (*value, Access::Read)]
            }
            ExprKind::Associate { pointer, target } => smallvec![(*pointer, Access::Write), (*target, Access::Address)],
            ExprKind::Conditional { test, then, otherwise } if test == then => read([*test, *otherwise]),
            ExprKind::Conditional { test, then, otherwise } => read([*test, *then, *otherwise]),
            ExprKind::Cast(operand, lengths) => read(lengths.iter().copied().chain([*operand])),
            ExprKind::Call { callee, arguments } => {
                // A type-bound procedure receives the object that it is reached through.
                let is_bound =
                    self.language == omp_ir::Language::Fortran && matches!(self[*callee].kind, ExprKind::Member { .. });
                [(*callee, if is_bound { Access::Address } else { Access::Read })]
                    .into_iter()
                    .chain(arguments.iter().map(|it| (it.value, it.access)))
                    .collect()
            }
            ExprKind::Inquiry { value, operands } => {
                // The length in `sizeof(int[n])` is evaluated.
                let is_length = |it: ExprId| {
                    value.is_none() && self[it].ty.class() == crate::TypeClass::Integer && self[it].ty.rank() == 0
                };
                operands.iter().map(|&it| (it, if is_length(it) { Access::Read } else { Access::Inquire })).collect()
            }
            ExprKind::ImpliedDo(implied) => {
                let item = |&it| (it, if self.base_variable(it).is_some() { access } else { Access::Read });
                implied.1.iter().map(item).chain(implied.0.operands()).collect()
            }
            ExprKind::Opaque(operands) => SmallVec::from_slice(operands),
            _ => return SmallVec::new(),
        };
        if access == Access::Inquire && self.language == omp_ir::Language::C {
            operands.iter_mut().for_each(|operand| operand.1 = Access::Inquire);
            return operands;
        }
        operands.iter_mut().for_each(|operand| self.decay(operand));
        if let (ExprKind::Index { base, .. }, Some(first)) = (&self[expression].kind, operands.first_mut()) {
            first.1 = self.through(*base, access);
        }
        operands
    }

    /// `root` and all below it, parents first. A statement's expressions come before its statements.
    pub fn descendants(&self, root: impl Into<Node>) -> Descendants<'_> {
        Descendants { tree: self, pending: smallvec![(root.into(), 0)], last: None, depth: 0, expressions: true }
    }

    /// `root` and the statements below it, parents first, without looking into statement expressions.
    pub fn statements_in(&self, root: StmtId) -> impl Iterator<Item = StmtId> + '_ {
        Descendants { expressions: false, ..self.descendants(root) }.filter_map(|node| match node {
            Node::Stmt(statement) => Some(statement),
            Node::Expr(..) => None,
        })
    }

    /// The expressions at and below `root`, parents first, each with what is done to it.
    pub fn expressions_in(&self, root: impl Into<Node>) -> impl Iterator<Item = (ExprId, Access)> + '_ {
        self.descendants(root).filter_map(|node| match node {
            Node::Expr(expression, access) => Some((expression, access)),
            Node::Stmt(_) => None,
        })
    }

    /// The constructs at and below `root`, in source order.
    pub fn constructs_in(&self, root: StmtId) -> impl Iterator<Item = ConstructId> + '_ {
        self.descendants(root).filter_map(|node| match node {
            Node::Stmt(statement) => self.construct_of(statement),
            Node::Expr(..) => None,
        })
    }

    /// The construct that `statement` is.
    pub fn construct_of(&self, statement: StmtId) -> Option<ConstructId> {
        match self[statement].kind {
            StmtKind::Construct(construct) => Some(construct),
            _ => None,
        }
    }

    /// Like [`Self::descendants`], with the innermost construct below `root` that each node is inside. The operands
    /// of a directive are evaluated outside it.
    pub fn walk_with_constructs(&self, root: StmtId) -> impl Iterator<Item = (Node, Option<ConstructId>)> + '_ {
        let mut walk = self.descendants(root);
        let mut open: Vec<(ConstructId, u32)> = Vec::new();
        let mut operand_of = None;
        std::iter::from_fn(move || {
            let node = walk.next()?;
            let is_operand = |depth| matches!(node, Node::Expr(..)) && depth + 1 == walk.depth();
            while open.pop_if(|it| it.1 >= walk.depth()).is_some() {}
            match open[..] {
                [.., (outer, _), (_, depth)] if is_operand(depth) => operand_of = Some((Some(outer), depth)),
                [(_, depth)] if is_operand(depth) => operand_of = Some((None, depth)),
                _ => operand_of = operand_of.filter(|it| it.1 + 1 < walk.depth()),
            }
            let around = operand_of.map_or(open.last().map(|it| it.0), |it| it.0);
            if let Node::Stmt(statement) = node
                && let StmtKind::Construct(construct) = self[statement].kind
            {
                open.push((construct, walk.depth()));
            }
            Some((node, around))
        })
    }

    /// Whether `expression` is a C pointer, so that indexing it reaches other storage than its own.
    pub fn is_c_pointer(&self, expression: ExprId) -> bool {
        matches!(&self[expression].ty, Type::C(ty) if matches!(ty.resolved(), c::Kind::Pointer(_)))
    }

    #[inline]
    fn is_c_array(&self, expression: ExprId) -> bool {
        matches!(&self[expression].ty, Type::C(ty) if matches!(ty.resolved(), c::Kind::Array(_)))
    }

    fn through(&self, base: ExprId, access: Access) -> Access {
        if access != Access::Inquire && self.is_c_pointer(base) { Access::Read } else { access }
    }

    fn by_reference(&self, selector: ExprId) -> Access {
        if self.base_variable(selector).is_some() { Access::Address } else { Access::Read }
    }

    fn decay(&self, (expression, access): &mut (ExprId, Access)) {
        if *access == Access::Read && self.is_c_array(*expression) {
            *access = Access::Address;
        }
    }
}

fn read(expressions: impl IntoIterator<Item = ExprId>) -> Operands {
    // For so few, pushing is several times cheaper than collecting.
    let mut operands = Operands::new();
    expressions.into_iter().for_each(|expression| operands.push((expression, Access::Read)));
    operands
}

/// A walk over a subtree, from [`Tree::descendants`].
#[derive(Clone, Debug)]
pub struct Descendants<'t> {
    tree: &'t Tree,
    pending: SmallVec<[(Node, u32); 32]>,
    last: Option<Node>,
    depth: u32,
    expressions: bool,
}

impl Descendants<'_> {
    /// Leaves out what lies below the node just returned.
    pub fn skip_children(&mut self) {
        self.last = None;
    }

    #[inline]
    fn push_operands(&mut self, operands: &[(ExprId, Access)]) {
        operands.iter().rev().for_each(|&(it, access)| self.pending.push((Node::Expr(it, access), self.depth + 1)));
    }

    /// How many nodes lie above the one just returned, up to the root.
    pub fn depth(&self) -> u32 {
        self.depth
    }
}

impl Iterator for Descendants<'_> {
    type Item = Node;

    fn next(&mut self) -> Option<Node> {
        let (tree, depth) = (self.tree, self.depth + 1);
        match self.last {
            Some(Node::Stmt(statement)) => {
                tree.children(statement).iter().rev().for_each(|&it| self.pending.push((Node::Stmt(it), depth)));
                if self.expressions {
                    self.push_operands(&tree.expressions_of(statement));
                }
            }
            Some(Node::Expr(expression, access)) => match tree[expression].kind {
                ExprKind::Name(_) | ExprKind::Integer(_) | ExprKind::Literal => {}
                ExprKind::Statements(block) => self.pending.push((Node::Stmt(block), depth)),
                _ => self.push_operands(&tree.operands(expression, access)),
            },
            None => {}
        }
        let next = self.pending.pop();
        (self.last, self.depth) = (next.map(|it| it.0), next.map_or(0, |it| it.1));
        self.last
    }
}

impl LoopControl {
    fn operands(&self) -> Operands {
        let bounds = read([self.first, self.last].into_iter().chain(self.step));
        [(self.variable, Access::Write)].into_iter().chain(bounds).collect()
    }
}

impl Subscript {
    /// Its expressions, in order.
    pub fn parts(&self) -> impl Iterator<Item = ExprId> + use<> {
        let parts = match *self {
            Self::Element(index) => [Some(index), None, None],
            Self::Section { lower, length: limit, stride } | Self::Triplet { lower, upper: limit, stride } => {
                [lower, limit, stride]
            }
        };
        parts.into_iter().flatten()
    }
}

impl UnaryOp {
    /// What `++` or `--` adds to its operand.
    pub fn increment(self) -> Option<i64> {
        match self {
            Self::PreIncrement | Self::PostIncrement => Some(1),
            Self::PreDecrement | Self::PostDecrement => Some(-1),
            _ => None,
        }
    }
}

impl Access {
    /// Whether the object may change.
    pub fn may_write(self) -> bool {
        matches!(self, Self::Write | Self::Update | Self::Address)
    }

    /// Whether the object's value may be used.
    pub fn may_read(self) -> bool {
        matches!(self, Self::Read | Self::Update | Self::Address)
    }
}
