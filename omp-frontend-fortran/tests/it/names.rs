//! Scopes, attributes, types and constants.

use omp_ast::{Attributes, Config, FortranConfig, SymbolKind};

use crate::project::Project;
use crate::show::{accesses, parse, printed, symbol, ty};

#[test]
fn implicit_rules_reach_dummies_and_internal_procedures() {
    let tree = parse(
        "subroutine s(a, i)\nimplicit real*8 (a-h), logical (l)\ncontains\nsubroutine t\nprint *, a, i, l, x\nend\nend",
    );
    assert_eq!(printed(&tree), "real8 integer4 logical4 real4");
}

#[test]
fn operations_and_designators_have_types() {
    let tree = parse(
        "type t\nreal(8) :: v(3)\ntype(t), pointer :: next\nend type\ntype, extends(t) :: u\nend type\n\
         type(u) :: x, xs(2)\ncomplex z\ninteger*2 k(4, 4)\ncharacter(5) s\n\
         print *, x%next%next%v, xs%v(1), x%t, z * 1d0, k(:, 1) + 1, k(k(1, :), 2) > 0, s // 'it''s', s(1:2), x + x\nend",
    );
    assert_eq!(printed(&tree), "real8[1] real8[1] t complex8 integer4[1] logical4[1] character*9 character*? ?");
}

#[test]
fn intrinsics_have_types() {
    let tree = parse(
        "complex(8) z\nreal a(2, 2)\nprint *, abs(z), real(z), real(1, 8), sum(a), sum(a, 1), sqrt(a), nint(a(1, 1)), \
         size(a, kind=8), transfer(a, z)\nend",
    );
    assert_eq!(printed(&tree), "real8 real8 real8 real4 real4[1] real4[2] integer4 integer8 ?");
}

#[test]
fn constants_are_folded() {
    let tree = parse(
        "use iso_fortran_env\ninteger, parameter :: a = selected_real_kind(r=300), b = kind(1.0_a) * 2**3**0, \
         c = selected_int_kind(10), v(0:4) = 0, d = size(v) + int16, e = -2**2, f = 1 / 0\nend",
    );
    let values = ["a", "b", "c", "d", "e", "f", "v"].map(|name| symbol(&tree, name).value);
    assert_eq!(values, [Some(8), Some(16), Some(8), Some(7), Some(-4), None, None]);
}

#[test]
fn default_kinds_follow_the_flags() {
    let fortran = FortranConfig { default_real_8: true, default_integer_8: true, ..FortranConfig::default() };
    let mut project = Project::with_config(Config { fortran, ..Config::default() });
    let unit = project.unit("a.f90", "print *, 1, x, 1d0, 1.0_4\nend");
    assert_eq!(printed(project.last_tree(unit)), "integer8 real8 real16 real4");
}

#[test]
fn a_generic_is_resolved_only_when_certain() {
    let tree = parse(
        "module m\ninterface g\nmodule procedure a, b\nend interface\ncontains\ninteger function a(i)\nend\n\
         elemental real(8) function b(x)\nintent(in) x\nend\nend\nuse m\nprint *, g(1), g([1.0]), g(1d0)\nend",
    );
    assert_eq!(printed(&tree), "integer4 real8[1] ?");
}

#[test]
fn arguments_follow_the_interface() {
    let tree = parse(
        "real v(9)\ncall t(a, b, k=c, w=v(1))\ncall other(a, a + 1)\ni = size(v)\ncontains\nsubroutine t(i, j, w, k)\n\
         intent(in) i; intent(out) j, w; intent(in out) k; real w(3)\nend\nend",
    );
    assert_eq!(accesses(&tree), "Read Write Update Address Address Read Inquire");
}

#[test]
fn storage_is_static_when_saved_in_any_way() {
    let tree =
        parse("subroutine s(n)\nreal :: a = 1, b, c, d, e, f\ndata b /1/\ncommon c\nequivalence (e, d), (d, c)\nend");
    let is_static = ["a", "b", "c", "d", "e", "f", "n"].map(|name| symbol(&tree, name).has(Attributes::STATIC));
    assert_eq!(is_static, [true, true, true, true, true, false, false]);
    let tree = parse("subroutine s(n)\nsave\nreal a(n), b(2)\nc = 1\nend");
    assert_eq!(
        ["a", "b", "c", "n"].map(|name| symbol(&tree, name).has(Attributes::STATIC)),
        [false, true, true, false]
    );
}

#[test]
fn use_shows_what_is_a_function() {
    let tree = parse(
        "subroutine s(p)\nreal f, sqrt, a(2)\ncharacter(2) c\ng(x) = x\nc(1:1) = 'a'\ny = f(1) + sqrt(a(1))\ncall p\nend",
    );
    use SymbolKind::*;
    let kinds = ["f", "sqrt", "p", "g", "a", "c"].map(|name| symbol(&tree, name).kind);
    assert_eq!(kinds, [Function, Function, Function, StatementFunction, Variable, Variable]);
    assert!(symbol(&tree, "sqrt").has(Attributes::INTRINSIC));
}

#[test]
fn constructs_have_names_of_their_own() {
    let tree = parse(
        "subroutine s(p)\nclass(*) p(:)\nselect type (q => p)\ntype is (real(8))\nprint *, q\nend select\n\
         block\nlogical x\nprint *, x\nend block\nprint *, x, [(x, k = 1, 2)]\nend",
    );
    assert_eq!(printed(&tree), "real8[1] logical4 real4 real4[1]");
    let omp_ast::Home::Item { scope, .. } = symbol(&tree, "k").home else { panic!() };
    assert_ne!(scope, tree.procedures.values().next().unwrap().scope);
}

#[test]
fn a_functions_type_may_use_its_own_names() {
    let tree = parse("real(c_double) function f() result(r)\nuse iso_c_binding\ndimension r(2)\nend");
    assert_eq!(ty(&symbol(&tree, "r").ty), "real8[1]");
}
