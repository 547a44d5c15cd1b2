package emulator

import "syscall"

func threadID() int { return syscall.Gettid() }
