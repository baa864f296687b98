//! Prints the modules `omp_lib_kinds` and `omp_lib`, and `omp_lib.h`.
//!
//! Interface bodies spell kinds as numbers, so the same statements serve the module and the include file, and no
//! compiler option changes their meaning.

use crate::model::{Binding, Layout, Routine, Type, Variant};
use crate::table::{DEVICE_NUMBERS, ROUTINES, TYPES};

pub fn modules(variant: Variant) -> String {
    let indented = |statements: Vec<String>| statements.iter().map(|line| free_form(line)).collect::<String>();
    let (constants, interfaces) = (indented(constants(variant)), indented(interfaces(variant)));
    format!(
        "{}module omp_lib_kinds\n  implicit none\n{constants}end module\n\n\
         module omp_lib\n  use omp_lib_kinds\n  implicit none\n  {VERSION}\n{interfaces}end module\n",
        title(variant)
    )
}

pub fn include_file(variant: Variant) -> String {
    let statements = constants(variant).into_iter().chain([VERSION.to_owned()]).chain(interfaces(variant));
    title(variant) + &statements.map(|line| either_form(&line)).collect::<String>()
}

const VERSION: &str = "integer, parameter :: openmp_version = 202111";

fn title(variant: Variant) -> String {
    format!("! The OpenMP API of ompkit: --runtime={} --device={}\n", variant.runtime.name(), variant.device.name())
}

fn free_form(statement: &str) -> String {
    format!("  {}\n", pieces(statement, 120).join("&\n    "))
}

/// An ampersand in column 73 is a comment in fixed form, and one in column 6 continues a line in both forms.
fn either_form(statement: &str) -> String {
    let lines = pieces(statement, 66);
    let Some((last, leading)) = lines.split_last() else { return String::new() };
    format!("      {}{last}\n", leading.iter().map(|line| format!("{line:66}&\n     &")).collect::<String>())
}

/// Cuts a statement at blanks into pieces of at most `width` columns.
fn pieces(statement: &str, width: usize) -> Vec<String> {
    let mut pieces: Vec<String> = Vec::new();
    for word in statement.split_inclusive(' ') {
        match pieces.last_mut() {
            Some(piece) if piece.len() + word.len() <= width => piece.push_str(word),
            _ => pieces.push(word.to_owned()),
        }
    }
    pieces
}

fn constants(variant: Variant) -> Vec<String> {
    let mut lines = Vec::new();
    for named in TYPES {
        let kind = named.layout.fortran_bytes(variant);
        lines.push(format!("integer, parameter :: omp_{}_kind = {kind}", named.name));
        lines.extend(named.constants.iter().map(|&(name, value)| match value {
            0x8000_0000 => format!("integer(4), parameter :: {name} = ibset(0_4, 31)"),
            _ => format!("integer({kind}), parameter :: {name} = {value}"),
        }));
    }
    lines.push("integer, parameter :: omp_lock_hint_kind = 4".into());
    lines.extend(DEVICE_NUMBERS.iter().map(|(name, value)| format!("integer(4), parameter :: {name} = {value}")));
    let value = format!("integer({}) :: value", variant.word);
    lines.extend(["type omp_alloctrait", "sequence", "integer(4) :: key", &value, "end type"].map(String::from));
    lines
}

fn interfaces(variant: Variant) -> Vec<String> {
    let (mut plain, mut generic) = (vec!["interface".to_owned()], Vec::new());
    for routine in ROUTINES.iter().filter(|routine| routine.binding != Binding::None) {
        let symbol = routine.symbol(variant.device);
        let (form, name) = match routine.binding {
            Binding::C => (Form::Interoperable, routine.name),
            _ => (Form::External, symbol.as_str()),
        };
        let mut bodies = body(routine, name, form, variant);
        if routine.widens() {
            bodies.extend(body(routine, &format!("{symbol}_i8"), Form::Wide, variant));
        }
        if routine.widens() || name != routine.name {
            generic.push(format!("interface {}", routine.name));
            generic.extend(bodies);
            generic.push("end interface".into());
        } else {
            plain.extend(bodies);
        }
    }
    plain.push("end interface".into());
    plain.extend(generic);
    plain
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    External,
    /// External, with 8-byte default integers and logicals.
    Wide,
    Interoperable,
}

