//! A recursive-descent parser that scopes and types as it goes, since C cannot be parsed otherwise.
//!
//! No rule fails. A fault is reported, further reports are muted, and parsing goes on with an error node until a
//! statement or declaration boundary restores trust. This file holds the cursor and that recovery.

mod attribute;
mod builtin;
mod declaration;
mod declarator;
mod expression;
mod function;
mod initializer;
mod operator;
mod postfix;
mod primary;
mod scope;
mod specifier;
mod statement;
mod tag;

use la_arena::Arena;
use omp_ast::{Access, Entity, ExprId, ItemDiagnostic, ProcedureId, ScopeId, SymbolId, Tree};
use omp_ir::{Code, Language, Name, Token, TokenKind, TokenRange};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::declaration::Declared;
pub(crate) use self::function::Head;
pub(crate) use self::scope::ROOT;
use crate::codes;
use crate::dialect::Dialect;
use crate::file_scope::View;
use crate::keyword::{KEYWORDS, Keyword, Keywords};
use crate::semantics::constant::Value;

/// How deep statements, expressions, declarators and initializers may nest, all counted together.
pub(crate) const MAX_NESTING: u32 = 256;

/// The kind of the token after the last. C has no other use for it.
pub(crate) const END: TokenKind = TokenKind::StatementEnd;

const END_TOKEN: Token = Token::fixed(END);

/// The database to ask whether the result is still wanted.
pub(crate) type Poll<'a> = Option<&'a dyn omp_ast::Db>;

pub(crate) struct Parser<'a> {
    pub tree: Tree,
    pub file: View<'a>,
    /// The index of the current token.
    pub position: u32,
    /// Where the tokens to be read stop.
    pub end: u32,
    /// The current token.
    pub token: Token,
    /// What the current token means, if it is reserved.
    pub keyword: Option<Keyword>,
    pub scope: ScopeId,
    /// What has been declared at file scope since the tree was empty.
    pub declared: Vec<Declared>,
    /// The scope of the parameters of the last of those.
    pub parameter_scope: Option<ScopeId>,
    /// Whether a fault was reported and no boundary has been reached since.
    pub muted: bool,
    /// Names declared up to this token are visible, even if the cursor stands before it.
    horizon: u32,
    /// Whether OpenMP's array sections and shaping are allowed.
    pub in_directive: bool,
    dialect: &'a Dialect,
    keywords: &'static Keywords,
    poll: Poll<'a>,
    procedure: Option<ProcedureId>,
    names: FxHashMap<u64, SymbolId>,
    /// For each scope, a bit for each name that it declares, by the name's number. Most look-ups pass most scopes.
    name_filters: Vec<u64>,
    /// The token that was last looked up to choose a rule, with its symbol, which that rule is about to need.
    peeked: Option<(u32, SymbolId)>,
    /// The value of each expression, by its index.
    values: Vec<Value>,
    /// The expressions met inside types, until the declaration or cast that holds them takes them.
    type_operands: Vec<(ExprId, Access)>,
    /// Likewise the tags and enumerators defined inside types.
    defined: Vec<Entity>,
    /// The nodes of `_Generic` and `__builtin_choose_expr`, which may be lvalues.
    selections: FxHashSet<ExprId>,
    /// The first tokens of the statements that `break` and `continue` would leave.
    targets: (Option<u32>, Option<u32>),
    depth: u32,
    untagged_types: u32,
    /// Whether the statement holds a name that a missing header may define as a macro, which would excuse any syntax.
    doubtful: bool,
}

impl<'a> Parser<'a> {
    pub fn new(tokens: Vec<Token>, file: View<'a>, poll: Poll<'a>) -> Self {
        let mut tree = Tree::new(Language::C, tokens);
        let end = tree.tokens.len() as u32;
        let scope = scope::add_root(&mut tree);
        let mut parser = Self {
            tree,
            dialect: file.dialect,
            file,
            position: 0,
            end,
            token: END_TOKEN,
            keyword: None,
            scope,
            declared: Vec::new(),
            parameter_scope: None,
            muted: false,
            horizon: 0,
            in_directive: false,
            keywords: &KEYWORDS,
            poll,
            procedure: None,
            names: FxHashMap::default(),
            name_filters: Vec::new(),
            peeked: None,
            values: Vec::new(),
            type_operands: Vec::new(),
            defined: Vec::new(),
            selections: FxHashSet::default(),
            targets: (None, None),
            depth: 0,
            untagged_types: 0,
            doubtful: false,
        };
        parser.seek(0);
        parser
    }

