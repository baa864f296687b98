//! Source forms, sentinels, the preprocessor and `include`.

use omp_ast::{Config, FortranConfig, Host};
use omp_frontend_fortran::FortranHost;
use omp_ir::Span;

use crate::project::Project;
use crate::show::tokens;

fn text(source: &str, span: Span) -> &str {
    &source[span.range]
}

#[test]
fn fixed_form_gives_the_tokens_of_free_form() {
    let pairs = [
        ("DO10I=1,N\n   10 CONTINUE", "do 10 i=1,n\n10 continue"),
        ("DO 10 I = 1.10", "do10i = 1.10"),
        ("DO10E1=1,2\n 1 0  ENDDO", "do 10 e1=1,2\n10 end do"),
        ("DO20WHILE(X.LT.1.E0)\n   20 CONTINUE", "do 20 while (x .lt. 1.e0)\n20 continue"),
        ("REAL*8D1,HX", "real*8 d1, hx"),
        ("CHARACTER*8HELLO", "character*8 hello"),
        ("DOUBLE PRE CISION A B", "double precision ab"),
        ("IMPLICITDOUBLEPRECISION(A-H)", "implicit double precision (a-h)"),
        ("INTEGERFUNCTIONX(N)", "integer functionx(n)"),
        ("IF(1.EQ.I)GOTO10", "if (1 .eq. i) go to 10"),
        ("IF(X)CALLF(3HA B,*10)", "if (x) call f(3HA B, *10)"),
        ("IF(X)THEN\n      ELSEIF(Y)THEN\n      ENDIF", "if (x) then\nelse if (y) then\nend if"),
        ("IF(I)=1", "if(i) = 1"),
        ("ASSIGN10TOK;PRINT10,K;STOP1", "assign 10 to k; print 10, k; stop 1"),
        ("A:DO\n      EXITA\n      ENDDOA", "a: do\nexit a\nend do a"),
    ];
    for (fixed, free) in pairs {
        let fixed = tokens("a.f", format!("      SUBROUTINES\n      {fixed}\n      END\n"));
        assert_eq!(fixed, tokens("a.f90", format!("subroutine s\n{free}\nend\n")));
    }
}

#[test]
fn fixed_form_headers_depend_on_their_place() {
    let lines =
        ["MODULEPROCEDURES", "CONTAINS", "PUREREAL*8FUNCTIONF(X)", "ENDFUNCTIONF", "INTEGERFUNCTIONG()", "END", "END"];
    assert_eq!(
        tokens("a.f", lines.map(|line| format!("      {line}\n")).concat()),
        "module procedures ; contains ; pure real * 8 function f ( x ) ; end function f ; integer function g ( ) ; end ;"
    );
}

#[test]
fn a_line_that_reads_end_may_be_continued() {
    let source = "      IF (X) THEN\n      END\nC x\n     &IF\n      END\n";
    assert_eq!(tokens("a.f", source), "if ( x ) then ; end if ; end ;");
    assert_eq!(tokens("a.f90", "x = &\nend\nend &\nprogram"), "x = end ; end program ;");
}

#[test]
fn fixed_form_reads_columns() {
    let source = format!(
        "{:72}SEQ00010\nC     x\n     1  + 2 ! y\n\tK = 'a\n\t1b'\n   10 FORMAT(4HA'!;)\n      END",
        "      I = 1"
    );
    let padded = format!("'a{}b'", " ".repeat(60));
    assert_eq!(tokens("a.f", source), format!("i = 1 + 2 ; k = {padded} ; 10 format (4HA'!;) ; end ;"));
}

#[test]
fn the_line_length_can_be_raised() {
    let fortran = FortranConfig { fixed_line_length: Some(132), ..FortranConfig::default() };
    let mut project = Project::with_config(Config { fortran, ..Config::default() });
    let unit = project.unit("a.f", format!("{:80}1\n      END\n", "      I ="));
    assert_eq!(project.diagnostics(unit), [""; 0]);
}

