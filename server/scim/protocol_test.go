package scim_test

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	. "github.com/ice-develop/ice/test/icetest"
)

func TestFiltersAndPages(t *testing.T) {
	s := newScene(t)
	ids := map[string]string{"admin": s.member("admin").Id}
	for i, name := range []string{`ACME\zoë`, `o"b(r)[i]((en`, "李"} {
		ids[name] = s.Create("/Users", fmt.Sprintf(`{"userName":%q,"externalId":"X%d","active":%t,"emails":[{"value":"%[2]d@x.example"}]}`, name, i, i > 0))
	}
	for filter, want := range map[string][]string{
		`userName eq "acme\\ZOË"`:                                         {`ACME\zoë`},
		`USERNAME Eq "o\"b(r)[i]((en"`:                                    {`o"b(r)[i]((en`},
		`userName eq "\u674E"`:                                            {"李"},
		`userName eq "\u674e"`:                                            {"李"},
		`externalId eq "x0"`:                                              nil,
		`externalId eq "0@x.example"`:                                     nil,
		`active eq false or userName sw "ad"`:                             {`ACME\zoë`, "admin"},
		`userName eq "1" or userName eq "李"`:                              {"李"},
		`userName eq "admin" or userName eq "0"`:                          {"admin"},
		`emails[value ne "]"].value eq "2@x.example"`:                     {"李"},
		`not (externalId pr)`:                                             {"admin"},
		`emails co "@X." and (externalId gt "X0") and externalId ne "X1"`: {"李"},
		`urn:ietf:params:scim:schemas:core:2.0:User:userName ew "MIN"`:    {"admin"},
	} {
		var wanted []string
		for _, name := range want {
			wanted = append(wanted, ids[name])
		}
		assert.ElementsMatch(t, wanted, s.found("/Users", filter), filter)
	}

	var paged []string
	for start := 1; start < 7; start += 3 {
		p := s.list(fmt.Sprint("/Users?count=3&startIndex=", start))
		require.Equal(t, [3]int{4, start, len(p.Resources)}, [3]int{p.TotalResults, p.StartIndex, p.ItemsPerPage})
		for _, resource := range p.Resources {
			paged = append(paged, resource.ID)
		}
	}
	require.ElementsMatch(t, slices.Collect(maps.Values(ids)), paged)
	require.Equal(t, page{TotalResults: 4, StartIndex: 1, Resources: []struct{ ID string }{}}, s.list("//Users/?count=-1&startIndex=0"))
	require.JSONEq(t, `{"schemas":["urn:ietf:params:scim:schemas:core:2.0:User"],"id":"`+ids["李"]+`","emails":[{"value":"2@x.example"}]}`,
		s.Expect(200, "GET", "/Users/"+ids["李"]+"?attributes=emails.value", ""))
	require.Equal(t, 2, s.list("/Schemas").TotalResults)
	require.Equal(t, 2, s.list("/ResourceTypes").TotalResults)
	require.Contains(t, s.Expect(200, "GET", "/ServiceProviderConfig", ""), `"patch":{"supported":true}`)
}

func TestBadRequestsChangeNothing(t *testing.T) {
	s := newScene(t)
	user, group := "/Users/"+s.user("first", "1"), "/Groups/"+s.Create("/Groups", `{"displayName":"desk"}`)
	head := func() int64 {
		return Must(s.acme.ListAuditEvents(t.Context(), &icev1.ListAuditEventsRequest{NewestFirst: true}))(t).Events[0].Number
	}
	before, rename := head(), `{"op":"replace","path":"userName","value":"second"}`
	for _, test := range []struct {
		status                   int
		method, path, body, want string
	}{
		{400, "POST", "/Users", `{"userName":`, "invalidSyntax"},
		{400, "POST", "/Users", `[]`, "invalidSyntax"},
		{400, "POST", "/Users", `{"displayName":"x"}`, "invalidValue"},
		{400, "POST", "/Users", `{"userName":"a\u202eb"}`, "not valid"},
		{400, "POST", "/Users", `{"userName":"a","displayName":"\u0000"}`, "must be text"},
		{400, "POST", "/Users", `{"userName":"a","displayName":"` + strings.Repeat("x", 5000) + `"}`, "limit"},
		{413, "POST", "/Users", strings.Repeat(" ", 4<<20+1), "limit"},
		{400, "PATCH", user, Patch(), "Operations"},
		{400, "PATCH", user, Patch(rename, `{"op":"replace","path":"active","value":"maybe"}`), "true or false"},
		{400, "PATCH", user, Patch(rename, `{"op":"move","path":"active"}`), "add, replace or remove"},
		{400, "PATCH", user, Patch(`{"op":"remove"}`), "noTarget"},
		{400, "PATCH", user, Patch(`{"op":"remove","path":"userName"}`), "mutability"},
		{400, "PATCH", user, Patch(`{"op":"remove","path":"emails[type"}`), "invalidPath"},
		{409, "PATCH", user, Patch(`{"op":"replace","path":"userName","value":"ADMIN"}`), "uniqueness"},
		{400, "PATCH", group, Patch(`{"op":"add","path":"members","value":[{"value":"nobody"}]}`), "must be users"},
		{400, "PATCH", group, Patch(`{"op":"remove","path":"members[value pr]"}`), "invalidFilter"},
		{400, "GET", "/Users?filter=" + url.QueryEscape(`title eq "x"`), "", "keeps no attribute"},
		{400, "GET", "/Users?filter=userName", "", "invalidFilter"},
		{400, "GET", "/Users?filter=" + url.QueryEscape(`userName eq "\q"`), "", "not a JSON string"},
		{400, "GET", "/Users?filter=" + url.QueryEscape(`userName eq "a" or userName eq "0`), "", "not a filter"},
		{400, "GET", "/Users?filter=" + strings.Repeat("(", 500), "", "pairs of brackets"},
		{400, "GET", "/Users?count=many", "", "whole number"},
		{404, "PUT", "/Users/nobody", `{"userName":"x"}`, "no user"},
		{404, "GET", "/Bulk", "", "nothing here"},
		{405, "POST", "/Schemas", "{}", "method"},
		{200, "PATCH", user, Patch(`{"op":"add","path":"title","value":"x"}`), "first"},
	} {
		assert.Contains(t, s.Expect(test.status, test.method, test.path, test.body), test.want)
	}
	require.Equal(t, before, head())
}