    /// Makes room for what a function of this many tokens usually needs.
    pub fn reserve(&mut self) {
        // A huge function is likely to be mostly an initializer.
        let tokens = self.tree.tokens.len().min(1 << 14);
        self.tree.expressions = Arena::with_capacity(tokens * 2 / 3);
        self.tree.statements = Arena::with_capacity(tokens / 6 + 4);
        self.tree.symbols = Arena::with_capacity(tokens.isqrt() + 4);
        self.names.reserve(tokens.isqrt() + 4);
        self.name_filters.reserve(8);
        self.values.reserve(tokens * 2 / 3);
    }

    /// Forgets all nodes and symbols, and keeps the tokens and diagnostics.
    pub fn clear(&mut self) {
        let tree = &mut self.tree;
        tree.procedures.clear();
        tree.statements.clear();
        tree.expressions.clear();
        tree.scopes.clear();
        tree.symbols.clear();
        tree.type_references.clear();
        self.scope = scope::add_root(tree);
        self.names.clear();
        // Clearing costs as much as the table is large.
        self.names.shrink_to(64);
        self.name_filters.clear();
        self.peeked = None;
        self.declared.clear();
        self.values.clear();
        self.selections.clear();
        self.type_operands.clear();
        self.defined.clear();
        self.untagged_types = 0;
        self.resynchronize();
    }

    /// Prepares to read `range` alone, with the names of `place`.
    pub fn restart(&mut self, range: TokenRange, place: omp_ast::Place) {
        (self.end, self.scope, self.horizon) = (range.end, place.scope, place.token);
        (self.muted, self.doubtful, self.in_directive) = (false, false, false);
        self.peeked = None;
        self.seek(range.start);
    }

    /// Moves the cursor to the token at `position`.
    #[inline]
    pub fn seek(&mut self, position: u32) {
        self.position = position.min(self.end);
        self.token = self.token_at(position);
        self.keyword = self.keyword_of(self.token);
    }

    #[inline]
    pub fn token_at(&self, index: u32) -> Token {
        self.tree.tokens.get(index as usize).filter(|_| index < self.end).copied().unwrap_or(END_TOKEN)
    }

    #[inline]
    pub fn kind_at(&self, index: u32) -> TokenKind {
        self.token_at(index).kind
    }

    #[inline]
    pub fn keyword_at(&self, index: u32) -> Option<Keyword> {
        self.keyword_of(self.token_at(index))
    }

    #[inline]
    pub fn keyword_of(&self, token: Token) -> Option<Keyword> {
        let (keyword, dialects) = self.keywords.get(token.text)?;
        dialects.intersects(self.dialect.keywords).then_some(keyword)
    }

    /// The identifier at `index`, unless it is reserved.
    #[inline]
    pub fn name_at(&self, index: u32) -> Option<Name> {
        let token = self.token_at(index);
        (token.kind == TokenKind::Identifier && self.keyword_of(token).is_none()).then_some(token.text)
    }

    #[inline]
    fn next_kind(&self) -> TokenKind {
        self.kind_at(self.position + 1)
    }

    #[inline]
    pub fn at(&self, kind: TokenKind) -> bool {
        self.token.kind == kind
    }

    #[inline]
    fn at_name(&self) -> bool {
        self.at(TokenKind::Identifier) && self.keyword.is_none()
    }

    /// Steps over the current token and returns its index.
    #[inline]
    pub fn bump(&mut self) -> u32 {
        let index = self.position;
        self.seek(index + 1);
        index
    }

    #[inline]
    pub fn eat(&mut self, kind: TokenKind) -> bool {
        let found = self.at(kind);
        if found {
            self.bump();
        }
        found
    }

    #[inline]
    fn eat_keyword(&mut self, keyword: Keyword) -> bool {
        self.keyword == Some(keyword) && self.eat(TokenKind::Identifier)
    }

    #[inline]
    fn expect(&mut self, kind: TokenKind) -> bool {
        let found = self.eat(kind);
        if !found {
            self.missing(kind);
        }
        found
    }

    fn expect_name(&mut self) -> Option<Name> {
        let name = self.at_name().then_some(self.token.text);
        match name {
            Some(_) => _ = self.bump(),
            None => self.expected("a name"),
        }
        name
    }

    /// The tokens from `start` up to the cursor.
    #[inline]
    pub fn since(&self, start: u32) -> TokenRange {
        TokenRange::new(start, self.position.max(start))
    }

    /// The index after the bracketed group that opens at `index`.
    pub fn after_group(&self, index: u32) -> u32 {
        after_group(self.tree.tokens.get(..self.end as usize).unwrap_or_default(), index)
    }

    /// The index after the directive that opens at `index`.
    pub fn after_pragma(&self, index: u32) -> u32 {
        (index..self.end).find(|&it| self.kind_at(it) == TokenKind::PragmaEnd).map_or(self.end, |it| it + 1)
    }