fn body(routine: &Routine, name: &str, form: Form, variant: Variant) -> Vec<String> {
    let parameters: Vec<_> = routine.parameters.iter().filter(|(_, ty)| !matches!(ty, Type::BufferLength)).collect();
    let names: Vec<_> = parameters.iter().map(|(name, _)| *name).collect();
    let keyword = if matches!(routine.result, Type::Void) { "subroutine" } else { "function" };
    let mut lines = vec![format!("{keyword} {name}({})", names.join(", "))];
    if form == Form::Interoperable {
        lines[0] += &format!(" bind(c, name='{}')", routine.symbol(variant.device));
        lines.push("use, intrinsic :: iso_c_binding".into());
    }
    if parameters.iter().any(|(_, ty)| matches!(ty, Type::Array(Type::Trait))) {
        lines.push("import :: omp_alloctrait".into());
    }
    lines.extend(parameters.iter().map(|(name, ty)| dummy(name, *ty, form, variant)));
    if !matches!(routine.result, Type::Void) {
        let form = if form == Form::Wide { Form::External } else { form };
        lines.push(format!("{} :: {name}", type_spec(routine.result, form, variant)));
    }
    lines.push(format!("end {keyword}"));
    lines
}

fn dummy(name: &str, ty: Type, form: Form, variant: Variant) -> String {
    let spec = type_spec(ty, form, variant);
    match ty {
        Type::Optional(Type::Pointer) => format!("integer({}), optional :: {name}", word_kind(form, variant)),
        // gfortran warns about a kind that `iso_c_binding` does not name.
        Type::Optional(Type::Results(_)) => format!("type(*), optional :: {name}(*)"),
        Type::Optional(inner) => dummy(name, *inner, form, variant).replace(" ::", ", optional ::"),
        Type::Reference(_) | Type::Buffer => format!("{spec} :: {name}"),
        Type::Results(_) => format!("{spec} :: {name}(*)"),
        Type::Array(_) => format!("{spec}, intent(in) :: {name}(*)"),
        _ if form == Form::Interoperable => format!("{spec}, value :: {name}"),
        _ => format!("{spec}, intent(in) :: {name}"),
    }
}

fn word_kind(form: Form, variant: Variant) -> String {
    if form == Form::Interoperable { "c_intptr_t".into() } else { variant.word.to_string() }
}

fn type_spec(ty: Type, form: Form, variant: Variant) -> String {
    let interoperable = form == Form::Interoperable;
    match ty {
        Type::Int if form == Form::Wide => "integer(8)".into(),
        Type::Logical if form == Form::Wide => "logical(8)".into(),
        Type::Logical => "logical(4)".into(),
        Type::Size | Type::BufferLength if interoperable => "integer(c_size_t)".into(),
        Type::Int | Type::CInt if interoperable => "integer(c_int)".into(),
        Type::Int | Type::CInt | Type::Size | Type::BufferLength => "integer(4)".into(),
        Type::Double => "real(8)".into(),
        Type::IntPtr => format!("integer({})", word_kind(form, variant)),
        Type::Named(named) => match named.layout {
            Layout::Enumeration => type_spec(Type::CInt, form, variant),
            layout if layout.fortran_bytes(variant) == variant.word => type_spec(Type::IntPtr, form, variant),
            layout => format!("integer({})", layout.fortran_bytes(variant)),
        },
        Type::Void | Type::Pointer | Type::ConstPointer => "type(c_ptr)".into(),
        Type::Text | Type::Buffer => "character(*)".into(),
        Type::Trait => "type(omp_alloctrait)".into(),
        Type::Reference(inner) | Type::Array(inner) | Type::Results(inner) | Type::Optional(inner) => {
            type_spec(*inner, form, variant)
        }
    }
}
