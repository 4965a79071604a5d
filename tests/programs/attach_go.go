// attach_go.go: a static Go program that computes after a line of input.
package main

import "fmt"

//go:noinline
func spin(rounds int) (state uint64) {
	for i := 0; i < rounds; i++ {
		state = state*6364136223846793005 + 1
	}
	return state
}

func main() {
	fmt.Scanln()
	fmt.Println(spin(500_000_000))
}
