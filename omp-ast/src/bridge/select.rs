//! Matches and scores context selectors (OpenMP 5.2, section 7.3). Every device is the host's own kind of CPU.

use omp_ir::{Clause, ClauseKind, DirectiveKind, MemoryOrder, Part, Trait, TraitProperty, TraitSelector, TraitSet};

use super::Bridge;
use crate::{Access, Config, ConstructId, DeviceTest, Expr, ExprId, ExprKind, Tree, Type};

/// What selectors are matched against.
pub(super) struct Context<'a> {
    tree: &'a Tree,
    config: &'a Config,
    /// The enclosing constructs from the innermost `target` on, outermost first.
    pub constructs: Vec<DirectiveKind>,
}

/// A selector that matches, or may at run time.
pub(super) struct Candidate {
    /// Its index among those that were offered.
    pub index: usize,
    pub condition: Option<ExprId>,
}

type Selector<'s> = Vec<&'s TraitSelector<ExprId>>;

impl<'a> Context<'a> {
    /// The context inside `construct`. `dispatch` is left out, since it counts only for its own call.
    pub fn new(tree: &'a Tree, config: &'a Config, construct: Option<ConstructId>) -> Self {
        use DirectiveKind::*;
        let mut constructs = Vec::new();
        for kind in construct.into_iter().flat_map(|it| tree.ancestors(it)).map(|it| tree[it].kind) {
            if !matches!(kind, Metadirective | Nothing | Assume | Section | Dispatch) {
                constructs.push(kind);
            }
            if kind == Target {
                break;
            }
        }
        constructs.reverse();
        Self { tree, config, constructs }
    }

