package postgres_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/storage/postgres"
)

// A query is one use of a method, on the rows of testdata/fill.sql.
type query struct {
	// name starts with the method's.
	name string
	// finds is how many results there are, which shows that the query had work to do.
	finds int
	// limit bounds the rows and index pages that it reads.
	limit int
	run   func(context.Context, *postgres.DB) (found int, err error)
}

const (
	production   = icev1.Mode_MODE_PRODUCTION
	smallTenants = large / 5
	// small is a tenant with one row in each table, and middle is a row of tenant big.
	small, middle = "small5000", 5001
	pageSize      = 5

	// The limits: for a row found by its key, for a page, and for one pass over a table.
	lookup, page, scan = 20, 10 * pageSize, large * 11 / 10
)

func id(row int) string { return fmt.Sprintf("%032d", row) }

func at(row int) time.Time { return time.Date(2100, 1, 1, 0, 0, row, 0, time.UTC) }

func length[T any](list []T, err error) (int, error) { return len(list), err }

func present[T comparable](value T, err error) (int, error) {
	var zero T
	if value == zero {
		return 0, err
	}
	return 1, err
}

// as is a query in a tenant's scope.
func as(tenant, name string, finds, limit int, run func(context.Context, *postgres.Scope) (int, error)) query {
	return query{name + " as " + tenant, finds, limit, func(ctx context.Context, db *postgres.DB) (int, error) { return run(ctx, db.As(tenant)) }}
}

func queries() []query {
	return slices.Concat(callQueries(), followingQueries(), eventQueries(), candidateQueries(), appQueries(), directoryQueries(), signInQueries(),
		appSessionQueries(), mailQueries(), submissionQueries(), requestQueries(), appTokenQueries(), webhookQueries(), useQueries(), revisionQueries())
}

func callQueries() []query {
	type filter = postgres.CallFilter
	const ok, failed, timedOut = icev1.CallOutcome_CALL_OUTCOME_OK, icev1.CallOutcome_CALL_OUTCOME_FAILED, icev1.CallOutcome_CALL_OUTCOME_TIMED_OUT
	var all []query
	for _, after := range []postgres.Moment{{}, {At: at(middle), ID: id(middle)}} {
		list := func(tenant, name string, finds, limit int, f filter, outcomes ...icev1.CallOutcome) query {
			f.Mode = production
			return as(tenant, "ListCalls "+name+" after "+after.ID, finds, limit, func(ctx context.Context, s *postgres.Scope) (int, error) {
				return length(s.ListCalls(ctx, f, outcomes, after, pageSize))
			})
		}
		all = append(all,
			list("big", "", pageSize, page, filter{}),
			list(small, "", 1, lookup, filter{}),
			list("big", "of an owner", pageSize, page, filter{Owner: "big"}),
			list("big", "of an app", pageSize, page, filter{App: "big/main"}),
			list("big", "of a tool", pageSize, page, filter{Tool: "get"}),
			list("big", "of a member", pageSize, page, filter{Members: []string{"Ada", "ada"}}),
			list("big", "since", pageSize, page, filter{Since: timestamppb.New(at(100))}),
			list("big", "until", pageSize, page, filter{Until: timestamppb.New(at(100))}),
			list("big", "that went well", pageSize, page, filter{}, ok),
			list("big", "that failed", pageSize, page, filter{}, failed, timedOut),
			list("big", "of a rare outcome", 0, lookup, filter{}, timedOut),
			list("big", "of a rare outcome of an app", 0, lookup, filter{App: "big/main"}, timedOut),
			list("big", "of a rare tool", 0, lookup, filter{Tool: "rare"}),
			list("big", "of a rare app", 0, lookup, filter{App: "big/rare"}),
			list("big", "of a rare member", 0, lookup, filter{Members: []string{"rare"}}),
			list("big", "of a member in a range", 2, page, filter{Members: []string{"ada"}, Since: timestamppb.New(at(4001)), Until: timestamppb.New(at(4003))}),
			list("big", "of a member and a rare tool", 0, scan, filter{Members: []string{"ada"}, Tool: "rare"}),
		)
	}
	count := func(name string, finds, limit int, f filter, seconds int) query {
		f.Mode, f.Owner, f.Since, f.Until = production, "big", timestamppb.New(at(middle)), timestamppb.New(at(middle+seconds))
		return as("big", "CountCalls "+name, finds, limit, func(ctx context.Context, s *postgres.Scope) (int, error) {
			return length(s.CountCalls(ctx, f, at(middle), 10*time.Second, 3))
		})
	}
	return append(all,
		count("", 4, 2*page, filter{}, 20),
		count("of a tool", 4, 2*page, filter{Tool: "get"}, 20),
		// It still looks at each failure.
		count("of a rare member", 0, large/20, filter{Members: []string{"rare"}}, large),
		as("big", "Spellings", 1, lookup, func(ctx context.Context, s *postgres.Scope) (int, error) { return length(s.Spellings(ctx, id(middle))) }))
}

