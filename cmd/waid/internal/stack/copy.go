package stack

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Copy adds to dir the files below the templates' root that it lacks, and returns their paths.
// A name loses the suffix .tmpl, which keeps tools from acting on a template. No link leads it out of dir.
func Copy(dir string, templates fs.FS, root string) (created []string, err error) {
	return CopyAs(dir, templates, root, func(name string, text []byte) (string, []byte) { return name, text })
}

// CopyAs is Copy for templates whose path and text depend on the project.
func CopyAs(dir string, templates fs.FS, root string, adapt func(name string, text []byte) (string, []byte)) (created []string, err error) {
	err = fs.WalkDir(templates, root, func(source string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(templates, source)
		if err != nil {
			return err
		}
		name, text := adapt(strings.TrimSuffix(strings.TrimPrefix(source, root+"/"), ".tmpl"), text)
		added, err := Create(dir, name, text)
		if added {
			created = append(created, name)
		}
		return err
	})
	return created, err
}

// Create writes one file below dir, unless something has its name.
func Create(dir, name string, text []byte) (created bool, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("cannot create %s in %s: %w", name, dir, err)
		}
	}()
	root, err := os.OpenRoot(dir)
	if err != nil {
		return false, err
	}
	defer root.Close()
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return false, err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err != nil {
		// Half a file would never be replaced.
		return false, errors.Join(err, root.Remove(name))
	}
	return true, nil
}

// Has reports whether dir holds the name, or a link of that name to something.
func Has(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return err == nil
}
