package main

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
)

type ticket struct {
	ID       int       `json:"id"`
	Subject  string    `json:"subject"`
	Status   string    `json:"status"`
	Messages []message `json:"messages,omitempty"`
}

type message struct {
	// AuthorID stays with the person, while a name may pass to someone else.
	AuthorID string `json:"author_id"`
	Author   string `json:"author"`
	Body     string `json:"body"`
}

// A desk keeps tickets in memory. The tenant always comes from the token, never from an argument.
type desk struct {
	mu       sync.Mutex
	byTenant map[string][]ticket
}

func newDesk() *desk { return &desk{byTenant: map[string][]ticket{}} }

type listArgs struct {
	Status string `json:"status"`
	Limit  int    `json:"limit"`
}

type ticketList struct {
	Tickets []ticket `json:"tickets"`
}

func (d *desk) list(who caller, args listArgs) (ticketList, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	found := []ticket{}
	for _, t := range slices.Backward(d.byTenant[who.Tenant]) {
		if len(found) == args.Limit {
			break
		}
		if args.Status == "" || args.Status == t.Status {
			t.Messages = nil
			found = append(found, t)
		}
	}
	return ticketList{found}, nil
}

type getArgs struct {
	ID int `json:"id"`
}

func (d *desk) get(who caller, args getArgs) (ticket, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	t, err := d.find(who, args.ID)
	if err != nil {
		return ticket{}, err
	}
	return *t, nil
}

type createArgs struct {
	Subject string `json:"subject"`
	Body    string `json:"body"`
}

func (d *desk) create(who caller, args createArgs) (ticket, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	tickets := d.byTenant[who.Tenant]
	t := ticket{ID: len(tickets) + 1, Subject: args.Subject, Status: "open", Messages: []message{{who.ID, who.Member, args.Body}}}
	d.byTenant[who.Tenant] = append(tickets, t)
	return t, nil
}

type replyArgs struct {
	ID     int    `json:"id"`
	Body   string `json:"body"`
	Status string `json:"status"`
}

func (d *desk) reply(who caller, args replyArgs) (ticket, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	t, err := d.find(who, args.ID)
	if err != nil {
		return ticket{}, err
	}
	t.Messages = append(t.Messages, message{who.ID, who.Member, args.Body})
	t.Status = cmp.Or(args.Status, t.Status)
	return *t, nil
}

func (d *desk) reset(who caller, _ struct{}) (map[string]int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	deleted := len(d.byTenant[who.Tenant])
	delete(d.byTenant, who.Tenant)
	return map[string]int{"deleted": deleted}, nil
}

// find needs the lock held.
func (d *desk) find(who caller, id int) (*ticket, error) {
	tickets := d.byTenant[who.Tenant]
	if id < 1 || id > len(tickets) {
		return nil, fmt.Errorf("there is no ticket %d", id)
	}
	return &tickets[id-1], nil
}
