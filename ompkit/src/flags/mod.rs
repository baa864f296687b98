//! GCC-style command lines, and the configuration that one gives.

mod argument;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

pub use argument::{Argument, Role};

use crate::{
    Config, Device, Error, FortranConfig, Language, MacroFlag, Probe, Runtime, SourceForm, SourceKind, Support,
    Version, headers,
};

/// A compiler's command line, without the compiler.
///
/// ```
/// use ompkit::{Flags, Language, Probe, Runtime, SourceKind};
///
/// let flags = Flags::parse(["-O2", "-Iinclude", "-DN=4", "--runtime=kmp", "-c", "solver.c"])?;
/// assert_eq!(flags.support.runtime, Runtime::Kmp);
/// let config = flags.config(SourceKind::C, &Probe::without_compiler(Language::C));
/// assert_eq!(config.include_folders, [std::path::Path::new("include")]);
/// # Ok::<(), ompkit::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Flags {
    /// Every argument in order, with response files read.
    pub arguments: Vec<Argument>,
    /// `--runtime` and `--device`.
    pub support: Support,
    /// `--runtime`, if it names one that [`Extensions`](crate::extend::Extensions) add.
    pub added_runtime: Option<omp_ir::Name>,
    /// `--openmp-version`.
    pub version: Option<Version>,
    /// The folder that relative paths start from, if it is not the working folder.
    pub folder: PathBuf,
}

impl Flags {
    /// Reads a command line. Options that ompkit does not know are kept for the host compiler.
    pub fn parse(words: impl IntoIterator<Item = impl Into<OsString>>) -> Result<Self, Error> {
        Self::parse_with(words, &[])
    }

    /// Like [`Self::parse`], with the names and bases of more runtimes.
    pub(crate) fn parse_with(
        words: impl IntoIterator<Item = impl Into<OsString>>,
        added: &[(&str, Runtime)],
    ) -> Result<Self, Error> {
        let runtimes = [&Runtime::ALL.map(|it| (it.name(), it))[..], added].concat();
        let mut flags = Self { arguments: argument::split(words.into_iter().map(Into::into))?, ..Self::default() };
        // With no `-x`, GCC reads standard input only to preprocess it, as C.
        if ["-E", "-M", "-MM"].iter().any(|name| flags.has(name)) {
            let unnamed = |it: &&mut Argument| it.role == Role::Input(SourceKind::Other) && it.value == "-";
            flags.arguments.iter_mut().filter(unnamed).for_each(|input| input.role = Role::Input(SourceKind::C));
        }
        for argument in &flags.arguments {
            let value = argument.value.to_string_lossy();
            match argument.name.trim_end_matches('=') {
                "--runtime" => {
                    let (name, base) = choose("runtime", &value, &runtimes, |it| it.0)?;
                    (flags.support.runtime, flags.added_runtime) =
                        (base, (name != base.name()).then(|| omp_ir::Name::new(name)));
                }
                "--device" => flags.support.device = choose("device", &value, &Device::ALL, Device::name)?,
                "--openmp-version" | "-fopenmp-version" => flags.version = Some(value.parse().map_err(Error::Usage)?),
                _ => {}
            }
        }
        Ok(flags)
    }

    /// Whether the option `name` is given.
    pub fn has(&self, name: &str) -> bool {
        self.values(name).next().is_some()
    }

    /// The values of the option `name`, in order.
    pub fn values(&self, name: &str) -> impl DoubleEndedIterator<Item = &OsStr> {
        self.arguments.iter().filter(move |argument| argument.name == name).map(|argument| &*argument.value)
    }

    /// Whether the option `on` is given, and not undone by a later `off`.
    pub fn is_on(&self, on: &str, off: &str) -> bool {
        self.arguments.iter().rfind(|it| it.name == on || it.name == off).is_some_and(|it| it.name == on)
    }

    /// The words of the arguments whose role is `wanted`.
    pub fn words(&self, wanted: impl Fn(Role) -> bool) -> impl Iterator<Item = &OsString> {
        self.arguments.iter().filter(move |argument| wanted(argument.role)).flat_map(|argument| &argument.words)
    }

    /// The input files.
    pub fn inputs(&self) -> impl Iterator<Item = (&Path, SourceKind)> {
        self.arguments.iter().filter_map(|argument| match argument.role {
            Role::Input(kind) => Some((Path::new(&argument.value), kind)),
            _ => None,
        })
    }

    /// The kind of the file at `path`, under the last `-x`.
    pub fn kind_of(&self, path: &Path) -> SourceKind {
        SourceKind::of(path, self.values("-x").next_back().and_then(OsStr::to_str).filter(|&name| name != "none"))
    }

    /// The value of `-o`.
    pub fn output(&self) -> Option<&Path> {
        self.arguments.iter().rfind(|argument| argument.role == Role::Output).map(|argument| Path::new(&argument.value))
    }

    /// The value of `_OPENMP`.
    pub fn openmp_date(&self) -> u32 {
        self.version.unwrap_or(Version::V5_2).date()
    }

