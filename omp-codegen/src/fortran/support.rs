//! The module at the top of a file: interfaces to the runtimes, and small helpers. Each is added on first use.

use omp_ir::Name;
use omp_lower::code::{Scalar, Signature};
use rustc_hash::FxHashSet;

use super::output::{fingerprint, short};
use super::text::{Line, characters};

const PREAMBLE: &str = "
use, intrinsic :: iso_c_binding, only: c_bool, c_int, c_int8_t, c_int16_t, c_int32_t, c_int64_t
use, intrinsic :: iso_c_binding, only: ompk_c_ptr => c_ptr
use, intrinsic :: iso_c_binding, only: ompk_c_funptr => c_funptr, ompk_c_loc => c_loc, ompk_c_f_pointer => c_f_pointer
use, intrinsic :: iso_c_binding, only: ompk_c_funloc => c_funloc, ompk_c_f_procpointer => c_f_procpointer
implicit none
private :: c_bool, c_int, c_int8_t, c_int16_t, c_int32_t, c_int64_t";

pub struct Support {
    pub name: String,
    /// How often it has been asked for something, which tells a procedure whether to use it.
    pub requests: u32,
    defined: FxHashSet<String>,
    /// The external procedures that the file names and gives no interface.
    externals: FxHashSet<Name>,
    pub declarations: Vec<Line>,
    interfaces: Vec<Line>,
    pub procedures: Vec<Line>,
}

impl Support {
    pub fn new(name: String, externals: FxHashSet<Name>) -> Self {
        let (declarations, interfaces, procedures) = Default::default();
        Self { name, externals, requests: 0, defined: FxHashSet::default(), declarations, interfaces, procedures }
    }

    pub fn lines(self) -> Vec<Line> {
        if self.requests == 0 {
            return Vec::new();
        }
        let mut lines: Vec<_> = Line::template(0, &format!("module {}", self.name)).collect();
        lines.extend(Line::template(2, PREAMBLE).chain(self.declarations));
        lines.extend(Line::template(2, "interface").chain(self.interfaces).chain(Line::template(2, "end interface")));
        lines.extend(Line::template(0, "contains").chain(self.procedures).chain(Line::template(0, "end module")));
        lines
    }

    /// Whether `name` is asked for the first time, so that the caller must define it.
    pub fn request(&mut self, name: &str) -> bool {
        self.requests += 1;
        !self.defined.contains(name) && self.defined.insert(name.into())
    }

    /// One of the entities of `iso_c_binding`, under a name that the user cannot have hidden.
    pub fn c_binding(&mut self, name: &str) -> String {
        self.requests += 1;
        format!("ompk_{name}")
    }

    /// Defines a helper from a template in which `$` stands for its name.
    pub fn helper(&mut self, stem: &str, template: impl FnOnce(&mut Self) -> String) -> String {
        let name = format!("ompk_{stem}");
        if self.request(&name) {
            let text = template(self).replace('$', &name);
            self.procedures.extend(Line::template(2, &text));
        }
        name
    }

    /// Declares a C function from the type and attributes of each parameter.
    pub fn interface(&mut self, symbol: &str, prefix: &str, parameters: &[&str], result: Option<&str>) -> String {
        let name = match symbol.trim_start_matches('_') {
            stem if stem.len() > 52 => format!("ompk_c_{:016x}", fingerprint([symbol.as_bytes()])),
            stem => format!("ompk_c_{}{stem}", prefix.replace(' ', "_")),
        };
        if self.request(&name) {
            let keyword = if result.is_some() { "function" } else { "subroutine" };
            let dummies: Vec<_> = (1..=parameters.len()).map(|it| format!("a{it}")).collect();
            let mut text =
                format!("{prefix}{keyword} {name}({}) bind(c, name='{symbol}')\n  import\n", dummies.join(", "));
            text.extend(parameters.iter().zip(&dummies).map(|(ty, dummy)| format!("  {ty} :: {dummy}\n")));
            text.extend(result.map(|ty| format!("  {ty} :: {name}\n")));
            self.interfaces.extend(Line::template(4, &format!("{text}end {keyword}")));
        }
        name
    }

