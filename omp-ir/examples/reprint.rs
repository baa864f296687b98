//! Reads one directive a line from standard input and prints each back, or its first fault.

use std::io::{self, BufRead, Write};

use omp_ir::LineParser;

fn main() -> io::Result<()> {
    let mut parser = LineParser::new();
    let mut out = io::BufWriter::new(io::stdout().lock());
    for text in io::stdin().lock().split(b'\n') {
        let line = parser.parse(text?);
        match line.diagnostics.first() {
            Some(fault) => writeln!(out, "error: [{}] {}", fault.code.name, fault.message)?,
            None => writeln!(out, "{line}")?,
        }
    }
    out.flush()
}
