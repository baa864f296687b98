//! Transactions, building and copying.

use ompkit::edit::{Expr, Stmt, Substitution, Transaction};
use ompkit::ir::ClauseKind;
use ompkit::syntax::*;
use ompkit::transform::{self, Assumptions, Unrolling};
use ompkit::{Cause, Project, Refusal};

/// `text` after `edits`, which are given its first procedure.
fn edited(
    path: &str,
    text: impl AsRef<[u8]>,
    edits: impl for<'p> FnOnce(&mut Transaction<'p>, Node<'p>) -> Result<(), Refusal>,
) -> Result<String, Refusal> {
    let mut project = Project::in_memory();
    let unit = project.add_text(path, text).unwrap();
    let mut edit = project.edit();
    edits(&mut edit, project.roots(unit).next().unwrap())?;
    // Each byte stands for the character of its number, so that Latin-1 survives.
    Ok(edit.finish()?.files()[0].text.iter().map(|&it| char::from(it)).collect())
}

fn first<'p, K: Kind<'p>>(root: Node<'p>) -> K {
    root.find().next().unwrap()
}

fn statement<'p>(root: Node<'p>, text: &str) -> Statement<'p> {
    root.find::<Statement>().filter(|it| it.text().trim_end_matches(';') == text).last().unwrap()
}

fn expression<'p>(root: Node<'p>, text: &str) -> Expression<'p> {
    root.find::<Expression>().find(|it| it.text() == text).unwrap()
}

const LONG: &str =
    "firstprivate(first_long_name, second_long_name) private(third_long_name, fourth_long_name) if(.true.)";

#[test]
fn clauses_wrap_in_each_form_and_keep_line_ends() {
    let add = |path, text: &[u8]| edited(path, text, |edit, root| edit.add_clause(first(root), LONG)).unwrap();
    insta::assert_snapshot!(add("a.f", b"      PROGRAM P\nC$OMP PARALLEL ! all\nC$OMP END PARALLEL\n      END\n"));
    insta::assert_snapshot!(add(
        "a.f90",
        b"program p\n  !$omp parallel &\n  !$omp num_threads(2)\n  !$omp end parallel\nend"
    ));
    let text = add("a.f90", b"\xEF\xBB\xBF!$omp parallel ! caf\xE9\r\n!$omp end parallel\r\nend");
    assert!(text.ends_with(" &\r\n!$omp& private(third_long_name, fourth_long_name) if(.true.) ! caf\u{e9}\r\n!$omp end parallel\r\nend"), "{text}");
    let c = "void f(int first_long_name, int second_long_name) {\n#pragma omp parallel // all\n  ;\n  _Pragma(\"omp parallel\");\n}\n";
    let clauses =
        "firstprivate(first_long_name) shared(second_long_name) if(first_long_name > 1) num_threads(second_long_name)";
    insta::assert_snapshot!(
        edited("a.c", c, |edit, root| root.find().try_for_each(|it| edit.add_clause(it, clauses))).unwrap()
    );
}

#[test]
fn clauses_and_directives_are_removed_with_their_lines() {
    let text = "program p\n  !$omp parallel private(a), &\n  !$omp& shared(b) &\n  !$omp& if(b > 0)\n  a = b\n  !$omp end parallel\nend\n";
    let removed = edited("a.f90", text, |edit, root| {
        edit.remove_clause(first::<Directive>(root).clause(ClauseKind::Shared).unwrap())
    });
    assert_eq!(removed.unwrap(), text.replace(", &\n  !$omp& shared(b)", ""));
    assert_eq!(
        edited("a.f90", text, |edit, root| edit.remove_directive(first(root))).unwrap(),
        "program p\n  a = b\nend\n"
    );
    let replaced = edited("a.f90", text, |edit, root| edit.replace_directive(first(root), "critical(c)"));
    assert_eq!(replaced.unwrap(), "program p\n  !$omp critical(c)\n  a = b\n  !$omp end critical (c)\nend\n");
}

#[test]
fn new_statements_get_the_delimiters_that_their_place_needs() {
    fn edits<'p>(edit: &mut Transaction<'p>, root: Node<'p>) -> Result<(), Refusal> {
        let x = expression(root, "x");
        edit.insert_before(statement(root, "x = 1"), Stmt::call("note", [x.into()]))?;
        edit.add_directive(statement(root, "x = 2"), "critical")?;
        edit.remove(statement(root, "x = 3"))?;
        edit.wrap(statement(root, "x = 4"), |it| {
            Stmt::when(Expr::from(x).binary(BinaryOp::NotEqual, -Expr::from(x) % 2), it, None)
        })?;
        edit.insert_after(statement(root, "x = 4"), Stmt::template("$0 = 2 * $1", [x.into(), Expr::from(x) - 1]))
    }
    let c = "void note(int);\nvoid f(int x) {\n  if (x) x = 1;\n  else\n    x = 2;\n  while (x) x = 3;\n  x = 4; x = 5;\n}\n";
    insta::assert_snapshot!(edited("a.c", c, edits).unwrap());
    let free = "subroutine f(x)\n  integer x\n  if (x > 0) x = 1\n  !$ x = 2\n10 x = 3\n  x = 4; x = 5\nend\n";
    insta::assert_snapshot!(edited("a.f90", free, edits).unwrap());
}

