//! proptest strategies that make valid directives from the table. They need the `proptest` feature.
//!
//! ```
//! use omp_ir::{Language, LineParser, strategy};
//! proptest::proptest!(|(text in strategy::directive_text(Language::C))| {
//!     assert!(LineParser::new().parse(&text).is_valid());
//! });
//! ```

use proptest::prelude::*;

use crate::{
    AllocatorSpecification, Body, Clause, ClauseKind as C, Declaration, DependenceType, Directive, DirectiveKind as D,
    DirectiveName, DoacrossType, Form, Identifier, IteratorSpecifier, Keyword as K, KeywordSet, Language, LineParser,
    LoopModifier, ModifierForm, Name, Part, ReductionOperator, Role, Syntax, TokenRange, Trait, TraitProperty,
    TraitSelector, TraitSet, codes,
};

/// Valid directives of `language`, with operands as text and empty ranges. They shrink towards fewer clauses.
pub fn directive(language: Language) -> impl Strategy<Value = Directive<String>> {
    let draft = move |choices: Vec<u8>| Generator { language, choices: choices.into_iter() }.directive(0);
    let drafts = prop::collection::vec(any::<u8>(), 2..160).prop_map(draft);
    drafts.prop_filter_map("a restriction is broken", move |draft| without_conflicts(draft, language))
}

/// Valid directives of `language` as lines with their sentinel.
pub fn directive_text(language: Language) -> impl Strategy<Value = String> {
    directive(language).prop_map(move |directive| text(&directive, language))
}

fn text(directive: &Directive<String>, language: Language) -> String {
    format!("{} {}", language.sentinel(), directive.display(language, String::clone))
}

/// Drops clauses until no restriction between them is broken.
///
/// The table gives shapes, but restrictions are code, so validation is asked about them. A syntax error is never a
/// reason to drop anything: it would be a fault of the parser or the printer, which a test should see.
fn without_conflicts(mut directive: Directive<String>, language: Language) -> Option<Directive<String>> {
    let syntax_errors = [&codes::DIRECTIVE_SYNTAX, &codes::MALFORMED_OPERAND, &codes::UNBALANCED_PARENTHESES];
    let unknown = [&codes::UNKNOWN_CLAUSE, &codes::UNKNOWN_DIRECTIVE, &codes::CLAUSE_NOT_ALLOWED];
    let mut parser = LineParser::new();
    loop {
        let line = parser.parse(text(&directive, language));
        let is_restriction = |code| !syntax_errors.contains(&code) && !unknown.contains(&code);
        let parsed = line.directive.filter(|parsed| parsed.clauses.len() == directive.clauses.len());
        let Some((fault, parsed)) = line.diagnostics.first().filter(|it| is_restriction(it.code)).zip(parsed) else {
            return Some(directive);
        };
        let culprit = parsed.clauses.iter().position(|it| line.span(it.range).contains_range(fault.location))?;
        directive.clauses.remove(culprit);
    }
}

type Item = Part<String>;

/// Turns a run of bytes into choices. When they run out, each choice is the simplest.
struct Generator {
    language: Language,
    choices: std::vec::IntoIter<u8>,
}

impl Generator {
    fn below(&mut self, bound: usize) -> usize {
        usize::from(self.choices.next().unwrap_or(0)) % bound
    }

    fn flip(&mut self) -> bool {
        self.below(2) == 1
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    fn maybe<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.flip().then(|| make(self))
    }

