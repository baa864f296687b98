//! What an edit makes the parser do again.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::project::Project;

const MODULE: &str =
    "module m\nreal x\ncontains\nsubroutine a(k)\ninteger k\nk = 1\nend\nsubroutine b\nx = 2\nend\nend\n";
const USERS: &str =
    "subroutine c\nuse m\ncall a(i)\nend\nsubroutine d\nuse m\nx = 3\nend\nsubroutine e\ninclude 'e.h'\nend\n";

fn reparsed(path: &str, text: &str) -> Vec<String> {
    let mut project = Project::new();
    project.write("e.h", "real y\n");
    project.unit("m.f90", MODULE);
    project.unit("u.f90", USERS);
    assert_eq!(project.reparsed(), ["m", "a", "b", "c", "d", "e"]);
    project.write(path, text);
    project.reparsed()
}

#[test]
fn a_comment_or_blank_line_parses_nothing() {
    assert_eq!(reparsed("m.f90", &format!("! a\n\n{}", MODULE.replace("k = 1", "  K = 1 ! b\n"))), [""; 0]);
}

#[test]
fn a_body_edit_parses_only_its_procedure() {
    assert_eq!(reparsed("m.f90", &MODULE.replace("k = 1", "k = 1 + x\nk = 2")), ["a"]);
    assert_eq!(reparsed("u.f90", &USERS.replace("x = 3", "x = (3")), ["d"]);
}

#[test]
fn an_interface_edit_reaches_the_callers() {
    assert_eq!(reparsed("m.f90", &MODULE.replace("integer k", "integer, value :: k")), ["a", "c"]);
}

#[test]
fn an_edit_to_a_module_or_included_file_reaches_its_users() {
    assert_eq!(reparsed("m.f90", &MODULE.replace("real x", "integer x")), ["m", "b", "c", "d"]);
    assert_eq!(reparsed("e.h", "integer y\n"), ["e"]);
}

const PIECES: &[&str] = &[
    "\n",
    "end",
    "end\n",
    "(",
    ")",
    "&",
    "'",
    "!",
    "contains\n",
    "use m\n",
    "subroutine z\n",
    "do i = 1, 2\n",
    "!$omp ",
    "type t\n",
    "interface\n",
    "module m\n",
    "10 ",
    "     +",
    ",",
    "=",
    "%",
    "/",
    "::",
    "5h",
    ";",
    "\t",
    "if (x) ",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn edits_give_what_a_fresh_project_does(
        is_fixed: bool,
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..6_usize, prop::sample::select(PIECES)), 1..8),
    ) {
        let (path, indent) = if is_fixed { ("a.f", "\n      ") } else { ("a.f90", "\n") };
        let mut text = format!("\n{MODULE}{USERS}").replace('\n', indent);
        let (mut project, unit) = Project::of(path, &text);
        for (place, length, piece) in edits {
            let start = place.index(text.len());
            text.replace_range(start..text.len().min(start + length), piece);
            project.write(path, &text);
            let (fresh, fresh_unit) = Project::of(path, &text);
            prop_assert_eq!(project.diagnostics(unit), fresh.diagnostics(fresh_unit));
            prop_assert_eq!(project.trees(unit), fresh.trees(fresh_unit));
        }
    }
}
