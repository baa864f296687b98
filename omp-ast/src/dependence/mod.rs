//! The one dependence test, which serves race warnings, barrier removal and the legality of loop transformations.
//!
//! Subscripts, loop bounds and conditions are read as polynomials over iteration numbers, following assignments to
//! scalars. A flattened subscript such as `i * n + j` is taken apart.

pub(crate) mod footprint;
pub(crate) mod meeting;
pub(crate) mod polynomial;
pub(crate) mod solver;
mod uses;
mod values;
mod walk;

pub use footprint::Footprint;
use footprint::{Context, GuardId, LoopId, Role, Step, Storage, Use};
use meeting::{Meeting, Scope, Spacing, Verdict};
use omp_ir::{Language, TokenRange};
use solver::Relation;

use crate::types::c;
use crate::{
    Access, Attributes, BinaryOp, ConstructId, Db, ExprKind, Home, Item, Node, OpaqueKind, StmtId, StmtKind, Symbol,
    SymbolId, Tree, Type, TypeClass, UnaryOp,
};

/// The most pairs of accesses that one question may compare.
const MAX_PAIRS: usize = 1 << 16;

/// The footprint of `item`. It is made again only when the item's tree changes.
pub fn footprint<'db>(db: &'db dyn Db, item: Item<'db>) -> &'db Footprint {
    walked(db, item)
}

pub(crate) fn keep_footprints(db: &mut dyn Db, count: usize) {
    walked::set_lru_capacity(db, count);
}

#[salsa::tracked(returns(ref), lru = 0)]
fn walked<'db>(db: &'db dyn Db, item: Item<'db>) -> Footprint {
    Footprint::of(crate::tree(db, item), crate::analysis(db, item))
}

/// Two accesses, at least one of them a write, that may touch the same storage.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dependence {
    /// The tokens of each access.
    pub accesses: [TokenRange; 2],
    /// The variable at the base of each.
    pub variables: [SymbolId; 2],
    /// Whether each writes.
    pub writes: [bool; 2],
    /// For each loop asked about, how the logical iteration of the first access compares with that of the second.
    pub directions: Vec<Direction>,
    /// How sure it is.
    pub certainty: Certainty,
    /// What would remove it, if anything.
    pub remedy: Option<Remedy>,
}

/// How two iteration numbers compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// The first is earlier.
    Less,
    /// They are the same.
    Equal,
    /// The first is later.
    Greater,
    /// They may compare in any way.
    Any,
}

/// How sure a [`Dependence`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Certainty {
    /// It exists only if two pointers, or a pointer and a variable, overlap.
    IfAliased,
    /// It could not be ruled out.
    Possible,
    /// It exists if the loops are long enough.
    Certain,
}

/// A clause that would remove the dependences on a scalar between the iterations of the outermost loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Remedy {
    /// Each iteration sets it before using it. It needs `lastprivate` if its value is used after the loop.
    Private,
    /// It is only accumulated into, with this operator.
    Reduction(BinaryOp),
}

/// Code whose accesses are not known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Obstacle {
    /// Where.
    pub range: TokenRange,
    /// What it is, as a noun phrase.
    pub reason: &'static str,
}

/// Who runs two statements that are compared.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Runners {
    One,
    /// The threads of a `parallel` construct, or of the caller's team.
    Team(Option<ConstructId>),
    /// Any threads, of regions that share all they do not privatise.
    Regions,
}

impl Dependence {
    /// Whether the loop at `level` may be the outermost in which the two iterations differ.
    pub fn is_carried_by(&self, level: usize) -> bool {
        let may_be_equal = |direction: &Direction| matches!(direction, Direction::Equal | Direction::Any);
        self.directions.iter().take(level).all(may_be_equal)
            && self.directions.get(level).is_some_and(|it| *it != Direction::Equal)
    }
}

impl Footprint {
    /// The dependences in the nest of `loops`, outermost first, within one run of the nest.
    ///
    /// The first access of each runs first, so its first direction other than `Equal` is `Less` or `Any`. Variables
    /// that are declared or privatised in the innermost loop, and the variables of counted loops, are left out.
    pub fn in_nest(&self, tree: &Tree, loops: &[StmtId]) -> Result<Vec<Dependence>, Obstacle> {
        let Some(&outermost) = loops.first() else { return Ok(Vec::new()) };
        let pairs: Vec<_> = loops.iter().map(|&it| [it, it]).collect();
        let mut found = self.between(tree, [outermost; 2], &pairs)?;
        found.retain(|it| it.directions.iter().find(|&&it| it != Direction::Equal) != Some(&Direction::Greater));
        Ok(found)
    }

