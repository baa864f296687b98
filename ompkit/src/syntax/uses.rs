//! One entity across the procedures and files of a project.

use omp_ast::{Access, Attributes, DeclarationKind, Home, ItemKind, ProcedureKind, StmtKind, SymbolKind};
use omp_ir::{Language, Name, Token, TokenKind, TokenRange};
use rustc_hash::FxHashSet;

use super::names::named;
use super::{Call, Node, Procedure, Symbol};
use crate::{FileId, Project, Span, Unit};

/// A place where an entity's name is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    /// The name, or the invocation of the macro whose body has it.
    pub span: Span,
    /// What happens to the entity there; `None` for a declaration.
    pub access: Option<Access>,
    /// Whether a macro's body supplies the name.
    pub in_macro: bool,
}

/// What is equal for all the symbols of one entity.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Identity<'p> {
    Local(Symbol<'p>),
    External(Language, Name),
    Common(Name),
    /// A module, and a name in it.
    Member(Name, Name),
    /// What C declares at file scope without linkage to other files.
    Declared(Span),
}

impl<'p> Symbol<'p> {
    /// Whether both stand for one entity, in whatever procedures or files they were met.
    pub fn is(self, other: Self) -> bool {
        self == other || self.own_name() == other.own_name() && self.identity() == other.identity()
    }

    /// Its name where it is declared, which `use` may have changed.
    fn own_name(self) -> Name {
        match self.data().home {
            Home::Module { name, .. } => name,
            _ => self.name(),
        }
    }

    fn identity(self) -> Identity<'p> {
        let (Node { db, item, tree, .. }, it) = (self.root, self.data());
        let defined = tree.procedures.values().find(|procedure| procedure.symbol == Some(self.id));
        let is_own = defined.is_some_and(|procedure| procedure.host.is_none());
        let is_declared_function =
            it.kind == SymbolKind::Function && defined.is_none() && !it.has(Attributes::PARAMETER);
        let external = Identity::External(tree.language, it.name);
        if tree.language == Language::C {
            if !(it.home == Home::File || is_own || is_declared_function || it.has(Attributes::EXTERN)) {
                return Identity::Local(self);
            }
            if matches!(it.kind, SymbolKind::Variable | SymbolKind::Function) && !it.has(Attributes::INTERNAL) {
                return external;
            }
            let declaration = db.host(Language::C).outer_declaration(db, item, it);
            return declaration.map_or(Identity::Local(self), Identity::Declared);
        }
        let is_module = tree.procedures.values().next().is_some_and(|it| it.kind == ProcedureKind::Module);
        match (it.home, item.module(db)) {
            _ if it.kind == SymbolKind::CommonBlock => Identity::Common(it.name),
            (Home::Module { module, name, .. }, _) => Identity::Member(module, name),
            (Home::Item { .. }, module) if is_module && !it.has(Attributes::PARAMETER) => {
                Identity::Member(module.unwrap_or(item.name(db)), it.name)
            }
            (_, Some(module)) if is_own => Identity::Member(module, it.name),
            (Home::File, _) => external,
            _ if is_own || is_declared_function => external,
            _ => Identity::Local(self),
        }
    }

    /// Whether other files name it by its name alone.
    pub(crate) fn has_linkage(self) -> bool {
        matches!(self.identity(), Identity::External(..))
    }

    /// The Fortran module that declares it, and its name there.
    pub(crate) fn member_of(self) -> Option<(Name, Name)> {
        match self.identity() {
            Identity::Member(module, name) => Some((module, name)),
            _ => None,
        }
    }
}

fn use_at(node: Node<'_>, token: u32, access: Option<Access>) -> Use {
    let origins = node.origins();
    Use { span: origins.span(TokenRange::at(token)), access, in_macro: !origins.is_spelled(token) }
}

/// The tokens of each `use` statement of an item, from the module's name on, with the index of that.
fn use_statements(root: Node<'_>) -> impl Iterator<Item = (u32, &[Token])> {
    root.tree.statements.values().filter_map(move |statement| {
        let is_use = matches!(&statement.kind, StmtKind::Declaration(it) if it.kind == DeclarationKind::Use);
        let tokens = Some(root.tree.tokens_of(statement.range)).filter(|_| is_use)?;
        let name = tokens.iter().position(|it| it.kind == TokenKind::ColonColon).unwrap_or(0) + 1;
        Some((statement.range.start + name as u32, tokens.get(name..).filter(|it| !it.is_empty())?))
    })
}

