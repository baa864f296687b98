//! What the emulated device reports, and how the environment steers it.

use crate::sandbox::Sandbox;

trials!(c_mistakes_are_named, fortran_mistakes_are_named, transfers_are_traced, the_environment_picks_the_device);

const C_MISTAKES: &str = "#include <stdlib.h>
struct list { int *items; };
int main(int count, char **words) {
  int a[8] = {0}, *p = a, *rows[2] = {a, a}, n = count;
  struct list list = {a};
  switch (atoi(words[1])) {
  case 0:
#pragma omp target update to(present: a[1:2])
    break;
  case 1:
#pragma omp target data map(a[0:4])
#pragma omp target map(a[2:4])
    a[2] = 1;
    break;
  case 2:
#pragma omp target
    p[5] = 1;
    break;
  case 3:
#pragma omp target map(list)
    list.items[1] = 1;
    break;
  case 4:
#pragma omp target map(rows)
    rows[1][0] = 1;
    break;
  case 5:
#pragma omp target map(p[0:2])
    p[2] = 1;
    break;
  case 6:
#pragma omp target enter data map(iterator(i = 0:n), to: a[i])
    break;
  }
}
";

fn c_mistakes_are_named() {
    let sandbox = Sandbox::new(&[("m.c", C_MISTAKES)]);
    sandbox.run("ompkit cc --device=emulated m.c -o m");
    let messages = [
        "m.c:8: error: `a[1:2]` is not present on device 0",
        "m.c:12: error: `a[2:4]` (16 bytes) is only partly present on device 0\nm.c:11: note: it overlaps `a[0:4]`",
        "m.c:17: error: `p` is used on the device, but",
        "m.c:21: error: `list.items` is used on the device, but",
        "m.c:25: error: `rows[1]` is used on the device, but",
        "m.c:28: error: the device wrote outside the 8 bytes that are mapped for `p[0:2]`",
        "m.c:32: error: two instances of `a[i]` have the same containing array",
    ];
    messages.iter().enumerate().for_each(|(case, message)| sandbox.refuse(&format!("./m {case}"), 1, message));
}

const FORTRAN_MISTAKES: &str = "type list
  integer, pointer :: items(:)
end type
type(list) :: l
allocate (l%items(3))
if (command_argument_count() > 0) then
  !$omp target update to(present: l%items)
end if
!$omp target map(l)
l%items(2) = 1
!$omp end target
end
";

fn fortran_mistakes_are_named() {
    let sandbox = Sandbox::new(&[("m.f90", FORTRAN_MISTAKES)]);
    sandbox.run("ompkit fc --device=emulated m.f90 -o m");
    sandbox.refuse("./m absent", 1, "m.f90:7: error: `l%items` is not present on device 0");
    sandbox.refuse("./m", 1, "m.f90:10: error: `l%items` is used on the device, but");
}

const WHERE: &str = r#"#include <omp.h>
#include <stdio.h>
int main(void) {
  int kept[4] = {0}, device = -1;
#pragma omp target enter data map(to: kept)
  for (int round = 0; round < 2; round++)
#pragma omp target map(from: device)
    device = omp_is_initial_device() ? -1 : omp_get_device_num();
  printf("%d of %d\n", device, omp_get_num_devices());
}
"#;

fn transfers_are_traced() {
    let sandbox = Sandbox::new(&[("w.c", WHERE)]);
    let trace = sandbox.run("ompkit cc --device=emulated w.c -o w; OMPKIT_TRACE=all ./w 2>&1 >/dev/null");
    let expected = "\
ompkit: w.c:5: 16 bytes to device 0: kept
ompkit: w.c:7: 4 bytes from device 0: device
ompkit: w.c:7: 4 bytes from device 0: device
ompkit: bytes to and from devices, by directive:
            16            0  w.c:5
             0            8  w.c:7
ompkit: w.c:5: never released on device 0: kept (16 bytes, 1 mapped)
";
    assert_eq!(trace, expected);
}

fn the_environment_picks_the_device() {
    let sandbox = Sandbox::new(&[("w.c", WHERE)]);
    sandbox.run("ompkit cc --device=emulated w.c -o w; ompkit cc w.c -o host");
    assert_eq!(sandbox.run("OMPKIT_NUM_DEVICES=3 OMP_DEFAULT_DEVICE=2 ./w"), "2 of 3\n");
    assert_eq!(sandbox.run("OMP_DEFAULT_DEVICE=5 ./w; OMP_TARGET_OFFLOAD=disabled ./w"), "-1 of 1\n-1 of 0\n");
    sandbox.refuse("OMP_DEFAULT_DEVICE=5 OMP_TARGET_OFFLOAD=MANDATORY ./w", 1, "w.c:5: error: offloading is mandatory");
    sandbox.refuse("OMP_TARGET_OFFLOAD=mandatory ./host", 1, "w.c:5: error: offloading is mandatory");
    sandbox.refuse("OMPKIT_NUM_DEVICES=many ./w", 1, "OMPKIT_NUM_DEVICES is `many`");
}
