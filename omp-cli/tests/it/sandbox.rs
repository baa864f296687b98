//! Runs commands in a temporary folder, with `ompkit` on the path.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use tempfile::TempDir;

const SECONDS: &str = "120";

pub struct Sandbox {
    root: TempDir,
}

/// How a script ended.
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let sandbox = Self { root: tempfile::tempdir().unwrap() };
        for folder in ["work", "tmp"] {
            fs::create_dir(sandbox.root.path().join(folder)).unwrap();
        }
        files.iter().for_each(|(name, text)| sandbox.write(name, text));
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join("work").join(name)
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap()).into()
    }

    /// Runs a shell script, and checks that it leaves no temporary file.
    #[track_caller]
    pub fn try_run(&self, script: &str) -> Outcome {
        let binaries = Path::new(env!("CARGO_BIN_EXE_ompkit")).parent().unwrap().to_owned();
        let path = env::join_paths([binaries].into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap())));
        let output = Command::new("timeout")
            .args([SECONDS, "sh", "-ec", script])
            .current_dir(self.path(""))
            .env("PATH", path.unwrap())
            .env("TMPDIR", self.root.path().join("tmp"))
            .env("OMPKIT_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"))
            .envs([("OMP_NUM_THREADS", "4"), ("OMP_WAIT_POLICY", "passive"), ("KMP_BLOCKTIME", "0")])
            .stdin(Stdio::null())
            .output()
            .unwrap();
        let left: Vec<_> =
            fs::read_dir(self.root.path().join("tmp")).unwrap().flatten().map(|it| it.file_name()).collect();
        assert!(left.iter().all(|name| !name.to_string_lossy().starts_with("ompkit")), "`{script}` left {left:?}");
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Outcome { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    /// Runs a script that must succeed, and returns its standard output.
    #[track_caller]
    pub fn run(&self, script: &str) -> String {
        let Outcome { code, stdout, stderr } = self.try_run(script);
        assert_eq!(code, Some(0), "`{script}` failed:\n{stdout}{stderr}");
        stdout
    }

    /// Runs a script that must end with `code` and print `message`.
    #[track_caller]
    pub fn refuse(&self, script: &str, code: i32, message: &str) {
        let outcome = self.try_run(script);
        let output = outcome.stdout + &outcome.stderr;
        assert!(
            outcome.code == Some(code) && output.contains(message),
            "`{script}` gave {:?}:\n{output}",
            outcome.code
        );
    }
}

/// Prints the size of a team of three.
pub const TEAM_C: &str = r#"#include <omp.h>
#include <stdio.h>
int main(void) {
  int count = 0;
#pragma omp parallel num_threads(3) reduction(+ : count)
  count += omp_in_parallel();
  printf("%d\n", count);
  return 0;
}
"#;

/// The same in Fortran.
pub const TEAM_FORTRAN: &str = "program team
  use omp_lib
  integer :: count
  count = 0
  !$omp parallel num_threads(3) reduction(+:count)
  if (omp_in_parallel()) count = count + 1
  !$omp end parallel
  print '(i0)', count
end program
";

/// A module whose function returns the size of a team of three, and a program that prints it.
pub const MODULE: [(&str, &str); 2] = [
    (
        "teams.F90",
        "#define SIZE 3
module teams
  integer :: tally = 0
contains
  integer function team_size()
    !$omp parallel num_threads(SIZE) reduction(+:tally)
    tally = tally + 1
    !$omp end parallel
    team_size = tally
  end function
end module
",
    ),
    (
        "user.f90",
        "program user
  use teams
  tally = team_size() - 3
  !$omp parallel num_threads(3) reduction(+:tally)
  tally = tally + 1
  !$omp end parallel
  print '(i0)', tally
end program
",
    ),
];
