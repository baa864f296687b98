//! The bridge: turns a front end's flat pragma markers into constructs.
//!
//! It works in two passes. The first parses each marker and gives it the statements that it is associated with. The
//! second goes from the outside in, since a `metadirective` depends on the constructs around it: it binds operands
//! in their scopes and splits compound directives into leaves.

mod bind;
mod declared;
mod group;
mod meta;
mod select;
mod split;
mod variant;

use std::rc::Rc;

pub use select::fits_device;
pub(crate) use split::privatizes;

use la_arena::{Arena, ArenaMap};
use omp_ir::{ClauseKind, Directive, DirectiveKind, Form, Options, TokenRange};
use rustc_hash::FxHashMap;

use crate::codes::{MISSING_STATEMENT, TOO_COMPLEX};
use crate::{
    Attributes, Config, Construct, ConstructId, Db, ExprId, ExprKind, Item, ItemDiagnostic, ItemParser, Node, Pragma,
    ProcedureId, Stmt, StmtId, StmtKind, Subject, SymbolId, Tree,
};

/// How deep leaf constructs may nest.
pub const MAX_CONSTRUCT_DEPTH: usize = 128;

/// The tree of `item`, with its directives bridged. It runs again only when the item's tokens or the names that it
/// sees change.
pub fn tree<'db>(db: &'db dyn Db, item: Item<'db>) -> &'db Tree {
    bridged(db, item)
}

pub(crate) fn keep_bridged(db: &mut dyn Db, count: usize) {
    bridged::set_lru_capacity(db, count);
}

#[salsa::tracked(returns(ref), lru = 0)]
fn bridged<'db>(db: &'db dyn Db, item: Item<'db>) -> Tree {
    build_tree(db, item)
}

/// What [`tree`] gives, made afresh and not kept.
pub(crate) fn build_tree<'db>(db: &'db dyn Db, item: Item<'db>) -> Tree {
    let unit = item.unit(db);
    let mut parser = db.host(unit.language(db)).parse(db, item);
    let config = unit.settings(db).config(db);
    let options = Options { language: unit.language(db), version: config.version, extensions: db.extension_shapes() };
    parser.tree().version = config.version;
    let own_tokens = item.tokens(db).len() as u32;
    let markers = FxHashMap::default();
    let (declared, variants) = Default::default();
    Bridge { parser: &mut *parser, config, options, own_tokens, markers, declared, variants, copies: 0 }.run();
    parser.finish()
}

struct Bridge<'a, 'db> {
    parser: &'a mut (dyn ItemParser + 'db),
    config: &'a Config,
    options: Options,
    /// Tokens from this index on have no place in the source.
    own_tokens: u32,
    markers: FxHashMap<StmtId, Marker>,
    declared: declared::Declarations,
    /// The item's own `declare variant` directives, each with its base function.
    variants: Vec<(SymbolId, Directive<ExprId>)>,
    /// How many statements have been copied for the alternatives of metadirectives.
    copies: usize,
}

/// A parsed directive with what it is associated with.
#[derive(Clone)]
struct Marker {
    pragma: Pragma,
    /// It has the clauses of its `end` directive too.
    directive: Rc<Directive>,
    faulty: bool,
    body: Option<StmtId>,
    end: Option<TokenRange>,
    /// What the statement after it declares.
    declares: Option<SymbolId>,
}

/// A statement that is still to be visited, with its surroundings.
#[derive(Clone, Copy)]
struct Visit {
    statement: StmtId,
    parent: Option<ConstructId>,
    procedure: ProcedureId,
}

impl Bridge<'_, '_> {
    fn run(&mut self) {
        if self.group() {
            self.read_requirements();
            self.build();
            self.bind_outer_mappers();
            renumber(self.tree());
        }
        self.resolve_variants();
    }

    fn tree(&mut self) -> &mut Tree {
        self.parser.tree()
    }

    fn report(&mut self, diagnostic: ItemDiagnostic) {
        self.tree().diagnostics.push(diagnostic);
    }

    fn add(&mut self, kind: StmtKind, range: TokenRange) -> StmtId {
        self.tree().statements.alloc(Stmt { kind, range })
    }

    /// Parses a directive, and tells whether it has a fault.
    fn parse(&mut self, pragma: Pragma) -> (Option<Directive>, bool) {
        let (options, is_own) = (self.options, pragma.range.start < self.own_tokens);
        let tree = self.tree();
        let before = tree.diagnostics.len();
        let inside = TokenRange::new(pragma.range.start + 1, pragma.range.end.saturating_sub(1));
        let directive = omp_ir::parse_directive(&tree.tokens, inside, options, &mut tree.diagnostics);
        let faulty = tree.diagnostics[before..].iter().any(ItemDiagnostic::is_error);
        if !is_own {
            tree.diagnostics.truncate(before);
        }
        (directive, faulty)
    }

