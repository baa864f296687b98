//! Tests of the preprocessor.

mod expansion;
mod host;
mod properties;
mod record;
mod traditional;

use omp_cpp::{Config, Leading, MemoryFiles, Output, Source, prelude, preprocess};
use omp_ir::{Span, Token};

/// Preprocesses `main` in both steps, and joins their tokens.
fn run(config: &Config, main: &Source, files: &dyn omp_cpp::Files) -> (Vec<Token>, Output) {
    let prelude = prelude(config, &Leading::of(main), files);
    let output = preprocess(config, &prelude, main, files);
    ([&prelude.output.tokens[..], &output.tokens].concat(), output)
}

fn run_text(text: impl AsRef<[u8]>) -> (Vec<Token>, Output) {
    let mut files = MemoryFiles::default();
    let main = files.add("main.c", text);
    run(&Config::default(), &main, &files)
}

/// The tokens with one blank between each two.
fn words(tokens: &[Token]) -> String {
    let word = |token: &Token| String::from_utf8_lossy(&omp_cpp::spell(&[*token])).trim().to_owned();
    tokens.iter().map(word).map(|word| if word.is_empty() { "⏎".into() } else { word }).collect::<Vec<_>>().join(" ")
}

fn text_at(text: &str, span: Span) -> &str {
    &text[span.range]
}