func eventQueries() []query {
	var all []query
	list := func(tenant, name string, finds, limit int, f *icev1.ListAuditEventsRequest, before int64) {
		all = append(all,
			as(tenant, "ListEvents "+name, finds, limit, func(ctx context.Context, s *postgres.Scope) (int, error) {
				return length(s.ListEvents(ctx, f, pageSize))
			}),
			as(tenant, "ListEventsBefore "+name, finds, limit, func(ctx context.Context, s *postgres.Scope) (int, error) {
				return length(s.ListEventsBefore(ctx, f, before, pageSize))
			}))
	}
	type filter = icev1.ListAuditEventsRequest
	for _, after := range []int64{0, middle - 100} {
		name, before := fmt.Sprint("after ", after), large-after
		list("big", name, pageSize, page, &filter{After: after}, before)
		list(small, name, 1, lookup, &filter{After: after}, before)
		list("big", name+" of a member", pageSize, page, &filter{After: after, Member: "Ada"}, before)
		list("big", name+" of an action", pageSize, page, &filter{After: after, Action: "tools"}, before)
		list("big", name+" of a target", pageSize, page, &filter{After: after, Target: "big/main"}, before)
		list("big", name+" of a rare target", 0, scan, &filter{After: after, Target: "rare"}, before)
		list("big", name+" by parts", pageSize, page, &filter{After: after, Partial: true, Member: "AD", Action: "gran", Search: "main"}, before)
		list("big", name+" of a rare tool", 0, scan, &filter{After: after, Tool: "rare"}, before)
		list("big", name+" since", pageSize, scan, &filter{After: after, Since: timestamppb.New(at(middle))}, before)
	}
	return append(all, as("big", "HasEvent", 1, lookup, func(ctx context.Context, s *postgres.Scope) (int, error) {
		return present(s.HasEvent(ctx, postgres.Revision{Number: middle, Head: "hash"}))
	}))
}

