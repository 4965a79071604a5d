/* Functions with no unwind tables, or false ones. Each takes a callback in rdi. */
#define FUNCTION(name) .globl name; .p2align 4; name:

	.text
/* Uses rbp as a counter, as GMP does. */
FUNCTION(bare_loop)
	push %rbx
	push %rbp
	sub $40, %rsp
	mov %rdi, %rbx
	mov $3, %ebp
1:	call *%rbx
	mov $1, %ah
	dec %ebp
	jz 2f
	jmp 1b
2:	add $40, %rsp
	pop %rbp
	pop %rbx
	ret

/* libjpeg-turbo's frame: the old sp is saved at an aligned address, and popped into sp. */
FUNCTION(bare_popped_sp)
	push %rbp
	mov %rsp, %rax
	sub $4, %rsp
	and $-32, %rsp
	mov %rax, (%rsp)
	mov %rsp, %rbp
	lea -64(%rbp), %rsp
	call *%rdi
	mov %rbp, %rsp
	pop %rsp
	pop %rbp
	ret

/* x264's frame, with the old sp in a slot, and a call from a function with no frame. */
FUNCTION(bare_saved_sp)
	push %r12
	mov %rsp, %r11
	and $-64, %rsp
	sub $128, %rsp
	mov %r11, 96(%rsp)
	call *%rdi
	call 1f
	mov 96(%rsp), %rsp
	pop %r12
	ret
1:	call 2f
	pxor %xmm0, %xmm0
	ret
2:	paddw %xmm1, %xmm0
	ret

/* The old sp is in a register that the callback saves. */
FUNCTION(bare_sp_in_register)
	push %rbx
	mov %rsp, %rbx
	and $-64, %rsp
	call *%rdi
	mov %rbx, %rsp
	pop %rbx
	ret

/* The straight path calls abort and runs on into the next function, with a stale return address
 * where that function would look for its own. */
FUNCTION(bare_noreturn)
	push %rbx
	lea 3f(%rip), %rax
	push %rax
	push %rax
	test %rdi, %rdi
	jnz 2f
	call abort@PLT
FUNCTION(bare_neighbour)
	ret
2:	call *%rdi
3:	add $16, %rsp
	pop %rbx
	ret

FUNCTION(bare_switch)
	push %rbx
	xor %ebx, %ebx
	push %rbx
	push %rbx
	lea 1f(%rip), %rax
	jmp *%rax
	.p2align 4
1:	call *%rdi
	pop %rbx
	pop %rbx
	pop %rbx
	ret

FUNCTION(bare_tail_call)
	push %rbx
	mov %rdi, %rax
	pop %rbx
	jmp *%rax
FUNCTION(bare_other_neighbour)
	ret

/* An interpreter's way out cannot be decoded. This one keeps a frame pointer... */
FUNCTION(bare_framed_interpreter)
	push %rbp
	mov %rsp, %rbp
	push $0
	push $0
	call *%rdi
	lea 1f(%rip), %rax
	jmp *%rax
	int3
1:	leave
	ret

/* ...and this one leaves its caller's in place, where it would hide the caller. */
FUNCTION(bare_frameless_interpreter)
	push $0
	call *%rdi
	lea 1f(%rip), %rax
	jmp *%rax
	int3
1:	pop %rax
	ret

/* Its table does not mention the pushes. */
FUNCTION(bare_false_table)
	.cfi_startproc
	push $0
	push $77
	push %rsp
	call *%rdi
	add $24, %rsp
	ret
	.cfi_endproc

/* Position-independent, to be copied and run as generated code. */
FUNCTION(bare_jit)
	push %rbp
	push %rbx
	push %rax
	xor %ebp, %ebp
	call *%rdi
	pop %rax
	pop %rbx
	pop %rbp
	ret
FUNCTION(bare_jit_end)

	.section .note.GNU-stack, "", @progbits
