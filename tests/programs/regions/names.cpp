// To be built with -finstrument-functions.
#include <ranktrace.h>

namespace grid
{
static __attribute__((noinline)) void fail(int code)
{
    throw code;
}

template <typename T> struct Cell {
    __attribute__((noinline)) void update(T)
    {
        RANKTRACE_SCOPE("guarded");
        fail(1);
    }
};
} // namespace grid

namespace
{
__attribute__((noinline)) void recover(const char *)
{
    ranktrace_scope scope("recovering");
}
} // namespace

int main()
{
    grid::Cell<double> cell;
    for (int i = 0; i < 4; i++) {
        try {
            cell.update(1.0);
        } catch (int) {
            recover("");
        }
    }
}