func candidateQueries() []query {
	var all []query
	for _, after := range []postgres.Moment{{}, {At: at(middle), ID: id(middle)}} {
		list := func(tenant, app string, queued bool, finds, limit int) query {
			name := fmt.Sprintf("ListCandidates of %q, queued %t, after %q", app, queued, after.ID)
			return as(tenant, name, finds, limit, func(ctx context.Context, s *postgres.Scope) (int, error) {
				return length(s.ListCandidates(ctx, production, &icev1.ListCandidatesRequest{App: app, Queued: queued}, after, pageSize))
			})
		}
		// The queue looks at the newest candidate of each app.
		const everyApp = 8 * large
		all = append(all,
			list("ice", "", false, pageSize, page),
			list("big", "", false, pageSize, page),
			list(small, "", false, 1, lookup),
			list("ice", "big/main", false, pageSize, page),
			list("big", "big/main", false, pageSize, page),
			list("big", "big/x"+id(3), false, 1, lookup),
			list(small, "big/main", false, 0, lookup),
			list("ice", "", true, pageSize, everyApp),
			list("big", "", true, pageSize, everyApp),
			list(small, "", true, 0, page),
			list("ice", "big/x"+id(3), true, 1, page),
			list("big", "big/main", true, 0, page),
		)
	}
	for _, tenant := range []string{"ice", "big", small} {
		all = append(all,
			as(tenant, "Candidates", 2, page, func(ctx context.Context, s *postgres.Scope) (int, error) {
				found, err := s.Candidates(ctx, []string{id(1), id(middle)})
				return len(found), err
			}),
			as(tenant, "NewestCandidates", map[string]int{"ice": 2, "big": 1, small: 1}[tenant], lookup, func(ctx context.Context, s *postgres.Scope) (int, error) {
				found, err := s.NewestCandidates(ctx, production, []string{"big/main", small + "/x" + id(5000)})
				return len(found), err
			}),
			as(tenant, "Tools", 1, lookup, func(ctx context.Context, s *postgres.Scope) (int, error) {
				return length(s.Tools(ctx, id(middle)))
			}),
			as(tenant, "Severities", 0, lookup, func(ctx context.Context, s *postgres.Scope) (int, error) {
				return length(s.Severities(ctx, id(middle)))
			}))
	}
	for _, tenant := range []string{"ice", "big"} {
		all = append(all, as(tenant, "CandidatesByPrefix", 2, lookup, func(ctx context.Context, s *postgres.Scope) (int, error) {
			return length(s.CandidatesByPrefix(ctx, production, id(middle)[:31]))
		}))
	}
	return append(all,
		as("ice", "ListCandidates, the newest of an app", 1, lookup, func(ctx context.Context, s *postgres.Scope) (int, error) {
			return length(s.ListCandidates(ctx, production, &icev1.ListCandidatesRequest{App: "big/main", Newest: true}, postgres.Moment{}, pageSize))
		}),
		as("ice", "CandidatesWithCatalog of a large owner", 1, scan, func(ctx context.Context, s *postgres.Scope) (int, error) {
			return length(s.CandidatesWithCatalog(ctx, production, "big", id(middle)))
		}),
		as("ice", "CandidatesWithCatalog of a small owner", 1, lookup, func(ctx context.Context, s *postgres.Scope) (int, error) {
			return length(s.CandidatesWithCatalog(ctx, production, small, id(5000)))
		}),
		as("big", "Precedents", 1, lookup, func(ctx context.Context, s *postgres.Scope) (int, error) {
			return present(s.Precedents(ctx, id(middle), &icev1.Manifest{App: "big/main", Mode: production, Release: id(middle)}))
		}),
		as("big", "Purged", 1, lookup, func(ctx context.Context, s *postgres.Scope) (int, error) {
			return present(s.Purged(ctx, "big", "purged"+id(middle)))
		}))
}

func appQueries() []query {
	var all []query
	for _, tenant := range []string{"ice", "big", small} {
		for _, after := range []string{"", "big/x" + id(middle)} {
			list := func(search string, finds, limit int) query {
				name := fmt.Sprintf("ListApps with %q after %q", search, after)
				return as(tenant, name, finds, limit, func(ctx context.Context, s *postgres.Scope) (int, error) {
					return length(s.ListApps(ctx, production, search, after, pageSize))
				})
			}
			all = append(all, list("", pageSize, 2*page), list("big", pageSize, 2*page), list("rare", 0, 3*scan))
		}
	}
	for _, tenant := range []string{"ice", "big"} {
		all = append(all, as(tenant, "Installers", 1, lookup, func(ctx context.Context, s *postgres.Scope) (int, error) {
			return length(s.Installers(ctx, production, "big/main"))
		}))
	}
	return all
}