    /// The directives of `kind` outside the item. Their own items report their faults.
    fn outer_directives(&mut self, subject: Subject, kind: DirectiveKind) -> Vec<(Pragma, Directive)> {
        let pragmas = self.parser.outer_pragmas(subject).into_iter();
        let directives = pragmas.filter_map(|pragma| Some((pragma, self.parse(pragma).0?)));
        directives.filter(|(_, directive)| directive.kind() == kind).collect()
    }

    fn read_requirements(&mut self) {
        for (pragma, directive) in self.outer_directives(Subject::Requirements, DirectiveKind::Requires) {
            let clauses = self.quietly(|bridge| bridge.bind(&directive, pragma.place)).clauses;
            self.tree().requirements.extend(clauses);
        }
    }

    fn build(&mut self) {
        let tree = self.tree();
        let has_nested_blocks = tree.expressions.values().any(|it| matches!(it.kind, ExprKind::Statements(_)));
        let roots = tree.procedures.iter().rev();
        let mut pending: Vec<_> =
            roots.map(|(procedure, it)| Visit { statement: it.body, parent: None, procedure }).collect();
        while let Some(visit) = pending.pop() {
            if let Some(marker) = self.markers.remove(&visit.statement) {
                self.build_marker(&marker, visit, &mut pending);
                continue;
            }
            let tree = self.tree();
            if let StmtKind::Construct(construct) = tree[visit.statement].kind {
                let message = "a directive in a statement expression cannot be under a run-time `metadirective`";
                tree.diagnostics.push(ItemDiagnostic::new(&TOO_COMPLEX, tree[construct].directive, message));
                continue;
            }
            let mut children = if has_nested_blocks { nested_blocks(tree, visit.statement) } else { Vec::new() };
            children.extend(tree.children(visit.statement));
            pending.extend(children.into_iter().rev().map(|statement| Visit { statement, ..visit }));
        }
    }

    fn build_marker(&mut self, marker: &Marker, visit: Visit, pending: &mut Vec<Visit>) {
        let tree = self.tree();
        if visit.parent.is_some_and(|parent| tree.ancestors(parent).count() >= MAX_CONSTRUCT_DEPTH) {
            tree.statements[visit.statement].kind = StmtKind::Error;
            let message = format!("constructs nest more than {MAX_CONSTRUCT_DEPTH} deep");
            self.report(ItemDiagnostic::new(&TOO_COMPLEX, marker.pragma.range, message));
        } else if marker.directive.kind() == DirectiveKind::Metadirective {
            self.build_metadirective(marker, visit, pending);
        } else {
            self.build_directive(marker, visit, pending);
        }
    }

    /// Turns the visited statement into the chain of a directive's leaves.
    fn build_directive(&mut self, marker: &Marker, mut visit: Visit, pending: &mut Vec<Visit>) {
        let before = self.tree().diagnostics.len();
        let directive = self.bind_marker(marker);
        let faulty = marker.faulty || self.tree().diagnostics[before..].iter().any(ItemDiagnostic::is_error);
        let mut leaves = split::split(self.tree(), &directive, marker.body).into_iter().enumerate().peekable();
        while let Some((index, leaf)) = leaves.next() {
            let range = self.tree()[visit.statement].range;
            let body = if leaves.peek().is_some() { Some(self.add(StmtKind::Empty, range)) } else { marker.body };
            let mut construct = Construct {
                clauses: leaf.clauses,
                written: leaf.written,
                name: directive.name,
                faulty,
                arguments: directive.list().to_vec(),
                body,
                joined: index > 0,
                ..self.blank(leaf.kind, marker, visit)
            };
            self.resolve_operations(&mut construct);
            visit.parent = Some(self.install(construct, visit.statement));
            visit.statement = body.unwrap_or(visit.statement);
        }
        match marker.body {
            Some(body) if directive.name.innermost() == DirectiveKind::Sections => self.divide_sections(body, marker),
            Some(_) => {}
            None => return,
        }
        pending.push(visit);
    }

    /// A construct with no clause and no body, in place of the visited statement.
    fn blank(&mut self, kind: DirectiveKind, marker: &Marker, visit: Visit) -> Construct {
        Construct {
            kind,
            clauses: Vec::new(),
            written: 0,
            name: kind.into(),
            form: if marker.body.is_some() { Form::Plain } else { marker.directive.form },
            faulty: marker.faulty,
            arguments: Vec::new(),
            reductions: Vec::new(),
            inductions: Vec::new(),
            body: None,
            alternatives: Vec::new(),
            parent: visit.parent,
            joined: false,
            procedure: visit.procedure,
            place: marker.pragma.place,
            directive: marker.pragma.range,
            end: marker.end,
            range: self.tree()[visit.statement].range,
        }
    }

