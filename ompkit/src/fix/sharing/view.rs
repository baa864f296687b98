//! One directive as one configuration reads it.

use omp_ast::{
    Analysis, Attributes, ConstructId, Db, ExprId, Home, Item, Rule, Sharing, SymbolId, Tree, analysis, tree,
};
use omp_ir::{Clause, ClauseKind, DefaultSharing, DirectiveKind, Name, Token, TokenKind, TokenRange};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Span;

pub(super) struct View<'db> {
    pub db: &'db dyn Db,
    pub item: Item<'db>,
    pub tree: &'db Tree,
    pub analysis: &'db Analysis,
    /// The outermost leaf.
    pub id: ConstructId,
    /// Which configuration it is.
    pub variant: usize,
    /// The variables that `default(none)` would object to, with the attribute that each has now.
    pub unlisted: Vec<(Name, Sharing)>,
    pub symbols: FxHashMap<Name, SymbolId>,
}

fn takes_default(kind: DirectiveKind) -> bool {
    use DirectiveKind::*;
    matches!(kind, Parallel | Teams | Task | Taskloop)
}

impl<'db> View<'db> {
    /// `None` unless `id` is the first leaf of a directive that takes `default`.
    pub fn new(db: &'db dyn Db, item: Item<'db>, id: ConstructId, variant: usize) -> Option<Self> {
        let tree = tree(db, item);
        if tree[id].joined || tree[id].body.is_none() || !tree.leaves(id).any(|leaf| takes_default(tree[leaf].kind)) {
            return None;
        }
        let analysis = analysis(db, item);
        let variables = tree.leaves(id).flat_map(|leaf| &analysis.facts[leaf].variables);
        let symbols = variables.map(|variable| (tree[variable.symbol].name, variable.symbol)).collect();
        let mut view = Self { db, item, tree, analysis, id, variant, unlisted: Vec::new(), symbols };
        view.unlisted = view.find_unlisted();
        Some(view)
    }

    fn find_unlisted(&self) -> Vec<(Name, Sharing)> {
        let (tree, analysis) = (self.tree, self.analysis);
        let leaves: Vec<_> = tree.leaves(self.id).collect();
        // A clause or a loop of any leaf settles a variable for the whole directive.
        let is_settled = |symbol| {
            let leaves = leaves.iter().filter(|&&leaf| tree[leaf].kind != DirectiveKind::Target);
            let mut attributes = leaves.flat_map(|&leaf| analysis.facts[leaf].attributes(symbol));
            // An assumed-size array needs no clause, but may have one, and flang asks for it.
            let is_open = |rule| rule == Rule::Predetermined && tree[symbol].ty.is_incomplete();
            attributes.any(|it| !matches!(it.rule, Rule::Implicit | Rule::Default(_)) && !is_open(it.rule))
        };
        let (mut seen, mut unlisted) = (FxHashSet::default(), Vec::new());
        for &leaf in leaves.iter().rev().filter(|&&leaf| takes_default(tree[leaf].kind)) {
            let construct = &tree[leaf];
            let is_task = matches!(construct.kind, DirectiveKind::Task | DirectiveKind::Taskloop);
            for variable in analysis.facts[leaf].variables.iter().filter(|it| !is_settled(it.symbol)) {
                let is_shared =
                    || analysis.is_shared_by_team(tree, construct.parent, construct.procedure, variable.symbol);
                let sharing =
                    if is_task && self.is_default_none() && is_shared() { Sharing::Shared } else { variable.sharing };
                let name = tree[variable.symbol].name;
                if !is_predefined(name) && seen.insert(name) {
                    unlisted.push((name, sharing));
                }
            }
        }
        // Compilers differ on whether the operands of a compound directive's own clauses need a clause.
        let operands = leaves.iter().skip(1).flat_map(|&leaf| &tree[leaf].clauses).flat_map(omp_ast::clause_operands);
        let references = operands.flat_map(|(operand, _)| analysis.references_in(tree[operand].range));
        let outer = leaves.iter().find(|&&leaf| takes_default(tree[leaf].kind));
        if outer.is_some_and(|&leaf| matches!(tree[leaf].kind, DirectiveKind::Parallel | DirectiveKind::Teams)) {
            let symbols = references.map(|it| it.symbol).filter(|&it| self.symbols.contains_key(&tree[it].name));
            let names = symbols.filter(|&it| !is_settled(it) && tree[it].is_variable()).map(|it| tree[it].name);
            unlisted.extend(names.filter(|&name| seen.insert(name)).map(|name| (name, Sharing::Shared)));
        }
        unlisted
    }

    pub fn span(&self, range: TokenRange) -> Span {
        self.item.origins(self.db).span(range)
    }