    /// The dependences from the accesses of one statement to those of another, in one iteration of the loops around
    /// both. Each of `pairs` is a loop of the first statement and one of the second, to give a direction for.
    ///
    /// Two loops can be fused if no direction is `Greater` or `Any`.
    pub fn between(
        &self,
        tree: &Tree,
        statements: [StmtId; 2],
        pairs: &[[StmtId; 2]],
    ) -> Result<Vec<Dependence>, Obstacle> {
        self.compare(tree, statements, pairs, Runners::One)
    }

    /// Like [`Self::between`], when different threads run the two statements: those of the `parallel` construct
    /// `team`, or of the caller's team. Their private variables are left out, but not what those point to.
    ///
    /// Two worksharing loops that give each thread the same iterations need no barrier if all directions are `Equal`.
    pub fn between_threads(
        &self,
        tree: &Tree,
        team: Option<ConstructId>,
        statements: [StmtId; 2],
        pairs: &[[StmtId; 2]],
    ) -> Result<Vec<Dependence>, Obstacle> {
        self.compare(tree, statements, pairs, Runners::Team(team))
    }

    /// Like [`Self::between_threads`], for the bodies of `parallel` constructs and the code between them.
    pub fn between_regions(
        &self,
        tree: &Tree,
        statements: [StmtId; 2],
        pairs: &[[StmtId; 2]],
    ) -> Result<Vec<Dependence>, Obstacle> {
        self.compare(tree, statements, pairs, Runners::Regions)
    }

    fn compare(
        &self,
        tree: &Tree,
        statements: [StmtId; 2],
        pairs: &[[StmtId; 2]],
        runners: Runners,
    ) -> Result<Vec<Dependence>, Obstacle> {
        let team = if let Runners::Team(team) = runners { Some(team) } else { None };
        let ranges = statements.map(|statement| tree[statement].range);
        let range = ranges[0].cover(ranges[1]);
        statements.iter().try_for_each(|&statement| self.obstacle(tree, statement))?;
        let loop_of = |it: StmtId| {
            self.loop_of
                .get(&it)
                .copied()
                .ok_or(Obstacle { range: tree.head(it), reason: "a loop that is not analysed" })
        };
        let loops =
            pairs.iter().map(|pair| Ok([loop_of(pair[0])?, loop_of(pair[1])?])).collect::<Result<Vec<_>, _>>()?;
        let innermost = |side: usize| pairs.last().map(|it| tree[it[side]].range);
        let uses = [0, 1].map(|side| self.shared_uses(tree, ranges[side], innermost(side), runners));
        if uses[0].len().saturating_mul(uses[1].len()) > MAX_PAIRS {
            return Err(Obstacle { range: tree.head(statements[0]), reason: "more accesses than can be compared" });
        }
        let differs = |symbol| match team {
            Some(Some(team)) => self.is_written_in(symbol, tree[team].range),
            Some(None) => !tree[symbol].has(Attributes::STATIC) || self.writes.contains_key(&symbol),
            None => false,
        };
        let scope = Scope { range, team, lockstep: &[], differs: &differs };
        let (mut found, mut remedies) = (Vec::new(), rustc_hash::FxHashMap::default());
        for (first, second) in uses[0].iter().flat_map(|&a| uses[1].iter().map(move |&b| (a, b))) {
            let (writes, symbols) =
                ([first, second].map(|it| it.access.may_write()), first.location.symbol.zip(second.location.symbol));
            let Some(variables) = symbols.filter(|_| writes[0] || writes[1]).map(<[_; 2]>::from) else { continue };
            let mut results = Vec::new();
            if first.location.storage == second.location.storage {
                let meeting = Meeting::new(self, &scope, [first, second]);
                meeting.into_iter().for_each(|mut it| self.directions(&mut it, &loops, [first, second], &mut results));
            }
            // Each thread's own pointer may lead anywhere.
            let is_own_pointer = |it: &Use| team.is_some_and(|team| it.location.storage.is_per_thread(tree, team));
            // A store gives allocated memory a new type, so it may overwrite what had another.
            let retypes = runners != Runners::One && writes[1] && statements[0] != statements[1];
            if may_alias(self, tree, range, [first, second], retypes)
                || variables[0] == variables[1] && is_own_pointer(first)
            {
                results.push((vec![Direction::Any; loops.len()], Certainty::IfAliased));
            }
            let remedy = (!results.is_empty() && statements[0] == statements[1])
                .then(|| *remedies.entry(first.order).or_insert_with(|| self.remedy(first, &uses[0])))
                .flatten();
            for (directions, certainty) in results {
                let is_same_iteration = directions.iter().all(|&it| it == Direction::Equal);
                let repeats = statements[0] != statements[1] || runners != Runners::One && loops.is_empty();
                if repeats || !is_same_iteration || first.order < second.order {
                    found.push(Dependence {
                        accesses: [first.range, second.range],
                        variables,
                        writes,
                        directions,
                        certainty,
                        remedy,
                    });
                }
            }
        }
        Ok(found)
    }