    fn install(&mut self, construct: Construct, statement: StmtId) -> ConstructId {
        let tree = self.tree();
        mark_symbols(tree, &construct);
        if construct.kind == DirectiveKind::Requires {
            tree.requirements.extend(construct.clauses.iter().cloned());
        }
        let construct = tree.constructs.alloc(construct);
        tree.statements[statement].kind = StmtKind::Construct(construct);
        construct
    }

    /// Makes the body of `sections` a block of `section` markers, each with its statements.
    fn divide_sections(&mut self, body: StmtId, sections: &Marker) {
        let StmtKind::Block { statements, scope } = self.tree()[body].kind.clone() else {
            let message = "`sections` needs a compound statement";
            return self.report(ItemDiagnostic::new(&MISSING_STATEMENT, sections.pragma.range, message));
        };
        let is_divider =
            |it: &StmtId| self.markers.get(it).is_some_and(|it| it.directive.name == DirectiveKind::Section);
        let runs: Vec<_> =
            statements.chunk_by(|_, next| !is_divider(next)).map(|it| (is_divider(&it[0]), it)).collect();
        let mut divided = Vec::new();
        for (has_divider, run) in runs {
            let mut section = run[0];
            if !has_divider {
                let start = self.tree()[section].range.start;
                let pragma = Pragma { range: TokenRange::new(start, start), ..sections.pragma };
                section = self.add(StmtKind::Pragma(pragma), pragma.range);
                self.markers.insert(section, Marker::new(pragma, Directive::new(DirectiveKind::Section), false));
            }
            let after = self.tree()[section].range.end;
            let block = self.block(run[usize::from(has_divider)..].to_vec(), after);
            self.attach(section, block);
            divided.push(section);
        }
        self.tree().statements[body].kind = StmtKind::Block { statements: divided, scope };
    }
}

impl Marker {
    fn new(pragma: Pragma, directive: Directive, faulty: bool) -> Self {
        Self { pragma, directive: Rc::new(directive), faulty, body: None, end: None, declares: None }
    }
}

/// The blocks of the outermost statement expressions that `statement` holds itself.
fn nested_blocks(tree: &Tree, statement: StmtId) -> Vec<StmtId> {
    let mut blocks = Vec::new();
    for (expression, _) in tree.expressions_of(statement) {
        let mut walk = tree.descendants(expression);
        while let Some(node) = walk.next() {
            if let Node::Stmt(block) = node {
                blocks.push(block);
                walk.skip_children();
            }
        }
    }
    blocks
}

/// Gives the symbols that a declarative directive names their attributes.
fn mark_symbols(tree: &mut Tree, construct: &Construct) {
    let of_arguments = match construct.kind {
        DirectiveKind::Threadprivate => Attributes::THREADPRIVATE,
        DirectiveKind::Groupprivate => Attributes::GROUPPRIVATE,
        DirectiveKind::DeclareTarget => Attributes::DECLARE_TARGET,
        _ => return,
    };
    let entered = construct.items(ClauseKind::Enter).chain(construct.items(ClauseKind::Local));
    let named = construct.arguments.iter().copied().chain(entered).map(|item| (item, of_arguments));
    let named: Vec<_> =
        named.chain(construct.items(ClauseKind::Link).map(|it| (it, Attributes::TARGET_LINK))).collect();
    let names_its_procedure = named.is_empty() && tree.language == omp_ir::Language::Fortran;
    if let Some(procedure) = tree[construct.procedure].symbol.filter(|_| names_its_procedure) {
        tree.symbols[procedure].attributes |= of_arguments;
    }
    for (item, attributes) in named {
        for symbol in tree.item_variables(item).into_iter().chain(tree.symbol_of(item)) {
            // Inside a function, its name stands for its result.
            let procedure = tree[construct.procedure].symbol.filter(|_| tree[symbol].has(Attributes::RESULT));
            tree.symbols[procedure.unwrap_or(symbol)].attributes |= attributes;
        }
    }
}

/// Reorders the constructs, which were made parents first, so that each follows those inside it.
fn renumber(tree: &mut Tree) {
    let mut renumbered = ArenaMap::default();
    let mut constructs = Arena::with_capacity(tree.constructs.len());
    let mut open: Vec<(ConstructId, Construct)> = Vec::new();
    for next in std::mem::take(&mut tree.constructs).into_iter().map(Some).chain([None]) {
        let parent = next.as_ref().and_then(|(_, construct)| construct.parent);
        while let Some((old, construct)) = open.pop_if(|(old, _)| Some(*old) != parent) {
            renumbered.insert(old, constructs.alloc(construct));
        }
        open.extend(next);
    }
    for construct in constructs.values_mut() {
        construct.parent = construct.parent.map(|parent| renumbered[parent]);
    }
    for statement in tree.statements.values_mut() {
        if let StmtKind::Construct(construct) = &mut statement.kind {
            *construct = renumbered[*construct];
        }
    }
    tree.constructs = constructs;
}
