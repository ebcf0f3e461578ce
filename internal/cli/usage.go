// Package cli is what the ice and waid commands share: sessions, connections, flags and output.
package cli

import "fmt"

type usageError struct{ error }

// Usagef makes an error that says the command line is wrong. It ends the process with status 2.
func Usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}