func directoryQueries() []query {
	listKeys := func(member, after string, finds int) query {
		return as("big", fmt.Sprintf("ListKeys of %q after %q", member, after), finds, lookup, func(ctx context.Context, s *postgres.Scope) (int, error) {
			return length(s.ListKeys(ctx, member, after, pageSize))
		})
	}
	listTenants := func(after string) query {
		return as("ice", "ListTenants after "+after, pageSize, page, func(ctx context.Context, s *postgres.Scope) (int, error) {
			return length(s.ListTenants(ctx, after, pageSize))
		})
	}
	return []query{
		as(small, "Discoverable", 1, lookup, func(ctx context.Context, s *postgres.Scope) (int, error) {
			return present(s.Discoverable(ctx, icev1.Env_ENV_PROD))
		}),
		as("big", "UnattendedDepartures", 1, lookup, func(ctx context.Context, s *postgres.Scope) (int, error) {
			return length(s.UnattendedDepartures(ctx, pageSize))
		}),
		as("big", "Keys", 2, lookup, func(ctx context.Context, s *postgres.Scope) (int, error) {
			return length(s.Keys(ctx, []string{id(middle), id(middle + 2)}))
		}),
		listKeys("", "", pageSize),
		listKeys("", id(middle), pageSize),
		listKeys("ada", "", pageSize),
		listKeys("ada", id(middle), pageSize),
		listKeys(id(5076), "", 1),
		listTenants(""),
		listTenants(small),
		as("ice", "MissingTenants", 1, lookup, func(ctx context.Context, s *postgres.Scope) (int, error) {
			return length(s.MissingTenants(ctx, []string{small, "unknown"}))
		}),
		as("big", "Key", 1, lookup, func(ctx context.Context, s *postgres.Scope) (int, error) { return present(s.Key(ctx, id(middle))) }),
		as("big", "KeyExists", 1, lookup, func(ctx context.Context, s *postgres.Scope) (int, error) {
			return present(s.KeyExists(ctx, id(middle)))
		}),
		as("big", "Provider", 1, lookup, func(ctx context.Context, s *postgres.Scope) (int, error) { return present(s.Provider(ctx)) }),
		// After NoteAllUses, it looks for old calls and outcomes in each mode of each tenant, and at each revoked key: once to delete, and once to find no more.
		{"Sweep", 0, 56 * smallTenants, func(ctx context.Context, db *postgres.DB) (int, error) { return 0, db.Sweep(ctx, time.Hour) }},
	}
}

func signInQueries() []query {
	signIn := postgres.SignIn{MemberID: id(9), ConfirmedAt: at(9), CheckAt: at(large)}
	stale := &postgres.SignIn{MemberID: id(9), ConfirmedAt: at(0)}
	claim := func(tenant string, now, finds int) query {
		return as(tenant, fmt.Sprint("ClaimSignIn at ", now), finds, page, func(ctx context.Context, s *postgres.Scope) (int, error) {
			return present(s.ClaimSignIn(ctx, at(now), at(now)))
		})
	}
	return []query{
		{"TenantsWithDueSignIns", 3, page, func(ctx context.Context, db *postgres.DB) (int, error) {
			return length(db.TenantsWithDueSignIns(ctx, at(12)))
		}},
		claim("big", 0, 0),
		claim("big", large, 1),
		claim(small, large, 1),
		as("big", "PutSignIn", 0, page, func(ctx context.Context, s *postgres.Scope) (int, error) { return 0, s.PutSignIn(ctx, "pin", signIn) }),
		as("big", "UpdateSignIn", 0, page, func(ctx context.Context, s *postgres.Scope) (int, error) {
			return 0, s.UpdateSignIn(ctx, stale, signIn)
		}),
		as("big", "EndSignIn", 0, lookup, func(ctx context.Context, s *postgres.Scope) (int, error) { return 0, s.EndSignIn(ctx, stale) }),
		as("big", "SignedInSince", 1, lookup, func(ctx context.Context, s *postgres.Scope) (int, error) { return present(s.SignedInSince(ctx, stale)) }),
	}
}

// takes numbers the runs that take a session. Each has a key and a time of its own, or it would read the rows that earlier ones deleted.
var takes atomic.Int32

