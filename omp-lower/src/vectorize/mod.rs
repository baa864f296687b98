//! The vectoriser: it chooses, for each `simd` loop, the form in which the host compiler will keep it vector code.
//!
//! A `simd` directive lets iterations run in lanes, each lane with its own private copies, as long as each statement
//! is done in all lanes before the next (OpenMP 5.2, section 10.4). So no dependence test is needed. What is
//! analysed is whether the body can be written without branches, as a [`Kernel`].

mod callees;
mod expressions;
mod obstacles;
mod statements;
mod strides;
mod values;

use std::fmt;
use std::sync::Arc;

pub(crate) use obstacles::shared_storage;
use omp_ast::{
    Analysis, BinaryOp, CanonicalLoop, ConstructId, Db, ExprKind, Item, Node, ReductionOperation, Sharing, StmtKind,
    SymbolId, Tree, TypeClass, UnaryOp,
};
use omp_ir::{ClauseKind, Keyword, Language};

use self::callees::Callees;
use crate::Options;
use crate::code::{Element, Kernel, Operation};

/// How one `simd` loop is vectorised.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    /// How its vector loop is written.
    pub form: Form,
    /// The number of lanes of one vector, a power of two.
    pub lanes: u32,
    /// How many vectors one round of the vector loop takes, each with accumulators of its own.
    pub vectors: u32,
    /// The reduction variables that get accumulators, with their operators.
    pub reductions: Vec<(SymbolId, BinaryOp)>,
    /// The `linear` variables other than the loop's own, with their steps.
    pub linear: Vec<(SymbolId, i64)>,
    /// Whether the residual loop must run the last iteration, so that variables end with its values.
    pub keeps_last: bool,
}

/// The forms of a vectorised loop.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Form {
    /// The loop as it is, with a hint that is enough for the host compiler.
    Hinted,
    /// A loop over a fixed number of lanes inside the vector loop. It runs the kernel, or else the user's own body.
    Lanes(Option<Arc<Kernel>>),
    /// The kernel in vector types.
    Packed(Arc<Kernel>),
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { lanes, vectors, .. } = self;
        match self.form {
            Form::Hinted => return f.write_str("hinted to the host compiler"),
            Form::Lanes(None) => write!(f, "{vectors} x {lanes} lanes in a loop")?,
            Form::Lanes(Some(_)) => write!(f, "{vectors} x {lanes} lanes in a loop, with masks")?,
            Form::Packed(_) => write!(f, "{vectors} x {lanes} lanes in vector types")?,
        }
        match self.reductions.len() as u32 * vectors {
            0 => Ok(()),
            1 => f.write_str(", 1 accumulator"),
            accumulators => write!(f, ", {accumulators} accumulators"),
        }
    }
}

/// Why a loop, or its kernel, cannot be had. It completes a sentence after "since".
type Reason = String;

/// Enough independent accumulators to hide the latency of an addition.
const MOST_VECTORS: u32 = 4;
/// Half the vector registers of the smallest machine.
const ACCUMULATOR_REGISTERS: u32 = 8;
/// Wider vector types lower the clock rate of some processors, which only the host compiler knows.
const WIDEST_PACKED: u32 = 32;

/// What the host compiler does, as its predefined macros tell.
#[derive(Clone, Copy)]
struct Host {
    vector_bytes: u32,
    has_vector_types: bool,
    /// Whether a hint alone makes it vectorise a loop of unknown length.
    obeys_hints: bool,
    /// Whether that hint also lets it reorder a floating-point reduction.
    reorders: bool,
    /// Whether mathematical functions must stay calls.
    sets_errno: bool,
}

/// Plans the `simd` loops of one item.
pub(crate) struct Vectorizer<'a> {
    tree: &'a Tree,
    analysis: &'a Analysis,
    callees: Callees<'a>,
    host: Host,
}

/// The innermost loop of a `simd` construct.
struct Subject<'a> {
    construct: ConstructId,
    counted: &'a CanonicalLoop,
    step: i64,
    reductions: Vec<(SymbolId, BinaryOp)>,
    linear: Vec<(SymbolId, i64)>,
}

impl<'a> Vectorizer<'a> {
    pub(crate) fn new(db: &'a dyn Db, item: Item<'a>, options: &Options) -> Self {
        let (tree, analysis) = (omp_ast::tree(db, item), omp_ast::analysis(db, item));
        let predefined = &item.unit(db).settings(db).config(db).predefined;
        let defines = |name: &str| memchr::memmem::find(predefined, format!("#define {name} ").as_bytes()).is_some();
        let widest = [("__AVX512F__", 64), ("__AVX__", 32)].into_iter().find(|it| defines(it.0));
        let (is_c, reorders) = (tree.language == Language::C, defines("__clang__"));
        let vector_bytes = widest.map_or(16, |it| it.1);
        let (obeys_hints, sets_errno) =
            (options.host_vectorizes || reorders || !is_c, is_c && !defines("__NO_MATH_ERRNO__"));
        let host = Host { vector_bytes, has_vector_types: is_c, obeys_hints, reorders, sets_errno };
        Self { tree, analysis, callees: Callees { db, unit: item.unit(db) }, host }
    }

