//! What the bridge asks of a parsed item.

use omp_ast::types::c::{Extent, Kind, Type};
use omp_ast::{Attributes, Config, ExprKind, Host, ItemParser, Pragma, StmtKind, Subject};
use omp_frontend_c::CHost;
use omp_ir::{Name, Token, TokenKind, TokenRange};

use crate::support::{Database, c23};

/// Runs `test` on the last item, with its markers.
fn with_last_item<T>(source: &str, test: impl FnOnce(&mut dyn ItemParser, &[Pragma]) -> T) -> T {
    let mut db = Database::default();
    let unit = db.unit(source, c23());
    assert_eq!(db.faults(unit), [""; 0]);
    let mut parser = CHost.parse(&db, *db.items(unit).last().unwrap());
    let marker = |it: &omp_ast::Stmt| if let StmtKind::Pragma(pragma) = it.kind { Some(pragma) } else { None };
    let markers: Vec<_> = parser.tree().statements.values().filter_map(marker).collect();
    test(&mut *parser, &markers)
}

/// What the last parentheses of a directive hold.
fn last_operand(parser: &mut dyn ItemParser, pragma: Pragma, clause: &str) -> TokenRange {
    let name = parser.tree().tokens[pragma.range.indices()].iter().position(|it| it.text == clause).unwrap();
    TokenRange::new(pragma.range.start + name as u32 + 2, pragma.range.end - 2)
}

fn describe(ty: &Type) -> String {
    match ty.resolved() {
        Kind::Arithmetic(arithmetic) => arithmetic.spelling.to_string(),
        Kind::Pointer(target) => format!("*{}", describe(target)),
        Kind::Array(array) if let Extent::Fixed(length) = array.1 => format!("[{length}]{}", describe(&array.0)),
        Kind::Array(array) => format!("[]{}", describe(&array.0)),
        other => format!("{other:?}"),
    }
}

