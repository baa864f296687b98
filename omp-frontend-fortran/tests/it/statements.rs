//! The shape of the tree.

use omp_ast::{Jump, StmtKind};

use crate::show::{outline, parse};

fn check(body: &str, expected: &str) {
    assert_eq!(outline(&parse(&format!("subroutine s\n{body}\nend"))), format!("[{expected}]"));
}

#[test]
fn markers_stand_outside_loops_that_share_a_label() {
    check("!$omp do\ndo 010 i = 1, 2\ndo 10 j = 1, 2\n10 x = 1\n!$omp end do", "Pragma Do[Do[10: Expression]] Pragma");
    check(
        "do 10 i = 1, 2\n!$omp do\ndo 20 j = 1, 2\n20 end do\n!$omp end do\n10 continue",
        "Do[Pragma Do[20:] Pragma 10: Empty]",
    );
}

#[test]
fn markers_stand_among_declarations() {
    check(
        "common /c/ x\n!$omp threadprivate(/c/)\nreal a(2)\nf(y) = y\n!$omp parallel\na(i) = f(x)\n!$omp end parallel",
        "Common Pragma Entities StatementFunction Pragma Expression Pragma",
    );
}

#[test]
fn constructs_nest() {
    check("if (a) then\nx = 1\nelse if (b) then\nelse\nstop\n9 end if", "If[Expression] [] [Jump 9:]");
    check("select case (i)\ncase (:1, 3)\nreturn\ncase default\nend select", "Select[Jump] []");
    check("where (m)\nwhere (n) a = 1\nelsewhere (k)\nelse where\nend where", "Where[WhereExpression] [] []");
    check(
        "forall (i = 1:2, i > 1) a(i) = 0\ndo concurrent (integer :: i = 1:2) local(t)\nend do",
        "ConcurrentExpression Concurrent[]",
    );
    check(
        "block\nreal x\nassociate (y => x)\ndo while (y < 1)\nend do\nend associate\nend block",
        "[Entities Associate[While[]]]",
    );
}

#[test]
fn no_word_is_reserved() {
    check(
        "integer if(2), do, end, real\nif(1) = 1; do = 2; end = 3\nif (if(1) > do) real = end\ndo do = 1, end\nend do",
        "Entities Expression Expression Expression IfExpression Do[]",
    );
}

#[test]
fn jumps_name_their_targets() {
    let tree = parse("a: do\ndo\ncycle a\nexit\nend do\nend do a\nif (x) 1, 2, 02\ngo to (1, 2), i\n1 continue\n2 end");
    let jumps = tree.statements.values().filter_map(|it| match &it.kind {
        StmtKind::Jump(Jump::Goto { labels, .. }) => Some(format!("{labels:?}")),
        StmtKind::Jump(jump) => Some(format!("{jump:?}")),
        _ => None,
    });
    assert_eq!(jumps.collect::<Vec<_>>(), ["Continue(0)", "Break(4)", r#"["1", "2", "2"]"#, r#"["1", "2"]"#]);
}

#[test]
fn opaque_statements_tell_what_they_write() {
    let tree = parse(
        "character(9) s\nreal, allocatable :: a(:)\nread (u, *, iostat=k, end=9) x\nwrite (s, '(i1)') k\n\
         allocate (a(k), stat=k)\n9 end",
    );
    let statements = tree.statements.values().filter_map(|it| match &it.kind {
        StmtKind::Opaque(it) => {
            Some(format!("{:?} {:?}", it.operands.iter().map(|it| it.1).collect::<Vec<_>>(), it.branches))
        }
        _ => None,
    });
    assert_eq!(
        statements.collect::<Vec<_>>(),
        [r#"[Read, Write, Write] ["9"]"#, "[Write, Read, Read] []", "[Write, Write] []"]
    );
}

#[test]
fn extensions_and_rare_forms_parse() {
    check(
        "byte b$/1/\npointer (p, q(*))\ncharacter*8, c*2(3)\nreal co[*]\nparameter n = 2\nenum, bind(c)\nenumerator e\n\
         end enum\ndata (c(i), i = 1, 2), z /2*'ab'(1:1), z'ff'/\nentry t(w)\ncall f(%val(n), 'abc'(n:n), 2 * -n)\n\
         co[1] = sum((/ (i, i = 1, 3) /)) + size([real :: ])\nsync all\nerror stop 1, quiet = .true.",
        "Entities Attribute Entities Entities Parameter Type Data Entry Expression Expression Opaque Jump",
    );
    parse("block data\ncommon // x, /c/ y\nend blockdata");
}
