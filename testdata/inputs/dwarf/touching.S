/* Three line sequences with no gap between them. Each row is one byte, and line 0 is at each seam. */
#include "macros.h"

.macro sequence name, lines:vararg
	.section .text.\name, "ax", %progbits
	.irp line, \lines
	.loc 1 \line
	nop
	.endr
.endm

	.file 1 "touching.c"
	.section .text.first, "ax", %progbits
start:
	sequence first, 10, 0
	sequence second, 0, 20, 0, 0, 0, 21, 0
	sequence third, 0, 30

	unit main, 4
	entry compile_unit, 1; at_code start, start + 11; at stmt_list, sec_offset; OFFSET 0; end_entry
	end_unit main
