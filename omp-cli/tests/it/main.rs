//! Tests of the `ompkit` binary: one for each program under `tests/cases`, and those that the modules list.

/// The tests that the given functions make, named after their module.
macro_rules! trials {
    ($($test:ident),* $(,)?) => {
        pub fn trials() -> Vec<libtest_mimic::Trial> {
            let module = module_path!().trim_start_matches("it::");
            let trial = |name: &str, test: fn()| libtest_mimic::Trial::test(format!("{module}::{name}"), move || {
                test();
                Ok(())
            });
            vec![$(trial(stringify!($test), $test)),*]
        }
    };
}

mod build_tools;
mod cases;
mod checking;
mod commands;
mod differential;
mod driver;
mod emit_c;
mod emit_fortran;
mod extension;
mod fixing;
mod lsp;
mod offload;
mod parse;
mod sandbox;
mod support_matrix;
mod transform;
mod vectorizer;

fn main() -> std::process::ExitCode {
    if std::env::var_os(extension::VARIABLE).is_some() {
        return extension::extended::main();
    }
    let trials = [
        checking::trials(),
        commands::trials(),
        fixing::trials(),
        parse::trials(),
        lsp::trials(),
        driver::trials(),
        emit_c::trials(),
        emit_fortran::trials(),
        build_tools::trials(),
        differential::trials(),
        offload::trials(),
        support_matrix::trials(),
        transform::trials(),
        vectorizer::trials(),
        extension::trials(),
        cases::trials(),
    ];
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials.into_iter().flatten().collect()).exit_code()
}
