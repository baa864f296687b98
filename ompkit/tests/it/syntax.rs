//! Reading a program through handles.

use ompkit::syntax::*;
use ompkit::{Project, Unit};

fn project(files: &[(&str, &str)]) -> (Project, Vec<Unit>) {
    let mut project = Project::in_memory();
    let (headers, sources): (Vec<(&str, &str)>, Vec<_>) = files.iter().copied().partition(|it| it.0.ends_with(".h"));
    headers.into_iter().for_each(|it| project.set_text(it.0, it.1.as_bytes()));
    let units = sources.into_iter().map(|it| project.add_text(it.0, it.1).unwrap()).collect();
    (project, units)
}

/// The places that name what the first `word` of `unit` names.
fn uses(project: &Project, unit: Unit, word: &str) -> String {
    let file = project.file(unit);
    let offset = String::from_utf8_lossy(project.text(file).unwrap()).find(word).unwrap();
    let symbol = project.symbol_at(unit, file, offset as u32).unwrap();
    let mut places: Vec<_> = project.uses(symbol).iter().map(|it| project.place(it.span)).collect();
    places.sort();
    places.join(" ")
}

#[test]
fn c_names_are_followed_across_files() {
    let (project, units) = project(&[
        ("n.h", "extern int count;\n"),
        ("a.c", "#include \"n.h\"\nint count, *p = &count;\nstatic int own;\nvoid f(void) { count = own; }\n"),
        ("b.c", "#include \"n.h\"\nstatic int own;\nint g(void) { { int count = own; } return count; }\n"),
    ]);
    assert_eq!(uses(&project, units[0], "count"), "a.c:2:18 a.c:2:5 a.c:4:16 b.c:3:43 n.h:1:12");
    assert_eq!(uses(&project, units[0], "own"), "a.c:3:12 a.c:4:24");
}

#[test]
fn fortran_names_are_followed_through_modules_and_keywords() {
    let module = "module m\n  public :: bump\ncontains\n  subroutine bump(by)\n    intent(in) by\n    print *, by\n  end subroutine bump\nend\n";
    let user = "program p\n  use m, only: bump\n  call bump(by=1.)\nend\nsubroutine s\n  use m, up => bump\n  call up(2.)\nend\n";
    let (project, units) = project(&[("m.f90", module), ("p.f90", user)]);
    assert_eq!(
        uses(&project, units[1], "bump"),
        "m.f90:2:13 m.f90:4:14 m.f90:7:18 p.f90:2:16 p.f90:3:8 p.f90:6:16 p.f90:7:8"
    );
    assert_eq!(uses(&project, units[0], "by"), "m.f90:4:19 m.f90:5:16 m.f90:6:14 p.f90:3:13");
}

#[test]
fn the_call_graph_and_effects_span_files() {
    let callee = "int total;\nvoid add(int *to) { *to += total; }\n";
    let (project, units) = project(&[("a.c", "void add(int *);\nvoid f(int *x) { add(x); }\n"), ("b.c", callee)]);
    let caller = project.find::<Procedure>(units[0]).next().unwrap();
    let target = caller.calls().next().unwrap().target().unwrap();
    assert_eq!((target.unit(), project.callers(target).len()), (units[1], 1));
    let mut effects: Vec<_> =
        caller.effects().accesses.iter().map(|it| format!("{} {:?} {}", it.name, it.access, it.trail.len())).collect();
    effects.sort();
    assert_eq!(effects, ["total Read 2", "x Update 2"]);
}

#[test]
fn a_visitor_sees_declarations_types_and_clauses_in_order() {
    struct Log(Vec<String>);
    impl<'p> Visitor<'p> for Log {
        fn declaration(&mut self, it: Declaration<'p>) -> Walk {
            self.0.push(format!("{}: {}", it.symbol(), it.symbol().ty()));
            Walk::Enter
        }
        fn clause(&mut self, it: Clause<'p>) -> Walk {
            self.0.push(it.text());
            Walk::Skip
        }
        fn type_name(&mut self, it: TypeName<'p>) {
            self.0.push(it.text());
        }
    }
    let c = "typedef double real;\nvoid f(real (*a)[4], int n) {\n#pragma omp parallel for collapse(1) if(n)\n  for (int i = 0; i < n; i++) a[i][0] = (real)i;\n}\n";
    let fortran =
        "subroutine f(a)\n  type t\n    real x\n  end type\n  type(t), allocatable :: b(:)\n  real(8) a(0:3, *)\nend\n";
    let (project, units) = project(&[("a.c", c), ("a.f90", fortran)]);
    let [c, fortran] = [0, 1].map(|index| {
        let mut log = Log(Vec::new());
        project.visit(units[index], &mut log);
        log.0.join("; ")
    });
    assert_eq!(c, "real; a: real (*)[4]; n: int; collapse(1); if(n); i: int; real");
    assert!(fortran.ends_with("t; b: type(t), dimension(:), allocatable; a: real(8), dimension(0:3, *)"), "{fortran}");
}

#[test]
fn a_node_at_an_offset_knows_its_type_sharing_and_ancestors() {
    let text = "void f(int n, float s) {\n#pragma omp parallel for reduction(+: s)\n  for (int i = 0; i < n; i += 2) s += i * 0.5;\n}\n";
    let (project, units) = project(&[("a.c", text)]);
    let node = project.node_at(units[0], project.file(units[0]), text.find("s +=").unwrap() as u32).unwrap();
    let variable = node.sharing(node.cast::<Expression>().unwrap().symbol().unwrap()).unwrap();
    assert_eq!((variable.sharing, variable.clause().unwrap().text().as_str()), (Sharing::Reduction, "reduction(+: s)"));
    assert_eq!(
        node.parent().unwrap().children().last().unwrap().cast::<Expression>().unwrap().ty().to_string(),
        "double"
    );
    let counted = node.enclosing::<Loop>().unwrap();
    assert_eq!(
        (counted.constant_step(), counted.construct().unwrap().directive().spelling().as_str()),
        (Some(2), "parallel for")
    );
}

#[test]
fn snapshots_serve_parallel_readers_and_deep_trees() {
    let text = format!("int f(int x) {{ return x{}; }}", " + x".repeat(20_000));
    let (project, units) = project(&[("a.c", &text)]);
    let readers = [(); 2].map(|()| {
        let (snapshot, unit) = (project.clone(), units[0]);
        std::thread::spawn(move || snapshot.find::<Expression>(unit).count())
    });
    assert_eq!(readers.map(|it| it.join().unwrap()), [40_001; 2]);
}
