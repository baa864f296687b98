//! Expressions and calls.

use omp_ast::{Access, Argument, BinaryOp, ExprId, ExprKind, Subscript, Type, UnaryOp};
use omp_ir::Name;

use super::index::Id;
use super::node::handle;
use super::{Node, Symbol};

handle! {
    /// An expression. An assignment is one in Fortran too.
    Expression(ExprId) = |node| match node.id() {
        Id::Expression(id) => id,
        _ => return None,
    }
}

handle! {
    /// A call of a function or subroutine.
    Call(ExprId) = |node| match node.id() {
        Id::Expression(id) => match node.tree[id].kind {
            ExprKind::Call { callee, .. } => callee,
            _ => return None,
        },
        _ => return None,
    }
}

/// The kinds of [`Expression`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExpressionKind<'p> {
    /// A literal. [`Expression::constant`] has the value of an integer.
    Literal,
    /// A name.
    Name(Symbol<'p>),
    /// An expression in parentheses.
    Paren(Expression<'p>),
    /// A unary operation.
    Unary(UnaryOp, Expression<'p>),
    /// A binary operation.
    Binary(BinaryOp, Expression<'p>, Expression<'p>),
    /// An assignment: the operator if it is compound, the target and the value.
    Assign(Option<BinaryOp>, Expression<'p>, Expression<'p>),
    /// `test ? then : otherwise`.
    Conditional(Expression<'p>, Expression<'p>, Expression<'p>),
    /// A cast to the expression's own type.
    Cast(Expression<'p>),
    /// A call.
    Call(Call<'p>),
    /// An array element: the array and its subscripts, of which C has one a node.
    Element(Expression<'p>, Vec<Expression<'p>>),
    /// A section of this array, or a substring.
    Section(Expression<'p>),
    /// A member of a structure.
    Member(Expression<'p>, Name),
    /// Anything else. Its [`children`](Node::children) are its operands.
    Other,
}

impl<'p> Expression<'p> {
    /// What it is.
    pub fn kind(self) -> ExpressionKind<'p> {
        use ExpressionKind as K;
        let it = |id: &ExprId| self.expression(*id);
        match &self.tree[self.1].kind {
            ExprKind::Integer(_) | ExprKind::Literal => K::Literal,
            ExprKind::Name(symbol) => K::Name(self.symbol_for(*symbol)),
            ExprKind::Paren(inner) => K::Paren(it(inner)),
            ExprKind::Unary(operator, operand) => K::Unary(*operator, it(operand)),
            ExprKind::Binary(operator, left, right) => K::Binary(*operator, it(left), it(right)),
            ExprKind::Assign { operator, target, value } => K::Assign(*operator, it(target), it(value)),
            ExprKind::Conditional { test, then, otherwise } => K::Conditional(it(test), it(then), it(otherwise)),
            ExprKind::Cast(operand, _) => K::Cast(it(operand)),
            ExprKind::Call { callee, .. } => K::Call(Call(self.0, *callee)),
            ExprKind::Index { base, subscripts } => {
                let element = |subscript: &Subscript| match subscript {
                    Subscript::Element(index) => Some(it(index)),
                    _ => None,
                };
                let indices: Option<_> = subscripts.iter().map(element).collect();
                indices.map_or(K::Section(it(base)), |indices| K::Element(it(base), indices))
            }
            ExprKind::Member { base, name, .. } => K::Member(it(base), *name),
            _ => K::Other,
        }
    }

    /// Its type, before any array decays to a pointer.
    pub fn ty(self) -> &'p Type {
        &self.0.tree[self.1].ty
    }

    /// Its value, if it is an integer or logical constant expression.
    pub fn constant(self) -> Option<i64> {
        self.tree.constant(self.1)
    }

    /// What it names, if it is just a name, in parentheses or not.
    pub fn symbol(self) -> Option<Symbol<'p>> {
        Some(self.symbol_for(self.tree.symbol_of(self.1)?))
    }

    /// The variable at the base of a designator, through pointers too: `p` for `p->a[i]`.
    pub fn base(self) -> Option<Symbol<'p>> {
        Some(self.symbol_for(self.tree.base_variable(self.1)?))
    }

    /// What the code around it does to it.
    pub fn access(self) -> Access {
        self.entry().access
    }
}

impl<'p> Call<'p> {
    /// What is called.
    pub fn callee(self) -> Expression<'p> {
        self.expression(self.1)
    }

    /// The arguments as written, each with its keyword if it has one.
    pub fn arguments(self) -> Vec<(Option<Name>, Expression<'p>)> {
        let arguments: &[Argument] = match self.0.cast::<Expression>().map(|it| &self.0.tree[it.1].kind) {
            Some(ExprKind::Call { arguments, .. }) => arguments,
            _ => &[],
        };
        arguments.iter().map(|it| (it.keyword, self.expression(it.value))).collect()
    }
}

impl<'p> From<Call<'p>> for Expression<'p> {
    fn from(call: Call<'p>) -> Self {
        call.0.cast().unwrap_or(call.callee())
    }
}

impl<'p> Node<'p> {
    /// Each name at or below this node, with what is done to the variable's own storage.
    pub fn names(self) -> impl Iterator<Item = (Expression<'p>, Symbol<'p>)> {
        self.find::<Expression>().filter_map(move |it| match self.tree[it.1].kind {
            ExprKind::Name(symbol) => Some((it, self.symbol_for(symbol))),
            _ => None,
        })
    }
}
