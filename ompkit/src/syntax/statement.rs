//! Statements and declarations.

use omp_ast::{ExprId, Jump, OpaqueKind, StmtId, StmtKind, SymbolId};

use super::index::Id;
use super::node::handle;
use super::{Expression, Node, Symbol};

handle! {
    /// A statement. A label is one of its own, and so is a directive with what it applies to.
    Statement(StmtId) = |node| match node.id() {
        Id::Statement(id) => id,
        _ => return None,
    }
}

handle! {
    /// One name in a declaration, or a C parameter.
    Declaration((SymbolId, Option<ExprId>)) = |node| match node.id() {
        Id::Declaration(symbol, initializer) => (symbol, initializer),
        _ => return None,
    }
}

/// The kinds of [`Statement`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StatementKind<'p> {
    /// Statements in sequence: a compound statement, a `block` construct, or the body of a Fortran construct.
    Block,
    /// A declaration, or a Fortran statement that is not executed.
    Declaration,
    /// Fortran's `format`.
    Format,
    /// An expression statement, an assignment or a subroutine call.
    Expression(Expression<'p>),
    /// `if`, with all its `else` branches.
    If,
    /// `where`, `forall` or `do concurrent`, whose statements run for many elements at once.
    Concurrent,
    /// `switch` or `select`.
    Select,
    /// Any other loop. One that counts is also a [`Loop`](super::Loop).
    Loop,
    /// `associate`.
    Associate,
    /// A label, or `case` in C.
    Label,
    /// `break` or `exit`, with the statement that it leaves.
    Break(Statement<'p>),
    /// `continue` in C or `cycle`, with its loop.
    Continue(Statement<'p>),
    /// `return`, with its value.
    Return(Option<Expression<'p>>),
    /// Any `goto`, or an arithmetic `if`.
    Goto,
    /// `stop`.
    Stop,
    /// Fortran's input or output.
    Io,
    /// A [`Construct`](super::Construct).
    Construct,
    /// A null statement, or Fortran's `continue`.
    Empty,
    /// Anything else.
    Other,
}

impl<'p> Statement<'p> {
    /// What it is.
    pub fn kind(self) -> StatementKind<'p> {
        use StatementKind as K;
        let starting_at = |token: u32| {
            let mut around = self.ancestors().filter_map(Node::cast::<Self>);
            around.find(|it| it.range().start == token)
        };
        match &self.tree[self.1].kind {
            StmtKind::Block { .. } => K::Block,
            StmtKind::Declaration(it) if it.kind == omp_ast::DeclarationKind::Format => K::Format,
            StmtKind::Declaration(_) => K::Declaration,
            StmtKind::Expression(it) => K::Expression(self.expression(*it)),
            StmtKind::If(_) => K::If,
            StmtKind::Where(_) | StmtKind::Concurrent { .. } => K::Concurrent,
            StmtKind::Switch { .. } | StmtKind::Select { .. } => K::Select,
            StmtKind::For { .. } | StmtKind::Do { .. } | StmtKind::While { .. } => K::Loop,
            StmtKind::Associate { .. } => K::Associate,
            StmtKind::Label(_) | StmtKind::Case(_) => K::Label,
            StmtKind::Jump(Jump::Break(token)) => starting_at(*token).map_or(K::Other, K::Break),
            StmtKind::Jump(Jump::Continue(token)) => starting_at(*token).map_or(K::Other, K::Continue),
            StmtKind::Jump(Jump::Return(value)) => K::Return(value.map(|it| self.expression(it))),
            StmtKind::Jump(Jump::Goto { .. }) => K::Goto,
            StmtKind::Jump(Jump::Stop(_)) => K::Stop,
            StmtKind::Opaque(opaque) if opaque.kind == OpaqueKind::Io => K::Io,
            StmtKind::Construct(_) => K::Construct,
            StmtKind::Empty => K::Empty,
            StmtKind::Opaque(_) | StmtKind::Pragma(_) | StmtKind::Error => K::Other,
        }
    }

    /// The statements directly inside it.
    pub fn statements(self) -> Vec<Self> {
        self.children().filter_map(Node::cast).collect()
    }

    /// Itself, or the statements of a block with inner blocks opened, without labels and null statements.
    pub fn flatten(self) -> Vec<Self> {
        self.tree.flatten(self.1).into_iter().map(|it| self.statement(it)).collect()
    }

    /// The labels that it may branch to, or `None` if they are not known, as for a computed `goto` in C.
    pub fn branches(self) -> Option<Vec<Self>> {
        let names = self.label_names()?;
        if names.is_empty() {
            return Some(Vec::new());
        }
        let body = self.enclosing::<super::Procedure>()?.body();
        let is_named = |it: &Self| matches!(self.tree[it.1].kind, StmtKind::Label(name) if names.contains(&name));
        Some(body.find().filter(is_named).collect())
    }

    /// The statements that may branch to it, if it is a label.
    pub fn sources(self) -> impl Iterator<Item = Self> {
        let name = match self.tree[self.1].kind {
            StmtKind::Label(name) => Some(name),
            _ => None,
        };
        let statements = self
            .enclosing::<super::Procedure>()
            .filter(|_| name.is_some())
            .into_iter()
            .flat_map(|it| it.body().find::<Self>());
        statements.filter(move |it| it.label_names().is_none_or(|names| name.is_some_and(|name| names.contains(&name))))
    }

    fn label_names(self) -> Option<&'p [omp_ir::Name]> {
        match &self.0.tree[self.1].kind {
            StmtKind::Jump(Jump::Goto { labels, .. }) => Some(&labels[..]).filter(|it| !it.is_empty()),
            StmtKind::Opaque(opaque) => Some(&opaque.branches),
            _ => Some(&[]),
        }
    }
}

impl<'p> Declaration<'p> {
    /// What it declares.
    pub fn symbol(self) -> Symbol<'p> {
        self.symbol_for(self.1.0)
    }

    /// Its initializer.
    pub fn initializer(self) -> Option<Expression<'p>> {
        Some(self.expression(self.1.1?))
    }
}
