//! Whether the value that a statement leaves in a scalar can be used.

use crate::syntax::{
    Access, Attributes, Expression, ExpressionKind, Loop, Node, Procedure, Statement, StatementKind, Symbol,
};

/// Whether anything outside `code` may read what that leaves in `variable`.
pub(super) fn is_read_after<'p>(code: Node<'p>, variable: Symbol<'p>) -> bool {
    if variable.is_declared_in(code) {
        return false;
    }
    let is_read = |it: &Expression<'p>| match it.access() {
        Access::Write | Access::Inquire => false,
        // Fortran lends an address only for the call, unless the variable is a target.
        Access::Address if code.language() == crate::Language::C || variable.has(Attributes::TARGET) => true,
        _ => !code.contains(*it) && !is_set_for(*it, code, variable),
    };
    !variable.is_local() || variable.ty().is_volatile() || variable.uses().any(|it| is_read(&it))
}

/// Whether `variable` is always set between `code` and `read`.
fn is_set_for<'p>(read: Expression<'p>, code: Node<'p>, variable: Symbol<'p>) -> bool {
    let mut child = *read;
    for parent in read.ancestors().take_while(|it| it.cast::<Procedure>().is_none()) {
        if let Some(counted) = parent.cast::<Loop>().filter(|it| it.variable() == variable && !it.contains(code)) {
            let is_first = counted.first().contains(read)
                || counted.bound().contains(read)
                || counted.step().is_some_and(|it| it.contains(read));
            if !is_first {
                return true;
            }
        }
        if child.contains(code) {
            return false;
        }
        if parent.cast::<Statement>().is_some_and(|it| it.kind() == StatementKind::Block) {
            let earlier: Vec<_> =
                parent.children().take_while(|it| *it != child).filter_map(Node::cast::<Statement>).collect();
            let decisive = earlier
                .into_iter()
                .rfind(|&it| it.contains(code) || assigns(it, variable) || it.find::<Statement>().any(is_entered));
            if let Some(statement) = decisive {
                return assigns(statement, variable);
            }
        }
        child = parent;
    }
    false
}

/// Whether `statement` is `variable = …`.
pub(super) fn assigns<'p>(statement: Statement<'p>, variable: Symbol<'p>) -> bool {
    let StatementKind::Expression(expression) = statement.kind() else { return false };
    matches!(expression.kind(), ExpressionKind::Assign(None, target, _) if target.symbol() == Some(variable))
}

/// Whether `statement` is a label that control may arrive at from elsewhere.
fn is_entered(statement: Statement<'_>) -> bool {
    statement.kind() == StatementKind::Label
        && (statement.language() == crate::Language::C || statement.sources().next().is_some())
}
