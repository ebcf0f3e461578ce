package main

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
)

//go:embed articles.json
var articlesJSON []byte

const titleWeight = 3

type article struct {
	Title string `json:"title"`
	Body  string `json:"body"`
}

// A library is the help articles, which all tenants share.
type library struct {
	articles []article
	// counts[word][i] is how often articles[i] has the word.
	counts map[string]map[int]float64
}

func readArticles() (*library, error) {
	l := &library{counts: map[string]map[int]float64{}}
	if err := json.Unmarshal(articlesJSON, &l.articles); err != nil {
		return nil, fmt.Errorf("articles.json: %w", err)
	}
	for i, a := range l.articles {
		for _, word := range words(strings.Repeat(a.Title+" ", titleWeight) + a.Body) {
			if l.counts[word] == nil {
				l.counts[word] = map[int]float64{}
			}
			l.counts[word][i]++
		}
	}
	return l, nil
}

type searchArgs struct {
	Query string `json:"query"`
}

type match struct {
	article
	Score float64 `json:"score"`
}

type matchList struct {
	Matches []match `json:"matches"`
}

// search ranks by TF-IDF: a word counts for more the more often an article has it, and the fewer articles do.
func (l *library) search(_ caller, args searchArgs) (matchList, error) {
	scores := make([]float64, len(l.articles))
	for _, word := range words(args.Query) {
		for i, count := range l.counts[word] {
			scores[i] += math.Log1p(count) * math.Log1p(float64(len(l.articles))/float64(len(l.counts[word])))
		}
	}
	matches := []match{}
	for i, score := range scores {
		if score > 0 {
			matches = append(matches, match{l.articles[i], math.Round(score*100) / 100})
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(b.Score, a.Score) })
	return matchList{matches}, nil
}

// words lowers text and drops a final s, so that "Invoices" finds "invoice".
func words(text string) []string {
	found := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for i, word := range found {
		found[i] = strings.TrimSuffix(word, "s")
	}
	return found
}
