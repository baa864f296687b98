//! Inlining a call.

use super::arguments::{self, Arguments};
use super::legality::side_effect;
use crate::edit::{Expr, Local, Stmt, Substitution, Transaction};
use crate::syntax::{
    Access, Attributes, BinaryOp, Call, Declaration, Directive, Expression, ExpressionKind, Node, Procedure, Sharing,
    Statement, StatementKind, Symbol, SymbolKind, TypeClass, TypeName,
};
use crate::{Language, Refusal};

/// Functions that work on the frame of their caller.
const FRAME_BOUND: &[&str] = &["alloca", "setjmp", "va_start", "frame_address", "return_address"];

/// Puts the body of the procedure that `call` reaches, from any file of the project, in the place of the call.
///
/// A procedure that only computes one expression becomes that expression. Any other becomes statements before the one
/// that holds the call, which must then evaluate the call once and unconditionally.
pub fn inline<'p>(edit: &mut Transaction<'p>, call: Call<'p>) -> Result<(), Refusal> {
    let name = call.callee().text();
    let callee = call.target().ok_or_else(|| call.refusal(format!("the source of `{name}` is not in the project")))?;
    check_callee(edit, call, callee)?;
    let arguments = arguments::matched(call, callee)?;
    match formula(callee, &arguments) {
        Some(value) => {
            let values =
                arguments.iter().map(|&(parameter, argument)| (parameter, Expr::from(argument).to(parameter.ty())));
            let copy = Expr::copy(value, &values.fold(Substitution::default(), |all, it| all.symbol(it.0, it.1)));
            // The result of a call is a value, which a Fortran callee could not change as it could a variable.
            let copy = if value.base().is_some() && call.language() == Language::Fortran {
                Expr::template("($0)", [copy])
            } else {
                copy
            };
            edit.replace_expression(call, copy.to(Expression::from(call).ty()))
        }
        None => as_statements(edit, call, callee, &arguments),
    }
}

fn check_callee<'p>(edit: &Transaction<'p>, call: Call<'p>, callee: Procedure<'p>) -> Result<(), Refusal> {
    let refuse = |reason: String| Err(call.refusal(format!("`{}` {reason}", callee.name())));
    let ty = Expression::from(call).ty();
    if callee.has_errors() || callee.contains(call) || callee.find::<Procedure>().count() > 1 {
        return refuse("has an error, calls itself or contains procedures".into());
    }
    if callee.find::<Directive>().any(|it| it.name().outermost().spec().category != crate::ir::Category::Declarative) {
        return refuse("holds a directive, whose variables could be shared differently here".into());
    }
    if call.callee().symbol().is_some_and(|it| it.has(Attributes::HAS_VARIANTS)) {
        return refuse("has variants".into());
    }
    if callee.result().is_some_and(|it| ty.rank() > 0 || it.ty().is_pointer() || it.ty().is_allocatable()) {
        return refuse("gives no plain scalar".into());
    }
    let types = callee.find::<TypeName>().map(TypeName::symbol).filter(|it| it.kind() == SymbolKind::Type);
    for symbol in callee.body().names().map(|it| it.1).chain(types) {
        let is_own = symbol.is_declared_in(callee);
        let is_kept = symbol.has(Attributes::STATIC | Attributes::EQUIVALENCED)
            && !symbol.has(Attributes::EXTERN)
            && !symbol.ty().is_const();
        match symbol.kind() {
            SymbolKind::Variable if is_own && is_kept => {
                return refuse(format!("keeps `{symbol}` between calls, or shares its storage"));
            }
            SymbolKind::Variable if !is_own && is_privatised(call, symbol) => {
                return refuse(format!("uses `{symbol}`, of which the construct here has a copy"));
            }
            SymbolKind::Function if FRAME_BOUND.iter().any(|it| symbol.name().as_bytes().ends_with(it.as_bytes())) => {
                return refuse(format!("calls `{symbol}`"));
            }
            // Fortran's declarations are left behind, so the caller must have its own.
            SymbolKind::Function | SymbolKind::Type | SymbolKind::Namelist | SymbolKind::StatementFunction
                if !is_own || call.language() == Language::Fortran =>
            {
                edit.check_visible(call, symbol)?;
            }
            _ => {}
        }
    }
    Ok(())
}

/// The statements of `callee` that run.
fn actions(callee: Procedure<'_>) -> Vec<Statement<'_>> {
    let is_fortran = callee.language() == Language::Fortran;
    let mut statements = callee.body().flatten();
    statements.retain(|it| !(is_fortran && matches!(it.kind(), StatementKind::Declaration | StatementKind::Construct)));
    statements
}

/// The one expression that `callee` computes, if it and the arguments can be evaluated any number of times.
fn formula<'p>(callee: Procedure<'p>, arguments: &Arguments<'p>) -> Option<Expression<'p>> {
    let kinds: Vec<_> = actions(callee).into_iter().map(Statement::kind).collect();
    let value = match kinds[..] {
        [StatementKind::Return(Some(value))] if callee.language() == Language::C => value,
        [StatementKind::Expression(it)] | [StatementKind::Expression(it), StatementKind::Return(None)] => {
            match it.kind() {
                ExpressionKind::Assign(None, target, value)
                    if target.symbol().is_some() && target.symbol() == callee.result() =>
                {
                    value
                }
                _ => return None,
            }
        }
        _ => return None,
    };
    let is_plain = |(name, symbol): (Expression<'p>, Symbol<'p>)| match arguments.iter().any(|it| it.0 == symbol) {
        true => name.access() != Access::Address,
        false => !symbol.is_declared_in(callee) || symbol.kind() == SymbolKind::Function,
    };
    let is_value = |it: &(Symbol, Expression)| it.0.ty().is_scalar() && side_effect(*it.1).is_none();
    let is_alone = value.find::<Statement>().next().is_none() && side_effect(*value).is_none();
    (is_alone && value.names().all(is_plain) && arguments.iter().all(is_value)).then_some(value)
}

/// The statement that holds `call`, if it makes the call exactly once.
fn host_statement(call: Call<'_>) -> Result<Statement<'_>, Refusal> {
    let refusal = || call.refusal("the statement may make this call any number of times, or after other effects");
    let statement = call.enclosing::<Statement>().ok_or_else(refusal)?;
    let mut around = call.ancestors().take_while(|it| *it != *statement).filter_map(Node::cast::<Expression>);
    let is_guarded = around.any(|it| {
        use ExpressionKind::*;
        matches!(it.kind(), Binary(BinaryOp::And | BinaryOp::Or | BinaryOp::Comma, ..) | Conditional(..) | Other)
    });
    let is_first = statement.children().find(|it| it.cast::<TypeName>().is_none()).is_some_and(|it| it.contains(call));
    let is_repeated =
        statement.ancestors().filter_map(Node::cast::<Statement>).any(|it| it.kind() == StatementKind::Concurrent);
    match statement.kind() {
        _ if is_guarded || is_repeated || !is_first => Err(refusal()),
        StatementKind::Expression(_) | StatementKind::Return(_) | StatementKind::If => Ok(statement),
        StatementKind::Declaration if call.language() == Language::C => Ok(statement),
        _ => Err(refusal()),
    }
}

fn as_statements<'p>(
    edit: &mut Transaction<'p>,
    call: Call<'p>,
    callee: Procedure<'p>,
    arguments: &Arguments<'p>,
) -> Result<(), Refusal> {
    let (statement, ty) = (host_statement(call)?, Expression::from(call).ty());
    let is_alone = statement.kind() == StatementKind::Expression(call.into());
    if ty.class() == TypeClass::Void && !is_alone {
        return Err(call.refusal("a call with no result must be a statement of its own"));
    }
    let result = (!is_alone).then(|| edit.fresh(call, &format!("{}_result", callee.name()), &ty.element()));
    let body = expansion(edit, call, callee, arguments, result.as_ref())?;
    match result {
        None => edit.replace(statement, body),
        // What the statement declares must stay in its scope.
        Some(result) if statement.kind() == StatementKind::Declaration => edit.attempt(|edit| {
            edit.insert_before(statement, Stmt::from_iter([Stmt::declare(&result), body]))?;
            edit.replace_expression(call, &result)
        }),
        Some(result) => {
            let rest = Stmt::moved(statement, &Substitution::default().expression(call, &result));
            edit.replace(statement, Stmt::block([result], [body, rest]))
        }
    }
}

/// The body of `callee` with its parameters bound, which leaves its value in `result`.
fn expansion<'p>(
    edit: &mut Transaction<'p>,
    call: Call<'p>,
    callee: Procedure<'p>,
    arguments: &Arguments<'p>,
    result: Option<&Local>,
) -> Result<Stmt<'p>, Refusal> {
    let is_fortran = call.language() == Language::Fortran;
    let (mut substitution, mut bindings, mut locals, mut starts) =
        (Substitution::default(), Vec::new(), Vec::new(), Vec::new());
    let mut rename = |symbol: Symbol<'p>| edit.fresh(call, &format!("{}_{symbol}", callee.name()), symbol.ty());
    for &(parameter, argument) in arguments {
        let local = rename(parameter);
        substitution = substitution.symbol(parameter, &local);
        if is_fortran && parameter.has(Attributes::VALUE) {
            starts.push(Stmt::assign(&local, argument));
            locals.push(local);
        } else if is_fortran && parameter.ty().rank() > 0 {
            bindings.push((local, arguments::array(parameter, argument, arguments)?));
        } else {
            bindings.push((local, argument.into()));
        }
    }
    for symbol in if is_fortran { own_names(callee) } else { Vec::new() } {
        let value = match result.filter(|_| Some(symbol) == callee.result()) {
            Some(result) => result.into(),
            None if symbol.kind() == SymbolKind::Constant => constant(call, callee, symbol)?,
            None => {
                locals.push(rename(symbol));
                Expr::from(&locals[locals.len() - 1])
            }
        };
        substitution = substitution.symbol(symbol, value);
    }
    let is_left =
        |it: &Statement| is_fortran && matches!(it.kind(), StatementKind::Declaration | StatementKind::Construct);
    substitution = callee
        .body()
        .statements()
        .into_iter()
        .filter(is_left)
        .fold(substitution, |all, it| all.statement(it, Stmt::nothing()));
    let (last, mut exit) = (actions(callee).pop(), None);
    for statement in callee.body().find::<Statement>() {
        let StatementKind::Return(value) = statement.kind() else { continue };
        let store = value.map(|value| match result {
            Some(result) => Stmt::assign(result, value),
            None => Stmt::template("(void)$0", [Expr::from(value)]),
        });
        let leave = (Some(statement) != last)
            .then(|| Stmt::escape(*exit.get_or_insert_with(|| edit.exit(call, &format!("{}_end", callee.name())))));
        substitution = substitution.statement(statement, store.into_iter().chain(leave).collect());
    }
    let copy = Stmt::copy(callee.body(), &substitution);
    let copy = exit.map_or(copy.clone(), |exit| Stmt::escapable(exit, copy));
    Ok(Stmt::bind(bindings, if is_fortran { Stmt::block(locals, starts.into_iter().chain([copy])) } else { copy }))
}

