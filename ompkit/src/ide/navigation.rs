//! Definitions, references and renaming.

use omp_ast::{Attributes, Home, SymbolKind};
use omp_ir::Name;

use super::{Cursor, is_name_byte, meets};
use crate::syntax::{Declaration, Symbol, Use};
use crate::{Cause, Edit, Language, Project, Refusal, Span};

const C_KEYWORDS: &str = "alignas alignof asm auto bool break case char const constexpr continue default do double else \
    enum extern false float for goto if inline int long nullptr register restrict return short signed sizeof static \
    static_assert struct switch thread_local true typedef typeof typeof_unqual union unsigned void volatile while";

impl Project {
    /// Whether files that the project has not loaded could name what `cursor` is on.
    pub fn is_global(&self, cursor: Cursor) -> bool {
        self.symbol_under(cursor).is_some_and(|symbol| {
            let is_own = matches!(symbol.data().home, Home::Item { .. }) && symbol.kind() == SymbolKind::Variable;
            let in_module = symbol.root.item.kind(&self.db) == omp_ast::ItemKind::Declarations;
            let is_keyword = symbol.root.language() == Language::Fortran && symbol.has(Attributes::PARAMETER);
            !symbol.has(Attributes::SYSTEM) && (!is_own || in_module || is_keyword || symbol.has(Attributes::EXTERN))
        })
    }

    /// Where the name at `cursor` is defined or, failing that, declared.
    pub fn definition_at(&self, cursor: Cursor) -> Option<Span> {
        let symbol = self.symbol_under(cursor)?;
        let defined = (symbol.kind() == SymbolKind::Function).then(|| symbol.definition()?.symbol()?.declaration());
        defined.flatten().or_else(|| symbol.declaration())
    }

    /// Each place that names what `cursor` is on, clauses included.
    pub fn references(&self, cursor: Cursor) -> Vec<Use> {
        self.symbol_under(cursor).map(|symbol| self.uses(symbol)).unwrap_or_default()
    }

    /// The name at `cursor`, if it can be renamed.
    pub fn renamable(&self, cursor: Cursor) -> Result<Span, Refusal> {
        let (_, spans) = self.spellings(cursor)?;
        let here = spans.into_iter().find(|&span| meets(span, cursor.span()));
        here.ok_or_else(|| refusal(cursor.span(), "there is no name here"))
    }

    /// The edits that call what `cursor` is on `name`. It refuses if that could change what the program means.
    pub fn rename(&self, cursor: Cursor, name: &str) -> Result<Vec<Edit<Span>>, Refusal> {
        let (symbol, spans) = self.spellings(cursor)?;
        let refuse = |reason: String| Err(refusal(cursor.span(), reason));
        let language = symbol.root.language();
        if !is_identifier(name, language) {
            return refuse(format!("`{name}` is not a name"));
        }
        let new = Name::new(if language == Language::C { name.into() } else { name.to_ascii_lowercase() });
        let is_integer = |name: Name| matches!(name.as_bytes().first(), Some(b'i'..=b'n'));
        if symbol.has(Attributes::IMPLICIT)
            && language == Language::Fortran
            && is_integer(new) != is_integer(symbol.name())
        {
            return refuse(format!("`{symbol}` is typed by its first letter, so `{name}` would have another type"));
        }
        if new != symbol.name() && self.is_taken(new, &spans) {
            return refuse(format!("`{name}` is already in use where `{symbol}` is"));
        }
        let limit = self.front_end(cursor.unit).layout(&self.db, cursor.unit.0).and_then(|it| it.line_length);
        if let Some((limit, span)) = limit.and_then(|it| Some((it, self.overflow(&spans, name.len(), it as usize)?))) {
            return Err(refusal(span, format!("a fixed-form line would pass column {limit}")));
        }
        Ok(spans.into_iter().map(|location| Edit { location, text: name.into() }).collect())
    }

