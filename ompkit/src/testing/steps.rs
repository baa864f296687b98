//! Random time steps and task trees: the shapes that the optimisations look for, legal and not.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::Language;

const ARRAYS: [&str; 3] = ["a", "b", "c"];
const CELLS: u32 = 400;

/// Rounds of loops over three arrays, then a recursive sum by tasks.
#[derive(Clone, Debug)]
pub(super) struct Steps {
    threads: u8,
    /// Whether one region holds all rounds. Otherwise each loop is a region.
    one_region: bool,
    sweeps: Vec<Sweep>,
    depth: u8,
}

/// `to[i] = (to[i] + from[i + shift] + …) % 1009`.
#[derive(Clone, Debug)]
struct Sweep {
    to: usize,
    from: usize,
    shift: i32,
    first: u32,
    schedule: &'static str,
    reduces: bool,
    /// Whether a sequential statement changes a scalar before it.
    prelude: bool,
}

pub(super) fn steps() -> impl Strategy<Value = Steps> {
    let schedules = select(&["static", "static", "static", "static, 7", "dynamic"][..]);
    let rare = || proptest::bool::weighted(0.2);
    let sweep =
        (0..3usize, 1..3usize, select(&[0, 0, 0, -1, 1][..]), select(&[1, 1, 1, 90][..]), schedules, rare(), rare())
            .prop_map(|(to, distance, shift, first, schedule, reduces, prelude)| Sweep {
                to,
                from: (to + distance) % 3,
                shift,
                first,
                schedule,
                reduces,
                prelude,
            });
    (2..5u8, any::<bool>(), vec(sweep, 1..5), 4..14u8).prop_map(|(threads, one_region, sweeps, depth)| Steps {
        threads,
        one_region,
        sweeps,
        depth,
    })
}

impl Steps {
    pub(super) fn source(&self, language: Language, number: usize) -> String {
        let Self { threads, depth, .. } = self;
        let sweeps: String = self.sweeps.iter().map(|sweep| self.sweep(language, sweep)).collect();
        let region = |text: &str| if self.one_region { text.to_owned() } else { String::new() };
        match language {
            Language::C => {
                let open = region(&format!("#pragma omp parallel num_threads({threads})\n"));
                format!(
                    "static int tree{number}(int depth) {{\nint left, right;\nif (depth < 2) return depth + 1;\n\
                     #pragma omp task shared(left)\nleft = tree{number}(--depth);\n\
                     #pragma omp task shared(right)\nright = tree{number}(depth - 2);\n\
                     #pragma omp taskwait\nreturn (3 * left + right + depth) % 1009;\n}}\n\
                     static void kernel{number}(int zero) {{\n\
                     int a[{CELLS} + 2] = {{0}}, b[{CELLS} + 2] = {{0}}, c[{CELLS} + 2] = {{0}}, total = 0, bias = 1, hash;\n\
                     for (int n = 0; n < {CELLS}; n++) a[n] = b[n] = c[n] = n + zero;\n\
                     {open}for (int round = 0; round < 20; round++) {{\n{sweeps}}}\n\
                     #pragma omp parallel num_threads({threads})\n#pragma omp single\nhash = tree{number}({depth});\n\
                     for (int n = 0; n < {CELLS}; n++) hash = (hash * 7 + a[n] + 2 * b[n] + 3 * c[n]) % 10007;\n\
                     printf(\"{number} %d %d %d\\n\", hash, total, bias);\n}}\n"
                )
            }
            Language::Fortran => {
                let (open, close) =
                    (region(&format!("!$omp parallel num_threads({threads})\n")), region("!$omp end parallel\n"));
                format!(
                    "recursive integer function tree{number}(start) result(value)\ninteger :: start, depth, left, right\n\
                     depth = start\nvalue = depth + 1\nif (depth < 2) return\n\
                     !$omp task shared(left)\ndepth = depth - 1\nleft = tree{number}(depth)\n!$omp end task\n\
                     !$omp task shared(right)\nright = tree{number}(depth - 2)\n!$omp end task\n\
                     !$omp taskwait\nvalue = mod(3 * left + right + depth, 1009)\nend\n\
                     subroutine kernel{number}(zero)\n\
                     integer :: zero, total, bias, hash, n, i, round, tree{number}\n\
                     integer, dimension(0:{CELLS} + 1) :: a, b, c\n\
                     a = [(n + zero, n = 0, {CELLS} + 1)]; b = a; c = a; total = 0; bias = 1\n\
                     {open}do round = 1, 20\n{sweeps}end do\n{close}\
                     !$omp parallel num_threads({threads})\n!$omp single\nhash = tree{number}({depth})\n\
                     !$omp end single\n!$omp end parallel\n\
                     do n = 1, {CELLS}\nhash = mod(hash * 7 + a(n) + 2 * b(n) + 3 * c(n), 10007)\nend do\n\
                     print '(4(i0, 1x))', {number}, hash, total, bias\nend\n"
                )
            }
        }
    }

    fn sweep(&self, language: Language, sweep: &Sweep) -> String {
        let Sweep { shift, first, schedule, .. } = sweep;
        let (to, from) = (ARRAYS[sweep.to], ARRAYS[sweep.from]);
        let when = |wanted: bool, text: String| if wanted { text } else { String::new() };
        let (team, threads) = (
            when(!self.one_region, "parallel ".into()),
            when(!self.one_region, format!(" num_threads({})", self.threads)),
        );
        let clauses = format!("schedule({schedule}){threads}{}", when(sweep.reduces, " reduction(+: total)".into()));
        match language {
            Language::C => {
                let single = when(self.one_region, "#pragma omp single\n".into());
                let prelude = when(sweep.prelude, format!("{single}bias = (bias + total + {to}[9]) % 13;\n"));
                let add = when(sweep.reduces, format!("total += {to}[i];\n"));
                format!(
                    "{prelude}#pragma omp {team}for {clauses}\nfor (int i = {first}; i <= {CELLS}; i++) {{\n\
                     {to}[i] = ({to}[i] + {from}[i + {shift}] + bias) % 1009;\n{add}}}\n"
                )
            }
            Language::Fortran => {
                let [open, close] = ["!$omp single\n", "!$omp end single\n"].map(|it| when(self.one_region, it.into()));
                let prelude = when(sweep.prelude, format!("{open}bias = mod(bias + total + {to}(9), 13)\n{close}"));
                let add = when(sweep.reduces, format!("total = total + {to}(i)\n"));
                format!(
                    "{prelude}!$omp {team}do {clauses}\ndo i = {first}, {CELLS}\n\
                     {to}(i) = mod({to}(i) + {from}(i + ({shift})) + bias, 1009)\n{add}end do\n"
                )
            }
        }
    }
}
