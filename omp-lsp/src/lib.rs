//! A language server for OpenMP in C and Fortran.