    fn symbol_under(&self, cursor: Cursor) -> Option<Symbol<'_>> {
        let around = Span::new(cursor.file, cursor.offset.saturating_sub(1), cursor.offset);
        let next = self.text(cursor.file)?.get(cursor.offset as usize);
        let is_on_word = self.slice(around).iter().chain(next).any(|&byte| is_name_byte(byte));
        self.symbol_at(cursor.unit, cursor.file, cursor.offset).filter(|_| is_on_word)
    }

    /// The symbol at `cursor`, and the places that spell it as the cursor's does.
    fn spellings(&self, cursor: Cursor) -> Result<(Symbol<'_>, Vec<Span>), Refusal> {
        let symbol = self.symbol_under(cursor).ok_or_else(|| refusal(cursor.span(), "there is no name here"))?;
        if borrows_type(symbol) {
            return Err(refusal(cursor.span(), format!("this index takes its type from the name `{symbol}`")));
        }
        let namesakes = symbol.root.tree.symbols.iter().filter(|it| it.1.name == symbol.name());
        let indices = namesakes
            .map(|it| symbol.root.symbol_for(it.0))
            .filter(|&it| symbol.data().is_variable() && borrows_type(it));
        let uses: Vec<_> = [symbol].into_iter().chain(indices).flat_map(|it| self.uses(it)).collect();
        let is_foreign = symbol.has(Attributes::SYSTEM | Attributes::INTRINSIC) || symbol.kind() == SymbolKind::Unknown;
        if is_foreign || symbol.declaration().is_none() && uses.iter().all(|it| it.access.is_some()) {
            return Err(refusal(cursor.span(), format!("`{symbol}` is not declared in this project")));
        }
        if let Some(hidden) = uses.iter().find(|it| it.in_macro) {
            let reason = format!("the body of a macro names `{symbol}`");
            return Err(Refusal { cause: Cause::Macro, span: hidden.span, reason });
        }
        let name = symbol.name().as_bytes();
        // A `use` statement may give it other names, which stay. A literal such as `1.0_dp` ends with its kind.
        let spelled = uses.into_iter().filter_map(|Use { span, .. }| {
            let text = self.slice(span);
            let (before, end) = text.split_at(text.len().checked_sub(name.len())?);
            let is_it = end.eq_ignore_ascii_case(name) && matches!(before, [] | [b'0'..=b'9' | b'.', .., b'_']);
            is_it.then(|| {
                Span::new(span.file, u32::from(span.range.start()) + before.len() as u32, span.range.end().into())
            })
        });
        let mut spans: Vec<_> = spelled.collect();
        spans.sort_by_key(|span| (span.file, span.range.start()));
        Ok((symbol, spans))
    }

    /// Whether `name` is a macro or global of a file with one of `spans`, or occurs in a procedure with one.
    fn is_taken(&self, name: Name, spans: &[Span]) -> bool {
        self.units().iter().any(|&unit| {
            let mut items: Vec<_> = spans.iter().flat_map(|&span| self.items_in(unit, span)).collect();
            items.dedup();
            let outline = items.first().and_then(|_| self.front_end(unit).outline(&self.db, unit.0));
            let is_global = outline.is_some_and(|outline| {
                let is_outer = |span: &Span| outline.declarations.iter().any(|it| outline.name_span(it) == *span);
                outline.record.lines.iter().any(|line| line.kind == omp_cpp::LineKind::Define(name))
                    || outline.declarations.iter().any(|it| it.name == name) && spans.iter().any(is_outer)
            });
            let is_local = items.iter().any(|&item| {
                omp_ast::tree(&self.db, item).symbols.values().any(|it| it.name == name && it.kind != SymbolKind::Tag)
            });
            is_global || is_local
        })
    }

    /// One of `spans` whose line would grow past `limit` if each were `length` long.
    fn overflow(&self, spans: &[Span], length: usize, limit: usize) -> Option<Span> {
        let line = |span: &Span| (span.file, self.position(span.file, span.range.start().into()).line);
        spans.chunk_by(|a, b| line(a) == line(b)).find_map(|chunk| {
            let (first, text) = (chunk[0], self.text(chunk[0].file)?);
            let start = memchr::memrchr(b'\n', text.get(..first.range.start().into())?).map_or(0, |it| it + 1);
            let width = omp_ir::lines(&text[start..]).next()?.trim_ascii_end().len();
            let (old, new) = (usize::from(first.range.len()) * chunk.len(), length * chunk.len());
            // Text past the limit is a comment, which must not move into the code.
            (old != new && (width > limit || width + new > limit + old)).then_some(first)
        })
    }
}

/// Whether it is the index of a Fortran implied `do`, `forall` or `do concurrent`, which has its namesake's type.
fn borrows_type(symbol: Symbol<'_>) -> bool {
    let (tree, it) = (symbol.root.tree, symbol.data());
    let Home::Item { scope, token } = it.home else { return false };
    let is_own_scope = tree.procedures.values().all(|procedure| procedure.scope != scope);
    let is_declared = || symbol.root.find::<Declaration>().any(|declaration| declaration.symbol() == symbol);
    let is_index = tree.tokens.get(token as usize + 1).is_some_and(|next| next.kind == omp_ir::TokenKind::Equal);
    tree.language == Language::Fortran
        && is_own_scope
        && is_index
        && !it.has(Attributes::DIRECTIVE_LOCAL)
        && !is_declared()
}

fn is_identifier(name: &str, language: Language) -> bool {
    let starts_well = name.starts_with(|it: char| it.is_ascii_alphabetic() || it == '_' && language == Language::C);
    let is_keyword = language == Language::C && C_KEYWORDS.split(' ').any(|keyword| keyword == name);
    starts_well && name.bytes().all(is_name_byte) && !is_keyword
}

fn refusal(span: Span, reason: impl Into<String>) -> Refusal {
    Refusal { cause: Cause::Unsuitable, span, reason: reason.into() }
}
