//! Prints, as Rust, the Fortran entry points that forward to C routines: `SYMBOL_` and `SYMBOL_i8_`.
//!
//! Entry points that convert text, arrays or nestable locks are written by hand in `linked`.

use crate::choice::{Device, Runtime};
use crate::model::{Binding, Layout, Provider, Routine, Type};
use crate::table::ROUTINES;

/// libomp's Fortran entry points for these take by value what Fortran passes by reference.
const WRONG_IN_KMP: [&str; 2] = ["omp_display_env", "omp_init_allocator"];

pub fn for_runtime(runtime: Runtime) -> String {
    let lacks = |routine: &Routine| match runtime {
        Runtime::Gomp => matches!(routine.provider, Provider::KmpOnly | Provider::Portable),
        Runtime::Kmp => routine.provider == Provider::Portable || WRONG_IN_KMP.contains(&routine.name),
        Runtime::Serial => true,
    };
    let routines = ROUTINES.iter().filter(|routine| !routine.is_in_device_part(Device::Host));
    routines.map(|routine| entries(routine, Device::Host, lacks(routine))).collect()
}

pub fn for_device(device: Device) -> String {
    let routines = ROUTINES.iter().filter(|routine| routine.is_in_device_part(device));
    routines.map(|routine| entries(routine, device, true)).collect()
}

fn entries(routine: &Routine, device: Device, lacks_plain_entry: bool) -> String {
    let symbol = routine.symbol(device);
    let has = |test: fn(&Type) -> bool| routine.parameters.iter().any(|(_, ty)| test(ty));
    let by_hand = routine.takes_text()
        || has(|ty| matches!(ty, Type::Reference(Type::Named(named)) if named.layout == Layout::NestLock));
    let mut text = String::new();
    if lacks_plain_entry && routine.binding == Binding::External && !by_hand {
        text += &entry(routine, &symbol, false);
    }
    if routine.widens() && !has(|ty| matches!(ty, Type::Results(_) | Type::Reference(_))) {
        text += &entry(routine, &symbol, true);
    }
    text
}

fn entry(routine: &Routine, symbol: &str, wide: bool) -> String {
    let (mut outer, mut inner, mut arguments) = (String::new(), String::new(), String::new());
    for &(name, ty) in routine.parameters {
        let rust = spelling(ty);
        inner += &format!("{name}: {rust}, ");
        let (passed, argument) = match ty {
            Type::Reference(_) | Type::Array(_) | Type::Results(_) | Type::Optional(_) => (rust.into(), name.into()),
            _ if wide && ty.widens() => ("&i64".into(), format!("crate::sys::narrow(*{name})")),
            _ => (format!("&{rust}"), format!("*{name}")),
        };
        outer += &format!("{name}: {passed}, ");
        arguments += &format!("{argument}, ");
    }
    let (suffix, result) = (if wide { "_i8_" } else { "_" }, spelling(routine.result));
    format!(
        "#[unsafe(no_mangle)]\nunsafe extern \"C\" fn {symbol}{suffix}({outer}) -> {result} {{\n    \
         unsafe extern \"C\" {{ fn {symbol}({inner}) -> {result}; }}\n    unsafe {{ {symbol}({arguments}) }}\n}}\n"
    )
}

fn spelling(ty: Type) -> &'static str {
    match ty {
        Type::Void => "()",
        Type::Int | Type::CInt | Type::Logical => "i32",
        Type::Named(named) if named.layout == Layout::Enumeration => "i32",
        Type::Double => "f64",
        _ => "usize",
    }
}
