package journey

import (
	"testing"

	"github.com/ice-develop/ice/internal/devtest"
)

func TestMain(m *testing.M) { devtest.Main(m, "./examples/helpdesk") }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
