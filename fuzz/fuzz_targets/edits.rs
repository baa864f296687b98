//! After each of a sequence of edits, a project says what a fresh one does.

#![no_main]

use std::hash::{DefaultHasher, Hash, Hasher};

use ompkit::{DumpFormat, Project, Stage, Unit};

const EDITS: usize = 4;

fn state(project: &Project, unit: Unit) -> (Vec<String>, String) {
    let reports = project.check(unit).into_iter().map(|it| format!("{:?} {}", it.location.range, it.message));
    (reports.collect(), project.dump(unit, Stage::Ast, DumpFormat::Text))
}

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let (name, mut text) = (ompkit_fuzz::name_for(text), text.to_vec());
    let (mut project, unit) = ompkit_fuzz::project(name, &text);
    state(&project, unit);
    for _ in 0..EDITS {
        // Each edit replaces a short piece with another piece of the text. Its hash chooses both.
        let mut hasher = DefaultHasher::new();
        text.hash(&mut hasher);
        let [removed, inserted] = [hasher.finish() as u32, (hasher.finish() >> 32) as u32].map(|bits| {
            let start = (bits >> 5) as usize % (text.len() + 1);
            start..text.len().min(start + (bits as usize & 31).saturating_sub(8))
        });
        let inserted = text[inserted].to_vec();
        text.splice(removed, inserted);
        project.set_text(name, &text[..]);
        let (fresh, fresh_unit) = ompkit_fuzz::project(name, &text);
        assert_eq!(state(&project, unit), state(&fresh, fresh_unit), "{}", String::from_utf8_lossy(&text));
    }
});
