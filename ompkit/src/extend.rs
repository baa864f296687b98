//! Adding to ompkit without changing it: checks, passes, runtimes, and `ompx_` clauses and directives.
//!
//! An [`Extensions`] collects them. [`Project::extended`] takes it for a library, and `omp_cli::Session::new` for a
//! command of your own. `omp-cli/examples/extended` has one of each.

use std::ffi::OsString;
use std::sync::Arc;

/// The tree and its analysis, which passes and lowering hooks are given.
pub use omp_ast as ast;
pub use omp_ast::check::{Check, Context, Report};
#[cfg(feature = "lowering")]
pub use omp_codegen::runtime::{Gomp, Kmp, Serial};
#[cfg(feature = "lowering")]
pub use omp_lower::{CanonicalPass, Extension, Named, Site, block, canonical, code, runtime, signatures};

use crate::{Error, FileSystem, Flags, Project};

/// What is added to the built-in behaviour.
#[derive(Clone, Default)]
pub struct Extensions {
    checks: Vec<Arc<dyn Check>>,
    pub(crate) shapes: &'static [omp_ir::Extension],
    #[cfg(feature = "lowering")]
    pub(crate) lowering: Lowering,
}

#[cfg(feature = "lowering")]
#[derive(Clone, Default)]
pub(crate) struct Lowering {
    passes: Vec<omp_lower::Plugin<dyn CanonicalPass>>,
    hooks: Vec<omp_lower::Plugin<dyn Extension>>,
    runtimes: Vec<(omp_lower::Plugin<dyn runtime::Runtime>, crate::Runtime)>,
}

impl Extensions {
    /// Adds a check. Its codes can be allowed, denied, suppressed and reported like the built-in ones.
    pub fn check(mut self, check: impl Check + 'static) -> Self {
        self.checks.push(Arc::new(check));
        self
    }

    /// The checks, for [`CheckOptions::checks`](crate::CheckOptions::checks).
    pub fn checks(&self) -> Vec<Arc<dyn Check>> {
        self.checks.clone()
    }

    /// Reads a command line on which `--runtime=` may name an added runtime.
    pub fn flags(&self, words: impl IntoIterator<Item = impl Into<OsString>>) -> Result<Flags, Error> {
        #[cfg(feature = "lowering")]
        let runtimes: Vec<_> = self.lowering.runtimes.iter().map(|it| (it.0.name(), it.1)).collect();
        #[cfg(not(feature = "lowering"))]
        let runtimes = [];
        Flags::parse_with(words, &runtimes)
    }
}

#[cfg(feature = "lowering")]
impl Extensions {
    /// Adds a pass over the canonical form. Passes run in the order in which they are added.
    pub fn pass(mut self, pass: impl CanonicalPass + 'static) -> Self {
        self.lowering.passes.push(omp_lower::Plugin(Arc::new(pass)));
        self
    }

    /// Adds a runtime, which `--runtime=` or [`LowerOptions::added_runtime`](crate::LowerOptions::added_runtime) selects
    /// by its name. Programs get the `omp.h`, `omp_lib` and libraries of `base`.
    pub fn runtime(mut self, runtime: impl runtime::Runtime + 'static, base: crate::Runtime) -> Self {
        self.lowering.runtimes.push((omp_lower::Plugin(Arc::new(runtime)), base));
        self
    }

    /// Adds an `ompx_` clause or directive. Its name and shape are kept until the process ends.
    pub fn syntax(mut self, extension: impl Extension + 'static) -> Self {
        let shape = omp_ir::Extension { name: extension.name().to_owned().leak(), syntax: extension.syntax() };
        self.shapes = [self.shapes, &[shape]].concat().leak();
        self.lowering.hooks.push(omp_lower::Plugin(Arc::new(extension)));
        self
    }
}

#[cfg(feature = "lowering")]
impl Lowering {
    /// The added runtime called `name`.
    pub fn runtime(&self, name: omp_ir::Name) -> Option<&omp_lower::Plugin<dyn runtime::Runtime>> {
        self.runtimes.iter().map(|it| &it.0).find(|it| name == it.name())
    }

    /// `options` with what is added.
    pub fn complete(&self, options: omp_lower::Options, runtime: Option<omp_ir::Name>) -> omp_lower::Options {
        let runtime = runtime.and_then(|name| self.runtime(name)).unwrap_or(&options.runtime).clone();
        omp_lower::Options { runtime, added_passes: self.passes.clone(), extensions: self.hooks.clone(), ..options }
    }
}

impl Project {
    /// An empty project over `file_system`, with `extensions`.
    pub fn extended(file_system: impl FileSystem, extensions: &Extensions) -> Self {
        let mut project = Self::new(file_system);
        project.db.extensions = Arc::new(extensions.clone());
        project
    }

    /// What it was extended with.
    pub fn extensions(&self) -> &Extensions {
        &self.db.extensions
    }
}
