//! Addresses and pointers where `loc` and `c_f_pointer` will not do: neither is pure, and `loc` packs an array.

use super::printer::{Naming, Object, Printer};
use super::types::{Form, parenthesized};

const ADDRESS: &str = "pure function ompk_address(object)
  class(*), intent(in) :: object(..)
  integer(8) :: ompk_address
end function";

const AIM: &str = "pure subroutine ompk_aim(holder, bytes, like, address)
  type(*), intent(inout) :: holder
  integer(8), intent(in) :: bytes, address
  class(*), intent(in) :: like(..)
end subroutine";

impl Printer<'_, '_> {
    /// The address of the first element of `object`.
    pub fn library_address(&mut self, object: &str) -> String {
        format!("{}({object})", self.output.support.external("ompk_address", ADDRESS))
    }

    /// Points `view` at an object like `like` that lies at `address`, with these lower bounds.
    pub fn aim_purely(&mut self, view: &Object, like: &Object, address: &str, lowers: &[String]) {
        let (ty, holder) = (self.fresh("holder_type"), self.fresh("holder"));
        let length = self.length_like(like);
        let specifier = self.specifier(&view.ty, length.as_deref(), Naming::Procedure);
        let contiguous = if lowers.is_empty() { "" } else { ", contiguous" };
        let declarations = vec![
            "intrinsic :: storage_size".into(),
            format!("type :: {ty}"),
            format!("  {specifier}, pointer{contiguous} :: data{}", view.ty.colons()),
            "end type".into(),
            format!("type({ty}) :: {holder}"),
        ];
        let aim = self.output.support.external("ompk_aim", AIM);
        let bounds = parenthesized(lowers.iter().map(|lower| format!("{lower}:")));
        self.scoped(declarations, |this| {
            this.line(format!("call {aim}({holder}, storage_size({holder}, 8) / 8, {}, {address})", like.text));
            this.line(format!("{}{bounds} => {holder}%data", view.text));
        });
    }
}
