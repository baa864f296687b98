//! C's keywords, with the GNU and Clang spellings.

use std::sync::LazyLock;

use omp_ast::types::c::{Qualifiers, TagKeyword};
use omp_ir::NameTable;

/// What a reserved word means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Keyword {
    Storage(Storage),
    /// The bits of a [`Qualifiers`]; none for a qualifier that means nothing here.
    Qualifier(u8),
    Word(TypeWord),
    /// A floating type of this size that some compilers reserve and others leave to a header's typedef.
    Floating(u8),
    Tag(TagKeyword),
    Atomic,
    Typeof,
    TypeofUnqual,
    BitInt,
    Alignas,
    Attribute,
    Extension,
    StaticAssert,
    Asm,
    Label,
    If,
    Else,
    Switch,
    Case,
    Default,
    While,
    Do,
    For,
    Goto,
    Continue,
    Break,
    Return,
    Sizeof,
    Alignof,
    Countof,
    Generic,
    /// `__real__` or `__imag__`.
    Part,
    Truth(bool),
    Nullptr,
    /// `__func__` and its like.
    FunctionName,
    Builtin(Builtin),
}

/// Storage-class and function specifiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Storage {
    Typedef,
    Extern,
    Static,
    Auto,
    AutoType,
    Register,
    ThreadLocal,
    Constexpr,
    Inline,
    Noreturn,
}

/// The words that combine to name an arithmetic type or `void`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TypeWord {
    Void,
    Bool,
    Char,
    Short,
    Int,
    Long,
    Int128,
    Float,
    Double,
    Signed,
    Unsigned,
    Complex,
}

/// The built-ins that are not parsed or typed like calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Builtin {
    VaArg,
    ConvertVector,
    BitCast,
    Offsetof,
    TypesCompatible,
    ChooseExpr,
    /// One that asks about a type or an expression, and whose answer is not worked out.
    Question,
}

bitflags::bitflags! {
    /// The dialects that reserve a word.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Availability: u8 {
        const ALWAYS = 1;
        const C99 = 1 << 1;
        const C23 = 1 << 2;
        const GNU = 1 << 3;
    }
}

impl Keyword {
    /// Whether it can be a declaration specifier.
    #[inline]
    pub fn is_specifier(self) -> bool {
        use Keyword::*;
        self.is_type_specifier() || matches!(self, Storage(_) | Qualifier(_) | Atomic | Alignas | Attribute)
    }

    /// Whether a declaration can start with it.
    pub fn starts_declaration(self) -> bool {
        self.is_specifier() || matches!(self, Self::Extension | Self::StaticAssert)
    }

    /// Whether it names a type, or helps to.
    #[inline]
    pub fn is_type_specifier(self) -> bool {
        use Keyword::*;
        matches!(self, Word(_) | Floating(_) | Tag(_) | Typeof | TypeofUnqual | BitInt)
    }
}

pub(crate) type Keywords = NameTable<(Keyword, Availability)>;

pub(crate) static KEYWORDS: LazyLock<Keywords> = LazyLock::new(|| {
    use Availability as In;
    let groups = [
        (ALWAYS, In::ALWAYS),
        (C23, In::C23),
        (&[("restrict", RESTRICT)], In::C99),
        (&[("inline", Keyword::Storage(Storage::Inline))], In::C99 | In::GNU),
        (&[("asm", Keyword::Asm)], In::GNU),
        (&[("typeof", Keyword::Typeof)], In::C23 | In::GNU),
    ];
    let entries = groups.into_iter().flat_map(|(group, dialects)| group.iter().map(move |entry| (entry, dialects)));
    entries
        .flat_map(|(&(words, keyword), dialects)| words.split(' ').map(move |it| (it, (keyword, dialects))))
        .collect()
});

const RESTRICT: Keyword = Keyword::Qualifier(Qualifiers::RESTRICT.bits());

const C23: &[(&str, Keyword)] = &[
    ("alignas", Keyword::Alignas),
    ("alignof", Keyword::Alignof),
    ("bool", Keyword::Word(TypeWord::Bool)),
    ("constexpr", Keyword::Storage(Storage::Constexpr)),
    ("false", Keyword::Truth(false)),
    ("nullptr", Keyword::Nullptr),
    ("static_assert", Keyword::StaticAssert),
    ("thread_local", Keyword::Storage(Storage::ThreadLocal)),
    ("true", Keyword::Truth(true)),
    ("typeof_unqual", Keyword::TypeofUnqual),
];

