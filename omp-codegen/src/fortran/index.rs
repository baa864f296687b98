//! What each token of an item is to the emitter, and where its names are declared.

use omp_ast::types::fortran::Base;
use omp_ast::{
    Attributes, DeclarationKind, Entity, ExprKind, Home, Jump, OpaqueKind, ProcedureId, ScopeId, StmtId, StmtKind,
    SymbolId, SymbolKind, Tree,
};
use omp_ir::{Name, TokenKind, TokenRange};
use rustc_hash::{FxHashMap, FxHashSet};

use super::types::fortran_type;

/// What a token is, when its text may have to change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Symbol(SymbolId),
    /// A literal whose kind parameter is this constant.
    Kind(SymbolId),
    /// The label of a statement.
    Label(u32),
    /// A label that is branched to.
    Branch(u32),
    /// The label in a `do` statement, with the end of the loop's tokens.
    LoopLabel(u32, u32),
    /// A label that names a format.
    Format(u32),
    /// The name of a construct, where it opens.
    ConstructName,
    /// The keyword of a `cycle`, with the first token of its loop.
    Cycle(u32),
    Return,
}

#[derive(Default)]
pub struct Index {
    roles: Vec<Option<Role>>,
    names: FxHashMap<(ScopeId, Name), SymbolId>,
    /// The scopes by their first token.
    scopes: Vec<(u32, ScopeId)>,
    /// The declarations that name each symbol.
    declarations: FxHashMap<SymbolId, Vec<(StmtId, Entity)>>,
    /// The declarations of each scope and kind, in order.
    specifications: FxHashMap<(ScopeId, DeclarationKind), Vec<StmtId>>,
    /// Each `format` statement with its label's token.
    pub formats: FxHashMap<(ProcedureId, u32), TokenRange>,
    /// The labels that something branches to.
    pub branches: FxHashSet<u32>,
    pub labels: FxHashSet<u32>,
    pub loop_labels: FxHashSet<u32>,
    /// The indices of `forall` and the like and the dummies of statement functions, which no declaration types.
    pub statement_entities: FxHashSet<SymbolId>,
    /// The pointees of each Cray pointer.
    pub pointees: FxHashMap<SymbolId, Vec<SymbolId>>,
    pub loop_variables: FxHashSet<SymbolId>,
    pub internal_procedures: FxHashMap<SymbolId, ProcedureId>,
    /// How many symbols and constructs bear each name, intrinsic procedures aside.
    pub bearers: FxHashMap<Name, u32>,
    /// The derived types from modules that the item has a name for, by module and name there.
    pub module_types: FxHashMap<(Name, Name), Vec<SymbolId>>,
}

impl Index {
    pub fn new(tree: &Tree) -> Self {
        let mut index = Self { roles: vec![None; tree.tokens.len()], ..Self::default() };
        index.scopes = tree.scopes.iter().map(|(id, scope)| (scope.range.start, id)).collect();
        index.scopes.sort_by_key(|it| it.0);
        let internal = tree.procedures.iter().filter(|it| it.1.host.is_some());
        index.internal_procedures = internal.filter_map(|(id, it)| Some((it.symbol?, id))).collect();
        index.read_symbols(tree);
        index.read_expressions(tree);
        for procedure in tree.procedures.values() {
            index.read_dummies(tree, procedure.header, procedure.scope);
        }
        let mut statements: Vec<_> = tree.statements.iter().map(|(id, it)| (it.range.start, id)).collect();
        statements.sort_by_key(|it| it.0);
        statements.into_iter().for_each(|(_, id)| index.read_statement(tree, id));
        index
    }

    pub fn role(&self, token: u32) -> Option<Role> {
        *self.roles.get(token as usize)?
    }

    /// The roles within `range`, with their tokens.
    pub fn roles(&self, range: TokenRange) -> impl Iterator<Item = (u32, Role)> {
        (range.start..range.end).filter_map(|token| Some((token, self.role(token)?)))
    }

    pub fn symbols(&self, range: TokenRange) -> impl Iterator<Item = SymbolId> {
        self.roles(range).filter_map(|(_, role)| match role {
            Role::Symbol(symbol) | Role::Kind(symbol) => Some(symbol),
            _ => None,
        })
    }

    pub fn declarations_of(&self, symbol: SymbolId) -> &[(StmtId, Entity)] {
        self.declarations.get(&symbol).map_or(&[], Vec::as_slice)
    }

    pub fn initializer(&self, symbol: SymbolId) -> Option<omp_ast::ExprId> {
        self.declarations_of(symbol).iter().find_map(|it| it.1.initializer)
    }

    /// The declarations of one kind in `scope`.
    pub fn specifications(&self, scope: ScopeId, kind: DeclarationKind) -> Vec<StmtId> {
        self.specifications.get(&(scope, kind)).cloned().unwrap_or_default()
    }

