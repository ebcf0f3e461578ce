package postgres

import "time"

// SigningKey is a row of signing_keys.
type SigningKey struct {
	ID string
	// Public is in PKIX form, and Private is sealed PKCS #8.
	Public, Private []byte
	ActivatesAt     time.Time
	Ended           bool
}

const selectSigningKeys = `SELECT id, public_key, private_key, activates_at, ended FROM signing_keys`

func (k *SigningKey) fields() []any {
	return []any{&k.ID, &k.Public, &k.Private, &k.ActivatesAt, &k.Ended}
}

// AddSigningKey stores a key.
func (c *Change) AddSigningKey(k *SigningKey) {
	c.queue(`INSERT INTO signing_keys (id, public_key, private_key, activates_at) VALUES ($1, $2, $3, $4)`,
		k.ID, k.Public, k.Private, k.ActivatesAt)
}

// EndSigningKey erases a key's secret.
func (c *Change) EndSigningKey(id string) {
	c.queue(`UPDATE signing_keys SET ended = true, private_key = '' WHERE id = $1`, id)
}