const ALWAYS: &[(&str, Keyword)] = &[
    ("typedef", Keyword::Storage(Storage::Typedef)),
    ("extern __private_extern__", Keyword::Storage(Storage::Extern)),
    ("static", Keyword::Storage(Storage::Static)),
    ("auto", Keyword::Storage(Storage::Auto)),
    ("__auto_type", Keyword::Storage(Storage::AutoType)),
    ("register", Keyword::Storage(Storage::Register)),
    ("_Thread_local __thread", Keyword::Storage(Storage::ThreadLocal)),
    ("__inline __inline__", Keyword::Storage(Storage::Inline)),
    ("_Noreturn", Keyword::Storage(Storage::Noreturn)),
    ("const __const __const__", Keyword::Qualifier(Qualifiers::CONST.bits())),
    ("volatile __volatile __volatile__", Keyword::Qualifier(Qualifiers::VOLATILE.bits())),
    ("__restrict __restrict__", RESTRICT),
    ("_Nonnull _Nullable _Nullable_result _Null_unspecified __seg_fs __seg_gs", Keyword::Qualifier(0)),
    ("__cdecl __stdcall __fastcall __vectorcall __regcall", Keyword::Qualifier(0)),
    ("void", Keyword::Word(TypeWord::Void)),
    ("_Bool", Keyword::Word(TypeWord::Bool)),
    ("char", Keyword::Word(TypeWord::Char)),
    ("short", Keyword::Word(TypeWord::Short)),
    ("int", Keyword::Word(TypeWord::Int)),
    ("long", Keyword::Word(TypeWord::Long)),
    ("__int128 __int128__", Keyword::Word(TypeWord::Int128)),
    ("float", Keyword::Word(TypeWord::Float)),
    ("double", Keyword::Word(TypeWord::Double)),
    ("signed __signed __signed__", Keyword::Word(TypeWord::Signed)),
    ("unsigned", Keyword::Word(TypeWord::Unsigned)),
    ("_Complex __complex __complex__", Keyword::Word(TypeWord::Complex)),
    ("_Float16 __fp16 __bf16", Keyword::Floating(2)),
    ("_Float32 _Decimal32", Keyword::Floating(4)),
    ("_Float64 _Float32x _Decimal64", Keyword::Floating(8)),
    ("_Float64x _Float128 __float80 __float128 __ibm128 _Decimal64x _Decimal128", Keyword::Floating(16)),
    ("struct", Keyword::Tag(TagKeyword::Struct)),
    ("union", Keyword::Tag(TagKeyword::Union)),
    ("enum", Keyword::Tag(TagKeyword::Enum)),
    ("_Atomic", Keyword::Atomic),
    ("__typeof __typeof__", Keyword::Typeof),
    ("__typeof_unqual __typeof_unqual__", Keyword::TypeofUnqual),
    ("_BitInt _ExtInt", Keyword::BitInt),
    ("_Alignas", Keyword::Alignas),
    ("__attribute __attribute__ __declspec", Keyword::Attribute),
    ("__extension__", Keyword::Extension),
    ("_Static_assert", Keyword::StaticAssert),
    ("__asm __asm__", Keyword::Asm),
    ("__label__", Keyword::Label),
    ("if", Keyword::If),
    ("else", Keyword::Else),
    ("switch", Keyword::Switch),
    ("case", Keyword::Case),
    ("default", Keyword::Default),
    ("while", Keyword::While),
    ("do", Keyword::Do),
    ("for", Keyword::For),
    ("goto", Keyword::Goto),
    ("continue", Keyword::Continue),
    ("break", Keyword::Break),
    ("return", Keyword::Return),
    ("sizeof", Keyword::Sizeof),
    ("_Alignof __alignof __alignof__", Keyword::Alignof),
    ("_Countof", Keyword::Countof),
    ("_Generic", Keyword::Generic),
    ("__real __real__ __imag __imag__", Keyword::Part),
    ("__func__ __FUNCTION__ __PRETTY_FUNCTION__", Keyword::FunctionName),
    ("__builtin_va_arg", Keyword::Builtin(Builtin::VaArg)),
    ("__builtin_convertvector", Keyword::Builtin(Builtin::ConvertVector)),
    ("__builtin_bit_cast", Keyword::Builtin(Builtin::BitCast)),
    ("__builtin_offsetof", Keyword::Builtin(Builtin::Offsetof)),
    ("__builtin_types_compatible_p", Keyword::Builtin(Builtin::TypesCompatible)),
    ("__builtin_choose_expr", Keyword::Builtin(Builtin::ChooseExpr)),
    ("__builtin_has_attribute __builtin_classify_type __builtin_constant_p", Keyword::Builtin(Builtin::Question)),
    ("__builtin_vectorelements __builtin_omp_required_simd_align", Keyword::Builtin(Builtin::Question)),
    ("_Maxof _Minof", Keyword::Builtin(Builtin::Question)),
];
