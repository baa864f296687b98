//! One walk that sees several kinds of node.

use super::index::Id;
use super::{Clause, Declaration, Directive, Expression, Node, Procedure, Statement, TypeName};

/// What a [`Visitor`] wants after a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Walk {
    /// To see the nodes below it.
    Enter,
    /// To go on after it.
    Skip,
}

/// Is shown nodes in source order, parents first. The walk does not recurse, so any depth of nesting is safe.
#[allow(unused_variables, reason = "the names document the arguments")]
pub trait Visitor<'p> {
    /// Sees a procedure.
    fn procedure(&mut self, procedure: Procedure<'p>) -> Walk {
        Walk::Enter
    }

    /// Sees a statement that is no construct.
    fn statement(&mut self, statement: Statement<'p>) -> Walk {
        Walk::Enter
    }

    /// Sees a directive.
    fn directive(&mut self, directive: Directive<'p>) -> Walk {
        Walk::Enter
    }

    /// Sees a clause.
    fn clause(&mut self, clause: Clause<'p>) -> Walk {
        Walk::Enter
    }

    /// Sees an expression.
    fn expression(&mut self, expression: Expression<'p>) -> Walk {
        Walk::Enter
    }

    /// Sees one declared name.
    fn declaration(&mut self, declaration: Declaration<'p>) -> Walk {
        Walk::Enter
    }

    /// Sees the name of a type.
    fn type_name(&mut self, name: TypeName<'p>) {}

    /// Leaves a node that was entered.
    fn leave(&mut self, node: Node<'p>) {}
}

impl<'p> Node<'p> {
    /// Shows `visitor` this node and those below it.
    pub fn visit(self, visitor: &mut impl Visitor<'p>) {
        let mut pending = vec![(self, false)];
        while let Some((node, is_done)) = pending.pop() {
            if is_done {
                visitor.leave(node);
            } else if node.show(visitor) == Walk::Enter {
                pending.push((node, true));
                let first = pending.len();
                pending.extend(node.children().map(|child| (child, false)));
                pending[first..].reverse();
            }
        }
    }

    fn show(self, visitor: &mut impl Visitor<'p>) -> Walk {
        match self.id() {
            Id::Procedure(id) => visitor.procedure(Procedure(self, id)),
            Id::Statement(id) if self.tree.construct_of(id).is_none() => visitor.statement(Statement(self, id)),
            Id::Statement(_) => self.cast().map_or(Walk::Enter, |directive| visitor.directive(directive)),
            Id::Expression(id) => visitor.expression(Expression(self, id)),
            Id::Declaration(symbol, initializer) => visitor.declaration(Declaration(self, (symbol, initializer))),
            Id::Clause(construct, index) => visitor.clause(Clause(self, (construct, index))),
            Id::TypeName(symbol) => {
                visitor.type_name(TypeName(self, symbol));
                Walk::Enter
            }
        }
    }
}
