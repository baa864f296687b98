//! Asks, edits, asks again, and stops a question that is running on another thread.
//!
//! ```sh
//! cargo run -p ompkit --example edit_and_cancel
//! ```

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use ompkit::{Error, Memory, Project, Style};

fn main() -> Result<(), Error> {
    let function =
        |n| format!("void f{n}(int *a) {{\n#pragma omp parallel for\n  for (int i = 0; i < 9; i++) a[i] = {n};\n}}\n");
    let text: String = (0..1000).map(function).collect();

    let queries = Arc::new(AtomicUsize::new(0));
    let counter = queries.clone();
    let mut project = Project::observed(Memory::default(), move |_| _ = counter.fetch_add(1, Ordering::Relaxed));
    let unit = project.add_text("many.c", &text)?;
    let ask = |project: &Project, when: &str| {
        let diagnostics = project.check(unit);
        println!("{when}: {} queries ran", queries.swap(0, Ordering::Relaxed));
        print!("{}", project.render(&diagnostics, Style::Short));
    };
    ask(&project, "at first");

    project.set_text("many.c", text.replace("a[i] = 500;", "a[i] = oops;").into_bytes());
    ask(&project, "after an edit in one function");

    // A clone asks from another thread. An edit stops it, and waits until the clone is dropped.
    let clone = project.clone();
    let asking =
        thread::spawn(move || clone.cancellable(|project| (0..).map(|_| project.check(unit)).find(Vec::is_empty)));
    project.set_text("many.c", text.as_bytes());
    println!("an edit stopped the question: {}", matches!(asking.join(), Ok(None)));

    // An interrupter stops a question and changes nothing.
    let interrupter = project.interrupter();
    let answer = project.interruptible(|project| {
        thread::spawn(move || interrupter.interrupt());
        (0..).map(|_| project.check(unit)).find(|diagnostics| !diagnostics.is_empty())
    });
    println!("an interrupter stopped the question: {}", answer.is_none());
    Ok(())
}
