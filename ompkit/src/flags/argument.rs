//! Splits a GCC-style command line into options with their values, and inputs.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use crate::{Error, SourceKind};

/// An option with its value, or an input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Argument {
    /// The one or two words that spell it.
    pub words: Vec<OsString>,
    /// The option's name, such as `-I`, if it is one that ompkit knows; otherwise empty.
    pub name: &'static str,
    /// What follows the name.
    pub value: OsString,
    /// Which step it is for.
    pub role: Role,
}

/// What an argument is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A file.
    Input(SourceKind),
    /// `-x`.
    Language,
    /// `-o`.
    Output,
    /// Where to stop: `-c`, `-S`, `-E`, `-M`, `-MM` or `-fsyntax-only`.
    Mode,
    /// The other `-M` options.
    Dependencies,
    /// Macros, and folders of headers and modules.
    Preprocessor,
    /// Only the linker reads it.
    Linker,
    /// Warnings, debugging and reports, which change no macro.
    Reporting,
    /// It is for ompkit, and the host compiler never sees it.
    Own,
    /// Anything else. It may change the host compiler's macros or folders.
    General,
}

/// How an option takes its value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Value {
    None,
    Joined,
    Separate,
    Either,
}

/// The first match counts, so a name comes before any that is its prefix.
const OPTIONS: &[(Role, Value, &[&str])] = &[
    (
        Role::Own,
        Value::None,
        &["-fopenmp", "-fopenmp-simd", "-fno-openmp", "-fno-openmp-simd", "-lgomp", "-lomp", "-liomp5"],
    ),
    (Role::Own, Value::Joined, &["-fopenmp-version=", "-fopenmp=", "-foffload=", "-foffload-options="]),
    (Role::Own, Value::Joined, &["--runtime=", "--device=", "--openmp-version=", "--no-pass="]),
    (Role::Own, Value::None, &["--openmp", "--openmp-simd", "--remarks"]),
    (Role::Own, Value::Separate, &["--runtime", "--device", "--openmp-version"]),
    (Role::Mode, Value::None, &["-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"]),
    (Role::Dependencies, Value::None, &["-MD", "-MMD", "-MP", "-MG"]),
    (Role::Dependencies, Value::Either, &["-MF", "-MT", "-MQ"]),
    (Role::Preprocessor, Value::None, &["-cpp", "-nocpp", "-fpreprocessed", "-P", "-C", "-CC", "-H"]),
    (Role::Preprocessor, Value::Separate, &["-include-pch"]),
    (Role::Preprocessor, Value::Either, &["-D", "-U", "-I", "-J", "-module-dir"]),
    (Role::Preprocessor, Value::Either, &["-include", "-imacros", "-iquote", "-isystem", "-idirafter"]),
    (Role::Preprocessor, Value::Joined, &["-fintrinsic-modules-path="]),
    (Role::Preprocessor, Value::Separate, &["-fintrinsic-modules-path"]),
    (Role::General, Value::None, &["-undef", "-trigraphs", "-ansi", "-ffixed-form", "-ffree-form", "-fimplicit-none"]),
    (Role::General, Value::None, &["-fdefault-integer-8", "-fdefault-real-8", "-fdefault-double-8", "-fno-automatic"]),
    (
        Role::General,
        Value::Joined,
        &["-std=", "--std=", "-O", "-ffixed-line-length", "-ffree-line-length", "-fmax-stack-var-size="],
    ),
    (
        Role::General,
        Value::None,
        &["-fshort-enums", "-fno-short-enums", "-mms-bitfields", "-mno-ms-bitfields", "-fno-lto"],
    ),
    (Role::General, Value::Joined, &["-fdefault-real-1", "-freal-4-real-", "-freal-8-real-", "-finteger-4-integer-"]),
    (Role::General, Value::Joined, &["-fpack-struct", "-flto", "-gcc-toolchain=", "-Wp,"]),
    (
        Role::General,
        Value::Either,
        &["-B", "-A", "-isysroot", "-iprefix", "-iwithprefixbefore", "-iwithprefix", "-imultilib"],
    ),
    (Role::General, Value::Separate, &["--param", "--sysroot", "-target", "-arch", "-specs", "-mllvm", "-mmlir"]),
    (Role::General, Value::Separate, &["-Xclang", "-Xflang", "-Xpreprocessor", "-Xassembler", "-wrapper"]),
    (Role::Linker, Value::None, &["-shared", "-static", "-static-pie", "-r", "-rdynamic", "-s", "-pie", "-no-pie"]),
    (Role::Linker, Value::None, &["-nostdlib", "-nodefaultlibs", "-nostartfiles"]),
    (Role::Linker, Value::Joined, &["-Wl,", "-static-lib", "-shared-lib", "-fuse-ld="]),
    (Role::Linker, Value::Either, &["-l", "-L", "-T", "-z"]),
    (Role::Linker, Value::Separate, &["-Xlinker", "-u", "-e", "-rpath", "-framework"]),
    (
        Role::Reporting,
        Value::Separate,
        &["-dumpbase", "-dumpbase-ext", "-dumpdir", "-aux-info", "-MJ", "--serialize-diagnostics"],
    ),
    (Role::Reporting, Value::None, &["-v", "-###", "-w", "-pipe", "--version", "--help", "--verbose"]),
    (
        Role::Reporting,
        Value::Joined,
        &["-W", "-g", "-d", "-pedantic", "-fdiagnostics-", "-fdump-", "-fopt-info", "-save-temps"],
    ),
    (
        Role::Reporting,
        Value::Joined,
        &["-ffile-prefix-map=", "-fdebug-prefix-map=", "-fmacro-prefix-map=", "-frandom-seed="],
    ),
    (Role::Reporting, Value::Joined, &["-print-", "--print-", "-fstack-usage", "-ftime-", "-fcallgraph-info"]),
    (Role::Output, Value::Joined, &["--output="]),
    (Role::Output, Value::Either, &["-o"]),
    (Role::Language, Value::Either, &["-x"]),
];

