//! Compiles and runs programs against the headers and the archive.

mod api;
