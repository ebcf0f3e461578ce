package embedded

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"runtime"
	"strconv"
	"syscall"
)

// account is who PostgreSQL runs as: the current user, unless that is root, whom PostgreSQL refuses.
type account struct {
	credential *syscall.Credential // nil for the current user
}

// accountFor prefers the owner of existing data, so that one run under sudo does not take it from them.
func accountFor(data string) (account, error) {
	if os.Geteuid() != 0 {
		return account{}, nil
	}
	if info, err := os.Stat(data); err == nil && owner(info).Uid != 0 {
		return account{owner(info)}, nil
	}
	for _, name := range []string{"postgres", "nobody"} {
		if found, err := user.Lookup(name); err == nil {
			uid, uidErr := strconv.ParseInt(found.Uid, 10, 64)
			gid, gidErr := strconv.ParseInt(found.Gid, 10, 64)
			return account{&syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, errors.Join(uidErr, gidErr)
		}
	}
	return account{}, errors.New("PostgreSQL does not run as root: run as an ordinary user, or add a user named postgres")
}

// take gives dir and its contents to the account. The directory itself changes hands last,
// so an interrupted attempt is repeated.
func (a account) take(dir string) error {
	if a.credential == nil {
		return nil
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if info, err := root.Stat("."); err != nil || owner(info).Uid == a.credential.Uid {
		return err
	}
	uid, gid := int(a.credential.Uid), int(a.credential.Gid)
	err = fs.WalkDir(root.FS(), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		return root.Lchown(name, uid, gid)
	})
	if err != nil {
		return fmt.Errorf("giving %s to PostgreSQL's account: %w", dir, err)
	}
	return root.Lchown(".", uid, gid)
}

// pathTo names dir for a child that inherits it as descriptor 3. Another account may be unable
// to pass through dir's parents, such as root's home; the descriptor skips them.
func (a account) pathTo(dir *os.File) string {
	if a.credential != nil && runtime.GOOS == "linux" {
		return "/proc/self/fd/3"
	}
	return dir.Name()
}

func owner(info fs.FileInfo) *syscall.Credential {
	stat := info.Sys().(*syscall.Stat_t)
	return &syscall.Credential{Uid: stat.Uid, Gid: stat.Gid}
}
