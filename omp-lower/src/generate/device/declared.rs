//! Variables with one instance for each device or team: `declare target` and `groupprivate`.
//!
//! A procedure is compiled once, for the host and the devices alike. On entry it asks where each such variable that it
//! names lies for the calling thread.

use omp_ast::{
    Attributes, ConstructId, ExprId, ExprKind, Node, OpaqueKind, Procedure, ProcedureKind, Reference, StmtId, StmtKind,
    SymbolId, Tree, TypeClass,
};
use omp_ir::{ClauseKind, DeviceModifier, DirectiveKind, TokenRange};
use rustc_hash::FxHashSet;

use super::Generator;
use crate::code::{Block, Expr, Replacement, Stmt};
use crate::device::{Declared, Mention};
use crate::{block, signatures};

signatures! {
    fn ompk_group_variable(Address, Long) -> Address;
}

const DECLARED: Attributes = Attributes::DECLARE_TARGET.union(Attributes::TARGET_LINK);

/// Whether an item needs lowering even if it has no construct.
pub(crate) fn names_device_variables(tree: &Tree) -> bool {
    tree.symbols.values().any(|symbol| symbol.has(DECLARED | Attributes::GROUPPRIVATE))
}

impl Generator<'_> {
    /// Makes each procedure use the instances that belong to where it runs.
    pub(in crate::generate) fn bind_device_variables(&mut self) {
        use ProcedureKind::{Function, Program, Subroutine};
        for procedure in self.tree.procedures.values().filter(|it| matches!(it.kind, Function | Subroutine | Program)) {
            self.bind_in_procedure(procedure);
        }
        self.code.replacements.sort_by_key(|replacement| replacement.range.start);
    }

    fn bind_in_procedure(&mut self, procedure: &Procedure) {
        let tree = self.tree;
        let statements = tree.executable_part(procedure);
        let (Some(&first), Some(&last)) = (statements.first(), statements.last()) else { return };
        let range = TokenRange::new(tree[first].range.start, tree[last].range.end);
        let is_for_devices = procedure.symbol.is_some_and(|symbol| tree[symbol].has(Attributes::DECLARE_TARGET));
        let variables = self.named_in(range, |symbol| {
            let is_own_static =
                is_for_devices && symbol.has(Attributes::STATIC) && symbol.is_declared_in(procedure.range);
            symbol.has(Attributes::GROUPPRIVATE)
                || (self.device.has_own_memory() && (symbol.has(DECLARED) || is_own_static))
        });
        let is_on_host = !is_for_devices && self.runs_only_on_host(procedure);
        let sharing = if is_on_host && self.shares_memory() { self.device.share_memory() } else { Block::new() };
        if variables.is_empty() && sharing.is_empty() {
            return;
        }

        let reshaped = self.reshaped_variables(statements, is_for_devices);
        let (unbound, variables): (Vec<_>, Vec<_>) =
            variables.into_iter().partition(|it| reshaped.contains(&it.symbol));
        let forbid = |it: &Reference| {
            self.device.forbid(&Mention { text: tree[it.symbol].name.to_string().into(), token: it.token })
        };
        let guard: Block = unbound.iter().filter(|_| !is_on_host).flat_map(forbid).collect();

        let replacements = std::mem::take(&mut self.code.replacements);
        let (mut inside, outside): (Vec<_>, _) =
            replacements.into_iter().partition(|it| range.contains(it.range.start));
        inside.sort_by_key(|replacement| replacement.range.start);
        let (mut code, mut pending) = (Block::new(), variables);
        for &statement in statements.iter().rev() {
            let own = tree[statement].range;
            // A variable that the procedure declares can be named only after its declaration.
            let declared: Vec<_> = pending.extract_if(.., |it| tree[it.symbol].is_declared_in(own)).collect();
            if matches!(tree[statement].kind, StmtKind::Declaration(_)) && !declared.is_empty() {
                code.reverse();
                code = self.bind_instances(&declared, is_on_host, code);
                code.reverse();
            }
            let nested = inside.split_off(inside.partition_point(|it| it.range.start < own.start));
            if !inside.last().is_some_and(|spanning| spanning.range.contains(own.start)) {
                code.push(replaced(statement, nested));
            }
        }
        code.reverse();
        let code = block![sharing, guard, self.bind_instances(&pending, is_on_host, code)];
        self.code.replacements = outside;
        self.code.replacements.push(Replacement { statement: first, range, code });
    }

    /// The Fortran pointers and allocatables whose status or bounds the statements may change, for which no alias can
    /// stand. In a procedure that is declared for devices, only a statement made for that purpose counts.
    fn reshaped_variables(&self, statements: &[StmtId], is_for_devices: bool) -> FxHashSet<SymbolId> {
        let (tree, mut changed) = (self.tree, Vec::new());
        for node in statements.iter().flat_map(|&statement| tree.descendants(statement)) {
            match node {
                Node::Stmt(statement) => match &tree[statement].kind {
                    StmtKind::Opaque(it)
                        if matches!(it.kind, OpaqueKind::Allocate | OpaqueKind::Deallocate | OpaqueKind::Nullify) =>
                    {
                        let objects = it.operands.iter().filter(|operand| operand.1.may_write());
                        changed.extend(objects.filter_map(|operand| tree.base_variable(operand.0)));
                    }
                    _ => {}
                },
                Node::Expr(expression, _) => match &tree[expression].kind {
                    ExprKind::Associate { pointer, .. } => changed.extend(tree.base_variable(*pointer)),
                    ExprKind::Assign { target, value, .. } if !is_for_devices && may_be_array(tree, *value) => {
                        changed.extend(tree.symbol_of(*target).filter(|&it| tree[it].ty.is_allocatable()));
                    }
                    ExprKind::Call { arguments, .. } if !is_for_devices => {
                        let written = arguments.iter().filter(|argument| argument.access.may_write());
                        changed.extend(written.filter_map(|argument| tree.symbol_of(argument.value)));
                    }
                    _ => {}
                },
            }
        }
        changed.into_iter().filter(|&symbol| tree[symbol].ty.has_descriptor()).collect()
    }

    /// The first use in `range` of each variable that is `wanted` and can change.
    fn named_in(&self, range: TokenRange, wanted: impl Fn(&omp_ast::Symbol) -> bool) -> Vec<Reference> {
        let mut seen = FxHashSet::default();
        let references = self.analysis.references_in(range).iter().filter(|reference| {
            let symbol = &self.tree[reference.symbol];
            let is_data = symbol.is_variable() && symbol.ty.class() != TypeClass::Function;
            is_data && !symbol.ty.is_const() && wanted(symbol) && seen.insert(reference.symbol)
        });
        references.copied().collect()
    }

    fn runs_only_on_host(&self, procedure: &Procedure) -> bool {
        use DirectiveKind::{Target, TargetData, TargetEnterData, TargetExitData, TargetUpdate};
        let mut constructs =
            self.tree.constructs.values().filter(|it| self.tree[it.procedure].range == procedure.range);
        let is_reverse =
            |it: &omp_ast::Construct| it.clause(ClauseKind::Device).is_some_and(|it| it.has(DeviceModifier::Ancestor));
        procedure.kind == ProcedureKind::Program
            || constructs.any(|it| {
                matches!(it.kind, Target | TargetData | TargetEnterData | TargetExitData | TargetUpdate)
                    && !is_reverse(it)
            })
    }

    /// `body` with each variable standing for its instance. Code that runs only on the host just makes it present.
    fn bind_instances(&mut self, variables: &[Reference], is_on_host: bool, body: Block) -> Block {
        let (mut views, mut bindings) = (Block::new(), Vec::new());
        for &Reference { symbol, token, .. } in variables {
            let (it, like) = (&self.tree[symbol], Expr::Symbol(symbol));
            let address = if it.has(Attributes::GROUPPRIVATE) {
                ompk_group_variable.call([like.clone().address(), like.clone().size()])
            } else if let Some(address) = self.declared_address(symbol, token).filter(|_| !is_on_host) {
                address
            } else {
                views.extend(self.declare_variable(symbol, token));
                continue;
            };
            let alias = self.code.alias(&format!("{}_here", it.name), it.ty.clone());
            views.push(Stmt::View { alias, like, address });
            bindings.push((symbol, alias.into()));
        }
        if bindings.is_empty() { block![views, body] } else { block![views, Stmt::Bind(bindings, body)] }
    }

    /// `body`, which starts a contention group in `construct`, with that group's `groupprivate` variables.
    pub(in crate::generate) fn with_group_variables(&mut self, construct: ConstructId, body: Block) -> Block {
        let range = self.tree[construct].range;
        let variables = self.named_in(range, |it| it.has(Attributes::GROUPPRIVATE) && !it.is_declared_in(range));
        self.bind_instances(&variables, false, body)
    }

    fn declared_address(&self, symbol: SymbolId, token: u32) -> Option<Expr> {
        let (it, place) = (&self.tree[symbol], Expr::Symbol(symbol));
        let size = is_always_present(it).then(|| place.clone().size());
        let mention = Mention { text: it.name.to_string().into(), token };
        self.device.declared(&Declared {
            address: place.address(),
            size,
            holds_pointers: it.ty.class() == TypeClass::Pointer,
            mention,
        })
    }

    /// Makes a `declare target` variable present, if no code has yet.
    pub(super) fn declare_variable(&self, symbol: SymbolId, token: u32) -> Block {
        block![
            self.declared_address(symbol, token).filter(|_| is_always_present(&self.tree[symbol])).map(Stmt::Evaluate)
        ]
    }

    /// Makes the `declare target` variables that a directive lists present.
    pub(super) fn declare_listed_variables(&self, construct: ConstructId) -> Block {
        let (tree, it) = (self.tree, &self.tree[construct]);
        let items = [ClauseKind::Map, ClauseKind::To, ClauseKind::From].into_iter().flat_map(|kind| it.items(kind));
        let declared = items.flat_map(|item| tree.item_variables(item)).filter(|&symbol| tree[symbol].has(DECLARED));
        declared.flat_map(|symbol| self.declare_variable(symbol, it.directive.start)).collect()
    }
}

/// Of a Fortran pointer or allocatable, the device has only what is mapped.
fn is_always_present(symbol: &omp_ast::Symbol) -> bool {
    !(symbol.has(Attributes::TARGET_LINK) || symbol.ty.has_descriptor() || symbol.ty.is_incomplete())
}

/// The rank of a function's result is not always known.
fn may_be_array(tree: &Tree, value: ExprId) -> bool {
    let is_open = |it: ExprId| matches!(tree[it].kind, ExprKind::Call { .. } | ExprKind::Opaque(_));
    tree[value].ty.rank() > 0 || tree.expressions_in(value).any(|(it, _)| is_open(it))
}

fn replaced(statement: StmtId, mut replacements: Vec<Replacement>) -> Stmt {
    match replacements.as_mut_slice() {
        [only] if only.statement == statement => Stmt::Block(std::mem::take(&mut only.code)),
        _ => Stmt::Source(statement, replacements),
    }
}
