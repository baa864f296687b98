//! Outlining: what a region takes from the code around it, and how.

use omp_ast::{Access, Analysis, Attributes, ConstructId, Sharing, SymbolId, SymbolKind, Tree};
use omp_ir::{ClauseKind, DirectiveKind, TokenRange};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Generator;
use crate::code::{
    AtomicOperation, Block, Capture, CaptureMode, Code, Expr, LocalId, LocalKind, Part, Region, RegionId, Stmt,
    Variable,
};

/// What code needs of a variable, least first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    Shape,
    Value,
    Storage,
}

impl From<Access> for Need {
    fn from(access: Access) -> Self {
        if access.may_write() { Self::Storage } else { Self::Value }
    }
}

impl Generator<'_> {
    /// Makes `body` a region of `construct`.
    pub(crate) fn outline(&mut self, construct: ConstructId, deferred: bool, body: Block) -> RegionId {
        self.outline_range(construct, self.tree[construct].range, deferred, body)
    }

    /// Makes `body`, which holds the user's code in `range`, a region of `construct`.
    pub(super) fn outline_range(
        &mut self,
        construct: ConstructId,
        range: TokenRange,
        deferred: bool,
        body: Block,
    ) -> RegionId {
        let mut uses = Uses::new(self.tree, self.analysis, &self.code);
        uses.block(&body);
        let facts = self.analysis.facts.get(construct).map_or(&[][..], |facts| &facts.variables);
        let mut sharing = FxHashMap::default();
        for variable in facts.iter().filter(|_| deferred) {
            let entry = sharing.entry(variable.symbol).or_insert(variable.sharing);
            if variable.sharing == Sharing::Firstprivate {
                *entry = Sharing::Firstprivate;
            }
        }
        // The subscripts of a list item count as evaluated when the task is created, even if they name shared scalars.
        if let Some(body) = self.tree[construct].body.filter(|_| self.tree[construct].has(ClauseKind::InReduction)) {
            let used: FxHashSet<_> =
                self.analysis.references_in(self.tree[body].range).iter().map(|it| it.symbol).collect();
            sharing.retain(|symbol, sharing| *sharing != Sharing::Shared || used.contains(symbol));
        }
        let is_outside = |variable: &Variable| match *variable {
            Variable::Symbol(symbol) => !self.tree[symbol].is_declared_in(range),
            Variable::Local(local) => !uses.declared.contains(&local),
        };
        let captures = uses.order.iter().copied().filter(is_outside).map(|variable| {
            let need = uses.needs[&variable];
            let mode = match variable {
                Variable::Symbol(symbol) if deferred => self.deferred_mode(symbol, need, sharing.get(&symbol).copied()),
                Variable::Symbol(symbol) => self.immediate_mode(symbol, need),
                Variable::Local(local) => self.local_mode(local, need, deferred),
            };
            Capture { variable, mode }
        });
        let captures = captures.collect();
        self.code.regions.alloc(Region { construct, range, deferred, captures, body })
    }

    /// Whether `symbol` is a scalar that keeps its value while a region that only reads it runs.
    pub(super) fn is_steady(&self, symbol: SymbolId) -> bool {
        let it = &self.tree[symbol];
        let reachable = Attributes::STATIC | Attributes::TARGET | Attributes::EQUIVALENCED | Attributes::CRAY_POINTEE;
        it.is_variable()
            && it.ty.is_scalar()
            && !(it.ty.is_volatile() || it.has(reachable) || it.is_reference())
            && self.unsteady.as_ref().is_some_and(|unsteady| !unsteady.contains(&symbol))
    }

    fn immediate_mode(&self, symbol: SymbolId, need: Need) -> CaptureMode {
        match need {
            Need::Shape => CaptureMode::Shape,
            Need::Value if self.is_steady(symbol) => CaptureMode::Constant,
            _ => CaptureMode::Shared,
        }
    }

    fn deferred_mode(&self, symbol: SymbolId, need: Need, sharing: Option<Sharing>) -> CaptureMode {
        let it = &self.tree[symbol];
        match sharing {
            _ if need == Need::Shape => CaptureMode::Shape,
            Some(Sharing::Firstprivate) => CaptureMode::Owned,
            // The base pointer of a reduced section, or a name in a subscript that the task evaluates.
            None | Some(Sharing::Inherited) if it.is_variable() && it.ty.is_scalar() && need == Need::Value => {
                CaptureMode::Owned
            }
            _ => CaptureMode::Shared,
        }
    }

    fn local_mode(&self, local: LocalId, need: Need, deferred: bool) -> CaptureMode {
        match self.code.locals[local].kind {
            LocalKind::Value(_) if need < Need::Storage && deferred => CaptureMode::Owned,
            LocalKind::Value(_) if need < Need::Storage => CaptureMode::Constant,
            _ => CaptureMode::Shared,
        }
    }
}

