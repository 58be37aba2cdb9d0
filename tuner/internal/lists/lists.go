// Package lists holds the few functions on slices that the standard library lacks.
package lists

// Map returns what f makes of each item.
func Map[T, U any](list []T, f func(T) U) []U {
	results := make([]U, len(list))
	for i, item := range list {
		results[i] = f(item)
	}
	return results
}

// Pick returns the items at some positions.
func Pick[T any](list []T, at []int) []T {
	picked := make([]T, len(at))
	for i, j := range at {
		picked[i] = list[j]
	}
	return picked
}

// Indexes returns the numbers from 0 to n-1.
func Indexes(n int) []int {
	list := make([]int, n)
	for i := range list {
		list[i] = i
	}
	return list
}
