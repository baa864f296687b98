//! Generated programs as C and as Fortran.

use super::loops::{Construct, Kernel, Loop, Program, Reduction};
use crate::Language;

/// The number of counters that iterations are hashed into.
const CELLS: u32 = 61;

impl Program {
    /// The program's text. Each construct is a procedure `kernelN`, whose line of output starts with `N`.
    pub fn source(&self, language: Language) -> String {
        let kernels = self.kernels.iter().enumerate().map(|(number, kernel)| match language {
            Language::C => kernel.c(number),
            Language::Fortran => kernel.fortran(number),
        });
        let steps = (self.kernels.len()..).zip(&self.steps).map(|(number, steps)| steps.source(language, number));
        let kernels: String = kernels.chain(steps).collect();
        let calls =
            |call: fn(usize) -> String| (0..self.kernels.len() + self.steps.len()).map(call).collect::<String>();
        match language {
            Language::C => {
                let calls = calls(|number| format!("  kernel{number}(0);\n"));
                format!("#include <omp.h>\n#include <stdio.h>\n{kernels}int main(void) {{\n{calls}  return 0;\n}}\n")
            }
            Language::Fortran => {
                format!("{kernels}program main\n{}end\n", calls(|number| format!("  call kernel{number}(0)\n")))
            }
        }
    }
}

impl Kernel {
    /// The directives before the nest and, for Fortran, after it.
    fn directives(&self, language: Language) -> (Vec<String>, Vec<&'static str>) {
        let is_c = language == Language::C;
        let (share, threads) = (if is_c { "for" } else { "do" }, format!("num_threads({})", self.threads));
        let (mut before, after) = match self.construct {
            Construct::ParallelFor => (vec![format!("parallel {share} {threads}")], vec![]),
            Construct::ForInParallel => (vec![format!("parallel {threads}"), share.to_owned()], vec!["end parallel"]),
            Construct::ParallelForSimd => (vec![format!("parallel {share} simd {threads}")], vec![]),
            Construct::Simd => (vec!["simd".to_owned()], vec![]),
            Construct::Taskloop => {
                let tasks = format!("taskloop num_tasks({}) default(shared)", self.threads + 2);
                (vec![format!("parallel {threads}"), "single".to_owned(), tasks], vec!["end single", "end parallel"])
            }
            Construct::DistributeParallelFor => {
                (vec![format!("teams distribute parallel {share} num_teams(2) {threads}")], vec![])
            }
        };
        let operator = match self.reduction {
            Reduction::Sum => "+",
            Reduction::Max => "max",
            Reduction::Min => "min",
            Reduction::Xor => ["ieor", "^"][usize::from(is_c)],
        };
        let clauses = [
            (true, format!("collapse({}) private(key) reduction({operator}: total)", self.collapse)),
            (self.schedule.is_some(), format!("schedule({})", self.schedule.unwrap_or_default())),
            (self.counts_threads(), "reduction(max: team)".to_owned()),
            (self.array_reduction, "reduction(+: cells)".to_owned()),
            (self.firstprivate, "firstprivate(seed)".to_owned()),
            (self.lastprivate, "lastprivate(last)".to_owned()),
            (self.keeps_index(), "lastprivate(i0)".to_owned()),
            (self.linear, "linear(offset: 3)".to_owned()),
            (self.ordered, "ordered".to_owned()),
        ];
        let separator = if is_c { " " } else { " &\n!$omp& " };
        if let Some(last) = before.last_mut() {
            last.extend(clauses.iter().filter(|clause| clause.0).map(|clause| format!("{separator}{}", clause.1)));
            if self.loops.len() > self.collapse && !is_c {
                last.extend((self.collapse..self.loops.len()).map(|depth| format!("{separator}private(i{depth})")));
            }
        }
        (before, after)
    }

    /// Whether the results show the team's size, and so differ when the directives are ignored.
    fn counts_threads(&self) -> bool {
        matches!(self.construct, Construct::ParallelFor | Construct::ForInParallel | Construct::Taskloop)
    }

    /// gfortran 12 crashes on a lastprivate index of some composite constructs.
    fn keeps_index(&self) -> bool {
        self.lastprivate
            && matches!(self.construct, Construct::ParallelFor | Construct::ForInParallel | Construct::Simd)
    }

    fn key(&self, convert: impl Fn(usize) -> String) -> String {
        let terms = (0..self.loops.len()).map(|depth| format!(" + {} * {}", [1, 37, 101][depth], convert(depth)));
        terms.fold(if self.linear { "seed + 7 * offset" } else { "seed" }.to_owned(), |key, term| key + &term)
    }

    /// The statements of the innermost body, given each one's spelling.
    fn body(&self, [team, atomic, count, last, linear, ordered]: [&str; 6]) -> String {
        let wanted =
            [self.counts_threads(), !self.array_reduction, true, self.lastprivate, self.linear, self.is_ordered()];
        let lines = wanted.into_iter().zip([team, atomic, count, last, linear, ordered]);
        lines.filter(|line| line.0).map(|line| format!("{}\n", line.1)).collect()
    }

