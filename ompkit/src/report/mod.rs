//! Checks a whole project, and says what it found in the forms that people and tools read.

mod baseline;
mod comments;
mod inactive;
mod json;
mod levels;
mod line_ends;
mod sarif;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

pub use baseline::Baseline;
use inactive::Activity;
pub(crate) use inactive::INACTIVE_DIRECTIVE;
pub(crate) use json::{Location, to_text};
pub use levels::Level;
use levels::Levels;
pub(crate) use line_ends::CARRIAGE_RETURNS;
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::{Check, Code, Coverage, Diagnostic, Error, Manifest, Project, Severity, Span, Unit, Workspace, codes};

/// Which checks run, and how much each kind of fault matters.
///
/// ```
/// use ompkit::{CheckOptions, Level, Project};
///
/// let mut project = Project::in_memory();
/// let unit = project.add_text("count.c", "int n;\nvoid count(void) {\n#pragma omp parallel\n  n++;\n}\n")?;
/// let mut options = CheckOptions::default();
/// options.set("missing-reduction", Level::Deny)?;
/// assert!(project.findings(unit, &options)[0].is_error());
/// # Ok::<(), ompkit::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct CheckOptions {
    /// Checks to run after the built-in ones.
    pub checks: Vec<Arc<dyn Check>>,
    /// Told, from any thread, how many units are done and how many there are.
    pub progress: Option<Arc<dyn Fn(usize, usize) + Send + Sync>>,
    levels: Levels,
}

impl CheckOptions {
    /// Sets the level of the code `name`, or with `warnings` of every warning that has none of its own.
    pub fn set(&mut self, name: &str, level: Level) -> Result<(), Error> {
        let code = (name != levels::WARNINGS).then(|| self.code(name)).transpose()?;
        self.levels.set(code, level);
        Ok(())
    }

    /// Takes the levels that `manifest` sets.
    pub fn configure(&mut self, manifest: &Manifest) -> Result<(), Error> {
        let mut lists = [(&manifest.allow, Level::Allow), (&manifest.deny, Level::Deny)].into_iter();
        let set = |(names, level): (&Vec<String>, _)| names.iter().try_for_each(|name| self.set(name, level));
        lists.try_for_each(set).map_err(Error::malformed(Manifest::NAME))
    }

    /// Every code that can be reported, those of [`Self::checks`] included.
    pub fn codes(&self) -> Vec<&'static Code> {
        codes().into_iter().chain(self.checks.iter().flat_map(|check| check.codes()).copied()).collect()
    }

    /// The code called `name`.
    pub fn code(&self, name: &str) -> Result<&'static Code, Error> {
        let codes = self.codes();
        codes.iter().copied().find(|code| code.name == name).ok_or_else(|| {
            let closest = codes.iter().map(|code| code.name).min_by_key(|&other| strsim::osa_distance(name, other));
            Error::Usage(format!("there is no code `{name}`; the closest is `{}`", closest.unwrap_or_default()))
        })
    }
}

/// What a check of a project found.
#[derive(Debug, Default)]
pub struct Report {
    /// Each finding once, by file and place.
    pub diagnostics: Vec<Diagnostic>,
    /// How much was checked.
    pub summary: Summary,
    /// Why some files could not be checked, as [`Workspace::load`] returned it.
    pub failures: Vec<Error>,
}

/// The figures of a [`Report`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Summary {
    /// Source files.
    pub files: usize,
    /// Outermost constructs with code.
    pub regions: usize,
    /// Those with no error, and no name from a missing header or module.
    pub analysed_regions: usize,
    /// Directives that conditionals leave out of every configuration.
    pub inactive_directives: usize,
    /// Findings that a baseline holds, and that were taken out.
    pub known_findings: usize,
}

impl Report {
    /// How many findings have `severity`.
    pub fn count(&self, severity: Severity) -> usize {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.severity == severity).count()
    }
}

/// The summary, on one line.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Summary { files, regions, analysed_regions, inactive_directives, known_findings } = self.summary;
        let counts = [Severity::Error, Severity::Warning, Severity::Note].map(|it| (self.count(it), it.to_string()));
        let found: Vec<_> = counts.iter().filter(|it| it.0 > 0).map(|(count, noun)| counted(*count, noun)).collect();
        let found = if found.is_empty() { "no findings".into() } else { found.join(", ") };
        write!(f, "Checked {}: {found}", counted(files, "file"))?;
        if known_findings > 0 {
            write!(f, " beyond the {known_findings} in the baseline")?;
        }
        write!(f, "; {analysed_regions} of {} fully analysed", counted(regions, "region"))?;
        if inactive_directives > 0 {
            write!(f, "; {} never active", counted(inactive_directives, "directive"))?;
        }
        Ok(())
    }
}

pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Makes each missing header of a unit a warning, for work that can go on without it.
///
/// The unit's syntax errors go too, since any of them may be a macro that the header defines.
pub fn excuse_missing_headers(diagnostics: &mut Vec<Diagnostic>) {
    if diagnostics.iter().any(|it| *it.code == omp_cpp::MISSING_INCLUDE) {
        diagnostics.retain(|it| !matches!(it.code.name, "c-syntax" | "fortran-syntax"));
    }
    for missing in diagnostics.iter_mut().filter(|it| *it.code == omp_cpp::MISSING_INCLUDE) {
        missing.severity = Severity::Warning;
        missing.help.get_or_insert("names that it may declare are unknown; give its folder with `-I`".into());
    }
}

