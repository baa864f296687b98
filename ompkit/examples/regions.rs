//! Lists each region's variables, adds a clause and lowers the result, for C and for Fortran.

use ompkit::syntax::Directive;
use ompkit::{LowerOptions, Project};

const C: &str = "void scale(double *a, int n, double by) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) a[i] *= by;
}";

const FORTRAN: &str = "subroutine scale(a, n, by)
  real :: a(n), by
  !$omp parallel do
  do i = 1, n
    a(i) = a(i) * by
  end do
end";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    for (path, text) in [("scale.c", C), ("scale.f90", FORTRAN)] {
        let mut project = Project::in_memory();
        let unit = project.add_text(path, text)?;
        let mut edit = project.edit();
        for region in project.find::<Directive>(unit) {
            println!("{}: {}", project.place(region.span()), region.spelling());
            for variable in region.variables() {
                println!("  {variable} ({})", variable.reason());
            }
            edit.add_clause(region, "schedule(dynamic, 64)")?;
        }
        let changes = edit.finish()?;
        project.apply(&changes);
        let lowered = project.lower(unit, LowerOptions::default()).text.ok_or("the source has errors")?;
        println!("{}{}", changes.diff(), String::from_utf8_lossy(&lowered));
    }
    Ok(())
}
