//! Loop transformations, as rearrangements of a nest's levels.

use omp_ast::ExprId;
use omp_ir::{Clause, ClauseKind, DirectiveKind, LoopModifier, TokenRange};

use super::Generator;
use super::nest::{Core, Header, Level, Nest};
use crate::block;
use crate::canonical::Leaf;
use crate::code::{Block, Expr, LoopHint, Private, Scalar, Stmt};

/// The factor of `unroll partial` when the clause gives none.
const DEFAULT_FACTOR: i64 = 4;
/// The most iterations that the host compiler is asked to unroll at once.
const MOST_UNROLLED: i64 = 1024;

/// A transforming directive, written on its own or in an `apply` clause.
#[derive(Clone, Copy)]
struct Request<'a> {
    kind: DirectiveKind,
    clauses: &'a [Clause<ExprId>],
    range: TokenRange,
}

impl<'a> Request<'a> {
    fn list(self, kind: ClauseKind) -> &'a [ExprId] {
        self.clauses.iter().find(|clause| clause.kind == kind).map_or(&[], Clause::list)
    }

    fn has(self, kind: ClauseKind) -> bool {
        self.clauses.iter().any(|clause| clause.kind == kind)
    }
}

impl<'a> Generator<'a> {
    /// A transformation whose loops no other construct takes.
    pub(super) fn transformation(&mut self, leaf: &'a Leaf) -> Block {
        let mut header = Header::default();
        let Some(nest) = self.transformed(leaf, &mut header) else { return Block::new() };
        let range = self.tree[leaf.construct].range;
        header.variables.retain(|&variable| self.tree[variable].is_declared_in(range));
        let loops = block![self.sequential(&nest.levels, &nest.core), header.finals];
        block![header.prologue, Stmt::Privatize(header.variables.into_iter().map(Private::new).collect(), loops)]
    }

    /// The loops that `leaf` generates.
    pub(super) fn transformed(&mut self, leaf: &'a Leaf, header: &mut Header) -> Option<Nest<'a>> {
        let it = &self.tree[leaf.construct];
        let facts = self.analysis.facts.get(leaf.construct)?;
        let nest = match &facts.nest {
            Some(nest) if facts.sequence.is_empty() => self.nest_in(nest, &leaf.body, header)?,
            _ => {
                let nests = facts.sequence.iter().map(|nest| self.sequence_member(nest, leaf, header));
                Nest { levels: Vec::new(), core: Core::Sequence(nests.collect::<Option<_>>()?) }
            }
        };
        self.transform(Request { kind: it.kind, clauses: &it.clauses, range: it.directive }, nest, header)
    }

    /// The nests of a sequence may reuse one variable without depending on each other.
    fn sequence_member(
        &mut self,
        nest: &'a omp_ast::LoopNest,
        leaf: &'a Leaf,
        header: &mut Header,
    ) -> Option<Nest<'a>> {
        let mut own = Header::default();
        let nest = self.nest_in(nest, &leaf.body, &mut own)?;
        own.variables.retain(|variable| !header.variables.contains(variable));
        header.prologue.extend(own.prologue);
        header.variables.extend(own.variables);
        header.finals.extend(own.finals);
        Some(nest)
    }

