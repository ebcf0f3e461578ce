package paging

import (
	"encoding/base64"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/ice-develop/ice/internal/refusal"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

type place struct {
	Name   string
	Number int32
	At     time.Time
}

func FuzzPageToken(f *testing.F) {
	f.Add(`{"Name":"a","Number":3,"At":"2026-01-02T03:04:05.000006Z"}`, "acme", int32(0))
	f.Add(`{"Name":"\\\u0000"}`, "", int32(-1))
	f.Add(`{"name":"\\u0000\ud800"}`, "acme production", int32(5000))
	f.Fuzz(func(t *testing.T, text, scope string, size int32) {
		open := func(token, scope string) *Page[place] {
			page, err := Of[place](&icev1.ListCallsRequest{PageToken: token, PageSize: size}, scope)
			if err != nil && !refusal.BadRequest.Is(err) {
				t.Fatalf("%q: %v is not a bad request", token, err)
			}
			if page != nil && (page.Limit < 2 || page.Limit > maxSize+1 || !utf8.ValidString(page.After.Name) || strings.Contains(page.After.Name, "\x00")) {
				t.Fatalf("%q gives a page that cannot be queried: %+v", token, page)
			}
			return page
		}
		open(text, scope)
		first := open("", scope)
		if first == nil {
			return
		}
		// Anyone can compute the binding, so the text behind it is the caller's too.
		forged := open(base64.RawURLEncoding.EncodeToString(append(first.binding(), text...)), scope)
		if forged == nil {
			return
		}
		token := first.encode(forged.After)
		if open(token, scope+"x") != nil {
			t.Fatalf("%q serves another scope", token)
		}
		if _, err := Of[place](&icev1.ListKeysRequest{PageToken: token}, scope); err == nil {
			t.Fatalf("%q serves another list", token)
		}
		if next := open(token, scope); len(token) <= maxTokenBytes && (next == nil || first.encode(next.After) != token) {
			t.Fatalf("%+v comes back as %+v", forged.After, next)
		}
	})
}