/// Where a module's specification part lists `name`, which may be a procedure that it has no symbol for.
fn listings(root: Node<'_>, name: Name) -> impl Iterator<Item = u32> {
    root.tree.statements.values().flat_map(move |statement| {
        let kind = if let StmtKind::Declaration(it) = &statement.kind { Some(it.kind) } else { None };
        let is_list = matches!(kind, Some(DeclarationKind::Attribute | DeclarationKind::Interface));
        let pairs = (statement.range.start + 1..)
            .zip(root.tree.tokens_of(statement.range).windows(2))
            .filter(move |_| kind.is_some());
        let is_binding = move |before: Token| kind == Some(DeclarationKind::Type) && before.kind == TokenKind::FatArrow;
        let found = pairs.filter(move |(_, pair)| pair[1].text == name && (is_list || is_binding(pair[0])));
        found.map(|it| it.0).filter(move |token| !named(root.db, root.item).contains_key(token))
    })
}

impl Project {
    /// What the name at the byte `offset` of `file` stands for, in a use or in a declaration.
    pub fn symbol_at(&self, unit: Unit, file: FileId, offset: u32) -> Option<Symbol<'_>> {
        if let Some((root, token)) = self.token_at(unit, file, offset) {
            let listed = || {
                let name = root.tree.tokens.get(token as usize)?.text;
                let is_listed = use_statements(root)
                    .any(|(first, tokens)| token > first && ((token - first) as usize) < tokens.len());
                let mut symbols = root.tree.symbols.iter().filter(|_| is_listed).map(|it| root.symbol_for(it.0));
                symbols.find(|it| it.member_of().is_some() && [it.name(), it.own_name()].contains(&name))
            };
            return named(root.db, root.item).get(&token).map(|it| root.symbol_for(it.0)).or_else(listed);
        }
        // At C's file scope there is no tree, so any function that sees the name lends its symbol.
        let outline = self.front_end(unit).outline(&self.db, unit.0)?;
        let declared = outline.declarations.iter().find(|it| {
            let span = outline.name_span(it);
            span.file == file && span.range.contains_inclusive(offset.into())
        })?;
        self.symbols_named(unit, declared.name)
            .find(|it| it.kind() == declared.kind && !matches!(it.identity(), Identity::Local(_)))
    }

    /// Every place in the project that names the entity of `symbol`, declarations included, by file and offset.
    pub fn uses(&self, symbol: Symbol<'_>) -> Vec<Use> {
        let (identity, mut uses) = (symbol.identity(), Vec::new());
        let is_local = matches!(identity, Identity::Local(_));
        let mut symbols = vec![symbol];
        for &unit in self.units().iter().filter(|&&unit| !is_local && self.language(unit) == symbol.root.language()) {
            let before = symbols.len();
            symbols.extend(self.aliases(unit, symbol).filter(|it| it.identity() == identity));
            if symbols.len() > before || matches!(identity, Identity::External(..)) {
                self.file_scope_uses(unit, symbol, &mut uses);
            }
        }
        for symbol in symbols {
            let tokens = named(symbol.root.db, symbol.root.item).iter().filter(|it| it.1.0 == symbol.id);
            uses.extend(tokens.map(|(&token, it)| use_at(symbol.root, token, it.1)));
        }
        if let Identity::Member(module, name) = identity {
            self.imports(module, name, &mut uses);
        }
        if symbol.root.language() == Language::Fortran && symbol.has(Attributes::PARAMETER) {
            self.keywords(symbol, &mut uses);
        }
        uses.sort_by_key(|it| (it.span.file, it.span.range.start(), it.access.is_none()));
        uses.dedup_by_key(|it| it.span);
        uses
    }

    /// The `use` and access statements that list `name` of `module`, from there or through modules that use it.
    fn imports(&self, module: Name, name: Name, uses: &mut Vec<Use>) {
        let units = self.units().iter().filter(|&&unit| self.language(unit) == Language::Fortran);
        let roots: Vec<_> = units.flat_map(|&unit| self.roots(unit)).collect();
        let (mut modules, mut count) = (FxHashSet::from_iter([module]), 0);
        while std::mem::replace(&mut count, modules.len()) < modules.len() {
            for root in roots.iter().filter(|it| it.item.kind(it.db) == ItemKind::Declarations) {
                let is_own = |it: &omp_ast::Symbol| it.name == name && matches!(it.home, Home::Item { .. });
                if use_statements(*root).any(|it| modules.contains(&it.1[0].text))
                    && !root.tree.symbols.values().any(is_own)
                {
                    modules.insert(root.item.name(root.db));
                }
            }
        }
        for root in roots {
            if root.item.kind(root.db) == ItemKind::Declarations && modules.contains(&root.item.name(root.db)) {
                uses.extend(listings(root, name).map(|token| use_at(root, token, None)));
            }
            for (first, tokens) in use_statements(root).filter(|it| modules.contains(&it.1[0].text)) {
                let pairs = (first + 1..).zip(tokens[1..].windows(2));
                let listed = pairs.filter(|(_, pair)| {
                    pair[0].text == name && !matches!(pair[1].kind, TokenKind::FatArrow | TokenKind::Colon)
                });
                uses.extend(listed.map(|it| use_at(root, it.0, None)));
            }
        }
    }

    /// The argument keywords that name the dummy argument `symbol`.
    fn keywords(&self, symbol: Symbol<'_>, uses: &mut Vec<Use>) {
        let Some(owner) = symbol.root.find::<Procedure>().find(|it| it.parameters().contains(&symbol)) else { return };
        let arguments = self.callers(owner).into_iter().flat_map(Call::arguments);
        let values = arguments.filter(|it| it.0 == Some(symbol.name())).map(|it| it.1);
        uses.extend(values.map(|it| use_at(it.0, it.range().start.saturating_sub(2), Some(Access::Inquire))));
    }

    /// The symbols called `name` in the items that spell it.
    fn symbols_named(&self, unit: Unit, name: Name) -> impl Iterator<Item = Symbol<'_>> {
        let items =
            self.items(unit).items.iter().filter(move |it| it.tokens(&self.db).iter().any(|it| it.text == name));
        items.filter_map(|&item| Node::root(&self.db, item)).flat_map(move |root| {
            root.tree.symbols.iter().map(move |it| root.symbol_for(it.0)).filter(move |it| it.own_name() == name)
        })
    }

    /// The symbols of `unit` that may be `symbol`. In Fortran a module on the way may have renamed it.
    fn aliases<'p>(&'p self, unit: Unit, symbol: Symbol<'_>) -> Box<dyn Iterator<Item = Symbol<'p>> + 'p> {
        let name = symbol.own_name();
        if !matches!(symbol.identity(), Identity::Member(..)) {
            return Box::new(self.symbols_named(unit, name));
        }
        let symbols = self.roots(unit).flat_map(|root| root.tree.symbols.iter().map(move |it| root.symbol_for(it.0)));
        Box::new(symbols.filter(move |it| it.own_name() == name))
    }

    /// The declarations of `symbol` at C's file scope, and its uses in the initializers there.
    fn file_scope_uses(&self, unit: Unit, symbol: Symbol<'_>, uses: &mut Vec<Use>) {
        let Some(outline) = self.front_end(unit).outline(&self.db, unit.0) else { return };
        let text = |token: u32| outline.tokens[token as usize].text;
        let declared: Vec<_> = outline.declarations_of(symbol.name(), symbol.kind()).collect();
        let is_static = declared.iter().any(|it| it.storage_class.is_some_and(|token| text(token) == "static"));
        if declared.is_empty() || is_static && matches!(symbol.identity(), Identity::External(..)) {
            return;
        }
        let variables = outline.declarations.iter().filter(|it| it.kind == SymbolKind::Variable && !it.system);
        let initializers = variables.flat_map(|it| it.declarator.end.max(1)..it.declaration.end).filter(|&token| {
            text(token) == symbol.name()
                && !matches!(outline.tokens[token as usize - 1].kind, TokenKind::Dot | TokenKind::Arrow)
        });
        let initializers = initializers.filter(|&token| declared.iter().all(|it| it.token != token));
        let tokens =
            declared.iter().map(|it| (it.token, None)).chain(initializers.map(|it| (it, Some(Access::Address))));
        uses.extend(tokens.map(|(token, access)| Use {
            span: outline.origins.span(TokenRange::at(token)),
            access,
            in_macro: !outline.origins.is_spelled(token),
        }));
    }
}
