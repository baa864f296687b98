//! Comments that set a level: `ompkit: allow(code, …)`, `deny(…)`, `allow-file(…)` and `deny-file(…)`.

use std::cell::OnceCell;
use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use super::Level;
use super::levels::WARNINGS;
use crate::position::BYTE_ORDER_MARK;
use crate::{Diagnostic, FileId, Project, Severity, Span, Unit};

const MARK: &str = "ompkit:";

/// The settings of the files that have diagnostics, read on demand.
pub(super) struct Comments<'a> {
    project: &'a Project,
    unit: Option<Unit>,
    files: FxHashMap<FileId, Vec<Setting>>,
}

struct Setting {
    level: Level,
    names: Vec<String>,
    lines: RangeInclusive<u32>,
}

/// For each line of a directive, the lines of its construct.
type Constructs = FxHashMap<u32, RangeInclusive<u32>>;

impl<'a> Comments<'a> {
    pub fn new(project: &'a Project, unit: Option<Unit>) -> Self {
        Self { project, unit, files: FxHashMap::default() }
    }

    /// The level that the narrowest comment over `diagnostic` sets.
    pub fn level(&mut self, diagnostic: &Diagnostic) -> Option<Level> {
        let (project, Span { file, range }) = (self.project, diagnostic.location);
        let settings = self.files.entry(file).or_insert_with(|| settings(project, self.unit, file));
        let line = (!settings.is_empty()).then(|| project.position(file, range.start().into()).line)?;
        let names_it = |name: &String| {
            name == diagnostic.code.name || name == WARNINGS && diagnostic.severity == Severity::Warning
        };
        let over = settings.iter().filter(|it| it.lines.contains(&line) && it.names.iter().any(names_it));
        Some(over.min_by_key(|it| it.lines.end() - it.lines.start())?.level)
    }
}

fn settings(project: &Project, unit: Option<Unit>, file: FileId) -> Vec<Setting> {
    let text = project.text(file).unwrap_or_default();
    if memchr::memmem::find(text, MARK.as_bytes()).is_none() {
        return Vec::new();
    }
    let text = String::from_utf8_lossy(text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text));
    let (lines, constructs) = (text.split('\n').collect::<Vec<_>>(), OnceCell::new());
    let mut settings = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let Some((level, is_whole_file, names)) = parse(line) else { continue };
        // A comment that stands alone is about the next line of code.
        let code = lines[index..].iter().position(|line| !is_comment(line)).unwrap_or_default();
        let line = (index + code) as u32 + 1;
        let construct = || constructs.get_or_init(|| self::constructs(project, unit, file)).get(&line).cloned();
        let lines = if is_whole_file { 0..=u32::MAX } else { construct().unwrap_or(line..=line) };
        settings.push(Setting { level, names, lines });
    }
    settings
}

fn parse(line: &str) -> Option<(Level, bool, Vec<String>)> {
    let (before, rest) = line.split_once(MARK)?;
    let (verb, rest) = rest.split_once('(')?;
    let (verb, is_whole_file) = verb.trim().strip_suffix("-file").map_or((verb.trim(), false), |verb| (verb, true));
    let level = [("allow", Level::Allow), ("deny", Level::Deny)].into_iter().find(|it| it.0 == verb)?.1;
    let names = rest.split_once(')')?.0.split(',').map(|name| name.trim().to_owned()).collect();
    let opens_comment = before.trim_end().ends_with(['/', '*', '!']) || is_comment(line);
    opens_comment.then_some((level, is_whole_file, names))
}

/// Whether a line holds no code, as far as that line alone can tell.
fn is_comment(line: &str) -> bool {
    let text = line.trim();
    let is_fixed_form = line.starts_with(['c', 'C']) && line[1..].trim_start().starts_with(MARK);
    let is_block = text.starts_with("/*") && text.split_once("*/").is_none_or(|(_, after)| after.is_empty());
    let is_fortran = text.starts_with('!') && !text.starts_with("!$");
    let continues_block = ["* ", "*/"].iter().any(|start| text.starts_with(start)) || text == "*";
    text.is_empty() || text.starts_with("//") || is_fixed_form || is_block || is_fortran || continues_block
}

fn constructs(project: &Project, unit: Option<Unit>, file: FileId) -> Constructs {
    let mut constructs = Constructs::default();
    let lines = |span: Span| [span.range.start(), span.range.end()].map(|at| project.position(file, at.into()).line);
    for &item in unit.iter().flat_map(|&unit| &project.items(unit).items) {
        let origins = item.origins(&project.db);
        for construct in crate::retention::extents(&project.db, item) {
            let directive = origins.span(construct.directive);
            if directive.file == file {
                let ([first, last], [_, end]) = (lines(directive), lines(origins.span(construct.range)));
                constructs.extend((first..=last).map(|line| (line, first..=end.max(last))));
            }
        }
    }
    constructs
}
