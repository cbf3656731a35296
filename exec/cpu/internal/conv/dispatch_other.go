//go:build !amd64 || purego

package conv

func (t *tile) run() { t.portable() }

func (t *transform) run(m mix) { t.portable(m) }

func (s *screen) measure() { s.portableMeasure() }

func (s *screen) next() { s.portableNext() }

func (w *windows) run(kind PoolKind) { w.portable(kind, 0) }
