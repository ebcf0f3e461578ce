package stack

import (
	"os"
	"path/filepath"
)

// ListThroughFile returns what a runtime's lister writes to a file, which the project's own output cannot mix with.
// The file is in a scratch directory that the lister may use too.
func ListThroughFile(write func(scratch, file string) error) ([]byte, error) {
	scratch, err := os.MkdirTemp("", "waid-list-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	file := filepath.Join(scratch, "tools.json")
	if err := write(scratch, file); err != nil {
		return nil, err
	}
	return os.ReadFile(file)
}