    /// The innermost scope around `token`, then those around it.
    pub fn scopes_at<'t>(&self, tree: &'t Tree, token: u32) -> impl Iterator<Item = ScopeId> + use<'t> {
        let last = self.scopes.partition_point(|it| it.0 <= token).checked_sub(1).map(|at| self.scopes[at].1);
        let outwards = last.into_iter().flat_map(|scope| outwards(tree, scope));
        outwards.skip_while(move |&scope| !tree[scope].range.contains(token) && tree[scope].parent.is_some())
    }

    pub fn look_up(&self, scopes: impl IntoIterator<Item = ScopeId>, name: Name) -> Option<SymbolId> {
        scopes.into_iter().find_map(|scope| self.names.get(&(scope, name)).copied())
    }

    /// The variable whose type a statement entity takes.
    pub fn typing_variable(&self, tree: &Tree, entity: SymbolId) -> Option<SymbolId> {
        let scope = scope_of(tree[entity].home).filter(|_| self.statement_entities.contains(&entity))?;
        self.look_up(outwards(tree, scope).skip(1), tree[entity].name).filter(|&it| tree[it].is_variable())
    }

    fn set(&mut self, token: u32, role: Role) {
        if let Some(slot) = self.roles.get_mut(token as usize) {
            *slot = Some(role);
        }
    }

    fn read_symbols(&mut self, tree: &Tree) {
        let outermost = self.scopes.iter().map(|it| it.1).find(|&it| tree[it].parent.is_none());
        for (id, symbol) in tree.symbols.iter().filter(|it| it.1.kind != SymbolKind::CommonBlock) {
            if !symbol.has(Attributes::INTRINSIC) {
                *self.bearers.entry(symbol.name).or_default() += 1;
            }
            if let Some(pointer) =
                symbol.selector.filter(|_| symbol.has(Attributes::CRAY_POINTEE)).and_then(|it| tree.symbol_of(it))
            {
                self.pointees.entry(pointer).or_default().push(id);
            }
            if let Some(scope) = scope_of(symbol.home).or(outermost) {
                self.names.entry((scope, symbol.name)).or_insert(id);
            }
            if let (SymbolKind::Type, Home::Module { module, name, .. }) = (symbol.kind, symbol.home) {
                self.module_types.entry((module, name)).or_default().push(id);
            }
        }
        for &(token, symbol) in &tree.type_references {
            let is_name = kind_at(tree, token) == TokenKind::Identifier;
            self.set(token, if is_name { Role::Symbol(symbol) } else { Role::Kind(symbol) });
        }
    }

    fn read_expressions(&mut self, tree: &Tree) {
        for expression in tree.expressions.values() {
            match &expression.kind {
                ExprKind::Name(symbol) if expression.range.end == expression.range.start + 1 => {
                    self.set(expression.range.start, Role::Symbol(*symbol));
                }
                ExprKind::ImpliedDo(it) => self.read_control(tree, it.0.variable, expression.range),
                // A parent component is named after its type, and changes its name with it.
                ExprKind::Member { base, name, .. } => {
                    let Base::Derived(derived) = fortran_type(&tree[*base].ty).base else { continue };
                    let mut parents = std::iter::successors(derived.parent.as_deref(), |it| it.parent.as_deref());
                    if let Some(parent) = parents.find(|it| it.name == *name).and_then(|it| it.local) {
                        self.set(expression.range.end - 1, Role::Symbol(parent));
                    }
                }
                _ => {}
            }
        }
    }

    /// Finds the dummy arguments of a `function`, `subroutine` or `entry` statement.
    fn read_dummies(&mut self, tree: &Tree, statement: TokenRange, scope: ScopeId) {
        for (token, word) in (statement.start..).zip(tree.tokens_of(statement)) {
            let is_listed = matches!(kind_at(tree, token + 1), TokenKind::Comma | TokenKind::RightParen);
            if let Some(dummy) =
                self.look_up([scope], word.text).filter(|&it| is_listed && tree[it].has(Attributes::PARAMETER))
            {
                self.set(token, Role::Symbol(dummy));
            }
        }
    }

    fn read_control(&mut self, tree: &Tree, variable: omp_ast::ExprId, range: TokenRange) {
        let Some(symbol) = tree.symbol_of(variable) else { return };
        let is_own = |scope: ScopeId| !is_procedure_scope(tree, scope) && tree[symbol].is_declared_in(range);
        if scope_of(tree[symbol].home).is_some_and(is_own) {
            self.statement_entities.insert(symbol);
        } else {
            self.loop_variables.insert(symbol);
        }
    }

    fn read_statement(&mut self, tree: &Tree, id: StmtId) {
        let range = tree[id].range;
        let is_named = kind_at(tree, range.start) == TokenKind::Identifier
            && kind_at(tree, range.start + 1) == TokenKind::Colon
            && !range.is_empty();
        if is_named {
            self.set(range.start, Role::ConstructName);
            *self.bearers.entry(tree.tokens[range.start as usize].text).or_default() += 1;
        }
        match &tree[id].kind {
            StmtKind::Label(_) => {
                if let Some(label) = number(tree, range.start) {
                    self.labels.insert(label);
                    self.set(range.start, Role::Label(label));
                }
            }
            kind @ (StmtKind::Do { .. } | StmtKind::While { .. } | StmtKind::Concurrent { .. }) => {
                let token = range.start + if is_named { 3 } else { 1 };
                if let Some(label) = number(tree, token) {
                    self.loop_labels.insert(label);
                    self.set(token, Role::LoopLabel(label, range.end));
                }
                let controls = match kind {
                    StmtKind::Do { control, .. } => std::slice::from_ref(control),
                    StmtKind::Concurrent { controls, .. } => controls,
                    _ => &[],
                };
                controls.iter().for_each(|control| self.read_control(tree, control.variable, range));
            }
            StmtKind::Jump(Jump::Continue(start)) => self.set(range.start, Role::Cycle(*start)),
            StmtKind::Jump(Jump::Return(_)) => self.set(range.start, Role::Return),
            StmtKind::Jump(Jump::Goto { selector, .. }) => {
                let selector = selector.map(|it| tree[it].range).unwrap_or_default();
                (range.start..range.end).filter(|&it| !selector.contains(it)).for_each(|it| self.read_branch(tree, it));
            }
            StmtKind::Opaque(opaque) => self.read_opaque(tree, opaque, range),
            StmtKind::Declaration(declaration) => self.read_declaration(tree, id, declaration),
            _ => {}
        }
    }

    fn read_branch(&mut self, tree: &Tree, token: u32) {
        if let Some(label) = number(tree, token) {
            self.branches.insert(label);
            self.set(token, Role::Branch(label));
        }
    }

    fn read_opaque(&mut self, tree: &Tree, opaque: &omp_ast::Opaque, range: TokenRange) {
        use TokenKind::*;
        let is = |token: u32, words: &[&str]| words.iter().any(|word| tree.tokens[token as usize].text == *word);
        let (mut depth, mut commas) = (0, 0);
        for token in range.start + 1..range.end {
            let (before, kind) = (kind_at(tree, token - 1), kind_at(tree, token));
            depth += nesting(kind);
            if depth == 0 && kind == RightParen {
                break;
            }
            if depth == 1 && kind == Comma {
                commas += 1;
            }
            let Some(label) = number(tree, token) else { continue };
            let is_keyed = |words: &[&str]| before == Equal && depth == 1 && is(token - 2, words);
            let is_return = matches!(before, Star | Amp) && matches!(kind_at(tree, token - 2), Comma | LeftParen);
            let is_first = token == range.start + 1;
            let is_second = depth == 1 && commas == 1 && before == Comma && is(range.start, &["read", "write"]);
            if is_first && is(range.start, &["assign"]) {
                self.read_branch(tree, token);
            } else if opaque.kind == OpaqueKind::Io
                && (is_keyed(&["fmt"]) || is_second || is_first && is(range.start, &["read", "print"]))
            {
                self.set(token, Role::Format(label));
            } else if !opaque.branches.is_empty() && (is_keyed(&["err", "end", "eor"]) || is_return) {
                self.read_branch(tree, token);
            }
        }
    }

    fn read_declaration(&mut self, tree: &Tree, id: StmtId, declaration: &omp_ast::Declaration) {
        let range = tree[id].range;
        let scopes: Vec<_> = self.scopes_at(tree, range.start).collect();
        let is_own =
            |scope: &&ScopeId| tree[**scope].range.end <= range.end && tree[**scope].range.start >= range.start;
        let Some(&scope) = scopes.iter().find(|it| !is_own(it)).or(scopes.first()) else { return };
        self.specifications.entry((scope, declaration.kind)).or_default().push(id);
        for entity in &declaration.entities {
            self.declarations.entry(entity.symbol).or_default().push((id, *entity));
            if tree.tokens_of(entity.range).first().is_some_and(|it| it.text == tree[entity.symbol].name) {
                self.set(entity.range.start, Role::Symbol(entity.symbol));
            }
        }
        let text = |token: u32| tree.tokens[token as usize].text;
        let mut by_name = |tokens: &mut dyn Iterator<Item = u32>, wanted: &dyn Fn(SymbolId) -> bool| {
            for token in tokens.filter(|&it| kind_at(tree, it) == TokenKind::Identifier) {
                let found = self.look_up(self.scopes_at(tree, token), text(token)).filter(|&it| wanted(it));
                let is_free = self.role(token).is_none() && kind_at(tree, token.wrapping_sub(1)) != TokenKind::Percent;
                if let Some(symbol) = found.filter(|_| is_free) {
                    self.set(token, Role::Symbol(symbol));
                }
            }
        };
        let declares = |symbol| declaration.entities.iter().any(|it| it.symbol == symbol);
        match declaration.kind {
            DeclarationKind::Type => by_name(&mut (range.end.saturating_sub(2)..range.end), &declares),
            DeclarationKind::Interface => {
                let sees_host = (range.start..range.end).any(|it| text(it) == "import" || text(it) == "procedure");
                by_name(&mut (range.start..range.end), &|it| declares(it) || sees_host && !tree[it].is_variable());
            }
            DeclarationKind::Equivalence | DeclarationKind::Data => {
                by_name(&mut (range.start + 1..range.end), &|it| tree[it].kind != SymbolKind::Function);
            }
            DeclarationKind::StatementFunction => {
                let header = (range.start..range.end).take_while(|&it| kind_at(tree, it) != TokenKind::Equal);
                by_name(&mut header.clone(), &|_| true);
                let dummies =
                    self.symbols(range).filter(|&it| tree[it].is_variable() && tree[it].is_declared_in(range));
                let dummies: Vec<_> = dummies.filter(|&it| scope_of(tree[it].home) != Some(scope)).collect();
                for dummy in dummies {
                    header
                        .clone()
                        .filter(|&it| text(it) == tree[dummy].name)
                        .for_each(|it| self.set(it, Role::Symbol(dummy)));
                    self.statement_entities.insert(dummy);
                }
            }
            DeclarationKind::Entry => self.read_dummies(tree, range, scope),
            DeclarationKind::Format => {
                let start = range.start.saturating_sub(1);
                if let Some((procedure, label)) = tree[scope].procedure.zip(number(tree, start)) {
                    self.formats.insert((procedure, label), TokenRange::new(start, range.end));
                }
            }
            _ => {}
        }
    }
}

