! Annotations for ranktrace, for Fortran: regions, counters, pauses, topologies and tasks.
!
! Compile this file with the program; it needs no library to link or to run. Each routine is that
! of the same name in ranktrace.h, which says what it does. Trailing blanks of names are dropped.
module ranktrace
    use, intrinsic :: iso_c_binding
    implicit none
    private

    public :: ranktrace_begin, ranktrace_end
    public :: ranktrace_region_define, ranktrace_region_begin, ranktrace_region_end
    public :: ranktrace_counter_define, ranktrace_counter_int64, ranktrace_counter_double
    public :: ranktrace_recording_off, ranktrace_recording_on, ranktrace_recording_is_on
    public :: ranktrace_topology
    public :: ranktrace_task_submit, ranktrace_task_depends, ranktrace_task_begin
    public :: ranktrace_task_end, ranktrace_phase_begin, ranktrace_phase_end
    public :: ranktrace_exiting, ranktrace_worker

    ! The kinds of a handle, and of a task's id and a count of bytes.
    integer, parameter, public :: ranktrace_handle = c_int32_t, ranktrace_id = c_int64_t
    integer, parameter, public :: RANKTRACE_CODE = 0, RANKTRACE_FUNCTION = 1, RANKTRACE_LOOP = 2
    integer, parameter, public :: RANKTRACE_PHASE = 3, RANKTRACE_INT64 = 0, RANKTRACE_DOUBLE = 2

    type, bind(c) :: entries
        integer(c_size_t) :: size
        type(c_funptr) :: region_define, region_begin, region_end, named_begin, named_end
        type(c_funptr) :: counter_define, counter_int64, counter_uint64, counter_double
        type(c_funptr) :: recording_set, recording_is_on, topology, exiting
        type(c_funptr) :: task_submit, task_depends, task_begin, task_end, phase_begin, phase_end
        type(c_funptr) :: worker
    end type

    ! Threads that seek the recorder at once all find the same.
    type(entries), pointer, volatile :: table => null()
    logical, volatile :: absent = .false.

    interface
        type(c_funptr) function dlsym(handle, name) bind(c, name="dlsym")
            import
            type(c_ptr), value :: handle
            character(kind=c_char) :: name(*)
        end function
    end interface

    abstract interface
        type(c_ptr) function offers() bind(c)
            import
        end function
        integer(c_int) function answers() bind(c)
            import
        end function
        subroutine takes_nothing() bind(c)
        end subroutine
        subroutine takes_number(number) bind(c)
            import
            integer(c_int32_t), value :: number
        end subroutine
        subroutine takes_name(name) bind(c)
            import
            character(kind=c_char) :: name(*)
        end subroutine
        subroutine takes_place(name, file, line, kind) bind(c)
            import
            character(kind=c_char) :: name(*), file(*)
            integer(c_int), value :: line, kind
        end subroutine
        integer(c_int32_t) function defines_region(name, file, line, kind) bind(c)
            import
            character(kind=c_char) :: name(*), file(*)
            integer(c_int), value :: line, kind
        end function
        integer(c_int32_t) function defines_counter(name, unit, type) bind(c)
            import
            character(kind=c_char) :: name(*), unit(*)
            integer(c_int), value :: type
        end function
        subroutine takes_int64(counter, number) bind(c)
            import
            integer(c_int32_t), value :: counter
            integer(c_int64_t), value :: number
        end subroutine
        subroutine takes_double(counter, number) bind(c)
            import
            integer(c_int32_t), value :: counter
            real(c_double), value :: number
        end subroutine
        subroutine takes_grid(name, dimensions, sizes, periodic, names, coordinates) bind(c)
            import
            character(kind=c_char) :: name(*)
            integer(c_int), value :: dimensions
            integer(c_int) :: sizes(*), periodic(*), coordinates(*)
            type(c_ptr) :: names(*)
        end subroutine
        subroutine takes_id(id) bind(c)
            import
            integer(c_int64_t), value :: id
        end subroutine
        subroutine takes_edge(id, on, bytes) bind(c)
            import
            integer(c_int64_t), value :: id, on, bytes
        end subroutine
        subroutine takes_task(type, id) bind(c)
            import
            character(kind=c_char) :: type(*)
            integer(c_int64_t), value :: id
        end subroutine
    end interface