    fn transform(&mut self, request: Request<'a>, mut nest: Nest<'a>, header: &mut Header) -> Option<Nest<'a>> {
        use DirectiveKind::{Fuse, Interchange, Reverse, Split, Stripe, Tile, Unroll};
        let depth = match request.kind {
            Tile | Stripe => request.list(ClauseKind::Sizes).len(),
            Interchange => request.list(ClauseKind::Permutation).len().max(2),
            Fuse => 0,
            _ => 1,
        };
        if nest.levels.get(..depth).is_none_or(|levels| !self.is_rectangular(levels)) {
            self.refuse(request.range, format!("this transformation needs {depth} rectangular loops"));
            return None;
        }
        match request.kind {
            Tile | Stripe => {
                let sizes = request.list(ClauseKind::Sizes).iter().map(|&size| self.integer(size)).collect();
                self.block_levels(&mut nest, sizes, request.kind == Stripe, header);
            }
            Unroll => self.unroll(request, &mut nest, header),
            Reverse => {
                let level = &mut nest.levels[0];
                (level.first, level.step) = (level.at(&level.count - 1), Expr::from(0) - &level.step);
            }
            Interchange => {
                let order = self.positions(request.list(ClauseKind::Permutation)).unwrap_or_else(|| vec![1, 0]);
                let levels =
                    order.iter().map(|&position| nest.levels.get(position).cloned()).collect::<Option<Vec<_>>>()?;
                // Intervening code stays at its depth.
                for (level, moved) in nest.levels.iter_mut().zip(levels) {
                    *level = Level { intervening: level.intervening, holes: level.holes, ..moved };
                }
            }
            Split => nest = self.split(request, nest, header),
            Fuse => nest = self.fuse(request, nest)?,
            _ => {}
        }
        self.apply(request, depth, nest, header)
    }

    /// The zero-based positions that a list of constants names, unless it is empty.
    fn positions(&self, list: &[ExprId]) -> Option<Vec<usize>> {
        let positions = list.iter().map(|&it| usize::try_from(self.tree.constant(it)?.checked_sub(1)?).ok());
        positions.collect::<Option<Vec<_>>>().filter(|positions| !positions.is_empty())
    }

    /// Replaces each outer level by two: over tiles and within one, or over offsets and along one stripe.
    fn block_levels(&mut self, nest: &mut Nest<'a>, sizes: Vec<Expr>, stripes: bool, header: &mut Header) {
        let mut outer = Vec::new();
        for (level, size) in nest.levels.iter_mut().zip(sizes) {
            let size = self.code.value(&mut header.prologue, "size", Scalar::Long, size.max(1));
            let counter = match stripes {
                true => self.counter("offset", 1.into(), size.clone().min(&level.count)),
                false => self.counter("tile", size.clone(), (&level.count + (&size - 1)) / &size),
            };
            let left = &level.count - &counter.variable;
            level.first = level.at(&counter.variable);
            (level.count, level.step) = match stripes {
                true => ((left + (&size - 1)) / &size, &level.step * size),
                false => (left.min(size), level.step.clone()),
            };
            outer.push(counter);
        }
        nest.levels.splice(0..0, outer);
    }

    /// Unrolling changes no order, so the host compiler does it. `partial` also generates a loop over the groups.
    fn unroll(&mut self, request: Request<'a>, nest: &mut Nest<'a>, header: &mut Header) {
        let is_partial = request.has(ClauseKind::Partial);
        let factor = match (request.list(ClauseKind::Partial), &nest.levels[0].count) {
            ([factor], _) => self.tree.constant(*factor).unwrap_or(DEFAULT_FACTOR),
            (_, Expr::Integer(count)) if request.has(ClauseKind::Full) => *count,
            _ => DEFAULT_FACTOR,
        };
        nest.levels[0].hint = LoopHint { unroll: Some(factor.clamp(1, MOST_UNROLLED) as u32), ..LoopHint::default() };
        if is_partial {
            self.block_levels(nest, vec![factor.into()], false, header);
        }
    }

    fn split(&mut self, request: Request<'a>, nest: Nest<'a>, header: &mut Header) -> Nest<'a> {
        let tree = self.tree;
        if let Core::Body { body, .. } = nest.core {
            self.check_copyable(body);
        }
        let is_fill = |count: ExprId| tree.word_of(count).is_some_and(|word| word == "omp_fill");
        let counts: Vec<_> =
            request.list(ClauseKind::Counts).iter().map(|&it| (!is_fill(it)).then(|| self.integer(it))).collect();
        let whole = &nest.levels[0];
        let fill = counts.iter().flatten().fold(whole.count.clone(), |left, count| left - count).max(0);
        let mut start = Expr::from(0);
        let mut pieces = Vec::new();
        for count in counts {
            let count = count.unwrap_or_else(|| fill.clone()).min(&whole.count - &start);
            let mut piece = nest.clone();
            (piece.levels[0].first, piece.levels[0].count) = (whole.at(&start), count.clone());
            start = start + count;
            // A count that is no local varies with an enclosing loop, and so cannot be evaluated ahead.
            if matches!(whole.count, Expr::Local(_)) {
                start = self.code.value(&mut header.prologue, "split", Scalar::Long, start);
            }
            pieces.push(piece);
        }
        Nest { levels: Vec::new(), core: Core::Sequence(pieces) }
    }

    fn fuse(&mut self, request: Request<'a>, nest: Nest<'a>) -> Option<Nest<'a>> {
        let mut nests = flatten(nest);
        let range = match self.positions(request.list(ClauseKind::Looprange)).as_deref() {
            Some(&[first, count]) => first..first + count + 1,
            _ => 0..nests.len(),
        };
        if range.end > nests.len() {
            self.refuse(request.range, "`looprange` names more loops than the sequence has");
            return None;
        }
        let fused: Vec<_> = nests.drain(range.clone()).collect();
        let counts = fused.iter().filter_map(|nest| nest.levels.first()).map(|level| level.count.clone());
        let level = self.counter("fused", 1.into(), counts.reduce(Expr::max)?);
        nests.insert(range.start, Nest { core: Core::Fused(level.variable.clone(), fused), levels: vec![level] });
        if nests.len() == 1 { nests.pop() } else { Some(Nest { levels: Vec::new(), core: Core::Sequence(nests) }) }
    }

    /// Applies the directives of `apply` clauses to the generated loops, inner ones first.
    fn apply(
        &mut self,
        request: Request<'a>,
        depth: usize,
        mut nest: Nest<'a>,
        header: &mut Header,
    ) -> Option<Nest<'a>> {
        let mut applied = Vec::new();
        for clause in request.clauses.iter().filter(|clause| clause.kind == ClauseKind::Apply) {
            let modifier = clause.keyword::<LoopModifier>();
            let is_inner = matches!(
                (request.kind, modifier),
                (DirectiveKind::Tile, Some(LoopModifier::Intratile))
                    | (DirectiveKind::Stripe, Some(LoopModifier::Grid))
            );
            let first = match request.kind {
                DirectiveKind::Fuse => self.positions(request.list(ClauseKind::Looprange)).map_or(0, |range| range[0]),
                _ => depth * usize::from(is_inner),
            };
            let indices: Vec<_> = modifier.into_iter().flat_map(|it| clause.values(it.into())).copied().collect();
            let positions = self.positions(&indices).unwrap_or_else(|| (0..clause.directives().count()).collect());
            applied.extend(positions.into_iter().map(|position| first + position).zip(clause.directives()));
        }
        applied.sort_by_key(|(position, _)| std::cmp::Reverse(*position));
        for (position, directive) in applied {
            let request = Request { kind: directive.kind(), clauses: &directive.clauses, range: directive.range };
            match &mut nest.core {
                Core::Sequence(nests) if nest.levels.is_empty() && position < nests.len() => {
                    nests[position] = self.transform(request, nests[position].clone(), header)?;
                }
                _ => {
                    let levels = nest.levels.split_off(position.min(nest.levels.len()));
                    let inner = self.transform(request, Nest { levels, core: nest.core }, header)?;
                    nest.levels.extend(inner.levels);
                    nest.core = inner.core;
                }
            }
        }
        Some(nest)
    }
}

/// The nests of a sequence, with those of the sequences inside it.
fn flatten(nest: Nest<'_>) -> Vec<Nest<'_>> {
    match nest.core {
        Core::Sequence(nests) if nest.levels.is_empty() => nests.into_iter().flat_map(flatten).collect(),
        _ => vec![nest],
    }
}
