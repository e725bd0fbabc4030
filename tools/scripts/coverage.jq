# From gcov's JSON to a line for each file, and a total. A header's line counts as reached if any
# file that includes it reached it.

def get_percentage: 100 * (map(select(.reached)) | length) / length;
def format_summary: "\(get_percentage * 10 | floor / 10)% of \(length) lines";

[inputs.files[]
 | (.file | ltrimstr($root)) as $file
 | select($file | test("^(format|convert|query|tools)/(?!bench/)"))
 | .lines[]
 | {$file, line: .line_number, count}]
| group_by([.file, .line])
| map(.[0] + {reached: any(.count > 0)})
| (group_by(.file)[]
   | map(select(.reached | not).line | tostring) as $missed
   | "\(.[0].file): \(format_summary)\(if $missed == [] then "" else "; not " + ($missed | join(" ")) end)"),
  "All: \(format_summary)",
  (select(get_percentage < 90) | "The coverage is below 90%.\n" | halt_error(1))