    /// The plan for `construct`, with the reason if it has no kernel that it could use; or why it stays scalar.
    pub(crate) fn plan(&self, construct: ConstructId) -> Result<(Plan, Option<Reason>), Reason> {
        let tree = self.tree;
        obstacles::check(self, construct)?;
        let limit = |kind| {
            let length = tree[construct].expression(kind).map(|it| tree.constant(it).unwrap_or(1));
            length.map_or(u32::MAX, |length| length.clamp(1, 1 << 16) as u32)
        };
        let (safelen, simdlen) = (limit(ClauseKind::Safelen), limit(ClauseKind::Simdlen));
        if safelen.min(simdlen) == 1 {
            return Err("its clauses allow one lane".into());
        }
        let hinted = |reason: Option<Reason>| {
            let (reductions, linear) = Default::default();
            let plan = Plan { form: Form::Hinted, lanes: 1, vectors: 1, reductions, linear, keeps_last: false };
            match reason {
                Some(reason) if safelen != u32::MAX => Err(reason),
                reason => Ok((plan, reason)),
            }
        };
        let subject = match self.subject(construct) {
            Ok(subject) => subject,
            Err(reason) => return hinted(Some(reason)),
        };
        let (form, keeps_last, reason) = self.form(&subject, safelen != u32::MAX);
        if form == Form::Hinted {
            return hinted(reason);
        }
        let Subject { mut reductions, linear, counted, .. } = subject;
        // The host compiler finds integer reductions in the user's own body by itself.
        reductions.retain(|it| tree[it.0].ty.class() == TypeClass::Real || form != Form::Lanes(None));
        let natural = match &form {
            Form::Packed(kernel) => {
                let widest = kernel.computed().map(|it| u32::from(it.0.size)).max().unwrap_or(8);
                self.host.vector_bytes.min(WIDEST_PACKED) / widest
            }
            _ => self.host.vector_bytes / self.narrowest(counted),
        };
        let shortest = obstacles::shortest_array(tree, counted);
        let lanes = 1 << natural.min(safelen).min(simdlen).min(shortest).max(1).ilog2();
        if lanes == 1 {
            return hinted(Some("its arrays are too short".into()));
        }
        let bytes = |it: &(SymbolId, BinaryOp)| lanes * tree[it.0].ty.element_size().unwrap_or(8) as u32;
        let registers: u32 = reductions.iter().map(|it| bytes(it).div_ceil(self.host.vector_bytes)).sum();
        let vectors = ACCUMULATOR_REGISTERS.checked_div(registers).unwrap_or(1).min(MOST_VECTORS).min(shortest / lanes);
        Ok((Plan { form, lanes, vectors: 1 << vectors.max(1).ilog2(), reductions, linear, keeps_last }, reason))
    }

    /// The fastest form for `subject`, whether it keeps the last iteration, and why it has no kernel if it could use one.
    fn form(&self, subject: &Subject<'_>, has_safelen: bool) -> (Form, bool, Option<Reason>) {
        let host = self.host;
        let reorders = subject.reductions.iter().any(|it| self.tree[it.0].ty.class() == TypeClass::Real);
        let hint_suffices =
            host.obeys_hints && !has_safelen && subject.linear.is_empty() && (!reorders || host.reorders);
        match statements::translate(self, subject) {
            Ok((kernel, keeps_last)) if self.prefers(&kernel, reorders, hint_suffices) => {
                let kernel = Arc::new(kernel);
                (if host.has_vector_types { Form::Packed(kernel) } else { Form::Lanes(Some(kernel)) }, keeps_last, None)
            }
            _ if hint_suffices => (Form::Hinted, false, None),
            Ok(_) => (Form::Lanes(None), false, None),
            Err(reason) if self.defeats_host(subject, reorders) => (Form::Hinted, false, Some(reason)),
            Err(reason) => (Form::Lanes(None), false, Some(reason).filter(|_| host.has_vector_types)),
        }
    }

