package process

import (
	"errors"
	"os/exec"
	"unsafe"

	"golang.org/x/sys/windows"
)

// start puts the command in a job, whose processes all end when its handle is closed.
func start(cmd *exec.Cmd) (endAll func(), err error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	endAll = func() { _ = windows.CloseHandle(job) }
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if cmd.SysProcAttr = (&windows.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		endAll()
		return nil, err
	}
	var joinErr error
	err = cmd.Process.WithHandle(func(handle uintptr) { joinErr = windows.AssignProcessToJobObject(job, windows.Handle(handle)) })
	if errors.Join(err, joinErr) != nil { // it has ended already
		endAll()
		return func() {}, nil
	}
	return endAll, nil
}
