package project

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

// The SHA-256 of {"name":"a"}.
const digestOfA = "sha256:d9d719b27480b55cd4918020e7473e716ed3569c8adafe926cf9b10b4f8ef064"

func review(t *testing.T, dir string) *Review {
	t.Helper()
	opened, err := OpenReview(dir)
	require.NoError(t, err)
	return opened
}

func ledgerText(t *testing.T, dir string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, LedgerFile))
	require.NoError(t, err)
	return string(text)
}

func TestReviewChangesOnlyItsValues(t *testing.T) {
	const (
		tall = "{\n\t\"tools\" : [\n\n\t\t{\n\t\t\t\"n\" : 1.10,\n\t\t\t\"state\" : \"denied\",\n\t\t\t\"name\" : \"\\u0061\"\n\t\t}\n\t],\n\t\"z\": [ ]\n}"
		done = "{\n\t\"tools\" : [\n\n\t\t{\n\t\t\t\"n\" : 1.10,\n\t\t\t\"state\" : \"exposed\",\n\t\t\t\"name\" : \"\\u0061\",\n" +
			"\t\t\t\"role\" : \"admin\",\n\t\t\t\"reviewed\" : \"SUM\"\n\t\t}\n\t],\n\t\"z\": [ ]\n}"
		added = `{"name": "a", "state": "exposed", "role": "admin", "reviewed": "SUM"}`
	)
	for before, after := range map[string]string{
		tall:                                   done,
		strings.ReplaceAll(tall, "\n", "\r\n"): strings.ReplaceAll(done, "\n", "\r\n"),
		`{"x":{"tools":[1]},"tools":[{"name":"a","x":{"state":"a,b"},"role":"viewer","state":"denied"},{"name":"old","state":"denied"}]}`: `{"x":{"tools":[1]},"tools":[{"name":"a","x":{"state":"a,b"},"role":"admin","state":"exposed","reviewed":"SUM"},{"name":"old","state":"denied"}]}`,
		list(`{"name": "b", "state": "exposed"}`): list(`{"name": "b", "state": "exposed"}`, added),
		absent: "{\n  \"tools\": [\n    " + added + "\n  ]\n}\n",
	} {
		dir := write(t, app, files{InventoryFile: list(`{"name": "b"}`, `{"name": "a"}`, `7`), LedgerFile: before}).Dir
		opened := review(t, dir)
		a := opened.Where(func(item *Item) bool { return item.Name == "a" })[0]
		require.NoError(t, a.Expose())
		a.Role = icev1.Role_ROLE_ADMIN
		require.NoError(t, opened.Save())
		same(t, ledgerText(t, dir), strings.ReplaceAll(after, "SUM", digestOfA))
	}
}

func TestDigestCountsOnlyMeaning(t *testing.T) {
	for definition, changed := range map[string][]string{
		`{ "title": null, "annotations": {"readOnlyHint": false}, "name": "\u0061" }`: nil,
		`{"name": "a", "annotations": {"readOnlyHint": true}}`:                        {"a"},
		`{"name": "a", "x": 1, "x": 1}`:                                               {"a"},
	} {
		got := load(t, write(t, app, files{
			InventoryFile: list(definition, putTool),
			LedgerFile:    list(`{"name": "a", "state": "exposed", "reviewed": "`+digestOfA+`"}`, `{"name": "put", "state": "exposed", "reviewed": true}`),
		}))
		same(t, got.Changed, changed)
		same(t, got.Unreviewed, []string{"put"})
	}
}

func TestWhatCannotBeExposed(t *testing.T) {
	opened := review(t, write(t, app, files{
		InventoryFile: list(getTool, putTool, putTool, `{"name": "bad", "x": 1, "x": 2}`),
		LedgerFile:    list(`{"name": "get", "state": "denied", "reviewed": "in May"}`, `{"name": "old", "state": "denied"}`),
	}).Dir)
	for i, want := range []string{"of your own", "no such tool", "2 times", "faulty"} {
		if err := opened.Items[i].Expose(); err == nil || !strings.Contains(err.Error(), want) || opened.Items[i].Edited() {
			t.Errorf("%s: got %v, want %q and no edit", opened.Items[i].Name, err, want)
		}
	}
}

func TestReviewRefusesFilesThatChanged(t *testing.T) {
	for _, file := range []string{LedgerFile, InventoryFile} {
		dir := write(t, app, nil).Dir
		opened := review(t, dir)
		require.NoError(t, opened.Items[2].Expose())
		require.NoError(t, os.WriteFile(filepath.Join(dir, file), []byte(strings.Replace(shop[file], "reset", "RESET", 1)), 0o644))
		before := ledgerText(t, dir)
		if err := opened.Save(); err == nil || !strings.Contains(err.Error(), file+" changed") {
			t.Errorf("%s: got %v", file, err)
		}
		same(t, ledgerText(t, dir), before)
	}
}

func TestOneOfRacingReviewsSaves(t *testing.T) {
	dir := write(t, app, nil).Dir
	reviews := []*Review{review(t, dir), review(t, dir), review(t, dir), review(t, dir)}
	saved := make(chan string, len(reviews))
	var group sync.WaitGroup
	for i, opened := range reviews {
		require.NoError(t, opened.Items[i].Expose())
		group.Go(func() {
			if opened.Save() == nil {
				saved <- string(opened.text())
			}
		})
	}
	group.Wait()
	same(t, len(saved), 1)
	same(t, ledgerText(t, dir), <-saved)
}
