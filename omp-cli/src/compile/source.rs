//! Makes one source fit for the host compiler.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use ompkit::{CompilerKind, Config, Error, Language, LowerOptions, Severity, SourceKind, Unit};

use super::support::SupportFiles;
use super::{Driver, Mode, joined, renamed};
use crate::Status;

/// A source, and what the host compiler needs to read it.
#[derive(Default)]
pub(super) struct Source {
    pub path: PathBuf,
    pub unit: Option<Unit>,
    /// The file to compile in its place.
    pub copy: Option<PathBuf>,
    /// Whether the copy is Fortran that lowering changed.
    pub is_lowered_fortran: bool,
    /// Options that go before and after the user's.
    pub before: Vec<OsString>,
    pub after: Vec<OsString>,
}

impl Driver<'_> {
    /// Lowers a source, or reports its errors and gives the status for them.
    pub(super) fn prepare(&mut self, path: &Path, kind: SourceKind) -> Result<Result<Source, Status>, Error> {
        let mut source = Source { path: path.into(), ..Source::default() };
        source.before.push(format!("-D_OPENMP={}", self.flags().openmp_date()).into());
        if kind == SourceKind::Assembly {
            source.before.clear();
            return Ok(Ok(source));
        }
        let language = kind.language().unwrap_or(Language::C);
        self.add_support(&mut source, language)?;
        if kind == SourceKind::Foreign {
            return self.refuse_foreign_openmp(source);
        }
        // A Fortran source is preprocessed before the modules that it uses exist, and its directives are comments.
        if self.mode == Mode::Preprocess && language == Language::Fortran {
            return Ok(Ok(source));
        }
        let unit = self.add_unit(path, kind, language)?;
        source.unit = Some(unit);
        let project = &self.session.project;
        let mut lowered = Default::default();
        if kind != SourceKind::CHeader && (self.mode != Mode::Preprocess || project.has_directives(unit)) {
            lowered = project.lower(unit, LowerOptions { stack_locals: true, ..LowerOptions::try_from(self.flags())? });
        }
        let least =
            if self.flags().has("-w") || self.mode == Mode::Preprocess { Severity::Error } else { Severity::Note };
        lowered.diagnostics.retain(|diagnostic| diagnostic.severity >= least);
        // With `-MG`, headers are missing because the build has yet to make them.
        if !self.flags().has("-MG") && self.session.report(&lowered.diagnostics) != Status::Success {
            return Ok(Err(Status::Errors));
        }
        let from_stdin = || project.text(project.file(unit)).filter(|_| path == "-").map(Vec::from);
        source.is_lowered_fortran = language == Language::Fortran && lowered.text.is_some();
        let is_lowered = lowered.text.is_some();
        if let Some(text) = lowered.text.or_else(from_stdin) {
            self.write_copy(&mut source, unit, &text)?;
        }
        if is_lowered {
            source.after.extend(self.marks(unit)?);
        }
        Ok(Ok(source))
    }

    fn add_unit(&mut self, path: &Path, kind: SourceKind, language: Language) -> Result<Unit, Error> {
        let flags = &self.session.flags;
        let probe = self.toolchain.probe(language, flags)?;
        let mut config = flags.config(kind, probe);
        // Build tools name any library's folder with `-isystem`, and directives in its headers must take effect.
        let mut libraries = [flags.paths("-isystem"), flags.paths("-idirafter")].concat();
        libraries.retain(|folder| !probe.folders.contains(folder));
        config.openmp_folders = libraries;
        let path = self.session.source_path(path)?;
        let unit = self.session.project.add(path, language, &config)?;
        self.toolchain.settle(&mut self.session.project, unit, &self.session.flags);
        Ok(unit)
    }

    /// Adds what `-fopenmp` would imply, and ompkit's headers and modules.
    fn add_support(&mut self, source: &mut Source, language: Language) -> Result<(), Error> {
        let kind = self.kind(language)?;
        let support = SupportFiles::new(self)?;
        if language == Language::C {
            source.before.extend(["-pthread".into(), "-isystem".into(), support.c_headers()?.into()]);
            return Ok(());
        }
        source.after.push(joined(&["-I".as_ref(), support.fortran_modules(self)?.as_ref()]));
        // Without it gfortran makes large local arrays static, and so shared among threads.
        let chosen = self.flags().has("-fno-automatic") || self.flags().has("-fmax-stack-var-size=");
        if kind == CompilerKind::Gcc && !chosen {
            source.before.push("-frecursive".into());
        }
        Ok(())
    }

    /// Writes `text` under the source's own name, so that the host compiler names its outputs as it would have.
    fn write_copy(&mut self, source: &mut Source, unit: Unit, text: &[u8]) -> Result<(), Error> {
        let language = self.session.project.language(unit);
        let folder = source.path.parent().unwrap_or(Path::new("")).to_owned();
        let name = match source.path.extension() {
            Some(suffix) if suffix == "i" => renamed(&source.path, "c"),
            None if source.path == *"-" && language == Language::C => "-.c".into(),
            _ => source.path.file_name().unwrap_or_default().into(),
        };
        let temporary = self.scratch.folder(self.session.project.units().len())?;
        let copy = temporary.join(name);
        fs::write(&copy, text).map_err(Error::writing(&copy))?;
        source.copy = Some(copy);
        let searched = if folder.as_os_str().is_empty() { Path::new(".") } else { &folder };
        if language == Language::Fortran {
            source.before.push(joined(&["-I".as_ref(), searched.as_ref()]));
        } else if self.hides_a_header(unit, searched) {
            link_neighbours(searched, &temporary)?;
            source.after.extend(["-idirafter".into(), searched.into()]);
        } else {
            source.before.extend(["-iquote".into(), searched.into()]);
        }
        if matches!(self.kind(language)?, CompilerKind::Gcc | CompilerKind::Clang) {
            let map = [temporary.join(""), self.mapped(&folder.join(""))];
            source.after.push(joined(&["-ffile-prefix-map=".as_ref(), map[0].as_ref(), "=".as_ref(), map[1].as_ref()]));
        }
        Ok(())
    }

    /// Whether putting `folder` first on the include path could change what a header in another folder includes.
    fn hides_a_header(&self, unit: Unit, folder: &Path) -> bool {
        let project = &self.session.project;
        let Config { quote_folders, include_folders, openmp_folders, .. } = project.config(unit);
        let searched = || quote_folders.iter().chain(include_folders).chain(openmp_folders);
        project.included_files(unit).into_iter().any(|(path, _)| {
            let mut neighbours = searched().filter_map(|root| Some(folder.join(path.strip_prefix(root).ok()?)));
            neighbours.any(|neighbour| neighbour.is_file() && project.file_at(neighbour) != project.file_at(&path))
        })
    }

    /// `folder` as the user's own prefix maps would record it.
    fn mapped(&self, folder: &Path) -> PathBuf {
        let maps = self.flags().values("-ffile-prefix-map=").chain(self.flags().values("-fdebug-prefix-map="));
        let mut maps = maps.filter_map(OsStr::to_str).filter_map(|map| map.split_once('=')).rev();
        let mapped = maps.find_map(|(old, new)| Some(format!("{new}{}", folder.to_str()?.strip_prefix(old)?)));
        mapped.map_or(folder.into(), PathBuf::from)
    }
}

/// Makes the entries of `folder` appear in `temporary`, where only the copy of the source looks for them.
fn link_neighbours(folder: &Path, temporary: &Path) -> Result<(), Error> {
    let entries = std::path::absolute(folder).and_then(fs::read_dir).map_err(Error::reading(folder))?;
    for entry in entries.flatten() {
        let link = temporary.join(entry.file_name());
        // An output of that name may be written here, and must not go through a link.
        if !link.exists() && link.extension().is_none_or(|suffix| suffix != "o" && suffix != "d") {
            std::os::unix::fs::symlink(entry.path(), &link).map_err(Error::writing(link))?;
        }
    }
    Ok(())
}