#[test]
fn sentinels_are_joined_in_both_forms() {
    let expected = "i = 1 + 2 ; { parallel do private ( i ) } end ;";
    let fixed = "      I = 1\nC$   & + 2\nC$Id\nC$ 10&3\nc$omp parallel do\nC x\n*$OMP+ private(I)\n      END\n";
    assert_eq!(tokens("a.f", fixed), expected);
    assert_eq!(
        tokens("a.f", "      I = 1+2\nC$OMP PAR ALLEL DO PRI VATE(I)\n      END\n"),
        expected.replace("parallel do", "paralleldo")
    );
    let free = "!$ i = 1 &\n!$& + &\n!$2\n!$acc loop\n !$OMP parallel do & ! x\n\n!$omp pri&\n!$omp&vate(i)\nend";
    assert_eq!(tokens("a.f90", free), expected);
}

#[test]
fn a_token_may_go_on_after_a_sentinel() {
    assert_eq!(tokens("a.f90", "!$ i = 4&\n!$2\n!$omp bar&\n!$omprier\nend"), "i = 42 ; { barrier } end ;");
}

#[test]
fn free_form_continues_tokens_and_literals() {
    assert_eq!(tokens("a.f90", "lo&\n ! x\n &ng = 'a!&\n  &b''' // &\n c; end"), "long = 'a!b''' // c ; end ;");
}

#[test]
fn files_as_people_save_them_give_the_same_tokens() {
    let saved = b"\xef\xbb\xbfPROGRAM P ! caf\xe9\r\n\tX = 1.0D0 + &\r\n 2\r\n!$OMP BARRIER\r\nEND";
    assert_eq!(tokens("a.f90", saved), tokens("a.f90", "program p\nx = 1.0d0 + 2\n!$omp barrier\nend\n"));
}

#[test]
fn macros_keep_the_places_of_the_users_file() {
    let source =
        "#define N 2 + 2\n#define SAY(x) print *, x\n!$omp parallel num_threads(N)\nSAY('a&\n&b')\nlast = 1\nend\n";
    let (project, unit) = Project::of("a.F90", source);
    assert_eq!(project.diagnostics(unit), [""; 0]);
    let origins = project.items(unit)[0].origins(&project);
    assert_eq!(origins.expansions.iter().map(|it| text(source, it.call)).collect::<Vec<_>>(), ["N", "SAY('a&\n&b')"]);
    assert_eq!(origins.expansions[0].tokens.indices(), 4..7);
    assert!(origins.spans.iter().any(|&it| text(source, it) == "last"));
}

#[test]
fn included_tokens_stand_in_place_of_their_line() {
    let (mut project, unit) = Project::of("a.f90", "include 'n.h'\nreal a(n)\nend\n");
    assert_eq!(project.diagnostics(unit), ["1: cannot find the included file `n.h`"]);
    project.write("inc/n.h", "parameter (n = 3)\n");
    assert_eq!(project.diagnostics(unit), [""; 0]);
    assert_eq!(crate::show::symbol(project.last_tree(unit), "n").value, Some(3));
    assert_eq!(FortranHost.layout(&project, unit).unwrap().files, [std::path::Path::new("inc/n.h")]);
    project.write("inc/n.h", "include 'n.h'\ninclude 'n.h'\n");
    assert_eq!(project.diagnostics(unit).len(), 1);
}

#[test]
fn a_missing_include_may_declare_the_dummies() {
    let (project, unit) = Project::of("a.f90", "subroutine s(a)\ninclude 'a.h'\nprint *, a(1), b\nend");
    assert_eq!(crate::show::printed(project.last_tree(unit)), "? ?");
}

#[test]
fn near_misses_are_told_from_comments() {
    let source = "! $omp parallel do\n!omp barrier\n!!$omp barrier\n! omp do\n!omp is fast\n!$ i = 1\nend\n";
    let (project, unit) = Project::of("a.f90", source);
    let layout = FortranHost.layout(&project, unit).unwrap();
    assert_eq!(layout.near_misses.iter().map(|it| text(source, it.sentinel)).collect::<Vec<_>>(), ["! $omp", "!omp"]);
    assert_eq!(layout.conditional_sentinels.iter().map(|&it| text(source, it)).collect::<Vec<_>>(), ["!$"]);
}
