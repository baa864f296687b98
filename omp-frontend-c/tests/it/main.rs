//! The C front end, through the `Host` interface.

mod directives;
mod headers;
mod incremental;
mod limits;
mod recovery;
mod semantics;
mod support;
mod tree;
