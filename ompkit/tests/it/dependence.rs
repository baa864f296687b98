//! The dependence test.

use omp_ast::dependence::{Certainty, Dependence, Direction, Obstacle, Remedy};
use omp_ast::{BinaryOp, StmtId, StmtKind, Tree};
use ompkit::Project;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Asks `question` about the loops of `body`, in source order.
fn ask<T>(body: &str, question: impl FnOnce(&Tree, &omp_ast::dependence::Footprint, &[StmtId]) -> T) -> T {
    let mut project = Project::in_memory();
    let head = "double a[99][99], v[999]; int x[99]; void g(void);
        void f(int n, int m, double *p, double *q, double *restrict r)";
    let unit = project.add_text("a.c", format!("{head} {{\nint i, j, k; double t;\n{body}\n}}\n")).unwrap();
    assert_eq!(project.diagnostics(unit), []);
    let (tree, footprint) = project.footprints(unit).last().unwrap();
    let statements = tree.statements_in(tree.procedures.values().next().unwrap().body);
    question(
        tree,
        footprint,
        &statements.filter(|&it| matches!(tree[it].kind, StmtKind::For { .. })).collect::<Vec<_>>(),
    )
}

fn nest(body: &str) -> Result<Vec<Dependence>, Obstacle> {
    ask(body, |tree, footprint, loops| footprint.in_nest(tree, loops))
}

/// The dependences between different iterations, such as `<> <=?`, where `?` marks a doubt and `~` an alias.
fn spell(mut dependences: Vec<Dependence>) -> String {
    dependences.retain(|it| it.directions.iter().any(|&it| it != Direction::Equal));
    let spell = |it: Dependence| {
        let directions = it.directions.iter().map(|&direction| ["<", "=", ">", "*"][direction as usize]);
        directions.chain([["~", "?", ""][it.certainty as usize]]).collect::<String>()
    };
    let mut words: Vec<_> = dependences.into_iter().map(spell).collect();
    words.sort();
    words.dedup();
    words.join(" ")
}

#[test]
fn directions_in_nests() {
    const I: &str = "for (i = 1; i < n; i++)";
    const IJ: &str = "for (i = 1; i < n; i++) for (j = 0; j < m; j++)";
    let cases = [
        (I, "v[i] += 1;", ""),
        (I, "v[i] = v[i - 1];", "<"),
        (I, "v[i] = v[0];", ""),
        (I, "v[2 * i] = v[2 * i + 1];", ""),
        (I, "v[i] = v[i + n];", ""),
        (I, "v[i] = v[i + m];", "<?"),
        (I, "v[x[i]] = 0;", "<?"),
        (I, "{ int next = i + 1; v[next] = v[i + 1]; }", ""),
        (I, "if (i == 3) v[0] = 1;", ""),
        (I, "p[i] = q[i];", "*~"),
        (I, "r[i] = q[i];", ""),
        (I, "p[i] = x[i];", ""),
        (IJ, "a[i][j] = a[i - 1][j + 1];", "<>"),
        (IJ, "a[i][j] = a[i][j - 1];", "=<"),
        (IJ, "v[i * m + j] *= 2;", ""),
        (IJ, "v[i * m + j] = v[(i - 1) * m + j];", "<="),
        ("for (i = n; i > 0; i -= 2)", "v[i] = v[i - 1];", ""),
        ("for (i = 0; i < n; i += m)", "v[i] += 1;", ""),
    ];
    for (loops, body, expected) in cases {
        assert_eq!(spell(nest(&format!("{loops} {body}")).unwrap()), expected, "{loops} {body}");
    }
}

