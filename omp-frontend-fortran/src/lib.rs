//! ompkit's Fortran front end.
