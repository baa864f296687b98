//! The front end, driven through `Host` on files in memory.

mod directives;
mod forms;
mod incremental;
mod modules;
mod names;
mod project;
mod recovery;
mod show;
mod statements;
