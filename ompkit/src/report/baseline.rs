//! Findings that a project has accepted for now.

use std::fs;
use std::path::{Path, PathBuf};

use omp_ir::Name;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Report, is_absence};
use crate::position::BYTE_ORDER_MARK;
use crate::workspace::identity;
use crate::{Diagnostic, Error, FileId, Project, write_atomically};

const VERSION: u32 = 1;

/// A file of known findings. It holds no line numbers and no messages, so it outlasts moved code and new wording.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Baseline {
    version: u32,
    findings: Vec<Known>,
    #[serde(skip)]
    path: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) struct Known {
    /// From the baseline's folder.
    pub file: String,
    pub procedure: String,
    pub code: String,
    /// The line, without blanks.
    pub line: String,
    /// The part of the line that is at fault.
    pub subject: String,
}

impl Baseline {
    /// A baseline at `path` that holds all of `report`.
    pub fn new(path: impl Into<PathBuf>, project: &Project, report: &Report) -> Self {
        let path = path.into();
        let mut findings = describe(project, &report.diagnostics, path.parent().unwrap_or(&path));
        findings.sort();
        Self { version: VERSION, findings, path }
    }

    /// Reads the baseline at `path`.
    pub fn read(path: impl Into<PathBuf>) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Header {
            version: u32,
        }
        let path = path.into();
        let bytes = fs::read(&path).map_err(Error::reading(&path))?;
        let bytes = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&bytes);
        let Header { version } = serde_json::from_slice(bytes).map_err(Error::malformed(&path))?;
        if version != VERSION {
            return Err(Error::malformed(path)(format!(
                "its format is version {version}; this ompkit reads {VERSION}"
            )));
        }
        let baseline = serde_json::from_slice(bytes).map_err(Error::malformed(&path))?;
        Ok(Self { path, ..baseline })
    }

    /// Writes it to its path.
    pub fn write(&self) -> Result<(), Error> {
        write_atomically(&self.path, super::to_text(self).as_bytes())
    }

    /// Takes the findings that it holds out of `report`. Each entry excuses one.
    pub fn subtract(&self, project: &Project, report: &mut Report) {
        let found = describe(project, &report.diagnostics, self.path.parent().unwrap_or(&self.path));
        let mut unused = FxHashMap::<_, Vec<_>>::default();
        fn key(known: &Known) -> [&String; 4] {
            [&known.file, &known.code, &known.line, &known.subject]
        }
        self.findings.iter().for_each(|known| unused.entry(key(known)).or_default().push(&known.procedure));
        // The procedure tells a new copy of a line from the old one, but may also have been renamed.
        let mut is_known = vec![false; found.len()];
        for is_exact in [true, false] {
            for (finding, is_known) in found.iter().zip(&mut is_known).filter(|it| !*it.1) {
                let Some(procedures) = unused.get_mut(&key(finding)) else { continue };
                let position = procedures.iter().position(|&it| !is_exact || *it == finding.procedure);
                *is_known = position.map(|position| procedures.swap_remove(position)).is_some();
            }
        }
        let mut is_known = is_known.into_iter();
        report.diagnostics.retain(|_| is_known.next() != Some(true));
        report.summary.known_findings += found.len() - report.diagnostics.len();
    }
}

/// What tells each diagnostic from others, wherever its line moves.
pub(super) fn describe(project: &Project, diagnostics: &[Diagnostic], folder: &Path) -> Vec<Known> {
    let (folder, procedures) = (identity(folder), procedures(project));
    let mut paths = FxHashMap::default();
    let squeeze = |bytes: &[u8]| String::from_utf8_lossy(bytes).split_whitespace().collect::<String>();
    let describe = |diagnostic: &Diagnostic| {
        let (file, range) = (diagnostic.location.file, diagnostic.location.range);
        let (code, text) = (diagnostic.code.name.to_owned(), project.text(file).unwrap_or_default());
        let line = project.line_around(file, range.start().into());
        let subject = squeeze(text.get(range.start().into()..line.end.min(range.end().into())).unwrap_or_default());
        if is_absence(diagnostic) {
            return Known { file: String::new(), procedure: String::new(), code, line: String::new(), subject };
        }
        let starts = procedures.get(&file).map_or(&[][..], Vec::as_slice);
        let procedure = starts[..starts.partition_point(|it| it.0 <= range.start().into())].last();
        let path = paths.entry(file).or_insert_with(|| {
            let path = identity(project.path(file));
            pathdiff::diff_paths(&path, &folder).unwrap_or(path).display().to_string()
        });
        let procedure = procedure.map(|it| it.1.to_string()).unwrap_or_default();
        Known { file: path.clone(), procedure, code, line: squeeze(text.get(line).unwrap_or_default()), subject }
    };
    diagnostics.iter().map(describe).collect()
}

/// Where each file's procedures start.
fn procedures(project: &Project) -> FxHashMap<FileId, Vec<(u32, Name)>> {
    let mut starts = FxHashMap::<_, Vec<(u32, Name)>>::default();
    for item in project.units().iter().flat_map(|&unit| &project.items(unit).items) {
        if let Some(span) = item.origins(&project.db).spans.first() {
            starts.entry(span.file).or_default().push((span.range.start().into(), item.name(&project.db)));
        }
    }
    starts.values_mut().for_each(|list| list.sort_by_key(|start| start.0));
    starts
}
