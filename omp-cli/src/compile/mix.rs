//! Objects from different compilations in one link: refuses what cannot be right, and joins the locks of the rest.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsString;

use ompkit::ir::DirectiveKind;
use ompkit::{CompilerKind, Device, Error, Support, Unit};

use super::Driver;
use super::objects::{Binding, Object};

/// A lowered object has a local symbol of this prefix and its runtime, and one for its device if that matters.
const RUNTIME_MARK: &str = "ompk_built_for_runtime_";
const DEVICE_MARK: &str = "ompk_built_for_device_";

/// How much of a threadprivate variable's name is in that of the procedure which finds its instances.
const ACCESSOR_STEM: usize = 32;
const ACCESSOR_DIGITS: usize = 12;

impl Driver<'_> {
    /// The options that mark the object of a lowered `unit`. The assembler does it, so the lowered text stays plain.
    pub(super) fn marks(&mut self, unit: Unit) -> Result<Vec<OsString>, Error> {
        use DirectiveKind::*;
        // Clang refuses the option when it compiles C.
        let is_known = self.kind(self.session.project.language(unit))? == CompilerKind::Gcc;
        // The assembler's options of all objects must agree under link-time optimisation.
        if !is_known || self.flags().is_on("-flto", "-fno-lto") || self.mode == super::Mode::Preprocess {
            return Ok(Vec::new());
        }
        let Support { runtime, device } = self.flags().support;
        let names = self.session.project.directive_names(unit);
        let has_target = names.iter().flat_map(|name| name.iter()).any(|kind| {
            matches!(kind, Target | TargetData | TargetEnterData | TargetExitData | TargetUpdate | DeclareTarget)
        });
        let marks = [Some((RUNTIME_MARK, runtime.name())), has_target.then(|| (DEVICE_MARK, device.name()))];
        Ok(marks.iter().flatten().map(|(mark, name)| format!("-Wa,-defsym,{mark}{name}=1").into()).collect())
    }
}

/// Refuses `objects` if they would link and then compute wrongly under `support`.
pub(super) fn refuse_wrong(objects: &[Object], support: Support) -> Result<(), Error> {
    let defined = objects.iter().flat_map(|object| object.names(Binding::Defined));
    let threadprivate = defined.filter_map(accessed_variable).collect();
    let fault = |object| other_support(object, support).or_else(|| native_fault(object, support, &threadprivate));
    objects.iter().find_map(fault).map_or(Ok(()), |message| Err(Error::Usage(message)))
}

fn other_support(object: &Object, Support { runtime, device }: Support) -> Option<String> {
    let choices = [("runtime", RUNTIME_MARK, runtime.name()), ("device", DEVICE_MARK, device.name())];
    choices.into_iter().find_map(|(option, mark, chosen)| {
        let built = object.names(Binding::Defined).filter_map(|it| it.strip_prefix(mark)).find(|&it| it != chosen)?;
        Some(format!("{} was compiled with --{option}={built}, but this link has --{option}={chosen}", object.name))
    })
}

fn native_fault(object: &Object, support: Support, threadprivate: &HashSet<(&str, &str)>) -> Option<String> {
    if object.symbols.iter().any(|it| it.name.contains("ompk_")) {
        return None;
    }
    let deed = object.names(Binding::Undefined).find_map(|name| {
        if name.starts_with("GOMP_target") && support.device != Device::Host {
            return Some(format!("has device constructs, which cannot reach --device={}", support.device.name()));
        }
        let (module, variable) = module_entity(name)?;
        let stem = variable.get(..ACCESSOR_STEM).unwrap_or(variable);
        threadprivate
            .contains(&(module, stem))
            .then(|| format!("uses the threadprivate `{variable}` of module `{module}`"))
    })?;
    Some(format!("{} was not compiled by ompkit and {deed}; compile it with ompkit", object.name))
}

/// The module and the entity that gfortran names `symbol`.
fn module_entity(symbol: &str) -> Option<(&str, &str)> {
    symbol.strip_prefix("__")?.split_once("_MOD_")
}

/// The module and the threadprivate variable whose instances the procedure `symbol` finds.
fn accessed_variable(symbol: &str) -> Option<(&str, &str)> {
    let (module, procedure) = module_entity(symbol)?;
    let (stem, digits) = procedure.strip_prefix("ompk_")?.rsplit_once('_')?;
    (digits.len() == ACCESSOR_DIGITS).then_some((module, stem))
}

/// Options that give the locks of Fortran's named `critical` constructs the symbols by which other objects know them.
///
/// Fortran cannot spell those symbols. Lowered C defines all of them itself.
pub(super) fn lock_aliases(objects: &[Object]) -> Vec<OsString> {
    let names = |binding, prefix: &str| -> BTreeSet<_> {
        let linked = objects.iter().filter(|it| !it.is_shared);
        linked.flat_map(|it| it.names(binding)).filter_map(|it| it.strip_prefix(prefix)).collect()
    };
    let (wanted, defined) = (names(Binding::Common, "ompk_critical_"), names(Binding::Defined, "ompk_critical_"));
    let symbols = wanted.difference(&defined).flat_map(|name| ["", ".var"].map(|suffix| (name, suffix)));
    symbols
        .map(|(name, suffix)| format!("-Wl,--defsym=.gomp_critical_user_{name}{suffix}=ompk_critical_{name}").into())
        .collect()
}
