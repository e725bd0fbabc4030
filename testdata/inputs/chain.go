package main

var tally int

func leaf(n int) {
	tally += n * 0x1234
}

func mid(n int) {
	leaf(n)
	tally++
}

//go:noinline
func outer(n int) {
	mid(n)
}

func main() {
	outer(tally)
	println(tally)
}
