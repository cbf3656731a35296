//go:build !amd64 || purego

package conv

func (t *tile) run() { t.portable() }

func (t *transform) run(m mix) { t.portable(m) }

func (w *windows) run(kind PoolKind) { w.portable(kind, 0) }
