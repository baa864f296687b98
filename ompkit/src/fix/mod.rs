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
        let (mut originals, mut repairs) = (Originals::default(), Repairs::default());
        for pass in 0..=MAX_PASSES {
            repairs.remaining = self.check(project, &options.check).diagnostics;
            let wanted = |fix: &&Fix<Span>| fix.safety == Safety::Safe || options.change_meaning;
            let mut fixes: Vec<_> = repairs.remaining.iter().flat_map(|it| &it.fix).filter(wanted).cloned().collect();
            fixes.retain(|fix| pass < MAX_PASSES && fix.edits.iter().all(|it| self.covers(project, it.location.file)));
            let (count, changed) = apply(project, &fixes, &mut originals);
            if changed.is_empty() {
                break;
            }
            repairs.count += count;
        }
        // Sharing is written out last, since a mended clause changes it.
        if options.default_none {
            let (count, left) = self.write_sharing(project, &options.check, &mut originals);
            if count > 0 {
                repairs.remaining = self.check(project, &options.check).diagnostics;
            }
            repairs.count += count;
            repairs.remaining.extend(left);
        }
        let change = |(file, old)| Change { path: project.path(file).into(), old, new: text(project, file) };
        repairs.changes = originals.into_iter().map(change).filter(|change| change.old != change.new).collect();
        repairs.changes.sort_by(|a, b| a.path.cmp(&b.path));
        project.sort(&mut repairs.remaining);
        repairs
    }

    /// Returns how many edits it made, and why the other directives are left.
    fn write_sharing(
        &mut self,
        project: &mut Project,
        options: &CheckOptions,
        originals: &mut Originals,
    ) -> (usize, Vec<Diagnostic>) {
        let mut pending = self.units().to_vec();
        let configs: FxHashMap<_, _> = pending.iter().map(|&unit| (unit, self.configs(project, unit))).collect();
        let (mut outcomes, mut total, mut left) = (FxHashMap::default(), 0, Vec::new());
        // Pruning an inner directive can leave a name unused on an outer one.
        for _ in 0..MAX_PASSES {
            let results =
                project.each(&pending, |project, unit| project.explicit_sharing(unit, &configs[&unit], options));
            outcomes.extend(pending.iter().copied().zip(results));
            let all = self.units().iter().flat_map(|unit| &outcomes[unit]);
            let fixes;
            (fixes, left) = agree(all.filter(|outcome| self.covers(project, outcome.0.file)));
            let (count, changed) = apply(project, &fixes, originals);
            if changed.is_empty() {
                break;
            }
            total += count;
            let is_stale = |unit: &Unit| outcomes[unit].iter().any(|outcome| changed.contains(&outcome.0.file));
            pending = self.units().iter().copied().filter(is_stale).collect();
        }
        project.apply_levels(None, &mut left, options);
        (total, left)
    }
}

/// The edits on which all units that read a directive agree, and why the other directives are left.
fn agree<'a>(all: impl Iterator<Item = &'a (Span, SharingOutcome)>) -> (Vec<Fix<Span>>, Vec<Diagnostic>) {
    let mut outcomes = FxHashMap::default();
    for (directive, outcome) in all {
        let known = outcomes.entry(directive).or_insert_with(|| outcome.clone());
        if known.is_ok() && known != outcome {
            let reason = "the files that include it need different clauses";
            *known = outcome.clone().and_then(|_| Err(sharing::left(*directive, reason)));
        }
    }
    let (mut fixes, mut left) = (Vec::new(), Vec::new());
    for outcome in outcomes.into_values() {
        match outcome {
            Ok(fix) => fixes.extend(fix),
            Err(diagnostic) => left.push(*diagnostic),
        }
    }
    (fixes, left)
}

/// The text of each changed file, as it was read.
type Originals = FxHashMap<FileId, Vec<u8>>;

fn text(project: &Project, file: FileId) -> Vec<u8> {
    project.text(file).unwrap_or_default().to_vec()
}

/// Makes those of `fixes` that touch no line of an earlier one, whose wrapping they would upset.
///
/// Returns how many, and the files that changed.
fn apply(project: &mut Project, fixes: &[Fix<Span>], originals: &mut Originals) -> (usize, FxHashSet<FileId>) {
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
    let mut changed = FxHashSet::default();
    for (file, splicer) in splicers {
        let old = text(project, file);
        if let Some(new) = splicer.apply(&old).ok().filter(|new| *new != old) {
            originals.entry(file).or_insert(old);
            let path = project.path(file).to_owned();
            project.set_text(path, new);
            changed.insert(file);
        }
    }
    (count, changed)
}