    fn several<T>(&mut self, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..=self.below(3)).map(|_| make(self)).collect()
    }

    fn keyword(&mut self, keywords: &[K]) -> Item {
        let existing: Vec<_> = keywords.iter().copied().filter(|it| it.exists_in(self.language)).collect();
        Part::Keyword(self.pick(&existing))
    }

    fn identifier(&mut self) -> Item {
        let name = Name::new(self.pick(&["mine", "task", "default"]));
        Part::Identifier(Identifier { name, range: TokenRange::default() })
    }

    fn either(&mut self, c: &[&str], fortran: &[&str]) -> String {
        self.pick(if self.language == Language::C { c } else { fortran }).to_owned()
    }

    /// Some names are OpenMP's own words, since none is reserved.
    fn variable(&mut self) -> String {
        self.pick(&["x", "total", "private", "to", "step", "iterator"]).to_owned()
    }

    fn expression(&mut self) -> String {
        self.either(
            &["4", "n", "n * 2 + 1", "f(a, b)", "c ? n : m", "sizeof(int)", "-p->n", "v[i] >> 1"],
            &["4", "n", "n * 2 + 1", "f(a, b)", "n ** 2", "size(v(1:n))", "-p%n", ".not. c .and. n > 1"],
        )
    }

    fn operand(&mut self, role: Role, whole: bool) -> String {
        match role {
            Role::Variable | Role::Locator if !whole && self.flip() => {
                self.either(&["a[0:n]", "a[c ? 1 : 2:n][:]", "s.p[i]"], &["a(1:n)", "a(:, ::2)", "s%p(i)", "/block/"])
            }
            Role::Expression | Role::Count | Role::Collector | Role::Raw => self.expression(),
            Role::SinkElement => "i - 1".to_owned(),
            Role::Type => self.either(&["int", "struct point", "unsigned long *"], &["integer", "real(kind=8)"]),
            Role::Combiner => "omp_out = omp_out + omp_in".to_owned(),
            Role::Initializer => "omp_priv = 0".to_owned(),
            Role::Inductor => "omp_var = omp_var + omp_step".to_owned(),
            _ => self.variable(),
        }
    }

    fn name(&mut self, eligible: impl Fn(D) -> bool) -> DirectiveName {
        let exists = |leaf: &D| leaf.spec().language.is_none_or(|only| only == self.language) && *leaf != D::Extension;
        let leaves: Vec<_> = D::ALL.iter().copied().filter(exists).collect();
        let first: Vec<_> = leaves.iter().copied().filter(|leaf| eligible(*leaf)).collect();
        let mut name = DirectiveName::from(self.pick(&first));
        loop {
            let longer: Vec<_> = leaves.iter().filter_map(|leaf| name.extended(*leaf)).collect();
            if longer.is_empty() || !name.ends_with(&[D::Distribute, D::Parallel]) && self.below(4) == 0 {
                return name;
            }
            name = self.pick(&longer);
        }
    }

    fn directive(&mut self, depth: u8) -> Directive<String> {
        let name = self.name(|_| true);
        let form = self.pick(&[Form::Plain, Form::Plain, Form::Plain, Form::Begin, Form::End]);
        self.named(name, if name.has_form(form, self.language) { form } else { Form::Plain }, depth)
    }

    fn named(&mut self, name: DirectiveName, form: Form, depth: u8) -> Directive<String> {
        let mut directive = Directive::new(name).with_form(form);
        let spec = name.outermost().spec();
        if form == Form::Plain && spec.argument.body != Body::None && (!spec.argument.optional || self.below(4) < 3) {
            directive.argument = Some(Box::new(self.contents(C::Argument, &spec.argument, depth)));
        }
        let mut kinds = Vec::new();
        for set in name.iter().flat_map(|leaf| leaf.spec().required).filter(|_| form != Form::End) {
            kinds.push(self.pick(&set.iter().collect::<Vec<_>>()));
        }
        let allowed: Vec<_> = name.clauses_in_form(form).iter().filter(|kind| *kind != C::Extension).collect();
        for _ in 0..self.below(6 / (1 + 2 * usize::from(depth))).min(allowed.len()) {
            kinds.push(self.pick(&allowed));
        }
        directive.clauses = kinds.into_iter().map(|kind| self.clause(kind, name, depth)).collect();
        directive
    }

    fn clause(&mut self, kind: C, owner: DirectiveName, depth: u8) -> Clause<String> {
        let syntax = &kind.spec().syntax;
        if kind == C::CancelConstruct {
            let construct = self.pick(&[D::Parallel, D::For, D::Sections, D::Taskgroup]);
            return Clause::new(kind).with_part(Part::Construct(construct.into()));
        }
        if syntax.optional && (owner == D::Flush || self.below(3) < 2) {
            return Clause::new(kind);
        }
        let mut clause = self.contents(kind, syntax, depth);
        // A directive's name would be read as a bare operand, or as a modifier of the same spelling.
        let is_plain = matches!(syntax.body, Body::One(_) | Body::List(_)) && syntax.after.is_empty();
        let has_bare = syntax.before.iter().any(|slot| matches!(slot.form, ModifierForm::Bare(_)));
        if is_plain
            && !has_bare
            && !matches!(kind, C::Reduction | C::Init | C::Depend | C::DepobjUpdate)
            && self.below(6) == 5
        {
            let leaves: Vec<_> = owner.leaves_accepting(kind).collect();
            clause.parts.insert(0, Part::DirectiveName(self.pick(&leaves).into()));
        }
        clause
    }

    fn contents(&mut self, kind: C, syntax: &Syntax, depth: u8) -> Clause<String> {
        let mut clause = Clause::new(kind);
        self.modifiers(syntax.before, &mut clause);
        match syntax.body {
            Body::One(role) => clause.operands.push(self.operand(role, syntax.whole)),
            Body::List(role) => clause.operands.extend(self.several(|this| this.operand(role, syntax.whole))),
            body => self.body(body, depth, &mut clause),
        }
        self.modifiers(syntax.after, &mut clause);
        clause
    }

    fn modifiers(&mut self, slots: &[crate::Modifier], clause: &mut Clause<String>) {
        for slot in slots {
            if !slot.required && self.below(3) < 2 {
                continue;
            }
            let parts = match slot.form {
                ModifierForm::Keyword(keywords) => vec![self.keyword(keywords)],
                ModifierForm::Bare(keyword) if slots.iter().any(|it| it.form == ModifierForm::Value(keyword)) => {
                    continue;
                }
                ModifierForm::Value(keyword) | ModifierForm::Bare(keyword) => {
                    vec![Part::Value(keyword, self.expression())]
                }
                ModifierForm::ReductionIdentifier => vec![self.reduction_identifier()],
                ModifierForm::Iterator => self.several(Self::iterator),
                ModifierForm::Mapper => vec![self.identifier()],
                ModifierForm::Original => {
                    vec![Part::Group(K::Original, [self.keyword(&[K::Private, K::Shared])].into())]
                }
                ModifierForm::PreferType => vec![self.preferences()],
                ModifierForm::Dependence => {
                    vec![Part::Value(self.pick(&DependenceType::KEYWORDS[..5]), self.variable())]
                }
                ModifierForm::Loops => vec![self.keyword(LoopModifier::KEYWORDS)],
            };
            clause.parts.extend(parts);
        }
    }

    fn body(&mut self, body: Body, depth: u8, clause: &mut Clause<String>) {
        let (parts, operands) = (&mut clause.parts, &mut clause.operands);
        match body {
            Body::Keyword(keywords) => parts.push(self.keyword(keywords)),
            Body::Schedule(kinds) => {
                parts.push(self.keyword(kinds));
                operands.extend(self.maybe(Self::expression));
            }
            Body::Identifier => parts.push(self.identifier()),
            Body::DirectiveNames => {
                parts.extend(
                    self.several(|this| Part::Construct(this.pick(&[D::Task, D::For, D::TargetUpdate]).into())),
                );
            }
            Body::Doacross => {
                parts.push(self.keyword(DoacrossType::KEYWORDS));
                if parts[0] == Part::Keyword(K::Sink) {
                    operands.extend(self.several(|this| this.operand(Role::SinkElement, false)));
                }
            }
            Body::Allocators => parts.extend(self.several(Self::allocator)),
            Body::AppendOperations => {
                parts.push(Part::Group(K::Interop, [self.keyword(&[K::Target, K::Targetsync])].into()));
            }
            Body::Selector => parts.extend(self.selectors()),
            Body::When | Body::Variant => {
                parts.extend(if body == Body::When { self.selectors() } else { Vec::new() });
                parts.extend(self.maybe(|this| this.nested(&[D::Parallel, D::Target, D::Task, D::Simd], depth)));
            }
            Body::Directives => {
                parts.extend(self.several(|this| this.nested(&[D::Reverse, D::Unroll, D::Tile, D::Nothing], depth)));
            }
            Body::Reduction | Body::Induction => {
                parts.push(self.reduction_identifier());
                operands.push(self.operand(Role::Type, false));
                parts.extend(match body {
                    Body::Induction => Some(Part::Value(K::StepType, self.operand(Role::Type, false))),
                    _ => self.maybe(|this| Part::Value(K::Combiner, this.operand(Role::Combiner, false))),
                });
            }
            Body::Mapper => {
                parts.extend(self.maybe(Self::identifier));
                let ty = Some(self.operand(Role::Type, false));
                parts.push(Part::Declaration(Box::new(Declaration { ty, variable: self.variable() })));
            }
            Body::VariantFunction => {
                parts.extend(self.maybe(|this| Part::Value(K::Base, this.variable())));
                operands.push(self.variable());
            }
            Body::None | Body::Construct | Body::One(_) | Body::List(_) => {}
        }
    }

    fn nested(&mut self, leaves: &[D], depth: u8) -> Item {
        let name = self.name(|leaf| leaves.contains(&leaf));
        Part::Directive(Box::new(self.named(name, Form::Plain, (depth + 1).min(2))))
    }

    fn reduction_identifier(&mut self) -> Item {
        if self.below(4) == 3 { self.identifier() } else { self.keyword(ReductionOperator::KEYWORDS) }
    }

    fn iterator(&mut self) -> Item {
        let declaration =
            Declaration { ty: self.maybe(|this| this.operand(Role::Type, false)), variable: self.variable() };
        let (begin, end, step) = (self.expression(), self.expression(), self.maybe(Self::expression));
        Part::Iterator(Box::new(IteratorSpecifier { declaration, begin, end, step }))
    }

    fn allocator(&mut self) -> Item {
        let (memspace, traits) = (self.maybe(Self::variable), self.maybe(Self::variable));
        Part::Allocator(Box::new(AllocatorSpecification { allocator: self.variable(), memspace, traits }))
    }

    fn preferences(&mut self) -> Item {
        let preference = |this: &mut Self| {
            let runtime = Part::Value(K::Fr, "\"cuda\"".to_owned());
            let attribute = Part::Value(K::Attr, "\"ompx_a\"".to_owned());
            if this.flip() { Part::Group(K::Preference, [runtime, attribute].into()) } else { runtime }
        };
        Part::Group(K::PreferType, self.several(preference).into())
    }

    fn selectors(&mut self) -> Vec<Item> {
        let names = |names: &[&str]| names.iter().map(|it| TraitProperty::Name(Name::new(it))).collect();
        let clause = |clause| vec![TraitProperty::Clause(clause)];
        let all = [
            (TraitSet::Construct, Trait::Construct(D::For), Vec::new()),
            (
                TraitSet::Construct,
                Trait::Construct(D::Simd),
                clause(Clause::new(C::Simdlen).with_operand(self.expression())),
            ),
            (TraitSet::Device, Trait::Isa, names(&["avx2", "core-avx512"])),
            (TraitSet::TargetDevice, Trait::DeviceNum, vec![TraitProperty::Expression(self.expression())]),
            (TraitSet::Implementation, Trait::Requires, clause(Clause::new(C::UnifiedAddress))),
            (TraitSet::User, Trait::Condition, vec![TraitProperty::Expression(self.expression())]),
        ];
        let chosen = self.below((1 << all.len()) - 1) + 1;
        let traits = all.into_iter().enumerate().filter(|(index, _)| chosen >> index & 1 == 1);
        let selector = |(_, (set, name, properties))| {
            let score = (set == TraitSet::User).then(|| self.maybe(Self::expression)).flatten();
            Part::Selector(Box::new(TraitSelector { set, name, score, properties }))
        };
        traits.map(selector).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::test_runner::{Config, RngSeed, TestRunner};

    use super::*;
    use crate::ClauseSet;

    #[test]
    fn printing_then_parsing_gives_the_same_directive() {
        let (clauses, leaves) = (std::cell::Cell::new(ClauseSet::EMPTY), std::cell::RefCell::new(Vec::new()));
        for language in [Language::C, Language::Fortran] {
            let config =
                Config { cases: 6000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
            let property = |directive: Directive<String>| {
                let (text, mut parser) = (text(&directive, language), LineParser::new());
                let line = parser.parse(&text);
                prop_assert!(line.diagnostics.is_empty(), "{text}: {}", line.diagnostics[0].message);
                prop_assert_eq!(
                    line.to_owned_directive().map(Directive::without_ranges),
                    Some(directive.clone()),
                    "{}",
                    text
                );
                directive.clauses.iter().for_each(|it| clauses.set(clauses.get().union(ClauseSet::of(&[it.kind]))));
                leaves.borrow_mut().push(directive.kind());
                Ok(())
            };
            TestRunner::new(config).run(&directive(language), property).unwrap();
        }
        let unseen = ClauseSet::of(C::ALL).without(clauses.get());
        assert_eq!(unseen, ClauseSet::of(&[C::Argument, C::Extension]));
        assert!(D::ALL.iter().all(|leaf| leaves.borrow().contains(leaf) || *leaf == D::Extension));
    }
}
