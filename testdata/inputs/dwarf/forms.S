/* Every form of DWARF 5 and GNU, both where its value matters and where it is only stepped over.
 * A function is named after what it shows, and its code is at the symbol of that name. */
#include "macros.h"

.macro function label
	code \label
	entry subprogram
.endm

/* An attribute of no interest, in an entry that is stepped over and then in one that is read. */
.macro skipped form, directive, values:vararg
	entry base_type; at unknown, \form; \directive \values
	end_entry
	function skip_\form; at unknown, \form; \directive \values
	at_name skip_\form; at_code skip_\form, skip_\form + 4; end_entry
	.ifnc \form, indirect
	entry base_type; at_indirect unknown, \form; \directive \values
	end_entry
	.endif
.endm

.macro nothing
.endm

.set .Lstrings, 0
.macro named_by_index form, directive
	debug str; 1: .asciz "name_\form"
	debug str_offsets; OFFSET 1b
	function name_\form; at name, \form; \directive .Lstrings
	at_code name_\form, name_\form + 4; end_entry
	.set .Lstrings, .Lstrings + 1
.endm

.macro named_by_offset form, section
	debug \section; .ascii "the_tail_is_"; 1: .asciz "name_\form"
	function name_\form; at name, \form; OFFSET 1b
	at_code name_\form, name_\form + 4; end_entry
.endm

/* Adds an address to the table. Its index is .Laddress. */
.set .Laddress, -1
.macro address value
	debug addr; ADDRESS \value
	.set .Laddress, .Laddress + 1
.endm

.macro placed_by_index form, directive
	address low_\form
	function low_\form; at_name low_\form; at low_pc, \form; \directive .Laddress
	at high_pc, data1; .byte 4; end_entry
.endm

.macro sized form, directive
	function high_\form; at_name high_\form; at low_pc, addr; ADDRESS high_\form
	at high_pc, \form; \directive 4; end_entry
.endm

.macro referring form, directive
1:	entry subprogram; at_name origin_\form; end_entry
	function origin_\form; at abstract_origin, \form; \directive 1b - .Lmain
	at_code origin_\form, origin_\form + 4; end_entry
.endm

/* A function whose range list follows. */
.macro ranged kind
	function range_\kind; at_name range_\kind; at ranges, sec_offset; OFFSET 1f; end_entry
	debug rnglists
1:
.endm

	debug str_offsets; length_to .Lstr_offsets_end; .2byte 5, 0
.Lstr_offsets:
	debug addr; length_to .Laddr_end; .2byte 5; .byte __SIZEOF_POINTER__, 0
.Laddr:
	debug rnglists; length_to .Lrnglists_end; .2byte 5; .byte __SIZEOF_POINTER__, 0; .4byte 1
.Lrnglists:
	OFFSET .Lindexed_list - .Lrnglists
	.text
.Ltext:

	unit main
	entry compile_unit, 1
	at_code .Ltext, .Ltext_end
	at str_offsets_base, sec_offset; OFFSET .Lstr_offsets
	at addr_base, sec_offset; OFFSET .Laddr
	at rnglists_base, sec_offset; OFFSET .Lrnglists
	end_entry

	referring ref1, .byte
	referring ref2, .2byte
	referring ref4, .4byte
	referring ref8, .8byte
	referring ref_udata, .uleb128
	function origin_ref_addr; at abstract_origin, ref_addr; OFFSET .Lin_version_2
	at_code origin_ref_addr, origin_ref_addr + 4; end_entry
.Lin_version_5:
	entry subprogram; at_name version_2; end_entry

	named_by_offset strp, str
	named_by_offset line_strp, line_str
	named_by_index strx, .uleb128
	named_by_index strx1, .byte
	named_by_index strx2, .2byte
	named_by_index strx3, three_bytes
	named_by_index strx4, .4byte

	placed_by_index addrx, .uleb128
	placed_by_index addrx1, .byte
	placed_by_index addrx2, .2byte
	placed_by_index addrx3, three_bytes
	placed_by_index addrx4, .4byte

	sized data1, .byte
	sized data2, .2byte
	sized data4, .4byte
	sized data8, .8byte
	sized udata, .uleb128
	sized sdata, .sleb128
	function high_implicit_const; at_name high_implicit_const; at_constant high_pc, 4
	at low_pc, addr; ADDRESS high_implicit_const; end_entry
	address high_addrx + 4
	function high_addrx; at_name high_addrx; at low_pc, addr; ADDRESS high_addrx
	at high_pc, addrx; .uleb128 .Laddress; end_entry

