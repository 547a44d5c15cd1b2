package w2v

import (
	"math"
	"testing"
)

func TestAliasTableDrawsByCountToTheThreeQuarters(t *testing.T) {
	const draws = 1_000_000
	table, seen, random := newAliasTable([]int64{10000, 625, 81, 16, 1}), make([]float64, 5), wyrand(1)
	for range draws {
		seen[table.draw(random.next())]++
	}
	for word, weight := range []float64{1000, 125, 27, 8, 1} {
		if want := draws * weight / 1161; !(math.Abs(seen[word]-want) < 4*math.Sqrt(want)) {
			t.Errorf("word %d was drawn %v times, want %.0f", word, seen[word], want)
		}
	}
}

func TestHuffmanPathsAreShortestAndDistinct(t *testing.T) {
	tree, lastSteps := newHuffmanTree([]int64{45, 16, 13, 12, 9, 5}), map[int32]bool{}
	for word, want := range []int{1, 3, 3, 3, 4, 4} {
		path := tree.path(int32(word))
		if len(path) != want || path[0]/2 != 4 || lastSteps[path[len(path)-1]] {
			t.Errorf("word %d has the path %v", word, path)
		}
		lastSteps[path[len(path)-1]] = true
	}
}
