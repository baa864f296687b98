//! Makes the host compiler's dependency rules name the user's files.
//!
//! The host compiler sees a temporary copy, into which some headers are inlined, and headers in ompkit's cache, which
//! may be deleted. Its rules go to a temporary file, and are mended on the way to where they were asked for.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use ompkit::{Argument, Error, Flags, Role, SourceKind};

use super::fortran::is_generated_module;
use super::source::Source;
use super::support::SupportFiles;
use super::{Driver, Mode, renamed};
use crate::session::write_output;

pub(super) struct Dependencies {
    temporary: PathBuf,
    /// `None` for standard output.
    destination: Option<PathBuf>,
}

impl Dependencies {
    /// Changes `line` to write its rules to a temporary file, if it writes any.
    pub fn redirect(
        driver: &Driver,
        source: &Source,
        kind: SourceKind,
        line: &mut Vec<Argument>,
    ) -> Result<Option<Self>, Error> {
        let flags = driver.flags();
        let only_rules = flags.has("-M") || flags.has("-MM");
        let beside = flags.has("-MD") || flags.has("-MMD");
        if !only_rules && !beside || kind.language().is_none() {
            return Ok(None);
        }
        let default = match flags.output() {
            output if !beside => output.map(Path::to_owned),
            Some(output) => Some(output.with_extension("d")),
            None => Some(renamed(&source.path, "d").into()),
        };
        let destination = flags.values("-MF").next_back().map(PathBuf::from).or(default);
        let temporary = driver.scratch.root()?.join("rules.d");
        line.retain(|argument| argument.name != "-MF" && (beside || argument.role != Role::Output));
        let mut extra = vec![OsStr::new("-MF"), temporary.as_ref()];
        // The rule's target would otherwise be a temporary object.
        let object = renamed(&source.path, "o");
        if driver.mode == Mode::Link && !flags.has("-MT") && !flags.has("-MQ") {
            extra.extend([OsStr::new("-MQ"), flags.output().map_or(&*object, Path::as_os_str)]);
        }
        line.extend(Flags::parse(extra)?.arguments);
        Ok(Some(Self { temporary, destination }))
    }

    pub fn publish(self, driver: &Driver, source: &Source) -> Result<(), Error> {
        // A compiler that does not preprocess a file writes no rules for it.
        let Ok(text) = fs::read(&self.temporary) else { return Ok(()) };
        let (flags, project) = (driver.flags(), &driver.session.project);
        let (support, scratch) = (SupportFiles::new(driver)?, escape(driver.scratch.root()?));
        let mut words = first_rule(&text);
        words.retain(|word| !is_generated_module(word.rsplit(|&byte| byte == b'/').next().unwrap_or_default()));
        let colon = words.iter().position(|word| word.ends_with(b":")).map_or(words.len(), |index| index + 1);
        let (targets, known) = words.split_at(colon);
        let with_system = flags.has("-M") || flags.has("-MD");
        let read = source.unit.iter().filter(|_| source.copy.is_some()).flat_map(|&unit| project.included_files(unit));
        let read = read.filter(|&(_, system)| with_system || !system).map(|(path, _)| escape(&path));
        let main = Some(escape(&source.path)).filter(|_| source.path != *"-");
        let known = known.iter().filter(|word| !word.starts_with(&scratch) && !support.holds(word));
        let mut seen = HashSet::new();
        let mut files: Vec<Vec<u8>> =
            main.clone().into_iter().chain(read).chain(known.map(|word| word.to_vec())).collect();
        files.retain(|file| seen.insert(file.strip_prefix(b"./").unwrap_or(file).to_vec()));

        let mut rules = targets.join(&b' ');
        for (index, file) in files.iter().enumerate() {
            rules.extend([if index == 0 { &b" "[..] } else { b" \\\n " }, file].concat());
        }
        rules.push(b'\n');
        for file in files.iter().skip(main.iter().count()).filter(|_| flags.has("-MP")) {
            rules.extend([file, &b":\n"[..]].concat());
        }
        write_output(self.destination.as_deref(), &rules)
    }
}

/// The words of the first rule, still escaped.
fn first_rule(text: &[u8]) -> Vec<&[u8]> {
    let (mut words, mut start, mut position) = (Vec::new(), 0, 0);
    loop {
        let (skip, separates) = match text[position..] {
            [b'\\', b'\n', ..] => (2, true),
            [b'\\', _, ..] => (2, false),
            [b' ' | b'\n', ..] | [] => (1, true),
            _ => (1, false),
        };
        if separates {
            words.extend(Some(&text[start..position]).filter(|word| !word.is_empty()));
            start = position + skip;
        }
        if matches!(text[position..], [] | [b'\n', ..]) {
            return words;
        }
        position += skip;
    }
}

/// A path as Make reads it.
fn escape(path: &Path) -> Vec<u8> {
    let path = path.strip_prefix(".").unwrap_or(path).as_os_str().as_encoded_bytes();
    let prefix = |byte| match byte {
        b' ' | b'\t' | b'#' => Some(b'\\'),
        b'$' => Some(b'$'),
        _ => None,
    };
    path.iter().flat_map(|&byte| prefix(byte).into_iter().chain([byte])).collect()
}
