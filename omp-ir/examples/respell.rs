//! Prints the directives given as arguments in both languages' spellings, or their faults.
//!
//! ```text
//! cargo run -p omp-ir --example respell -- '#pragma omp parallel for reduction(&&: ok)'
//! ```

use omp_ir::{Language, LineParser};

fn main() {
    let mut parser = LineParser::new();
    for text in std::env::args().skip(1) {
        let line = parser.parse(text);
        for fault in line.diagnostics {
            println!("{}[{}] at {:?}: {}", fault.severity, fault.code.name, fault.location, fault.message);
        }
        let Some(directive) = line.directive.filter(|_| line.is_valid()) else { continue };
        for language in [Language::C, Language::Fortran] {
            println!("{} {}", language.sentinel(), directive.display(language, |operand| line.text(*operand)));
        }
    }
}
