//! The diagnostics of one file while it is being typed.

use omp_cpp::LineKind;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{CheckOptions, Diagnostic, FileId, Label, Project, Span, Unit};

/// How many faults of one kind in the base language are shown, since the rest mostly follow from them.
const MAX_HOST_FAULTS: usize = 3;

impl Project {
    /// The [`findings`](Self::findings) to show in `file`, which is the unit's own or one that it includes.
    ///
    /// The main file shows the first error of each included file at the line that brings that in. Faults of the base
    /// language are cut to a few of each kind, and an undeclared name is reported once.
    pub fn findings_in(&self, unit: Unit, file: FileId, options: &CheckOptions) -> Vec<Diagnostic> {
        let (mut counts, mut undeclared, mut included) =
            (FxHashMap::default(), FxHashSet::default(), FxHashSet::default());
        let mut findings = self.findings(unit, options);
        findings.retain_mut(|finding| {
            let place = finding.location;
            if place.file != file {
                let is_shown = file == self.file(unit) && finding.is_error() && included.insert(place.file);
                if is_shown {
                    finding.labels.insert(0, Label { location: place, message: finding.message.clone() });
                    finding.message = format!("in an included file: {}", finding.message);
                    (finding.location, finding.fix) = (self.inclusion(unit, place.file), None);
                }
                return is_shown;
            }
            match finding.code.name {
                "undeclared-identifier" | "fortran-undeclared" if !undeclared.insert(finding.message.clone()) => false,
                "undeclared-identifier" | "fortran-undeclared" | "c-syntax" | "fortran-syntax" => {
                    let count = counts.entry(finding.code.name).or_insert(0);
                    *count += 1;
                    *count <= MAX_HOST_FAULTS
                }
                _ => true,
            }
        });
        findings
    }

    /// Whether `file` is a unit's own, or one that it includes.
    pub fn reads(&self, unit: Unit, file: FileId) -> bool {
        let (host, is_it) = (self.front_end(unit), |path| self.file_at(path) == file);
        file == self.file(unit)
            || host.record(&self.db, unit.0).is_some_and(|record| record.files.iter().any(|it| it.id == file))
            || host.layout(&self.db, unit.0).is_some_and(|layout| layout.files.iter().any(is_it))
    }

    /// The line of a unit's main file that brings in `file`, directly or not; or else its start.
    fn inclusion(&self, unit: Unit, file: FileId) -> Span {
        let (host, main) = (self.front_end(unit), self.file(unit));
        let lines = host.record(&self.db, unit.0).into_iter().flat_map(|record| &record.lines);
        let directives = lines.filter_map(|line| match line.kind {
            LineKind::Include { file, .. } => Some((line.span, file)),
            _ => None,
        });
        let lines = host.layout(&self.db, unit.0).into_iter().flat_map(|layout| &layout.includes);
        let mut outermost = Span::new(main, 0, 0);
        for (span, reached) in directives.chain(lines.map(|line| (line.span, line.file))) {
            if span.file == main {
                outermost = span;
            }
            if reached == Some(file) {
                return outermost;
            }
        }
        Span::new(main, 0, 0)
    }
}
