//! One directive as one configuration reads it.

use omp_ast::edit::{Edits, Refusal};
use omp_ast::record::{Line, LineKind};
use omp_ast::{
    Analysis, Attributes, ConstructId, Db, ExprId, Home, Item, Rule, Sharing, SymbolId, SymbolKind, Tree, analysis,
    tree,
};
use omp_ir::{
    Clause, ClauseKind, DefaultSharing, DirectiveKind, Name, Token, TokenFlags, TokenKind, TokenRange, VariableCategory,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Obstacle;
use crate::Span;

pub(super) struct View<'db> {
    db: &'db dyn Db,
    item: Item<'db>,
    tree: &'db Tree,
    analysis: &'db Analysis,
    /// The outermost leaf.
    id: ConstructId,
    /// Which configuration it is.
    pub variant: usize,
    /// The variables that `default(none)` would object to, with the attribute that each has now.
    pub unlisted: Vec<(Name, Sharing)>,
    symbols: FxHashMap<Name, SymbolId>,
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

    fn span(&self, range: TokenRange) -> Span {
        self.item.origins(self.db).span(range)
    }

    fn source(&self, span: Span) -> &'db [u8] {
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
    fn clauses(&self) -> Vec<&'db Clause<ExprId>> {
        let tree = self.tree;
        let written = tree.leaves(self.id).flat_map(|leaf| &tree[leaf].clauses[..tree[leaf].written]);
        let mut clauses: Vec<_> = written.filter(|it| tree[self.id].directive.contains_range(it.range)).collect();
        clauses.sort_by_key(|clause| (clause.range, std::cmp::Reverse(clause.list().len())));
        clauses.dedup_by_key(|clause| clause.range);
        clauses
    }

    fn default(&self) -> Option<&'db Clause<ExprId>> {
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
    fn error(&self) -> Option<&'db omp_ast::ItemDiagnostic> {
        let faults = self.tree.diagnostics.iter().chain(&self.analysis.diagnostics);
        let mut errors = faults.filter(|it| it.is_error() && it.code.name != "missing-sharing");
        errors.find(|error| self.tree[self.id].range.contains(error.location.start))
    }

    pub fn is_sound(&self) -> bool {
        self.error().is_none() && self.tree.leaves(self.id).all(|leaf| !self.tree[leaf].faulty)
    }

    /// Whether all its variables are known, and its directive can be edited.
    pub fn vet(&self) -> Result<(), Obstacle> {
        let (tree, construct) = (self.tree, &self.tree[self.id]);
        let at = |token| Some(self.span(TokenRange::at(token)));
        if !self.is_sound() {
            let place = self.error().map(|error| self.span(error.location));
            return Err(Obstacle::new("the construct has an error").at(place, "the error"));
        }
        let expansion = self.item.origins(self.db).expansion(construct.directive.start);
        if expansion.is_some_and(|it| !self.source(it.call).starts_with(b"_Pragma")) {
            return Err(Obstacle::new("the directive comes from a macro or an attribute"));
        }
        let is_meta = |token: &Token| token.text == "metadirective";
        if tree.tokens_of(construct.directive).iter().take(3).any(is_meta) {
            return Err(Obstacle::new("a `metadirective` chooses the directive"));
        }
        if tree
            .tokens_of(construct.range)
            .windows(3)
            .any(|it| it[0].kind == TokenKind::PragmaStart && it[1..].iter().any(is_meta))
        {
            return Err(Obstacle::new("a `metadirective` in the region lets its variables depend on the compiler"));
        }
        let is_partial =
            |it: &Clause<ExprId>| it.keyword::<VariableCategory>().is_some() || it.directive_name().is_some();
        if self.clauses().into_iter().any(|it| it.kind == ClauseKind::Default && is_partial(it)) {
            return Err(Obstacle::new("its `default` clause applies only to some variables"));
        }
        let references = self.analysis.references_in(construct.range);
        let callees: FxHashSet<_> = self.callees().collect();
        let is_unknown =
            |it: &&omp_ast::Reference| tree[it.symbol].kind == SymbolKind::Unknown && !callees.contains(&it.expression);
        if let Some(unknown) = references.iter().find(is_unknown) {
            let reason = format!("`{}` may be a variable of a missing header or module", tree[unknown.symbol].name);
            return Err(Obstacle::new(reason).at(at(unknown.token), "it is used here"));
        }
        // GCC wants it in a clause, where its name may mean another variable.
        let is_extern = |it: &&omp_ast::Reference| {
            let symbol = &tree[it.symbol];
            symbol.is_variable() && symbol.has(Attributes::EXTERN) && construct.declares(symbol)
        };
        if let Some(reference) = references.iter().find(is_extern) {
            return Err(
                Obstacle::new("the region declares an `extern` variable").at(at(reference.token), "it is used here")
            );
        }
        if let Some(name) = self.unlisted.iter().map(|it| it.0).find(|&name| self.is_macro(name)) {
            return Err(Obstacle::new(format!("`{name}` is also a macro, so no clause can name it")));
        }
        let located = construct.items(ClauseKind::Affinity).filter_map(|item| tree.base_variable(item));
        let mut located =
            located.map(|symbol| tree[symbol].name).filter(|_| tree.language == omp_ir::Language::Fortran);
        if let Some(name) = located.find(|&name| self.unlisted.iter().any(|it| it.0 == name)) {
            return Err(Obstacle::new(format!("gfortran refuses `{name}` in both `affinity` and another clause")));
        }
        let is_local = |name: &Name| match self.symbols.get(name).map(|&symbol| tree[symbol].home) {
            Some(Home::Module { scope: Some(scope), .. }) => construct.range.contains_range(tree[scope].range),
            _ => false,
        };
        match self.unlisted.iter().map(|it| it.0).find(is_local) {
            Some(name) => Err(Obstacle::new(format!("`{name}` has no name outside the region"))),
            None => Ok(()),
        }
    }

    /// Whether the variable `name` would expand to something else in the directive.
    fn is_macro(&self, name: Name) -> bool {
        let record = self.db.host(self.tree.language).record(self.db, self.item.unit(self.db));
        let (Some(record), directive) = (record.filter(|it| it.self_referential.contains(&name)), self.directive())
        else {
            return false;
        };
        let is_before =
            |line: &&Line| line.span.file != directive.file || line.span.range.end() < directive.range.end();
        let is_about = |line: &&Line| matches!(line.kind, LineKind::Define(it) | LineKind::Undef(it) if it == name);
        record.lines.iter().take_while(is_before).filter(is_about).last().is_some_and(|line| {
            let tokens = omp_cpp::tokenize(self.source(line.span));
            let takes_arguments =
                |it: &Token| it.kind == TokenKind::LeftParen && !it.flags.contains(TokenFlags::SPACE_BEFORE);
            match tokens.get(3..).unwrap_or_default() {
                [] => false,
                [only] => only.text != name,
                [first, ..] => !takes_arguments(first),
            }
        })
    }

    /// Whether the construct has the same tokens in both.
    pub fn has_same_code(&self, other: &Self) -> bool {
        self.tree.tokens_of(self.tree[self.id].range) == other.tree.tokens_of(other.tree[other.id].range)
    }

    /// The names in the region that can only be procedures: in Fortran, those that `call` calls.
    fn callees(&self) -> impl Iterator<Item = ExprId> {
        let tree = self.tree;
        let references = self.analysis.references_in(tree[self.id].range).iter();
        let called = references.filter(move |reference| {
            let neighbour = |token: u32| tree.tokens.get(token as usize);
            match tree.language {
                omp_ir::Language::C => neighbour(reference.token + 1).is_some_and(|it| it.kind == TokenKind::LeftParen),
                omp_ir::Language::Fortran => {
                    neighbour(reference.token.wrapping_sub(1)).is_some_and(|it| it.text == "call")
                        && neighbour(reference.token + 1).is_none_or(|it| it.kind != TokenKind::Percent)
                }
            }
        });
        called.map(|reference| reference.expression)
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

    /// `name` in the case that the source gives it.
    pub fn spelling(&self, name: Name) -> String {
        let written = self.use_of(name).map(|span| self.source(span));
        String::from_utf8_lossy(
            written.filter(|it| it.eq_ignore_ascii_case(name.as_bytes())).unwrap_or(name.as_bytes()),
        )
        .into()
    }

    /// `word` in the case of the directive's name.
    pub fn keyword(&self, word: &str) -> String {
        let name = self.source(self.span(TokenRange::at(self.tree[self.id].directive.start + 1)));
        if name.iter().any(u8::is_ascii_lowercase) { word.into() } else { word.to_uppercase() }
    }

    /// The items of its `shared`, `private` and `firstprivate` clauses that nothing else in the construct names.
    pub fn unused(&self) -> Vec<Span> {
        let (tree, construct) = (self.tree, &self.tree[self.id]);
        let mut counts = FxHashMap::<_, usize>::default();
        for reference in self.analysis.references_in(construct.range) {
            *counts.entry(reference.symbol).or_default() += 1;
        }
        // These stand for variables that the region does not name.
        let is_indirect = |&symbol: &SymbolId| {
            matches!(tree[symbol].kind, SymbolKind::StatementFunction | SymbolKind::Namelist | SymbolKind::CommonBlock)
                || tree[symbol].selector.is_some()
        };
        let is_conditional = |clause: &Clause<ExprId>| has_preprocessor_line(self.source(self.span(clause.range)));
        if counts.keys().any(is_indirect) || !tree.variant_calls.is_empty() {
            return Vec::new();
        }
        // A macro may drop an argument today and use it tomorrow.
        let region = self.region();
        let body = Span::new(region.file, self.directive().range.end().into(), region.range.end().into());
        let origins = self.item.origins(self.db);
        let calls = origins.expansions.iter().map(|it| it.call).filter(|&call| super::overlaps(call, body));
        let arguments: FxHashSet<_> = calls
            .flat_map(|call| omp_cpp::tokenize(&self.source(call).to_ascii_lowercase()))
            .map(|it| it.text)
            .collect();
        let is_unused = |&item: &ExprId| {
            tree.symbol_of(item).is_some_and(|symbol| {
                counts.get(&symbol) == Some(&1)
                    && tree[symbol].is_variable()
                    && !tree[symbol].has(Attributes::EQUIVALENCED)
                    && !arguments.contains(&Name::new(tree[symbol].name.as_bytes().to_ascii_lowercase()))
                    && origins.expansion(tree[item].range.start).is_none()
            })
        };
        let is_split = has_preprocessor_line(self.source(self.directive()));
        let lists =
            self.lists().into_iter().filter(|it| !is_conditional(it) && !(is_split && it.list().iter().all(is_unused)));
        lists
            .flat_map(|clause| clause.list().iter().copied().filter(is_unused))
            .map(|item| self.span(tree[item].range))
            .collect()
    }

    fn lists(&self) -> Vec<&'db Clause<ExprId>> {
        let is_list = |kind| matches!(kind, ClauseKind::Shared | ClauseKind::Private | ClauseKind::Firstprivate);
        self.clauses().into_iter().filter(|clause| is_list(clause.kind) && clause.parts.is_empty()).collect()
    }

    /// Where the last token of the directive is, and the last of its name.
    pub fn ends(&self) -> [Span; 2] {
        self.anchors().map(|token| self.span(TokenRange::at(token)))
    }

    fn anchors(&self) -> [u32; 2] {
        let last = self.tree[self.id].directive.end - 2;
        let name = self.clauses().first().map_or(last, |clause| clause.range.start - 1);
        let is_comma = self.tree.tokens[name as usize].kind == TokenKind::Comma;
        [last, if is_comma { name - 1 } else { name }]
    }

    /// Sets `default(none)` and adds `clauses`, at the end of the directive or else after its name.
    pub fn add(&self, edits: &mut Edits<'db>, mut clauses: Vec<String>, at_end: bool) -> Result<(), Refusal> {
        let none = self.keyword("default(none)");
        match self.default() {
            Some(clause) if clause.has(DefaultSharing::None) => {}
            Some(clause) => edits.replace(self.item, clause.range, none)?,
            None => clauses.insert(0, none),
        }
        if clauses.is_empty() {
            return Ok(());
        }
        let directive = self.tree[self.id].directive;
        // As far as the editor can tell, a directive that is cut short after its name ends there.
        let end = if at_end { directive.end } else { self.anchors()[1] + 2 };
        edits.add_clauses(self.item, TokenRange::new(directive.start, end), &clauses.join(" "))
    }

    /// Takes the items at `unused` out of their clauses.
    pub fn remove(&self, edits: &mut Edits<'db>, unused: &FxHashSet<Span>) -> Result<(), Refusal> {
        for clause in self.lists() {
            let items: Vec<_> = clause.list().iter().map(|&item| self.tree[item].range).collect();
            edits.remove_items(self.item, clause.range, &items, |item| unused.contains(&self.span(item)))?;
        }
        Ok(())
    }
}

/// Whether it is one of C's predefined variables, which are shared without a clause.
fn is_predefined(name: Name) -> bool {
    ["__func__", "__FUNCTION__", "__PRETTY_FUNCTION__"].iter().any(|&predefined| name == predefined)
}

fn has_preprocessor_line(text: &[u8]) -> bool {
    text.split(|&byte| byte == b'\n').skip(1).any(|line| line.trim_ascii_start().starts_with(b"#"))
}
