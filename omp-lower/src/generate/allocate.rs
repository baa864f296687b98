//! Storage from allocators: the `allocate` clause and directive, and `allocators`.

use omp_ast::{Attributes, ConstructId, ExprId, Jump, StmtId, StmtKind, SymbolId};
use omp_ir::{ClauseKind, Keyword, TokenRange};

use super::Generator;
use super::data::Environment;
use crate::block;
use crate::canonical::{Hole, Leaf, Node};
use crate::code::{Block, Expr, Replacement, Scalar, Stmt, Ty};
use crate::runtime::api;

/// The least alignment of allocated variables, which suits every type of the base languages.
const ALIGNMENT: i64 = 64;
/// The alignment that the base languages' own allocation gives.
const NATURAL_ALIGNMENT: i64 = 16;
/// The handles of the predefined allocators go up to this. On the host they all give ordinary memory.
const LAST_PREDEFINED: i64 = 8;

/// The operands that say where storage comes from.
#[derive(Clone, Copy)]
struct Request {
    allocator: Option<ExprId>,
    alignment: Option<ExprId>,
}

impl<'a> Generator<'a> {
    /// Takes the storage of private copies from the allocators that `allocate` clauses name.
    pub(super) fn allocate_copies(&mut self, environment: &mut Environment, leaf: ConstructId) {
        for (request, items) in self.allocate_clauses(leaf) {
            let symbols: Vec<_> = items.iter().flat_map(|&item| self.tree.item_variables(item)).collect();
            self.place(environment, request, &symbols);
        }
    }

    fn allocate_clauses(&self, leaf: ConstructId) -> Vec<(Request, &'a [ExprId])> {
        let clauses = self.tree[leaf].clauses_of(ClauseKind::Allocate).map(|clause| {
            let [allocator, alignment] = [Keyword::Allocator, Keyword::Align].map(|it| clause.value(it).copied());
            (Request { allocator, alignment }, clause.list())
        });
        clauses.collect()
    }

    fn directive_request(&self, construct: ConstructId) -> Request {
        let [allocator, alignment] =
            [ClauseKind::Allocator, ClauseKind::Align].map(|it| self.tree[construct].expression(it));
        Request { allocator, alignment }
    }

    /// Gives each variable a private copy in allocated storage. One that had no copy starts with the original's value.
    fn place(&mut self, environment: &mut Environment, request: Request, symbols: &[SymbolId]) {
        let allocator = request.allocator.map(|it| Expr::Source(it).to(Scalar::Unsigned));
        let allocator = allocator.unwrap_or_else(|| api::omp_get_default_allocator.call([]));
        let allocator = self.code.value(&mut environment.enter, "allocator", Scalar::Unsigned, allocator);
        let alignment = request.alignment.map_or(ALIGNMENT.into(), |it| self.integer(it).max(ALIGNMENT));
        for &symbol in symbols {
            let is_new = !environment.has(symbol);
            let private = environment.private(symbol);
            private.copied |= is_new;
            if private.storage.is_none() {
                let size = private.part.map_or(Expr::Symbol(symbol), Expr::Source).size();
                let storage = api::omp_aligned_alloc.call([alignment.clone(), size, allocator.clone()]);
                let storage = self.code.value(&mut environment.enter, "storage", Scalar::Address, storage);
                environment.exit.push(api::omp_free.run([storage.clone(), allocator.clone()]));
                environment.private(symbol).storage = Some(storage);
            }
        }
    }

    /// Whether the base language's own storage is all that `request` can ask for.
    fn is_ordinary(&self, request: Request, natural: i64) -> bool {
        let is_at_most = |operand: Option<ExprId>, most| {
            operand.is_none_or(|it| self.tree.constant(it).is_some_and(|it| it <= most))
        };
        is_at_most(request.allocator, LAST_PREDEFINED) && is_at_most(request.alignment, natural)
    }

