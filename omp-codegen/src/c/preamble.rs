//! What the whole file's generated code shares: names, and the declarations at its top.

use omp_ast::{Config, MacroFlag, Outline};
use omp_lower::code::{Scalar, Signature};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::literal::quote;
use super::names::Names;
use super::types::scalar_type;
use crate::LineMarkers;

/// Something that is declared once, on first use.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Entry {
    Function(&'static Signature),
    Global(SmolStr),
    Aliasing(Scalar),
    Independent,
    AllowUnset,
    Definition(String),
}

pub(super) struct Preamble {
    pub names: Names,
    pub markers: LineMarkers,
    /// Whether declarations must come before statements.
    pub is_c89: bool,
    /// Whether the host compiler assumes that there are no infinities.
    pub is_finite: bool,
    text: String,
    entries: FxHashMap<Entry, String>,
}

impl Preamble {
    pub fn new(outline: &Outline, config: &Config, markers: LineMarkers, tests_openmp: bool) -> Self {
        let predefines = |text: &str| memchr::memmem::find(&config.predefined, text.as_bytes()).is_some();
        let is_old = |standard: &SmolStr| ["89", "90", "199409"].iter().any(|year| standard.ends_with(year));
        let is_c89 =
            config.standard.as_ref().is_some_and(is_old) || predefines("__STDC__") && !predefines("__STDC_VERSION__");
        let version = config.macros.iter().rev().find_map(|flag| match flag {
            MacroFlag::Define(text) => text.strip_prefix("_OPENMP="),
            MacroFlag::Undefine(_) => None,
        });
        let text = version
            .filter(|_| tests_openmp)
            .map(|it| format!("#ifndef _OPENMP\n#define _OPENMP {it}\n#endif\n"))
            .unwrap_or_default();
        let (names, is_finite) = (Names::new(outline, config), predefines("__FINITE_MATH_ONLY__ 1"));
        Self { names, markers, is_c89, is_finite, text, entries: FxHashMap::default() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The name by which to call `signature`.
    ///
    /// A function that the unit or the compiler may know by another type gets another name for the same symbol.
    pub fn function(&mut self, signature: &'static Signature) -> String {
        let symbol = signature.name;
        let is_private = ["GOMP_", "__kmpc_", "ompk_"].iter().any(|prefix| symbol.starts_with(prefix));
        let keeps_name = is_private && !self.names.is_taken(symbol);
        let stem = if keeps_name { symbol.to_owned() } else { format!("ompkit_{}", symbol.trim_start_matches('_')) };
        let extension = if self.is_c89 { "__extension__ " } else { "" };
        self.declare(Entry::Function(signature), &stem, |name| {
            let parameters: Vec<_> = signature.parameters.iter().map(|&it| scalar_type(it).declare("")).collect();
            let parameters = if parameters.is_empty() { "void".to_owned() } else { parameters.join(", ") };
            let declarator = format!("{name}({parameters})");
            let declaration =
                signature.result.map_or(format!("void {declarator}"), |it| scalar_type(it).declare(&declarator));
            format!("{extension}extern {declaration}{};", label(name, symbol))
        })
    }

    /// The name of the array that all files share as `symbol`.
    pub fn global(&mut self, symbol: &SmolStr) -> String {
        if let Some(critical) = symbol.strip_prefix("ompk_critical_") {
            return self.declare(Entry::Global(symbol.clone()), symbol, |name| critical_lock(name, symbol, critical));
        }
        self.declare(Entry::Global(symbol.clone()), symbol, |name| {
            format!("long {name}[4]{} __attribute__((__common__, __aligned__(32)));", label(name, symbol))
        })
    }

    /// The name of a type through which a `scalar` may be reached in an object of any type.
    pub fn aliasing(&mut self, scalar: Scalar) -> String {
        let stem = format!("omp_any_{scalar:?}").to_lowercase();
        self.declare(Entry::Aliasing(scalar), &stem, |name| {
            format!("__extension__ typedef {} __attribute__((__may_alias__));", scalar_type(scalar).declare(name))
        })
    }

    /// The name of a macro that tells the host compiler that the next loop's iterations are independent.
    pub fn independent(&mut self) -> String {
        self.declare(Entry::Independent, "OMP_INDEPENDENT", |name| {
            format!(
                "#ifdef __clang__\n#pragma clang diagnostic ignored \"-Wpass-failed\"\n\
                 #define {name} _Pragma(\"clang loop vectorize(assume_safety)\")\n\
                 #else\n#define {name} _Pragma(\"GCC ivdep\")\n#endif"
            )
        })
    }

    /// The name of a macro that saves the state of warnings, and turns off those about variables without a value.
    pub fn allow_unset(&mut self) -> String {
        self.declare(Entry::AllowUnset, "OMP_ALLOW_UNSET", |name| {
            let ignore = |warning: &str| format!("_Pragma(\"GCC diagnostic ignored \\\"-W{warning}\\\"\")");
            let both = format!("#define {name} _Pragma(\"GCC diagnostic push\") {}", ignore("uninitialized"));
            format!("#ifdef __clang__\n{both}\n#else\n{both} \\\n    {}\n#endif", ignore("maybe-uninitialized"))
        })
    }

    /// The name of a macro that saves the state of warnings, and turns off those about accesses out of bounds.
    pub fn allow_unreached(&mut self) -> String {
        self.definition("OMP_ALLOW_UNREACHED", |name| {
            format!("#define {name} _Pragma(\"GCC diagnostic push\") _Pragma(\"GCC diagnostic ignored \\\"-Warray-bounds\\\"\")")
        })
    }

    /// The name of a type or macro that `stem` identifies.
    pub fn definition(&mut self, stem: &str, definition: impl FnOnce(&str) -> String) -> String {
        self.declare(Entry::Definition(stem.to_owned()), stem, definition)
    }

    fn declare(&mut self, entry: Entry, stem: &str, declaration: impl FnOnce(&str) -> String) -> String {
        let Self { names, text, entries, .. } = self;
        let add = || {
            let name = names.global(stem);
            *text += &(declaration(&name) + "\n");
            name
        };
        entries.entry(entry).or_insert_with(add).clone()
    }
}

/// The lock of a named `critical`, which objects from `gcc -fopenmp` and `clang -fopenmp` know by other symbols.
///
/// Those and Fortran's are common symbols, so one definition under all three names takes the place of them all.
fn critical_lock(name: &str, symbol: &str, critical: &str) -> String {
    let native = format!(".gomp_critical_user_{critical}");
    let define = |it: &str| format!("    \".globl {it}; .type {it}, %object; .size {it}, 32; {it}:\\n\"\n");
    let symbols = [symbol, &native, &format!("{native}.var")].map(define).concat();
    format!(
        "__asm__(\".ifndef {symbol}; .pushsection .bss.{symbol}, \\\"awG\\\", %nobits, {symbol}, comdat; .balign 32\\n\"\n\
         {symbols}    \".zero 32; .popsection; .endif\");\nextern long {name}[4]{};",
        label(name, &native)
    )
}

fn label(name: &str, symbol: &str) -> String {
    if name == symbol { String::new() } else { format!(" __asm__({})", quote(symbol.as_bytes())) }
}
