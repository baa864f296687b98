//! Use association, and modules from other files.

use std::io::Write;

use omp_ast::{Attributes, Home, Host, SymbolKind};
use omp_frontend_fortran::{FortranHost, module_summary};

use crate::project::Project;
use crate::show::{accesses, parse, printed, symbol};

const USER: &str = "use m\nimplicit none\nreal(dp) y\nprint *, y, v(1)%next%a, c, f(k)\nend";

const MODULE: &str = "module m\ninteger, parameter :: dp = 8\ntype t\ninteger a(3)\ntype(t), pointer :: next\nend type\n\
                      type(t) v(2:5)\nclass(t), allocatable :: c(:)\ncommon /b/ k, l\n!$omp threadprivate(/b/)\n\
                      contains\nfunction f(x)\ninteger, intent(out) :: x\nx = 1\nend\nend\n";

fn check_user(project: &mut Project) {
    let unit = project.unit("user.f90", USER);
    assert_eq!(project.diagnostics(unit), [""; 0]);
    let tree = project.last_tree(unit);
    assert_eq!((printed(tree), accesses(tree)), ("real8 integer4[1] t[1] real4".into(), "Write".into()));
    assert!(symbol(tree, "k").has(Attributes::THREADPRIVATE));
    assert_eq!(tree[symbol(tree, "k").common.unwrap()].members.len(), 2);
}

#[test]
fn a_module_comes_from_the_projects_source() {
    let mut project = Project::new();
    project.unit("m.f90", MODULE);
    check_user(&mut project);
    let unit = project.unit("other.f90", USER);
    let item = project.items(unit)[0];
    for (name, declaration) in [("v", "v(2:5)"), ("f", "f(x)")] {
        let span = FortranHost.outer_declaration(&project, item, symbol(project.last_tree(unit), name)).unwrap();
        assert_eq!(Some(span.range.start().into()), MODULE.find(declaration));
    }
}

#[test]
fn a_module_comes_from_the_host_compilers_file() {
    for compiler in ["gfortran", "flang-new-19"] {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("m.f90"), MODULE).unwrap();
        let mut command = std::process::Command::new(compiler);
        // gfortran is a requirement of the tests; flang is tried where it is installed.
        match command.args(["-fopenmp", "-fsyntax-only", "m.f90"]).current_dir(&folder).status() {
            Err(_) if compiler != "gfortran" => continue,
            status => assert!(status.unwrap().success()),
        }
        let mut project = Project::new();
        project.write("inc/m.mod", std::fs::read(folder.path().join("m.mod")).unwrap());
        check_user(&mut project);
    }
}

#[test]
fn a_summary_counts_only_while_it_is_whole_and_fresh() {
    let (maker, unit) = Project::of("m.f90", MODULE);
    let summary = module_summary(&maker, unit, omp_ir::Name::new("m"), b"module m\nend").unwrap();
    let mut project = Project::new();
    project.write("inc/m.mod", "module m\nend");
    project.write("inc/m.mod.ompkit", &summary);
    check_user(&mut project);
    let unit = project.unit("other.f90", USER);
    for (compiled, summary) in [("module m\nend\n", &summary[..]), ("module m\nend", &summary[..summary.len() - 9])] {
        project.write("inc/m.mod", compiled);
        project.write("inc/m.mod.ompkit", summary);
        assert_eq!(symbol(project.last_tree(unit), "k").kind, SymbolKind::Unknown);
    }
}

#[test]
fn a_file_of_another_version_is_named() {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(b"GFORTRAN module version '9' created from m.f90\n()").unwrap();
    let (mut project, unit) = Project::of("a.f90", USER);
    project.write("inc/m.mod", encoder.finish().unwrap());
    assert_eq!(project.diagnostics(unit), ["1: cannot read module `m` from `inc/m.mod`"]);
}

#[test]
fn a_missing_module_is_named_once_and_nothing_is_guessed() {
    let source =
        "module m\nuse mpi\nend\nsubroutine s\nuse mpi, only: k\nuse m\na(i) = 1\nprint *, k, x, abs(1.0)\nend";
    let (project, unit) = Project::of("a.f90", source);
    assert_eq!(project.diagnostics(unit), ["2: cannot find module `mpi`"]);
    let tree = project.last_tree(unit);
    assert_eq!(printed(tree), "? ? real4");
    assert!(matches!(symbol(tree, "a").home, Home::Module { module, .. } if module == "mpi"));
}

#[test]
fn renames_and_access_limit_what_is_seen() {
    let tree = parse(
        "module a\nlogical x, y, z, w\nprivate z\nend\nmodule b\nuse a, v => x\nprivate\npublic v, y, x, z\nend\n\
         use b\nprint *, v, y, x, z, w\nend",
    );
    assert_eq!(printed(&tree), "logical4 logical4 real4 real4 real4");
    assert!(
        matches!(symbol(&tree, "v").home, Home::Module { module, name, scope: Some(_) } if module == "a" && name == "x")
    );
}

#[test]
fn names_are_found_among_many_modules() {
    let each = |line: fn(usize) -> String| (0..40).map(line).collect::<String>();
    let modules = each(|it| format!("module m{it}\nlogical x{it}\nlogical, private :: x{}\nend\n", it + 1));
    let tree =
        parse(&format!("{modules}{}{}end", each(|it| format!("use m{it}\n")), each(|it| format!("print *, x{it}\n"))));
    assert_eq!(printed(&tree), ["logical4"; 40].join(" "));
}

#[test]
fn a_submodule_sees_its_ancestors() {
    let tree = parse(
        "module m\nlogical, private :: p\ninterface\nmodule subroutine s(x)\ncomplex x(:)\nend\nend interface\nend\n\
         submodule (m) a\ninteger(1) q\nend\nsubmodule (m:a) b\ncontains\nmodule procedure s\nprint *, p, q, x\n\
         end procedure\nend submodule",
    );
    assert_eq!(printed(&tree), "logical4 integer1 complex4[1]");
}

#[test]
fn modules_may_use_each_other_in_a_circle() {
    let tree = parse("module a\nuse b\nend\nmodule b\nuse a\nend\nuse a\nprint *, x\nend");
    assert_eq!(printed(&tree), "?");
}

#[test]
fn a_long_chain_of_modules_is_followed_from_its_end() {
    let links: String = (1..3000).map(|it| format!("module m{it}\nuse m{}\nend\n", it - 1)).collect();
    let (project, unit) = Project::of("a.f90", format!("module m0\nlogical x\nend\n{links}use m2999\nprint *, x\nend"));
    let last = *project.items(unit).last().unwrap();
    assert_eq!(printed(&FortranHost.parse(&project, last).finish()), "logical4");
}
