//! Which variables a construct names. Each construct's code is walked once, and hands a summary to its parent.

use la_arena::ArenaMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    Access, Attributes, ConstructId, DeclarationKind, ExprId, ExprKind, Node, StmtId, StmtKind, SymbolId, SymbolKind,
    Tree,
};

/// How some code uses one variable.
#[derive(Clone, Copy)]
pub(super) struct Mention {
    pub symbol: SymbolId,
    /// The first use that `default(none)` would object to.
    pub token: Option<u32>,
    /// Whether it is the index of a sequential Fortran loop that no construct has privatised yet.
    pub is_sequential: bool,
    /// Whether it is the iteration variable of an inner leaf that gives it a value after the loop.
    pub is_written_back: bool,
}

impl Mention {
    pub fn new(symbol: SymbolId, token: Option<u32>) -> Self {
        Self { symbol, token, is_sequential: false, is_written_back: false }
    }
}

/// Mentions, one a variable, in order of the first.
#[derive(Default)]
pub(super) struct Mentions {
    pub list: Vec<Mention>,
    positions: FxHashMap<SymbolId, usize>,
}

impl Mentions {
    pub fn add(&mut self, mention: Mention) {
        let position = *self.positions.entry(mention.symbol).or_insert(self.list.len());
        match self.list.get_mut(position) {
            Some(known) => {
                known.token = known.token.or(mention.token);
                known.is_sequential |= mention.is_sequential;
                known.is_written_back |= mention.is_written_back;
            }
            None => self.list.push(mention),
        }
    }
}

pub(super) struct Collector<'t> {
    tree: &'t Tree,
    /// What each finished construct shows to the code around it.
    pub exported: ArenaMap<ConstructId, Vec<Mention>>,
    /// Each statement function's definition and body.
    statement_functions: FxHashMap<SymbolId, (StmtId, ExprId)>,
    /// The conditions that choose a variant for each call.
    conditions: FxHashMap<ExprId, Vec<ExprId>>,
}

impl<'t> Collector<'t> {
    pub fn new(tree: &'t Tree) -> Self {
        let mut statement_functions = FxHashMap::default();
        for (id, statement) in tree.statements.iter() {
            if let StmtKind::Declaration(declaration) = &statement.kind
                && declaration.kind == DeclarationKind::StatementFunction
            {
                let bodies = declaration.entities.iter().filter_map(|it| Some((it.symbol, (id, it.initializer?))));
                statement_functions.extend(bodies);
            }
        }
        let mut conditions = FxHashMap::<_, Vec<_>>::default();
        for call in &tree.variant_calls {
            conditions.entry(call.call).or_default().extend(call.choices.iter().flat_map(|it| &it.conditions));
        }
        Self { tree, exported: ArenaMap::default(), statement_functions, conditions }
    }

    /// Adds the variables at and below `root`. Unless it is `written`, `default(none)` does not object to them.
    pub fn collect(&self, root: Node, written: bool, mentions: &mut Mentions) {
        let tree = self.tree;
        // The rest are reached through a name: the body of a statement function, say, with its definition.
        let mut pending = vec![(root, written, None::<StmtId>)];
        let mut expanded = FxHashSet::default();
        while let Some((root, written, definition)) = pending.pop() {
            let mut walk = tree.descendants(root);
            while let Some(node) = walk.next() {
                let (expression, access) = match node {
                    Node::Expr(expression, access) => (expression, access),
                    Node::Stmt(statement) => {
                        match tree[statement].kind {
                            StmtKind::Do { control, .. } => self.add_index(control.variable, mentions),
                            StmtKind::Construct(inner) => {
                                self.exported.get(inner).into_iter().flatten().for_each(|&it| mentions.add(it));
                                walk.skip_children();
                            }
                            _ => {}
                        }
                        continue;
                    }
                };
                let symbol = match &tree[expression].kind {
                    ExprKind::Name(symbol) => *symbol,
                    ExprKind::ImpliedDo(implied) => {
                        self.add_index(implied.0.variable, mentions);
                        continue;
                    }
                    ExprKind::Call { .. } => {
                        let conditions = self.conditions.get(&expression).into_iter().flatten();
                        pending.extend(conditions.filter(|_| written).map(|&it| (it.into(), false, None)));
                        continue;
                    }
                    _ => continue,
                };
                let token = (written && access != Access::Inquire).then_some(tree[expression].range.start);
                if let Some(&(definition, body)) = self.statement_functions.get(&symbol) {
                    pending.extend(expanded.insert(symbol).then_some((body.into(), false, Some(definition))));
                } else if definition.is_none_or(|it| !tree[symbol].is_declared_in(tree[it].range)) {
                    self.add(symbol, token, mentions);
                }
            }
        }
    }

    fn add(&self, id: SymbolId, token: Option<u32>, mentions: &mut Mentions) {
        let symbol = &self.tree[id];
        match symbol.kind {
            SymbolKind::Variable if !symbol.has(Attributes::DIRECTIVE_LOCAL) => mentions.add(Mention::new(id, token)),
            SymbolKind::CommonBlock | SymbolKind::Namelist => {
                symbol.members.iter().for_each(|&member| mentions.add(Mention::new(member, token)));
            }
            _ => {}
        }
        let pointer = symbol.selector.filter(|_| symbol.has(Attributes::CRAY_POINTEE));
        if let Some(pointer) = pointer.and_then(|pointer| self.tree.symbol_of(pointer)) {
            mentions.add(Mention::new(pointer, token));
        }
    }

    fn add_index(&self, index: ExprId, mentions: &mut Mentions) {
        if let Some(symbol) = self.tree.symbol_of(index).filter(|&symbol| self.tree[symbol].is_variable()) {
            mentions.add(Mention { is_sequential: true, ..Mention::new(symbol, None) });
        }
    }
}
