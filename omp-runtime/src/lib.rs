//! The support code that ompkit links into lowered programs.
