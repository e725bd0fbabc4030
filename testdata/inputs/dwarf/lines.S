/* Every opcode of a line program, under a header of version VERSION. Instructions are 4 bytes. */
#include "macros.h"

	constants .L, 1, copy, advance_pc, advance_line, set_file, set_column, negate_stmt
	constants .L, 7, set_basic_block, const_add_pc, fixed_advance_pc, set_prologue_end
	constants .L, 11, set_epilogue_begin, set_isa, unknown_opcode, opcode_base
	constants .L, 1, end_sequence, set_address, define_file, set_discriminator

.macro special instructions, lines
	.byte .Lopcode_base + \instructions * 12 + \lines + 3
.endm

.macro set_address value
	.byte 0, 1 + __SIZEOF_POINTER__, .Lset_address
	ADDRESS \value
.endm

	code start, 256
	unit main, VERSION
	entry compile_unit, 1; at_code start, start + 256
#if VERSION >= 4
	at stmt_list, sec_offset
#else
	at stmt_list, data4
#endif
	OFFSET .Ltable; end_entry
	end_unit main

	debug line
.Ltable:
	length_to .Ltable_end
	.2byte VERSION
#if VERSION >= 5
	.byte __SIZEOF_POINTER__, 0
#endif
	OFFSET .Lprogram - 1f
1:	.byte 4
#if VERSION >= 4
	.byte 1
#endif
	.byte 1, -3, 12, .Lopcode_base
	.byte 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, 2
#if VERSION >= 5
	.byte 1, 1, .LFORM_string
	.byte 2; .asciz "/build", "/include"
	/* Directory, time, size, MD5, a vendor's field, and the path last. */
	.byte 6, 2, .LFORM_data2, 3, .LFORM_udata, 4, .LFORM_data4, 5, .LFORM_data16
	.uleb128 0x2345, .LFORM_block, 1, .LFORM_strp
	.byte 4
	.irp name, zero.c, one.c, two.h, late.c
	debug str; 1: .asciz "\name"
	debug line; .2byte 1; .uleb128 300; .4byte 9; .8byte -1, -1; .byte 1, 0xff; OFFSET 1b
	.endr
#else
	.asciz "/include", ""
	.asciz "one.c"; .uleb128 1, 300, 9
	.asciz "two.h"; .uleb128 1, 0, 0
	.byte 0
#endif

.Lprogram:
	/* The later addresses come first. */
	set_address start + 192
	.byte .Lset_file, 2, .Ladvance_line; .sleb128 3999999999; .byte .Lcopy
	.byte .Ladvance_pc, 2, 0, 1, .Lend_sequence

	set_address start
	special 0, 8
	.byte .Lset_column; .uleb128 70000
	special 1, -3
	.byte .Lnegate_stmt, .Lset_basic_block, .Lset_prologue_end, .Lset_epilogue_begin, .Lset_isa, 1
	.byte .Lset_column, 5, 0, 3, .Lset_discriminator; .uleb128 300
	special 1, 1
	.byte .Lunknown_opcode; .uleb128 300, 1
	.byte 0, 3, 0x99, .Lcopy, .Lcopy
	special 1, 1
	.byte .Lconst_add_pc, .Ladvance_line, 20, .Lcopy
	.byte .Lfixed_advance_pc; .2byte 8
#if VERSION < 5
	.byte 0, 11, .Ldefine_file; .asciz "late.c"; .byte 1, 0, 0
#endif
	.byte .Lset_file, 3, .Lcopy
	/* Of three rows at one address the last counts, though it is no statement. */
	.byte .Lnegate_stmt
	special 1, 1
	special 0, 1
	.byte .Lnegate_stmt
	special 0, 1
	.byte .Ladvance_pc, 1, 0, 1, .Lend_sequence
.Ltable_end:
