//! Short texts for tokens, types and statements.

use omp_ast::types::fortran::{Base, Value};
use omp_ast::{ExprKind, StmtId, StmtKind, Symbol, Tree, Type};
use omp_ir::TokenKind;

use crate::project::Project;

/// The tokens of a file without faults, with `;` for the end of a statement and braces around directives.
pub fn tokens(path: &str, text: impl AsRef<[u8]>) -> String {
    let (project, unit) = Project::of(path, text);
    assert_eq!(project.diagnostics(unit), [""; 0]);
    let tokens = project.items(unit).iter().flat_map(|item| item.tokens(&project));
    let words = tokens.map(|token| match token.kind {
        TokenKind::StatementEnd => ";".into(),
        TokenKind::PragmaStart => "{".into(),
        TokenKind::PragmaEnd => "}".into(),
        _ => token.text.to_str(),
    });
    words.collect::<Vec<_>>().join(" ")
}

/// The last item of a free-form file without faults.
pub fn parse(text: &str) -> Tree {
    let (project, unit) = Project::of("a.f90", text);
    assert_eq!(project.diagnostics(unit), [""; 0]);
    project.last_tree(unit).clone()
}

pub fn symbol<'a>(tree: &'a Tree, name: &str) -> &'a Symbol {
    tree.symbols.values().find(|it| it.name == name).unwrap_or_else(|| panic!("no symbol `{name}`"))
}

/// A type such as `real8[2]`, with its rank in brackets.
pub fn ty(ty: &Type) -> String {
    let Type::Fortran(own) = ty else { return "?".into() };
    let value = |value: Value| if let Value::Constant(value) = value { value.to_string() } else { "?".into() };
    let base = match &own.base {
        Base::Numeric { class, kind } => format!("{class:?}{}", value(*kind)).to_lowercase(),
        Base::Character(parameters) => format!("character*{}", value(parameters.1)),
        Base::Unknown => "?".into(),
        Base::Derived(derived) => derived.name.to_string(),
        base => format!("{base:?}").to_lowercase(),
    };
    if ty.rank() == 0 { base } else { format!("{base}[{}]", ty.rank()) }
}

/// The type of each item of the `print` statements in a tree.
pub fn printed(tree: &Tree) -> String {
    let operands = tree.statements.values().filter_map(|it| match &it.kind {
        StmtKind::Opaque(opaque) => Some(&opaque.operands),
        _ => None,
    });
    operands.flatten().map(|it| ty(&tree[it.0].ty)).collect::<Vec<_>>().join(" ")
}

/// What each call does to its arguments.
pub fn accesses(tree: &Tree) -> String {
    let arguments = tree.expressions.values().filter_map(|it| match &it.kind {
        ExprKind::Call { arguments, .. } => Some(arguments),
        _ => None,
    });
    arguments.flatten().map(|it| format!("{:?}", it.access)).collect::<Vec<_>>().join(" ")
}

/// The statements of the first procedure, by kind, with blocks in brackets.
pub fn outline(tree: &Tree) -> String {
    statement(tree, tree.procedures.values().next().unwrap().body)
}

fn statement(tree: &Tree, id: StmtId) -> String {
    let children = tree.children(id).iter().map(|&it| statement(tree, it)).collect::<Vec<_>>().join(" ");
    match &tree[id].kind {
        StmtKind::Block { .. } => format!("[{children}]"),
        StmtKind::Label(label) => format!("{label}:"),
        StmtKind::Declaration(declaration) => format!("{:?}", declaration.kind),
        kind => format!("{kind:?}").chars().take_while(char::is_ascii_alphabetic).chain(children.chars()).collect(),
    }
}
