//! Traditional mode.

use omp_cpp::{Config, MemoryFiles, Text, preprocess_traditional};

use crate::text_at;

pub const SAMPLE: &str = "\
#define N 4
#define JOIN(a, b) a/**/b
#define NAME(x) 'x'
#define MAX2(a, b) merge(a, b, a > b)
#define LONG 1 + \\
  2
#define CALL MAX2
#if defined(N) && N > 3 /* big */
  s = 'N' // \"N\" // NAME(abc) ! don't N
!$omp parallel num_threads(N) /* gone
 too */ if(JOIN(x,N) > LONG)
!$ k = MAX2(MAX2(1, (2)), 'a,b') + CALL(N,
  5) + MAX2 + 1.0_N + __LINE__
#else
!$omp barrier
#endif
  # 1
";

fn run(text: &str) -> Text {
    let mut files = MemoryFiles::default();
    files.add_traditional("a.inc", "#define M 2\ninner");
    let main = files.add_traditional("main.F90", text);
    preprocess_traditional(&Config::default(), &main, &files)
}

#[test]
fn output_maps_back_to_the_source() {
    let text = "#include \"a.inc\"\n#define F(x) (x+M)\na = F(b) + c\n";
    let output = run(text);
    assert_eq!(String::from_utf8_lossy(&output.text), "inner\na = (b+2) + c\n");
    assert_eq!(text_at(text, output.span(11, 12)), "F(b)");
    assert_eq!(text_at(text, output.span(6, 19)), "a = F(b) + c");
    assert_ne!(output.span(0, 5).file, output.span(6, 7).file);
}

#[test]
fn inactive_directives_are_noted() {
    assert_eq!(text_at(SAMPLE, run(SAMPLE).record.inactive[0].directives[0]), "!$omp barrier");
}

#[test]
fn recursion_ends() {
    assert_eq!(run("#define A A + 1\nA\n").text, b"A + 1\n");
    assert_eq!(run("#define F(x) F(x) x\nF(1)\n").diagnostics[0].code.name, "preprocessor-limit");
}
