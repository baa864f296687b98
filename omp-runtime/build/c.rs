//! Prints `omp.h`. It is valid C89 and C++, includes nothing and names no parameter, so no user macro disturbs it.

use crate::choice::Runtime;
use crate::model::{Layout, NamedType, Routine, Type, Variant};
use crate::table::{DEVICE_NUMBERS, ROUTINES, TYPES};

const OPENING: &str = "#ifndef _OMP_H
#define _OMP_H 1
#ifdef __cplusplus
extern \"C\" {
#define __OMP_OR_NULL = omp_null_allocator
#else
#define __OMP_OR_NULL
#endif
typedef __INTPTR_TYPE__ omp_intptr_t;
typedef __UINTPTR_TYPE__ omp_uintptr_t;
";

const DERIVED_TYPES: &str = "typedef omp_sync_hint_t omp_lock_hint_t;
typedef omp_alloctrait_val_t omp_alloctrait_value_t;
typedef struct omp_alloctrait_t { omp_alloctrait_key_t key; omp_uintptr_t value; } omp_alloctrait_t;
";

const CLOSING: &str = "#ifdef __cplusplus
}
#endif
#endif
";

pub fn header(variant: Variant) -> String {
    let (runtime, device) = (variant.runtime.name(), variant.device.name());
    let types: String = TYPES.iter().map(|named| definition(named, variant)).collect();
    let numbers = enumerators(DEVICE_NUMBERS, Layout::Enumeration).join(", ");
    let routines: String = ROUTINES.iter().map(|routine| prototype(routine, variant)).collect();
    format!(
        "/* The OpenMP API of ompkit, for --runtime={runtime} --device={device}. */\n\
         {OPENING}{types}{DERIVED_TYPES}enum {{ {numbers} }};\n{routines}{CLOSING}"
    )
}

fn definition(named: &'static NamedType, variant: Variant) -> String {
    let name = spelling(Type::Named(named));
    if !matches!(named.layout, Layout::Enumeration | Layout::Handle) {
        let bytes = named.layout.c_bytes(variant);
        let member =
            if bytes < variant.word { "int __x".into() } else { format!("void *__x[{}]", bytes / variant.word) };
        return format!("typedef struct {name} {{ {member}; }} {name};\n");
    }
    let mut values = enumerators(named.constants, named.layout);
    if named.layout == Layout::Handle {
        values.push(format!("__{name}_max = __UINTPTR_MAX__"));
    }
    format!("__extension__ typedef enum {name} {{\n  {}\n}} {name};\n", values.join(",\n  "))
}

fn enumerators(constants: &[(&str, i64)], layout: Layout) -> Vec<String> {
    let enumerator = |&(name, value): &(&str, i64)| match value {
        -1 if layout == Layout::Handle => format!("{name} = __UINTPTR_MAX__"),
        0x8000_0000.. => format!("{name} = {value:#x}U"),
        _ => format!("{name} = {value}"),
    };
    constants.iter().map(enumerator).collect()
}

fn prototype(routine: &Routine, variant: Variant) -> String {
    let allocates = routine.name.ends_with("alloc") || routine.name == "omp_free";
    let parameter = |&(name, ty): &(&str, Type)| match allocates && name.ends_with("allocator") {
        true => spelling(ty) + " __OMP_OR_NULL",
        false => spelling(ty),
    };
    let parameters: Vec<_> = routine.parameters.iter().map(parameter).collect();
    let parameters = if parameters.is_empty() { "void".into() } else { parameters.join(", ") };
    let mut symbol = routine.symbol(variant.device);
    if variant.runtime == Runtime::Kmp && routine.takes_text() && routine.name.contains("affinity") {
        // libomp gives the plain names to the Fortran forms of these routines.
        symbol = symbol.replacen("omp_", "ompc_", 1);
    }
    let label = if symbol == routine.name { String::new() } else { format!(" __asm__(\"{symbol}\")") };
    format!("{} {}({parameters}){label};\n", spelling(routine.result), routine.name)
}

fn spelling(ty: Type) -> String {
    match ty {
        Type::Void => "void".into(),
        Type::Int | Type::CInt | Type::Logical => "int".into(),
        Type::Double => "double".into(),
        Type::Size | Type::BufferLength => "__SIZE_TYPE__".into(),
        Type::IntPtr => "omp_intptr_t".into(),
        Type::Named(named) => format!("omp_{}_t", named.name),
        Type::Pointer => "void *".into(),
        Type::ConstPointer => "const void *".into(),
        Type::Text => "const char *".into(),
        Type::Buffer => "char *".into(),
        Type::Trait => "omp_alloctrait_t".into(),
        Type::Reference(inner) | Type::Results(inner) => spelling(*inner) + " *",
        Type::Array(inner) => format!("const {} *", spelling(*inner)),
        Type::Optional(inner) => spelling(*inner),
    }
}
