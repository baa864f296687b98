//! OpenMP directives at file scope. Their faults are reported when their items are bridged.

use omp_ast::{Attributes, ItemKind, Subject};
use omp_ir::{
    Association, ClauseKind, Directive, DirectiveKind, Form, Language, Name, Options, Token, TokenKind, TokenRange,
    directive_name, parse_directive,
};

use super::Scanner;
use super::variant::Selector;
use crate::file_scope::{Namespace, OuterDirective};
use crate::parser::END;

/// The delimited directives that are open, outermost first.
#[derive(Debug, Default)]
pub(super) struct Regions(Vec<Region>);

#[derive(Debug)]
struct Region {
    kind: DirectiveKind,
    order: u32,
    /// Whether it or a region around it is `declare target`.
    on_device: bool,
    /// That of the innermost `begin declare variant`, joined with those around it.
    selector: Option<Selector>,
}

impl Regions {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// What they give the variables and functions that are declared inside them.
    pub(super) fn attributes(&self) -> Attributes {
        if self.0.last().is_some_and(|it| it.on_device) { Attributes::DECLARE_TARGET } else { Attributes::empty() }
    }

    pub fn selector(&self) -> Option<&Selector> {
        self.0.last()?.selector.as_ref()
    }

    fn open(&mut self, directive: &Directive, tokens: &[Token], order: u32) {
        let (kind, mut selector) = (directive.kind(), self.selector().cloned());
        if let Some(clause) = directive.clause(ClauseKind::Match) {
            selector.get_or_insert_default().add(&tokens[clause.range.indices()]);
        }
        let on_device = kind == DirectiveKind::DeclareTarget || !self.attributes().is_empty();
        self.0.push(Region { kind, order, on_device, selector });
    }
}

impl Scanner<'_> {
    /// Reads the directive at the cursor, with any declaration that it applies to.
    pub(super) fn directive(&mut self) {
        let start = self.parser.position;
        if self.applies_to_function(start) {
            return self.function_directives();
        }
        let range = TokenRange::new(start, self.parser.after_pragma(start));
        self.parser.seek(range.end);
        let inside = TokenRange::new(start + 1, range.end - 1);
        let options = Options::new(Language::C);
        if let Some(directive) = parse_directive(&self.parser.tree.tokens, inside, options, &mut Vec::new()) {
            self.apply(&directive, range);
        }
        if !self.in_system {
            self.add_piece(ItemKind::Declarations, Name::EMPTY, range);
        }
    }

    fn applies_to_function(&self, start: u32) -> bool {
        let inside = TokenRange::new(start + 1, self.parser.after_pragma(start) - 1);
        let name = self.parser.tree.tokens.get(inside.indices()).and_then(|it| directive_name(it, Language::C));
        name.is_some_and(|(name, form)| form == Form::Plain && name.association() == Association::Declaration)
    }

    /// Reads a run of `declare simd` and `declare variant` directives, and the declaration after it.
    fn function_directives(&mut self) {
        let start = self.parser.position;
        while self.parser.at(TokenKind::PragmaStart) && self.applies_to_function(self.parser.position) {
            self.parser.seek(self.parser.after_pragma(self.parser.position));
        }
        let (directives_end, first_piece) = (self.parser.position, self.found.pieces.len());
        self.found.truncated = self.parser.at(END);
        // Vector variants in system headers are the host compiler's business.
        if self.in_system {
            return;
        }
        let declares = !matches!(self.parser.token.kind, TokenKind::PragmaStart | END);
        let (function, end) = if declares { self.declaration() } else { (None, directives_end) };
        let range = TokenRange::new(start, end);
        self.add_piece(ItemKind::Declarations, function.unwrap_or_default(), range);
        self.found.pieces[first_piece..].rotate_right(1);
        if let Some(function) = function {
            self.mark(function, Attributes::HAS_VARIANTS);
            let entry = (self.parser.file.order, self.parser.tree.tokens[range.indices()].to_vec());
            self.parser.file.top.to_mut().function_directives.entry(function).or_default().push(entry);
        }
    }

    fn apply(&mut self, directive: &Directive, range: TokenRange) {
        let kind = directive.kind();
        if directive.form == Form::End {
            return self.close_region(kind);
        }
        if directive.association(Language::C) == Association::Delimited {
            self.found.regions.open(directive, &self.parser.tree.tokens, self.parser.file.order);
        }
        let subject = match kind {
            DirectiveKind::Threadprivate => return self.mark_all(directive.list(), Attributes::THREADPRIVATE),
            DirectiveKind::Groupprivate => return self.mark_all(directive.list(), Attributes::GROUPPRIVATE),
            DirectiveKind::DeclareTarget => {
                let entered = directive.items(ClauseKind::Enter).chain(directive.items(ClauseKind::Local));
                self.mark_all(directive.list().iter().chain(entered), Attributes::DECLARE_TARGET);
                return self.mark_all(directive.items(ClauseKind::Link), Attributes::TARGET_LINK);
            }
            DirectiveKind::DeclareReduction => Subject::Reductions,
            DirectiveKind::DeclareInduction => Subject::Inductions,
            DirectiveKind::DeclareMapper => Subject::Mappers,
            DirectiveKind::Requires | DirectiveKind::Assumes => Subject::Requirements,
            _ => return,
        };
        let (orders, tokens) =
            (self.parser.file.order + 1..u32::MAX, self.parser.tree.tokens[range.indices()].to_vec());
        self.parser.file.top.to_mut().directives.push(OuterDirective { subject, orders, tokens });
    }

    fn close_region(&mut self, kind: DirectiveKind) {
        let regions = &mut self.found.regions.0;
        let Some(index) = regions.iter().rposition(|region| region.kind == kind) else { return };
        let opened = regions.remove(index).order;
        let order = self.parser.file.order;
        let directives = &mut self.parser.file.top.to_mut().directives;
        if let Ok(index) = directives.binary_search_by_key(&(opened + 1), |it| it.orders.start) {
            directives[index].orders.end = order;
        }
    }

    fn mark_all<'i>(&mut self, items: impl IntoIterator<Item = &'i TokenRange>, attributes: Attributes) {
        for item in items {
            self.mark(self.parser.token_at(item.start).text, attributes);
        }
    }

    fn mark(&mut self, name: Name, attributes: Attributes) {
        if let Some((_, symbol)) = self.parser.file.get(name, Namespace::Ordinary) {
            let mut symbol = symbol.clone();
            symbol.attributes |= attributes;
            self.parser.file.insert(symbol);
        }
    }
}
