//! `check` over projects, and `explain`.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

trials![
    levels_come_from_the_manifest_flags_and_comments,
    sets_of_defines_are_merged,
    a_compilation_database_gives_flags_and_modules,
    project_files_cannot_run_programs,
    what_is_missing_is_named_once,
    headers_are_found_in_the_project,
    each_program_gets_its_own_module,
    a_baseline_survives_moved_lines,
    json_and_sarif_hold_places_and_fixes,
    carriage_returns_alone_are_refused,
    codes_are_explained,
    explain_lists_attributes_barriers_and_maps,
];

const RACE: &str = "int n;\nvoid count(void) {\n#pragma omp parallel\n  n++;\n}\n";

/// Each finding as `file:line severity[code]`.
fn findings(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let text = sandbox.run(&format!("ompkit check --format short {arguments} || test $? = 1"));
    let brief = |line: &str| {
        let fields: Vec<_> = line.split(':').collect();
        format!("{}:{}{}", fields[0], fields[1], fields[3])
    };
    text.lines().map(brief).collect()
}

fn levels_come_from_the_manifest_flags_and_comments() {
    let sandbox = Sandbox::new(&[("a.c", RACE), ("vendor/b.c", RACE), ("ompkit.toml", "exclude = ['vendor']")]);
    assert_eq!(findings(&sandbox, ""), ["a.c:4 warning[missing-reduction]"]);
    assert_eq!(findings(&sandbox, "vendor").len(), 1);
    sandbox.write("ompkit.toml", "deny = ['warnings']");
    sandbox.refuse("cd vendor; ompkit check", 1, "b.c:4:3: error[missing-reduction]");
    assert!(findings(&sandbox, "--allow missing-reduction").is_empty());
    sandbox.refuse("ompkit check --allow missing-reducton", 2, "closest is `missing-reduction`");
    let allow = "ompkit: allow(task-race, missing-reduction)";
    sandbox.write("a.c", &(RACE.replace("#pragma", &format!("// {allow}\n#pragma")) + &RACE.replace("count", "again")));
    sandbox.write("vendor/b.c", RACE.replace("n++;", &format!("n++; /* {allow} */")));
    sandbox.write("c.f", format!("C     {allow}\nC$OMP PARALLEL\n      N = N + 1\nC$OMP END PARALLEL\n      END\n"));
    assert_eq!(findings(&sandbox, ""), ["a.c:10 error[missing-reduction]"]);
    sandbox.write("ompkit.toml", "denny = []");
    sandbox.refuse("ompkit check", 2, "unknown field `denny`");
}

fn sets_of_defines_are_merged() {
    let text = "int n;\nvoid f(void) {\n#pragma omp parallel\n  {\n#ifdef A\n    n++;\n#elif defined B\n#pragma omp barrier\n\
                #else\n#pragma omp flush\n#endif\n  }\n#pragma omp barier\n}\n";
    let sandbox = Sandbox::new(&[("a.c", text), ("ompkit.toml", "[sets]\nplain = []\na = ['A']\n")]);
    let all = ["a.c:6 warning[missing-reduction]", "a.c:8 note[inactive-directive]", "a.c:13 error[unknown-directive]"];
    assert_eq!(findings(&sandbox, ""), all);
    sandbox.refuse("ompkit check", 1, "(under `a`)");
    assert!(!findings(&sandbox, "--set plain").contains(&all[0].into()));
    sandbox.refuse("ompkit check --set b", 2, "no set of defines named `b`");
}

