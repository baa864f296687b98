//! Prints directives in either language's spelling. Operands are the caller's to print.

use crate::parse::trait_spelling;
use crate::wording::form_prefix;
use crate::{
    AllocatorSpecification, Body, Clause, ClauseKind, Declaration, Directive, DirectiveKind, DirectiveName, Keyword,
    Language, LoopModifier, ModifierForm, Name, Part, Syntax, Token, TokenFlags, TokenKind, TokenRange, Trait,
    TraitProperty, TraitSelector,
};

impl Language {
    /// What starts a directive line: `#pragma omp` or `!$omp`.
    pub const fn sentinel(self) -> &'static str {
        match self {
            Self::C => "#pragma omp",
            Self::Fortran => "!$omp",
        }
    }
}

impl<E> Directive<E> {
    /// Appends the directive to `out`, without a sentinel. `operand` appends one operand.
    pub fn write(&self, language: Language, out: &mut Vec<u8>, mut operand: impl FnMut(&E, &mut Vec<u8>)) {
        Printer { language, out, operand: &mut operand }.directive(self);
    }

    /// The directive as text, without a sentinel.
    ///
    /// ```
    /// use omp_ir::{Clause, ClauseKind, Directive, DirectiveKind, Language, ReductionOperator};
    /// let reduction = Clause::new(ClauseKind::Reduction).with_keyword(ReductionOperator::And).with_operand("ok");
    /// let directive = Directive::new([DirectiveKind::Parallel, DirectiveKind::For]).with_clause(reduction);
    /// assert_eq!(directive.display(Language::C, |it| *it), "parallel for reduction(&&: ok)");
    /// assert_eq!(directive.display(Language::Fortran, |it| *it), "parallel do reduction(.and.: ok)");
    /// ```
    pub fn display<T: AsRef<[u8]>>(&self, language: Language, mut operand: impl FnMut(&E) -> T) -> String {
        let mut out = Vec::new();
        self.write(language, &mut out, |it, out| out.extend_from_slice(operand(it).as_ref()));
        String::from_utf8_lossy(&out).into_owned()
    }
}

impl<E> Clause<E> {
    /// The clause as text. Print the argument of a directive with its directive.
    pub fn display<T: AsRef<[u8]>>(&self, language: Language, mut operand: impl FnMut(&E) -> T) -> String {
        let mut out = Vec::new();
        let operand = &mut |it: &E, out: &mut Vec<u8>| out.extend_from_slice(operand(it).as_ref());
        Printer { language, out: &mut out, operand }.clause(self);
        String::from_utf8_lossy(&out).into_owned()
    }
}

/// Appends `tokens[range]` to `out`, with one blank wherever the source had any.
#[inline]
pub fn write_tokens(tokens: &[Token], range: TokenRange, out: &mut Vec<u8>) {
    for (index, token) in tokens.get(range.indices()).unwrap_or_default().iter().enumerate() {
        if index > 0 && token.flags.contains(TokenFlags::SPACE_BEFORE) {
            out.push(b' ');
        }
        let text = if token.kind == TokenKind::Identifier { &[] } else { token.kind.spelling().as_bytes() };
        match if text.is_empty() { token.text.as_bytes() } else { text } {
            [byte] => out.push(*byte),
            bytes => out.extend_from_slice(bytes),
        }
    }
}

struct Printer<'a, E> {
    language: Language,
    out: &'a mut Vec<u8>,
    operand: &'a mut dyn FnMut(&E, &mut Vec<u8>),
}

