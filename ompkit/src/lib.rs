//! Parse, check, transform and lower OpenMP in C and Fortran.
//!
//! A [`Project`] holds source files and answers questions about them, recomputing only what an edit touched. It reads
//! files through a [`FileSystem`]. A [`Config`] says how to read one source; [`Flags`] make it from a GCC-style command
//! line and what a [`Toolchain`] knows of the host compiler.
//!
//! ```
//! use ompkit::{Project, Style};
//!
//! let mut project = Project::in_memory();
//! let unit = project.add_text("sum.c", "void f(void) {\n#pragma omp paralel\n  {}\n}\n")?;
//! let diagnostics = project.diagnostics(unit);
//! assert!(project.render(&diagnostics, Style::Short).starts_with("sum.c:2:13: error"));
//! # Ok::<(), ompkit::Error>(())
//! ```

mod checks;
mod database;
pub mod edit;
mod error;
mod explain;
pub mod extend;
mod file_system;
mod fix;
mod flags;
mod headers;
pub mod ide;
mod interrupt;
#[cfg(feature = "lowering")]
mod lowering;
#[cfg(feature = "fortran")]
mod modules;
mod position;
mod project;
mod render;
mod report;
mod retention;
mod source_kind;
mod stages;
pub mod syntax;
#[cfg(feature = "testing")]
pub mod testing;
mod toolchain;
pub mod transform;
mod workspace;

pub use checks::{Check, Coverage, codes};
pub use error::Error;
pub use explain::{ExplainedVariable, Explanation};
pub use file_system::{Disk, FileSystem, Memory, write_atomically};
pub use fix::{Change, FixOptions, Repairs, SharingOutcome, unified_diff};
pub use flags::{Argument, Flags, Role};
pub use interrupt::Interrupter;
#[cfg(feature = "lowering")]
pub use lowering::{LowerOptions, Lowered, Pass, Passes};
pub use omp_ast::edit::{Cause, Refusal};
pub use omp_ast::{Config, FortranConfig, MacroFlag, SourceForm};
/// OpenMPIR: the directive model with its parser and printer.
pub use omp_ir as ir;
pub use omp_ir::{Code, Edit, FileId, Fix, Label, Language, Safety, Severity, Span, Version};
pub use omp_runtime::{Device, Runtime, Support};
pub use position::Position;
pub use project::{Project, Unit};
pub use render::Style;
pub use report::{Baseline, CheckOptions, Level, Report, Summary, excuse_missing_headers};
pub use source_kind::SourceKind;
pub use stages::{DumpFormat, Stage};
pub use toolchain::{Cache, Compiler, CompilerKind, Probe, Toolchain};
pub use workspace::{Manifest, Workspace, WorkspaceOptions};

/// A fault at a place in a source file.
pub type Diagnostic = omp_ir::Diagnostic<Span>;
