//! Transformed programs print what the originals do.

use ompkit::edit::Transaction;
use ompkit::syntax::{Call, Loop, Node};
use ompkit::testing::{nests, output, samples};
use ompkit::transform::{self, Assumptions, Unrolling};
use ompkit::{Language, Project, Refusal, SourceForm};

use crate::sandbox::Sandbox;

#[allow(dead_code, reason = "its `main` is not run")]
#[path = "../../../ompkit/examples/blocker.rs"]
mod blocker;

trials!(c_nests, free_form_nests, fixed_form_nests, inlined_c, inlined_fortran, the_command);

type Transformation = for<'p> fn(&mut Transaction<'p>, Node<'p>) -> Option<Result<(), Refusal>>;

const SAFE: Assumptions = Assumptions { no_aliasing: false, reassociation: false };

fn outer(node: Node<'_>) -> Option<Loop<'_>> {
    node.cast::<Loop>().filter(|it| it.variable().name() == "i")
}

fn inner(node: Node<'_>) -> Option<Loop<'_>> {
    node.cast::<Loop>().filter(|it| it.variable().name() == "j")
}

/// Each with whether it must refuse some nests.
const TRANSFORMATIONS: &[(&str, bool, Transformation)] = &[
    ("block", true, |edit, it| Some(transform::block(edit, outer(it)?, &[3, 2], SAFE))),
    ("block one", false, |edit, it| Some(transform::block(edit, outer(it)?, &[4], SAFE))),
    ("interchange", true, |edit, it| Some(transform::interchange(edit, outer(it)?, &[1, 0], SAFE))),
    ("unroll outer", false, |edit, it| Some(transform::unroll(edit, outer(it)?, Unrolling::By(2)))),
    ("unroll inner", false, |edit, it| Some(transform::unroll(edit, inner(it)?, Unrolling::By(3)))),
    ("unroll fully", true, |edit, it| Some(transform::unroll(edit, inner(it)?, Unrolling::Full))),
    ("parallelize", true, |edit, it| Some(transform::parallelize(edit, outer(it)?, SAFE))),
    ("inline", false, |edit, it| {
        Some(transform::inline(edit, it.cast::<Call>().filter(|it| it.callee().text() == "mix")?))
    }),
    ("the example", false, |edit, it| Some(blocker::block(edit, inner(it).filter(blocker::is_blocked)?, 4))),
];

fn c_nests() {
    check_nests("a.c", None, &["gcc", "-fopenmp", "-Werror"]);
}

fn free_form_nests() {
    check_nests("a.f90", Some(SourceForm::Free), &["gfortran", "-fopenmp", "-std=f2008"]);
}

fn fixed_form_nests() {
    check_nests("a.f", Some(SourceForm::Fixed), &["gfortran", "-fopenmp", "-ffixed-form", "-w"]);
}

fn check_nests(path: &str, form: Option<SourceForm>, compiler: &[&str]) {
    let language = if form.is_some() { Language::Fortran } else { Language::C };
    let seed = std::env::var("OMPKIT_TEST_SEED").map_or(7, |it| it.parse().unwrap());
    let source = samples(nests(24), seed).next().unwrap().source(form);
    let expected = output(&source, language, compiler).unwrap();
    let mut project = Project::in_memory();
    let unit = project.add_text(path, &source).unwrap();
    assert!(project.edit().finish().unwrap().files().is_empty());
    for &(name, refuses, transformation) in TRANSFORMATIONS {
        let mut edit = project.edit();
        let results: Vec<_> = project.find::<Node>(unit).filter_map(|it| transformation(&mut edit, it)).collect();
        let refusals: Vec<_> = results.iter().filter_map(|it| it.as_ref().err()).collect();
        assert!(refusals.len() < results.len() && refusals.is_empty() != refuses, "{name}: {refusals:#?}");
        let changes = edit.finish().unwrap_or_else(|it| panic!("{name}: {}: {it}", project.place(it.span)));
        let text = String::from_utf8_lossy(&changes.files()[0].text);
        let found = output(&text, language, compiler).unwrap_or_else(|it| panic!("{name}: {it}"));
        if let Some(lines) = expected.lines().zip(found.lines()).find(|it| it.0 != it.1) {
            panic!("{name}: {lines:?}\n{}", changes.diff());
        }
        assert_eq!(found, expected, "{name}");
    }
}

/// Inlines every call of `program` that can be, and compares the results. `left` are the calls that must remain.
fn check_inlined(compiler: &str, [library, program]: [(&str, &str); 2], left: &[&str]) {
    let (sandbox, library, program) = (Sandbox::new(&[library, program]), library.0, program.0);
    let expected = sandbox.run(&format!("{compiler} {library} {program} && ./a.out"));
    let notes = sandbox.try_run(&format!("ompkit transform inline {program} --with {library} -o new_{program}")).stderr;
    assert_eq!(
        sandbox.run(&format!("cat new_{program} >&2; {compiler} {library} new_{program} && ./a.out")),
        expected,
        "{notes}"
    );
    assert_eq!(notes.matches("cannot-transform").count(), left.len(), "{notes}");
    left.iter().for_each(|reason| assert!(notes.contains(reason), "{notes}"));
}

fn inlined_c() {
    let library = "int scale = 3;\nstatic int hidden = 1;\nint times(int x) { return x * scale; }\nint secret(void) { return hidden; }\n";
    let program = r#"#include <stdio.h>
#define TWICE(x) ((x) + (x))
extern int scale;
int times(int), secret(void);
static double half(double x) { return x / 2; }
static int next(void) { static int n; return ++n; }
static int find(const int *a, int n, int key) {
  for (int i = 0; i < n; i++)
    if (a[i] == key) return TWICE(i);
    else if (a[i] < 0) goto none;
none:
  return -1;
}
static void swap(int *a, int *b) { int t = *a; *a = *b; *b = t; }
int main(void) {
  int a[] = {4, 5, 6}, t = 1, i = 2, n = 6;
  int at = find(a, 3, n);
  if (t) swap(&t, &i); else swap(a, a + 1);
  printf("%g\n", 6 / half(i + 2));
  printf("%d\n", times(i++));
  if (find(a, i, 9) < 0) n = t - times(t - 1);
  printf("%d %d %d %d %d %d\n", at, t, i, n, next(), secret());
  { int scale = 100; n = times(scale); }
  return n > 0 && find(a, 1, 4);
}
"#;
    let left = ["keeps `n` between calls", "`hidden` is hidden", "`scale` is hidden", "any number of times"];
    check_inlined("gcc -Wall -Wno-unused-function -Werror", [("library.c", library), ("main.c", program)], &left);
}

fn inlined_fortran() {
    let library = "module tools
  implicit none
  integer, parameter :: dp = kind(1d0)
  integer :: calls = 0
contains
  real(dp) function half(x)
    real(dp), intent(in) :: x
    half = x / 2.0_dp
  end function
  subroutine fill(a, n, v)
    integer :: n, a(n), i
    integer, value :: v
    integer, parameter :: step = 2
    calls = calls + 1
    rows: do i = 1, n
      if (i > 3) return
      if (i == 2) cycle rows
      v = v + step
      a(i) = v
    end do rows
  end subroutine
  integer function first(a)
    integer :: a(:)
    write (*, 10) a(1)
10  format (i5)
    first = a(1) + size(a)
  end function
  subroutine maybe(x)
    integer, optional :: x
    if (present(x)) x = 0
  end subroutine
end module
";
    let program = "      program main
      use tools
      integer b(0:7), i, v
      b = 0
      i = 2
      v = 10
      call fill(b, 5, v)
      if (v > 0) call fill(b(i + 2), v=i, n=2)
      i = first(b) * 2
      print *, 6 / half(real(i + v, dp) + 1), b, i, v, calls
      call maybe(i)
      end
";
    check_inlined("gfortran", [("tools.f90", library), ("main.f", program)], &["`x` is not a plain dummy"]);
}

fn the_command() {
    let text = "void f(int n, double *a, double *b) {\n  for (int i = 1; i < n; i++)\n    a[i] = b[i];\n  for (int i = 1; i < n; i++)\n    a[i] += a[i - 1];\n}\n";
    let sandbox = Sandbox::new(&[("a.c", text)]);
    sandbox.refuse("ompkit transform parallelize a.c --line 2", 1, "if they overlap");
    sandbox.refuse(
        "ompkit transform parallelize a.c --line 2,4 --assume-no-aliasing --in-place",
        1,
        "in an earlier iteration",
    );
    sandbox.refuse("ompkit transform unroll a.c --line 3", 2, "no counted loop starts on line 3");
    sandbox.refuse("ompkit transform interchange a.c --line 2", 1, "2 perfectly nested loops");
    assert_eq!(sandbox.read("a.c"), text);
    assert!(sandbox.run("ompkit transform block a.c --line 4 --sizes 8 --diff").contains("+  for (long i_block = 1;"));
    assert!(sandbox.run("ompkit transform unroll --factor 2 -x c - <a.c").contains("a[i + 1] += a[i + 1 - 1];"));
    sandbox.run("ompkit transform parallelize a.c --assume-no-aliasing --in-place");
    assert_eq!(sandbox.read("a.c"), text.replacen("  for", "#pragma omp parallel for\n  for", 1));
}
