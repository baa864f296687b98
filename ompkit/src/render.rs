//! Diagnostics as text.

use std::fmt::{self, Write};
use std::ops::Range;

use ariadne::{Color, IndexType, Label, Report, ReportKind};
use rustc_hash::FxHashMap;

use crate::position::BYTE_ORDER_MARK;
use crate::{Diagnostic, FileId, Project, Severity, Span};

/// How diagnostics are printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// With the source lines and labels.
    Human {
        /// Whether to use terminal colours.
        color: bool,
    },
    /// One line each: `file:line:column: severity[code]: message`.
    Short,
}

impl Project {
    /// The text that reports `diagnostics`.
    pub fn render(&self, diagnostics: &[Diagnostic], style: Style) -> String {
        let (mut text, mut sources) = (String::new(), Sources { project: self, loaded: FxHashMap::default() });
        for diagnostic in diagnostics {
            let Diagnostic { code, severity, message, location, .. } = diagnostic;
            match style {
                Style::Human { color } => text += &sources.report(diagnostic, color),
                Style::Short => _ = writeln!(text, "{}: {severity}[{}]: {message}", self.place(*location), code.name),
            }
        }
        text
    }
}

struct Sources<'a> {
    project: &'a Project,
    /// Each file's text for display, and how many bytes that lacks at its start.
    loaded: FxHashMap<FileId, (ariadne::Source, usize)>,
}

impl Sources<'_> {
    fn report(&mut self, diagnostic: &Diagnostic, color: bool) -> String {
        let tint = match diagnostic.severity {
            Severity::Error => Color::Red,
            Severity::Warning => Color::Yellow,
            Severity::Note => Color::Cyan,
        };
        // One line in the form that build tools and editors know; ariadne draws what follows it.
        let heading = format!("{}[{}]", diagnostic.severity, diagnostic.code.name);
        let heading = ariadne::Fmt::fg(heading, color.then_some(tint));
        let mut text = format!("{}: {heading}: {}\n", self.project.place(diagnostic.location), diagnostic.message);
        let config = ariadne::Config::new().with_index_type(IndexType::Byte).with_color(color);
        let mut report = Report::build(ReportKind::Advice, self.range(diagnostic.location)).with_config(config);
        let related = diagnostic.labels.iter().map(|label| (label.location, Color::Blue, label.message.as_str()));
        let mut labels: Vec<_> = [(diagnostic.location, tint, "here")].into_iter().chain(related).collect();
        // Ariadne opens a new box whenever a label lies before the one that it follows.
        labels.sort_by_key(|(span, ..)| (span.file != diagnostic.location.file, span.file, span.range.start()));
        for (span, tint, message) in labels {
            report.add_label(Label::new(self.range(span)).with_color(tint).with_message(message));
        }
        report.with_helps(diagnostic.help.iter().chain(diagnostic.fix.iter().map(|fix| &fix.title)));
        let mut drawing = Vec::new();
        if report.finish().write(&mut *self, &mut drawing).is_ok() {
            text += String::from_utf8_lossy(&drawing).split_once('\n').map_or("", |(_, body)| body);
        }
        // Editors that read a build's log can jump only to places in this form.
        for label in diagnostic.labels.iter().filter(|_| !color) {
            _ = writeln!(text, "{}: note: {}", self.project.place(label.location), label.message);
        }
        text
    }

    /// The span within the text for display, on character boundaries.
    fn range(&mut self, span: Span) -> (FileId, Range<usize>) {
        let (source, skipped) = self.load(span.file);
        let clamp = |offset| source.text().floor_char_boundary(usize::from(offset).saturating_sub(*skipped));
        (span.file, clamp(span.range.start())..clamp(span.range.end()))
    }

    fn load(&mut self, file: FileId) -> &(ariadne::Source, usize) {
        self.loaded.entry(file).or_insert_with(|| {
            let whole = self.project.text(file).unwrap_or_default();
            let bytes = whole.strip_prefix(BYTE_ORDER_MARK).unwrap_or(whole);
            // Each replacement keeps the offsets. Ariadne would start a line at a form feed, as no compiler does.
            let shown = |it: char| if it.is_ascii_control() && !matches!(it, '\t' | '\r' | '\n') { ' ' } else { it };
            let chunks = bytes.utf8_chunks();
            let text = chunks.flat_map(|it| it.valid().chars().map(shown).chain(it.invalid().iter().map(|_| '?')));
            (ariadne::Source::from(text.collect::<String>()), whole.len() - bytes.len())
        })
    }
}

impl ariadne::Cache<FileId> for Sources<'_> {
    type Storage = String;

    fn fetch(&mut self, file: &FileId) -> Result<&ariadne::Source, impl fmt::Debug> {
        Ok::<_, ()>(&self.load(*file).0)
    }

    fn display<'a>(&self, file: &'a FileId) -> Option<impl fmt::Display + 'a> {
        Some(self.project.path(*file).display().to_string())
    }
}
