//! Random sequential loop nests, some with dependences, for testing a transformation.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::SourceForm;

/// Procedures `nestN`, each with one nest of two loops, that print a line of results.
#[derive(Clone, Debug)]
pub struct Nests(Vec<Nest>);

#[derive(Clone, Debug)]
struct Nest {
    /// For each loop: its first value, the distance to its last, its step and whether C's test is strict.
    loops: [(i32, i32, i32, bool); 2],
    /// The C type of the variables.
    ty: &'static str,
    /// Where the element that is read lies from that which is written.
    offsets: [i32; 2],
    is_constant: bool,
    is_triangular: bool,
    skips: bool,
    calls: bool,
    keeps_index: bool,
    keeps_scalar: bool,
}

/// Programs of `count` nests, with random bounds, steps, subscripts, scalars, jumps and calls.
pub fn nests(count: usize) -> impl Strategy<Value = Nests> {
    let level = || (15..20, -1..11, select(&[1, 1, 1, -1, 2, -3][..]), any::<bool>());
    let offset = || select(&[0, 0, 0, 1, -1, 2][..]);
    let types = select(&["int", "int", "long", "unsigned", "short", "unsigned long"][..]);
    let flags = [0.5, 0.15, 0.3, 0.25, 0.15, 0.2].map(proptest::bool::weighted);
    let nest = ([level(), level()], types, [offset(), offset()], flags).prop_map(|(loops, ty, offsets, flags)| {
        let [is_constant, is_triangular, skips, calls, keeps_index, keeps_scalar] = flags;
        Nest { loops, ty, offsets, is_constant, is_triangular, skips, calls, keeps_index, keeps_scalar }
    });
    vec(nest, count).prop_map(Nests)
}

impl Nests {
    /// The program in C, or in Fortran of the given source form.
    pub fn source(&self, form: Option<SourceForm>) -> String {
        let each = |print: &dyn Fn(usize, &Nest) -> String| {
            self.0.iter().enumerate().map(|it| print(it.0, it.1)).collect::<String>()
        };
        let Some(form) = form else {
            return format!(
                "#include <stdio.h>\nstatic int mix(int x, int y) {{\n  if (x > y) return x - y;\n  y += 3;\n  return x + y;\n}}\n\
                 {}int main(void) {{\n{}  return 0;\n}}\n",
                each(&|number, it| it.c(number)),
                each(&|number, _| format!("  nest{number}(0);\n")),
            );
        };
        let text = format!(
            "integer function mix(x, y)\ninteger x, y\nmix = x - y\nif (x > y) return\nmix = x + y + 3\nend\n{}program main\n{}end\n",
            each(&|number, it| it.fortran(number, form)),
            each(&|number, _| format!("call nest{number}(0)\n")),
        );
        let fixed =
            |line: &str| line.strip_prefix("10 ").map_or(format!("      {line}\n"), |rest| format!("   10 {rest}\n"));
        if form == SourceForm::Fixed { text.lines().map(fixed).collect() } else { text }
    }
}

impl Nest {
    fn bound(&self, depth: usize, beyond: i32) -> String {
        let (first, span, step, _) = self.loops[depth];
        let bound = first + (span + beyond) * step.signum();
        match () {
            () if depth == 1 && self.is_triangular => "i".to_owned(),
            () if self.is_constant => bound.to_string(),
            () => format!("zero + {bound}"),
        }
    }

    fn c(&self, number: usize) -> String {
        let Self { ty, offsets: [di, dj], .. } = self;
        let [outer, inner] = [0, 1].map(|depth| {
            let ((first, _, step, is_strict), name) = (self.loops[depth], ["i", "j"][depth]);
            let test = [["<=", "<"], [">=", ">"]][usize::from(step < 0)][usize::from(is_strict)];
            let declared = if depth == 1 { format!("{ty} ") } else { String::new() };
            format!(
                "for ({declared}{name} = {first}; {name} {test} {}; {name} += {step})",
                self.bound(depth, is_strict.into())
            )
        });
        let skip = if self.skips { "      if ((i + j) % 3 == 0) continue;\n" } else { "" };
        let value = if self.calls { "mix(t, (int)j)" } else { "t" };
        let (index, scalar) =
            (if self.keeps_index { "(int)i" } else { "0" }, if self.keeps_scalar { "t" } else { "0" });
        format!(
            "static void nest{number}(int zero) {{\n  {ty} i;\n  int a[40][40], t = 7, total = 0, hash = 0, n = 0;\n  \
             while (n < 1600) a[n / 40][n % 40] = n % 13, n++;\n  {outer}\n    {inner} {{\n{skip}      \
             int u = a[i + {di}][j + {dj}];\n      t = u * 3 + (int)i - (int)j + 40;\n      a[i][j] = {value} % 101; // kept small\n      \
             total += t;\n    }}\n  while (n-- > 0) hash = (hash * 7 + a[n / 40][n % 40]) % 10007;\n  \
             printf(\"{number} %d %d %d %d\\n\", total, hash, {index}, {scalar});\n}}\n"
        )
    }

    /// In fixed form the two loops share a label.
    fn fortran(&self, number: usize, form: SourceForm) -> String {
        let [di, dj] = self.offsets;
        let (label, end) = if form == SourceForm::Fixed { ("10 ", "10 continue") } else { ("", "  end do\nend do") };
        let [outer, inner] = [0, 1].map(|depth| {
            let (first, _, step, _) = self.loops[depth];
            format!("do {label}{} = {first}, {}, {step}", ["i", "j"][depth], self.bound(depth, 0))
        });
        let jump = if form == SourceForm::Fixed { "goto 10" } else { "cycle" };
        let skip = if self.skips { format!("    if (mod(int(i + j), 3) == 0) {jump}\n") } else { String::new() };
        let value = if self.calls { "mix(t, int(j))" } else { "t" };
        let (index, scalar) = (if self.keeps_index { "i" } else { "0" }, if self.keeps_scalar { "t" } else { "0" });
        let kind = if self.ty.ends_with("long") {
            8
        } else if self.ty == "short" {
            2
        } else {
            4
        };
        format!(
            "subroutine nest{number}(zero)\ninteger({kind}) i, j\ninteger zero, a(0:39, 0:39), t, total, mix\n\
             a = reshape([(mod(n, 13), n = 1, 1600)], [40, 40])\nt = 7; total = 0\n{outer}\n  {inner}\n{skip}    \
             t = a(i + ({di}), j + ({dj})) * 3 + int(i) - int(j) + 40\n    a(i, j) = mod({value}, 101) ! kept small\n    \
             total = total + t\n{end}\nn = sum(a * reshape([(n, n = 1, 1600)], [40, 40]))\n\
             print '(5(i0, 1x))', {number}, total, n, {index}, {scalar}\nend\n"
        )
    }
}
