//! Which leaves combine into one name.

use super::directives::set;
use crate::DirectiveKind::*;
use crate::{ClauseKind, ClauseSet, DirectiveName};

/// The clauses of all leaves, less those that the combination rules out.
pub(crate) fn allowed_clauses(name: DirectiveName) -> ClauseSet {
    let mut allowed = name.outermost().spec().allowed;
    for pair in name.windows(2) {
        allowed = allowed.union(pair[1].spec().allowed);
    }
    if !name.is_compound() {
        return allowed;
    }
    for leaf in name.iter() {
        allowed = allowed.without(match leaf {
            Target => const { set![Copyin] },
            Distribute => const { set![Ordered] },
            _ => ClauseSet::EMPTY,
        });
    }
    allowed
}