    fn obstacle(&self, tree: &Tree, statement: StmtId) -> Result<(), Obstacle> {
        let is_harmless = |callee: SymbolId| {
            let callee = &tree[callee];
            match tree.language {
                Language::C => {
                    callee.has(Attributes::SYSTEM | Attributes::INTRINSIC) && is_pure_routine(callee.name.as_bytes())
                }
                Language::Fortran => {
                    callee.has(Attributes::INTRINSIC) && callee.has(Attributes::PURE | Attributes::ELEMENTAL)
                }
            }
        };
        for node in tree.descendants(statement) {
            let (range, reason) = match node {
                Node::Stmt(it) => match &tree[it].kind {
                    StmtKind::Opaque(opaque) if opaque.kind == OpaqueKind::Io => (tree[it].range, "input or output"),
                    StmtKind::Opaque(_) | StmtKind::Error => (tree[it].range, "a statement that is not analysed"),
                    StmtKind::Expression(call)
                        if tree.language == Language::Fortran && matches!(tree[*call].kind, ExprKind::Call { .. }) =>
                    {
                        (tree[it].range, "a call")
                    }
                    _ => continue,
                },
                Node::Expr(it, access) => match tree[it].kind {
                    _ if access == Access::Inquire => continue,
                    _ if tree[it].ty.is_volatile() => (tree[it].range, "a volatile access"),
                    ExprKind::Call { callee, .. } if !tree.symbol_of(callee).is_some_and(is_harmless) => {
                        (tree[it].range, "a call")
                    }
                    _ if tree.may_be_defined_operation(it) => (tree[it].range, "an operation on a derived type"),
                    ExprKind::Error => (tree[it].range, "an expression with a fault"),
                    ExprKind::Index { .. } | ExprKind::Member { .. } | ExprKind::Unary(UnaryOp::Dereference, _)
                        if tree.base_variable(it).is_none()
                            && !self.uses_in(tree[it].range).any(|access| access.range == tree[it].range) =>
                    {
                        (tree[it].range, "an access through a computed pointer")
                    }
                    _ => continue,
                },
            };
            return Err(Obstacle { range, reason });
        }
        Ok(())
    }

    fn uses_in(&self, range: TokenRange) -> impl Iterator<Item = &Use> {
        let first = self.by_token.partition_point(|&index| self.uses[index].range.start < range.start);
        let inside =
            self.by_token[first..].iter().map(|&index| &self.uses[index]).take_while(|it| it.range.start < range.end);
        let mut inside: Vec<_> = inside.filter(|access| range.contains_range(access.range)).collect();
        inside.sort_by_key(|access| access.order);
        inside.into_iter()
    }

    /// The accesses in `range` to what outlives an iteration of `innermost`, or the range itself.
    fn shared_uses(
        &self,
        tree: &Tree,
        range: TokenRange,
        innermost: Option<TokenRange>,
        runners: Runners,
    ) -> Vec<&Use> {
        let indices: rustc_hash::FxHashSet<_> =
            self.uses_in(range).filter(|it| it.role == Role::Index).map(|it| it.location.storage).collect();
        let is_inside = |access: &Use| match access.location.storage {
            Storage::Automatic(symbol, owner) if !access.location.is_indirect() => {
                let inside = innermost.unwrap_or(range);
                tree[symbol].is_declared_in(inside)
                    || owner.is_some_and(|it| range.contains_range(tree[it].range) && !tree[it].declares(&tree[symbol]))
            }
            _ => false,
        };
        let is_index = |access: &Use| indices.contains(&access.location.storage) && self.is_counted(access);
        let is_own = |access: &Use| match (runners, access.location.storage) {
            (Runners::One, _) => is_index(access),
            (Runners::Regions, storage) => matches!(storage, Storage::Automatic(_, Some(_))) && is_index(access),
            // Another thread may hold a pointer to a private variable.
            (Runners::Team(team), storage) => {
                let is_exposed = |it: SymbolId| self.exposed.contains(&it) || tree[it].has(Attributes::TARGET);
                storage.is_per_thread(tree, team)
                    && !access.location.is_indirect()
                    && !access.location.symbol.is_some_and(is_exposed)
            }
        };
        // Taking an address touches nothing; what is done through it is an access of its own.
        let touches = |access: &Use| access.access != Access::Address || matches!(access.role, Role::Clause(_));
        self.uses_in(range).filter(|access| !is_inside(access) && !is_own(access) && touches(access)).collect()
    }