func appSessionQueries() []query {
	kept := postgres.AppSession{AppSessionKey: postgres.AppSessionKey{KeyID: "key0", ClientSession: id(middle), Target: []byte("target")}, State: []byte("state")}
	// take first stores the one session that it finds, so that it can run again.
	take := func(name string, run func(context.Context, *postgres.Scope, int) ([]*postgres.AppSession, error)) query {
		return as("big", name, 1, page, func(ctx context.Context, s *postgres.Scope) (int, error) {
			n := int(takes.Add(1))
			idle := postgres.AppSession{AppSessionKey: postgres.AppSessionKey{KeyID: id(n), ClientSession: name, Target: kept.Target}, State: kept.State}
			if _, err := s.SwapAppSession(ctx, idle, nil, at(-n)); err != nil {
				return 0, err
			}
			return length(run(ctx, s, n))
		})
	}
	return []query{
		{"TenantsWithAppSessions", smallTenants + 1, 8 * smallTenants, func(ctx context.Context, db *postgres.DB) (int, error) {
			return length(db.TenantsWithAppSessions(ctx))
		}},
		as("big", "KeysWithAppSessions", 3, page, func(ctx context.Context, s *postgres.Scope) (int, error) {
			return length(s.KeysWithAppSessions(ctx))
		}),
		as("big", "UseAppSession", 1, lookup, func(ctx context.Context, s *postgres.Scope) (int, error) {
			return present(s.UseAppSession(ctx, kept.AppSessionKey, at(middle)))
		}),
		as("big", "SwapAppSession", 1, lookup, func(ctx context.Context, s *postgres.Scope) (int, error) {
			first := kept
			first.ClientSession = id(3)
			return present(s.SwapAppSession(ctx, first, first.State, at(3)))
		}),
		take("TakeIdleAppSessions", func(ctx context.Context, s *postgres.Scope, n int) ([]*postgres.AppSession, error) {
			return s.TakeIdleAppSessions(ctx, at(1-n), pageSize)
		}),
		take("TakeKeysAppSessions", func(ctx context.Context, s *postgres.Scope, n int) ([]*postgres.AppSession, error) {
			return s.TakeKeysAppSessions(ctx, id(n), 0)
		}),
		take("TakeClientsAppSessions", func(ctx context.Context, s *postgres.Scope, n int) ([]*postgres.AppSession, error) {
			return s.TakeClientsAppSessions(ctx, id(n), "TakeClientsAppSessions")
		}),
		take("TakeKeysAppSessions that spares some", func(ctx context.Context, s *postgres.Scope, n int) ([]*postgres.AppSession, error) {
			if surplus, err := s.TakeKeysAppSessions(ctx, id(n), pageSize); err != nil || len(surplus) > 0 {
				return nil, err
			}
			return s.TakeKeysAppSessions(ctx, id(n), 0)
		}),
	}
}

func appTokenQueries() []query {
	kept, value := &postgres.AppToken{CredentialID: id(middle)}, &postgres.SealedValue{ID: id(middle)}
	queries := []query{
		as("big", "AppToken", 1, lookup, func(ctx context.Context, s *postgres.Scope) (int, error) {
			return present(s.AppToken(ctx, kept.CredentialID))
		}),
		as("big", "ClaimAppToken", 1, lookup, func(ctx context.Context, s *postgres.Scope) (int, error) {
			return present(s.ClaimAppToken(ctx, kept, 0))
		}),
		as("big", "PutAppToken", 0, lookup, func(ctx context.Context, s *postgres.Scope) (int, error) {
			return 0, s.PutAppToken(ctx, &postgres.AppToken{CredentialID: kept.CredentialID, Generation: 1}, nil)
		}),
		as("big", "TakeEndedAppTokens", 0, lookup, func(ctx context.Context, s *postgres.Scope) (int, error) {
			return length(s.TakeEndedAppTokens(ctx, pageSize))
		}),
		{"TenantsWithEndedAppTokens", 0, lookup, func(ctx context.Context, db *postgres.DB) (int, error) {
			return length(db.TenantsWithEndedAppTokens(ctx))
		}},
	}
	for name, column := range map[string]postgres.SealedColumn{"sign-ins": postgres.SignInTokens, "apps": postgres.AppTokens} {
		queries = append(queries,
			as("big", "SealedValues of "+name, pageSize, page, func(ctx context.Context, s *postgres.Scope) (int, error) {
				return length(s.SealedValues(ctx, column, value.ID, pageSize))
			}),
			as("big", "ReplaceSealed of "+name, 0, lookup, func(ctx context.Context, s *postgres.Scope) (int, error) {
				return 0, s.ReplaceSealed(ctx, column, value, nil)
			}))
	}
	return queries
}

func mailQueries() []query {
	return []query{{"TakeMail", 1, page, func(ctx context.Context, db *postgres.DB) (int, error) {
		mail := postgres.Mail{Address: []byte("awaited"), Body: []byte("body")}
		if err := db.As("big").PostMail(ctx, mail, []byte("subject")); err != nil {
			return 0, err
		}
		return length(db.TakeMail(ctx, [][]byte{mail.Address, []byte("other")}))
	}}}
}