contains

    logical function found()
        procedure(offers), pointer :: offer
        type(entries), pointer :: offered
        type(c_funptr) :: symbol
        type(c_ptr) :: address
        if (.not. associated(table)) then
            symbol = dlsym(c_null_ptr, "ranktrace_table_v1" // c_null_char)
            address = c_null_ptr
            if (c_associated(symbol)) then
                call c_f_procpointer(symbol, offer)
                address = offer()
            end if
            call c_f_pointer(address, offered)
            if (c_associated(address)) table => offered
            absent = .not. c_associated(address)
        end if
        found = associated(table)
    end function

    logical function unrecorded()
        unrecorded = absent
        if (.not. unrecorded) unrecorded = .not. found()
    end function

    function c_text(text)
        character(*), intent(in) :: text
        character(len_trim(text) + 1, c_char) :: c_text
        c_text = trim(text) // c_null_char
    end function

    subroutine give_number(entry, number)
        type(c_funptr), value :: entry
        integer(c_int32_t), value :: number
        procedure(takes_number), pointer :: routine
        call c_f_procpointer(entry, routine)
        call routine(number)
    end subroutine

    subroutine give_name(entry, name)
        type(c_funptr), value :: entry
        character(*), intent(in) :: name
        procedure(takes_name), pointer :: routine
        call c_f_procpointer(entry, routine)
        call routine(c_text(name))
    end subroutine

    subroutine give_nothing(entry)
        type(c_funptr), value :: entry
        procedure(takes_nothing), pointer :: routine
        call c_f_procpointer(entry, routine)
        call routine()
    end subroutine

    integer(ranktrace_handle) function ranktrace_region_define(name, kind) result(region)
        character(*), intent(in) :: name
        integer, intent(in), optional :: kind
        procedure(defines_region), pointer :: routine
        integer(c_int) :: chosen
        region = 0
        if (unrecorded()) return
        chosen = RANKTRACE_CODE
        if (present(kind)) chosen = int(kind, c_int)
        call c_f_procpointer(table%region_define, routine)
        region = routine(c_text(name), c_null_char, 0_c_int, chosen)
    end function

    subroutine ranktrace_region_begin(region)
        integer(ranktrace_handle), intent(in) :: region
        if (.not. unrecorded()) call give_number(table%region_begin, region)
    end subroutine

    subroutine ranktrace_region_end(region)
        integer(ranktrace_handle), intent(in) :: region
        if (.not. unrecorded()) call give_number(table%region_end, region)
    end subroutine

    subroutine ranktrace_begin(name)
        character(*), intent(in) :: name
        procedure(takes_place), pointer :: routine
        if (unrecorded()) return
        call c_f_procpointer(table%named_begin, routine)
        call routine(c_text(name), c_null_char, 0_c_int, int(RANKTRACE_CODE, c_int))
    end subroutine

    subroutine ranktrace_end(name)
        character(*), intent(in) :: name
        if (.not. unrecorded()) call give_name(table%named_end, name)
    end subroutine

    integer(ranktrace_handle) function ranktrace_counter_define(name, unit, type) result(counter)
        character(*), intent(in) :: name, unit
        integer, intent(in) :: type
        procedure(defines_counter), pointer :: routine
        counter = 0
        if (unrecorded()) return
        call c_f_procpointer(table%counter_define, routine)
        counter = routine(c_text(name), c_text(unit), int(type, c_int))
    end function

    subroutine ranktrace_counter_int64(counter, number)
        integer(ranktrace_handle), intent(in) :: counter
        integer(c_int64_t), intent(in) :: number
        procedure(takes_int64), pointer :: routine
        if (unrecorded()) return
        call c_f_procpointer(table%counter_int64, routine)
        call routine(counter, number)
    end subroutine

    subroutine ranktrace_counter_double(counter, number)
        integer(ranktrace_handle), intent(in) :: counter
        real(c_double), intent(in) :: number
        procedure(takes_double), pointer :: routine
        if (unrecorded()) return
        call c_f_procpointer(table%counter_double, routine)
        call routine(counter, number)
    end subroutine

    subroutine ranktrace_recording_off()
        if (.not. unrecorded()) call give_number(table%recording_set, 0_c_int32_t)
    end subroutine

    subroutine ranktrace_recording_on()
        if (.not. unrecorded()) call give_number(table%recording_set, 1_c_int32_t)
    end subroutine

    logical function ranktrace_recording_is_on() result(on)
        procedure(answers), pointer :: routine
        on = .false.
        if (unrecorded()) return
        call c_f_procpointer(table%recording_is_on, routine)
        on = routine() /= 0
    end function

    ! Coordinates count from 0.
    subroutine ranktrace_topology(name, sizes, coordinates, periodic, dimension_names)
        character(*), intent(in) :: name
        integer, intent(in) :: sizes(:), coordinates(size(sizes))
        logical, intent(in), optional :: periodic(size(sizes))
        character(*), intent(in), optional :: dimension_names(size(sizes))
        procedure(takes_grid), pointer :: routine
        character(256, c_char), target :: texts(size(sizes))
        type(c_ptr) :: names(size(sizes))
        integer(c_int) :: wraps(size(sizes))
        integer :: axis
        if (unrecorded()) return
        wraps = 0
        if (present(periodic)) wraps = merge(1_c_int, 0_c_int, periodic)
        do axis = 1, size(sizes)
            texts(axis) = c_null_char
            if (present(dimension_names)) texts(axis) = c_text(dimension_names(axis))
            texts(axis)(256:) = c_null_char
            names(axis) = c_loc(texts(axis)(1:1))
        end do
        call c_f_procpointer(table%topology, routine)
        call routine(c_text(name), size(sizes, kind=c_int), int(sizes, c_int), wraps, names, &
                     int(coordinates, c_int))
    end subroutine

    subroutine ranktrace_exiting()
        if (.not. unrecorded()) call give_nothing(table%exiting)
    end subroutine

    subroutine ranktrace_task_submit(id)
        integer(ranktrace_id), intent(in) :: id
        procedure(takes_id), pointer :: routine
        if (unrecorded()) return
        call c_f_procpointer(table%task_submit, routine)
        call routine(id)
    end subroutine

    subroutine ranktrace_task_depends(id, on, bytes)
        integer(ranktrace_id), intent(in) :: id, on, bytes
        procedure(takes_edge), pointer :: routine
        if (unrecorded()) return
        call c_f_procpointer(table%task_depends, routine)
        call routine(id, on, bytes)
    end subroutine

    subroutine ranktrace_task_begin(type, id)
        character(*), intent(in) :: type
        integer(ranktrace_id), intent(in) :: id
        procedure(takes_task), pointer :: routine
        if (unrecorded()) return
        call c_f_procpointer(table%task_begin, routine)
        call routine(c_text(type), id)
    end subroutine

    subroutine ranktrace_task_end()
        if (.not. unrecorded()) call give_nothing(table%task_end)
    end subroutine

    subroutine ranktrace_phase_begin(name)
        character(*), intent(in) :: name
        if (.not. unrecorded()) call give_name(table%phase_begin, name)
    end subroutine

    subroutine ranktrace_phase_end()
        if (.not. unrecorded()) call give_nothing(table%phase_end)
    end subroutine

    subroutine ranktrace_worker()
        if (.not. unrecorded()) call give_nothing(table%worker)
    end subroutine

end module