    fn subject(&self, construct: ConstructId) -> Result<Subject<'a>, Reason> {
        let tree = self.tree;
        let nest = self.analysis.facts.get(construct).and_then(|facts| facts.nest.as_ref());
        let counted = nest.and_then(|nest| nest.loops.last()).ok_or("it has no loop")?;
        let small =
            |step: Option<_>| step.map_or(Some(1), |it| tree.constant(it)).filter(|it| it.unsigned_abs() < 1 << 16);
        let step = small(counted.step).ok_or("its step is no small constant")?;
        let is_index = |symbol: SymbolId| {
            Element::of(&tree[symbol].ty).is_some_and(|it| !it.is_real())
                || tree[symbol].ty.class() == TypeClass::Pointer
        };
        if !is_index(counted.variable) {
            return Err("its iteration variable is a short integer".into());
        }
        obstacles::check_copyable(self, counted.body)?;
        let mut linear = Vec::new();
        for leaf in obstacles::directive_leaves(tree, construct) {
            let is_conditional = tree[leaf].clauses_of(ClauseKind::Lastprivate).any(|it| it.has(Keyword::Conditional));
            if is_conditional || !tree[leaf].inductions.is_empty() {
                return Err("it has an `induction` clause or a conditional `lastprivate`".into());
            }
            for clause in tree[leaf].clauses_of(ClauseKind::Linear) {
                let step = small(clause.value(Keyword::Step).copied()).ok_or("a linear step is no small constant")?;
                let symbols = clause.list().iter().filter_map(|&item| tree.symbol_of(item));
                linear.extend(symbols.filter(|&it| it != counted.variable).map(|symbol| (symbol, step)));
            }
        }
        if !linear.iter().all(|it| is_index(it.0)) {
            return Err("a linear variable is a short integer".into());
        }
        let reductions = tree[construct].reductions.iter().filter_map(|it| {
            use BinaryOp::*;
            let ReductionOperation::Builtin(operator @ (Add | Multiply | Min | Max | BitAnd | BitOr | BitXor)) =
                it.operation
            else {
                return None;
            };
            let ty = &tree[tree.symbol_of(it.item)?].ty;
            (Element::of(ty).is_some() && !ty.is_pointer()).then_some((it.symbol, operator))
        });
        let step = if counted.subtracts { -step } else { step };
        Ok(Subject { construct, counted, step, reductions: reductions.collect(), linear })
    }

    /// Whether `kernel` is likely to beat what the host compiler makes of the user's own body.
    fn prefers(&self, kernel: &Kernel, reorders: bool, hint_suffices: bool) -> bool {
        let any = |test: &dyn Fn(&Operation) -> bool| kernel.computed().any(|it| test(&it.1));
        let has_masks =
            any(&|it| matches!(it, Operation::Compare(..) | Operation::Binary(BinaryOp::Min | BinaryOp::Max, ..)));
        // The smallest machine cannot compare vectors of eight-byte integers.
        let is_long =
            |value: crate::code::ValueId| matches!(kernel.values[value].0, it if it.size == 8 && !it.is_real());
        let compares_longs = any(
            &|it| matches!(*it, Operation::Compare(_, left, _) | Operation::Binary(BinaryOp::Min | BinaryOp::Max, left, _) if is_long(left)),
        );
        if compares_longs && self.host.vector_bytes == 16 {
            return false;
        }
        if !self.host.has_vector_types {
            return has_masks && (reorders || any(&|it| matches!(it, Operation::Blend(..))));
        }
        // Host compilers are better at mixed widths, shuffles and inductions.
        let mut sizes = kernel.computed().map(|it| it.0.size);
        let is_even = sizes.next().is_some_and(|first| sizes.all(|size| size == first));
        if reorders {
            return is_even || has_masks;
        }
        let is_plain = is_even && !any(&|it| matches!(it, Operation::Gather(..) | Operation::Sequence(..)));
        is_plain && self.host.vector_bytes <= WIDEST_PACKED && (!hint_suffices || has_masks && !self.host.reorders)
    }

    /// Whether the host compiler would leave the user's body scalar even in a lane loop, which then only costs.
    fn defeats_host(&self, subject: &Subject<'_>, reorders: bool) -> bool {
        // Without masked stores it can only merge the stores of both branches.
        let keeps = |it: &omp_ast::Branches| reorders || self.host.vector_bytes == 16 && it.otherwise.is_none();
        self.tree.descendants(subject.counted.body).any(|node| match node {
            Node::Stmt(it) => matches!(&self.tree[it].kind, StmtKind::If(branches) if keeps(branches)),
            Node::Expr(it, _) => match self.tree[it].kind {
                ExprKind::Conditional { .. } => reorders,
                ExprKind::Call { callee, .. } => self.host.sets_errno && self.tree.is_library_function(callee),
                _ => false,
            },
        })
    }

    /// The size of the smallest numbers that the loop loads or stores, which decides how many lanes fill a vector.
    fn narrowest(&self, counted: &CanonicalLoop) -> u32 {
        let places = self.tree.expressions_in(counted.body).map(|it| &self.tree[it.0]).filter(|it| {
            use ExprKind::*;
            it.ty.is_scalar() && matches!(it.kind, Index { .. } | Member { .. } | Unary(UnaryOp::Dereference, _))
        });
        places.filter_map(|it| it.ty.element_size()).min().unwrap_or(4).clamp(1, 8) as u32
    }

    /// Whether only the iteration that assigns `symbol` can see the value.
    fn is_private(&self, subject: &Subject<'_>, symbol: SymbolId) -> bool {
        let mut attributes =
            self.analysis.facts.get(subject.construct).into_iter().flat_map(|it| it.attributes(symbol));
        self.tree[symbol].is_declared_in(self.tree[subject.counted.body].range)
            || attributes.any(|it| it.sharing == Sharing::Private)
    }
}