    /// Declares an external procedure from its interface body.
    pub fn external(&mut self, name: &'static str, body: &str) -> &'static str {
        if self.request(name) {
            self.interfaces.extend(Line::template(4, body));
        }
        name
    }

    /// `prefix` may make the interface claim to be pure.
    pub fn function(&mut self, prefix: &str, signature: &Signature) -> String {
        let is_query = prefix.is_empty() && signature.parameters.is_empty() && signature.result == Some(Scalar::Int);
        if is_query && self.externals.contains(&Name::new(signature.name)) {
            return self.fortran_function(signature.name);
        }
        if let "malloc" | "free" = signature.name {
            return self.heap_function(prefix, signature.name);
        }
        let parameters: Vec<_> = signature.parameters.iter().map(|&it| format!("{}, value", c_type(it))).collect();
        let parameters: Vec<_> = parameters.iter().map(String::as_str).collect();
        self.interface(signature.name, prefix, &parameters, signature.result.map(c_type))
    }

    /// `malloc` or `free` for integer addresses. flang calls them too, and allows them only one type in a file.
    fn heap_function(&mut self, prefix: &str, name: &str) -> String {
        let address = "integer(c_int64_t), value";
        self.helper(name, |support| match name {
            "free" => {
                let free = support.interface(name, prefix, &["type(ompk_c_ptr), value"], None);
                format!("{prefix}subroutine $(address)\n  {address} :: address\n  type(ompk_c_ptr) :: block\n  call {free}(transfer(address, block))\nend subroutine")
            }
            _ => {
                let malloc = support.interface(name, prefix, &[address], Some("type(ompk_c_ptr)"));
                format!("{prefix}integer(8) function $(bytes)\n  {address} :: bytes\n  $ = transfer({malloc}(bytes), $)\nend function")
            }
        })
    }

    /// Calls a routine of OpenMP's as the user does. flang warns of a file that also has it as `bind(c)`.
    fn fortran_function(&mut self, routine: &str) -> String {
        self.helper(routine, |_| {
            format!("integer(4) function $()\n  integer(4), external :: {routine}\n  $ = {routine}()\nend function")
        })
    }

    /// The storage that every file shares under the C identifier `symbol`.
    pub fn global(&mut self, symbol: &str) -> String {
        let name = format!("ompk_{:016x}", fingerprint([symbol.as_bytes()]));
        if self.request(&name) {
            let text = format!(
                "integer(c_int64_t) :: {name}(4)\ncommon /{name}_block/ {name}\nbind(c, name='{symbol}') :: /{name}_block/"
            );
            self.declarations.extend(Line::template(2, &text));
        }
        name
    }

    /// A variable that holds `text` and a zero byte.
    pub fn text(&mut self, text: &[u8]) -> String {
        let name = format!("ompk_text_{:016x}", fingerprint([text]));
        if self.request(&name) {
            let mut value = String::from("'");
            for character in characters(text) {
                match character {
                    ' '..='~' if !"'\\&".contains(character) => value.push(character),
                    _ => value += &format!("'//char({})//'", character as u32),
                }
            }
            let declaration = format!("character(len={}), save :: {name} = {value}'//char(0)", text.len() + 1);
            self.declarations.extend(Line::template(2, &declaration));
        }
        name
    }

    /// The function that turns an address into a `c_ptr`.
    pub fn pointer(&mut self) -> String {
        self.helper("pointer_to", |_| {
            "function $(address)\n  integer(8), value :: address\n  type(ompk_c_ptr) :: $\n  $ = transfer(address, $)\nend function"
                .into()
        })
    }

    /// The function that reads, or the subroutine that writes, the scalar at an address.
    pub fn access(&mut self, scalar: Scalar, writes: bool) -> String {
        let ty = c_type(scalar);
        let stem = format!("{}_{}", if writes { "store" } else { "load" }, short(&ty[8..ty.len() - 1]));
        self.helper(&stem, |support| {
            let (open, value, action) = match writes {
                true => ("subroutine $(address, new)", ", value :: new", "place = new\nend subroutine"),
                false => ("function $(address)", " :: $", "$ = place\nend function"),
            };
            let pointer = support.pointer();
            format!(
                "{open}\n  integer(8), value :: address\n  {ty}{value}\n  {ty}, pointer :: place
  call ompk_c_f_pointer({pointer}(address), place)\n  {action}"
            )
        })
    }
}

fn c_type(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Bool => "logical(c_bool)",
        Scalar::Int => "integer(c_int)",
        Scalar::Long | Scalar::Unsigned | Scalar::Address => "integer(c_int64_t)",
    }
}
