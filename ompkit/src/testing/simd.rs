//! Generated `simd` loops.
//!
//! Every number is a small integer, so a sum is exact in any order. The arrays start at odd offsets, floating-point
//! exceptions trap, and some conditions guard a division by zero or an address far out of bounds.

use std::fmt::Write;

use proptest::prelude::*;
use proptest::sample::select;

use crate::Language;

/// Each input array, with the output array, the temporary and the reduction variables of its type.
const TYPES: [(&str, &str, &str); 5] = [
    ("f", "float", "real"),
    ("d", "double", "real(8)"),
    ("k", "int", "integer"),
    ("l", "long", "integer(8)"),
    ("h", "short", "integer(2)"),
];
/// What may come before `simd` in a directive's name.
const OUTER: [&str; 3] = ["teams distribute parallel for", "parallel for", "taskloop"];
const TRIP_COUNTS: &str = "0, 1, 3, 4, 7, 8, 16, 17, 33, 64, 71";

/// A program of `simd` loops that prints a checksum for each loop and trip count.
#[derive(Clone, Debug)]
pub struct SimdProgram(Vec<SimdLoop>);

#[derive(Clone, Debug)]
struct SimdLoop {
    /// What comes before `simd` in the directive's name.
    outer: &'static str,
    step: i32,
    safelen: Option<u32>,
    simdlen: Option<u32>,
    is_collapsed: bool,
    /// The temporary that is assigned first, by type, and whether it is `lastprivate`.
    temporary: (usize, Value, bool),
    actions: Vec<Action>,
}

