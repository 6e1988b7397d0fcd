//go:build linux || darwin

package partitiond

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
)

// createLocked makes a file that only its directory's group can read.
func createLocked(path string) (*os.File, error) {
	directory, err := os.Stat(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return nil, err
	}
	if err := lockAndShare(file, groupOf(directory)); err != nil {
		return nil, errors.Join(err, os.Remove(path), file.Close())
	}
	return file, nil
}

func lockAndShare(file *os.File, group int) error {
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	status, err := file.Stat()
	if err == nil && groupOf(status) != group {
		err = file.Chown(-1, group)
	}
	if err != nil {
		return err
	}
	return file.Chmod(0o640)
}

func groupOf(status os.FileInfo) int { return int(status.Sys().(*syscall.Stat_t).Gid) }

// removeIfUnlocked leaves a file that is locked, or is not ours to open, to its owner.
func removeIfUnlocked(path string) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return
	}
	defer file.Close()
	if syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
		os.Remove(path)
	}
}
