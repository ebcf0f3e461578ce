package embedded

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
)

const (
	oldestMajor = 15
	binVariable = "ICE_POSTGRES_BIN"
)

// packagedDirs are where packages keep the server, off PATH. scripts/install-postgres.sh has the same list.
var packagedDirs = []string{
	"/usr/lib/postgresql/*/bin",
	"/usr/pgsql-*/bin",
	"/opt/homebrew/opt/postgresql*/bin",
	"/usr/local/opt/postgresql*/bin",
	"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
	"/Applications/Postgres.app/Contents/Versions/*/bin",
}

// dataVersion returns the major version that made the data, or 0 if there is no data yet.
func dataVersion(data string) (int, error) {
	if _, err := os.Lstat(data); errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	content, err := os.ReadFile(filepath.Join(data, "PG_VERSION"))
	if errors.Is(err, fs.ErrPermission) {
		return 0, fmt.Errorf("%s belongs to another user: run as the user who made it, or choose another data directory", data)
	}
	major, _ := strconv.Atoi(strings.TrimSpace(string(content)))
	if major <= 0 {
		return 0, errors.Join(fmt.Errorf("%s has no valid PG_VERSION: restore it, or move it away to start afresh", data), err)
	}
	return major, nil
}

// findBinaries returns the directory of the wanted major version or, when that is 0, of the newest.
func findBinaries(ctx context.Context, wanted int, data string) (string, error) {
	installed := map[int]string{}
	newest := 0
	for _, dir := range candidateDirs() {
		if major := serverVersion(ctx, dir); installed[major] == "" {
			installed[major], newest = dir, max(newest, major)
		}
	}
	override := os.Getenv(binVariable)
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case override != "" && newest < oldestMajor:
		return "", fmt.Errorf("%s is %s, which holds no working postgres and initdb of version %d or newer", binVariable, override, oldestMajor)
	case wanted != 0 && installed[wanted] == "":
		return "", fmt.Errorf("%s was made by PostgreSQL %d, which was not found: run `%s`, point %s at that version's bin directory, "+
			"or move the data away to start afresh", data, wanted, installCommand(wanted), binVariable)
	case wanted != 0:
		return installed[wanted], nil
	case newest < oldestMajor:
		return "", fmt.Errorf("no PostgreSQL server of version %d or newer is installed: run `%s`, or point %s at its bin directory",
			oldestMajor, installCommand(0), binVariable)
	}
	return installed[newest], nil
}

func candidateDirs() []string {
	if override := os.Getenv(binVariable); override != "" {
		dir, _ := filepath.Abs(override)
		return []string{dir}
	}
	var dirs []string
	for _, pattern := range packagedDirs {
		matches, _ := filepath.Glob(pattern)
		dirs = append(dirs, matches...)
	}
	if server, err := exec.LookPath("postgres"); err == nil {
		if server, err = filepath.EvalSymlinks(server); err == nil {
			dirs = append(dirs, filepath.Dir(server))
		}
	}
	return dirs
}

// serverVersion returns the major version of the server in dir, or 0 if none works there.
func serverVersion(ctx context.Context, dir string) (major int) {
	if _, err := exec.LookPath(filepath.Join(dir, "initdb")); err != nil {
		return 0
	}
	banner, _ := exec.CommandContext(ctx, filepath.Join(dir, "postgres"), "--version").Output()
	_, _ = fmt.Sscanf(string(banner), "postgres (PostgreSQL) %d", &major)
	return major
}

// installCommand installs the given major version or, when that is 0, any recent one.
func installCommand(major int) string {
	_, err := exec.LookPath("dnf")
	anyVersion, oneVersion := "sudo apt-get install postgresql", "sudo apt-get install postgresql-%d"
	switch {
	case runtime.GOOS == "darwin":
		anyVersion, oneVersion = "brew install postgresql@17", "brew install postgresql@%d"
	case err == nil:
		anyVersion, oneVersion = "sudo dnf install postgresql-server", "sudo dnf install postgresql%d-server"
	}
	if major == 0 {
		return anyVersion
	}
	return fmt.Sprintf(oneVersion, major)
}