#[test]
fn scalars_have_remedies() {
    let remedy = |body| {
        let dependences = nest(&format!("for (i = 0; i < n; i++) {{ {body} }}")).unwrap();
        dependences.iter().find(|it| it.is_carried_by(0)).unwrap().remedy
    };
    assert_eq!(remedy("t = v[i]; v[i] = t * t;"), Some(Remedy::Private));
    assert_eq!(remedy("t -= v[i];"), Some(Remedy::Reduction(BinaryOp::Add)));
    assert_eq!(remedy("if (v[i] < t) t = v[i];"), Some(Remedy::Reduction(BinaryOp::Min)));
    assert_eq!(remedy("t += v[i]; v[i] = t;"), None);
    assert_eq!(remedy("if (x[i]) t = 1; v[i] = t;"), None);
}

#[test]
fn what_cannot_be_seen_is_an_obstacle() {
    assert_eq!(nest("for (i = 0; i < n; i++) g();").unwrap_err().reason, "a call");
    assert_eq!(
        nest("for (i = 0; i < n; i++) (n ? p : q)[i] = 0;").unwrap_err().reason,
        "an access through a computed pointer"
    );
}

#[test]
fn directions_between_loops() {
    let between = |second: &str| {
        let body = format!("for (i = 0; i < n; i++) v[i] = 0;\nfor (j = 0; j < n; j++) {second}");
        spell(ask(&body, |tree, footprint, it| footprint.between(tree, [it[0], it[1]], &[[it[0], it[1]]])).unwrap())
    };
    assert_eq!(["a[0][j] = v[j];", "a[0][j] = v[j - 1];", "a[0][j] = v[j + 1];"].map(between), ["", "<", ">"]);
}

#[test]
fn threads_have_their_own_numbers() {
    let body = "int omp_get_thread_num(void);\n#pragma omp parallel\n{ int me = omp_get_thread_num();\n\
        for (int i = 0; i < n; i++) a[me][i] = 0;\nfor (int i = 0; i < n; i++) t = a[me + 1][i]; }";
    ask(body, |tree, footprint, it| {
        let team = tree.constructs.iter().next().map(|construct| construct.0);
        assert_eq!(footprint.between(tree, [it[0], it[1]], &[]).unwrap(), []);
        assert_eq!(footprint.between_threads(tree, team, [it[0], it[1]], &[]).unwrap().len(), 1);
    });
}

/// Runs `v[write · (i, j, 1)] = v[read · (i, j, 1)]` over a small nest, and seeks each flow that it has.
fn compare_with_a_run([write, read]: [[i64; 3]; 2], step: usize, triangular: bool) {
    let text = |[a, b, c]: [i64; 3]| format!("v[{a} * i + {b} * j + {c} + 99]");
    let lower = if triangular { "i" } else { "0" };
    let loops = format!("for (i = 0; i < 6; i += {step}) for (j = {lower}; j < 5; j++)");
    let found = nest(&format!("{loops} {} = {};", text(write), text(read))).unwrap();
    let first = |i| if triangular { i } else { 0 };
    let points: Vec<_> = (0..6).step_by(step).flat_map(|i| (first(i)..5).map(move |j| (i, j))).collect();
    let at = |[a, b, c]: [i64; 3], (i, j): (i64, i64)| a * i + b * j + c;
    let compare =
        |a: i64, b: i64| [Direction::Less, Direction::Equal, Direction::Greater][((a - b).signum() + 1) as usize];
    let pairs = points.iter().flat_map(|&a| points.iter().map(move |&b| (a, b)));
    for (a, b) in pairs.filter(|&(a, b)| a < b && at(write, a) == at(read, b)) {
        let directions = [compare(a.0, b.0), compare(a.1 - first(a.0), b.1 - first(b.0))];
        let flow = found.iter().find(|it| it.writes == [true, false] && it.directions == directions).unwrap();
        assert!(triangular || flow.certainty == Certainty::Certain);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 96, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn every_dependence_that_a_run_has_is_found(factors: [[u8; 3]; 2], step in 1..3usize, triangular: bool) {
        compare_with_a_run(factors.map(|it| it.map(|it| i64::from(it % 7) - 3)), step, triangular);
    }
}