/// The name that gives the kind of a literal, and where it starts in the token's text.
pub fn kind_parameter(tree: &Tree, token: u32) -> Option<(Name, usize)> {
    let token = tree.tokens.get(token as usize)?;
    if !matches!(token.kind, TokenKind::Number | TokenKind::DotOperator | TokenKind::String) {
        return None;
    }
    let text = token.text.as_bytes();
    let (name, start) = if token.kind == TokenKind::String {
        (text[..memchr::memchr2(b'\'', b'"', text)?].strip_suffix(b"_")?, 0)
    } else {
        let start = memchr::memchr(b'_', text)? + 1;
        (&text[start..], start)
    };
    name.first()?.is_ascii_alphabetic().then(|| (Name::new(name.to_ascii_lowercase()), start))
}

/// How a token changes the depth of parentheses and brackets.
pub fn nesting(kind: TokenKind) -> i32 {
    match kind {
        TokenKind::LeftParen | TokenKind::LeftBracket => 1,
        TokenKind::RightParen | TokenKind::RightBracket => -1,
        _ => 0,
    }
}

pub fn kind_at(tree: &Tree, token: u32) -> TokenKind {
    tree.tokens.get(token as usize).map_or(TokenKind::Other, |it| it.kind)
}

fn number(tree: &Tree, token: u32) -> Option<u32> {
    tree.tokens.get(token as usize).filter(|it| it.kind == TokenKind::Number)?.text.to_str().parse().ok()
}

