//! Tokens, shared by both languages.
//!
//! A token holds no position, so that moving code changes nothing that was computed from its tokens. The common
//! pragma form is a run of tokens between [`TokenKind::PragmaStart`] and [`TokenKind::PragmaEnd`].

use std::ops::Range;

use crate::Name;

/// A base language.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Language {
    /// C.
    C,
    /// Fortran.
    Fortran,
}

/// One token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Token {
    /// Its text.
    pub text: Name,
    /// Its class.
    pub kind: TokenKind,
    /// How it sits among its neighbours.
    pub flags: TokenFlags,
}

impl Token {
    /// A token with the given text.
    #[inline]
    pub const fn new(kind: TokenKind, text: Name) -> Self {
        Self { text, kind, flags: TokenFlags::empty() }
    }

    /// A punctuator or marker, whose text follows from its kind.
    #[inline]
    pub const fn fixed(kind: TokenKind) -> Self {
        Self::new(kind, Name::fixed(kind))
    }
}

bitflags::bitflags! {
    /// Facts that scanning and preprocessing attach to a token.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct TokenFlags: u8 {
        /// White space or a comment comes before it.
        const SPACE_BEFORE = 1;
        /// It is the first token of a line. Only raw tokens have this flag.
        const LINE_START = 1 << 1;
        /// It names a macro that must not be expanded again.
        const NO_EXPAND = 1 << 2;
        /// It stands for a value that depends on its position, such as `__LINE__`; its text is that macro's name.
        const POSITIONAL = 1 << 3;
    }
}

macro_rules! token_kinds {
    ($($(#[$doc:meta])* $kind:ident = $spelling:literal,)*) => {
        /// The class of a token. Punctuators are named for their spelling, since their meaning varies by language.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        pub enum TokenKind {
            $($(#[$doc])* #[doc = concat!("<code>", $spelling, "</code>")] $kind,)*
        }

        impl TokenKind {
            /// Every kind, in order.
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            /// The text of a punctuator; empty for other kinds.
            #[inline]
            pub const fn spelling(self) -> &'static str {
                const SPELLINGS: &[&str] = &[$($spelling),*];
                SPELLINGS[self as usize]
            }
        }
    };
}

token_kinds! {
    /// A name or keyword: no word is reserved at this level.
    Identifier = "",
    /// A numeric literal, with any suffix or kind parameter.
    Number = "",
    /// A string literal, with its quotes and any prefix; in Fortran also a Hollerith constant.
    String = "",
    /// A C character constant.
    Character = "",
    /// A Fortran word between dots, such as `.and.` or `.true.`, in lower case.
    DotOperator = "",
    /// Opens an OpenMP directive, however its sentinel is spelled.
    PragmaStart = "",
    /// Closes an OpenMP directive.
    PragmaEnd = "",
    /// Ends a Fortran statement.
    StatementEnd = "",
    /// A byte that starts no token.
    Other = "",
    LeftParen = "(",
    RightParen = ")",
    LeftBracket = "[",
    RightBracket = "]",
    LeftBrace = "{",
    RightBrace = "}",
    Comma = ",",
    Semicolon = ";",
    Colon = ":",
    ColonColon = "::",
    Question = "?",
    Dot = ".",
    Ellipsis = "...",
    Arrow = "->",
    FatArrow = "=>",
    Plus = "+",
    PlusPlus = "++",
    PlusEqual = "+=",
    Minus = "-",
    MinusMinus = "--",
    MinusEqual = "-=",
    Star = "*",
    StarStar = "**",
    StarEqual = "*=",
    Slash = "/",
    SlashSlash = "//",
    SlashEqual = "/=",
    Percent = "%",
    PercentEqual = "%=",
    Amp = "&",
    AmpAmp = "&&",
    AmpEqual = "&=",
    Pipe = "|",
    PipePipe = "||",
    PipeEqual = "|=",
    Caret = "^",
    CaretEqual = "^=",
    Tilde = "~",
    Bang = "!",
    BangEqual = "!=",
    Equal = "=",
    EqualEqual = "==",
    Less = "<",
    LessEqual = "<=",
    LessLess = "<<",
    LessLessEqual = "<<=",
    Greater = ">",
    GreaterEqual = ">=",
    GreaterGreater = ">>",
    GreaterGreaterEqual = ">>=",
    Hash = "#",
    HashHash = "##",
}

/// A half-open range of indices into a token vector.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct TokenRange {
    /// The first token.
    pub start: u32,
    /// One past the last token.
    pub end: u32,
}

impl TokenRange {
    /// The tokens `start..end`.
    #[inline]
    pub const fn new(start: u32, end: u32) -> Self {
        Self { start, end }
    }

    /// The one token at `index`.
    #[inline]
    pub const fn at(index: u32) -> Self {
        Self::new(index, index + 1)
    }

    /// The range for slicing a token vector.
    #[inline]
    pub const fn indices(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// Whether it holds no token.
    pub const fn is_empty(self) -> bool {
        self.start >= self.end
    }

    /// Whether it holds the token at `index`.
    #[inline]
    pub const fn contains(self, index: u32) -> bool {
        self.start <= index && index < self.end
    }

    /// Whether it holds all of `other`.
    #[inline]
    pub const fn contains_range(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    /// The smallest range that holds both.
    pub fn cover(self, other: Self) -> Self {
        Self::new(self.start.min(other.start), self.end.max(other.end))
    }
}
