//! The shape of trees, and the attributes of their symbols.

use omp_ast::types::c::{Extent, Kind};
use omp_ast::{Access, Attributes, Config, ExprKind, Home, Host, Jump, StmtKind, SymbolKind, Tree, Type};
use omp_frontend_c::CHost;
use omp_ir::Name;

use crate::support::Database;

/// The tree of the last item.
fn tree(source: &str) -> Tree {
    let mut db = Database::default();
    let unit = db.unit(source, Config::default());
    assert_eq!(db.faults(unit), [""; 0]);
    db.tree(*db.items(unit).last().unwrap()).clone()
}

fn texts(tree: &Tree, wanted: impl Fn(&StmtKind) -> bool) -> Vec<String> {
    tree.statements.values().filter(|it| wanted(&it.kind)).map(|it| tree.text(it.range)).collect()
}

#[test]
fn labels_and_directives_are_flat() {
    let tree = tree("void f(int n) { while (n)\n#pragma omp parallel\n again: n--; }");
    let body = tree.statements.values().find_map(|it| match &it.kind {
        StmtKind::Block { statements, scope: None } if !statements.is_empty() => Some(statements),
        _ => None,
    });
    let kinds: Vec<_> = body.unwrap().iter().map(|&it| &tree[it].kind).collect();
    assert!(matches!(kinds[..], [StmtKind::Pragma(_), StmtKind::Label(_), StmtKind::Expression(_)]));
}

#[test]
fn an_else_if_chain_is_one_node() {
    let tree = tree("void f(int n) { if (n) ; else if (!n) if (1) ; else ; else n++; }");
    assert_eq!(
        texts(&tree, |it| matches!(it, StmtKind::If(chain) if chain.arms.len() == 2 && chain.otherwise.is_some()))
            .len(),
        1
    );
}

#[test]
fn jumps_know_what_they_leave() {
    let tree = tree("void f(int n) { for (;;) switch (n) { case 1: break; default: continue; } }");
    let target = |kind: &StmtKind| match *kind {
        StmtKind::Jump(Jump::Break(token) | Jump::Continue(token)) => {
            Some(tree.tokens[token as usize].text.to_string())
        }
        _ => None,
    };
    assert_eq!(tree.statements.values().filter_map(|it| target(&it.kind)).collect::<Vec<_>>(), ["switch", "for"]);
}

#[test]
fn opaque_code_says_what_it_does_to_names() {
    let tree = tree(
        "void f(int a, int b, int c, int d, int e, int g) {
           asm(\"\" : \"+r\"(a), \"=r\"(b) : \"r\"(c)); _Generic(d, int: e, default: g) = 1; }",
    );
    let names = tree.expressions_in(tree.procedures.values().next().unwrap().body);
    let accesses: Vec<_> = names.filter(|it| matches!(tree[it.0].kind, ExprKind::Name(_))).map(|it| it.1).collect();
    use Access::*;
    assert_eq!(accesses, [Update, Write, Read, Inquire, Update, Inquire]);
}

#[test]
fn literals_in_an_initializer_cost_no_nodes() {
    let tree = tree(&format!("void f(int n) {{ double t[][3] = {{ {} {{n}} }}; }}", "{1, -2.5, 'c'},".repeat(1000)));
    assert_eq!(tree.expressions.len(), 3);
}

#[test]
fn a_variable_length_keeps_its_expression() {
    let tree = tree("void f(int n) { double a[n + 1]; }");
    let Type::C(ty) = &tree.symbols.values().find(|it| it.name == "a").unwrap().ty else { panic!() };
    let Kind::Array(array) = &ty.kind else { panic!() };
    let Extent::Variable(Some(length)) = array.1 else { panic!() };
    assert_eq!(tree.text(tree[length].range), "n + 1");
}

#[test]
fn a_nested_function_is_a_procedure() {
    let tree = tree("int f(int n) { int g(int m) { return m + n; } return g(1); }");
    let procedures: Vec<_> =
        tree.procedures.values().map(|it| (tree[it.symbol.unwrap()].name.to_string(), it.host.is_some())).collect();
    assert_eq!(procedures, [("f".into(), false), ("g".into(), true)]);
}

#[test]
fn symbols_have_storage_and_homes() {
    let tree = tree(
        "static int a = 1; extern int b; extern int c; int c; __thread int d;
         int f(register int e) { static int g; int h; return a + b + c + d; }",
    );
    let symbol = |name: &str| tree.symbols.values().find(|it| it.name == name).unwrap();
    let expected = [
        ("a", Attributes::STATIC | Attributes::INTERNAL | Attributes::INITIALIZED),
        ("b", Attributes::STATIC | Attributes::EXTERN),
        ("c", Attributes::STATIC),
        ("d", Attributes::STATIC | Attributes::THREAD_LOCAL),
        ("e", Attributes::PARAMETER | Attributes::REGISTER),
        ("g", Attributes::STATIC),
        ("h", Attributes::empty()),
    ];
    for (name, attributes) in expected {
        assert_eq!((symbol(name).attributes, symbol(name).home == Home::File), (attributes, name < "e"), "{name}");
    }
}

#[test]
fn the_outline_places_every_declaration() {
    let mut db = Database::default();
    db.write("h.h", "extern int x;\n");
    let unit = db.unit("#include \"h.h\"\nint y, x = 1;\nvoid f(void) {}\n", Config::default());
    let outline = CHost.outline(&db, unit).unwrap();
    let text = |range: omp_ir::TokenRange| String::from_utf8(omp_cpp::spell(&outline.tokens[range.indices()])).unwrap();
    let declarations = outline.declarations_of(Name::new("x"), SymbolKind::Variable);
    let found: Vec<_> =
        declarations.map(|it| (text(it.declaration), it.storage_class.is_some(), it.definition)).collect();
    assert_eq!(found, [("extern int x;".into(), true, false), ("int y, x = 1;".into(), false, true)]);
    assert_eq!(text(outline.items[0]), "void f(void) {}");
}
