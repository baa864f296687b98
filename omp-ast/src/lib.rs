//! ompkit's host-neutral tree, its bridge from OpenMPIR and its analyses.
