//! The ompkit command.