    /// The declarative `allocate`, whose leaf holds the rest of its block.
    pub(super) fn allocate_directive(&mut self, leaf: &'a Leaf) -> Block {
        let tree = self.tree;
        let (construct, request) = (&tree[leaf.construct], self.directive_request(leaf.construct));
        let mut symbols: Vec<_> = construct.arguments.iter().flat_map(|&item| tree.item_variables(item)).collect();
        // A main program runs once, so its saved variables last no longer than its statements do.
        let runs_once = tree[construct.procedure].kind == omp_ast::ProcedureKind::Program;
        let internal = tree.procedures.values().filter(|procedure| procedure.host == Some(construct.procedure));
        let elsewhere: Vec<_> =
            internal.flat_map(|it| self.analysis.references_in(it.range)).map(|it| it.symbol).collect();
        let stays = |symbol: &SymbolId| {
            let it = &tree[*symbol];
            (it.has(Attributes::STATIC) && !runs_once)
                || it.common.is_some()
                || it.has(Attributes::EQUIVALENCED)
                || elsewhere.contains(symbol)
        };
        for symbol in symbols.extract_if(.., |symbol| stays(symbol)) {
            if !self.is_ordinary(request, tree[symbol].ty.element_size().map_or(1, |size| size.min(8) as i64)) {
                let message = format!("`{}` cannot be moved, so it can have only its own alignment", tree[symbol].name);
                self.refuse(construct.directive, message);
            }
        }
        let mut environment = Environment::default();
        self.place(&mut environment, request, &symbols);
        let start = construct.directive.end;
        self.allocations.push((TokenRange::new(start, self.end_of(&leaf.body).max(start)), environment.exit.clone()));
        let body = self.nodes(&leaf.body);
        self.allocations.pop();
        environment.around(body)
    }

    fn end_of(&self, nodes: &[Node]) -> u32 {
        match nodes.last() {
            Some(Node::Source(statement, _)) => self.tree[*statement].range.end,
            Some(Node::Leaf(leaf)) => self.end_of(&leaf.body),
            _ => 0,
        }
    }

    /// The jumps in `root`, outside `holes`, that leave the scope of allocated variables, each freeing them first.
    pub(super) fn releasing_jumps(&mut self, root: StmtId, holes: &[Hole]) -> Vec<Replacement> {
        if self.allocations.is_empty() {
            return Vec::new();
        }
        let tree = self.tree;
        self.replace_statements(root, holes, |this, statement| {
            let StmtKind::Jump(jump) = &tree[statement].kind else { return None };
            let has_label = |range: TokenRange, name| {
                tree.statements.values().any(|it| it.kind == StmtKind::Label(name) && range.contains(it.range.start))
            };
            let leaves = |range: TokenRange| match jump {
                Jump::Return(_) => true,
                Jump::Break(target) | Jump::Continue(target) => !range.contains(*target),
                Jump::Goto { labels, selector: None } => labels.iter().any(|&name| !has_label(range, name)),
                Jump::Goto { .. } | Jump::Stop(_) => false,
            };
            let release: Block =
                this.allocations.iter().rev().filter(|it| leaves(it.0)).flat_map(|it| it.1.clone()).collect();
            let mut block = Block::new();
            let jump = match *jump {
                _ if release.is_empty() => return None,
                Jump::Return(Some(value)) if tree.constant(value).is_none() && tree[value].ty.rank() == 0 => {
                    let ty = Ty::Host(tree[value].ty.element());
                    Stmt::Return(this.code.value(&mut block, "result", ty, Expr::Source(value)))
                }
                _ => Stmt::Source(statement, Vec::new()),
            };
            Some(block![block, release, jump])
        })
    }

    /// Fortran's `allocate` statement takes its memory from the compiler's own heap, which no source can redirect.
    pub(super) fn allocators(&mut self, leaf: &'a Leaf) -> Block {
        let clauses = self.allocate_clauses(leaf.construct).into_iter().map(|clause| clause.0);
        if !clauses.chain([self.directive_request(leaf.construct)]).all(|it| self.is_ordinary(it, NATURAL_ALIGNMENT)) {
            let message = "an `allocate` statement is lowered only for predefined allocators and alignments up to 16";
            return self.refuse(self.tree[leaf.construct].directive, message);
        }
        self.nodes(&leaf.body)
    }
}
