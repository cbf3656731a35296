package train

import "time"

// pacing spaces checkpoints out in time.
type pacing struct {
	// began is when the first step did. last is when the latest checkpoint ended, or else began, and cost how long that one took.
	began, last time.Time
	cost        time.Duration
}

// start guesses the cost of the first checkpoint from the bytes that it will write and those that it will only read, on a slow disk.
func (p *pacing) start(now time.Time, written, read int) {
	const perWritten, perRead = 5 * time.Nanosecond, time.Nanosecond
	p.began, p.last = now, now
	p.cost = max(p.cost, time.Duration(written)*perWritten+time.Duration(read)*perRead)
}

// due keeps checkpoints under 2% of the time. So that a long run spares the disk, a kill may lose a twentieth of it, up to five minutes.
func (p *pacing) due(now time.Time) bool {
	const shortest, longest, shareLost, restPerWork = 5 * time.Second, 5 * time.Minute, 20, 60
	return !p.began.IsZero() && now.Sub(p.last) >= max(shortest, restPerWork*p.cost, min(p.last.Sub(p.began)/shareLost, longest))
}

// CheckpointDue reports whether it is time for another Checkpoint. A program that
// asks after each step, and writes one when told to, spends under 2% of its time on them.
func (t *Trainer) CheckpointDue() bool { return t.pacing.due(time.Now()) }

func (t *Trainer) startPacing(now time.Time) {
	var written, read int
	for _, h := range t.held() {
		written += len(h.value.Bytes())
	}
	for _, rows := range t.work.data {
		read += len(rows.Bytes())
	}
	t.pacing.start(now, written, read)
}
