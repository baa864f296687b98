//! A pass over the canonical form.

use ompkit::extend::ast::{Analysis, Tree};
use ompkit::extend::canonical::{Canonical, Role};
use ompkit::extend::{CanonicalPass, Named};
use ompkit::ir::{ClauseKind, ScheduleKind};

/// Gives a guided schedule to each worksharing loop that names none.
pub struct GuidedByDefault;

impl Named for GuidedByDefault {
    fn name(&self) -> &str {
        "guided-by-default"
    }
}

impl CanonicalPass for GuidedByDefault {
    fn run(&self, tree: &Tree, _: &Analysis, canonical: &mut Canonical) {
        canonical.each_leaf(|leaf| {
            let is_open = [ClauseKind::Schedule, ClauseKind::Order].iter().all(|&it| !tree[leaf.construct].has(it));
            if let Role::Worksharing(schedule) = &mut leaf.role
                && is_open
                && tree[leaf.construct].reductions.is_empty()
            {
                schedule.kind = ScheduleKind::Guided;
            }
        });
    }
}
