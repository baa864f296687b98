//! What the tokens and names of one function mean, in the form that printing asks for.

use omp_ast::{Access, Attributes, ExprKind, Home, StmtId, StmtKind, SymbolId, SymbolKind};
use omp_ir::Name;
use omp_lower::code::{Expr, LocalId, Region, Variable};
use rustc_hash::{FxHashMap, FxHashSet};

use super::literal::is_any;
use super::names::KEYWORDS;
use super::printer::Job;
use super::redeclare::{self, Definition};

/// What a token does, if printing may have to change it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Plain,
    Name(SymbolId, Access),
    Label,
    Register,
}

pub(super) struct Uses {
    /// By token.
    pub roles: Vec<Role>,
    /// The variables whose address is taken somewhere.
    pub exposed: FxHashSet<SymbolId>,
    /// The tokens at which each variable may get a value without being read, in order.
    pub written: FxHashMap<SymbolId, Vec<u32>>,
    /// The thread-local statics that a region uses and does not declare. Each lives in a function of its own.
    pub hoisted: FxHashSet<SymbolId>,
    /// The declaration of each name that a statement declares.
    pub declarations: FxHashMap<SymbolId, StmtId>,
    /// The typedef declarations and the bodies of structures and enumerations that lie in no other, in order.
    pub definitions: Vec<Definition>,
    /// The first tokens of the loops that a `continue` belongs to.
    pub continued: FxHashSet<u32>,
    /// The locals that some expression or region names.
    pub mentioned: FxHashSet<LocalId>,
    /// The indices of the variant calls by their function's token.
    pub variant_calls: FxHashMap<u32, Vec<usize>>,
    /// Whether printing its tokens or keywords may need macros suspended.
    pub has_hazards: bool,
    /// Whether one of its typedef names, tags or enumerators shares its name with another of its symbols.
    pub has_ambiguous_types: bool,
    /// How many symbols of the function have each name, tags apart.
    homonyms: FxHashMap<(bool, Name), u32>,
}

impl Uses {
    pub fn new(job: &Job<'_>, hazards: &FxHashSet<Name>) -> Self {
        let tree = job.tree;
        let mut words = tree.tokens.iter().map(|token| token.text).chain(KEYWORDS.iter().map(Name::new));
        let mut this = Self {
            roles: roles(job),
            exposed: job
                .analysis
                .references
                .iter()
                .filter(|it| it.access == Access::Address)
                .map(|it| it.symbol)
                .collect(),
            hoisted: job.code.regions.values().flat_map(|region| thread_locals(job, region)).collect(),
            written: FxHashMap::default(),
            declarations: FxHashMap::default(),
            definitions: if job.code.regions.is_empty() {
                Vec::new()
            } else {
                redeclare::definitions(tree, job.length)
            },
            continued: FxHashSet::default(),
            mentioned: FxHashSet::default(),
            variant_calls: FxHashMap::default(),
            has_hazards: !hazards.is_empty() && words.any(|word| hazards.contains(&word)),
            has_ambiguous_types: false,
            homonyms: FxHashMap::default(),
        };
        for reference in
            job.analysis.references.iter().filter(|it| matches!(it.access, Access::Write | Access::Address))
        {
            this.written.entry(reference.symbol).or_default().push(reference.token);
        }
        for (id, statement) in tree.statements.iter() {
            match &statement.kind {
                StmtKind::Declaration(it) => this.declarations.extend(it.entities.iter().map(|it| (it.symbol, id))),
                StmtKind::Jump(omp_ast::Jump::Continue(target)) => _ = this.continued.insert(*target),
                _ => {}
            }
        }
        for symbol in tree.symbols.values().filter(|it| it.home != Home::File) {
            *this.homonyms.entry((symbol.kind == SymbolKind::Tag, symbol.name)).or_default() += 1;
        }
        let mut types =
            tree.symbols.values().filter(|it| !it.is_variable() && it.name != Name::EMPTY && it.home != Home::File);
        this.has_ambiguous_types = types.any(|it| this.is_ambiguous(it.name, it.kind == SymbolKind::Tag, true));
        for (index, call) in tree.variant_calls.iter().enumerate() {
            if let ExprKind::Call { callee, .. } = tree[call.call].kind {
                this.variant_calls.entry(tree[tree.strip_parens(callee)].range.start).or_default().push(index);
            }
        }
        let mut mention = |expression: &Expr| match expression {
            Expr::Local(local) | Expr::Element(local, _) => _ = this.mentioned.insert(*local),
            _ => {}
        };
        job.statements().for_each(|statement| statement.walk_expressions(&mut mention));
        this
    }