    /// An iteration may run only one ordered region.
    fn is_ordered(&self) -> bool {
        self.ordered && self.collapse == self.loops.len()
    }

    fn c(&self, number: usize) -> String {
        let directives: String =
            self.directives(Language::C).0.iter().map(|it| format!("#pragma omp {it}\n")).collect();
        let headers = self.loops.iter().enumerate().map(|(depth, it)| {
            let ty = if depth == 0 { String::new() } else { format!("{} ", it.ty) };
            let test = [["<=", "<"], [">=", ">"]][usize::from(it.step < 0)][usize::from(it.strict)];
            let bound = it.bound(it.span);
            format!("for ({ty}i{depth} = {}; i{depth} {test} {bound}; i{depth} += {})\n", it.first, it.step)
        });
        let combine = match self.reduction {
            Reduction::Sum => "total += key;",
            Reduction::Max => "total = key > total ? key : total;",
            Reduction::Min => "total = key < total ? key : total;",
            Reduction::Xor => "total ^= key;",
        };
        let body = self.body([
            "team = omp_get_num_threads();",
            "#pragma omp atomic",
            &format!("cells[key % {CELLS}] += 1;"),
            "last = key;",
            "offset += 3;",
            "#pragma omp ordered\ntrail = (trail * 31 + key) % 10007;",
        ]);
        let (headers, key) = (headers.collect::<String>(), self.key(|depth| format!("(int)i{depth}")));
        let (ty, index) = (self.loops[0].ty, if self.keeps_index() { "(int)i0" } else { "0" });
        format!(
            "static void kernel{number}(int zero) {{\n{ty} i0;\n\
             int cells[{CELLS}] = {{0}}, total = 4000, team = 0, seed = 5, key, last = 0, offset = 2, trail = 0, hash = 0;\n\
             {directives}{headers}{{\nkey = {key};\n{combine}\n{body}}}\n\
             for (int n = 0; n < {CELLS}; n++) hash = (hash * 7 + cells[n]) % 10007;\n\
             printf(\"{number} %d %d %d %d %d %d %d\\n\", total, team, hash, last, {index}, offset, trail);\n}}\n"
        )
    }

    fn fortran(&self, number: usize) -> String {
        let (before, after) = self.directives(Language::Fortran);
        let before: String = before.iter().map(|it| format!("!$omp {it}\n")).collect();
        let after: String = after.iter().map(|it| format!("!$omp {it}\n")).collect();
        let kind = |it: &Loop| if it.ty.ends_with("long") { 8 } else { 4 };
        let levels = || self.loops.iter().enumerate();
        let declarations: String = levels().map(|(depth, it)| format!("integer({}) :: i{depth}\n", kind(it))).collect();
        let headers = levels().map(|(depth, it)| {
            format!("do i{depth} = {}, {}, {}\n", it.first, it.bound(it.span - i32::from(it.strict)), it.step)
        });
        let combine = match self.reduction {
            Reduction::Sum => "total = total + key",
            Reduction::Max => "total = max(total, key)",
            Reduction::Min => "total = min(total, key)",
            Reduction::Xor => "total = ieor(total, key)",
        };
        let body = self.body([
            "team = omp_get_num_threads()",
            "!$omp atomic",
            &format!("cells(mod(key, {CELLS})) = cells(mod(key, {CELLS})) + 1"),
            "last = key",
            "offset = offset + 3",
            "!$omp ordered\ntrail = mod(trail * 31 + key, 10007)\n!$omp end ordered",
        ]);
        let (headers, key) = (headers.collect::<String>(), self.key(|depth| format!("int(i{depth})")));
        let (ends, index) = ("end do\n".repeat(self.loops.len()), if self.keeps_index() { "i0" } else { "0" });
        format!(
            "subroutine kernel{number}(zero)\nuse omp_lib\n{declarations}\
             integer :: zero, cells(0:{CELLS} - 1), total, team, seed, key, last, offset, trail, hash, n\n\
             cells = 0; total = 4000; team = 0; seed = 5; last = 0; offset = 2; trail = 0; hash = 0\n\
             {before}{headers}key = {key}\n{combine}\n{body}{ends}{after}\
             do n = 0, {CELLS} - 1\nhash = mod(hash * 7 + cells(n), 10007)\nend do\n\
             print '(8(i0, 1x))', {number}, total, team, hash, last, {index}, offset, trail\nend\n"
        )
    }
}

impl Loop {
    /// The bound that lies `span` from the first value. `zero` keeps some bounds from being constants.
    fn bound(&self, span: i32) -> String {
        match self.first + span * self.step.signum() {
            bound if self.ragged => format!("i0 + {}", bound % 5),
            bound if bound % 2 == 0 => format!("zero + {bound}"),
            bound => bound.to_string(),
        }
    }
}
