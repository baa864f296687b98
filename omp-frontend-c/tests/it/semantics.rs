//! Types and constants, each also put to the installed compilers.

use std::fmt::Write;

use omp_ast::Config;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::support::{Database, assert_compiles, c23};

/// The value of each enumerator called `name`, with its line.
fn enumerators(source: &str, config: Config, name: &str) -> Vec<(usize, Option<i64>)> {
    let mut db = Database::default();
    let unit = db.unit(source, config);
    assert_eq!(db.faults(unit), [""; 0]);
    let mut values = Vec::new();
    for &item in db.items(unit) {
        for symbol in db.tree(item).symbols.values().filter(|symbol| symbol.name == name) {
            let omp_ast::Home::Item { token, .. } = symbol.home else { continue };
            let offset = item.origins(&db).spans[token as usize].range.start().into();
            values.push((source[..offset].lines().count(), symbol.value));
        }
    }
    values
}

fn assert_checks_hold(source: &str, config: Config) {
    let checks = enumerators(source, config, "holds");
    assert_eq!(checks.len(), source.matches("CHECK(").count() + source.matches("TYPE(").count() - 3);
    let failures: Vec<_> = checks.into_iter().filter(|check| check.1 != Some(1)).collect();
    assert_eq!(failures, [], "lines and values");
}

#[test]
fn gnu_c17() {
    let source = include_str!("fixtures/gnu17.c");
    assert_compiles("gcc", "-std=gnu17", source);
    assert_checks_hold(source, Config::default());
}

#[test]
fn c23_features() {
    let source = include_str!("fixtures/c23.c");
    assert_compiles("clang-19", "-std=gnu23", source);
    assert_checks_hold(source, c23());
}

#[test]
fn what_cannot_be_known_has_no_value() {
    let source = "#pragma pack(1)\nstruct s { char c; int i; };\nvoid f(int n) { char a[n];
        { enum { value = sizeof(struct s) }; } { enum { value = sizeof a }; } { enum { value = 1 / 0 }; }
        { enum { value = __LINE__ }; } { enum { value = sizeof(__builtin_va_list) }; } }";
    let values: Vec<_> = enumerators(source, Config::default(), "value").into_iter().map(|it| it.1).collect();
    assert_eq!(values, [None; 5]);
}

/// Evaluates `expressions` after `declarations`, and has a compiler confirm each value.
fn assert_compiler_agrees(declarations: &str, expressions: &[String]) {
    let lines: String = expressions.iter().map(|it| format!("{{ enum {{ value = (long)({it}) }}; }}\n")).collect();
    let values = enumerators(&format!("{declarations}void f(void) {{\n{lines}}}"), Config::default(), "value");
    let mut assertions = declarations.to_owned();
    assert_eq!(values.len(), expressions.len());
    for (expression, (_, value)) in expressions.iter().zip(values) {
        let value = value.unwrap_or_else(|| panic!("`{expression}` has no value"));
        writeln!(assertions, "_Static_assert(({expression}) + 0ul == {}ul, \"\");", value as u64).unwrap();
    }
    assert_compiles("cc", "-std=gnu17", &assertions);
}

fn samples<S: Strategy>(strategy: S, count: usize) -> Vec<S::Value> {
    let mut runner = TestRunner::deterministic();
    (0..count).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect()
}

const INTEGERS: [(&str, u32); 6] = [
    ("signed char", 8),
    ("unsigned short", 16),
    ("int", 32),
    ("unsigned", 32),
    ("long", 64),
    ("unsigned long long", 64),
];

#[test]
fn random_integer_expressions() {
    let cast = || prop::sample::select(&INTEGERS[..]).prop_map(|it| it.0);
    let leaf =
        (cast(), prop_oneof![-9..9i64, any::<i32>().prop_map(i64::from)]).prop_map(|(ty, n)| format!("({ty}){n}"));
    let operators = &["+", "-", "*", "&", "|", "^", "<", ">=", "==", "&&", "||"][..];
    let expression = leaf.prop_recursive(4, 16, 3, move |inner| {
        prop_oneof![
            (inner.clone(), prop::sample::select(operators), inner.clone())
                .prop_map(|(a, op, b)| format!("{a} {op} {b}")),
            (cast(), inner.clone()).prop_map(|(ty, a)| format!("({ty})~({a})")),
            (inner.clone(), 1..31u32).prop_map(|(a, n)| format!("(({a}) / {n} >> {n})")),
            (inner.clone(), inner.clone(), inner).prop_map(|(a, b, c)| format!("({a} ? {b} : {c})")),
        ]
    });
    assert_compiler_agrees("", &samples(expression, 300));
}

#[test]
fn random_layouts() {
    let suffix = prop::sample::select(&["", "", "[3]", " __attribute__((packed))", " __attribute__((aligned(8)))"][..]);
    let types = &["char", "short", "float", "long double", "void *", "_Complex float", "struct { char c[3]; }"][..];
    let member = prop_oneof![
        (prop::sample::select(types), suffix).prop_map(|(ty, suffix)| format!("{ty} @{suffix};")),
        (prop::sample::select(&INTEGERS[..]), 0..64u32)
            .prop_map(|((ty, bits), n)| format!("{ty} @ : {};", n % bits + 1)),
    ];
    let keywords = &["struct", "struct", "union", "struct __attribute__((packed))"][..];
    let record = (prop::sample::select(keywords), prop::collection::vec(member, 1..7));
    let (mut declarations, mut expressions) = (String::new(), Vec::new());
    for (index, (keyword, members)) in samples(record, 200).into_iter().enumerate() {
        let members: String = members.iter().enumerate().map(|(n, it)| it.replace('@', &format!("m{n}"))).collect();
        writeln!(declarations, "typedef {keyword} {{ {members} char last; }} t{index};").unwrap();
        expressions.extend(
            ["sizeof(@)", "_Alignof(@)", "__builtin_offsetof(@, last)"].map(|it| it.replace('@', &format!("t{index}"))),
        );
    }
    assert_compiler_agrees(&declarations, &expressions);
}