impl<E> Printer<'_, E> {
    #[inline(always)]
    fn text(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }

    fn word(&mut self, name: Name) {
        self.out.extend_from_slice(name.as_bytes());
    }

    fn keyword(&mut self, keyword: Keyword) {
        self.text(keyword.spelling(self.language));
    }

    fn operand(&mut self, operand: &E) {
        (self.operand)(operand, self.out);
    }

    /// Prints `items` between separators and tells whether there were any.
    #[inline]
    fn join<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        separator: &str,
        mut print: impl FnMut(&mut Self, T),
    ) -> bool {
        let mut any = false;
        for item in items {
            if std::mem::replace(&mut any, true) {
                self.text(separator);
            }
            print(self, item);
        }
        any
    }

    #[inline]
    fn call(&mut self, name: &str, contents: impl FnOnce(&mut Self)) {
        self.text(name);
        self.text("(");
        contents(self);
        self.text(")");
    }

    fn directive(&mut self, directive: &Directive<E>) {
        let extension = directive.extension();
        if extension.is_some_and(|name| !name.as_bytes().starts_with(b"ompx_")) {
            self.text("ompx ");
        }
        if directive.form != crate::Form::Plain {
            self.text(form_prefix(directive.form));
        }
        match extension {
            Some(name) => self.word(name),
            None => self.name(directive.name),
        }
        if let Some(argument) = &directive.argument {
            self.parentheses(argument, argument.syntax(directive.kind()));
        }
        for clause in &directive.clauses {
            self.text(" ");
            self.clause(clause);
        }
    }

    fn name(&mut self, name: DirectiveName) {
        self.join(name.iter(), " ", |this, leaf| match leaf {
            DirectiveKind::TargetData if name.is_compound() => this.text("target_data"),
            _ => this.text(leaf.spelling(this.language)),
        });
    }

    fn clause(&mut self, clause: &Clause<E>) {
        match clause.kind {
            ClauseKind::CancelConstruct => return clause.constructs().for_each(|name| self.name(name)),
            ClauseKind::Extension => self.word(clause.extension().unwrap_or_default()),
            ClauseKind::Otherwise if clause.old_spelling => self.text("default"),
            ClauseKind::Enter if clause.old_spelling => self.text("to"),
            ClauseKind::Doacross if clause.old_spelling => self.text("depend"),
            kind => self.text(kind.name()),
        }
        self.parentheses(clause, &clause.kind.spec().syntax);
    }

    fn parentheses(&mut self, clause: &Clause<E>, syntax: &Syntax) {
        let parts = match &*clause.parts {
            [Part::Extension(..), rest @ ..] => rest,
            parts => parts,
        };
        if parts.is_empty() && clause.operands.is_empty() && clause.kind != ClauseKind::Otherwise {
            return;
        }
        self.text("(");
        match syntax.body {
            _ if parts.is_empty() => self.operands(clause),
            Body::List(_) if let ([Part::Keyword(keyword)], [], [_, ..]) = (parts, syntax.after, clause.list()) => {
                self.keyword(*keyword);
                self.text(": ");
                self.operands(clause);
            }
            Body::One(_) | Body::List(_) | Body::Keyword(_) | Body::Schedule(_) | Body::Directives => {
                self.regular(clause, parts, syntax);
            }
            body => self.irregular(clause, body),
        }
        self.text(")");
    }

    #[inline]
    fn operands(&mut self, clause: &Clause<E>) {
        self.join(clause.list(), ", ", Self::operand);
    }

    /// `[modifiers :] body [: modifiers]`
    fn regular(&mut self, clause: &Clause<E>, parts: &[Part<E>], syntax: &Syntax) {
        let keyword_alone = clause.operands.is_empty()
            && matches!(clause.kind, ClauseKind::DepobjUpdate | ClauseKind::Extension | ClauseKind::Argument);
        let is_body = |part: &&Part<E>| match (part, syntax.body) {
            (Part::Keyword(keyword), Body::Keyword(keywords) | Body::Schedule(keywords)) => keywords.contains(keyword),
            (Part::Keyword(Keyword::OmpAllMemory) | Part::Directive(_), _) => true,
            _ => keyword_alone && parts.last().is_some_and(|last| std::ptr::eq(last, *part)),
        };
        let is_after = |part: &&Part<E>| syntax.after.iter().any(|slot| slot.form.matches(part));
        if self.modifiers(clause, parts.iter().filter(|it| !is_body(it) && !is_after(it)), syntax) {
            self.text(": ");
        }
        let wrapper = clause.keyword::<crate::LinearModifier>().filter(|_| clause.old_spelling);
        if let Some(modifier) = wrapper {
            self.call(Keyword::from(modifier).spelling(self.language), |this| this.operands(clause));
        } else {
            if self.join(parts.iter().filter(is_body), ", ", Self::part) && !clause.operands.is_empty() {
                self.text(", ");
            }
            self.operands(clause);
        }
        let mut after =
            parts.iter().filter(is_after).filter(|it| wrapper.is_none() || !matches!(it, Part::Keyword(_))).peekable();
        if !syntax.after.is_empty() && after.peek().is_some() {
            self.text(": ");
            self.modifiers(clause, after, syntax);
        }
    }

    fn modifiers<'p>(&mut self, clause: &Clause<E>, parts: impl Iterator<Item = &'p Part<E>>, syntax: &Syntax) -> bool
    where
        E: 'p,
    {
        let has_slot = |form| syntax.before.iter().chain(syntax.after).any(|slot| slot.form == form);
        // All iterators share one modifier, and so do the positions of a loop modifier.
        let mut iterators_are_printed = false;
        let starts_modifier = |part: &&Part<E>| match part {
            Part::Iterator(_) => !std::mem::replace(&mut iterators_are_printed, true),
            Part::Value(..) => clause.kind != ClauseKind::Apply,
            _ => true,
        };
        self.join(parts.filter(starts_modifier), ", ", |this, part| match part {
            Part::Keyword(keyword) if clause.kind != ClauseKind::Apply => this.keyword(*keyword),
            Part::Keyword(keyword)
                if clause.keyword::<LoopModifier>().is_some() && clause.value(*keyword).is_some() =>
            {
                this.call(keyword.spelling(this.language), |this| {
                    _ = this.join(clause.values(*keyword), ", ", Self::operand)
                });
            }
            Part::Iterator(_) => {
                let iterators = clause.parts.iter().filter(|it| matches!(it, Part::Iterator(_)));
                this.call("iterator", |this| _ = this.join(iterators, ", ", Self::part));
            }
            Part::Identifier(it) if has_slot(ModifierForm::Mapper) => this.call("mapper", |this| this.word(it.name)),
            Part::Value(keyword, value)
                if has_slot(ModifierForm::Bare(*keyword))
                    && (clause.old_spelling || !has_slot(ModifierForm::Value(*keyword))) =>
            {
                this.operand(value);
            }
            _ => this.part(part),
        })
    }

    fn irregular(&mut self, clause: &Clause<E>, body: Body) {
        if let Some(name) = clause.directive_name() {
            self.name(name);
            self.text(": ");
        }
        let mut own = clause.parts.iter().filter(|it| !matches!(it, Part::DirectiveName(_)));
        match body {
            Body::Doacross => self.doacross(clause),
            Body::Allocators => {
                let separator = if clause.old_spelling { ", " } else { "; " };
                let needs_modifiers = clause.allocators().any(|it| it.memspace.is_some());
                let (is_old, separator) =
                    if needs_modifiers { (false, "; ") } else { (clause.old_spelling, separator) };
                self.join(clause.allocators(), separator, |this, it| this.allocator(it, is_old));
            }
            Body::Selector => self.context_selector(clause),
            Body::When => {
                self.context_selector(clause);
                self.text(":");
                for directive in clause.directives() {
                    self.text(" ");
                    self.directive(directive);
                }
            }
            Body::Reduction | Body::Induction => {
                own.next().inspect(|identifier| self.part(identifier));
                self.text(": ");
                self.types(clause);
            }
            Body::Mapper => _ = self.join(own, ": ", Self::part),
            Body::VariantFunction => {
                self.join(clause.values(Keyword::Base).chain(clause.list()), ": ", Self::operand);
            }
            _ => _ = self.join(own, ", ", Self::part),
        }
    }

    fn doacross(&mut self, clause: &Clause<E>) {
        self.text(match (clause.has(Keyword::Sink), clause.has(Keyword::OmpCurIteration)) {
            (true, true) => "sink: omp_cur_iteration - 1",
            (true, false) => "sink: ",
            (false, true) => "source: omp_cur_iteration",
            (false, false) if clause.old_spelling => "source",
            (false, false) => "source:",
        });
        self.operands(clause);
    }

    fn types(&mut self, clause: &Clause<E>) {
        let mut steps = clause.values(Keyword::StepType);
        self.join(clause.list(), ", ", |this, ty| match steps.next() {
            Some(step) => this.call("", |this| _ = this.join([ty, step], ", ", Self::operand)),
            None => this.operand(ty),
        });
        if let Some(combiner) = clause.value(Keyword::Combiner) {
            self.text(": ");
            self.operand(combiner);
        }
    }

    fn allocator(&mut self, specification: &AllocatorSpecification<E>, is_old: bool) {
        let AllocatorSpecification { allocator, memspace, traits } = specification;
        let modifiers = [("memspace", memspace), ("traits", traits)].into_iter().filter(|_| !is_old);
        let modifiers = modifiers.filter_map(|(name, value)| Some((name, value.as_ref()?)));
        if self.join(modifiers, ", ", |this, (name, value)| this.call(name, |this| this.operand(value))) {
            self.text(": ");
        }
        self.operand(allocator);
        if let Some(traits) = traits.as_ref().filter(|_| is_old) {
            self.call("", |this| this.operand(traits));
        }
    }

    fn part(&mut self, part: &Part<E>) {
        match part {
            Part::Keyword(keyword) => self.keyword(*keyword),
            Part::Value(keyword, value) => self.call(keyword.spelling(self.language), |this| this.operand(value)),
            Part::Identifier(identifier) => self.word(identifier.name),
            Part::Extension(name, _) => self.word(*name),
            Part::DirectiveName(name) | Part::Construct(name) => self.name(*name),
            Part::Group(Keyword::Preference, parts) => {
                self.text("{");
                self.join(parts, ", ", Self::part);
                self.text("}");
            }
            Part::Group(keyword, parts) => self.call(keyword.spelling(self.language), |this| {
                this.join(parts, ", ", |this, part| match part {
                    Part::Value(Keyword::Fr, runtime) => this.operand(runtime),
                    _ => this.part(part),
                });
            }),
            Part::Iterator(iterator) => {
                self.declaration(&iterator.declaration);
                self.text(" = ");
                // The blanks keep two colons from becoming one token.
                self.join([&iterator.begin, &iterator.end].into_iter().chain(&iterator.step), " : ", Self::operand);
            }
            Part::Declaration(declaration) => self.declaration(declaration),
            Part::Allocator(allocator) => self.allocator(allocator, false),
            Part::Selector(selector) => self.selector(selector),
            Part::Directive(directive) => self.directive(directive),
        }
    }

    fn declaration(&mut self, declaration: &Declaration<E>) {
        if let Some(ty) = &declaration.ty {
            self.operand(ty);
            self.text(if self.language == Language::C { " " } else { " :: " });
        }
        self.operand(&declaration.variable);
    }

    fn context_selector(&mut self, clause: &Clause<E>) {
        let selectors: Vec<_> = clause.selectors().collect();
        self.join(selectors.chunk_by(|a, b| a.set == b.set), ", ", |this, traits| {
            this.keyword(traits[0].set.into());
            this.text("={");
            this.join(traits.iter().copied(), ", ", Self::selector);
            this.text("}");
        });
    }

    fn selector(&mut self, selector: &TraitSelector<E>) {
        self.text(&trait_spelling(selector.name, self.language));
        if selector.properties.is_empty() {
            return;
        }
        self.text("(");
        if let Some(score) = &selector.score {
            self.call("score", |this| this.operand(score));
            self.text(": ");
        }
        self.join(&selector.properties, ", ", |this, property| match property {
            TraitProperty::Name(name) => this.property_name(*name, selector.name),
            TraitProperty::Expression(expression) => this.operand(expression),
            TraitProperty::Clause(clause) => this.clause(clause),
        });
        self.text(")");
    }

    fn property_name(&mut self, name: Name, owner: Trait) {
        let bytes = name.as_bytes();
        let is_word = bytes.first().is_some_and(u8::is_ascii_lowercase)
            && bytes.iter().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'));
        let quote = match () {
            () if is_word && owner != Trait::Uid => "",
            () if self.language == Language::Fortran && bytes.contains(&b'"') => "'",
            () => "\"",
        };
        self.text(quote);
        self.word(name);
        self.text(quote);
    }
}
