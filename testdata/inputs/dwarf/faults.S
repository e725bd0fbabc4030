/* A sound unit, one with the fault that the macro FAULT names, and another sound one. */
#include "macros.h"

.macro sound label
	code \label
	unit \label\()_unit
	entry compile_unit, 1; at_code \label, \label + 4; end_entry
	entry subprogram; at_name sound_\label; at_code \label, \label + 4; end_entry
	end_unit \label\()_unit
.endm

.macro open_unit version=5
	unit faulty, \version
	entry compile_unit, 1; at_code faulty, faulty + 4
.endm

.macro open_function
	open_unit; end_entry
	entry subprogram
.endm

.macro close_function
	at_code faulty, faulty + 4
	close_unit
.endm

.macro close_unit
	end_entry
	end_unit faulty
.endm

.macro line_table version=4, line_range=14, file=1, excess=0
	open_unit; at stmt_list, sec_offset; OFFSET 0; close_unit
	debug line
	length_to 3f+\excess
	.2byte \version; OFFSET 2f - 1f
1:	.byte 1, 1, 1, -5, \line_range, 13, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1
	.byte 0; .asciz "a.c"; .byte 0, 0, 0, 0
2:	.byte 0, 9, 2; ADDRESS faulty; .byte 4, \file, 19, 2, 4, 0, 1, 1
3:
.endm

.macro unit_version
	open_unit 9; close_unit
.endm
.macro unit_length
	debug info; .4byte 0x100000; .2byte 5
.endm
.macro abbreviation_code
	open_unit; end_entry; .uleb128 9999; end_unit faulty
.endm
.macro abbreviation_offset
	debug info; .4byte 9; .2byte 5; .byte 1, 8; .4byte 0x100000; .byte 1
.endm
.macro unknown_form
	open_function; at name, reserved; close_function
.endm
.macro block_length
	open_function; at unknown, block4; .4byte 0xfffffff0; close_function
.endm
.macro string_offset
	open_function; at name, strp; OFFSET 0x100000; close_function
.endm
.macro string_index
	open_function; at name, strx2; .2byte 999; close_function
.endm
.macro address_index
	open_function; at low_pc, addrx2; .2byte 999; at high_pc, data1; .byte 4; close_unit
.endm
.macro range_offset
	open_function; at ranges, sec_offset; OFFSET 0x100000; close_unit
.endm
.macro range_kind
	open_function; at ranges, sec_offset; OFFSET 12; close_unit
.endm
.macro origin_offset
	open_function; at abstract_origin, ref4; .4byte 0x100000; close_function
.endm
.macro line_offset
	line_table
	unit second; entry compile_unit, 1; at_code faulty, faulty + 4
	at stmt_list, sec_offset; OFFSET 0x100000; end_entry; end_unit second
.endm
.macro line_version
	line_table version=9
.endm
.macro line_range
	line_table line_range=0
.endm
.macro line_length
	line_table excess=1000
.endm

/* These need not be errors, but they must end. */
.macro origin_cycle
	open_unit; end_entry
1:	entry subprogram; at specification, ref4; .4byte 2f - .Lfaulty; end_entry
2:	entry subprogram; at abstract_origin, ref4; .4byte 1b - .Lfaulty; close_function
.endm
.macro line_file
	line_table file=99
.endm
.macro deep_nesting
	open_unit; end_entry
	entry lexical_block, 1; end_entry
	.fill 500000, 1, .Lcode
	entry subprogram; at_name deep; at_code faulty, faulty + 4; end_entry
	.fill 500001, 1, 0
	end_unit faulty
.endm

	debug str; .asciz "text"
	debug rnglists; .4byte 10; .2byte 5; .byte 8, 0; .4byte 0; .byte 0x77, 0
	sound before
	code faulty
	FAULT
	sound after
