# The rule of `parity`. Each input line is: address, section start, LLVM's result, the other result.

def pad_address: ltrimstr("0x") | ("0000000000000000" + .)[-16:];

def is_unknown($section):
    length == 1 and .[0].Line == 0
    and (.[0].FunctionName == "" or (.[0].StartAddress | pad_address) < $section);

def find_differing_field($expected; $actual):
    first(($expected + $actual | keys[]) as $key
          | select($expected[$key] != $actual[$key] and [$key, $expected[$key]] != ["StartFileName", ""])
          | $key);

def classify_difference:
    .section as $section
    | if (.llvm | length) != (.this | length) then "number of frames"
      elif (.llvm | is_unknown($section)) and (.this[0].FunctionName // "") == "" then empty
      else first(range(.llvm | length) as $i | find_differing_field(.llvm[$i]; .this[$i]))
      end;

def parse_frames: fromjson | .Symbol // [];

[inputs | split("\t")
 | {address: .[0], section: .[1], llvm: (.[2] | parse_frames), this: (.[3] | parse_frames)}
 | . + {kind: classify_difference}]
| (100 * ($count - length) / $count) as $percentage
| group_by(.kind) | sort_by(-length)
| (.[][:2][] | "\(.address): \(.kind)\n  llvm: \(.llvm)\n  this: \(.this)"),
  (["\($percentage * 1000 | round / 1000)% equal of \($count)", (.[] | "\(.[0].kind): \(length)")]
   | join("; ")),
  (select($percentage < $least) | "parity: that is below \($least)%\n" | halt_error(1))
