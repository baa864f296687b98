//! The words that start statements. None is reserved: [`crate::head`] decides when a word is a keyword.

use std::cmp::Reverse;
use std::sync::LazyLock;

use omp_ir::{NameTable, Token, TokenKind};

macro_rules! keys {
    ($($key:ident = $spelling:literal,)* ; $($phrase:ident = $first:ident + $second:literal,)*) => {
        /// What a statement is, by its leading words.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Key {
            /// An assignment, a pointer assignment or a statement function.
            Assignment,
            /// An OpenMP directive.
            Directive,
            /// No statement.
            Invalid,
            $($key,)*
            $($phrase,)*
        }

        const WORDS: &[(Key, &str)] = &[$((Key::$key, $spelling),)*];
        /// Keywords of two words, between which the blank is optional.
        const PHRASES: &[(Key, Key, &str)] = &[$((Key::$phrase, Key::$first, $second),)*];

        impl Key {
            /// The phrase that this word makes with `next`.
            pub(crate) fn join(self, next: Token) -> Option<Self> {
                match self {
                    $(Self::$first if next.text == $second => Some(Self::$phrase),)*
                    Self::End if next.text == "blockdata" => Some(Self::EndBlockData),
                    _ => None,
                }
            }
        }
    };
}

keys! {
    Abstract = "abstract", Allocatable = "allocatable", Allocate = "allocate", Assign = "assign",
    Associate = "associate", Asynchronous = "asynchronous", Automatic = "automatic", Backspace = "backspace",
    Bind = "bind", Block = "block", Byte = "byte", Call = "call", Case = "case", Change = "change",
    Character = "character", Class = "class", Close = "close", Codimension = "codimension", Common = "common",
    Complex = "complex", Contains = "contains", Contiguous = "contiguous", Continue = "continue",
    Critical = "critical", Cycle = "cycle", Data = "data", Deallocate = "deallocate", Dimension = "dimension",
    Do = "do", Double = "double", Elemental = "elemental", Else = "else", End = "end", Entry = "entry",
    Enum = "enum", Enumerator = "enumerator", Equivalence = "equivalence", Error = "error", Event = "event",
    Exit = "exit", External = "external", Fail = "fail", Final = "final", Flush = "flush", Forall = "forall",
    Form = "form", Format = "format", Function = "function", Generic = "generic", Go = "go", If = "if",
    Implicit = "implicit", Import = "import", Impure = "impure", Include = "include", Inquire = "inquire",
    Integer = "integer", Intent = "intent", Interface = "interface", Intrinsic = "intrinsic", Lock = "lock",
    Logical = "logical", Module = "module", Namelist = "namelist", NonRecursive = "non_recursive",
    Nullify = "nullify", Open = "open", Optional = "optional", Parameter = "parameter", Pause = "pause",
    Pointer = "pointer", Print = "print", Private = "private", Procedure = "procedure", Program = "program",
    Protected = "protected", Public = "public", Pure = "pure", Rank = "rank", Read = "read", Real = "real",
    Recursive = "recursive", Return = "return", Rewind = "rewind", Save = "save", Select = "select",
    Sequence = "sequence", Static = "static", Stop = "stop", Submodule = "submodule", Subroutine = "subroutine",
    Sync = "sync", Target = "target", Type = "type", Unlock = "unlock", Unsigned = "unsigned", Use = "use", Value = "value",
    Volatile = "volatile", Wait = "wait", Where = "where", Write = "write",
    ;
    AbstractInterface = Abstract + "interface", BlockData = Block + "data", ChangeTeam = Change + "team",
    CaseDefault = Case + "default", ClassDefault = Class + "default", RankDefault = Rank + "default",
    DoubleComplex = Double + "complex", DoublePrecision = Double + "precision",
    ElseIf = Else + "if", ElseWhere = Else + "where",
    EndAssociate = End + "associate", EndBlock = End + "block", EndBlockData = EndBlock + "data",
    EndCritical = End + "critical", EndDo = End + "do", EndEnum = End + "enum", EndFile = End + "file",
    EndForall = End + "forall", EndFunction = End + "function", EndIf = End + "if",
    EndInterface = End + "interface", EndModule = End + "module", EndProcedure = End + "procedure",
    EndProgram = End + "program", EndSelect = End + "select", EndSubmodule = End + "submodule",
    EndSubroutine = End + "subroutine", EndTeam = End + "team", EndType = End + "type", EndWhere = End + "where",
    ErrorStop = Error + "stop", EventPost = Event + "post", EventWait = Event + "wait",
    FailImage = Fail + "image", FormTeam = Form + "team", GoTo = Go + "to",
    SelectCase = Select + "case", SelectRank = Select + "rank", SelectType = Select + "type",
    SyncAll = Sync + "all", SyncImages = Sync + "images", SyncMemory = Sync + "memory", SyncTeam = Sync + "team",
}

/// Each keyword with its blanks left out, longest first.
static SPELLINGS: LazyLock<Vec<(String, Key)>> = LazyLock::new(|| {
    let keys = WORDS.iter().map(|word| word.0).chain(PHRASES.iter().map(|phrase| phrase.0));
    let mut spellings: Vec<_> = keys.map(|key| (key.words().concat(), key)).collect();
    spellings.sort_by_key(|(text, _)| (text.bytes().next(), Reverse(text.len())));
    spellings
});

static TABLE: LazyLock<NameTable<Key>> = LazyLock::new(|| SPELLINGS.iter().map(|(text, key)| (text, *key)).collect());

impl Key {
    /// The keyword that `token` spells.
    #[inline]
    pub(crate) fn of(token: Token) -> Option<Self> {
        if token.kind == TokenKind::Identifier { TABLE.get(token.text) } else { None }
    }

    /// The longest keyword with which `text` starts.
    pub(crate) fn prefix_of(text: &[u8]) -> Option<Self> {
        let initial = |spelling: &String| spelling.bytes().next();
        let first = SPELLINGS.partition_point(|(spelling, _)| initial(spelling) < text.first().copied());
        let mut candidates = SPELLINGS[first..].iter().take_while(|it| initial(&it.0) == text.first().copied());
        candidates.find(|(spelling, _)| text.starts_with(spelling.as_bytes())).map(|it| it.1)
    }

    /// Its words.
    pub(crate) fn words(self) -> smallvec::SmallVec<[&'static str; 3]> {
        let index = (self as usize).wrapping_sub(WORDS[0].0 as usize);
        if let Some(&(_, word)) = WORDS.get(index) {
            return smallvec::smallvec![word];
        }
        let Some(&(_, first, second)) = PHRASES.get(index - WORDS.len()) else { return smallvec::smallvec![] };
        let mut words = first.words();
        words.push(second);
        words
    }

    /// Whether it starts a type specification.
    pub(crate) fn is_type(self) -> bool {
        use Key::*;
        matches!(
            self,
            Integer
                | Real
                | Complex
                | Logical
                | Character
                | Byte
                | DoublePrecision
                | DoubleComplex
                | Type
                | Class
                | Unsigned
        )
    }

    /// Whether it may stand before `function` or `subroutine`, and is no type.
    pub(crate) fn is_prefix(self) -> bool {
        use Key::*;
        matches!(self, Elemental | Impure | Module | NonRecursive | Pure | Recursive)
    }

    /// Whether it ends a program unit or a procedure.
    pub(crate) fn ends_unit(self) -> bool {
        use Key::*;
        matches!(
            self,
            End | EndBlockData | EndFunction | EndModule | EndProcedure | EndProgram | EndSubmodule | EndSubroutine
        )
    }
}
