// Package icev1 is ICE's gRPC API. The .proto files here are its source.
package icev1

import (
	"fmt"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// PlatformTenant is the reserved tenant that holds the ICE admins.
const PlatformTenant = "ice"

// Enum is any enum of this API.
type Enum interface {
	~int32
	protoreflect.Enum
}

// Word is an enum value as people type it and as it is stored: ROLE_VIEWER is "viewer".
// It is empty for an unspecified or unknown value.
func Word[E Enum](value E) string {
	values := value.Descriptor().Values()
	known := values.ByNumber(value.Number())
	if value == 0 || known == nil {
		return ""
	}
	prefix := strings.TrimSuffix(string(values.Get(0).Name()), "UNSPECIFIED")
	return strings.ToLower(string(known.Name())[len(prefix):])
}

// Words is Word for each value.
func Words[E Enum](values []E) []string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = Word(value)
	}
	return words
}

// Constant is Word in capitals, as gates and error reasons are shown: "NOT_GRANTED".
func Constant[E Enum](value E) string {
	return strings.ToUpper(Word(value))
}

// Values lists an enum's values, without the unspecified one.
func Values[E Enum]() []E {
	known := E(0).Descriptor().Values()
	values := make([]E, known.Len()-1)
	for i := range values {
		values[i] = E(known.Get(i + 1).Number())
	}
	return values
}

// Parse is the reverse of Word. It ignores case and surrounding space.
func Parse[E Enum](word string) (E, error) {
	values := Values[E]()
	for _, value := range values {
		if strings.EqualFold(Word(value), strings.TrimSpace(word)) {
			return value, nil
		}
	}
	return 0, fmt.Errorf("%q is not one of %s", word, strings.Join(Words(values), ", "))
}

// Mode is the mode of every session in this env.
func (x Env) Mode() Mode {
	switch x {
	case Env_ENV_LOCAL:
		return Mode_MODE_DEVELOPMENT
	case Env_ENV_STAGING:
		return Mode_MODE_STAGING
	case Env_ENV_PROD:
		return Mode_MODE_PRODUCTION
	default:
		return Mode_MODE_UNSPECIFIED
	}
}