    /// Whether `access` sets the variable of a counted loop, or reads it inside that loop.
    fn is_counted(&self, access: &Use) -> bool {
        let mut around = self.loops_around(access.context.within);
        access.role == Role::Index
            || around.any(|it| self.loops[it].variable.is_some() && self.loops[it].variable == access.location.symbol)
    }

    fn directions(
        &self,
        meeting: &mut Meeting<'_>,
        loops: &[[LoopId; 2]],
        uses: [&Use; 2],
        results: &mut Vec<(Vec<Direction>, Certainty)>,
    ) {
        let mut pending = vec![(Vec::new(), Vec::new())];
        while let Some((directions, spacings)) = pending.pop() {
            let verdict = meeting.solve(&spacings);
            let Some(&pair) = loops.get(directions.len()).filter(|_| verdict != Verdict::Never) else {
                let certainty = if verdict == Verdict::Certainly { Certainty::Certain } else { Certainty::Possible };
                results.extend((verdict != Verdict::Never).then_some((directions, certainty)));
                continue;
            };
            let encloses = (0..2).all(|side| self.loops_around(uses[side].context.within).any(|it| it == pair[side]));
            let is_ordered = pair.iter().all(|&it| self.loops[it].stride.is_some());
            let spacing = |sign, offset, relation| Some(Spacing { loops: pair, sign, offset, relation });
            let cases = match () {
                () if !encloses || !is_ordered && pair[0] != pair[1] || results.len() > 81 => {
                    vec![(Direction::Any, None)]
                }
                () if !is_ordered => vec![
                    (Direction::Any, spacing(1, 0, Relation::NotZero)),
                    (Direction::Equal, spacing(1, 0, Relation::Zero)),
                ],
                () => vec![
                    (Direction::Greater, spacing(-1, -1, Relation::NotNegative)),
                    (Direction::Equal, spacing(1, 0, Relation::Zero)),
                    (Direction::Less, spacing(1, -1, Relation::NotNegative)),
                ],
            };
            for (direction, spacing) in cases {
                pending.push(([&directions[..], &[direction]].concat(), [&spacings[..], spacing.as_slice()].concat()));
            }
        }
    }

    /// What would give each iteration its own copy of the scalar that `access` touches, among `uses`.
    pub(crate) fn remedy(&self, access: &Use, uses: &[&Use]) -> Option<Remedy> {
        let same = || uses.iter().filter(|other| other.location.storage == access.location.storage);
        if same().any(|other| !other.location.path.is_empty() || other.trail.is_some()) {
            return None;
        }
        if let Role::Accumulates(operator) = access.role
            && same().all(|other| other.role == access.role)
        {
            return Some(Remedy::Reduction(operator));
        }
        // Each read must follow a write that runs whenever the read does.
        let mut set = rustc_hash::FxHashSet::default();
        for other in same() {
            let Context { within, guard, .. } = other.context;
            if other.access == Access::Write {
                let mut covered = Some(guard);
                while let Some(guard) = covered {
                    set.insert((within, guard));
                    covered = guard.and_then(|it| self.joined(it, |other| set.contains(&(within, Some(other)))));
                }
                continue;
            }
            let guards = || std::iter::successors(Some(guard), |it| Some(self.guards[(*it)?].parent)).take(64);
            let mut loops = self.loops_around(within).map(Some).chain([None]);
            if !loops.any(|within| guards().any(|guard| set.contains(&(within, guard)))) {
                return None;
            }
        }
        Some(Remedy::Private)
    }

    /// The guard around `guard`, if what is done under `guard` and under those that `is_done` is done for all of it.
    fn joined(&self, guard: GuardId, is_done: impl Fn(GuardId) -> bool) -> Option<Option<GuardId>> {
        let guard = &self.guards[guard];
        (guard.conditions.is_empty() || guard.opposite.is_some_and(is_done)).then_some(guard.parent)
    }
}

