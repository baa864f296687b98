//! The changes to a directive's text.

use omp_ast::edit::{Edits, Refusal};
use omp_ast::{Attributes, ExprId, SymbolId, SymbolKind};
use omp_ir::{Clause, ClauseKind, DefaultSharing, Name, TokenKind, TokenRange};
use rustc_hash::{FxHashMap, FxHashSet};

use super::View;
use crate::Span;

impl<'db> View<'db> {
    /// Whether C code after the directive spells `__LINE__`, and so may compute with the number of its line.
    pub fn must_keep_lines(&self) -> bool {
        let Span { file, range } = self.directive();
        let text = self.db.file_by_id(file).text(self.db).and_then(|text| text.get(range.end().into()..));
        let text = text.filter(|_| self.tree.language == omp_ir::Language::C).unwrap_or_default();
        memchr::memmem::find(text, b"__LINE__").is_some()
    }

    /// Takes out the continuations that `edit` adds.
    pub fn keep_lines(&self, edit: &mut crate::Edit<Span>) {
        let old = memchr::memchr_iter(b'\n', self.source(edit.location)).count();
        while edit.text.matches('\n').count() > old
            && let Some((before, after)) = edit.text.rsplit_once('\n')
        {
            edit.text = format!("{} {}", before.trim_end_matches(['\r', '\\', ' ']), after.trim_start());
        }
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
        if counts.keys().any(is_indirect)
            || !tree.variant_calls.is_empty()
            || self.source(self.directive()).contains(&b'\n') && self.must_keep_lines()
        {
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
            self.lists().into_iter().filter(|it| !(is_conditional(it) || is_split && it.list().iter().all(is_unused)));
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

fn has_preprocessor_line(text: &[u8]) -> bool {
    text.split(|&byte| byte == b'\n').skip(1).any(|line| line.trim_ascii_start().starts_with(b"#"))
}