#[test]
fn fixed_form_keeps_its_columns() {
    let lines = ["      SUBROUTINE F(A, N)", "      N = N + 1", "      A = N * 2", "      END"];
    let text: String = (1..).zip(lines).map(|(number, line)| format!("{line:72}SEQ{number:05}\n")).collect();
    let result = edited("a.f", text, |edit, root| {
        let n = expression(root, "n+1");
        edit.replace_expression(n, 1)?;
        edit.replace_expression(expression(root, "2"), (0..12).fold(Expr::from(n), |sum, _| sum + n))
    });
    insta::assert_snapshot!(result.unwrap());
}

#[test]
fn conflicts_macros_and_invalid_results_are_refused() {
    let text = "#define BUMP x++\n#define SQUARE(v) v * v\nvoid f(int x, int y) {\n  BUMP;\n  y = SQUARE(y) + 1;\n}\n";
    let cause = |result: Result<String, Refusal>| result.unwrap_err().cause;
    assert_eq!(
        cause(edited("a.c", text, |edit, root| edit.replace_expression(expression(root, "x"), expression(root, "y")))),
        Cause::Macro
    );
    let overlap = edited("a.c", text, |edit, root| {
        edit.replace_expression(expression(root, "1"), 2)?;
        edit.remove(expression(root, "1").enclosing::<Statement>().unwrap())
    });
    assert_eq!(cause(overlap), Cause::Overlap);
    assert_eq!(
        cause(edited("a.c", text, |edit, root| edit.replace_expression(expression(root, "1"), Expr::template("z", [])))),
        Cause::Invalid
    );
    assert_eq!(
        cause(edited("a.c", text, |edit, root| edit.replace_expression(expression(root, "y"), 1))),
        Cause::Unsuitable
    );
    let argument = edited("a.c", text, |edit, root| {
        edit.replace_expression(root.names().last().unwrap().0, Expr::template("x - 1", []))
    });
    assert!(argument.unwrap().contains("y = SQUARE((x - 1)) + 1;"));
}

#[test]
fn a_shared_header_is_edited_once() {
    let mut project = Project::in_memory();
    let header = "static void f(int x) {\n  /* \u{1F600} */ x = 1;\n#pragma omp parallel\n  ;\n}\n";
    project.set_text("h.h", header.as_bytes());
    let units = ["a.c", "b.c"].map(|path| project.add_text(path, "#include \"h.h\"\n").unwrap());
    let mut edit = project.edit();
    for root in units.into_iter().flat_map(|unit| project.roots(unit)) {
        edit.replace_expression(expression(root, "1"), 2).unwrap();
        edit.add_clause(first(root), "private(x)").unwrap();
    }
    let changes = edit.finish().unwrap();
    assert_eq!(
        changes.files()[0].text,
        header.replace("1;", "2;").replace("parallel", "parallel private(x)").as_bytes()
    );
    let expected = r#"{"range":{"start":{"line":1,"character":15},"end":{"line":1,"character":16}},"newText":"2"}"#;
    assert_eq!(serde_json::to_string(&changes.files()[0].lsp_edits()[0]).unwrap(), expected);
}

#[test]
fn new_code_is_typed_by_the_host_and_gets_fresh_names() {
    fn edits<'p>(edit: &mut Transaction<'p>, root: Node<'p>) -> Result<(), Refusal> {
        let (at, value) = (statement(root, "t = n"), Expr::template("$0 * scale", [expression(root, "n").into()]));
        let ty = edit.type_of(at, &value)?;
        let local = edit.fresh(at, "t", &ty);
        edit.replace(
            at,
            Stmt::block([local.clone()], [Stmt::assign(&local, value), Stmt::assign(expression(root, "t"), &local)]),
        )
    }
    let c = edited("a.c", "#define scale 2.5f\n#define t_2\nvoid f(int n, int t) {\n  t = n;\n}\n", edits).unwrap();
    assert!(c.contains("  {\n    float t_3;\n    t_3 = n * scale;\n    t = t_3;\n  }\n"), "{c}");
    let fortran = edited("a.f90", "subroutine f(n, t, scale)\n  complex(8) scale\n  t = n\nend\n", edits).unwrap();
    assert!(
        fortran.contains("  block\n    complex(8) :: t_2\n    t_2 = n * scale\n    t = t_2\n  end block\n"),
        "{fortran}"
    );
}

