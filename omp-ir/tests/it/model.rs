//! The typed model as its consumers see it.

use omp_ir::*;

fn parse(text: &str) -> Directive<String> {
    let mut parser = LineParser::new();
    let line = parser.parse(text);
    assert!(line.is_valid(), "{:?}", line.diagnostics);
    line.to_owned_directive().unwrap()
}

fn roles(text: &str) -> String {
    let mut found = Vec::new();
    parse(text).for_each_operand(|operand, site| found.push(format!("{operand}: {:?}", site.role)));
    found.join("; ")
}

#[test]
fn modifiers_are_typed() {
    let directive = parse("#pragma omp target map(always, mapper(m), iterator(i = 0:n), from: p[i], q)");
    let map = directive.clause(ClauseKind::Map).unwrap();
    assert_eq!(map.keyword(), Some(MapType::From));
    assert!(map.has(Keyword::Always) && !map.has(Keyword::Close));
    assert_eq!(map.mapper(), Some(Name::new("m")));
    assert_eq!(map.iterators().map(|it| &*it.end).collect::<Vec<_>>(), ["n"]);
    assert_eq!(map.list(), ["p[i]", "q"]);
    let directive = parse("#pragma omp target exit data map(delete, from: x)");
    assert_eq!(directive.clauses[0].keyword(), Some(MapType::From));
}

#[test]
fn old_and_new_spellings_read_alike() {
    for (old, new) in [
        ("simd linear(val(x): 2)", "simd linear(x: val, step(2))"),
        ("parallel allocate(h: x)", "parallel allocate(allocator(h): x)"),
        ("ordered depend(sink: i - 1)", "ordered doacross(sink: i - 1)"),
        ("declare target to(f)", "declare target enter(f)"),
        ("target uses_allocators(a(t))", "target uses_allocators(traits(t): a)"),
    ] {
        let [old, new] = [old, new].map(|text| parse(&format!("#pragma omp {text}")).clauses.remove(0));
        assert!(old.old_spelling && !new.old_spelling);
        assert_eq!((old.kind, old.parts, old.operands), (new.kind, new.parts, new.operands));
    }
}

#[test]
fn iand_is_an_operator_only_in_fortran() {
    let identifier = |text| parse(text).clauses[0].reduction_identifier().unwrap();
    let in_fortran = identifier("!$omp parallel reduction(IAND: x)");
    assert_eq!(in_fortran, ReductionIdentifier::Operator(ReductionOperator::BitAnd));
    assert_eq!(identifier("#pragma omp parallel reduction(iand: x)"), ReductionIdentifier::Name(Name::new("iand")));
}

#[test]
fn the_traversal_gives_roles_and_declares_iterators_first() {
    assert_eq!(
        roles("#pragma omp task depend(iterator(long i = 0:n), in: a[i]) private(x)"),
        "0: Expression; n: Expression; long: Type; i: IteratorVariable; a[i]: Locator; x: Variable"
    );
    assert_eq!(roles("!$omp declare mapper(t :: v) map(v%a)"), "t: Type; v: MapperVariable; v%a: Locator");
    assert_eq!(
        roles("#pragma omp declare reduction(r: int: omp_out += omp_in) initializer(omp_priv = 0)"),
        "int: Type; omp_out += omp_in: Combiner; omp_priv = 0: Initializer"
    );
    assert_eq!(
        roles("#pragma omp metadirective when(user={condition(c)}: parallel shared(s) ompx_a(1, 2))"),
        "c: Expression; s: Variable; 1, 2: Raw"
    );
}

#[test]
fn ranges_index_the_callers_tokens() {
    let mut parser = LineParser::new();
    let line = parser.parse("!$omp a b parallel private(/c/) junk");
    let (tokens, mut faults) = (line.tokens(), Vec::new());
    let options = Options::new(Language::Fortran);
    let directive = parse_directive(tokens, TokenRange::new(2, 9), options, &mut faults).unwrap();
    assert!(faults.is_empty());
    assert_eq!((directive.name_range, directive.clauses[0].range), (TokenRange::at(2), TokenRange::new(3, 9)));
    assert_eq!(common_block(tokens, directive.clauses[0].list()[0]), Some(Name::new("c")));
    assert_eq!(directive_name(&tokens[2..], Language::Fortran), Some((DirectiveKind::Parallel.into(), Form::Plain)));
}

#[test]
fn association_and_end_depend_on_clauses_and_language() {
    use {Association as A, EndRule as E, Language::*};
    for (language, text, association, end) in [
        (C, "parallel", A::Block, E::Never),
        (Fortran, "parallel", A::Block, E::Required),
        (Fortran, "parallel do", A::LoopNest, E::Optional),
        (Fortran, "ordered doacross(source:)", A::None, E::Never),
        (C, "declare target", A::Delimited, E::Required),
        (Fortran, "declare target", A::None, E::Never),
        (C, "begin metadirective", A::Delimited, E::Required),
    ] {
        let directive = parse(&format!("{} {text}", language.sentinel()));
        assert_eq!((directive.association(language), directive.end_rule(language)), (association, end), "{text}");
    }
}

#[test]
fn text_may_be_continued_and_saved_in_any_way() {
    let mut parser = LineParser::new();
    for (text, printed) in [
        (&b"\xef\xbb\xbf\t#pragma omp for \\\r\n\tnowait /* \xe9 */\r\n"[..], "#pragma omp for nowait"),
        (b"  !$omp do & ! \xe9\r\n  !$omp& private(a, &\n!$omp b)\r\n", "!$omp do private(a, b)"),
        (b"C$OMP DO\nC$OMP+PRIVATE(A)", "!$omp do private(a)"),
    ] {
        let line = parser.parse(text);
        assert!(line.is_valid(), "{:?}", line.diagnostics);
        assert_eq!(line.to_string(), printed);
    }
}

#[test]
fn dumps_keep_text_as_text() {
    let node = parse(r#"#pragma omp error message("a\"&b") at(execution)"#).dump(Language::C, String::clone);
    let json: serde_json::Value = serde_json::from_str(&node.to_json()).unwrap();
    assert_eq!(json["children"][0]["children"][0]["text"], r#""a\"&b""#);
    assert_eq!(json["children"][1]["children"][0]["text"], "execution");
    assert!(node.to_dot().contains(r#"n2 [label="operand \"a\\\"&amp;b\""];"#));
    assert!(node.to_dot().contains("n0 -> n3;"));
}

#[cfg(feature = "serde")]
#[test]
fn serde_round_trips() {
    for (text, _) in crate::fixtures::valid() {
        let directive = parse(text);
        let json = serde_json::to_string(&directive).unwrap();
        assert_eq!(serde_json::from_str::<Directive<String>>(&json).unwrap(), directive);
    }
}
