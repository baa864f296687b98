//! Compares the preprocessor with the compilers that are installed.

use std::cell::RefCell;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use omp_cpp::{Config, FEATURE_TESTS, Files, Folder, MemoryFiles, Source, preprocess_traditional, tokenize};
use omp_ir::{Token, TokenFlags};

use crate::run;

const HEADERS: &str = "assert.h complex.h ctype.h errno.h fenv.h float.h inttypes.h limits.h locale.h math.h setjmp.h \
    signal.h stdalign.h stdarg.h stdatomic.h stdbool.h stddef.h stdint.h stdio.h stdlib.h string.h tgmath.h threads.h \
    time.h uchar.h wchar.h wctype.h aio.h arpa/inet.h dirent.h dlfcn.h fcntl.h glob.h netdb.h poll.h pthread.h regex.h \
    sched.h semaphore.h sys/mman.h sys/socket.h sys/stat.h sys/time.h sys/wait.h termios.h unistd.h immintrin.h";

#[derive(Default)]
struct Disk(RefCell<MemoryFiles>);

impl Files for Disk {
    fn open(&self, path: &Path) -> Option<Source> {
        let known = self.0.borrow().open(path);
        known.or_else(|| Some(self.0.borrow_mut().add(path, std::fs::read(path).ok()?)))
    }
}

/// What `command` prints on its two streams.
fn ask(command: &str, input: &str) -> (String, String) {
    let words: Vec<_> = command.split(' ').collect();
    let mut command = Command::new(words[0]);
    command.args(&words[1..]).arg("-").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap_or_else(|error| panic!("{}: {error}; run scripts/test", words[0]));
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    (String::from_utf8_lossy(&output.stdout).into(), String::from_utf8_lossy(&output.stderr).into())
}

fn compare_headers(compiler: &str) {
    let command = format!("{compiler} -E -P -x c");
    let (macros, log) = ask(&format!("{command} -dM -v"), "");
    let folders = log.lines().skip_while(|line| !line.starts_with("#include <")).skip(1);
    let folders =
        folders.map_while(|line| line.strip_prefix(' ')).map(|path| Folder { path: PathBuf::from(path), system: true });
    let tests: String = FEATURE_TESTS.iter().map(|test| format!("#ifdef {test}\n\"{test}\"\n#endif\n")).collect();
    let feature_tests = ask(&command, &tests).0.split_whitespace().map(|test| test.trim_matches('"').into()).collect();
    let mut config =
        Config { definitions: macros.into(), folders: folders.collect(), feature_tests, ..Config::default() };

    let include = |name| format!("#if __has_include(<{name}>)\n#include <{name}>\n#endif\n");
    let text = HEADERS.split(' ').map(include).collect::<String>() + "sqrt(pow(a, 2)) isnan(b) FD_SET(1, c) INT64_MAX";
    let disk = Disk::default();
    let main = disk.0.borrow_mut().add("main.c", &text);
    let ours = loop {
        let (tokens, output) = run(&config, &main, &disk);
        if output.record.guesses.is_empty() {
            assert_eq!(output.diagnostics, []);
            break tokens;
        }
        let questions: Vec<_> = output.record.guesses.into_iter().map(|guess| guess.0).collect();
        let answers = ask(&command, &questions.join("\n")).0;
        let answers = answers.split_whitespace().map(|answer| answer.trim_end_matches('L').parse().unwrap());
        config.answers.extend(questions.into_iter().zip(answers));
    };
    let theirs = ask(&command, &text).0;
    let theirs: Vec<_> = theirs.lines().filter(|line| !line.trim_start().starts_with("#pragma")).collect();
    let theirs = tokenize(theirs.join("\n").as_bytes());
    let same = |(a, b): &(&Token, &Token)| a.text == b.text || a.flags.contains(TokenFlags::POSITIONAL);
    let agreed = ours.iter().zip(&theirs).take_while(same).count();
    let near = |tokens: &[Token]| crate::words(&tokens[agreed.saturating_sub(12)..tokens.len().min(agreed + 12)]);
    assert!(
        agreed > 10_000 && agreed == ours.len().max(theirs.len()),
        "ours:   {}\ntheirs: {}",
        near(&ours),
        near(&theirs)
    );
}

#[test]
fn system_headers_match_gcc() {
    compare_headers("gcc -std=c11");
    compare_headers("gcc -O2 -D_GNU_SOURCE -D_FORTIFY_SOURCE=2");
}

#[test]
fn system_headers_match_clang() {
    let clang = ["clang-19", "clang"].into_iter().find(|name| Command::new(name).arg("--version").output().is_ok());
    compare_headers(&format!("{} -O2 -D_GNU_SOURCE", clang.unwrap_or("clang")));
}

#[test]
fn traditional_mode_matches_gfortran() {
    let mut files = MemoryFiles::default();
    let main = files.add_traditional("main.F90", crate::traditional::SAMPLE);
    let ours = String::from_utf8(preprocess_traditional(&Config::default(), &main, &files).text).unwrap();
    let theirs = ask("gfortran -cpp -E -P -ffree-form -x f95-cpp-input", crate::traditional::SAMPLE).0;
    let lines = |text: &str| text.lines().filter(|line| !line.trim().is_empty()).map(String::from).collect::<Vec<_>>();
    assert_eq!(lines(&ours), lines(&theirs));
}
