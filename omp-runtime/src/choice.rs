//! The two choices that the support files depend on. The build script shares this file.

/// The library that supplies threads and tasks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Runtime {
    /// GCC's libgomp, version 12 or later.
    #[default]
    Gomp,
    /// LLVM's libomp, through its own `__kmpc_*` interface.
    Kmp,
    /// No library and no threads.
    Serial,
}

impl Runtime {
    /// Every runtime.
    pub const ALL: [Self; 3] = [Self::Gomp, Self::Kmp, Self::Serial];

    /// The spelling in `--runtime=`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Gomp => "gomp",
            Self::Kmp => "kmp",
            Self::Serial => "serial",
        }
    }
}

/// Where `target` regions run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Device {
    /// On the host, with the host's data.
    #[default]
    Host,
    /// On the host's threads, with separate memory.
    Emulated,
}

impl Device {
    /// Every device.
    pub const ALL: [Self; 2] = [Self::Host, Self::Emulated];

    /// The spelling in `--device=`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Host => "host",
            Self::Emulated => "emulated",
        }
    }
}
