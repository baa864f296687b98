//! What to lower for.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use crate::{CanonicalPass, Device, Extension, Passes, Runtime};

/// How to lower.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Options {
    /// The runtime that the code calls.
    pub runtime: Plugin<dyn Runtime>,
    /// Where `target` regions run.
    pub device: Plugin<dyn Device>,
    /// Passes from outside.
    pub added_passes: Vec<Plugin<dyn CanonicalPass>>,
    /// What lowers `ompx_` clauses and directives.
    pub extensions: Vec<Plugin<dyn Extension>>,
    /// The optimisations to apply.
    pub passes: Passes,
    /// Whether the canonical form is to be written back as OpenMP, so that passes may make only what that can say.
    pub portable: bool,
    /// Whether the host compiler will vectorise whatever loops it can, as GCC does only at `-O3`.
    pub host_vectorizes: bool,
}

impl Options {
    /// Lowering for `runtime` and the host device, without optimisation.
    pub fn new(runtime: Arc<dyn Runtime>) -> Self {
        Self {
            runtime: Plugin(runtime),
            device: Plugin(Arc::new(crate::device::Host)),
            added_passes: Vec::new(),
            extensions: Vec::new(),
            passes: Passes::default(),
            portable: false,
            host_vectorizes: false,
        }
    }
}

/// A part of the lowering that can come from outside. Its name is its identity in cached results.
pub trait Named {
    /// The name that selects it on the command line.
    fn name(&self) -> &str;
}

/// A shared [`Named`] part, compared by name.
pub struct Plugin<T: ?Sized>(pub Arc<T>);

impl<T: ?Sized> Clone for Plugin<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T: ?Sized> Deref for Plugin<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Named + ?Sized> PartialEq for Plugin<T> {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl<T: Named + ?Sized> Eq for Plugin<T> {}

impl<T: Named + ?Sized> Hash for Plugin<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name().hash(state);
    }
}

impl<T: Named + ?Sized> fmt::Debug for Plugin<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