fn a_compilation_database_gives_flags_and_modules() {
    let database = json!([
        { "directory": ".", "file": "../src/a.c", "command": "ccache cc -I../h -DWHO=\"a b\" -c ../src/a.c" },
        { "directory": "..", "file": "src/a.c", "arguments": ["cc", "-Ih", "-DRACY", "-c", "src/a.c"] },
        { "directory": "..", "file": "lib/m.f90", "arguments": ["gfortran", "-c", "lib/m.f90"] },
        { "directory": "..", "file": "src/x.cpp", "arguments": ["c++", "-c", "src/x.cpp"] },
    ]);
    let sandbox = Sandbox::new(&[
        ("build/compile_commands.json", &database.to_string()),
        ("h/n.h", ""),
        ("src/a.c", &format!("#include <n.h>\n#ifdef RACY\n{RACE}#endif\n")),
        ("src/new.c", "#include <n.h>\n"),
        ("lib/m.f90", "module m\n  integer :: n\nend\n"),
        ("src/p.f90", "use m\n!$omp parallel\nn = n + 1\n!$omp end parallel\nend\n"),
    ]);
    let both = ["src/a.c:6 warning[missing-reduction]", "src/p.f90:3 warning[missing-reduction]"];
    assert_eq!(findings(&sandbox, "src"), both);
    assert_eq!(findings(&sandbox, "build/compile_commands.json"), both[..1]);
}

fn project_files_cannot_run_programs() {
    let manifest = "flags = ['-wrapper', './spy', '-fplugin=spy', '-B.', '-fno-inline']";
    let sandbox = Sandbox::new(&[("a.c", RACE), ("ompkit.toml", manifest), ("host", "echo \"$@\" >> asked; exit 1")]);
    let asked = sandbox.run("OMPKIT_CC='sh host' ompkit check > log; cat asked");
    assert!(asked.contains("-fno-inline") && !asked.contains("spy") && !asked.contains("-B"), "{asked}");
}

fn what_is_missing_is_named_once() {
    let c = "#include <absent.h>\nvoid f(void) {\n#pragma omp parallel\n  g(ABSENT_WORLD);\n}\n";
    let fortran = "#include <memory.h>\nuse netcdf\nreal ALLOCABLE_ :: a\nend\n".replace("memory", "layout");
    let sandbox = Sandbox::new(&[("a.c", c), ("b.c", &format!("{c}{RACE}")), ("c.F90", &fortran), ("d.F90", &fortran)]);
    let expected = [
        "a.c:1 warning[missing-include]",
        "b.c:9 warning[missing-reduction]",
        "c.F90:1 warning[missing-include]",
        "c.F90:2 warning[missing-module]",
    ];
    assert_eq!(findings(&sandbox, ""), expected);
    assert!(sandbox.run("ompkit check 2>&1").ends_with("Checked 4 files: 4 warnings; 1 of 3 regions fully analysed\n"));
}

fn headers_are_found_in_the_project() {
    let sandbox = Sandbox::new(&[
        ("src/a.c", "#include <lib/n.h>\n#include <m.h>\n"),
        ("include/lib/n.h", RACE),
        ("x/m.h", ""),
        ("y/m.h", ""),
    ]);
    assert_eq!(
        findings(&sandbox, ""),
        ["include/lib/n.h:4 warning[missing-reduction]", "src/a.c:2 warning[missing-include]"]
    );
    assert!(sandbox.run("ompkit check").contains("`-I./x` or `-I./y`"));
}

fn each_program_gets_its_own_module() {
    let program = "use m\n!$omp parallel\nn = n + 1\n!$omp end parallel\nend\n";
    let sandbox = Sandbox::new(&[
        ("a/m.f90", "module m\ninteger :: n\n!$omp threadprivate(n)\nend\n"),
        ("a/p.f90", program),
        ("b/m.f90", "module m\ninteger :: n\nend\n"),
        ("b/p.f90", program),
    ]);
    assert_eq!(findings(&sandbox, ""), ["b/p.f90:3 warning[missing-reduction]"]);
}

