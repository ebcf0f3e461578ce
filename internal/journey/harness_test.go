package journey

import (
	"testing"

	"github.com/ice-develop/ice/internal/devtest"
)

func TestMain(m *testing.M) { devtest.Main(m, "./examples/helpdesk") }
