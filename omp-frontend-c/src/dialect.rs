//! The version of C and the sizes of its types, as the host compiler's predefined macros tell them.

use omp_ast::types::c::{Arithmetic, Kind, Type};
use omp_ast::{Config, TypeClass};
use omp_ir::Name;

use crate::keyword::Availability;

/// What differs between compilers, targets and `-std=` options.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Dialect {
    /// The groups of keywords that are reserved.
    pub keywords: Availability,
    /// The size of a pointer in bytes.
    pub pointer_size: u8,
    /// `wchar_t`.
    pub wide_character: Basic,
    /// Whether an enumeration is no larger than its values need.
    pub short_enums: bool,
    /// Whether structures are not laid out by the usual rules.
    pub unusual_layout: bool,
    basics: [Arithmetic; Basic::ALL.len()],
}

macro_rules! basics {
    ($($basic:ident $spelling:literal $class:ident $size:literal $unsigned:literal,)*) => {
        /// The real arithmetic types that have names of their own.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Basic { $($basic),* }

        impl Basic {
            const ALL: &[(&str, TypeClass, u8, bool)] = &[$(($spelling, TypeClass::$class, $size, $unsigned)),*];
        }
    };
}

basics! {
    Bool "_Bool" Logical 1 true,
    Char "char" Integer 1 false,
    SignedChar "signed char" Integer 1 false,
    UnsignedChar "unsigned char" Integer 1 true,
    Short "short" Integer 2 false,
    UnsignedShort "unsigned short" Integer 2 true,
    Int "int" Integer 4 false,
    UnsignedInt "unsigned int" Integer 4 true,
    Long "long" Integer 8 false,
    UnsignedLong "unsigned long" Integer 8 true,
    LongLong "long long" Integer 8 false,
    UnsignedLongLong "unsigned long long" Integer 8 true,
    Int128 "__int128" Integer 16 false,
    UnsignedInt128 "unsigned __int128" Integer 16 true,
    Float "float" Real 4 false,
    Double "double" Real 8 false,
    LongDouble "long double" Real 16 false,
}

impl Dialect {
    /// What `config` leaves open is as for GNU C17 on x86-64.
    pub fn new(config: &Config) -> Self {
        let (number, standard) = (|name: &str| config.predefined_number(name), config.standard.as_deref());
        let version = number("__STDC_VERSION__").unwrap_or_else(|| standard.map_or(201710, version_of));
        let strict = number("__STRICT_ANSI__").is_some() || standard.is_some_and(|it| !it.starts_with("gnu"));
        let mut keywords = Availability::ALWAYS;
        keywords.set(Availability::C99, version >= 199901);
        // GCC 13 and later have C23's keywords under the draft's version number; earlier ones do not.
        let has_draft_keywords = || number("__clang__").is_some() || number("__GNUC__") >= Some(13);
        keywords.set(Availability::C23, version >= 202311 || version > 201710 && has_draft_keywords());
        keywords.set(Availability::GNU, !strict);

        let mut basics = std::array::from_fn(|index| {
            let (spelling, class, size, unsigned) = Basic::ALL[index];
            Arithmetic { spelling: Name::new(spelling), class, size, unsigned }
        });
        let size = |name: &str, usual: u8| number(name).and_then(|it| it.try_into().ok()).unwrap_or(usual);
        basics[Basic::Char as usize].unsigned = number("__CHAR_UNSIGNED__").is_some();
        basics[Basic::Long as usize].size = size("__SIZEOF_LONG__", 8);
        basics[Basic::UnsignedLong as usize].size = basics[Basic::Long as usize].size;
        basics[Basic::LongDouble as usize].size = size("__SIZEOF_LONG_DOUBLE__", 16);
        let wide_character = if size("__SIZEOF_WCHAR_T__", 4) == 2 { Basic::UnsignedShort } else { Basic::Int };
        let Config { short_enums, unusual_layout, .. } = *config;
        Self {
            keywords,
            pointer_size: size("__SIZEOF_POINTER__", 8),
            wide_character,
            short_enums,
            unusual_layout,
            basics,
        }
    }

    #[inline]
    pub fn arithmetic(&self, basic: Basic) -> Arithmetic {
        self.basics[basic as usize]
    }

    #[inline]
    pub fn ty(&self, basic: Basic) -> Type {
        Kind::Arithmetic(self.arithmetic(basic)).into()
    }

    /// The first standard integer type of this size and signedness.
    pub fn integer(&self, size: u8, unsigned: bool) -> Option<Arithmetic> {
        let integers = &self.basics[Basic::SignedChar as usize..=Basic::UnsignedInt128 as usize];
        integers.iter().copied().find(|it| (it.size, it.unsigned) == (size, unsigned))
    }

    /// Whether types are aligned as on the 64-bit targets, the only rules known here.
    pub fn has_known_layout(&self) -> bool {
        self.pointer_size == 8 && !self.unusual_layout
    }
}

fn version_of(standard: &str) -> u32 {
    match standard.trim_start_matches(char::is_alphabetic) {
        "89" | "90" | "9899:1990" | "9899:199409" => 198900,
        "2x" | "23" | "2y" | "9899:2024" => 202311,
        _ => 201710,
    }
}
