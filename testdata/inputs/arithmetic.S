/* RISC-V's relocations that compute with a field. `far` lies 300 bytes after `near`. */
.macro difference first, second, directive, values:vararg
	.reloc ., R_RISCV_\first, far
	.reloc ., R_RISCV_\second, near
	\directive \values
.endm

	.text
	.skip 1000
near:	.skip 300
far:	nop

	.section .debug_info
	difference ADD8, SUB8, .byte, 1
	difference ADD16, SUB16, .2byte, 1
	difference ADD32, SUB32, .4byte, 1
	difference ADD64, SUB64, .8byte, 1
	difference SET6, SUB6, .byte, 0x7f
	difference SET8, SUB8, .byte, 0xff
	difference SET16, SUB16, .2byte, 0xffff
	difference SET32, SUB32, .4byte, 0xffffffff
	difference SET_ULEB128, SUB_ULEB128, .byte, 0x80, 0x80, 0
	.reloc ., R_RISCV_32_PCREL, far
	.4byte 0
	.8byte undefined
