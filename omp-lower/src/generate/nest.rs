//! Loop nests as counted levels, which worksharing divides and transformations rearrange.

use omp_ast::{BinaryOp, CanonicalLoop, ExprId, LoopNest, LoopTest, StmtId, SymbolId, Type, TypeClass};

use super::Generator;
use crate::block;
use crate::canonical::{Hole, Leaf, Node, holes_in};
use crate::code::{Block, Expr, Loop, LoopHint, Scalar, Stmt, Ty};

/// One loop. Its operands have no effects, but may name the variables of the levels around it.
#[derive(Clone)]
pub(super) struct Level<'a> {
    pub(super) variable: Expr,
    pub(super) ty: Ty,
    pub(super) first: Expr,
    pub(super) step: Expr,
    pub(super) count: Expr,
    pub(super) hint: LoopHint,
    /// The intervening code before and after the next level.
    pub(super) intervening: [&'a [StmtId]; 2],
    pub(super) holes: &'a [Hole],
}

/// Loops around a core.
#[derive(Clone)]
pub(super) struct Nest<'a> {
    pub(super) levels: Vec<Level<'a>>,
    pub(super) core: Core<'a>,
}

/// What the innermost level of a nest repeats.
#[derive(Clone)]
pub(super) enum Core<'a> {
    /// The body of the user's loop.
    Body { of: StmtId, body: StmtId, holes: &'a [Hole] },
    /// Nests, one after another.
    Sequence(Vec<Nest<'a>>),
    /// The iteration that the index names of each nest's outermost level, where it has one.
    Fused(Expr, Vec<Nest<'a>>),
    /// The case that the index names.
    Cases(Expr, &'a [Node]),
}

/// What the user's loops in a nest leave to the construct.
#[derive(Default)]
pub(super) struct Header {
    /// Evaluates the bounds that do not change.
    pub(super) prologue: Block,
    /// The iteration variables.
    pub(super) variables: Vec<SymbolId>,
    /// Gives those declared outside the loops the values that sequential execution would leave.
    pub(super) finals: Block,
}

impl<'a> Level<'a> {
    /// The value of the variable in iteration `index`.
    pub(super) fn at(&self, index: impl Into<Expr>) -> Expr {
        match index.into() * &self.step {
            Expr::Integer(0) => self.first.clone(),
            offset if self.is_pointer() => &self.first + offset,
            offset => (&self.first + offset).to(self.ty.clone()),
        }
    }

    /// How far `value` lies from the first value, in units of one.
    pub(super) fn distance(&self, value: Expr) -> Expr {
        if self.is_pointer() {
            (value - &self.first).to(Scalar::Long)
        } else {
            value.to(Scalar::Long) - self.first.clone().to(Scalar::Long)
        }
    }

    fn is_pointer(&self) -> bool {
        matches!(&self.ty, Ty::Host(ty) if ty.class() == TypeClass::Pointer)
    }

    /// The declaration of its variable, if that is generated.
    pub(super) fn declaration(&self) -> Option<Stmt> {
        match self.variable {
            Expr::Local(local) => Some(Stmt::Let(local, None)),
            _ => None,
        }
    }

    /// A loop over `count` of its iterations, from iteration `start`.
    pub(super) fn run(&self, start: Expr, count: Expr, body: Block) -> Block {
        let (variable, step, hint) = (self.variable.clone(), self.step.clone(), self.hint);
        block![
            self.declaration(),
            Stmt::Loop(Box::new(Loop { variable, first: self.at(start), step, count, hint, body }))
        ]
    }
}

impl<'a> Generator<'a> {
    /// A level that counts from zero in a new local.
    pub(super) fn counter(&mut self, name: &str, step: Expr, count: Expr) -> Level<'a> {
        let (variable, ty) = (self.code.local(name, Scalar::Long).into(), Scalar::Long.into());
        Level {
            variable,
            ty,
            first: 0.into(),
            step,
            count,
            hint: LoopHint::default(),
            intervening: [&[]; 2],
            holes: &[],
        }
    }

    /// The nest that `leaf` is associated with, through any leaves and transformations inside it.
    pub(super) fn nest(&mut self, leaf: &'a Leaf, header: &mut Header) -> Option<Nest<'a>> {
        let nest = self.analysis.facts.get(leaf.construct)?.nest.as_ref()?;
        self.nest_in(nest, self.loop_nodes(leaf), header)
    }

    /// The body of the innermost leaf of a compound directive.
    pub(super) fn loop_nodes(&self, mut leaf: &'a Leaf) -> &'a [Node] {
        while let Some(Node::Leaf(inner)) = leaf.body.first()
            && self.tree[inner.construct].joined
        {
            leaf = inner;
        }
        &leaf.body
    }

    pub(super) fn nest_in(&mut self, nest: &'a LoopNest, nodes: &'a [Node], header: &mut Header) -> Option<Nest<'a>> {
        let holes = match nodes.first()? {
            Node::Source(_, holes) => holes.as_slice(),
            _ => &[],
        };
        let mut levels: Vec<_> = nest.loops.iter().map(|it| self.level(it, holes, header)).collect();
        let outside = nest.loops.iter().map(|it| !self.tree[it.variable].is_declared_in(self.tree[it.statement].range));
        header.finals.extend(self.finals(&levels, &outside.collect::<Vec<_>>()));
        let Some(generator) = nest.generator else {
            let innermost = nest.loops.last()?;
            return Some(Nest { levels, core: Core::Body { of: innermost.statement, body: innermost.body, holes } });
        };
        let around = holes_in(holes, self.tree[generator].range).iter().flat_map(|hole| &hole.nodes);
        let leaf = nodes.iter().chain(around).find_map(|node| match node {
            Node::Leaf(leaf) if leaf.construct == generator => Some(leaf),
            _ => None,
        })?;
        let generated = self.transformed(leaf, header)?;
        levels.extend(generated.levels);
        Some(Nest { levels, core: generated.core })
    }

    pub(super) fn level(&mut self, it: &'a CanonicalLoop, holes: &'a [Hole], header: &mut Header) -> Level<'a> {
        let ty = self.tree[it.variable].ty.element();
        let name = self.tree[it.variable].name;
        let varies = |bound| header.variables.iter().any(|&outer| self.tree.mentions(bound, outer));
        let (first_varies, bound_varies) = (varies(it.first), varies(it.bound));
        // Below this, a constant is the same in the variable's type and in a plain integer literal.
        let fits = 1 << (8 * ty.element_size().unwrap_or(1).clamp(1, 4) - 1);
        let mut operand = |this: &mut Self, expression: ExprId, varies: bool, role: &str| {
            let small = this.tree.constant(expression).filter(|value| (0..fits).contains(value));
            match small.filter(|_| ty.class() == TypeClass::Integer) {
                Some(value) => Expr::Integer(value),
                None if varies => Expr::Source(expression).to(Ty::Host(ty.clone())),
                None => {
                    let (name, ty) = (format!("{name}_{role}"), Ty::Host(ty.clone()));
                    this.code.variable(&mut header.prologue, &name, ty, Expr::Source(expression)).into()
                }
            }
        };
        let first = operand(self, it.first, first_varies, "first");
        let bound = operand(self, it.bound, bound_varies, "bound");
        let step = self.code.value(&mut header.prologue, &format!("{name}_step"), Scalar::Long, self.step(it));
        let mut count = trip_count(&ty, &first, &bound, &step, it.test);
        if !first_varies && !bound_varies {
            count = self.code.value(&mut header.prologue, &format!("{name}_count"), Scalar::Long, count);
        }
        header.variables.push(it.variable);
        let (variable, ty, hint) = (Expr::Symbol(it.variable), Ty::Host(ty), LoopHint::default());
        Level { variable, ty, first, step, count, hint, intervening: [&it.before, &it.after], holes }
    }

    fn step(&self, it: &CanonicalLoop) -> Expr {
        let descends = matches!(it.test, LoopTest::Greater | LoopTest::GreaterEqual);
        let wraps = |ty: &Type| descends != it.subtracts && ty.is_unsigned() && ty.element_size() == Some(4);
        let step = match it.step {
            None => 1.into(),
            // An unsigned step goes against its sign by wrapping round.
            Some(step) if wraps(&self.tree[step].ty) => Expr::Source(step).to(Scalar::Int).to(Scalar::Long),
            Some(step) => self.integer(step),
        };
        if it.subtracts { Expr::from(0) - step } else { step }
    }

    /// Whether the operands of `inner` name the variable of `outer`.
    pub(super) fn depends(&self, inner: &Level<'_>, outer: &Level<'_>) -> bool {
        let mut found = false;
        for operand in [&inner.first, &inner.count] {
            operand.walk(&mut |node| {
                found |= match (node, &outer.variable) {
                    (Expr::Source(source), Expr::Symbol(symbol)) => self.tree.mentions(*source, *symbol),
                    _ => *node == outer.variable,
                };
            });
        }
        found
    }

    /// Whether no level's iterations depend on another's variable.
    pub(super) fn is_rectangular(&self, levels: &[Level<'_>]) -> bool {
        (0..levels.len()).all(|inner| levels[..inner].iter().all(|outer| !self.depends(&levels[inner], outer)))
    }

    fn finals(&self, levels: &[Level<'a>], wanted: &[bool]) -> Block {
        let (Some((level, inner)), true) = (levels.split_first(), wanted.contains(&true)) else { return Block::new() };
        let rest = self.finals(inner, &wanted[1..]);
        if inner.iter().any(|it| self.depends(it, level)) {
            return level.run(0.into(), level.count.clone(), rest);
        }
        let own = wanted[0].then(|| level.variable.clone().set(level.at(&level.count)));
        block![own, Expr::from(0).below(&level.count).then(rest)]
    }

    /// Runs all of `levels` and `core` on one thread.
    pub(super) fn sequential(&mut self, levels: &[Level<'a>], core: &Core<'a>) -> Block {
        let Some((level, inner)) = levels.split_first() else { return self.core(core) };
        let body = self.inside(level, |this| this.sequential(inner, core));
        level.run(0.into(), level.count.clone(), body)
    }

    /// One iteration of `level`: its intervening code around `inner`.
    pub(super) fn inside(&mut self, level: &Level<'a>, inner: impl FnOnce(&mut Self) -> Block) -> Block {
        let [before, after] = level.intervening;
        let before: Block = before.iter().flat_map(|&statement| self.source(statement, level.holes)).collect();
        let inner = inner(self);
        let after: Block = after.iter().flat_map(|&statement| self.source(statement, level.holes)).collect();
        block![before, inner, after]
    }

    fn core(&mut self, core: &Core<'a>) -> Block {
        match core {
            Core::Body { of, body, holes } => block![Stmt::Iteration(*of, self.source(*body, holes))],
            Core::Sequence(nests) => {
                nests.iter().map(|nest| Stmt::Block(self.sequential(&nest.levels, &nest.core))).collect()
            }
            Core::Fused(index, nests) => {
                let iteration = |nest: &Nest<'a>| {
                    let (level, inner) = nest.levels.split_first()?;
                    let body = self.inside(level, |this| this.sequential(inner, &nest.core));
                    let body = block![level.declaration(), level.variable.clone().set(level.at(index)), body];
                    Some(index.clone().below(&level.count).then(block![Stmt::Block(body)]))
                };
                nests.iter().filter_map(iteration).flatten().collect()
            }
            Core::Cases(index, cases) => {
                block![Stmt::Switch(index.clone(), cases.iter().map(|case| self.node(case)).collect())]
            }
        }
    }
}

/// The number of iterations of a loop over a variable of type `ty`.
pub(super) fn trip_count(ty: &Type, first: &Expr, bound: &Expr, step: &Expr, test: LoopTest) -> Expr {
    let (relation, strict, descends) = match test {
        LoopTest::Less => (BinaryOp::Less, 1, false),
        LoopTest::LessEqual | LoopTest::Through => (BinaryOp::LessEqual, 0, false),
        LoopTest::Greater => (BinaryOp::Greater, 1, true),
        LoopTest::GreaterEqual => (BinaryOp::GreaterEqual, 0, true),
    };
    let (from, to, stride) = if descends { (bound, first, Expr::from(0) - step) } else { (first, bound, step.clone()) };
    let is_wide = ty.class() == TypeClass::Integer && ty.element_size().is_none_or(|size| size > 4);
    let is_constant = matches!((first, bound), (Expr::Integer(_), Expr::Integer(_)));
    if is_wide && !is_constant && test != LoopTest::Through {
        // The distance may not fit a signed integer.
        let unsigned = |value: &Expr| value.clone().to(Scalar::Unsigned);
        let steps =
            (unsigned(to) - unsigned(from) - strict) / if stride == 1.into() { stride } else { unsigned(&stride) };
        // Host compilers warn of comparing an unsigned value with a literal zero.
        let runs = match (relation, first, bound) {
            (BinaryOp::LessEqual, Expr::Integer(0), _) | (BinaryOp::GreaterEqual, _, Expr::Integer(0))
                if ty.is_unsigned() =>
            {
                true.into()
            }
            _ => first.clone().binary(relation, bound),
        };
        return runs.select((steps + 1).to(Scalar::Long), 0);
    }
    let long = |value: &Expr| value.clone().to(Scalar::Long);
    let distance = if ty.class() == TypeClass::Pointer { long(&(to - from)) } else { long(to) - long(from) };
    ((distance + (&stride - strict)) / stride).max(0)
}