const MAX_RESPONSE_FILES: usize = 2000;

/// Splits `words`, reading each `@file` in its place.
pub(super) fn split(words: impl IntoIterator<Item = OsString>) -> Result<Vec<Argument>, Error> {
    let mut pending: Vec<OsString> = words.into_iter().collect();
    pending.reverse();
    let (mut arguments, mut language, mut response_files) = (Vec::new(), None::<String>, 0);
    while let Some(word) = pending.pop() {
        if let Some(text) = word.as_bytes().strip_prefix(b"@").and_then(|path| fs::read(OsStr::from_bytes(path)).ok()) {
            response_files += 1;
            if response_files > MAX_RESPONSE_FILES {
                return Err(Error::Usage(format!(
                    "more than {MAX_RESPONSE_FILES} response files; one may name itself"
                )));
            }
            pending.extend(response_words(&text).into_iter().rev());
        } else if let Some(options) = preprocessor_options(&word) {
            pending.extend(options.into_iter().rev());
        } else if word == "-" || !word.as_bytes().starts_with(b"-") {
            let role = Role::Input(SourceKind::of(Path::new(&word), language.as_deref()));
            arguments.push(Argument { words: vec![word.clone()], name: "", value: word, role });
        } else {
            let argument = option(word, &mut pending)?;
            if argument.role == Role::Language {
                language = Some(argument.value.to_string_lossy().into_owned()).filter(|name| name != "none");
            }
            arguments.push(argument);
        }
    }
    Ok(arguments)
}

fn option(word: OsString, pending: &mut Vec<OsString>) -> Result<Argument, Error> {
    let options = OPTIONS.iter().flat_map(|&(role, value, names)| names.iter().map(move |&name| (role, value, name)));
    for (role, takes, name) in options {
        let Some(rest) = word.as_bytes().strip_prefix(name.as_bytes()) else { continue };
        match (takes, rest.is_empty()) {
            (Value::None | Value::Separate, false) => {}
            (Value::Separate | Value::Either, true) => {
                let value = pending.pop().ok_or_else(|| Error::Usage(format!("`{name}` needs a value")))?;
                // As in `-Xpreprocessor -fopenmp`.
                let role = if name.starts_with("-X") && value == "-fopenmp" { Role::Own } else { role };
                return Ok(Argument { words: vec![word, value.clone()], name, value, role });
            }
            _ => return Ok(Argument { value: OsStr::from_bytes(rest).into(), words: vec![word], name, role }),
        }
    }
    Ok(Argument { words: vec![word], name: "", value: OsString::new(), role: Role::General })
}

/// The options in `-Wp,…`, if they are ones that ompkit must see.
fn preprocessor_options(word: &OsStr) -> Option<Vec<OsString>> {
    let list = word.as_bytes().strip_prefix(b"-Wp,")?;
    let mut options: Vec<OsString> = list.split(|&byte| byte == b',').map(|it| OsStr::from_bytes(it).into()).collect();
    if list.starts_with(b"-MD,") || list.starts_with(b"-MMD,") {
        options.insert(1, "-MF".into());
    }
    ["-M", "-D", "-U", "-I", "-i", "-fopenmp"].iter().any(|name| list.starts_with(name.as_bytes())).then_some(options)
}

/// GCC's rules: blanks separate, either quote groups, and a backslash escapes anywhere.
fn response_words(text: &[u8]) -> Vec<OsString> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<Vec<u8>>, None);
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        match byte {
            _ if quote.is_none() && byte.is_ascii_whitespace() => words.extend(word.take()),
            b'\\' => word.get_or_insert_default().extend(bytes.next()),
            b'"' | b'\'' if quote.is_none_or(|open| open == byte) => {
                quote = quote.xor(Some(byte));
                word.get_or_insert_default();
            }
            _ => word.get_or_insert_default().push(byte),
        }
    }
    words.into_iter().chain(word).map(OsString::from_vec).collect()
}
