! A reduction and a variant from a module work where their procedures and constants cannot be named.
module gcds
  implicit none
  private
  public :: kind_of_call, pair
  integer, parameter :: neutral = 0
  type :: pair
    integer :: a, b
  end type
  !$omp declare reduction(+ : pair : omp_out = add(omp_out, omp_in)) initializer(omp_priv = pair(neutral, neutral))
  public :: operator(+)
  interface operator(+)
    module procedure add
  end interface
contains
  pure type(pair) function add(x, y)
    type(pair), intent(in) :: x, y
    add = pair(x%a + y%a, x%b + y%b)
  end function
  integer function in_team()
    in_team = 2
  end function
  integer function kind_of_call()
    !$omp declare variant(in_team) match(construct={parallel})
    kind_of_call = 1
  end function
end module

program private_module_reduction
  use gcds, couple => pair
  implicit none
  type(couple) :: total
  integer :: add, pair

  add = 1; pair = 1
  total = couple(kind_of_call(), 0)
  !$omp parallel num_threads(3) reduction(+:total)
  total = total + couple(kind_of_call(), add + pair)
  !$omp end parallel
  if (total%a /= 7 .or. total%b /= 6) error stop 1
end program
