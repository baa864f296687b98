//! Long and deep input, checked and lowered on a small stack.

use ompkit::{LowerOptions, Passes, Project};

/// The messages of the errors from checking `text` and lowering it, and whether that gave text.
fn outcome(name: &'static str, text: String) -> (Vec<String>, bool) {
    let run = move || {
        let mut project = Project::in_memory();
        let unit = project.add_text(name, text).unwrap();
        let lowered = project.lower(unit, LowerOptions { passes: Passes::ALL, ..LowerOptions::default() });
        let faults = project.check(unit).into_iter().chain(lowered.diagnostics).filter(|it| it.is_error());
        (faults.map(|it| it.message.to_string()).collect(), lowered.text.is_some())
    };
    std::thread::Builder::new().name(name.into()).stack_size(2 << 20).spawn(run).unwrap().join().unwrap()
}

/// A program whose parallel region holds `body`.
fn program(name: &str, body: &str) -> String {
    match name.ends_with(".c") {
        true => format!("int a[9], x;\nint g(int);\nvoid f(int n) {{\n#pragma omp parallel\n{{\n{body}\n}}\n}}\n"),
        false => format!("subroutine f(n)\ninteger a(9), x, g\n!$omp parallel\n{body}\n!$omp end parallel\nend\n"),
    }
}

/// Statements that grow in the middle: a file name, then text before, opening, inside, closing and after.
type Shape = (&'static str, [&'static str; 5]);

fn grown((name, [before, open, inside, close, after]): Shape, count: usize) -> (Vec<String>, bool) {
    outcome(name, program(name, &[before, &open.repeat(count), inside, &close.repeat(count), after].concat()))
}

const CHAINS: &[Shape] = &[
    ("else_if.c", ["", "if (n) g(1); else\n", "\n#pragma omp single\nx = 1;", "", ""]),
    ("sum.c", ["#pragma omp atomic\nx += ", "n + ", "1", "", ";"]),
    ("bound.c", ["#pragma omp for simd\nfor (int i = 0; i < ", "n + ", "1; i++) a[", "i + ", "i] = 1;"]),
    ("choice.c", ["#pragma omp task if(", "n ? 1 : ", "0", "", ")\ng(1);"]),
    ("initializer.c", ["int t[] = {", "n, ", "0", "", "};"]),
    ("else_if.f90", ["if (n > 0) then\n", "else if (n > 1) then\n", "!$omp barrier\nend if", "", ""]),
    ("sum.f90", ["!$omp workshare\na = ", "a + &\n", "1\n!$omp end workshare", "", ""]),
    ("bound.f90", ["!$omp do simd\ndo i = 1, ", "n + &\n", "1\na(", "i + &\n", "i) = 1\nend do"]),
];

const NESTS: &[Shape] = &[
    ("blocks.c", ["", "{", "\n#pragma omp barrier\n", "}", ""]),
    ("loops.c", ["", "for (int i = 0; i < n; i++) {", "\n#pragma omp barrier\n", "}", ""]),
    ("parentheses.c", ["#pragma omp for simd\nfor (int i = 0; i < n; i++) a[i] = ", "-(", "a[i]", ")", ";"]),
    ("calls.c", ["x = ", "g(", "n", ")", ";"]),
    ("regions.c", ["", "#pragma omp parallel\n", "x = n;", "", ""]),
    ("tasks.c", ["", "#pragma omp task\n", "x = n;", "", ""]),
    ("compounds.c", ["", "#pragma omp parallel masked taskloop\nfor (int i = 0; i < n; i++)\n", "x = n;", "", ""]),
    ("loops.f90", ["", "do while (n > 0)\n", "!$omp barrier\n", "end do\n", ""]),
    ("parentheses.f90", ["!$omp workshare\na = ", "-(&\n", "a", ")&\n", "+ 1\n!$omp end workshare"]),
    ("regions.f90", ["", "!$omp parallel\n", "x = n\n", "!$omp end parallel\n", ""]),
    ("tasks.f90", ["", "!$omp task\n", "x = n\n", "!$omp end task\n", ""]),
];

#[test]
fn long_chains_are_ordinary_input() {
    CHAINS.iter().for_each(|&shape| assert_eq!(grown(shape, 5000), (Vec::new(), true), "{}", shape.0));
}

#[test]
fn nests_are_lowered_up_to_a_limit_that_is_named() {
    for &shape in NESTS {
        // The deepest nest that is accepted needs the most stack, and the search ends by trying it.
        let depths: Vec<usize> = (24..300).collect();
        let refused = depths[depths.partition_point(|&depth| grown(shape, depth) == (Vec::new(), true))];
        assert!(refused > 24, "{}: {:?}", shape.0, grown(shape, refused));
        for (messages, is_lowered) in [refused, 3000].map(|depth| grown(shape, depth)) {
            let names_limit = messages.iter().any(|it| it.contains("limit") || it.contains("more than"));
            assert!(!is_lowered && names_limit, "{}: {}", shape.0, messages[0]);
        }
    }
}