    pub fn poll(&self) {
        if let Some(db) = self.poll {
            db.unwind_if_revision_cancelled();
        }
    }

    /// Runs `rule` one level deeper. Past the limit, the input ends where the cursor stands.
    #[inline]
    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> T) -> T {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            self.refuse_nesting();
        }
        let result = rule(self);
        self.depth -= 1;
        result
    }

    #[cold]
    fn refuse_nesting(&mut self) {
        if !self.at(END) {
            let message = format!("the code is nested more than {MAX_NESTING} levels deep");
            self.report(&codes::TOO_DEEP, TokenRange::at(self.position), message);
        }
        self.muted = true;
        self.end = self.position;
        self.seek(self.end);
    }

    fn report(&mut self, code: &'static Code, range: TokenRange, message: String) {
        self.tree.diagnostics.push(ItemDiagnostic::new(code, range, message));
    }

    #[cold]
    fn syntax_error(&mut self, range: TokenRange, message: String) {
        if !std::mem::replace(&mut self.muted, true) && !self.doubtful {
            self.report(&codes::SYNTAX, range, message);
        }
    }

    /// Reports that the current token is not `what`.
    #[cold]
    pub fn expected(&mut self, what: &str) {
        let here = TokenRange::at(self.position);
        match self.token.kind {
            END | TokenKind::PragmaEnd => self.syntax_error(self.since(self.position), format!("expected {what}")),
            TokenKind::PragmaStart => self.syntax_error(here, format!("expected {what}, found an OpenMP directive")),
            _ => self.syntax_error(here, format!("expected {what}, found `{}`", self.token.text)),
        }
    }

    /// Reports a punctuator that should follow the previous token.
    #[cold]
    fn missing(&mut self, kind: TokenKind) {
        let what = format!("`{}`", kind.spelling());
        match self.token.kind {
            TokenKind::PragmaStart if kind != TokenKind::Semicolon => self.expected(&what),
            _ => self.syntax_error(self.since(self.position), format!("expected {what}")),
        }
    }

    /// Ends the muting of faults, at a token where something new starts.
    #[inline]
    pub fn resynchronize(&mut self) {
        self.muted &= self.at(END);
        self.doubtful = false;
    }

    /// Reads a closing parenthesis or bracket, skipping to it within the statement if need be.
    #[inline]
    fn close(&mut self, closer: TokenKind) {
        if !self.expect(closer) {
            self.skip_to(closer);
        }
    }

    /// Reads the `;` that ends a statement or declaration, skipping to it unless another seems to start here.
    #[inline]
    fn semicolon(&mut self) {
        if !self.eat(TokenKind::Semicolon) {
            let only_omitted = !self.muted && self.at(TokenKind::Identifier);
            self.missing(TokenKind::Semicolon);
            if !only_omitted {
                self.skip_to(TokenKind::Semicolon);
            }
        }
    }

    /// Skips past `goal`, but stops before anything that bounds a statement.
    #[cold]
    fn skip_to(&mut self, goal: TokenKind) {
        use Keyword::*;
        use TokenKind::*;
        let mut depth = 0u32;
        loop {
            match self.token.kind {
                kind if kind == goal && (depth == 0 || goal == Semicolon) => break,
                END | Semicolon | LeftBrace | RightBrace | PragmaStart => return,
                Identifier if matches!(self.keyword, Some(If | Else | For | While | Do | Switch | Return)) => return,
                LeftParen | LeftBracket => depth += 1,
                RightParen | RightBracket => depth = depth.saturating_sub(1),
                _ => {}
            }
            self.bump();
        }
        self.bump();
    }

    /// Reads the `}` that ends a list, skipping to it if need be. A `;` shows that it was left out.
    fn close_list(&mut self) {
        if self.expect(TokenKind::RightBrace) {
            return;
        }
        while !matches!(self.token.kind, END | TokenKind::Semicolon) && !self.eat(TokenKind::RightBrace) {
            let next = if self.at(TokenKind::LeftBrace) { self.after_group(self.position) } else { self.position + 1 };
            self.seek(next);
        }
    }
}

/// The index after the token at `index`, or after the bracketed group that it opens.
pub(crate) fn after_group(tokens: &[Token], index: u32) -> u32 {
    use TokenKind::*;
    let mut depth = 0i32;
    let last = tokens.get(index as usize..).unwrap_or_default().iter().position(|token| {
        match token.kind {
            LeftParen | LeftBracket | LeftBrace => depth += 1,
            RightParen | RightBracket | RightBrace => depth -= 1,
            _ => {}
        }
        depth <= 0
    });
    last.map_or(tokens.len() as u32, |last| index + last as u32 + 1)
}