pub fn declaration_kind(tree: &Tree, statement: StmtId) -> Option<DeclarationKind> {
    match &tree[statement].kind {
        StmtKind::Declaration(declaration) => Some(declaration.kind),
        _ => None,
    }
}

/// The scope of the item that declares a name or brings it in.
pub fn scope_of(home: Home) -> Option<ScopeId> {
    match home {
        Home::Item { scope, .. } => Some(scope),
        Home::Module { scope, .. } => scope,
        Home::File => None,
    }
}

pub fn is_procedure_scope(tree: &Tree, scope: ScopeId) -> bool {
    tree[scope].procedure.is_some_and(|it| tree[it].scope == scope)
}

/// `scope`, then the scopes around it.
pub fn outwards(tree: &Tree, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
    std::iter::successors(Some(scope), |&inner| tree[inner].parent)
}

/// The parts of `range` between commas that no parentheses or brackets enclose.
pub fn split_list(tree: &Tree, range: TokenRange) -> Vec<TokenRange> {
    let (mut parts, mut start, mut depth) = (Vec::new(), range.start, 0);
    for token in range.start..range.end {
        depth += nesting(kind_at(tree, token));
        if depth == 0 && kind_at(tree, token) == TokenKind::Comma {
            parts.push(TokenRange::new(std::mem::replace(&mut start, token + 1), token));
        }
    }
    parts.push(TokenRange::new(start, range.end));
    parts
}
