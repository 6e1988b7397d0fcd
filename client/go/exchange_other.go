//go:build !linux && !darwin

package partitiond

import (
	"errors"
	"os"
)

func createLocked(string) (*os.File, error) { return nil, errors.ErrUnsupported }

func removeIfUnlocked(string) {}