    pub fn source(&self, span: Span) -> &'db [u8] {
        let text = self.db.file_by_id(span.file).text(self.db).unwrap_or_default();
        text.get(std::ops::Range::<usize>::from(span.range)).unwrap_or_default()
    }

    /// What tells the directive from others in every configuration.
    pub fn sentinel(&self) -> Span {
        self.span(TokenRange::at(self.tree[self.id].directive.start))
    }

    pub fn directive(&self) -> Span {
        self.span(self.tree[self.id].directive)
    }

    pub fn region(&self) -> Span {
        self.span(self.tree[self.id].range)
    }

    /// The clauses of the directive as they are written, each once.
    pub fn clauses(&self) -> Vec<&'db Clause<ExprId>> {
        let tree = self.tree;
        let written = tree.leaves(self.id).flat_map(|leaf| &tree[leaf].clauses[..tree[leaf].written]);
        let mut clauses: Vec<_> = written.filter(|it| tree[self.id].directive.contains_range(it.range)).collect();
        clauses.sort_by_key(|clause| (clause.range, std::cmp::Reverse(clause.list().len())));
        clauses.dedup_by_key(|clause| clause.range);
        clauses
    }

    pub fn default(&self) -> Option<&'db Clause<ExprId>> {
        self.clauses().into_iter().find(|clause| clause.kind == ClauseKind::Default)
    }

    pub fn default_clause(&self) -> Option<Span> {
        self.default().map(|clause| self.span(clause.range))
    }

    pub fn is_default_none(&self) -> bool {
        let mut leaves = self.tree.leaves(self.id);
        leaves.any(|leaf| self.tree[leaf].clauses_of(ClauseKind::Default).any(|it| it.has(DefaultSharing::None)))
    }

    /// The first error in the construct, other than a variable that no clause lists.
    pub fn error(&self) -> Option<&'db omp_ast::ItemDiagnostic> {
        let faults = self.tree.diagnostics.iter().chain(&self.analysis.diagnostics);
        let mut errors = faults.filter(|it| it.is_error() && it.code.name != "missing-sharing");
        errors.find(|error| self.tree[self.id].range.contains(error.location.start))
    }

    pub fn is_sound(&self) -> bool {
        self.error().is_none() && self.tree.leaves(self.id).all(|leaf| !self.tree[leaf].faulty)
    }

    /// Whether the construct has the same tokens in both.
    pub fn has_same_code(&self, other: &Self) -> bool {
        self.tree.tokens_of(self.tree[self.id].range) == other.tree.tokens_of(other.tree[other.id].range)
    }

    /// Whether the construct gives `name` an attribute.
    pub fn mentions(&self, name: Name) -> bool {
        self.symbols.contains_key(&name)
    }

    /// Tells whether a name that the construct does not use could be listed in one of its clauses.
    pub fn scope(&self) -> impl FnMut(Name) -> bool + use<'db> {
        let (place, mut parser) =
            (self.tree[self.id].place, self.db.host(self.tree.language).parse(self.db, self.item));
        move |name| {
            let token = parser.tree().tokens.len() as u32;
            parser.tree().tokens.extend([Token::new(TokenKind::Identifier, name), Token::fixed(TokenKind::PragmaEnd)]);
            let (faults, known) = (parser.tree().diagnostics.len(), parser.tree().symbols.len());
            let expression = parser.expression(TokenRange::at(token), place);
            let tree = &*parser.tree();
            tree.diagnostics.len() == faults
                && tree.symbol_of(expression).is_some_and(|id| {
                    let is_invented = tree[id].has(Attributes::IMPLICIT) && u32::from(id.into_raw()) as usize >= known;
                    let is_per_thread = tree[id].has(Attributes::THREADPRIVATE | Attributes::THREAD_LOCAL);
                    tree[id].is_variable() && !is_invented && !is_per_thread
                })
        }
    }

    fn first_use(&self, name: Name) -> Option<u32> {
        let symbol = *self.symbols.get(&name)?;
        self.tree.leaves(self.id).find_map(|leaf| self.analysis.facts[leaf].first_use(symbol))
    }

    pub fn use_of(&self, name: Name) -> Option<Span> {
        self.first_use(name).map(|token| self.span(TokenRange::at(token)))
    }

    /// Where a module declares `name`.
    pub fn module_declaration(&self, name: Name) -> Option<Span> {
        let symbol = Some(&self.tree[*self.symbols.get(&name)?]).filter(|it| matches!(it.home, Home::Module { .. }))?;
        self.db.host(self.tree.language).outer_declaration(self.db, self.item, symbol)
    }
}

/// Whether it is one of C's predefined variables, which are shared without a clause.
fn is_predefined(name: Name) -> bool {
    ["__func__", "__FUNCTION__", "__PRETTY_FUNCTION__"].iter().any(|&predefined| name == predefined)
}