2:	entry subprogram; at_indirect name, string; .asciz "all_indirect"; end_entry
	function all_indirect; at_indirect specification, ref4; .4byte 2b - .Lmain
	at_indirect low_pc, addr; ADDRESS all_indirect
	at_indirect high_pc, udata; .uleb128 4; end_entry

	ranged offset_pair
	.byte 4; .uleb128 range_offset_pair - .Ltext, range_offset_pair + 4 - .Ltext; .byte 0
	ranged base_address
	.byte 5; ADDRESS range_base_address - 8; .byte 4, 8, 12, 0
	ranged start_end
	.byte 6; ADDRESS range_start_end, range_start_end + 4; .byte 0
	ranged start_length
	.byte 7; ADDRESS range_start_length; .byte 4, 0
	address range_base_addressx
	ranged base_addressx
	.byte 1, .Laddress, 4, 0, 4, 0
	address range_startx_endx; address range_startx_endx + 4
	ranged startx_endx
	.byte 2, .Laddress - 1, .Laddress, 0
	address range_startx_length
	ranged startx_length
	.byte 3, .Laddress, 4, 0
	function range_rnglistx; at_name range_rnglistx; at ranges, rnglistx; .byte 0; end_entry
	debug rnglists
.Lindexed_list:
	.byte 7; ADDRESS range_rnglistx; .byte 4, 0

	skipped addr, ADDRESS, 0
	skipped block1, .byte, 2, 0xff, 0xff
	skipped block2, .2byte, 2, 0xffff
	skipped block4, .4byte, 4, 0xffffffff
	skipped block, .byte, 0x82, 0, 0xff, 0xff
	skipped exprloc, .byte, 1, 0x96
	skipped data1, .byte, 0xff
	skipped data2, .2byte, 0xffff
	skipped data4, .4byte, -1
	skipped data8, .8byte, -1
	skipped data16, .8byte, -1, -1
	skipped sdata, .sleb128, -0x7fffffffffffffff
	skipped udata, .uleb128, 0xffffffffffffffff
	skipped flag, .byte, 1
	skipped flag_present, nothing
	skipped string, .asciz, "text"
	skipped indirect, .byte, .LFORM_indirect, .LFORM_data1, 0xff
	skipped ref_sig8, .8byte, -1
	.irp form, strp, line_strp, sec_offset, ref_addr, strp_sup, GNU_ref_alt, GNU_strp_alt
	skipped \form, OFFSET, 0
	.endr
	.irp form, ref_udata, strx, addrx, loclistx, rnglistx, GNU_addr_index, GNU_str_index
	skipped \form, .byte, 0x80, 0x80, 0
	.endr
	.irp form, ref1, strx1, addrx1
	skipped \form, .byte, 0
	.endr
	.irp form, ref2, strx2, addrx2
	skipped \form, .2byte, 0
	.endr
	.irp form, strx3, addrx3
	skipped \form, three_bytes, 0
	.endr
	.irp form, ref4, ref_sup4, strx4, addrx4
	skipped \form, .4byte, 0
	.endr
	.irp form, ref8, ref_sup8
	skipped \form, .8byte, 0
	.endr
	function skip_implicit_const; at_constant unknown, -300; at_name skip_implicit_const
	at_code skip_implicit_const, skip_implicit_const + 4; end_entry
	end_unit main

	debug str_offsets
.Lstr_offsets_end:
	debug addr
.Laddr_end:
	debug rnglists
.Lrnglists_end:
	.text
.Ltext_end:

/* In version 2 alone, DW_FORM_ref_addr is as wide as an address. */
	unit old, 2
	entry compile_unit, 1; at_code version_2, version_2 + 4; end_entry
	function version_2; at abstract_origin, ref_addr; ADDRESS .Lin_version_5
	at_code version_2, version_2 + 4; end_entry
.Lin_version_2:
	entry subprogram; at_name origin_ref_addr; end_entry
	end_unit old

/* In version 3 an offset is a constant, and a range list may choose its own base. */
	unit middle, 3
	entry compile_unit, 1; at_code version_3, version_3 + 4; end_entry
	function version_3; at_name version_3
#ifdef DWARF64
	at ranges, data8
#else
	at ranges, data4
#endif
	OFFSET 1f; end_entry
	end_unit middle
	debug ranges
1:	ADDRESS 0, 2, -1, version_3 - 8, 10, 12, 0, 0