    /// The compatible selectors, best first, up to the first that needs no test at run time.
    pub fn rank(&self, selectors: &[Selector<'_>]) -> Vec<Candidate> {
        let scores = selectors.iter().enumerate().filter_map(|(index, it)| Some((index, self.score(it)?)));
        let compatible: Vec<_> = scores.collect();
        let mut ranked = compatible.clone();
        ranked.sort_by_cached_key(|&(index, score)| {
            let is_subset =
                compatible.iter().any(|other| self.is_strict_subset(&selectors[index], &selectors[other.0]));
            std::cmp::Reverse(if is_subset { 0 } else { score })
        });
        let mut candidates = Vec::new();
        for (index, _) in ranked {
            let conditions = selectors[index].iter().filter(|it| it.name == Trait::Condition);
            let condition =
                conditions.filter_map(|it| it.expression().copied()).find(|&it| self.tree.constant(it).is_none());
            candidates.push(Candidate { index, condition });
            if condition.is_none() {
                break;
            }
        }
        candidates
    }

    fn score(&self, selector: &Selector<'_>) -> Option<u128> {
        let power = |exponent: usize| 1u128.checked_shl(exponent as u32).unwrap_or(u128::MAX);
        let depth = self.constructs.len();
        let (mut unmatched, mut total) = (depth, 1u128);
        for selector in selector.iter().rev() {
            let score = match selector.name {
                Trait::Construct(kind) => {
                    unmatched = self.constructs[..unmatched].iter().rposition(|&it| it == kind)?;
                    power(unmatched)
                }
                _ if !self.holds(selector) => return None,
                Trait::Kind if selector.names().all(|name| name == "any") => 0,
                Trait::Kind => power(depth),
                Trait::Arch => power(depth + 1),
                Trait::Isa => power(depth + 2),
                _ => selector.score.and_then(|score| self.tree.constant(score)?.try_into().ok()).unwrap_or(0),
            };
            total = total.saturating_add(score);
        }
        Some(total)
    }

    fn holds(&self, selector: &TraitSelector<ExprId>) -> bool {
        match selector.name {
            Trait::Requires => selector.clauses().all(|wanted| {
                let required = self.tree.requirement(wanted.kind);
                required.is_some_and(|required| required.keyword::<MemoryOrder>() == wanted.keyword())
            }),
            Trait::AtomicDefaultMemOrder => {
                let order = self.tree.requirement(ClauseKind::AtomicDefaultMemOrder).and_then(|it| it.keyword());
                selector.names().all(|name| name == *order.unwrap_or(MemoryOrder::Relaxed).to_string())
            }
            Trait::Condition => selector.expression().is_some_and(|&it| self.tree.constant(it) != Some(0)),
            Trait::Other(name) => self.tree.requirements.iter().any(|clause| name == clause.kind.name()),
            _ => fits_device(selector, self.config),
        }
    }

    fn is_strict_subset(&self, part: &Selector<'_>, whole: &Selector<'_>) -> bool {
        let is_implied = |wanted: &TraitSelector<ExprId>, other: &TraitSelector<ExprId>| {
            let alike = |a: Option<&ExprId>, b: Option<&ExprId>| match (a, b) {
                (Some(&a), Some(&b)) => self.tree.same_expression(a, b),
                _ => a == b,
            };
            (wanted.set, wanted.name) == (other.set, other.name)
                && wanted.names().all(|name| other.names().any(|it| it == name))
                && alike(wanted.expression(), other.expression())
                && alike(wanted.score.as_ref(), other.score.as_ref())
        };
        let size = |selector: &Selector<'_>| selector.iter().map(|it| 1 + it.properties.len()).sum::<usize>();
        size(part) < size(whole) && part.iter().all(|wanted| whole.iter().any(|other| is_implied(wanted, other)))
    }
}

/// Whether the device and this implementation allow a match. A trait that depends on the code always may.
pub fn fits_device<E>(selector: &TraitSelector<E>, config: &Config) -> bool {
    let all_among = |known: &[&str]| selector.names().all(|name| known.iter().any(|it| name == *it));
    match selector.name {
        Trait::Kind if config.has_devices => all_among(&["any", "host", "nohost", "cpu"]),
        Trait::Kind => all_among(&["any", "host", "cpu"]),
        Trait::Arch if cfg!(target_arch = "x86_64") => all_among(&["x86_64", "x86-64", "x86"]),
        Trait::Arch => all_among(&[std::env::consts::ARCH]),
        Trait::Isa => {
            selector.names().all(|name| defines(&name.to_str().to_ascii_uppercase().replace(['.', '-'], "_"), config))
        }
        // The host compiler makes the code, so a program that singles out its vendor behaves as it does natively.
        Trait::Vendor if defines("clang", config) || defines("flang", config) => all_among(&["ompkit", "llvm"]),
        Trait::Vendor => all_among(&["ompkit", "gnu"]),
        Trait::Uid | Trait::Extension => false,
        _ => true,
    }
}

/// Whether the host compiler defines `__name__`. It defines `__AVX2__` when it may use `avx2`, and so on.
fn defines(name: &str, config: &Config) -> bool {
    let definition = format!("#define __{name}__ ");
    config.predefined.split(|&byte| byte == b'\n').any(|line| line.starts_with(definition.as_bytes()))
}

impl Bridge<'_, '_> {
    /// Gives a `when` or `match` clause a condition that covers its `kind` traits and its own condition.
    ///
    /// A procedure is compiled once for the host and the emulated devices, so only a run can tell where it is.
    pub(super) fn add_device_test(&mut self, clause: &mut Clause<ExprId>) {
        let find = |set, name| clause.selectors().find(|it| (it.set, it.name) == (set, name));
        let is_device = |set| {
            let mut kinds = find(set, Trait::Kind)?.names();
            kinds.find(|kind| *kind == "host" || *kind == "nohost").map(|kind| kind == "nohost")
        };
        let expression = |set, name| find(set, name)?.expression().copied();
        let test = DeviceTest {
            current: is_device(TraitSet::Device),
            target: is_device(TraitSet::TargetDevice),
            number: expression(TraitSet::TargetDevice, Trait::DeviceNum),
            condition: expression(TraitSet::User, Trait::Condition),
        };
        if !self.config.has_devices || test.current.or(test.target).is_none() {
            return;
        }
        let tree = self.tree();
        let operands = test.number.into_iter().chain(test.condition).map(|it| (it, Access::Read)).collect();
        let node =
            tree.expressions.alloc(Expr { kind: ExprKind::Opaque(operands), ty: Type::Unknown, range: clause.range });
        tree.device_tests.push((node, test));

        let is_condition = |part: &Part<ExprId>| matches!(part, Part::Selector(it) if it.name == Trait::Condition);
        let score = find(TraitSet::User, Trait::Condition).and_then(|it| it.score);
        let properties = vec![TraitProperty::Expression(node)];
        clause.parts.retain(|part| !is_condition(part));
        clause.parts.push(Part::Selector(Box::new(TraitSelector {
            set: TraitSet::User,
            name: Trait::Condition,
            score,
            properties,
        })));
    }
}