func submissionQueries() []query {
	return []query{
		{"Submission", 1, lookup, func(ctx context.Context, db *postgres.DB) (int, error) {
			return present(db.Submission(ctx, []byte(id(middle))))
		}},
		{"ClaimSubmission", 1, lookup, func(ctx context.Context, db *postgres.DB) (int, error) {
			return present(db.ClaimSubmission(ctx, []byte(rand.Text()), at(0)))
		}},
		{"AnswerSubmission", 0, lookup, func(ctx context.Context, db *postgres.DB) (int, error) {
			return 0, cmp.Or(db.AnswerSubmission(ctx, []byte(id(1)), []byte("answer")), db.AnswerSubmission(ctx, []byte("unknown"), nil))
		}},
		{"ForgetSubmissions", 0, lookup, func(ctx context.Context, db *postgres.DB) (int, error) {
			return 0, db.ForgetSubmissions(ctx, at(-1), at(-1))
		}},
	}
}

func revisionQueries() []query {
	recent := postgres.Revision{Number: large - 2, Head: "hash"}
	deltas := func(name, tenant string, since, platformSince postgres.Revision, finds, limit int) query {
		return query{"Deltas " + name, finds, limit, func(ctx context.Context, db *postgres.DB) (int, error) {
			own, platform, err := db.Deltas(ctx, tenant, since, platformSince)
			return len(own.Grants) + len(platform.Versions), err
		}}
	}
	underLock := func(name string, finds, limit int, run func(context.Context, *postgres.Lock) (int, error)) query {
		return query{name, finds, limit, func(ctx context.Context, db *postgres.DB) (int, error) {
			lock, err := db.Lock(ctx, "big")
			if err != nil {
				return 0, err
			}
			defer lock.Release(ctx)
			return run(ctx, lock)
		}}
	}
	return []query{
		{"Revisions", 2, lookup, func(ctx context.Context, db *postgres.DB) (int, error) {
			found, err := db.Revisions(ctx, []string{"ice", small})
			return len(found), err
		}},
		{"RecordCalls", 1, 2 * lookup, func(ctx context.Context, db *postgres.DB) (int, error) {
			key := postgres.CallKey{Tenant: small, Mode: icev1.Mode_MODE_DEVELOPMENT, Moment: postgres.Moment{At: at(0), ID: id(0)}}
			call := &postgres.ConditionalCall{Call: &postgres.Call{CallKey: key}, Own: recent}
			err := db.RecordCalls(ctx, nil, []*postgres.ConditionalCall{call}, nil)
			return present(call.Stale, err)
		}},
		deltas("of a few changes", "big", recent, recent, 3, 4*page),
		deltas("of all of a small tenant", small, postgres.Revision{}, recent, 3, 3*page),
		deltas("of all of a large tenant", "big", postgres.Revision{}, recent, large-smallTenants+2, 9*scan),
		deltas("of all of ice", "ice", postgres.Revision{}, postgres.Revision{}, large*8/10, 8*scan),
		underLock("Lock and read", 1, lookup, func(ctx context.Context, l *postgres.Lock) (int, error) { return present(l.Provider(ctx)) }),
		underLock("Delta of a few changes", 1, 3*page, func(ctx context.Context, l *postgres.Lock) (int, error) {
			delta, err := l.Delta(ctx, recent)
			return len(delta.Grants), err
		}),
		{"Commit", 0, 4 * page, commitRowsWithForeignKeys},
	}
}

var commits atomic.Int64

// commitRowsWithForeignKeys leaves what the other queries find as it is.
func commitRowsWithForeignKeys(ctx context.Context, db *postgres.DB) (int, error) {
	number := large + commits.Add(1)
	unique := fmt.Sprint("new", number)
	manifest := &icev1.Manifest{App: "big/main", Kind: icev1.AppKind_APP_KIND_APP, Mode: icev1.Mode_MODE_STAGING, CatalogDigest: unique}
	change := &postgres.Change{
		Event:      &icev1.AuditEvent{Number: number, Hash: "hash"},
		Candidates: []*postgres.NewCandidate{{Candidate: &icev1.Candidate{Id: unique, Manifest: manifest}}},
	}
	change.Newest = &postgres.NewestCandidate{Mode: manifest.Mode, App: manifest.App, ID: unique}
	change.Members = []*postgres.Member{{ID: unique, Name: unique, Role: icev1.Role_ROLE_VIEWER}}
	change.Memberships = []*postgres.Membership{{GroupID: id(9), MemberID: unique}}
	return 0, db.Commit(ctx, "big", postgres.Revision{Head: "hash"}, []*postgres.Change{change})
}
