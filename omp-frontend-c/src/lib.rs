//! ompkit's C front end.
