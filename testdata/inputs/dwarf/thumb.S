/* Two functions as GNU as describes them in Thumb code: the low bit of each address is set. */
#include "macros.h"

	code first
	code second
	unit main
	entry compile_unit, 1; at_code first, second + 4; end_entry
	.irp name, first, second
	entry subprogram; at_name \name; at low_pc, addr; ADDRESS \name + 1
	at high_pc, udata; .byte 4; end_entry
	.endr
	end_unit main
