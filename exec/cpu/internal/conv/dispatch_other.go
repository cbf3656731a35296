//go:build !amd64 || purego

package conv

func (t *tile) run() { t.portable() }

func (t *transform) run(m transformKind) { t.portable(m) }

func (s *outlierCheck) measure() { s.portableMeasure() }

func (s *outlierCheck) next() { s.portableNext() }

func (w *windows) run(kind PoolKind) { w.portable(kind, 0) }
