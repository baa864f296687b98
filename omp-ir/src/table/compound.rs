//! Which leaves combine into one name (6.0 §19.1), and what the `begin` and `end` forms take.

use super::set;
use crate::DirectiveKind::{self, *};
use crate::{Association, ClauseKind, ClauseSet, DirectiveName, Form, Language, Version};

/// The first version in which `inner` may follow `outer` in a name.
fn pair_since(outer: DirectiveKind, inner: DirectiveKind) -> Option<Version> {
    Some(match (outer, inner) {
        (Parallel, For | Sections | Workshare) => Version::V3_0,
        (For | Distribute, Simd) | (Target, Teams) | (Teams, Distribute) | (Distribute, Parallel) => Version::V4_0,
        (Target, Parallel | Simd) | (Taskloop, Simd) => Version::V4_5,
        (Parallel | Teams, Loop) | (Parallel, Master) | (Master, Taskloop) => Version::V5_0,
        (Parallel, Masked) | (Masked, Taskloop) => Version::V5_1,
        (Parallel, Single) | (Teams, Parallel | Workdistribute) | (Target, Task | Taskloop) => Version::V6_0,
        (Parallel | Masked | Single, Task | Taskloop | Target | TargetData) => Version::V6_0,
        (Parallel | Masked | Single | Task | Target | TargetData, Parallel | Simd | Loop) => Version::V6_0,
        _ => return None,
    })
}

/// Whether `name` followed by `leaf` is a legal name or the start of one.
#[inline]
pub(crate) fn can_extend(name: &[DirectiveKind], leaf: DirectiveKind) -> bool {
    if name.last().and_then(|last| pair_since(*last, leaf)).is_none() {
        return false;
    }
    let maps = |leaf: &DirectiveKind| matches!(leaf, Target | TargetData);
    let clashes = name.iter().any(|it| *it == leaf || maps(&leaf) && maps(it));
    let breaks_composite = name.ends_with(&[Distribute, Parallel]) && leaf != For;
    !clashes && !breaks_composite
}

/// The first version that has the name, or none if it is only the start of one.
pub(crate) fn compound_since(name: DirectiveName) -> Option<Version> {
    if name.ends_with(&[Distribute, Parallel]) {
        return None;
    }
    let pairs = name.windows(2).map(|pair| pair_since(pair[0], pair[1]).unwrap_or(Version::V6_0));
    // Before 6.0 the names were listed one by one, and these were not among them.
    let unlisted = name.windows(3).any(|it| matches!(it, [Target, Parallel, Sections | Workshare | Master | Masked]));
    pairs.chain(name.iter().map(|leaf| leaf.spec().versions.added)).chain(unlisted.then_some(Version::V6_0)).max()
}

/// The clauses of all leaves, less those that the combination rules out.
#[inline]
pub(crate) fn allowed_clauses(name: DirectiveName) -> ClauseSet {
    if !name.is_compound() {
        return name.outermost().spec().allowed;
    }
    let (mut allowed, mut ruled_out) = (ClauseSet::EMPTY, ClauseSet::EMPTY);
    for leaf in name.iter() {
        allowed = allowed.union(leaf.spec().allowed);
        match leaf {
            Target => ruled_out.insert(ClauseKind::Copyin),
            Distribute => ruled_out.insert(ClauseKind::Ordered),
            _ => {}
        }
    }
    allowed.without(ruled_out)
}

#[inline]
pub(crate) fn clauses_in_form(name: DirectiveName, form: Form) -> ClauseSet {
    match (form, name.outermost()) {
        (Form::End, _) => name.iter().fold(ClauseSet::EMPTY, |all, leaf| all.union(leaf.spec().on_end)),
        (Form::Begin, DeclareTarget) => const { set![DeviceType Indirect Extension] },
        (Form::Begin, DeclareVariant) => const { set![Match Extension] },
        _ => allowed_clauses(name),
    }
}

pub(crate) fn has_form(name: DirectiveName, form: Form, language: Language) -> bool {
    let leaf = name.outermost();
    let is_delimited = leaf.spec().has_begin && (language == Language::C || matches!(leaf, Metadirective | Assumes));
    let encloses =
        !matches!(name.association(), Association::None | Association::Declaration | Association::Separating);
    match form {
        Form::Plain => true,
        _ if is_delimited || leaf == Extension => true,
        Form::Begin => false,
        Form::End => language == Language::Fortran && encloses,
    }
}
