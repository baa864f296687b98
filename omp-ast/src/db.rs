//! The salsa inputs, and the items that set the granularity of every later query.

#![allow(missing_docs, reason = "salsa generates constructors and getters without docs")]

use std::path::{Path, PathBuf};
use std::sync::Arc;

use omp_ir::{FileId, Language, Name, Origins, Token};

use crate::{Config, Host};

/// What queries need from the database. All I/O happens behind it.
#[salsa::db]
pub trait Db: salsa::Database {
    /// The file at `path`, read on first use. A missing file is an input too, so creating it invalidates.
    fn file(&self, path: &Path) -> SourceFile;

    /// The file that a span names.
    fn file_by_id(&self, id: FileId) -> SourceFile;

    /// The front end for `language`. A unit exists only for a language that has one.
    fn host(&self, language: Language) -> &'static dyn Host;

    /// The project's unit that defines the Fortran module `name`, if any does.
    fn module_source(&self, name: Name) -> Option<Unit>;

    /// The shapes of the `ompx_` clauses and directives. They never change.
    fn extension_shapes(&self) -> &'static [omp_ir::Extension] {
        &[]
    }

    /// Of the units that define the module `name`, the one nearest to `user`. A folder may hold several programs.
    fn nearest_module_source(&self, name: Name, _user: SourceFile) -> Option<Unit> {
        self.module_source(name)
    }

    /// The project's units, in which procedures of other files are sought.
    fn units(&self) -> &[Unit] {
        &[]
    }
}

/// A file's bytes.
#[salsa::input(debug)]
pub struct SourceFile {
    #[returns(copy)]
    pub id: FileId,
    #[returns(deref)]
    pub path: PathBuf,
    /// `None` when there is no such file.
    #[returns(as_ref)]
    #[get(shared_text)]
    pub text: Option<Arc<[u8]>>,
}

impl SourceFile {
    /// Its bytes, or `None` when there is no such file.
    pub fn text<D: salsa::Database + ?Sized>(self, db: &D) -> Option<&[u8]> {
        self.shared_text(db).map(|text| &**text)
    }
}

/// A configuration. Units with equal configurations share one, and so share their preludes.
#[salsa::input(debug)]
pub struct Settings {
    pub config: Config,
}

/// A source file as one compilation reads it.
#[salsa::input(debug)]
pub struct Unit {
    #[returns(copy)]
    pub file: SourceFile,
    #[returns(copy)]
    pub language: Language,
    #[returns(copy)]
    pub settings: Settings,
}

/// A part of a unit that is parsed and analysed alone. Its identity is its name, so it survives edits around it.
#[salsa::tracked(debug)]
pub struct Item<'db> {
    #[returns(copy)]
    pub unit: Unit,
    #[returns(copy)]
    pub kind: ItemKind,
    /// The name it defines, or the empty name.
    #[returns(copy)]
    pub name: Name,
    /// The Fortran module or submodule that holds it.
    #[returns(copy)]
    pub module: Option<Name>,
    /// Its tokens after preprocessing.
    #[tracked]
    #[returns(deref)]
    pub tokens: Vec<Token>,
    /// Where they came from. Only queries that produce positions or text may read this.
    #[tracked]
    pub origins: Origins,
}

/// What an item holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ItemKind {
    /// A C function definition; a Fortran main program, external or module procedure, with its internal procedures.
    Procedure,
    /// Declarations outside any procedure: in C, a directive at file scope with any declaration that it applies to;
    /// in Fortran, the specification part of a module, submodule or block data.
    Declarations,
}
