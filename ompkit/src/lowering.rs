//! Lowering a unit to plain source.

use std::sync::Arc;

use omp_codegen::runtime::{Gomp, Kmp, Serial};
use omp_codegen::{LargeLocals, LineMarkers};
pub use omp_lower::{Pass, Passes};

use crate::flags::choose;
use crate::{Device, Diagnostic, DumpFormat, Error, Flags, Language, Project, Runtime, Unit};

/// What to lower for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct LowerOptions {
    /// The library that supplies threads and tasks.
    pub runtime: Runtime,
    /// The name of a runtime of the project's [`Extensions`](crate::extend::Extensions), to call in its place.
    pub added_runtime: Option<omp_ir::Name>,
    /// Where `target` regions run.
    pub device: Device,
    /// The optimisations to apply.
    pub passes: Passes,
    /// Whether the result is for `-O3`, where the host compiler needs less help with `simd` loops.
    pub host_vectorizes: bool,
    /// Whether to add a note for what each pass did or could not do.
    pub remarks: bool,
    /// Whether the result is for a debugger, so that every generated line must be attributed to its directive.
    pub debug: bool,
    /// Whether the host compiler keeps every Fortran local on the stack, so that no procedure need be made `recursive`.
    pub stack_locals: bool,
}

impl TryFrom<&Flags> for LowerOptions {
    type Error = Error;

    fn try_from(flags: &Flags) -> Result<Self, Error> {
        let mut passes = if flags.optimization() > 0 { Passes::ALL } else { Passes::default() };
        for name in flags.values("--no-pass=") {
            passes = match &*name.to_string_lossy() {
                "all" => Passes::NONE,
                name => passes.without(choose("pass", name, Pass::ALL, Pass::name)?),
            };
        }
        Ok(Self {
            runtime: flags.support.runtime,
            added_runtime: flags.added_runtime,
            device: flags.support.device,
            passes,
            host_vectorizes: flags.optimization() >= 3,
            remarks: flags.has("--remarks"),
            debug: flags.has("-g"),
            stack_locals: flags.has("-frecursive"),
        })
    }
}

impl LowerOptions {
    fn for_lowering(self, project: &Project) -> omp_lower::Options {
        let mut options = omp_lower::Options::new(match self.runtime {
            Runtime::Gomp => Arc::new(Gomp),
            Runtime::Kmp => Arc::new(Kmp),
            Runtime::Serial => Arc::new(Serial),
        });
        if self.device == Device::Emulated {
            options.device = omp_lower::Plugin(Arc::new(omp_lower::device::Emulated));
        }
        options.passes = self.passes;
        options.host_vectorizes = self.host_vectorizes;
        project.extensions().lowering.complete(options, self.added_runtime)
    }
}

/// The result of lowering a unit.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lowered {
    /// Plain C or Fortran. It is `None` if the source needs no change, or has errors.
    pub text: Option<Vec<u8>>,
    /// What was wrong.
    pub diagnostics: Vec<Diagnostic>,
}

impl Project {
    /// Replaces a unit's directives with calls to the runtime.
    ///
    /// Source that needs no change is left for the host compiler to judge: of its faults, only those of the
    /// preprocessor are reported, since they may hide a directive.
    ///
    /// ```
    /// use ompkit::{LowerOptions, Project};
    ///
    /// let mut project = Project::in_memory();
    /// let unit = project.add_text("a.c", "void work(void);\nvoid f(void) {\n#pragma omp parallel\n  work();\n}\n")?;
    /// let text = project.lower(unit, LowerOptions::default()).text.unwrap();
    /// assert!(String::from_utf8_lossy(&text).contains("GOMP_parallel"));
    /// # Ok::<(), ompkit::Error>(())
    /// ```
    pub fn lower(&self, unit: Unit, options: LowerOptions) -> Lowered {
        if let Some(name) = options.added_runtime.filter(|&name| self.extensions().lowering.runtime(name).is_none()) {
            let (span, message) =
                (crate::Span::new(self.file(unit), 0, 0), format!("no runtime `{name}` has been added"));
            return Lowered { text: None, diagnostics: vec![Diagnostic::new(&omp_lower::CANNOT_LOWER, span, message)] };
        }
        let mut emitted = None;
        if !self.has_directives(unit) {
            // Fortran can still have conditional lines, or use a module's threadprivate variables.
            emitted = (self.language(unit) == Language::Fortran).then(|| self.emit(unit, options));
            if emitted.as_ref().is_none_or(|emitted| *emitted == Lowered::default()) {
                let faults =
                    self.items(unit).diagnostics.iter().filter(|it| it.is_error() && omp_cpp::CODES.contains(&it.code));
                return Lowered { text: None, diagnostics: faults.cloned().collect() };
            }
        }
        let mut lowered = Lowered { text: None, diagnostics: omp_ast::diagnostics(&self.db, unit.0) };
        // Lowered C keeps the line, so the host compiler reports it.
        lowered.diagnostics.retain(|it| it.code != &omp_cpp::WARNING_DIRECTIVE || self.language(unit) != Language::C);
        if !lowered.diagnostics.iter().any(Diagnostic::is_error) {
            let Lowered { text, diagnostics } = emitted.unwrap_or_else(|| self.emit(unit, options));
            lowered.text = text.filter(|_| !diagnostics.iter().any(Diagnostic::is_error));
            lowered.diagnostics.extend(diagnostics);
            if options.remarks {
                lowered.diagnostics.extend(omp_lower::remarks(&self.db, unit.0, &options.for_lowering(self)));
            }
        }
        lowered
    }

    /// Writes a unit back as OpenMP, with the regions merged and the barriers removed that `options` allow.
    pub fn improve(&self, unit: Unit, options: LowerOptions) -> Lowered {
        let mut diagnostics = omp_ast::diagnostics(&self.db, unit.0);
        if diagnostics.iter().any(Diagnostic::is_error) {
            return Lowered { text: None, diagnostics };
        }
        let portable = omp_codegen::portable(&options.for_lowering(self));
        if options.remarks {
            diagnostics.extend(omp_lower::remarks(&self.db, unit.0, &portable));
        }
        Lowered { text: omp_codegen::emit_openmp(&self.db, unit.0, &portable), diagnostics }
    }

    fn emit(&self, unit: Unit, options: LowerOptions) -> Lowered {
        let markers = if options.debug { LineMarkers::Everywhere } else { LineMarkers::UserCode };
        let locals = if options.stack_locals { LargeLocals::Stack } else { LargeLocals::Static };
        let omp_codegen::Emitted { text, diagnostics } =
            omp_codegen::emit(&self.db, unit.0, &options.for_lowering(self), markers, locals);
        Lowered { text, diagnostics }
    }

    pub(crate) fn dump_canonical(&self, unit: Unit, options: LowerOptions, format: DumpFormat) -> String {
        omp_lower::dump(&self.db, unit.0, &options.for_lowering(self)).render(format)
    }
}
