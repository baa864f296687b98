//! The shapes of clauses: `name([modifiers :] body [: modifiers])`.

use crate::{DependenceType, Keyword, KeywordSet, LoopModifier, Part, ReductionOperator, Role, Version};

/// What stands in the parentheses of a clause, or after a directive's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Syntax {
    /// The argument proper.
    pub body: Body,
    /// Whether the parentheses may be left out.
    pub optional: bool,
    /// Whether list items must be whole variables, not elements, sections or members.
    pub whole: bool,
    /// The modifiers that may come before the body. Any clause may also have a directive-name modifier.
    pub before: &'static [Modifier],
    /// The modifiers that may follow it.
    pub after: &'static [Modifier],
    /// A bit for each required modifier of `before`.
    pub(crate) required: u32,
}

/// The argument of a clause, without its modifiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Body {
    /// There are no parentheses.
    None,
    /// One operand.
    One(Role),
    /// Operands between commas.
    List(Role),
    /// One of these keywords.
    Keyword(&'static [Keyword]),
    /// One of these keywords, then perhaps a comma and a chunk size.
    Schedule(&'static [Keyword]),
    /// A name that is no variable.
    Identifier,
    /// Directive names between commas.
    DirectiveNames,
    /// A directive's name in place of the clause's, as in `cancel for`.
    Construct,
    /// `source` or `sink`, and an iteration.
    Doacross,
    /// Allocators with their memory spaces and traits.
    Allocators,
    /// `interop(…)` operations between commas.
    AppendOperations,
    /// A context selector.
    Selector,
    /// A context selector, a colon and perhaps a directive.
    When,
    /// Perhaps a directive.
    Variant,
    /// Directives between commas.
    Directives,
    /// `identifier : types [: combiner]`.
    Reduction,
    /// `identifier : types`, where a type may be a pair `(type, step type)`.
    Induction,
    /// `[identifier :] type variable`.
    Mapper,
    /// `[base :] variant`.
    VariantFunction,
}

/// A place for a modifier. Each is filled at most once, in any order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Modifier {
    /// What fills it.
    pub form: ModifierForm,
    /// Whether it must be filled.
    pub required: bool,
    /// The first version that has it, if later than its clause's.
    pub since: Version,
}

/// How a modifier is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ModifierForm {
    /// One of these keywords.
    Keyword(&'static [Keyword]),
    /// `keyword(expression)`.
    Value(Keyword),
    /// An expression alone, which no other modifier may join. It is kept as the value of this keyword.
    Bare(Keyword),
    /// A reduction or induction identifier, which comes last.
    ReductionIdentifier,
    /// `iterator(…)`.
    Iterator,
    /// `mapper(name)`.
    Mapper,
    /// `original([sharing=] default | private | shared)`.
    Original,
    /// `prefer_type(…)`.
    PreferType,
    /// A dependence type with a locator in parentheses.
    Dependence,
    /// A loop modifier, perhaps with positions in parentheses.
    Loops,
}

impl Syntax {
    /// No parentheses.
    pub const NONE: Self = Self::of(Body::None).optional();

    /// A required argument with no modifiers.
    pub const fn of(body: Body) -> Self {
        Self { body, optional: false, whole: false, before: &[], after: &[], required: 0 }
    }

    /// Lets the parentheses be left out.
    pub const fn optional(self) -> Self {
        Self { optional: true, ..self }
    }

    /// Demands whole variables.
    pub const fn whole(self) -> Self {
        Self { whole: true, ..self }
    }

    /// Sets the modifiers before the body.
    pub const fn before(self, before: &'static [Modifier]) -> Self {
        let (mut required, mut index) = (0, 0);
        while index < before.len() {
            required |= (before[index].required as u32) << index;
            index += 1;
        }
        Self { before, required, ..self }
    }

    /// Sets the modifiers after the body.
    pub const fn after(self, after: &'static [Modifier]) -> Self {
        Self { after, ..self }
    }

    /// The role of the body's operands.
    pub const fn role(&self) -> Role {
        match self.body {
            Body::One(role) | Body::List(role) => role,
            Body::Doacross => Role::SinkElement,
            Body::Reduction | Body::Induction => Role::Type,
            Body::VariantFunction => Role::Procedure,
            _ => Role::Expression,
        }
    }
}

impl Modifier {
    /// An optional modifier.
    pub const fn new(form: ModifierForm) -> Self {
        Self { form, required: false, since: Version::V3_0 }
    }

    /// An optional choice among `keywords`.
    pub const fn keyword(keywords: &'static [Keyword]) -> Self {
        Self::new(ModifierForm::Keyword(keywords))
    }

    /// Makes it required.
    pub const fn required(self) -> Self {
        Self { required: true, ..self }
    }

    /// Sets the version that added it.
    pub const fn since(self, since: Version) -> Self {
        Self { since, ..self }
    }
}

impl ModifierForm {
    /// Whether `part` can come from a modifier of this form.
    pub(crate) fn matches<E>(self, part: &Part<E>) -> bool {
        match (self, part) {
            (Self::Keyword(keywords), Part::Keyword(keyword)) => keywords.contains(keyword),
            (Self::Value(own) | Self::Bare(own), Part::Value(keyword, _)) => own == *keyword,
            (Self::ReductionIdentifier, Part::Keyword(keyword)) => ReductionOperator::KEYWORDS.contains(keyword),
            (Self::Dependence, Part::Value(keyword, _)) => DependenceType::KEYWORDS.contains(keyword),
            (Self::Loops, Part::Keyword(keyword) | Part::Value(keyword, _)) => LoopModifier::KEYWORDS.contains(keyword),
            (Self::ReductionIdentifier | Self::Mapper, Part::Identifier(_))
            | (Self::Iterator, Part::Iterator(_))
            | (Self::Original, Part::Group(Keyword::Original, _))
            | (Self::PreferType, Part::Group(Keyword::PreferType, _)) => true,
            _ => false,
        }
    }
}