/// The variables and constants of a Fortran procedure's own scope that its statements use, other than its dummies.
fn own_names(callee: Procedure<'_>) -> Vec<Symbol<'_>> {
    let (mut found, mut seen) = (Vec::new(), std::collections::HashSet::<Symbol>::from_iter(callee.parameters()));
    for statement in callee.body().statements().into_iter().filter(|it| it.kind() != StatementKind::Declaration) {
        let is_own = |it: &Symbol<'_>| {
            it.is_declared_in(callee) && (it.has(Attributes::IMPLICIT) || !it.is_declared_in(statement))
        };
        let symbols = statement
            .names()
            .map(|it| it.1)
            .filter(|it| matches!(it.kind(), SymbolKind::Variable | SymbolKind::Constant));
        found.extend(symbols.filter(|it| is_own(it) && seen.insert(*it)));
    }
    found
}

/// The value of a scalar constant of `callee`.
fn constant<'p>(call: Call<'p>, callee: Procedure<'p>, symbol: Symbol<'p>) -> Result<Expr<'p>, Refusal> {
    let value = symbol.value().filter(|_| symbol.ty().class() == TypeClass::Integer).map(Expr::from);
    let written = || {
        callee
            .find::<Declaration>()
            .filter(|it| it.symbol() == symbol)
            .find_map(Declaration::initializer)
            .map(Expr::from)
    };
    let value = value.or_else(written).filter(|_| symbol.ty().is_scalar()).map(|it| it.to(symbol.ty()));
    value.ok_or_else(|| call.refusal(format!("the constant `{symbol}` of `{}` is no plain scalar", callee.name())))
}

/// Whether a construct around `call` has a copy of its own of `symbol`, which the callee would not see.
fn is_privatised<'p>(call: Call<'p>, symbol: Symbol<'p>) -> bool {
    let mut variables = call.ancestors().filter_map(Node::cast::<Directive>).flat_map(Directive::variables);
    variables.any(|it| {
        it.symbol.is(symbol)
            && !matches!(it.sharing, Sharing::Shared | Sharing::Inherited | Sharing::Threadprivate | Sharing::Mapped)
    })
}
