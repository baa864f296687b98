//! The open documents, and the projects that they belong to.
//!
//! Only what an answer needs is loaded: the open files, a project's Fortran when a module is missing, and all of it
//! when a global name is sought.

use std::path::{Path, PathBuf};

use gen_lsp_types::{Diagnostic, Uri};
use ompkit::{CheckOptions, Error, FileId, Language, Manifest, Project, SourceKind, Unit, Workspace, WorkspaceOptions};
use rustc_hash::FxHashMap;

use crate::Server;
use crate::capabilities::Client;
use crate::files::Files;
use crate::lines::Lines;

const DATABASE: &str = "compile_commands.json";

/// Enough for the procedure that is edited and those that it calls.
const KEPT_TREES: usize = 64;

pub(crate) struct State {
    pub client: Client,
    pub project: Project,
    /// The last edited comes last.
    pub documents: Vec<Document>,
    /// Faults in the project's configuration that the user has yet to see.
    pub complaints: Vec<String>,
    /// The closed documents whose diagnostics have yet to be withdrawn.
    pub closed: Vec<Uri>,
    /// Whether the client has yet to hear that something changed outside its documents.
    pub disk_changed: bool,
    /// Where lowered code is written for the client to show.
    pub scratch: Option<tempfile::TempDir>,
    server: Server,
    files: Files,
    roots: Vec<Root>,
    /// The root of each folder in which a file was opened.
    root_of: FxHashMap<PathBuf, usize>,
}

pub(crate) struct Document {
    pub uri: Uri,
    pub path: PathBuf,
    pub version: i32,
    pub lines: Lines,
    /// How it is read, once [`State::prepare`] has found out.
    pub reading: Option<Reading>,
    /// Whether its diagnostics may have changed.
    pub is_stale: bool,
    /// What the client has for this version.
    pub published: Option<Vec<Diagnostic>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Reading {
    pub file: FileId,
    /// Its own, or one that includes it.
    pub unit: Unit,
    root: usize,
}

/// A folder of sources that share their configuration.
struct Root {
    folder: PathBuf,
    workspace: Workspace,
    checks: CheckOptions,
    loaded: Extent,
}

/// How many of a root's sources are loaded.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Extent {
    Open,
    Fortran,
    All,
}

impl State {
    pub fn new(server: Server, client: Client) -> Self {
        let files = Files::default();
        let (documents, complaints, closed, roots, root_of) = Default::default();
        let project = new_project(&files, &server);
        Self {
            client,
            project,
            documents,
            complaints,
            closed,
            disk_changed: false,
            scratch: None,
            server,
            files,
            roots,
            root_of,
        }
    }

    pub fn index(&self, uri: &Uri) -> Option<usize> {
        self.documents.iter().position(|document| document.uri == *uri)
    }

    pub fn checks(&self, reading: Reading) -> &CheckOptions {
        &self.roots[reading.root].checks
    }

    pub fn flags(&self) -> &ompkit::Flags {
        &self.server.workspace.flags
    }

    pub fn next_stale(&self) -> Option<usize> {
        self.documents.iter().rposition(|document| document.is_stale)
    }

    /// Any document may depend on any other. Asking again costs little where it does not.
    pub fn invalidate(&mut self) {
        self.documents.iter_mut().for_each(|document| document.is_stale = true);
    }

    /// Finds the unit that reads a document, and loads the modules that it needs.
    pub fn prepare(&mut self, index: usize) -> Option<Reading> {
        let (path, known) = (&self.documents[index].path, self.documents[index].reading);
        let is_source = matches!(SourceKind::of(path, None), SourceKind::C | SourceKind::Fortran { .. });
        let reading = known.filter(|_| is_source).or_else(|| self.read(index, is_source));
        self.documents[index].reading = reading;
        if self.project.lacks_module(reading?.unit) {
            self.load(reading?.root, Extent::Fortran);
        }
        reading
    }

    /// Loads all of the project that a document belongs to.
    pub fn load_all(&mut self, reading: Reading) {
        self.load(reading.root, Extent::All);
    }

    /// Notes that the file or folder at `path` was created, changed or deleted.
    pub fn refresh(&mut self, path: &Path) {
        if path.file_name().is_some_and(|name| name == Manifest::NAME || name == DATABASE) {
            return self.reset();
        }
        let is_read = self.files.has_read(path);
        if is_read || SourceKind::of(path, None).language().is_some() || path.is_dir() {
            self.project.refresh(path);
            self.roots.iter_mut().for_each(|root| root.loaded = Extent::Open);
            self.disk_changed |= is_read;
            self.invalidate();
        }
    }

