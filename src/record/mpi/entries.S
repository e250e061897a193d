/* The exported symbols (see binding.h). A jump leaves arguments and return address as they are,
 * whatever their types. Each symbol puts the address of its entry in a scratch register. */

#if defined(__x86_64__)

.macro symbol name
    .globl \name
    .type \name, @function
    .p2align 5
\name:
    endbr64
    leaq binding_entries + 16 * index(%rip), %r11
    movq (%r11), %r10
    testq %r10, %r10
    jz resolve
    jmp *%r10
    .size \name, . - \name
    .set index, index + 1
.endm

.macro save_arguments
    subq $56, %rsp
    .cfi_adjust_cfa_offset 56
    movq %rdi, 0(%rsp)
    movq %rsi, 8(%rsp)
    movq %rdx, 16(%rsp)
    movq %rcx, 24(%rsp)
    movq %r8, 32(%rsp)
    movq %r9, 40(%rsp)
.endm

    .text
resolve:
    .cfi_startproc
    save_arguments
    movq %rax, 48(%rsp)
    movq %r11, %rdi
    movq 56(%rsp), %rsi
    call binding_resolve
    movq %rax, %r11
    movq 0(%rsp), %rdi
    movq 8(%rsp), %rsi
    movq 16(%rsp), %rdx
    movq 24(%rsp), %rcx
    movq 32(%rsp), %r8
    movq 40(%rsp), %r9
    movq 48(%rsp), %rax
    addq $56, %rsp
    .cfi_adjust_cfa_offset -56
    jmp *(%r11)
    .cfi_endproc

    .globl binding_enter_generic
    .hidden binding_enter_generic
binding_enter_generic:
    .cfi_startproc
    endbr64
    save_arguments
    movq %r11, %rdi
    movq %rsp, %rsi
    leaq 64(%rsp), %rdx
    movq 56(%rsp), %rcx
    call binding_call_generic
    addq $56, %rsp
    .cfi_adjust_cfa_offset -56
    ret
    .cfi_endproc

#elif defined(__aarch64__)

.macro symbol name
    .globl \name
    .type \name, %function
    .p2align 5
\name:
    adrp x17, binding_entries + 16 * index
    add x17, x17, :lo12:binding_entries + 16 * index
    ldar x16, [x17]
    cbz x16, resolve
    br x16
    .size \name, . - \name
    .set index, index + 1
.endm

.macro save_arguments
    stp x29, x30, [sp, -80]!
    .cfi_def_cfa_offset 80
    .cfi_offset x29, -80
    .cfi_offset x30, -72
    stp x0, x1, [sp, 16]
    stp x2, x3, [sp, 32]
    stp x4, x5, [sp, 48]
    stp x6, x7, [sp, 64]
.endm

    .text
resolve:
    .cfi_startproc
    save_arguments
    mov x0, x17
    mov x1, x30
    bl binding_resolve
    mov x17, x0
    ldp x0, x1, [sp, 16]
    ldp x2, x3, [sp, 32]
    ldp x4, x5, [sp, 48]
    ldp x6, x7, [sp, 64]
    ldp x29, x30, [sp], 80
    ldr x16, [x17]
    br x16
    .cfi_endproc

    .globl binding_enter_generic
    .hidden binding_enter_generic
binding_enter_generic:
    .cfi_startproc
    save_arguments
    mov x0, x17
    add x1, sp, 16
    add x2, sp, 80
    mov x3, x30
    bl binding_call_generic
    ldp x29, x30, [sp], 80
    ret
    .cfi_endproc

#else
#error "the recorder supports x86-64 and AArch64"
#endif

    .hidden binding_entries
    .set index, 0
    .cfi_startproc
#define SYMBOL(name, call, binding, detail) symbol name
#include "generated/mpi_symbols.inc"
    .cfi_endproc

    .section .note.GNU-stack, "", %progbits