/// The variables that may change behind the back of a region which does not write them itself: those whose address
/// is taken, and those written by an internal procedure or by a region that other threads may still be running.
pub(super) fn unsteady_variables(tree: &Tree, analysis: &Analysis) -> FxHashSet<SymbolId> {
    use DirectiveKind::{Parallel, Target, Task, Taskloop, Teams};
    let regions = tree.constructs.values().filter(|it| matches!(it.kind, Parallel | Teams | Task | Taskloop | Target));
    let procedures = tree.procedures.values().filter(|procedure| procedure.host.is_some());
    let writes = regions.map(|it| it.range).chain(procedures.map(|it| it.range)).flat_map(|range| {
        let references = analysis.references_in(range).iter();
        references.filter(move |it| it.access.may_write() && !tree[it.symbol].is_declared_in(range))
    });
    let escapes = analysis.references.iter().filter(|reference| reference.access == Access::Address);
    writes.chain(escapes).map(|reference| reference.symbol).collect()
}

/// The free variables of threaded code.
struct Uses<'a> {
    tree: &'a Tree,
    analysis: &'a Analysis,
    code: &'a Code,
    order: Vec<Variable>,
    needs: FxHashMap<Variable, Need>,
    declared: FxHashSet<LocalId>,
    /// How many enclosing statements give each variable another meaning.
    rebound: FxHashMap<SymbolId, u32>,
}

impl<'a> Uses<'a> {
    fn new(tree: &'a Tree, analysis: &'a Analysis, code: &'a Code) -> Self {
        let (needs, declared, rebound) = Default::default();
        Self { tree, analysis, code, order: Vec::new(), needs, declared, rebound }
    }

    fn note(&mut self, variable: Variable, need: Need) {
        if let Variable::Symbol(symbol) = variable {
            let it = &self.tree[symbol];
            let is_passed = it.is_variable() || (it.kind == SymbolKind::Function && it.has(Attributes::PARAMETER));
            let is_own = it.has(Attributes::THREADPRIVATE | Attributes::THREAD_LOCAL);
            let is_rebound = self.rebound.get(&symbol).is_some_and(|&depth| depth > 0);
            if !is_passed || is_own || is_rebound || (it.has(Attributes::DIRECTIVE_LOCAL) && need == Need::Shape) {
                return;
            }
        }
        let known = self.needs.entry(variable).or_insert_with(|| {
            self.order.push(variable);
            need
        });
        *known = need.max(*known);
    }

    fn block(&mut self, block: &Block) {
        block.iter().for_each(|statement| self.statement(statement));
    }

    fn rebinding(&mut self, symbols: impl Iterator<Item = SymbolId> + Clone, body: &Block) {
        symbols.clone().for_each(|symbol| *self.rebound.entry(symbol).or_default() += 1);
        self.block(body);
        symbols.for_each(|symbol| *self.rebound.entry(symbol).or_default() -= 1);
    }