    /// Whether `name` may mean something else, somewhere in the function, than a symbol that is `local` to it or not.
    pub fn is_ambiguous(&self, name: Name, is_tag: bool, local: bool) -> bool {
        self.homonyms.get(&(is_tag, name)).is_some_and(|&count| count > u32::from(local))
    }
}

fn roles(job: &Job<'_>) -> Vec<Role> {
    let tree = job.tree;
    let [register, goto] = ["register", "goto"].map(Name::new);
    let has_local_labels = tree.tokens.iter().any(|token| token.text == "__label__");
    let mut roles = vec![Role::Plain; tree.tokens.len() + 1];
    for (index, token) in tree.tokens.iter().enumerate() {
        let mut rest =
            tree.tokens[index..].iter().take_while(|it| !matches!(it.text.as_bytes(), b";" | b"=" | b"{" | b"]"));
        if token.text == register
            && !job.code.replacements.is_empty()
            && !rest.any(|it| is_any(it, &["asm", "__asm", "__asm__"]))
        {
            roles[index] = Role::Register;
        } else if token.text == goto
            && !has_local_labels
            && rest.nth(1).is_some_and(|it| it.kind == omp_ir::TokenKind::Identifier)
        {
            roles[index + 1] = Role::Label;
        }
    }
    let mut set = |token: u32, role| roles.get_mut(token as usize).into_iter().for_each(|it| *it = role);
    for statement in tree.statements.values().filter(|it| matches!(it.kind, StmtKind::Label(_)) && !has_local_labels) {
        set(statement.range.start, Role::Label);
    }
    for expression in tree.expressions.values() {
        if let ExprKind::Name(symbol) = expression.kind {
            set(expression.range.start, Role::Name(symbol, Access::Inquire));
        }
    }
    tree.type_references.iter().for_each(|&(token, symbol)| set(token, Role::Name(symbol, Access::Inquire)));
    job.analysis.references.iter().for_each(|it| set(it.token, Role::Name(it.symbol, it.access)));
    // The initializer of a static must stay constant, even where a file-scope variable has another instance.
    for statement in tree.statements.values() {
        let StmtKind::Declaration(declaration) = &statement.kind else { continue };
        let statics = declaration.entities.iter().filter(|it| tree[it.symbol].has(omp_ast::Attributes::STATIC));
        let names = statics.filter_map(|it| it.initializer).flat_map(|it| job.analysis.references_in(tree[it].range));
        let is_declared =
            |symbol: &omp_ast::Symbol| symbol.home == Home::File && symbol.has(omp_ast::Attributes::DECLARE_TARGET);
        names.filter(|it| is_declared(&tree[it.symbol])).for_each(|it| set(it.token, Role::Plain));
    }
    roles
}

/// The thread-local statics of the function that `region` uses and does not declare.
fn thread_locals<'a>(job: &Job<'a>, region: &'a Region) -> impl Iterator<Item = SymbolId> + use<'a> {
    let (tree, range) = (job.tree, region.range);
    let captured = region.captures.iter().filter_map(|capture| match capture.variable {
        Variable::Symbol(symbol) => Some(symbol),
        Variable::Local(_) => None,
    });
    job.analysis.references_in(range).iter().map(|it| it.symbol).chain(captured).filter(move |&id| {
        let symbol = &tree[id];
        symbol.has(Attributes::THREADPRIVATE | Attributes::THREAD_LOCAL)
            && symbol.home != Home::File
            && !symbol.has(Attributes::EXTERN)
            && !symbol.is_declared_in(range)
    })
}
