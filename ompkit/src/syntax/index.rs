//! The nodes of an item in source order, with their parents, which the tree itself does not keep.

use omp_ast::{Access, ConstructId, Db, ExprId, ExprKind, Home, Item, ProcedureId, StmtId, StmtKind, SymbolId, Tree};
use omp_ir::{Language, TokenRange};
use rustc_hash::{FxHashMap, FxHashSet};

/// What a node stands for in the tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Id {
    Procedure(ProcedureId),
    Statement(StmtId),
    Expression(ExprId),
    /// A symbol, with its initializer.
    Declaration(SymbolId, Option<ExprId>),
    Clause(ConstructId, usize),
    TypeName(SymbolId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Entry {
    pub id: Id,
    pub range: TokenRange,
    pub access: Access,
    pub parent: Option<u32>,
    /// The position after its last descendant.
    pub end: u32,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Index {
    /// Parents first.
    pub entries: Vec<Entry>,
    pub positions: FxHashMap<Id, u32>,
    pub constructs: FxHashMap<ConstructId, u32>,
    /// By their first token, since the leaves of a compound directive each have a copy.
    pub clauses: FxHashMap<u32, u32>,
}

pub(crate) fn keep_indices(db: &mut dyn Db, count: usize) {
    index::set_lru_capacity(db, count);
}

#[salsa::tracked(returns(ref), lru = 0)]
pub(crate) fn index<'db>(db: &'db dyn Db, item: Item<'db>) -> Index {
    let tree = omp_ast::tree(db, item);
    let own = TokenRange::new(0, item.tokens(db).len() as u32);
    let mut index = Index::default();
    let root = tree.procedures.iter().next().map(|(id, procedure)| entry(Id::Procedure(id), procedure.range));
    let mut pending = Vec::from_iter(root);
    while let Some(parent) = pending.pop() {
        let position = index.entries.len() as u32;
        index.entries.push(Entry { end: position + 1, ..parent });
        index.positions.entry(parent.id).or_insert(position);
        match parent.id {
            Id::Statement(it) => index.constructs.extend(tree.construct_of(it).map(|it| (it, position))),
            Id::Clause(..) => drop(index.clauses.entry(parent.range.start).or_insert(position)),
            _ => {}
        }
        let mut children = children(tree, &parent);
        children.retain(|child| own.contains_range(child.range));
        children.sort_by_key(|child| start(tree, child));
        add_type_names(tree, &parent, &mut children);
        pending.extend(children.into_iter().rev().map(|child| Entry { parent: Some(position), ..child }));
    }
    for position in (0..index.entries.len()).rev() {
        let Entry { parent: Some(parent), end, .. } = index.entries[position] else { continue };
        let parent = &mut index.entries[parent as usize];
        parent.end = parent.end.max(end);
    }
    index
}

/// The first token that is the node's own. An inner leaf of a directive has none of the directive's.
fn start(tree: &Tree, entry: &Entry) -> u32 {
    let Id::Statement(statement) = entry.id else { return entry.range.start };
    let leaf = tree.construct_of(statement).map(|it| &tree[it]).filter(|it| it.joined);
    leaf.map_or(entry.range.start, |it| it.directive.end)
}

fn entry(id: Id, range: TokenRange) -> Entry {
    Entry { id, range, access: Access::Read, parent: None, end: 0 }
}

fn children(tree: &Tree, parent: &Entry) -> Vec<Entry> {
    let statement = |it: StmtId| entry(Id::Statement(it), tree[it].range);
    let operand = |(it, access): (ExprId, Access)| Entry { access, ..entry(Id::Expression(it), tree[it].range) };
    let read = |it| operand((it, Access::Read));
    match parent.id {
        Id::Procedure(id) => {
            let inner = tree.procedures.iter().filter(|(_, it)| it.host == Some(id));
            let inner = inner.map(|(id, it)| entry(Id::Procedure(id), it.range));
            let header = header_expressions(tree, tree[id].header).into_iter().map(read);
            parameters(tree, id).chain(header).chain([statement(tree[id].body)]).chain(inner).collect()
        }
        Id::Statement(id) => match &tree[id].kind {
            StmtKind::Declaration(declaration) => {
                let entities = declaration.entities.iter().map(|it| {
                    let range = it.initializer.map_or(it.range, |value| it.range.cover(tree[value].range));
                    entry(Id::Declaration(it.symbol, it.initializer), range)
                });
                entities.chain(declaration.operands.iter().copied().map(operand)).collect()
            }
            StmtKind::Construct(construct) => {
                let it = &tree[*construct];
                let conditions = it.alternatives.iter().filter_map(|alternative| alternative.0);
                let operands = it.arguments.iter().copied().chain(conditions).map(read);
                operands.chain(clauses(tree, *construct)).chain(it.statements().map(statement)).collect()
            }
            _ => {
                let expressions = tree.expressions_of(id).into_iter().map(operand);
                expressions.chain(tree.children(id).into_iter().map(statement)).collect()
            }
        },
        Id::Expression(id) => match tree[id].kind {
            ExprKind::Statements(block) => vec![statement(block)],
            _ => tree.operands(id, parent.access).into_iter().map(operand).collect(),
        },
        Id::Declaration(_, initializer) => initializer.map(read).into_iter().collect(),
        Id::Clause(construct, clause) => {
            omp_ast::clause_operands(&tree[construct].clauses[clause]).into_iter().map(operand).collect()
        }
        Id::TypeName(_) => Vec::new(),
    }
}

/// The written clauses of a whole directive, each once, if `construct` is its first leaf.
fn clauses(tree: &Tree, construct: ConstructId) -> Vec<Entry> {
    let mut seen = FxHashSet::default();
    let leaves = tree.leaves(construct).filter(|_| !tree[construct].joined);
    let written = leaves.flat_map(|leaf| {
        let clauses = tree[leaf].clauses.iter().take(tree[leaf].written).enumerate();
        clauses.map(move |(index, clause)| entry(Id::Clause(leaf, index), clause.range))
    });
    written.filter(|clause| !clause.range.is_empty() && seen.insert(clause.range.start)).collect()
}

/// C's parameters. Fortran declares its dummy arguments in statements.
fn parameters(tree: &Tree, procedure: ProcedureId) -> impl Iterator<Item = Entry> {
    tree[procedure].parameters.iter().filter_map(move |&symbol| match tree[symbol].home {
        Home::Item { token, .. } if tree.language == Language::C && tree[procedure].header.contains(token) => {
            Some(entry(Id::Declaration(symbol, None), TokenRange::at(token)))
        }
        _ => None,
    })
}

/// The outermost expressions in a procedure's header, such as the extents of C's array parameters.
fn header_expressions(tree: &Tree, header: TokenRange) -> Vec<ExprId> {
    let inside = || tree.expressions.iter().filter(|(_, it)| !it.range.is_empty() && header.contains_range(it.range));
    let operands: FxHashSet<_> = inside().flat_map(|(id, _)| tree.operands(id, Access::Read)).map(|it| it.0).collect();
    inside().map(|(id, _)| id).filter(|id| !operands.contains(id)).collect()
}

/// Adds the type names in `parent` that lie in none of its sorted `children`.
fn add_type_names(tree: &Tree, parent: &Entry, children: &mut Vec<Entry>) {
    if matches!(parent.id, Id::TypeName(_)) || tree.type_references.is_empty() {
        return;
    }
    let before = |token| tree.type_references.partition_point(|reference| reference.0 < token);
    let (mut from, count) = (start(tree, parent), children.len());
    for index in 0..=count {
        let next =
            children.get(index).filter(|_| index < count).map_or(TokenRange::at(parent.range.end), |it| it.range);
        let gap = &tree.type_references[before(from)..before(next.start.max(from))];
        children.extend(gap.iter().map(|&(token, symbol)| entry(Id::TypeName(symbol), TokenRange::at(token))));
        from = from.max(next.end);
    }
    children.sort_by_key(|child| start(tree, child));
}
