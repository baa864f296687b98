//! What makes one configuration's view of a directive unfit for `default(none)`.

use omp_ast::record::{Line, LineKind};
use omp_ast::{Attributes, ExprId, Home, SymbolKind};
use omp_ir::{Clause, ClauseKind, Name, Token, TokenFlags, TokenKind, TokenRange, VariableCategory};
use rustc_hash::FxHashSet;

use super::{Obstacle, View};

impl View<'_> {
    /// Whether all its variables are known, and its directive can be edited.
    pub fn vet(&self) -> Result<(), Obstacle> {
        let (tree, construct) = (self.tree, &self.tree[self.id]);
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
        self.vet_names()
    }

    /// Whether a clause can name each variable that needs one.
    fn vet_names(&self) -> Result<(), Obstacle> {
        let (tree, construct) = (self.tree, &self.tree[self.id]);
        let at = |token| Some(self.span(TokenRange::at(token)));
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
}
