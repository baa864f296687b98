//! Versions of the specification.

use std::fmt;
use std::str::FromStr;

/// A version of OpenMP.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Version {
    /// 3.0, which also stands for all before it.
    V3_0,
    /// 3.1.
    V3_1,
    /// 4.0.
    V4_0,
    /// 4.5.
    V4_5,
    /// 5.0.
    V5_0,
    /// 5.1.
    V5_1,
    /// 5.2.
    V5_2,
    /// 6.0.
    V6_0,
}

impl Version {
    /// Every version, oldest first.
    pub const ALL: &[Self] =
        &[Self::V3_0, Self::V3_1, Self::V4_0, Self::V4_5, Self::V5_0, Self::V5_1, Self::V5_2, Self::V6_0];

    /// Its number, such as `5.2`.
    pub const fn number(self) -> &'static str {
        ["3.0", "3.1", "4.0", "4.5", "5.0", "5.1", "5.2", "6.0"][self as usize]
    }

    /// The value of `_OPENMP`.
    pub const fn date(self) -> u32 {
        [200805, 201107, 201307, 201511, 201811, 202011, 202111, 202411][self as usize]
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.number())
    }
}

impl FromStr for Version {
    type Err = String;

    /// Reads `5.2` or `52`.
    fn from_str(text: &str) -> Result<Self, String> {
        let found = Self::ALL.iter().find(|it| it.number() == text || it.number().replace('.', "") == text);
        found.copied().ok_or_else(|| {
            let known: Vec<_> = Self::ALL.iter().map(|it| it.number()).collect();
            format!("unknown OpenMP version `{text}`; the versions are {}", known.join(", "))
        })
    }
}

/// The life of a feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Versions {
    /// The first version that has it.
    pub added: Version,
    /// The first that deprecates it.
    pub deprecated: Option<Version>,
    /// The first that lacks it again.
    pub removed: Option<Version>,
}

impl Versions {
    /// A feature that `added` and all later versions have.
    pub const fn since(added: Version) -> Self {
        Self { added, deprecated: None, removed: None }
    }

    /// A feature that `deprecated` deprecates. 6.0 removed all that earlier versions deprecated.
    pub const fn until(added: Version, deprecated: Version) -> Self {
        let removed = if matches!(deprecated, Version::V6_0) { None } else { Some(Version::V6_0) };
        Self { added, deprecated: Some(deprecated), removed }
    }

    /// Whether `version` has the feature.
    pub fn include(self, version: Version) -> bool {
        self.added <= version && self.removed.is_none_or(|removed| version < removed)
    }
}
