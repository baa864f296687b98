//! Headers that the library carries, which every project sees in folders that are on no disk.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::{Device, Runtime, Support};

const ROOT: &str = "/<ompkit>/";

/// Stand-ins for the headers that come with a compiler rather than with the C library.
const FREESTANDING: &[(&str, &str)] = &[
    ("float.h", include_str!("fallback/float.h")),
    ("limits.h", include_str!("fallback/limits.h")),
    ("stdalign.h", "#define alignas _Alignas\n#define alignof _Alignof\n"),
    ("stdarg.h", include_str!("fallback/stdarg.h")),
    ("stdbool.h", "#define bool _Bool\n#define true 1\n#define false 0\n"),
    ("stddef.h", include_str!("fallback/stddef.h")),
    ("stdnoreturn.h", "#define noreturn _Noreturn\n"),
];

/// The macros that stand in for a C compiler's.
pub(crate) const PREDEFINED: &str = include_str!("fallback/predefined.h");

/// The folder of `omp.h`, `omp_lib.h` and `omp_lib.f90`.
pub(crate) fn support_folder(support: Support) -> PathBuf {
    format!("{ROOT}{}-{}", support.runtime.name(), support.device.name()).into()
}

pub(crate) fn freestanding_folder() -> PathBuf {
    format!("{ROOT}freestanding").into()
}

pub(crate) fn is_built_in(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().starts_with(ROOT.as_bytes())
}

/// `None` if the path is not one of the library's.
pub(crate) fn read(path: &Path) -> Option<io::Result<Arc<[u8]>>> {
    let text = is_built_in(path).then(|| text(path))?;
    Some(text.map(|text| text.as_bytes().into()).ok_or_else(|| io::ErrorKind::NotFound.into()))
}

fn text(path: &Path) -> Option<&'static str> {
    let (folder, name) = path.to_str()?.strip_prefix(ROOT)?.split_once('/')?;
    let Some((runtime, device)) = folder.split_once('-') else {
        return FREESTANDING.iter().find(|header| header.0 == name).map(|header| header.1);
    };
    let file: fn(Support) -> &'static str = match name {
        "omp.h" => Support::omp_h,
        "omp_lib.h" => Support::omp_lib_h,
        "omp_lib.f90" => Support::omp_lib,
        _ => return None,
    };
    let runtime = Runtime::ALL.into_iter().find(|it| it.name() == runtime)?;
    Some(file(Support { runtime, device: Device::ALL.into_iter().find(|it| it.name() == device)? }))
}
