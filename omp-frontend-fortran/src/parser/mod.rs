//! Parses, resolves and types one item.
//!
//! The same parser reads the interface of a module or procedure, and then keeps only position-free facts. Statements
//! are parsed one at a time: after a fault the rest of the statement reads as empty, so nothing needs to unwind.

mod call;
mod construct;
mod cursor;
mod declaration;
mod derived;
mod directive;
mod export;
mod expression;
mod intrinsic;
mod io;
mod names;
mod procedure;
mod specification;
mod statement;
mod typing;

use std::sync::Arc;

pub(crate) use expression::kind_parameter;
use la_arena::Arena;
use omp_ast::types::fortran::Shape;
use omp_ast::{
    Access, Db, ExprId, FortranConfig, Item, ItemKind, Pragma, ProcedureId, ScopeId, StmtId, SymbolId, Tree,
};
use omp_ir::{Language, Name, Token};
use rustc_hash::{FxHashMap, FxHashSet};
pub(crate) use specification::is_specification;

use crate::head::{Head, heads};
use crate::module::{Accessibility, Callable, Directive, Module, Origin, Request, Signature, enclosing, find_module};
use crate::outline::extents;

/// How deep constructs, interface blocks and parentheses may nest.
const MAX_NESTING: usize = 200;

/// Parses `item` to a tree.
pub(crate) fn parse_item<'db>(db: &'db dyn Db, item: Item<'db>) -> Parser<'db> {
    let origin = Origin::Unit(item.unit(db));
    let mut parser = Parser::new(db, origin, item.tokens(db), Purpose::Tree);
    let is_module = item.kind(db) == ItemKind::Declarations && item.module(db) == Some(item.name(db));
    if is_module {
        let module = find_module(db, origin, Request::of(item.name(db)));
        let procedures = module.iter().flat_map(|it| &it.entities);
        let procedures = procedures.filter(|(_, entity)| matches!(entity.callable, Callable::Source { .. }));
        parser.own_procedures = procedures.map(|(name, entity)| (*name, entity.clone())).collect();
    } else {
        parser.enter_module(item.module(db).and_then(|_| enclosing(db, item)).ok_or(item.module(db)));
    }
    parser.item(&extents(&parser.tree.tokens, &parser.heads, item.module(db).is_some() && !is_module));
    parser
}

/// Reads the specification part of the module `name`, which contains `procedures`.
pub(crate) fn parse_interface<'a>(
    db: &dyn Db,
    origin: Origin,
    name: Name,
    tokens: &[Token],
    procedures: impl Iterator<Item = &'a Name>,
) -> Module {
    let mut parser = Box::new(Parser::new(db, origin, tokens, Purpose::Interface));
    parser.own_procedures = procedures.map(|&it| (it, export::module_procedure(origin, name, it))).collect();
    parser.item(&extents(tokens, &parser.heads, false));
    parser.into_module(name)
}

/// Reads the header and the specification part of a procedure of `module`.
pub(crate) fn parse_signature(
    db: &dyn Db,
    origin: Origin,
    module: Arc<Module>,
    tokens: &[Token],
) -> Option<Arc<Signature>> {
    let mut parser = Parser::new(db, origin, tokens, Purpose::Interface);
    parser.enter_module(Ok(module));
    parser.item(&extents(tokens, &parser.heads, true));
    let symbol = parser.tree.procedures.values().next()?.symbol?;
    parser.signature(&parser.callable(symbol))
}

/// What a parse is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Purpose {
    Tree,
    /// Only specification parts are read, and the signatures of module procedures are not asked for: they depend on
    /// interfaces themselves.
    Interface,
}

pub(crate) struct Parser<'db> {
    db: &'db dyn Db,
    origin: Origin,
    config: &'db FortranConfig,
    purpose: Purpose,
    tree: Tree,

    heads: Vec<Head>,
    /// The next statement, and one past the last of the part that is being read.
    next: usize,
    limit: usize,
    /// The next token, and the end of its statement or operand.
    at: u32,
    end: u32,
    /// Whether the statement has had its fault.
    failed: bool,
    /// Whether an operand of a directive is being read.
    in_directive: bool,
    nesting: usize,

    scope: ScopeId,
    procedure: Option<ProcedureId>,
    /// What the tree does not keep about each scope.
    scopes: Vec<names::Names>,
    /// The value of each expression that is an integer or logical constant.
    values: Vec<Option<i64>>,
    callables: FxHashMap<SymbolId, Callable>,
    /// Symbols from modules, by the scope that imports them, their module, their name there and their name here.
    imports: FxHashMap<(ScopeId, Name, Name, Name), SymbolId>,
    /// The shapes of expressions by rank, shared to save allocations.
    shapes: Vec<Arc<Shape>>,

    /// The module around the item, or the parent of the submodule that it is.
    host: Option<Arc<Module>>,
    /// The module that the item is.
    module: Option<Name>,
    own_procedures: FxHashMap<Name, Arc<crate::module::Entity>>,
    access: Accessibility,

    /// The statements of the innermost open block.
    statements: Vec<StmtId>,
    open: Vec<construct::OpenConstruct>,
    /// The operands of the declaration or opaque statement that is being read.
    operands: Vec<(ExprId, Access)>,
    /// The labels to which it may branch.
    branches: Vec<Name>,
    /// What the specification part that is being read leaves for its end.
    pending: specification::Pending,

    /// The directives of the modules that the item sees, each once.
    outer_directives: Vec<Arc<Directive>>,
    seen_directives: FxHashSet<usize>,
    /// Those that have been appended to the tree's tokens.
    appended: Vec<(Arc<Directive>, Pragma)>,
}

impl<'db> Parser<'db> {
    fn new(db: &'db dyn Db, origin: Origin, tokens: &[Token], purpose: Purpose) -> Self {
        let heads = heads(tokens);
        let mut parser = Self {
            db,
            origin,
            config: &origin.settings(db).config(db).fortran,
            purpose,
            tree: Tree::new(Language::Fortran, tokens.to_vec()),
            next: 0,
            limit: heads.len(),
            heads,
            at: 0,
            end: 0,
            failed: false,
            in_directive: false,
            nesting: 0,
            scope: ScopeId::from_raw(0.into()),
            procedure: None,
            scopes: Vec::new(),
            values: Vec::with_capacity(tokens.len() / 2),
            callables: FxHashMap::default(),
            imports: FxHashMap::default(),
            shapes: Vec::new(),
            host: None,
            module: None,
            own_procedures: FxHashMap::default(),
            access: Accessibility::default(),
            statements: Vec::new(),
            open: Vec::new(),
            operands: Vec::new(),
            branches: Vec::new(),
            pending: specification::Pending::default(),
            outer_directives: Vec::new(),
            seen_directives: FxHashSet::default(),
            appended: Vec::new(),
        };
        parser.tree.expressions = Arena::with_capacity(tokens.len() / 2);
        parser.tree.statements = Arena::with_capacity(parser.heads.len() + 2);
        parser.open_outermost_scope();
        parser
    }
}