    fn statement(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Source(source, replacements) => {
                let range = self.tree[*source].range;
                let mut from = range.start;
                for replacement in replacements {
                    self.tokens(TokenRange::new(from, replacement.range.start));
                    from = replacement.range.end;
                }
                self.tokens(TokenRange::new(from, range.end));
            }
            Stmt::Let(local, _) | Stmt::Array(local, _) | Stmt::View { alias: local, .. } => {
                self.declared.insert(*local);
            }
            Stmt::Assign(place, _) | Stmt::Copy(place, _) | Stmt::Clear(place) => self.expression(place, Need::Storage),
            Stmt::Vector(it) if let crate::code::Vector::Declare { locals, .. } = &**it => self.declared.extend(locals),
            Stmt::Loop(it) => self.expression(&it.variable, Need::Storage),
            Stmt::Privatize(privates, body) => {
                for private in privates {
                    self.declared.extend(private.original.into_iter().chain(private.copy));
                    private.storage.iter().for_each(|storage| self.expression(storage, Need::Value));
                    let need = match private.original {
                        Some(_) => Need::Storage,
                        None if private.copied => Need::Value,
                        None => Need::Shape,
                    };
                    match private.part {
                        Some(part) => self.expression(&Expr::Source(part), need.max(Need::Value)),
                        None => self.note(Variable::Symbol(private.symbol), need),
                    }
                }
                return self.rebinding(privates.iter().map(|private| private.symbol), body);
            }
            Stmt::Bind(bindings, body) => {
                bindings.iter().for_each(|binding| self.expression(&binding.1, Need::Storage));
                return self.rebinding(bindings.iter().map(|binding| binding.0), body);
            }
            Stmt::Elements(places, _) => {
                self.declared.extend(places.iter().map(|place| place.0));
                places.iter().for_each(|place| self.expression(&place.1, Need::Storage));
            }
            Stmt::Launch(region, _) => {
                for capture in &self.code.regions[*region].captures {
                    let need = match capture.mode {
                        CaptureMode::Shape => Need::Shape,
                        CaptureMode::Constant | CaptureMode::Owned => Need::Value,
                        CaptureMode::Shared | CaptureMode::Mapped => Need::Storage,
                    };
                    self.note(capture.variable, need);
                }
            }
            Stmt::Export(parcel, _, _) | Stmt::Import(parcel, _) => {
                if let Stmt::Export(_, handle, _) = statement {
                    self.declared.insert(*handle);
                }
                let symbols = &self.code.parcels[*parcel].symbols;
                symbols.iter().for_each(|&symbol| self.note(Variable::Symbol(symbol), Need::Storage));
            }
            Stmt::Atomic(atomic) => {
                self.expression(&atomic.place, Need::Storage);
                if let AtomicOperation::Store(local) | AtomicOperation::Fetch { operand: local, .. } = atomic.operation
                {
                    self.note(Variable::Local(local), Need::Value);
                }
            }
            _ => {}
        }
        statement.parts(|part| match part {
            Part::Expr(expression) => self.expression(expression, Need::Value),
            Part::Block(block) => self.block(block),
        });
    }

    fn tokens(&mut self, range: TokenRange) {
        for reference in self.analysis.references_in(range) {
            // Iterators and the like appear only in directives that leave no code.
            if !self.tree[reference.symbol].has(Attributes::DIRECTIVE_LOCAL) {
                self.note(Variable::Symbol(reference.symbol), reference.access.into());
            }
        }
    }

    fn expression(&mut self, expression: &Expr, need: Need) {
        match expression {
            Expr::Source(source) => {
                let access = if need == Need::Storage { Access::Update } else { Access::Read };
                for (node, access) in self.tree.expressions_in(omp_ast::Node::Expr(*source, access)) {
                    if let omp_ast::ExprKind::Name(symbol) = self.tree[node].kind {
                        self.note(Variable::Symbol(symbol), access.into());
                    }
                }
            }
            Expr::Symbol(symbol) => self.note(Variable::Symbol(*symbol), need),
            Expr::Local(local) => self.note(Variable::Local(*local), need),
            Expr::Element(array, index) => {
                self.note(Variable::Local(*array), Need::Storage);
                self.expression(index, Need::Value);
            }
            Expr::Member(record, _) => self.expression(record, need),
            Expr::Index(array, index) => {
                self.expression(array, need);
                self.expression(index, Need::Value);
            }
            Expr::AddressOf(place) => self.expression(place, Need::Storage),
            _ => expression.operands(|operand| self.expression(operand, Need::Value)),
        }
    }
}