impl Project {
    /// What [`Self::check`] finds in a unit, at the levels that `options` and the comments in its source set.
    pub fn findings(&self, unit: Unit, options: &CheckOptions) -> Vec<Diagnostic> {
        let checks: Vec<_> = options.checks.iter().map(|check| &**check).collect();
        let mut diagnostics = self.check_with(unit, &checks);
        diagnostics.extend(line_ends::check(self, self.file(unit)));
        excuse_missing_headers(&mut diagnostics);
        self.apply_levels(Some(unit), &mut diagnostics, options);
        diagnostics
    }

    pub(crate) fn apply_levels(&self, unit: Option<Unit>, diagnostics: &mut Vec<Diagnostic>, options: &CheckOptions) {
        let mut comments = comments::Comments::new(self, unit);
        diagnostics.retain_mut(|diagnostic| {
            let level = comments.level(diagnostic).or_else(|| options.levels.of(diagnostic));
            if level == Some(Level::Deny) {
                diagnostic.severity = Severity::Error;
            }
            level != Some(Level::Allow)
        });
    }

    /// Orders diagnostics by file and place.
    pub(crate) fn sort(&self, diagnostics: &mut [Diagnostic]) {
        diagnostics.sort_by_cached_key(|it| (self.path(it.location.file), it.location.range.start()));
    }
}

impl Workspace {
    /// Checks every unit under every set of defines, and merges the findings.
    ///
    /// ```no_run
    /// use ompkit::{CheckOptions, Style, Workspace};
    ///
    /// let (mut project, mut workspace) = Workspace::open("solver")?;
    /// let mut options = CheckOptions::default();
    /// options.configure(workspace.manifest())?;
    /// let report = workspace.check(&mut project, &options);
    /// println!("{}{report}", project.render(&report.diagnostics, Style::Short));
    /// # Ok::<(), ompkit::Error>(())
    /// ```
    pub fn check(&mut self, project: &mut Project, options: &CheckOptions) -> Report {
        let sets: Vec<_> = self.sets().map(str::to_owned).collect();
        let (mut merged, mut activity) = (Merged::default(), Activity::default());
        let mut coverages = FxHashMap::<_, Coverage>::default();
        let (done, total) = (AtomicUsize::new(0), sets.len() * self.units().len());
        // Backwards, so that the first set is left selected.
        for set in (0..sets.len()).rev() {
            self.select(project, set);
            let results = project.each(self.units(), |project, unit| {
                let result = (project.findings(unit, options), project.coverage(unit), Activity::of(project, unit));
                options.progress.iter().for_each(|tell| tell(done.fetch_add(1, Ordering::Relaxed) + 1, total));
                result
            });
            for (&unit, (findings, coverage, seen)) in self.units().iter().zip(results) {
                findings.into_iter().for_each(|finding| merged.add(finding, set));
                activity.extend(seen);
                let best = coverages.entry(project.file(unit)).or_default();
                if (coverage.regions, coverage.analysed) > (best.regions, best.analysed) {
                    *best = coverage;
                }
            }
        }
        let mut inactive = activity.never_active(project);
        let summary = Summary {
            files: coverages.len(),
            regions: coverages.values().map(|coverage| coverage.regions).sum(),
            analysed_regions: coverages.values().map(|coverage| coverage.analysed).sum(),
            inactive_directives: inactive.len(),
            known_findings: 0,
        };
        project.apply_levels(None, &mut inactive, options);
        // Only a project that names its sets has said which configurations exist.
        inactive.retain(|note| note.is_error() || !self.manifest().sets.is_empty());
        let mut diagnostics: Vec<_> = merged.finish(&sets).chain(inactive).collect();
        diagnostics.iter_mut().for_each(|diagnostic| self.suggest_folders(diagnostic));
        project.sort(&mut diagnostics);
        Report { diagnostics, summary, failures: Vec::new() }
    }
}

/// Findings with the sets that have them. Each unit that includes a header finds its faults again.
#[derive(Default)]
struct Merged {
    findings: Vec<(Diagnostic, Vec<usize>)>,
    positions: FxHashMap<(&'static str, Option<Span>, String), usize>,
}

impl Merged {
    fn add(&mut self, finding: Diagnostic, set: usize) {
        let key = (finding.code.name, (!is_absence(&finding)).then_some(finding.location), finding.message.clone());
        let position = *self.positions.entry(key).or_insert(self.findings.len());
        match self.findings.get_mut(position) {
            Some((_, sets)) => sets.extend((!sets.contains(&set)).then_some(set)),
            None => self.findings.push((finding, vec![set])),
        }
    }

    fn finish(self, names: &[String]) -> impl Iterator<Item = Diagnostic> {
        self.findings.into_iter().map(move |(mut finding, sets)| {
            if sets.len() < names.len() {
                let sets: Vec<_> = sets.iter().rev().map(|&set| format!("`{}`", names[set])).collect();
                finding.message += &format!(" (under {})", sets.join(", "));
            }
            finding
        })
    }
}

/// Whether it tells of a missing header or module, which is one fault however many files ask for it.
fn is_absence(diagnostic: &Diagnostic) -> bool {
    matches!(diagnostic.code.name, "missing-include" | "missing-module")
}
