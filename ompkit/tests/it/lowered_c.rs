//! Lowered C as a person reads it.

use ompkit::{LowerOptions, Project};

fn lower(files: &[(&str, &str)]) -> Option<String> {
    let mut project = Project::in_memory();
    let units: Vec<_> = files.iter().map(|(name, text)| project.add_text(name, *text).unwrap()).collect();
    let lowered = project.lower(units[0], LowerOptions::default());
    assert_eq!(lowered.diagnostics, []);
    lowered.text.map(|text| String::from_utf8(text).unwrap())
}

#[test]
fn a_file_without_directives_needs_no_change() {
    assert_eq!(lower(&[("a.c", "#if 0\n#pragma omp barrier\n#endif\nint   a;")]), None);
}

#[test]
fn names_comments_and_macros_stay() {
    let source = r"#define SQUARE(x) ((x) * (x))
#define FAIL() (failed = 1)
void note(const char *);

/* Untouched. */
int check(double limit)
{
    double table[8] = {0}, worst = 0;
    int failed = 0, i;
#ifdef _OPENMP
#pragma omp parallel private(i)
#endif
    {
        // The largest square.
        for (i = 0; i < (int)(sizeof table / sizeof *table); i++)
#pragma omp critical
            if (SQUARE(table[i]) > SQUARE(worst))
                worst = table[i];
        if (worst > limit)
            FAIL(), note(__func__);
    }
    return failed;
}
";
    insta::assert_snapshot!(lower(&[("check.c", source)]).unwrap());
}

#[test]
fn a_header_with_a_directive_is_inlined() {
    let header = "#pragma once\nstatic int before, own, after;\n#pragma omp threadprivate(own)\n";
    let source = "#include \"plain.h\"\n#include \"own.h\"\n#include \"own.h\"\nint get(void) { return own; }\n";
    insta::assert_snapshot!(lower(&[("get.c", source), ("own.h", header), ("plain.h", "int plain;\n")]).unwrap());
}
