//! Reads edited text without changing the project.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use omp_ast::Db;
use omp_ast::edit::{Cause, Refusal};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Changes;
use crate::{Diagnostic, FileSystem, Project, Span, Unit};

/// The files as another project sees them, with its buffers.
struct Mirror(Mutex<Project>);

impl FileSystem for Mirror {
    fn read(&self, path: &Path) -> io::Result<Arc<[u8]>> {
        let project = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        project.db.file(path).shared_text(&project.db).cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    fn identity(&self, path: &Path) -> PathBuf {
        let project = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        project.path(project.file_at(path)).into()
    }
}

/// A project with `changes` made, and what `units` are in it. It holds only those and the modules that they need.
pub(super) fn project(original: &Project, changes: &Changes, units: &[Unit]) -> (Project, Vec<Unit>) {
    let mut project = Project::extended(Mirror(Mutex::new(original.clone())), original.extensions());
    project.apply(changes);
    let (mut needed, mut seen, mut added) = (units.to_vec(), FxHashSet::from_iter(units.iter().copied()), Vec::new());
    while let Some(&unit) = needed.get(added.len()) {
        let path = original.path(original.file(unit));
        added.push(project.add(path, original.language(unit), original.config(unit)).ok());
        let modules = original.front_end(unit).layout(&original.db, unit.0).into_iter().flat_map(|it| &it.used_modules);
        needed.extend(
            modules
                .filter_map(|it| original.db.nearest_module_source(it.name, unit.0.file(&original.db)))
                .map(Unit)
                .filter(|&it| seen.insert(it)),
        );
    }
    (project, added.into_iter().take(units.len()).flatten().collect())
}

/// Refuses `changes` if they give one of `units` a new error.
pub(super) fn check(original: &Project, changes: &Changes, units: &[Unit]) -> Result<(), Refusal> {
    let (edited, counterparts) = project(original, changes, units);
    for (&unit, counterpart) in units.iter().zip(counterparts) {
        let mut known = None;
        for error in edited.diagnostics(counterpart).into_iter().filter(Diagnostic::is_error) {
            let known = known.get_or_insert_with(|| {
                let mut counts = FxHashMap::<String, usize>::default();
                original.diagnostics(unit).into_iter().for_each(|it| *counts.entry(it.message).or_default() += 1);
                counts
            });
            match known.get_mut(&error.message).filter(|count| **count > 0) {
                Some(count) => *count -= 1,
                None => {
                    let file = original.file_at(edited.path(error.location.file));
                    let offset = changes.original_offset(file, error.location.range.start().into());
                    let reason = format!("the result would have an error: {}", error.message);
                    return Err(Refusal::new(Cause::Invalid, Span::new(file, offset, offset), reason));
                }
            }
        }
    }
    Ok(())
}
