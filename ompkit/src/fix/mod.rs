//! Repairs a whole project.

mod diff;
mod sharing;
mod variants;

use std::fs;
use std::path::PathBuf;

pub use diff::unified_diff;
use omp_ast::edit::Splicer;
use rustc_hash::{FxHashMap, FxHashSet};
pub(crate) use sharing::SHARING_LEFT_IMPLICIT;
pub use sharing::SharingOutcome;

use crate::report::counted;
use crate::{CheckOptions, Diagnostic, Error, FileId, Fix, Project, Safety, Span, Unit, Workspace, write_atomically};

/// One repair can uncover another, and only one is made at a place in each pass.
const MAX_PASSES: usize = 100;

/// Which repairs to make.
#[derive(Clone, Default)]
pub struct FixOptions {
    /// What is checked. A fault that is allowed is not repaired.
    pub check: CheckOptions,
    /// Whether to make the repairs that change what a program does, too.
    pub change_meaning: bool,
    /// Whether to write out data sharing under `default(none)`.
    pub default_none: bool,
}

/// What [`Workspace::fix`] did.
#[derive(Debug, Default)]
pub struct Repairs {
    /// The files that changed, by path.
    pub changes: Vec<Change>,
    /// How many repairs were made.
    pub count: usize,
    /// The findings in the changed text, with the directives whose sharing could not be written out.
    pub remaining: Vec<Diagnostic>,
}

/// A file before and after.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// The file.
    pub path: PathBuf,
    /// The bytes that were read.
    pub old: Vec<u8>,
    /// The bytes to write.
    pub new: Vec<u8>,
}

impl Change {
    /// Replaces the file, unless it is read-only or has changed since it was read.
    pub fn write(&self) -> Result<(), Error> {
        let refuse = |reason: &str| Err(Error::writing(&self.path)(std::io::Error::other(reason)));
        if fs::read(&self.path).map_err(Error::reading(&self.path))? != self.old {
            return refuse("it has changed since it was read");
        }
        if fs::metadata(&self.path).is_ok_and(|metadata| metadata.permissions().readonly()) {
            return refuse("it is read-only");
        }
        write_atomically(&self.path, &self.new)
    }
}

impl Repairs {
    /// Such as `3 repairs in 1 file`.
    pub fn summary(&self) -> String {
        format!("{} in {}", counted(self.count, "repair"), counted(self.changes.len(), "file"))
    }
}

impl Workspace {
    /// Repairs the files that were asked for, as buffers of `project`. It writes nothing.
    ///
    /// ```no_run
    /// use ompkit::{FixOptions, Workspace};
    ///
    /// let (mut project, mut workspace) = Workspace::open("solver")?;
    /// let options = FixOptions { default_none: true, ..FixOptions::default() };
    /// for change in workspace.fix(&mut project, &options).changes {
    ///     change.write()?;
    /// }
    /// # Ok::<(), ompkit::Error>(())
    /// ```
    pub fn fix(&mut self, project: &mut Project, options: &FixOptions) -> Repairs {
        let (mut originals, mut repairs) = (FxHashMap::default(), Repairs::default());
        for pass in 0..=MAX_PASSES {
            repairs.remaining = self.check(project, &options.check).diagnostics;
            let wanted = |fix: &&Fix<Span>| fix.safety == Safety::Safe || options.change_meaning;
            let mut fixes: Vec<_> = repairs.remaining.iter().flat_map(|it| &it.fix).filter(wanted).cloned().collect();
            fixes.retain(|fix| fix.edits.iter().all(|edit| self.covers(project, edit.location.file)));
            // Sharing is written out last, since a mended clause changes it.
            if fixes.is_empty() && options.default_none {
                let left;
                (fixes, left) = self.explicit_sharing(project, &options.check);
                repairs.remaining.extend(left);
            }
            let count = if pass < MAX_PASSES { apply(project, &fixes, &mut originals) } else { 0 };
            if count == 0 {
                break;
            }
            repairs.count += count;
        }
        let change = |(file, old)| Change { path: project.path(file).into(), old, new: text(project, file) };
        repairs.changes = originals.into_iter().map(change).filter(|change| change.old != change.new).collect();
        repairs.changes.sort_by(|a, b| a.path.cmp(&b.path));
        project.sort(&mut repairs.remaining);
        repairs
    }

    /// The edits on which all units that read a directive agree, and why the other directives are left.
    fn explicit_sharing(&mut self, project: &Project, options: &CheckOptions) -> (Vec<Fix<Span>>, Vec<Diagnostic>) {
        let units: Vec<Unit> = self.units().to_vec();
        let configs: FxHashMap<_, _> = units.iter().map(|&unit| (unit, self.configs(project, unit))).collect();
        let results = project.each(&units, |project, unit| project.explicit_sharing(unit, &configs[&unit], options));
        let mut outcomes = FxHashMap::default();
        for (directive, outcome) in results.into_iter().flatten().filter(|it| self.covers(project, it.0.file)) {
            let known = outcomes.entry(directive).or_insert_with(|| outcome.clone());
            if known.is_ok() && *known != outcome {
                let reason = "the files that include it need different clauses";
                *known = outcome.and_then(|_| Err(sharing::left(directive, reason)));
            }
        }
        let (mut fixes, mut left) = (Vec::new(), Vec::new());
        for outcome in outcomes.into_values() {
            match outcome {
                Ok(fix) => fixes.extend(fix),
                Err(diagnostic) => left.push(*diagnostic),
            }
        }
        project.apply_levels(None, &mut left, options);
        (fixes, left)
    }
}

fn text(project: &Project, file: FileId) -> Vec<u8> {
    project.text(file).unwrap_or_default().to_vec()
}

/// Makes those of `fixes` that touch no line of an earlier one, whose wrapping they would upset. Returns how many.
fn apply(project: &mut Project, fixes: &[Fix<Span>], originals: &mut FxHashMap<FileId, Vec<u8>>) -> usize {
    let (mut splicers, mut taken, mut count) = (FxHashMap::<_, Splicer>::default(), FxHashSet::default(), 0);
    for fix in fixes {
        let lines = fix.edits.iter().flat_map(|edit| {
            let Span { file, range } = edit.location;
            let [first, last] = [range.start(), range.end()].map(|at| project.position(file, at.into()).line);
            (first..=last).map(move |line| (file, line))
        });
        let lines: Vec<_> = lines.collect();
        if lines.iter().all(|line| !taken.contains(line)) {
            taken.extend(lines);
            count += 1;
            for edit in &fix.edits {
                splicers.entry(edit.location.file).or_default().replace(edit.location.range, edit.text.as_str());
            }
        }
    }
    let mut is_changed = false;
    for (file, splicer) in splicers {
        let old = text(project, file);
        if let Some(new) = splicer.apply(&old).ok().filter(|new| *new != old) {
            originals.entry(file).or_insert(old);
            project.set_text(project.path(file).to_owned(), new);
            is_changed = true;
        }
    }
    if is_changed { count } else { 0 }
}