/// Whether a library routine of this name touches no variable of the program.
fn is_pure_routine(name: &[u8]) -> bool {
    const MATHEMATICS: &str = "\
        abs acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 expm1 fabs fdim \
        floor fma fmax fmin fmod hypot isfinite isinf isnan labs llabs log log10 log1p log2 lrint lround nearbyint \
        pow rint round sin sinh sqrt tan tanh trunc creal cimag cabs conj expect";
    let name = name.strip_prefix(b"__builtin_").unwrap_or(name);
    let is_listed = |name: &[u8]| MATHEMATICS.split_whitespace().any(|it| it.as_bytes() == name);
    is_listed(name)
        || name.strip_suffix(b"f").or(name.strip_suffix(b"l")).is_some_and(is_listed)
        || matches!(name, b"omp_get_max_threads" | b"omp_get_num_threads")
}

/// Whether the accesses may meet by some other way than their paths from one variable.
fn may_alias(footprint: &Footprint, tree: &Tree, range: TokenRange, uses: [&Use; 2], retypes: bool) -> bool {
    let hops = uses.map(|it| it.location.path.iter().filter(|step| **step == Step::Through).count());
    let Some((first, second)) = uses[0].location.symbol.zip(uses[1].location.symbol) else { return true };
    let symbols = [&tree[first], &tree[second]];
    let classes = uses.map(|it| it.class);
    let is_c = tree.language == Language::C;
    // C's character types, which count as integers, may alias anything.
    let is_open =
        |class| matches!(class, TypeClass::Unknown | TypeClass::Record | TypeClass::Vector | TypeClass::Complex);
    let is_bytes = |side: usize| is_c && classes[side] == TypeClass::Integer && uses[side].size == Some(1);
    if first != second && (0..2).any(|side| may_share_storage(symbols[side], symbols[1 - side])) {
        return true;
    }
    let has_types = !classes.into_iter().any(is_open) && !(0..2).any(is_bytes);
    if hops == [0, 0] || classes[0] != classes[1] && has_types && !(is_c && retypes && !hops.contains(&0)) {
        return false;
    }
    if uses[0].location.storage == uses[1].location.storage && hops[0] == hops[1] {
        // One pointer is followed by its subscripts, but several rows or members may point to the same place.
        let prefix = |access: &Use| access.location.path.iter().rposition(|step| *step == Step::Through).unwrap_or(0);
        let [a, b] = uses.map(|it| &it.location.path[..prefix(it)]);
        return a != b
            || a.iter()
                .any(|step| !matches!(step, Step::Member(_) | Step::Through) && *step != Step::Element(0.into()))
            || footprint.is_set_in(first, range);
    }
    let spans = |it: &Symbol| match it.home {
        Home::Item { scope, .. } => {
            it.has(Attributes::PARAMETER) || tree[scope].range.contains_range(range) && !it.is_declared_in(range)
        }
        _ => true,
    };
    (0..2).all(|side| match (hops[side], &symbols[side].ty) {
        (0, _) if is_c => symbols[side].has(Attributes::STATIC) || footprint.exposed.contains(&[first, second][side]),
        (0, _) => {
            symbols[side].has(Attributes::TARGET)
                || symbols[1 - side].has(Attributes::CRAY_POINTEE)
                || symbols[1 - side].selector.is_some()
        }
        (1, Type::C(ty)) => {
            // `restrict` holds only within its block, and not against pointers that are made from it.
            let other = [first, second][1 - side];
            let is_given = tree[other].has(Attributes::PARAMETER) && !footprint.repointings.contains_key(&other);
            let is_apart = hops[1 - side] == 0 || hops[1 - side] == 1 && tree[other].ty.is_pointer() && is_given;
            !(ty.qualifiers.contains(c::Qualifiers::RESTRICT) && is_apart && spans(symbols[side]))
        }
        _ => true,
    })
}

/// Whether Fortran lets `variable` be another name for some of the storage of `other`.
fn may_share_storage(variable: &Symbol, other: &Symbol) -> bool {
    let is_target = |it: &Symbol| it.has(Attributes::TARGET);
    variable.has(Attributes::EQUIVALENCED) && (other.has(Attributes::EQUIVALENCED) || other.common.is_some())
        || variable.is_reference() && is_target(variable) && is_target(other)
}