    /// The level of `-O`, from 0 to 3.
    pub fn optimization(&self) -> u8 {
        self.values("-O").next_back().map_or(0, |level| match level.as_encoded_bytes() {
            b"0" | b"g" => 0,
            b"" | b"1" => 1,
            b"2" | b"s" | b"z" => 2,
            _ => 3,
        })
    }

    /// The folders or files that the option `name` gives.
    pub fn paths(&self, name: &str) -> Vec<PathBuf> {
        self.values(name).map(|path| self.folder.join(path)).collect()
    }

    /// How to read a source of `kind` under these flags and the host compiler that `probe` describes.
    pub fn config(&self, kind: SourceKind, probe: &Probe) -> Config {
        let text = |value: &OsStr| value.to_string_lossy().into();
        let macros = self.arguments.iter().filter_map(|argument| match argument.name {
            "-D" => Some(MacroFlag::Define(text(&argument.value))),
            "-U" => Some(MacroFlag::Undefine(text(&argument.value))),
            _ => None,
        });
        let openmp = MacroFlag::Define(format!("_OPENMP={}", self.openmp_date()).into());
        let standard = self.arguments.iter().rev().find_map(|argument| match argument.name {
            "-std=" | "--std=" => Some(text(&argument.value)),
            "-ansi" => Some("c90".into()),
            _ => None,
        });
        let defines = |text: &str| memchr::memmem::find(probe.predefined.as_bytes(), text.as_bytes()).is_some();
        let iso_before_c23 = defines("__STRICT_ANSI__") && !defines("__STDC_VERSION__ 202");
        let mut system_folders = vec![headers::support_folder(self.support)];
        system_folders.extend(self.paths("-isystem").into_iter().filter(|folder| !probe.folders.contains(folder)));
        system_folders.extend(probe.folders.iter().cloned().chain(self.paths("-idirafter")));
        system_folders
            .extend(["-fintrinsic-modules-path", "-fintrinsic-modules-path="].iter().flat_map(|it| self.paths(it)));
        Config {
            predefined: probe.predefined.clone().into_bytes(),
            feature_tests: probe.feature_tests.clone(),
            answers: probe.answers.clone(),
            trigraphs: self.has("-trigraphs") || iso_before_c23,
            macro_includes: self.paths("-imacros"),
            macros: [openmp].into_iter().chain(macros).collect(),
            forced_includes: self.forced_includes(),
            quote_folders: self.paths("-iquote"),
            include_folders: [self.paths("-I"), probe.user_folders.clone()].concat(),
            system_folders,
            openmp_folders: Vec::new(),
            standard,
            short_enums: self.is_on("-fshort-enums", "-fno-short-enums"),
            unusual_layout: self.has("-fpack-struct") || self.is_on("-mms-bitfields", "-mno-ms-bitfields"),
            has_devices: self.support.device != crate::Device::Host,
            version: self.version,
            fortran: if kind.language() == Some(Language::Fortran) {
                self.fortran(kind)
            } else {
                FortranConfig::default()
            },
        }
    }

    /// A forced include that is not in the compilation's folder is sought like any other, so it stays relative.
    fn forced_includes(&self) -> Vec<PathBuf> {
        let place = |name: &OsStr| Some(self.folder.join(name)).filter(|path| path.exists()).unwrap_or(name.into());
        self.values("-include").map(place).collect()
    }

    fn fortran(&self, kind: SourceKind) -> FortranConfig {
        let mut config = FortranConfig::default();
        if let SourceKind::Fortran { form, preprocess } = kind {
            (config.form, config.preprocess) = (form, preprocess);
        }
        for Argument { name, value, .. } in &self.arguments {
            let length = || Some(value.to_string_lossy().trim_start_matches(['-', '=']).parse().unwrap_or(0));
            match *name {
                "-ffixed-form" => config.form = Some(SourceForm::Fixed),
                "-ffree-form" => config.form = Some(SourceForm::Free),
                "-cpp" | "-nocpp" => config.preprocess = Some(*name == "-cpp"),
                "-ffixed-line-length" => config.fixed_line_length = length(),
                "-ffree-line-length" => config.free_line_length = length(),
                "-J" | "-module-dir" => config.module_folder = Some(self.folder.join(value)),
                "-fdefault-integer-8" => config.default_integer_8 = true,
                "-fdefault-real-8" => config.default_real_8 = true,
                "-fdefault-double-8" => config.default_double_8 = true,
                "-fno-automatic"
                | "-fdefault-real-1"
                | "-freal-4-real-"
                | "-freal-8-real-"
                | "-finteger-4-integer-" => {
                    config.unsupported_option = Some(format!("{name}{}", value.display()).into());
                }
                "-fimplicit-none" => config.implicit_none = true,
                _ => {}
            }
        }
        config
    }
}

pub(crate) fn choose<'n, T: Copy>(what: &str, value: &str, all: &[T], name: impl Fn(T) -> &'n str) -> Result<T, Error> {
    all.iter().copied().find(|&choice| name(choice) == value).ok_or_else(|| {
        let names: Vec<_> = all.iter().map(|&choice| name(choice)).collect();
        Error::Usage(format!("unknown {what} `{value}`; the choices are {}", names.join(", ")))
    })
}