fn a_baseline_survives_moved_lines() {
    let sandbox = Sandbox::new(&[("src/a.c", RACE)]);
    assert_eq!(sandbox.run("ompkit check --write-baseline known.json"), "");
    let moved = format!("\n\n{}", RACE.replace("  n++", "\tn ++"));
    sandbox.write("src/a.c", moved.replace("count", "renamed"));
    assert_eq!(sandbox.run("cd src; ompkit check --baseline ../known.json"), "");
    sandbox.write("src/a.c", &(RACE.replace("count", "copy") + &moved));
    assert_eq!(findings(&sandbox, "--baseline known.json"), ["src/a.c:4 warning[missing-reduction]"]);
    sandbox.refuse("ompkit check --baseline known.json", 1, "1 warning beyond the 1 in the baseline");
    sandbox.write("known.json", "{\"version\": 2}");
    sandbox.refuse("ompkit check --baseline known.json", 2, "version 2");
}

fn json_and_sarif_hold_places_and_fixes() {
    let sandbox = Sandbox::new(&[("a \"b\".c", &RACE.replace("  n++", "/*\u{e9}*/n++"))]);
    let parse =
        |format| serde_json::from_str::<Value>(&sandbox.run(&format!("ompkit check --format {format}"))).unwrap();
    let (report, log) = (parse("json"), parse("sarif"));
    let found = &report["diagnostics"][0];
    assert_eq!([&found["file"], &found["line"], &found["column"]], [&json!("a \"b\".c"), &json!(4), &json!(6)]);
    assert_eq!(found["fix"]["edits"][0]["text"], " reduction(+: n)");
    assert_eq!(report["summary"]["analysed_regions"], 1);
    let result = &log["runs"][0]["results"][0];
    let place = json!({
        "artifactLocation": { "uri": "a%20%22b%22.c", "uriBaseId": "%SRCROOT%" },
        "region": { "startLine": 4, "startColumn": 6, "endLine": 4, "endColumn": 7 },
    });
    assert_eq!(result["locations"][0]["physicalLocation"], place);
    assert_eq!(log["runs"][0]["tool"]["driver"]["rules"][0]["id"], result["ruleId"]);
}

fn carriage_returns_alone_are_refused() {
    let sandbox = Sandbox::new(&[("a.c", &format!("// count\n{RACE}").replace('\n', "\r"))]);
    sandbox.refuse("ompkit check", 1, "error[carriage-return-line-ends]");
}

fn codes_are_explained() {
    let sandbox = Sandbox::new(&[]);
    let page = sandbox.run("ompkit check --explain missing-reduction");
    assert!(page.split_once("Right:").is_some_and(|(wrong, right)| !wrong.contains("(+:") && right.contains("(+:")));
    assert!(sandbox.run("ompkit check --explain").contains("\ninactive-directive"));
}

fn explain_lists_attributes_barriers_and_maps() {
    let text = "double a[8];\nvoid f(int n, double *p) {\n#pragma omp target\n  a[0] = p[n];\n#pragma omp parallel private(n)\n\
                #pragma omp for nowait\n  for (int i = 0; i < 8; i++)\n    a[i] = n = 0;\n}\n";
    let sandbox = Sandbox::new(&[("a.c", text)]);
    let table = "\
a.c:3:1: target
  a  map(tofrom)   no clause lists it
  p  map(alloc)    pointer that no clause lists, translated if its target is mapped
  n  firstprivate  scalar that no clause lists
  implicit maps: map(tofrom: a) map(alloc: p[:0])

a.c:5:1: parallel private(n)
  n  private  listed in `private`
  a  shared   no clause lists it
  i  private  declared in the construct
  implicit barrier at the end

a.c:6:1: for nowait
  a  shared   shared in the enclosing `parallel`
  n  private  private in the enclosing `parallel`
  i  private  iteration variable
  no barrier at the end: `nowait`
";
    assert_eq!(sandbox.run("ompkit explain a.c"), table);
    let document: Value = serde_json::from_str(&sandbox.run("ompkit explain --format json a.c")).unwrap();
    assert_eq!(document["constructs"][2]["implicit_barrier"], false);
    assert_eq!(document["constructs"][0]["variables"][2]["attribute"], "firstprivate");
}
