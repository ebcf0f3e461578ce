package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

// Home is the directory in which both commands keep sessions, and `ice dev` its keys.
// Any number of processes may use it at once.
type Home struct{ dir string }

// credentials is the content of a Home. Its lists run from oldest to newest.
type credentials struct {
	// Server is the default for login.
	Server string `json:"server,omitempty"`
	// Current is the last login. It outlasts a logout, so that no other session silently takes over.
	Current  place           `json:"current,omitzero"`
	Sessions []storedSession `json:"sessions,omitempty"`
	Keys     []storedKey     `json:"keys,omitempty"`
}

// A place is where a session works. There is one session for each.
type place struct {
	Server string `json:"server"`
	Tenant string `json:"tenant"`
	Env    string `json:"env"`
}

type storedSession struct {
	place
	Token   string    `json:"token"`
	Expires time.Time `json:"expires"`
}

type storedKey struct {
	Server string `json:"server"`
	Tenant string `json:"tenant"`
	Secret string `json:"secret"`
}

// OpenHome finds $ICE_HOME, by default "ice" in the user's configuration directory. The first write creates it.
func OpenHome() (*Home, error) {
	if dir := os.Getenv("ICE_HOME"); dir != "" {
		return &Home{dir}, nil
	}
	config, err := os.UserConfigDir()
	if err != nil {
		return nil, fmt.Errorf("no place for login sessions (%w): set ICE_HOME", err)
	}
	return &Home{filepath.Join(config, "ice")}, nil
}

// Dir is the directory, which may not exist yet.
func (h *Home) Dir() string { return h.dir }

// SaveKey stores an API key for later logins, and makes its server their default.
func (h *Home) SaveKey(server, tenant, secret string) error {
	return h.update(func(c *credentials) {
		c.Keys = slices.DeleteFunc(c.Keys, func(k storedKey) bool { return k.Secret == secret || k.Server == server && k.Tenant == tenant })
		c.Keys = append(c.Keys, storedKey{server, tenant, secret})
		c.Server = server
	})
}

// Keys returns the tenant's API keys that SaveKey stored, newest first.
func (h *Home) Keys(tenant string) (secrets []string, err error) {
	c, err := h.read()
	for _, k := range slices.Backward(c.Keys) {
		if k.Tenant == tenant {
			secrets = append(secrets, k.Secret)
		}
	}
	return secrets, err
}

// key finds the tenant's newest key, for any server if none is named.
func (c credentials) key(server, tenant string) storedKey {
	for _, k := range slices.Backward(c.Keys) {
		if k.Tenant == tenant && (server == "" || k.Server == server) {
			return k
		}
	}
	return storedKey{}
}

func (h *Home) saveSession(session storedSession) error {
	return h.update(func(c *credentials) {
		c.Sessions = slices.DeleteFunc(c.Sessions, func(s storedSession) bool { return s.place == session.place })
		c.Sessions = append(c.Sessions, session)
		c.Current, c.Server = session.place, session.Server
	})
}

func (h *Home) forgetSession(token string) error {
	return h.update(func(c *credentials) {
		c.Sessions = slices.DeleteFunc(c.Sessions, func(s storedSession) bool { return s.Token == token })
	})
}

func (h *Home) file() string { return filepath.Join(h.dir, "credentials.json") }

// read needs no lock, as the file is only ever replaced whole.
func (h *Home) read() (credentials, error) {
	var c credentials
	data, err := os.ReadFile(h.file())
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	}
	if err != nil {
		return c, fmt.Errorf("cannot read the login sessions: %w", err)
	}
	if err := json.Unmarshal(data, &c); err != nil {
		return c, fmt.Errorf("%s is damaged (%w): remove it and log in again", h.file(), err)
	}
	return c, nil
}

func (h *Home) update(change func(*credentials)) error {
	if err := os.MkdirAll(h.dir, 0o700); err != nil {
		return fmt.Errorf("cannot create ICE_HOME: %w", err)
	}
	lock := flock.New(filepath.Join(h.dir, "credentials.lock"), flock.SetPermissions(0o600))
	if err := lock.Lock(); err != nil {
		return fmt.Errorf("cannot write in ICE_HOME: %w", err)
	}
	defer func() { _ = lock.Unlock() }()

	c, err := h.read()
	if err != nil {
		return err
	}
	change(&c)
	data, err := json.MarshalIndent(c, "", "  ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(h.file(), append(data, '\n'), 0o600, renameio.WithTempDir(h.dir))
}
