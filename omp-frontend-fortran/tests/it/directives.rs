//! What the bridge asks of the parser.

use omp_ast::{Attributes, ExprKind, Host, ItemParser, Place, Pragma, StmtKind, Subject};
use omp_frontend_fortran::FortranHost;
use omp_ir::{Name, TokenKind, TokenRange};

use crate::project::Project;
use crate::show::{parse, symbol, ty};

fn with_parser<T>(source: &str, ask: impl FnOnce(&mut dyn ItemParser) -> T) -> T {
    let (project, unit) = Project::of("a.f90", source);
    let last = *project.items(unit).last().unwrap();
    ask(&mut *FortranHost.parse(&project, last))
}

/// What stands between the first `(` of a directive and its last token.
fn operand(parser: &mut dyn ItemParser, pragma: Pragma) -> TokenRange {
    let open = pragma.range.indices().find(|&it| parser.tree().tokens[it].kind == TokenKind::LeftParen).unwrap();
    TokenRange::new(open as u32 + 1, pragma.range.end - 2)
}

/// The type of the operand of `flush`, or the fault in it.
fn flushed(declarations: &str, text: &str) -> String {
    with_parser(&format!("{declarations}\n!$omp flush({text})\nend"), |parser| {
        let marker = |it: &omp_ast::Stmt| if let StmtKind::Pragma(pragma) = it.kind { Some(pragma) } else { None };
        let pragma = parser.tree().statements.values().find_map(marker).unwrap();
        let range = operand(parser, pragma);
        let expression = parser.expression(range, pragma.place);
        let tree = parser.tree();
        tree.diagnostics.first().map_or_else(|| ty(&tree[expression].ty), |it| it.message.clone())
    })
}

#[test]
fn operands_are_resolved_in_their_scope() {
    assert_eq!(flushed("real a(4, 4)", "a(::2, 1)"), "real4[1]");
    assert_eq!(flushed("real a", "i"), "integer4");
    assert_eq!(flushed("common /c/ x", "/c/"), "?");
    assert_eq!(flushed("real c", "/c/"), "there is no common block `/c/` here");
    assert_eq!(flushed("implicit none\ni = 1", "i"), "`i` is not declared");
    assert_eq!(flushed("use absent\nimplicit none", "i"), "?");
    assert_eq!(flushed("real a", "a a"), "expected the end of the operand, found `a`");
}

#[test]
fn attributes_travel_through_use() {
    let tree = parse(
        "module a\nreal x, y, z\n!$omp threadprivate(x)\n!$omp declare target link(y) to(z, f)\ncontains\n\
         function f()\nend\nfunction g()\n!$omp declare target\nend\nend\nmodule b\nuse a\nend\n\
         use b, w => x\nprint *, w, y, z, f(), g()\nend",
    );
    let kinds = Attributes::THREADPRIVATE | Attributes::TARGET_LINK | Attributes::DECLARE_TARGET;
    let found = ["w", "y", "z", "f", "g"].map(|name| symbol(&tree, name).attributes & kinds);
    let target = Attributes::DECLARE_TARGET;
    assert_eq!(found, [Attributes::THREADPRIVATE, Attributes::TARGET_LINK, target, target, target]);
}

#[test]
fn an_outer_directive_resolves_its_names_where_it_stands() {
    let source = "module a\ninteger(2), private :: k\n!$omp declare reduction(r : integer : omp_out = k)\nend\n\
                  module b\nuse a\nend\nuse a\nuse b\nreal k\nend";
    with_parser(source, |parser| {
        let [pragma] = parser.outer_pragmas(Subject::Reductions)[..] else { panic!() };
        assert_eq!(parser.outer_pragmas(Subject::Reductions), [pragma]);
        let end = pragma.range.end - 2;
        let integer = parser.type_name(Some(TokenRange::at(end - 5)), pragma.place);
        let place: Place = parser.open_scope(pragma.place);
        parser.declare(place, Name::new("omp_out"), integer);
        let combiner = parser.stylized_expression(TokenRange::new(end - 3, end), place);
        let tree = parser.tree();
        let ExprKind::Assign { target, value, .. } = tree[combiner].kind else { panic!() };
        assert_eq!([target, value].map(|it| ty(&tree[it].ty)), ["integer4", "integer2"]);
    });
}

#[test]
fn a_reduction_can_be_renamed() {
    let source = "module a\n!$omp declare reduction(.r. : real : omp_out = 1)\nend\n\
                  module b\nuse a, operator(.s.) => operator(.r.)\nend\nuse b\nend";
    with_parser(source, |parser| {
        let pragma = parser.outer_pragmas(Subject::Reductions).pop().unwrap();
        let name = operand(parser, pragma).start;
        assert_eq!(parser.tree().tokens[name as usize].text, ".s.");
    });
}

#[test]
fn variants_travel_with_their_procedure() {
    let source = "module m\ncontains\nsubroutine v\nend\nsubroutine s\n!$omp declare variant(v) match(construct={parallel})\n\
                  end\nend\nuse m, only: s\ncall s\nend";
    with_parser(source, |parser| {
        let (id, own) = parser.tree().symbols.iter().find(|it| it.1.name == "s").unwrap();
        assert!(own.has(Attributes::HAS_VARIANTS));
        let [pragma] = parser.outer_pragmas(Subject::Function(id))[..] else { panic!() };
        let range = TokenRange::at(operand(parser, pragma).start);
        let variant = parser.expression(range, pragma.place);
        let tree = parser.tree();
        assert!(
            matches!(tree[tree.symbol_of(variant).unwrap()].home, omp_ast::Home::Module { module, .. } if module == "m")
        );
    });
}
