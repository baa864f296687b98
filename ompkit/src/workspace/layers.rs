//! Joins the options of a project's files with those of the command line.

use std::path::Path;

use super::search::{identity, shorten};
use crate::{Argument, Flags, Role};

/// What of `flags` bears on reading a source, with paths that start from `folder` made to start from the working one.
///
/// Some options are passed on when the host compiler is asked for its macros. Looking at a project must not run its
/// code, so none is kept that could load a plug-in or choose a program.
pub(super) fn from_file(mut flags: Flags, folder: &Path) -> Flags {
    flags.arguments.retain(shapes_source);
    for argument in &mut flags.arguments {
        let path = folder.join(&argument.value);
        let is_path = match argument.name {
            "-D" | "-U" => false,
            // One that is not there is sought like any header.
            "-include" => path.exists(),
            _ => argument.role == Role::Preprocessor && !argument.value.is_empty(),
        };
        if is_path {
            argument.value = shorten(&identity(&path)).into();
        }
    }
    flags
}

fn shapes_source(argument: &Argument) -> bool {
    let word = argument.words[0].to_string_lossy();
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| word.starts_with(prefix));
    match argument.role {
        Role::Preprocessor => true,
        Role::General if starts(&["--sysroot", "-isysroot", "--target=", "-target", "-std=", "--std=", "-O"]) => true,
        Role::General if starts(&["-pthread", "-nostdinc", "-ansi", "-undef", "-trigraphs"]) => true,
        Role::General => {
            let names_file = word.contains("plugin") || word.contains("module") || word.contains(['/', '|']);
            starts(&["-f", "-m"]) && argument.words.len() == 1 && !names_file && !starts(&["-fdeps", "-fcompare"])
        }
        _ => false,
    }
}

/// The options of all `layers`, of which later ones win.
pub(super) fn join(layers: &[&Flags]) -> Flags {
    // The first folder that has a header wins, whereas the last definition of a macro does.
    let is_folder = |argument: &&Argument| matches!(argument.name, "-I" | "-iquote" | "-isystem");
    let folders = layers.iter().rev().flat_map(|layer| &layer.arguments).filter(is_folder);
    let others = layers.iter().flat_map(|layer| &layer.arguments).filter(|argument| !is_folder(argument));
    Flags {
        arguments: folders.chain(others).cloned().collect(),
        version: layers.iter().rev().find_map(|layer| layer.version),
        ..layers.last().map(|&last| last.clone()).unwrap_or_default()
    }
}