/// The type of a list item, or its fault.
fn operand(item: &str) -> String {
    let source = format!(
        "struct s {{ int m[5]; }} r[2]; char shadowed;
         void f(double *p, int n) {{ int a[4][6];\n#pragma omp task affinity({item})\n; long shadowed, late; }}"
    );
    with_last_item(&source, |parser, markers| {
        let range = last_operand(parser, markers[0], "affinity");
        let expression = parser.expression(range, markers[0].place);
        match (parser.tree().diagnostics.first().cloned(), &parser.tree()[expression].ty) {
            (None, omp_ast::Type::C(ty)) => describe(ty),
            (fault, _) => fault.unwrap().message,
        }
    })
}

#[test]
fn operands_have_sections_and_shapes() {
    for (item, ty) in [
        ("p[0:n]", "[]double"),
        ("p[:3]", "[3]double"),
        ("a[:][1:2]", "[4][2]int"),
        ("a[1][n ? 1 : 2:]", "[]int"),
        ("a[0:2][3]", "[2]int"),
        ("a[::2]", "[][6]int"),
        ("a[1:2:2]", "[2][6]int"),
        ("r[1].m[:2]", "[2]int"),
        ("r[0:2].m[1]", "[2]int"),
        ("([n][3])p", "[][3]double"),
        ("(([2][3])p)[1][0:2]", "[2]double"),
    ] {
        assert_eq!(operand(item), ty, "{item}");
    }
}

#[test]
fn operands_see_what_is_declared_before_them() {
    assert_eq!(operand("shadowed"), "char");
    assert_eq!(operand("late"), "undeclared identifier `late`");
    assert_eq!(operand("n n"), "expected the end of the operand, found `n`");
    assert_eq!(operand("n +"), "expected an expression");
}

#[test]
fn a_directive_can_bring_in_names() {
    let source =
        "struct s { int a, b; };\n#pragma omp declare reduction(r : struct s : 0) initializer(omp_priv = {1, 2})\n";
    with_last_item(source, |parser, markers| {
        let (place, start) = (parser.open_scope(markers[0].place), markers[0].range.start);
        let ty = parser.type_name(Some(TokenRange::new(start + 6, start + 8)), place);
        parser.declare(place, Name::new("omp_priv"), ty.clone());
        let range = last_operand(parser, markers[0], "initializer");
        let initializer = parser.stylized_expression(range, place);
        let initializer = &parser.tree()[initializer];
        assert!(
            matches!(initializer.kind, ExprKind::Assign { .. }) && initializer.ty == ty && ty.element_size() == Some(8)
        );
    });
}

#[test]
fn file_scope_directives_become_attributes() {
    let source = "int a, b, c, d, plain;\n#pragma omp threadprivate(a)\n#pragma omp declare target(b)
        #pragma omp declare target to(c) link(d)\n#pragma omp declare target\nint e;\n#pragma omp end declare target
        #pragma omp begin declare target\nint g(void);\n#pragma omp end declare target\nint outside;
        [[omp::decl(threadprivate)]] int h, (*i)[2] = 0; int j [[omp::decl(declare target, link)]], k;
        int f(void) { extern int a; return a + b + c + d + e + g() + plain + outside + h + **i + j + k; }";
    with_last_item(source, |parser, _| {
        let mut names = |attribute| {
            let symbols = parser.tree().symbols.values().filter(|it| it.has(attribute));
            symbols.map(|it| it.name.to_string()).collect::<String>()
        };
        let found = [Attributes::THREADPRIVATE, Attributes::DECLARE_TARGET, Attributes::TARGET_LINK].map(&mut names);
        assert_eq!(found, ["ahi", "bceg", "dj"]);
    });
}

fn spell(tokens: &[Token]) -> String {
    let word = |token: &Token| match token.kind {
        TokenKind::PragmaStart => "<".to_owned(),
        TokenKind::PragmaEnd => ">".to_owned(),
        _ => token.text.to_string(),
    };
    tokens.iter().map(word).collect::<Vec<_>>().join(" ")
}

fn outer(parser: &mut dyn ItemParser, subject: Subject) -> Vec<String> {
    parser.outer_pragmas(subject).iter().map(|it| spell(&parser.tree().tokens[it.range.indices()])).collect()
}

#[test]
fn outer_directives_are_those_in_effect() {
    let source = "#pragma omp requires unified_address\n#pragma omp begin assumes no_openmp\n#pragma omp end assumes
        #pragma omp begin assumes no_parallelism\nvoid f(void) {}";
    let found = with_last_item(source, |parser, _| outer(parser, Subject::Requirements));
    assert_eq!(found, ["< requires unified_address >", "< begin assumes no_parallelism >"]);
}

#[test]
fn function_directives_see_the_parameters() {
    let directives = "#pragma omp declare simd\n#pragma omp declare simd uniform(p)\nint g(float *p);\n";
    let uniform = |parser: &mut dyn ItemParser, pragma: Pragma| {
        let range = last_operand(parser, pragma, "uniform");
        let operand = parser.expression(range, pragma.place);
        assert!(parser.tree()[operand].ty.is_pointer());
    };
    with_last_item(directives, |parser, markers| uniform(parser, markers[1]));
    with_last_item(&format!("{directives}int f(int p) {{ return g(0); }}"), |parser, _| {
        let (g, _) = parser.tree().symbols.iter().find(|it| it.1.has(Attributes::HAS_VARIANTS)).unwrap();
        let pragma = parser.outer_pragmas(Subject::Function(g))[1];
        uniform(parser, pragma);
    });
}

fn items(source: &str, config: Config) -> Vec<String> {
    let mut db = Database::default();
    let unit = db.unit(source, config);
    assert_eq!(db.faults(unit), [""; 0]);
    db.items(unit).iter().map(|item| spell(item.tokens(&db))).collect()
}

#[test]
fn attributes_become_pragmas() {
    let source = "#define BOTH omp::sequence(directive(parallel), omp::directive(single))
        int g [[omp::directive(declare simd)]] (int);
        void f(void) { [[BOTH, likely]] ; [[omp::directive(barrier)]]; [[omp::directive(task)]]; }";
    let expected = [
        "< declare simd > int g ( int ) ;",
        "void f ( void ) { < parallel > < single > [ [ likely ] ] ; < barrier > < task > ; }",
    ];
    assert_eq!(items(source, c23()), expected);
}

#[test]
fn a_delimited_variant_gets_a_name_and_a_directive() {
    let source = "int g(void);\n#pragma omp begin declare variant match(device={kind(host)}, construct={parallel})
        #pragma omp begin declare variant match(construct={for})\nint g(void) { return 1; }
        #pragma omp end declare variant\n#pragma omp end declare variant\nint f(void) { return g(); }";
    assert_eq!(items(source, c23())[2], "int g_omp_variant_1 ( void ) { return 1 ; }");
    with_last_item(source, |parser, _| {
        let (g, _) = parser.tree().symbols.iter().find(|it| it.1.has(Attributes::HAS_VARIANTS)).unwrap();
        let selector = "device = { kind ( host ) } , construct = { parallel , for }";
        assert_eq!(
            outer(parser, Subject::Function(g)),
            [format!("< declare variant ( g_omp_variant_1 ) match ( {selector} ) >")]
        );
    });
}

#[test]
fn a_region_for_another_device_is_dropped() {
    let source = "#pragma omp begin declare variant match(device={kind(gpu)})\n#include <absent.h>\nnot C {
        #pragma omp end declare variant\nint f(void) { return 0; }";
    assert_eq!(items(source, c23()).len(), 3);
}
