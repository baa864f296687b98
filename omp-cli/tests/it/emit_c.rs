//! What only a host compiler, a linker or a debugger can tell about emitted C.

use crate::sandbox::Sandbox;

trials![
    named_criticals_exclude_native_ones,
    files_as_people_save_them,
    lines_of_generated_code_stay_with_the_directive
];

fn named_criticals_exclude_native_ones() {
    let bump = |name: &str| {
        format!(
            "#include <sched.h>\nextern volatile int total;\nvoid {name}(void) {{\n#pragma omp critical(sum)\n\
             {{ int old = total; sched_yield(); total = old + 1; }}\n}}\n"
        )
    };
    let main = "volatile int total;\nvoid a(void), b(void), c(void);\nint main(void) {\n\
        #pragma omp parallel num_threads(4)\nfor (int i = 0; i < 50; i++) a(), b(), c();\nreturn total != 600;\n}\n";
    let sandbox = Sandbox::new(&[("a.c", &bump("a")), ("b.c", &bump("b")), ("c.c", &bump("c")), ("main.c", main)]);
    sandbox.run("gcc -fopenmp -c c.c; ompkit cc a.c b.c c.o main.c -o plain; ./plain");
    sandbox.run("ompkit cc -O1 -flto a.c b.c c.o main.c -o whole; ./whole");
    sandbox.run("ompkit cc -fPIC -shared a.c b.c -o libab.so; ompkit cc main.c c.o ./libab.so -o split; ./split");
}

fn files_as_people_save_them() {
    let text = b"\xef\xbb\xbf/* caf\xe9 */\r\n#define ADD(x) \\\r\n\tn += sizeof \"\xe9\" + x\r\nint main(void) {\r\n\
        \tint n = 0;\r\n#pragma omp parallel \\\r\n\tnum_threads(2) // \xe9\r\n#pragma omp critical\r\n\
        \tADD(__LINE__);\r\n\treturn n != 22 || __LINE__ != 10;\r\n}";
    let sandbox = Sandbox::new(&[]);
    sandbox.write("a \"b\\.c", text);
    sandbox.run("ompkit lower a*.c -o plain.c; gcc -Wall -Werror plain.c -lgomp; ./a.out");
    sandbox.refuse("cat a*.c | tr -d '\\n' > old.c; ompkit cc old.c", 1, "bare carriage return");
}

fn lines_of_generated_code_stay_with_the_directive() {
    let source = "int a[9];\nvoid f(int n) {\n#pragma omp parallel for schedule(dynamic)\nfor (int i = 0; i < n; i++)\n\
        a[i] = i;\n}\n";
    let assembly = Sandbox::new(&[("f.c", source)]).run("OMPKIT_CC=gcc ompkit cc -g -S f.c -o -");
    let lines_in = |function: &str| {
        let body = assembly.split_once(&format!("\n{function}:")).unwrap().1.split(".cfi_endproc").next().unwrap();
        let lines = body.lines().filter_map(|line| line.trim().strip_prefix(".loc ")?.split(' ').nth(1));
        Vec::from_iter(lines.collect::<std::collections::BTreeSet<_>>())
    };
    assert_eq!(lines_in("f"), ["2", "3", "6"]);
    assert_eq!(lines_in("f_omp_parallel"), ["3", "4", "5"]);
}