#[derive(Clone, Debug)]
enum Value {
    Constant(i32),
    /// An input array, with a subscript in which `j` is linear and `m` is the outer loop's variable.
    Element(usize, &'static str),
    Named(&'static str),
    Temporary,
    Binary(&'static str, Box<Value>, Box<Value>),
    Choice(Box<(Test, Value, Value)>),
    /// A `declare simd` function.
    Call(Box<Value>, Box<Value>),
}

#[derive(Clone, Debug)]
enum Test {
    Compare(&'static str, Value, Value),
    Both(bool, Box<Test>, Box<Test>),
    IsOdd,
}

#[derive(Clone, Debug)]
enum Action {
    Add(usize, Value),
    Extreme(bool, usize, Value),
    Store(usize, Value),
    /// Reads an output array where an earlier statement may have stored it in this iteration.
    Reload(usize),
    SetTemporary(Value),
    /// Adds a quotient where the divisor is not zero.
    Divide(usize),
    /// Adds an element far out of bounds, under a condition that never holds.
    Stray(usize),
    Skip(Test),
    If(Test, Vec<Action>, Vec<Action>),
}

/// Programs of `loops` loops each.
pub fn simd_programs(loops: usize) -> impl Strategy<Value = SimdProgram> {
    prop::collection::vec(prop_oneof![simd_loop(0..1), simd_loop(1..2), simd_loop(0..5)], loops).prop_map(SimdProgram)
}

fn simd_loop(types: std::ops::Range<usize>) -> BoxedStrategy<SimdLoop> {
    let outer = prop_oneof![Just(""), select(&OUTER[..])];
    let lengths = || prop::option::weighted(0.2, select(&[2, 3, 4, 8, 16][..]));
    let temporary = (types.clone(), leaf(types.clone()), any::<bool>());
    let actions = prop::collection::vec(action(types), 1..4);
    (outer, select(&[1, 1, 1, 1, 2, -1][..]), lengths(), lengths(), prop::bool::weighted(0.15), temporary, actions)
        .prop_map(|(outer, step, safelen, simdlen, is_collapsed, temporary, actions)| {
            let simdlen = simdlen.filter(|&it| safelen.is_none_or(|safelen| it <= safelen));
            // gfortran 12 crashes on other collapsed `simd` loops.
            let is_collapsed = is_collapsed && step == 1;
            SimdLoop { outer, step, safelen, simdlen, is_collapsed, temporary, actions }
        })
        .boxed()
}

fn leaf(types: std::ops::Range<usize>) -> BoxedStrategy<Value> {
    let subscripts = select(&["i", "i", "i", "i", "i", "i", "i", "i + 1", "i + m", "2 * i", "j", "m"][..]);
    prop_oneof![
        8 => (types, subscripts).prop_map(|(ty, subscript)| Value::Element(ty, subscript)),
        1 => (-3..4).prop_map(Value::Constant),
        1 => select(&["a", "a", "i"][..]).prop_map(Value::Named),
    ]
    .boxed()
}

fn test(types: std::ops::Range<usize>) -> BoxedStrategy<Test> {
    let compare = || {
        let operands = (
            select(&["<", ">", "<=", ">="][..]),
            types.clone(),
            prop_oneof![leaf(types.clone()), Just(Value::Temporary)],
        );
        operands.prop_map(|(operator, ty, right)| Test::Compare(operator, Value::Element(ty, "i"), right))
    };
    let both = (any::<bool>(), compare(), compare()).prop_map(|it| Test::Both(it.0, it.1.into(), it.2.into()));
    prop_oneof![5 => compare(), 2 => both, 1 => Just(Test::IsOdd)].boxed()
}

fn value(types: std::ops::Range<usize>) -> BoxedStrategy<Value> {
    let operand = || prop_oneof![2 => leaf(types.clone()), 1 => Just(Value::Temporary)];
    prop_oneof![
        3 => operand(),
        3 => (select(&["+", "-", "*"][..]), operand(), leaf(types.clone()))
            .prop_map(|it| Value::Binary(it.0, it.1.into(), it.2.into())),
        1 => (test(types.clone()), operand(), operand()).prop_map(|it| Value::Choice(it.into())),
        1 => (operand(), operand()).prop_map(|it| Value::Call(it.0.into(), it.1.into())),
    ]
    .boxed()
}

fn action(types: std::ops::Range<usize>) -> BoxedStrategy<Action> {
    let (ty, wide) = (|| types.clone(), || types.start..types.end.min(4));
    let simple = || {
        prop_oneof![
            10 => (wide(), value(ty())).prop_map(|it| Action::Add(it.0, it.1)),
            4 => (any::<bool>(), wide(), value(ty())).prop_map(|it| Action::Extreme(it.0, it.1, it.2)),
            5 => (ty(), value(ty())).prop_map(|it| Action::Store(it.0, it.1)),
            1 => wide().prop_map(Action::Reload),
            2 => leaf(ty()).prop_map(Action::SetTemporary),
            2 => wide().prop_map(Action::Divide),
            1 => wide().prop_map(Action::Stray),
            1 => test(ty()).prop_map(Action::Skip),
        ]
    };
    let arm = |least| prop::collection::vec(simple(), least..3);
    prop_oneof![3 => simple(), 1 => (test(ty()), arm(1), arm(0)).prop_map(|it| Action::If(it.0, it.1, it.2))].boxed()
}

impl SimdProgram {
    /// Its text with `simd` alone in place of each compound directive, which prints the same. Built by GCC 12, some
    /// of the compound loops never end.
    pub fn reference(&self, language: Language) -> String {
        let names = OUTER.iter().flat_map(|it| [format!("{it} simd"), format!("{} simd", it.replace("for", "do"))]);
        names.fold(self.source(language), |source, name| source.replace(&name, "simd"))
    }

    /// Its text. Link the C program with `-lm`, and build the Fortran one with `-ffpe-trap=zero,invalid` if you can.
    pub fn source(&self, language: Language) -> String {
        let is_c = language == Language::C;
        let each = |line: &dyn Fn(&str, &str) -> String| -> String {
            TYPES.iter().map(|&(name, c, fortran)| line(name, if is_c { c } else { fortran }) + "\n").collect()
        };
        let (mut loops, mut calls) = (String::new(), String::new());
        for (number, it) in self.0.iter().enumerate() {
            let body = Printer { is_c, of: it }.whole();
            if is_c {
                let pointers = each(&|x, ty| {
                    format!("{ty} *x{x} = in_{x} + 1, *o{x} = out_{x} + 3, t{x} = 0, s{x} = 1, lo{x} = 2, hi{x} = -2;")
                });
                let sum = each(&|x, _| {
                    format!("+ (long)s{x} * 3 + (long)lo{x} * 5 + (long)hi{x} * 7 + (long)t{x} * 11 + (x{x} == o{x})")
                });
                _ = write!(
                    loops,
                    "static long loop{number}(int n, float a) {{\nint i, j = 0, m = 1;\n{pointers}{body}return j + (long)a\n{sum};\n}}\n"
                );
                _ = writeln!(calls, "report({number}, n, loop{number}(n, 2));");
            } else {
                let locals = each(&|x, ty| format!("{ty} :: t{x}, s{x}, lo{x}, hi{x}"));
                let start = each(&|x, _| format!("t{x} = 0; s{x} = 1; lo{x} = 2; hi{x} = -2"));
                let sum = each(&|x, _| {
                    format!("r = r + int(s{x}, 8) * 3 + int(lo{x}, 8) * 5 + int(hi{x}, 8) * 7 + int(t{x}, 8) * 11")
                });
                _ = write!(
                    loops,
                    "integer(8) function loop{number}(n, a) result(r)\ninteger :: n, i, j, m\nreal :: a\n{locals}{start}j = 0; m = 1\n{body}r = j + int(a)\n{sum}end function\n"
                );
                _ = writeln!(calls, "call report({number}, n, loop{number}(n, 2.0))");
            }
        }
        if is_c {
            let arrays = each(&|x, ty| format!("static {ty} in_{x}[200], out_{x}[200];"));
            let fill = each(&|x, ty| format!("in_{x}[i] = ({ty})((i * i + i * {}) % 9 - 4);", ty.len()));
            let digest = each(&|x, _| format!("r = (r * 3 + (long)out_{x}[i]) % 1000003; out_{x}[i] = 1;"));
            return format!(
                "#define _GNU_SOURCE\n#include <fenv.h>\n#include <stdio.h>\n{arrays}#pragma omp declare simd\n\
                 double gap(double u, double v) {{\nif (u > v) return u - v;\nv -= u;\nreturn v * 2.0;\n}}\n{loops}\
                 static void report(int number, int n, long r) {{\nfor (int i = 0; i < 200; i++) {{\n{digest}}}\n\
                 printf(\"%d %d %ld\\n\", number, n, r);\n}}\nint main(void) {{\nvolatile int counts[] = {{{TRIP_COUNTS}}};\n\
                 feenableexcept(FE_DIVBYZERO | FE_INVALID);\nfor (int i = 0; i < 200; i++) {{\n{fill}}}\n\
                 for (unsigned c = 0; c < sizeof counts / sizeof *counts; c++) {{\nint n = counts[c];\n{calls}}}\n}}\n"
            );
        }
        let arrays = each(&|x, ty| format!("{ty} :: x{x}(-1:198), o{x}(-3:196) = 0"));
        let fill = each(&|x, ty| format!("x{x}(i - 1) = int(mod(i * i + i * {}, 9) - 4, 2)", ty.len()));
        let digest = each(&|x, _| format!("r = mod(r * 3 + int(o{x}(i), 8), 1000003_8); o{x}(i) = 1"));
        format!(
            "module loops\nimplicit none\n{arrays}contains\nreal(8) function gap(u, v)\n!$omp declare simd(gap)\n\
             real(8), intent(in) :: u, v\ngap = u - v\nif (u > v) return\ngap = (v - u) * 2d0\nend function\n{loops}\
             subroutine report(number, n, start)\ninteger :: number, n, i\ninteger(8) :: start, r\nr = start\n\
             do i = -3, 196\n{digest}end do\nprint '(3(i0, 1x))', number, n, r\nend subroutine\nend module\n\
             use loops\ninteger, parameter :: counts(*) = [{TRIP_COUNTS}]\ninteger :: i, c, n\ndo i = 0, 199\n{fill}end do\n\
             do c = 1, size(counts)\nn = counts(c)\n{calls}end do\nend\n"
        )
    }
}

struct Printer<'a> {
    is_c: bool,
    of: &'a SimdLoop,
}

impl Printer<'_> {
    /// Whether `j` is `linear`. Otherwise it stays zero.
    fn has_linear(&self) -> bool {
        matches!(self.of.outer, "" | "parallel for") && !self.of.is_collapsed && self.of.actions.len() == 2
    }

    /// How far ahead an output array is stored from where it is read. Only one thread may run such a loop.
    fn distance(&self) -> Option<u32> {
        self.of.safelen.filter(|_| self.of.outer.is_empty() && self.of.step == 1 && !self.of.is_collapsed)
    }

    fn whole(&self) -> String {
        let SimdLoop { outer, step, safelen, simdlen, is_collapsed, temporary: (ty, first, is_last), actions } =
            self.of;
        let temporary = format!("t{}", TYPES[*ty].0);
        let mut body = self.assign(&temporary, *ty, first);
        if self.has_linear() {
            body += if self.is_c { "j += 2;\n" } else { "j = j + 2\n" };
        }
        body += &self.actions(actions);
        let sharing = if *is_last { "lastprivate" } else { "private" };
        let mut clauses = vec![format!("{sharing}({temporary})")];
        for (stem, operator) in [("s", "+"), ("lo", "min"), ("hi", "max")] {
            let names =
                TYPES.iter().map(|it| format!("{stem}{}", it.0)).filter(|it| body.contains(&format!("{it} = ")));
            clauses.extend(names.map(|name| format!("reduction({operator}: {name})")));
        }
        clauses.extend(safelen.map(|it| format!("safelen({it})")));
        clauses.extend(simdlen.map(|it| format!("simdlen({it})")));
        clauses.extend(self.has_linear().then(|| "linear(j: 2)".to_owned()));
        clauses.extend(is_collapsed.then(|| "collapse(2)".to_owned()));
        // A `lastprivate` variable has no value after a loop with no iterations.
        if self.is_c {
            let head = if *step > 0 { format!("i = 0; i < n; i += {step}") } else { "i = n - 1; i >= 0; i--".into() };
            let rows = if *is_collapsed { "for (m = 0; m < 2; m++)\n" } else { "" };
            let clauses = clauses.join(" ");
            return format!(
                "#pragma omp {outer} simd {clauses}\n{rows}for ({head}) {{\n{body}}}\nif (n == 0) {temporary} = 0, j = 0;\n(void)m;\n"
            );
        }
        let head = if *step > 0 { format!("0, n - 1, {step}") } else { "n - 1, 0, -1".into() };
        let (rows, end) = if *is_collapsed { ("do m = 0, 1\n", "end do\n") } else { ("", "") };
        let (outer, clauses) = (outer.replace("for", "do"), clauses.join(" &\n!$omp "));
        format!(
            "!$omp {outer} simd {clauses}\n{rows}do i = {head}\n{body}end do\n{end}if (n == 0) {temporary} = 0\nif (n == 0) j = 0\n"
        )
    }

    fn actions(&self, actions: &[Action]) -> String {
        actions.iter().map(|action| self.action(action)).collect()
    }

    fn action(&self, action: &Action) -> String {
        let name = |stem: &str, ty: usize| format!("{stem}{}", TYPES[ty].0);
        let add = |ty: usize, term: String| self.line(format!("{0} = {0} + {term}", name("s", ty)));
        let output = |ty: usize, ahead: u32| {
            let row = if self.of.is_collapsed { " + m * 80" } else { "" };
            self.element(&name("o", ty), &format!("i + {ahead}{row}"))
        };
        match action {
            Action::Add(ty, value) => add(*ty, self.converted(*ty, value)),
            Action::Extreme(is_max, ty, value) => {
                let (extreme, test) = if *is_max { (name("hi", *ty), '>') } else { (name("lo", *ty), '<') };
                let test = format!("{} {test} {extreme}", self.converted(*ty, value));
                self.branch(&test, &self.assign(&extreme, *ty, value), "")
            }
            Action::Store(ty, value) => match self.distance() {
                Some(ahead) => {
                    self.line(format!("{} = {} - {}", output(*ty, ahead), self.converted(*ty, value), output(*ty, 0)))
                }
                None => self.assign(&output(*ty, 0), *ty, value),
            },
            Action::Reload(ty) => add(*ty, output(*ty, 0)),
            Action::SetTemporary(value) => self.assign(&name("t", self.of.temporary.0), self.of.temporary.0, value),
            Action::Divide(ty) => {
                let divisor = self.element(&name("x", *ty), "i");
                self.branch(&format!("{divisor} > 0"), &add(*ty, format!("12 / {divisor}")), "")
            }
            Action::Stray(ty) => {
                let stray = self.element(&name("x", *ty), "i + n * 9999999");
                self.branch(&format!("{} > 4", self.element(&name("x", *ty), "i")), &add(*ty, stray), "")
            }
            Action::Skip(test) => self.branch(&self.test(test), if self.is_c { "continue;\n" } else { "cycle\n" }, ""),
            Action::If(test, then, otherwise) => {
                self.branch(&self.test(test), &self.actions(then), &self.actions(otherwise))
            }
        }
    }

    fn line(&self, statement: String) -> String {
        statement + if self.is_c { ";\n" } else { "\n" }
    }

    fn assign(&self, target: &str, ty: usize, value: &Value) -> String {
        self.line(format!("{target} = {}", self.converted(ty, value)))
    }

    fn branch(&self, test: &str, then: &str, otherwise: &str) -> String {
        match self.is_c {
            true => format!("if ({test}) {{\n{then}}} else {{\n{otherwise}}}\n"),
            false => format!("if ({test}) then\n{then}else\n{otherwise}end if\n"),
        }
    }

    fn element(&self, array: &str, subscript: &str) -> String {
        if self.is_c { format!("{array}[{subscript}]") } else { format!("{array}({subscript})") }
    }

    /// `value` for a variable of type `ty`. C converts it without being told, and without a warning.
    fn converted(&self, ty: usize, value: &Value) -> String {
        let (function, kind) = [("real", 4), ("real", 8), ("int", 4), ("int", 8), ("int", 2)][ty];
        if self.is_c { self.value(value) } else { format!("{function}( &\n{}, {kind})", self.value(value)) }
    }

    fn value(&self, value: &Value) -> String {
        match value {
            Value::Constant(constant) => format!("({constant})"),
            Value::Element(ty, subscript) => self.element(&format!("x{}", TYPES[*ty].0), subscript),
            Value::Named(name) => (*name).to_owned(),
            Value::Temporary => format!("t{}", TYPES[self.of.temporary.0].0),
            Value::Binary(operator, left, right) => format!("({} {operator} {})", self.value(left), self.value(right)),
            Value::Choice(choice) => {
                let (test, then, otherwise) =
                    (self.test(&choice.0), self.converted(0, &choice.1), self.converted(0, &choice.2));
                if self.is_c {
                    format!("({test} ? {then} : {otherwise})")
                } else {
                    format!("merge({then}, {otherwise}, {test})")
                }
            }
            Value::Call(left, right) => format!("gap({}, {})", self.converted(1, left), self.converted(1, right)),
        }
    }

    fn test(&self, test: &Test) -> String {
        match (test, self.is_c) {
            (Test::Compare(operator, left, right), _) => {
                format!("{} {operator} {}", self.value(left), self.value(right))
            }
            (Test::Both(is_and, left, right), is_c) => {
                let operator = [[".or.", ".and."], ["||", "&&"]][usize::from(is_c)][usize::from(*is_and)];
                format!("({} {operator} {})", self.test(left), self.test(right))
            }
            (Test::IsOdd, true) => "i % 2 == 1".to_owned(),
            (Test::IsOdd, false) => "mod(i, 2) == 1".to_owned(),
        }
    }
}
