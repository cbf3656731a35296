package app

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// roomLeft is more than the test's own log needs, since the limit holds for that too.
const roomLeft = 8 << 20

// limitFileSize makes writes fail part of the way, as on a full disk.
func limitFileSize(t *testing.T, _ string) (lift func()) {
	var old unix.Rlimit
	testgraph.Must(t, unix.Getrlimit(unix.RLIMIT_FSIZE, &old))
	testgraph.Must(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: roomLeft, Max: old.Max}))
	return func() { testgraph.Must(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &old)) }
}

// protectFolder holds for root too: this thread, on which a rig does all its work, gives up the right to ignore it.
func protectFolder(t *testing.T, folder string) (lift func()) {
	runtime.LockOSThread()
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var old [2]unix.CapUserData
	testgraph.Must(t, unix.Capget(&header, &old[0]))
	fewer := old
	fewer[0].Effective &^= 1 << unix.CAP_DAC_OVERRIDE
	testgraph.Must(t, unix.Capset(&header, &fewer[0]))
	testgraph.Must(t, os.Chmod(folder, 0o500))
	return func() {
		testgraph.Must(t, os.Chmod(folder, 0o700))
		testgraph.Must(t, unix.Capset(&header, &old[0]))
		runtime.UnlockOSThread()
	}
}

func TestAFullDiskOrAReadOnlyFolderKeepsTheOldFileAndTheWork(t *testing.T) {
	for cause, obstruct := range map[string]func(*testing.T, string) func(){
		"larger than the disk": limitFileSize, "permission to write": protectFolder,
	} {
		t.Run(cause, func(t *testing.T) {
			r := newRig(t, twoNodes)
			old, err := os.ReadFile(r.doc.Path())
			testgraph.Must(t, err)
			large := &model.Node{ID: "large", Op: "variable", Value: model.TensorLiteral(tensor.Zeros(tensor.Float32, roomLeft/3))}
			r.doc.Apply("add", r.doc.Current().Edit(nil, func(b *model.Body) { b.Nodes = append(b.Nodes, large) }))
			func() {
				defer obstruct(t, filepath.Dir(r.doc.Path()))()
				r.pickFromMenu("Save")
			}()
			r.wantShown("The graph was not saved")
			r.wantShown(cause)
			r.wantTabs("graph.json •")
			now, _ := os.ReadFile(r.doc.Path())
			if files, _ := os.ReadDir(filepath.Dir(r.doc.Path())); !bytes.Equal(now, old) || len(files) != 1 {
				t.Errorf("the folder holds %v, and the file %s", files, now)
			}

			r.pressEnter()
			r.pickFromMenu("Save")
			if doc, err := model.Open(r.doc.Path()); err != nil || len(doc.Nodes) != 3 || r.doc.Unsaved() {
				t.Errorf("the next save did not keep the work: %v", err)
			}
		})
	}
}
