package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

const provisionedUsers, timedUsers = 10_000, 1000

// provisionRow makes users and then adds them to one group, with Entra's requests and one at a time. Its note compares the last with the first.
// Its sides time another tenant's checks while the directory goes on.
func provisionRow() row {
	return row{name: "check, beside SCIM", alone: true, cost: medianLatency, sides: func(ctx context.Context, r *rig) ([]side, error) {
		t := &tenant{name: "provisioned"}
		if err := r.createTenant(ctx, t); err != nil {
			return nil, err
		}
		token, err := icev1.NewDirectoryServiceClient(r.ice.conn).CreateScimToken(as(ctx, t.session), &icev1.CreateScimTokenRequest{})
		if err != nil {
			return nil, err
		}
		d := &directory{url: r.ice.url + "/scim/v2/" + t.name, token: token.GetSecret()}
		if d.group, err = d.send(ctx, "POST", "/Groups", `{"displayName":"all"}`, http.StatusCreated); err != nil {
			return nil, err
		}
		for _, phase := range []struct {
			what string
			step func(context.Context, int) error
		}{{"Making", d.addUser}, {"Adding to one group", d.addToGroup}} {
			var ends []time.Time
			for i := range provisionedUsers {
				if i%timedUsers == 0 {
					ends = append(ends, time.Now())
				}
				if err := phase.step(ctx, i); err != nil {
					return nil, err
				}
			}
			all, first, last := time.Since(ends[0]), ends[1].Sub(ends[0]), time.Since(ends[len(ends)-1])
			r.notes = append(r.notes, func() string {
				return fmt.Sprintf("%s %d users through SCIM: %s s; the first %d in %s s, and the last in %s s.",
					phase.what, provisionedUsers, figure(all.Seconds()), timedUsers, figure(first.Seconds()), figure(last.Seconds()))
			})
		}
		busy := r.checks("ICE")
		busy.beside = d.goOn
		return []side{busy, r.checks("quiet").as(floor, noSlower)}, nil
	}}
}

// A directory is a SCIM client that asks before each change whether it is needed.
type directory struct {
	url, token, group string
	users             []string
}

var resourceID = regexp.MustCompile(`"id":"(\w+)"`)

// send returns the first ID in the answer, if there is one.
func (d *directory) send(ctx context.Context, method, path, body string, status int) (id string, _ error) {
	request, err := http.NewRequestWithContext(ctx, method, d.url+path, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+d.token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if found := resourceID.FindSubmatch(answer); found != nil {
		id = string(found[1])
	}
	return id, expect(err, response.StatusCode == status, string(answer))
}

func (d *directory) findNone(ctx context.Context, path, filter string) error {
	found, err := d.send(ctx, "GET", path+"filter="+url.QueryEscape(filter), "", http.StatusOK)
	return expect(err, found == "", found)
}

func (d *directory) addUser(ctx context.Context, i int) error {
	name := memberName(i) + "@staff.example"
	if err := d.findNone(ctx, "/Users?", `userName eq "`+name+`"`); err != nil {
		return err
	}
	id, err := d.send(ctx, "POST", "/Users",
		fmt.Sprintf(`{"userName":%q,"externalId":"%d","active":true,"name":{"givenName":"A","familyName":"B"},"emails":[{"type":"work","value":%[1]q}]}`, name, i), http.StatusCreated)
	d.users = append(d.users, id)
	return err
}

func (d *directory) addToGroup(ctx context.Context, i int) error {
	if err := d.findNone(ctx, "/Groups?excludedAttributes=members&", `id eq "`+d.group+`" and members[value eq "`+d.users[i]+`"]`); err != nil {
		return err
	}
	_, err := d.send(ctx, "PATCH", "/Groups/"+d.group, `{"Operations":[{"op":"Add","path":"members","value":[{"value":"`+d.users[i]+`"}]}]}`, http.StatusNoContent)
	return err
}

// goOn provisions until ctx ends.
func (d *directory) goOn(ctx context.Context) (err error) {
	for whole := context.WithoutCancel(ctx); ctx.Err() == nil && err == nil; {
		if err = d.addUser(whole, len(d.users)); err == nil {
			err = d.addToGroup(whole, len(d.users)-1)
		}
	}
	return err
}