    /// Looks for changes on disk.
    pub fn poll(&mut self) {
        self.files.changed().iter().for_each(|path| self.refresh(path));
    }

    /// Starts again from the documents' texts, since how they are read may have changed.
    pub fn reset(&mut self) {
        (self.files, self.root_of) = Default::default();
        (self.project, self.roots, self.disk_changed) = (new_project(&self.files, &self.server), Vec::new(), true);
        for document in &mut self.documents {
            self.project.set_text(&document.path, document.lines.text.clone());
            (document.reading, document.is_stale) = (None, true);
        }
    }

    fn read(&mut self, index: usize, is_source: bool) -> Option<Reading> {
        let (path, known) = (self.documents[index].path.clone(), self.documents[index].reading);
        let (file, root) = (self.project.file_at(&path), known.map(|it| it.root).or_else(|| self.root(&path))?);
        let includer = |state: &Self| {
            let open = state.documents.iter().rev().filter_map(|document| Some(document.reading?.unit));
            let mut units =
                known.map(|it| it.unit).into_iter().chain(open).chain(state.project.units().iter().copied());
            units.find(|&unit| state.project.file(unit) != file && state.project.reads(unit, file))
        };
        let unit = (!is_source).then(|| includer(self)).flatten();
        let unit = unit.or_else(|| self.roots[root].workspace.add(&mut self.project, &path).ok())?;
        Some(Reading { file, unit, root })
    }

    fn root(&mut self, path: &Path) -> Option<usize> {
        let parent = path.parent()?;
        let root = self.root_of.get(parent).copied().or_else(|| self.discover(parent))?;
        self.root_of.insert(parent.into(), root);
        Some(root)
    }

    fn discover(&mut self, parent: &Path) -> Option<usize> {
        for folder in parent.ancestors() {
            [Manifest::NAME, DATABASE, "build/compile_commands.json"]
                .iter()
                .for_each(|it| self.files.watch(&folder.join(it)));
        }
        let workspace = Workspace::discover(parent, self.server.workspace.clone()).or_else(|error| {
            self.complain(&error);
            // A faulty configuration is as good as none, and the file system's root has none.
            Workspace::discover("/", WorkspaceOptions { flags: self.flags().clone(), ..WorkspaceOptions::default() })
        });
        let workspace = workspace.ok()?;
        let opened = self
            .client
            .folders
            .iter()
            .filter(|folder| parent.starts_with(folder))
            .max_by_key(|it| it.as_os_str().len());
        let folder = workspace.root().or(opened.map(PathBuf::as_path)).unwrap_or(parent).to_owned();
        if let Some(known) = self.roots.iter().position(|root| root.folder == folder) {
            return Some(known);
        }
        if let Some(named) = workspace.manifest().compile_commands.as_ref().map(|it| folder.join(it)) {
            self.files.watch(&if named.ends_with(DATABASE) { named } else { named.join(DATABASE) });
        }
        let mut checks = self.server.checks.clone();
        if let Err(error) = checks.configure(workspace.manifest()) {
            self.complain(&error);
        }
        self.roots.push(Root { folder, workspace, checks, loaded: Extent::Open });
        Some(self.roots.len() - 1)
    }

    fn load(&mut self, root: usize, extent: Extent) {
        let Root { folder, workspace, loaded, .. } = &mut self.roots[root];
        if *loaded >= extent || folder.parent().is_none() {
            return;
        }
        *loaded = extent;
        let mut sources = workspace.sources(folder);
        sources.iter().filter_map(|path| path.parent()).chain([&**folder]).for_each(|it| self.files.watch(it));
        sources
            .retain(|path| extent == Extent::All || SourceKind::of(path, None).language() == Some(Language::Fortran));
        let known = self.project.units().len();
        // A source that cannot be read is left out, like one that is gone.
        workspace.load(&mut self.project, &sources);
        if self.project.units().len() > known {
            self.invalidate();
        }
    }

    fn complain(&mut self, error: &Error) {
        self.complaints.push(format!("ompkit: {error}"));
    }
}

fn new_project(files: &Files, server: &Server) -> Project {
    let mut project = Project::new(files.clone());
    // A check from outside reads every tree after each edit.
    if server.checks.checks.is_empty() {
        project.keep_trees(KEPT_TREES);
    }
    project
}