#[test]
fn copies_rename_what_they_declare_and_keep_comments_and_macros() {
    fn twice<'p>(edit: &mut Transaction<'p>, root: Node<'p>) -> Result<(), Refusal> {
        transform::unroll(edit, first(root), Unrolling::Full)
    }
    let c = "#define AT(k) a[k]\n#define HERE a[i]\nvoid f(int *a) {\n  for (int i = -1; i < 1; i++) { // both\n    int t = 3-i;\n    if (t) goto done;\n    AT(i) = HERE * t;\n  done:\n    if (!t) continue;\n  }\n}\n";
    insta::assert_snapshot!(edited("a.c", c, twice).unwrap());
    let fixed = "      SUBROUTINE F(A)\n      REAL A(2, 9)\n      DO 10 I = 1, 2\nC       Each row\n        DO 10 J = 1,\n     +         9\n          IF (J .EQ. I) GO TO 10\nC$        WRITE (*, 20) J\n   20     FORMAT (I10)\n   10 A(I, J) = 10 ! ten\n      END\n";
    insta::assert_snapshot!(edited("a.f", fixed, twice).unwrap());
}

#[test]
fn a_procedure_is_copied_into_another_file_and_form() {
    let mut project = Project::in_memory();
    let from = project
        .add_text(
            "a.f",
            "      SUBROUTINE ZERO(X)\n* Clears it\n      DO10I=1,2\n   10 X=0\n      END SUBROUTINE ZERO\n",
        )
        .unwrap();
    let to = project.add_text("b.f90", "program p\nend program\n").unwrap();
    let [zero, main] = [from, to].map(|unit| project.find::<Procedure>(unit).next().unwrap());
    let mut edit = project.edit();
    let renamed = Substitution::default().symbol(zero.symbol().unwrap(), Expr::template("clear", []));
    edit.insert_after(main, Stmt::copy(zero, &renamed)).unwrap();
    insta::assert_snapshot!(edit.finish().unwrap().diff());
}

#[test]
fn what_is_implicit_is_declared_before_it_moves_into_a_block() {
    let text =
        "subroutine s(a)\n  implicit real(8) (z)\n  real f\n  do i = 1, 9\n    z = f(i)\n  end do\n  a = z\nend\n";
    let blocked = edited("a.f90", text, |edit, root| transform::block(edit, first(root), &[4], Assumptions::default()));
    assert!(blocked.unwrap().contains("(z)\n  integer(4) :: i\n  real(8) :: z\n  external f\n  real f\n  block\n"));
}

#[test]
fn transformations_give_their_reasons() {
    let refusal = |body: &str, depth: usize| {
        let text =
            format!("int g, h(int);\nvoid f(int n, int a[][9], float s, int *p) {{\n  int i, j, t;\n  {body}\n}}\n");
        let result = edited("a.c", text, |edit, root| match depth {
            0 => transform::parallelize(edit, first(root), Assumptions::default()),
            1 => transform::unroll(edit, first(root), Unrolling::By(2)),
            _ => transform::interchange(edit, first(root), &[1, 0], Assumptions::default()),
        });
        result.unwrap_err().reason
    };
    let nest = "for (i = 1; i < n; i++) for (j = 1; j < 8; j++)";
    for (body, depth, reason) in [
        (format!("{nest} a[i][j] = a[i - 1][j + 1];"), 2, "`a[i - 1][j + 1]` reads what `a[i][j]` wrote"),
        (format!("{nest} s += a[i][j];"), 2, "rounds differently"),
        (format!("{nest} a[i][j] = 0; g = j;"), 2, "the last value of `j`"),
        ("for (i = 0; i < n; i++) for (j = 0; j < i; j++) a[i][j] = 0;".into(), 2, "may change `i`"),
        ("for (i = 0; i < n; i++) if (a[i][0]) break;".into(), 1, "leaves the loop"),
        ("for (i = 0; i < g; i++) h(i);".into(), 1, "may change `g`"),
        ("for (i = 0; i < *p; i++) a[i][0] = 0;".into(), 1, "may change `*p`"),
        ("for (i = 0; i < n; i++) i += 2;".into(), 1, "may change `i`"),
        ("for (i = 0; i < n; i++) { static int k; k++; }".into(), 1, "its own static `k`"),
        ("\n#pragma omp simd\nfor (i = 0; i < n; i++) a[i][0] = 0;".into(), 1, "belongs to the `simd`"),
        ("for (i = 0; i < n; i++) if (a[i][0]) t = i; g = t;".into(), 0, "may not set it"),
        ("for (i = 0; i < n; i++) h(i);".into(), 0, "a call"),
    ] {
        let found = refusal(&body, depth);
        assert!(found.contains(reason), "{body}: {found}");
    }
}
